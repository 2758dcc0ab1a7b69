positive:
  target-is-down-with-its-pod:
    expect: oom-killed on api
    alert: TargetDown service=api
    expr: up{service="api"} == 0
    series: {up service=api: {was: 1, is: 0}}
    workloads: {api: {pods: [{exited: {code: 137, reason: OOMKilled, ran: 25}}]}}
negative:
  watchdog-always-fires:
    expect: no verdict
    says: fires by design
    alert: Watchdog namespace=
    expr: vector(1)
boundary:
  # Nothing here shows why, and healthy workloads do not refute it.
  api-server-turns-requests-away:
    expect: no verdict
    alert: KubeAPITerminatedRequests namespace= job=apiserver
    expr: apiserver:terminated_ratio{job="apiserver"} > 0.2
    series: {apiserver:terminated_ratio job=apiserver: {was: 0, is: 0.22}}
