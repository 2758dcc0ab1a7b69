"""What changes and diagnostics share: the lock, the last check before starting, and obeying a stop."""

import socket
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from datetime import datetime, timedelta

from sreagent.contracts.clock import utc_now
from sreagent.contracts.errors import Refused, UsageError
from sreagent.contracts.operation import UNDER_WAY, Operation, State
from sreagent.gateway.grant import Grant
from sreagent.operations.context import OperationContext
from sreagent.operations.effects import spec_writers
from sreagent.operations.journal import Overruled
from sreagent.operations.kube import Kube
from sreagent.operations.leases import Busy, LeaseClaim, Lock
from sreagent.operations.load import load_of
from sreagent.operations.machines import machine_of
from sreagent.operations.parameters import actions, checked_call
from sreagent.operations.plan import ChangePlan
from sreagent.operations.steps import Effect, Patch, fingerprint
from sreagent.policy.registry import Caller


class Run(ABC):
    poll_seconds = 1.0

    def __init__(self, site: OperationContext, kube: Kube, operation: Operation, plan: ChangePlan) -> None:
        self.journal, self.kube, self.plan = site.journal, kube, plan
        self.id, self.action = operation.id, actions()[operation.workflow]
        self.mask = site.journal.masker(operation.incident)
        self._digest = operation.review.digest
        self._authority = site.authority(operation.incident, kube.environment)
        first = plan.steps[0]
        claim = LeaseClaim(
            operation.id,
            fingerprint([socket.gethostname(), str(site.home)]),
            site.journal.by,
            operation.review.intent,
            plan.domain,
            operation.diagnostic,
            plan.fenced,
            *((fingerprint(first.before), first.ignored) if isinstance(first, Patch) else ("", ())),
        )
        self.lock = Lock(kube, claim, self._has_ended)

    @abstractmethod
    def execute(self) -> None:
        """From the running state to an end."""

    @abstractmethod
    def reconcile(self) -> None:
        """From wherever a process that died left it, to an end."""

    @property
    def operation(self) -> Operation:
        """Read anew each time: another process may have stopped it."""
        return self.journal.store.get(self.id)

    def start(self) -> Operation:
        self.lock.take()
        try:
            self._begin()
        except BaseException:
            self.lock.release()
            raise
        return self._finish(self.execute)

    def resume(self) -> Operation:
        try:
            self.lock.take()
        except Busy:
            # Looking needs no lock, and without one it writes nothing more.
            self.journal.note(self.id, "another operation now holds its lock")
        if self.operation.state is machine_of(self.operation).running:
            self.journal.move(self.id, State.VERIFYING, "its executor ended before it had an answer")
        return self._finish(self.reconcile)

    def halted(self) -> str:
        """Why nothing more may be sent; empty if it may."""
        operation = self.operation
        if operation.state not in UNDER_WAY:
            raise Overruled(f"{self.id} is {operation.state}")
        if revoked := self._authority.revocations.covering(operation.incident, self.action.id):
            return f"{revoked.by} revoked {revoked.scope}"
        try:
            self._authority.policy.require_not_denied(self.action, operation.target.namespace)
        except Refused as refusal:
            return str(refusal)
        return f"{operation.stopped_by} stopped it" if operation.stopped_by else ""

    def wait_out(self, since: datetime | None, seconds: float) -> None:
        """Where the API server cannot refuse a late request, only time shows that it is over."""
        while since and utc_now() < since + timedelta(seconds=seconds):
            self.pause()

    def pause(self) -> None:
        self.lock.keep()
        time.sleep(self.poll_seconds)

    def _begin(self) -> None:
        first, journal = self.plan.steps[0], self.journal
        for note in self.lock.notes:
            journal.note(self.id, note)
        current = first.read(self.kube)
        if first.effect(current) is not Effect.UNTOUCHED:
            journal.move(self.id, State.PENDING_APPROVAL, "its target changed before it began", approvals=())
            raise Refused(f"{first.ref} has just changed, so nothing ran; `sreagent approve {self.id}` again")
        # Again, since the wait for the lock may have been long.
        load = load_of(self.kube, self.action, self.plan)
        with journal.together():
            operation = self.operation
            if not operation.is_open:
                raise Overruled(f"{self.id} became {operation.state} meanwhile, so nothing ran")
            if operation.review.digest != self._digest:
                raise Overruled(f"{self.id} was planned again meanwhile, so nothing ran")
            call = checked_call(operation.workflow, operation.target, operation.parameters)
            approvers = len(operation.approvers(utc_now()))
            self._authority.authorize(self.action.id, call, Grant(Caller.PERSON), approvers, load)
            journal.keep_plan(self.id, self.plan)
            journal.move(
                self.id,
                machine_of(operation).running,
                f"attempt {operation.attempt + 1}",
                attempt=operation.attempt + 1,
                epoch=self.lock.epoch,
                started_at=utc_now(),
                spec_writers=spec_writers(current),
                stopped_by="",
                outcome="",
            )

    def _finish(self, work: Callable[[], None]) -> Operation:
        """After any other error the Lease stays, so that the next holder fences this one off."""
        try:
            work()
        except Overruled:
            return self.operation
        self.lock.release()
        return self.operation

    def _has_ended(self, operation_id: str) -> bool:
        """One that was taken over may have left Helm or a command in a container running."""
        try:
            operation = self.journal.store.get(operation_id)
        except UsageError:
            return False
        return not operation.is_open and operation.state is not State.MANUAL
