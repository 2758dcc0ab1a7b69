"""Services with nothing behind them, or with pods that cannot be reached through them."""

import re
from collections.abc import Iterator

from sreagent.analysis.api import (
    Finding,
    MissingData,
    Stance,
    Subject,
    View,
    Workload,
    blame,
    by_name,
    check,
    dig,
    inventory,
    labels_of,
    proof_lines,
    quote,
    strength,
)
from sreagent.analysis.kube.containers import containers_of
from sreagent.analysis.kube.events import last_message
from sreagent.analysis.kube.pods import command_line, created_at, is_live, is_ready, lasting_containers
from sreagent.analysis.kube.ports import PROBES, declared_ports, probed_ports, resolve
from sreagent.analysis.kube.problems import seconds_since
from sreagent.analysis.kube.routing import target_of
from sreagent.analysis.kube.selectors import show_labels
from sreagent.analysis.logs.errors.database_clients import calling, failed_calls
from sreagent.analysis.logs.reading.crash import log_lines
from sreagent.analysis.logs.reading.hosts import Callees, callees_in, looked_up
from sreagent.analysis.logs.reading.workloads import LogMatch, optional_logs
from sreagent.analysis.network.addresses import Destination, addresses, destination
from sreagent.analysis.network.call_graph import dependents
from sreagent.analysis.network.routes import routes
from sreagent.analysis.network.services import BackedService, services
from sreagent.analysis.scope.words import is_asked_about, is_open_question
from sreagent.contracts.log_pattern import ErrorKind

_ABOUT_AN_ADDRESS = r"load ?balancer|external|pending|outside|internet|public"
_ABOUT_REACHING = r"reach|connect|refus|respond|answer"
_LISTENING = r"(?i)listen|serving|running on|bind|bound|started"


@check("service-backends")
def service_backends(view: View, namespace: str) -> Iterator[Finding]:
    known = services(view, namespace)
    if not known.seen:
        raise MissingData
    for backed in known.by_name.values():
        if not backed.workloads:
            yield from _empty(view, namespace, backed)
        elif dig(backed.service, "spec", "type") == "LoadBalancer":
            yield from _without_address(view, backed)
    for workload in known.workloads.values():
        yield from _on_loopback(view, workload, known.fronts[workload.name])
        governing = dig(workload.controller, "spec", "serviceName")
        if workload.kind == "StatefulSet" and governing and governing not in known.by_name:
            yield from _without_pod_names(view, workload, governing)


def _complaints(view: View, namespace: str, *hosts: str) -> list[LogMatch]:
    """Log lines about not reaching one of the hosts."""
    named = re.compile("|".join(rf"(?<![\w-]){re.escape(host)}(?![\w-])" for host in hosts if host))
    about = optional_logs(view, namespace).about(ErrorKind.UNREACHABLE, ErrorKind.LOOKUP_FAILED)
    return [hit for _, hits in about for hit in hits if named.search(hit.line)]


def _unnamed_complaints(view: View, namespace: str, backed: BackedService) -> list[LogMatch]:
    """Many errors name no host. They count in a workload that is configured to call the Service."""
    alias = dig(backed.service, "spec", "type") == "ExternalName"
    kind = ErrorKind.LOOKUP_FAILED if alias or backed.headless else ErrorKind.UNREACHABLE
    return [
        hit
        for caller, hits in optional_logs(view, namespace).about(kind)
        if any(
            destination(view, namespace, address.host) == Destination(backed.name, namespace)
            for address in addresses(view, namespace).get(caller.name, ())
            if not address.embedded
        )
        for hit in hits
        if not looked_up(hit.line) and callees_in(view, caller, hit.line) == Callees((), ())
    ]


def _empty(view: View, namespace: str, backed: BackedService) -> Iterator[Finding]:
    """Many are leftovers. One counts if a caller fails on it, a route leads to it, or the page names it."""
    hits = _complaints(
        view, namespace, backed.name, "" if backed.headless else dig(backed.service, "spec", "clusterIP")
    )
    asked = is_asked_about(view, backed.name, r"endpoint") and backed.name != "kubernetes"
    routed = [
        route.origin
        for route in routes(view, namespace)
        if route.backend.service == backed.name and not route.gateway
    ]
    open_question = is_open_question(view) and bool(dig(backed.service, "spec", "selector"))
    direct, hits = bool(hits or asked or routed), hits or _unnamed_complaints(view, namespace, backed)
    if not (hits or direct or open_question) or not (why := _why_empty(view, namespace, backed)):
        return
    callers = [hit.log.workload.subject for hit in hits]
    yield Finding(
        Subject.workload(namespace, backed.name),
        Stance.FOR,
        f"The Service {backed.name} has no backend: {why}.",
        "service-without-backend",
        strength(direct),
        proof_lines(
            [
                *(hit.proof for hit in hits[:1]),
                *(f"{origin} sends requests to it" for origin in routed[:1]),
                why,
            ]
        ),
        explains=(
            *callers,
            *(other for caller in callers for other in dependents(view, caller)),
            *(view.target.focus if is_asked_about(view, backed.name) else ()),
        ),
        facts={"kind": "Service", "service": backed.name},
    )


