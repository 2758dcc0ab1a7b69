"""The all-clear for logs that look bad: every error is accounted for, and the work goes on succeeding."""

import re
from collections.abc import Collection, Iterator
from datetime import datetime

from sreagent.analysis.api import Finding, Stance, View, Workload, count, listing, minutes
from sreagent.analysis.kube.pods import is_true
from sreagent.analysis.logs.errors.course import MINUTE, Trend, course_of
from sreagent.analysis.logs.errors.database_clients import servers
from sreagent.analysis.logs.errors.origins import LogReport, log_reports, on_path
from sreagent.analysis.logs.errors.weights import Anomaly
from sreagent.analysis.logs.harmless.backlogs import drained
from sreagent.analysis.logs.harmless.figures import reassuring_reading
from sreagent.analysis.logs.harmless.outcomes import (
    COSTS_NOTHING,
    Harmless,
    after_the_burst,
    goes_well,
    is_a_scan,
    keeps_its_pace,
    messages_of,
    outcomes,
    regular_lines,
)
from sreagent.analysis.logs.harmless.routine import is_doubtful, is_routine, is_start_up
from sreagent.analysis.logs.harmless.superseded import remedy_of, working_leader
from sreagent.analysis.logs.reading.lines import Level, duration_of
from sreagent.analysis.logs.reading.scan import LogMessage
from sreagent.analysis.logs.wording import RETRIES, SETS_ASIDE, says, says_it_copes
from sreagent.analysis.network.call_graph import dependents
from sreagent.analysis.scope.complaint import (
    Complaint,
    complaint_of,
    doubts_an_outage,
    only_reports,
    presumes_harm,
    quoted_words,
)
from sreagent.analysis.scope.page_words import page_words, stems_of
from sreagent.analysis.scope.topics import Topic, topic_of
from sreagent.contracts.clock import short_time
from sreagent.contracts.target import Subject

_LOG_VOLUME = r"\blog\w* (?:volume|rate|spike|flood)|(?:many|more) (?:log )?(?:lines|logs)|chatty|verbose"
_DEBUG = re.compile(r"\b(?:DEBUG|TRACE|DBG)\b|(?:(?:level|lvl|severity)\W{1,4}|\[)(?:debug|trace)\b")
_REASONS = {
    Harmless.OVER: "It has recovered.",
    Harmless.HANDLED: "The errors are handled.",
    Harmless.CLIENTS_FAULT: "The errors are bad requests from clients.",
    Harmless.NOISE: "The lines are as frequent as ever, and fail no request.",
    Harmless.STANDBY: "It is on standby, and the leader does the work.",
    Harmless.PUT_RIGHT: "It has recovered.",
    Harmless.ISOLATED: "It was an isolated failure.",
    Harmless.RESTARTED: "It restarted once, and has recovered.",
}


def false_alarm(view: View) -> Iterator[Finding]:
    """What the page saw must be found in the logs, or else it saw something that they do not show."""
    reports = log_reports(view)
    near = [*on_path(view), *(one for subject in view.target.focus for one in dependents(view, subject))]
    if not all(subject in reports for subject in near):
        return
    own = [reports[subject] for subject in dict.fromkeys(near)]
    reasons = (
        _excused_errors,
        _drained_backlog,
        _no_outage,
        _normal_readings,
        _debug_logging,
        _ordinary_lines,
    )
    told = next(filter(None, (reason(view, own) for reason in reasons)), None)
    if told is None:
        return
    summary, proof = told
    topics = {Topic.LOGS if topic is Topic.HEALTH else topic for topic in map(topic_of, view.page.alerts)}
    if complaint_of(view) is Complaint.LINES:
        # Harmless lines do not show that the pods are ready.
        topics = {Topic.LOGS if topic is Topic.PODS else topic for topic in topics}
    for subject in view.target.focus or map(Subject.of_namespace, view.target.namespaces):
        for topic in sorted(topics):
            yield Finding(subject, Stance.HEALTHY, summary, proof=(proof,), facts={"about": topic.value})


def _excused_errors(view: View, own: list[LogReport]) -> tuple[str, str] | None:
    """The reason for the all-clear, and its proof."""
    seen = [line for report in own for line in report.anomalies if _is_what_the_page_saw(view, line)]
    bursts = [line for line in seen if line.excuse is Harmless.OVER]
    ended = max((line.message.last for line in bursts), default=None)
    if not seen or not all(_is_accounted_for(view, report, ended) for report in own):
        return None
    line = max(
        bursts or seen, key=lambda one: (not one.is_bare_status, one.message.level >= Level.ERROR, one.count)
    )
    workload, last = line.log.workload, short_time(line.message.last, view.now)
    if line.excuse in (Harmless.HANDLED, *COSTS_NOTHING):
        found = outcomes(view, working_leader(view, line) or workload, line.since)
        when = f"since {short_time(line.since, view.now)}"
    else:
        found = after_the_burst(view, workload, line.message)
        when = f"{'at' if line.count == 1 else 'until'} {last}"
    if remedy := remedy_of(view, line):
        when += f", and then “{remedy.excerpt}”"
    if line.excuse is None or not goes_well(view, found):
        return None
    work = count(found.succeeded, "successful request" if found.of_requests else "ordinary line")
    summary = (
        f"{_REASONS[line.excuse]} {workload.name} logged “{line.message.excerpt}” "
        f"{'once,' if line.count == 1 else f'{line.count} times'} {when}. "
        f"Since then the log of {listing(found.names)} shows {work} "
        f"and no {'5xx' if found.of_requests else 'work given up'}."
    )
    return summary, line.proof


