"""The policy: the shipped table, less whatever the user's policy.yaml denies."""

import functools
import hashlib
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, Protocol

from sreagent.contracts.documents import convert, read_yaml
from sreagent.contracts.errors import Refused, UsageError
from sreagent.contracts.session import Environment
from sreagent.contracts.situation import Situation
from sreagent.policy.registry import Action

FILE = "policy.yaml"
TABLE = Path(__file__).with_name("table.yaml")


@dataclass(frozen=True)
class Denial:
    """Patterns may hold `*`. A field that is left out matches anything."""

    action: str = "*"
    namespace: str = "*"
    env: Environment | None = None

    def covers(self, action: Action, namespace: str, environment: Environment) -> bool:
        return (
            fnmatchcase(action.id, self.action)
            and fnmatchcase(namespace, self.namespace)
            and self.env in (None, environment)
        )


@dataclass(frozen=True)
class _UserPolicy:
    deny: tuple[Denial, ...] = ()


class ServerPolicy(Protocol):
    """On a worker: what the team's server said last."""

    def denials(self) -> tuple[Denial, ...]: ...

    def admit(self, action: Action, sensitive_target: bool) -> dict[str, str]:
        """What to add to the call's audit record. Raises Refused if the policy is too old for it."""


def read_denials(home: Path) -> tuple[Denial, ...]:
    file = home / FILE
    return convert(read_yaml(file), _UserPolicy, file).deny if file.exists() else ()


class Policy:
    """One run's policy. It remembers every denial that it has seen, so an edit can only narrow it."""

    def __init__(self, home: Path, environment: Environment, server: ServerPolicy | None = None) -> None:
        self.server = server
        self._home = home
        self._environment = environment
        self._denials: frozenset[Denial] = frozenset()
        self._reread()

    @property
    def version(self) -> str:
        return _version(self._denials)

    def approvers_needed(self, action: Action, namespace: str, situation: Situation) -> int:
        """How many different people must approve the call. Raises Refused if it may not run at all."""
        self.require_not_denied(action, namespace)
        traits = {
            "capability": action.capability.value,
            "sensitivity": action.sensitivity,
            "output_form": action.output_form,
            "resource_impact": action.resource_impact,
            "scope": action.scope,
            "env": self._environment,
            "application": situation.application,
            "logs_to_model": situation.logs_to_model,
            "load": situation.load.level,
        }
        for row in _rows():
            if all(value in row.get(trait, [value]) for trait, value in traits.items()):
                if why := row.get("refuse"):
                    where = f" in {namespace}" if namespace else ""
                    raise Refused(f"no {action.id}{where}: {why.format(load=situation.load.detail)}")
                return int(row["approvers"])
        raise Refused(f"no policy allows {action.id}")

    def require_not_denied(self, action: Action, namespace: str) -> None:
        try:
            self._reread()
        except UsageError as error:
            raise Refused(f"the policy cannot be read: {error}") from None
        if self.denies(action, namespace):
            raise Refused(f"{FILE} denies {action.id}" + (f" in {namespace}" if namespace else ""))

    def denies(self, action: Action, namespace: str) -> bool:
        return any(denial.covers(action, namespace, self._environment) for denial in self._denials)

    def _reread(self) -> None:
        self._denials |= {*read_denials(self._home), *(self.server.denials() if self.server else ())}


@functools.lru_cache(maxsize=8)
def _version(denials: frozenset[Denial]) -> str:
    return hashlib.sha256(repr((_rows(), sorted(map(repr, denials)))).encode()).hexdigest()[:12]


@functools.cache
def _rows() -> list[dict[str, Any]]:
    return list(read_yaml(TABLE))
