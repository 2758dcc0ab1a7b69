"""Checks each recovery criterion against the cluster as it is now."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import pairwise
from statistics import median

from sreagent.analysis.findings import count, millis, percent
from sreagent.analysis.kube import jobs
from sreagent.analysis.kube.containers import containers_of
from sreagent.analysis.kube.inventory import Workload, by_name, dig, inventory, name_of
from sreagent.analysis.kube.pods import is_live, is_ready, is_true
from sreagent.analysis.kube.problems import has_unread_change, seconds_since, wanted_replicas
from sreagent.analysis.logs.reading.lines import duration_of
from sreagent.analysis.logs.reading.runs import logs_of, pods_with_logs
from sreagent.analysis.logs.reading.scan import Scan
from sreagent.analysis.metrics.alert_rules import current, own_series, parse_rule, still_firing
from sreagent.analysis.metrics.series import number
from sreagent.analysis.metrics.signals import by_workload, is_fresh
from sreagent.analysis.registry import all_checks, run_check
from sreagent.analysis.view import MissingData, View, need
from sreagent.contracts.alert import Alert
from sreagent.contracts.clock import parse_time, short_duration, short_time
from sreagent.contracts.finding import Stance
from sreagent.contracts.reading import Completeness
from sreagent.contracts.recovery import CriterionKind, CriterionResult, RecoveryCriterion

_MOST_PODS = 10
# A line has stopped once this many of its usual intervals have passed without it.
_INTERVALS_MISSED = 5
_LONGEST_SILENCE = timedelta(minutes=10)
_SHARED_WORDS = 0.8
_FAST_AROUND = 2
_WORDS = re.compile(r"(?<![\w.:-])[45]\d\d(?![\w.:-])|\b[^\W\d]{2,}\b")


def check_criterion(shared: View, criterion: RecoveryCriterion) -> CriterionResult:
    view = shared.branch()
    try:
        return _CHECKS[criterion.kind](view, criterion)
    except MissingData:
        return CriterionResult(criterion, None, next(map(str, view.trail.gaps), "there is no recent data"))


def _alert(view: View, criterion: RecoveryCriterion) -> CriterionResult:
    alerts = tuple(alert for alert in view.page.alerts if alert.name == criterion.detail)
    firing = still_firing(replace(view, page=replace(view.page, alerts=alerts)))
    if firing is not None:
        worst, latest = _values(view, alerts[0])
        criterion = replace(criterion, before=criterion.before + worst)
        return CriterionResult(criterion, not firing, ("firing" if firing else "false") + latest)
    others = view.alerts()
    if others is None:
        absent = all(gap.why.startswith(Completeness.NOT_CONFIGURED) for gap in view.trail.gaps)
        return CriterionResult(criterion, None, "neither Prometheus nor Alertmanager answers for it", absent)
    firing = any(_is_same(alert, other) for alert in alerts for other in others)
    return CriterionResult(criterion, not firing, f"{'firing' if firing else 'not firing'} in Alertmanager")


def _is_same(alert: Alert, other: Alert) -> bool:
    return alert.name == other.name and alert.labels.items() <= other.labels.items()


def _values(view: View, alert: Alert) -> tuple[str, str]:
    """The measure at its worst since the alert began, and now."""
    rule = parse_rule(alert.expression)
    series = own_series(alert, view.query(rule.measured) or []) if rule else []
    live = current(view, series)
    if not (rule and live) or rule.threshold is None:
        return "", ""
    worst = min if rule.comparison.startswith("<") else max
    began = (alert.starts_at or view.target.window.start).timestamp()
    values = [value for item in series for at, value in item.points if at >= began and rule.breached(value)]
    latest = worst(item.points[-1][1] for item in live)
    return (
        f", {number(worst(values))} at its worst" if values else "",
        f", {number(latest)} (it fires at {rule.comparison} {number(rule.threshold)})",
    )


def _cause(view: View, criterion: RecoveryCriterion) -> CriterionResult:
    if criterion.detail not in all_checks():
        return CriterionResult(criterion, None, "only a triage can run this check", skipped=True)
    # The logs of the outage are still there, and must not count.
    window = replace(view.target.window, start=view.now - _quiet(view))
    target = replace(view.target, window=window)
    recent = View(view.page, target, view.thresholds, view.causes, view.read, log_patterns=view.log_patterns)
    result = run_check(all_checks()[criterion.detail], recent)
    for found in result.findings:
        if (found.stance, found.cause, found.subject) == (Stance.FOR, criterion.cause, criterion.subject):
            return CriterionResult(criterion, False, found.summary)
    if not result.conclusive:
        return CriterionResult(criterion, None, next(map(str, result.gaps), "its data is missing"))
    return CriterionResult(criterion, True, "not found")


def _log(view: View, criterion: RecoveryCriterion) -> CriterionResult:
    workload = _workload(view, criterion)
    if workload is None:
        return CriterionResult(criterion, True, "the workload is gone")
    logs = [
        log
        for pod in pods_with_logs(view, workload)[:_MOST_PODS]
        for log in logs_of(view, workload, pod, view.target.window.start)
    ]
    if not logs:
        return CriterionResult(criterion, None, "it has no pod with a log", skipped=True)
    lines: list[tuple[datetime, bool]] = []
    for log in logs:
        text = view.logs(
            workload.namespace, name_of(log.pod), log.container, previous=log.previous, recent=True
        )
        if text is not None or not log.previous:
            lines += _occurrences(Scan(need(text), log.run), criterion)
    seen = _less_outliers(sorted(lines), _quiet(view))
    if not seen:
        read = view.now - min(log.run.started or view.target.window.start for log in logs)
        return CriterionResult(
            criterion, abs(read) >= _quiet(view), f"none in {short_duration(read)} of logs"
        )
    usual = median([(later - at).total_seconds() for at, later in pairwise(seen)] or [0])
    needed = min(max(_quiet(view), timedelta(seconds=_INTERVALS_MISSED * usual)), _LONGEST_SILENCE)
    silence = view.now - seen[-1]
    criterion = replace(criterion, before=f"logged since {short_time(seen[0], view.now)}")
    now = f"last logged {short_duration(silence)} ago"
    if silence < needed:
        return CriterionResult(criterion, False, f"{now}; recovery needs {short_duration(needed)} without it")
    return CriterionResult(criterion, True, now)


def _less_outliers(lines: list[tuple[datetime, bool]], quiet: timedelta) -> list[datetime]:
    """When the lines that count were logged. One slow answer among fast ones is no sign of the fault."""
    counted = [place for place, (_, counts) in enumerate(lines) if counts]

    def is_alone(number: int) -> bool:
        place, near = counted[number], counted[max(number - 1, 0) : number + 2]
        followed = place + _FAST_AROUND < len(lines)
        return followed and all(
            other == place
            or (abs(other - place) > _FAST_AROUND and abs(lines[other][0] - lines[place][0]) > quiet)
            for other in near
        )

    return [lines[place][0] for number, place in enumerate(counted) if not is_alone(number)]


def _occurrences(scan: Scan, criterion: RecoveryCriterion) -> Iterator[tuple[datetime, bool]]:
    """Each such line's time, and whether it counts. Ids and numbers may differ, a status of failure not."""
    wanted = set(_WORDS.findall(criterion.detail))
    for message in scan.messages:
        missing = wanted - set(_WORDS.findall(message.text))
        statuses = not criterion.limit and any(map(str.isdigit, missing))
        if len(missing) <= (1 - _SHARED_WORDS) * len(wanted) and not statuses:
            for entry in message.entries:
                took = criterion.limit and duration_of(scan.statements(entry)[0])
                yield scan.time(entry), (took or 0) >= criterion.limit


