clusters:
  this-cluster: {env: prod}
service:
  # Whoever can reach Temporal can read the findings, so name its client certificate or its token here.
  temporal: {url: "https://temporal-frontend.temporal:7233"}
  # From the server's log. Without it, a new worker trusts the first server that answers.
  # server_key: "64 hex digits"
