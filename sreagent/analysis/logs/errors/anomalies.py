"""Which of a workload's messages could account for the page, and which of them tells the most."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from itertools import takewhile

from sreagent.analysis.kube.inventory import Workload, inventory, name_of
from sreagent.analysis.logs.errors.course import (
    REPEATS,
    TRAFFIC_ENTRIES,
    Course,
    Trend,
    course_of,
    has_clock,
    since_recovery,
    slow_course,
)
from sreagent.analysis.logs.errors.novelty import is_foreign_news, looks_like_a_failure
from sreagent.analysis.logs.errors.weights import (
    MESSAGES_JUDGED,
    NEAR_ENTRIES,
    Anomaly,
    Weight,
    is_a_clients_mistake,
    is_everyday,
    is_noise,
    is_over,
    loses_work,
    weigh,
)
from sreagent.analysis.logs.harmless.backlogs import drained
from sreagent.analysis.logs.harmless.isolated import why_isolated, work_that_ended
from sreagent.analysis.logs.harmless.outcomes import (
    COSTS_NOTHING,
    Harmless,
    answer_to,
    is_grave,
    why_harmless,
)
from sreagent.analysis.logs.harmless.superseded import remedy_of, working_leader
from sreagent.analysis.logs.reading.hosts import callees_in
from sreagent.analysis.logs.reading.lines import Level, message_of
from sreagent.analysis.logs.reading.runs import Log
from sreagent.analysis.logs.reading.scan import LogMessage, Scan, meaning_of
from sreagent.analysis.logs.reading.workloads import optional_logs
from sreagent.analysis.logs.wording import LOADS, MEANT_TO_LAST, RETRIES, says
from sreagent.analysis.metrics.signals import failures_of
from sreagent.analysis.network.databases import databases
from sreagent.analysis.scope.complaint import Complaint, complaint_of, presumes_harm
from sreagent.analysis.scope.page_words import page_words, stems_of
from sreagent.analysis.scope.topics import Topic, topic_of
from sreagent.analysis.view import MissingData, View, minutes

_NOTHING = re.compile(
    r"\bempty\b|(?:loaded|found|read|with) (?:0|no|zero) (?!err|warn|fail|chang|new)"
    r"|(?:using|to|with) (?:\S+ )?defaults?\b"
    r"|\b(?:count|entries|rows|items|records|rules|keys|size|total)=0\b"
)
_WITH_A_DIGIT = re.compile(r"(?<!\S)[^\s\d]*+\d\S*")


def anomalies_of(view: View, workload: Workload) -> list[Anomaly]:
    """The most decisive first."""
    return view.derived(_namespace_anomalies, workload.namespace).get(workload.name, [])


def unusual_errors(view: View, workload: Workload) -> list[Anomaly]:
    """Its errors that count and go on, and none unless there are enough to matter."""
    errors = [
        found
        for found in anomalies_of(view, workload)
        if found.weight >= Weight.FAIR and found.message.level >= Level.ERROR and not found.course.ended
    ]
    return errors if sum(found.count for found in errors) >= view.thresholds["log_error_lines"] else []


def new_warnings(view: View, workload: Workload) -> list[Anomaly]:
    """Those that go on, are many, and tell of more than slowness."""
    strong = (one for one in anomalies_of(view, workload) if one.weight is Weight.STRONG and not one.slow)
    enough = view.thresholds["log_error_lines"]
    return [one for one in strong if one.message.level is Level.WARNING and one.count >= enough]


def _namespace_anomalies(view: View, namespace: str) -> dict[str, list[Anomaly]]:
    logs, found = optional_logs(view, namespace), {}
    with suppress(MissingData):
        servers = {database.workload.name for database in databases(view, namespace)}
        # A lesson about a line that a client logs too says nothing of the server.
        of_clients = {
            message.taught
            for name in logs.scans.keys() - servers
            for _, scan in logs.scans[name]
            for message in scan.messages
        }
        for workload in inventory(view, namespace).workloads:
            judged = [
                anomaly
                for log, scan in logs.scans.get(workload.name, ())
                for anomaly in _with_companions(view, _excused(view, list(_judge(view, log, scan, logs.cut))))
            ]
            if workload.name in servers and workload.subject not in view.target.focus:
                judged = [
                    replace(one, weight=min(one.weight, Weight.WEAK))
                    if is_a_clients_mistake(one.message, one.message.taught in of_clients)
                    and not one.log.failing
                    else one
                    for one in judged
                ]
            judged = [
                replace(one, weight=Weight.BACKGROUND) if is_everyday(view, one) else one for one in judged
            ]
            found[workload.name] = _merged(view, judged)
    return found


def _merged(view: View, judged: list[Anomaly]) -> list[Anomaly]:
    """Replicas that log the same make one anomaly."""
    slow_page = page_words(view).about_slowness

    def order(one: Anomaly) -> tuple[object, ...]:
        suits = 3 * (one.slow and slow_page) - 2 * (one.slow and not slow_page)
        return -one.weight, -one.telling - suits, one.since, one.course.start

    alike = defaultdict(list)
    for anomaly in sorted(judged, key=order):
        alike[_WITH_A_DIGIT.sub("", anomaly.message.root[:300]), anomaly.message.status].append(anomaly)
    return [
        replace(
            same[0],
            count=sum(one.count for one in same),
            pods=tuple(dict.fromkeys(pod for one in same for pod in one.pods)),
        )
        for same in alike.values()
    ]


def _judge(view: View, log: Log, scan: Scan, cut: datetime) -> Iterator[Anomaly]:
    page = page_words(view)
    timing = page.about_slowness or page.began is None
    for message in sorted(scan.messages, key=lambda one: (not one.taught, -one.level))[:MESSAGES_JUDGED]:
        course = None
        if message.level > Level.INFO or (message.pattern and not message.pattern.noise):
            course = _course(view, message)
            if _came_with_the_pod(view, log, message, course):
                course = replace(course, trend=Trend.NEW)
            course = replace(course, ended=True) if log.previous and not log.failing else course
        elif news := _foreign_news(view, log, message, cut):
            yield news
            continue
        # A taught line may be an everyday one whose times have risen.
        explained = message.pattern and not message.taught
        if (
            timing
            and message.level < Level.ERROR
            and not (course and (course.fresh or course.ended or explained))
        ):
            course = _slowness(view, message) or course
        if not (course and course.fresh) and _is_a_failed_load(view, message, cut):
            start = _first_empty(message)
            course = Course(Trend.NEW, start, scan.time(start), message.count_from(start), share=0)
            yield replace(_anomaly(view, log, message, course), weight=Weight.FAIR)
        elif course:
            found = _anomaly(view, log, message, course)
            if ended := work_that_ended(view, found):
                yield replace(found, weight=Weight.STRONG, ended_work=ended)
            else:
                yield replace(found, weight=weigh(view, found, cut))


def _foreign_news(view: View, log: Log, message: LogMessage, cut: datetime) -> Anomaly | None:
    """Unless more than its novelty speaks against it, it is only worth a look."""
    if message.total < view.thresholds["log_error_lines"] or not is_foreign_news(message):
        return None
    course = _course(view, message)
    if course.trend is not Trend.NEW or course.ended:
        return None
    found = _anomaly(view, log, message, course)
    counts = looks_like_a_failure(message) and any(
        topic_of(one) is not Topic.HEALTH for one in view.page.alerts
    )
    return replace(found, weight=min(weigh(view, found, cut), Weight.STRONG if counts else Weight.WEAK))


def _is_a_failed_load(view: View, message: LogMessage, cut: datetime) -> bool:
    """Amid its work it loaded nothing, or garbage, and went on. That is said once, and lasts."""
    scan, text = message.scan, message.text[:400].lower()
    if not (says(message, LOADS) and _NOTHING.search(text)) or message.pattern or says(message, RETRIES):
        return False
    first = _first_empty(message)
    amid_work = scan.positions[first] >= TRAFFIC_ENTRIES and message.last >= cut
    always = message.total > 2 and first == message.entries[0] and not _course(view, message).fresh
    later = (
        one for one in scan.messages if one.entries[-1] > message.entries[-1] and one.level is Level.INFO
    )
    put_right = any(LOADS.search(one.text.lower()) and stems_of(one.text) & stems_of(text) for one in later)
    return amid_work and not (always or put_right) and complaint_of(view) is Complaint.OTHER


def _first_empty(message: LogMessage) -> int:
    """Of the run of such loads with which the message ends."""
    latest = reversed(message.entries[-MESSAGES_JUDGED:])
    empty = takewhile(
        lambda entry: _NOTHING.search(message_of(message.scan.statements(entry)[0]).lower()), latest
    )
    return min(empty, default=message.entries[-1])


def _excused(view: View, judged: list[Anomaly]) -> list[Anomaly]:
    """Beside a new error that nothing excuses, the retries and fallbacks are part of the fault."""
    excuses = [_excuse(view, one) for one in judged]
    if any(one.weight is Weight.STRONG and not why for one, why in zip(judged, excuses, strict=True)):
        return judged
    return [
        replace(one, weight=min(one.weight, Weight.WEAK), excuse=why) if why else one
        for one, why in zip(judged, excuses, strict=True)
    ]


def _excuse(view: View, found: Anomaly) -> Harmless | None:
    if found.ended_work:
        return None
    if working_leader(view, found):
        return Harmless.STANDBY
    if remedy_of(view, found):
        return Harmless.PUT_RIGHT
    page, complaint = page_words(view), complaint_of(view)
    backlog, message = drained(view, found.log.workload), found.message
    of_the_backlog = backlog and (message in backlog.messages or message.last <= backlog.ended)
    if of_the_backlog and not (found.log.failing or is_grave(message)):
        return Harmless.OVER
    # Where failed requests are measured, the measure says better than the log whether they fail.
    measure = None if complaint is Complaint.LINES else failures_of(view.branch(), found.log.workload)
    if measure and measure.is_clear(view.thresholds["failed_request_share"]):
        return None
    isolated = why_isolated(view, found, echo=bool(found.echo) and complaint is not Complaint.LINES)
    if isolated in (Harmless.ISOLATED, Harmless.RESTARTED):
        return isolated
    # A retry that succeeds still costs time.
    late = complaint is Complaint.OTHER and (page.about_slowness or page.about_a_queue)
    if measure or (late and (found.slow or found.echo or says(message, RETRIES))):
        return isolated
    why = why_harmless(view, found.log, message, found.course, echo=_echoes(view, found))
    if complaint is Complaint.LINES and presumes_harm(view) and why not in COSTS_NOTHING:
        return why if why is Harmless.HANDLED and not found.echo else isolated
    return None if why is Harmless.EVERYDAY and loses_work(view, found) else why or isolated


def _echoes(view: View, found: Anomaly) -> bool:
    """A page that quotes a status from the log does not complain of the request that got it."""
    shared = page_words(view).stems & stems_of(found.message.text[:400])
    if complaint_of(view) is Complaint.LINES:
        return any(not stem.isdigit() for stem in shared)
    return bool(found.echo)


def _anomaly(view: View, log: Log, message: LogMessage, course: Course) -> Anomaly:
    page = page_words(view)
    # A person may say "the recommendation engine" for ml-recommendation-v2.
    name = "" if page.began else log.workload.name
    echo = len(page.stems & stems_of(f"{name} {message.text[:400]}"))
    callees = callees_in(view, log.workload, message.text)
    return Anomaly(log, message, course, Weight.BACKGROUND, echo, callees, course.count, (name_of(log.pod),))


def _course(view: View, message: LogMessage) -> Course:
    course = course_of(message, view.now, minutes(view, "log_ongoing_minutes"))
    return since_recovery(message, course, view.target.recovered_at)


def _came_with_the_pod(view: View, log: Log, message: LogMessage, course: Course) -> bool:
    """A new pod's log has no earlier stretch to compare with, but its workload's error rate has."""
    young = log.run.started is not None and log.run.started >= view.target.window.start
    if not (young and course.trend is Trend.STEADY and message.level >= Level.ERROR and message.scan.timed):
        return False
    rise = failures_of(view.branch(), log.workload)
    return bool(
        rise
        and rise.is_clear(view.thresholds["failed_request_share"])
        and abs(rise.since - course.since) <= minutes(view, "change_lag_minutes")
    )


def _slowness(view: View, message: LogMessage) -> Course | None:
    course = slow_course(message, view.thresholds["log_slow_added_ms"], view.target.recovered_at)
    if course is None or course.durations is None:
        return None
    slow = page_words(view).about_slowness and course.durations[1] >= view.thresholds["log_slow_ms"]
    # Someone who asks about errors has not noticed a fraction of a second.
    unnoticed = complaint_of(view) is Complaint.LINES and course.durations[1] < view.thresholds["log_slow_ms"]
    if unnoticed or not (course.fresh or (slow and not says(message, MEANT_TO_LAST))):
        return None
    pattern = meaning_of(message.text, message.scan.patterns)[0]
    return None if pattern and pattern.noise else replace(course, ended=_course(view, message).ended)


def _is_one_failed_request(message: LogMessage) -> bool:
    """Its request failed in a way that none has since, so it is not how the later ones fail."""
    answer = answer_to(message.scan, message.entries[-1])
    outcome = None if answer is None else message.scan.message_at[answer]
    return outcome is not None and outcome.status >= 500 and outcome.total < REPEATS


def _with_companions(view: View, judged: list[Anomaly]) -> list[Anomaly]:
    """A rare or new line, said as the errors began, weighs as much as they do: it may be their cause."""
    weight = max((found.weight for found in judged), default=Weight.BACKGROUND)
    leading = [found for found in judged if found.weight is weight and found.course.trend is not Trend.RARE]
    if weight < Weight.FAIR or not leading:
        return judged
    first = min(leading, key=lambda found: found.course.start).course
    scan, near = judged[0].message.scan, minutes(view, "log_current_minutes")

    def accompanies(found: Anomaly) -> bool:
        course = found.course
        sudden = course.fresh or course.trend is Trend.RARE or (found.named and course.count < 10)
        over = course.ended and not first.ended and not found.named
        if not found.log.failing and is_over(view, found):
            return False
        # A 4xx that has begun with the errors, and is as frequent, is what they come from.
        in_step = course.fresh and first.count <= 2 * course.count <= 4 * first.count
        noise = is_noise(found.message) and (found.message.pattern or found.is_bare_status or not in_step)
        if noise or course.recovered or over or not sudden:
            return False
        if not found.named and not course.fresh and (course.start > first.start + 3 or found.callees.inside):
            return False
        if not (found.named or course.fresh) and _is_one_failed_request(found.message):
            return False
        if has_clock(scan):
            close = -near * (10 if found.named else 1) <= course.since - first.since <= near
        else:
            close = abs(scan.positions[course.start] - scan.positions[first.start]) <= NEAR_ENTRIES
        return close and (first.fresh or found.named or found.message.level >= Level.ERROR)

    taken, log = {found.message for found in judged}, judged[0].log
    late = (one for one in scan.messages if one not in taken and one.entries[0] >= first.start - NEAR_ENTRIES)
    ordinary = [
        _anomaly(view, log, message, course)
        for message in (list(late)[:NEAR_ENTRIES] if first.fresh else ())
        if not message.status and (course := _course(view, message)).fresh
    ]
    return [replace(found, weight=weight) if accompanies(found) else found for found in (*judged, *ordinary)]
