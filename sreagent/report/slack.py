"""The reply for the alert's Slack thread. Its wording is only as sure as the evidence."""

from sreagent.contracts.conclusion import Confidence, Role, Verdict
from sreagent.contracts.operation import Operation, State
from sreagent.contracts.text import one_line, slack_text
from sreagent.harness.gaps import is_expected
from sreagent.report.view import IncidentView

_OPENINGS = {
    Confidence.HIGH: "Likely cause (high confidence, awaiting a person's confirmation)",
    Confidence.MEDIUM: "Probable cause (medium confidence, awaiting a person's confirmation)",
    Confidence.LOW: "Possible cause (low confidence, needs a person's look)",
}
_STANDINGS = {
    State.PENDING_APPROVAL: "awaits approval",
    State.APPROVED: "is approved",
    State.FAILED: "had no effect",
    State.COMPENSATED: "did not work and was rolled back",
    State.MANUAL: "is in a person's hands",
}


def quoted(text: str) -> str:
    return slack_text(one_line(text, 400))


def slack_reply(view: IncidentView) -> str:
    incident, diagnosis = view.incident, view.diagnosis
    where = f" on {quoted(incident.target.context)}" if incident.target.context else ""
    lines = [f"*{quoted(incident.page.title)}*{where}"]
    lines += [f"Seen: {quoted(found.summary)}" for found in view.observed[:1]]
    if diagnosis and incident.confirmation:
        lines.append(f"Cause, confirmed by {quoted(incident.confirmation.by)}: {quoted(diagnosis.summary)}")
    elif diagnosis:
        lines.append(f"{_OPENINGS[diagnosis.confidence]}: {quoted(diagnosis.summary)}")
    elif view.judgement.verdict is Verdict.NO_FAULT:
        lines.append("The checks found no fault. The alert has not been silenced.")
    else:
        lines.append(f"The cause is not known yet. {quoted(view.judgement.headline)}")
    if view.judgement.reasoning and view.judgement.reasoning.disagreement and not incident.confirmation:
        lines.append("The model and the checks disagree about this.")
    lines += [f"Against it: {quoted(found.summary)}" for found in view.against[:1]]
    lines += [f"Separately: {quoted(other.summary)}" for other in view.others(Role.SEPARATE)[:2]]
    if not all(map(is_expected, view.conclusion.gaps)):
        lines.append("Some data could not be read; the report lists it.")
    changes = [one for one in view.operations if not one.diagnostic and one.state is not State.REJECTED]
    lines += [f"Change {one.id} {_standing(one)}: {quoted(one.review.intent)}" for one in changes[-3:]]
    if incident.recovery:
        lines.append(f"{incident.recovery.headline}, as of {incident.recovery.at:%H:%M} UTC.")
    lines.append(f"{'' if changes else 'Triage only reads. '}Details: `sreagent show {incident.id}`")
    return "\n".join(lines)


def _standing(change: Operation) -> str:
    if change.lapsed:
        return "no longer meets its goal"
    if change.state is not State.SUCCEEDED:
        return _STANDINGS.get(change.state, "is under way")
    if change.alert_cleared is None:
        return "was made and reached its goal" + (" (the alert was not checked)" if change.alert else "")
    return f"was made ({change.still_firing or 'alert cleared'})"
