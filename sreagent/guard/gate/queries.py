"""jq and yq programs, which can read the environment and other files."""

import os
import re

from sreagent.guard.gate.arguments import Call
from sreagent.guard.gate.languages import program_text
from sreagent.guard.gate.ruling import Unsafe
from sreagent.guard.gate.scene import OPAQUE, Scene, Shape, Stream

_REACHES_OUT = r"(?<![\w.])(env|ENV|import|include|modulemeta)\b"


def jq(call: Call, scene: Scene) -> Stream:
    code = _code(program_text(call, call.operands[:1]))
    # `.env` is a field, and so is `env` in an object, unless a keyword gives the comma another sense.
    key = r"(\{|\{(?:(?!\b(?:if|def|as|label|try)\b)[^{}()]|\([^{}()]*\))*?,)\s*env\s*(?=[:,}])"
    outside_keys = re.sub(key, r"\1", re.sub(r"\[\d*\]", "", code).replace("[", "(").replace("]", ")"))
    _refuse(re.search(_REACHES_OUT, outside_keys), call)
    plain = [option.name for option in call.options] == ["--raw-output"] and len(call.operands) == 1
    while (flatter := re.sub(r"\([^()]*\)", "", code)) != code:
        code = flatter
    names = re.fullmatch(r"\.items\[\d*\](\|select)*\|?\.metadata\.name(space)?", "".join(code.split()))
    return Stream(Shape.NAMES) if names and plain and scene.stdin.shape is Shape.OBJECTS else OPAQUE


def yq(call: Call, scene: Scene) -> Stream:
    """Both programs of this name. One takes a command first, and a file in place of the expression."""
    words = call.operands[call.operands[:1] in (["e"], ["eval"], ["ea"], ["eval-all"]) :]
    source = program_text(call, words[:1])
    for word in words[not os.path.lexists(scene.path(source)) :]:
        scene.read_file(word)
    # The two differ on where a string ends, so calls are looked for inside strings too.
    _refuse(re.search(r"(env|load\w*|eval|system)\s*\(|envsubst", source), call)
    _refuse(re.search(_REACHES_OUT, _code(source)), call)
    return OPAQUE


def _refuse(found: re.Match[str] | None, call: Call) -> None:
    if found:
        name = found[0].strip("( ")
        raise Unsafe(f"the {call.program} program uses {name}, which reads the environment or other files")


def _code(source: str) -> str:
    """The program with its strings emptied, but for the code that they interpolate."""
    code = []
    nesting = ["("]
    # A comment of plain words ends at the same place for every version of these programs.
    for token in re.findall(r"\\.|#[\w ,.:-]*(?=\n)|.", source, re.DOTALL):
        if (nesting[-1] == '"' and token not in ('"', "\\(")) or (token[0] == "#" and token[1:]):
            continue
        if token == "#":
            raise Unsafe("the gate follows comments in a jq or yq program only if they are plain words")
        if (token, nesting[-1]) in (('"', '"'), (")", "(")) and len(nesting) > 1:
            nesting.pop()
        elif token in ('"', "(", "\\("):
            nesting.append(token[-1])
        code.append(token[-1])
    return "".join(code)
