"""The goal of most workflows: the pods are up. The API server accepts changes that never get there."""

import re

from sreagent.analysis.findings import count
from sreagent.analysis.kube.containers import containers_of
from sreagent.analysis.kube.inventory import dig, name_of
from sreagent.analysis.kube.pods import condition, is_live, is_ready, is_true
from sreagent.contracts.reading import KubeObject
from sreagent.operations.kube import Kube, is_terminating, uid_of
from sreagent.operations.plan import ChangePlan, GoalState, Progress
from sreagent.operations.workflows.workload import LiveWorkload

# A container may well fail once or twice while what it needs comes up.
_FATAL_RESTARTS = 3
_FATAL_REASONS = ("InvalidImageName", "CreateContainerConfigError", "ErrImageNeverPull")
_FATAL_PULL = re.compile(r"not found|manifest unknown|unauthorized|denied|no such host", re.IGNORECASE)


def rolled_out(kube: Kube, plan: ChangePlan, item: KubeObject) -> Progress:
    name = name_of(item)
    if dig(item, "status", "observedGeneration", default=0) < item["metadata"]["generation"]:
        return Progress(GoalState.WAITING, f"the controller has not seen the change to {name} yet")
    workload = LiveWorkload.around(kube, item)
    newest = workload.revisions[-1] if workload.revisions else None
    current = [pod for pod in (newest.pods if newest else []) if is_live(pod)]
    ready, wanted = sum(map(is_ready, current)), _wanted(item)
    tally = f"{name} has {ready} of {count(wanted, 'pod')} ready"
    updated, present = (dig(item, "status", key, default=0) for key in ("updatedReplicas", "replicas"))
    if dig(item, "spec", "paused") and updated < present:
        return Progress(GoalState.UNPROVABLE, f"{name} is paused, and its pods are of an earlier spec")
    if ready == wanted == len(workload.live_pods):
        # With the restarts in the text, a pod that is ready between crashes never counts as steady.
        restarts = sum(container.restarts for pod in current for container in containers_of(pod))
        return Progress(
            GoalState.REACHED, tally + (f", after {count(restarts, 'restart')}" if restarts else "")
        )
    terminating = any(map(is_terminating, workload.pods))
    refusal = (
        "" if terminating or len(current) >= wanted or not newest else _refusal(kube, workload, newest.record)
    )
    if why := refusal or next(filter(None, map(_fatal_state, current)), ""):
        return Progress(GoalState.DEFEATED, f"{tally}: {why}")
    unplaced = next(filter(None, (condition(pod, "PodScheduled").get("message") for pod in current)), "")
    return Progress(GoalState.WAITING, f"{tally}: {unplaced}" if unplaced else tally)


def runs_new_template(kube: Kube, plan: ChangePlan, item: KubeObject) -> Progress:
    progress = rolled_out(kube, plan, item)
    if progress.state is GoalState.REACHED and not _wanted(item):
        return Progress(GoalState.UNPROVABLE, f"{name_of(item)} has no pod to show that it works")
    return progress


def watched_are_up(kube: Kube, plan: ChangePlan, _target: KubeObject) -> Progress:
    found = [rolled_out(kube, plan, item) for ref in plan.watched if (item := kube.get(ref))]
    if len(found) < len(plan.watched):
        return Progress(GoalState.WAITING, "one of its workloads does not exist")
    for state in (GoalState.DEFEATED, GoalState.WAITING, GoalState.UNPROVABLE):
        if behind := [progress for progress in found if progress.state is state]:
            return behind[0]
    return Progress(GoalState.REACHED, "; ".join(one.text for one in found) or "no workload has to come up")


def _wanted(item: KubeObject) -> int:
    scheduled = dig(item, "status", "desiredNumberScheduled", default=0)
    return int(dig(item, "spec", "replicas", default=scheduled))


def _refusal(kube: Kube, workload: LiveWorkload, record: KubeObject) -> str:
    """Why pods are not being created. Only a ReplicaSet says so in its status."""
    if record["kind"] == "ReplicaSet":
        failure = condition(record, "ReplicaFailure")
        return str(failure.get("message", "")) if is_true(record, "ReplicaFailure") else ""
    if not all(map(is_ready, workload.live_pods)):
        return ""
    about = f"--field-selector=involvedObject.uid={uid_of(workload.item)}"
    events = kube.items("events", workload.ref.namespace, about)
    last = max(events, key=lambda event: (event.get("lastTimestamp") or "", name_of(event)), default={})
    return str(last["message"]) if last.get("reason") == "FailedCreate" else ""


def _fatal_state(pod: KubeObject) -> str:
    for container in containers_of(pod):
        pulling = "ImagePull" in container.waiting and _FATAL_PULL.search(container.waiting_message)
        if pulling or container.waiting in _FATAL_REASONS:
            return f"{name_of(pod)} is in {container.waiting} ({container.waiting_message})"
        if container.waiting == "CrashLoopBackOff" and container.restarts >= _FATAL_RESTARTS:
            return f"{name_of(pod)} keeps exiting ({container.last_exit.get('reason', 'Error')})"
    return ""