def _is_what_the_page_saw(view: View, line: Anomaly) -> bool:
    complaint = complaint_of(view)
    in_time = (view.page.began or view.now) - line.message.last <= minutes(view, "log_ongoing_minutes")
    # A line or two raise no error rate, but do set off an alert that is about those very lines.
    began = view.page.began
    set_it_off = (
        began and line.echo and abs(began - line.message.last) <= minutes(view, "log_current_minutes")
    )
    if presumes_harm(view) and line.excuse not in COSTS_NOTHING:
        return False
    if line.excuse is Harmless.STANDBY and only_reports(view, r"\bidle|standby"):
        return line.log.workload.subject in view.target.focus
    if line.excuse is Harmless.PUT_RIGHT:
        return True
    if line.excuse is Harmless.CLIENTS_FAULT and only_reports(view, r"4 ?xx|404"):
        others = (one for one in messages_of(view, line.log.workload) if 400 <= one.status < 500)
        return complaint is Complaint.LINES or all(map(is_a_scan, others))
    if (
        line.excuse is Harmless.OVER
        and complaint is Complaint.LINES
        and line.echo
        and says(line.message, RETRIES)
    ):
        return in_time and (not view.page.began or set_it_off or line.count > 2)
    if line.excuse is Harmless.OVER:
        return in_time and line.message.level >= Level.ERROR and bool(line.count > 2 or set_it_off)
    if line.excuse in (Harmless.ISOLATED, Harmless.RESTARTED):
        event = "restart|crash" if line.excuse is Harmless.RESTARTED else SETS_ASIDE.pattern
        # A message that is set aside still waits for someone, so an alert that counts it is true.
        reported = only_reports(view, event) and (line.excuse is Harmless.RESTARTED or not view.page.began)
        return (in_time or not view.page.began) and (complaint is Complaint.LINES or reported)
    # Handled errors fail no request, so they are not what someone who saw requests fail has seen.
    return line.excuse in _REASONS and complaint is Complaint.LINES


def _drained_backlog(view: View, own: list[LogReport]) -> tuple[str, str] | None:
    found = [(report, one) for report in own if (one := drained(view, report.workload))]
    if len(found) != 1:
        return None
    report, backlog = found[0]
    if not all(_is_accounted_for(view, one, backlog.ended, backlog.messages) for one in own):
        return None
    summary = (
        f"It has recovered. The backlog that {report.workload.name} logs rose to {backlog.peak:g}, "
        f"and has been back at its earlier level since {short_time(backlog.ended, view.now)}."
    )
    return summary, f"{report.workload.name}: {backlog.latest.excerpt}"


def _no_outage(view: View, own: list[LogReport]) -> tuple[str, str] | None:
    """What is said to be down answers real requests as it used to, and nothing near it is out of order."""
    running = [report for report in own if not _has_succeeded(report.workload)]
    asked = [report.workload for report in running if report.workload.subject in view.target.focus]
    if not (doubts_an_outage(view) and asked):
        return None
    if not all(_is_accounted_for(view, one, None) and _runs_as_usual(view, one) for one in running):
        return None
    since = view.now - minutes(view, "log_ongoing_minutes")
    found = [outcomes(view, workload, since) for workload in asked]
    served = [one for each in asked for one in messages_of(view, each) if 200 <= one.status < 400]
    if not served or not all(one.of_requests and goes_well(view, one) for one in found):
        return None
    latest = max(served, key=lambda one: one.last)
    requests = count(sum(one.succeeded for one in found), "request")
    summary = (
        f"{listing(one.name for one in asked)} answered {requests} since "
        f"{short_time(max(since, latest.scan.begins), view.now)} with no 5xx. "
        "A request that never reaches it would not show in its log."
    )
    return summary, latest.excerpt


def _normal_readings(view: View, own: list[LogReport]) -> tuple[str, str] | None:
    asked = [report.workload for report in own if report.workload.subject in view.target.focus]
    found = reassuring_reading(view, asked[0]) if len(asked) == 1 else None
    if found is None or not all(_is_accounted_for(view, report, None) for report in own):
        return None
    return found[0], f"{asked[0].name}: {found[1].excerpt}"


