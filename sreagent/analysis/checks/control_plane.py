"""A scheduler or controller manager that is not running, seen by its own state or by the work left undone."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime

from sreagent.analysis.api import (
    Finding,
    MissingData,
    Stance,
    Subject,
    View,
    Workload,
    cluster_check,
    dig,
    inventory,
    labels_of,
    listing,
    name_of,
    proof_lines,
    strength,
)
from sreagent.analysis.kube.pending import unscheduled, was_considered
from sreagent.analysis.kube.pods import changed_at, condition, created_at, is_ready, node_of
from sreagent.analysis.kube.problems import has_unread_change, seconds_since
from sreagent.analysis.kube.scheduler import is_control_plane
from sreagent.analysis.metrics.exporters import unit_states
from sreagent.contracts.clock import parse_time
from sreagent.contracts.record import record

_SYSTEM = "kube-system"


@record
class _Sighting:
    """What a component's unit, lease or pod shows."""

    up: bool
    node: str
    proof: str
    since: datetime | None = None


@record
class _Backlog:
    """Work that the component should have done within seconds."""

    subjects: list[Subject]
    # Completes "No X is running, so".
    effect: str
    proof: str
    since: datetime | None


@cluster_check("scheduler")
def scheduler(view: View) -> Iterator[Finding]:
    return _component(view, "kube-scheduler", "scheduler-down", _unplaced_pods(view))


@cluster_check("controller-manager")
def controller_manager(view: View) -> Iterator[Finding]:
    return _component(view, "kube-controller-manager", "controller-manager-down", _unread_changes(view))


def _component(view: View, name: str, cause: str, backlog: _Backlog | None) -> Iterator[Finding]:
    seen = _unit(view, name)
    if seen is None and (backlog or _SYSTEM in view.target.namespaces):
        seen = _lease(view, name) or _static_pod(view, name)
    if seen.up if seen else not backlog:
        return
    node = seen.node if seen and seen.node else _control_plane_node(view)
    state = f"{name} is not running on {node}" if seen else f"{name} seems to be down"
    yield Finding(
        Subject.node(node),
        Stance.FOR,
        f"{state}: {backlog.effect}." if backlog else f"{state}.",
        cause,
        strength(seen is not None),
        proof_lines([seen.proof if seen else "", backlog.proof if backlog else ""]),
        (seen and seen.since) or (backlog.since if backlog else None),
        tuple(backlog.subjects if backlog else map(Subject.of_namespace, view.target.namespaces)),
        {"kind": "Node", "node": node, "unit": name},
    )


def _unit(view: View, name: str) -> _Sighting | None:
    """One running copy is enough; the others only stand by."""
    unit = max(unit_states(view, name), key=lambda unit: unit.active, default=None)
    return _Sighting(unit.active, unit.node, unit.proof, unit.since) if unit else None


def _lease(view: View, name: str) -> _Sighting | None:
    lease = next((item for item in view.objects("leases", _SYSTEM) or [] if name_of(item) == name), None)
    renewed = parse_time(dig(lease, "spec", "renewTime"))
    if renewed is None:
        return None
    node = dig(lease, "spec", "holderIdentity", default="").partition("_")[0]
    fresh = seconds_since(view, renewed) < view.thresholds["start_grace_seconds"]
    return _Sighting(fresh, node, f"Lease {name}: renewTime {dig(lease, 'spec', 'renewTime')}", renewed)


def _static_pod(view: View, name: str) -> _Sighting | None:
    pods = [pod for pod in view.objects("pods", _SYSTEM) or [] if labels_of(pod).get("component") == name]
    if (pod := max(pods, key=is_ready, default=None)) is None:
        return None
    return _Sighting(
        is_ready(pod), node_of(pod), f"{name_of(pod)} is not ready", changed_at(condition(pod, "Ready"))
    )


def _control_plane_node(view: View) -> str:
    """A managed control plane has no node that can be seen."""
    return min(
        (name_of(node) for node in view.objects("nodes") or [] if is_control_plane(node)),
        default="control-plane",
    )


def _unplaced_pods(view: View) -> _Backlog | None:
    ignored = []
    for namespace in view.target.namespaces:
        ignored += [
            suspect
            for suspect in unscheduled(view, namespace)
            if suspect.overdue
            and not was_considered(suspect)
            and dig(suspect.pod, "spec", "schedulerName") in (None, "default-scheduler")
        ]
    if not ignored:
        return None
    first = min(ignored, key=lambda suspect: created_at(suspect.pod) or view.now)
    return _Backlog(
        [suspect.workload.subject for suspect in ignored],
        f"new pods of {listing(item.workload.name for item in ignored)} are ignored by the scheduler",
        f"{name_of(first.pod)}: Pending, with no PodScheduled condition and no FailedScheduling event",
        created_at(first.pod),
    )


def _unread_changes(view: View) -> _Backlog | None:
    """One workload that is behind may have just been edited, unless the alert is about it."""
    behind: list[Workload] = []
    for namespace in view.target.namespaces:
        with suppress(MissingData):
            behind += filter(has_unread_change, inventory(view, namespace).workloads)
    if len(behind) < 2 and not any(workload.subject in view.target.focus for workload in behind):
        return None
    return _Backlog(
        [workload.subject for workload in behind],
        f"changes to {listing(workload.name for workload in behind)} are not acted on",
        f"{behind[0].kind} {behind[0].name}: status.observedGeneration is behind metadata.generation",
        None,
    )
