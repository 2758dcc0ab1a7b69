"""For a page that no error accounts for: the workload whose log or settings stand out most, if one does."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import islice

from sreagent.analysis.api import Finding, Stance, View, Workload, blame, minutes, name_of, observed
from sreagent.analysis.kube.pods import created_at
from sreagent.analysis.logs.errors.course import Trend, has_clock
from sreagent.analysis.logs.errors.origins import LogReport, Origin, consumers, log_reports, on_path, origins
from sreagent.analysis.logs.errors.suspects import blamed_origins, fails_on_path, is_about_the_platform
from sreagent.analysis.logs.errors.weights import Anomaly, Weight
from sreagent.analysis.logs.quiet.odd_lines import FIRM, LEAD, OddLine, odd_lines
from sreagent.analysis.logs.quiet.odd_settings import odd_settings
from sreagent.analysis.logs.quiet.signs import QuietSign, hangs, quiet_signs
from sreagent.analysis.logs.reading.hosts import callees_in
from sreagent.analysis.logs.reading.lines import Level
from sreagent.analysis.logs.reading.runs import Log
from sreagent.analysis.logs.reading.scan import Scan
from sreagent.analysis.logs.reading.workloads import optional_logs, scans_of
from sreagent.analysis.logs.wording import IDLE, says
from sreagent.analysis.metrics.signals import failures_of
from sreagent.analysis.network.call_graph import call_graph, dependents, in_scope, reachable
from sreagent.analysis.network.configured_calls import subjects_at
from sreagent.analysis.scope.complaint import Complaint, asks_whether, complaint_of, states_a_problem
from sreagent.analysis.scope.page_words import is_hinted_at, names_loosely, page_words, works_with_the_named
from sreagent.analysis.scope.topics import Topic, topic_of
from sreagent.analysis.scope.words import is_sweep
from sreagent.contracts.cause import Depth
from sreagent.contracts.log_pattern import ErrorKind
from sreagent.contracts.record import record

# In an application of this size, any workload may have a part in what the page complains of.
SMALL_APPLICATION = 8
WORKLOADS_TRIED = 20
_DEPLOYED_LATER = timedelta(seconds=30)
_SYMPTOMS = {
    "memory-leak": "uses more and more memory, by its own log",
    "slow-workload": "is slow, by its own log",
    "cache-full": "loses entries",
    "setting-mismatch": "may be sending its work to the wrong place, or looking for it there",
}


@record
class Suspect:
    workload: Workload
    cause: str
    summary: str
    proof: tuple[str, ...]
    since: datetime | None
    points: int
    # The log that shows it, if that is its own.
    log: Log | None = None
    # When its log changed course, if it did and has a clock.
    turned: datetime | None = None
    # Otherwise it is a lead.
    firm: bool = False


def quiet_findings(view: View) -> Iterator[Finding]:
    if is_sweep(view) or fails_on_path(view) or not (best := _likeliest(view)):
        return
    workload, log = best.workload, best.log
    affected = dict.fromkeys((*view.target.focus, *dependents(view, workload.subject)) if best.firm else ())
    yield blame(
        workload,
        best.cause,
        best.summary,
        proof=best.proof,
        since=best.since,
        direct=best.firm and view.cause(best.cause).depth is Depth.SYMPTOM,
        explains=[one for one in affected if one != workload.subject],
        facts={"pod": name_of(log.pod), "container": log.container} if log else None,
    )
    if best.firm:
        how = _SYMPTOMS.get(best.cause, "is not getting its work done, by its own log")
        yield observed(workload, Stance.SYMPTOM, f"{workload.name} {how}.", since=best.since)


def is_unexplained(view: View) -> bool:
    """A person reports a problem in a small application, whose pods and logs do not account for it."""
    if any(alert.name for alert in view.page.alerts) or asks_whether(view) or not _is_all_suspect(view):
        return False
    if any(one.failing for one in log_reports(view).values()) or blamed_origins(view, origins(view)):
        return False
    return not ((best := _likeliest(view)) and best.firm)


def _is_all_suspect(view: View) -> bool:
    """Then the one abnormal thing is the answer, though no word or call links it to the page."""
    small = len(log_reports(view)) <= SMALL_APPLICATION
    return small and states_a_problem(view) and not (is_sweep(view) or is_about_the_platform(view))


def _likeliest(view: View) -> Suspect | None:
    found = filter(None, [*_stalled(view), _oddest(view), _only_hang(view)])
    return max(found, key=lambda one: (one.firm, one.points), default=None)


def _only_hang(view: View) -> Suspect | None:
    near = [one.workload for one in log_reports(view).values()] if _is_all_suspect(view) else []
    signs = [sign for workload in near for sign in islice(hangs(view, scans_of(view, workload)), 1)]
    return replace(_suspect(signs[0], LEAD), firm=True) if len(signs) == 1 else None


def outweighs(view: View, blamed: list[Origin]) -> bool:
    """A very plain sign beats errors of no known meaning that have no onset, or began just after it.

    Any firm one beats a call or two that found no server, as happens in a restart.
    """
    lines = [one.decisive for one in blamed] + [one.decisive for each in blamed for one in each.affected]
    if fails_on_path(view) or any(one.named for one in lines):
        return False
    best = _oddest(view)
    if not (best and best.firm) or any(one.proof in best.proof for one in lines):
        return False

    def yields(line: Anomaly) -> bool:
        if best.points == FIRM:
            stray = line.course.trend is Trend.RARE and line.message.level < Level.FATAL
            return stray and line.message.kind is ErrorKind.UNREACHABLE
        if not (line.course.fresh or line.weight is Weight.STRONG or line.echo > 1):
            return True
        later = best.turned and timedelta(0) < line.since - best.turned <= minutes(
            view, "change_lead_minutes"
        )
        return bool(later) and line.log.workload is not best.workload and not line.callees.outside

    return all(map(yields, lines))


def _stalled(view: View) -> Iterator[Suspect]:
    """Silence and waiting are ordinary, and so count only in the workload that is meant."""
    reports = log_reports(view)
    if any(alert.name for alert in view.page.alerts) and not page_words(view).about_a_queue:
        return
    meant = [
        report.workload
        for report in reports.values()
        if report.workload.subject in (*view.target.focus, *consumers(view))
        or (is_hinted_at(view, report.workload.name) and (not view.target.focus or names_loosely(view)))
    ] or [report.workload for report in reports.values() if len(reports) == 1]
    for workload in meant:
        for sign in quiet_signs(view, scans_of(view, workload)):
            yield replace(_suspect(sign, FIRM + 1 if sign.firm else LEAD), firm=sign.firm)


def _oddest(view: View) -> Suspect | None:
    return view.derived(_compare, in_scope(view))


def _compare(view: View, _namespaces: tuple[str, ...]) -> Suspect | None:
    asks_if_well = all(topic_of(alert) is Topic.HEALTH for alert in view.page.alerts)
    complains = complaint_of(view) is Complaint.OTHER and not is_about_the_platform(view)
    if is_sweep(view) or not (complains or asks_if_well):
        return None
    near = sorted(log_reports(view).values(), key=lambda one: -_fit(view, one.workload))[:WORKLOADS_TRIED]
    found = [best for report in near if (best := _best_of(view, report))]
    found = [one for one in found if not any(_inherits(view, one, other) for other in found)]
    found.sort(key=lambda one: -one.points)
    if not found or found[0].points < (FIRM if asks_if_well else LEAD):
        return None
    best = found[0]
    alone = all(one.points < best.points for one in found[1:] if one.workload is not best.workload)
    # Where requests are measured, the measures say better than a log what an alert on them is about.
    measured = view.page.began and any(topic_of(alert) is Topic.REQUESTS for alert in view.page.alerts)
    paged = (one.workload for one in near if one.workload.subject in view.target.focus)
    measured = measured and any(failures_of(view.branch(), one) for one in (best.workload, *paged))
    enough = best.points >= FIRM + asks_whether(view)
    return replace(best, firm=enough and alone and states_a_problem(view) and not measured)


def _fit(view: View, workload: Workload) -> int:
    """Points for how likely it is that the page is about it."""
    subject, focus, small = workload.subject, view.target.focus, len(log_reports(view)) <= SMALL_APPLICATION
    if is_hinted_at(view, workload.name) or (subject in on_path(view) and (focus or small)):
        return 1
    return 0 if small or (focus and works_with_the_named(view, subject)) else -2 if focus else -1


def _inherits(view: View, caller: Suspect, callee: Suspect) -> bool:
    graph, ours, theirs = call_graph(view), caller.workload.subject, callee.workload.subject
    below = theirs in reachable(graph, [ours]) and ours not in reachable(graph, [theirs])
    return below and callee.points >= (LEAD if caller.cause == callee.cause == "slow-workload" else FIRM)


def _best_of(view: View, report: LogReport) -> Suspect | None:
    workload, page = report.workload, page_words(view)
    harmless = {one.message for one in report.anomalies if one.excuse or one.is_harmless}
    logs = [
        (log, scan) for log, scan in scans_of(view, workload) if scan.total and not (log.previous or log.gone)
    ]
    lines = [one for log, scan in logs for one in odd_lines(view, log, scan, harmless)]
    # One replica may give up a task because another has taken it.
    if {name_of(one.log.pod) for one in lines if one.turned} != {name_of(log.pod) for log, _ in logs}:
        lines = [one for one in lines if not (one.turned and one.message.total == 1)]
    cut = optional_logs(view, workload.namespace).cut

    def worth(line: OddLine) -> int:
        old = bool(page.began) and line.since < cut
        beside_the_point = (
            page.about_slowness and not page.about_a_queue and line.cause == "application-errors"
        )
        return line.points - old - beside_the_point

    # Of equals, the line that is more than a request's outcome says why.
    lines.sort(key=lambda one: (-worth(one), bool(one.message.status), -one.message.total))
    found = [_suspect(one, worth(one)) for one in lines[:1]]
    for setting, said, points in odd_settings(view, workload):
        more = _is_the_odd_one(view, workload, logs) if points < FIRM else 0
        summary = f"{workload.name} has {setting.name}={setting.value}{said}"
        found.append(Suspect(workload, "setting-mismatch", summary, (str(setting),), None, points + more))
    if not found:
        return None
    best = max(found, key=lambda one: one.points)
    best = replace(best, points=best.points + _fit(view, workload))
    evicts = next((one for one in lines if one.cause == "cache-full" and one is not lines[0]), None)
    return (evicts and _cache_behind(view, best, evicts)) or best


def _is_the_odd_one(view: View, workload: Workload, logs: list[tuple[Log, Scan]]) -> int:
    """Of two that disagree, the one that was deployed later, or else the one that is left with no work."""

    def deployed(one: Workload) -> datetime:
        return min(filter(None, map(created_at, one.pods)), default=view.now)

    others = (one.workload for one in log_reports(view).values() if one.workload is not workload)
    rivals = [deployed(one) for one in others if any(odd_settings(view, one))]
    if rivals and abs(lead := deployed(workload) - max(rivals)) >= _DEPLOYED_LATER:
        return 2 * (lead > timedelta(0))
    return all(says(scan.last_message, IDLE) for _, scan in logs)


def _cache_behind(view: View, client: Suspect, evicts: OddLine) -> Suspect | None:
    """A client misses what it stored, and reports that the store which it names evicts."""
    reports, named = log_reports(view), callees_in(view, client.workload, evicts.message.text).inside
    stores = [reports[one].workload for where in named for one in subjects_at(view, where) if one in reports]
    told = _suspect(evicts, client.points + 1)
    store = stores[0] if stores else client.workload
    summary = f"{store.name} evicts entries: {told.summary} {client.summary}"
    return replace(told, workload=store, summary=summary, proof=told.proof + client.proof, log=None)


def _suspect(sign: QuietSign | OddLine, points: int) -> Suspect:
    workload, proof = sign.log.workload, f"{name_of(sign.log.pod)}: {sign.message.excerpt}"
    turned = (
        sign.since if isinstance(sign, OddLine) and sign.turned and has_clock(sign.message.scan) else None
    )
    summary = f"{workload.name} {sign.said}"
    return Suspect(workload, sign.cause, summary, (proof,), sign.since, points, sign.log, turned)
