positive:
  address-mistyped: recorded
  service-was-deleted:
    expect: service-missing on api
    alert: HighErrorRate service=web
    objects: {Service/api: null, EndpointSlice/api: null}
    workloads:
      web:
        log:
          - 'level=error msg="upstream failed" err="Get \"http://api:8080/orders\": dial tcp: lookup api on 10.96.0.10:53: no such host"'
negative:
  chart-left-an-unused-address:
    expect: no fault
    alert: KubeDeploymentReplicasMismatch deployment=web
    workloads:
      web:
        container:
          env: [{name: API_URL, value: "http://api:8080"}, {name: JAEGER_ENDPOINT, value: "http://jaeger-collector:14268"}]
boundary:
  # Callers fail alike, and it is the Service that is wrong.
  target-port-edited: recorded
