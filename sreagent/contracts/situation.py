"""What the policy is told beside the action: whose the target is, how loaded, and who gets the result."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum


class Sensitivity(StrEnum):
    """An application's, as the service catalog gives it."""

    NORMAL = "normal"
    SENSITIVE = "sensitive"
    RESTRICTED = "restricted"


class LoadLevel(StrEnum):
    NORMAL = "normal"
    NEAR_LIMIT = "near-limit"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class Load:
    level: LoadLevel
    # What was measured, or why nothing could be.
    detail: str = ""


UNMEASURED = Load(LoadLevel.UNKNOWN, "its load was not measured")


@dataclass(frozen=True)
class Situation:
    application: Sensitivity = Sensitivity.NORMAL
    # Whether a model would get log lines or traces.
    logs_to_model: bool = False
    load: Load = UNMEASURED


def restricted_in(levels: Mapping[str, Sensitivity]) -> list[str]:
    return sorted(name for name, level in levels.items() if level is Sensitivity.RESTRICTED)
