"""Which of the places where errors start can be blamed for the page."""

import math
from collections.abc import Collection

from sreagent.analysis.api import (
    View,
)
from sreagent.analysis.findings import millis
from sreagent.analysis.logs.errors.course import REPEATS, Trend
from sreagent.analysis.logs.errors.origins import (
    Origin,
    log_reports,
    named_callees,
    on_path,
    usual_answer_ms,
)
from sreagent.analysis.logs.errors.weights import Anomaly, Weight
from sreagent.analysis.logs.harmless.outcomes import goes_well, keeps_its_pace, outcomes
from sreagent.analysis.logs.reading.levels import stated_level
from sreagent.analysis.logs.reading.lines import Level, duration_of
from sreagent.analysis.logs.wording import STOPS, says
from sreagent.analysis.metrics.rise import Rise
from sreagent.analysis.metrics.signals import failures_of
from sreagent.analysis.network.call_graph import call_graph, reachable
from sreagent.analysis.origins.log_support import is_unconfirmed
from sreagent.analysis.scope.complaint import states_no_harm
from sreagent.analysis.scope.page_words import names_loosely, page_words, works_with_the_named
from sreagent.analysis.scope.topics import Topic, topic_of
from sreagent.analysis.scope.words import is_sweep
from sreagent.contracts.log_pattern import ErrorKind
from sreagent.contracts.target import Subject

_OF_APPLICATIONS = (Topic.REQUESTS, Topic.HEALTH, Topic.OTHER)


def fails_on_path(view: View) -> bool:
    return any(report.failing for subject, report in log_reports(view).items() if subject in on_path(view))


def blamed_origins(view: View, found: list[Origin]) -> list[Origin]:
    """The likeliest origin. For a page that names no workload, also any other that is as plain."""
    near = [origin for origin in found if origin.report.workload.subject in on_path(view)]
    # Errors that nothing sets apart are an answer only in what was asked about, or if there are no others.
    fair = [origin for origin in found if origin.weight >= Weight.FAIR]
    paged = [origin for origin in fair if _accounts_for_the_paged(view, origin)]
    alone = fair if len(fair) == 1 else paged
    firm = [origin for origin in near if (origin in alone or origin.is_marked) and _is_firm(view, origin)]
    firm = [origin for origin in firm if not is_unconfirmed(view, origin)]
    if not firm and names_loosely(view) and not fails_on_path(view):
        beside = [
            one for one in fair if one.is_marked and works_with_the_named(view, one.report.workload.subject)
        ]
        # With no link at all, the one thing that has begun to fail is still where a person would look.
        only = [one for one in fair if len(fair) == 1 and one.weight is Weight.STRONG]
        meant = [origin for origin in fair if origin.decisive.echo] or beside or only
        firm = [origin for origin in meant if _is_firm(view, origin)]
    if not firm and not fails_on_path(view):
        firm = [
            origin
            for origin in fair
            if impatience(view, origin, view.target.focus) and _is_firm(view, origin)
        ]
    if view.target.focus or not firm:
        return firm[:1]
    first, below = firm[0], reachable(call_graph(view), [firm[0].report.workload.subject])
    rivals = (
        one for one in firm[1:] if one.weight is Weight.STRONG and one.report.workload.subject not in below
    )
    return [first, *(one for one in rivals if one.decisive.echo >= first.decisive.echo)]


def impatience(view: View, origin: Origin, among: Collection[Subject]) -> str:
    """A sentence, if it gives up on one of these callees sooner than that has ever answered."""
    reports = log_reports(view)
    for callee in (one for one in named_callees(view, origin.report) if one in among and one in reports):
        if usual := usual_answer_ms(view, origin.report, reports[callee]):
            return f"Its timeout is too short: {callee.name} answers in its usual {millis(usual)}."
    return ""


def _accounts_for_the_paged(view: View, origin: Origin) -> bool:
    """The errors are those of the workload that was asked about, or a good part of its log leads to them."""
    least = 2 * view.thresholds["log_error_share"]
    return any(
        report.workload.subject in view.target.focus
        and (report is origin.report or report.decisive.course.share >= least)
        for report in origin.affected
    )


