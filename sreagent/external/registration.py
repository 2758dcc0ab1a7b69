"""Looks at outside servers and agents, so that a person can register their tools and check the entries."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import yaml

from sreagent.contracts.errors import SreagentError
from sreagent.external.commands import known_name
from sreagent.external.gateway import mcp_server, remote_agent
from sreagent.policy.external_actions import ExternalActions, read_external_actions
from sreagent.policy.identity import system_identity
from sreagent.workspace import Workspace

if TYPE_CHECKING:
    from sreagent.external.mcp_client import OfferedTool

_PROSE = ("description", "title", "examples", "$comment")
_NAMED_SCHEMAS = ("properties", "$defs", "definitions", "patternProperties")
_REACH_SECONDS = 10


def check(workspace: Workspace) -> Iterator[tuple[str, str]]:
    """Each entry's id, and why it cannot be called; empty if it can."""
    outside = read_external_actions(workspace.home)
    offers: dict[str, dict[str, OfferedTool]] = {}
    for action_id in outside.actions:
        try:
            if binding := outside.bindings.get(action_id):
                if binding.server not in offers:
                    offers[binding.server] = _offers(workspace, outside, binding.server)
                from sreagent.external.mcp_client import change_in

                change = change_in(offers[binding.server], binding.tool, binding.schema_digest)
                yield action_id, change and f"{binding.server} {change}"
            else:
                _note_contact(workspace, action_id)
                remote_agent(outside, action_id).reach(_REACH_SECONDS)
                yield action_id, ""
        except SreagentError as error:
            yield action_id, str(error)


def discover(workspace: Workspace, server: str) -> dict[str, "OfferedTool"]:
    outside = read_external_actions(workspace.home)
    servers = outside.connections.keys() - outside.terms.keys()
    return _offers(workspace, outside, known_name(workspace, server, servers, "server"))


def draft_entry(server: str, offer: "OfferedTool") -> str:
    """It is not valid until a person has filled in what the server's word cannot settle."""
    family = re.sub(r"[^a-z0-9]", "", server.lower())
    entry = {
        "id": f"{family}.{re.sub(r'[^a-z0-9]+', '_', offer.name.lower()).strip('_')}",
        "server": server,
        "tool": offer.name,
        "schema_digest": offer.digest,
        "description": "",
        "capability": "",
        "sensitivity": "sensitive",
        "output_form": "excerpt",
        "resource_impact": "low",
        "scope": "object",
        "phase": "B",
        "callers": ["agent", "fork", "person"],
        "input": _without_prose(offer.input_schema) | {"type": "object", "additionalProperties": False},
        "output": {"type": "string"},
        "limits": {"characters": 100_000},
    }
    text = yaml.safe_dump([entry], sort_keys=False, default_flow_style=None)
    text = text.replace("description: ''", "description:  # yours, for the model to read", 1)
    return text.replace("capability: ''", "capability:  # L0, once you know that it only reads", 1)


def _without_prose(schema: Any, names: bool = False) -> Any:
    """A server's words would reach the model as if they were ours."""
    if isinstance(schema, list):
        return [_without_prose(inner) for inner in schema]
    if not isinstance(schema, dict):
        return schema
    return {
        key: _without_prose(inner, not names and key in _NAMED_SCHEMAS)
        for key, inner in schema.items()
        if names or key not in _PROSE
    }


def _offers(workspace: Workspace, outside: ExternalActions, server: str) -> dict[str, "OfferedTool"]:
    _note_contact(workspace, server)
    return mcp_server(outside, server).offers()


def _note_contact(workspace: Workspace, peer: str) -> None:
    if revoked := workspace.revocations.covering(peer):
        raise SreagentError(f"{revoked.by} revoked {revoked.scope} at {revoked.at}")
    workspace.audit.append("outside.inspected", by=system_identity(), peer=peer)
