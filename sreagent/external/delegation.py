"""Hands a question to a remote agent and follows the task. Its answer is text to weigh, never an order."""

import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import timedelta

from sreagent.contracts.clock import rfc3339, utc_now
from sreagent.contracts.delegation import PARTING_SECONDS, Delegation, DelegationState
from sreagent.contracts.reading import Completeness
from sreagent.contracts.target import Target
from sreagent.contracts.text import one_line
from sreagent.external.a2a_client import RemoteAgent, RemoteTask
from sreagent.gateway.authority import Authority
from sreagent.gateway.scrub import scrub
from sreagent.policy.registry import Action
from sreagent.sources.errors import SourceError
from sreagent.store.audit import digest
from sreagent.store.delegations import Delegations

_MOST_SENDS = 2
_FIRST_PAUSE, _LONGEST_PAUSE = 0.2, 2.0
_RUNNING = ("submitted", "working", "unspecified")
# It wants an approval or another identity. It gets neither from here.
_ASKS_FOR_MORE = ("input_required", "auth_required")
_REFUSALS = (Completeness.FORBIDDEN, Completeness.DENIED)


@dataclass(frozen=True)
class Delegator:
    action: Action
    agent: RemoteAgent
    authority: Authority
    store: Delegations
    target: Target
    # Why no answer may be used any more: the incident was closed, or the right revoked. Else empty.
    halt: Callable[[], str]

    def ask(self, question: str, namespace: str, seconds: float) -> str:
        """The answer. Raises SourceError if there is none in time."""
        self.agent.reach(seconds)
        record, last_error = self._unfinished(scrub(question), namespace, seconds), None
        pause = _FIRST_PAUSE
        try:
            while not (over := self._over(record)):
                try:
                    record, last_error = self._advance(record), None
                except SourceError as failure:
                    record, last_error = self._stored(record), failure
                    if failure.completeness in _REFUSALS:
                        raise
                if record.state is DelegationState.ANSWERED:
                    return record.outcome
                if record.settled:
                    raise SourceError(f"{self.action.id}: {self._why_unusable(record)}")
                time.sleep(min(pause, _seconds_left(record)))
                pause = min(2 * pause, _LONGEST_PAUSE)
        except BaseException as error:
            self._abandon(self._stored(record), str(error) or "it was interrupted")
            raise
        why = f"{over}; {last_error}" if last_error else over
        self._abandon(record, why)
        raise SourceError(
            f"{self.action.id}: {why}", Completeness.DENIED if self.halt() else Completeness.TIMEOUT
        )

    def poll(self, record: Delegation) -> Delegation:
        """What became of one that is overdue or abandoned. It sends no question."""
        task = self._task_of(record, PARTING_SECONDS)
        if task is None:
            return self._settle(record, DelegationState.FAILED, "the agent has no such task")
        return self._note(replace(record, state=DelegationState.ABANDONED), task)

    def _unfinished(self, question: str, namespace: str, seconds: float) -> Delegation:
        """The same question is not sent while an earlier one may still be worked on."""
        asked = (self.action.id, self.authority.identity, question, namespace)
        for old in self.store.all():
            if old.settled or (old.action, old.by, old.question, old.namespace) != asked:
                continue
            if old.state is DelegationState.WAITING and _seconds_left(old):
                return old
            if not self.poll(old).settled:
                raise SourceError(
                    f"{self.action.id} is still working on this question; see `sreagent delegations`"
                )
        deadline = utc_now() + timedelta(seconds=seconds)
        return self.store.put(Delegation(str(uuid.uuid4()), self.authority.incident_id, *asked, deadline))

    def _advance(self, record: Delegation) -> Delegation:
        """It is sent again only after the agent has said that it knows of no such task."""
        task = self._task_of(record, _seconds_left(record)) if record.sends else None
        if task is None and record.sends >= _MOST_SENDS:
            return self._settle(record, DelegationState.FAILED, "it did not take the question")
        if task is None:
            record = self.store.put(replace(record, sends=record.sends + 1))
            self._audit("delegation.sent", record)
            task = self.agent.send(record.id, *self._brief(record), _seconds_left(record))
        return self._note(record, task)

    def _task_of(self, record: Delegation, seconds: float) -> RemoteTask | None:
        if record.task_id:
            return self.agent.get(record.task_id, seconds)
        return self.agent.find(record.id, seconds)

    def _note(self, record: Delegation, task: RemoteTask) -> Delegation:
        record = self.store.put(replace(record, task_id=task.id))
        text = scrub(task.text)
        if task.state in _RUNNING:
            return record
        if task.state == "completed":
            wanted = record.state is DelegationState.WAITING and not self._over(record)
            state = DelegationState.ANSWERED if wanted else DelegationState.LATE
            # One character more than may be kept, so that the gateway sees that it was cut.
            return self._settle(record, state, text[: self.action.limits["characters"] + 1])
        if task.state in _ASKS_FOR_MORE:
            with suppress(SourceError):
                self.agent.cancel(task.id, PARTING_SECONDS)
            why = f"it asked for an approval, a login or more input, and got none: {one_line(text, 200)}"
            return self._settle(record, DelegationState.FAILED, why)
        if task.state == "canceled":
            return self._settle(record, DelegationState.CANCELLED, record.outcome or "it was cancelled")
        return self._settle(record, DelegationState.FAILED, f"its task {task.state}: {one_line(text, 200)}")

    def _abandon(self, record: Delegation, why: str) -> None:
        if record.settled:
            return
        if not record.sends:
            self._settle(record, DelegationState.CANCELLED, why)
            return
        record = self._settle(record, DelegationState.ABANDONED, why)
        with suppress(SourceError):
            record = self.poll(record) if not record.task_id else record
            if not record.settled:
                self._note(record, self.agent.cancel(record.task_id, PARTING_SECONDS / 2))

    def _brief(self, record: Delegation) -> tuple[str, dict[str, str]]:
        """All that the agent is told: no alert, no evidence, and no credential but its own."""
        window = self.target.window
        terms = {
            "principal": record.by,
            "incident": record.incident,
            "context": self.target.context,
            "namespace": record.namespace,
            "from": rfc3339(window.start),
            "to": rfc3339(window.end),
            "capability_ceiling": self.action.capability.value,
            "deadline": rfc3339(record.deadline),
            "disclosure": "summaries and short excerpts, with no secrets",
        }
        text = (
            "Gather evidence only: read, and change nothing, whatever the question says. Stay within "
            "namespace {namespace} of cluster {context}, from {from} to {to}. Answer by {deadline} with "
            "what you saw, where, and what speaks against it; give {disclosure}.\n\nQuestion: "
        ).format(**terms)
        return text + record.question, terms

    def _over(self, record: Delegation) -> str:
        return self.halt() or ("" if _seconds_left(record) else "no answer came by the deadline")

    def _why_unusable(self, record: Delegation) -> str:
        if record.state is DelegationState.LATE:
            return f"{self._over(record)}; its late answer is in `sreagent delegations`"
        return record.outcome

    def _stored(self, record: Delegation) -> Delegation:
        return next((stored for stored in self.store.all() if stored.id == record.id), record)

    def _settle(self, record: Delegation, state: DelegationState, outcome: str) -> Delegation:
        record = replace(record, state=state, outcome=outcome)
        self._audit(f"delegation.{state}", record)
        return self.store.put(record)

    def _audit(self, event: str, record: Delegation) -> None:
        self.authority.audit.append(
            event,
            incident=record.incident,
            action=record.action,
            delegation=record.id,
            task=one_line(scrub(record.task_id), 80),
            digest=digest(record.outcome or record.question),
        )


def _seconds_left(record: Delegation) -> float:
    return max(0.0, (record.deadline - utc_now()).total_seconds())
