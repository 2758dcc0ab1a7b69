"""hooks/audit-pre.sh: records what a call intends, before any other hook's verdict is known."""

import json
import re

from sreagent.guard.hook import HookCall, Reply
from sreagent.guard.session import current_session, incident_id, trace_id_of
from sreagent.paths import home
from sreagent.policy.identity import system_identity
from sreagent.policy.redaction import redact_text
from sreagent.store.audit import AuditLog, digest

_INTENT = re.compile(r"^[ \t]*#[ \t]*INTENT:(.*)", re.MULTILINE)
# Quoted text and the right side of NAME=value are data, and may be secrets that no pattern knows.
_DATA = re.compile(r"""'[^']*'?|"(?:[^"\\]|\\.)*"?|(?<![^ =])\w[\w.-]*=\S+""")


def decide(call: HookCall) -> Reply:
    session = current_session()
    command = str(call.input.get("command", ""))
    intent = "; ".join(line.strip() for line in _INTENT.findall(command)) or call.input.get("description")
    record(
        "tool.pre",
        call,
        phase=session.phase if session.incident else "",
        intent=redact_text(str(intent or "")),
        target=redact_text(_target(call, command)),
    )
    return None


def record(event: str, call: HookCall, **fields: str | int) -> None:
    """The two records of one call share its `call` id and its input's digest."""
    common = {
        "incident": incident_id(),
        "identity": system_identity(),
        "session": str(call.payload.get("session_id", "")),
        "call": str(call.payload.get("tool_use_id", "")),
        "tool": call.tool,
        "input": digest(json.dumps(call.input, sort_keys=True)),
    }
    filled = {name: value for name, value in (common | fields).items() if value != ""}
    AuditLog(home(), trace_id_of).append(event, **filled)


def _target(call: HookCall, command: str) -> str:
    """The file, or the command's first line. Later lines are often a document, which is payload."""
    lines = (line.strip() for line in command.replace("\\\n", " ").splitlines())
    first = next((line for line in lines if line and not line.startswith("#")), "")
    return _DATA.sub("…", first) or str(call.input.get("file_path") or call.input.get("path") or "")
