"""One container's log as messages: the entries of each template, with their times and their meaning."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cached_property, lru_cache
from itertools import accumulate, pairwise

from ahocorasick_rs import BytesAhoCorasick

from sreagent.analysis.logs.reading.entries import TITLE, root_cause, statements_of, text_of
from sreagent.analysis.logs.reading.lines import MAX_LINE_CHARACTERS, Level, message_of
from sreagent.analysis.logs.reading.templates import Template, TemplateMiner
from sreagent.analysis.logs.reading.times import time_of
from sreagent.contracts.finding import Spark
from sreagent.contracts.log_pattern import Engine, ErrorKind, LogPattern
from sreagent.contracts.record import record
from sreagent.contracts.text import one_line
from sreagent.policy.substrings import one_byte_each

EXCERPT_CHARACTERS = 260
PARTS_QUOTED = 4
_SPARK_BARS = 30
# An entry with no time of its own takes that of the nearest line before it, up to this far back.
TIME_SEARCH_LINES = 100


@record
class ContainerRun:
    """One run of a container: its log cannot be older than its start or newer than its end."""

    started: datetime | None
    ended: datetime


class Scan:
    """Times and meanings are worked out on request, since most are never asked for."""

    def __init__(self, text: str, run: ContainerRun, patterns: Sequence[LogPattern] = ()) -> None:
        self.run, self.patterns = run, patterns
        self.entries = TemplateMiner().read(text)
        # How many entries of the whole log come before each one, and last of all their total.
        self.positions = [0, *accumulate(self.entries.weights)]
        self._times: dict[int, datetime | None] = {}
        self._statements: dict[int, list[str]] = {}
        groups: dict[tuple[Template, LogPattern | None], list[int]] = defaultdict(list)
        taught, templates = self._taught(text), self.entries.templates
        for entry, key in enumerate(zip(templates, map(taught.get, range(len(templates))), strict=True)):
            groups[key].append(entry)
        self.messages = [LogMessage(self, *key, entries) for key, entries in groups.items()]

    @property
    def total(self) -> int:
        return self.positions[-1]

    @cached_property
    def timed(self) -> bool:
        """False also for times from before the container started, which cannot be true."""
        last = self._written(len(self.entries.starts) - 1) if self.total else None
        return last is not None and last >= (self.run.started or last) - timedelta(minutes=1)

    @cached_property
    def begins(self) -> datetime:
        return self.time(0)

    @cached_property
    def ends(self) -> datetime:
        return self.time(len(self.entries.starts) - 1)

    @cached_property
    def lasting_patterns(self) -> list[LogPattern]:
        return [pattern for pattern in self.patterns if pattern.lasting]

    @cached_property
    def message_at(self) -> dict[int, "LogMessage"]:
        return {entry: message for message in self.messages for entry in message.entries}

    @property
    def last_message(self) -> "LogMessage":
        return self.message_at[len(self.entries.starts) - 1]

    def time(self, entry: int) -> datetime:
        """With no times in the log, everything is taken to have been said just now."""
        if not self.timed:
            return self.run.ended
        return self._written(entry) or self._first_written

    def statements(self, entry: int) -> list[str]:
        if entry not in self._statements:
            self._statements[entry] = statements_of(self.entries.lines_of(entry))
        return self._statements[entry]

    def heading(self, entry: int) -> str:
        line = text_of(self.entries.lines[self.entries.starts[entry]])
        return self.statements(entry)[0] if TITLE.match(line) else line

    @cached_property
    def _first_written(self) -> datetime:
        return next(filter(None, map(self._written, range(len(self.entries.starts)))))

    def _written(self, entry: int) -> datetime | None:
        if entry not in self._times:
            start = self.entries.starts[entry]
            lines = self.entries.lines[max(0, start - TIME_SEARCH_LINES) : start + 1]
            found = next(filter(None, (time_of(line, self.run.ended) for line in reversed(lines))), None)
            self._times[entry] = found and (found[0] if found[1] else self._within_run(found[0]))
        return self._times[entry]

    def _within_run(self, written: datetime) -> datetime:
        """This bounds the error of taking a time with no zone for UTC."""
        if written > self.run.ended:
            written -= timedelta(hours=round((written - self.run.ended) / timedelta(hours=1) + 0.4))
        return max(written, self.run.started or written)

    def _taught(self, text: str) -> dict[int, LogPattern]:
        """A team's pattern may turn on a number, which templates ignore, so it is tried on every line."""
        own = [pattern for pattern in self.patterns if pattern.own]
        lowered = text.lower() if own else ""
        found: dict[int, LogPattern] = {}
        for pattern in (one for one in own if one.regex or one.find(lowered) is not None):
            for number, line in enumerate(self.entries.lines):
                if line and pattern.find(line[:MAX_LINE_CHARACTERS].lower()) is not None:
                    found.setdefault(bisect_left(self.entries.starts, number + 1) - 1, pattern)
        return found


