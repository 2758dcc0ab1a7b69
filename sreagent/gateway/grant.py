"""What one caller may ask of the gateway. A grant can be narrowed, never widened."""

import math
import secrets
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from sreagent.policy.registry import Caller


def _run_id() -> str:
    return f"run-{secrets.token_hex(4)}"


@dataclass(frozen=True)
class PackIdentity:
    """Who a pack's calls are made as, and all that it may call."""

    name: str
    actions: frozenset[str]
    # Why it may call nothing any more; empty while it serves. Asked before every call.
    withdrawn: Callable[[], str]


@dataclass(frozen=True)
class Grant:
    caller: Caller
    # None leaves the limit to the cluster's own RBAC.
    namespaces: frozenset[str] | None = None
    # On the monotonic clock.
    deadline: float = math.inf
    run_id: str = field(default_factory=_run_id)
    parent_run_id: str = ""
    # With a service catalog: why a namespace is closed at this moment; empty if it is open.
    fence: Callable[[str], str] | None = None
    pack: PackIdentity | None = None

    @property
    def seconds_left(self) -> float:
        return max(0.0, self.deadline - time.monotonic())

    def covers(self, namespace: str) -> bool:
        return not self.why_closed(namespace)

    def why_closed(self, namespace: str) -> str:
        if namespace and self.fence and (why := self.fence(namespace)):
            return why
        listed = not namespace or self.namespaces is None or namespace in self.namespaces
        return "" if listed else f"namespace {namespace} is outside this incident's scope"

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
