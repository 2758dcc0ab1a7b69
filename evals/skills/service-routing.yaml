positive:
  selector-edited: recorded
  endpoints-were-never-written:
    expect: service-without-backend on billing
    alert: HighErrorRate service=web
    workloads:
      web:
        container: {env: [{name: BILLING_URL, value: "http://billing:8080"}]}
        log: ['level=error msg="upstream failed" err="Post \"http://billing:8080/charge\": dial tcp 10.96.0.90:8080: connect: connection refused"']
    objects:
      Service/billing: {spec: {type: ClusterIP, clusterIP: 10.96.0.90, ports: [{port: 8080, targetPort: 8080, protocol: TCP}]}}
  selector-takes-in-the-front-end:
    expect: service-selector-too-wide on api
    words: about half the calls to api return 404
    workloads: {api: {labels: {team: shop}}, web: {labels: {team: shop}}}
    objects: {Service/api: {spec: {selector: {app: null, team: shop}}}}
  server-binds-to-localhost:
    expect: listens-on-loopback on api
    alert: HighErrorRate service=web
    workloads:
      api:
        container: {readinessProbe: null}
        pods: [{age: -13m}]
        usual: ""
        log: [{say: "INFO:     Uvicorn running on http://127.0.0.1:8080 (Press CTRL+C to quit)", from: -13m, every: 9999}]
      web:
        log: ['level=error msg="upstream failed" err="Get \"http://api:8080/orders\": dial tcp 10.96.0.8:8080: connect: connection refused"']
  cloud-gives-no-address:
    expect: load-balancer-pending on web
    alert: JourneyCheckFailing service=web
    objects:
      Service/web: {metadata: {creationTimestamp: -25m}, spec: {type: LoadBalancer}}
      Event/web.1:
        involvedObject: {kind: Service, name: web}
        type: Warning
        reason: SyncLoadBalancerFailed
        message: "Error syncing load balancer: failed to ensure load balancer: could not find any suitable subnets for creating the ELB"
        firstTimestamp: -25m
        lastTimestamp: -1m
negative:
  selector-put-back: recorded
boundary:
  load-balancer-is-seconds-old:
    expect: no fault
    alert: KubeDeploymentReplicasMismatch deployment=web
    objects: {Service/web: {metadata: {creationTimestamp: -20s}, spec: {type: LoadBalancer}}}
