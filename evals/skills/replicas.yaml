positive:
  needed-and-retired-both-at-zero: recorded
  autoscaler-has-no-request-to-go-by:
    expect: autoscaler-failing on api
    alert: KubeHpaReplicasMismatch horizontalpodautoscaler=api
    workloads: {api: {container: {resources: {requests: {cpu: null}}}}}
    objects:
      HorizontalPodAutoscaler/api:
        spec:
          scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: api}
          minReplicas: 1
          maxReplicas: 6
          metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 70}}}]
        status:
          currentReplicas: 1
          desiredReplicas: 0
          conditions:
            - {type: AbleToScale, status: "True", reason: SucceededGetScale, lastTransitionTime: -9d}
            - {type: ScalingActive, status: "False", reason: FailedGetResourceMetric, lastTransitionTime: -25m,
               message: "the HPA was unable to compute the replica count: failed to get cpu utilization: missing request for cpu in container api of Pod api-5f6b8d9c74-xb7kq"}
negative:
  autoscaler-at-minimum: recorded
boundary:
  # It is at zero, and nothing calls it.
  retired-service-at-zero: recorded
