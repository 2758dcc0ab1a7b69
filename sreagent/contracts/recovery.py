"""What must hold for one incident to be over, and what was found when someone looked."""

from datetime import datetime
from enum import StrEnum

from sreagent.contracts.record import record
from sreagent.contracts.target import Subject


class CriterionKind(StrEnum):
    ALERT = "alert"
    # The check that found the cause no longer does.
    CAUSE = "cause"
    LOG = "log"
    SIGNAL = "signal"
    PODS = "pods"
    NODE = "node"


@record
class RecoveryCriterion:
    kind: CriterionKind
    text: str
    subject: Subject | None = None
    # By kind: the alert's name, the check, the log line, the signal, or the workload's kind.
    detail: str = ""
    # What the triage saw. Empty if it saw nothing wrong here; then holding does not show a recovery.
    before: str = ""
    # The id of the finding that it comes from.
    evidence: str = ""
    # The most that a signal may be, or the milliseconds from which a log line counts.
    limit: float = 0.0
    cause: str = ""


@record
class CriterionResult:
    criterion: RecoveryCriterion
    # None if it could not be checked.
    holds: bool | None
    now: str
    # There is nothing to check it with, such as no Prometheus. A source that fails is another matter.
    skipped: bool = False


@record
class LaterChange:
    at: datetime
    subject: Subject
    text: str
    diff: tuple[str, ...] = ()


class RecoveryState(StrEnum):
    RECOVERED = "recovered"
    NOT_RECOVERED = "not_recovered"
    UNKNOWN = "unknown"


@record
class Recovery:
    at: datetime
    results: tuple[CriterionResult, ...]
    # Since the triage began, oldest first.
    changes: tuple[LaterChange, ...] = ()
    # The first of an unbroken run of checks that passed.
    since: datetime | None = None

    @property
    def state(self) -> RecoveryState:
        checked = [result for result in self.results if not result.skipped]
        if any(result.holds is False for result in checked):
            return RecoveryState.NOT_RECOVERED
        shown = all(result.holds for result in checked) and any(result.criterion.before for result in checked)
        return RecoveryState.RECOVERED if shown else RecoveryState.UNKNOWN

    @property
    def has_nothing_to_check(self) -> bool:
        """Looking again would not help."""
        return self.state is RecoveryState.UNKNOWN and all(result.holds for result in self.results)

    @property
    def headline(self) -> str:
        holding = sum(bool(result.holds) for result in self.results)
        opening = {
            RecoveryState.RECOVERED: "Recovered",
            RecoveryState.NOT_RECOVERED: "Not recovered",
            RecoveryState.UNKNOWN: "Recovery cannot be shown",
        }[self.state]
        unchecked = sum(result.holds is None for result in self.results)
        rest = f", {unchecked} could not be checked" if unchecked else ""
        if self.has_nothing_to_check:
            return f"{opening}: the triage saw nothing wrong that can be checked again"
        return f"{opening}: {holding} of {len(self.results)} criteria hold{rest}"
