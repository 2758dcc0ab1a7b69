"""Turns the end of the loop into a conclusion that claims no more than was seen."""

from collections.abc import Iterable
from dataclasses import replace

from sreagent.analysis.changes.timeline import stored_changes
from sreagent.analysis.ranking.claims import cite
from sreagent.analysis.ranking.relations import Relations
from sreagent.contracts.clock import rfc3339
from sreagent.contracts.conclusion import Conclusion, Confidence, Judgement, Outcome, Status, Verdict
from sreagent.contracts.evidence import Evidence
from sreagent.contracts.finding import Stance
from sreagent.contracts.reading import Completeness, Gap
from sreagent.harness.gaps import is_expected
from sreagent.harness.hosts.base import Host, with_host
from sreagent.harness.hosts.rules import EXHAUSTED
from sreagent.harness.investigation import Investigation
from sreagent.harness.namespace_access import SUMMARY
from sreagent.harness.rivals import ruled_out
from sreagent.harness.spec import HypothesisState, Plan

NO_SECOND_OPINION = Gap("a second opinion", "the alert's expression could not be evaluated again")
_CHANGES_SHOWN = 8
_CONTEXT_SHOWN = 4


def conclude(run: Investigation, stopped: str, stand_in: Host | None = None) -> Conclusion:
    judgement = run.judgement or run.weigh()
    gaps = [Gap(text, Completeness.NOT_RECORDED) for text in run.gateway.source.known_gaps]
    if omitted := run.incident.page.omitted:
        gaps.append(Gap(f"{omitted} more alerts of this group", "the sender cut the list short (max_alerts)"))
    gaps += [gap for result in run.results.values() for gap in result.gaps]
    plan = run.plan
    untested = plan.with_standing(HypothesisState.OPEN, HypothesisState.SKIPPED)
    if judgement.verdict is Verdict.NO_FAULT:
        judgement = _unfinished(judgement) if untested else _second_opinion(run, judgement, stand_in)
    closed = _closed(run)
    judgement = _short_of(run, closed, judgement)
    gaps = list(dict.fromkeys([*closed.values(), *run.incident.left_out, *run.gaps, *gaps]))
    return Conclusion(
        outcome=_outcome(run, judgement.verdict, gaps, stopped),
        judgement=judgement,
        ruled_out=_ruled_out(run, plan, judgement),
        open_hypotheses=tuple(
            item.statement for item in (*untested, *plan.with_standing(HypothesisState.UNSEEN))
        ),
        gaps=tuple(gaps),
        context=_context(run, judgement),
        notices=_notices(run, judgement, stopped),
    )


def _ruled_out(run: Investigation, plan: Plan, judgement: Judgement) -> tuple[str, ...]:
    if any(first.by_model for first in judgement.candidates[:1]):
        # The model's cause may be of a kind that a check looked for and missed.
        return ()
    library = run.workspace.library
    excluded = ruled_out(plan, judgement, library.causes, library.skills)
    # What was ruled out here may be the very cause in a dependency that could not be read.
    target = plan.incident.target
    seen = ", ".join(target.own_and_related)
    return tuple(f"In {seen}: " * bool(target.closed_namespaces) + sentence for sentence in excluded)


def _closed(run: Investigation) -> dict[str, Gap]:
    """The dependencies that nobody has looked into, each with the way to do so."""
    target, fence, closed = run.incident.target, run.fence, {}
    for namespace in (*target.related_namespaces, *target.closed_namespaces):
        summary = run.results.get(SUMMARY + namespace)
        if fence and (why := fence(namespace)) and not (summary and summary.conclusive):
            closed[namespace] = Gap(f"the dependency {namespace}", why, fence.access_command(namespace))
    return closed


def _short_of(run: Investigation, closed: dict[str, Gap], judgement: Judgement) -> Judgement:
    """A wrong image is the caller's own. A crash or a failing probe may be the work of what it calls."""
    if not closed or judgement.verdict is Verdict.NO_FAULT:
        return judgement
    if judgement.verdict is Verdict.FAULT:
        first = judgement.candidates[0]
        catching = run.view.cause(first.cause).follows_callees
        if not catching and first.subject.namespace not in closed:
            return judgement
    leads = tuple(replace(candidate, confidence=Confidence.LOW) for candidate in judgement.candidates)
    headline = (
        f"The cause may lie in {', '.join(closed)}, which this incident may not read. {judgement.headline}"
    )
    status = Status.INSUFFICIENT_EVIDENCE
    return replace(judgement, verdict=Verdict.UNKNOWN, status=status, headline=headline, candidates=leads)


