positive:
  pool-tainted: recorded
  its-companion-runs-nowhere:
    expect: pod-affinity-unmatched on api
    alert: KubePodNotReady pod=api
    workloads:
      api:
        spec:
          affinity:
            podAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
                - {labelSelector: {matchLabels: {app: memcached}}, topologyKey: kubernetes.io/hostname}
        pods: [{unscheduled: "0/3 nodes are available: 3 node(s) didn't match pod affinity rules."}]
  spread-needs-a-label-that-no-node-has:
    expect: topology-spread-unsatisfiable on api
    alert: KubePodNotReady pod=api
    workloads:
      api:
        spec:
          topologySpreadConstraints:
            - {maxSkew: 1, topologyKey: rack, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: api}}}
        pods: [{unscheduled: "0/3 nodes are available: 3 node(s) didn't match pod topology spread constraints (missing required label)."}]
  no-node-has-a-gpu:
    expect: insufficient-resource on api
    alert: KubePodNotReady pod=api
    workloads:
      api:
        container: {resources: {requests: {nvidia.com/gpu: "1"}, limits: {nvidia.com/gpu: "1"}}}
        pods: [{unscheduled: "0/3 nodes are available: 3 Insufficient nvidia.com/gpu."}]
  fourth-replica-with-a-host-port:
    expect: host-port-conflict on web
    alert: KubeDeploymentReplicasMismatch deployment=web
    workloads:
      web:
        container: {ports: [{containerPort: 8080, hostPort: 80, protocol: TCP}]}
        pods:
          - node: node-a
          - node: node-b
          - node: node-c
          - unscheduled: "0/3 nodes are available: 3 node(s) didn't have free ports for the requested pod ports."
  disk-is-in-a-zone-with-no-node:
    expect: volume-node-conflict on postgres
    alert: KubePodNotReady pod=postgres
    workloads:
      postgres:
        spec: {volumes: [{name: data, persistentVolumeClaim: {claimName: data-postgres-0}}]}
        pods: [{unscheduled: "0/3 nodes are available: 3 node(s) had volume node affinity conflict."}]
    objects:
      PersistentVolumeClaim/data-postgres-0: {spec: {storageClassName: gp3, volumeName: pvc-3f1a}, status: {phase: Bound}}
      PersistentVolume/pvc-3f1a:
        spec:
          claimRef: {namespace: shop, name: data-postgres-0}
          nodeAffinity:
            required: {nodeSelectorTerms: [{matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [zone-c]}]}]}
        status: {phase: Bound}
  scheduler-was-never-installed:
    expect: scheduler-name-unknown on api
    alert: KubePodNotReady pod=api
    workloads: {api: {spec: {schedulerName: volcano}, pods: [{unscheduled: ""}]}}
  cloud-has-no-instance-to-add:
    expect: node-scale-up-failed on api
    alert: KubePodNotReady pod=api
    workloads:
      api:
        container: {resources: {requests: {cpu: 3900m}}}
        pods:
          - unscheduled: "0/3 nodes are available: 3 Insufficient cpu."
            events:
              FailedScaleUp: "Node scale up in zones europe-west1-b associated with this pod failed: GCE quota exceeded. Pod is at risk of not being scheduled."
    objects: {Node/node-b: {status: {allocatable: {cpu: 3860m}}}}
negative:
  spare-node-cordoned: recorded
boundary:
  # The request fits an empty node, and no node is empty.
  memory-request-beside-database: recorded