def _signal(view: View, criterion: RecoveryCriterion) -> CriterionResult:
    assert criterion.subject
    points = need(by_workload(view, criterion.subject.namespace, criterion.detail)).get(
        criterion.subject.name
    )
    if not (points and is_fresh(view, points)):
        raise MissingData
    share = criterion.detail == "success_ratio"
    value = 1 - points[-1][1] if share else points[-1][1]
    return CriterionResult(criterion, value <= criterion.limit, percent(value) if share else millis(value))


def _pods(view: View, criterion: RecoveryCriterion) -> CriterionResult:
    workload = _workload(view, criterion)
    if workload is None and not criterion.detail:
        return CriterionResult(criterion, None, "there is no such workload", skipped=True)
    if workload is None:
        one_off = criterion.detail in ("Job", "Pod")
        return CriterionResult(criterion, one_off, "it has been deleted" + "; no new run was seen" * one_off)
    if workload.kind in jobs.BATCH_KINDS:
        if failed := jobs.failed_run(workload):
            return CriterionResult(criterion, False, f"its last run, {name_of(failed)}, failed")
        # An old success says nothing of the present run, but a busy CronJob is never without one.
        ends = filter(None, (parse_time(dig(job, "status", "completionTime")) for job in workload.jobs))
        ended = not any(map(jobs.is_running, workload.jobs)) or any(
            view.now - end < _quiet(view) for end in ends
        )
        return CriterionResult(criterion, ended, "no failed run" if ended else "it is still running")
    if workload.kind == "Pod" and not is_live(workload.pods[0]):
        phase = dig(workload.pods[0], "status", "phase")
        return CriterionResult(criterion, phase == "Succeeded", f"its phase is {phase}")
    live, wanted = [pod for pod in workload.pods if is_live(pod)], wanted_replicas(workload)
    if not (live or wanted):
        return CriterionResult(criterion, False, "it is scaled to zero")
    ready = sum(map(is_ready, live))
    doubt = _unsettled(view, workload) if ready else ""
    holds = ready == len(live) >= max(wanted, 1) and not doubt
    return CriterionResult(criterion, holds, f"{ready} of {max(wanted, len(live))} ready{doubt}")


