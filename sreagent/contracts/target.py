"""Where and when an investigation looks."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from sreagent.contracts.record import record


class Scope(StrEnum):
    WORKLOAD = "workload"
    NODE = "node"
    NAMESPACE = "namespace"


@dataclass(frozen=True, order=True)
class Subject:
    """What a finding is about. A workload is named by its controller, never by a pod."""

    scope: Scope
    name: str
    namespace: str = ""

    @classmethod
    def workload(cls, namespace: str, name: str) -> "Subject":
        return cls(Scope.WORKLOAD, name, namespace)

    @classmethod
    def node(cls, name: str) -> "Subject":
        return cls(Scope.NODE, name)

    @classmethod
    def of_namespace(cls, name: str) -> "Subject":
        return cls(Scope.NAMESPACE, name, name)

    def __str__(self) -> str:
        if self.scope is Scope.WORKLOAD:
            return f"{self.namespace}/{self.name}" if self.namespace else self.name
        return f"{self.scope} {self.name}"


@record
class Window:
    start: datetime
    end: datetime
    # True when the end lies in the past, so that whatever happened later must stay unseen.
    closed: bool = False


@record
class Target:
    context: str
    # Ends at "now": the capture time in a replay, `--at` if given.
    window: Window
    namespaces: tuple[str, ...] = ()
    # Namespaces that hold something the alert's namespaces call.
    related_namespaces: tuple[str, ...] = ()
    # The objects that the alert names. Empty for an alert about a whole namespace.
    focus: tuple[Subject, ...] = ()
    # How the scope was inferred, when the alert did not state it.
    inferred: str = ""
    # Namespaces that the alert's namespaces depend on, and that the service catalog keeps closed.
    closed_namespaces: tuple[str, ...] = ()
    # Nothing in the alert points to these namespaces, so being in one is no path to the alert.
    swept: bool = False
    # The scope rests on a part of the alert's name or a similar word, which may be a coincidence.
    guessed: bool = False
    # An earlier incident here was over by then, so what was logged before belongs to that one.
    recovered_at: datetime | None = None
    # Of such incidents, from the first sign to the recovery. They are neither the baseline nor the onset.
    past_outages: tuple[Window, ...] = ()

    def focus_of(self, scope: Scope) -> list[Subject]:
        return [subject for subject in self.focus if subject.scope is scope]

    @property
    def own_and_related(self) -> tuple[str, ...]:
        return (*self.namespaces, *self.related_namespaces)
