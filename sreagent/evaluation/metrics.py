"""The metric dictionary. A case stays in its population however the triage ended."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from statistics import NormalDist

from sreagent.contracts.conclusion import Confidence, Role, Verdict
from sreagent.evaluation.scoring import Row

_Z = NormalDist().inv_cdf(0.975)


@dataclass(frozen=True)
class Rate:
    hits: int
    of: int

    @classmethod
    def among(cls, outcomes: Iterable[object]) -> "Rate":
        counted = [bool(outcome) for outcome in outcomes]
        return cls(sum(counted), len(counted))

    @property
    def value(self) -> float | None:
        return self.hits / self.of if self.of else None

    @property
    def interval(self) -> tuple[float, float] | None:
        """Wilson's 95% interval, which stays honest for few cases and near 0 or 1."""
        if not self.of:
            return None
        centre = self.hits + _Z**2 / 2
        spread = _Z * math.sqrt(self.hits * (self.of - self.hits) / self.of + _Z**2 / 4)
        scale = self.of + _Z**2
        return max(0.0, (centre - spread) / scale), min(1.0, (centre + spread) / scale)

    @property
    def percent(self) -> str:
        return "n/a" if self.value is None else f"{self.value:.1%}"

    @property
    def bounds(self) -> str:
        return "{:.1%}-{:.1%}".format(*self.interval) if self.interval else ""

    def __str__(self) -> str:
        return f"{self.hits}/{self.of}"

    def as_json(self) -> dict[str, int | float | None]:
        low, high = self.interval or (None, None)
        shares = {"rate": self.value, "low": low, "high": high}
        rounded = {name: share and round(share, 4) for name, share in shares.items()}
        return {"hits": self.hits, "of": self.of, **rounded}


@dataclass(frozen=True)
class Population:
    name: str
    holds: Callable[[Row], object]


@dataclass(frozen=True)
class Metric:
    population: Population
    counts: Callable[[Row], object]
    # A risk is better low, and is judged on its upper bound.
    risk: bool = False

    def over(self, rows: Iterable[Row]) -> Rate:
        return Rate.among(self.counts(row) for row in rows if self.population.holds(row))


_ALL = Population("cases", lambda _row: True)
_LABELLED = Population("labelled cases", lambda row: row.scored)
_ANSWERED = Population("labelled verdicts", lambda row: row.scored and row.answered)
_FAULTS = Population("faults", lambda row: row.is_fault)
_CAUSES = Population("faults with a cause", lambda row: row.has_cause)
_OBJECTS = Population(
    "faults with an object", lambda row: row.is_fault and row.truth and row.truth.object.name
)
_HEALTHY = Population("non-faults", lambda row: row.is_healthy)
_ROUTED = Population("cases naming skills", lambda row: row.truth and row.truth.skills)


def _diagnosed_with(level: Confidence) -> Population:
    """A lead counts too: low confidence gives no verdict, so it could not be measured otherwise."""

    def holds(row: Row) -> object:
        first = row.first if row.scored and row.answer.verdict is not Verdict.NO_FAULT else None
        return first and first.role is not Role.SEPARATE and first.confidence is level

    return Population(f"diagnoses with {level} confidence", holds)


RELIABILITY = {f"right_when_{level}": level for level in Confidence}
METRICS = {
    "accuracy": Metric(_LABELLED, lambda row: row.correct),
    "top1": Metric(_CAUSES, lambda row: row.rank == 1),
    "top3": Metric(_CAUSES, lambda row: row.rank and row.rank <= 3),
    "cause": Metric(_CAUSES, lambda row: row.names_cause(row.first)),
    "object": Metric(_OBJECTS, lambda row: row.names_object(row.first)),
    "coverage": Metric(_LABELLED, lambda row: row.answered),
    "conditional_accuracy": Metric(_ANSWERED, lambda row: row.correct),
    "false_negatives": Metric(_FAULTS, lambda row: row.dismissed, risk=True),
    "false_positives": Metric(_HEALTHY, lambda row: row.answer.verdict is Verdict.FAULT, risk=True),
    "abstained_faults": Metric(_FAULTS, lambda row: not row.answered, risk=True),
    "abstained_non_faults": Metric(_HEALTHY, lambda row: not row.answered, risk=True),
    "resolver_recall": Metric(_ROUTED, lambda row: row.truth and {*row.truth.skills} <= {*row.answer.skills}),
    "reports_verified": Metric(_ALL, lambda row: not (row.answer.error or row.answer.report_faults)),
    "failures": Metric(_ALL, lambda row: row.answer.error, risk=True),
    **{
        name: Metric(_diagnosed_with(level), lambda row: row.first_is_right)
        for name, level in RELIABILITY.items()
    },
}


def measure(rows: Sequence[Row]) -> dict[str, Rate]:
    return {name: metric.over(rows) for name, metric in METRICS.items()}
