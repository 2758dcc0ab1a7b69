"""The one screen that an engineer reads after a triage."""

import re
import shlex
from collections.abc import Sequence

from sreagent.analysis.changes.timeline import stored_changes
from sreagent.analysis.findings import count
from sreagent.cli.options import Format
from sreagent.cli.terminal import console, heading, print_json, say, say_command, say_labelled, text
from sreagent.contracts.clock import short_time, utc_now
from sreagent.contracts.conclusion import Candidate, Role, Verdict, grounds_of
from sreagent.contracts.evidence import Evidence
from sreagent.contracts.incident import CLOSING_NOTE, NOTE, REPEATED, IncidentState
from sreagent.contracts.operation import State
from sreagent.contracts.session import HostName
from sreagent.contracts.text import one_line
from sreagent.harness.gaps import condense
from sreagent.report.sparkline import spark_lines
from sreagent.report.view import OWN_DIAGNOSIS, IncidentView, account_of

_VERDICT_STYLES = {Verdict.FAULT: "bold red", Verdict.NO_FAULT: "bold green", Verdict.UNKNOWN: "bold yellow"}
_LISTED = 3


def show_incident(view: IncidentView) -> None:
    _show_verdict(view)
    _show_evidence("Evidence", [*view.proof[:_LISTED], *view.observed[:2]], view)
    _show_evidence("Against it", view.against[:_LISTED], view)
    if view.model_says:
        heading("The model says")
    for paragraph in view.model_says:
        say(paragraph, indent=2)
    _show_evidence("What changed", stored_changes(view.changes[:_LISTED]), view)
    elsewhere = [*view.changes, *view.advice]
    context = [one for one in view.context if one not in elsewhere and not _repeats_quote(one, view.headline)]
    _show_evidence("Context", context[:2], view)
    told = {found.summary for found in (*view.changes[:_LISTED], *view.proof[:_LISTED])}
    _show_candidates(
        "Other possible causes", [one for one in view.others(Role.CAUSE) if one.summary not in told]
    )
    _show_candidates("Also broken", view.others(Role.SEPARATE))
    _show_coverage(view)
    show_drafts(view)
    show_operations(view)
    _show_notes(view)
    say()
    for path in view.runbooks:
        say_labelled("Runbook", f"sreagent knowledge show {shlex.quote(path)}")
        for number, step in enumerate(view.first_steps if path == view.runbooks[0] else (), 1):
            say(step, "dim", indent=8, label=f"{number}. ")
    say_labelled("Report", view.report, style="")
    show_next(view)


def show_answer(answer: str, output: Format) -> None:
    if output is not Format.TEXT:
        print_json({"answer": answer})
        return
    for line in answer.splitlines():
        say(line.lstrip(), indent=len(line) - len(line.lstrip()))


def show_next(view: IncidentView) -> None:
    for command in view.side_triages[:_LISTED]:
        say_labelled("Other", command)
    if view.next_command:
        say_labelled("Next", view.next_for_a_person)
    if view.later_command:
        say_labelled("Then", view.later_command)


def offer_learning(incident_id: str) -> None:
    say_labelled("Then", f"sreagent learn {incident_id}")


def show_operations(view: IncidentView) -> None:
    if view.operations or view.no_operation:
        heading("Operations")
    for operation in view.operations[-_LISTED:]:
        say(f"{operation.status}  {operation.review.intent}", indent=2, label=f"{operation.id}  ")
        for line in filter(None, account_of(operation)):
            say(line, "dim", indent=4)
    if view.no_operation:
        say(view.no_operation, indent=2)


def show_drafts(view: IncidentView) -> None:
    """Beside a workflow for the same fault they would invite a second change, so they stay in the report."""
    if any(one.handover and (one.is_open or one.state is State.SUCCEEDED) for one in view.operations):
        return
    if view.incident.drafts:
        heading("Drafted commands, for you to run")
    for draft in view.incident.drafts:
        say_command(f"# INTENT: {draft.intent}\n{draft.command}")


def show_proof(evidence: Evidence, context: list[Evidence], lines: Sequence[str], indent: int) -> None:
    for line in lines:
        say(line, "dim", indent=indent, label="│ ")
    if finding := evidence.finding:
        for line in spark_lines(finding, (found.finding for found in context if found.finding)):
            console().print(text(" " * indent + line, "cyan"), no_wrap=True, overflow="ellipsis")


