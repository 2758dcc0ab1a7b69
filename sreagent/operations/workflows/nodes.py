"""Cordon, uncordon and drain."""

from dataclasses import replace

from sreagent.analysis.findings import count, listing
from sreagent.analysis.kube.inventory import dig, labels_of, name_of
from sreagent.analysis.kube.pods import is_finished, is_live, is_ready, is_true
from sreagent.analysis.kube.selectors import selects
from sreagent.contracts.errors import Refused
from sreagent.contracts.reading import KubeObject
from sreagent.operations.kube import Command, Kube, annotation, ref_of, uid_of
from sreagent.operations.plan import ChangePlan, Domain, GoalState, Progress, Request
from sreagent.operations.steps import Delete, Patch, spec_of
from sreagent.operations.workflows.pods import has_scratch_data, owner_of
from sreagent.operations.workflows.readiness import watched_are_up
from sreagent.operations.workflows.workload import KINDS

_CORDON_TAINT = "node.kubernetes.io/unschedulable"
# The node controller sets and lifts taints as conditions change.
_IGNORED = ("taints",)


def cordon(kube: Kube, request: Request) -> ChangePlan:
    node = kube.require(request.target)
    if _is_cordoned(node):
        raise Refused(f"{request.target} is already cordoned")
    pods = _pods_on(kube, node)
    plan = _plan(node, pods, "Cordon", "it is closed to new pods")
    return replace(plan, touches=(f"its {count(len(pods), 'pod')} stay",), objections=_last_node(kube, node))


def uncordon(kube: Kube, request: Request) -> ChangePlan:
    node = kube.require(request.target)
    if not _is_cordoned(node):
        raise Refused(f"{request.target} is not cordoned")
    if not is_true(node, "Ready"):
        raise Refused(f"{request.target} is not ready, so it would take no pods; fix the node first")
    plan = _plan(node, _pods_on(kube, node), "Uncordon", "it is ready and open to new pods")
    doubt = "Whoever cordoned it may still be working on it."
    return replace(plan, touches=("pending pods may start on it",), objections=(doubt,))


def drain(kube: Kube, request: Request) -> ChangePlan:
    node = kube.require(request.target)
    pods = _pods_on(kube, node)
    leaving = _evictable(pods)
    if bare := [name_of(pod) for pod in leaving if owner_of(pod).kind == "Pod"]:
        raise Refused(f"nothing would replace {listing(bare)}; move or delete such pods yourself first")
    if not leaving and _is_cordoned(node):
        raise Refused(f"{request.target} is already drained")
    _require_budgets(kube, leaving)
    plan = _plan(node, pods, "Drain", "its pods have left, and their workloads are ready elsewhere")
    owners = sorted({owner_of(pod) for pod in leaving})
    scratch = [name_of(pod) for pod in leaving if has_scratch_data(pod)]
    closing = () if _is_cordoned(node) else plan.steps
    return replace(
        plan,
        steps=(*closing, *(Delete.of(ref_of(pod), pod, evict=True) for pod in leaving)),
        touches=(f"evicts {count(len(leaving), 'pod')}", *map(str, owners)),
        objections=(
            *_last_node(kube, node),
            *[f"{listing(scratch)} lose their emptyDir data."] * bool(scratch),
        ),
        by_hand=(Command(("drain", request.target.name, "--ignore-daemonsets", "--delete-emptydir-data")),),
        # A workload that was broken before says nothing about the drain.
        watched=tuple(
            sorted({owner_of(pod) for pod in leaving if is_ready(pod) and owner_of(pod).kind in KINDS})
        ),
    )


def is_unschedulable(kube: Kube, plan: ChangePlan, node: KubeObject) -> Progress:
    if _is_cordoned(node) and _is_tainted(node):
        return Progress(GoalState.REACHED, f"{name_of(node)} is closed to new pods")
    return Progress(GoalState.WAITING, f"{name_of(node)} is not tainted as unschedulable yet")


def is_schedulable(kube: Kube, plan: ChangePlan, node: KubeObject) -> Progress:
    if not is_true(node, "Ready"):
        return Progress(GoalState.DEFEATED, f"{name_of(node)} is not ready")
    if _is_cordoned(node) or _is_tainted(node):
        return Progress(GoalState.WAITING, f"{name_of(node)} is still tainted as unschedulable")
    return Progress(GoalState.REACHED, f"{name_of(node)} is ready and takes pods")


def is_drained(kube: Kube, plan: ChangePlan, target: KubeObject) -> Progress:
    node = kube.require(plan.domain.holds[0])
    if left := [name_of(pod) for pod in _pods_on(kube, node) if _must_leave(pod)]:
        return Progress(GoalState.WAITING, f"{listing(left)} still on {name_of(node)}")
    progress = watched_are_up(kube, plan, target)
    return replace(progress, text=f"{name_of(node)} is empty; {progress.text}")


def _plan(node: KubeObject, pods: list[KubeObject], verb: str, goal: str) -> ChangePlan:
    ref, before = ref_of(node), spec_of(node, _IGNORED)
    wanted = spec_of(node, (*_IGNORED, "unschedulable")) | (
        {} if verb == "Uncordon" else {"unschedulable": True}
    )
    return ChangePlan(
        f"{verb} {ref}",
        (Patch(ref, uid_of(node), before, wanted, wanted, _IGNORED),),
        Domain((ref,), reaches=tuple(sorted({ref_of(pod).namespace for pod in pods}))),
        goal,
        by_hand=(Command((verb.lower(), ref.name)),),
    )


def _pods_on(kube: Kube, node: KubeObject) -> list[KubeObject]:
    found = kube.items("pods", "", f"--field-selector=spec.nodeName={name_of(node)}")
    return [pod for pod in found if not is_finished(pod)]


def _must_leave(pod: KubeObject) -> bool:
    return owner_of(pod).kind != "DaemonSet" and not annotation(pod, "kubernetes.io/config.mirror")


def _evictable(pods: list[KubeObject]) -> list[KubeObject]:
    return [pod for pod in pods if is_live(pod) and _must_leave(pod)]


def _require_budgets(kube: Kube, pods: list[KubeObject]) -> None:
    for budget in kube.items("poddisruptionbudgets", ""):
        ref = ref_of(budget)
        guarded = [
            name_of(pod)
            for pod in pods
            if ref_of(pod).namespace == ref.namespace
            and is_ready(pod)
            and selects(dig(budget, "spec", "selector"), labels_of(pod))
        ]
        if guarded and not dig(budget, "status", "disruptionsAllowed"):
            raise Refused(f"{ref} allows no eviction of {listing(guarded)}; add a replica elsewhere first")


def _last_node(kube: Kube, node: KubeObject) -> tuple[str, ...]:
    others = (one for one in kube.items("nodes", "") if name_of(one) != name_of(node))
    spare = any(is_true(one, "Ready") and not _is_cordoned(one) for one in others)
    return () if spare else ("No other node is ready and open to pods.",)


def _is_cordoned(node: KubeObject) -> bool:
    return bool(dig(node, "spec", "unschedulable"))


def _is_tainted(node: KubeObject) -> bool:
    return any(taint["key"] == _CORDON_TAINT for taint in dig(node, "spec", "taints", default=[]))
