"""Groups the entries of a log that say the same.

The grouping is Drain (He et al., ICWS 2017): mask the numbers, partition by length, and join an entry to the
template that shares most of its words. Ours also partitions by level, status and words of failure, so that no
error is ever folded into an ordinary line. Lines that differ only in digits are looked at once.
"""

import re
from dataclasses import dataclass, replace
from functools import lru_cache
from operator import eq

from sreagent.analysis.logs.reading.entries import (
    FRAME,
    HOLDS_ON,
    Role,
    continues,
    role_of,
    role_of_head,
    root_cause,
    statements_of,
    text_of,
)
from sreagent.analysis.logs.reading.lines import (
    REMEMBERED_LINES,
    Level,
    Line,
    parse_line,
    status_of,
    without_colour,
    without_stamp,
)
from sreagent.contracts.record import record

# Ends a line that stands for others, which were left out of a long log.
REPEATS = " [and {} more like it]"
SIMILARITY = 0.7
# Beyond these, caches start afresh and entries join the nearest template, which bounds memory and time.
MAX_CACHED = 50_000
MAX_TEMPLATES = 2000
MAX_PER_PARTITION = 50

_REPEATS = re.compile(r" \[and (\d{1,12}) more like it\]$")
_HEXADECIMAL = b"0123456789abcdef"
_DIGITS_AS_LETTERS = bytes.maketrans(b"0123456789", b"GHIJKLMNOP")
# The numbers that change a line's meaning: a status of failure, a level, and a count of none.
_BAD_STATUS = [re.compile(rb'%b(?<=[ ="]%b)\d\d(?![\w.:])' % (digit, digit)) for digit in (b"4", b"5")]
_BAD_STATUS += [re.compile(rb'":(?:[45]\d\d|(?<=level":)[456]0)(?!\d)')]
_ZEROS = (b" 0 ", b"=0", b'":0')
_FROM_A_DIGIT = re.compile(r"\d(?:(?<!0)|[\w.:-])[\w.:-]*")
_NUMBERS = re.compile(r"(?<![\w.:-])(?!0(?![\w.:-]))[A-Za-z_.:-]*+\d[\w.:-]*+")
_HOSTS = re.compile(
    r"(?:://|\blookup |\b(?:host|upstream|service)=\"?)([a-z][a-z-]*)|\b([a-z][a-z-]*)[\w.-]*:\d\d"
)
_ADDRESS = re.compile(r"\d\.\d+\.\d+\.\d")


@dataclass(eq=False)
class Template:
    level: Level
    words: list[str]
    # Its first entry's heading. The others have the same status and the same words of failure.
    line: Line


@record
class Entries:
    lines: list[str]
    # For each line, what is left of it without its numbers.
    shapes: list[bytes]
    # The rest are for each entry.
    starts: list[int]
    templates: list[Template]
    # How many entries each one stands for.
    weights: list[int]

    def lines_of(self, entry: int) -> list[str]:
        end = self.starts[entry + 1] if entry + 1 < len(self.starts) else None
        return [line for line in self.lines[self.starts[entry] : end] if without_stamp(line).strip()]


def weight_of(line: str) -> int:
    """How many lines of the whole log it stands for."""
    match = _REPEATS.search(line)
    return int(match[1]) + 1 if match else 1


