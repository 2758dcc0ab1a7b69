"""Raise a HorizontalPodAutoscaler's bounds."""

from sreagent.analysis.kube.inventory import controller_of, dig, name_of
from sreagent.analysis.kube.pods import condition, is_true
from sreagent.contracts.errors import Refused, UsageError
from sreagent.contracts.operation import Ref
from sreagent.contracts.reading import KubeObject
from sreagent.operations.kube import Kube, uid_of
from sreagent.operations.plan import ChangePlan, Domain, GoalState, Progress, Request
from sreagent.operations.steps import Patch, spec_of
from sreagent.operations.workflows.amounts import amount
from sreagent.operations.workflows.readiness import watched_are_up
from sreagent.operations.workflows.workload import KINDS

_BOUNDS = {"min": "minReplicas", "max": "maxReplicas"}


def raise_bounds(kube: Kube, request: Request) -> ChangePlan:
    if not request.parameters:
        raise UsageError("name a max or a min")
    ref = request.target
    scaler = kube.require(ref)
    if owner := controller_of(scaler):
        raise Refused(f"the {owner[0]} {owner[1]} owns {ref} and would undo this; change the bounds there")
    before = spec_of(scaler)
    raised: dict[str, int] = {}
    for name, given in request.parameters.items():
        present = before[_BOUNDS[name]]
        raised[name] = bound = int(amount("replicas", given, present))
        if bound <= present:
            raise Refused(f"the {name} of {ref} is already {present}")
    wanted = before | {_BOUNDS[name]: bound for name, bound in raised.items()}
    if wanted["minReplicas"] > wanted["maxReplicas"]:
        raise Refused(f"the min of {ref} would be above its max of {wanted['maxReplicas']}; raise both")
    scaled = Ref(before["scaleTargetRef"]["kind"], before["scaleTargetRef"]["name"], ref.namespace)
    moves = (f"{name} from {before[_BOUNDS[name]]} to {bound}" for name, bound in raised.items())
    return ChangePlan(
        f"Raise the bounds of {ref}: {' and '.join(moves)}",
        (Patch(ref, uid_of(scaler), before, wanted, wanted),),
        Domain((ref, scaled)),
        goal=f"the autoscaler has the replicas that it wants, and the pods of {scaled.name} are ready",
        touches=(f"{scaled.kind} {scaled.name} may grow to {wanted['maxReplicas']} pods",),
        objections=("More pods need room on the nodes, and put more load on whatever they call.",),
        filled=dict(raised),
        watched=(scaled,) if scaled.kind in KINDS else (),
        declared=scaler["metadata"],
    )


def has_room(kube: Kube, plan: ChangePlan, scaler: KubeObject) -> Progress:
    name, spec = name_of(scaler), scaler["spec"]
    if (active := condition(scaler, "ScalingActive")).get("status") == "False":
        return Progress(
            GoalState.UNPROVABLE, f"{name} cannot compute a replica count: {active.get('message', '')}"
        )
    current, desired = (dig(scaler, "status", f"{key}Replicas", default=0) for key in ("current", "desired"))
    held = is_true(scaler, "ScalingLimited") and condition(scaler, "ScalingLimited").get("reason")
    # Its status names no generation, but one that is held below the maximum is from before the change.
    stale = desired < spec["minReplicas"] or (held == "TooManyReplicas" and desired < spec["maxReplicas"])
    if stale:
        return Progress(GoalState.WAITING, f"{name} has not acted on its new bounds yet")
    pods = watched_are_up(kube, plan, scaler)
    if pods.state is not GoalState.REACHED:
        return pods
    if current != desired or held == "ScaleUpLimit":
        return Progress(GoalState.WAITING, f"{name} is going from {current} to {desired} replicas")
    if held == "TooManyReplicas":
        return Progress(GoalState.UNPROVABLE, f"{name} wants more than its new maximum of {desired} too")
    if not plan.watched:
        return Progress(GoalState.UNPROVABLE, f"{name} has {current} replicas, of a kind that is not watched")
    return Progress(
        GoalState.REACHED, f"{name} needs {current} of {spec['maxReplicas']} replicas; {pods.text}"
    )
