"""Verify, stop and take over: what a person can do to an operation in any state."""

from contextlib import suppress

from sreagent.contracts.clock import utc_now
from sreagent.contracts.errors import Refused, SreagentError
from sreagent.contracts.operation import NOT_STARTED, UNDER_WAY, Operation, State
from sreagent.gateway.scrub import scrub
from sreagent.operations.change import ChangeRun
from sreagent.operations.context import OperationContext
from sreagent.operations.diagnostic import DiagnosticRun
from sreagent.operations.effects import other_write, remaining
from sreagent.operations.journal import Overruled
from sreagent.operations.kube import Kube
from sreagent.operations.leases import Busy
from sreagent.operations.machines import machine_of
from sreagent.operations.ownership import release_fields, unreleased_fields
from sreagent.operations.plan import ChangePlan, GoalState
from sreagent.operations.run import Run
from sreagent.operations.steps import Effect

# A person may have run its command.
_NEVER_RAN = "sreagent never ran it"
# Until it has been fenced off, which taking it over again makes up for.
_NOT_KNOWN = "What it has done is not known"


def run_of(site: OperationContext, kube: Kube, operation: Operation, plan: ChangePlan) -> Run:
    return (DiagnosticRun if operation.diagnostic else ChangeRun)(site, kube, operation, plan)


def resumed(site: OperationContext, operation: Operation) -> Operation:
    """Call it with the operation's turn, which shows that its former process is gone."""
    run = _run(site, operation)
    return _follow_person(site, run) if isinstance(run, ChangeRun) and operation.by_hand else run.resume()


def verify(site: OperationContext, operation_id: str) -> Operation:
    """Brings one that was interrupted, or run by hand, to its end. One that has ended is looked at again."""
    journal = site.journal
    with journal.turn(operation_id) as mine:
        operation = journal.store.get(operation_id)
        if not mine:
            return operation
        if operation.state in UNDER_WAY:
            return resumed(site, operation)
        ran = operation.state in (State.SUCCEEDED, State.MANUAL) and operation.started_at
        if operation.diagnostic or not (operation.is_open or ran):
            return operation
        change = ChangeRun(site, site.kube_of(operation), operation, journal.plan(operation_id))
        if ran:
            progress = change.progress()
            holds = progress.state is GoalState.REACHED
            note = f"The goal {'holds' if holds else 'does not hold'} now: {progress.text}"
            return journal.note(operation_id, note, lapsed=not holds)
        return _follow_person(site, change)


def withdraw(site: OperationContext, operation_id: str, why: str) -> Operation:
    """Rejects one that has not started, whether or not it was approved."""
    journal = site.journal
    with journal.together():
        if journal.store.get(operation_id).state is State.APPROVED:
            journal.move(operation_id, State.PENDING_APPROVAL, "its approval is withdrawn")
        return journal.move(operation_id, State.REJECTED, why, approvals=())


def stop(site: OperationContext, operation_id: str, why: str) -> Operation:
    """Nothing more is sent, not even the way back. What was sent is then verified."""
    journal = site.journal
    with journal.together():
        operation = journal.store.get(operation_id)
        if operation.state in NOT_STARTED:
            return withdraw(site, operation_id, why)
        if operation.state not in UNDER_WAY:
            return operation
        journal.note(operation_id, why, stopped_by=journal.by)
    with journal.turn(operation_id, outwait=True) as mine:
        operation = journal.store.get(operation_id)
        if operation.state not in UNDER_WAY:
            return operation
        if mine:
            return resumed(site, operation)
        # Its executor is frozen, perhaps with its last check behind it.
        _run(site, operation).lock.fence()
        return operation


def take_over(site: OperationContext, operation_id: str, why: str) -> Operation:
    """It is the person's at once, even with the cluster down. Then its executor is fenced off."""
    journal = site.journal
    with journal.together():
        operation = journal.store.get(operation_id)
        if operation.state in UNDER_WAY:
            journal.move(operation_id, State.MANUAL, why, outcome=_NOT_KNOWN)
        elif machine_of(operation).allows(operation.state, State.MANUAL):
            return journal.move(operation_id, State.MANUAL, why, outcome=operation.outcome or _NEVER_RAN)
        elif operation.outcome != _NOT_KNOWN:
            return operation
    if operation.diagnostic:
        return journal.note(operation_id, "its command ends at its own time limit, at the latest")
    try:
        run, caveat = _run(site, operation), ""
        if run.plan.fenced and not operation.by_hand:
            run.lock.fence()
            release_fields(run.kube, run.plan)
            with suppress(Busy):
                run.lock.take()
                run.lock.release()
        elif not operation.by_hand:
            # Its Lease stays until it lapses.
            caveat = " Its request cannot be fenced off: if it has begun, it may yet take effect."
        left = remaining(run.kube, run.plan, run.mask) + caveat
    except SreagentError as error:
        return journal.note(operation_id, f"take it over again to fence it off and look: {error}")
    return journal.note(operation_id, left, outcome=left)


def _run(site: OperationContext, operation: Operation) -> Run:
    return run_of(site, site.kube_of(operation), operation, site.journal.plan(operation.id))


def _follow_person(site: OperationContext, change: ChangeRun) -> Operation:
    """Moves the state along with a change that was made outside sreagent."""
    journal, operation = site.journal, change.operation
    if operation.state in NOT_STARTED:
        first = change.plan.steps[0]
        current = first.read(change.kube)
        if (effect := first.effect(current)) is Effect.UNTOUCHED:
            raise Refused(f"{operation.target} has not been changed yet, so there is nothing to verify")
        if effect is Effect.OVERTAKEN:
            instead = scrub(other_write(first, current, change.mask))
            raise Refused(
                f"the change of {operation.id} has not been made: {instead}; "
                f"`sreagent preview {operation.id}` plans it again"
            )
        if left := unreleased_fields(change.kube, change.plan):
            raise Refused(f"the change is made, but one command remains. {left}")
        with journal.together():
            if operation.state is State.PENDING_APPROVAL:
                journal.move(
                    operation.id, State.APPROVED, "it was made outside sreagent, with no approval here"
                )
            journal.move(operation.id, State.EXECUTING, "run by hand", by_hand=True, started_at=utc_now())
            journal.move(operation.id, State.VERIFYING, "its target has changed")
    with suppress(Overruled):
        change.verify_by_hand()
    return change.operation
