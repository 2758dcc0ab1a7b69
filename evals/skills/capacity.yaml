positive:
  node-has-no-slot-left:
    expect: node-pod-limit on node-c
    alert: KubeletTooManyPods node=node-c
    objects: {Node/node-c: {status: {allocatable: {pods: "2"}, capacity: {pods: "2"}}}}
  requests-need-every-node:
    expect: cluster-overcommitted on shop
    alert: KubeCPUOvercommit namespace=
    workloads:
      api:
        container: {resources: {requests: {cpu: "3"}}}
        pods: &one-on-each [{node: node-a}, {node: node-b}, {node: node-c}]
negative:
  # Only the alert's expression could refute it.
  node-has-room:
    expect: no verdict
    alert: KubeletTooManyPods node=node-c
boundary:
  # 8.05 cores are requested, and two nodes have 8.
  just-too-much-for-two-nodes:
    expect: cluster-overcommitted on shop
    alert: KubeCPUOvercommit namespace=
    workloads: {api: {container: {resources: {requests: {cpu: 2350m}}}, pods: *one-on-each}}
