"""Investigates an alert on its own and leaves every change to a person."""
