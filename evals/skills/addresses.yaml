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
  host-is-defined-after-its-url:
    expect: variable-not-expanded on web
    alert: HighErrorRate service=web
    workloads:
      web:
        container: {env: [{name: API_URL, value: "http://$(API_HOST):8080"}, {name: API_HOST, value: api}]}
        log: ['level=error msg="upstream failed" err="invalid host in URL http://$(API_HOST):8080/orders"']
  service-was-created-anew:
    expect: dependency-stale-address on web
    says: still dials 10.96.7.7
    alert: HighErrorRate service=web
    objects: {Service/api: {metadata: {creationTimestamp: -12m}, spec: {clusterIP: 10.96.8.8}}}
    workloads:
      web:
        log:
          - '[error] 6#6: *{n} connect() failed (113: No route to host) while connecting to upstream, upstream: "http://10.96.7.7:8080/orders"'
negative:
  chart-left-an-unused-address:
    expect: no fault
    alert: KubeDeploymentReplicasMismatch deployment=web
    workloads:
      web:
        container:
          env: [{name: API_URL, value: "http://api:8080"}, {name: JAEGER_ENDPOINT, value: "http://jaeger-collector:14268"}]
boundary:
  # The Service is old, so the address that fails was never its own.
  another-private-address-fails:
    expect: application-errors on web
    alert: HighErrorRate service=web
    workloads:
      web:
        log:
          - '[error] 6#6: *{n} connect() failed (113: No route to host) while connecting to upstream, upstream: "http://10.96.7.7:8080/orders"'
  # Callers fail alike, and it is the Service that is wrong.
  target-port-edited: recorded
