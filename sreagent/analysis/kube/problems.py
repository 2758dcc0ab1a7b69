"""Which workloads are unhealthy now, as against starting up or having failed once.

Checks look at one pod for each way in which a workload fails, so their cost does not grow with replicas.
"""

from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from functools import cached_property

from sreagent.analysis.kube import jobs
from sreagent.analysis.kube.containers import Container, containers_of
from sreagent.analysis.kube.events import after, first_seen, message_of, with_reason
from sreagent.analysis.kube.inventory import Workload, dig, inventory, labels_of, name_of
from sreagent.analysis.kube.pods import (
    REVISION_LABELS,
    changed_at,
    condition,
    created_at,
    is_live,
    is_ready,
    is_true,
    node_of,
)
from sreagent.analysis.kube.statefulsets import is_superseded
from sreagent.analysis.view import View, minutes, onset
from sreagent.contracts.finding import Finding
from sreagent.contracts.reading import KubeObject
from sreagent.contracts.record import record

WAYS_PER_WORKLOAD = 3


@record
class Suspect:
    """A pod that is unhealthy. It stands for the workload's other pods that fail in the same way."""

    workload: Workload
    pod: KubeObject
    events: list[KubeObject]
    # False while it may merely be starting: then only a defect that is certain is worth a finding.
    overdue: bool

    @cached_property
    def containers(self) -> list[Container]:
        return containers_of(self.pod)

    @property
    def since(self) -> datetime | None:
        """Readiness flips at every restart, so a loop is dated by the first restart that left a trace."""
        times = [item.exited_at for item in self.containers if item.restarts]
        if times:
            times.append(first_seen(with_reason(self.events, "BackOff", "Killing")))
        if not is_ready(self.pod):
            times.append(changed_at(condition(self.pod, "Ready")))
        return min(filter(None, times), default=created_at(self.pod))

    @property
    def unstarted(self) -> bool:
        """It has a node, and no container has been tried yet."""
        tried = any(item.running or item.last_exit or item.stuck for item in self.containers)
        return bool(node_of(self.pod)) and not tried


def suspects(view: View, namespace: str) -> list[Suspect]:
    """Those that the alert names come first."""
    return view.derived(_suspects, namespace)


def diagnose_each(
    view: View, namespace: str, diagnose: Callable[[View, Suspect], Iterable[Finding]]
) -> Iterator[Finding]:
    """Each cause once for a workload: a second pod that fails alike is not a second observation."""
    seen = set()
    current = [each for each in suspects(view, namespace) if not is_superseded(each.workload, each.pod)]
    for findings in view.each(lambda suspect: list(diagnose(view, suspect)), current):
        for finding in findings:
            if (key := (finding.stance, finding.cause, finding.subject)) not in seen:
                seen.add(key)
                yield finding


def lately(view: View) -> datetime:
    """What ended before this moment is too old to have set off the alert."""
    return max(onset(view), view.target.window.start) - minutes(view, "recent_minutes")


def seconds_since(view: View, moment: datetime | None) -> float:
    """What has no time is taken to be old."""
    return (view.now - moment).total_seconds() if moment else float("inf")


def is_looping(view: View, container: Container) -> bool:
    """It exits again and again, and the present run has not yet outlived the last one by much."""
    if container.waiting == "CrashLoopBackOff":
        return True
    if container.terminated:
        return container.exit_code != 0 or (container.restarts > 0 and not container.init)
    if container.restarts < view.thresholds["loop_restarts"] or not container.running:
        return False
    settled = max(60 * view.thresholds["settled_minutes"], 1.5 * (container.last_run_seconds or 0))
    recent = container.exited_at is not None and container.exited_at >= lately(view)
    return recent and seconds_since(view, container.running_since) < settled


def was_oom_killed(view: View, container: Container) -> bool:
    if container.last_exit.get("reason") != "OOMKilled":
        return False
    return not container.running or (container.exited_at or view.now) >= lately(view)


def wanted_replicas(workload: Workload) -> int:
    if workload.kind in jobs.BATCH_KINDS:
        return 0
    if not workload.controller:
        return sum(map(is_live, workload.pods))
    if workload.kind == "DaemonSet":
        return int(dig(workload.controller, "status", "desiredNumberScheduled", default=0))
    return int(dig(workload.controller, "spec", "replicas", default=1))


def lacks_pods(view: View, workload: Workload) -> bool:
    """Its controller wants a pod that does not exist."""
    if dig(workload.controller, "metadata", "deletionTimestamp"):
        return False
    live = [pod for pod in workload.pods if is_live(pod)]
    if workload.kind in jobs.BATCH_KINDS:
        return not live and any(map(jobs.is_running, workload.jobs))
    if is_true(workload.controller, "ReplicaFailure"):
        return True
    # A StatefulSet makes its next pod only when the earlier ones are ready.
    in_turn = workload.kind == "StatefulSet" and not all(map(is_ready, live))
    return len(live) < wanted_replicas(workload) and (not in_turn or bool(refusal(view, workload)))


