"""Containers that run out of memory, cannot start or keep exiting."""

import re
from collections.abc import Iterator

from sreagent.analysis.api import Finding, View, blame, check, count, dig, quote
from sreagent.analysis.kube.containers import Container
from sreagent.analysis.kube.events import with_reason
from sreagent.analysis.kube.exits import exit_line, last_words, start_error, who
from sreagent.analysis.kube.jobs import BATCH_KINDS
from sreagent.analysis.kube.pods import is_finished, node_of
from sreagent.analysis.kube.probes import probes_of
from sreagent.analysis.kube.problems import (
    Suspect,
    diagnose_each,
    is_looping,
    seconds_since,
    was_oom_killed,
)
from sreagent.analysis.kube.quantity import MEBIBYTE, parse_quantity
from sreagent.analysis.logs.reading.crash import last_line, last_matching, log_lines, telling_line
from sreagent.analysis.logs.reading.lines import message_of
from sreagent.analysis.logs.reading.runs import patterns_for
from sreagent.analysis.logs.reading.scan import excerpt_of, meaning_of

_RUNTIME_OUT_OF_MEMORY = re.compile(
    r"OOM.killed|memory limit.{0,30}too low|cannot allocate memory|unable to set memory limit", re.I
)
_PROCESS_OUT_OF_MEMORY = re.compile(
    r"OutOfMemoryError(?!: unable to create)|heap out of memory|OutOfMemoryException"
    r"|runtime: out of memory|^MemoryError"
)
# Other checks name these, and know whether they still hold.
_ELSEWHERE = re.compile(r'(secret|configmap) "[^"]+" not found|couldn\'t find key|(containerd|crio)\.sock')
_WAITS = re.compile(r"\bwait|\bretry|\bnot (?:yet|ready)|\bunavailable", re.I)
LAST_LINES = 2
_KILLED = (137, 143)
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
        if slip := _wrong_unit(suspect, container):
            yield slip
            return
        if sign := _memory_sign(view, suspect, container):
            what, line = sign
            limit = dig(container.spec, "resources", "limits", "memory", default="")
            bound = f"its memory limit is {limit}" if limit else "it has no memory limit of its own"
            yield blame(
                suspect.workload,
                "oom-killed",
                f"{who(suspect, container)} {what}; {bound}.",
                proof=[line, *([f"limits.memory: {limit}"] if limit else [])],
                since=suspect.since,
                facts=container.facts | {"limit": limit, "node": node_of(suspect.pod)},
            )
        elif _is_killed_unasked(view, suspect, container):
            limit = dig(container.spec, "resources", "limits", "memory")
            yield blame(
                suspect.workload,
                "oom-killed",
                f"{who(suspect, container)} keeps being killed, and not by a probe, which points to its "
                f"memory limit of {limit}.",
                proof=[exit_line(container)],
                since=suspect.since,
                direct=False,
                facts=container.facts | {"limit": limit, "node": node_of(suspect.pod)},
            )


def _wrong_unit(suspect: Suspect, container: Container) -> Finding | None:
    """Such a pod fails wherever it first needs memory: in a volume, in its sandbox or in the runtime."""
    limit = str(dig(container.spec, "resources", "limits", "memory"))
    if not re.fullmatch(r"\d+m?", limit) or _memory_limit(container) >= MEBIBYTE or container.running:
        return None
    unit = "thousandths of a byte" if limit.endswith("m") else "bytes"
    return blame(
        suspect.workload,
        "container-cannot-start",
        f"{who(suspect, container)} cannot start: its memory limit of {limit} is in {unit}. "
        f"It probably should be {limit.removesuffix('m')}Mi.",
        proof=[f"limits.memory: {limit}"],
        since=suspect.since,
        facts=container.facts | {"node": node_of(suspect.pod)},
    )


def _is_killed_unasked(view: View, suspect: Suspect, container: Container) -> bool:
    """Runtimes miss an out-of-memory kill that comes early or hits a child process."""
    if container.exit_code != 137 or not dig(container.spec, "resources", "limits", "memory"):
        return False
    asked = with_reason(container.own(suspect.events), "Killing", "Unhealthy")
    probed = any(probe.ended_last_run for probe in probes_of(container, suspect.events))
    seen = view.objects("events", suspect.workload.namespace) is not None
    return is_looping(view, container) and seen and not asked and not probed


