"""Which lines of a log make one entry, as a stack trace does, and what such an entry says."""

import re
from enum import Enum, auto

from sreagent.analysis.logs.reading.json_lines import THROWN
from sreagent.analysis.logs.reading.lines import REQUEST_TAG, Level, Line, without_stamp
from sreagent.analysis.logs.reading.times import LEADING_TIME

# Of plain text under a heading, such as Spring's report on a failed start.
REPORT_LINES = 30
PEM_LINES = 200

FRAME = re.compile(
    r"\s*(?:at \S|File \"|\.\.\. \d+ |from \S+:\d|#\d+ [/{\[]|[~^]+$|--- End of|created by |goroutine \d+ \["
    r"|\S+\.(?:go|rb):\d+(?::in [`'][^']*'| \+0x\w+)?$|[\w./*()\[\]-]+\((?:0x|\{|\.\.\.|\)).*$|\"?[\]}]$"
    r"|\d+: (?:0x|\S+::|rust_)|Traceback \(|During handling of|The above exception|\[signal "
    r"|(?i:\[?stack ?(?:back)?trace[:\]])|note: run with `RUST_|Node\.js v\d+\.|\*{5,}$|\+[-+]{5}"
    r"|(?:\(\w+ [\d.]+\) )\S+:\d+: |thrown in /)"
)
# Says only who logs, as .NET and java.util.logging do. The message is on the next line.
TITLE = re.compile(
    r"(?:[\d:./TZ+ -]+ )?(?P<level>trce|dbug|info|warn|fail|crit): (?P<logger>[\w.+`<>-]+)\[\d+\]$"
    r"|\w{3} \d\d, \d{4} \d\d?:\d\d:\d\d [AP]M [\w.$]+(?: [\w$<>]+)?$"
)
_CONTINUATION = re.compile(
    r"Caused by:|Suppressed: |.{0,60}\b(?:DETAIL|HINT|STATEMENT|CONTEXT):  |LINE \d+: "
    r"|\[(?:SQL|parameters): |(?:FROM|WHERE|ORDER BY|GROUP BY) \S|\(Background on this error"
    r"|Require stack:|Last message(?: \(from |: )|State: [%\[{#]"
)
_OWN_ENTRY = re.compile(r"\s+\[?(?:\d{4}-\d\d-\d\d|\d\d:\d\d:\d\d|(?:INFO|WARN|ERROR|FATAL)|\{\")")
# Node.js shows the place and the source code first.
_PLACE = re.compile(r"(?:node:\S+|\S+\.[cm]?[jt]s):\d+$")
# Python draws a frame around a group of exceptions.
_GUTTER = re.compile(r" +(?:\| |\+ Exception Group )")


class Role(Enum):
    HEAD = auto()
    # It has no time, level or status of its own, so it may be more of the error before it.
    LOOSE = auto()
    # An error that ends with a colon.
    ANNOUNCEMENT = auto()
    TITLE = auto()
    PLACE = auto()
    BLANK = auto()
    CONTINUATION = auto()
    # It belongs to the error that was logged just before it, if there is one.
    TRACEBACK = auto()
    THROWN = auto()
    # A key or certificate stays in one piece, so that redaction sees where it begins.
    PEM = auto()


# After these, even a line that looks like a new entry may be none.
HOLDS_ON = (Role.PEM, Role.TITLE, Role.PLACE, Role.ANNOUNCEMENT)


def text_of(stamped: str) -> str:
    """Without the kubelet's stamp, and the request's id that Rails puts before each line of a trace."""
    line = without_stamp(stamped).rstrip()
    return line[tag.end() :] if line[:1] == "[" and (tag := REQUEST_TAG.match(line)) else line


def role_of(line: str) -> Role:
    if not line:
        return Role.BLANK
    if line.startswith(("Traceback (", "  + Exception Group Traceback (")):
        return Role.TRACEBACK
    if "-----BEGIN " in line and "-----END " not in line:
        return Role.PEM
    if (line[0].isspace() and not _OWN_ENTRY.match(line)) or FRAME.match(line) or _CONTINUATION.match(line):
        return Role.CONTINUATION
    if THROWN.match(line):
        return Role.THROWN
    return Role.TITLE if TITLE.match(line) else Role.PLACE if _PLACE.match(line) else Role.HEAD


def role_of_head(line: str, parsed: Line) -> Role:
    if parsed.level >= Level.ERROR and line.endswith(":"):
        return Role.ANNOUNCEMENT
    own = parsed.has_level or parsed.status or line[0] == "{" or LEADING_TIME.match(line)
    return Role.HEAD if own else Role.LOOSE