def _is_firm(view: View, origin: Origin) -> bool:
    """Errors with no onset, or that have stopped, count only while nothing speaks for another answer."""
    reports, subject = log_reports(view), origin.report.workload.subject
    limit = view.thresholds["failed_request_share"]
    failing = [reports[one] for one in on_path(view) if one in reports and reports[one].failing]
    for report in failing:
        # Blaming a callee would explain its caller's crash away, so the crash must point at it.
        calls_it = subject in reachable(call_graph(view), [report.workload.subject])
        if calls_it and report is not origin.report and report not in origin.affected:
            return False
    if origin.decisive.message.kind is ErrorKind.LOOKUP_FAILED and origin.decisive.callees.inside:
        # The address and DNS checks know more about a name in the cluster.
        return False
    failures = view.derived(_failure_ratios)
    slow_page = page_words(view).about_slowness
    succeeding = bool(failures) and not slow_page and all(rise.points[-1][1] < limit for rise in failures)
    if is_sweep(view) and not view.target.recovered_at and not _needs_no_complaint(view, origin):
        return False
    if states_no_harm(view) and _shows_no_harm(view, origin):
        return False
    if origin.weight is not Weight.FAIR:
        recovered = succeeding and any(rise.peak >= limit for rise in failures)
        return origin.weight is Weight.STRONG and not recovered
    pattern = origin.decisive.message.pattern
    if origin.report.failing or (pattern and pattern.own and not origin.decisive.course.ended):
        return True
    if is_about_the_platform(view):
        # What it said before a restart is why it restarted.
        return origin.decisive.log.previous and origin.is_marked and subject in view.target.focus
    # Where requests are measured, that says better than a line that has stopped whether the alert holds.
    if succeeding or (failures and origin.decisive.course.ended):
        return False
    line = origin.decisive
    if _is_everyday(view, origin):
        return False
    if page_words(view).began and not view.target.focus and not (line.named or line.echo):
        # An alert on a whole namespace says only when, so the line must have begun then, or fill the log.
        fills = line.message.level >= Level.ERROR and line.course.share >= view.thresholds["log_most_share"]
        return not failing and not line.course.ended and (line.course.fresh or fills)
    asked = any(one.decisive.echo or one.workload.subject in view.target.focus for one in origin.affected)
    return asked or not failing


def _needs_no_complaint(view: View, origin: Origin) -> bool:
    """With no page, a line must have a known meaning, or be new or common, and not just a bit slow."""
    limits, line = view.thresholds, origin.decisive
    pattern, level = line.message.pattern, line.message.level
    # An error that matters is repeated. A program's end, or a warning of a state, need not be.
    known = line.named and (line.count >= REPEATS or level < Level.ERROR or (pattern and pattern.own))
    if origin.report.failing or known or level is Level.FATAL or says(line.message, STOPS):
        return True
    if line.slow and (duration_of(line.message.statements[0]) or math.inf) < limits["log_slow_ms"]:
        return False
    many = sum(one.count for one in origin.affected) >= limits["log_error_lines"]
    common = level >= Level.ERROR and line.course.share >= limits["log_warning_share"]
    return (many and (origin.weight is Weight.STRONG or common)) or line.course.trend is Trend.NEW


def _shows_no_harm(view: View, origin: Origin) -> bool:
    """Whatever its words: the work goes on as before, beside mere remarks, or a few errors with no onset."""
    for report in origin.affected:
        lines = report.leading
        work = outcomes(view, report.workload, min(line.message.scan.begins for line in lines))
        if report.failing or not (goes_well(view, work) and keeps_its_pace(view, report.workload)):
            return False
        if any(one.named or one.course.durations or says(one.message, STOPS) for one in lines):
            return False
        errors = [one for one in lines if one.message.level >= Level.ERROR]
        many = sum(one.count for one in errors) > view.thresholds["log_warning_share"] * work.succeeded
        if many or any(one.message.level is Level.FATAL or _is_a_new_failure(one) for one in lines):
            return False
    return True


def _is_a_new_failure(line: Anomaly) -> bool:
    """Some programs log their failures as warnings. A line at info level only has a failure's words."""
    message = line.message
    stated = stated_level(message.scan.heading(message.entries[-1]))
    warns_of_one = stated is Level.WARNING and bool(message.template.line.signs)
    return line.course.fresh and (message.level >= Level.ERROR or warns_of_one)


def _is_everyday(view: View, origin: Origin) -> bool:
    """A handful of lines with no onset and no known meaning are in any log, and set off no alert."""
    line = origin.decisive
    few = sum(one.count for one in origin.affected) < view.thresholds["log_error_lines"]
    chronic = line.course.trend is Trend.STEADY and not line.named and not line.course.durations
    chronic = chronic and line.course.share < view.thresholds["log_warning_share"]
    return bool(page_words(view).began) and few and (chronic or not origin.is_marked)


def is_about_the_platform(view: View) -> bool:
    """Old or passing errors do not answer an alert about pods, nodes or volumes."""
    return all(alert.name and topic_of(alert) not in _OF_APPLICATIONS for alert in view.page.alerts)


def _failure_ratios(view: View) -> list[Rise]:
    """Those of the paged workloads, if the page is a firing alert about requests."""
    alerts = view.page.alerts
    firing = all(
        alert.name and topic_of(alert) is Topic.REQUESTS and not alert.resolved_at for alert in alerts
    )
    if not firing:
        return []
    reports, aside = log_reports(view), view.branch()
    paged = [reports[one].workload for one, far in on_path(view).items() if not far and one in reports]
    return [rise for workload in paged if (rise := failures_of(aside, workload))]
