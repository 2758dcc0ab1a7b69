"""A postmortem's first draft. Every statement comes from the store; what is not there is an open question."""

from collections.abc import Iterable, Iterator
from datetime import datetime

from sreagent.contracts.clock import rfc3339, short_duration
from sreagent.contracts.conclusion import Role, Verdict
from sreagent.contracts.evidence import Evidence
from sreagent.contracts.incident import CLOSING_NOTE, NOTE, IncidentState
from sreagent.contracts.target import Subject
from sreagent.contracts.text import markdown_quoting, one_line
from sreagent.harness.gaps import condense, is_expected
from sreagent.report.markdown import claims, inline
from sreagent.report.view import MARKS, IncidentView, account_of, without_repeats

_SYMPTOMS_SHOWN = _CLAIMS_SHOWN = 3


def render_postmortem(view: IncidentView) -> str:
    incident = view.incident
    sections = {
        "Summary": _bullets(_summary(view)),
        "Impact": "\n".join(filter(None, _impact(view))),
        "Timeline": _bullets(f"{rfc3339(at)} {text}" for at, text in view.timeline),
        "Cause": "\n\n".join(filter(None, _cause(view))),
        "What was tried": "\n".join(_tried(view)) or "No operation, change or note is recorded.",
        "Recovery": "\n".join(_recovery(view)),
        "Open questions": _bullets(_questions(view)),
    }
    opening = f"A draft from what is stored for {incident.id}. Times are in UTC."
    parts = (f"## {title}\n\n{body}" for title, body in sections.items() if body)
    return "\n\n".join([f"# Postmortem: {inline(incident.page.title)}", opening, *parts]) + "\n"


def _bullets(items: Iterable[str], indent: str = "") -> str:
    return "\n".join(f"{indent}- {markdown_quoting(one_line(item, 2200))}" for item in items)


def _first_sign(view: IncidentView) -> datetime | None:
    symptoms = (view.evidence[one] for one in view.judgement.observations)
    onsets = (found.finding.since for found in (*view.proof, *symptoms) if found.finding)
    start = view.incident.target.window.start
    return min((at for at in (view.incident.page.began, *onsets) if at and at >= start), default=None)


def _summary(view: IncidentView) -> Iterator[str]:
    incident, target = view.incident, view.incident.target
    where = f"{target.context} ({'a snapshot' if incident.snapshot else incident.environment})"
    yield f"Where: {', '.join(filter(None, [where, *target.namespaces]))}"
    yield f"{view.verdict_words}: {view.headline}"
    if view.fix:
        yield f"Fix: {view.fix}"
    if incident.recovered_at:
        yield f"Recovery was verified at {rfc3339(incident.recovered_at)}."
    elif incident.recovery:
        yield f"At the last check, at {rfc3339(incident.recovery.at)}: {incident.recovery.headline}."
    else:
        yield "No recovery has been verified."
    yield f"The incident is {'closed' if incident.state is IncidentState.CLOSED else 'still open'}."


def _impact(view: IncidentView) -> Iterator[str]:
    incident, began = view.incident, _first_sign(view)
    if began and incident.recovered_at:
        span = short_duration(incident.recovered_at - began)
        yield f"- From the first sign at {rfc3339(began)} to the verified recovery: {span}."
    elif began:
        yield f"- The first sign was at {rfc3339(began)}."
    summaries = (f"{alert.name or 'Reported'}: {alert.summary}" for alert in incident.page.alerts)
    yield _bullets(list(dict.fromkeys(summaries))[:5])
    if symptoms := _symptoms(view):
        yield "- As the triage saw it:"
        yield _bullets(symptoms, "  ")


def _symptoms(view: IncidentView) -> list[str]:
    """One for each object. Counts of log lines stand in only where nothing was measured."""
    cited = (view.evidence[one] for one in view.judgement.observations)
    seen = [(found.finding, f"{found.summary} ({found.id})") for found in cited if found.finding]
    told: dict[Subject, str] = {}
    for finding, text in [one for one in seen if one[0].spark] or seen:
        told.setdefault(finding.subject, text)
    return list(told.values())[:_SYMPTOMS_SHOWN]


def _cause(view: IncidentView) -> Iterator[str]:
    diagnosis, confirmation = view.diagnosis, view.incident.confirmation
    if diagnosis is None:
        yield (
            "No fault was found." if view.judgement.verdict is Verdict.NO_FAULT else "The cause is not known."
        )
        return
    if confirmation:
        whose = "This is their own diagnosis, not the triage's." * confirmation.overruled
        yield inline(f"{diagnosis.label}, confirmed by {confirmation.by}. {whose}")
    else:
        yield inline(
            f"Nobody has confirmed a cause. The triage suggests {diagnosis.label}, "
            f"with {diagnosis.confidence} confidence."
        )
    yield claims(view, without_repeats(view.proof)[:_CLAIMS_SHOWN], _claim)
    if view.against:
        yield f"Against it:\n\n{claims(view, view.against, _claim)}"


def _claim(found: Evidence) -> str:
    return _bullets([f"{found.summary} ({found.id})"])


def _recovery(view: IncidentView) -> Iterator[str]:
    if recovery := view.incident.recovery:
        yield f"{recovery.headline}, as of {rfc3339(recovery.at)}.\n"
        for result in recovery.results:
            before = [f"Before: {result.criterion.before}"] if result.criterion.before else []
            yield _bullets([f"{MARKS[result.holds].capitalize()}: {result.criterion.text}"])
            yield _bullets([*before, f"After: {result.now}"], "  ")


def _tried(view: IncidentView) -> Iterator[str]:
    for operation in view.operations:
        outcome = " ".join(f"{part.rstrip('.')}." for part in account_of(operation) if part)
        yield _bullets([f"{operation.id}, {operation.status}: {operation.review.intent}. {outcome}"])
    for change in view.incident.recovery.changes if view.incident.recovery else ():
        yield _bullets([f"Seen in the cluster at {rfc3339(change.at)}: {change.text}"])
        yield from (f"  - {inline(line)}" for line in change.diff)
    for event in view.events:
        if event.kind in (NOTE, CLOSING_NOTE):
            yield _bullets([f"Note from {event.text}"])


def _questions(view: IncidentView) -> Iterator[str]:
    incident = view.incident
    if not incident.confirmation and view.judgement.verdict is not Verdict.NO_FAULT:
        yield "What was the cause?"
    if not incident.recovered_at:
        yield "Is it over, and since when?"
    elif not view.fix:
        yield "What ended it? No change or closing note is recorded."
    blamed = view.diagnosis.subject if view.diagnosis else None
    for other in [one for one in view.others(Role.CAUSE) if one.subject != blamed][:3]:
        yield f"Did this play a part? {other.summary}"
    for other in view.others(Role.SEPARATE)[:3]:
        yield f"Has this separate fault been dealt with? {other.summary}"
    for gap in condense((gap for gap in view.conclusion.gaps if not is_expected(gap)), names=3)[:5]:
        yield f"Not seen: {gap}"
    yield "How many users were affected?"
    yield "What would have prevented it, or caught it sooner?"
