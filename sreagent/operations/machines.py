"""The two state machines. Beyond their rows, a person can take over from any state that is not final."""

from collections.abc import Mapping
from dataclasses import dataclass

from sreagent.contracts.operation import Operation, State


@dataclass(frozen=True)
class Machine:
    # Its names for "may start" and "has started".
    approved: State
    running: State
    # A state without a row is final.
    rows: Mapping[State, tuple[State, ...]]

    def allows(self, present: State, following: State) -> bool:
        return present in self.rows and following in (*self.rows[present], State.MANUAL)


CHANGE = Machine(
    State.APPROVED,
    State.EXECUTING,
    {
        State.PENDING_APPROVAL: (State.APPROVED, State.REJECTED),
        State.APPROVED: (State.PENDING_APPROVAL, State.EXECUTING, State.MANUAL),
        State.EXECUTING: (State.VERIFYING,),
        State.VERIFYING: (State.SUCCEEDED, State.FAILED, State.COMPENSATING, State.MANUAL),
        State.FAILED: (State.APPROVED, State.MANUAL),
        State.COMPENSATING: (State.COMPENSATED, State.MANUAL),
        State.COMPENSATED: (State.MANUAL,),
    },
)

DIAGNOSTIC = Machine(
    State.AUTHORIZED,
    State.RUNNING,
    {
        State.PENDING_APPROVAL: (State.AUTHORIZED, State.REJECTED),
        State.AUTHORIZED: (State.PENDING_APPROVAL, State.RUNNING, State.REJECTED, State.MANUAL),
        State.RUNNING: (State.VERIFYING,),
        State.VERIFYING: (State.DONE, State.FAILED, State.STOPPED, State.MANUAL),
        State.FAILED: (State.AUTHORIZED,),
    },
)


def machine_of(operation: Operation) -> Machine:
    return DIAGNOSTIC if operation.diagnostic else CHANGE
