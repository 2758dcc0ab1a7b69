"""Where each pod that has no node could go."""

from sreagent.analysis.kube.events import last_message
from sreagent.analysis.kube.inventory import by_name, dig
from sreagent.analysis.kube.neighbours import Occupancy
from sreagent.analysis.kube.pods import claim_names, condition, is_live, node_of
from sreagent.analysis.kube.problems import Suspect, suspects
from sreagent.analysis.kube.scheduler import Placement, place
from sreagent.analysis.kube.statefulsets import is_superseded
from sreagent.analysis.view import View
from sreagent.contracts.outlines import Outline
from sreagent.contracts.reading import KubeObject


def unscheduled(view: View, namespace: str) -> list[Suspect]:
    """A pod with a scheduling gate is held back on purpose."""
    return [
        suspect
        for suspect in suspects(view, namespace)
        if is_live(suspect.pod)
        and not node_of(suspect.pod)
        and not dig(suspect.pod, "spec", "schedulingGates")
        and not is_superseded(suspect.workload, suspect.pod)
    ]


def scheduler_message(suspect: Suspect) -> str:
    """Without the part about preemption, which repeats the counts in other words."""
    message = condition(suspect.pod, "PodScheduled").get("message") or last_message(
        suspect.events, "FailedScheduling"
    )
    return str(message).partition(" preemption: ")[0]


def was_considered(suspect: Suspect) -> bool:
    """A scheduler that turns a pod down says so at once."""
    return bool(condition(suspect.pod, "PodScheduled") or scheduler_message(suspect))


def placements(view: View, namespace: str) -> list[tuple[Suspect, Placement | None]]:
    """The placement is None when the nodes cannot be listed."""
    return view.derived(_placements, namespace)


def occupancy(view: View) -> Occupancy:
    """Lists the pods of the whole cluster, or for a confined user those of the alert's namespaces."""
    return view.derived(_occupancy)


def _placements(view: View, namespace: str) -> list[tuple[Suspect, Placement | None]]:
    waiting = unscheduled(view, namespace)
    nodes = list((by_name(view, "nodes") or {}).values()) if waiting else []
    if not nodes:
        return [(suspect, None) for suspect in waiting]
    return [
        (suspect, place(suspect.pod, nodes, _volume_terms(view, suspect), lambda: occupancy(view)))
        for suspect in waiting
    ]


def _occupancy(view: View) -> Occupancy:
    pods = view.outlines("pods", "", Outline.PLACEMENT)
    if pods is None:
        pods = [pod for namespace in view.target.namespaces for pod in view.objects("pods", namespace) or []]
    return Occupancy(view.objects("nodes") or [], pods)


def _volume_terms(view: View, suspect: Suspect) -> dict[str, list[KubeObject]]:
    """The node affinity of each volume that the pod's claims are bound to."""
    terms = {}
    for name in claim_names(suspect.pod):
        claims = by_name(view, "persistentvolumeclaims", suspect.workload.namespace)
        if bound := dig(claims, name, "spec", "volumeName"):
            volume = dig(by_name(view, "persistentvolumes"), bound)
            terms[bound] = dig(volume, "spec", "nodeAffinity", "required", "nodeSelectorTerms", default=[])
    return terms
