"""Why no node takes a pod. The filters are evaluated here; the scheduler's message confirms them."""

import re
from collections import defaultdict
from collections.abc import Iterator

from sreagent.analysis.api import (
    Finding,
    KubeObject,
    MissingData,
    Stance,
    View,
    blame,
    by_name,
    check,
    count,
    dig,
    inventory,
    listing,
    name_of,
    need,
    observed,
    quote,
)
from sreagent.analysis.kube.events import first_seen, message_of, with_reason
from sreagent.analysis.kube.node_filters import Filter, Obstacle, fixed_obstacles
from sreagent.analysis.kube.pending import placements, scheduler_message, was_considered
from sreagent.analysis.kube.pods import node_of, resources_of
from sreagent.analysis.kube.problems import Suspect, seconds_since
from sreagent.analysis.kube.quantity import show_quantity
from sreagent.analysis.kube.scheduler import Placement
from sreagent.contracts.clock import short_time

NODES_SHOWN = 3

# The cause, and what completes "X cannot be scheduled:". An unhealthy node is blamed by `node-health`.
_BLAME = {
    Filter.NODE_SELECTOR: (
        "node-selector-unmatched",
        "no usable node has the labels in its nodeSelector, {what}",
    ),
    Filter.NODE_AFFINITY: (
        "node-affinity-unmatched",
        "no usable node meets its required node affinity, {what}",
    ),
    Filter.VOLUME: ("volume-node-conflict", "no node that it may use can reach its volume {what}"),
    Filter.TAINT: (
        "taint-not-tolerated",
        "every node that it could use ({nodes}) has the taint {what}, which it does not tolerate",
    ),
    Filter.CORDON: ("node-cordoned", "every node that it could use is cordoned ({nodes})"),
    Filter.RESOURCES: (
        "insufficient-resource",
        "it requests {wanted} {what}, but the emptiest node that it can use, {node}, {detail}",
    ),
    Filter.HOST_PORT: (
        "host-port-conflict",
        "its host port {what} is taken on every node that it could use ({nodes})",
    ),
    Filter.POD_AFFINITY: ("pod-affinity-unmatched", "it must run beside {what}, and no usable node has any"),
    Filter.ANTI_AFFINITY: (
        "pod-anti-affinity-conflict",
        "its required anti-affinity ({what}) rules out {nodes}, and no other node will do",
    ),
    Filter.SPREAD: ("topology-spread-unsatisfiable", "its pods must be {what}, which rules out {nodes}"),
}
_SHORT_OF = {"cpu": "insufficient-cpu", "memory": "insufficient-memory"}

# The scheduler runs these after the fixed filters, so any count means that some node came this far.
_REPORTED_LATE = {
    r"anti-affinity rules": "pod-anti-affinity-conflict",
    r"pod affinity rules": "pod-affinity-unmatched",
    r"topology spread": "topology-spread-unsatisfiable",
    r"[vV]olume('s)? node affinity|no available volume zone": "volume-node-conflict",
    r"Insufficient cpu": "insufficient-cpu",
    r"Insufficient memory": "insufficient-memory",
    r"Insufficient (?!cpu|memory)|Too many pods|exceed max volume count": "insufficient-resource",
    r"free ports": "host-port-conflict",
}
_REPORTED_FIXED = {
    r"were unschedulable": "node-cordoned",
    r"untolerated taint \{(?!node\.kubernetes\.io/|node-role\.kubernetes\.io/)": "taint-not-tolerated",
    r"untolerated taint(\(s\)| \{node\.kubernetes\.io/)": "",
    r"node affinity/selector": "node-affinity-unmatched",
}
# The cluster autoscaler's words, and then Karpenter's.
_CANNOT_GROW = re.compile(
    r"max (node group size|total nodes|limit|cluster .{1,40} limit)|backoff after failed|not ready for scale"
    r"|(?i:quota.{0,20}exceeded)|exceeds? limits for|limits have been exhausted|(?i:insufficient ?capacity)"
    r"|no instance type (has|had) the required offering"
)


@check("scheduling")
def scheduling(view: View, namespace: str) -> Iterator[Finding]:
    found: dict[object, Finding] = {}
    pending = placements(view, namespace)
    for suspect, placement in pending:
        if not suspect.overdue and not was_considered(suspect):
            continue
        if scale_up := _scale_up(view, suspect):
            finding: Finding | None = scale_up
        elif placement and placement.decisive:
            finding = _computed(suspect, placement)
        else:
            finding = _unknown_scheduler(suspect) or _reported(suspect, nodes_seen=placement is not None)
        if finding:
            found.setdefault((finding.cause, finding.subject), finding)
    yield from found.values()
    if any(placement is None for _, placement in pending):
        raise MissingData


@check("daemon-placement")
def daemon_placement(view: View, namespace: str) -> Iterator[Finding]:
    """A DaemonSet's pod stays on a node that was tainted after it started."""
    for workload in inventory(view, namespace).workloads:
        if workload.subject not in view.target.focus or not dig(
            workload.controller, "status", "numberMisscheduled"
        ):
            continue
        nodes = need(by_name(view, "nodes"))
        placed = (pod for pod in workload.pods if node_of(pod) in nodes)
        found = (item for pod in placed for item in fixed_obstacles(pod, nodes[node_of(pod)], {}))
        if obstacle := next((item for item in found if item.filter in _BLAME), None):
            yield blame(
                workload,
                _BLAME[obstacle.filter][0],
                f"{workload.name} has a pod on {obstacle.node}, which now {obstacle.detail}.",
                proof=_node_lines([obstacle]),
                facts={"node": obstacle.node, "constraint": obstacle.what},
            )


