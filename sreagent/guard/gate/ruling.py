"""What the gate answers."""

from enum import StrEnum
from typing import NamedTuple


class Kind(StrEnum):
    READ = "read"
    DEV_CHANGE = "dev_change"
    BLOCKED = "blocked"


class Ruling(NamedTuple):
    kind: Kind
    reason: str


class Unsafe(Exception):
    """Some part of the command could not be shown to be safe, which settles the whole."""
