"""Delete pods, for their controller to replace."""

from sreagent.analysis.findings import listing
from sreagent.analysis.kube.inventory import name_of, pod_controller
from sreagent.analysis.kube.pods import is_ready, node_of
from sreagent.contracts.errors import Refused
from sreagent.contracts.operation import Ref
from sreagent.contracts.reading import KubeObject
from sreagent.operations.kube import Kube, command_on, is_terminating, ref_of, uid_of
from sreagent.operations.plan import ChangePlan, Domain, GoalState, Progress, Request
from sreagent.operations.steps import Delete
from sreagent.operations.workflows.readiness import watched_are_up
from sreagent.operations.workflows.workload import KINDS, LiveWorkload, require_rolling


def owner_of(pod: KubeObject) -> Ref:
    return Ref(*pod_controller(pod), ref_of(pod).namespace)


def pod_domain(pod: KubeObject) -> Domain:
    above = {owner_of(pod), Ref("Node", node_of(pod))} - {ref_of(pod), Ref("Node", "")}
    return Domain((ref_of(pod),), tuple(sorted(above)))


def has_scratch_data(pod: KubeObject) -> bool:
    return any("emptyDir" in volume for volume in pod["spec"].get("volumes", []))


def delete_pod(kube: Kube, request: Request) -> ChangePlan:
    pod = kube.require(request.target)
    owner = owner_of(pod)
    if owner.kind not in KINDS:
        raise Refused(f"no {', '.join(KINDS[:-1])} or {KINDS[-1]} would replace {request.target}")
    if is_terminating(pod):
        raise Refused(f"{request.target} is already being deleted")
    ready = sum(map(is_ready, LiveWorkload.read(kube, owner).live_pods))
    objections = {
        f"It is the only ready pod of {owner.name}.": is_ready(pod) and ready == 1,
        "Its emptyDir data is lost.": has_scratch_data(pod),
        "Its logs are lost, and a fault in its template will come back.": True,
    }
    return ChangePlan(
        f"Delete {request.target}",
        (Delete.of(request.target, pod),),
        pod_domain(pod),
        goal=f"it is gone and {owner.name} has all its pods ready",
        touches=(f"{owner.kind} {owner.name} starts another",),
        objections=tuple(text for text, applies in objections.items() if applies),
        by_hand=(command_on(request.target, "delete"),),
        watched=(owner,),
    )


def replace_stuck(kube: Kube, request: Request) -> ChangePlan:
    """A StatefulSet waits for a broken pod to be ready, even after its template has been corrected."""
    ref = request.target
    workload = LiveWorkload.read(kube, ref)
    require_rolling(ref, workload.item["spec"])
    newest = workload.revisions[-1] if workload.revisions else None
    updated = [pod for pod in workload.live_pods if newest is None or pod in newest.pods]
    stuck = sorted((pod for pod in workload.live_pods if not (pod in updated or is_ready(pod))), key=name_of)
    if leaving := [name_of(pod) for pod in workload.pods if is_terminating(pod)]:
        raise Refused(
            f"{listing(leaving)} of {ref} is being deleted. If that hangs, make sure that its node is off "
            "before you force it, or two pods may write to the same data"
        )
    if newest is None or not stuck:
        raise Refused(f"{ref} has no pod that is stuck on an earlier revision")
    if failing := [name_of(pod) for pod in updated if not is_ready(pod)]:
        raise Refused(
            f"{listing(failing)} already has the present template of {ref}, and is not ready either"
        )
    outdated = [pod for pod in workload.live_pods if pod not in updated]
    objections = {
        f"No pod of revision {newest.number} is running, so it is untested.": not updated,
        "Its emptyDir data is lost.": any(map(has_scratch_data, stuck)),
        "Its logs are lost. Its volume claims stay.": True,
    }
    return ChangePlan(
        f"Replace {listing([name_of(pod) for pod in stuck])} of {ref} with revision {newest.number}",
        tuple(Delete.of(ref_of(pod), pod) for pod in stuck),
        Domain((ref,), workload.nodes),
        goal="every pod is of the present template, ready, and stays so",
        touches=(f"the rollout goes on, and {workload.turnover(outdated)}",),
        objections=tuple(text for text, applies in objections.items() if applies),
        by_hand=tuple(command_on(ref_of(pod), "delete") for pod in stuck),
        watched=(ref,),
    )


def is_replaced(kube: Kube, plan: ChangePlan, pod: KubeObject) -> Progress:
    if pod and uid_of(pod) == plan.steps[0].uid:
        return Progress(GoalState.WAITING, f"{ref_of(pod).name} is still shutting down")
    return watched_are_up(kube, plan, pod)
