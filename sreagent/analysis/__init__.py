"""Pure functions from data to findings."""