def _show_verdict(view: IncidentView) -> None:
    incident, target, diagnosis = view.incident, view.incident.target, view.diagnosis
    kind = "snapshot" if incident.snapshot else incident.environment
    where = f"{target.context} ({kind})" if target.context else "snapshot" * bool(incident.snapshot)
    scope = one_line(", ".join(target.namespaces), 60)
    host = "with claude" * (incident.host is HostName.CLAUDE)
    say(" · ".join(filter(None, [incident.id, one_line(incident.page.title, 80), where, scope, host])), "dim")
    if target.inferred:
        say(target.inferred, "dim", label="Scope: ")
    say()
    verdict = text(view.verdict_words.upper(), _VERDICT_STYLES[view.judgement.verdict])
    if diagnosis:
        verdict += text(f"  {diagnosis.label}", "not bold default")
    if diagnosis and not (incident.confirmation and incident.confirmation.overruled):
        verdict += text(f"  {diagnosis.confidence} confidence", "not bold dim default")
    say(verdict)
    if incident.confirmation and view.headline.endswith(f": {incident.confirmation.cause} {OWN_DIAGNOSIS}"):
        say(f"In the words of {incident.confirmation.by}.")
    else:
        say(view.headline, "bold")
    for objection in view.model_objects:
        say(objection)
    over = incident.recovered_at or incident.state is IncidentState.CLOSED
    for found in [] if over else view.advice[:1]:
        say(found.summary)
    for notice in (*view.conclusion.notices, *incident.report_faults):
        say(notice, "yellow", label="! ")
    if repeats := sum(event.kind == REPEATED for event in view.events):
        say(f"The alert fired again ({count(repeats, 'time')}), and joined this open incident.", "dim")
    if incident.recovery:
        style = "green" if incident.recovered_at else "yellow"
        say(f"{incident.recovery.headline}, as of {short_time(incident.recovery.at, utc_now())}.", style)


def _show_evidence(title: str, cited: list[Evidence], view: IncidentView) -> None:
    if cited:
        heading(title)
    width = max((len(found.id) for found in cited), default=0) + 2
    shown: set[str] = set()
    for found in cited:
        repeated = found.summary == view.judgement.headline and found.finding and found.finding.proof
        say(
            f"From the {found.origin} check:" if repeated else found.summary.partition("\n")[0],
            indent=2,
            label=found.id.ljust(width),
        )
        lines = [line for line in _lines_shown(found, view) if repeated or _is_news(line, found, shown)]
        shown.update(lines)
        show_proof(found, view.all_cited, [one_line(line, 220) for line in lines], indent=2 + width)


def _repeats_quote(found: Evidence, headline: str) -> bool:
    quotes = re.findall("“.+?”", found.summary)
    return bool(quotes) and all(quote in headline for quote in quotes)


def _is_news(line: str, found: Evidence, shown: set[str]) -> bool:
    """Several checks often quote the same log line, and once is enough."""
    return line not in shown and f"“{line.partition(': ')[2]}”" not in found.summary


def _lines_shown(found: Evidence, view: IncidentView) -> tuple[str, ...]:
    """With no verdict, the lines behind a symptom are the best that there is to show."""
    proof = found.finding.proof if found.finding else ()
    if found in view.proof:
        return proof[:_LISTED]
    return proof[:2] if found in view.changes or view.judgement.verdict is Verdict.UNKNOWN else ()


def _show_candidates(title: str, candidates: list[Candidate]) -> None:
    if candidates:
        heading(title)
    for candidate in candidates[:_LISTED]:
        say(f"{candidate.summary} ({grounds_of(candidate)})", indent=2, label="- ")
    if len(candidates) > _LISTED:
        say(f"and {len(candidates) - _LISTED} more in the report", "dim", indent=4)


def _show_notes(view: IncidentView) -> None:
    notes = [event for event in view.events if event.kind in (NOTE, CLOSING_NOTE)]
    if notes:
        heading("Notes")
    for note in notes[-_LISTED:]:
        say(one_line(note.text, 400), indent=2, label=f"{short_time(note.at, utc_now())}  ")


def _show_coverage(view: IncidentView) -> None:
    conclusion = view.conclusion
    if conclusion.ruled_out:
        heading("Ruled out")
        _show_some(list(conclusion.ruled_out), 2)
    if conclusion.open_hypotheses and view.diagnosis is None:
        heading(view.open_title)
        _show_some(list(conclusion.open_hypotheses), _LISTED)
    if conclusion.gaps:
        heading("Not seen")
        _show_some([str(gap) for gap in condense(conclusion.gaps, names=3)], _LISTED)


def _show_some(items: list[str], shown: int) -> None:
    for position, item in enumerate(items[:shown], 1):
        more = f"  (+{len(items) - shown} in the report)" if position == shown < len(items) else ""
        say(text(item) + text(more, "dim"), indent=2, label="- ")
