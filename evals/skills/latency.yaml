positive:
  rush-hour-hits-the-cpu-limit: recorded
  time-is-lost-between-caller-and-callee:
    expect: pod-network-delay on api
    alert: HighLatency service=web
    series:
      service:latency_p50_ms service=web: {was: 30, is: 430}
      service:latency_p95_ms service=web: {was: 80, is: 490}
    calls: {from: web, to: api, served_ms: 18, waited_ms: {was: 20, is: 420}}
  # Nothing has slowed down, so it is only a lead.
  hot-loop-with-no-more-traffic:
    expect: resource-surge on api, as a lead
    alert: HighCPUUsage service=api
    expr: service:cpu_cores{namespace="shop",service="api"} > 2
    series: {service:cpu_cores service=api: {was: 0.2, is: 2.4}}
negative:
  page-that-the-series-contradict: recorded
boundary:
  # Busy, and not held back.
  busy-and-within-the-limit: recorded
