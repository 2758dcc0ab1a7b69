"""Faults that log no error."""
