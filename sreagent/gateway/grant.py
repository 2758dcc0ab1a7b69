"""What one caller may ask of the gateway. A grant can be narrowed, never widened."""

import math
import secrets
import time
from dataclasses import dataclass, field, replace

from sreagent.policy.registry import Caller


def _run_id() -> str:
    return f"run-{secrets.token_hex(4)}"


@dataclass(frozen=True)
class Grant:
    caller: Caller
    # None leaves the limit to the cluster's own RBAC.
    namespaces: frozenset[str] | None = None
    # On the monotonic clock.
    deadline: float = math.inf
    run_id: str = field(default_factory=_run_id)
    parent_run_id: str = ""

    @property
    def seconds_left(self) -> float:
        return max(0.0, self.deadline - time.monotonic())

    def covers(self, namespace: str) -> bool:
        return not namespace or self.namespaces is None or namespace in self.namespaces

    def child(
        self, caller: Caller, seconds: float = math.inf, namespaces: frozenset[str] | None = None
    ) -> "Grant":
        """A grant for a fork or an agent: no more namespaces and no more time than this one."""
        return replace(
            self,
            caller=caller,
            namespaces=self.namespaces if namespaces is None else frozenset(filter(self.covers, namespaces)),
            deadline=min(self.deadline, time.monotonic() + seconds),
            run_id=_run_id(),
            parent_run_id=self.run_id,
        )
