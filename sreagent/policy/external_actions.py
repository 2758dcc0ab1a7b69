"""The user's `actions.yaml`: outside tools and remote agents, as entries of the action registry.

It is read afresh for every call, and only when something outside is asked for, so a mistake in it
stops nothing else. What a server says about its own tools is never an input here.
"""

import json
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec

from sreagent.contracts.documents import convert, field_name, read_yaml, suggestion
from sreagent.contracts.errors import UsageError
from sreagent.policy.registry import ACTIONS, Action, load_registry

FILE = "actions.yaml"
AGENT_PREFIX = "agent."
MAX_CHARACTERS = 1_000_000

_BINDING = ("server", "tool", "schema_digest")
_TERMS = ("description", "capability", "phase", "namespaces", "seconds")
_CLASSES = ("capability", "phase")


@dataclass(frozen=True)
class Binding:
    """The tool that an entry stands for, and the input schema that it had when a person looked at it."""

    server: str
    tool: str
    schema_digest: str


@dataclass(frozen=True)
class AgentLimits:
    """What a remote agent may be asked."""

    description: str
    capability: str
    # It may well talk about deploys, which phase A must not hear of.
    phase: str = "B"
    # Empty for any namespace of the incident.
    namespaces: tuple[str, ...] = ()
    seconds: int = 120


@dataclass(frozen=True)
class ExternalActions:
    actions: dict[str, Action] = field(default_factory=dict)
    # Both by action id.
    bindings: dict[str, Binding] = field(default_factory=dict)
    terms: dict[str, AgentLimits] = field(default_factory=dict)
    # How to reach each, as written: servers by name, agents by action id.
    connections: dict[str, dict[str, Any]] = field(default_factory=dict)


def agent_action(name: str) -> str:
    return AGENT_PREFIX + field_name(name).removeprefix(AGENT_PREFIX)


def read_external_actions(home: Path) -> ExternalActions:
    path, found = home / FILE, ExternalActions()
    if not (path.exists() or path.is_symlink()):
        return found
    parts = _pairs(read_yaml(path), str(path))
    if unknown := parts.keys() - (known := {"servers", "actions", "agents", "shared"}):
        raise UsageError(f"{path}: unknown key {min(unknown)}; {suggestion(min(unknown), known)}")
    for name, fields in _pairs(parts.get("servers"), f"{path}: servers", names=True).items():
        if "." in name:
            raise UsageError(f"{path}: a server's name has no dot, unlike {name!r}")
        found.connections[name] = _pairs(fields, f"{path}: servers.{name}")
    if not isinstance(entries := parts.get("actions", []), list):
        raise UsageError(f"{path}: actions must be a list")
    for number, entry in enumerate(entries, start=1):
        _add_tool(found, _pairs(entry, f"{path}: action {number}"), path)
    for name, fields in _pairs(parts.get("agents"), f"{path}: agents", names=True).items():
        _add_agent(found, name, _pairs(fields, f"{path}: agents.{name}"), f"{path}: agents.{name}")
    return found


def named_files(home: Path, keys: Iterable[str]) -> list[str]:
    """The existing files that connections name under these keys, for the hooks to protect."""
    try:
        parts = _pairs(read_yaml(home / FILE), FILE)
        peers = [peer for part in ("servers", "agents") for peer in _pairs(parts.get(part), FILE).values()]
        values = [_pairs(peer, FILE).get(key, []) for peer in peers for key in keys]
    except UsageError:
        return []
    words = (
        str(word)
        for value in values
        for word in (value if isinstance(value, list) else [value, *str(value).split()])
    )
    return [word for word in words if os.path.isfile(os.path.expanduser(word))]  # noqa: PTH111, PTH113


