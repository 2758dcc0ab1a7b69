"""Replays cases through the real triage path and scores them."""
