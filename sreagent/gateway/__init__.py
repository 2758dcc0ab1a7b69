"""Every read passes here: authorize, limit, redact, audit, store."""
