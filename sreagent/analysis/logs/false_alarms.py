"""The all-clear for logs that look bad: every error is accounted for, and the work goes on succeeding."""

from collections.abc import Collection, Iterator
from datetime import datetime

from sreagent.analysis.api import Finding, Stance, View, count, listing, minutes
from sreagent.analysis.logs.backlogs import drained
from sreagent.analysis.logs.course import MINUTE, Trend, course_of
from sreagent.analysis.logs.database_clients import servers
from sreagent.analysis.logs.lines import Level
from sreagent.analysis.logs.origins import LogReport, log_reports, on_path
from sreagent.analysis.logs.outcomes import (
    Harmless,
    after_the_burst,
    goes_well,
    messages_of,
    outcomes,
)
from sreagent.analysis.logs.routine import is_doubtful, is_routine, is_start_up
from sreagent.analysis.logs.scan import LogMessage
from sreagent.analysis.logs.weights import Anomaly
from sreagent.analysis.logs.wording import SETS_ASIDE, says_it_copes
from sreagent.analysis.network.call_graph import dependents
from sreagent.analysis.ranking.topics import Topic, topic_of
from sreagent.analysis.scope.complaint import Complaint, complaint_of, only_reports
from sreagent.contracts.clock import short_time
from sreagent.contracts.target import Subject

_REASONS = {
    Harmless.OVER: "It has recovered.",
    Harmless.HANDLED: "The errors are handled.",
    Harmless.CLIENTS_FAULT: "The errors are bad requests from clients, at their usual rate.",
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
    told = _excused_errors(view, own) or _drained_backlog(view, own)
    if told is None:
        return
    summary, proof = told
    topics = {Topic.LOGS if topic is Topic.HEALTH else topic for topic in map(topic_of, view.page.alerts)}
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
    if line.excuse in (Harmless.HANDLED, Harmless.CLIENTS_FAULT):
        found, when = outcomes(view, workload, line.since), f"since {short_time(line.since, view.now)}"
    else:
        found = after_the_burst(view, workload, line.message)
        when = f"{'at' if line.count == 1 else 'until'} {last}"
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
    if line.excuse is Harmless.OVER:
        return in_time and line.message.level >= Level.ERROR and line.count > 2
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
    ordinary = (one for one in messages_of(view, report.workload) if one.level is Level.INFO and not server)
    return not report.failing and all(
        is_routine(message, view.thresholds["log_slow_ms"])
        or says_it_copes(message)
        or message in told
        or (in_the_burst(message) and not message.lasting)
        or (course_of(message, view.now, MINUTE).trend is Trend.STEADY and not is_doubtful(message))
        for message in ordinary
    )
