"""The one door to the outside: authorize, limit, redact, audit, store."""
