"""What a node's own fields say."""

from sreagent.analysis.inventory import dig
from sreagent.analysis.kube.pods import condition, created_at, is_true
from sreagent.analysis.kube.trouble import seconds_since
from sreagent.analysis.view import View
from sreagent.contracts.reading import KubeObject

_LEAVING = ("ToBeDeletedByClusterAutoscaler", "karpenter.sh/disrupted", "karpenter.sh/disruption")


def pressures(node: KubeObject) -> list[KubeObject]:
    kinds = ("MemoryPressure", "DiskPressure", "PIDPressure")
    return [condition(node, kind) for kind in kinds if is_true(node, kind)]


def is_in_transit(view: View, node: KubeObject) -> bool:
    """A node is not ready while it joins or is taken away, and that is no fault unless the alert names it."""
    if any(subject.name == dig(node, "metadata", "name") for subject in view.target.focus):
        return False
    ready = condition(node, "Ready")
    young = seconds_since(view, created_at(node)) < 60 * view.thresholds["settled_minutes"]
    joining = young and ready.get("status") == "False" and "NetworkReady=false" in ready.get("message", "")
    return joining or any(taint["key"] in _LEAVING for taint in dig(node, "spec", "taints", default=[]))
