"""Carries an incident's evidence from one store to another: worker to server, and server to laptop."""

from collections.abc import Iterable

from sreagent.contracts.evidence import EvidenceKind
from sreagent.contracts.incident import Incident
from sreagent.desk.team.jobs import Findings
from sreagent.harness.workspace import Workspace
from sreagent.paths import write_private


def gather(workspace: Workspace, incident: Incident, readings: Iterable[str]) -> Findings:
    """With the data of the named readings only."""
    locker = workspace.locker(incident.id)
    plan = workspace.incidents.folder(incident.id) / "plan.md"
    return Findings(
        incident=incident,
        evidence=(*locker.all(EvidenceKind.READING), *locker.all(EvidenceKind.DERIVED)),
        payloads={name: payload for name in dict.fromkeys(readings) if (payload := locker.payload(name))},
        checks=tuple(locker.checks().values()),
        events=tuple(workspace.incidents.events(incident.id)),
        plan=plan.read_text("utf-8", "replace") if plan.exists() else "",
    )


def lay_down(workspace: Workspace, incident_id: str, findings: Findings) -> None:
    """Replaces the evidence and adds to the history. Evidence comes in order, and so keeps its ids."""
    locker = workspace.locker(incident_id)
    locker.clear()
    for evidence in findings.evidence:
        locker.add(evidence, findings.payloads.get(evidence.id, b""))
    for result in findings.checks:
        locker.add_check(result, [])
    for event in findings.events:
        workspace.incidents.add_event(incident_id, event)
    write_private(workspace.incidents.folder(incident_id) / "plan.md", findings.plan)
