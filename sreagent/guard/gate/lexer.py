"""Splits one simple command into words and redirections, as bash does.

tree-sitter-bash finds the statements, but it is made for editors and is loose inside a command: it
ends a word at a line continuation and can read the next line as more arguments. So each command's
text is read again here, and anything that would end the command in bash is refused.
"""

import re
from collections.abc import Callable
from enum import Enum, auto
from typing import NamedTuple

from sreagent.guard.gate.ruling import Unsafe


class PartKind(Enum):
    BARE = auto()
    TEXT = auto()
    PARAMETER = auto()
    ARITHMETIC = auto()
    COMMAND = auto()
    PROCESS = auto()


class Part(NamedTuple):
    kind: PartKind
    text: str
    quoted: bool = False


Word = tuple[Part, ...]


class Redirection(NamedTuple):
    descriptor: str
    operator: str
    target: Word


_BLANKS = re.compile(r"(?:[ \t]|\\\n)*")
_REDIRECTION = re.compile(r"(\d*)(<<<|<<-?|<[&>]|>[>&|]|[<>](?!\())|()(&>>?)")
_BARE = re.compile(r"""[^ \t\n;&|()<>'"\\$`]+""")
_IN_QUOTES = re.compile(r"""[^"\\$`]+""")
_PARAMETER = re.compile(r"""\$(?:([A-Za-z_]\w*|[?$])|\{([^{}'"\\$`\n]+)\})""", re.ASCII)
_ANSI_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "\\": "\\"}


class Lexer:
    """`closing` gives the end of the substitution that opens at a position, as the grammar sees it."""

    def __init__(self, source: str, start: int, end: int, closing: Callable[[int], int]) -> None:
        self._source = source[:end]
        self._at = start
        self._closing = closing

    def command(self) -> tuple[list[Word], list[Redirection]]:
        words, redirections = [], []
        while self._take(_BLANKS) and self._peek():
            if found := self._take(_REDIRECTION):
                self._take(_BLANKS)
                redirections.append(Redirection(found[1] or "", found[2] or found[4], self._word()))
            else:
                words.append(self._word())
        return words, redirections

    def _peek(self, length: int = 1) -> str:
        return self._source[self._at : self._at + length]

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.match(self._source, self._at):
            self._at = found.end()
        return found

    def _unreadable(self) -> Unsafe:
        return Unsafe(f"the gate cannot parse it near {self._peek(20)!r}")

    def _word(self) -> Word:
        if self._peek() == "#":
            raise self._unreadable()
        parts: list[Part] = []
        while (char := self._peek()) not in " \t<>" or self._peek(2) == "<(":
            if found := self._take(_BARE):
                parts.append(Part(PartKind.BARE, found[0]))
            elif char == "'":
                parts.append(Part(PartKind.TEXT, self._until("'", 1)))
            elif char == '"':
                parts += self._double_quoted()
            elif char == "\\":
                parts += self._escape()
            elif self._peek(2) == "$'":
                parts.append(self._ansi_quoted())
            elif char == "<":
                parts.append(Part(PartKind.PROCESS, self._enclosed(2, ")")))
            else:
                parts.append(self._expansion(quoted=False))
        # `{NAME}>file` assigns to NAME.
        if not parts or self._source[self._at - 1 : self._at + 1] in ("}>", "}<"):
            raise self._unreadable()
        return tuple(parts)

    def _until(self, quote: str, opening: int) -> str:
        start = self._at + opening
        end = self._source.find(quote, start)
        if end < 0:
            raise self._unreadable()
        self._at = end + 1
        return self._source[start:end]

    def _enclosed(self, opening: int, tail: str) -> str:
        start, end = self._at + opening, self._closing(self._at)
        if not start < end <= len(self._source) or not self._source.endswith(tail, start, end):
            raise self._unreadable()
        self._at = end
        return self._source[start : end - len(tail)]

    def _escape(self, only: str = "") -> list[Part]:
        pair = self._peek(2)
        if len(pair) < 2:
            raise self._unreadable()
        self._at += 2
        if pair[1] == "\n":
            return []
        return [Part(PartKind.TEXT, pair if only and pair[1] not in only else pair[1])]

    def _ansi_quoted(self) -> Part:
        def unescape(found: re.Match[str]) -> str:
            if found[1] not in _ANSI_ESCAPES:
                raise Unsafe("the gate reads only \\n, \\t and \\r inside $'…'")
            return _ANSI_ESCAPES[found[1]]

        return Part(PartKind.TEXT, re.sub(r"\\(.?)", unescape, self._until("'", 2)))

    def _double_quoted(self) -> list[Part]:
        self._at += 1
        parts = [Part(PartKind.TEXT, "")]
        while (char := self._peek()) != '"':
            if found := self._take(_IN_QUOTES):
                parts.append(Part(PartKind.TEXT, found[0]))
            elif char == "\\":
                parts += self._escape(only='$`"\\')
            else:
                parts.append(self._expansion(quoted=True))
        self._at += 1
        return parts

    def _expansion(self, quoted: bool) -> Part:
        if self._peek(3) == "$((":
            return Part(PartKind.ARITHMETIC, self._enclosed(3, "))"), quoted)
        if self._peek(2) == "$(":
            return Part(PartKind.COMMAND, self._enclosed(2, ")"), quoted)
        if self._peek() == "`":
            script = self._until("`", 1)
            if "\\" in script:
                raise Unsafe("backslashes change their meaning inside backticks; write $(…)")
            return Part(PartKind.COMMAND, script, quoted)
        if found := self._take(_PARAMETER):
            if self._peek(2) == "\\\n" or (found[1] and self._peek() == "["):
                raise self._unreadable()  # The name would go on: on the next line, or in zsh as a subscript.
            return Part(PartKind.PARAMETER, found[1] or found[2], quoted)
        if self._peek(2) in ("$", "$ ", "$/") or (quoted and self._peek(2) in ('$"', "$|", "$)", "$'")):
            self._at += 1
            return Part(PartKind.TEXT, "$")
        raise self._unreadable()
