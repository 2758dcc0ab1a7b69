"""Services whose selector misses the pods that they are meant for, or takes in others."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher

from sreagent.analysis.api import (
    Finding,
    KubeObject,
    Stance,
    Subject,
    View,
    Workload,
    blame,
    check,
    dig,
    inventory,
    labels_of,
    listing,
    name_of,
)
from sreagent.analysis.kube.jobs import BATCH_KINDS
from sreagent.analysis.kube.pods import is_live, is_ready, lasting_containers
from sreagent.analysis.kube.ports import PROBES, configured_ports, declared_ports, probed_ports, resolve
from sreagent.analysis.kube.routing import Selection, reachability, routes, target_of
from sreagent.analysis.kube.selectors import show_labels
from sreagent.analysis.logs.errors.database_clients import calling, failed_calls
from sreagent.analysis.logs.reading.workloads import began, persistent
from sreagent.analysis.network.addresses import addresses
from sreagent.analysis.network.call_graph import dependents
from sreagent.analysis.network.names import stem, words
from sreagent.analysis.scope.words import is_asked_about

# Below this likeness, a selector's value is another name and not a misspelling.
LIKENESS = 0.8
# Each guess looks at every workload, and so many Services without pods are leftovers.
MAX_GUESSES = 20
_NOW_AND_THEN = (
    r"\bhalf\b|\bsome(times| of| requests| calls)|intermittent|random|every (other|second|third)"
    r"|wrong (pod|app|page)"
)


@check("service-selectors")
def service_selectors(view: View, namespace: str) -> Iterator[Finding]:
    all_routes = routes(view, namespace)
    served = {workload.name for route in all_routes for workload in route.workloads}
    workloads = {
        workload.name: workload
        for workload in inventory(view, namespace).workloads
        if workload.kind not in BATCH_KINDS and any(map(is_live, workload.pods))
    }
    unserved = [workload for name, workload in workloads.items() if name not in served]
    guesses, names = 0, {route.name for route in all_routes}
    for route in all_routes:
        namesake = workloads.get(route.name)
        if route.workloads:
            meant = namesake if namesake and _selects_wrong_pods(route, namesake, served, names) else None
        elif namesake or (guesses := guesses + 1) > MAX_GUESSES:
            meant = namesake
        else:
            meant = _likeliest(route, unserved)
            if meant is None and _is_called(view, namespace, route):
                meant = _likeliest(route, list(workloads.values()))
        if meant:
            yield _unmatched(route, meant, direct=meant is namesake or meant.name not in served)
        elif len(route.workloads) > 1 and not route.headless:
            found = [*_too_wide(view, route), *_shared(view, route, namesake, names)]
            yield from [one for one in found if one.cause][:1] or found


def _too_wide(view: View, route: Selection) -> Iterator[Finding]:
    """A port need not be declared to be served, so it takes callers that fail to make this a cause."""
    # A port that is given by name leaves out the pods that lack it.
    targets = {resolve(target_of(port), []) for port in route.ports} - {None}
    ready = [(one, pod) for one in route.workloads if (pod := route.pod_of(one)) and is_ready(pod)]
    servers = [one for one, pod in ready if targets & _ports_of(pod)]
    strays = [(one, pod) for one, pod in ready if not targets & _ports_of(pod)]
    if not (servers and strays):
        return
    server, names = servers[0], listing(one.name for one, _ in strays)
    summary = (
        f"The Service {route.name} selects {show_labels(route.selector)}, which also matches the pods "
        f"of {names}. Nothing shows that they listen on port {listing(targets)}"
    )
    proof = [f"labels of {name_of(pod)}: {show_labels(labels_of(pod))}" for _, pod in strays]
    failed = (hit for client in calling(view, server) for hit in failed_calls(view, client, server))
    # A closed port answers at once.
    hits = [hit for hit in failed if not re.search(r"(?i)timed? ?out", hit.line)]
    if not (hits and persistent(view, hits)):
        if server.subject in view.target.focus:
            yield Finding(server.subject, Stance.CONTEXT, f"{summary}.", proof=tuple(proof))
        return
    own = dig(server.controller, "spec", "selector", "matchLabels", default={})
    narrower = not servers[1:] and not any(own.items() <= labels_of(pod).items() for _, pod in strays)
    yield blame(
        server,
        "service-selector-too-wide",
        f"{summary}, and callers fail to connect.",
        proof=[*proof, hits[0].proof],
        since=began(hits),
        explains=dependents(view, server.subject),
        facts={"service": route.name, "wanted": show_labels(own) if narrower else ""},
    )


def _shared(view: View, route: Selection, namesake: Workload | None, services: set[str]) -> Iterator[Finding]:
    """Another application answers on the same port. It may be a successor, so the page must describe that."""
    if not (namesake and route.pod_of(namesake) and is_asked_about(view, "", _NOW_AND_THEN)):
        return
    # A canary shares a word of the name.
    own = set(map(stem, words(route.name))) - {""}
    others = [
        other.name
        for other in route.workloads
        if other.name in services - {route.name}
        and own.isdisjoint(map(stem, words(other.name)))
        and route.pod_of(other)
    ]
    if others:
        selector = show_labels(route.selector)
        wanted = dig(namesake.controller, "spec", "selector", "matchLabels", default={})
        yield blame(
            namesake,
            "service-selector-too-wide",
            f"The Service {route.name} selects {selector}, which also matches the pods of "
            f"{listing(others)}, so part of its traffic goes there.",
            proof=[f"selector: {selector}"],
            direct=is_asked_about(view, route.name),
            explains=dependents(view, namesake.subject),
            facts={"service": route.name, "wanted": "" if wanted == route.selector else show_labels(wanted)},
        )


def _ports_of(pod: KubeObject) -> set[int]:
    used = (probed_ports(item, *PROBES) | configured_ports(item) for item in lasting_containers(pod))
    return {port["containerPort"] for port in declared_ports(pod)}.union(*used)


def _selects_wrong_pods(route: Selection, namesake: Workload, served: set[str], services: set[str]) -> bool:
    """It selects another workload's pods. That is in order for a proxy, or within a blue-green pair."""
    other = route.workloads[0]
    if any(workload is namesake for workload in route.workloads):
        return False
    if _port_fits(route, other) is False and _port_fits(route, namesake):
        return True
    unrelated = other.name in services and route.name not in other.name
    return namesake.name not in served and (unrelated or not _port_fits(route, other))


