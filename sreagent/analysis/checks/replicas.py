"""Workloads that have too few replicas by decision: scaled to zero, capped, or pinned by a budget."""

import re
from collections.abc import Iterator
from contextlib import suppress

from sreagent.analysis.api import (
    Finding,
    KubeObject,
    MissingData,
    Stance,
    Subject,
    View,
    Workload,
    blame,
    by_name,
    check,
    count,
    dig,
    inventory,
    labels_of,
    listing,
    name_of,
    need,
    quote,
)
from sreagent.analysis.kube.events import with_reason
from sreagent.analysis.kube.inventory import owner_names
from sreagent.analysis.kube.pods import (
    changed_at,
    condition,
    condition_line,
    is_live,
    is_ready,
    lasting_containers,
    node_of,
)
from sreagent.analysis.kube.problems import seconds_since, wanted_replicas
from sreagent.analysis.kube.routing import Selection, reachability, routes
from sreagent.analysis.kube.selectors import selects
from sreagent.analysis.logs.errors.database_clients import calling, failed_calls
from sreagent.analysis.logs.errors.feeders import starved_by
from sreagent.analysis.logs.errors.origins import consumers
from sreagent.analysis.metrics.signals import failures_of
from sreagent.analysis.network.call_graph import dependents
from sreagent.analysis.scope.words import is_asked_about, is_open_question

# Labels by which autoscalers that scale to zero on purpose mark their objects.
_IDLE_ON_PURPOSE = ("serving.knative.dev/revision", "scaledobject.keda.sh/name")
_ABOUT_SCALING = r"hpa|scal(e|ing)"
_WILL_NOT_GROW = r"scal.{0,60}\b((goes|went|drops?) back|revert|reset)|(not|n't) scal\w+ (up|out|past)"
_ABOUT_DRAINS = (
    r"\bdrain.{0,40}\bnode|\b(node|cluster)s?\b.{0,40}\b(drain|upgrade|maintenance)|kubectl drain"
    r"|\b(cannot|can't|won't|unable to|failed to)( be)? evict"
)
_GENERATION = re.compile(r"-(v\d+|blue|green|old|new|legacy)$")


@check("zero-replicas")
def zero_replicas(view: View, namespace: str) -> Iterator[Finding]:
    workloads = inventory(view, namespace).workloads
    stopped = {item.name: item for item in workloads if dig(item.controller, "spec", "replicas") == 0}
    if not stopped:
        return
    fronts: dict[str, list[Selection]] = {name: [] for name in stopped}
    with suppress(MissingData):
        for route in routes(view, namespace):
            for name in {workload.name for workload in route.workloads} & stopped.keys():
                fronts[name].append(route)
    idle = {item.subject for item in stopped.values()}
    for workload in stopped.values():
        if not _idles_on_purpose(view, workload, fronts[workload.name]):
            yield from _still_needed(view, workload, fronts[workload.name], idle)


def _idles_on_purpose(view: View, workload: Workload, fronts: list[Selection]) -> bool:
    """An autoscaler put it to sleep, or another workload serves in its place, as in a blue-green pair."""
    replaced = fronts and all(any(map(route.pod_of, route.workloads)) for route in fronts)
    scalers = view.branch().objects("horizontalpodautoscalers", workload.namespace) or []
    own = [item for item in scalers if dig(item, "spec", "scaleTargetRef", "name") == workload.name]
    marked = any(
        label in labels_of(item) for item in (workload.controller, *own) for label in _IDLE_ON_PURPOSE
    )
    return marked or (bool(replaced) and not any(map(is_live, workload.pods)))


