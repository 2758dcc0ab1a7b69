"""A message that stands out in a log, and how much it speaks for a fault.

A line is strong if it has begun and goes on, and fair if something else sets it apart: a known meaning, the
page's words, or how much of the log it fills. Noise, and what is over or came too early, weigh less.
"""

import math
import re
from dataclasses import dataclass
from datetime import datetime
from enum import IntEnum
from functools import cached_property

from sreagent.analysis.kube.inventory import Workload, name_of
from sreagent.analysis.kube.pods import changed_at, condition
from sreagent.analysis.logs.errors.course import (
    Course,
    Trend,
)
from sreagent.analysis.logs.harmless.outcomes import Harmless, is_grave
from sreagent.analysis.logs.reading.hosts import Callees
from sreagent.analysis.logs.reading.levels import SIGNS
from sreagent.analysis.logs.reading.lines import Level, parse_line
from sreagent.analysis.logs.reading.runs import Log
from sreagent.analysis.logs.reading.scan import LogMessage
from sreagent.analysis.logs.wording import DONE_BEFORE, LOSES_WORK, NOT_NEEDED, RETRIES, SETS_ASIDE, says
from sreagent.analysis.scope.complaint import Complaint, asks_about_the_past, complaint_of, states_a_problem
from sreagent.analysis.scope.page_words import SLOW, gives_no_reason, page_words, says_little, stems_of
from sreagent.analysis.scope.topics import Topic, topic_of
from sreagent.analysis.scope.words import is_open_question
from sreagent.analysis.view import View
from sreagent.contracts.log_pattern import ErrorKind

# Entries this close to each other belong to one event, in a log that has no clock.
NEAR_ENTRIES = 30
# Of one log. The rest are mostly one error in many wordings.
MESSAGES_JUDGED = 200
COMMON_SHARE = 0.3

