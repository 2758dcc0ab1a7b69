positive:
  fixed-template-waits-for-the-broken-pod:
    expect: statefulset-rollout-stuck on postgres
    alert: KubeStatefulSetUpdateNotRolledOut statefulset=postgres
    workloads:
      postgres:
        released: -20m
        container: {image: "postgres:16.5"}
        pods: [{old: true, age: -40m, waiting: 'ImagePullBackOff: Back-off pulling image "postgres:16.4"'}]
    objects:
      StatefulSet/postgres: {spec: {podManagementPolicy: OrderedReady, updateStrategy: {type: RollingUpdate}}}
  rollout-was-left-paused:
    expect: workload-paused on api
    alert: KubeDeploymentRolloutStuck deployment=api
    workloads: &half-way
      api: {released: -50m, replicas: 2, container: {image: "registry.example.com/shop/api:1.9.0"}, pods: [{old: true}, {}]}
    objects: &paused
      Deployment/api:
        spec: {paused: true}
        status:
          conditions: [{type: Progressing, status: Unknown, reason: DeploymentPaused, message: Deployment is paused, lastTransitionTime: -49m}]
  nothing-lifts-the-gate:
    expect: pod-gated on api
    alert: KubePodNotReady pod=api
    workloads:
      api:
        spec: {schedulingGates: [{name: kueue.x-k8s.io/admission}]}
        pods:
          - unscheduled: ""
            status:
              conditions:
                - {type: PodScheduled, status: "False", reason: SchedulingGated, lastTransitionTime: -14m,
                   message: Scheduling is blocked due to non-empty scheduling gates}
  kubelet-forbids-the-sysctl:
    expect: pod-rejected-by-node on api
    alert: KubeDeploymentReplicasMismatch deployment=api
    workloads:
      api:
        replicas: 1
        spec: {securityContext: {sysctls: [{name: net.core.somaxconn, value: "4096"}]}}
        pods:
          - &rejected
            age: -2m
            waiting: ContainerCreating
            status:
              phase: Failed
              reason: SysctlForbidden
              message: 'Pod was rejected: forbidden sysctl: "net.core.somaxconn" not allowlisted'
              conditions: null
              containerStatuses: null
              podIP: null
          - *rejected
  finalizer-holds-the-pod:
    expect: deletion-stuck on postgres
    alert: KubeStatefulSetReplicasMismatch statefulset=postgres
    workloads:
      postgres:
        pods:
          - ready: false
            metadata: {deletionTimestamp: -20m, deletionGracePeriodSeconds: 0, finalizers: [backup.example.com/snapshot]}
            status:
              phase: Succeeded
              containerStatuses:
                - {name: postgres, ready: false, restartCount: 0, state: {terminated: {exitCode: 0, reason: Completed, startedAt: -9d, finishedAt: -20m}}}
  namespace-waits-for-a-dead-api:
    expect: namespace-terminating on shop
    alert: NamespaceStuckTerminating
    workloads: {web: null, api: null, postgres: null, redis: null}
    objects:
      Namespace/shop:
        metadata: {deletionTimestamp: -45m}
        spec: {finalizers: [kubernetes]}
        status:
          phase: Terminating
          conditions:
            - {type: NamespaceDeletionDiscoveryFailure, status: "True", reason: DiscoveryFailed, lastTransitionTime: -45m,
               message: "Discovery failed for some groups, 1 failing: unable to retrieve the complete list of server APIs: metrics.k8s.io/v1beta1: stale GroupVersion discovery: metrics.k8s.io/v1beta1"}
negative:
  pod-is-shutting-down:
    expect: no fault
    alert: KubeDeploymentReplicasMismatch deployment=api
    workloads: {api: {replicas: 1, pods: [{}, {metadata: {deletionTimestamp: -5s, deletionGracePeriodSeconds: 30}}]}}
boundary:
  # The same pause, and the page is not about the rollout.
  canary-is-paused-on-purpose:
    expect: no fault
    alert: KubePodCrashLooping pod=api
    workloads: *half-way
    objects: *paused