def _unfinished(judgement: Judgement) -> Judgement:
    headline = "Nothing wrong was found so far, but not every hypothesis was tested."
    return replace(judgement, verdict=Verdict.UNKNOWN, status=Status.INSUFFICIENT_EVIDENCE, headline=headline)


def _second_opinion(run: Investigation, judgement: Judgement, stand_in: Host | None) -> Judgement:
    doubt = with_host(run, lambda host: host.doubt_no_fault(run), stand_in=stand_in)
    if doubt is None:
        run.gaps.append(NO_SECOND_OPINION)
    if not doubt:
        return judgement
    said = "The checks found nothing wrong"
    if (computed := run.weigh()).verdict is not Verdict.NO_FAULT:
        said = "The model says that it has ended"
        judgement = replace(computed, reasoning=judgement.reasoning)
    headline = f"{said}, but {doubt.rstrip('.')}. Please check it yourself."
    return replace(judgement, verdict=Verdict.UNKNOWN, status=Status.CONFLICTING_EVIDENCE, headline=headline)


def _outcome(run: Investigation, verdict: Verdict, gaps: list[Gap], stopped: str) -> Outcome:
    if verdict is not Verdict.UNKNOWN:
        return Outcome.PARTIAL if stopped or not all(map(is_expected, gaps)) else Outcome.SUCCESS
    if stopped and run.budget.out_of_time:
        return Outcome.TIMEOUT
    shut_out = any(gap.why.startswith((Completeness.FORBIDDEN, Completeness.DENIED)) for gap in gaps)
    if run.workspace.revocations.covering(run.incident.id) or (shut_out and not run.findings):
        return Outcome.DENIED
    return Outcome.INSUFFICIENT_EVIDENCE


def _context(run: Investigation, judgement: Judgement) -> tuple[str, ...]:
    """What has a path to the alert: the changes, then the rest, and the diagnosed object's first."""
    first = judgement.leading_cause
    diagnosed, proof = ({first.subject}, set(first.evidence)) if first else (set(), set())
    close = {*diagnosed, *run.incident.target.focus}
    relations = Relations(run.view.branch(), cite(run.findings, run.view.now))

    def bears(found: Evidence) -> bool:
        finding = found.finding
        if finding is None or found.id in proof:
            return False
        about_the_alert = finding.facts.get("kind") == "Alert"
        return (
            about_the_alert or finding.subject in close or relations.ties(finding.subject, finding.explains)
        )

    def nearest(cited: Iterable[Evidence], limit: int) -> list[str]:
        kept = sorted(
            filter(bears, cited),
            key=lambda found: (close.isdisjoint(found.subjects), found.origin == "other-alerts"),
        )
        return [found.id for found in kept[:limit]]

    others = (
        found
        for found in run.findings
        if found.finding and found.finding.stance is Stance.CONTEXT and "change" not in found.finding.facts
    )
    # The release that brought the cause in ranks below it, and is still what one would undo.
    changes = sorted(stored_changes(run.findings), key=_is_blamed)[::-1]
    return (*nearest(changes, _CHANGES_SHOWN), *nearest(others, _CONTEXT_SHOWN))


def _is_blamed(found: Evidence) -> bool:
    return bool(found.finding and found.finding.stance is Stance.FOR)


def _notices(run: Investigation, judgement: Judgement, stopped: str) -> tuple[str, ...]:
    events = run.workspace.incidents.events(run.incident.id)
    notices = [event.text for event in events if event.kind == "notice"]
    if judgement.candidates and any(event.text.endswith(EXHAUSTED) for event in events):
        notices.append(
            "No symptom was confirmed before looking at recent changes, so treat this result with care."
        )
    ends = [alert.resolved_at for alert in run.incident.page.alerts if alert.resolved_at]
    if len(ends) == len(run.incident.page.alerts) > 0:
        notices.append(f"The alert resolved at {rfc3339(max(ends))}; objects may have changed since.")
    if run.incident.target.window.closed and not run.incident.snapshot:
        notices.append(
            "Logs, events and metrics end at --at; a cluster can only show its objects as they are now."
        )
    if stopped:
        notices.append(f"Stopped early: {stopped}.")
    return tuple(dict.fromkeys(notices))
