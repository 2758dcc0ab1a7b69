"""Plays a scenario on the lab's cluster and records it as an evaluation case."""