_OF_AN_ANSWER = re.compile(
    r"\b(?:returned|responded|answered|replied|rejected|refused)\b|client ?error|\bbody\W"
)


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
    # An ordinary line that ceased when this one was logged.
    ended_work: LogMessage | None = None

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
        noise = is_noise(self.message) and not (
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
    def is_a_new_refusal(self) -> bool:
        """A 4xx is its clients' mistake if it gives one, and its own problem if it has begun to get one."""
        message, course = self.message, self.course
        got = self.callees.outside or says(message, _OF_AN_ANSWER)
        begun = course.trend is Trend.NEW and not course.ended
        plain = message.pattern or gives_no_reason(message.text[:400]) or message.status == 404
        return bool(is_noise(message) and got and begun and not plain)

    @property
    def proof(self) -> str:
        return f"{name_of(self.log.pod)}: {self.message.excerpt}"

    @cached_property
    def telling(self) -> float:
        """How much it says about why."""
        message, pattern = self.message, self.message.pattern
        bare = self.is_bare_status and not self.is_a_new_refusal
        points = [
            (10, pattern and pattern.own and not pattern.noise),
            (5, self.named),
            (2, pattern and pattern.kind),
            (-3, is_noise(message) and not self.is_a_new_refusal),
            (-6, bare and not self.named and not self.slow),
            (-3, not (bare or pattern or self.slow) and gives_no_reason(message.text[:400])),
            (-1.5, RETRIES.search(message.text[:80].lower())),
            (1.5, len(message.statements) > 1),
            (1, re.search(r"\w: \w|(?:err|error|reason|cause|body)=", message.text)),
            (1, self.callees.outside),
            (2, self.course.fresh),
            (-1, self.course.ended),
        ]
        fixed = sum(worth for worth, holds in points if holds)
        return fixed + message.level + 2 * min(self.echo, 2) + min(math.log10(self.count), 2)


def weigh(view: View, found: Anomaly, cut: datetime) -> Weight:
    if not found.log.failing and (_is_got_over(found) or is_over(view, found)):
        return Weight.BACKGROUND
    return min(_on_its_own(view, found), _most_as_noise(view, found), _most_for_its_age(view, found, cut))


def _on_its_own(view: View, found: Anomaly) -> Weight:
    course, error = found.course, found.message.level >= Level.ERROR
    if course.fresh and (error or found.named or course.count >= view.thresholds["log_error_lines"]):
        return Weight.STRONG if _is_current(view, found) else Weight.FAIR
    if _is_set_apart(view, found):
        return Weight.FAIR
    remark = course.trend is Trend.RARE and not (error or found.named or _suits_the_page(view, found))
    return Weight.BACKGROUND if remark else Weight.WEAK


def _is_current(view: View, found: Anomaly) -> bool:
    """It began within the window and goes on, and is no mere slowness beside an alert about another thing."""
    page = page_words(view)
    aside = found.slow and not found.named and page.began and not (page.about_slowness or page.about_a_queue)
    return not (found.course.ended or found.since < view.target.window.start or aside)


def _is_set_apart(view: View, found: Anomaly) -> bool:
    """With no onset to show, the milder a line is, the more it takes."""
    message, course = found.message, found.course
    rare, common = course.trend is Trend.RARE, course.share >= view.thresholds["log_warning_share"]
    if course.durations:
        return bool(common or found.echo or message.status or message.level > Level.INFO)
    lasting = complaint_of(view) is Complaint.OTHER and not asks_about_the_past(view)
    if rare and lasting and found.is_bare_status and not (found.named or found.log.failing):
        # One failed request explains no complaint that goes on.
        return False
    complained_of = not page_words(view).stems.isdisjoint(stems_of(message.text[:400]))
    if says(message, NOT_NEEDED) and not (found.named or complained_of):
        return False
    if loses_work(view, found):
        return True
    if message.level >= Level.ERROR:
        return bool(found.named or found.echo or message.level is Level.FATAL or _stands_out(view, found))
    if found.named:
        return bool(not rare or found.echo or is_grave(message))
    if rare:
        return found.echo > 1 or bool(found.echo and _is_the_only_warning(view, found))
    return common or _suits_the_page(view, found) or _warns_in_each_round(view, found)


def loses_work(view: View, found: Anomaly) -> bool:
    """It keeps throwing work away over an error. However seldom, someone who complains may miss that work."""
    message, course, page = found.message, found.course, page_words(view)
    if course.trend is Trend.RARE or course.ended or page.began or page.about_slowness:
        return False
    if is_noise(message) or says(message, DONE_BEFORE, SETS_ASIDE) or not says(message, LOSES_WORK):
        return False
    why = parse_line(LOSES_WORK.sub("", message.text[:400].lower())).signs
    return any(SIGNS[sign] >= Level.ERROR for sign in why) and states_a_problem(view)


def _suits_the_page(view: View, found: Anomaly) -> bool:
    return bool(found.echo or (found.slow and page_words(view).about_slowness))


def _warns_in_each_round(view: View, found: Anomaly) -> bool:
    """A worker that has begun to do so takes a while to log many lines."""
    course = found.course
    asked = found.log.workload.subject in view.target.focus or not page_words(view).began
    begun = course.trend is Trend.NEW and not (course.ended or found.slow)
    enough = 2 * course.count >= view.thresholds["log_error_lines"]
    return asked and begun and enough and complaint_of(view) is Complaint.OTHER


def _is_got_over(found: Anomaly) -> bool:
    """It came before the pod was ready, or the program says that it has recovered, and it is no burst."""
    log, message, course = found.log, found.message, found.course
    ready = changed_at(condition(log.pod, "Ready"))
    starting = ready is not None and message.scan.timed and message.last < ready and not log.previous
    return (starting or course.recovered) and not (course.fresh and course.count >= 10)


def _most_as_noise(view: View, found: Anomaly) -> Weight:
    """What healthy services log too counts only if it is asked about, or fills the log."""
    limits, message, course = view.thresholds, found.message, found.course
    if not is_noise(message) or (found.is_a_new_refusal and complaint_of(view) is not Complaint.LINES):
        return Weight.STRONG
    asked = found.echo and (course.fresh or course.share >= limits["log_most_share"] / 2)
    floods = course.share >= limits["log_most_share"] and course.count >= limits["log_error_lines"]
    if asked or (floods and message.status) or _always_refused(view, found):
        return Weight.FAIR
    return Weight.WEAK if floods else Weight.BACKGROUND


def _most_for_its_age(view: View, found: Anomaly, cut: datetime) -> Weight:
    """What began before the cut set off no alert, unless that is slow to fire or the program hangs."""
    message, course = found.message, found.course
    if page_words(view).began is None or not message.scan.timed or course.since >= cut:
        return Weight.STRONG
    last_words = (
        message.entries[-1] >= len(message.scan.entries.starts) - 2 and course.trend is not Trend.STEADY
    )
    repeated = course.trend is Trend.RARE and message.last >= cut
    if (course.fresh and not course.ended) or last_words or repeated:
        return Weight.FAIR
    serious = found.named or course.share >= view.thresholds["log_most_share"]
    return Weight.WEAK if serious and not course.ended else Weight.BACKGROUND


def is_over(view: View, found: Anomaly) -> bool:
    """It belongs to an incident that has recovered, or has stopped and the page asks what is broken now."""
    recovered_at, message = view.target.recovered_at, found.message
    stopped = found.course.ended and is_open_question(view) and found.cause != "oom-killed"
    return stopped or bool(recovered_at and message.last <= recovered_at)


def is_everyday(view: View, found: Anomaly) -> bool:
    """To a sweep after a verified recovery: a stray error, or a warning that was already there."""
    recovered_at, message = view.target.recovered_at, found.message
    grave = found.log.failing or message.lasting or message.level is Level.FATAL
    if not (recovered_at and is_open_question(view)) or grave:
        return False
    if found.since > recovered_at:
        return found.course.trend is Trend.RARE and not found.named
    few = found.count < view.thresholds["log_error_lines"]
    return few or found.weight <= Weight.WEAK or (message.level < Level.ERROR and not found.named)


def _is_the_only_warning(view: View, found: Anomaly) -> bool:
    """A person complains, and the log is calm but for this line, which is no retry or remark at start-up."""
    message, scan = found.message, found.message.scan
    if page_words(view).began or found.slow or says(message, RETRIES) or not message.template.line.has_level:
        return False
    others = (one for one in scan.messages if one is not message and one.level > Level.INFO)
    return scan.positions[message.entries[0]] >= NEAR_ENTRIES and all(map(is_noise, others))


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
            one.level >= Level.ERROR and one.total > 2 and not is_noise(one) for one in scan.messages
        )
        return alone or found.course.share >= limits["log_error_share"]
    return found.course.share >= limits["log_warning_share"] or not served


def _is_complained_of(view: View, workload: Workload) -> bool:
    """A person has seen it fail, which a request that throws before it is logged would not show."""
    said = all(not alert.name and topic_of(alert) is Topic.REQUESTS for alert in view.page.alerts)
    return said and workload.subject in view.target.focus


def is_a_clients_mistake(message: LogMessage, client_logs_it: bool) -> bool:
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


def is_noise(message: LogMessage) -> bool:
    """By a pattern, or as a request that was turned down with a 4xx."""
    if message.pattern:
        return message.pattern.noise
    return 400 <= message.status < 500 and message.status != 429 and message.level < Level.ERROR
