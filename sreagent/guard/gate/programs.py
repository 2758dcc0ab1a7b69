"""Judges one program with its arguments: first by its rule, then by the check that the rule names."""

import re
from collections.abc import Callable, Sequence
from importlib import import_module

from sreagent.guard.gate import variables
from sreagent.guard.gate.arguments import UNLISTED, Call, parse_call
from sreagent.guard.gate.holes import ANY, NAME, REFERENCE, SPLIT, is_known, readings
from sreagent.guard.gate.ruling import Unsafe
from sreagent.guard.gate.scene import NOTHING, OPAQUE, Scene, Shape, Stream

_LINES = (Shape.NAMES, Shape.REFERENCES, Shape.TABLE, Shape.NAMESPACED_TABLE)


def run_program(arguments: Sequence[str], scene: Scene) -> Stream:
    if not arguments:
        return OPAQUE
    name, *rest = arguments
    rule = scene.book.program(name)
    if rule is None:
        hint = "; programs are known by their bare name" if "/" in name else ""
        raise Unsafe(f"{name!r} is not a program that the gate knows{hint}")
    if rule.helps and re.fullmatch(rf"(?:{rule.helps})(?: [a-z][a-z0-9-]*)* --help", _one_line(rest)):
        return OPAQUE
    if rule.check.startswith("expressions."):
        # Their arguments are an expression, not options and operands.
        return _check(rule.check)(Call(name, (), [], rest, rule), scene)
    call = parse_call(name, rest, rule)
    scene.observe(call)
    for folder in (option.value for option in call.options if option.role == "folder"):
        scene.read_file(folder or ".")
        scene = scene._replace(cwd=scene.path(folder or "."))
    _check_paths(call, scene)
    output = _check(call.rule.check)(call, scene) if call.rule.check else OPAQUE
    return scene.stdin if _keeps_lines(call, scene.stdin) else output


def _one_line(words: list[str]) -> str:
    """A blank inside a word must not pass for one between words."""
    return " ".join(word.replace(" ", "_") for word in words)


def hole_for(stream: Stream) -> str:
    return {Shape.NAMES: NAME, Shape.REFERENCES: REFERENCE}.get(stream.shape, ANY)


def operand_roles(call: Call) -> list[tuple[str, str]]:
    roles = call.rule.operands.split()[call.has(*call.rule.instead.split()) :]
    if roles and roles[-1].endswith("..."):
        roles[-1:] = [roles[-1].removesuffix("...")] * len(call.operands)
    if call.rule.operands_need and not call.has(*call.rule.operands_need.split()):
        roles = []
    if len(call.operands) > len(roles):
        raise Unsafe(f"{call.title} is not known to be a read with {call.operands[len(roles)]!r}")
    return list(zip(call.operands, roles, strict=False))


def _check(name: str) -> Callable[[Call, Scene], Stream]:
    """Imported on demand: a hook pays only for the programs in its command."""
    module, function = name.split(".")
    check: Callable[[Call, Scene], Stream] = getattr(import_module(f"{__package__}.{module}"), function)
    return check


def _check_paths(call: Call, scene: Scene) -> None:
    values = [(option.value, option.role) for option in call.options if option.value]
    for word, role in (*values, *operand_roles(call)):
        if role == "file" or (role == UNLISTED and is_known(word) and "file" in call.rule.operands):
            scene.read_file(word)
        elif role == "tree":
            scene.read_tree(word)


def _keeps_lines(call: Call, stdin: Stream) -> bool:
    if call.rule.keeps_lines is None or any(role != "text" for _, role in operand_roles(call)):
        return False
    plain = all(option.name in call.rule.keeps_lines.split() for option in call.options)
    return plain and (stdin.shape in _LINES or (call.program == "cat" and stdin.shape is Shape.TEXT))


def wrapper(call: Call, scene: Scene) -> Stream:
    """Runs its operands as a command. `timeout` has a duration before them."""
    return run_program(call.operands[call.program == "timeout" :], scene)


def env(call: Call, scene: Scene) -> Stream:
    words = list(call.operands)
    while words and "=" in words[0]:
        name, _, value = words.pop(0).partition("=")
        variables.check_for_program(name, value, scene.book)
    if not words:
        raise Unsafe("env prints the environment, which holds credentials")
    return run_program(words, scene)


def xargs(call: Call, scene: Scene) -> Stream:
    hole, marks = hole_for(scene.stdin), call.values("-I")
    words = call.operands or ["echo"]
    if marks:
        if (
            len(call.options) > 1 + call.has("-P") + call.has("--no-run-if-empty")
            or not is_known(marks[0])
            or not marks[0]
        ):
            raise Unsafe("the gate follows xargs -I only on its own")
        words = [word.replace(marks[0], hole) for word in words]
    for arguments in readings(words if marks else [*words, SPLIT + hole]):
        _read_only(call, arguments, scene._replace(stdin=NOTHING))
    return OPAQUE


def watch(call: Call, scene: Scene) -> Stream:
    """It joins its words and hands them to `sh -c`, so only plain ones are followed."""
    line = " ".join(call.operands)
    if not re.fullmatch(r"[\w./:,=@%+| -]+", line, re.ASCII):
        raise Unsafe("the gate follows watch only with plain words and pipes")
    for stage in line.split("|"):
        _read_only(call, stage.split(), scene._replace(stdin=NOTHING))
    return OPAQUE


def _read_only(call: Call, arguments: list[str], scene: Scene) -> None:
    changed: list[str] = []
    run_program(arguments, scene._replace(changed=changed))
    if changed:
        raise Unsafe(f"{call.program} would repeat a change; write each one out")
