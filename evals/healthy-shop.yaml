# The cluster that every case in skills/ changes. docs/extending.md explains the fields.
workloads:
  web:
    container: {env: [{name: API_URL, value: "http://api:8080"}]}
    usual: 'level=info msg="request done" method=GET path=/products/{n} status=200'
  api:
    container:
      env:
        - {name: DATABASE_URL, value: "postgres://postgres:5432/shop"}
        - {name: REDIS_ADDR, value: "redis:6379"}
    usual: "INFO [http-nio-8080-exec-4] c.s.OrderController : Served order {n}"
    node: node-b
  postgres:
    kind: StatefulSet
    port: 5432
    container: {image: "postgres:16.4", readinessProbe: {httpGet: null, tcpSocket: {port: 5432}}}
    usual: "[27] LOG:  checkpoint complete: wrote {n} buffers"
    node: node-c
  redis:
    port: 6379
    container: {image: "redis:7.2", readinessProbe: {httpGet: null, tcpSocket: {port: 6379}}}
    usual: "1:M * Background saving started by pid {n}"
    node: node-c
  coredns:
    namespace: kube-system
    port: 53
    service: kube-dns
    labels: {k8s-app: kube-dns}
    container: {image: "registry.k8s.io/coredns/coredns:v1.11.3", readinessProbe: {httpGet: {path: /ready, port: 8181}}}
    usual: "[INFO] 10.244.1.7:{n} - A IN api.shop.svc.cluster.local. udp 44 false 512 NOERROR"

objects:
  Namespace/shop: {status: {phase: Active}}
  Namespace/kube-system: {status: {phase: Active}}
  ServiceAccount/default: {}
  StorageClass/gp3:
    metadata: {annotations: {storageclass.kubernetes.io/is-default-class: "true"}}
    provisioner: ebs.csi.aws.com
    volumeBindingMode: WaitForFirstConsumer
  IngressClass/nginx: {spec: {controller: k8s.io/ingress-nginx}}
  Node/node-a:
    metadata: {labels: {kubernetes.io/hostname: node-a, topology.kubernetes.io/zone: zone-a}}
    spec: {}
    status: &node
      capacity: &room {cpu: "4", memory: 16Gi, ephemeral-storage: 100Gi, pods: "110"}
      allocatable: *room
      conditions:
        - {type: MemoryPressure, status: "False", reason: KubeletHasSufficientMemory, lastTransitionTime: -9d}
        - {type: DiskPressure, status: "False", reason: KubeletHasNoDiskPressure, lastTransitionTime: -9d}
        - {type: Ready, status: "True", reason: KubeletReady, message: kubelet is posting ready status,
           lastHeartbeatTime: -20s, lastTransitionTime: -9d}
      nodeInfo: {containerRuntimeVersion: "containerd://1.7.22", kubeletVersion: v1.31.2}
  Node/node-b:
    metadata: {labels: {kubernetes.io/hostname: node-b, topology.kubernetes.io/zone: zone-a}}
    spec: {}
    status: *node
  Node/node-c:
    metadata: {labels: {kubernetes.io/hostname: node-c, topology.kubernetes.io/zone: zone-b}}
    spec: {}
    status: *node

# Only a case that has series of its own gets these. The others have no Prometheus.
series:
  service:requests_per_second service=web: 40
  service:requests_per_second service=api: 30
  service:success_ratio service=web: 1
  service:success_ratio service=api: 1
  service:latency_p50_ms service=web: 30
  service:latency_p50_ms service=api: 18
  service:latency_p95_ms service=web: 80
  service:latency_p95_ms service=api: 50
  service:cpu_cores service=web: 0.1
  service:cpu_cores service=api: 0.2
  service:memory_bytes service=web: 120000000
  service:memory_bytes service=api: 200000000
  node:cpu_percent node=node-a: 22
  node:cpu_percent node=node-b: 25
  node:cpu_percent node=node-c: 18
  node:memory_percent node=node-a: 35
  node:memory_percent node=node-b: 41
  node:memory_percent node=node-c: 38