def _memory_sign(view: View, suspect: Suspect, container: Container) -> tuple[str, str] | None:
    """What happened, and the line that shows it."""
    if was_oom_killed(view, container):
        return f"was killed for running out of memory{_restarted(container)}", exit_line(container)
    error = start_error(view, suspect, container)
    if not error and is_looping(view, container) and container.last_exit.get("reason") == "StartError":
        # At the very edge of its limit, a container gets through one start in several.
        error = container.last_exit.get("message", "")
    # The runtime's own start-up runs within the limit, and dies in many wordings when that is tiny.
    tiny = _memory_limit(container) <= view.thresholds["runtime_start_mebibytes"] * MEBIBYTE
    if _RUNTIME_OUT_OF_MEMORY.search(error) or (tiny and re.search(r"OCI runtime|runc|crun|shim", error)):
        return "runs out of memory before it can start", error
    if is_looping(view, container) and not error:
        line = last_matching(last_words(view, suspect, container), _PROCESS_OUT_OF_MEMORY)
        return ("exits because its process runs out of memory", line) if line else None
    return None


@check("crashes")
def crashes(view: View, namespace: str) -> Iterator[Finding]:
    return diagnose_each(view, namespace, _crashes)


def _crashes(view: View, suspect: Suspect) -> Iterator[Finding]:
    for container in suspect.containers:
        if _memory_sign(view, suspect, container):
            return
        error = start_error(view, suspect, container)
        if error and suspect.overdue and not _ELSEWHERE.search(error):
            summary = f"{who(suspect, container)} cannot be started: {quote(_reason_in(error))}"
            facts = container.facts | {"node": node_of(suspect.pod)}
            yield blame(
                suspect.workload,
                "container-cannot-start",
                summary,
                proof=[error],
                since=suspect.since,
                facts=facts,
            )
        elif container.init and container.running and not is_looping(view, container):
            lines = log_lines(view, suspect.workload, container)
            if _is_stalled(view, suspect, container, lines):
                summary = f"{who(suspect, container)} does not finish, so the pod cannot start"
                yield _exit_finding(view, suspect, container, summary, lines)
        elif not error and is_looping(view, container) and not _explained_elsewhere(suspect, container):
            lines = last_words(view, suspect, container)
            code = container.exit_code
            meaning = f" ({_EXIT_MEANINGS[code]})" if code in _EXIT_MEANINGS and container.last_exit else ""
            verb = "ended" if is_finished(suspect.pod) else "exits"
            summary = f"{who(suspect, container)} {verb} with code {code}{meaning}{_restarted(container)}"
            yield _exit_finding(view, suspect, container, summary, lines)


def _explained_elsewhere(suspect: Suspect, container: Container) -> bool:
    """A probe's kill is the probe's doing, and a Job's exit is the Job's failure."""
    if suspect.workload.kind in BATCH_KINDS and is_finished(suspect.pod) and not container.init:
        return True
    return any(probe.ended_last_run and probe.failures for probe in probes_of(container, suspect.events))


def _exit_finding(
    view: View, suspect: Suspect, container: Container, summary: str, lines: list[str]
) -> Finding:
    """A program that ends itself has mostly just said why. One that is killed has had no chance to."""
    workload = suspect.workload
    patterns = patterns_for(view, workload)
    error, last = telling_line(lines, patterns), last_line(lines)
    pattern, place = meaning_of(error or last, patterns)
    said = f"“{excerpt_of(error or last, place)}”"
    if error:
        summary += f"; its log says {said}"
    else:
        summary += f"; its last log line is {said}" if last else ", and its log is empty or gone."
    known = container.facts | ({"exit_code": str(container.exit_code)} if container.last_exit else {})
    if pattern and (pattern.own or pattern.cause):
        summary += f". {pattern.means}"
        known |= {"fix": pattern.fix, "runbook": pattern.runbook}
    return blame(
        workload,
        "init-container-failing" if container.init else "container-crashing",
        summary,
        proof=[error, *lines[-LAST_LINES:], exit_line(container)],
        since=suspect.since,
        direct=bool(
            error or (last and container.exit_code not in _KILLED) or workload.subject in view.target.focus
        ),
        facts=known,
    )


def _is_stalled(view: View, suspect: Suspect, container: Container, lines: list[str]) -> bool:
    """An init container that reports progress, such as a migration, is given longer."""
    if seconds_since(view, container.running_since) > 60 * view.thresholds["settled_minutes"]:
        return True
    said = [message_of(line) for line in lines]
    if not said:
        return suspect.overdue and suspect.workload.subject in view.target.focus
    return suspect.overdue and (said.count(said[-1]) > 2 or bool(_WAITS.search(said[-1])))


def _memory_limit(container: Container) -> float:
    return parse_quantity(dig(container.spec, "resources", "limits", "memory")) or float("inf")


def _reason_in(error: str) -> str:
    """Each layer of the runtime puts its own words in front."""
    return re.split(r"container process: |container init: |desc = |create failed: ", error)[-1].removesuffix(
        ": unknown"
    )


def _restarted(container: Container) -> str:
    return f" and has restarted {count(container.restarts, 'time')}" if container.restarts else ""
