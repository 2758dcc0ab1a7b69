"""Services that reach their pods at the wrong port, or in the wrong protocol."""

import re
from collections.abc import Iterator
from dataclasses import replace

from sreagent.analysis.api import Finding, KubeObject, View, Workload, blame, check, listing, name_of
from sreagent.analysis.kube.containers import containers_of
from sreagent.analysis.kube.pods import is_ready, lasting_containers
from sreagent.analysis.kube.ports import (
    PROBES,
    configured_ports,
    declared_ports,
    is_auxiliary,
    logged_ports,
    probed_ports,
    protocol_of,
    resolve,
)
from sreagent.analysis.kube.routing import Selection, is_published, reachability, routes, target_of
from sreagent.analysis.logs.errors.database_clients import calling, failed_calls
from sreagent.analysis.logs.reading.crash import log_lines
from sreagent.analysis.network.call_graph import dependents

_OVER_TCP = re.compile(r"grpc|http(?!3|s|.?quic)|\btcp\b|redis|sql")


@check("service-ports")
def service_ports(view: View, namespace: str) -> Iterator[Finding]:
    for route in routes(view, namespace):
        findings = [
            _port_defect(view, route, workload) for workload in route.workloads if route.pod_of(workload)
        ]
        # A Service may span workloads that each serve only some of its ports.
        if findings and all(findings):
            yield from (_with_callers(view, route, found) for found in findings[:1] if found)


def _with_callers(view: View, route: Selection, finding: Finding) -> Finding:
    """Callers that log their failure to reach this very Service bear the finding out."""
    callee = next(workload for workload in route.workloads if workload.subject == finding.subject)
    hits = [hit for client in calling(view, callee) for hit in failed_calls(view, client, callee)]
    if not hits:
        return finding
    return replace(finding, proof=(*finding.proof, hits[0].proof), explains=dependents(view, callee.subject))


def _port_defect(view: View, route: Selection, workload: Workload) -> Finding | None:
    pod = route.pod_of(workload) or {}
    ports = [port for port in route.ports if not is_auxiliary(port)] or route.ports
    for port in ports:
        misdirected = _unserved_number if resolve(target_of(port), declared_ports(pod)) else _unknown_name
        if finding := _wrong_protocol(route, workload, pod, port) or misdirected(
            view, route, workload, pod, port
        ):
            return finding
    return None


def _wrong_protocol(
    route: Selection, workload: Workload, pod: KubeObject, port: KubeObject
) -> Finding | None:
    declared = declared_ports(pod)
    target = resolve(target_of(port), declared)
    spoken = {protocol_of(entry) for entry in declared if entry["containerPort"] == target}
    probed = any(target in probed_ports(container, *PROBES) for container in lasting_containers(pod))
    spoken |= {"TCP"} if probed else set()
    if _OVER_TCP.search(f"{port.get('name')} {port.get('appProtocol')}"):
        # The pod's declaration may share the mistake.
        spoken = {"TCP"}
    offered = {protocol_of(other) for other in route.ports if resolve(target_of(other), declared) == target}
    if not spoken or spoken & offered:
        return None
    wanted = min(spoken)
    return blame(
        workload,
        "service-wrong-protocol",
        f"The Service {route.name} forwards port {port['port']} as {protocol_of(port)}, "
        f"but {workload.name} serves port {target} over {wanted}.",
        proof=[_port_line(route, port), f"{name_of(pod)}: port {target}/{wanted}"],
        # A declared port is TCP by default, which its author may not have meant.
        direct=probed or wanted != "TCP" or not re.search("udp|dns|stats|log", port.get("name") or ""),
        facts={"service": route.name, "port": str(port["port"]), "wanted": wanted},
    )


def _unknown_name(
    view: View, route: Selection, workload: Workload, pod: KubeObject, port: KubeObject
) -> Finding | None:
    """Charts name ports of parts that are switched off; that is harmless while every real port is reached."""
    spare = _spare_ports(route, pod)
    working = any(resolve(target_of(other), declared_ports(pod)) for other in route.ports)
    if is_auxiliary(port) or (working and not spare) or is_published(view, route, port):
        return None
    lead = f"a port named {target_of(port)}, which its pods do not declare"
    return _misdirected(route, workload, port, lead, spare, "", direct=True)


