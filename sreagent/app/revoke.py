"""Stopping a run, an action or everything. The gateway and the hooks notice on their next call.

These functions open only the store, not the workspace: a broken config must not disable the stop.
"""

from contextlib import closing
from pathlib import Path

from sreagent.contracts.documents import suggestion
from sreagent.contracts.errors import SreagentError, UsageError
from sreagent.contracts.ids import SHORT_ID, full_id
from sreagent.operations.parameters import actions, plain_name
from sreagent.policy.external_actions import read_external_actions
from sreagent.policy.identity import system_identity
from sreagent.policy.redaction import redact_text
from sreagent.policy.registry import load_registry
from sreagent.store import EVERYTHING
from sreagent.store.audit import AuditLog
from sreagent.store.database import Database
from sreagent.store.incidents import Incidents
from sreagent.store.revocations import Revocation, Revocations

_INCIDENT_PREFIX = "inc-"


def revoke(home: Path, scope: str, reason: str = "") -> str:
    """Returns the scope's id. A misspelt one is an error: the person would believe that it had stopped."""
    scope = _action_id(scope)
    with closing(Database(home)) as db:
        if scope.startswith(_INCIDENT_PREFIX) or SHORT_ID.fullmatch(scope):
            scope = Incidents(db).find(scope).id
        elif (
            scope not in (known := {EVERYTHING, *load_registry()})
            and scope not in read_external_actions(home).actions
        ):
            raise UsageError(f"{scope!r} is no incident or action; {suggestion(scope, {*known, *actions()})}")
        Revocations(db).add(scope, system_identity(), redact_text(reason))
    try:
        _record(home, "revocation.added", scope, reason)
    except SreagentError as error:
        raise SreagentError(f"{scope} is revoked, but not on record: {error}") from None
    return scope


def lift(home: Path, scope: str, reason: str = "") -> str:
    scope = _action_id(scope)
    revoked = {revocation.scope for revocation in standing(home)}
    if SHORT_ID.fullmatch(scope):
        scope = full_id(scope, lambda: revoked)
    if scope not in revoked:
        raise UsageError(f"{scope!r} is not revoked; `sreagent revoke --list` shows what is")
    # Rights come back only once that is on record.
    _record(home, "revocation.lifted", scope, reason)
    with closing(Database(home)) as db:
        Revocations(db).lift(scope)
    return scope


def standing(home: Path) -> list[Revocation]:
    with closing(Database(home)) as db:
        return Revocations(db).all()


def _action_id(scope: str) -> str:
    """A workflow may be named as `propose` takes it: `set-image`."""
    action = None if "." in scope else actions().get(plain_name(scope))
    return action.id if action else scope


def _record(home: Path, event: str, scope: str, reason: str) -> None:
    fields = {"identity": system_identity(), "scope": scope, "reason": redact_text(reason)}
    if scope.startswith(_INCIDENT_PREFIX):
        fields["incident"] = scope
    with closing(Database(home)) as db:
        AuditLog(home, Incidents(db).trace_id).append(event, **fields)
