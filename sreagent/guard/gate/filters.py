"""Text tools that need more than a list of options."""

import re
from fnmatch import fnmatch
from pathlib import PurePath

from sreagent.guard.gate.arguments import Call
from sreagent.guard.gate.holes import is_known
from sreagent.guard.gate.programs import operand_roles
from sreagent.guard.gate.scene import OPAQUE, Scene, Shape, Stream

_NAMES = Stream(Shape.NAMES)


def _files(call: Call) -> list[str]:
    return [word for word, role in operand_roles(call) if role == "file"]


def grep(call: Call, scene: Scene) -> Stream:
    # After an --exclude, grep also reads the files that no pattern names.
    includes = [] if call.has("--exclude") else call.values("--include")
    narrowed = includes and all(
        is_known(pattern) and not re.search(r"[\[\\/]", pattern) for pattern in includes
    )

    def opened(path: str) -> bool:
        return not narrowed or any(fnmatch(PurePath(path).name, pattern) for pattern in includes)

    if call.has("--recursive"):
        for folder in _files(call) or ["."]:
            scene.read_tree(folder, opened)
    return _NAMES if call.has("--count") and not _files(call) else OPAQUE


def ripgrep(call: Call, scene: Scene) -> Stream:
    """With no path it searches the folder, unless something is piped in."""
    piped = scene.stdin.shape is not Shape.NOTHING and not call.has("--files")
    for folder in _files(call) or ([] if piped else ["."]):
        scene.read_tree(folder)
    return OPAQUE


def ls(call: Call, scene: Scene) -> Stream:
    for folder in call.operands or ["."]:
        if call.has("--recursive") or call.program == "tree":
            scene.read_tree(folder)
    return OPAQUE


def date(call: Call, scene: Scene) -> Stream:
    one_word = re.fullmatch(r"\+(%[YmdHMSsFTN]|%3N)(%[YmdHMSsFTNz]|%3N|[\w:.-])*", "".join(call.operands))
    return _NAMES if one_word or (call.has("--iso-8601") and not call.operands) else OPAQUE


def count(call: Call, scene: Scene) -> Stream:
    if call.program == "seq":
        return _NAMES if not call.options and all(map(str.isdecimal, call.operands)) else OPAQUE
    return OPAQUE if call.operands else _NAMES


def cut(call: Call, scene: Scene) -> Stream:
    if call.operands or len(call.options) != 2:
        return OPAQUE
    picked = (scene.stdin.shape, *call.values("--delimiter"), *call.values("--fields"))
    named = ((Shape.REFERENCES, "/", "2"), (Shape.TABLE, " ", "1"), (Shape.NAMESPACED_TABLE, " ", "1"))
    return _NAMES if picked in named else OPAQUE


def tr(call: Call, scene: Scene) -> Stream:
    respaces = not call.options and sorted(call.operands) == [" ", "\\n"]
    return scene.stdin if respaces and scene.stdin.shape in (Shape.NAMES, Shape.REFERENCES) else OPAQUE
