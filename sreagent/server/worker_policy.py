"""The server's policy as a worker holds it, and what a job may still do as it grows old."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import msgspec

from sreagent.contracts.errors import Refused, SreagentError
from sreagent.paths import write_private
from sreagent.policy.registry import Action, CapabilityClass
from sreagent.policy.table import Denial
from sreagent.store.database import Database
from sreagent.store.revocations import Revocation, Revocations

# Both count from when the worker asked, on its own clock, so no two clocks need to agree.
POLICY_SECONDS = 60
LOW_RISK_SECONDS = 300
EXPIRED = f"this worker has had no policy from the server for over {POLICY_SECONDS} s"

Clock = Callable[[], float]


def uptime() -> float:
    """The same in every process. It cannot be set back, and runs on while the machine is suspended."""
    return time.clock_gettime(getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC))


@dataclass(frozen=True)
class TeamPolicy:
    revocations: tuple[Revocation, ...] = ()
    denials: tuple[Denial, ...] = ()
    # The digests of the releases that are not withdrawn.
    packs: frozenset[str] = frozenset()
    # Why nothing may be read, such as a policy.yaml that does not parse.
    fault: str = ""


class HeldPolicy:
    """A file, which the worker writes and each of its jobs reads before every call."""

    def __init__(self, path: Path, clock: Clock = uptime) -> None:
        self.path, self.clock = path, clock
        # Why a call ran on the cached policy, or was refused for want of one; empty if none was.
        self.degraded = ""

    def renew(self, policy: TeamPolicy, asked_at: float) -> None:
        write_private(self.path, msgspec.json.encode((policy, asked_at)).decode())

    def read(self) -> tuple[TeamPolicy, float]:
        """With its age in seconds."""
        try:
            policy, asked_at = msgspec.json.decode(self.path.read_bytes(), type=tuple[TeamPolicy, float])
        except (OSError, msgspec.DecodeError):
            raise SreagentError(f"the worker's copy of the policy, {self.path}, cannot be read") from None
        return policy, self.clock() - asked_at

    def denials(self) -> tuple[Denial, ...]:
        return self.read()[0].denials

    def admit(self, action: Action, sensitive_target: bool) -> dict[str, str]:
        policy, age = self.read()
        if policy.fault:
            self.degraded = f"on the server, {policy.fault}"
            raise Refused(self.degraded)
        if age <= POLICY_SECONDS:
            return {}
        self.degraded = EXPIRED
        traits = (action.capability, action.sensitivity, action.output_form)
        if (
            age > LOW_RISK_SECONDS
            or sensitive_target
            or traits != (CapabilityClass.READ, "normal", "summary")
        ):
            raise Refused(EXPIRED)
        return {"degraded": "cached policy"}


class WorkerRevocations(Revocations):
    """A job's own, and those that the server or this machine has added since it began."""

    def __init__(self, db: Database, held: HeldPolicy, machine: Revocations) -> None:
        super().__init__(db)
        self._held, self._machine = held, machine

    def all(self) -> list[Revocation]:
        return [*super().all(), *self._held.read()[0].revocations, *self._machine.all()]
