"""An incident arranged for reading: the one account that the screen, the report and the JSON all tell."""

import shlex
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path

from sreagent.contracts.conclusion import (
    Candidate,
    Conclusion,
    Judgement,
    Outcome,
    Reasoning,
    Role,
    Status,
    Verdict,
)
from sreagent.contracts.errors import UsageError
from sreagent.contracts.evidence import Evidence, EvidenceKind
from sreagent.contracts.incident import (
    CLOSING_NOTE,
    HANDOVER,
    LEARNED,
    PEOPLES_EVENTS,
    Event,
    Incident,
    IncidentState,
)
from sreagent.contracts.operation import UNDER_WAY, Operation, State
from sreagent.contracts.record import record
from sreagent.contracts.target import Scope, Subject
from sreagent.contracts.text import one_line
from sreagent.harness.plugins import library_for
from sreagent.library.knowledge.runbooks import first_steps, runbooks_for
from sreagent.store.operations import Operations
from sreagent.workspace import Workspace

MARKS = {True: "holds", False: "fails", None: "unchecked"}
# What a suggested command leaves for the person to fill in.
CAUSE_PLACEHOLDER, OBJECT_PLACEHOLDER, FIX_PLACEHOLDER = "YOUR WORDS", "NAMESPACE/NAME", "WHAT FIXED IT"
# Ends the summary of a cause that no check found.
OWN_DIAGNOSIS = "(a person's diagnosis)."
_VERDICT_WORDS = {Verdict.FAULT: "Fault", Verdict.NO_FAULT: "No fault found", Verdict.UNKNOWN: "No verdict"}
_SYMPTOMS_SHOWN = 3


def finding_of(incident: Incident) -> str:
    """What came of it, in a few words. Empty until there is a conclusion."""
    if incident.conclusion is None:
        return ""
    judgement = incident.conclusion.judgement
    if incident.conclusion.outcome is Outcome.FAILURE:
        return judgement.headline
    if diagnosis := _diagnosis_in(judgement):
        return diagnosis.label
    return f"{one_line(incident.page.title, 80)}: {_VERDICT_WORDS[judgement.verdict].lower()}"


def account_of(operation: Operation) -> tuple[str, ...]:
    """What came of it. A part that does not apply is empty."""
    if operation.state is State.REJECTED:
        reason = "" if operation.note == "rejected" else f": {operation.note}"
        return (f"Rejected by {operation.history[-1].by}{reason}",)
    return operation.outcome, operation.compensation, operation.alert


def without_repeats(cited: Iterable[Evidence]) -> list[Evidence]:
    """Several checks often report one line. The first tells it."""
    firsts: dict[object, Evidence] = {}
    for found in cited:
        finding = found.finding
        firsts.setdefault((finding.since, finding.proof) if finding and finding.proof else found.id, found)
    return list(firsts.values())


def _has_fixed(operation: Operation) -> bool:
    return operation.state is State.SUCCEEDED and not (operation.lapsed or operation.still_firing)


def _diagnosis_in(judgement: Judgement) -> Candidate | None:
    """A separate fault is real, but it is not the answer to the alert."""
    first = next(iter(judgement.candidates), None)
    return first if first and first.role is Role.CAUSE else None