@dataclass(frozen=True, eq=False)
class LogMessage:
    """The entries of one template. The latest of them speaks for all."""

    scan: Scan
    template: Template
    taught: LogPattern | None
    entries: list[int]

    @property
    def level(self) -> Level:
        return self.template.level

    @property
    def status(self) -> int:
        return self.template.line.status

    @cached_property
    def total(self) -> int:
        return self.count_from(0)

    def count_from(self, entry: int) -> int:
        weights = self.scan.entries.weights
        return sum(weights[each] for each in self.entries[bisect_left(self.entries, entry) :])

    def over_time(self, label: str, end: datetime) -> Spark | None:
        """How often it was logged in each stretch from the log's start. None if the log has no times."""
        start = self.scan.begins
        if not self.scan.timed or end <= start:
            return None
        edges = (start + (end - start) * number / _SPARK_BARS for number in range(1, _SPARK_BARS))
        cuts = [0, *(bisect_left(self.entries, edge, key=self.scan.time) for edge in edges), None]
        weights = self.scan.entries.weights
        counts = (sum(weights[each] for each in self.entries[low:high]) for low, high in pairwise(cuts))
        return Spark(label, tuple(counts), start, end)

    def first_since(self, moment: datetime) -> int:
        """Its first entry at or after the moment, or else its last."""
        return self.entries[min(bisect_left(self.entries, moment, key=self.scan.time), len(self.entries) - 1)]

    @cached_property
    def last(self) -> datetime:
        return self.scan.time(self.entries[-1])

    @property
    def statements(self) -> list[str]:
        return self.scan.statements(self.entries[-1])

    @cached_property
    def text(self) -> str:
        """All that the entry says: the root cause of a trace first, then its heading, then the rest."""
        return " | ".join(self._parts)[:MAX_LINE_CHARACTERS]

    @property
    def root(self) -> str:
        return self._parts[0]

    @property
    def pattern(self) -> LogPattern | None:
        return self._match[0]

    @property
    def kind(self) -> ErrorKind | None:
        return self.pattern.kind if self.pattern else None

    @property
    def lasting(self) -> bool:
        return bool(self.pattern and self.pattern.lasting)

    @property
    def engine(self) -> Engine | None:
        return self.pattern.engine if self.pattern else None

    @cached_property
    def excerpt(self) -> str:
        """As much as is worth quoting: of a trace, the root cause, and what else there is room for."""
        root, place = self._parts[0], self._match[1]
        if len(self._parts) == 1 or place >= len(root):
            return excerpt_of(self.text, place)
        briefs = (" | ".join(self._parts[:count]) for count in range(PARTS_QUOTED, 1, -1))
        return excerpt_of(next((one for one in briefs if len(one) <= EXCERPT_CHARACTERS), root), place)

    @cached_property
    def _parts(self) -> list[str]:
        said = map(message_of, dict.fromkeys([root_cause(self.statements), *self.statements[:8]]))
        root, *rest = dict.fromkeys(line.removeprefix("Caused by: ") for line in said)
        # Rails writes a heading with no message, and a wrapped error repeats its cause's.
        repeats = (line for line in rest if ": " in line and line.partition(": ")[2] in root)
        empty = {*repeats, *(line for line in rest if line.endswith(" :"))}
        return [root, *(line for line in rest if line not in empty)]

    @cached_property
    def _match(self) -> tuple[LogPattern | None, int]:
        if self.taught:
            place = self.taught.find(self.text.lower()) or 0
            return _with_known_cause(self.taught, self.text, self.scan.patterns), place
        if self.level is Level.INFO and self.template.line.has_level and not self.template.line.signs:
            return meaning_of(self.text, self.scan.lasting_patterns)
        return meaning_of(self.text, self.scan.patterns)


def excerpt_of(text: str, place: int = 0) -> str:
    """Wrapped errors end with their reason, so the middle goes, unless the wording at `place` is there."""
    part = EXCERPT_CHARACTERS // 2
    if len(text) > EXCERPT_CHARACTERS:
        rest = min(max(place - 20, part), len(text) - part) if place > part - 40 else len(text) - part
        text = f"{text[:part]} … {text[rest:]}" if rest > part else text
    return one_line(text, EXCERPT_CHARACTERS + 3)


def _with_known_cause(taught: LogPattern, text: str, patterns: Sequence[LogPattern]) -> LogPattern:
    """A team's sentence adds to what is known of a line, unless the team names a cause itself."""
    known, _ = meaning_of(text, [pattern for pattern in patterns if not pattern.own])
    if known is None or known.noise or taught.noise or taught.cause or taught.kind:
        return taught
    return replace(
        taught,
        cause=known.cause,
        kind=known.kind,
        fix=taught.fix or known.fix,
        engine=known.engine,
        server=taught.server or known.server,
        lasting=taught.lasting or known.lasting,
    )


def meaning_of(text: str, patterns: Sequence[LogPattern]) -> tuple[LogPattern | None, int]:
    """The first pattern that fits, and where in the text."""
    lowered = text.lower()
    finder, owners, always = _hint_finder(tuple([pattern.hints for pattern in patterns]))
    found = finder.find_matches_as_indexes(one_byte_each(lowered), overlapping=True)
    for number in sorted(always.union(owners[hint] for hint, _, _ in found)):
        if (place := patterns[number].find(lowered)) is not None:
            return patterns[number], place
    return None, 0


@lru_cache(maxsize=32)
def _hint_finder(hints: tuple[tuple[str, ...], ...]) -> tuple[BytesAhoCorasick, list[int], set[int]]:
    """One search for all hints, the number of each one's pattern, and the patterns that have none."""
    texts = [(one_byte_each(text), number) for number, own in enumerate(hints) for text in own if text]
    always = {number for number, own in enumerate(hints) if "" in own}
    return BytesAhoCorasick([text for text, _ in texts]), [number for _, number in texts], always
