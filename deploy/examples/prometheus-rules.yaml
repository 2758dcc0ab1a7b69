# Tells the people on call that they are on their own. Assumes a scrape job named sreagent.
groups:
  - name: sreagent
    rules:
      - alert: SreagentDown
        expr: absent(up{job="sreagent"} == 1)
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Alerts are not being triaged. Whoever is paged runs `sreagent triage` on their laptop.
      - alert: SreagentBehind
        expr: sreagent_oldest_owed_seconds > 600
        labels: {severity: warning}
        annotations:
          summary: A triage has waited ten minutes. Look at the workers and at Temporal.
      - alert: SreagentTriagesFail
        expr: sum(increase(sreagent_jobs_total{ending="failed"}[15m])) > 2
        labels: {severity: warning}
        annotations:
          summary: Triages fail, so pages stay with whoever was paged. `sreagent list` gives the cause.
      - alert: SreagentRefusesWebhooks
        expr: sum(increase(sreagent_requests_total{door="alerts", status!="200"}[10m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Webhooks are being refused. Compare the tokens, and read the server's log.
