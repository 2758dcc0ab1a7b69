"""Turns a word into the arguments that bash would make of it: braces, `~`, variables, globs."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from sreagent.guard.gate.holes import ANY, HOLES, NAME, REFERENCE, is_known, splittable
from sreagent.guard.gate.lexer import Part, PartKind, Word
from sreagent.guard.gate.ruling import Unsafe

MAX_WORDS = 2000
MAX_BRACE_MARKS = 100

# Quoted characters wait in the private-use area, where no later step takes them for syntax.
_PROTECT = {ord(char): 0xF800 + ord(char) for char in "*?[]{},~ \t\n"}
_RESTORE = {hidden: plain for plain, hidden in _PROTECT.items()}
_QUOTES = "\uf800"  # Keeps `""` from vanishing like an empty variable.
_RESTORE_ALL: dict[int, int | None] = {**_RESTORE, ord(_QUOTES): None}


class Value(NamedTuple):
    text: str
    # Its holes are exactly one word each, as in the variable of a `for` loop.
    single: bool = False
    # Neither the command nor the environment sets it, so a default takes its place.
    unset: bool = False


class Expander:
    """`substitute` judges a nested script and gives what it prints. `lookup` gives a variable's value."""

    def __init__(self, substitute: Callable[[str], str], lookup: Callable[[str], Value]) -> None:
        self._substitute = substitute
        self._lookup = lookup

    def text(self, word: Word) -> str:
        """The word where the shell neither splits nor globs, as on the right of `=`."""
        return restore(_tilde(self._join(tuple(part._replace(quoted=True) for part in word))))

    def assignment(self, word: Word) -> tuple[str, str]:
        name, _, rest = word[0].text.partition("=")
        return name, self.text((word[0]._replace(text=rest), *word[1:]))

    def patterns(self, word: Word, split: bool = False) -> list[str]:
        """The word before globbing. bash splits a variable at blanks and zsh does not, so few places may."""
        joined = self._join(word)
        if not split and re.search("[ \t\n]", joined):
            raise Unsafe("an unquoted variable holds several words; write them out")
        return [_tilde(field) for text in _braces(joined) for field in re.findall("[^ \t\n]+", text)]

    def _join(self, word: Word) -> str:
        kinds = [part.kind for part in word]
        if PartKind.PARAMETER in kinds and any(p.kind is PartKind.BARE and "{" in p.text for p in word):
            # bash expands braces first, so `{$a,b}c` reads the variable `ac`.
            bare = "".join(part.text for part in word if part.kind is PartKind.BARE)
            if len(_braces(bare)) > 1:
                raise Unsafe("it mixes brace expansion with variables; quote the word")
        return "".join(map(self._part, word))

    def _part(self, part: Part) -> str:
        if part.kind is PartKind.BARE:
            return part.text
        if part.kind is PartKind.TEXT:
            return _QUOTES + part.text.translate(_PROTECT)
        value = self._value(part)
        if part.quoted:
            return _QUOTES + value.text.translate(_PROTECT)
        text = re.sub("[{},~]", lambda found: found[0].translate(_PROTECT), value.text)
        return text if value.single else splittable(text)

    def _value(self, part: Part) -> Value:
        if part.kind is PartKind.PARAMETER:
            return self._parameter(part.text)
        if part.kind is PartKind.ARITHMETIC:
            return self._arithmetic(part.text)
        output = self._substitute(part.text)
        if part.kind is PartKind.PROCESS:
            return Value("/dev/fd/63")
        return Value(output if output in (NAME, REFERENCE) else ANY)

    def _parameter(self, text: str) -> Value:
        if text in ("?", "$"):
            return Value(NAME, single=True)
        found = re.fullmatch(r"([A-Za-z_]\w*)(?:(:?-|##?|%%?)([\w./*:-]*))?", text, re.ASCII)
        if not found:
            raise Unsafe(f"the gate does not follow ${{{text}}}")
        value = self._lookup(found[1])
        if not found[2]:
            return value
        if found[2] == ":-" and (value.unset or value.single):
            return Value(found[3]) if value.unset else value
        if value.text == REFERENCE and found[2][0] == "#" and re.fullmatch(r"(\*|[a-z.]+)/", found[3]):
            return Value(NAME, value.single)
        return Value(ANY)

    def _arithmetic(self, text: str) -> Value:
        """bash runs any `a[$(…)]` that it meets in arithmetic, so only digits may get there."""
        if not re.fullmatch(r"(?:[\d \t+*/%()-]|\$\(date(?: -u)? \+%s\))+", text):
            raise Unsafe("the gate follows arithmetic only on numbers and $(date +%s)")
        return Value(NAME, single=True)


