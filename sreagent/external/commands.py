"""What a person does with outside tools and remote agents: call, delegate, follow up."""

import json
import math
from collections.abc import Collection, Sequence
from typing import Any

from sreagent.app.incidents import only_open_incident, pick_incident
from sreagent.contracts.clock import parse_duration, utc_now
from sreagent.contracts.delegation import PARTING_SECONDS, Delegation, DelegationState
from sreagent.contracts.documents import suggestion
from sreagent.contracts.errors import SreagentError, UsageError
from sreagent.contracts.evidence import Evidence
from sreagent.contracts.incident import Incident, IncidentState
from sreagent.contracts.text import printable
from sreagent.external.gateway import mcp_server, remote_agent
from sreagent.external.plugin import consult, external_gateway
from sreagent.gateway.grant import Grant
from sreagent.gateway.schemas import mismatch
from sreagent.harness.fork import cap
from sreagent.harness.investigation import Investigation
from sreagent.harness.runner import source_of
from sreagent.policy.external_actions import (
    AGENT_PREFIX,
    FILE,
    ExternalActions,
    agent_action,
    read_external_actions,
)
from sreagent.policy.identity import system_identity
from sreagent.policy.registry import Action, Caller
from sreagent.store.delegations import Delegations
from sreagent.workspace import Workspace


def call(
    workspace: Workspace, incident_id: str, action_id: str, words: Sequence[str]
) -> tuple[Evidence, str]:
    """`words` are name=value. Gives the stored evidence and the whole answer."""
    outside = read_external_actions(workspace.home)
    action = outside.actions[known_name(workspace, action_id.strip().lower(), outside.actions, "action")]
    return _consult(workspace, _open(workspace, incident_id), outside, action, _parameters(action, words))


def delegate(
    workspace: Workspace, incident_id: str, agent: str, question: str, namespace: str, deadline: str
) -> tuple[Evidence, str]:
    outside = read_external_actions(workspace.home)
    names = [name.removeprefix(AGENT_PREFIX) for name in outside.terms]
    name = known_name(workspace, agent_action(agent).removeprefix(AGENT_PREFIX), names, "agent")
    action, incident = outside.actions[agent_action(name)], _open(workspace, incident_id)
    if not question.strip():
        raise UsageError("the question is empty")
    if not namespace and len(incident.target.namespaces) != 1:
        raise UsageError(f"{incident.id} is not about one namespace, so name it with -n")
    seconds = parse_duration(deadline).total_seconds() if deadline else action.limits["seconds"]
    if not 0 < seconds <= action.limits["seconds"]:
        raise UsageError(f"--deadline may be at most the agent's `seconds`, {action.limits['seconds']}s")
    parameters = {"question": question, "namespace": namespace or incident.target.namespaces[0]}
    return _consult(workspace, incident, outside, action, parameters, seconds + PARTING_SECONDS)


def delegations(workspace: Workspace, incident_id: str) -> tuple[list[Delegation], list[str]]:
    """All of an incident's, after asking about those that no one waits for; and what went wrong in asking."""
    run = _run(workspace, pick_incident(workspace, incident_id))
    store, problems = Delegations(workspace.db, run.incident.id), []
    for record in store.all():
        if record.settled or (record.state is DelegationState.WAITING and record.deadline > utc_now()):
            continue
        try:
            door = external_gateway(run)
            asked = {"question": record.question, "namespace": record.namespace}
            door.delegator(door.gateway.admit(record.action, asked, _grant(run))).poll(record)
        except SreagentError as error:
            problems.append(f"could not ask about {record.id}: {error}")
    return store.all(), problems


def _consult(
    workspace: Workspace,
    incident: Incident,
    outside: ExternalActions,
    action: Action,
    parameters: dict[str, Any],
    seconds: float = math.inf,
) -> tuple[Evidence, str]:
    if problem := mismatch(action.input, parameters):
        raise UsageError(f"bad parameters for {action.id}: {problem}")
    # A missing extra or a wrong address is the person's to fix, and no reading to store.
    if binding := outside.bindings.get(action.id):
        mcp_server(outside, binding.server)
    else:
        remote_agent(outside, action.id)
    run = _run(workspace, incident)
    grant = _grant(run).child(Caller.PERSON, seconds=seconds)
    text, reading_id = consult(run, action.id, parameters, grant)
    evidence = run.note(action.id, cap(printable(text)), (), [reading_id])
    run.tell("outside", f"{system_identity()} asked {action.id}; its answer is {evidence.id}")
    return evidence, text


def _run(workspace: Workspace, incident: Incident) -> Investigation:
    """It takes no lock: waiting for an agent must not hold up `confirm` or `close`."""
    incident = incident.extended_to(utc_now())
    return Investigation(workspace, incident, source_of(workspace, incident), lambda _event: None)


def _grant(run: Investigation) -> Grant:
    target = run.incident.target
    return run.grant.child(Caller.PERSON, namespaces=frozenset(target.own_and_related))


def _open(workspace: Workspace, incident_id: str) -> Incident:
    incident = only_open_incident(workspace, incident_id)
    if incident.state is IncidentState.CLOSED:
        raise UsageError(f"{incident.id} is closed")
    return incident


def known_name(workspace: Workspace, name: str, known: Collection[str], kind: str) -> str:
    if name in known:
        return name
    hint = suggestion(name, known) if known else "it has none"
    raise UsageError(f"{workspace.home / FILE} has no {kind} {name!r}; {hint}")


def _parameters(action: Action, words: Sequence[str]) -> dict[str, Any]:
    """A value is text wherever the schema allows that, and JSON otherwise."""
    parameters: dict[str, Any] = {}
    for word in words:
        name, equals, text = word.partition("=")
        if not equals or name in parameters:
            raise UsageError(f"write each parameter once, as name=value, unlike {word!r}")
        schema = action.input.get("properties", {}).get(name, {})
        definitions = {key: part for key, part in action.input.items() if key in ("$defs", "definitions")}
        try:
            parameters[name] = (
                json.loads(text) if mismatch({"allOf": [schema], **definitions}, text) else text
            )
        except ValueError:
            parameters[name] = text
    return parameters
