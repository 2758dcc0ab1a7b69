positive:
  service-account-renamed: recorded
  gpu-quota-is-used-up:
    expect: quota-exceeded on shop
    alert: KubeDeploymentReplicasMismatch deployment=api
    workloads:
      api:
        replicas: 2
        container: {resources: {requests: {nvidia.com/gpu: "1"}, limits: {nvidia.com/gpu: "1"}}}
        refused: 'pods "api-5f6b8d9c74-m2x9w" is forbidden: exceeded quota: gpus, requested: requests.nvidia.com/gpu=1, used: requests.nvidia.com/gpu=1, limited: requests.nvidia.com/gpu=1'
    objects:
      ResourceQuota/gpus: {spec: {hard: &one {requests.nvidia.com/gpu: "1"}}, status: {hard: *one, used: *one}}
  pod-security-refuses-it:
    expect: admission-policy-blocking on api
    alert: KubeDeploymentRolloutStuck deployment=api
    workloads:
      api:
        released: -14m
        container: {securityContext: {privileged: true}}
        pods: [{old: true}]
        refused: 'pods "api-5f6b8d9c74-m2x9w" is forbidden: violates PodSecurity "baseline:latest": privileged (container "api" must not set securityContext.privileged=true)'
negative:
  quota-was-raised: recorded
boundary:
  quota-full-with-nothing-waiting: recorded