class TemplateMiner:
    """Remembers its templates from one text to the next."""

    def __init__(self) -> None:
        self._by_shape: dict[bytes, tuple[Role, Template]] = {}
        self._by_mask: dict[tuple[bytes, int, str], Template] = {}
        self._partitions: dict[object, list[Template]] = {}
        self._traces: dict[object, Template] = {}
        self._count = 0
        self._frame = Template(Level.INFO, [], parse_line(""))

    def read(self, text: str) -> Entries:
        text = without_colour(text)
        lines = text.split("\n")
        repeats = _take_repeats(lines) if " more like it]" in text else {}
        shapes = _shapes("\n".join(lines) if repeats else text)
        if len(self._by_shape) + len(self._traces) > MAX_CACHED:
            self._by_shape, self._by_mask, self._traces = {}, {}, {}
        starts: list[int] = []
        templates: list[Template] = []
        known, head, loose, longer = self._by_shape, Role.HEAD, Role.LOOSE, {}
        opening, held, after_error = head, False, False
        for number, shape in enumerate(shapes):
            role, template = known.get(shape) or known.setdefault(shape, self._learn(lines[number]))
            if held or (role is not head and (after_error or role is not loose)):
                if role is Role.BLANK:
                    continue
                if starts and continues(role, opening, templates[-1].level, lines, starts[-1], number):
                    longer[len(starts) - 1], after_error = number + 1, True
                    continue
            opening, held, after_error = role, role is not head and role in HOLDS_ON, template.level > 0
            starts.append(number)
            templates.append(template)
        weights = [repeats.get(start, 0) + 1 for start in starts] if repeats else [1] * len(starts)
        entries = Entries(lines, shapes, starts, templates, weights)
        for entry, end in longer.items():
            key = tuple(shapes[starts[entry] : end])
            if key not in self._traces:
                self._traces[key] = self._of_trace(templates[entry], entries.lines_of(entry))
            templates[entry] = self._traces[key]
        return entries

    def _learn(self, stamped: str) -> tuple[Role, Template]:
        line = text_of(stamped)
        if (role := role_of(line)) is Role.BLANK or (role is not Role.HEAD and FRAME.match(line)):
            return role, self._frame
        template = self._template(line)
        return role_of_head(line, template.line) if role is Role.HEAD else role, template

    def _of_trace(self, heading: Template, lines: list[str]) -> Template:
        """Two traces under one heading differ in what was thrown."""
        statements = statements_of(lines)
        root = self._template(root_cause(statements))
        traced = any(FRAME.match(line) and len(line.strip()) > 1 for line in map(text_of, lines[:6]))
        if role_of(text_of(lines[0])) is Role.TITLE:
            # All of it was written by one call, at the level that it states.
            heading = self._template(statements[0])
            level = max(heading.level, Level.WARNING if traced else Level.INFO)
        elif heading.level is Level.WARNING:
            # A trace under a warning is one that the program has dealt with.
            level = Level.WARNING
        else:
            level = max(heading.level, Level.ERROR if traced else root.level)
        return self._join((heading, root, level), replace(heading.line, level=level), [])

    def _template(self, text: str) -> Template:
        masked = _FROM_A_DIGIT.sub("#", text[:600]).encode(errors="replace")
        key = (masked.translate(None, _HEXADECIMAL), status_of(text[:600]), text.partition('"level":')[2][:2])
        if key not in self._by_mask:
            line = parse_line(text)
            partition, words = _partition_and_words(line)
            self._by_mask[key] = self._join(partition, line, list(words))
        return self._by_mask[key]

    def _join(self, partition: object, line: Line, words: list[str]) -> Template:
        level = line.level
        # Ordinary lines may take only half of the room, so that a late error still gets a template.
        if self._count >= MAX_TEMPLATES // (1 if level else 2) and partition not in self._partitions:
            partition, words = level, []
        siblings = self._partitions.setdefault(partition, [])
        shared = [sum(map(eq, words, other.words)) + other.words.count("*") for other in siblings]
        most = max(shared, default=0)
        enough = min(SIMILARITY * len(words), max(len(words) - 1, 2))
        if siblings and (most >= enough or len(siblings) >= MAX_PER_PARTITION):
            nearest = siblings[shared.index(most)]
            nearest.words = [
                old if old == new else "*" for old, new in zip(nearest.words, words, strict=True)
            ]
            return nearest
        self._count += 1
        siblings.append(Template(level, words, line))
        return siblings[-1]


@lru_cache(maxsize=REMEMBERED_LINES)
def _partition_and_words(line: Line) -> tuple[object, tuple[str, ...]]:
    words = tuple(_NUMBERS.sub("#", line.message[:400]).split())
    hosts = tuple(_HOSTS.findall(line.message[:400])[:2]) if line.level else ()
    has_address = bool(_ADDRESS.search(line.message))
    return (line.level, line.status, line.signs, hosts, has_address, len(words)), words


def _take_repeats(lines: list[str]) -> dict[int, int]:
    repeats = {}
    for number, line in enumerate(lines):
        if line.endswith("it]") and (match := _REPEATS.search(line)):
            lines[number], repeats[number] = line[: match.start()], int(match[1])
    return repeats


def _shapes(text: str) -> list[bytes]:
    """Each line without its hexadecimal digits. Done on the whole text, this is many times faster."""
    raw = text.encode(errors="replace")
    for status in _BAD_STATUS:
        raw = status.sub(lambda match: match[0].translate(_DIGITS_AS_LETTERS), raw)
    for zero in _ZEROS:
        raw = raw.replace(zero, zero.translate(_DIGITS_AS_LETTERS))
    return raw.translate(None, _HEXADECIMAL).split(b"\n")
