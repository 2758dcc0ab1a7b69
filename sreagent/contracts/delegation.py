"""A question handed to a remote agent, and what became of it."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

# For the cancellation, once the wait is over.
PARTING_SECONDS = 5


class DelegationState(StrEnum):
    # Stored before it is sent, so that a crash leaves something to ask about.
    WAITING = "waiting"
    # No one waits any more, and the agent has not said that it stopped.
    ABANDONED = "abandoned"
    ANSWERED = "answered"
    # Answered when no one waited. It is on record here, and is no evidence.
    LATE = "late"
    FAILED = "failed"
    CANCELLED = "cancelled"


@dataclass(frozen=True)
class Delegation:
    id: str
    incident: str
    action: str
    by: str
    question: str
    namespace: str
    deadline: datetime
    state: DelegationState = DelegationState.WAITING
    sends: int = 0
    task_id: str = ""
    # The redacted answer, or why there is none.
    outcome: str = ""

    @property
    def settled(self) -> bool:
        return self.state not in (DelegationState.WAITING, DelegationState.ABANDONED)
