"""How a read fails: raised inside a source, handed out as a Reading, and remembered if the source is down."""

import time
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

from sreagent.contracts.errors import SreagentError, UsageError
from sreagent.contracts.reading import Completeness, Reading, missing
from sreagent.contracts.text import one_line
from sreagent.policy.redaction import redact_text

T = TypeVar("T")
P = ParamSpec("P")

MAX_REASON = 300
OUTAGE_SECONDS = 60


class SourceError(SreagentError):
    def __init__(self, reason: str, completeness: Completeness = Completeness.FAILED) -> None:
        super().__init__(one_line(redact_text(reason[: 10 * MAX_REASON]), MAX_REASON))
        self.completeness = completeness


class NotFound(SourceError):
    """The server answered 404."""


def reported(read: Callable[P, Reading[T]]) -> Callable[P, Reading[T]]:
    """Turns a read that raises into one that says in its Reading what went wrong."""

    @wraps(read)
    def reporting(*arguments: P.args, **options: P.kwargs) -> Reading[T]:
        try:
            return read(*arguments, **options)
        except SourceError as error:
            return missing(error.completeness, str(error))
        except UsageError as error:
            return missing(Completeness.FAILED, one_line(str(error), MAX_REASON))

    return reporting


def reading(value: T, *shortfalls: str) -> Reading[T]:
    """Partial if there is any shortfall to tell of."""
    reason = one_line("; ".join(dict.fromkeys(filter(None, shortfalls))), MAX_REASON)
    return Reading(value, Completeness.PARTIAL if reason else Completeness.COMPLETE, reason)


class Breaker:
    """Once a source is known to be down, further reads fail at once instead of waiting for it again."""

    def __init__(self) -> None:
        self._outage: tuple[float, SourceError] | None = None

    def check(self) -> None:
        if self._outage:
            since, error = self._outage
            if time.monotonic() - since < OUTAGE_SECONDS:
                raise SourceError(str(error), error.completeness)

    def trip(self, error: SourceError) -> SourceError:
        self._outage = (time.monotonic(), error)
        return error
