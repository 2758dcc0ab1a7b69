"""Carries out a change: sends each step at most once, reads what happened, and proves the goal."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto

from sreagent.analysis.findings import listing
from sreagent.contracts.clock import utc_now
from sreagent.contracts.operation import State
from sreagent.operations.effects import effects_of, other_write, remaining, spec_writers
from sreagent.operations.kube import WRITE_SECONDS, says, version_of, was_rejected
from sreagent.operations.ownership import release_fields, unreleased_fields
from sreagent.operations.plan import GoalState, Progress
from sreagent.operations.run import Run
from sreagent.operations.steps import Create, Effect, Fenced, Step
from sreagent.operations.workflows import WORKFLOWS
from sreagent.sources.errors import SourceError
from sreagent.sources.kubectl import error_of
from sreagent.sources.process import Result

# A controller that writes a status makes a conflict too, and then nothing was applied.
_CONFLICTS = 10
# The pauses, in polls, before each further try while the API server answers 429.
_BACK_OFF = (1, 2, 4)
# The same for an eviction that a disruption budget holds back, which is tried until patience ends.
_EVICTION_PAUSE = 5
# However much progress there seems to be, watching ends after this many times the patience.
_LONGEST_WATCH = 6


class WriteStatus(Enum):
    ACCEPTED = auto()
    # Turned down, or never sent.
    NO_EFFECT = auto()
    LOST = auto()


@dataclass(frozen=True)
class WriteResult:
    status: WriteStatus
    text: str = ""


class ChangeRun(Run):
    def execute(self) -> None:
        for step in self.plan.steps:
            if (reply := self._send(step)).status is not WriteStatus.ACCEPTED:
                break
        accepted = reply.status is WriteStatus.ACCEPTED or step is not self.plan.steps[0]
        note = reply.text or "the API server accepted it"
        self.journal.move(self.id, State.VERIFYING, note, accepted=accepted)
        if reply.status is WriteStatus.NO_EFFECT and not accepted:
            self._end(State.FAILED, f"Nothing was changed: {reply.text}")
        else:
            self._settle(reply)

    def reconcile(self) -> None:
        if self.operation.state is State.COMPENSATING:
            self._compensate(resumed=True)
        else:
            self._settle(WriteResult(WriteStatus.LOST, "its executor ended"))

    def verify_by_hand(self) -> None:
        self._settle(WriteResult(WriteStatus.ACCEPTED))

    def progress(self) -> Progress:
        """How the goal stands at this moment."""
        first = self.plan.steps[0]
        current = first.read(self.kube)
        if (effect := first.effect(current)) is Effect.UNTOUCHED:
            return Progress(GoalState.UNPROVABLE, f"{first.ref} is as it was before the change")
        if effect is Effect.OVERTAKEN:
            return Progress(GoalState.UNPROVABLE, other_write(first, current, self.mask))
        progress = WORKFLOWS[self.operation.workflow].goal(self.kube, self.plan, current or {})
        if progress.state is GoalState.REACHED and (left := unreleased_fields(self.kube, self.plan)):
            return Progress(GoalState.UNPROVABLE, f"{progress.text}. {left}")
        return progress

    def _send(self, step: Step) -> WriteResult:
        sent, conflicts, refusal = False, 0, ""
        deadline = time.monotonic() + self.action.limits["patience_seconds"]
        back_off = iter(_BACK_OFF)
        while True:
            try:
                # The order matters: the version is read while the lock is known to be held.
                current = step.read(self.kube)
                held = self.lock.renew(step.ref)
                self.lock.keep()
            except SourceError as error:
                return WriteResult(WriteStatus.LOST if sent else WriteStatus.NO_EFFECT, str(error))
            effect = step.effect(current)
            if effect is Effect.APPLIED and sent and held:
                # kubectl or a proxy may send a request twice, and tell only how the second fared.
                return WriteResult(WriteStatus.ACCEPTED, "the API server said no, yet the change stands")
            if why := self.halted() or ("" if held else "it has lost its lock to another operation"):
                return WriteResult(WriteStatus.NO_EFFECT, why)
            if effect is Effect.APPLIED and step is not self.plan.steps[0]:
                return WriteResult(WriteStatus.ACCEPTED)
            if effect is not Effect.UNTOUCHED or current is None:
                return WriteResult(WriteStatus.NO_EFFECT, other_write(step, current, self.mask))
            if refusal:
                return WriteResult(WriteStatus.NO_EFFECT, refusal)
            # Nothing is sent that the audit log has not taken.
            self.journal.audit.append(
                "operation.sending", operation=self.id, incident=self.operation.incident, target=str(step.ref)
            )
            result = self.kube.run(step.command(version_of(current) if isinstance(step, Fenced) else ""))
            if result.ok:
                return WriteResult(WriteStatus.ACCEPTED)
            if not (isinstance(step, Fenced | Create) and was_rejected(result)):
                return WriteResult(WriteStatus.LOST, f"no clear answer came: {error_of(result)}")
            sent, conflicts = True, conflicts + says(result, "Conflict")
            if says(result, "TooManyRequests"):
                again = self._wait_to_retry(step, result, back_off, deadline)
            else:
                again = says(result, "Conflict") and conflicts <= _CONFLICTS
            refusal = "" if again else f"the API server refused it: {error_of(result)}"

    def _wait_to_retry(self, step: Step, result: Result, back_off: Iterator[int], deadline: float) -> bool:
        """After a 429. False if it is time to give up."""
        if "disruption budget" in result.stderr:
            # The budget lets the next pod go once the last one's replacement is up.
            polls = _EVICTION_PAUSE if time.monotonic() < deadline else 0
            why = f"a disruption budget holds {step.ref} back; waiting"
        else:
            polls = next(back_off, 0)
            why = f"the API server is overloaded (429); trying again in {polls} s"
        if polls and self.operation.note != why:
            self.journal.note(self.id, why)
        for _ in range(polls):
            self.pause()
        return polls > 0

    def _settle(self, reply: WriteResult) -> None:
        effects = effects_of(self.kube, self.plan)
        if reply.status is WriteStatus.LOST and Effect.UNTOUCHED in effects:
            self._rule_out_late_writes()
            effects = effects_of(self.kube, self.plan)
        if not self.operation.by_hand:
            release_fields(self.kube, self.plan)
        if set(effects) == {Effect.UNTOUCHED}:
            self._end_untouched(reply)
        elif Effect.OVERTAKEN in effects or effects[0] is Effect.UNTOUCHED:
            self._end(State.MANUAL, self._remaining())
        elif Effect.UNTOUCHED in effects:
            done = f"{effects.count(Effect.APPLIED)} of {len(effects)} steps"
            self._roll_back(f"Only {done} were made" + (f": {reply.text}" if reply.text else ""))
        elif (progress := self._watch()).state is GoalState.REACHED:
            self._end(State.SUCCEEDED, progress.text)
        elif progress.state is GoalState.DEFEATED:
            self._roll_back(f"The goal was not reached: {progress.text}")
        else:
            self._end(State.MANUAL, f"The change was made, but its goal is not proved: {progress.text}")

    def _end_untouched(self, reply: WriteResult) -> None:
        """Whoever undid a change had a reason, so it must not be offered again as never made."""
        operation, first = self.operation, self.plan.steps[0]
        if operation.accepted or operation.by_hand:
            self._end(State.MANUAL, f"The change went through, but {first.ref} is as it was before.")
        elif spec_writers(first.read(self.kube)) != operation.spec_writers:
            self._end(State.MANUAL, f"It may have been made and undone: {first.ref} was written meanwhile.")
        else:
            self._end(State.FAILED, f"Nothing was changed: {reply.text}")

    def _rule_out_late_writes(self) -> None:
        self.lock.fence()
        if not self.plan.fenced:
            self.wait_out(self.operation.started_at, WRITE_SECONDS)

    def _watch(self) -> Progress:
        limits, workflow = self.action.limits, WORKFLOWS[self.operation.workflow]
        steady = limits["steady_seconds"] if workflow.must_hold else 0
        began = since = progressed = time.monotonic()
        seen: list[Progress] = []
        while True:
            try:
                progress = self.progress()
                self.lock.keep()
            except SourceError as error:
                progress = Progress(GoalState.WAITING, f"the cluster cannot be read ({error})")
            now = time.monotonic()
            if seen[-1:] != [progress]:
                since, progressed = now, progressed if progress in seen else now
                seen.append(progress)
                self.journal.show_progress(self.operation, progress.text)
            reached = progress.state is GoalState.REACHED
            if (reached and now - since >= steady) or not (reached or progress.state is GoalState.WAITING):
                return progress
            patience = limits["patience_seconds"]
            stalled = now - progressed > patience and not reached
            timed_out = stalled or now - began > _LONGEST_WATCH * patience
            if why := self.halted() or ("it got no further" if timed_out else ""):
                return Progress(GoalState.WAITING, f"{progress.text} when watching ended, because {why}")
            time.sleep(self.poll_seconds)

    def _roll_back(self, outcome: str) -> None:
        operation = self.operation
        unfit = {
            "sreagent did not make it": operation.by_hand,
            "it cannot be undone": self.plan.steps[0].undo() is None,
            "its approval has expired": len(operation.approvers(utc_now()))
            < operation.review.approvers_needed,
        }
        if why := self.halted() or next((text for text, applies in unfit.items() if applies), ""):
            self._end(State.MANUAL, outcome, f"Not rolled back, because {why}. {self._remaining()}")
        else:
            self.journal.move(self.id, State.COMPENSATING, outcome, outcome=outcome)
            self._compensate()

    def _compensate(self, resumed: bool = False) -> None:
        undo, operation = self.plan.steps[0].undo(), self.operation
        assert undo is not None
        unsure = resumed and not isinstance(undo, Fenced)
        if unsure and undo.effect(undo.read(self.kube)) is not Effect.APPLIED:
            self.wait_out(operation.history[-1].at, WRITE_SECONDS)
        reply = self._send(undo)
        if reply.status is WriteStatus.LOST:
            self.lock.fence()
        release_fields(self.kube, self.plan)
        if undo.effect(undo.read(self.kube)) is not Effect.APPLIED:
            left = f"Not taken back: {reply.text or 'it was changed again'}. {self._remaining()}"
            self.journal.move(self.id, State.MANUAL, left, compensation=left)
            return
        lasting = [
            step.ref.name
            for step in self.plan.steps[1:]
            if step.effect(step.read(self.kube)) is Effect.APPLIED
        ]
        text = f"{undo.ref} is back as it was." + (
            f" {listing(lasting)} cannot be brought back." if lasting else ""
        )
        text = f"{text} {unreleased_fields(self.kube, self.plan)}".strip()
        self.journal.move(self.id, State.COMPENSATED, text, compensation=text)

    def _remaining(self) -> str:
        return remaining(self.kube, self.plan, self.mask)

    def _end(self, state: State, outcome: str, compensation: str = "") -> None:
        self.journal.move(self.id, state, outcome, outcome=outcome, compensation=compensation)
