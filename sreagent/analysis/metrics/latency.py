"""Each workload's latency, before and since the alert."""

from contextlib import suppress
from dataclasses import dataclass
from statistics import fmean

from sreagent.analysis.findings import millis
from sreagent.analysis.metrics.rise import Rise, rise_or_burst
from sreagent.analysis.metrics.series import spark
from sreagent.analysis.metrics.signals import against_yesterday, by_workload, optional
from sreagent.analysis.network.services import workload_of
from sreagent.analysis.view import MissingData, View
from sreagent.contracts.finding import Spark
from sreagent.contracts.target import Subject

PERCENTILES = ("p50", "p90", "p95")


@dataclass(frozen=True, eq=False)
class Latency:
    """Of a workload's requests, or of one part of them that traces show."""

    # Every percentile that is measured, and those of them that have risen enough to count.
    measured: dict[str, Rise]
    slowed: dict[str, Rise]

    @property
    def median_added(self) -> float:
        middle = self.slowed.get("p50") or self.slowed.get("mean")
        return middle.added if middle else 0.0

    @property
    def added(self) -> float:
        return max((rise.added for rise in self.slowed.values()), default=0.0)

    @property
    def usual(self) -> float:
        return fmean(rise.baseline for rise in self.measured.values())

    @property
    def chance(self) -> float:
        """Each percentile is one more try, unless it agrees (Simes's method)."""
        chances = enumerate(sorted(rise.chance for rise in self.slowed.values()), 1)
        return min([1.0, *(chance * len(self.measured) / agreeing for agreeing, chance in chances)])

    @property
    def telling(self) -> tuple[str, Rise]:
        """The median where it has moved, since then every request suffers."""
        return next(iter(self.slowed.items())) if self.slowed else list(self.measured.items())[-1]

    @property
    def from_to(self) -> str:
        rise = self.telling[1]
        return f"from {millis(rise.baseline)} to {millis(rise.level)}"

    @property
    def change(self) -> str:
        return f"{self.telling[0]} latency rose {self.from_to}"

    def spark(self, workload: str) -> Spark | None:
        name, rise = self.telling
        return spark(f"{workload} {name} latency (ms)", rise.points)


def latency_of(view: View, measured: dict[str, Rise]) -> Latency:
    least, limit = view.thresholds["latency_added_ms"], view.thresholds["lead_chance"]
    slowed = {name: rise for name, rise in measured.items() if rise.is_clear(least) and rise.chance <= limit}
    return Latency(measured, slowed)


def latencies(view: View, namespace: str) -> dict[Subject, Latency]:
    """Raises MissingData if no latency is measured."""
    return view.derived(_latencies, namespace)


def measured_latencies(view: View) -> dict[Subject, Latency]:
    found: dict[Subject, Latency] = {}
    for namespace in view.target.own_and_related:
        with suppress(MissingData):
            found |= latencies(view.branch(), namespace)
    return found


def _latencies(view: View, namespace: str) -> dict[Subject, Latency]:
    measured: dict[Subject, dict[str, Rise]] = {}
    signals = {name: optional(view, namespace, f"latency_{name}_ms") for name in PERCENTILES}
    # Some frameworks publish no histogram, and so only a mean.
    means = optional(view, namespace, "latency_mean_ms")
    signals["mean"] = {
        name: points for name, points in means.items() if not any(name in each for each in signals.values())
    }
    if not any(signals.values()):
        by_workload(view, namespace, "latency_p95_ms")
        raise MissingData
    for percentile, signal in signals.items():
        for name, points in signal.items():
            # A latency of zero means that there was no traffic.
            if rise := rise_or_burst(view, [point for point in points if point[1] > 0]):
                workload = workload_of(view, Subject.workload(namespace, name))
                rise = against_yesterday(view, workload, f"latency_{percentile}_ms", rise)
                measured.setdefault(workload.subject, {})[percentile] = rise
    return {subject: latency_of(view, rises) for subject, rises in measured.items()}
