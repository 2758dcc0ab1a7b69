"""awk and sed programs, which can run commands, write files or read the environment."""

import re

from sreagent.guard.gate.arguments import Call
from sreagent.guard.gate.holes import is_known
from sreagent.guard.gate.ruling import Unsafe
from sreagent.guard.gate.scene import OPAQUE, Scene, Shape, Stream

MAX_PROGRAM = 3000

_STRING = r'"(?:[^"\\\n]|\\.)*"'
_BRACKET = r"\[\^?+\]?+(?:\[:\w+:\]|\[(?![:.=])|[^\]\[\n])*\]"


def program_text(call: Call, texts: list[str]) -> str:
    if not all(map(is_known, texts)):
        raise Unsafe(f"the {call.program} program is known only when it runs; pass values as variables")
    if sum(map(len, texts)) > MAX_PROGRAM:
        raise Unsafe(f"the {call.program} program is longer than {MAX_PROGRAM} characters")
    return "\n".join(texts)


def awk(call: Call, scene: Scene) -> Stream:
    """Searched as raw text, because only a full parser can tell a regular expression from a division."""
    source = program_text(call, call.operands[:1])
    # As a statement of its own, getline only takes the next line of the input.
    searched = re.sub(r"(?<=[;{]) *getline(?: +[a-z]+)? *(?=[;}])", "", source)
    if found := re.search(
        r"system\s*[(#]|getline|ENVIRON|ARG[VC]|SYMTAB|PROCINFO|@\s*[\w:]+\s*[(\"]|\\\n", searched
    ):
        raise Unsafe(f"the awk program uses {found[0].strip('( ')!r}, which can run programs or read secrets")
    if any(_redirects(source[found.end() :]) for found in re.finditer("printf?", source)):
        raise Unsafe("the awk program prints to a file or a command")
    picked = re.fullmatch(
        r"[^{}=;\n]*(?:[=!]=[^{}=;\n]*)*\{ *print +\$([12])(?: *, *\$(2))? *;? *\} *", source
    )
    columns = {Shape.TABLE: "1", Shape.NAMESPACED_TABLE: "2"}.get(scene.stdin.shape, "0")
    plain = not call.options and len(call.operands) == 1 and "sub" not in source
    return Stream(Shape.NAMES) if picked and plain and (picked[2] or picked[1]) <= columns else OPAQUE


def _redirects(rest: str) -> bool:
    """Whether the print statement that starts here has a `>` or `|` outside parentheses."""
    depth, previous = 0, ""
    for found in re.finditer(rf"{_STRING}|\w+|\|\||[^ \t]", rest):
        token = found[0]
        ends_value = bool(re.search(r'[\w)\]"]$', previous)) and previous not in ("length", "in")
        if token in ("#", '"') or (token == "/" and not ends_value):
            return bool(re.search("[>|]", rest[found.start() :]))
        if token in (";", "}") or (token == "\n" and ends_value and depth == 0):
            return False
        if token in (">", "|") and depth <= 0:
            return True
        depth += (token == "(") - (token == ")")
        previous = token
    return False


def sed(call: Call, scene: Scene) -> Stream:
    source = program_text(call, call.values("--expression") or call.operands[:1])
    address = rf"(?:\d+(?:~\d+)?|[+~]\d+|\$|/(?:{_BRACKET}|\\.|[^/\\\[\n])*/I?)"
    selector = re.compile(rf"[\s;]*(?:{address}(?: *, *{address})?)? *!? *")
    position = 0
    while source[position:].strip(" \t\n;"):
        found = selector.match(source, position)
        position = _sed_command_end(source, found.end() if found else position)
    if scene.stdin.shape is Shape.REFERENCES and len(call.operands) == 1 and not call.options:
        return Stream(Shape.NAMES) if re.fullmatch(r"s([|#])\^?([a-z.]+|\.\*)/\1\1", source) else OPAQUE
    return OPAQUE


def _sed_command_end(source: str, start: int) -> int:
    command = r"\{|(?:[pdnNgGhHxPD=}lz]|[qQ] *\d*)(?=[ \t]*(?:[;\n}]|$))|[:bt] *\w*(?=[;\n]|$)"
    if source[start : start + 1] in ("s", "y") and (mark := source[start + 1 : start + 2]) in [
        *"/|#,:@!%~_;"
    ]:
        text = rf"(?:\\.|[^{mark}\\\n])*"
        pattern = rf"(?:{_BRACKET}|\\.|[^{mark}\\\[\n])*" if source[start] == "s" else text
        command = rf".[{mark}]{pattern}[{mark}]{text}[{mark}][gpiIM\d]*(?=[ \t]*(?:[;\n}}]|$))"
    if found := re.compile(command).match(source, start):
        return found.end()
    raise Unsafe(f"the sed command {source[start : start + 20]!r} is not one that only prints")
