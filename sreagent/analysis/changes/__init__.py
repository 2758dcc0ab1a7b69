"""What changed, and when. Only phase B can read the history that this needs."""
