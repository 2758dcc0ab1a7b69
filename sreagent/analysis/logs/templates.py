"""Splits a log into entries, a stack trace being one, and groups the entries that say the same.

The grouping is Drain (He et al., ICWS 2017): mask the numbers, partition by length, and join an entry to the
template that shares most of its words. Ours also partitions by level, status and words of failure, so that no
error is ever folded into an ordinary line. Lines that differ only in digits are looked at once.
"""

import re
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import lru_cache
from operator import eq

from sreagent.analysis.logs.lines import (
    REMEMBERED_LINES,
    THROWN,
    Level,
    Line,
    parse_line,
    status_of,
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
# The numbers that change a line's meaning: a status of failure, and a count of none.
_BAD_STATUS = [re.compile(rb'%b(?<=[ ="]%b)\d\d(?![\w.:])' % (digit, digit)) for digit in (b"4", b"5")]
_BAD_STATUS += [re.compile(rb'":[45]\d\d(?!\d)')]
_ZEROS = (b" 0 ", b"=0", b'":0')
_FROM_A_DIGIT = re.compile(r"\d(?:(?<!0)|[\w.:-])[\w.:-]*")
_NUMBERS = re.compile(r"(?<![\w.:-])(?!0(?![\w.:-]))[A-Za-z_.:-]*+\d[\w.:-]*+")
_HOSTS = re.compile(
    r"(?:://|\blookup |\b(?:host|upstream|service)=\"?)([a-z][a-z-]*)|\b([a-z][a-z-]*)[\w.-]*:\d\d"
)
_ADDRESS = re.compile(r"\d\.\d+\.\d+\.\d")

FRAME = re.compile(
    r"\s*(?:at \S|File \"|\.\.\. \d+ |from \S+:\d|#\d+ [/{\[]|[~^]+$|--- End of|created by |goroutine \d+ \["
    r"|\S+\.(?:go|rb):\d+(?::in [`'][^']*'| \+0x\w+)?$|[\w./*()\[\]-]+\((?:0x|\{|\.\.\.|\)).*$|[\]}]$"
    r"|\d+: 0x|Traceback \(|During handling of|The above exception|Stack trace:|\[signal )"
)
_CONTINUATION = re.compile(
    r"Caused by:|Suppressed: |.{0,60}\b(?:DETAIL|HINT|STATEMENT|CONTEXT):  |LINE \d+: "
    r"|\[(?:SQL|parameters): |(?:FROM|WHERE|ORDER BY|GROUP BY) \S|\(Background on this error"
)
_OWN_ENTRY = re.compile(r"\s+\[?(?:\d{4}-\d\d-\d\d|\d\d:\d\d:\d\d|(?:INFO|WARN|ERROR|FATAL)|\{\")")


class _Role(Enum):
    HEAD = auto()
    BLANK = auto()
    CONTINUATION = auto()
    # It belongs to the error that was logged just before it, if there is one.
    TRACEBACK = auto()
    THROWN = auto()
    # A key or certificate stays in one piece, so that redaction sees where it begins.
    PEM = auto()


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


def statements_of(entry: list[str]) -> list[str]:
    """An entry's lines without their stamps, its stack frames and the source code that Python shows."""
    lines = [without_stamp(line).rstrip() for line in entry]
    if len(lines) == 1 and not lines[0][:1].isspace():
        return lines
    cut_short = len(lines) > 1 and lines[0].startswith("    ")
    kept = [
        line.strip()
        for before, line in zip(['File "' * cut_short, *lines], lines, strict=False)
        if not FRAME.match(line) and not (line[:1].isspace() and before.lstrip().startswith('File "'))
    ]
    return kept or lines[:1]


def root_cause(statements: list[str]) -> str:
    """The innermost exception. Under a heading that ends no sentence, as .NET writes, the next line."""
    thrown = [line for line in statements[1:] if THROWN.match(line)]
    return thrown[-1] if thrown else statements[len(statements) > 1 and statements[0].endswith(("]", ":"))]


class TemplateMiner:
    """Remembers its templates from one text to the next."""

    def __init__(self) -> None:
        self._by_shape: dict[bytes, tuple[_Role, Template]] = {}
        self._by_mask: dict[tuple[bytes, int], Template] = {}
        self._partitions: dict[object, list[Template]] = {}
        self._traces: dict[object, Template] = {}
        self._count = 0
        self._frame = Template(Level.INFO, [], parse_line(""))

    def read(self, text: str) -> Entries:
        lines = text.split("\n")
        repeats = _take_repeats(lines) if " more like it]" in text else {}
        shapes = _shapes("\n".join(lines) if repeats else text)
        if len(self._by_shape) + len(self._traces) > MAX_CACHED:
            self._by_shape, self._by_mask, self._traces = {}, {}, {}
        starts: list[int] = []
        templates: list[Template] = []
        known, head, longer = self._by_shape, _Role.HEAD, {}
        opening = head
        for number, shape in enumerate(shapes):
            role, template = known.get(shape) or known.setdefault(shape, self._learn(lines[number]))
            if role is not head or opening is _Role.PEM:
                if role is _Role.BLANK:
                    continue
                if starts and _continues(role, opening, templates[-1], lines, starts[-1], number):
                    longer[len(starts) - 1] = number + 1
                    continue
            opening = role
            starts.append(number)
            templates.append(template)
        entries = Entries(lines, shapes, starts, templates, [repeats.get(start, 0) + 1 for start in starts])
        for entry, end in longer.items():
            key = tuple(shapes[starts[entry] : end])
            if key not in self._traces:
                self._traces[key] = self._of_trace(templates[entry], entries.lines_of(entry))
            templates[entry] = self._traces[key]
        return entries

    def _learn(self, stamped: str) -> tuple[_Role, Template]:
        line = without_stamp(stamped).rstrip()
        role = _role(line)
        is_frame = role is not _Role.HEAD and (role is _Role.BLANK or FRAME.match(line))
        return role, self._frame if is_frame else self._template(line)

    def _of_trace(self, heading: Template, lines: list[str]) -> Template:
        """Two traces under one heading differ in what was thrown."""
        root = self._template(root_cause(statements_of(lines)))
        traced = any(FRAME.match(line) and len(line.strip()) > 1 for line in map(without_stamp, lines[:6]))
        level = max(heading.level, Level.ERROR if traced else root.level)
        # A trace under a warning is one that the program has dealt with.
        level = Level.WARNING if heading.level is Level.WARNING else level
        return self._join((heading, root, level), replace(heading.line, level=level), [])

    def _template(self, text: str) -> Template:
        masked = _FROM_A_DIGIT.sub("#", text[:600]).encode(errors="replace")
        key = (masked.translate(None, _HEXADECIMAL), status_of(text[:600]))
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


def _role(line: str) -> _Role:
    if not line:
        return _Role.BLANK
    if line.startswith("Traceback ("):
        return _Role.TRACEBACK
    if "-----BEGIN " in line and "-----END " not in line:
        return _Role.PEM
    if (line[0].isspace() and not _OWN_ENTRY.match(line)) or FRAME.match(line) or _CONTINUATION.match(line):
        return _Role.CONTINUATION
    return _Role.THROWN if THROWN.match(line) else _Role.HEAD


def _continues(role: _Role, opening: _Role, heading: Template, lines: list[str], start: int, at: int) -> bool:
    if role is _Role.CONTINUATION:
        return True
    before = without_stamp(lines[at - 1]) or without_stamp(lines[max(at - 2, start)])
    if opening is _Role.PEM:
        return "-----END " not in before and at - start < 200
    announced = at == start + 1 and opening is _Role.HEAD and heading.level > Level.INFO
    if role is _Role.TRACEBACK:
        return announced or before.startswith(("During handling", "The above exception"))
    if role is _Role.THROWN and before.startswith("  "):
        return opening is _Role.CONTINUATION or any(
            "Traceback (" in line for line in lines[start : start + 2]
        )
    # Without frames below it, an exception's line is an entry like any other.
    framed = any(
        FRAME.match(line) or _CONTINUATION.match(line) for line in map(without_stamp, lines[at + 1 : at + 3])
    )
    return role is _Role.THROWN and announced and framed