def refusal(view: View, workload: Workload) -> str:
    """Why the API server last refused a pod. Controllers retry at most 17 minutes apart."""
    failure = condition(workload.controller, "ReplicaFailure")
    fresh_after = view.now - minutes(view, "create_retry_minutes")
    events = with_reason(after(workload.events, fresh_after), "FailedCreate")
    if events:
        return message_of(events[-1])
    return message_of(failure) if failure.get("status") == "True" else ""


def refused_since(workload: Workload) -> datetime | None:
    return first_seen(with_reason(workload.events, "FailedCreate"))


def has_unread_change(workload: Workload) -> bool:
    """Its controller has not yet acted on the latest edit."""
    generation = dig(workload.controller, "metadata", "generation", default=0)
    return bool(generation > dig(workload.controller, "status", "observedGeneration", default=generation))


def _suspects(view: View, namespace: str) -> list[Suspect]:
    index = inventory(view, namespace)
    found = []
    for workload in sorted(index.workloads, key=lambda workload: workload.subject not in view.target.focus):
        ways: dict[object, Suspect] = {}
        for pod in _unhealthy_pods(view, workload):
            suspect = Suspect(workload, pod, index.events_about("Pod", pod), _is_overdue(view, pod))
            way = _way_of_failing(suspect)
            if way not in ways or len(suspect.events) > len(ways[way].events):
                ways[way] = suspect
        found += sorted(ways.values(), key=lambda suspect: not suspect.overdue)[:WAYS_PER_WORKLOAD]
    return found


def _unhealthy_pods(view: View, workload: Workload) -> list[KubeObject]:
    pods = [pod for pod in workload.pods if is_live(pod) and _is_unhealthy(view, workload, pod)]
    if job := current_failure(view, workload):
        failed = [pod for pod in jobs.pods_of(workload, job) if dig(pod, "status", "phase") == "Failed"]
        pods += sorted(failed, key=lambda pod: (created_at(pod) or view.now, name_of(pod)))[-1:]
    return pods + [
        pod for pod in workload.pods if workload.kind == "Pod" and _has_failed(view, workload, pod)
    ]


def _has_failed(view: View, workload: Workload, pod: KubeObject) -> bool:
    """A pod with no controller that ran once. It is a leftover, unless it is recent or was asked about."""
    exits = [item.exited_at or view.now for item in containers_of(pod) if item.terminated and item.exit_code]
    if dig(pod, "status", "phase") != "Failed" or dig(pod, "status", "reason") or not exits:
        return False
    return workload.subject in view.target.focus or max(exits) >= lately(view)


def current_failure(view: View, workload: Workload) -> KubeObject | None:
    """A CronJob's failure stands until its next run; a lone Job's is a leftover unless the alert names it."""
    job = jobs.failed_run(workload)
    if job is None or workload.kind == "CronJob" or workload.subject in view.target.focus:
        return job
    return job if (changed_at(condition(job, "Failed")) or view.now) >= lately(view) else None


def _is_unhealthy(view: View, workload: Workload, pod: KubeObject) -> bool:
    if not is_ready(pod):
        return True
    lasting = [item for item in containers_of(pod) if not item.init]
    if not any(item.restarts for item in lasting):
        return False
    # Between two kills by a wrong probe the pod is ready, and the first is no loop yet.
    events = inventory(view, workload.namespace).events_about("Pod", pod)
    kills = with_reason(after(events, view.now - minutes(view, "settled_minutes")), "Killing")
    return any("probe" in message_of(event) for event in kills) or any(
        is_looping(view, item) or was_oom_killed(view, item) for item in lasting
    )


def _is_overdue(view: View, pod: KubeObject) -> bool:
    containers = containers_of(pod)
    if any(item.stuck or is_looping(view, item) for item in containers):
        return True
    if is_ready(pod):
        return False
    started = max(filter(None, [created_at(pod), *(item.running_since for item in containers)]), default=None)
    allowed = max((_start_allowance(item) for item in containers if item.running), default=0)
    return seconds_since(view, started) > allowed + view.thresholds["start_grace_seconds"]


def _start_allowance(container: Container) -> int:
    """How long the pod's author expects a start to take."""
    startup = container.spec.get("startupProbe")
    if startup and not container.status.get("started"):
        tries = startup.get("periodSeconds", 10) * startup.get("failureThreshold", 3)
        return int(startup.get("initialDelaySeconds", 0) + tries)
    return int(dig(container.spec, "readinessProbe", "initialDelaySeconds", default=0))


def _way_of_failing(suspect: Suspect) -> object:
    states = tuple(
        (item.waiting if not item.last_exit else item.last_exit.get("reason"), item.exit_code, item.ready)
        for item in suspect.containers
    )
    revision = tuple(map(labels_of(suspect.pod).get, REVISION_LABELS))
    return revision, bool(node_of(suspect.pod)), suspect.overdue, states
