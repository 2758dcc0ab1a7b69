"""How a message has run through a log: since when, how often, and whether it has stopped."""

import math
import re
from dataclasses import replace
from datetime import datetime, timedelta
from enum import StrEnum
from functools import lru_cache
from itertools import accumulate

from sreagent.analysis.logs.reading.lines import REMEMBERED_LINES, Level, duration_of
from sreagent.analysis.logs.reading.scan import LogMessage, Scan
from sreagent.contracts.record import record

# The log-likelihood ratio from which a rise is no chance, about one in 400.
SIGNIFICANT = 6
GROWTH = 3
REPEATS = 3
# A log that was written within this time is measured in entries, as its clock tells nothing.
MINUTE = timedelta(minutes=1)
TRAFFIC_ENTRIES = 20
SPLITS_TRIED = 40
DURATIONS_SAMPLED = 40
RECOVERY_ENTRIES = 10

_RECOVERED = re.compile(
    r"\b(?:re-?connected|recovered|restored|resumed|back (?:to normal|online|up)|(?:healthy|available"
    r"|reachable) again|(?:retry|attempt)\b.{0,30}\b(?:succeeded|successful|ok)|(?:succeeded|success\w*"
    r"|sent|ok)\b.{0,30}\b(?:retr|attempt)\w*)"
)
_LIFTED = re.compile(
    r"\b(?:cleared|lifted|resum\w+|un(?:block|paus)\w+|read.write"
    r"|(?:leaving|left|exit\w+) .{0,20}(?:mode|only)"
    r"|(?:mode|switch|run) (?:is )?(?:off|disabled|deactivated|ended))\b"
)
_STARTED = re.compile(
    r"\b(?:connected|established|succeeded|successful(?:ly)?|ready|listening|started|is up)\b"
)


class Trend(StrEnum):
    # The log has a stretch without it, or with much less of it.
    NEW = "new"
    GROWN = "grown"
    # As far back as the log goes.
    STEADY = "steady"
    # Too few to tell.
    RARE = "rare"


@record
class Course:
    trend: Trend
    # The entry at which it began or grew, and the time of that.
    start: int
    since: datetime
    count: int
    # Of all the entries, or of those since it began or grew.
    share: float
    ended: bool = False
    # Soon after the last one, the program says that it has got over it.
    recovered: bool = False
    # For a message that reports durations: the usual one in milliseconds, before and now.
    durations: tuple[float, float] | None = None

    @property
    def fresh(self) -> bool:
        return self.trend in (Trend.NEW, Trend.GROWN)


def has_clock(scan: Scan) -> bool:
    return scan.timed and scan.ends - scan.begins >= MINUTE


def course_of(message: LogMessage, now: datetime, lately: timedelta) -> Course:
    scan, first = message.scan, message.entries[0]
    if message.total < REPEATS:
        trend, start = Trend.RARE, first
    elif (grown := _growth(message)) is not None:
        trend, start = Trend.GROWN, grown
    else:
        trend, start = Trend.NEW if _is_new(message) else Trend.STEADY, first
    count = message.count_from(start)
    share = count / (scan.total - scan.positions[start if trend in (Trend.NEW, Trend.GROWN) else 0])
    ended = trend is not Trend.RARE and _has_ended(message, start, count, now, lately)
    recovered = _has_recovered(message, stopped=ended or trend is Trend.RARE)
    return Course(trend, start, scan.time(start), count, share, ended, recovered)


def since_recovery(message: LogMessage, course: Course, recovered_at: datetime | None) -> Course:
    """A line that comes back after a recovery begins anew. One that never paused keeps its course."""
    scan = message.scan
    if not (recovered_at and scan.timed and course.since <= recovered_at < message.last):
        return course
    start = message.first_since(recovered_at)
    since, count = scan.time(start), message.count_from(start)
    quiet = since - scan.time(message.entries[max(message.entries.index(start) - 1, 0)])
    active = max(message.last - since, timedelta(seconds=1))
    paused = quiet >= MINUTE / 2 and (count - 1) * math.log(1 + quiet / active) >= SIGNIFICANT
    if not paused:
        return course
    share = count / (scan.total - scan.positions[start])
    return replace(course, trend=Trend.NEW, start=start, since=since, count=count, share=share)


