"""An error that was logged once or twice, and whether the workload then went on as it had before."""

from sreagent.analysis.api import View, minutes, name_of
from sreagent.analysis.kube.containers import containers_of
from sreagent.analysis.logs.errors.course import GROWTH, MINUTE, REPEATS, has_clock
from sreagent.analysis.logs.errors.weights import Anomaly, is_noise
from sreagent.analysis.logs.harmless.outcomes import (
    IN_FLIGHT,
    Harmless,
    after_the_burst,
    answer_to,
    goes_well,
    has_stopped,
    is_grave,
    is_served,
    messages_of,
)
from sreagent.analysis.logs.harmless.routine import is_doubtful
from sreagent.analysis.logs.reading.lines import Level
from sreagent.analysis.logs.reading.runs import Log
from sreagent.analysis.logs.reading.scan import LogMessage
from sreagent.analysis.logs.wording import LOADS, SETS_ASIDE, STOPS, says
from sreagent.analysis.scope.complaint import Complaint, asks_about_the_past, complaint_of, only_reports
from sreagent.analysis.scope.page_words import page_words, stems_of

# An error, its stack trace and the line that says what came of it stand this close together.
SAME_EVENT = 2
# The kernel and the kubelet kill for reasons that come back.
_KILLED = (137, 143)


def why_isolated(view: View, line: Anomaly, *, echo: bool) -> Harmless | None:
    """`echo` says that the page complains of what the line says."""
    log, message = line.log, line.message
    if message.total >= REPEATS or message.level is Level.INFO or asks_about_the_past(view):
        return None
    if log.failing or log.gone or is_grave(message) or not has_clock(message.scan):
        return None
    scan, last = message.scan, message.entries[-1]
    near = range(last - SAME_EVENT, last + SAME_EVENT + 1)
    event = [one for one in map(scan.message_at.get, near) if one and one.total < REPEATS]
    set_aside = any(says(one, SETS_ASIDE) for one in event)
    # A page that tells of the message set aside shares its words, and misses nothing else.
    if (echo and not (set_aside and only_reports(view, SETS_ASIDE.pattern))) or not _work_went_on(view, line):
        return None
    if log.previous:
        return Harmless.RESTARTED if _has_restarted_once(view, log) else None
    answer = answer_to(scan, last)
    if answer is not None and scan.message_at[answer].status >= 500:
        return Harmless.ISOLATED if is_served(scan, answer, after=answer) else None
    if set_aside:
        return Harmless.ISOLATED
    lasts = line.named or message.level is Level.FATAL or any(says(one, STOPS, LOADS) for one in event)
    return None if lasts or message.level < Level.ERROR else Harmless.EVERYDAY


def work_that_ended(view: View, line: Anomaly) -> LogMessage | None:
    """The work that the page misses, if it was logged regularly up to this line and not since."""
    log, message, scan = line.log, line.message, line.message.scan
    if message.total >= REPEATS or log.previous or log.workload.jobs or is_noise(message):
        return None
    if complaint_of(view) is not Complaint.OTHER or message.level is Level.INFO or not has_clock(scan):
        return None
    everything, words = messages_of(view, log.workload), page_words(view).stems
    later = [one for one in everything if one.total >= REPEATS and one.last > message.last + IN_FLIGHT]
    regular = (
        one
        for one in everything
        if one.scan is scan and one.level is Level.INFO and one.total >= view.thresholds["log_successes"]
    )
    missed = (one for one in regular if one not in later and words & stems_of(one.text[:400]))
    quiet = view.now - message.last >= MINUTE
    return next((one for one in missed if quiet and _has_ceased(view, one, message, later)), None)


def _work_went_on(view: View, line: Anomaly) -> bool:
    """It succeeds, no line that it used to log has ceased, and no complaint has begun."""
    message, workload = line.message, line.log.workload
    everything = messages_of(view, workload)
    errors = (one for one in everything if one.level >= Level.ERROR and not is_noise(one))
    if sum(one.total for one in errors if one.total < REPEATS) >= view.thresholds["log_error_lines"]:
        return False
    later = [one for one in everything if one.total >= REPEATS and one.last > message.last + IN_FLIGHT]
    begun = (one for one in later if one.scan.time(one.entries[0]) >= message.last - IN_FLIGHT)
    if any((one.level > Level.INFO or is_doubtful(one)) and not is_noise(one) for one in begun):
        return False
    usual = (one for one in everything if one.scan is message.scan and one.level is Level.INFO)
    if any(_has_ceased(view, one, message, later) for one in usual if one not in later):
        return False
    return has_stopped(view, message, line.course) and goes_well(
        view, after_the_burst(view, workload, message)
    )


def _has_ceased(view: View, usual: LogMessage, error: LogMessage, later: list[LogMessage]) -> bool:
    """It came regularly up to the error, is overdue, and no other run or replica logs its like."""
    if usual.total < REPEATS:
        return False
    overdue = GROWTH * (usual.last - usual.scan.time(usual.entries[0])) / (usual.total - 1)
    if not error.last - usual.last <= overdue < view.now - usual.last:
        return False
    words = stems_of(usual.text[:400])
    others = (stems_of(one.text[:400]) for one in later if one.scan is not usual.scan)
    return not any(2 * len(words & theirs) >= len(words) for theirs in others)


def _has_restarted_once(view: View, log: Log) -> bool:
    """It ended by itself, alone among its replicas, and a loop would have ended it again by now."""
    containers = [one for pod in log.workload.pods for one in containers_of(pod) if one.restarts]
    recent = [one for one in containers if (one.exited_at or view.now) >= view.target.window.start]
    if [(name_of(one.pod), one.name, one.restarts) for one in recent] != [
        (name_of(log.pod), log.container, 1)
    ]:
        return False
    container = recent[0]
    up, before = view.now - (container.running_since or view.now), container.last_run_seconds or 0
    was_stable = before >= minutes(view, "change_lead_minutes").total_seconds()
    outlived = up >= minutes(view, "log_current_minutes") and (
        was_stable or up.total_seconds() > 1.5 * before
    )
    return (
        outlived and container.exit_code not in _KILLED and container.last_exit.get("reason") != "OOMKilled"
    )
