"""Programs whose arguments form an expression: find, test, printf and echo."""

import re
from fnmatch import fnmatch
from itertools import takewhile
from pathlib import PurePath

from sreagent.guard.gate.arguments import Call
from sreagent.guard.gate.holes import ANY, is_known
from sreagent.guard.gate.ruling import Unsafe
from sreagent.guard.gate.scene import OPAQUE, Scene, Stream


def echo(call: Call, scene: Scene) -> Stream:
    return OPAQUE


def printf(call: Call, scene: Scene) -> Stream:
    """`-v` and `%n` assign to variables."""
    template = "".join(call.operands[:1])
    if not is_known(template) or re.search(r"^-v|^--$|%[^a-zA-Z%]*[hjlLtz]*n", template.replace("\\n", " x")):
        raise Unsafe("printf needs a format that is written out and assigns nothing")
    return OPAQUE


def test(call: Call, scene: Scene) -> Stream:
    """`-v`, and arithmetic inside `[[ ]]`, run any command that their operand holds."""
    words = [word for word in call.operands if word not in ("]", "]]")]
    operators = words[1:2] if len(words) == 3 and words[0] != "!" else words[:-1]
    numeric = call.program == "[[" and {"-eq", "-ne", "-lt", "-le", "-gt", "-ge"} & {*words}
    if "-v" in words or any(ANY in word for word in operators) or numeric:
        raise Unsafe("this test could evaluate its operands; use [ with quoted operands")
    return OPAQUE


def find(call: Call, scene: Scene) -> Stream:
    words = call.operands[call.operands[:1] in (["-L"], ["-H"], ["-P"]) :]
    if not all(map(is_known, words)):
        raise Unsafe("an argument of find is known only when it runs")
    folders = list(takewhile(lambda word: not word.startswith("-") and word not in ("(", "!"), words))
    names, rest = [], iter(words[len(folders) :])
    for word in rest:
        if scene.book.lists_under("find_tests", word):
            value = next(rest, "")
            names += [value.lower()] if word in ("-name", "-iname") else []
        elif not scene.book.lists_under("find_switches", word):
            raise Unsafe(f"find {word} can write or run programs, or is unknown")
    negated = {"!", "-not", "-prune"} & {*words}
    narrowed = names and not negated and len(names) > words.count("-o") + words.count("-or")

    def listed(path: str) -> bool:
        return not narrowed or any(fnmatch(PurePath(path).name.lower(), name) for name in names)

    for folder in folders or ["."]:
        scene.read_tree(folder, listed)
    return OPAQUE