def slow_course(message: LogMessage, least_added: float, recovered_at: datetime | None) -> Course | None:
    """For a message that reports how long things take. Its trend is that of the durations."""
    scan, entries = message.scan, message.entries
    if message.total < REPEATS or duration_of(message.statements[0]) is None:
        return None
    sampled = entries[:: -max(len(entries) // DURATIONS_SAMPLED, 1)][::-1]
    lines = ((entry, scan.heading(entry)) for entry in sampled)
    measured = [(entry, took) for entry, line in lines if (took := duration_of(line)) is not None]
    if len(measured) < REPEATS:
        return None
    values = [took for _, took in measured]
    before = _upper(values[: max(len(values) // 4, 1)])
    now = _upper(values[-max(len(values) // 8, min(len(values), 6)) :])
    trend, start = Trend.STEADY, entries[0]
    if now >= GROWTH * before and now - before >= least_added:
        # The split with the fewest slow ones before it and fast ones after it.
        balance = [0, *accumulate(1 if took > (before + now) / 2 else -0.4 for took in values)]
        # After a relapse, the split is the one that follows the recovery's run of fast ones.
        places = range(len(values))
        later = [
            one
            for one in places[REPEATS:]
            if recovered_at and scan.time(measured[one][0]) > recovered_at
            if max(values[one - REPEATS : one]) < (before + now) / 2
        ]
        trend, start = Trend.GROWN, measured[min(later or places, key=balance.__getitem__)][0]
    count = message.count_from(start)
    share = count / (scan.total - scan.positions[start])
    return Course(trend, start, scan.time(start), count, share, durations=(before, now))


def _upper(values: list[float]) -> float:
    """The upper quartile, which one outlier does not move."""
    return sorted(values)[(len(values) - 1) * 3 // 4]


def _exposure(scan: Scan, entry: int, by_clock: bool) -> float:
    """How much of the log lies before the entry."""
    return (scan.time(entry) - scan.begins).total_seconds() if by_clock else scan.positions[entry]


def _is_new(message: LogMessage) -> bool:
    """Where the log has ordinary traffic, it must have been absent from that, not just from a lull."""
    scan, first = message.scan, message.entries[0]
    busy = scan.total - scan.positions[first] - message.total >= TRAFFIC_ENTRIES

    def absent_before(*, by_clock: bool, least: float, significant: float) -> bool:
        quiet = _exposure(scan, first, by_clock)
        active = max(_exposure(scan, message.entries[-1], by_clock) - quiet, 1)
        # Three lines in one second are one event, and show no rate.
        return quiet >= least and (message.total - 1) * math.log(1 + quiet / active) >= significant

    if not has_clock(scan):
        return absent_before(
            by_clock=False, least=max(TRAFFIC_ENTRIES, scan.total // 20), significant=SIGNIFICANT
        )
    # A worker logs few lines, but two things that happen at once are less of a chance than one.
    significant = SIGNIFICANT / 3 if _takes_over(message) else SIGNIFICANT
    return absent_before(by_clock=True, least=MINUTE.total_seconds(), significant=significant) and (
        not busy or absent_before(by_clock=False, least=0, significant=SIGNIFICANT / 2)
    )


def _takes_over(message: LogMessage) -> bool:
    """A problem began as an ordinary line, which had come regularly, came for the last time."""
    scan, began = message.scan, message.scan.time(message.entries[0])

    def ceased(usual: LogMessage) -> bool:
        pace = (usual.last - scan.time(usual.entries[0])) / (usual.total - 1)
        return timedelta(0) <= began - usual.last <= GROWTH * pace < scan.ends - usual.last

    ordinary = (one for one in scan.messages if one.level <= Level.INFO and one.total > REPEATS)
    return message.level > Level.INFO and any(map(ceased, ordinary))


def _growth(message: LogMessage) -> int | None:
    """Where it became much more frequent, both in time and among the entries, so not just with traffic."""
    scan, entries = message.scan, message.entries
    before = [0, *accumulate(scan.entries.weights[entry] for entry in entries)]
    measures = (False, True) if has_clock(scan) else (False,)
    last = len(scan.entries.starts) - 1
    best, found = 2.0 * SIGNIFICANT, None
    for place in range(1, len(entries), max(len(entries) // SPLITS_TRIED, 1)):
        earlier, later = before[place], message.total - before[place]
        ratios = []
        for by_clock in measures:
            split = _exposure(scan, entries[place], by_clock)
            ratios.append(_likelihood(earlier, split, later, _exposure(scan, last, by_clock) - split))
        if min(ratios) > best:
            best, found = min(ratios), place
    if found is None or _is_new_since_first(message, found):
        return None
    return entries[found]


def _is_new_since_first(message: LogMessage, split: int) -> bool:
    """Whether the few before the split already came at the later pace, so that it is new and not grown."""
    positions, entries = message.scan.positions, message.entries
    lead = positions[entries[split]] - positions[entries[0]]
    pace = message.count_from(entries[split]) / (message.scan.total - positions[entries[split]])
    return (message.total - message.count_from(entries[split])) * GROWTH > pace * lead


def _likelihood(earlier: int, before: float, later: int, after: float) -> float:
    """Of two Poisson rates against one."""
    if before <= 0 or after <= 0 or later / after < GROWTH * earlier / before:
        return 0
    overall = (earlier + later) / (before + after)
    return earlier * math.log(earlier / before / overall) + later * math.log(later / after / overall)


def _has_ended(message: LogMessage, start: int, count: int, now: datetime, lately: timedelta) -> bool:
    """The log has gone on for long enough that many more were due. A straggler or two change nothing."""
    scan, clock = message.scan, has_clock(message.scan)
    for stragglers in {0, min(count, len(message.entries)) // 10}:
        last = message.entries[-1 - stragglers]
        later, position = message.count_from(last + 1), scan.positions[last + 1]
        due = (scan.total - position) * (count - later) / max(position - scan.positions[start], 1)
        if due >= max(1.5 * SIGNIFICANT, 5 * later) and (not clock or now - scan.time(last) >= MINUTE):
            return True
    gap = (message.last - scan.time(start)) / count
    followed = message.entries[-1] + 1 < len(scan.entries.starts)
    return (
        clock
        and followed
        and now - message.last > max(min(lately, 2 * SIGNIFICANT * gap), GROWTH * gap, 1.5 * MINUTE)
    )


def _has_recovered(message: LogMessage, *, stopped: bool) -> bool:
    scan, last = message.scan, message.entries[-1]
    if message.lasting:
        later = (
            other for other in scan.messages if other.entries[-1] > last and other.total <= 2 * message.total
        )
        return any(_LIFTED.search(text := other.text.lower()) or _RECOVERED.search(text) for other in later)
    # A message that is still retried may be the log's very last line.
    for entry in message.entries[-1:] if stopped else message.entries[-2:]:
        for place in range(entry + 1, min(entry + 1 + RECOVERY_ENTRIES, len(scan.entries.starts))):
            other = scan.message_at[place]
            if other.level is Level.INFO and message.total / 20 <= other.total <= 2 * message.total:
                recovered, started = _good_news(other.text)
                if recovered or (stopped and last < 50 and started):
                    return True
    return False


@lru_cache(maxsize=REMEMBERED_LINES)
def _good_news(text: str) -> tuple[bool, bool]:
    return bool(_RECOVERED.search(text.lower())), bool(_STARTED.search(text.lower()))