def _scale_up(view: View, suspect: Suspect) -> Finding | None:
    """Where nodes are made on demand, those that exist do not show what the pod could get."""
    workload, facts = suspect.workload, {"pod": name_of(suspect.pod)}
    failed = [event for event in suspect.events if _is_failed_scale_up(event)]
    asked = with_reason(suspect.events, "TriggeredScaleUp", "Nominated")
    if failed:
        # The autoscaler's later back-off hides the cloud's own answer.
        message = message_of((with_reason(failed, "FailedScaleUp") or failed)[-1])
        why = f"no node can be added for it: {quote(message)}"
    elif not asked or asked[-1] is not _last_word_of_autoscaler(suspect):
        return None
    elif seconds_since(view, first_seen(asked)) > 60 * view.thresholds["node_provision_minutes"]:
        message = message_of(asked[-1])
        at = short_time(first_seen(asked) or view.now, view.now)
        why = f"the node that was requested for it at {at} has not come."
    else:
        summary = f"{workload.name} is waiting for a node that the autoscaler has just requested."
        return observed(workload, Stance.CONTEXT, summary, message_of(asked[-1]))
    return blame(
        workload,
        "node-scale-up-failed",
        f"{workload.name} cannot be scheduled, and {why}",
        proof=[message, scheduler_message(suspect)],
        since=suspect.since,
        facts=facts,
    )


def _is_failed_scale_up(event: KubeObject) -> bool:
    """Not when no kind of node would suit the pod: then its own constraint is at fault."""
    reason = event.get("reason")
    return reason == "FailedScaleUp" or (
        reason in ("NotTriggerScaleUp", "FailedScheduling") and bool(_CANNOT_GROW.search(message_of(event)))
    )


def _last_word_of_autoscaler(suspect: Suspect) -> KubeObject:
    return with_reason(suspect.events, "TriggeredScaleUp", "Nominated", "NotTriggerScaleUp")[-1]


def _computed(suspect: Suspect, placement: Placement) -> Finding | None:
    by_what = defaultdict(list)
    for obstacle in sorted(placement.decisive, key=lambda obstacle: obstacle.excess):
        by_what[obstacle.what].append(obstacle)
    obstacles = max(by_what.values(), key=lambda some: (len(some), some[0].excess))
    closest = obstacles[0]
    if closest.filter not in _BLAME:
        return None
    cause, why = _BLAME[closest.filter]
    facts = {"pod": name_of(suspect.pod), "constraint": closest.what}
    wanted = ""
    if closest.filter is Filter.RESOURCES:
        cause = _SHORT_OF.get(closest.what, cause)
        wanted = show_quantity(closest.what, resources_of(suspect.pod, "requests").get(closest.what, 1))
    if closest.filter > Filter.VOLUME:
        facts |= {"node": closest.node, "wanted": wanted}
    nodes = listing(obstacle.node for obstacle in obstacles)
    why = why.format(what=closest.what, nodes=nodes, node=closest.node, detail=closest.detail, wanted=wanted)
    return blame(
        suspect.workload,
        cause,
        f"{suspect.workload.name} cannot be scheduled: {why}.",
        proof=[*_node_lines(obstacles), scheduler_message(suspect)],
        since=suspect.since,
        facts=facts,
    )


def _node_lines(obstacles: list[Obstacle]) -> Iterator[str]:
    by_detail = defaultdict(list)
    for obstacle in obstacles:
        by_detail[obstacle.detail].append(obstacle.node)
    for detail, nodes in list(by_detail.items())[:NODES_SHOWN]:
        others = f" (like {count(len(nodes) - 1, 'other')})" if len(nodes) > 1 else ""
        yield f"node {nodes[0]} {detail}{others}"


def _unknown_scheduler(suspect: Suspect) -> Finding | None:
    name = dig(suspect.pod, "spec", "schedulerName", default="default-scheduler")
    if name == "default-scheduler" or was_considered(suspect):
        return None
    return blame(
        suspect.workload,
        "scheduler-name-unknown",
        f"{suspect.workload.name} asks for the scheduler {name}, and no scheduler has looked at its pod.",
        proof=[f"schedulerName: {name}"],
        since=suspect.since,
        facts={"pod": name_of(suspect.pod), "constraint": name},
    )


def _reported(suspect: Suspect, nodes_seen: bool) -> Finding | None:
    """The scheduler sees pods that are hidden here. A mix of fixed reasons does not say which matters."""
    message = scheduler_message(suspect)
    causes = [cause for pattern, cause in _REPORTED_LATE.items() if re.search(pattern, message)]
    if not causes and not nodes_seen:
        fixed = [cause for pattern, cause in _REPORTED_FIXED.items() if re.search(pattern, message)]
        causes = fixed if len(fixed) == 1 else []
    if not causes or not causes[0]:
        return None
    cause = causes[0]
    if cause == "node-affinity-unmatched" and not dig(suspect.pod, "spec", "affinity", "nodeAffinity"):
        cause = "node-selector-unmatched"
    return blame(
        suspect.workload,
        cause,
        f"{suspect.workload.name} cannot be scheduled; the scheduler says {quote(message)}",
        proof=[message],
        since=suspect.since,
        direct=False,
        facts={"pod": name_of(suspect.pod)},
    )
