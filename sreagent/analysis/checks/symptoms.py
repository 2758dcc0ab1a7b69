"""What is visibly wrong, and what is visibly healthy, by the state of workloads and nodes."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime

from sreagent.analysis.api import (
    Finding,
    KubeObject,
    MissingData,
    Stance,
    Subject,
    View,
    Workload,
    by_name,
    cluster_check,
    count,
    dig,
    inventory,
    listing,
    name_of,
    proof_lines,
)
from sreagent.analysis.kube.containers import containers_of
from sreagent.analysis.kube.inventory import controller_of
from sreagent.analysis.kube.jobs import BATCH_KINDS
from sreagent.analysis.kube.nodes import is_in_transit, pressures
from sreagent.analysis.kube.pending import scheduler_message, was_considered
from sreagent.analysis.kube.pods import (
    changed_at,
    condition,
    condition_line,
    created_at,
    is_live,
    is_ready,
    is_true,
    node_of,
)
from sreagent.analysis.kube.problems import (
    Suspect,
    current_failure,
    has_unread_change,
    is_looping,
    lacks_pods,
    lately,
    refusal,
    refused_since,
    seconds_since,
    suspects,
    wanted_replicas,
)
from sreagent.analysis.network.call_graph import in_scope
from sreagent.contracts.target import Scope


@cluster_check("symptoms")
def symptoms(view: View) -> Iterator[Finding]:
    unseen = False
    for namespace in in_scope(view):
        try:
            yield from _namespace(view, namespace)
        except MissingData:
            unseen = unseen or namespace in view.target.namespaces
    yield from _nodes(view)
    if unseen:
        raise MissingData


def _namespace(view: View, namespace: str) -> Iterator[Finding]:
    workloads = inventory(view, namespace).workloads
    unhealthy = defaultdict(list)
    for suspect in suspects(view, namespace):
        unhealthy[suspect.workload.subject].append(suspect)
    # Health is vouched for only from whole lists: a workload that was not listed may have no pods at all.
    whole = by_name(view, "pods", namespace) is not None
    healthy = []
    for workload in workloads:
        if symptom := _symptom(view, workload, unhealthy[workload.subject]):
            yield symptom
        elif whole and not unhealthy[workload.subject] and _is_steady(view, workload):
            healthy.append(workload)
            if workload.subject in view.target.focus and (wanted := wanted_replicas(workload)):
                ready = f"{wanted} of {count(wanted, 'pod')} ready"
                summary = f"{workload.name} has {ready}, and none has restarted lately."
                yield _healthy(workload.subject, summary, workload.kind, "pods")
        elif whole and workload.subject in view.target.focus and unhealthy[workload.subject]:
            yield from _starting(view, workload, unhealthy[workload.subject])
    total = sum(is_ready(pod) for workload in healthy for pod in workload.pods)
    if total and len(healthy) == len(workloads) and by_name(view, "deployments", namespace) is not None:
        summary = f"{namespace} has {total} of {total} wanted pods ready, and none has restarted lately."
        yield _healthy(Subject.of_namespace(namespace), summary, "Namespace", "pods")


def _starting(view: View, workload: Workload, unhealthy: list[Suspect]) -> Iterator[Finding]:
    """A ready pod of the same revision shows that the others can get there too."""
    proven = {controller_of(pod) for pod in workload.pods if is_live(pod) and is_ready(pod)}
    running = all(item.running for each in unhealthy for item in each.containers if not item.init)
    same = workload.kind == "Deployment" and all(controller_of(each.pod) in proven for each in unhealthy)
    if same and running and _is_steady(view, workload):
        summary = (
            f"{workload.name} is serving, and {name_of(unhealthy[0].pod)} is still within its start-up time."
        )
        yield _healthy(workload.subject, summary, workload.kind, "pods")


def _symptom(view: View, workload: Workload, unhealthy: list[Suspect]) -> Finding | None:
    overdue = [item for item in unhealthy if item.overdue or (not node_of(item.pod) and was_considered(item))]
    progress = condition(workload.controller, "Progressing")
    since: datetime | None
    if job := current_failure(view, workload):
        failure = condition(job, "Failed")
        problem, proof, since = f"its run {name_of(job)} failed", condition_line(failure), changed_at(failure)
    elif overdue and (workload.kind not in BATCH_KINDS or not _is_working(overdue[0])):
        (problem, proof), since = _pod_problem(view, overdue[0]), overdue[0].since
    elif lacks_pods(view, workload) and _is_settled(view, workload):
        problem, proof = "its pods are not being created", refusal(view, workload)
        since = refused_since(workload)
    elif progress.get("reason") == "ProgressDeadlineExceeded":
        problem, proof, since = "its rollout is stuck", condition_line(progress), changed_at(progress)
    else:
        return None
    wanted, ready = wanted_replicas(workload), sum(is_live(pod) and is_ready(pod) for pod in workload.pods)
    state = f"has {ready} of {count(wanted, 'pod')} ready" if wanted else "is failing"
    joint = ", but" if wanted and ready >= wanted else ":"
    if overdue and _only_older_are_ready(workload, overdue[0].pod):
        state, joint = f"is served only by {count(ready, 'pod')} of an older revision", ":"
    return Finding(
        workload.subject,
        Stance.SYMPTOM,
        f"{workload.name} {state}{joint} {problem}.",
        proof=proof_lines([proof]),
        since=since,
        facts={"kind": workload.kind, "replicas": str(wanted), "ready": str(ready)},
    )


def _only_older_are_ready(workload: Workload, failing: KubeObject) -> bool:
    ready = [pod for pod in workload.pods if is_live(pod) and is_ready(pod)]
    born = dig(failing, "metadata", "creationTimestamp", default="")
    return (
        workload.kind == "Deployment"
        and bool(ready)
        and all(
            controller_of(pod) != controller_of(failing)
            and dig(pod, "metadata", "creationTimestamp", default="") < born
            for pod in ready
        )
    )


def _pod_problem(view: View, suspect: Suspect) -> tuple[str, str]:
    """A phrase and its proof."""
    pod = name_of(suspect.pod)
    if not node_of(suspect.pod):
        return f"{pod} has no node", scheduler_message(suspect)
    for container in suspect.containers:
        if is_looping(view, container):
            state = container.waiting or container.last_exit.get("reason", "restarting")
            problem = f"{pod} has restarted {count(container.restarts, 'time')}"
            if container.terminated and not container.restarts:
                problem = f"{pod} has exited with code {container.exit_code}"
            return problem, f"container {container.name}: {state}, last exit code {container.exit_code}"
        if container.stuck:
            return f"{pod} is in {container.waiting}", container.waiting_message
    if suspect.unstarted:
        return f"{pod} has not started on {node_of(suspect.pod)}", ""
    return f"{pod} is not ready", condition_line(condition(suspect.pod, "Ready"))


def _is_working(suspect: Suspect) -> bool:
    """A Job's pod need not be ready, and may fail a few times within the Job's own limit."""
    return any(container.running for container in suspect.containers) and not any(
        container.stuck for container in suspect.containers
    )


def _is_settled(view: View, workload: Workload) -> bool:
    age = seconds_since(view, created_at(workload.jobs[-1] if workload.jobs else workload.controller))
    return bool(refusal(view, workload)) or age > view.thresholds["start_grace_seconds"]


def _is_steady(view: View, workload: Workload) -> bool:
    if workload.kind in BATCH_KINDS:
        return True
    if has_unread_change(workload):
        return False
    live = [pod for pod in workload.pods if is_live(pod)]
    exits = (item.exited_at for pod in live for item in containers_of(pod) if item.restarts)
    return len(live) >= wanted_replicas(workload) and not any(at and at >= lately(view) for at in exits)


def _nodes(view: View) -> Iterator[Finding]:
    named = {subject.name for subject in view.target.focus_of(Scope.NODE)}
    for node in view.objects("nodes") or []:
        name, ready = name_of(node), condition(node, "Ready")
        if faults := _node_faults(view, node):
            states = listing(entry["type"] for entry in faults)
            yield Finding(
                Subject.node(name),
                Stance.SYMPTOM,
                f"The node {name} reports {states}."
                if faults[0] is not ready
                else f"The node {name} is not ready.",
                proof=proof_lines(map(condition_line, faults)),
                since=changed_at(faults[0]),
                explains=() if faults[0] is ready else (Subject.node(name),),
                facts={"kind": "Node", "node": name},
            )
        elif name in named and is_true(node, "Ready"):
            yield _healthy(
                Subject.node(name), f"The node {name} is ready and under no pressure.", "Node", "node"
            )


def _node_faults(view: View, node: KubeObject) -> list[KubeObject]:
    ready = condition(node, "Ready")
    if is_in_transit(view, node):
        return []
    return [ready] if ready and ready.get("status") != "True" else pressures(node)


def _healthy(subject: Subject, summary: str, kind: str, about: str) -> Finding:
    return Finding(subject, Stance.HEALTHY, summary, facts={"kind": kind, "about": about})
