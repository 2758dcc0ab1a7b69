"""What may be read and run: the action registry, the policy table, phases and redaction."""