def _ordinary_lines(view: View, own: list[LogReport]) -> tuple[str, str] | None:
    """The lines that the page speaks of are there, tell of no failure, and the work succeeds."""
    asked = [report.workload for report in own if report.workload.subject in view.target.focus]
    if complaint_of(view) is not Complaint.LINES or presumes_harm(view) or not asked:
        return None
    if any(
        line.message.level > Level.INFO and not is_start_up(line.message)
        for one in own
        for line in one.anomalies
    ):
        return None
    quoted, stems = quoted_words(view), page_words(view).stems

    def is_meant(message: LogMessage) -> bool:
        if quoted:
            return any(word in message.text.lower() for word in quoted)
        return len(stems & stems_of(message.text[:400])) > 1

    lines = [
        (one.workload, line) for one in own for line in messages_of(view, one.workload) if is_meant(line)
    ]
    plain = [(workload, line) for workload, line in lines if not is_doubtful(line)]
    since = view.now - minutes(view, "log_ongoing_minutes")
    works = all(_has_succeeded(one) or goes_well(view, outcomes(view, one, since)) for one in asked)
    if not (plain and works and all(_is_accounted_for(view, one, None) for one in own)):
        return None
    if not all(_has_succeeded(one.workload) or _runs_as_usual(view, one) for one in own):
        return None
    workload, line = plain[-1]
    summary = f"{workload.name} logs “{line.excerpt}”, which tells of no failure, and the work succeeds."
    return summary, f"{workload.name}: {line.excerpt}"


def _debug_logging(view: View, own: list[LogReport]) -> tuple[str, str] | None:
    """The page is about how much is logged, and most of that is at debug level."""
    asked = [report.workload for report in own if report.workload.subject in view.target.focus]
    if len(asked) != 1 or complaint_of(view) is not Complaint.LINES or not only_reports(view, _LOG_VOLUME):
        return None
    workload = asked[0]
    lines = messages_of(view, workload)
    debug = [one for one in lines if _DEBUG.search(one.scan.heading(one.entries[-1]), 0, 160)]
    added, total = (sum(one.total for one in some) for some in (debug, lines))
    usual = (one for one in regular_lines(view, workload) if one not in debug)
    if 2 * added < total or not any(usual) or any(one.level > Level.INFO for one in debug):
        return None
    since = view.now - minutes(view, "log_ongoing_minutes")
    quiet = all(_is_accounted_for(view, one, None, debug) and _runs_as_usual(view, one) for one in own)
    if not (quiet and goes_well(view, outcomes(view, workload, since))):
        return None
    summary = f"{workload.name} logs at debug level: {added} of its {total} lines. Its work succeeds."
    return summary, f"{workload.name}: {debug[-1].excerpt}"


def works_as_usual(view: View, workload: Workload, since: datetime) -> bool:
    """Its log shows work that succeeds, and no line that is unexplained."""
    report = log_reports(view).get(workload.subject)
    if report is None or not goes_well(view, outcomes(view, workload, since)):
        return False
    return _is_accounted_for(view, report, None) and _runs_as_usual(view, report)


def _runs_as_usual(view: View, report: LogReport) -> bool:
    """It keeps refusing nothing but missing pages, and none of its regular lines is slow or has dwindled."""
    if any(line.course.trend is not Trend.RARE and line.message.status != 404 for line in report.anomalies):
        return False
    took = (duration_of(one.statements[0]) or 0 for one in regular_lines(view, report.workload))
    return max(took, default=0) < view.thresholds["log_slow_ms"] and keeps_its_pace(view, report.workload)


def _has_succeeded(workload: Workload) -> bool:
    return bool(workload.jobs) and all(is_true(job, "Complete") for job in workload.jobs)


def _is_accounted_for(
    view: View, report: LogReport, ended: datetime | None, told: Collection[LogMessage] = ()
) -> bool:
    """One line that is unexplained, or unusual, withholds the all-clear."""
    server = report.workload.subject in servers(view)

    def in_the_burst(message: LogMessage) -> bool:
        return ended is not None and abs(message.last - ended) <= minutes(view, "log_current_minutes")

    for line in report.anomalies:
        # A line that was said once, apart from any burst, may tell of a state that lasts.
        excused = in_the_burst(line.message) if line.excuse is Harmless.OVER else line.excuse in _REASONS
        starting = server and is_start_up(line.message) and not line.named
        if not (excused or line.is_harmless or starting or line.message in told):
            return False
    told = [*told, *filter(None, (remedy_of(view, line) for line in report.anomalies))]
    ordinary = (one for one in messages_of(view, report.workload) if one.level is Level.INFO and not server)
    return not report.failing and all(
        is_routine(message, view.thresholds["log_slow_ms"])
        or says_it_copes(message)
        or message in told
        or (in_the_burst(message) and not message.lasting)
        or (course_of(message, view.now, MINUTE).trend is Trend.STEADY and not is_doubtful(message))
        for message in ordinary
    )
