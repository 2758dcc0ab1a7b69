"""What a check says about one object."""

from dataclasses import field
from datetime import datetime
from enum import StrEnum

from sreagent.contracts.reading import Gap
from sreagent.contracts.record import record
from sreagent.contracts.target import Subject


class Stance(StrEnum):
    # Something is wrong with the subject; the finding does not say why.
    SYMPTOM = "symptom"
    FOR = "for"
    AGAINST = "against"
    # Positive evidence that the subject works.
    HEALTHY = "healthy"
    # Neither for nor against, such as a deploy the timing does not match.
    CONTEXT = "context"


class Strength(StrEnum):
    # Computed from the objects or measured: no node fits, the port is not served.
    DIRECT = "direct"
    # Reported by something else, or merely consistent: an event's message, a log line.
    CORROBORATING = "corroborating"


@record
class Spark:
    """A series thinned out for a sparkline."""

    label: str
    values: tuple[float, ...]
    start: datetime
    end: datetime


@record
class Hop:
    """One workload on the way from the alert to a suspect, before the problem and since."""

    subject: Subject
    # Such as "p95" or "failed". Empty, with no values, where nothing is measured.
    measure: str = ""
    # "ms", or "share" for a value from 0 to 1.
    unit: str = ""
    before: float | None = None
    after: float | None = None


@record
class Finding:
    subject: Subject
    stance: Stance
    # One sentence that an engineer can read out, with the names and numbers in it.
    summary: str
    # An id from knowledge/causes.yaml, for FOR and AGAINST.
    cause: str = ""
    strength: Strength = Strength.DIRECT
    # Real lines from the cluster: an event, a log line, a field and its value.
    proof: tuple[str, ...] = ()
    since: datetime | None = None
    # Objects whose problem follows from this cause, so that they rank below it.
    explains: tuple[Subject, ...] = ()
    # Values that a runbook or workflow needs: kind, container, port, revision.
    facts: dict[str, str] = field(default_factory=dict)
    spark: Spark | None = None
    # The calls that lead from the alert to the subject, outermost first.
    path: tuple[Hop, ...] = ()
    # For each log pattern that it rests on, the lines in equal stretches of time.
    log_counts: tuple[Spark, ...] = ()


@record
class CheckResult:
    check: str
    findings: tuple[Finding, ...]
    gaps: tuple[Gap, ...]
    # False when data that the check cannot do without was missing, so it rules nothing out.
    conclusive: bool
    # Ids of the stored readings that it used.
    based_on: tuple[str, ...] = ()
