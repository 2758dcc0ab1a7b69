"""Where a log changes course, whatever its lines mean: one takes another's place, or a field changes."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from statistics import median

from sreagent.analysis.logs.course import GROWTH
from sreagent.analysis.logs.lines import message_of
from sreagent.analysis.logs.scan import LogMessage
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
_GOLDEN = 0.618034
_UNITS = {"": 1.0, "k": 2**-10, "m": 1.0, "g": 2.0**10}


@record
class Turn:
    before: LogMessage
    after: LogMessage
    # The words that differ, where it is one line whose values changed.
    values: tuple[str, ...] = ()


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
    for after in filter(goes_on, recurring):
        ended = (one for one in recurring if one.total >= LEAST_RUN and _gave_way(one, after))
        if before := max(ended, key=lambda one: one.total, default=None):
            yield Turn(before, after)
        if "*" in after.template.words and (flip := _flip(after)):
            yield flip


def goes_on(message: LogMessage) -> bool:
    """Since its last entry, the log has not gone on for much longer than between two of them."""
    positions, entries = message.scan.positions, message.entries
    gap = (positions[entries[-1]] - positions[entries[0]]) / message.total
    return message.scan.total - positions[entries[-1] + 1] <= LEAST_RUN * max(gap, 1)


def _gave_way(before: LogMessage, after: LogMessage) -> bool:
    """A tenth of each may be on the wrong side of the turn."""
    positions, total = before.scan.positions, before.scan.total
    last = before.entries[-1 - len(before.entries) // 10]
    first = after.entries[len(after.entries) // 10]
    gap = max((positions[last] - positions[before.entries[0]]) / before.total, 1)
    due = (total - positions[before.entries[-1] + 1]) / gap
    near = positions[after.entries[0]] - positions[before.entries[-1]] <= LEAST_RUN * gap
    return last < first and near and due >= LEAST_RUN // 2 and before.total + after.total >= 2 * LEAST_RUN


def _flip(message: LogMessage) -> Turn | None:
    """A word that every late entry has, where the earlier ones had another."""
    sampled = sample_of(message)

    def words_in(entry: int) -> list[str]:
        return _NUMBERS.sub("#", said_in(message, entry)).split()

    lines = [words_in(entry) for entry in sampled]
    for place, column in enumerate(zip(*lines, strict=False)):
        split = column.index(column[-1])
        # A column that has had several values in turn names the file or the batch in hand.
        if split < 2 or len(set(column[:split])) > 1 or len(set(column[split:])) > 1:
            continue
        now = [column[-1]]
        low, high = (bisect_left(message.entries, sampled[one]) for one in (split - 1, split))
        cut = bisect_left(message.entries, True, low, high, key=lambda one: words_in(one)[place:][:1] == now)
        before, after = (
            replace(message, entries=one) for one in (message.entries[:cut], message.entries[cut:])
        )
        if min(before.total, after.total) >= LEAST_RUN:
            return Turn(before, after, tuple(word for word in lines[-1] if word not in lines[split - 1]))
    return None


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