def _unsettled(view: View, workload: Workload) -> str:
    """With no readiness probe a pod is ready between two crashes, so it has to outlive its last run."""
    status = dig(workload.controller, "status", default={})
    old = workload.kind == "Deployment" and status.get("updatedReplicas", 0) < status.get("replicas", 0)
    if old or has_unread_change(workload):
        return "; a rollout is under way"
    least = view.thresholds["recovery_ready_seconds"]
    for container in (item for pod in workload.pods if is_live(pod) for item in containers_of(pod)):
        up = seconds_since(view, container.running_since)
        needed = min(max(least, 1.5 * (container.last_run_seconds or 0)), _LONGEST_SILENCE.total_seconds())
        if container.running and abs(up) < needed:
            after = f" after {count(container.restarts, 'restart')}" if container.restarts else ""
            return f"; {container.name} has run for {max(up, 0):.0f}s{after}; recovery needs {needed:.0f}s"
    return ""


def _node(view: View, criterion: RecoveryCriterion) -> CriterionResult:
    assert criterion.subject
    node = need(by_name(view, "nodes")).get(criterion.subject.name)
    if node is None:
        return CriterionResult(criterion, True, "it has left the cluster")
    ready = is_true(node, "Ready")
    return CriterionResult(criterion, ready, "ready" if ready else "not ready")


def _workload(view: View, criterion: RecoveryCriterion) -> Workload | None:
    """None only if every list was read, since a workload that cannot be seen is not gone."""
    assert criterion.subject
    workloads = inventory(view, criterion.subject.namespace).workloads
    found = next((one for one in workloads if one.subject == criterion.subject), None)
    if found is None and view.trail.gaps:
        raise MissingData
    return found


def _quiet(view: View) -> timedelta:
    return timedelta(seconds=view.thresholds["recovery_quiet_seconds"])


_CHECKS: dict[CriterionKind, Callable[[View, RecoveryCriterion], CriterionResult]] = {
    CriterionKind.ALERT: _alert,
    CriterionKind.CAUSE: _cause,
    CriterionKind.LOG: _log,
    CriterionKind.SIGNAL: _signal,
    CriterionKind.PODS: _pods,
    CriterionKind.NODE: _node,
}