def _still_needed(
    view: View, workload: Workload, fronts: list[Selection], idle: set[Subject]
) -> Iterator[Finding]:
    clients = [client for client in calling(view, workload) if client.subject not in idle]
    refused = [hit for client in clients for hit in failed_calls(view, client, workload)]
    # A recorded call may be one that is no longer made.
    called_by = [client.name for client in clients if refused or not _succeeds(view, client)]
    failing = [route.name for route in fronts if reachability(view, route) is False]
    public = [
        route.name for route in fronts if dig(route.service, "spec", "type") in ("NodePort", "LoadBalancer")
    ]
    # A consumer has no callers: only the queue shows that it is missed.
    consumes = workload.subject in consumers(view)
    starved = starved_by(view, workload.subject)
    if called_by:
        need_shown = f"{listing(called_by)} still call{'s' if len(called_by) == 1 else ''} it"
    elif failing:
        need_shown = f"probes of its Service {failing[0]} fail"
    elif not fronts and (successor := _successor(view, workload)):
        summary = f"{workload.name} has zero replicas and no Service, and {successor} runs in its place."
        yield Finding(workload.subject, Stance.HEALTHY, summary, facts={"kind": workload.kind})
        return
    elif workload.subject in view.target.focus:
        need_shown = ""
    elif consumes:
        need_shown = "it uses the queue, where messages are piling up"
    elif starved:
        need_shown = f"{starved[0].name} lacks work or fresh data, which it may supply"
    elif public:
        need_shown = f"its Service {public[0]} is open to the outside"
    else:
        return
    yield blame(
        workload,
        "scaled-to-zero",
        f"{workload.name} is scaled to zero replicas"
        + (f", but {need_shown}." if need_shown else ", so nothing serves it."),
        proof=[f"{workload.kind} {workload.name}: spec.replicas: 0", *(hit.proof for hit in refused[:1])],
        explains=dependents(view, workload.subject) if refused else view.target.focus * consumes,
        direct=bool(called_by or failing or ((consumes or starved) and _ran_lately(view, workload)))
        or workload.subject in view.target.focus,
        facts={"service": fronts[0].name if fronts else "", "replicas": "0"},
    )


def _successor(view: View, workload: Workload) -> str:
    """Another generation of it that is ready, as search-v2 is of search."""
    name = _GENERATION.sub("", workload.name)
    others = inventory(view, workload.namespace).workloads
    ready = (other.name for other in others if other is not workload and any(map(is_ready, other.pods)))
    return next((other for other in ready if _GENERATION.sub("", other) == name), "")


def _ran_lately(view: View, workload: Workload) -> bool:
    """Events last about an hour. A consumer that was retired long ago is only a lead."""
    events = view.branch().objects("events", workload.namespace) or []
    stopped = (dig(event, "involvedObject", "name", default="") for event in with_reason(events, "Killing"))
    return any(workload.name in owner_names(pod) for pod in stopped)


def _succeeds(view: View, client: Workload) -> bool:
    failures = failures_of(view, client)
    return failures is not None and failures.peak <= view.thresholds["healthy_failed_share"]


@check("autoscalers")
def autoscalers(view: View, namespace: str) -> Iterator[Finding]:
    workloads = {workload.name: workload for workload in inventory(view, namespace).workloads}
    for scaler in need(view.objects("horizontalpodautoscalers", namespace)):
        if workload := workloads.get(dig(scaler, "spec", "scaleTargetRef", "name")):
            yield from _autoscaler(view, workload, scaler)
        elif _lacks_target(view, namespace, scaler):
            yield from _without_target(view, namespace, scaler)


def _lacks_target(view: View, namespace: str, scaler: KubeObject) -> bool:
    kind = dig(scaler, "spec", "scaleTargetRef", "kind")
    if kind in ("Deployment", "StatefulSet"):
        return by_name(view, f"{kind.lower()}s", namespace) is not None
    return condition(scaler, "AbleToScale").get("reason") == "FailedGetScale"