def _add_tool(found: ExternalActions, entry: dict[str, Any], path: Path) -> None:
    origin = f"{path}: action {entry.get('id', 'with no id')}"
    binding = convert({key: entry.pop(key, None) for key in _BINDING}, Binding, origin)
    if binding.server not in found.connections:
        raise UsageError(f"{origin}: {binding.server!r} is not among the servers")
    action = _registered(found, entry, origin)
    family = action.id.partition(".")[0] + "."
    if any(taken.startswith(family) for taken in (AGENT_PREFIX, *load_registry())):
        raise UsageError(f"{origin}: ids that start with {family!r} are sreagent's own")
    if action.output["type"] not in ("string", "object"):
        raise UsageError(f"{origin}: output.type is string for its text, or object for its structured result")
    if not 0 < action.limits.get("characters", 0) <= MAX_CHARACTERS:
        raise UsageError(f"{origin}: limits needs characters, at most {MAX_CHARACTERS}")
    found.bindings[action.id] = binding


def _add_agent(found: ExternalActions, name: str, fields: dict[str, Any], origin: str) -> None:
    terms = convert({key: fields.pop(key, None) for key in _TERMS}, AgentLimits, origin)
    properties = {
        "question": {"type": "string", "maxLength": 1500, "pattern": r"\S"},
        "namespace": {"type": "string", "maxLength": 63, "pattern": r"^[a-z0-9][a-z0-9-]*(?![\s\S])"}
        | ({"enum": list(terms.namespaces)} if terms.namespaces else {}),
    }
    entry = {
        "id": agent_action(name),
        "description": terms.description,
        "capability": terms.capability,
        "sensitivity": "sensitive",
        "output_form": "summary",
        "resource_impact": "medium",
        "scope": "batch",
        "phase": terms.phase,
        # A fork does not delegate further.
        "callers": ["agent", "person"],
        "input": {
            "type": "object",
            "additionalProperties": False,
            "required": list(properties),
            "properties": properties,
        },
        "output": {"type": "string"},
        "limits": {"characters": 100_000, "seconds": terms.seconds},
    }
    action = _registered(found, entry, origin)
    found.terms[action.id], found.connections[action.id] = terms, fields


def _registered(found: ExternalActions, entry: dict[str, Any], origin: str) -> Action:
    entry |= {key: str(entry[key]).upper() for key in _CLASSES if key in entry}
    if mistake := next(_mistakes(entry), None):
        raise UsageError(f"{origin}: {mistake}")
    action = msgspec.convert(entry, Action)
    if found.actions.setdefault(action.id, action) is not action:
        raise UsageError(f"{origin}: {action.id} is registered twice")
    return action


def _mistakes(entry: dict[str, Any]) -> Iterator[str]:
    from jsonschema import Draft202012Validator
    from jsonschema.exceptions import best_match

    if entry.get("capability", "L0") != "L0":
        yield "capability must be L0: only reads go outside, and a change takes a workflow and its approval"
    schema = json.loads(ACTIONS.with_name("action.schema.json").read_bytes())
    schema["properties"]["input"]["allOf"] = schema["properties"]["output"]["allOf"] = [
        {"$ref": Draft202012Validator.META_SCHEMA["$id"]}
    ]
    if error := best_match(Draft202012Validator(schema).iter_errors(entry)):
        yield f"{error.json_path.removeprefix('$').removeprefix('.')} {error.message}".strip()
    # The validator would fetch whatever such a reference names.
    if re.search(r'"\$(?:dynamicRef|ref|id)": "(?!#)', json.dumps(entry, default=str)):
        yield "a schema may refer only to its own parts, with #"


def _pairs(data: Any, origin: str, *, names: bool = False) -> dict[str, Any]:
    """Keys in any letter case, unless they are names; an empty field counts as left out."""
    if not isinstance(data, dict | None):
        raise UsageError(f"{origin} must be `key: value` pairs")
    if names:
        return {str(key): value for key, value in (data or {}).items()}
    return {field_name(key): value for key, value in (data or {}).items() if value not in (None, "")}
