"""Decides afresh, for every call, whether it may happen, and writes the decision to the audit log."""

import functools
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from sreagent.contracts.errors import Refused, SreagentError, UsageError
from sreagent.contracts.session import Phase
from sreagent.contracts.situation import UNMEASURED, Load, Sensitivity, Situation, restricted_in
from sreagent.contracts.text import one_line
from sreagent.gateway.grant import Grant
from sreagent.gateway.restricted import LOG_READS
from sreagent.gateway.schemas import mismatch
from sreagent.policy import phases
from sreagent.policy.external_actions import AGENT_PREFIX
from sreagent.policy.redaction import redact_text
from sreagent.policy.registry import ACTIONS, Action, Caller, load_registry, registry_entries
from sreagent.policy.table import Policy
from sreagent.store.audit import AuditLog, digest
from sreagent.store.revocations import Revocations

QUERIES = ("metrics.query", "metrics.labels", "logs.search")


@functools.cache
def checked_action(action_id: str) -> Action:
    """An entry meets the registry's schema before its first call. Checking all would slow every start."""
    schema = json.loads(ACTIONS.with_name("action.schema.json").read_bytes())
    for entry in registry_entries():
        if entry["id"] == action_id and (problem := mismatch(schema, entry)):
            raise SreagentError(f"action {action_id} is wrongly registered: {problem}")
    return load_registry()[action_id]


@dataclass(frozen=True)
class Authority:
    """Rights are what the registry, the grant, the phase, the policy and revocations all leave."""

    incident_id: str
    # From the operating system, never from an alert, a skill or a model.
    identity: str
    current_phase: Callable[[], Phase]
    policy: Policy
    revocations: Revocations
    audit: AuditLog
    # The user's own entries: outside tools and remote agents.
    outside: Mapping[str, Action] = field(default_factory=dict)
    # By namespace, from the service catalog.
    sensitivities: Callable[[], Mapping[str, Sensitivity]] = dict

    @property
    def restricted(self) -> frozenset[str]:
        return frozenset(restricted_in(self.sensitivities()))

    def approvers_needed(
        self, action: Action, namespace: str, caller: Caller, load: Load = UNMEASURED
    ) -> int:
        """The policy's word on the action with this target. Raises Refused if it may not run at all."""
        try:
            application = self.sensitivities().get(namespace, Sensitivity.NORMAL)
        except UsageError as error:
            raise Refused(f"the service catalog cannot be read: {error}") from None
        # What an outside tool returns is unknown, unless its entry calls it normal.
        outside = action.id in self.outside and action.sensitivity != Sensitivity.NORMAL
        if outside and not namespace and self.restricted:
            application = Sensitivity.RESTRICTED
        to_model = caller.is_model or action.id.startswith(AGENT_PREFIX)
        situation = Situation(application, to_model and (outside or action.id in LOG_READS), load)
        return self.policy.approvers_needed(action, namespace, situation)

    def authorize(
        self,
        action_id: str,
        parameters: Mapping[str, Any],
        grant: Grant,
        approvers: int = 0,
        load: Load = UNMEASURED,
    ) -> Action:
        """Raises Refused, or SreagentError if the decision cannot be audited."""
        record = functools.partial(
            self.audit.append,
            incident=self.incident_id,
            by=grant.pack.name if grant.pack else self.identity,
            caller=grant.caller,
            run=grant.run_id,
            parent_run=grant.parent_run_id,
            action=one_line(redact_text(action_id), 80),
            parameters=digest(json.dumps(parameters, sort_keys=True, default=str)),
        )
        try:
            action = self._decide(action_id, parameters, grant, approvers, load)
            server, namespace = self.policy.server, parameters.get("namespace", "")
            noted = server.admit(action, self._may_be_sensitive(namespace)) if server else {}
        except Refused as refusal:
            reason = redact_text(str(refusal))
            record("call.refused", reason=reason, policy=self.policy.version)
            raise Refused(reason) from None
        record("call.allowed", policy=self.policy.version, **noted)
        return action

    def _may_be_sensitive(self, namespace: str) -> bool:
        """A call that names no namespace may touch any application."""
        levels = self.sensitivities().items()
        return any(level is not Sensitivity.NORMAL for name, level in levels if namespace in ("", name))

    def _decide(
        self, action_id: str, parameters: Mapping[str, Any], grant: Grant, approvers: int, load: Load
    ) -> Action:
        action = checked_action(action_id) if action_id in load_registry() else self.outside.get(action_id)
        if action is None or grant.caller not in action.callers:
            raise Refused(f"{one_line(action_id, 80)} is not an action that a {grant.caller} may call")
        if revoked := self.revocations.covering(self.incident_id, action.id):
            raise Refused(revoked.refusal)
        if not grant.seconds_left:
            raise Refused("the deadline has passed")
        if problem := mismatch(action.input, parameters):
            raise Refused(f"bad parameters for {action.id}: {problem}")
        needed, phase = phases.call_phase(action.id, action.phase, parameters), self.current_phase()
        if not phases.is_open(needed, phase):
            raise Refused(f"{action.id} is locked in phase {phase}: {phases.HOW_TO_OPEN[needed]}")
        namespace = parameters.get("namespace", "")
        if why := grant.why_closed(namespace) or _beyond_pack(action, grant):
            raise Refused(why)
        if (wanted := self.approvers_needed(action, namespace, grant.caller, load)) > approvers:
            raise Refused(f"{action.id} needs the approval of {wanted} and has {approvers}")
        # The built-in checks ask only fixed questions, and the alert's own.
        fenced = grant.caller is not Caller.CHECK and (grant.fence or self.restricted)
        if action.id in QUERIES and (grant.pack or fenced):
            _require_pinned(parameters["expression"], action, grant, self)
        return action


def _beyond_pack(action: Action, grant: Grant) -> str:
    if grant.pack is None:
        return ""
    undeclared = "" if action.id in grant.pack.actions else f"{grant.pack.name} does not declare {action.id}"
    return grant.pack.withdrawn() or undeclared


def _require_pinned(expression: str, action: Action, grant: Grant, authority: Authority) -> None:
    # Imported here: a plain triage never gets this far, and the parser takes time to load.
    from sreagent.sources.errors import SourceError
    from sreagent.sources.pinning import pinned_namespaces

    try:
        namespaces = pinned_namespaces(expression, promql=action.id != "logs.search")
    except SourceError as error:
        raise Refused(str(error)) from None
    if namespaces is None:
        raise Refused('every selector must have namespace="NAME", so that the query stays in scope')
    for namespace in sorted(namespaces):
        if why := grant.why_closed(namespace):
            raise Refused(why)
        authority.approvers_needed(action, namespace, grant.caller)
