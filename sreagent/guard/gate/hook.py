"""What hooks/k8s-gate.sh runs. It never approves, so the person's own permission prompt stays."""

import json
from contextlib import suppress
from pathlib import Path

from sreagent.contracts.errors import Refused
from sreagent.guard.gate import rule_on
from sreagent.guard.gate.arguments import Call
from sreagent.guard.gate.inputs import fingerprint
from sreagent.guard.gate.restricted_logs import doubt_about_logs
from sreagent.guard.gate.rulebook import Rulebook
from sreagent.guard.gate.ruling import Kind, Unsafe
from sreagent.guard.gate.scene import Scene
from sreagent.guard.gate.unmaskable import reason_to_ask
from sreagent.guard.hook import HookCall, Reply
from sreagent.guard.protected import Protected
from sreagent.paths import home, write_private

MAX_SHOWN = 4000


def decide(call: HookCall) -> Reply:
    book, dev_contexts = load_settings(home())
    if call.tool != "Bash" and "command" not in call.input:
        return None
    command = call.text("command")
    calls: list[Call] = []
    scene = Scene(book, Protected(call.cwd), dev_contexts, [], call.cwd, observe=calls.append)
    ruling = rule_on(command, scene)
    if ruling.kind is Kind.BLOCKED:
        raise _blocked(command, ruling.reason)
    try:
        doubt = doubt_about_logs(calls, home())
    except Unsafe as unsafe:
        raise _blocked(command, str(unsafe)) from None
    if not (reason := doubt or reason_to_ask(command, calls, book)):
        return None
    decision = {"permissionDecision": "ask", "permissionDecisionReason": f"sreagent asks, because {reason}."}
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **decision}}


def _blocked(command: str, reason: str) -> Refused:
    return Refused(f"sreagent: blocked, because {reason}.\n{_for_a_person(command)}")


def _for_a_person(command: str) -> str:
    if len(command) > MAX_SHOWN:
        return "Do not work around this. If it is needed, ask a person to run it."
    text = "".join(char if char.isprintable() or char in "\n\t" else ascii(char)[1:-1] for char in command)
    return f"Do not work around this. If it is needed, a person can run it in their own terminal:\n\n{text}"


def load_settings(folder: Path) -> tuple[Rulebook, list[str]]:
    """Loading the YAML takes longer than all the rest, so the result is kept until a file changes."""
    path, key = folder / "cache" / "gate.json", fingerprint(folder)
    with suppress(OSError, ValueError, KeyError, TypeError):
        kept = json.loads(path.read_bytes())
        if kept["key"] == key:
            return Rulebook(*kept["book"]), kept["dev_contexts"]

    from sreagent.config import load_config
    from sreagent.guard.gate.contexts import dev_contexts
    from sreagent.guard.gate.loading import load_rulebook

    config = load_config(folder)
    book, contexts = load_rulebook(folder, config.host), dev_contexts(config)
    with suppress(OSError):
        write_private(path, json.dumps({"key": key, "book": book, "dev_contexts": contexts}))
    return book, contexts
