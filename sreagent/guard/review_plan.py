"""hooks/review-plan.sh: runs `sreagent review` on a cause that is up for confirmation. It never approves."""

import re
import subprocess
import sys

from sreagent.contracts.errors import SreagentError
from sreagent.guard.hook import HookCall, Reply
from sreagent.guard.session import current_session

_INCIDENT = re.compile(r"\binc-[\w-]+")
# Below the hook's own limit, so that the review is ended here and not left running.
_SECONDS = 100


def decide(call: HookCall) -> Reply:
    incident = current_session().incident
    if "command" in call.input:
        arguments = arguments_of("confirm", call.text("command"))
        if arguments is None:
            return None
        named = _INCIDENT.search(arguments)
        incident = named[0] if named else incident
    elif not incident:
        return None
    return shown("review", incident)


def arguments_of(subcommand: str, command: str) -> str | None:
    """Loose on purpose: the gate decides whether the command runs, and a needless review does no harm."""
    found = re.search(rf"""\bsreagent['"]?\s+['"]?{subcommand}\b([^\n;|&]*)""", command)
    return found[1] if found else None


def shown(subcommand: str, subject: str) -> Reply:
    review = _review(subcommand, subject)
    return {
        "systemMessage": review,
        "hookSpecificOutput": {"hookEventName": "PreToolUse", "additionalContext": review},
    }


def _review(subcommand: str, subject: str) -> str:
    argv = [sys.executable, "-I", "-m", "sreagent", subcommand, "--", subject]
    try:
        done = subprocess.run(
            argv,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            timeout=_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise SreagentError(f"the review took more than {_SECONDS} seconds") from None
    if done.returncode:
        raise SreagentError(f"the review failed: {done.stderr.strip().removeprefix('sreagent: ')}")
    return f"{done.stdout}{done.stderr}".strip()
