"""The fixed commands that may run in a container, and what is told of their output."""

import re
from collections import Counter

from sreagent.analysis.findings import count
from sreagent.analysis.kube.containers import containers_of
from sreagent.contracts.errors import Refused
from sreagent.operations.kube import Kube, is_terminating, uid_of
from sreagent.operations.plan import ChangePlan, Request
from sreagent.operations.steps import Exec
from sreagent.operations.workflows.pods import pod_domain
from sreagent.operations.workflows.workload import pick_container

_DEFAULT_SECONDS = 10
_LISTED = 3
_PROCESS = re.compile(r"^ *\d+ +([\d.]+)([mg]?) +(\S+) +(.+)$", re.MULTILINE)
_KIBIBYTES = {"": 1, "m": 2**10, "g": 2**20}
_THREAD = re.compile(r"java\.lang\.Thread\.State: (\w+).*(?:\n\s+at ([\w.$<>]+))?")
# The figures of the readable files that bear on a fault.
_FIGURE = re.compile(
    r"(?:^|(?<=\s))(nameserver|ndots|MemTotal|MemAvailable|VmRSS|VmHWM|Threads|anon|file|nr_periods|nr_throttled)"
    r"[: \t]+(\d[\d.:a-f]*(?: kB)?)"
)


def process_list(kube: Kube, request: Request) -> ChangePlan:
    # Without arguments, which often hold passwords.
    return _plan(kube, request, "List the processes in", "ps", "-A", "-o", "pid,rss,stat,comm")


def thread_dump(kube: Kube, request: Request) -> ChangePlan:
    pid = str(request.parameters.get("pid", 1))
    pause = "The JVM pauses while it lists its threads."
    return _plan(kube, request, "Dump the threads in", "jcmd", pid, "Thread.print", objections=(pause,))


def read_file(kube: Kube, request: Request) -> ChangePlan:
    path = str(request.parameters["path"])
    return _plan(kube, request, f"Read {path} in", "cat", path)


def summarize_processes(output: str) -> str:
    # BusyBox abbreviates large sizes.
    rows = [
        (float(size) * _KIBIBYTES[unit], state, name) for size, unit, state, name in _PROCESS.findall(output)
    ]
    largest = ", ".join(
        f"{name} {size / 1024:.0f}Mi" for size, _, name in sorted(rows, reverse=True)[:_LISTED]
    )
    states = Counter(state[0] for _, state, _ in rows)
    return f"Processes: {len(rows)} ({states['Z']} zombie, {states['D']} blocked on I/O). Largest: {largest}."


def summarize_threads(output: str) -> str:
    threads = _THREAD.findall(output)
    states = Counter(state for state, _ in threads).most_common()
    frames = Counter(frame for _, frame in threads if frame).most_common(_LISTED)
    deadlock = " The JVM reports a deadlock." if "Java-level deadlock" in output else ""
    return f"{count(len(threads), 'thread')}: {_tally(states)}. Most are in {_tally(frames)}.{deadlock}"


def summarize_file(output: str) -> str:
    figures = ", ".join(f"{name} {value}" for name, value in _FIGURE.findall(output)[:8])
    return count(len(output.splitlines()), "line") + (f": {figures}." if figures else ".")


def _tally(counted: list[tuple[str, int]]) -> str:
    return ", ".join(f"{name} ({times})" for name, times in counted) or "none"


def _plan(
    kube: Kube, request: Request, verb: str, *argv: str, objections: tuple[str, ...] = ()
) -> ChangePlan:
    ref = request.target
    pod = kube.require(ref)
    name = pick_container(pod["spec"], request.parameters, ref)["name"]
    if is_terminating(pod) or not any(one.name == name and one.running for one in containers_of(pod)):
        raise Refused(f"the container {name} of {ref} is not running")
    seconds = int(request.parameters.get("seconds", _DEFAULT_SECONDS))
    return ChangePlan(
        f"{verb} {ref}",
        (Exec(ref, uid_of(pod), name, argv, seconds),),
        pod_domain(pod),
        goal="its output is stored, encrypted",
        touches=(f"runs in the container {name} for at most {seconds} s",),
        objections=objections,
        filled={"container": name},
    )
