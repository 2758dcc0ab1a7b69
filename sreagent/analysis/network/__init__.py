"""Who is configured to talk to whom, and whether anything answers there."""
