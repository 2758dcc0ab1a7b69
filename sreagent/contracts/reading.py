"""What a source returns. Failed, forbidden, truncated and empty are four different results."""

from collections.abc import Iterable
from enum import StrEnum
from typing import Any, Generic, TypeVar

from sreagent.contracts.record import record

T = TypeVar("T")

KubeObject = dict[str, Any]

# Starts the reason for a gap that is left on purpose, which makes no triage partial.
OFF_THE_PATH = "off the alert's path"


class Completeness(StrEnum):
    COMPLETE = "complete"
    # A value came back, but something is missing from it.
    PARTIAL = "partial"
    NOT_RECORDED = "not recorded"
    NOT_REPLAYABLE = "not replayable"
    NOT_CONFIGURED = "not configured"
    FORBIDDEN = "forbidden"
    DENIED = "denied by policy"
    TIMEOUT = "timed out"
    FAILED = "failed"


@record
class Reading(Generic[T]):
    value: T | None
    completeness: Completeness = Completeness.COMPLETE
    reason: str = ""
    # Set by the gateway once the reading is stored.
    evidence_id: str = ""


def missing(completeness: Completeness, reason: str = "") -> Reading[Any]:
    return Reading(None, completeness, reason)


@record
class Gap:
    """Something that could not be seen."""

    what: str
    why: str
    # A read command that would show it.
    command: str = ""

    @property
    def may_pass(self) -> bool:
        """Whether a read failed, or broke off, so that reading again could close it."""
        return self.why.startswith((Completeness.FAILED, Completeness.TIMEOUT)) or ", then: " in self.why

    def __str__(self) -> str:
        return f"{self.what}: {self.why}" + (f" (try: {self.command})" if self.command else "")


# Exporters write the largest float for "no limit", and sums of it overflow.
_LARGEST_VALUE = 1e100
_LATEST_TIME = 1e11


@record
class Series:
    labels: dict[str, str]
    # Unix seconds and value, oldest first. Never NaN or infinite.
    points: tuple[tuple[float, float], ...]

    @classmethod
    def tidied(cls, labels: dict[str, str], points: Iterable[tuple[float, float]]) -> "Series":
        """In order, one value for each time, and without those that no measure or clock gives."""
        usable = {at: value for at, value in points if abs(value) < _LARGEST_VALUE and 0 <= at < _LATEST_TIME}
        return cls(labels, tuple(sorted(usable.items())))


@record
class LogStream:
    labels: dict[str, str]
    # One entry a line, oldest first, each starting with its RFC 3339 time.
    text: str


@record
class Silence:
    matchers: str
    ends_at: str
    created_by: str
    comment: str


@record
class HelmRevision:
    release: str
    revision: int
    updated: str
    status: str
    chart: str
    app_version: str
    description: str
