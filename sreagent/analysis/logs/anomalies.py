"""Which of a workload's messages could account for the page, and which of them tells the most."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from enum import IntEnum
from functools import cached_property
from itertools import takewhile

from sreagent.analysis.kube.inventory import Workload, inventory, name_of
from sreagent.analysis.kube.pods import changed_at, condition
from sreagent.analysis.logs.course import (
    TRAFFIC_ENTRIES,
    Course,
    Trend,
    course_of,
    has_clock,
    since_recovery,
    slow_course,
)
from sreagent.analysis.logs.hosts import Callees, callees_in
from sreagent.analysis.logs.lines import Level, message_of
from sreagent.analysis.logs.outcomes import Harmless, why_harmless
from sreagent.analysis.logs.routine import is_doubtful
from sreagent.analysis.logs.runs import Log
from sreagent.analysis.logs.scan import LogMessage, Scan, meaning_of
from sreagent.analysis.logs.workloads import optional_logs
from sreagent.analysis.metrics.signals import failures_of
from sreagent.analysis.network.databases import databases
from sreagent.analysis.ranking.topics import Topic, topic_of
from sreagent.analysis.scope.complaint import Complaint, complaint_of
from sreagent.analysis.scope.page_words import SLOW, page_words, says_little, stems_of
from sreagent.analysis.scope.words import is_open_question
from sreagent.analysis.view import MissingData, View, minutes
from sreagent.contracts.log_pattern import ErrorKind

# Entries this close to each other belong to one event, in a log that has no clock.
NEAR_ENTRIES = 30
# Of one log. The rest are mostly one error in many wordings.
MESSAGES_JUDGED = 200
COMMON_SHARE = 0.3

_RETRY = re.compile(r"retry|attempt", re.IGNORECASE)
_LOADS = re.compile(
    r"\b(?:re)?load|refresh|\bpars(?:e|ed|ing)\b|\bconfig|\.(?:csv|json|ya?ml|toml|conf|txt)\b"
)
_NOTHING = re.compile(
    r"\bempty\b|(?:loaded|found|read|with) (?:0|no|zero) (?!err|warn|fail|chang|new)"
    r"|(?:using|to|with) (?:\S+ )?defaults?\b"
    r"|\b(?:count|entries|rows|items|records|rules|keys|size|total)=0\b"
)
_WITH_A_DIGIT = re.compile(r"(?<!\S)[^\s\d]*+\d\S*")


class Weight(IntEnum):
    """How much a message speaks for a fault."""

    # It was there long before the alert, or healthy services log it too.
    BACKGROUND = 0
    # Worth a look, and no more.
    WEAK = 1
    # It counts, but has no onset to show, or has stopped.
    FAIR = 2
    # It is new or has grown, and goes on.
    STRONG = 3


@dataclass(frozen=True, eq=False)
class Anomaly:
    log: Log
    message: LogMessage
    course: Course
    weight: Weight
    # How many of the page's words it, or its workload's name, holds.
    echo: int
    callees: Callees
    # Over all the pods that log it.
    count: int
    pods: tuple[str, ...]
    # Set where the outcome of the workload's requests shows that it is no fault.
    excuse: Harmless | None = None

    @property
    def since(self) -> datetime:
        return self.course.since

    @cached_property
    def slow(self) -> bool:
        wording = self.message.level < Level.ERROR and SLOW.search(self.message.text.lower())
        return bool(self.course.durations or wording)

    @property
    def named(self) -> bool:
        """A pattern says what it means, beyond that a connection failed."""
        pattern = self.message.pattern
        return bool(pattern and not pattern.noise and (pattern.own or pattern.cause))

    @property
    def cause(self) -> str:
        pattern = self.message.pattern
        return (pattern and pattern.cause) or ("slow-workload" if self.slow else "application-errors")

    @property
    def is_marked(self) -> bool:
        """It has an onset, a known meaning or the page's words, is fatal, or fills the log."""
        course = self.course
        common = course.trend is not Trend.RARE and course.share >= COMMON_SHARE
        return bool(course.fresh or self.named or self.echo or self.message.level is Level.FATAL or common)

    @property
    def is_harmless(self) -> bool:
        """A little noise, or something that the program has got over."""
        noise = _is_noise(self.message) and not (
            self.message.status and (self.course.fresh or self.course.share >= COMMON_SHARE / 2)
        )
        return self.weight is Weight.BACKGROUND and (noise or self.course.recovered)

    @property
    def is_bare_status(self) -> bool:
        """It says that a request failed, and no more."""
        message = self.message
        wordless = not message.template.line.signs or says_little(message.text[:400])
        return bool(message.status and wordless and len(message.statements) == 1)

    @property
    def proof(self) -> str:
        return f"{name_of(self.log.pod)}: {self.message.excerpt}"

    @cached_property
    def telling(self) -> float:
        """How much it says about why."""
        message, pattern = self.message, self.message.pattern
        points = [
            (10, pattern and pattern.own and not pattern.noise),
            (5, self.named),
            (2, pattern and pattern.kind),
            (-3, _is_noise(message)),
            (-6, self.is_bare_status and not self.named and not self.slow),
            (-1.5, _RETRY.search(message.text[:80])),
            (1.5, len(message.statements) > 1),
            (1, re.search(r"\w: \w|(?:err|error|reason|cause|body)=", message.text)),
            (1, self.callees.outside),
            (2, self.course.fresh),
            (-1, self.course.ended),
        ]
        fixed = sum(worth for worth, holds in points if holds)
        return fixed + message.level + 2 * min(self.echo, 2) + min(math.log10(self.count), 2)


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
                    if _is_a_clients_mistake(one.message, one.message.taught in of_clients)
                    and not one.log.failing
                    else one
                    for one in judged
                ]
            judged = [
                replace(one, weight=Weight.BACKGROUND) if _is_everyday(view, one) else one for one in judged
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
        elif _admits_the_complaint(view, message):
            course = _course(view, message)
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
            yield replace(found, weight=_weight(view, found, cut))


def _admits_the_complaint(view: View, message: LogMessage) -> bool:
    """At info level, it has begun to say that it drops, skips or has disabled what the page misses."""
    if message.status or message.total < view.thresholds["log_error_lines"] or not is_doubtful(message):
        return False
    if complaint_of(view) is not Complaint.OTHER or page_words(view).stems.isdisjoint(
        stems_of(message.text[:400])
    ):
        return False
    course = _course(view, message)
    return course.fresh and not course.ended


def _is_a_failed_load(view: View, message: LogMessage, cut: datetime) -> bool:
    """Amid its work it loaded nothing, or garbage, and went on. That is said once, and lasts."""
    scan, text = message.scan, message.text[:400].lower()
    if not (_LOADS.search(text) and _NOTHING.search(text)) or message.pattern or _RETRY.search(text):
        return False
    amid_work = scan.positions[_first_empty(message)] >= TRAFFIC_ENTRIES and message.last >= cut
    always = (
        message.total > 2 and _first_empty(message) == message.entries[0] and not _course(view, message).fresh
    )
    later = (
        one for one in scan.messages if one.entries[-1] > message.entries[-1] and one.level is Level.INFO
    )
    put_right = any(_LOADS.search(one.text.lower()) and stems_of(one.text) & stems_of(text) for one in later)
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
    # An alert about failed requests, where they are measured, is answered by the measure.
    if (
        judged
        and complaint_of(view) is not Complaint.LINES
        and failures_of(view.branch(), judged[0].log.workload)
    ):
        return judged
    # A retry that succeeds still costs time.
    page = page_words(view)
    late = complaint_of(view) is Complaint.OTHER and (page.about_slowness or page.about_a_queue)
    excuses = [
        None
        if late and (one.slow or one.echo or _RETRY.search(one.message.text))
        else why_harmless(view, one.log, one.message, one.course, echo=_echoes(view, one))
        for one in judged
    ]
    if any(one.weight is Weight.STRONG and not why for one, why in zip(judged, excuses, strict=True)):
        return judged
    return [
        replace(one, weight=min(one.weight, Weight.WEAK), excuse=why) if why else one
        for one, why in zip(judged, excuses, strict=True)
    ]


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
    if not (course.fresh or slow):
        return None
    pattern = meaning_of(message.text, message.scan.patterns)[0]
    return None if pattern and pattern.noise else replace(course, ended=_course(view, message).ended)


def _weight(view: View, found: Anomaly, cut: datetime) -> Weight:
    log, message, course = found.log, found.message, found.course
    ready = changed_at(condition(log.pod, "Ready"))
    starting = ready is not None and message.scan.timed and message.last < ready and not log.previous
    if not log.failing and (starting or course.recovered) and not (course.fresh and course.count >= 10):
        return Weight.BACKGROUND
    if not log.failing and _is_over(view, found):
        return Weight.BACKGROUND
    weight = _by_course(view, found)
    if _is_noise(message):
        asked = found.echo and (course.fresh or course.share >= view.thresholds["log_most_share"] / 2)
        floods = (
            course.share >= view.thresholds["log_most_share"]
            and course.count >= view.thresholds["log_error_lines"]
        )
        counts = asked or (floods and message.status) or _always_refused(view, found)
        weight = min(weight, Weight.FAIR if counts else Weight.WEAK if floods else Weight.BACKGROUND)
    if page_words(view).began is None or not message.scan.timed or course.since >= cut:
        return weight
    # Too early to have set off the alert, unless the alert is slow to fire or the program hangs.
    last_words = (
        message.entries[-1] >= len(message.scan.entries.starts) - 2 and course.trend is not Trend.STEADY
    )
    if (
        (course.fresh and not course.ended)
        or last_words
        or (course.trend is Trend.RARE and message.last >= cut)
    ):
        return min(weight, Weight.FAIR)
    serious = found.named or course.share >= view.thresholds["log_most_share"]
    return min(weight, Weight.WEAK) if serious and not course.ended else Weight.BACKGROUND


def _is_over(view: View, found: Anomaly) -> bool:
    """It belongs to an incident that has recovered, or has stopped and the page asks what is broken now."""
    recovered_at, message = view.target.recovered_at, found.message
    return (found.course.ended and is_open_question(view)) or bool(
        recovered_at and message.last <= recovered_at
    )


def _is_everyday(view: View, found: Anomaly) -> bool:
    """To a sweep after a verified recovery: a stray error, or a warning that was already there."""
    recovered_at, message = view.target.recovered_at, found.message
    grave = found.log.failing or message.lasting or message.level is Level.FATAL
    if not (recovered_at and is_open_question(view)) or grave:
        return False
    if found.since > recovered_at:
        return found.course.trend is Trend.RARE and not found.named
    few = found.count < view.thresholds["log_error_lines"]
    return few or found.weight <= Weight.WEAK or (message.level < Level.ERROR and not found.named)


def _by_course(view: View, found: Anomaly) -> Weight:
    limits, message, course = view.thresholds, found.message, found.course
    error = message.level >= Level.ERROR
    if course.fresh and (error or found.named or course.count >= limits["log_error_lines"]):
        # With no alert time, what began hours ago is no better than what has always been there.
        old = course.since < view.target.window.start
        page = page_words(view)
        aside = (
            found.slow and not found.named and page.began and not (page.about_slowness or page.about_a_queue)
        )
        return Weight.FAIR if course.ended or old or aside else Weight.STRONG
    if course.durations:
        served = message.status or message.level > Level.INFO or found.echo
        return Weight.FAIR if served or course.share >= limits["log_warning_share"] else Weight.WEAK
    if found.named or message.level is Level.FATAL:
        return (
            Weight.FAIR
            if error or course.trend is not Trend.RARE or found.echo or _is_taught(message) or message.lasting
            else Weight.WEAK
        )
    if error:
        return Weight.FAIR if found.echo or _stands_out(view, found) else Weight.WEAK
    suits = found.echo or (found.slow and page_words(view).about_slowness)
    # A worker that warns once in each round takes a while to log many lines.
    asked = found.log.workload.subject in view.target.focus or not page_words(view).began
    if (
        asked
        and course.trend is Trend.NEW
        and not (course.ended or found.slow)
        and complaint_of(view) is Complaint.OTHER
    ):
        suits = suits or 2 * course.count >= limits["log_error_lines"]
    if course.trend is Trend.RARE:
        decisive = found.echo > 1 or (found.echo and _is_the_only_warning(view, found))
        return Weight.FAIR if decisive else Weight.WEAK if suits else Weight.BACKGROUND
    return Weight.FAIR if suits or course.share >= limits["log_warning_share"] else Weight.WEAK


def _is_the_only_warning(view: View, found: Anomaly) -> bool:
    """A person complains, and the log is calm but for this line, which is no retry or remark at start-up."""
    message, scan = found.message, found.message.scan
    if (
        page_words(view).began
        or found.slow
        or _RETRY.search(message.text)
        or not message.template.line.has_level
    ):
        return False
    others = (one for one in scan.messages if one is not message and one.level > Level.INFO)
    return scan.positions[message.entries[0]] >= NEAR_ENTRIES and all(map(_is_noise, others))


def _always_refused(view: View, found: Anomaly) -> bool:
    """Requests of the kind that the page speaks of get a 4xx, and none of that kind succeeds."""
    message = found.message
    words = page_words(view).stems & stems_of(message.text[:400])
    served = (one for one in message.scan.messages[:MESSAGES_JUDGED] if 200 <= one.status < 400)
    enough = words and not message.pattern and found.count >= view.thresholds["log_error_lines"]
    return bool(enough) and not any(words & stems_of(one.text[:400]) for one in served)


def _stands_out(view: View, found: Anomaly) -> bool:
    """Where the log shows requests succeeding and none failing, an error with no onset must be common."""
    scan, limits = found.message.scan, view.thresholds
    statuses = [(one.status, one.total) for one in scan.messages[:MESSAGES_JUDGED]]
    served = sum(total for status, total in statuses if 200 <= status < 400) >= 2 * limits["log_error_lines"]
    if any(status >= 500 for status, _ in statuses):
        served = False
    if _is_complained_of(view, found.log.workload) and found.course.share >= limits["log_error_share"]:
        served = served and found.count < limits["log_error_lines"]
    if found.course.trend is Trend.RARE:
        at_start = scan.positions[found.message.entries[-1]] < min(NEAR_ENTRIES, scan.total // 4)
        if at_start and not found.message.template.line.has_level:
            return False
        alone = not any(
            one.level >= Level.ERROR and one.total > 2 and not _is_noise(one) for one in scan.messages
        )
        return alone or found.course.share >= limits["log_error_share"]
    return found.course.share >= limits["log_warning_share"] or not served


def _is_complained_of(view: View, workload: Workload) -> bool:
    """A person has seen it fail, which a request that throws before it is logged would not show."""
    said = all(not alert.name and topic_of(alert) is Topic.REQUESTS for alert in view.page.alerts)
    return said and workload.subject in view.target.focus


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
        if not found.log.failing and _is_over(view, found):
            return False
        if _is_noise(found.message) or course.recovered or over or not sudden:
            return False
        if not found.named and not course.fresh and (course.start > first.start + 3 or found.callees.inside):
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


def _is_a_clients_mistake(message: LogMessage, client_logs_it: bool) -> bool:
    """A database logs a missing column or a wrong password as its own error."""
    if message.kind is ErrorKind.LOGIN_REFUSED:
        return True
    pattern = message.pattern
    own = pattern and pattern.own and not client_logs_it
    if pattern and pattern.cause == "application-errors" and not own:
        return True
    known = pattern and (
        pattern.kind or pattern.engine or pattern.server or own or pattern.cause == "oom-killed"
    )
    return message.level is Level.ERROR and not known


def _is_taught(message: LogMessage) -> bool:
    return bool(message.pattern and message.pattern.own)


def _is_noise(message: LogMessage) -> bool:
    """By a pattern, or as a request that was turned down with a 4xx."""
    if message.pattern:
        return message.pattern.noise
    return 400 <= message.status < 500 and message.status != 429 and message.level < Level.ERROR
