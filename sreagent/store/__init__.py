"""What is kept under SREAGENT_HOME: incidents, evidence and the audit log."""

DATABASE_FILE = "state.db"
# The scope of a revocation that stops every run and action.
EVERYTHING = "all"
TRACE_ID_QUERY = "select json_extract(document, '$.trace_id') from incidents where id = ?"
