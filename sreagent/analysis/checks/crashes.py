"""Containers that run out of memory, cannot start, fight over a port or keep exiting."""

import re
from collections.abc import Iterator

from sreagent.analysis.inventory import Workload, dig, inventory, name_of
from sreagent.analysis.kube.containers import Container, containers_of
from sreagent.analysis.kube.events import after, last_message
from sreagent.analysis.kube.jobs import BATCH_KINDS
from sreagent.analysis.kube.logs import last_matching, log_lines, tail, telling_line
from sreagent.analysis.kube.pods import is_finished, is_ready, lasting_containers, node_of
from sreagent.analysis.kube.ports import PORT_IN_USE, shared_port
from sreagent.analysis.kube.probes import probes_of
from sreagent.analysis.kube.quantity import MEBIBYTE, parse_quantity
from sreagent.analysis.kube.trouble import (
    Suspect,
    diagnose_each,
    is_looping,
    lately,
    seconds_since,
    suspects,
    was_oom_killed,
)
from sreagent.analysis.kube.wording import blame, count, listing, quote
from sreagent.analysis.registry import check
from sreagent.analysis.view import View
from sreagent.contracts.finding import Finding

_START_STATES = (
    "CreateContainerError",
    "RunContainerError",
    "CreateContainerConfigError",
    "PostStartHookError",
)
_RUNTIME_OUT_OF_MEMORY = re.compile(
    r"OOM.killed|memory limit.{0,30}too low|cannot allocate memory|unable to set memory limit", re.I
)
_PROCESS_OUT_OF_MEMORY = re.compile(
    r"OutOfMemoryError(?!: unable to create)|heap out of memory|OutOfMemoryException"
    r"|runtime: out of memory|^MemoryError"
)
# Other checks name these, and know whether they still hold.
_ELSEWHERE = re.compile(r'(secret|configmap) "[^"]+" not found|couldn\'t find key|(containerd|crio)\.sock')
_EXIT_MEANINGS = {
    0: "it should keep running",
    126: "its command cannot be executed",
    127: "its command was not found",
    137: "it was killed",
    139: "it hit a segmentation fault",
    143: "it was told to stop",
}


@check("out-of-memory")
def out_of_memory(view: View, namespace: str) -> Iterator[Finding]:
    return diagnose_each(view, namespace, _out_of_memory)


def _out_of_memory(view: View, suspect: Suspect) -> Iterator[Finding]:
    for container in sorted(suspect.containers, key=_memory_limit):
        if sign := _memory_sign(view, suspect, container):
            what, line = sign
            limit = dig(container.spec, "resources", "limits", "memory", default="")
            bound = f"its memory limit is {limit}" if limit else "it has no memory limit of its own"
            yield blame(
                suspect.workload,
                "oom-killed",
                f"{_who(suspect, container)} {what}; {bound}.",
                proof=[line, *([f"limits.memory: {limit}"] if limit else [])],
                since=suspect.since,
                facts=container.facts | {"limit": limit, "node": node_of(suspect.pod)},
            )


def _memory_sign(view: View, suspect: Suspect, container: Container) -> tuple[str, str] | None:
    """What happened, and the line that shows it."""
    if was_oom_killed(view, container):
        return f"was killed for running out of memory{_restarted(container)}", _exit_line(container)
    error = _start_error(view, suspect, container)
    # The runtime's own start-up runs within the limit, and dies in many wordings when that is tiny.
    tiny = _memory_limit(container) <= view.thresholds["runtime_start_mebibytes"] * MEBIBYTE
    if _RUNTIME_OUT_OF_MEMORY.search(error) or (tiny and re.search(r"OCI runtime|runc|crun|shim", error)):
        return "runs out of memory before it can start", error
    if is_looping(view, container) and not error:
        line = last_matching(_last_words(view, suspect, container), _PROCESS_OUT_OF_MEMORY)
        return ("exits because its process runs out of memory", line) if line else None
    return None


@check("port-conflicts")
def port_conflicts(view: View, namespace: str) -> Iterator[Finding]:
    yield from diagnose_each(view, namespace, _port_conflict)
    unwell = {suspect.workload.subject for suspect in suspects(view, namespace)}
    for workload in inventory(view, namespace).workloads:
        if workload.pods and is_ready(workload.pods[0]) and workload.subject not in unwell:
            yield from _quiet_port_conflict(view, workload)


def _quiet_port_conflict(view: View, workload: Workload) -> Iterator[Finding]:
    """A loser that logs the error and carries on leaves the pod ready, with the wrong server on the port."""
    port, names, _ = shared_port(workload.pods[0]) or (0, [], False)
    for container in containers_of(workload.pods[0]) if names else []:
        if container.name in names and (
            line := last_matching(log_lines(view, workload, container), PORT_IN_USE)
        ):
            summary = f"The containers {listing(names)} of {workload.name} both want port {port}"
            summary += f", so {container.name} runs without it."
            facts = container.facts | {"port": str(port)}
            yield blame(workload, "container-port-conflict", summary, proof=[line], facts=facts)
            return


