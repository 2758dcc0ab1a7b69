"""A workload that has slowed down or is under strain, and the evidence of that."""

from dataclasses import dataclass
from datetime import datetime

from sreagent.analysis.metrics.latency import Latency
from sreagent.analysis.metrics.resources import Cpu, Surge
from sreagent.analysis.metrics.rise import Rise, joint_chance
from sreagent.analysis.traces.timing import Call, OwnTime
from sreagent.contracts.record import record
from sreagent.contracts.target import Subject


@record
class Transit:
    call: Call
    latency: Latency


@dataclass(frozen=True, eq=False)
class Suspect:
    """A workload, with each thing about it that has risen clear of its noise."""

    subject: Subject
    latency: Latency | None = None
    own_time: OwnTime | None = None
    transit: Transit | None = None
    saturated: Cpu | None = None
    surges: tuple[Surge, ...] = ()
    # Callers that have each slowed down, and have nothing else in common.
    waiting: tuple["Suspect", ...] = ()

    @property
    def delays(self) -> list[Latency]:
        traced = (each.latency for each in (self.own_time, self.transit) if each)
        seen = [*filter(None, [self.latency]), *traced]
        return seen or [delay for caller in self.waiting for delay in caller.delays]

    @property
    def added(self) -> float:
        return max((delay.added for delay in self.delays), default=0.0)

    @property
    def median_added(self) -> float:
        return max((delay.median_added for delay in self.delays), default=0.0)

    @property
    def strains(self) -> list[Rise]:
        """One for each resource."""
        found = {surge.resource: surge.rise for surge in self.surges}
        if self.saturated and self.saturated.saturation:
            found["cpu"] = self.saturated.saturation
        return list(found.values())

    @property
    def is_traced(self) -> bool:
        return bool(self.own_time or self.transit)

    @property
    def chances(self) -> list[float]:
        """One for each separate kind of measurement."""
        traced = [each.latency.chance for each in (self.own_time, self.transit) if each]
        return [
            *([self.latency.chance] if self.latency else []),
            *([min(traced)] if traced else []),
            *(rise.chance for rise in self.strains),
            *(joint_chance(caller.chances) for caller in self.waiting),
        ]

    @property
    def first_rise(self) -> Rise:
        return min([delay.telling[1] for delay in self.delays] or self.strains, key=lambda rise: rise.since)

    @property
    def has_ended(self) -> bool:
        return bool(self.latency and all(rise.has_ended for rise in self.latency.slowed.values()))

    @property
    def since(self) -> datetime:
        return self.first_rise.since
