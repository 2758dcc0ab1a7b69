"""Correct a Service's selector or port."""

import copy
from dataclasses import replace

from sreagent.analysis.findings import count, listing
from sreagent.analysis.kube.inventory import dig, name_of, pod_controller
from sreagent.analysis.kube.pods import is_live, is_ready
from sreagent.analysis.kube.ports import declared_ports, protocol_of, resolve
from sreagent.analysis.kube.selectors import show_labels
from sreagent.contracts.errors import Refused, UsageError
from sreagent.contracts.reading import KubeObject
from sreagent.operations.kube import Kube, ref_of, uid_of
from sreagent.operations.plan import ChangePlan, Domain, GoalState, Progress, Request
from sreagent.operations.steps import Patch, spec_of


def set_selector(kube: Kube, request: Request) -> ChangePlan:
    service = kube.require(request.target)
    pairs = (pair.partition("=") for pair in str(request.parameters["selector"]).split(","))
    wanted = spec_of(service) | {"selector": {key: value for key, _, value in pairs}}
    intent = f"Set the selector of {request.target} to {show_labels(wanted['selector'])}"
    return _plan(service, wanted, _selected(kube, request, wanted), intent)


def set_port(kube: Kube, request: Request) -> ChangePlan:
    parameters = request.parameters
    if not parameters.keys() & {"target_port", "protocol"}:
        raise UsageError("name a target-port or a protocol")
    service = kube.require(request.target)
    wanted = copy.deepcopy(spec_of(service))
    ports = wanted.get("ports", [])
    meant = [port for port in ports if parameters.get("port", port["port"]) == port["port"]]
    if len(meant) != 1:
        offered = ", ".join(str(port["port"]) for port in ports) or "none"
        raise Refused(f"port=N must name exactly one port of {request.target}; it has {offered}")
    [port] = meant
    port["targetPort"] = parameters.get("target_port", port["targetPort"])
    port["protocol"] = str(parameters.get("protocol", port["protocol"])).upper()
    pods = _selected(kube, request, wanted)
    declared = [one for pod in pods for one in declared_ports(pod) if protocol_of(one) == port["protocol"]]
    served = f"{port['targetPort']}/{port['protocol']}"
    numbers = {one["containerPort"] for one in declared}
    plan = _plan(service, wanted, pods, f"Point port {port['port']} of {request.target} to {served}")
    doubt = [] if resolve(port["targetPort"], declared) in numbers else [f"No pod declares port {served}."]
    return replace(plan, filled={"port": port["port"]}, objections=(*plan.objections, *doubt))


def has_endpoints(kube: Kube, plan: ChangePlan, service: KubeObject) -> Progress:
    ref, spec = ref_of(service), service["spec"]
    pods = kube.items("pods", ref.namespace, f"--selector={show_labels(spec.get('selector', {}))}")
    ready = {name_of(pod): pod for pod in pods if is_live(pod) and is_ready(pod)}
    slices = kube.items("endpointslices", ref.namespace, f"--selector=kubernetes.io/service-name={ref.name}")
    reached = {
        (dig(endpoint, "targetRef", "name"), port.get("port"), protocol_of(port))
        for one in slices
        for endpoint in dig(one, "endpoints", default=[])
        for port in dig(one, "ports", default=[])
        if dig(endpoint, "conditions", "ready")
    }
    for port in spec.get("ports", []):
        targets = {name: resolve(port["targetPort"], declared_ports(pod)) for name, pod in ready.items()}
        if not any((name, number, protocol_of(port)) in reached for name, number in targets.items()):
            return Progress(GoalState.WAITING, f"port {port['port']} of {ref.name} has no ready endpoint")
        if _is_changed(plan, port) and not _is_declared(port, list(ready.values())):
            # An endpoint is listed for any number, whether or not something listens there.
            doubt = f"{ref.name} has endpoints, but its pods declare other ports than {port['targetPort']}"
            return Progress(GoalState.UNPROVABLE, doubt)
    if not ready:
        return Progress(GoalState.WAITING, f"{ref.name} leads to no ready pod")
    ports = spec.get("ports", [])
    if ports and not any(_is_declared(port, list(ready.values())) for port in ports):
        return Progress(GoalState.UNPROVABLE, f"the pods of {ref.name} declare none of its ports")
    return Progress(GoalState.REACHED, f"{ref.name} leads to {count(len(ready), 'ready pod')}")


def _is_changed(plan: ChangePlan, port: KubeObject) -> bool:
    return any(isinstance(step, Patch) and port not in step.before.get("ports", []) for step in plan.steps)


def _is_declared(port: KubeObject, pods: list[KubeObject]) -> bool:
    """True too where the pods declare no port at all, and so contradict nothing."""
    declared = [one for pod in pods for one in declared_ports(pod)]
    offered = {(one["containerPort"], protocol_of(one)) for one in declared}
    return not declared or (resolve(port["targetPort"], declared), protocol_of(port)) in offered


def _selected(kube: Kube, request: Request, spec: KubeObject) -> list[KubeObject]:
    selector = show_labels(spec.get("selector", {}))
    found = kube.items("pods", request.target.namespace, f"--selector={selector}") if selector else []
    if not (pods := [pod for pod in found if is_live(pod)]):
        raise Refused(f"{request.target} would lead nowhere: no pod matches {selector or 'its selector'}")
    return pods


def _plan(service: KubeObject, wanted: KubeObject, pods: list[KubeObject], intent: str) -> ChangePlan:
    ref = ref_of(service)
    if wanted == spec_of(service):
        raise Refused(f"{ref} is already like that")
    owners = sorted({pod_controller(pod)[1] for pod in pods})
    return ChangePlan(
        intent,
        (Patch(ref, uid_of(service), spec_of(service), wanted, wanted),),
        Domain((ref,)),
        goal="each of its ports has a ready endpoint",
        touches=(f"traffic goes to {count(len(pods), 'pod')} of {listing(owners)}",),
        objections=("It selects the pods of more than one workload.",) * (len(owners) > 1),
        declared=service["metadata"],
    )
