"""report.md: the screen's account in full, with a timeline and a reply for Slack."""

from collections.abc import Callable, Iterable, Iterator

from sreagent.contracts.clock import rfc3339
from sreagent.contracts.conclusion import Candidate, Role
from sreagent.contracts.evidence import Evidence
from sreagent.contracts.text import markdown_block, markdown_text, one_line
from sreagent.harness.gaps import condense
from sreagent.report.slack import slack_reply
from sreagent.report.sparkline import spark_lines
from sreagent.report.view import MARKS, IncidentView, account_of

REQUIRED_SECTIONS = ("Verdict", "Evidence", "Ruled out", "Not seen", "Timeline", "Next", "Slack reply")


def inline(text: object) -> str:
    return markdown_text(one_line(str(text), 2200))


def claim_line(evidence: Evidence) -> str:
    return f"- [{evidence.id}] {inline(evidence.summary)}"


def verdict_line(view: IncidentView) -> str:
    return f"**{view.verdict_words}.** {inline(view.headline)}"


def render_report(view: IncidentView) -> str:
    incident, conclusion = view.incident, view.conclusion
    sections = {
        "Verdict": "\n\n".join(_verdict(view)),
        "Evidence": claims(view, [*view.proof, *view.observed]),
        "Against it": claims(view, view.against),
        "The model says": "\n\n".join(map(markdown_text, [*view.model_objects, *view.model_says])),
        "Changes and context": claims(view, view.context),
        "Other possible causes": _candidates(view.others(Role.CAUSE)),
        "Follows from it": _candidates(view.others(Role.CONSEQUENCE)),
        "Also broken": _candidates(view.others(Role.SEPARATE)),
        "Ruled out": bullets(conclusion.ruled_out),
        view.open_title: bullets(conclusion.open_hypotheses),
        "Not seen": bullets(condense(conclusion.gaps, names=30)),
        "Timeline": bullets(f"{rfc3339(at)} {text}" for at, text in view.timeline),
        "Operations": "\n\n".join(_operations(view)),
        "Recovery": _recovery_table(view),
        "Runbooks": bullets(view.runbooks),
        "First steps": bullets(view.first_steps),
        "Drafted commands": "\n\n".join(_drafts(view)),
        "Next": markdown_block(view.next_command) if view.next_command else "",
        "Versions": _versions(view),
        "Slack reply": markdown_block(slack_reply(view)),
    }
    parts = [
        f"## {title}\n\n{body.rstrip() or 'Nothing.'}"
        for title, body in sections.items()
        if body or title in REQUIRED_SECTIONS
    ]
    return "\n\n".join([f"# {incident.id}: {inline(incident.page.title)}", *parts]) + "\n"


def _verdict(view: IncidentView) -> Iterator[str]:
    incident, target = view.incident, view.incident.target
    yield verdict_line(view)
    facts = {
        "Cause": view.diagnosis.label if view.diagnosis else "",
        "Confidence": view.diagnosis.confidence if view.diagnosis else "",
        "Status": f"{view.judgement.status}, outcome {view.conclusion.outcome}".replace("_", " "),
        "Context": f"{target.context} ({'a snapshot' if incident.snapshot else incident.environment})",
        "Namespaces": ", ".join(target.namespaces + target.related_namespaces),
        "Scope": target.inferred,
        "Window": f"{rfc3339(target.window.start)} to {rfc3339(target.window.end)}",
        "Host": f"{incident.host}, phase {incident.phase}",
    }
    yield bullets(f"{name}: {value}" for name, value in facts.items() if value)
    yield from (f"Note: {inline(notice)}" for notice in view.conclusion.notices)


def claims(view: IncidentView, cited: list[Evidence], line: Callable[[Evidence], str] = claim_line) -> str:
    context = [found.finding for found in view.all_cited if found.finding]
    parts = []
    for evidence in cited:
        parts.append(line(evidence))
        finding = evidence.finding
        if finding and (lines := [*finding.proof, *spark_lines(finding, context)]):
            parts.append(markdown_block("\n".join(lines)).rstrip())
    return "\n\n".join(parts)


def _versions(view: IncidentView) -> str:
    objects = dict.fromkeys(str(one) for found in view.proof for one in found.objects)
    lines = [*view.incident.provenance, *objects]
    return markdown_block("\n".join(one_line(line, 400) for line in lines)) if lines else ""


def _candidates(candidates: list[Candidate]) -> str:
    return bullets(
        f"{item.cause} on {item.subject}, {item.confidence} confidence: "
        f"{item.summary} ({', '.join(item.evidence)})"
        for item in candidates
    )


def _operations(view: IncidentView) -> Iterator[str]:
    if view.no_operation:
        yield inline(view.no_operation)
    for operation in view.operations:
        review = operation.review
        yield f"**{operation.id}, {operation.status}.** {inline(review.intent)}"
        if review.commands:
            yield markdown_block("\n".join([f"# INTENT: {review.intent}", *review.commands])).rstrip()
        said = (*review.advice, *review.diff, *account_of(operation))
        yield bullets([f"Goal: {review.goal}", *filter(None, said)])


def _recovery_table(view: IncidentView) -> str:
    recovery = view.incident.recovery
    if recovery is None:
        return ""
    rows: list[tuple[str, ...]] = [("Criterion", "Before", "After", "Result"), ("---",) * 4]
    for result in recovery.results:
        cells = (result.criterion.text, result.criterion.before, result.now, MARKS[result.holds])
        rows.append(tuple(map(inline, cells)))
    table = "\n".join(f"| {' | '.join(row)} |" for row in rows)
    return f"{recovery.headline}, as of {rfc3339(recovery.at)}.\n\n{table}"


def _drafts(view: IncidentView) -> Iterator[str]:
    if view.incident.drafts:
        yield "None of these has run; they are for a person."
    for draft in view.incident.drafts:
        yield markdown_block(f"# INTENT: {draft.intent}\n{draft.command}").rstrip()
        yield f"From {inline(draft.origin)}." + (
            f" The gate says: {inline(draft.note)}" if draft.note else ""
        )


def bullets(items: Iterable[object]) -> str:
    return "\n".join(f"- {inline(item)}" for item in items)
