positive:
  scheduler-stopped: recorded
  controller-manager-crashes:
    expect: controller-manager-down on node-a
    alert: KubeDeploymentGenerationMismatch deployment=api
    objects:
      Deployment/api: {metadata: {generation: 2}, spec: {replicas: 3}}
      Lease/kube-system/kube-controller-manager:
        spec: {holderIdentity: node-a_5b1c7e0a-41d2-4c8e-9d57-0c2f6a3e8b19, leaseDurationSeconds: 15, renewTime: -16m}
      Pod/kube-system/kube-controller-manager-node-a:
        metadata:
          labels: {component: kube-controller-manager, tier: control-plane}
          ownerReferences: [{apiVersion: v1, kind: Node, name: node-a, controller: true}]
        spec: {nodeName: node-a, containers: [{name: kube-controller-manager, image: "registry.k8s.io/kube-controller-manager:v1.31.2"}]}
        status:
          phase: Running
          conditions: [{type: Ready, status: "False", lastTransitionTime: -16m}]
          containerStatuses:
            - name: kube-controller-manager
              ready: false
              restartCount: 7
              state: {waiting: {reason: CrashLoopBackOff}}
              lastState: {terminated: {exitCode: 1, reason: Error, startedAt: -62s, finishedAt: -60s}}
negative:
  # The scheduler has looked at the pod and refused it.
  cpu-request-in-whole-cores: recorded
boundary:
  # No scheduler has looked at it yet, which is neither a fault nor proof of health.
  pod-is-seconds-old:
    expect: no verdict
    alert: KubeDeploymentReplicasMismatch deployment=api
    workloads: {api: {pods: [{}, {unscheduled: "", age: -3s}]}}
