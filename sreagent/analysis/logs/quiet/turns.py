"""Where a log changes course, whatever its lines mean: one takes another's place, or a field changes."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from statistics import median

from sreagent.analysis.logs.errors.course import GROWTH
from sreagent.analysis.logs.reading.lines import message_of
from sreagent.analysis.logs.reading.scan import LogMessage
from sreagent.contracts.record import record

# So many lines on each side of a turn are no chance, and so many readings show a trend.
LEAST_RUN = 8
SAMPLED = 48
# A backlog or a heap below this is none, in any unit that programs use.
LEAST_LEVEL = 100

_NUMBERS = re.compile(r"(?<![\w.:-])(?!0(?![\w.:-]))[A-Za-z_.:-]*+\d[\w.:-]*+")
_READING = re.compile(
    r"(?<![\w/.-])(?P<name>[a-z][a-z_.-]*+(?: (?:depth|size|length|used|usage))?)[\"']?[=: ] ?\"?"
    r"(?P<value>\d+(?:\.\d+)?)(?![\d:/-]) ?(?P<unit>[kmg](?=i?b\b|i\b))?"
)
_AMOUNT = re.compile(r"[A-Za-z_.]+(?<!id)(?<!ms)=(\d+(?:\.\d+)?)%?")
_GOLDEN = 0.618034
_UNITS = {"": 1.0, "k": 2**-10, "m": 1.0, "g": 2.0**10}


@record
class Turn:
    before: LogMessage
    after: LogMessage
    # The words that differ, where it is one line whose values changed.
    values: tuple[str, ...] = ()
    # One of them is a number that is now several times larger or smaller.
    leap: bool = False


@record
class Climb:
    name: str
    first: str
    # It has also fallen or stood still, which a count of work done does not.
    is_gauge: bool


def said_in(message: LogMessage, entry: int) -> str:
    return message_of(message.scan.statements(entry)[0])[:400]


def sample_of(message: LogMessage, size: int = SAMPLED) -> list[int]:
    """The first, the last, and others at uneven steps: even ones may hit only one of lines that alternate."""
    entries = message.entries
    if len(entries) <= size:
        return entries
    places = ((step + step * step * _GOLDEN % 1) * len(entries) / size for step in range(size))
    return list(dict.fromkeys([*(entries[int(place)] for place in places), entries[-1]]))


def turns(messages: list[LogMessage]) -> Iterator[Turn]:
    """Of one log. It goes by the order of the lines, so it needs no clock."""
    recurring = [one for one in messages if one.total >= LEAST_RUN // 2]
    current = list(filter(goes_on, recurring))
    ended = [one for one in recurring if one.total >= LEAST_RUN and _has_ceased(one)]
    for after in current:
        replaced = (one for one in ended if _gave_way(one, after))
        if before := max(replaced, key=lambda one: one.total, default=None):
            yield Turn(before, after)
        if flip := _flip(after):
            yield flip
    for before in ended:
        scan, last = before.scan, before.entries[-1]
        # It was one step of a work whose other steps go on, and something was said once as it stopped.
        beside = any(one.entries[0] < before.entries[len(before.entries) // 2] for one in current)
        near = (
            scan.message_at[one] for one in range(last + 1, min(last + LEAST_RUN, len(scan.entries.starts)))
        )
        if beside and (remark := next((one for one in near if one.total == 1), None)):
            yield Turn(before, remark)


def goes_on(message: LogMessage) -> bool:
    """Since its last entry, the log has not gone on for much longer than between two of them."""
    later = message.scan.total - message.scan.positions[message.entries[-1] + 1]
    return later <= LEAST_RUN * _spacing(message)


def _spacing(message: LogMessage) -> float:
    positions = message.scan.positions
    return max((positions[message.entries[-1]] - positions[message.entries[0]]) / message.total, 1)


def _has_ceased(message: LogMessage) -> bool:
    later = message.scan.total - message.scan.positions[message.entries[-1] + 1]
    return later >= LEAST_RUN // 2 * _spacing(message)


def _gave_way(before: LogMessage, after: LogMessage) -> bool:
    """A tenth of each may be on the wrong side of the turn."""
    positions = before.scan.positions
    last, first = before.entries[-1 - len(before.entries) // 10], after.entries[len(after.entries) // 10]
    near = positions[after.entries[0]] - positions[before.entries[-1]] <= LEAST_RUN * _spacing(before)
    return last < first and near and before.total + after.total >= 2 * LEAST_RUN


def _flip(message: LogMessage) -> Turn | None:
    """A word that every late entry has, where the earlier ones had another."""
    sampled = sample_of(message) if message.total >= 2 * LEAST_RUN else []
    for words_of in (_masked, str.split):
        lines = [words_of(said_in(message, entry)) for entry in sampled]
        for place, column in enumerate(zip(*lines, strict=False)):
            split = column.index(column[-1])
            # A column that has had several values in turn names the file or the batch in hand.
            if split < 2 or len(set(column[:split])) > 1 or len(set(column[split:])) > 1:
                continue
            if words_of is str.split and not _is_a_leap(column[0], column[-1]):
                continue
            between = message.entries[bisect_left(message.entries, sampled[split - 1]) :]
            first = next(
                one for one in between if words_of(said_in(message, one))[place:][:1] == [column[-1]]
            )
            cut = bisect_left(message.entries, first)
            before, after = (
                replace(message, entries=one) for one in (message.entries[:cut], message.entries[cut:])
            )
            if min(before.total, after.total) >= LEAST_RUN:
                changed = (word for word in lines[-1] if word not in lines[split - 1])
                leap = words_of is str.split
                return Turn(before, after, (column[-1],) if leap else tuple(changed), leap)
    return None


def _masked(text: str) -> list[str]:
    return _NUMBERS.sub("#", text).split()


def _is_a_leap(before: str, after: str) -> bool:
    """Versions, dates and ports move in small steps."""
    found = [_AMOUNT.fullmatch(word) for word in (before, after)]
    amounts = [float(one[1]) for one in found if one]
    return len(amounts) == len(found) and max(amounts) >= max(GROWTH * min(amounts), min(amounts) + 0.5)


def climbs(message: LogMessage) -> Iterator[Climb]:
    """Each quarter of a number's readings is clearly above the one before, which a warm-up's are not."""
    if len(message.entries) < LEAST_RUN - 2 or not _READING.search(message.root[:400].lower()):
        return
    series = defaultdict(list)
    for entry in sample_of(message):
        readings = {one[0]: one for one in _READING.findall(said_in(message, entry).lower())[::-1]}
        for name, value, unit in readings.values():
            series[name].append((float(value) * _UNITS[unit], value))
    for name, found in series.items():
        values = [value for value, _ in found]
        if len(values) < LEAST_RUN - 2:
            continue
        quarters = [values[len(values) * part // 4 : len(values) * (part + 1) // 4] for part in range(4)]
        levels = list(map(median, quarters))
        rising = (
            all(later > 1.1 * earlier for earlier, later in pairwise(levels[1:])) and levels[1] >= levels[0]
        )
        if (
            rising
            and levels[-1] >= max(GROWTH * levels[0], LEAST_LEVEL)
            and min(quarters[-1]) > max(quarters[0])
        ):
            falls = sum(later <= earlier for earlier, later in pairwise(values))
            yield Climb(name, found[0][1], is_gauge=falls >= len(values) / 6)
