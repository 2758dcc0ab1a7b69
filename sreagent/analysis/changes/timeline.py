"""One timeline of everything that changed near the onset, on the path to the alert."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime, timedelta

from sreagent.analysis.changes.config import SHOWN_DIFFERENCES, edits_of, has_reached
from sreagent.analysis.changes.releases import revisions
from sreagent.analysis.changes.rollouts import rollouts
from sreagent.analysis.changes.writes import last_write
from sreagent.analysis.kube.events import message_of, with_reason
from sreagent.analysis.kube.inventory import Workload, dig, event_time, inventory, labels_of, name_of
from sreagent.analysis.kube.pods import created_at, node_of
from sreagent.analysis.kube.selectors import selects
from sreagent.analysis.logs.errors.origins import consumers
from sreagent.analysis.network.call_graph import call_graph, in_scope, reachable
from sreagent.analysis.network.routes import ingress_routes
from sreagent.analysis.network.services import services
from sreagent.analysis.view import MissingData, View, minutes, onset
from sreagent.contracts.change import ChangeKind
from sreagent.contracts.evidence import Evidence
from sreagent.contracts.reading import KubeObject
from sreagent.contracts.record import record
from sreagent.contracts.target import Scope, Subject

# The check that stores the timeline as findings.
CHECK = "what-changed"

_SCALED = re.compile(r"Scaled (?:up|down) replica set (\S+)(?: from (\d+))? to (\d+)(?: from (\d+))?")
_NODE_EVENTS = {
    "NodeNotSchedulable": "was cordoned",
    "NodeSchedulable": "was uncordoned",
    "NodeNotReady": "turned not ready",
    "Rebooted": "rebooted",
}
# What is created within this time of a workload came with it.
_TOGETHER = timedelta(minutes=1)


@record
class Change:
    at: datetime
    kind: ChangeKind
    # The workload or node that it bears on.
    subject: Subject
    # The object that was changed, such as `ConfigMap/settings`.
    changed: str
    # A sentence with no time and no full stop.
    text: str
    diff: tuple[str, ...] = ()


def timeline(view: View) -> list[Change]:
    """Oldest first. It reads deploy history, and so needs phase B."""
    return view.derived(_timeline, in_scope(view))


def stored_changes(evidence: Iterable[Evidence]) -> list[Evidence]:
    """An incident's timeline, oldest first. Of two findings about one change, the one that judges it."""
    found: dict[object, tuple[str, Evidence]] = {}
    for item in sorted(evidence, key=lambda item: item.origin == CHECK):
        facts = item.finding.facts if item.finding else {}
        if "change" in facts:
            key = (facts["change"], facts["changed"], facts["changed_at"])
            found.setdefault(key, (facts["changed_at"], item))
    return [item for _, item in sorted(found.values(), key=lambda pair: pair[0])]


def _timeline(view: View, namespaces: tuple[str, ...]) -> list[Change]:
    found: list[Change] = []
    on_path: list[Workload] = []
    for namespace in namespaces:
        with suppress(MissingData):
            workloads = [each for each in inventory(view, namespace).workloads if _is_on_path(view, each)]
            on_path += workloads
            found += _in_namespace(view, namespace, workloads) if workloads else []
    found += _nodes(view, on_path)
    earliest = min(onset(view) - minutes(view, "timeline_minutes"), view.target.window.start)
    # A ConfigMap or a release that several workloads share changed once.
    once = {(each.changed, each.subject.namespace, each.at, each.text): each for each in reversed(found)}
    near = (change for change in once.values() if earliest <= change.at <= view.now)
    return sorted(near, key=lambda change: (change.at, change.text))


def _is_on_path(view: View, workload: Workload) -> bool:
    named = set(view.target.focus_of(Scope.WORKLOAD))
    if not named and workload.namespace in view.target.namespaces:
        return True
    # A canary gets its share of the calls to the Service that it stands behind.
    fronts = services(view, workload.namespace).fronts[workload.name]
    sharing = {workload.subject, *(each.subject for front in fronts for each in front.workloads)}
    return not sharing.isdisjoint(view.derived(_called, frozenset(named)))


def _called(view: View, named: frozenset[Subject]) -> set[Subject]:
    graph = call_graph(view)
    return (
        reachable(graph, named or [each for each in graph if each.namespace in view.target.namespaces])
        | named
        | set(consumers(view))
    )


def _in_namespace(view: View, namespace: str, workloads: list[Workload]) -> Iterator[Change]:
    rolled = {}
    with suppress(MissingData):
        rolled = {each.workload.subject: each for each in rollouts(view, namespace)}
    events = view.history("events", namespace) or []
    for workload in workloads:
        subject, name = workload.subject, f"{workload.kind}/{workload.name}"
        rollout, created = rolled.get(subject), created_at(workload.controller)
        if rollout:
            diff = tuple(map(str, rollout.changed[:SHOWN_DIFFERENCES]))
            yield Change(rollout.at, ChangeKind.ROLLOUT, subject, name, rollout.event, diff)
        elif created and workload.kind != "Job":
            yield Change(created, ChangeKind.ROLLOUT, subject, name, f"{workload.name} was first deployed")
        yield from _job_edits(view, workload)
        yield from _scalings(view, workload, events, rollout.at if rollout else created)
        for edit in edits_of(view, workload):
            kind = ChangeKind.SECRET if edit.kind == "Secret" else ChangeKind.CONFIG
            text = f"{edit.kind} {edit.name} was edited{edit.by}"
            stale = [f"{workload.name} runs with the old values until its pods restart"]
            diff = (*edit.proof, *([] if has_reached(workload, edit) else stale))
            yield Change(edit.at, kind, subject, f"{edit.kind}/{edit.name}", text, diff)
        for revision in revisions(view, workload):
            yield Change(
                revision.at,
                ChangeKind.RELEASE,
                subject,
                revision.of,
                f"{revision.of} went to {revision.what}",
            )
    yield from _policies(view, namespace, workloads)


