"""What an alert's labels say about the affected object, as opposed to the exporter that measured it.

Prometheus stamps every series with the scraped target's namespace, pod, service and instance. For an
exporter those name the exporter, and following them would send a triage into the monitoring stack.
"""

import re

from sreagent.contracts.alert import Alert
from sreagent.contracts.record import record

NAMESPACE_NAME = re.compile(r"[a-z0-9](?:[a-z0-9-]{0,61}[a-z0-9])?")

# Best first. The `kubernetes_` labels describe the scraped target, so they yield to the series' own.
_NAMESPACE_LABELS = ("namespace", "k8s_namespace_name", "kube_namespace", "namespace_name", "ns")
_TARGET_NAMESPACE_LABEL = "kubernetes_namespace"
# Where one of these is present, the plain labels describe an exporter, a proxy or a controller.
_REPORTED_NAMESPACE_LABELS = (
    "exported_namespace",
    "destination_workload_namespace",
    "destination_service_namespace",
    "dst_namespace",
    "dest_namespace",
)
_TARGET_LABELS = frozenset(
    ("pod", "service", "job", "container", "instance", "node", "app", "app_kubernetes_io_name", "k8s_app")
)

# The kind of thing named, and the labels that name it. Most telling first.
_NAMING_LABELS = {
    "workload": (
        *("destination_workload", "dst_deployment", "deployment", "statefulset", "daemonset", "cronjob"),
        *("rollout", "workload", "k8s_deployment_name", "k8s_statefulset_name", "k8s_daemonset_name"),
        *("kube_deployment", "kube_stateful_set", "kube_daemon_set"),
    ),
    "jobs": ("job_name", "k8s_job_name"),
    "replicasets": ("replicaset",),
    "horizontalpodautoscalers": ("horizontalpodautoscaler", "hpa"),
    "persistentvolumeclaims": ("persistentvolumeclaim", "pvc"),
    "poddisruptionbudgets": ("poddisruptionbudget", "pdb"),
    "pods": ("pod", "pod_name", "k8s_pod_name", "kubernetes_pod_name"),
    "services": ("destination_service_name", "dst_service", "service", "service_name", "kubernetes_name"),
    "ingresses": ("ingress",),
    "app": ("destination_app", "app", "app_kubernetes_io_name", "k8s_app", "application", "job"),
    "container": ("container", "container_name"),
}
# What a workload works on, and so has in its configuration. Most telling first.
_WORK_LABELS = ("consumergroup", "consumer_group", "consumer", "subscription", "queue", "stream", "topic")
_NODE_LABELS = ("node", "nodename", "node_name", "k8s_node_name", "kubernetes_node", "kubernetes_io_hostname")
_ADDRESS_LABELS = ("instance", "hostname", "host")
_PLACEHOLDERS = ("", "unknown", "none", "<none>", "<no value>", "n/a")

_EXPORTER = re.compile(r"kube-state-metrics|node[-_]?exporter|kubelet|cadvisor|blackbox|pushgateway")
_MONITOR = re.compile(r"prometheus|thanos|mimir|vmalert|vmagent|alertmanager|grafana|^monitoring/")
_NODE_EXPORTER = re.compile(r"node|kubelet|cadvisor")
_EXPORTER_LABELS = ("job", "service", "kubernetes_name", "app_kubernetes_io_name", "app")
_ABOUT_THE_EXPORTER = re.compile(r"TargetDown|KubeStateMetrics|KubePod|KubeContainer")


@record
class Clue:
    # A key of _NAMING_LABELS, `node`, `address` or `work`.
    kind: str
    name: str
    label: str

    def __str__(self) -> str:
        return f"{self.label}={self.name}"


@record
class Clues:
    namespace: str
    # Objects inside a namespace, most telling first.
    objects: tuple[Clue, ...]
    # Nodes, and addresses that may be a node's, a pod's or a Service's.
    machines: tuple[Clue, ...]
    # Measured on a node, so a node's name counts even if that node has left the cluster.
    of_a_node: bool
    # Consumer groups, queues and topics. The other labels of such an alert describe the broker's exporter.
    work: tuple[Clue, ...]


def clues_of(alert: Alert) -> Clues:
    labels = _tidy(alert.labels)
    namespace = _first_namespace(labels, _REPORTED_NAMESPACE_LABELS)
    exporter = _exporter(labels)
    if namespace:
        labels = {
            key: value
            for key, value in labels.items()
            if key not in _TARGET_LABELS and not key.startswith("kubernetes_")
        }
    elif exporter and not (_ABOUT_THE_EXPORTER.match(alert.name) and "pod" in labels):
        labels = _without_exporter(labels, exporter, alert.name)
    labels |= {key.removeprefix("exported_"): labels[key] for key in labels if key.startswith("exported_")}

    objects = tuple(clue for kind, keys in _NAMING_LABELS.items() for clue in _named(labels, kind, keys))
    machines = (*_named(labels, "node", _NODE_LABELS), *_named(labels, "address", _ADDRESS_LABELS))
    measured_elsewhere = exporter and machines and not objects and "resourcequota" not in labels
    if not namespace and not measured_elsewhere and "persistentvolume" not in labels:
        namespace = _first_namespace(labels, (*_NAMESPACE_LABELS, _TARGET_NAMESPACE_LABEL))
    volumes = _named(labels, "persistentvolumes", ("persistentvolume",))
    work = tuple(_named(labels, "work", _WORK_LABELS))
    of_a_node = bool(_NODE_EXPORTER.match(exporter)) or "node" in alert.name.lower()
    return Clues(namespace, (*objects, *volumes), machines, of_a_node, work)


def is_monitoring(name: str) -> bool:
    """Whether it names a part of the monitoring stack, which labels every alert that passes through it."""
    return bool(_EXPORTER.search(name) or _MONITOR.search(name))


def _tidy(labels: dict[str, str]) -> dict[str, str]:
    """One spelling for `k8s.pod.name`, `Namespace` and `app.kubernetes.io/name`."""
    values = {re.sub(r"\W", "_", key.lower()): value.strip().lower() for key, value in labels.items()}
    return {key: value for key, value in values.items() if value not in _PLACEHOLDERS}


def _first_namespace(labels: dict[str, str], keys: tuple[str, ...]) -> str:
    """CloudWatch and others have a `namespace` too, but theirs are no valid names here."""
    return next((labels[key] for key in keys if NAMESPACE_NAME.fullmatch(labels.get(key, ""))), "")


def _exporter(labels: dict[str, str]) -> str:
    matches = (_EXPORTER.search(labels.get(key, "")) for key in _EXPORTER_LABELS)
    return next((match[0] for match in matches if match), "")


def _without_exporter(labels: dict[str, str], exporter: str, alert_name: str) -> dict[str, str]:
    if alert_name == "TargetDown":
        return labels
    # A kubelet's or a prober's instance is the affected object; that of kube-state-metrics is its own pod.
    own = {"job", "instance"} if exporter == "kube-state-metrics" else {"job"}
    targets = _TARGET_LABELS | {"kubernetes_name", "kubernetes_pod_name"}
    own |= {key for key in targets - {"instance", "node"} if exporter in labels.get(key, "")}
    if exporter.startswith("node"):
        own |= targets - {"instance", "node"}
    return {key: value for key, value in labels.items() if key not in own}


def _named(labels: dict[str, str], kind: str, keys: tuple[str, ...]) -> list[Clue]:
    return [Clue(kind, labels[key], key) for key in keys if key in labels]
