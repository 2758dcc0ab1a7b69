positive:
  cpu-is-used-up:
    expect: node-overloaded on node-b
    alert: NodeCPUHighUsage node=node-b
    series: {node:cpu_percent node=node-b: {was: 25, is: 97}, service:cpu_cores service=api: {was: 0.2, is: 3.4}}
  time-service-failed:
    expect: node-service-failed on node-b
    alert: NodeSystemdServiceFailed node=node-b name=chronyd.service
    series:
      node_systemd_unit_state node=node-b name=chronyd.service state=failed: {was: 0, is: 1}
      node_systemd_unit_state node=node-b name=chronyd.service state=active: {was: 1, is: 0}
negative:
  node-is-idle:
    expect: no fault
    alert: NodeCPUHighUsage node=node-b
    expr: node:cpu_percent{node="node-b"} > 90
    series: {}
boundary:
  peak-has-passed:
    expect: no fault
    alert: NodeCPUHighUsage node=node-b
    expr: node:cpu_percent{node="node-b"} > 90
    series: {node:cpu_percent node=node-b: {was: 25, is: 97, since: -22m, until: -5m}}
