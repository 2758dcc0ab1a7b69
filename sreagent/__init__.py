"""Investigates an alert on its own and leaves every change to a person."""

__version__ = "0.2.0"
