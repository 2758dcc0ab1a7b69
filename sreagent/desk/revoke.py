"""Stopping a run, an action or everything. The gateway and the hooks notice on their next call."""

from sreagent.contracts.documents import suggestion
from sreagent.contracts.errors import UsageError
from sreagent.harness.workspace import Workspace
from sreagent.policy.identity import system_identity
from sreagent.policy.redaction import redact_text
from sreagent.policy.registry import load_registry
from sreagent.store.revocations import EVERYTHING


def revoke(workspace: Workspace, scope: str, reason: str = "") -> None:
    """A misspelt scope is an error: it would stop nothing while the person believes that it had."""
    if scope.startswith("inc-"):
        workspace.incidents.get(scope)
    elif scope not in (known := {EVERYTHING, *load_registry()}):
        raise UsageError(f"{scope!r} is no incident or action; {suggestion(scope, known)}")
    identity, reason = system_identity(), redact_text(reason)
    # Stopping takes effect even if the audit log then proves unwritable.
    workspace.revocations.add(scope, identity, reason)
    _record(workspace, "revocation.added", scope, reason)


def lift(workspace: Workspace, scope: str, reason: str = "") -> None:
    if scope not in {revocation.scope for revocation in workspace.revocations.all()}:
        raise UsageError(f"{scope!r} is not revoked; `sreagent revoke --list` shows what is")
    # Rights come back only once that is on record.
    _record(workspace, "revocation.lifted", scope, redact_text(reason))
    workspace.revocations.lift(scope)


def _record(workspace: Workspace, event: str, scope: str, reason: str) -> None:
    incident = {"incident": scope} if scope.startswith("inc-") else {}
    workspace.audit.append(event, identity=system_identity(), scope=scope, reason=reason, **incident)
