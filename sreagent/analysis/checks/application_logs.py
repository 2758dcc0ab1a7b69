"""What running applications say in their own logs: where errors or slowness start, and in which words."""

from collections.abc import Iterator
from itertools import islice

from sreagent.analysis.api import (
    Finding,
    MissingData,
    Output,
    Stance,
    View,
    cluster_check,
    count,
    observed,
)
from sreagent.analysis.logs.errors.course import Trend
from sreagent.analysis.logs.errors.diagnosis import claim_of, diagnosis_of, sentence_about, symptom_of
from sreagent.analysis.logs.errors.origins import (
    LogReport,
    Origin,
    log_reports,
    on_path,
    origins,
)
from sreagent.analysis.logs.errors.suspects import blamed_origins, is_about_the_platform
from sreagent.analysis.logs.errors.weights import Weight
from sreagent.analysis.logs.harmless.false_alarms import false_alarm
from sreagent.analysis.logs.harmless.routine import is_routine
from sreagent.analysis.logs.quiet.faults import outweighs, quiet_findings
from sreagent.analysis.logs.reading.lines import Level
from sreagent.analysis.logs.reading.workloads import namespace_logs, optional_logs, scans_of
from sreagent.analysis.network.call_graph import in_scope
from sreagent.analysis.origins.log_support import is_unconfirmed
from sreagent.analysis.scope.page_words import page_words
from sreagent.analysis.scope.topics import Topic, topic_of
from sreagent.analysis.scope.words import is_in_plain_words
from sreagent.contracts.target import Subject

LEADS = 2


@cluster_check("error-logs")
def error_logs(view: View) -> Output:
    unread = False
    for namespace in in_scope(view):
        try:
            namespace_logs(view, namespace)
        except MissingData:
            unread = unread or namespace in view.target.namespaces
    found = origins(view)
    blamed = blamed_origins(view, found)
    if blamed and outweighs(view, blamed):
        blamed = []
    told: set[Subject] = set()
    for origin in blamed:
        if not origin.report.failing:
            yield from diagnosis_of(view, origin)
        yield from (
            symptom_of(view, report)
            for report in origin.affected
            if report.weight >= Weight.FAIR or report is origin.report
        )
        told.update(report.workload.subject for report in origin.affected)
    for subject, report in log_reports(view).items():
        if subject not in told and _is_symptom(view, report):
            told.add(subject)
            yield symptom_of(view, report)
    cleared: list[Finding] = []
    if not blamed:
        signs = list(quiet_findings(view))
        told.update(sign.subject for sign in signs)
        yield from signs
        cleared = [] if signs else list(false_alarm(view))
        if not cleared and not any(sign.stance is Stance.SYMPTOM for sign in signs):
            yield from _best_lines(view, found, told)
    # A log that was not read to its start may hold what was looked for.
    if unread or ((cleared or not told) and any(gap.what.startswith("logs of") for gap in view.trail.gaps)):
        raise MissingData
    yield from cleared
    if not (told or cleared) and all(topic_of(alert) is Topic.HEALTH for alert in view.page.alerts):
        yield from _all_clear(view)


def _all_clear(view: View) -> Iterator[Finding]:
    """For someone who only asks whether anything is wrong. One unexplained warning withholds it."""
    reports, path = log_reports(view), on_path(view)
    near = [reports[subject] for subject in path if subject in reports]
    if len(near) < len(path) or not all(_is_quiet(view, report) for report in near):
        return
    for subject in view.target.focus or map(Subject.of_namespace, view.target.namespaces):
        own = [one.workload for one in near if subject in (one.workload.subject, _home(one))]
        scans = (scans_of(view, one) for one in own)
        if lines := sum(scan.total for some in scans for _, scan in some):
            summary = f"Nothing in {count(lines, 'log line')} of {subject.name} shows a current failure."
            yield Finding(subject, Stance.HEALTHY, summary, facts={"about": Topic.LOGS.value})


def _is_quiet(view: View, report: LogReport) -> bool:
    """Whatever its level, a line that words a doubt or reports a long duration may be the fault."""
    harmless = {line.message for line in report.anomalies if line.is_harmless}
    scans = scans_of(view, report.workload)
    others = (message for _, scan in scans for message in scan.messages if message not in harmless)
    return (
        not report.failing
        and all(line.is_harmless for line in report.anomalies)
        and all(is_routine(one, view.thresholds["log_slow_ms"]) for one in others)
    )


def _home(report: LogReport) -> Subject:
    return Subject.of_namespace(report.workload.namespace)


def _is_symptom(view: View, report: LogReport) -> bool:
    """Something new, or a complaint on a good part of all its lines."""
    if report.weight is Weight.STRONG:
        return True
    if is_about_the_platform(view) and report.workload.subject not in view.target.focus:
        return False
    limits, cut = view.thresholds, optional_logs(view, report.workload.namespace).cut
    return any(
        found.weight >= Weight.WEAK
        and not found.excuse
        and found.since >= cut
        and not found.course.ended
        and found.count >= limits["log_error_lines"]
        and found.course.share
        >= limits["log_error_share" if found.message.level >= Level.ERROR else "log_warning_share"]
        for found in report.anomalies
    )


def _best_lines(view: View, found: list[Origin], told: set[Subject]) -> Iterator[Finding]:
    """With no verdict, what a person would want to read first. Plain words, or a new line, make it a lead."""
    path = on_path(view)
    running = [one for one in found if not one.report.failing]
    found = [one for one in running if one.report.workload.subject in path]
    asked = is_in_plain_words(view)
    notable = (one for one in running if one.weight is Weight.STRONG or (asked and one.decisive.echo))
    for origin in [one for one in notable if one not in found][:LEADS]:
        yield claim_of(view, origin, firm=False)
    for place, origin in enumerate(found[:LEADS]):
        line = origin.decisive
        new = line.weight is Weight.STRONG and is_unconfirmed(view, origin)
        if new or (asked and not place):
            yield claim_of(view, origin, firm=False)
        elif line.log.workload.subject not in told:
            yield observed(line.log.workload, Stance.CONTEXT, sentence_about(view, line), line.proof)
    reports = log_reports(view)
    for report in (reports[subject] for subject in view.target.focus if subject in reports and not found):
        lines = (
            one
            for one in report.anomalies
            if one.message.level >= Level.ERROR or (asked and not one.is_harmless)
        )
        for line in islice(lines, 1):
            old = page_words(view).began and line.course.trend is Trend.STEADY
            why = " It did so long before the alert too." if old else ""
            yield observed(report.workload, Stance.CONTEXT, sentence_about(view, line) + why)
