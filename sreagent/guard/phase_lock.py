"""hooks/phase-lock.sh: revocations, the phase lock, credentials and write protection, for every tool."""

from sreagent.contracts.errors import Refused, SreagentError
from sreagent.contracts.session import Phase
from sreagent.guard.file_tools import FILE_TOOLS
from sreagent.guard.hook import TRIAGE, HookCall, Reply
from sreagent.guard.locks import FileLocks
from sreagent.guard.protected import Protected
from sreagent.guard.session import Session, current_session
from sreagent.store import EVERYTHING

# How the host hands back an agent's answer. It reads nothing and needs no approval.
_ANSWER_TOOL = "StructuredOutput"
_SHELL_TOOLS = ("Bash", "Monitor", "PowerShell")


def decide(call: HookCall) -> Reply:
    session = current_session()
    session.refuse_if_revoked(EVERYTHING, session.incident)
    if TRIAGE in call.arguments:
        return _in_triage(call, session)
    if reason := _refusal(call, session):
        raise Refused(f"sreagent: {reason}.")
    return None


def _in_triage(call: HookCall, session: Session) -> Reply:
    from sreagent.guard.mcp_tools import admit_registered

    if not session.incident:
        raise SreagentError("a triage must name its incident in SREAGENT_INCIDENT")
    if call.tool == _ANSWER_TOOL:
        return None
    if not admit_registered(call, session):
        raise Refused(f"sreagent: {call.tool} is not a registered action, and a triage calls nothing else.")
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "allow"}}


def _refusal(call: HookCall, session: Session) -> str | None:
    files = Protected(call.cwd, None if session.phase is Phase.OPERATE else FileLocks(session))
    if call.tool in FILE_TOOLS:
        return FILE_TOOLS[call.tool](call, files)
    # With every phase open, a shell command is the gate's business alone.
    if call.tool in _SHELL_TOOLS and session.phase is not Phase.OPERATE:
        from sreagent.guard.shell_phases import shell_refusal

        return shell_refusal(call.text("command"), call.cwd, session.phase, files)
    if "mcp" in call.tool.lower():
        from sreagent.guard.mcp_tools import admit_registered, foreign_refusal

        return None if admit_registered(call, session) else foreign_refusal(call, session, files)
    return None