def _job_edits(view: View, workload: Workload) -> Iterator[Change]:
    """A CronJob keeps no revisions."""
    listed = view.branch().history("cronjobs", workload.namespace) if workload.kind == "CronJob" else None
    for item in listed or []:
        if name_of(item) == workload.name and (write := last_write(item, "spec")):
            text = f"CronJob {workload.name} was edited by {write.manager}"
            yield Change(write.at, ChangeKind.CONFIG, workload.subject, f"CronJob/{workload.name}", text)


def _scalings(
    view: View, workload: Workload, events: list[KubeObject], rolled_at: datetime | None
) -> Iterator[Change]:
    """The latest one. A rollout scales two ReplicaSets in turn, and an autoscaler's step shows twice."""
    autoscalers = {
        name_of(item)
        for item in view.branch().objects("horizontalpodautoscalers", workload.namespace) or []
        if dig(item, "spec", "scaleTargetRef", "name") == workload.name
    }
    rescaled = _about(with_reason(events, "SuccessfulRescale"), autoscalers)
    scaled = _about(with_reason(events, "ScalingReplicaSet"), {workload.name})
    steps = [(at, step) for at, event in scaled if (step := _SCALED.search(message_of(event)))]
    subject, name = workload.subject, f"{workload.kind}/{workload.name}"
    if rescaled:
        at, event = rescaled[-1]
        text = f"The autoscaler resized {workload.name} ({message_of(event)})"
        yield Change(at, ChangeKind.SCALING, subject, name, text)
    if not steps:
        return
    at, step = steps[-1]
    others = [
        rolled_at,
        *(moment for moment, _ in rescaled),
        *(moment for moment, each in steps if each[1] != step[1]),
    ]
    if not any(moment and abs(moment - at) < _TOGETHER for moment in others):
        before = f" from {step[2] or step[4]}" if step[2] or step[4] else ""
        yield Change(
            at, ChangeKind.SCALING, subject, name, f"{workload.name} was scaled{before} to {step[3]}"
        )


def _about(events: list[KubeObject], names: set[str]) -> list[tuple[datetime, KubeObject]]:
    own = (event for event in events if dig(event, "involvedObject", "name") in names)
    return sorted(((at, event) for event in own if (at := event_time(event))), key=lambda pair: pair[0])


def _policies(view: View, namespace: str, workloads: list[Workload]) -> Iterator[Change]:
    fronts = services(view, namespace).fronts
    first_behind = {front.name: each for each in reversed(workloads) for front in fronts[each.name]}

    def is_front(workload: Workload, names: Iterable[str]) -> bool:
        return any(backed.name in names for backed in fronts[workload.name])

    def concerns(kind: str, item: KubeObject, workload: Workload) -> bool:
        if kind == "NetworkPolicy":
            return selects(dig(item, "spec", "podSelector", default={}), labels_of(workload.template))
        if kind == "Ingress":
            return is_front(workload, [route.backend.service for route in ingress_routes(item, namespace)])
        return True

    def first_concerned(kind: str, item: KubeObject) -> Workload | None:
        if kind == "Service":
            return first_behind.get(name_of(item))
        return next((each for each in workloads if concerns(kind, item, each)), None)

    kinds = {"services": "Service", "ingresses": "Ingress", "networkpolicies": "NetworkPolicy"}
    kinds |= {"resourcequotas": "ResourceQuota", "limitranges": "LimitRange"}
    aside = view.branch()
    for kind, items in zip(
        kinds.values(), view.each(lambda plural: aside.history(plural, namespace), kinds), strict=True
    ):
        for item in items or []:
            workload = first_concerned(kind, item)
            write, name = last_write(item, "spec"), name_of(item)
            at = write.at if write else created_at(item)
            born = created_at(workload.controller) if workload else None
            if workload and at and (write or not born or abs(at - born) > _TOGETHER):
                text = f"{kind} {name} was " + (f"edited by {write.manager}" if write else "created")
                yield Change(at, ChangeKind.POLICY, workload.subject, f"{kind}/{name}", text)
    view.trail.evidence.update(aside.trail.evidence)


def _nodes(view: View, workloads: list[Workload]) -> Iterator[Change]:
    names = {node_of(pod) for workload in workloads for pod in workload.pods}
    names |= {subject.name for subject in view.target.focus_of(Scope.NODE)}
    oldest = sorted(
        filter(
            None,
            (
                created_at(each.controller or each.pods[0])
                for each in workloads
                if each.controller or each.pods
            ),
        )
    )[:1]
    aside = view.branch()
    # The kubelet files a node's events in the default namespace.
    events = with_reason(aside.objects("events", "default") or [], *_NODE_EVENTS)
    for node in aside.objects("nodes") or []:
        name = name_of(node)
        joined = created_at(node)
        # A node that was there before the workloads is no change to them.
        new = name in names and joined and all(born < joined for born in oldest)
        moments = [(joined, "joined the cluster")] if new else []
        # A cordon is what takes the pods off a node.
        if name in names or dig(node, "spec", "unschedulable"):
            moments += [(at, _NODE_EVENTS[event["reason"]]) for at, event in _about(events, {name})]
        for at, what in moments:
            if at:
                yield Change(at, ChangeKind.NODE, Subject.node(name), f"Node/{name}", f"Node {name} {what}")
