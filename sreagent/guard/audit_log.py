"""hooks/audit-log.sh: records a call's result, and hands the host a redacted one where that differs."""

import json
from typing import Any

from sreagent.contracts.errors import SreagentError
from sreagent.guard.audit_pre import record
from sreagent.guard.hook import TRIAGE, HookCall, Reply
from sreagent.policy.redaction import redact_text
from sreagent.store.audit import digest

# Images and PDFs, which a mask would only corrupt.
_BINARY_FIELDS = ("base64", "data", "blob")
_UNMASKED = (
    "sreagent: the output of this failed call seems to hold a secret. Claude Code lets no hook mask a "
    "failure, so the model has seen it; rotate it if it is real."
)


def decide(call: HookCall) -> Reply:
    failed = "error" in call.payload
    output = call.payload.get("error" if failed else "tool_response")
    # The host takes no replacement for a failure, and in a triage the gateway has redacted already.
    redacted = output if failed or TRIAGE in call.arguments else _redacted(output)
    reply: Reply = None
    if redacted != output:
        reply = {"hookSpecificOutput": {"hookEventName": "PostToolUse", "updatedToolOutput": redacted}}
    elif failed and TRIAGE not in call.arguments and _redacted(output) != output:
        reply = {"systemMessage": _UNMASKED}
    text = json.dumps(output, sort_keys=True)
    try:
        record("tool.post", call, result="error" if failed else "ok", output=digest(text), size=len(text))
    except SreagentError as error:
        if reply is None:
            raise
        # The tool has run. Failing now would only let its output through unredacted.
        reply["systemMessage"] = f"{reply.get('systemMessage', '')} sreagent: {error}".lstrip()
    return reply


def _redacted(value: Any) -> Any:
    """Changes only text, because the host keeps the original if the shape differs."""
    if isinstance(value, dict):
        return {name: inner if _is_binary(name, inner) else _redacted(inner) for name, inner in value.items()}
    if isinstance(value, list):
        return [_redacted(inner) for inner in value]
    return redact_text(value) if isinstance(value, str) else value


def _is_binary(name: str, value: object) -> bool:
    return name in _BINARY_FIELDS and isinstance(value, str) and " " not in value and len(value) > 200
