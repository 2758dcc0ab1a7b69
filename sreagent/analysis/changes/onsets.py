"""When a workload's problem began, and how a change stands to that in time."""

from contextlib import suppress
from datetime import datetime, timedelta

from sreagent.analysis.api import (
    KubeObject,
    MissingData,
    Subject,
    View,
    Workload,
    minutes,
    onset,
)
from sreagent.analysis.kube import problems
from sreagent.analysis.logs.errors.anomalies import anomalies_of, unusual_errors
from sreagent.analysis.logs.errors.weights import Weight
from sreagent.analysis.logs.reading.lines import Level
from sreagent.analysis.metrics.signals import failures_of
from sreagent.analysis.network.call_graph import callers
from sreagent.analysis.origins.slowdown import origins
from sreagent.contracts.clock import short_duration, short_time
from sreagent.contracts.record import record

# Clocks differ, and a sample stands for the interval before it.
CLOCK_SLACK = timedelta(seconds=30)


@record
class Onset:
    # The end of the sentence "... before NAME".
    what: str
    # When the problem began by its own evidence; None if only the alert dates it.
    at: datetime | None
    # The pods that are unhealthy, if it shows in pods.
    pods: tuple[KubeObject, ...] = ()
    # A caller's log line, if it shows only there.
    proof: tuple[str, ...] = ()
    # Its errors or latency are back down.
    ended: bool = False
    # It is less than twice as slow, which makes no caller fail.
    slight: bool = False
    # What it affects, besides its callers.
    explains: tuple[Subject, ...] = ()


def onset_of(view: View, workload: Workload) -> Onset | None:
    """None if nothing ties the workload to the problem."""
    unhealthy = [each for each in problems.suspects(view, workload.namespace) if each.workload is workload]
    unhealthy = [each for each in unhealthy if each.overdue or not each.containers[0].running]
    if unhealthy:
        since = min(filter(None, (each.since for each in unhealthy)), default=None)
        return Onset("its pods began to fail", since, tuple(each.pod for each in unhealthy))
    failures = failures_of(view, workload)
    if failures and failures.level >= view.thresholds["failed_request_share"]:
        return Onset("its requests began to fail", failures.since, ended=failures.has_ended)
    with suppress(MissingData):
        for origin in origins(view):
            if origin.subject == workload.subject and origin.suspect.delays and not origin.doubt:
                rise = origin.suspect.first_rise
                return Onset("it slowed down", rise.since, ended=rise.has_ended, slight=not rise.by(2))
    if errors := unusual_errors(view, workload):
        return Onset("it began to log errors", min(error.since for error in errors))
    if problems.lacks_pods(view, workload):
        return Onset("it lost pods", None)
    focus = set(view.target.focus)
    if workload.subject in focus or not focus.isdisjoint(callers(view).get(workload.subject, ())):
        return Onset("the alert fired", None)
    return None


def moment_of(view: View, found: Onset | None) -> datetime:
    return (found.at if found else None) or onset(view)


def is_recent(view: View, at: datetime) -> bool:
    return onset(view) - at <= timedelta(hours=view.thresholds["change_recent_hours"])


def lines_up(view: View, at: datetime, problem: Onset | None) -> bool:
    lead = moment_of(view, problem) - at
    return -minutes(view, "change_lag_minutes") <= lead <= minutes(view, "change_lead_minutes")


def timing(view: View, at: datetime, problem: Onset | None) -> str:
    lead = moment_of(view, problem) - at
    what = problem.what if problem and problem.at else "the alert fired"
    if not view.page.began and not (problem and problem.at):
        return f"at {short_time(at, view.now)}, {short_duration(lead)} before the triage"
    if -CLOCK_SLACK <= lead < timedelta(minutes=1):
        return f"at {short_time(at, view.now)}, just as {what}"
    side = "before" if lead >= timedelta(0) else "after"
    return f"at {short_time(at, view.now)}, {short_duration(lead)} {side} {what}"


def decisive_line(view: View, workload: Workload, since: datetime) -> str:
    """A sentence with the error that came with a change, if there is one."""
    crashes = (one for one in anomalies_of(view, workload) if one.log.failing and one.weight >= Weight.FAIR)
    for line in (*unusual_errors(view, workload), *crashes):
        if line.message.level >= Level.ERROR and line.since >= since - CLOCK_SLACK:
            return f" Since then it logs “{line.message.excerpt}”."
    return ""
