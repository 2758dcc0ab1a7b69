"""The node that an alert names: how busy it is, what keeps it busy, and which of its services have failed."""

from contextlib import suppress

from sreagent.analysis.api import (
    Finding,
    MissingData,
    Output,
    Stance,
    Subject,
    View,
    cluster_check,
    inventory,
    listing,
    need,
)
from sreagent.analysis.kube.nodes import residents
from sreagent.analysis.kube.quantity import show_quantity
from sreagent.analysis.metrics.alert_rules import current
from sreagent.analysis.metrics.exporters import UNIT_SIGNAL
from sreagent.analysis.metrics.series import describe_shape, shape_of, spark
from sreagent.analysis.metrics.signals import by_pod, node_named
from sreagent.analysis.network.call_graph import in_scope
from sreagent.contracts.target import Scope

# The node's signal, the workloads' signal, and the resource that both measure.
_LOADS = (("node:cpu_percent", "cpu_cores", "cpu"), ("node:memory_percent", "memory_bytes", "memory"))
LARGEST_USERS = 3


@cluster_check("node-load")
def node_load(view: View) -> Output:
    seen = False
    for signal, usage, resource in _LOADS:
        for series in current(view, view.signal(signal) or []):
            node = node_named(view, series)
            if not _is_wanted(view, node):
                continue
            seen = True
            if min(value for _, value in series.points[-3:]) >= view.thresholds["node_busy_percent"]:
                shape, users = shape_of(series), _largest_users(view, node, usage, resource)
                yield Finding(
                    Subject.node(node),
                    Stance.FOR,
                    f"Node {node} uses {shape.last:.0f}% of its {resource.replace('cpu', 'CPU')}"
                    + (f"; the largest users seen are {listing(users)}." if users else "."),
                    "node-overloaded",
                    proof=(f"{signal}: {describe_shape(shape)}",),
                    since=shape.step.at if shape.step else None,
                    explains=tuple(sorted(residents(view, node))),
                    facts={"kind": "Node", "resource": resource},
                    spark=spark(f"{node} {resource} (%)", series.points),
                )
    if not seen:
        raise MissingData


@cluster_check("node-services")
def node_services(view: View) -> Output:
    for series in current(view, need(view.signal(UNIT_SIGNAL) or None)):
        node, unit = node_named(view, series), series.labels.get("name", "")
        if series.labels.get("state") == "failed" and series.points[-1][1] and _is_wanted(view, node):
            yield Finding(
                Subject.node(node),
                Stance.FOR,
                f"The {unit} unit has failed on node {node}.",
                "node-service-failed",
                proof=(f'{UNIT_SIGNAL}{{node="{node}",name="{unit}",state="failed"}} 1',),
                facts={"kind": "Node", "unit": unit},
            )


def _is_wanted(view: View, node: str) -> bool:
    named = [subject.name for subject in view.target.focus_of(Scope.NODE)]
    return node in named if named else bool(residents(view, node))


def _largest_users(view: View, node: str, signal: str, resource: str) -> list[str]:
    used = []
    for namespace in in_scope(view):
        with suppress(MissingData):
            measured = by_pod(view, namespace, signal)
            for workload in inventory(view, namespace).workloads:
                if workload.subject in residents(view, node) and workload.name in measured:
                    used.append((max(each.points[-1][1] for each in measured[workload.name]), workload.name))
    largest = sorted(used, reverse=True)[:LARGEST_USERS]
    return [f"{name} ({show_quantity(resource, amount)} a pod)" for amount, name in largest]
