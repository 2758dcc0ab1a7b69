"""A sync is one exchange: a worker reports its audit records, and the server answers with the policy."""

from dataclasses import dataclass
from typing import TypeVar

import msgspec

from sreagent.contracts.errors import Refused
from sreagent.server.signing import Purpose, verified
from sreagent.server.worker_policy import TeamPolicy

T = TypeVar("T")


@dataclass(frozen=True)
class Report:
    worker: str
    # Makes each report unlike any other, so that no earlier answer fits it.
    nonce: str
    # The hash of the record that `lines` follow; empty at the start of the log.
    after: str = ""
    lines: tuple[bytes, ...] = ()


@dataclass(frozen=True)
class Answer:
    # The digest of the signed report.
    to: str
    policy: TeamPolicy
    # The hash of the worker's last record that the server has. None if the two share one log.
    collected: str | None


def opened(purpose: Purpose, signed: bytes, kind: type[T]) -> tuple[T, str]:
    """With the key that signed it."""
    message, key = verified(purpose, signed)
    try:
        return msgspec.msgpack.decode(message, type=kind), key
    except msgspec.DecodeError as error:
        raise Refused(f"the {purpose.name.lower()} cannot be read: {error}") from None