def _why_empty(view: View, namespace: str, backed: BackedService) -> str:
    spec = dig(backed.service, "spec", default={})
    if spec.get("type") == "ExternalName":
        host = str(spec.get("externalName", ""))
        where = destination(view, namespace, host) if ".svc" in host else None
        aside = view.branch()
        known = aside.namespaces() if where else None
        if where and known and not aside.trail.gaps and where.namespace not in known:
            return f"it is an alias of {host}, and there is no namespace {where.namespace}"
        there = by_name(view.branch(), "services", where.namespace) if where else None
        gone = where and there is not None and where.service not in there
        return f"it is an alias of {host}, and there is no such Service" if gone else ""
    if selector := spec.get("selector"):
        return f"no pod or workload has the labels in its selector, {show_labels(selector)}"
    slices = view.objects("endpointslices", namespace)
    own = [item for item in slices or [] if labels_of(item).get("kubernetes.io/service-name") == backed.name]
    bare = slices is not None and not any(item.get("endpoints") for item in own)
    return "it has no selector, and no one has given it endpoints" if bare else ""


def _without_address(view: View, backed: BackedService) -> Iterator[Finding]:
    """On a cluster with no load balancers the address stays pending for good, and the node ports work."""
    workload, service = backed.workloads[0], backed.service
    young = seconds_since(view, created_at(service)) < view.thresholds["start_grace_seconds"]
    if young or dig(service, "status", "loadBalancer", "ingress"):
        return
    events = inventory(view, workload.namespace).events_about("Service", service)
    failure = last_message(
        events, "SyncLoadBalancerFailed", "AllocationFailed", "FailedDeployModel", "FailedBuildModel"
    )
    if failure or (
        is_asked_about(view, "", _ABOUT_AN_ADDRESS) and all(map(is_ready, filter(is_live, workload.pods)))
    ):
        why = quote(failure) if failure else "no load balancer controller has picked it up."
        yield blame(
            workload,
            "load-balancer-pending",
            f"The Service {backed.name} has no external address: {why}",
            proof=[failure or "type: LoadBalancer; status.loadBalancer is empty"],
            since=created_at(service),
            facts={"service": backed.name},
        )


def _on_loopback(view: View, workload: Workload, fronts: list[BackedService]) -> Iterator[Finding]:
    """Behind a proxy in the same pod that is as it should be."""
    pod = next((pod for pod in workload.pods if is_live(pod)), None)
    if not fronts or pod is None or len(lasting_containers(pod)) != 1:
        return
    hits = [hit for client in calling(view, workload) for hit in failed_calls(view, client, workload)]
    container = next(item for item in containers_of(pod) if not item.init)
    if not container.running or not (hits or not is_ready(pod) or workload.subject in view.target.focus):
        return
    said = [line for line in log_lines(view.branch(), workload, container) if re.search(_LISTENING, line)]
    command = command_line(container.spec)
    entries = (entry for backed in fronts for entry in dig(backed.service, "spec", "ports", default=[]))
    ports = {resolve(target_of(entry), declared_ports(pod)) for entry in entries}
    answering = probed_ports(container.spec, *PROBES) if is_ready(pod) else set()
    for port in filter(None, ports - answering):
        here = rf"(127\.0\.0\.1|\[::1\])(:| port ){port}\b"
        lines = [line for line in said if re.search(here, line)]
        if (
            re.search(
                rf"(--bind|--host|--listen[\w-]*|-b)[ =](127\.0\.0\.1|localhost)(:{port}\b| |$)", command
            )
            and str(port) in command
        ):
            lines.append(command)
        # Some servers list every address that they answer on, the loopback one among them.
        elsewhere = rf"all addresses|(?<![\d.])(?!127\.)(\d+\.\d+\.\d+\.\d+|\[::\]|\*)(:| port ){port}\b"
        if lines and not any(re.search(elsewhere, line) for line in said):
            yield blame(
                workload,
                "listens-on-loopback",
                f"{workload.name} listens on port {port} of 127.0.0.1 only, which neither its "
                "Service nor a probe can reach.",
                proof=[lines[0], *(hit.proof for hit in hits[:1])],
                # Some programs print this address whichever they listen on.
                direct=bool(hits) or not is_ready(pod) or is_asked_about(view, "", _ABOUT_REACHING),
                explains=dependents(view, workload.subject) if hits or not is_ready(pod) else (),
                facts=container.facts | {"port": str(port)},
            )
            return


def _without_pod_names(view: View, workload: Workload, governing: str) -> Iterator[Finding]:
    """Many StatefulSets never use their pods' names, and run well without the Service."""
    hits = _complaints(view, workload.namespace, governing)
    if hits or (
        workload.subject in view.target.focus
        and is_asked_about(view, "", r"dns|resolv|headless|peer|each other")
    ):
        yield blame(
            workload,
            "service-missing",
            f"The pods of {workload.name} have no DNS names: its Service {governing} does not exist.",
            proof=[f"serviceName: {governing}", *(hit.proof for hit in hits[:1])],
            explains=[hit.log.workload.subject for hit in hits],
            facts={"service": governing},
        )
