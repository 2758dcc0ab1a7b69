positive:
  runtime-stopped: recorded
  network-plugin-is-not-ready:
    expect: node-not-ready on node-b
    alert: KubeNodeNotReady node=node-b
    objects:
      Node/node-b:
        spec: {taints: [{key: node.kubernetes.io/not-ready, effect: NoSchedule}]}
        status:
          conditions:
            - {type: Ready, status: "False", reason: KubeletNotReady, lastHeartbeatTime: -20s, lastTransitionTime: -16m,
               message: "container runtime network not ready: NetworkReady=false reason:NetworkPluginNotReady message:Network plugin returns error: cni plugin not initialized"}
  temporary-files-outgrow-the-limit:
    expect: pod-evicted on api
    alert: KubePodEvicted deployment=api
    workloads:
      api:
        replicas: 1
        container: {resources: {limits: {ephemeral-storage: 1Gi}}}
        pods:
          - age: -7m
          - age: -2h
            ready: false
            events: {Evicted: &why "Pod ephemeral local storage usage exceeds the total limit of containers 1Gi. "}
            status:
              phase: Failed
              reason: Evicted
              message: *why
              conditions: [{type: Ready, status: "False", reason: PodFailed, lastTransitionTime: -7m}]
              containerStatuses:
                - {name: api, ready: false, restartCount: 0, state: {terminated: {exitCode: 137, reason: Error, startedAt: -2h, finishedAt: -7m}}}
negative:
  spare-node-cordoned: recorded
boundary:
  node-came-back: recorded
