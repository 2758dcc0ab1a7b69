"""The logs that a workload has: of each container's present and previous run, and of pods that are gone."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import takewhile

from sreagent.analysis.kube.containers import containers_of
from sreagent.analysis.kube.inventory import Workload, dig, name_of, owner_names
from sreagent.analysis.kube.pods import created_at, is_ready
from sreagent.analysis.kube.problems import is_looping, seconds_since
from sreagent.analysis.logs.reading.scan import ContainerRun, Scan
from sreagent.analysis.metrics.signals import MESH_PROXIES
from sreagent.analysis.scope.words import is_asked_about
from sreagent.analysis.view import View
from sreagent.contracts.clock import parse_time
from sreagent.contracts.log_pattern import LogPattern
from sreagent.contracts.reading import Completeness, KubeObject

RUNS_READ = 3
_NO_LOKI = (Completeness.NOT_CONFIGURED, Completeness.NOT_REPLAYABLE, Completeness.NOT_RECORDED)


@dataclass(frozen=True, eq=False)
class Log:
    workload: Workload
    # Of a pod that is gone, only the name.
    pod: KubeObject
    container: str
    previous: bool
    run: ContainerRun
    # The pod is failing, so that what it said last still stands.
    failing: bool = False
    gone: bool = False


def is_failing(view: View, pod: KubeObject) -> bool:
    """With no readiness probe, a pod is ready between two crashes."""
    if dig(pod, "status", "phase") == "Succeeded" or dig(pod, "metadata", "deletionTimestamp"):
        return False
    return not is_ready(pod) or any(
        is_looping(view, item) and seconds_since(view, item.running_since) <= (item.last_run_seconds or 0)
        for item in containers_of(pod)
    )


def has_failing_pod(view: View, workload: Workload) -> bool:
    """A run that failed is history once a later one has succeeded."""
    pods = sorted(workload.pods, key=lambda pod: created_at(pod) or view.now, reverse=True)
    phases = [dig(pod, "status", "phase") for pod in pods]
    return any(
        is_failing(view, pod) and not (phases[place] == "Failed" and "Succeeded" in phases[:place])
        for place, pod in enumerate(pods)
    )


def pods_with_logs(view: View, workload: Workload) -> list[KubeObject]:
    """The failing first. A success ends the failures before it, and is itself read only if asked about."""
    pods = [pod for pod in workload.pods if any(map(_last_run, _statuses(pod)))]
    pods.sort(key=lambda pod: created_at(pod) or view.now, reverse=True)
    phases = [dig(pod, "status", "phase") for pod in pods]
    success = phases.index("Succeeded") if "Succeeded" in phases else len(pods)
    # Runs that exit 0 and do nothing show only side by side.
    hint = "|".join(rf"\b{re.escape(part)}" for part in workload.name.split("-") if len(part) > 3)
    meant = success == 0 and (workload.subject in view.target.focus or is_asked_about(view, "", hint))
    asked = len(list(takewhile("Succeeded".__eq__, phases[:RUNS_READ]))) if meant else 0
    kept = (
        pod
        for place, pod in enumerate(pods)
        if place < success + asked or phases[place] not in ("Succeeded", "Failed")
    )
    return sorted(kept, key=lambda pod: (not is_failing(view, pod), name_of(pod)))


def logs_of(view: View, workload: Workload, pod: KubeObject, cut: datetime) -> Iterator[Log]:
    def run(state: KubeObject) -> ContainerRun:
        return ContainerRun(
            parse_time(state.get("startedAt")), parse_time(state.get("finishedAt")) or view.now
        )

    failing, finished = is_failing(view, pod), dig(pod, "status", "phase") == "Succeeded"
    for status in _statuses(pod):
        name, current = status["name"], _last_run(status)
        done = dig(status, "state", "terminated", "exitCode") == 0 and not status.get("restartCount")
        # A healthy pod's mesh proxy writes much, and tells little that the application does not.
        if not current or (name in MESH_PROXIES and not failing):
            continue
        if (done or run(current).ended < cut) and not finished:
            continue
        yield Log(workload, pod, name, False, run(current), failing)
        before = dig(status, "lastState", "terminated")
        if before and run(before).ended >= cut:
            yield Log(workload, pod, name, True, run(before), failing)


def lost_pods(view: View, workload: Workload, cut: datetime) -> bool:
    """Whether pods that ran during the incident may have been deleted since."""
    old = (created_at(workload.controller) or view.now) < cut
    return old and (not workload.pods or any((created_at(pod) or cut) > cut for pod in workload.pods))


def gone_logs(view: View, workload: Workload) -> Iterator[tuple[Log, Scan]]:
    """From Loki. Having no Loki is no gap, as most clusters have none."""
    aside, present = view.branch(), {name_of(pod) for pod in workload.pods}
    prefix = workload.name.replace(".", "[.]")
    streams = aside.search_logs(f'{{namespace="{workload.namespace}",pod=~"{prefix}-.+"}}')
    if not any(gap.why.startswith(_NO_LOKI) for gap in aside.trail.gaps):
        view.trail.extend(aside.trail)
    # A container has one stream for each set of labels, such as stdout and stderr.
    lines: dict[tuple[str, str], list[str]] = {}
    for stream in streams or ():
        pod, container = stream.labels.get("pod", ""), stream.labels.get("container", "")
        owned = workload.name in owner_names(pod) or any(
            pod.startswith(f"{name_of(job)}-") for job in workload.jobs
        )
        if owned and pod not in present and container not in MESH_PROXIES:
            lines.setdefault((pod, container), []).extend(stream.text.splitlines())
    run = ContainerRun(None, view.now)
    for (pod, container), stamped in lines.items():
        text = "\n".join(sorted(stamped, key=lambda line: line.partition(" ")[0]))
        log = Log(workload, {"metadata": {"name": pod}}, container, True, run, gone=True)
        yield log, Scan(text, run, patterns_for(view, workload))


def patterns_for(view: View, workload: Workload) -> list[LogPattern]:
    return [pattern for pattern in view.log_patterns if pattern.holds_for(workload.namespace, workload.name)]


def _statuses(pod: KubeObject) -> list[KubeObject]:
    keys = ("containerStatuses", "initContainerStatuses")
    return [status for key in keys for status in dig(pod, "status", key, default=[])]


def _last_run(status: KubeObject) -> KubeObject:
    state = dig(status, "state", "running") or dig(status, "state", "terminated")
    return dict(state or dig(status, "lastState", "terminated", default={}))
