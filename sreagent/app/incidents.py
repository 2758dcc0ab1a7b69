"""Finding, asking about and closing an incident."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any, TypeVar

from sreagent.contracts.clock import utc_now
from sreagent.contracts.conclusion import Verdict
from sreagent.contracts.documents import read_text
from sreagent.contracts.errors import UsageError
from sreagent.contracts.evidence import Evidence, EvidenceKind
from sreagent.contracts.incident import CLOSING_NOTE, NOTE, Event, Incident, IncidentState
from sreagent.contracts.operation import UNDER_WAY, Operation, Person, State
from sreagent.contracts.record import record
from sreagent.contracts.session import HostName
from sreagent.contracts.text import one_line
from sreagent.harness.excerpts import matching, reading_lines
from sreagent.harness.hosts.base import with_host
from sreagent.harness.investigation import Listener
from sreagent.harness.runner import running
from sreagent.policy.identity import system_identity
from sreagent.policy.redaction import redact_text
from sreagent.report.json_result import listing_of
from sreagent.report.publish import publish
from sreagent.report.verifier import verify_report
from sreagent.report.view import FIX_PLACEHOLDER, IncidentView
from sreagent.store.operations import Operations
from sreagent.workspace import Workspace

QUESTION_CHARACTERS = 4000
NOTE_CHARACTERS = 2000
_CHOICES = 8


@record
class IncidentRow:
    """An incident as `list` knows it, wherever it is stored."""

    id: str
    state: IncidentState
    created_at: datetime
    listing: dict[str, Any]

    @property
    def what(self) -> str:
        alert, found = one_line(self.listing["alert"], 80), self.listing.get("finding", "")
        what = found if found.startswith(alert) else ": ".join(filter(None, [alert, found]))
        context = one_line(self.listing["context"], 60)
        return one_line(what, 200) + (f" ({context})" if context else "")

    @property
    def may_be_ongoing(self) -> bool:
        """Whether there is a recovery to check before it is closed."""
        unresolved = self.listing["verdict"] in (Verdict.FAULT, Verdict.UNKNOWN)
        return unresolved and self.state is not IncidentState.CLOSED and not self.listing.get("snapshot")


T = TypeVar("T", Incident, IncidentRow)


def row_of(incident: Incident) -> IncidentRow:
    alerts = incident.page.alerts
    counts = {"alerts": len(alerts), "firing": sum(not alert.resolved_at for alert in alerts)}
    return IncidentRow(incident.id, incident.state, incident.created_at, listing_of(incident) | counts)


def pick_incident(workspace: Workspace, given: str, prefer: IncidentState | None = None) -> Incident:
    """The one named or else the newest: in the preferred state if there is one, and open before closed."""
    if not given:
        return newest(workspace.incidents.newest_first(), prefer)
    return workspace.incidents.find(given)


def newest(incidents: Sequence[T], prefer: IncidentState | None = None) -> T:
    if not incidents:
        raise UsageError("there is no incident yet; `sreagent triage ALERT` starts one")
    return min(incidents, key=lambda item: (item.state is not prefer, item.state is IncidentState.CLOSED))


def only_open_incident(workspace: Workspace, given: str) -> Incident:
    """For commands that decide something, where guessing among several would be wrong."""
    if given:
        return pick_incident(workspace, given)
    return only_open(workspace.incidents.newest_first())


def only_open(incidents: Sequence[T]) -> T:
    unclosed = [item for item in incidents if item.state is not IncidentState.CLOSED]
    if not unclosed:
        raise UsageError("no incident is open; `sreagent triage ALERT` starts one")
    if len(unclosed) > 1:
        rows = [item if isinstance(item, IncidentRow) else row_of(item) for item in unclosed[:_CHOICES]]
        error = UsageError(f"{len(unclosed)} incidents are open, so name one")
        for row in rows:
            error.add_note(f"{row.id}: {row.what}")
        raise error
    return unclosed[0]


def closed_row(workspace: Workspace, incident: Incident) -> IncidentRow:
    """With a warning if the alert has outlasted the fix."""
    row, change = row_of(incident), _last_change(workspace, incident.id)
    if change and change.still_firing:
        return replace(row, listing=row.listing | {"warning": f"After {change.id}: {change.still_firing}."})
    return row


def _last_change(workspace: Workspace, incident_id: str) -> Operation | None:
    made = [one for one in Operations(workspace.db).of_incident(incident_id) if one.state is State.SUCCEEDED]
    return made[-1] if made else None


def under_way(workspace: Workspace, incident_id: str) -> list[Operation]:
    return [one for one in Operations(workspace.db).of_incident(incident_id) if one.state in UNDER_WAY]


def evidence_of(workspace: Workspace, incident: Incident, evidence_id: str) -> Evidence:
    evidence = workspace.locker(incident.id).get(evidence_id.lower())
    if evidence is None:
        raise UsageError(f"{incident.id} has no evidence {evidence_id}; `sreagent show --all` lists it")
    return evidence


def excerpt(workspace: Workspace, incident: Incident, evidence: Evidence, words: list[str]) -> list[str]:
    """The stored lines of a reading or, given words, those of any reading behind a finding."""
    locker = workspace.locker(incident.id)
    if evidence.kind is EvidenceKind.READING:
        return matching(reading_lines(locker, evidence.id), words)
    behind = evidence.based_on if words else ()
    return [f"[{one}] {line}" for one in behind for line in matching(reading_lines(locker, one), words)]


def ask(
    workspace: Workspace, incident_id: str, question: str, host: HostName | None, listener: Listener
) -> str:
    if not question.strip() or len(question) > QUESTION_CHARACTERS:
        raise UsageError(f"a question takes 1 to {QUESTION_CHARACTERS} characters")
    incident = pick_incident(workspace, incident_id)
    with running(workspace, incident.id, listener) as run:
        question = redact_text(question, run.secrets)
        return run.masked(with_host(run, lambda chosen: chosen.answer(run, question), host))


def note(workspace: Workspace, incident_id: str, text: str, by: str = "") -> Incident:
    incident = pick_incident(workspace, incident_id)
    _add_note(workspace, incident, NOTE, text, by or system_identity())
    return publish(workspace, incident.id).incident if incident.conclusion else incident


def _add_note(workspace: Workspace, incident: Incident, kind: str, text: str, by: str) -> None:
    if not text.strip() or len(text) > NOTE_CHARACTERS:
        raise UsageError(f"a note takes 1 to {NOTE_CHARACTERS} characters; this has {len(text.strip())}")
    if text == FIX_PLACEHOLDER:
        raise UsageError(f"put your own words in place of {FIX_PLACEHOLDER}")
    said = redact_text(text, workspace.secrets(incident.id)).strip()
    workspace.audit.append("incident.noted", incident=incident.id, by=by)
    workspace.incidents.add_event(incident.id, Event(utc_now(), kind, f"{by}: {said}"))


def close(workspace: Workspace, incident_id: str, by: str = "", note: str = "") -> Incident:
    incident = only_open_incident(workspace, incident_id)
    person = by or system_identity()
    if note.strip():
        _add_note(workspace, incident, CLOSING_NOTE, note, person)
    if incident.state is IncidentState.CLOSED:
        return incident
    if change := _last_change(workspace, incident.id):
        # Imported here: a triage has no use for the operations.
        from sreagent.app.operations import update_incident

        change = update_incident(workspace, change)
    if incident.recovered_at:
        _withdraw_proposals(workspace, incident, by)
    firing = f" ({change.still_firing})" if change and change.still_firing else ""
    workspace.audit.append("incident.closed", incident=incident.id, by=person)
    closed = workspace.incidents.update(incident.id, lambda old: replace(old, state=IncidentState.CLOSED))
    workspace.incidents.add_event(incident.id, Event(utc_now(), "closed", f"{person} closed it{firing}"))
    return publish(workspace, incident.id).incident if closed.conclusion else closed


def _withdraw_proposals(workspace: Workspace, incident: Incident, by: str) -> None:
    """After a fix by hand, `ops` and the postmortem would show one as waiting for ever."""
    from sreagent.app.operations import reject

    for operation in Operations(workspace.db).of_incident(incident.id):
        if operation.state is State.PENDING_APPROVAL:
            reject(workspace, operation.id, "the incident recovered without it", Person(by))


def report_faults(workspace: Workspace, incident_id: str, file: Path | None) -> list[str]:
    view = IncidentView.of(workspace, pick_incident(workspace, incident_id))
    return verify_report(read_text(file or view.report), view)
