# sreagent gets a copy of each group. Paging is another receiver, which never waits for it.
route:
  receiver: pager
  group_by: [cluster, namespace, alertname]
  routes:
    - {receiver: sreagent, continue: true}
    # Once a child route has matched, the top receiver gets nothing unless a route names it.
    - {receiver: pager}
receivers:
  - name: pager
    webhook_configs:
      - url: https://pager.example.com/
  - name: sreagent
    webhook_configs:
      - url: https://sreagent.sreagent.svc:8471/alerts
        send_resolved: true
        max_alerts: 1000
        http_config:
          authorization: {credentials_file: /etc/alertmanager/secrets/sreagent/SREAGENT_WEBHOOK_TOKEN}
