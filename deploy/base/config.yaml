clusters:
  this-cluster: {env: prod}
# prometheus: http://prometheus-operated.monitoring:9090
# alertmanager: http://alertmanager-operated.monitoring:9093
# slack: {token_env: SLACK_TOKEN}
# service: {slack_channel: C0123456789, patrol_minutes: 60}