@record
class IncidentView:
    incident: Incident
    conclusion: Conclusion
    evidence: dict[str, Evidence]
    report: Path
    # Oldest first.
    operations: tuple[Operation, ...] = ()
    events: tuple[Event, ...] = ()
    runbooks: tuple[str, ...] = ()
    # Of the first runbook.
    first_steps: tuple[str, ...] = ()

    @classmethod
    def of(cls, workspace: Workspace, incident: Incident) -> "IncidentView":
        if incident.conclusion is None:
            raise UsageError(
                f"{incident.id} has no conclusion yet; `sreagent resume {incident.id}` continues it"
            )
        evidence = {found.id: found for found in workspace.locker(incident.id).all(EvidenceKind.DERIVED)}
        diagnosis = _diagnosis_in(incident.conclusion.judgement)
        cause = diagnosis.cause if diagnosis else ""
        judgement, library = incident.conclusion.judgement, library_for(workspace, incident)
        cited = (*(diagnosis.evidence if diagnosis else ()), *judgement.observations)
        findings = [finding for one in cited if one in evidence and (finding := evidence[one].finding)]
        runbooks = runbooks_for(library, incident.page, cause, findings)
        return cls(
            incident,
            incident.conclusion,
            evidence,
            workspace.incidents.folder(incident.id) / "report.md",
            tuple(Operations(workspace.db).of_incident(incident.id)),
            tuple(workspace.incidents.events(incident.id)),
            tuple(runbooks),
            tuple(first_steps(library, runbooks[0])) if runbooks else (),
        )

    @property
    def judgement(self) -> Judgement:
        return self.conclusion.judgement

    @property
    def no_operation(self) -> str:
        return next((event.text for event in reversed(self.events) if event.kind == HANDOVER), "")

    @property
    def learned(self) -> bool:
        return any(event.kind == LEARNED for event in self.events)

    @property
    def fix(self) -> str:
        """What fixed it: the closing note, or else the operations that worked, or else what was changed."""
        notes = [event.text.partition(": ")[2] for event in self.events if event.kind == CLOSING_NOTE]
        made = [one.review.intent for one in self.operations if _has_fixed(one)]
        recovery = self.incident.recovery
        changes = [
            change.text + (f" ({', '.join(change.diff[:2])})" if change.diff else "")
            for change in (recovery.changes if recovery else ())
            if recovery and recovery.since and change.at <= recovery.since
        ]
        return "; ".join(notes[-1:] or made or changes[-2:])

    @property
    def verdict_words(self) -> str:
        confirmed = self.judgement.status is Status.CONFIRMED_ROOT_CAUSE
        return "Confirmed fault" if confirmed else _VERDICT_WORDS[self.judgement.verdict]

    @property
    def headline(self) -> str:
        """For where the verdict stands beside it."""
        return self.judgement.headline.removeprefix("No fault was found: ")

    @property
    def diagnosis(self) -> Candidate | None:
        return _diagnosis_in(self.judgement)

    @property
    def model_objects(self) -> list[str]:
        """For below a headline that says whom the checks blame."""
        objection = (self.judgement.reasoning or Reasoning()).objection
        overruled = self.incident.confirmation and self.incident.confirmation.overruled
        return [f"The model objects to the checks' cause: {objection}"] if objection and not overruled else []

    @property
    def model_says(self) -> list[str]:
        """A model's own words, which nothing has checked."""
        reasoning = self.judgement.reasoning or Reasoning()
        against = reasoning.against and f"Against it: {reasoning.against}"
        steps = (f"Next step {number}: {step}" for number, step in enumerate(reasoning.next_steps, 1))
        return list(filter(None, [reasoning.explanation, against, *steps]))

    @property
    def open_title(self) -> str:
        """Under "no fault", what is open is only what had no data to test it."""
        return "No data to test" if self.judgement.verdict is Verdict.NO_FAULT else "Not ruled out"

    @property
    def awaits_confirmation(self) -> bool:
        return self.diagnosis is not None and self.incident.state is IncidentState.DIAGNOSED

    def others(self, role: Role) -> list[Candidate]:
        return [
            item for item in self.judgement.candidates if item.role is role and item is not self.diagnosis
        ]

    @property
    def proof(self) -> list[Evidence]:
        return self._cited(self.diagnosis.evidence if self.diagnosis else ())

    @property
    def against(self) -> list[Evidence]:
        return self._cited(self.diagnosis.contradicting if self.diagnosis else ())

    @property
    def observed(self) -> list[Evidence]:
        """The symptoms or signs of health, less those that already stand as proof."""
        cited = self._cited(self.judgement.observations)
        return [found for found in cited if found not in self.proof][:_SYMPTOMS_SHOWN]

    @property
    def context(self) -> list[Evidence]:
        """Without advice that holds for another cause than the diagnosis."""
        fitting = ("yes", self.diagnosis.cause if self.diagnosis else "")
        return [
            found
            for found in self._cited(self.conclusion.context)
            if not found.finding or found.finding.facts.get("advice", "yes") in fitting
        ]

    @property
    def changes(self) -> list[Evidence]:
        """The part of the context that says what changed, the most telling first."""
        return [found for found in self.context if found.finding and "change" in found.finding.facts]

    @property
    def advice(self) -> list[Evidence]:
        """The part of the context that says what to do about the diagnosis."""
        diagnosis = self.diagnosis
        return [
            found
            for found in self.context
            if diagnosis and found.finding and "advice" in found.finding.facts
            if found.finding.subject == diagnosis.subject
        ]

    @property
    def workloads_seen(self) -> list[Subject]:
        seen = (subject for found in self.evidence.values() for subject in found.subjects)
        every = dict.fromkeys([*seen, *self.incident.target.focus])
        return [one for one in every if one.scope is Scope.WORKLOAD]

    @property
    def all_cited(self) -> list[Evidence]:
        ids = [one for item in self.judgement.candidates for one in (*item.evidence, *item.contradicting)]
        return self._cited((*ids, *self.judgement.observations, *self.conclusion.context))

    @property
    def timeline(self) -> list[tuple[datetime, str]]:
        moments = []
        for alert in self.incident.page.alerts:
            name = alert.name or "The alert"
            moments += [(alert.starts_at, f"{name} began"), (alert.resolved_at, f"{name} resolved")]
        for found in without_repeats([*self.proof, *self.observed, *self.context]):
            moments.append((found.finding.since if found.finding else None, f"{found.summary} ({found.id})"))
        moments.append((self.incident.created_at, "Triage began"))
        if confirmation := self.incident.confirmation:
            moments.append((confirmation.at, f"{confirmation.by} confirmed {confirmation.cause}"))
        moments += [(event.at, event.text) for event in self.events if event.kind in PEOPLES_EVENTS]
        earlier = [event for event in self.events if event.kind == "concluded"][:-1]
        moments += [(event.at, f"An earlier triage said: {event.text}") for event in earlier]
        if recovery := self.incident.recovery:
            moments += [(change.at, change.text) for change in recovery.changes]
        told = sorted({(at, text) for at, text in moments if at})
        for operation in self.operations:
            told += [
                (one.at, f"{operation.id} {one.state}, {one.by}: {one.note}") for one in operation.history
            ]
        return sorted(told, key=lambda moment: moment[0])

    @property
    def open_operation(self) -> Operation | None:
        return next((one for one in reversed(self.operations) if one.is_open), None)

    @property
    def next_command(self) -> str:
        incident = self.incident
        if incident.state is IncidentState.CLOSED:
            return "" if self.judgement.verdict is Verdict.NO_FAULT else f"sreagent postmortem {incident.id}"
        if incident.state is IncidentState.INVESTIGATING:
            return f"sreagent resume {incident.id}"
        if incident.recovered_at and not any(one.state in UNDER_WAY for one in self.operations):
            return f"sreagent close {incident.id}" if incident.confirmation else self._confirming
        if command := self._reading_more or self._operating:
            return command
        if incident.confirmation:
            # A recording cannot show a recovery either.
            blind = incident.snapshot or (incident.recovery and incident.recovery.has_nothing_to_check)
            return f"sreagent close {incident.id}" if blind else f"sreagent verify {incident.id} --wait"
        if self.judgement.verdict is Verdict.UNKNOWN and self.all_cited:
            leads = self.proof or self.observed
            return f"sreagent show {incident.id} {leads[0].id if leads else '--all'}"
        return self._confirming

    @property
    def _reading_more(self) -> str:
        """With no verdict, the way to data that the triage could not read."""
        if self.judgement.verdict is not Verdict.UNKNOWN:
            return ""
        ways_in = (gap.command for gap in self.conclusion.gaps if gap.command.startswith("sreagent grant "))
        again = self.incident.can_resume and not self.incident.snapshot
        return next(ways_in, f"sreagent resume {self.incident.id}" if again else "")

    @property
    def _operating(self) -> str:
        if self.open_operation:
            return self.open_operation.next_command
        last = next((one for one in reversed(self.operations) if not one.diagnostic), None)
        if last is None or self.incident.recovery:
            return ""
        if last.lapsed or last.state in (State.FAILED, State.COMPENSATED, State.MANUAL):
            return f"sreagent ops {last.id}"
        if last.still_firing:
            return f"sreagent verify {self.incident.id} --wait"
        return last.next_command or (f"sreagent close {self.incident.id}" if last.alert_cleared else "")

    @property
    def later_command(self) -> str:
        """The step after the next, where a person might not think of it."""
        incident, step = self.incident, self.next_command
        if step.startswith("sreagent show"):
            return self._confirming
        if (
            incident.confirmation
            and not self.learned
            and step.startswith(("sreagent close", "sreagent post"))
        ):
            return f"sreagent learn {incident.id}" + self._fix_note * step.startswith("sreagent post")
        return ""

    @property
    def next_for_a_person(self) -> str:
        """With what only a person can fill in."""
        closing = self.incident.confirmation and self.next_command.startswith("sreagent close")
        return self.next_command + self._fix_note * bool(closing)

    @property
    def _fix_note(self) -> str:
        return "" if self.fix else f' --note "{FIX_PLACEHOLDER}"'

    @property
    def _confirming(self) -> str:
        if self.diagnosis:
            return f"sreagent confirm {self.incident.id}"
        if self.judgement.verdict is Verdict.NO_FAULT:
            return f"sreagent close {self.incident.id}"
        return (
            f'sreagent confirm {self.incident.id} --cause "{CAUSE_PLACEHOLDER}" --object {OBJECT_PLACEHOLDER}'
        )

    @property
    def side_triages(self) -> list[str]:
        """A confirmation fixes one cause, so each separate fault needs an incident of its own."""
        if self.incident.snapshot or self.incident.state is IncidentState.CLOSED:
            return []
        commands = []
        for subject in dict.fromkeys(other.subject for other in self.others(Role.SEPARATE)):
            where = ["--context", self.incident.target.context]
            where += ["-n", subject.namespace] if subject.namespace else []
            commands.append(shlex.join(["sreagent", "triage", subject.name, *where]))
        return commands

    def _cited(self, ids: tuple[str, ...]) -> list[Evidence]:
        return [self.evidence[one] for one in dict.fromkeys(ids)]
