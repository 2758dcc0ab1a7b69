"""The all-clear for logs that look bad: every error is accounted for, and the work goes on succeeding."""

from collections.abc import Iterator
from datetime import datetime

from sreagent.analysis.api import Finding, Stance, View, count, listing, minutes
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
    says_it_copes,
)
from sreagent.analysis.logs.routine import is_doubtful, is_routine, is_start_up
from sreagent.analysis.logs.scan import LogMessage
from sreagent.analysis.logs.weights import Anomaly
from sreagent.analysis.network.call_graph import dependents
from sreagent.analysis.ranking.topics import Topic, topic_of
from sreagent.analysis.scope.complaint import Complaint, complaint_of
from sreagent.contracts.clock import short_time
from sreagent.contracts.target import Subject

_REASONS = {
    Harmless.OVER: "It has recovered.",
    Harmless.HANDLED: "The errors are handled.",
    Harmless.CLIENTS_FAULT: "The errors are bad requests from clients, at their usual rate.",
}


def false_alarm(view: View) -> Iterator[Finding]:
    """What the page saw must be found in the logs, or else it saw something that they do not show."""
    reports, complaint = log_reports(view), complaint_of(view)
    near = [*on_path(view), *(one for subject in view.target.focus for one in dependents(view, subject))]
    if complaint is Complaint.OTHER or not all(subject in reports for subject in near):
        return
    own = [reports[subject] for subject in dict.fromkeys(near)]
    excused = [line for report in own for line in report.anomalies if line.excuse in _REASONS]
    bursts = [line for line in excused if line.excuse is Harmless.OVER and _was_in_time(view, line)]
    # Handled errors fail no request, so they are not what someone who saw requests fail has seen.
    going_on = [line for line in excused if line.excuse is not Harmless.OVER and complaint is Complaint.LINES]
    seen, ended = bursts or going_on, max((line.message.last for line in bursts), default=None)
    if not seen or not all(_is_accounted_for(view, report, ended) for report in own):
        return
    line = max(seen, key=lambda one: (not one.is_bare_status, one.message.level >= Level.ERROR, one.count))
    over = line.excuse is Harmless.OVER
    workload, since = line.log.workload, line.since
    found = after_the_burst(view, workload, line.message) if over else outcomes(view, workload, since)
    if line.excuse is None or not goes_well(view, found):
        return
    when = (
        f"until {short_time(line.message.last, view.now)}" if over else f"since {short_time(since, view.now)}"
    )
    work = count(found.succeeded, "successful request" if found.of_requests else "ordinary line")
    summary = (
        f"{_REASONS[line.excuse]} {line.log.workload.name} logged “{line.message.excerpt}” "
        f"{count(line.count, 'time')} {when}. Since then the log of {listing(found.names)} shows {work} "
        f"and no {'5xx' if found.of_requests else 'work given up'}."
    )
    topics = {Topic.LOGS if topic is Topic.HEALTH else topic for topic in map(topic_of, view.page.alerts)}
    for subject in view.target.focus or map(Subject.of_namespace, view.target.namespaces):
        for topic in sorted(topics):
            yield Finding(subject, Stance.HEALTHY, summary, proof=(line.proof,), facts={"about": topic.value})


def _was_in_time(view: View, line: Anomaly) -> bool:
    """A burst that was over long before the page is not what the page is about."""
    lead = (view.page.began or view.now) - line.message.last
    return (
        line.message.level >= Level.ERROR and line.count > 2 and lead <= minutes(view, "log_ongoing_minutes")
    )


def _is_accounted_for(view: View, report: LogReport, ended: datetime | None) -> bool:
    """One line that is unexplained, or unusual, withholds the all-clear."""
    server = report.workload.subject in servers(view)

    def in_the_burst(message: LogMessage) -> bool:
        return ended is not None and abs(message.last - ended) <= minutes(view, "log_current_minutes")

    for line in report.anomalies:
        # A line that was said once, apart from any burst, may tell of a state that lasts.
        excused = in_the_burst(line.message) if line.excuse is Harmless.OVER else line.excuse in _REASONS
        starting = server and is_start_up(line.message) and not line.named
        if not (excused or line.is_harmless or starting):
            return False
    ordinary = (one for one in messages_of(view, report.workload) if one.level is Level.INFO and not server)
    return not report.failing and all(
        is_routine(message, view.thresholds["log_slow_ms"])
        or says_it_copes(message)
        or (in_the_burst(message) and not message.lasting)
        or (course_of(message, view.now, MINUTE).trend is Trend.STEADY and not is_doubtful(message))
        for message in ordinary
    )
