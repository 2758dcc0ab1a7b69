"""The host with no model: it walks the resolved skills' debug trees in order."""

from collections.abc import Iterator
from datetime import timedelta

from sreagent.analysis.metrics.alert_rules import still_firing
from sreagent.contracts.clock import short_duration, utc_now
from sreagent.contracts.conclusion import Candidate, Conclusion, Confidence, Role
from sreagent.contracts.errors import SreagentError
from sreagent.contracts.finding import Strength
from sreagent.contracts.incident import Draft
from sreagent.contracts.session import Phase
from sreagent.harness.gaps import condense, is_expected
from sreagent.harness.investigation import Investigation
from sreagent.harness.precedent import follow_precedent, verified

EXHAUSTED = "phase A is exhausted without a verified symptom"
_STALE_AFTER = timedelta(minutes=30)
# An alert waits out its `for` clause, so a cause may well seem to follow it by a little.
_ONSET_SLACK = timedelta(minutes=10)


class RulesHost:
    def step(self, run: Investigation) -> None:
        if follow_precedent(run):
            return
        if testable := run.testable():
            # Skills that were chosen for the same reason are forked together.
            reasons = run.incident.skills
            run.run_checks(
                item.check for item in testable if reasons[item.skill] == reasons[testable[0].skill]
            )
        elif run.incident.phase is Phase.INVESTIGATE:
            run.open_phase_b(verified(run) or EXHAUSTED)
        elif faults := run.submit(run.weigh()):
            raise SreagentError(f"the ranking contradicts its own evidence: {faults[0]}")

    def doubt_no_fault(self, run: Investigation) -> str | None:
        view = run.view.branch()
        firing = still_firing(view)
        if firing is not None:
            return "the alert's expression is still true" if firing else ""
        # Alertmanager holds the rule's latest evaluation, which is the next best thing.
        others = view.alerts() if run.gateway.source.name == "live" else None
        if others is None:
            return None
        paged = [alert for alert in view.page.alerts if alert.name]
        active = any(a.name == b.name and a.labels.items() <= b.labels.items() for a in paged for b in others)
        return "Alertmanager still has the alert firing" if active else ""

    def object_to(self, run: Investigation) -> list[str]:
        return fixed_objections(run)

    def draft(self, run: Investigation) -> list[Draft]:
        from sreagent.harness.drafts import runbook_drafts

        return runbook_drafts(run)

    def answer(self, run: Investigation, question: str) -> str:
        from sreagent.harness.followup import look_up

        return look_up(run, question)


def fixed_objections(run: Investigation) -> list[str]:
    conclusion = run.incident.conclusion
    if conclusion is None or not conclusion.judgement.candidates:
        return []
    first, *others = conclusion.judgement.candidates
    reasoning = conclusion.judgement.reasoning
    return [
        *([reasoning.disagreement] if reasoning and reasoning.disagreement else []),
        *_about_evidence(run, first),
        *_about_rivals(first, others),
        *_about_coverage(run, conclusion),
    ]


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
        yield f"Its first sign comes {short_duration(min(onsets) - paged)} after the alert began."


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