def _without_target(view: View, namespace: str, scaler: KubeObject) -> Iterator[Finding]:
    """It is often a leftover, so it answers only a page about scaling."""
    name, target = name_of(scaler), dig(scaler, "spec", "scaleTargetRef")
    if is_asked_about(view, name, _ABOUT_SCALING) or is_open_question(view):
        yield Finding(
            Subject.workload(namespace, name),
            Stance.FOR,
            f"The autoscaler {name} scales the {target['kind']} {target['name']}, which does not exist.",
            "autoscaler-failing",
            proof=(f"scaleTargetRef: {target['kind']}/{target['name']}",),
            explains=view.target.focus,
            facts={"kind": "HorizontalPodAutoscaler", "autoscaler": name},
        )


def _autoscaler(view: View, workload: Workload, scaler: KubeObject) -> Iterator[Finding]:
    name, most = name_of(scaler), dig(scaler, "spec", "maxReplicas", default=0)
    current = dig(scaler, "status", "currentReplicas", default=0)
    facts = {"autoscaler": name, "replicas": str(current), "limit": str(most)}
    limited = condition(scaler, "ScalingLimited")
    conditions = (condition(scaler, kind) for kind in ("AbleToScale", "ScalingActive"))
    broken = next(
        (
            entry
            for entry in conditions
            if entry.get("reason", "").startswith(("Failed", "Invalid", "Ambiguous"))
        ),
        None,
    )
    at_most = current >= most > dig(scaler, "spec", "minReplicas", default=1)
    # At the maximum and content with it, it is a fault only to an alert about just that.
    wants_more = limited.get("reason") == "TooManyReplicas" and limited.get("status") == "True"
    unproven = broken or not dig(scaler, "status", "conditions")
    if (
        unproven
        and is_asked_about(view, "", _ABOUT_SCALING)
        and (lacking := _lacking_request(workload, scaler))
    ):
        container, resource = lacking
        yield blame(
            workload,
            "autoscaler-failing",
            f"The autoscaler {name} cannot compute a replica count for {workload.name}: it scales on a share "
            f"of the {resource} request, and the container {container} has none.",
            proof=[f"container {container}: no resources.requests.{resource}"],
            facts=facts,
        )
    elif broken:
        # A new pod has no metrics for its first minutes. A missing request does not pass.
        lasting = seconds_since(view, changed_at(broken)) > 60 * view.thresholds["settled_minutes"]
        if lasting or "missing request" in broken.get("message", ""):
            why = quote(broken.get("message") or broken["reason"])
            summary = f"The autoscaler {name} cannot compute a replica count for {workload.name}: {why}"
            yield blame(
                workload,
                "autoscaler-failing",
                summary,
                proof=[condition_line(broken)],
                since=changed_at(broken),
                facts=facts,
            )
    elif at_most and (wants_more or name in view.page.label_values("horizontalpodautoscaler")):
        summary = f"{workload.name} is at its autoscaler's maximum of {most} replicas{_load(scaler)}."
        proof = [
            f"HorizontalPodAutoscaler {name}: {current} of at most {most} replicas",
            condition_line(limited),
        ]
        yield blame(
            workload, "autoscaler-maxed", summary, proof=proof, since=changed_at(limited), facts=facts
        )
    elif is_asked_about(view, "", _WILL_NOT_GROW) and wanted_replicas(workload) >= most > 0:
        limit = count(most, "replica")
        summary = f"The autoscaler {name} allows {workload.name} at most {limit}, however it is scaled."
        yield blame(workload, "autoscaler-maxed", summary, proof=[f"maxReplicas: {most}"], facts=facts)
    elif (
        current
        and current == dig(scaler, "status", "desiredReplicas")
        and workload.subject in view.target.focus
    ):
        summary = f"The autoscaler {name} is steady at {current} of at most {most} replicas."
        yield Finding(
            workload.subject, Stance.HEALTHY, summary, facts={"kind": workload.kind, "about": "autoscaler"}
        )


