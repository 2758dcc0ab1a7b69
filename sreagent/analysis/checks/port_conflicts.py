"""The containers of a pod share one network, so the second to bind a port fails."""

from collections.abc import Iterator

from sreagent.analysis.api import (
    Finding,
    KubeObject,
    View,
    Workload,
    blame,
    check,
    dig,
    inventory,
    listing,
    quote,
)
from sreagent.analysis.kube.containers import Container, containers_of
from sreagent.analysis.kube.exits import exit_line, last_words, start_error, who
from sreagent.analysis.kube.pods import created_at, is_ready, lasting_containers, node_of
from sreagent.analysis.kube.ports import PORT_IN_USE, mentioned_ports, shared_port
from sreagent.analysis.kube.problems import Suspect, diagnose_each, is_looping, suspects, was_oom_killed
from sreagent.analysis.kube.routing import reachability, routes
from sreagent.analysis.logs.reading.crash import last_matching, log_lines, telling_line

CAUSE = "container-port-conflict"


@check("port-conflicts")
def port_conflicts(view: View, namespace: str) -> Iterator[Finding]:
    yield from diagnose_each(view, namespace, _conflict)
    unhealthy = {suspect.workload.subject for suspect in suspects(view, namespace)}
    for workload in inventory(view, namespace).workloads:
        ready = [pod for pod in workload.pods if len(lasting_containers(pod)) > 1 and is_ready(pod)]
        if ready and workload.subject not in unhealthy:
            yield from _quiet_conflict(
                view, workload, max(ready, key=lambda pod: created_at(pod) or view.now)
            )


def _quiet_conflict(view: View, workload: Workload, pod: KubeObject) -> Iterator[Finding]:
    """One that fails to bind but runs on leaves the pod ready, with the wrong server on the port."""
    port, names, _ = shared_port(pod) or (0, [], False)
    if not names:
        return
    rivals = [container for container in containers_of(pod) if container.name in names]
    summary = f"The containers {listing(names)} of {workload.name} both want port {port}"
    for container in rivals:
        if line := last_matching(log_lines(view, workload, container), PORT_IN_USE):
            facts = container.facts | {"port": str(port)}
            yield blame(
                workload, CAUSE, f"{summary}, so {container.name} runs without it.", proof=[line], facts=facts
            )
            return
    # Charts repeat a port on a sidecar that never binds it, so it takes some sign of harm.
    fronts = (route for route in routes(view, workload.namespace) if route.selects(pod))
    if any(item.restarts for item in rivals) or any(reachability(view, route) is False for route in fronts):
        yield blame(
            workload, CAUSE, f"{summary}; only one can have it.", direct=False, facts={"port": str(port)}
        )


def _conflict(view: View, suspect: Suspect) -> Iterator[Finding]:
    on_host = dig(suspect.pod, "spec", "hostNetwork")
    if len(lasting_containers(suspect.pod)) < 2 and not on_host:
        return
    failing = [item for item in suspect.containers if _may_have_lost_a_port(view, suspect, item)]
    logs = [(item, last_words(view, suspect, item)) for item in failing]
    complaints = [(item, line) for item, lines in logs if (line := last_matching(lines, PORT_IN_USE))]
    # A log that ends in some other error speaks against it.
    otherwise = any(telling_line(lines) for _, lines in logs)
    shared = shared_port(suspect.pod) or (None if otherwise and not complaints else _hinted(suspect))
    if not complaints and not (shared and any(item.name in shared[1] for item in failing)):
        return
    loser, line = complaints[0] if complaints else (failing[0], "")
    cause, facts, proof = CAUSE, loser.facts, [line]
    if shared:
        port, names, declared = shared
        summary = f"The containers {listing(names)} of {suspect.workload.name} both want port {port}"
        summary += f", so {loser.name} fails."
        facts |= {"port": str(port)}
        proof += [f"containerPort: {port} in {listing(names)}" if declared else exit_line(loser)]
        direct = bool(line) or (declared and not otherwise)
    else:
        holder = (
            f"something on the node {node_of(suspect.pod)}" if on_host else "another container of the pod"
        )
        summary = f"{who(suspect, loser)} cannot bind its port, which {holder} holds: {quote(line)}"
        cause, direct = "host-port-conflict" if on_host else cause, not on_host
    yield blame(
        suspect.workload, cause, summary, proof=proof, since=suspect.since, direct=direct, facts=facts
    )


def _hinted(suspect: Suspect) -> tuple[int, list[str], bool] | None:
    """One container declares a port, and another names it in its command or is the same server again."""
    specs = lasting_containers(suspect.pod)
    for owner, other in ((first, second) for first in specs for second in specs if first is not second):
        twin = all(owner.get(key) == other.get(key) for key in ("image", "command", "args", "env"))
        for port in (entry["containerPort"] for entry in owner.get("ports") or []):
            if (twin and not other.get("ports")) or port in mentioned_ports(other):
                return port, [owner["name"], other["name"]], False
    return None


def _may_have_lost_a_port(view: View, suspect: Suspect, container: Container) -> bool:
    if container.init or was_oom_killed(view, container) or start_error(view, suspect, container):
        return False
    return is_looping(view, container) or (suspect.overdue and container.running and not container.ready)
