"""Carries out the user's own registry entries, by the same way through the gateway as any read."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sreagent.config import endpoint_mistakes
from sreagent.contracts.delegation import PARTING_SECONDS
from sreagent.contracts.documents import convert
from sreagent.contracts.errors import UsageError, require_extra
from sreagent.contracts.reading import Reading
from sreagent.contracts.target import Target
from sreagent.external.peers import Peer
from sreagent.gateway.executors import ReadCall
from sreagent.gateway.grant import Grant
from sreagent.gateway.reads import Gateway
from sreagent.gateway.schemas import mismatch
from sreagent.gateway.scrub import scrub
from sreagent.policy.external_actions import FILE, ExternalActions
from sreagent.policy.registry import Action
from sreagent.sources.errors import SourceError, reading, reported
from sreagent.store.delegations import Delegations

if TYPE_CHECKING:
    from sreagent.external.a2a_client import RemoteAgent
    from sreagent.external.delegation import Delegator
    from sreagent.external.mcp_client import McpServer


def peer_of(outside: ExternalActions, name: str) -> Peer:
    """`name` is a server's, or an agent's action id."""
    origin = f"{FILE}: {name}"
    peer = convert(outside.connections[name], Peer, origin)
    if peer.command and (peer.url or name in outside.terms):
        raise UsageError(f"{origin} takes a url, or for an MCP server a command, and never both")
    if peer.command and not Path(peer.command[0]).expanduser().is_absolute() and _is_a_path(peer.command[0]):
        raise UsageError(f"{origin}.command needs a program on PATH, or its whole path")
    addressed = replace(peer, url="http://localhost") if peer.command else peer
    if mistake := next(endpoint_mistakes(addressed, name), None):
        raise UsageError(f"{origin}{mistake}")
    return peer


def _is_a_path(command: str) -> bool:
    return "/" in command.partition(" ")[0]


def mcp_server(outside: ExternalActions, name: str) -> "McpServer":
    require_extra("mcp", "mcp.client.client", "calling an MCP server")
    from sreagent.external.mcp_client import McpServer

    return McpServer(name, peer_of(outside, name))


def remote_agent(outside: ExternalActions, action_id: str) -> "RemoteAgent":
    require_extra("a2a", "a2a", "delegating to a remote agent")
    from sreagent.external.a2a_client import RemoteAgent

    return RemoteAgent(action_id, peer_of(outside, action_id))


@dataclass(frozen=True)
class ExternalGateway:
    inner: Gateway
    outside: ExternalActions
    delegations: Delegations
    target: Target
    is_closed: Callable[[], bool]

    def read(self, action_id: str, parameters: Mapping[str, Any], grant: Grant) -> Reading[Any]:
        executors = {
            action.id: partial(reported(self._fetch), action, grant)
            for action in self.outside.actions.values()
        }
        return replace(self.gateway, executors=executors).read(action_id, parameters, grant)

    @property
    def gateway(self) -> Gateway:
        return replace(self.inner, authority=replace(self.inner.authority, outside=self.outside.actions))

    def delegator(self, action: Action) -> "Delegator":
        agent, authority = remote_agent(self.outside, action.id), self.gateway.authority
        from sreagent.external.delegation import Delegator

        def halt() -> str:
            if revoked := authority.revocations.covering(authority.incident_id, action.id):
                return f"{revoked.by} revoked {revoked.scope}"
            return "the incident is closed" if self.is_closed() else ""

        return Delegator(action, agent, authority, self.delegations, self.target, halt)

    def _fetch(self, action: Action, grant: Grant, call: ReadCall) -> Reading[Any]:
        if self.is_closed():
            raise SourceError("the incident is closed")
        if action.id in self.outside.terms:
            seconds = min(action.limits["seconds"], max(0, grant.seconds_left - PARTING_SECONDS))
            return _head(self.delegator(action).ask(call["question"], call["namespace"], seconds), action)
        binding = self.outside.bindings[action.id]
        server = mcp_server(self.outside, binding.server)
        answer = server.call(binding.tool, binding.schema_digest, dict(call.parameters), grant.seconds_left)
        if self.is_closed():
            raise SourceError("the incident was closed before the answer came")
        value = scrub(
            answer.text if action.output["type"] == "string" else answer.structured, self.gateway.secrets
        )
        if problem := mismatch(action.output, value):
            raise SourceError(f"the answer of {binding.tool} does not fit the registered output: {problem}")
        if isinstance(value, str):
            return _head(value, action)
        if len(json.dumps(value, ensure_ascii=False)) > (limit := action.limits["characters"]):
            raise SourceError(f"the answer of {binding.tool} has more than {limit} characters")
        return Reading(value)


def _head(text: str, action: Action) -> Reading[str]:
    """The text is redacted already, as a cut could leave half a secret that no pattern knows."""
    limit = action.limits["characters"]
    return reading(text[:limit], f"only the first {limit} characters were kept" if len(text) > limit else "")
