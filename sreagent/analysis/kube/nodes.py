"""What a node's own fields say, and which workloads run on it."""

from collections import defaultdict
from contextlib import suppress

from sreagent.analysis.kube.inventory import dig, inventory
from sreagent.analysis.kube.pods import condition, created_at, is_live, is_true, node_of
from sreagent.analysis.kube.problems import seconds_since
from sreagent.analysis.network.call_graph import in_scope
from sreagent.analysis.view import MissingData, View
from sreagent.contracts.reading import KubeObject
from sreagent.contracts.target import Subject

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


def residents(view: View, node: str) -> frozenset[Subject]:
    return view.derived(_by_node, in_scope(view)).get(node, frozenset())


def _by_node(view: View, namespaces: tuple[str, ...]) -> dict[str, frozenset[Subject]]:
    found = defaultdict(set)
    for namespace in namespaces:
        with suppress(MissingData):
            for workload in inventory(view, namespace).workloads:
                for pod in filter(is_live, workload.pods):
                    found[node_of(pod)].add(workload.subject)
    return {node: frozenset(subjects) for node, subjects in found.items()}
