"""Pods, claims and namespaces that wait for another controller, and pods that a kubelet turns away."""

from collections.abc import Iterator

from sreagent.analysis.api import (
    Finding,
    KubeObject,
    Stance,
    Subject,
    View,
    Workload,
    blame,
    check,
    count,
    dig,
    inventory,
    listing,
    minutes,
    name_of,
    proof_lines,
    quote,
)
from sreagent.analysis.kube.events import last_message
from sreagent.analysis.kube.pods import (
    claim_names,
    condition,
    condition_line,
    created_at,
    is_finished,
    is_live,
    is_ready,
    is_true,
    node_of,
)
from sreagent.analysis.kube.problems import lately, suspects, wanted_replicas
from sreagent.analysis.scope.words import is_asked_about, is_open_question
from sreagent.contracts.clock import parse_time, short_duration

_ABOUT_DELETING = r"terminat|delet|finaliz|go away"
# Reasons for a failed pod that are no refusal by the kubelet to start it.
_NOT_A_REFUSAL = (
    "",
    "Evicted",
    "DeadlineExceeded",
    "Shutdown",
    "NodeShutdown",
    "Terminated",
    "NodeLost",
    "Preempting",
)


@check("stuck-objects")
def stuck_objects(view: View, namespace: str) -> Iterator[Finding]:
    found = list(_gated(view, namespace))
    for workload in inventory(view, namespace).workloads:
        found += [*_terminating_pods(view, workload), *_refused_by_node(view, workload)]
    yield from {(finding.cause, finding.subject): finding for finding in found}.values()
    if is_open_question(view) or is_asked_about(view, "", _ABOUT_DELETING):
        yield from _terminating_claims(view, namespace)
        yield from _terminating_namespace(view, namespace)


def _gated(view: View, namespace: str) -> Iterator[Finding]:
    for suspect in suspects(view, namespace):
        workload, pod = suspect.workload, suspect.pod
        gates = [gate["name"] for gate in dig(pod, "spec", "schedulingGates", default=[])]
        wanted = [gate["conditionType"] for gate in dig(pod, "spec", "readinessGates", default=[])]
        unmet = [kind for kind in wanted if not is_true(pod, kind)]
        facts = {"pod": name_of(pod), "constraint": ",".join(gates or unmet)}
        # A queue holds batch pods back for hours on purpose.
        if gates and suspect.overdue and (workload.subject in view.target.focus or not workload.jobs):
            summary = (
                f"{workload.name} is not scheduled until the scheduling gate {listing(gates)} is removed."
            )
            proof = [f"{name_of(pod)}: schedulingGates: {', '.join(gates)}"]
        elif unmet and suspect.overdue and all(item.ready for item in suspect.containers if not item.init):
            summary = (
                f"The containers of {workload.name} are ready, but its readiness gate "
                f"{listing(unmet)} is not met."
            )
            proof = [
                condition_line(condition(pod, kind)) or f"no controller has set {kind}" for kind in unmet
            ]
        else:
            continue
        yield blame(workload, "pod-gated", summary, proof=proof, since=suspect.since, facts=facts)


def _overdue_by(view: View, item: KubeObject) -> str:
    """How long ago it should have gone, if that is long. The time stamp includes a pod's grace period."""
    due = parse_time(dig(item, "metadata", "deletionTimestamp"))
    asked = is_asked_about(view, "", _ABOUT_DELETING)
    wait = minutes(view, "asked_deletion_minutes" if asked else "deletion_minutes")
    return short_duration(view.now - due) if due and view.now - due > wait else ""


def _terminating_pods(view: View, workload: Workload) -> Iterator[Finding]:
    """A replacement runs beside such a pod, except in a StatefulSet, where it would have the same name."""
    replaced = sum(map(is_live, workload.pods)) >= wanted_replicas(workload)
    for pod in workload.pods:
        late, name = _overdue_by(view, pod), name_of(pod)
        if not late or (
            replaced and not is_open_question(view) and not is_asked_about(view, name, _ABOUT_DELETING)
        ):
            continue
        finalizers = dig(pod, "metadata", "finalizers", default=[])
        failure = last_message(inventory(view, workload.namespace).events_about("Pod", pod), "FailedKillPod")
        if finalizers:
            why = f"the finalizer {listing(finalizers)} holds it"
        else:
            why = f"the kubelet on {node_of(pod)} has not stopped it"
        yield blame(
            workload,
            "deletion-stuck",
            f"{name} has been terminating for {late}: {why}.",
            proof=[
                f"deletionTimestamp: {pod['metadata']['deletionTimestamp']}, finalizers: {finalizers}",
                failure,
            ],
            since=parse_time(pod["metadata"]["deletionTimestamp"]),
            direct=bool(finalizers or failure) or not replaced,
            facts={"pod": name, "node": node_of(pod)},
        )


def _terminating_claims(view: View, namespace: str) -> Iterator[Finding]:
    pods = [pod for workload in inventory(view, namespace).workloads for pod in workload.pods]
    for claim in view.objects("persistentvolumeclaims", namespace) or []:
        if late := _overdue_by(view, claim):
            name, finalizers = name_of(claim), dig(claim, "metadata", "finalizers", default=[])
            users = [name_of(pod) for pod in pods if name in claim_names(pod) and node_of(pod)]
            why = (
                f"the pod {listing(users)} still uses it"
                if users
                else f"the finalizer {listing(finalizers)} holds it"
            )
            yield Finding(
                Subject.workload(namespace, name),
                Stance.FOR,
                f"The claim {name} has been terminating for {late}: {why}.",
                "deletion-stuck",
                proof=(f"finalizers: {', '.join(finalizers)}",),
                explains=view.target.focus if is_asked_about(view, name) else (),
                facts={"kind": "PersistentVolumeClaim", "claim": name},
            )


def _terminating_namespace(view: View, namespace: str) -> Iterator[Finding]:
    for item in view.branch().objects("namespaces") or []:
        if name_of(item) == namespace and (late := _overdue_by(view, item)):
            held = [
                entry
                for entry in dig(item, "status", "conditions", default=[])
                if entry.get("status") == "True"
            ]
            why = f": {quote(held[-1].get('message', ''))}" if held else "."
            yield Finding(
                Subject.of_namespace(namespace),
                Stance.FOR,
                f"The namespace {namespace} has been terminating for {late}{why}",
                "namespace-terminating",
                proof=proof_lines(map(condition_line, held)),
                facts={"kind": "Namespace"},
            )


def _refused_by_node(view: View, workload: Workload) -> Iterator[Finding]:
    """Such pods are left over from every node restart, so they count only while pods are lacking."""
    refused = [
        pod
        for pod in workload.pods
        if is_finished(pod) and dig(pod, "status", "reason", default="") not in _NOT_A_REFUSAL
    ]
    pod = max(refused, key=lambda each: created_at(each) or view.now, default=None)
    ready = sum(map(is_ready, workload.pods))
    if pod is None or ready >= max(wanted_replicas(workload), 1):
        return
    if (created_at(pod) or view.now) >= lately(view) or (
        workload.kind == "Pod" and workload.subject in view.target.focus
    ):
        message = f"{pod['status']['reason']}: {dig(pod, 'status', 'message', default='')}"
        yield blame(
            workload,
            "pod-rejected-by-node",
            f"The kubelet on {node_of(pod)} has refused {count(len(refused), 'pod')} of "
            f"{workload.name}: {quote(message)}",
            proof=[message],
            since=min(filter(None, map(created_at, refused)), default=None),
            facts={"pod": name_of(pod), "node": node_of(pod)},
        )
