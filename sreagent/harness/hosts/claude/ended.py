"""Whether a fault is over. The model says what it was; that nothing of it is left is for code to show."""

from collections.abc import Iterator, Sequence
from datetime import timedelta
from itertools import groupby

from sreagent.analysis.logs.errors.course import Trend, course_of
from sreagent.analysis.logs.errors.origins import log_reports, on_path
from sreagent.analysis.logs.reading.lines import Level
from sreagent.analysis.logs.reading.scan import LogMessage
from sreagent.analysis.logs.reading.workloads import optional_logs
from sreagent.analysis.metrics.alert_rules import AlertRule, current, own_series, parse_rule, still_firing
from sreagent.analysis.network.call_graph import callers
from sreagent.analysis.ranking.claims import Cited, cite, group
from sreagent.analysis.ranking.health import CALM_SAMPLES, STATE_CHECK, is_history, signs_of_health
from sreagent.analysis.view import View, minutes
from sreagent.contracts.clock import short_time
from sreagent.contracts.conclusion import Confidence, Judgement, Role, Status, Verdict
from sreagent.contracts.finding import CheckResult, Finding, Stance
from sreagent.contracts.reading import Series
from sreagent.contracts.target import Subject
from sreagent.contracts.text import one_line
from sreagent.harness.hosts.claude.quotes import Quote, kept_as_evidence
from sreagent.harness.investigation import Investigation

CHECK = "has-ended"


def remaining_problems(run: Investigation, computed: Judgement) -> Iterator[str]:
    """What stands against an all-clear whichever lines the model quotes."""
    view = run.view.branch()
    cited = cite(run.findings, view.now - minutes(view, "evidence_stale_minutes"))
    yield from _alert_doubts(view, cited)
    for item in cited:
        is_state = item.origin == STATE_CHECK and item.finding.stance is Stance.SYMPTOM
        if is_state and item.id in computed.observations:
            yield f"{item.id} holds now: {item.finding.summary}"
    firm = {
        (one.cause, one.subject)
        for one in computed.candidates
        if one.role is not Role.SEPARATE and one.confidence is not Confidence.LOW
    }
    for claim in group(cited, view):
        if (claim.cause, claim.subject) in firm and not is_history(claim):
            yield f"the checks see {claim.cause} on {claim.subject} as it is now ({claim.support[0].id})"
    reports = log_reports(view)
    for subject in filter(reports.__contains__, on_path(view)):
        for found in reports[subject].anomalies:
            grave = found.message.level >= Level.ERROR and found.count >= view.thresholds["log_error_lines"]
            if grave and found.course.fresh and _goes_on(view, found.message):
                yield _still_logged(view, subject, found.message)


def missing_recovery(
    run: Investigation, subject: Subject, before: Sequence[Quote], after: Sequence[Quote]
) -> Iterator[str]:
    """Why the quotes do not show something that has stopped, and health after it."""
    view = run.view.branch()
    if not any(quote.is_about(subject) for quote in before):
        yield f"`quotes` must show what happened to {subject}"
    times = [quote.at for quote in before if quote.at]
    for source, message in _messages(view, before):
        times.append(message.last)
        if _goes_on(view, message):
            yield _still_logged(view, source, message)
    near = {subject, *view.target.focus, *callers(view).get(subject, ())}
    if not any(
        quote.shows_health and all(quote.at >= at for at in times if quote.at)
        for quote in after
        if not near.isdisjoint(quote.subjects)
    ):
        since = f" from {short_time(max(times), view.now)} on" if times else ""
        yield (
            f"`recovery` must quote {subject}, a direct caller or the alert's object: "
            f"an ordinary log line{since}, a ready or finished pod, or a healthy finding"
        )


def why_over(run: Investigation, quotes: Sequence[Quote]) -> str:
    """Why the quoted failure is in the past; empty if it may go on."""
    view = run.view.branch()
    last = max((quote.at or view.now for quote in quotes if quote.shows_problem), default=view.now)
    quiet = view.now - last >= timedelta(seconds=view.thresholds["recovered_seconds"])
    if not quiet or still_firing(view) is not False:
        return ""
    when = short_time(last, view.now)
    return f"the alert's expression is false, the checks show health, and the quoted error is from {when}"


def ended(run: Investigation, subject: Subject, before: Sequence[Quote], after: Sequence[Quote]) -> Judgement:
    """Only for a claim that has passed both tests. Its sentence is code's, as a second opinion reads it."""
    summary = (
        "The alert's condition no longer holds, and the checks find nothing related that is still broken."
    )
    finding = Finding(subject, Stance.HEALTHY, summary, facts={"about": CHECK})
    quoted = [
        kept_as_evidence(run, quote, subject) for quote in (*before[:1], *after[:1], *before[1:], *after[1:])
    ]
    run.keep(CheckResult(CHECK, (finding,), (), conclusive=True))
    measures = (found.id for found in run.findings if found.origin == "alert-expression")
    observations = dict.fromkeys([*quoted, *measures, run.findings[-1].id])
    headline = f"No fault was found: It has ended. {summary}"
    return Judgement(Verdict.NO_FAULT, Status.HYPOTHESIS, headline, (), tuple(observations))


def _alert_doubts(view: View, cited: Sequence[Cited]) -> Iterator[str]:
    firing = still_firing(view)
    if firing:
        yield "the alert's expression is still true"
    elif signs_of_health(view, cited):
        return
    elif firing is None:
        yield "the alert's expression cannot be evaluated, and missing data is not health"
    else:
        for alert in view.page.alerts:
            if rule := parse_rule(alert.expression):
                measured = current(view, own_series(alert, view.query(rule.measured) or []))
                if not all(_is_calm(rule, series) for series in measured):
                    yield f"{alert.name} has been within its threshold too briefly to tell that from a lull"


def _is_calm(rule: AlertRule, series: Series) -> bool:
    """For longer than between two breaches. One sample will do if it counts no event at all."""
    runs = [len(list(run)) for _, run in groupby(rule.breached(value) for _, value in series.points)]
    lulls = runs[-3:0:-2]
    enough = 1 if series.points[-1][1] == 0 and "increase(" in rule.measured else CALM_SAMPLES
    return not rule.breached(series.points[-1][1]) and runs[-1] >= max([enough, *(2 * one for one in lulls)])


def _messages(view: View, quotes: Sequence[Quote]) -> Iterator[tuple[Subject, LogMessage]]:
    """Each quoted kind of line in all the logs that the checks read, so that an early one cannot pass."""
    for quote in quotes:
        for subject in (one for one in quote.subjects if one.namespace in view.target.own_and_related):
            for _, scan in optional_logs(view, subject.namespace).scans.get(subject.name, ()):
                for message in scan.messages:
                    if any(quote.is_in(" ".join(scan.entries.lines_of(one))) for one in message.entries):
                        yield subject, message


def _goes_on(view: View, message: LogMessage) -> bool:
    course = course_of(message, view.now, minutes(view, "log_ongoing_minutes"))
    if course.trend is Trend.RARE:
        return view.now - message.last < timedelta(seconds=view.thresholds["recovered_seconds"])
    return not course.ended


def _still_logged(view: View, subject: Subject, message: LogMessage) -> str:
    last = short_time(message.last, view.now)
    return f"{subject.name} still logs “{one_line(message.excerpt, 80)}”, last at {last}"
