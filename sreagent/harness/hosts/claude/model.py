"""One conversation with the model, as a plain blocking call. The SDK is imported only when one starts."""

import tempfile
import threading
from concurrent.futures import wait
from dataclasses import replace
from pathlib import Path

from sreagent.contracts.tokens import clip_tokens, count_tokens
from sreagent.gateway.reads import Meter
from sreagent.harness.budget import Budget
from sreagent.harness.fork import start
from sreagent.harness.hosts.claude.launch import require_login
from sreagent.harness.hosts.claude.talk import Reply, StopReason, Talk
from sreagent.harness.versions import PROMPTS
from sreagent.paths import private_folder
from sreagent.policy.redaction import redact_text
from sreagent.workspace import Workspace

_PARTING_SECONDS = 1.5
_FENCE = "<data>\n{}\n</data>"


def prompt(name: str) -> str:
    return (PROMPTS / f"{name}.md").read_text(encoding="utf-8")


def instructions(name: str) -> str:
    """A prompt, followed by the rule that every conversation shares."""
    return f"{prompt(name)}\n{prompt('untrusted')}"


def as_data(text: str, tokens: int) -> str:
    """Untrusted text, redacted and cut to size, in a fence that it cannot close."""
    room = tokens - count_tokens(_FENCE)
    return _FENCE.format(clip_tokens(redact_text(text).replace("</", "< /"), room))


def converse(workspace: Workspace, talk: Talk) -> Reply:
    """Raises HostUnavailable. What was spent is in `talk.budget` however it ends."""
    require_login(workspace.config)
    if talk.halt():
        return Reply(StopReason.HALTED, "", 0)
    from sreagent.harness.hosts.claude.conversation import Conversation

    # Under the incident, so that whatever a killed run leaves behind is deleted with it.
    parent = private_folder(
        workspace.incidents.folder(talk.incident_id) if talk.incident_id else workspace.state
    )
    left = threading.Event()
    talk_until_left = replace(talk, halt=lambda: "interrupted" if left.is_set() else talk.halt())
    with tempfile.TemporaryDirectory(prefix=".model-", dir=parent, ignore_cleanup_errors=True) as scratch:
        # The event loop has its own thread, so that a signal finds this one merely waiting.
        reply = start(Conversation(talk_until_left, workspace.config, Path(scratch)).run)
        try:
            return reply.result()
        finally:
            left.set()
            wait([reply], timeout=_PARTING_SECONDS)


def ask_once(workspace: Workspace, system: str, material: str, budget: Budget | None = None) -> str:
    """One call with a fresh context and no tools. Empty if a limit ended it; raises HostUnavailable."""
    limits = workspace.config.limits
    budget = budget or Budget(limits, Meter(limits.calls))
    talk = Talk(
        system, budget, lambda: "revoked" if workspace.revocations.covering() else budget.ended(), turns=1
    )
    return converse(workspace, replace(talk, opening=as_data(material, talk.window - talk.tokens))).text
