"""Grow or delete a PersistentVolumeClaim."""

import copy
import re

from sreagent.analysis.findings import listing
from sreagent.analysis.kube.inventory import dig, name_of
from sreagent.analysis.kube.pods import claim_names, condition, is_live, is_true, node_of
from sreagent.analysis.kube.quantity import parse_quantity
from sreagent.contracts.errors import Refused
from sreagent.contracts.operation import Ref
from sreagent.contracts.reading import KubeObject
from sreagent.operations.kube import Kube, command_on, is_terminating, ref_of, uid_of
from sreagent.operations.ownership import helm_release_of
from sreagent.operations.plan import ChangePlan, Domain, GoalState, Progress, Request
from sreagent.operations.steps import Delete, Patch, spec_of
from sreagent.operations.workflows.amounts import amount
from sreagent.sources.errors import SourceError


def grow_volume(kube: Kube, request: Request) -> ChangePlan:
    ref = request.target
    claim = kube.require(ref)
    before, capacity = spec_of(claim), dig(claim, "status", "capacity", "storage")
    if is_terminating(claim) or not capacity:
        raise Refused(f"{ref} is not bound to a volume, or is being deleted")
    if parse_quantity(_requested(claim)) > parse_quantity(capacity):
        raise Refused(f"{ref} is already growing from {capacity} to {_requested(claim)}")
    size = amount("storage", request.parameters["size"], capacity)
    if parse_quantity(size) <= parse_quantity(capacity):
        raise Refused(f"{ref} already has {capacity}, and a volume cannot shrink")
    if release := helm_release_of(claim["metadata"]):
        raise Refused(
            f"{ref} belongs to the Helm release {release}, whose next upgrade would fail to shrink it again; "
            f"set the size to {size} in the release's values, and upgrade it"
        )
    wanted = copy.deepcopy(before)
    wanted["resources"]["requests"]["storage"] = size
    return ChangePlan(
        f"Grow {ref} from {capacity} to {size}",
        (Patch(ref, uid_of(claim), before, wanted, wanted, reversible=False),),
        Domain((ref,)),
        goal=f"the claim's capacity is {size}",
        touches=(
            f"PersistentVolume {before['volumeName']}",
            *(f"Pod {name_of(pod)}" for pod in _users(kube, ref)),
        ),
        objections=("It can never shrink again, and whatever fills it goes on.", *_peers(kube, claim)),
        filled={"size": size},
        declared=claim["metadata"],
    )


def has_grown(kube: Kube, plan: ChangePlan, claim: KubeObject) -> Progress:
    name, capacity = name_of(claim), dig(claim, "status", "capacity", "storage")
    if parse_quantity(capacity) >= parse_quantity(_requested(claim)):
        return Progress(GoalState.REACHED, f"{name} has {capacity}")
    error = condition(claim, "ControllerResizeError") or condition(claim, "NodeResizeError")
    text = f"{name} still has {capacity}" + (f": {error.get('message', error['type'])}" if error else "")
    if dig(claim, "status", "allocatedResourceStatuses", "storage", default="").endswith("Infeasible"):
        return Progress(GoalState.DEFEATED, text)
    if is_true(claim, "FileSystemResizePending") and not any(map(is_live, _users(kube, ref_of(claim)))):
        return Progress(GoalState.UNPROVABLE, f"the file system of {name} grows when a pod next mounts it")
    return Progress(GoalState.WAITING, text)


def delete_claim(kube: Kube, request: Request) -> ChangePlan:
    ref = request.target
    claim = kube.require(ref)
    if is_terminating(claim):
        raise Refused(f"{ref} is already being deleted")
    users = _users(kube, ref)
    if mounted := [name_of(pod) for pod in users if node_of(pod)]:
        raise Refused(f"{ref} is in use by {listing(mounted)}; scale its workload to zero first")
    volume = dig(claim, "spec", "volumeName", default="")
    return ChangePlan(
        f"Delete {ref}",
        (Delete.of(ref, claim),),
        Domain((ref,)),
        goal="the claim is gone",
        touches=(*[f"PersistentVolume {volume}"] * bool(volume), *(f"Pod {name_of(pod)}" for pod in users)),
        objections=(_fate(kube, volume),) if volume else (),
        by_hand=(command_on(ref, "delete"),),
        declared=claim["metadata"],
    )


def is_gone(kube: Kube, plan: ChangePlan, claim: KubeObject) -> Progress:
    [step] = plan.steps
    if claim and uid_of(claim) == step.uid:
        held = listing(dig(claim, "metadata", "finalizers", default=[]))
        return Progress(GoalState.WAITING, f"{step.ref.name} waits for {held}")
    return Progress(GoalState.REACHED, f"{step.ref.name} is gone")


def _requested(claim: KubeObject) -> str:
    return str(claim["spec"]["resources"]["requests"]["storage"])


def _users(kube: Kube, ref: Ref) -> list[KubeObject]:
    return [pod for pod in kube.items("pods", ref.namespace) if ref.name in claim_names(pod)]


def _peers(kube: Kube, claim: KubeObject) -> tuple[str, ...]:
    """A StatefulSet numbers its claims, and they tend to fill together."""
    ref = ref_of(claim)
    numbered = re.compile(rf"{re.escape(ref.name.rpartition('-')[0])}-\d+")
    names = [name_of(one) for one in kube.items("persistentvolumeclaims", ref.namespace)]
    peers = [name for name in names if name != ref.name and numbered.fullmatch(name)]
    return (f"The other replicas' claims keep their size: {listing(peers)}.",) if peers else ()


def _fate(kube: Kube, volume: str) -> str:
    try:
        policy = dig(kube.get(Ref("PersistentVolume", volume)), "spec", "persistentVolumeReclaimPolicy")
    except SourceError as error:
        return f"The data in {volume} may be destroyed; {error}."
    if policy == "Retain":
        return f"{volume} keeps its data, but no claim can use it until a person releases it."
    return f"The data in {volume} is destroyed for good. Take a snapshot first."