def continues(role: Role, opening: Role, level: Level, lines: list[str], start: int, at: int) -> bool:
    """Whether the line `at` is part of the entry that began at `start`, with that role and level."""
    if role is Role.CONTINUATION:
        return True
    before = text_of(lines[at - 1]) or text_of(lines[max(at - 2, start)])
    if opening is Role.PEM:
        return "-----END " not in before and at - start < PEM_LINES
    second = at == start + 1 or (at == start + 2 and not text_of(lines[at - 1]))
    if opening is Role.TITLE and at == start + 1:
        return role is not Role.TITLE
    if opening is Role.PLACE and (at == start + 1 or before.endswith("^")):
        return any(line.endswith("^") for line in lines[start + 2 : start + 3])
    if opening is Role.ANNOUNCEMENT and _is_announced(role, lines, start, at):
        return True
    if role is Role.LOOSE:
        return _is_more(lines, start, at, before)
    announced = second and opening in (Role.HEAD, Role.LOOSE, Role.ANNOUNCEMENT) and level > Level.INFO
    if role is Role.TRACEBACK:
        return announced or before.startswith(("During handling", "The above exception"))
    if role is not Role.THROWN:
        return False
    if before.startswith("  "):
        return opening is Role.CONTINUATION or any("Traceback (" in line for line in lines[start : start + 2])
    # With no frames below it, and no timed error above, an exception's line is an entry like any other.
    below = map(text_of, lines[at + 1 : at + 3])
    return announced and (
        any(FRAME.match(line) or _CONTINUATION.match(line) for line in below)
        or (level >= Level.ERROR and bool(LEADING_TIME.match(before)))
    )


def _is_announced(role: Role, lines: list[str], start: int, at: int) -> bool:
    """The next line; under a logger's heading, all the plain text that follows."""
    heading = text_of(lines[start])
    timed = LEADING_TIME.match(heading)
    if role is Role.HEAD:
        # Erlang repeats the heading's time, to the microsecond, on each line.
        return bool(timed and "." in timed[0] and at == start + 1 and text_of(lines[at]).startswith(timed[0]))
    return role is Role.LOOSE and at - start <= (REPORT_LINES if timed or heading.endswith(" :") else 1)


def _is_more(lines: list[str], start: int, at: int, before: str) -> bool:
    line = text_of(lines[at])
    if " " not in line:
        # The name of a Go function or of a field, with its place or its fault indented below.
        return any(without_stamp(below)[:1].isspace() for below in lines[at + 1 : at + 2])
    if line.startswith(("- ", "exit status ")):
        return at > start + 1
    # Whatever it is called, the exception follows the last frame of a Python traceback.
    frames = (text_of(one).lstrip() for one in lines[max(start, at - 3) : at])
    named = before.startswith("  ") and line.partition(": ")[0].isidentifier() and line[0].isupper()
    return named and any(one.startswith('File "') for one in frames)


def statements_of(entry: list[str]) -> list[str]:
    """An entry's lines without their stamps, its stack frames and the source code that it shows."""
    lines = list(map(text_of, entry))
    if len(lines) == 1:
        return [lines[0].strip()]
    if lines and (title := TITLE.match(lines[0])):
        said = lines[1].strip()
        lines[:2] = [f"{title['level']}: {said} ({title['logger']})" if title["level"] else said]
    elif len(lines) > 3 and _PLACE.match(lines[0]) and lines[2].endswith("^"):
        del lines[:3]
    lines = [line[gutter.end() :] if (gutter := _GUTTER.match(line)) else line for line in lines]
    cut_short = len(lines) > 1 and lines[0].startswith("    ")
    kept = [
        line.strip()
        for before, line, after in zip(['File "' * cut_short, *lines], lines, [*lines[1:], ""], strict=False)
        if line
        and not FRAME.match(line)
        and not (line[0].isspace() and before.lstrip().startswith('File "'))
        and not (" " not in line and after.startswith("\t/"))
    ]
    if len(kept) > 1 and _runs_on(kept[0], kept[1]):
        kept[:2] = [" ".join(kept[:2])]
    return kept or lines[:1]


def _runs_on(heading: str, line: str) -> bool:
    """The heading's sentence ends on the next line."""
    apart = line.endswith(":") or THROWN.match(line) or LEADING_TIME.match(line)
    return heading.endswith(":") and not heading.endswith(" :") and not apart


def root_cause(statements: list[str]) -> str:
    """The innermost exception or cause. Otherwise the first line that is more than a heading."""
    thrown = [line for line in statements[1:] if THROWN.match(line)]
    if thrown or "Caused by:" in statements:
        return (thrown or statements)[-1]
    if not statements[0].endswith(("]", ":")):
        return statements[0]
    below = (line for line in statements[1:] if not (line.endswith(":") or line.isupper()))
    return next(below, statements[0])
