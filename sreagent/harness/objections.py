"""The red team's fixed checks on a cause that is up for confirmation. They object; they never approve."""

from collections.abc import Iterator
from datetime import timedelta

from sreagent.contracts.clock import short_duration, utc_now
from sreagent.contracts.conclusion import Candidate, Conclusion, Confidence, Role
from sreagent.contracts.finding import Strength
from sreagent.harness.gaps import condense, is_expected
from sreagent.harness.investigation import Investigation

_STALE_AFTER = timedelta(minutes=30)
# An alert waits out its `for` clause, so a cause may well seem to follow it by a little.
_ONSET_SLACK = timedelta(minutes=10)


def fixed_objections(run: Investigation) -> list[str]:
    conclusion = run.incident.conclusion
    if conclusion is None or not conclusion.judgement.candidates:
        return []
    first, *others = conclusion.judgement.candidates
    return [*_about_evidence(run, first), *_about_rivals(first, others), *_about_coverage(run, conclusion)]


def _about_evidence(run: Investigation, candidate: Candidate) -> Iterator[str]:
    findings = [found for cited in candidate.evidence if (found := run.evidence[cited].finding)]
    for cited in candidate.contradicting:
        yield f"{cited} speaks against it: {run.evidence[cited].summary}"
    if not any(finding.strength is Strength.DIRECT for finding in findings):
        yield "No check computed this cause; it rests on messages or on a model's reading."
    elif candidate.confidence is Confidence.LOW:
        yield "The evidence gives it only low confidence."
    onsets = [finding.since for finding in findings if finding.since]
    paged = run.incident.page.began
    if onsets and paged and min(onsets) > paged + _ONSET_SLACK:
        yield f"Its first trace comes {short_duration(min(onsets) - paged)} after the alert began."


def _about_rivals(first: Candidate, others: list[Candidate]) -> Iterator[str]:
    for other in others:
        if other.role is Role.CAUSE and other.confidence is first.confidence:
            yield f"{other.cause} on {other.subject} is as well supported."
        elif other.role is Role.SEPARATE and other.confidence is Confidence.HIGH:
            yield f"It does not explain {other.cause} on {other.subject}, which will remain."


def _about_coverage(run: Investigation, conclusion: Conclusion) -> Iterator[str]:
    for gap in condense((gap for gap in conclusion.gaps if not is_expected(gap)), names=3)[:3]:
        yield f"Not seen: {gap}"
    newest = max((found.collected_at for found in run.evidence.values()), default=utc_now())
    if not run.incident.snapshot and utc_now() - newest > _STALE_AFTER:
        yield f"The evidence is {short_duration(utc_now() - newest)} old; the cluster may have moved on."
