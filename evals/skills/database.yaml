positive:
  pools-outgrow-the-database: recorded
negative:
  database-restarted-and-recovered: recorded
boundary:
  # Refused logins are in the log too, and have stopped.
  read-only-after-a-login-scare: recorded
