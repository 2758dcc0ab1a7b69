"""Workloads whose controller will not, by its own rules, make the pods that their template describes."""

from collections.abc import Iterator

from sreagent.analysis.api import (
    Finding,
    View,
    Workload,
    blame,
    by_name,
    check,
    count,
    dig,
    inventory,
    name_of,
)
from sreagent.analysis.kube.containers import containers_of
from sreagent.analysis.kube.node_filters import Filter, fixed_obstacles
from sreagent.analysis.kube.pods import is_live, is_ready, is_true
from sreagent.analysis.kube.problems import Suspect, suspects, wanted_replicas
from sreagent.analysis.kube.statefulsets import is_superseded, outdated_fields, revision_of
from sreagent.analysis.scope.words import is_asked_about

_ABOUT_A_ROLLOUT = r"roll|deploy|releas|updat|upgrad|version|new pod|old pod|image|stuck"
# A canary that is held back on purpose does not explain these.
_ABOUT_FAILURES = r"error|\b5(\d\d|xx)\b|slow|latenc|crash|timeout"
_NO_NODE = {
    Filter.NODE_SELECTOR: "node-selector-unmatched",
    Filter.NODE_AFFINITY: "node-affinity-unmatched",
    Filter.TAINT: "taint-not-tolerated",
}


@check("stalled-rollouts")
def stalled_rollouts(view: View, namespace: str) -> Iterator[Finding]:
    stuck = (
        each for each in suspects(view, namespace) if each.overdue and is_superseded(each.workload, each.pod)
    )
    yield from {each.workload.subject: _not_replaced(each) for each in stuck}.values()
    for workload in inventory(view, namespace).workloads:
        named = workload.subject in view.target.focus
        if (named or not view.target.focus) and (held := _held_back(view, workload, named)):
            why, proof = held
            yield blame(workload, "workload-paused", f"{workload.name} {why}.", proof=[proof])
        if named and workload.kind == "DaemonSet" and workload.controller and not wanted_replicas(workload):
            yield from _runs_nowhere(view, workload)


def _not_replaced(suspect: Suspect) -> Finding:
    workload, pod = suspect.workload, name_of(suspect.pod)
    wanted = dig(workload.controller, "status", "updateRevision")
    state = next((item.waiting for item in containers_of(suspect.pod) if item.stuck), "not ready")
    return blame(
        workload,
        "statefulset-rollout-stuck",
        f"{pod} is still of a revision that {workload.name} no longer wants ({state}). "
        "A StatefulSet does not replace a pod that is not ready, so it stays until it is deleted.",
        proof=[
            f"{pod} is of revision {revision_of(suspect.pod)}; the StatefulSet wants {wanted}",
            *map(str, outdated_fields(workload, suspect.pod)),
        ],
        since=suspect.since,
        facts={"pod": pod, "pod_revision": revision_of(suspect.pod), "wanted_revision": wanted},
    )


def _held_back(view: View, workload: Workload, named: bool) -> tuple[str, str] | None:
    """Each of these is set on purpose, so it answers only a page about the rollout or the Job."""
    spec, status = (dig(workload.controller, part, default={}) for part in ("spec", "status"))
    if workload.kind == "Job":
        if not named or is_true(workload.controller, "Complete"):
            return None
        if spec.get("parallelism") == 0:
            return "has a parallelism of 0, so it starts no pod", "spec.parallelism: 0"
        return ("is suspended, so it starts no pod", "spec.suspend: true") if spec.get("suspend") else None
    live = sum(map(is_live, workload.pods))
    behind = live - status.get("updatedReplicas", status.get("updatedNumberScheduled", 0))
    if spec.get("paused") and wanted_replicas(workload) and not live:
        return "is paused, and has never made a pod", "spec.paused: true"
    asked = is_asked_about(view, "", _ABOUT_A_ROLLOUT) and not is_asked_about(view, "", _ABOUT_FAILURES)
    if not status or not asked or not all(map(is_ready, filter(is_live, workload.pods))):
        return None
    wait = spec.get("minReadySeconds", 0)
    unavailable = status.get("readyReplicas", 0) > status.get("availableReplicas", 0)
    if unavailable and wait > 60 * view.thresholds["settled_minutes"]:
        why = f"waits until each new pod has been ready for {wait}s (minReadySeconds)"
        return why, f"spec.minReadySeconds: {wait}"
    if behind <= 0:
        return None
    old = f"{count(behind, 'pod')} of {live} still run{'s' * (behind == 1)} the old template"
    if spec.get("paused"):
        return f"is paused, so {old}", "spec.paused: true"
    if dig(spec, "updateStrategy", "type") == "OnDelete":
        return f"updates a pod only when it is deleted, so {old}", "updateStrategy.type: OnDelete"
    if partition := dig(spec, "updateStrategy", "rollingUpdate", "partition"):
        return (
            f"updates only pods from number {partition} on, so {old}",
            f"rollingUpdate.partition: {partition}",
        )
    return None


def _runs_nowhere(view: View, workload: Workload) -> Iterator[Finding]:
    nodes = (by_name(view, "nodes") or {}).values()
    obstacles = [next(fixed_obstacles(workload.template, node, {}), None) for node in nodes]
    closest = max(filter(None, obstacles), key=lambda obstacle: obstacle.filter, default=None)
    if closest and all(obstacles) and closest.filter in _NO_NODE:
        yield blame(
            workload,
            _NO_NODE[closest.filter],
            f"{workload.name} runs on no node, as none suits it ({closest.what}).",
            proof=["desiredNumberScheduled: 0", f"node {closest.node} {closest.detail}"],
            facts={"constraint": closest.what},
        )
