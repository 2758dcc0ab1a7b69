"""The general tree: whatever the alert is, its own expression shows who moved, when, and whether it flaps."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import pairwise
from statistics import median

from sreagent.analysis.api import (
    Finding,
    Gap,
    MissingData,
    Output,
    Stance,
    Strength,
    Subject,
    View,
    cluster_check,
    count,
    minutes,
)
from sreagent.analysis.findings import paged_subject
from sreagent.analysis.logs.errors.origins import is_broker, log_reports, on_path
from sreagent.analysis.logs.reading.lines import Level
from sreagent.analysis.logs.reading.workloads import optional_logs
from sreagent.analysis.metrics.alert_rules import AlertRule, current, own_series, parse_rule
from sreagent.analysis.metrics.movers import Mover, find_mover, follow
from sreagent.analysis.metrics.series import describe_shape, label_text, moment, number, shape_of, spark
from sreagent.analysis.ranking.health import CALM_SAMPLES
from sreagent.analysis.scope.page_words import page_words
from sreagent.contracts.alert import Alert
from sreagent.contracts.clock import rfc3339, short_time
from sreagent.contracts.reading import Completeness, Series
from sreagent.contracts.text import one_line

MAX_ALERTS = 5
EXPRESSION_CHARACTERS = 160

_RANGE = re.compile(r"\[(\d+)([smh])[\ds]*\]")
_SECONDS = {"s": 1, "m": 60, "h": 3600}


@cluster_check("alert-expression")
def alert_expression(view: View) -> Output:
    seen = False
    alerts = [alert for alert in view.page.alerts if alert.expression][:MAX_ALERTS]
    for alert in alerts:
        rule = parse_rule(alert.expression)
        if rule is None:
            yield Gap(f"the expression of {alert.name}", "it is not PromQL")
            continue
        measured = own_series(alert, view.query(rule.measured) or [])
        detailed = own_series(alert, view.query(rule.detailed) or []) if rule.detailed else []
        seen = seen or bool(measured or detailed)
        yield from _flapping(view, alert, rule, measured)
        calm = _never_breached(view, alert, rule, measured) or _recovered(view, alert, rule, measured)
        yield from calm or _account(view, alert, rule, measured, detailed)
    # Plain words have no name, and no expression to miss.
    if not alerts and any(alert.name for alert in view.page.alerts):
        yield Gap("the alert's own expression", f"{Completeness.NOT_RECORDED}: the alert does not carry one")
    if not seen:
        raise MissingData


def _crossings(rule: AlertRule, series: Series) -> list[float]:
    pairs = pairwise(series.points)
    return [at for (_, before), (at, value) in pairs if rule.breached(before) != rule.breached(value)]


def _flapping(view: View, alert: Alert, rule: AlertRule, measured: list[Series]) -> Iterator[Finding]:
    series = max(measured, key=lambda item: len(_crossings(rule, item)), default=None)
    if series and len(crossings := _crossings(rule, series)) >= view.thresholds["flap_crossings"]:
        yield Finding(
            paged_subject(view),
            Stance.CONTEXT,
            f"{alert.name} flaps: it has crossed its threshold of {number(rule.threshold or 0)} "
            f"{count(len(crossings), 'time')} since {short_time(moment(crossings[0]), view.now)}.",
            facts={"kind": "Alert", "crossings": str(len(crossings))},
            spark=spark(alert.name, series.points),
        )


def _never_breached(view: View, alert: Alert, rule: AlertRule, measured: list[Series]) -> list[Finding]:
    """An alert that has recovered was real, so the samples must reach back to before it fired."""
    values = [value for series in measured for _, value in series.points]
    if (
        rule.threshold is None
        or rule.conditional
        or not current(view, measured)
        or any(map(rule.breached, values))
    ):
        return []
    first = moment(min(series.points[0][0] for series in measured))
    if first > (alert.starts_at or view.now) or view.trail.gaps:
        return []
    summary = (
        f"The {alert.name} metric has stayed between {number(min(values))} and {number(max(values))} "
        f"since {short_time(first, view.now)}, within its threshold of {number(rule.threshold)}."
    )
    # With several alerts, one that is refuted does not clear the object.
    stance = Stance.HEALTHY if len(view.page.alerts) == 1 else Stance.CONTEXT
    drawn = spark(alert.name, measured[0].points)
    return [Finding(paged_subject(view), stance, summary, facts={"kind": "Alert"}, spark=drawn)]


def _recovered(view: View, alert: Alert, rule: AlertRule, measured: list[Series]) -> list[Finding]:
    """The breach is over. Whoever brings a resolved alert asks what it was."""
    if len(measured) != 1 or rule.conditional or not current(view, measured) or view.trail.gaps:
        return []
    points, crossings = measured[0].points, _crossings(rule, measured[0])
    if not crossings or rule.breached(points[-1][1]) or len(crossings) >= view.thresholds["flap_crossings"]:
        return []
    began, ended = moment(next(at for at, value in points if rule.breached(value))), moment(crossings[-1])
    if not _has_settled(view, rule, measured[0], crossings) or _errors_go_on(view.branch(), began, ended):
        return []
    summary = (
        f"The {alert.name} metric was past its threshold of {number(rule.threshold or 0)} from "
        f"{short_time(began, view.now)} to {short_time(ended, view.now)}, and has been within it since."
    )
    stance = Stance.HEALTHY if len(view.page.alerts) == 1 and not alert.resolved_at else Stance.CONTEXT
    drawn = spark(alert.name, points)
    facts = {"kind": "Alert", "ended_at": rfc3339(ended)}
    return [Finding(paged_subject(view), stance, summary, since=began, facts=facts, spark=drawn)]


def _has_settled(view: View, rule: AlertRule, series: Series, crossings: list[float]) -> bool:
    """It has been back for minutes, or is clearly back where it was. A lull as before does not count."""
    calm = timedelta(seconds=view.now.timestamp() - crossings[-1])
    if len(crossings) > 2 and calm.total_seconds() < 2 * (crossings[-1] - crossings[0]):
        return False
    if calm >= minutes(view, "settled_minutes"):
        return True
    before = [value for at, value in series.points if at < crossings[0] and not rule.breached(value)]
    since = [value for at, value in series.points if at >= crossings[-1]]
    # A count of zero vouches for the whole of its range, which lies before the sample.
    silent = len(since) > 1 and not any(since) and rule.comparison == ">"
    if silent and _range_of(rule) >= minutes(view, "silent_range_minutes"):
        return True
    if not before or len(since) < CALM_SAMPLES or calm.total_seconds() < view.thresholds["recovered_seconds"]:
        return False
    return abs(since[-1] - median(before)) <= abs(since[-1] - (rule.threshold or 0))


def _range_of(rule: AlertRule) -> timedelta:
    """The shortest over which it counts, or none."""
    ranges = (
        _RANGE.findall(rule.measured) if re.search(r"\b(?:increase|rate|changes)\(", rule.measured) else []
    )
    return timedelta(seconds=min((int(size) * _SECONDS[unit] for size, unit in ranges), default=0))


def _errors_go_on(view: View, began: datetime, ended: datetime) -> bool:
    """Errors that came with the breach and outlast it, as when the traffic has merely fallen."""
    reports, limits = log_reports(view), view.thresholds
    return any(
        found.course.fresh
        and found.message.level >= Level.ERROR
        and abs(found.since - began) <= minutes(view, "change_lag_minutes")
        and found.message.last > ended
        and found.message.count_from(found.message.first_since(ended)) >= limits["log_error_lines"]
        for subject in on_path(view)
        if subject in reports
        for found in reports[subject].anomalies
    )


def _account(
    view: View, alert: Alert, rule: AlertRule, measured: list[Series], detailed: list[Series]
) -> Iterator[Finding]:
    """A measure that is known to be within its threshold now is no symptom, however it has moved."""
    mover = find_mover(view, detailed) or find_mover(view, measured)
    live = current(view, measured)
    breaching = [item for item in live if rule.breached(item.points[-1][1])]
    calm = bool(live) and rule.threshold is not None and not breaching
    if mover is None and not measured:
        return
    mover = mover or Mover({}, (breaching or measured)[0].labels, 1.0, shape_of((breaching or measured)[0]))
    subject, kind = (
        follow(view, mover.common | mover.telling)
        or follow(view, alert.labels)
        or (paged_subject(view), "Alert")
    )
    # The threshold is the measure's, so the values beside it must be too, and not those of a numerator.
    shape = shape_of((breaching or live or measured)[0]) if detailed and measured else mover.shape
    what = "The" if measured or not rule.partial else "One term of the"
    who = f"for {subject}" if kind != "Alert" and not mover.telling else ""
    leads, within = "", " in its first term" if rule.partial and detailed and measured else ""
    if mover.telling:
        leads = f" The change{within} is in {label_text(mover.telling)},"
        leads += f" which is {mover.share:.0%} of the change."
        leads += f" That points to {subject}." if kind != "Alert" else ""
    elif len(detailed) > 1 and mover.shape.movement:
        leads = f" None of the {len(detailed)} underlying series stands out."
    state = ""
    if live and rule.threshold is not None:
        value = number((breaching or live)[0].points[-1][1])
        state = (
            f" It is {value} now, {'within' if calm else 'past'} the threshold of {number(rule.threshold)}."
        )
    verb = "went" if shape.movement or shape.per_hour else "is"
    account = Finding(
        subject,
        Stance.CONTEXT if calm else Stance.SYMPTOM,
        " ".join(f"{what} {alert.name} metric {who} {verb} {describe_shape(shape)}.{state}{leads}".split()),
        proof=(one_line(rule.detailed if detailed else rule.measured, EXPRESSION_CHARACTERS),),
        since=shape.step.at if shape.step else None,
        explains=(paged_subject(view),) if subject != paged_subject(view) else (),
        facts={"kind": kind, **({"labels": label_text(mover.telling)} if mover.telling else {})},
        spark=spark(alert.name, shape.series.points),
    )
    yield account
    if not calm and shape.step and _is_unread_consumer(view.branch(), subject):
        summary = f"{subject.name} has fallen behind, and its log, which may say why, could not be read."
        yield replace(
            account,
            stance=Stance.FOR,
            summary=summary,
            cause="application-errors",
            strength=Strength.CORROBORATING,
            spark=None,
        )


def _is_unread_consumer(view: View, subject: Subject) -> bool:
    report = log_reports(view).get(subject)
    if not report or report.failing or not report.workload.pods or not page_words(view).about_a_queue:
        return False
    read = subject.name in optional_logs(view, subject.namespace).scans
    return not read and not is_broker(report.workload)
