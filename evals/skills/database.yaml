positive:
  pools-outgrow-the-database: recorded
  host-rules-narrowed:
    expect: database-refuses-clients on postgres
    says: by its own access rules
    alert: HighErrorRate service=api
    workloads:
      api:
        log:
          - 'ERROR org.postgresql.util.PSQLException: FATAL: no pg_hba.conf entry for host "10.244.1.7", user "api", database "shop"'
negative:
  database-restarted-and-recovered: recorded
boundary:
  # Refused logins are in the log too, and have stopped.
  read-only-after-a-login-scare: recorded
