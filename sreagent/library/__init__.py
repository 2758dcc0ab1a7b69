"""Skills, knowledge, and the resolver that picks them for an alert."""
