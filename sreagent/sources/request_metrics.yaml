# The request metrics that are recognised, and the labels that can say whose they are.
# A workload's signals come from the first family here that has traffic for it.

families:
  - name: Istio
    labels: istio
    requests: [istio_requests_total]
    # Each histogram, with the milliseconds in its unit.
    durations: {istio_request_duration_milliseconds: 1}
    # The label values that mean a failure. Code 0 is no response at all.
    failed:
      response_code: 0|5..
      # The gRPC codes that blame the server.
      grpc_response_status: &grpc 2|4|12|13|14|15|(?i:unknown|deadline_?exceeded|unimplemented|internal|unavailable|data_?loss)

  - name: Linkerd
    labels: application
    requests: [response_total]
    durations: {response_latency_ms: 1}
    # 4191 is the proxy's own port.
    where: direction="inbound", target_port!="4191", authz_name!="probe"
    failed: {classification: failure}

  # With no `requests`, they are counted by the histograms.
  - name: OpenTelemetry HTTP
    labels: application
    durations:
      http_server_request_duration_seconds: 1000
      http_server_duration_milliseconds: 1
      http_server_duration_seconds: 1000
      # From an exporter that adds no units.
      http_server_request_duration: 1000
      http_server_duration: 1
    where: http_route!~"$probes", http_target!~"$probes"
    failed: {http_response_status_code: 5.., http_status_code: 5.., error_type: "[^4].*"}

  - name: OpenTelemetry RPC
    labels: application
    durations: {rpc_server_call_duration_seconds: 1000, rpc_server_duration_milliseconds: 1, rpc_server_duration: 1}
    where: rpc_service!="grpc.health.v1.Health", rpc_method!~"grpc.health.*"
    failed: {rpc_grpc_status_code: *grpc, rpc_response_status_code: *grpc, rpc_status_code: *grpc}

  - name: Micrometer
    labels: application
    durations: {http_server_requests_seconds: 1000}
    where: uri!~"$probes"
    failed: {status: 5..}

  - name: gRPC
    labels: application
    requests: [grpc_server_handled_total]
    durations: {grpc_server_handling_seconds: 1000}
    where: grpc_service!="grpc.health.v1.Health"
    failed: {grpc_code: *grpc}

  - name: plain HTTP
    labels: application
    requests: [http_requests_total, http_request_duration_seconds_count]
    durations: {http_request_duration_seconds: 1000, http_requests_duration_seconds: 1000}
    where: handler!~"$probes", path!~"$probes", route!~"$probes"
    failed: {code: 5.., status: 5.., status_code: 5.., http_status: 5..}
    # A service that labels no status has no success ratio, rather than a perfect one.
    status_may_lack: true

  - name: span metrics
    labels: spans
    requests: [traces_span_metrics_calls_total, traces_span_metrics_calls, traces_spanmetrics_calls_total, calls_total]
    durations:
      traces_span_metrics_duration_milliseconds: 1
      traces_span_metrics_duration_seconds: 1000
      traces_span_metrics_duration: 1
      traces_spanmetrics_duration_milliseconds: 1
      # Tempo's.
      traces_spanmetrics_latency: 1000
      duration_milliseconds: 1
      latency: 1
    where: span_kind=~"SPAN_KIND_(SERVER|CONSUMER)", span_name!~"(GET )?($probes)|grpc.health.*"
    failed: {status_code: STATUS_CODE_ERROR, otel_status_code: ERROR}

  - name: ingress-nginx
    labels: ingress
    requests: [nginx_ingress_controller_requests]
    durations: {nginx_ingress_controller_request_duration_seconds: 1000}
    failed: {status: 5..}

  - name: Envoy
    labels: envoy
    requests: [envoy_cluster_upstream_rq_xx]
    durations: {envoy_cluster_upstream_rq_time: 1}
    failed: {envoy_response_code_class: "5"}

# The ways in which scrape configs label a family. `namespace` is the label that holds the namespace, and the
# first of `names` that a series has names its workload. With no `namespace`, the name is looked up in the cluster.
labels:
  istio:
    # The caller's proxy also sees requests that never arrive. The callee's speaks for callers outside the mesh.
    - &istio {where: reporter="source", namespace: destination_service_namespace, names: [destination_service_name]}
    - {<<: *istio, where: reporter="waypoint"}
    - {<<: *istio, where: reporter="destination"}
  application:
    - namespace: k8s_namespace_name
      names: [k8s_deployment_name, k8s_statefulset_name, k8s_pod_name, service_name, exported_job, job]
    - namespace: namespace
      where: k8s_namespace_name="", exported_job="", pod!~"$collectors"
      names: &scraped [pod, kubernetes_pod_name, pod_name, service, app, app_kubernetes_io_name, job]
    - namespace: kubernetes_namespace
      where: k8s_namespace_name="", exported_job="", namespace="", kubernetes_pod_name!~"$collectors"
      names: *scraped
    # Scraped from a Collector, whose own namespace and pod the series then carry.
    - {where: 'k8s_namespace_name="", exported_job!=""', names: [exported_job]}
    - {where: 'k8s_namespace_name="", exported_job="", pod=~"$collectors"', names: [job]}
    # Pushed, or scraped from a static target.
    - where: k8s_namespace_name="", exported_job="", namespace="", kubernetes_namespace=""
      names: [service, app, application, job]
  spans:
    - {namespace: k8s_namespace_name, names: [service_name, service]}
    - {where: k8s_namespace_name="", names: [service_name, service]}
  ingress:
    # Unless the scrape honours labels, `namespace` and `service` are the controller's.
    - {namespace: exported_namespace, names: [exported_service, service]}
    - {namespace: namespace, where: exported_namespace="", names: [service]}
  envoy:
    - {names: [envoy_cluster_name]}

patterns:
  # They always succeed quickly, and would dilute a quiet service's failures.
  probes: /(actuator.*|healthz?|readyz?|livez?|metrics)/?
  collectors: .*(collector|otel-?col|alloy|grafana-agent).*