def _port_conflict(view: View, suspect: Suspect) -> Iterator[Finding]:
    """The containers of a pod share one network, so the second to bind a port fails."""
    on_host = dig(suspect.pod, "spec", "hostNetwork")
    if len(lasting_containers(suspect.pod)) < 2 and not on_host:
        return
    failing = [item for item in suspect.containers if _may_have_lost_a_port(view, suspect, item)]
    logs = [(item, _last_words(view, suspect, item)) for item in failing]
    complaints = [(item, line) for item, lines in logs if (line := last_matching(lines, PORT_IN_USE))]
    shared, name = shared_port(suspect.pod), suspect.workload.name
    if not complaints and not (shared and any(item.name in shared[1] for item in failing)):
        return
    loser, line = complaints[0] if complaints else (failing[0], "")
    cause, facts, proof = "container-port-conflict", loser.facts, [line]
    if shared:
        port, names, declared = shared
        summary = f"The containers {listing(names)} of {name} both want port {port}, so {loser.name} fails."
        facts |= {"port": str(port)}
        proof += [f"containerPort: {port} in {listing(names)}" if declared else _exit_line(loser)]
        # A log that ends in some other error speaks against it.
        direct = bool(line) or (declared and not any(telling_line(lines) for _, lines in logs))
    else:
        holder = (
            f"something on the node {node_of(suspect.pod)}" if on_host else "another container of the pod"
        )
        summary = f"{_who(suspect, loser)} cannot bind its port, which {holder} holds: {quote(line)}"
        cause, direct = "host-port-conflict" if on_host else cause, not on_host
    yield blame(
        suspect.workload, cause, summary, proof=proof, since=suspect.since, direct=direct, facts=facts
    )


def _may_have_lost_a_port(view: View, suspect: Suspect, container: Container) -> bool:
    if container.init or was_oom_killed(view, container) or _start_error(view, suspect, container):
        return False
    return is_looping(view, container) or (suspect.overdue and container.running and not container.ready)


@check("crashes")
def crashes(view: View, namespace: str) -> Iterator[Finding]:
    return diagnose_each(view, namespace, _crashes)


def _crashes(view: View, suspect: Suspect) -> Iterator[Finding]:
    for container in suspect.containers:
        if _memory_sign(view, suspect, container):
            return
        error = _start_error(view, suspect, container)
        if error and suspect.overdue and not _ELSEWHERE.search(error):
            summary = f"{_who(suspect, container)} cannot be started: {quote(_reason_in(error))}"
            facts = container.facts | {"node": node_of(suspect.pod)}
            yield blame(
                suspect.workload,
                "container-cannot-start",
                summary,
                proof=[error],
                since=suspect.since,
                facts=facts,
            )
        elif container.init and container.running and _is_stalled(view, container):
            line = (log_lines(view, suspect.workload, container) or [""])[-1]
            summary = f"{_who(suspect, container)} does not finish, so the pod cannot start"
            yield _exit_finding(suspect, container, summary, line, [])
        elif not error and is_looping(view, container) and not _explained_elsewhere(suspect, container):
            lines = _last_words(view, suspect, container)
            line, code = telling_line(lines), container.exit_code
            meaning = f" ({_EXIT_MEANINGS[code]})" if code in _EXIT_MEANINGS and container.last_exit else ""
            summary = f"{_who(suspect, container)} exits with code {code}{meaning}{_restarted(container)}"
            yield _exit_finding(
                suspect, container, summary, line, [_exit_line(container), *([] if line else lines[-1:])]
            )


def _explained_elsewhere(suspect: Suspect, container: Container) -> bool:
    """A probe's kill is the probe's doing, and a Job's exit is the Job's failure."""
    if suspect.workload.kind in BATCH_KINDS and is_finished(suspect.pod) and not container.init:
        return True
    return any(probe.ended_last_run and probe.failures for probe in probes_of(container, suspect.events))


def _exit_finding(
    suspect: Suspect, container: Container, summary: str, line: str, proof: list[str]
) -> Finding:
    """Without a line that says why, this is no more than a lead."""
    return blame(
        suspect.workload,
        "init-container-failing" if container.init else "container-crashing",
        f"{summary}; its log says {quote(line)}" if line else f"{summary}, and no log line says why.",
        proof=[line, *proof],
        since=suspect.since,
        direct=bool(line),
        facts=container.facts | ({"exit_code": str(container.exit_code)} if container.last_exit else {}),
    )


def _start_error(view: View, suspect: Suspect, container: Container) -> str:
    if container.running:
        return ""
    if container.waiting in _START_STATES:
        return container.waiting_message or last_message(container.own(suspect.events), "Failed")
    if container.last_exit.get("reason") in ("StartError", "ContainerCannotRun"):
        return str(container.last_exit.get("message", ""))
    recent = after(suspect.events, lately(view))
    return last_message(recent, "FailedCreatePodSandBox") if suspect.unstarted else ""


def _is_stalled(view: View, container: Container) -> bool:
    waited = seconds_since(view, container.running_since)
    return not is_looping(view, container) and waited > 60 * view.thresholds["settled_minutes"]


def _last_words(view: View, suspect: Suspect, container: Container) -> list[str]:
    return log_lines(view, suspect.workload, container) + tail(container.last_exit.get("message") or "")


def _memory_limit(container: Container) -> float:
    return parse_quantity(dig(container.spec, "resources", "limits", "memory")) or float("inf")


def _reason_in(error: str) -> str:
    """Each layer of the runtime puts its own words in front."""
    return re.split(r"container process: |container init: |desc = |create failed: ", error)[-1].removesuffix(
        ": unknown"
    )


def _exit_line(container: Container) -> str:
    ended = container.last_exit
    reason, at = ended.get("reason", "Terminated"), ended.get("finishedAt", "an unknown time")
    return f"{name_of(container.pod)}: {reason}, exit code {container.exit_code}, at {at}" if ended else ""


def _restarted(container: Container) -> str:
    return f" and has restarted {count(container.restarts, 'time')}" if container.restarts else ""


def _who(suspect: Suspect, container: Container) -> str:
    name = suspect.workload.name
    if len(suspect.containers) == 1:
        return name
    return f"The {'init ' if container.init else ''}container {container.name} of {name}"
