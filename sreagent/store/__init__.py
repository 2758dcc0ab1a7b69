"""What is kept under SREAGENT_HOME: incidents, evidence and the audit log."""

DATABASE_FILE = "state.db"