def is_assignment(word: Word) -> bool:
    name, equals, _ = word[0].text.partition("=")
    return word[0].kind is PartKind.BARE and bool(equals) and name.isascii() and name.isidentifier()


def restore(pattern: str) -> str:
    return pattern.translate(_RESTORE_ALL)


def matches(pattern: str, cwd: Path) -> list[str]:
    """The files that a glob names now, or the word itself if there are none."""
    if not re.search(r"[*?]|\[.+\]", pattern):
        return [restore(pattern)]
    if not is_known(pattern):
        return [re.sub(f"[{HOLES}*?]", ANY, restore(pattern))]
    if "**" in pattern or re.search(r"\[[\^:]|\[.*\[[:=.]|(^|/)\.([*?]|\[[!.])", pattern):
        raise Unsafe(f"shells differ on what {restore(pattern)} matches; quote it")
    import glob
    import itertools

    escaped = "".join(glob.escape(restore(char)) if char >= _QUOTES else char for char in pattern)
    paths = glob.iglob(escaped, root_dir=cwd)  # noqa: PTH207  (Path.glob also matches hidden files)
    found = sorted(itertools.islice(paths, MAX_WORDS + 1))
    if len(found) > MAX_WORDS:
        raise Unsafe(f"{restore(pattern)} matches more than {MAX_WORDS} files")
    return found or [restore(pattern)]


def _tilde(text: str) -> str:
    if not text.startswith("~"):
        return text
    user, slash, rest = text.partition("/")
    folder = os.path.expanduser(user)  # noqa: PTH111  (Path.expanduser raises for an unknown user)
    if folder == user:
        raise Unsafe(f"the gate cannot tell which folder {restore(user)} is")
    return folder.translate(_PROTECT) + slash + rest


def _braces(text: str) -> list[str]:
    if "{" not in text:
        return [text]
    if text.count("{") + text.count(",") > MAX_BRACE_MARKS:
        raise Unsafe("a word has too many unquoted braces and commas; quote it")
    done, pending = [], [text]
    while pending:
        word = pending.pop()
        found = re.search(r"\{([^{}]*,[^{}]*|-?\w+\.\.-?\w+(?:\.\.-?\d+)?)\}", word)
        if found:
            if "{" in word[: found.start()] and "," in word[: found.start()]:
                raise Unsafe("the gate does not follow nested braces; quote the word")
            head, tail = word[: found.start()], word[found.end() :]
            pending += [head + choice + tail for choice in reversed(_choices(found[1]))]
        elif re.search(r"\{.*,.*\}", word) and re.search(r"\{[^}]*\{|\}[^{]*\}", word):
            raise Unsafe("the gate does not follow nested braces; quote the word")
        else:
            done.append(word)
        if len(done) + len(pending) > MAX_WORDS:
            raise Unsafe(f"its braces make more than {MAX_WORDS} words")
    return done


def _choices(inside: str) -> list[str]:
    if "," in inside:
        return inside.split(",")
    found = re.fullmatch(r"(0|[1-9]\d{0,2})\.\.([1-9]\d{0,2})", inside)
    if not found or int(found[1]) > int(found[2]):
        raise Unsafe(f"the gate does not follow the range {{{restore(inside)}}}")
    return [str(number) for number in range(int(found[1]), int(found[2]) + 1)]