def _likeliest(route: Selection, workloads: list[Workload]) -> Workload | None:
    """The workload whose labels come closest, if it is close and serves the Service's port."""

    def likeness(workload: Workload) -> float:
        values = [_plain(value) for value in (workload.name, *labels_of(workload.template).values())]
        best = [
            max(SequenceMatcher(None, _plain(wanted), value).ratio() for value in values)
            for wanted in route.selector.values()
        ]
        return sum(best) if max(best) >= LIKENESS else 0

    scored = [
        (likeness(workload), workload) for workload in workloads if _port_fits(route, workload) is not False
    ]
    score, best = max(scored, key=lambda pair: pair[0], default=(0, None))
    return best if score and sum(other == score for other, _ in scored) == 1 else None


def _port_fits(route: Selection, workload: Workload) -> bool | None:
    """None if the workload declares no ports."""
    declared = declared_ports(workload.template)
    numbers = {port["containerPort"] for port in declared}
    return any(resolve(target_of(port), declared) in numbers for port in route.ports) if declared else None


def _is_called(view: View, namespace: str, route: Selection) -> bool:
    return route.name in view.derived(_called_names, namespace) or reachability(view, route) is False


def _called_names(view: View, namespace: str) -> set[str]:
    configured = addresses(view, namespace).values()
    return {address.host.partition(".")[0] for some in configured for address in some if not address.embedded}


def _unmatched(route: Selection, workload: Workload, direct: bool) -> Finding:
    pods = [pod for pod in workload.pods if is_live(pod)]
    labels, template = labels_of(pods[0]), labels_of(workload.template)
    unmet = {key: value for key, value in route.selector.items() if labels.get(key) != value}
    has = listing(f"{key}={labels[key]}" if key in labels else f"no {key} label" for key in unmet)
    selector = show_labels(route.selector)
    summary = f"The Service {route.name} selects {selector}, but the pods of {workload.name} have {has}"
    proof = (
        f"selector: {selector}",
        f"labels of {name_of(pods[0])}: {show_labels(labels)}",
    )
    facts = {"kind": workload.kind, "service": route.name}
    # A label such as role=leader is set by the application as it runs, so the selector is not at fault.
    if all(any(labels_of(pod).get(key) != template.get(key) for pod in pods) for key in unmet):
        return Finding(workload.subject, Stance.SYMPTOM, f"{summary}.", proof=proof, facts=facts)
    effect = f"its traffic goes to {route.workloads[0].name}" if route.workloads else "it has no endpoints"
    wanted = dig(workload.controller, "spec", "selector", "matchLabels", default={})
    return blame(
        workload,
        "service-selector-unmatched",
        f"{summary}, so {effect}.",
        proof=proof,
        direct=direct,
        explains=[Subject.workload(workload.namespace, route.name)],
        facts=facts | {"wanted": show_labels(wanted)},
    )


def _plain(value: str) -> str:
    return re.sub(r"[\W_]", "", value.lower())
