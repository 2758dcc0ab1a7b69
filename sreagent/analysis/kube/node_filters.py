"""The scheduler's filters that need only the pod and the node."""

import re
from collections.abc import Iterator
from enum import IntEnum

from sreagent.analysis.kube.inventory import dig, labels_of, name_of
from sreagent.analysis.kube.selectors import selects_node, show_labels, show_selector
from sreagent.contracts.reading import KubeObject
from sreagent.contracts.record import record

REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
_CORDON = {"key": "node.kubernetes.io/unschedulable", "effect": "NoSchedule"}
# Taints by which the cluster itself says that a node is unhealthy.
_AILMENT = re.compile(r"node\.kubernetes\.io/(not-ready|unreachable|\w+-pressure|network-unavailable)")


class Filter(IntEnum):
    """In the order in which they narrow the nodes. The one that removes the last node gets the blame.

    First what the pod's author chose, then what was set up for good, then what changes by the hour.
    """

    NODE_SELECTOR = 1
    NODE_AFFINITY = 2
    VOLUME = 3
    TAINT = 4
    CORDON = 5
    AILING_NODE = 6
    RESOURCES = 7
    HOST_PORT = 8
    POD_AFFINITY = 9
    ANTI_AFFINITY = 10
    SPREAD = 11


@record
class Obstacle:
    filter: Filter
    node: str
    # What the pod wants or the node has: a selector, a taint, a resource's name, a port.
    what: str
    # The node's side of it.
    detail: str
    # For a resource, how many times the free amount is asked for.
    excess: float = 0.0


def fixed_obstacles(
    pod: KubeObject, node: KubeObject, volume_terms: dict[str, list[KubeObject]]
) -> Iterator[Obstacle]:
    name, labels = name_of(node), labels_of(node)
    selector = dig(pod, "spec", "nodeSelector", default={})
    if not selector.items() <= labels.items():
        yield Obstacle(Filter.NODE_SELECTOR, name, show_labels(selector), _has(labels, list(selector)))
    wishes = [(Filter.NODE_AFFINITY, "", node_terms(pod))]
    wishes += [(Filter.VOLUME, volume, terms) for volume, terms in volume_terms.items()]
    for stage, volume, terms in wishes:
        if terms and not selects_node(terms, node):
            keys = [entry["key"] for term in terms for entry in dig(term, "matchExpressions", default=[])]
            wanted = " or ".join(map(show_selector, terms))
            yield Obstacle(stage, name, f"{volume} ({wanted})" if volume else wanted, _has(labels, keys))
    barring = [
        (_taint_filter(taint), _show_taint(taint)) for taint in _taints(node) if not _tolerates(pod, taint)
    ]
    for stage, taint in sorted(barring):
        yield Obstacle(
            stage, name, taint, "is cordoned" if stage is Filter.CORDON else f"has the taint {taint}"
        )


def node_terms(pod: KubeObject) -> list[KubeObject]:
    return list(dig(pod, "spec", "affinity", "nodeAffinity", REQUIRED, "nodeSelectorTerms", default=[]))


def is_closed_to(pod: KubeObject, node: KubeObject) -> bool:
    return any(not _tolerates(pod, taint) for taint in _taints(node))


def _taints(node: KubeObject) -> list[KubeObject]:
    taints = [
        *dig(node, "spec", "taints", default=[]),
        *([_CORDON] if dig(node, "spec", "unschedulable") else []),
    ]
    return [taint for taint in taints if taint.get("effect") != "PreferNoSchedule"]


def _tolerates(pod: KubeObject, taint: KubeObject) -> bool:
    return any(
        (entry.get("effect") or taint.get("effect")) == taint.get("effect")
        and (entry.get("key") or taint["key"]) == taint["key"]
        and (entry.get("operator") == "Exists" or (entry.get("value") or "") == (taint.get("value") or ""))
        for entry in dig(pod, "spec", "tolerations", default=[])
    )


def _taint_filter(taint: KubeObject) -> Filter:
    if taint["key"] == _CORDON["key"]:
        return Filter.CORDON
    return Filter.AILING_NODE if _AILMENT.fullmatch(taint["key"]) else Filter.TAINT


def _show_taint(taint: KubeObject) -> str:
    return f"{taint['key']}{'=' + taint['value'] if taint.get('value') else ''}:{taint.get('effect')}"


def _has(labels: dict[str, str], keys: list[str]) -> str:
    parts = (f"{key}={labels[key]}" if key in labels else f"no {key} label" for key in dict.fromkeys(keys))
    return f"has {', '.join(parts)}" if keys else "is another node"
