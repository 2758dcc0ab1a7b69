"""Shows one piece of evidence down to the data behind it, or lists all of an incident's."""

import msgspec

from sreagent.app.incidents import evidence_of, excerpt
from sreagent.cli import terminal
from sreagent.cli.options import Format
from sreagent.cli.screen import show_proof
from sreagent.contracts.clock import rfc3339
from sreagent.contracts.evidence import Evidence, EvidenceKind
from sreagent.contracts.incident import Incident
from sreagent.contracts.reading import Completeness
from sreagent.workspace import Workspace

_READINGS_SHOWN = 15


def show_evidence(
    workspace: Workspace, incident: Incident, evidence_id: str, words: list[str], limit: int, output: Format
) -> None:
    evidence = evidence_of(workspace, incident, evidence_id)
    lines = excerpt(workspace, incident, evidence, words)
    if output is not Format.TEXT:
        terminal.print_json(
            msgspec.to_builtins(evidence) | {"lines": lines[-limit:], "line_count": len(lines)}
        )
        return
    terminal.say(f"{incident.id} · {evidence.origin} · collected {rfc3339(evidence.collected_at)}", "dim")
    terminal.say(_described(evidence), "bold", label=f"{evidence.id}  ")
    show_proof(evidence, [], evidence.finding.proof if evidence.finding else (), indent=2)
    for version in evidence.objects:
        terminal.say(str(version), "dim", indent=2)
    if len(lines) > limit:
        terminal.say(
            f"The last {limit} of {len(lines)} lines; --grep narrows them, --lines shows more.", "dim"
        )
    for line in lines[-limit:]:
        terminal.say(line)
    if words and not lines:
        terminal.say("No stored line has those words.")
    if evidence.based_on and not words:
        _show_sources([evidence_of(workspace, incident, one) for one in evidence.based_on], evidence)


def list_evidence(workspace: Workspace, incident: Incident, output: Format) -> None:
    locker = workspace.locker(incident.id)
    everything = [*locker.all(EvidenceKind.DERIVED), *locker.all(EvidenceKind.READING)]
    if output is Format.TEXT:
        terminal.table(["ID", "WHAT"], ([found.id, _described(found)] for found in everything))
        for event in workspace.incidents.events(incident.id):
            if event.kind == "hypothesis":
                terminal.say(event.text, label="Model: ")
        terminal.heading("Versions")
        for line in incident.provenance:
            terminal.say(line, indent=2)
    else:
        terminal.print_json(everything)


def _show_sources(readings: list[Evidence], evidence: Evidence) -> None:
    names = [subject.name for subject in evidence.subjects]
    readings.sort(
        key=lambda reading: (
            not any(name in reading.summary for name in names),
            bool(reading.query.get("pod")),
        )
    )
    terminal.heading("Based on")
    for reading in readings[:_READINGS_SHOWN]:
        terminal.say(_described(reading), indent=2, label=f"{reading.id:<8}")
    if len(readings) > _READINGS_SHOWN:
        terminal.say(
            f"and {len(readings) - _READINGS_SHOWN} more; --grep searches them all", "dim", indent=10
        )


def _described(evidence: Evidence) -> str:
    if evidence.completeness is Completeness.COMPLETE:
        return evidence.summary
    return f"{evidence.summary} ({': '.join(filter(None, [evidence.completeness, evidence.reason]))})"
