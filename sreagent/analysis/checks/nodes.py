"""Nodes whose kubelet or runtime has stopped, and nodes that push pods out."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime

from sreagent.analysis.api import (
    Finding,
    KubeObject,
    MissingData,
    Stance,
    Subject,
    View,
    Workload,
    blame,
    check,
    cluster_check,
    count,
    dig,
    inventory,
    listing,
    minutes,
    name_of,
    proof_lines,
    quote,
    strength,
)
from sreagent.analysis.kube.containers import containers_of
from sreagent.analysis.kube.events import after, message_of
from sreagent.analysis.kube.inventory import Inventory
from sreagent.analysis.kube.node_filters import Filter
from sreagent.analysis.kube.nodes import is_in_transit, pressures
from sreagent.analysis.kube.pending import placements
from sreagent.analysis.kube.pods import (
    changed_at,
    condition,
    condition_line,
    created_at,
    is_finished,
    node_of,
)
from sreagent.analysis.kube.problems import lately
from sreagent.analysis.metrics.exporters import Unit, unit_states
from sreagent.analysis.network.call_graph import in_scope
from sreagent.contracts.record import record

# The scheme of a node's runtime version, and the units that run that runtime.
_RUNTIME_UNITS = {
    "containerd": ("containerd",),
    "cri-o": ("crio", "cri-o"),
    "docker": ("docker", "cri-docker"),
}
_RUNTIME_DOWN = re.compile(
    r"container runtime (is down|not ready|status check may not have completed)|RuntimeReady=false"
)
_RUNTIME_SOCKET = re.compile(
    r"(containerd|crio|docker|cri-dockerd)\.sock\W.{0,20}(no such file|connection refused|timeout)"
)
_NODE_IS_LOW = re.compile(r"low on resource: ([\w-]+)|node had condition: \[?(\w+)")


@dataclass
class _NodePods:
    """What the namespaces in scope have on one node."""

    running: dict[Subject, None] = field(default_factory=dict)
    # Workloads with a pending pod that only this node's fault keeps off it.
    waiting: dict[Subject, None] = field(default_factory=dict)
    evicted: list[tuple[Workload, KubeObject]] = field(default_factory=list)
    events: list[KubeObject] = field(default_factory=list)


@record
class _NodeFault:
    cause: str
    summary: str
    direct: bool
    proof: str = ""
    unit: str = ""
    since: datetime | None = None


@cluster_check("node-health")
def node_health(view: View) -> Iterator[Finding]:
    nodes = view.objects("nodes")
    tenants = view.derived(_tenants)
    units = defaultdict(list)
    for unit in unit_states(view, "kubelet", *(name for names in _RUNTIME_UNITS.values() for name in names)):
        units[unit.node].append(unit)
    for node in nodes or [{"metadata": {"name": name}} for name in units]:
        name = name_of(node)
        here, ready = tenants.get(name, _NodePods()), condition(node, "Ready")
        if not is_in_transit(view, node) and (fault := _fault_of(view, node, units[name], here)):
            affected = (*here.running, *here.waiting)
            reach = f" It affects {listing(subject.name for subject in affected)}." if affected else ""
            yield Finding(
                Subject.node(name),
                Stance.FOR,
                fault.summary + reach,
                fault.cause,
                strength(fault.direct),
                proof_lines([fault.proof, condition_line(ready) if ready.get("status") != "True" else ""]),
                fault.since or (changed_at(ready) if ready.get("status") != "True" else None),
                tuple(dict.fromkeys(affected)),
                {"kind": "Node", "node": name} | ({"unit": fault.unit} if fault.unit else {}),
            )
    if nodes is None:
        raise MissingData


def _fault_of(view: View, node: KubeObject, units: list[Unit], tenants: _NodePods) -> _NodeFault | None:
    """The runtime comes first: a kubelet without one exits, or is stopped with it."""
    name, ready = name_of(node), condition(node, "Ready")
    kubelet = next((unit for unit in units if unit.name.startswith("kubelet")), None)
    if runtime := _runtime_ailment(view, node, units, tenants):
        return runtime
    if kubelet and not kubelet.active:
        return _NodeFault(
            "kubelet-down",
            f"The kubelet on {name} is not running.",
            True,
            kubelet.proof,
            kubelet.name,
            kubelet.since,
        )
    if ready.get("status") == "Unknown" and not kubelet:
        summary = f"The kubelet on {name} has stopped reporting: it is down, or the whole machine is."
        return _NodeFault("kubelet-down", summary, False, unit="kubelet.service")
    if ready.get("status") == "Unknown" and kubelet:
        summary = f"The kubelet on {name} is running, but its reports do not reach the API server."
        return _NodeFault("node-not-ready", summary, False, kubelet.proof)
    if ready.get("status") == "False":
        return _NodeFault(
            "node-not-ready", f"The node {name} is not ready: {quote(ready.get('message', ''))}", True
        )
    return None


def _runtime_ailment(
    view: View, node: KubeObject, units: list[Unit], tenants: _NodePods
) -> _NodeFault | None:
    name, ready = name_of(node), condition(node, "Ready")
    runtime, _, version = dig(node, "status", "nodeInfo", "containerRuntimeVersion", default="").partition(
        "://"
    )
    # Another runtime that is installed and unused may well be stopped.
    names = _RUNTIME_UNITS.get(runtime or "containerd", ())
    own = [unit for unit in units if unit.name.removesuffix(".service") in names]
    summary = f"The container runtime{f' {runtime}' if runtime else ''} on {name} is not running."
    if stopped := next((unit for unit in own if not unit.active), None):
        return _NodeFault("container-runtime-down", summary, True, stopped.proof, stopped.name, stopped.since)
    message = ready.get("message", "") if ready.get("status") == "False" else ""
    unit = f"{names[0]}.service" if names else ""
    if _RUNTIME_DOWN.search(message) and not own:
        return _NodeFault("container-runtime-down", summary, "may not have" not in message, unit=unit)
    recent = after(tenants.events, view.now - minutes(view, "settled_minutes"))
    refused = next(filter(_RUNTIME_SOCKET.search, map(message_of, recent)), "")
    hinted = refused or (version == "Unknown" and ready.get("status") != "True")
    if (hinted and not own) or _RUNTIME_DOWN.search(message) or "PLEG is not healthy" in message:
        return _NodeFault(
            "container-runtime-down",
            f"The container runtime on {name} does not answer the kubelet.",
            False,
            refused,
            unit,
        )
    return None


@cluster_check("node-pressure")
def node_pressure(view: View) -> Iterator[Finding]:
    nodes = view.objects("nodes")
    tenants = view.derived(_tenants)
    for node in nodes or [{"metadata": {"name": name}} for name in tenants]:
        name, now = name_of(node), pressures(node)
        here = tenants.get(name, _NodePods())
        evicted = [(workload, pod) for workload, pod in here.evicted if _NODE_IS_LOW.search(_eviction(pod))]
        if not now and not evicted:
            continue
        victims = dict.fromkeys(workload.subject for workload, _ in evicted)
        state = f"is under {listing(entry['type'] for entry in now)}" if now else "ran short of resources"
        effect = (
            f" and has evicted {count(len(evicted), 'pod')} of {listing(item.name for item in victims)}"
            if evicted
            else ""
        )
        yield Finding(
            Subject.node(name),
            Stance.FOR,
            f"The node {name} {state}{effect}.",
            "node-pressure",
            proof=proof_lines([*map(condition_line, now), *(_eviction(pod) for _, pod in evicted[:1])]),
            since=changed_at(now[0]) if now else _evicted_at(evicted[0][1]),
            # Naming itself keeps it from being blamed for every pod that runs there unharmed.
            explains=(*(victims | here.waiting), Subject.node(name)),
            facts={"kind": "Node", "node": name},
        )
    if nodes is None:
        raise MissingData


@check("evictions")
def evictions(view: View, namespace: str) -> Iterator[Finding]:
    """Pods that were evicted for their own excess, on a healthy node."""
    for workload in inventory(view, namespace).workloads:
        pods = [pod for pod in workload.pods if _is_evicted(view, pod) and "exceed" in _eviction(pod)]
        if pods := [pod for pod in pods if not _NODE_IS_LOW.search(_eviction(pod))]:
            summary = f"{workload.name} had {count(len(pods), 'pod')} evicted: {quote(_eviction(pods[-1]))}"
            facts = {"pod": name_of(pods[-1]), "node": node_of(pods[-1])}
            yield blame(
                workload,
                "pod-evicted",
                summary,
                proof=[_eviction(pods[-1])],
                since=_evicted_at(pods[0]),
                facts=facts,
            )


def _tenants(view: View) -> dict[str, _NodePods]:
    tenants: dict[str, _NodePods] = defaultdict(_NodePods)
    for namespace in in_scope(view):
        with suppress(MissingData):
            _add_placed(view, inventory(view, namespace), tenants)
            for suspect, placement in placements(view, namespace):
                for obstacle in placement.obstacles if placement and not placement.fitting else []:
                    if obstacle.filter is Filter.AILING_NODE:
                        tenants[obstacle.node].waiting[suspect.workload.subject] = None
    return dict(tenants)


def _add_placed(view: View, index: Inventory, tenants: dict[str, _NodePods]) -> None:
    for workload in index.workloads:
        for pod in workload.pods:
            here = tenants[node_of(pod)]
            here.events += index.events_about("Pod", pod)
            if not is_finished(pod):
                here.running[workload.subject] = None
            elif _is_evicted(view, pod):
                here.evicted.append((workload, pod))
    for name, here in tenants.items():
        here.events += index.events.get(("Node", name), [])


def _is_evicted(view: View, pod: KubeObject) -> bool:
    """Evicted pods lie around for weeks, so only a recent one counts."""
    return dig(pod, "status", "reason") == "Evicted" and (_evicted_at(pod) or view.now) >= lately(view)


def _evicted_at(pod: KubeObject) -> datetime | None:
    times = [changed_at(entry) for entry in dig(pod, "status", "conditions", default=[])]
    return max(
        filter(None, [created_at(pod), *times, *(item.exited_at for item in containers_of(pod))]),
        default=None,
    )


def _eviction(pod: KubeObject) -> str:
    return str(dig(pod, "status", "message", default=""))
