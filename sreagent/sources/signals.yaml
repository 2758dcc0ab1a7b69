# The default PromQL of each named signal, for kube-prometheus and Istio. `signals` in config.yaml replaces any.
# `="$namespace"` matches the namespace asked for, or every namespace if none is.

# Shapes that several signals share. $query stands for the signal's own part.
shapes:
  # A pod counts towards its workload, or stands for itself if the recording rule does not know it.
  pods: >-
    sum by (namespace, service) (
      label_replace(
        sum by (namespace, pod) ($query) * on (namespace, pod) group_left (workload)
        topk by (namespace, pod) (1, namespace_workload_pod:kube_pod_owner:relabel{namespace="$namespace"}),
        "service", "$1", "workload", "(.+)")
      or on (namespace, pod)
      label_replace(sum by (namespace, pod) ($query), "service", "$1", "pod", "(.+)"))
  nodes: >-
    max by (node) (label_replace(
      max by (instance) ($query) * on (instance) group_left (nodename) topk by (instance) (1, node_uname_info),
      "node", "$1", "nodename", "(.+)"))
  # The caller's proxy also sees requests that never arrive. The callee's speaks for callers outside the mesh.
  mesh: >-
    max by (namespace, service) (label_replace(label_replace(
      ($source) or ($destination),
      "namespace", "$1", "destination_service_namespace", "(.+)"), "service", "$1", "destination_service_name", "(.+)"))

signals:
  service:cpu_cores:
    shape: pods
    query: >-
      max by (namespace, pod, container)
      (rate(container_cpu_usage_seconds_total{namespace="$namespace", container!~"|POD"}[2m]))
  service:cpu_throttled_seconds:
    shape: pods
    # kube-prometheus drops the seconds. A throttled period is taken as the default quota period, 0.1 s.
    query: >-
      max by (namespace, pod, container)
      (rate(container_cpu_cfs_throttled_seconds_total{namespace="$namespace", container!~"|POD"}[2m]))
      or 0.1 * max by (namespace, pod, container)
      (rate(container_cpu_cfs_throttled_periods_total{namespace="$namespace", container!~"|POD"}[2m]))
  service:memory_bytes:
    shape: pods
    query: >-
      max by (namespace, pod, container)
      (container_memory_working_set_bytes{namespace="$namespace", container!~"|POD"})
  service:packets_received_per_second:
    shape: pods
    query: >-
      max by (namespace, pod, interface)
      (rate(container_network_receive_packets_total{namespace="$namespace", pod!=""}[2m]))
  service:packets_sent_per_second:
    shape: pods
    query: >-
      max by (namespace, pod, interface)
      (rate(container_network_transmit_packets_total{namespace="$namespace", pod!=""}[2m]))

  service:requests_per_second:
    shape: mesh
    query: >-
      sum by (destination_service_namespace, destination_service_name)
      (rate(istio_requests_total{reporter="$reporter", destination_service_namespace="$namespace"}[2m]))
  service:success_ratio:
    shape: mesh
    # Code 0 is no response at all. The gRPC codes are those that blame the server.
    query: >-
      (sum by (destination_service_namespace, destination_service_name)
        (rate(istio_requests_total{reporter="$reporter", destination_service_namespace="$namespace",
          response_code!~"0|5..", grpc_response_status!~"2|4|12|13|14|15"}[2m]))
      or 0 * sum by (destination_service_namespace, destination_service_name)
        (rate(istio_requests_total{reporter="$reporter", destination_service_namespace="$namespace"}[2m])))
      / (sum by (destination_service_namespace, destination_service_name)
        (rate(istio_requests_total{reporter="$reporter", destination_service_namespace="$namespace"}[2m])) > 0)
  service:latency_p50_ms:
    shape: mesh
    query: >-
      histogram_quantile(0.5, sum by (le, destination_service_namespace, destination_service_name)
      (rate(istio_request_duration_milliseconds_bucket{reporter="$reporter", destination_service_namespace="$namespace"}[2m]))) >= 0
  service:latency_p90_ms:
    shape: mesh
    query: >-
      histogram_quantile(0.9, sum by (le, destination_service_namespace, destination_service_name)
      (rate(istio_request_duration_milliseconds_bucket{reporter="$reporter", destination_service_namespace="$namespace"}[2m]))) >= 0
  service:latency_p95_ms:
    shape: mesh
    query: >-
      histogram_quantile(0.95, sum by (le, destination_service_namespace, destination_service_name)
      (rate(istio_request_duration_milliseconds_bucket{reporter="$reporter", destination_service_namespace="$namespace"}[2m]))) >= 0

  node:cpu_percent:
    shape: nodes
    query: 100 * (1 - avg by (instance) (rate(node_cpu_seconds_total{mode="idle"}[2m])))
  node:memory_percent:
    shape: nodes
    query: 100 * (1 - node_memory_MemAvailable_bytes / node_memory_MemTotal_bytes)
  node:tcp_retransmits_per_second:
    shape: nodes
    query: rate(node_netstat_Tcp_RetransSegs[2m])
  node_systemd_unit_state:
    query: >-
      max by (node, name, state) (label_replace(
        node_systemd_unit_state{name=~"(kube.*|containerd|crio|docker|etcd|k3s.*|rke2.*)[.]service", state=~"active|inactive|failed"}
        * on (instance) group_left (nodename) topk by (instance) (1, node_uname_info),
        "node", "$1", "nodename", "(.+)"))

  # Probes that carry the labels already, and those whose target is a Service's name in the cluster.
  probe_success:
    query: >-
      min by (namespace, service, port, node) (
        probe_success{service!="", port!=""}
        or label_replace(label_replace(label_replace(
          probe_success{port="", instance=~"(?:[a-z]+://)?[a-z0-9-]+[.][a-z0-9-]+[.]svc(?:[.:/].*)?"},
          "service", "$1", "instance", "(?:[a-z]+://)?([^.]+)[.].*"),
          "namespace", "$1", "instance", "[^.]+[.]([^.]+)[.].*"),
          "port", "$1", "instance", "(?:[a-z]+://)?[^:/]+:([0-9]+).*"))

  volume:used_ratio:
    query: >-
      max by (namespace, persistentvolumeclaim) (1 - kubelet_volume_stats_available_bytes{namespace="$namespace"}
      / kubelet_volume_stats_capacity_bytes{namespace="$namespace"})
  volume:inodes_used_ratio:
    query: >-
      max by (namespace, persistentvolumeclaim) (kubelet_volume_stats_inodes_used{namespace="$namespace"}
      / kubelet_volume_stats_inodes{namespace="$namespace"})
  # Unless the scrape honours labels, the certificate's namespace is in exported_namespace.
  certificate:expiry_timestamp_seconds:
    query: >-
      min by (namespace, name) (label_replace(certmanager_certificate_expiration_timestamp_seconds > 0,
      "namespace", "$1", "exported_namespace", "(.+)"))

  # Who calls whom. A call that has stopped still counts for an hour.
  topology:
    query: >-
      max by (namespace, service, callee_namespace, callee) (
        label_replace(label_replace(label_replace(label_replace(
          count by (source_workload_namespace, source_workload, destination_service_namespace, destination_service_name)
            (last_over_time(istio_requests_total[1h]) or last_over_time(istio_tcp_connections_opened_total[1h])),
          "namespace", "$1", "source_workload_namespace", "(.+)"),
          "service", "$1", "source_workload", "(.+)"),
          "callee_namespace", "$1", "destination_service_namespace", "(.+)"),
          "callee", "$1", "destination_service_name", "(.+)"))
