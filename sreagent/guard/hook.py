"""The frame around every hook: read the call, ask a module's `decide`, and block on any error.

`decide(call)` returns None to pass, returns a JSON object for the host to read, or raises `Refused`.
"""

import json
import os
import sys
from collections.abc import Callable, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

from sreagent.contracts.errors import Refused, SreagentError

# hooks/run-guard.sh turns these into 0 and 2. Neither is a status that Python ends with by accident.
PASSED = 10
BLOCKED = 11

# The argument that selects the triage profile. A variable would be inherited by other sessions.
TRIAGE = "--triage"

MAX_INPUT_BYTES = 32 * 2**20

Reply = dict[str, Any] | None


class HookCall(NamedTuple):
    tool: str
    input: dict[str, Any]
    cwd: Path
    # What followed the module's name on the hook's command line.
    arguments: tuple[str, ...]
    # The whole hook JSON.
    payload: dict[str, Any]

    def text(self, field: str, default: str | None = None) -> str:
        """A text field of the tool's input. Without a default it is required."""
        value = self.input.get(field)
        if value is None:
            value = default
        if not isinstance(value, str):
            raise SreagentError(f"the {self.tool} call has no text in {field!r}")
        return value


def parse_call(data: bytes, arguments: Sequence[str] = ()) -> HookCall:
    if len(data) > MAX_INPUT_BYTES:
        raise SreagentError(f"the hook's input is over {MAX_INPUT_BYTES // 2**20} MB")
    try:
        payload = json.loads(data)
    except ValueError as error:
        raise SreagentError(f"the hook's input is not JSON ({error})") from None
    match payload:
        case {"tool_name": str(tool), "tool_input": dict(tool_input)} if tool:
            return HookCall(
                tool, tool_input, Path(payload.get("cwd") or ".").absolute(), (*arguments,), payload
            )
    raise SreagentError("the hook's input has no tool_name and tool_input")


def run(decide: Callable[[HookCall], Reply], data: bytes, arguments: Sequence[str] = ()) -> int:
    try:
        reply = decide(parse_call(data, arguments))
        if reply is not None:
            print(json.dumps(reply), flush=True)
    except Refused as refusal:
        reason = str(refusal)
    except SreagentError as error:
        reason = f"sreagent: blocked, because {error}"
    except Exception as error:
        reason = f"sreagent: blocked, because the hook failed ({type(error).__name__}: {error})"
    else:
        return PASSED
    print(reason, file=sys.stderr, flush=True)
    return BLOCKED


def main() -> NoReturn:
    module, *arguments = sys.argv[1:]
    data = sys.stdin.buffer.read(MAX_INPUT_BYTES + 1)
    # Imported inside `run`, so that a missing library is a one-line reason too.
    status = run(lambda call: import_module(module).decide(call), data, arguments)
    # Tearing the interpreter down would add several milliseconds to every tool call.
    os._exit(status)
