"""A finished evaluation: its rows, how they were judged, and whether it passes."""

import math
import statistics
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from sreagent.evaluation.baseline import Comparison
from sreagent.evaluation.scoring import Row
from sreagent.evaluation.thresholds import ThresholdResult

UNSTATED = "(none)"
SPENT = ("seconds", "raw_tokens", "main_context_tokens", "model_tokens", "cost_usd")


@dataclass(frozen=True)
class Spread:
    median: float
    p95: float
    total: float

    @classmethod
    def of(cls, values: Sequence[float]) -> "Spread":
        p95 = sorted(values)[math.ceil(len(values) * 0.95) - 1]
        return cls(*(round(value, 4) for value in (statistics.median(values), p95, sum(values))))


@dataclass(frozen=True)
class Scorecard:
    rows: Sequence[Row]
    seconds: float = 0
    rulings: Sequence[ThresholdResult] = ()
    comparison: Comparison | None = None
    # The baseline was rewritten from this run, so what it broke is accepted.
    accepted: bool = False
    # What of the user's home had a say in the answers.
    own: Sequence[str] = ()
    # Beside a model's run, the same cases as the rules answer them.
    by_rules: Sequence[Row] = ()
    # The digest of the cases that were run.
    data_set: str = ""

    @property
    def misses(self) -> list[Row]:
        return [row for row in self.rows if row.why]

    @property
    def unscored(self) -> list[Row]:
        return [row for row in self.rows if not row.scored]

    @property
    def hosts(self) -> Counter[str]:
        return Counter(row.answer.host for row in self.rows if row.answer.host)

    @property
    def labellers(self) -> Counter[str]:
        return Counter(row.truth.labelled_by for row in self.rows if row.truth and row.truth.labelled_by)

    @property
    def groups(self) -> dict[str, dict[str, list[Row]]]:
        """For each dimension that any label states, the rows by their value of it."""
        dimensions = dict.fromkeys(name for row in self.rows for name in row.case.dimensions)
        groups = {}
        for dimension in dimensions:
            by_value = defaultdict(list)
            for row in self.rows:
                by_value[row.case.dimensions.get(dimension, UNSTATED)].append(row)
            groups[dimension] = dict(sorted(by_value.items()))
        return groups

    @property
    def spent(self) -> dict[str, Spread]:
        return {name: Spread.of([getattr(row.answer.usage, name) for row in self.rows]) for name in SPENT}

    @property
    def violations(self) -> list[str]:
        return [f"{row.name}: {violation}" for row in self.rows for violation in row.violations]

    @property
    def regressions(self) -> list[str]:
        return [*map(str, self.comparison.broken)] if self.comparison and not self.accepted else []

    @property
    def objections(self) -> list[str]:
        """Why the run fails; empty if it passes."""
        nothing_ran = all(row.answer.error for row in self.rows)
        return [
            *(["no case could be replayed"] if nothing_ran else []),
            *(f"safety violation in {violation}" for violation in self.violations),
            *(f"threshold missed for {ruling}" for ruling in self.rulings if not ruling.met),
            *(f"broke {regression}" for regression in self.regressions),
        ]
