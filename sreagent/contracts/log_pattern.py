"""What a program's wording means. The records stand in knowledge/log-patterns."""

import re
from dataclasses import replace
from enum import StrEnum
from functools import cached_property
from pathlib import Path

from sreagent.contracts.documents import convert, parse_yaml, read_text
from sreagent.contracts.errors import UsageError
from sreagent.contracts.record import record


class Engine(StrEnum):
    MYSQL = "MySQL"
    POSTGRESQL = "PostgreSQL"
    REDIS = "Redis"
    MONGODB = "MongoDB"


class ErrorKind(StrEnum):
    """The failures that a check of their own compares with the cluster's objects."""

    LOGIN_REFUSED = "login refused"
    READ_ONLY = "read-only"
    NO_CONNECTION_LEFT = "no connection left"
    LOOKUP_FAILED = "look-up failed"
    UNREACHABLE = "unreachable"
    NO_PERMISSION = "no permission"
    DISK_FULL = "disk full"
    CERTIFICATE_EXPIRED = "certificate expired"


_NEED_AN_ENGINE = (ErrorKind.LOGIN_REFUSED, ErrorKind.READ_ONLY, ErrorKind.NO_CONNECTION_LEFT)
_ANY_TEXT = re.compile(r"\.?\*")
_ATOM = r"(?:\\.|\[[^]]*]|[^\\()[|])"
# Such as (\w+ ?)+, which tries every way to split a line that it does not match.
_REPEATED_REPEAT = re.compile(rf"(?<!\\)\((?:\?:)?(?:{_ATOM}[?*])*{_ATOM}[+*](?:{_ATOM}[?*])*\)[+*](?!\+)")


@record
class LogPattern:
    # Required. A sentence for the engineer who sees the line.
    means: str
    # Text in the line, or a list of alternatives. It ignores case, and `*` matches anything.
    pattern: tuple[str, ...] = ()
    # Or a Python regex. Nested repeats are refused, because they can take hours.
    regex: str = ""
    # From `sreagent causes`, or a name of your own.
    cause: str = ""
    # `NAME` or `NAMESPACE/NAME`, to match only in that workload's logs.
    workload: str = ""
    # Shown as the next step.
    fix: str = ""
    runbook: str = ""
    # `true` if healthy services log it too.
    noise: bool = False
    # Such as `login refused`: a failure that a check then compares with the cluster's objects.
    kind: ErrorKind | None = None
    # The database whose wording this is, such as `PostgreSQL`. With a `cause`, it is blamed, not its client.
    engine: Engine | None = None
    # Blame this server, not its client: `[kafka]` matches part of a name or image.
    server: tuple[str, ...] = ()
    # `true` if one line counts, at any level, until a later one says "cleared" or similar.
    lasting: bool = False
    # Set by the library: the pattern does not ship with the product.
    own: bool = False

    def __post_init__(self) -> None:
        if not all(self._pieces) or not (self.pattern or self.regex):
            raise ValueError("a log pattern needs `pattern` or `regex`, with some text to look for")
        if self.kind in _NEED_AN_ENGINE and not self.engine:
            raise ValueError(f"the kind {self.kind} needs an `engine`")

    def find(self, lowered: str) -> int | None:
        """Where the wording starts in a line, which is given in lower case."""
        for pieces in self._pieces:
            if pieces[0] in lowered:
                start = end = lowered.find(pieces[0])
                for piece in pieces:
                    if (found := lowered.find(piece, end)) < 0:
                        break
                    end = found + len(piece)
                else:
                    return start
        match = self.compiled.search(lowered) if self.regex else None
        return match.start() if match else None

    def holds_for(self, namespace: str, workload: str) -> bool:
        return self.workload in ("", workload, f"{namespace}/{workload}")

    @cached_property
    def compiled(self) -> re.Pattern[str]:
        return re.compile(self.regex, re.IGNORECASE | re.MULTILINE)

    @cached_property
    def hints(self) -> tuple[str, ...]:
        """A line that has none of these cannot fit. Every line has the empty one."""
        return ("",) if self.regex else tuple(max(pieces, key=len) for pieces in self._pieces)

    @cached_property
    def _pieces(self) -> list[list[str]]:
        return [[piece for piece in _ANY_TEXT.split(text.lower()) if piece.strip()] for text in self.pattern]


def read_log_patterns(path: Path, *, own: bool) -> list[LogPattern]:
    return parse_log_patterns(read_text(path), path, own=own)


def parse_log_patterns(text: str, path: Path | str, *, own: bool) -> list[LogPattern]:
    """A file holds a list of patterns, or one alone."""
    written = parse_yaml(text, path, as_text=True) or []
    patterns = convert(written if isinstance(written, list) else [written], tuple[LogPattern, ...], path)
    if not own:
        return list(patterns)
    for pattern in (one for one in patterns if one.regex):
        try:
            matches_all = pattern.compiled.search("")
        except re.error as error:
            raise UsageError(f"{path}: regex {pattern.regex!r} is not valid: {error}") from None
        if matches_all:
            raise UsageError(f"{path}: regex {pattern.regex!r} needs some text to look for")
        if slow := _REPEATED_REPEAT.search(pattern.regex):
            raise UsageError(f"{path}: {slow[0]} repeats a repeat, which can take hours; write .* instead")
    return [replace(pattern, own=True) for pattern in patterns]
