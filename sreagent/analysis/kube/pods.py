"""What a pod's own fields say."""

from collections import defaultdict
from datetime import datetime

from sreagent.analysis.kube.inventory import dig, name_of
from sreagent.analysis.kube.quantity import parse_quantity
from sreagent.contracts.clock import parse_time
from sreagent.contracts.reading import KubeObject

REVISION_LABELS = ("pod-template-hash", "controller-revision-hash")


def condition(item: KubeObject, kind: str) -> KubeObject:
    """Empty if the object has no condition of that type."""
    conditions: list[KubeObject] = dig(item, "status", "conditions", default=[])
    for entry in conditions:
        if entry.get("type") == kind:
            return entry
    return {}


def is_true(item: KubeObject, kind: str) -> bool:
    return condition(item, kind).get("status") == "True"


def condition_line(entry: KubeObject) -> str:
    if not entry:
        return ""
    words = ": ".join(filter(None, (entry.get("reason"), entry.get("message"))))
    return f"{entry.get('type')}={entry.get('status')} {words}".strip()


def changed_at(entry: KubeObject) -> datetime | None:
    return parse_time(entry.get("lastTransitionTime"))


def created_at(item: KubeObject) -> datetime | None:
    return parse_time(dig(item, "metadata", "creationTimestamp"))


def is_ready(pod: KubeObject) -> bool:
    if ready := condition(pod, "Ready"):
        return ready.get("status") == "True"
    statuses = dig(pod, "status", "containerStatuses", default=[])
    return bool(statuses) and all(status.get("ready") for status in statuses)


def is_finished(pod: KubeObject) -> bool:
    return dig(pod, "status", "phase") in ("Succeeded", "Failed")


def is_live(pod: KubeObject) -> bool:
    """It counts towards its controller's replicas."""
    return not is_finished(pod) and not dig(pod, "metadata", "deletionTimestamp")


def node_of(pod: KubeObject) -> str:
    return str(dig(pod, "spec", "nodeName", default=""))


def lasting_containers(pod: KubeObject) -> list[KubeObject]:
    """Those that run side by side: the main containers and the sidecars among the init containers."""
    sidecars = [item for item in dig(pod, "spec", "initContainers", default=[]) if is_sidecar(item)]
    return [*dig(pod, "spec", "containers", default=[]), *sidecars]


def is_sidecar(container: KubeObject) -> bool:
    return container.get("restartPolicy") == "Always"


def resources_of(pod: KubeObject, side: str) -> dict[str, float]:
    """The pod's "requests" or "limits", added up as the scheduler and a quota do."""
    total: dict[str, float] = defaultdict(float)
    for container in lasting_containers(pod):
        for resource, amount in _stated(container, side).items():
            total[resource] += amount
    for container in dig(pod, "spec", "initContainers", default=[]):
        for resource, amount in _stated(container, side).items():
            total[resource] = max(total[resource], amount)
    for resource, text in dig(pod, "spec", "resources", side, default={}).items():
        total[resource] = parse_quantity(text)
    for resource, text in dig(pod, "spec", "overhead", default={}).items():
        total[resource] += parse_quantity(text)
    return dict(total)


def claim_names(pod: KubeObject) -> list[str]:
    """An ephemeral volume's claim is named after the pod and the volume."""
    return [
        dig(volume, "persistentVolumeClaim", "claimName") or f"{name_of(pod)}-{volume.get('name')}"
        for volume in dig(pod, "spec", "volumes", default=[])
        if volume.get("persistentVolumeClaim") or volume.get("ephemeral")
    ]


def _stated(container: KubeObject, side: str) -> dict[str, float]:
    """A request that is left out equals the limit."""
    stated = dig(container, "resources", "limits", default={}) | dig(container, "resources", side, default={})
    return {resource: parse_quantity(text) for resource, text in stated.items()}


def command_line(container: KubeObject) -> str:
    return " ".join(map(str, [*dig(container, "command", default=[]), *dig(container, "args", default=[])]))
