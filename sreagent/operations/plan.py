"""What a workflow is given, and what it gives back."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from enum import Enum, auto

from sreagent.contracts.change import ConfigVersion
from sreagent.contracts.operation import Parameters, Ref
from sreagent.contracts.reading import KubeObject
from sreagent.operations.kube import Command, Kube
from sreagent.operations.steps import Fenced, Patch, Step


def lease_namespace(ref: Ref) -> str:
    return ref.namespace or "kube-system"


@dataclass(frozen=True)
class Request:
    workflow: str
    target: Ref
    parameters: Parameters
    # When it was proposed. Planning again must give the same steps, so workflows read no clock.
    at: datetime
    # For a ConfigMap, what triages and patrols saw of it, oldest first.
    seen: tuple[ConfigVersion, ...] = ()


@dataclass(frozen=True)
class Domain:
    """What an operation locks. Two may share an ancestor, as long as neither holds it."""

    holds: tuple[Ref, ...]
    under: tuple[Ref, ...] = ()
    # Further namespaces in which the lock must be seen: those of a node's pods or a release's workloads.
    reaches: tuple[str, ...] = ()

    @property
    def namespaces(self) -> list[str]:
        """Where its Leases go."""
        return sorted({lease_namespace(self.holds[0]), *self.reaches})

    def conflicts_with(self, other: "Domain") -> bool:
        return bool({*self.holds} & {*other.holds, *other.under} or {*self.under} & {*other.holds})


@dataclass(frozen=True)
class ChangePlan:
    """Its specs may hold secrets, so it is stored encrypted."""

    intent: str
    # The first is on the target, and is the one that compensation takes back.
    steps: tuple[Step, ...]
    domain: Domain
    goal: str
    touches: tuple[str, ...] = ()
    objections: tuple[str, ...] = ()
    # Parameters that the workflow chose itself, such as the revision.
    filled: Parameters = field(default_factory=dict)
    # A plainer way for a person to do the same.
    by_hand: tuple[Command, ...] = ()
    # Given only where no dry run can show it.
    diff: tuple[str, ...] = ()
    # The workloads that must come up, where the target is not one itself.
    watched: tuple[Ref, ...] = ()
    # The metadata of an object that a GitOps controller would put back.
    declared: KubeObject = field(default_factory=dict)
    # Why a person must run it, on any cluster.
    for_person: str = ""
    # The first step as a pipe from the cluster, for when its command would have to be masked.
    piped: Command | None = None

    @property
    def applied_by_others(self) -> tuple[Ref, ...]:
        """The objects on which the ownership of the changed fields is given up afterwards."""
        return tuple(step.ref for step in self.steps if isinstance(step, Patch) and step.releases_fields)

    @property
    def fenced(self) -> tuple[Ref, ...]:
        """The objects whose writes carry a resourceVersion."""
        return tuple(step.ref for step in self.steps if isinstance(step, Fenced))


class GoalState(Enum):
    REACHED = auto()
    WAITING = auto()
    # Waiting will not help.
    DEFEATED = auto()
    # Only a person can tell.
    UNPROVABLE = auto()


@dataclass(frozen=True)
class Progress:
    state: GoalState
    text: str


@dataclass(frozen=True)
class Workflow:
    # Checks the preconditions, and raises Refused with the right way if one fails.
    prepare: Callable[[Kube, Request], ChangePlan]
    # The postcondition. It also gets the target as just read.
    goal: Callable[[Kube, ChangePlan, KubeObject], Progress]
    # False where a goal that is reached cannot slip away again.
    must_hold: bool = True


@dataclass(frozen=True)
class Diagnostic:
    prepare: Callable[[Kube, Request], ChangePlan]
    # All that a report or a model ever sees of the output.
    summarize: Callable[[str], str]