def _unserved_number(
    view: View, route: Selection, workload: Workload, pod: KubeObject, port: KubeObject
) -> Finding | None:
    declared = declared_ports(pod)
    target, witnessed = resolve(target_of(port), declared), _witnessed_ports(pod)
    if target in witnessed or route.headless or is_auxiliary(port):
        return None
    spare, reachable = _spare_ports(route, pod), reachability(view, route, port["port"])
    chosen = [entry for entry in declared if entry["containerPort"] == target]
    if chosen and all(map(is_auxiliary, chosen)) and spare and _is_the_way_in(view, route, workload):
        # It answers there, but with its metrics or its health.
        lead = f"port {target}, which is named {chosen[0]['name']}"
        return _misdirected(route, workload, port, lead, spare, "", direct=True)
    plausible = not spare or bool(chosen)
    if reachable or (plausible and (reachable is None or not is_ready(pod))):
        return None
    logged = _logged(view, workload, pod)
    if plausible:
        # The declaration may share the mistake, if the process itself names another port.
        spare = (logged.keys() & witnessed) - _exposed(route, pod)
    if not is_ready(pod):
        # A port at which the pod's own probe fails is no better than the Service's.
        spare -= witnessed - logged.keys()
    if target in logged or not spare:
        return None
    line = next((logged[number] for number in spare if number in logged), "")
    direct = bool(line or spare & witnessed) and (len(route.ports) == 1 or reachable is False)
    return _misdirected(route, workload, port, f"port {target}", spare, line, direct)


def _is_the_way_in(view: View, route: Selection, workload: Workload) -> bool:
    """The workload has callers, and they have no other Service or port to use."""
    fronts = [other for other in routes(view, workload.namespace) if workload in other.workloads]
    alone = len(fronts) == len(route.ports) == 1 and not is_auxiliary({"name": route.name})
    return alone and any(calling(view, workload))


def _witnessed_ports(pod: KubeObject) -> set[int]:
    containers = lasting_containers(pod)
    return {port for item in containers for port in probed_ports(item, *PROBES) | configured_ports(item)}


def _exposed(route: Selection, pod: KubeObject) -> set[int | None]:
    return {resolve(target_of(port), declared_ports(pod)) for port in route.ports}


def _spare_ports(route: Selection, pod: KubeObject) -> set[int]:
    """Ports that the pod seems to serve its clients on, and that the Service leaves out."""
    declared = declared_ports(pod)
    main = {entry["containerPort"] for entry in declared if not is_auxiliary(entry)}
    undeclared = _witnessed_ports(pod) - {entry["containerPort"] for entry in declared}
    return (main or undeclared) - _exposed(route, pod)


def _misdirected(
    route: Selection,
    workload: Workload,
    port: KubeObject,
    lead: str,
    spare: set[int],
    line: str,
    direct: bool,
) -> Finding:
    serves = f"serves {listing(sorted(spare))}" if spare else "declares no port"
    return blame(
        workload,
        "service-wrong-target-port",
        f"The Service {route.name} sends port {port['port']} to {lead}; {workload.name} {serves}.",
        proof=[_port_line(route, port), line],
        direct=direct,
        facts={
            "service": route.name,
            "port": str(port["port"]),
            "wanted": str(min(spare)) if len(spare) == 1 else "",
        },
    )


def _logged(view: View, workload: Workload, pod: KubeObject) -> dict[int, str]:
    lines = (
        line
        for item in containers_of(pod)
        if item.running
        for line in log_lines(view.branch(), workload, item)
    )
    return logged_ports(lines)


def _port_line(route: Selection, port: KubeObject) -> str:
    return f"Service {route.name}: port {port['port']}/{protocol_of(port)}, targetPort {target_of(port)}"
