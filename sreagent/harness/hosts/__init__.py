"""Who picks the next step: the debug trees, or a model."""
