"""Which workloads of the investigation run on which node."""

from collections import defaultdict
from contextlib import suppress

from sreagent.analysis.dependencies import in_scope
from sreagent.analysis.inventory import inventory
from sreagent.analysis.kube.pods import is_live, node_of
from sreagent.analysis.view import Unseen, View
from sreagent.contracts.target import Subject


def residents(view: View, node: str) -> frozenset[Subject]:
    return view.derived(_by_node, in_scope(view)).get(node, frozenset())


def _by_node(view: View, namespaces: tuple[str, ...]) -> dict[str, frozenset[Subject]]:
    found = defaultdict(set)
    for namespace in namespaces:
        with suppress(Unseen):
            for workload in inventory(view, namespace).workloads:
                for pod in filter(is_live, workload.pods):
                    found[node_of(pod)].add(workload.subject)
    return {node: frozenset(subjects) for node, subjects in found.items()}
