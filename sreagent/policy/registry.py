"""The action registry: everything that can be called, with its class and risk. Nothing else can."""

import functools
from dataclasses import dataclass, field
from enum import Enum, StrEnum
from pathlib import Path
from typing import Any

import msgspec

from sreagent.contracts.documents import read_yaml
from sreagent.contracts.session import Phase

ACTIONS = Path(__file__).with_name("actions")
TOOL_SERVER = "sre"


class CapabilityClass(Enum):
    """Kinds of action, not levels: a plain Enum, so that comparing two is a TypeError."""

    READ = "L0"
    DIAGNOSTIC = "L1"
    BOUNDED_CHANGE = "L2"
    UNRECOVERABLE_CHANGE = "L3"


class Caller(StrEnum):
    CHECK = "check"
    # The main agent, and the agents that it forks.
    AGENT = "agent"
    FORK = "fork"
    PERSON = "person"

    @property
    def is_model(self) -> bool:
        return self in (Caller.AGENT, Caller.FORK)


@dataclass(frozen=True)
class Action:
    id: str
    description: str
    capability: CapabilityClass
    sensitivity: str
    output_form: str
    resource_impact: str
    scope: str
    phase: Phase
    callers: frozenset[Caller]
    input: dict[str, Any]
    output: dict[str, Any]
    limits: dict[str, int] = field(default_factory=dict)
    recovery: str = ""
    version: int = 1

    @property
    def tool(self) -> str:
        """Its name as a model's tool, less the server's prefix."""
        return self.id.replace(".", "_")


@functools.cache
def registry_entries() -> list[dict[str, Any]]:
    return [entry for path in sorted(ACTIONS.glob("*.yaml")) for entry in read_yaml(path)["actions"]]


@functools.cache
def load_registry() -> dict[str, Action]:
    return {action.id: action for action in msgspec.convert(registry_entries(), list[Action])}
