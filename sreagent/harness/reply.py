"""The reply for the alert's Slack thread. Its wording is only as sure as the evidence."""

from sreagent.contracts.conclusion import Confidence, Role, Verdict
from sreagent.contracts.text import one_line, slack_text
from sreagent.harness.gaps import is_expected
from sreagent.harness.story import Story

_OPENINGS = {
    Confidence.HIGH: "Likely cause (high confidence, awaiting a person's confirmation)",
    Confidence.MEDIUM: "Probable cause (medium confidence, awaiting a person's confirmation)",
    Confidence.LOW: "Possible cause (low confidence, needs a person's look)",
}


def quoted(text: str) -> str:
    return slack_text(one_line(text, 400))


def slack_reply(story: Story) -> str:
    incident, diagnosis = story.incident, story.diagnosis
    lines = [f"*{quoted(incident.page.title)}* on {quoted(incident.target.context)}"]
    lines += [f"Seen: {quoted(found.summary)}" for found in story.observed[:1]]
    if diagnosis and incident.confirmation:
        lines.append(f"Cause, confirmed by {quoted(incident.confirmation.by)}: {quoted(diagnosis.summary)}")
    elif diagnosis:
        lines.append(f"{_OPENINGS[diagnosis.confidence]}: {quoted(diagnosis.summary)}")
    elif story.judgement.verdict is Verdict.NO_FAULT:
        lines.append("The checks found no fault. The alert has not been silenced.")
    else:
        lines.append(f"The cause is not known yet. {quoted(story.judgement.headline)}")
    lines += [f"Against it: {quoted(found.summary)}" for found in story.against[:1]]
    lines += [f"Separately: {quoted(other.summary)}" for other in story.others(Role.SEPARATE)[:2]]
    if not all(map(is_expected, story.conclusion.gaps)):
        lines.append("Some data could not be read; the report lists it.")
    lines.append(f"Triage only reads. Details: `sreagent show {incident.id}`")
    return "\n".join(lines)