def _lacking_request(workload: Workload, scaler: KubeObject) -> tuple[str, str] | None:
    """A container and a resource. It is read from a pod, where defaults and injected sidecars show."""
    pod = next(filter(is_live, workload.pods), None)
    if pod is None:
        return None
    shares = (
        metric["resource"]["name"]
        for metric in dig(scaler, "spec", "metrics", default=[])
        if dig(metric, "resource", "target", "averageUtilization")
    )
    lacking = (
        (container["name"], resource)
        for resource in shares
        for container in lasting_containers(pod)
        if not any(dig(part, "resources", "requests", resource) for part in (container, pod["spec"]))
    )
    return next(lacking, None)


def _load(scaler: KubeObject) -> str:
    targets = {
        dig(metric, "resource", "name"): dig(metric, "resource", "target", "averageUtilization")
        for metric in dig(scaler, "spec", "metrics", default=[])
    }
    for metric in dig(scaler, "status", "currentMetrics", default=[]):
        resource, use = (
            dig(metric, "resource", "name"),
            dig(metric, "resource", "current", "averageUtilization"),
        )
        if use and targets.get(resource):
            return f", with {resource} at {use}% against a target of {targets[resource]}%"
    return ""


@check("disruption-budgets")
def disruption_budgets(view: View, namespace: str) -> Iterator[Finding]:
    workloads = inventory(view, namespace).workloads
    for budget in need(view.objects("poddisruptionbudgets", namespace)):
        allowed = dig(budget, "status", "disruptionsAllowed", default=0)
        for workload in (item for item in workloads if not allowed or item.subject in view.target.focus):
            if workload.pods and selects(dig(budget, "spec", "selector"), labels_of(workload.pods[0])):
                yield from _budget(view, workload, budget)


def _budget(view: View, workload: Workload, budget: KubeObject) -> Iterator[Finding]:
    """A budget that allows no disruption harms nobody until a node is drained."""
    name, status = name_of(budget), dig(budget, "status", default={})
    healthy, desired = status.get("currentHealthy", 0), status.get("desiredHealthy", 0)
    facts = {"kind": workload.kind, "budget": name}
    wanted = count(desired, "healthy pod")
    state = f"The disruption budget {name} wants {wanted} of {workload.name} and has {healthy}"
    fields = ("disruptionsAllowed", "currentHealthy", "desiredHealthy")
    line = f"PodDisruptionBudget {name}: " + ", ".join(f"{key} {status.get(key, 0)}" for key in fields)
    nodes = {} if status.get("disruptionsAllowed") else by_name(view, "nodes")
    held = [
        node
        for pod in workload.pods
        if is_live(pod) and dig(nodes, node := node_of(pod), "spec", "unschedulable")
    ]
    if held:
        summary = f"{state}, so it blocks the drain of {listing(held)}."
        explains = map(Subject.node, dict.fromkeys(held))
        yield blame(
            workload,
            "disruption-budget-blocking",
            summary,
            proof=[line],
            explains=explains,
            facts=facts | {"node": held[0]},
        )
    elif desired > status.get("expectedPods", desired) and name in view.page.label_values(
        "poddisruptionbudget"
    ):
        summary = f"{state}, which is all the replicas that there are, so it can never be met."
        yield blame(workload, "disruption-budget-blocking", summary, proof=[line], facts=facts)
    elif status.get("disruptionsAllowed") == 0 and _is_about_a_drain(view):
        # A drain that gave up has uncordoned its node, and an autoscaler that cannot evict never cordons one.
        summary = f"{state}, so none of them can be evicted."
        yield blame(workload, "disruption-budget-blocking", summary, proof=[line], facts=facts)
    elif workload.subject in view.target.focus and status:
        stance = Stance.SYMPTOM if healthy < desired else Stance.HEALTHY
        yield Finding(workload.subject, stance, f"{state}.", proof=(line,), facts=facts | {"about": "budget"})


def _is_about_a_drain(view: View) -> bool:
    return any(re.search(_ABOUT_DRAINS, alert.summary, re.IGNORECASE) for alert in view.page.alerts)
