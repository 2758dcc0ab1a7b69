"""Evidence that what a log complains of costs nothing."""
