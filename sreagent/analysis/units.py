"""The state of systemd units on the nodes, as node_exporter reports it."""

from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise

from sreagent.analysis.series import moment
from sreagent.analysis.view import View

SIGNAL = "node_systemd_unit_state"


@dataclass(frozen=True)
class Unit:
    node: str
    name: str
    active: bool
    # None if it was in this state at the first sample.
    since: datetime | None

    @property
    def proof(self) -> str:
        return f'{SIGNAL}{{node="{self.node}",name="{self.name}",state="active"}} {int(self.active)}'


def unit_states(view: View, *names: str) -> list[Unit]:
    """`names` are without `.service`. A unit whose samples have stopped is left out."""
    return [unit for unit in view.derived(_units) if unit.name.removesuffix(".service") in names]


def _units(view: View) -> list[Unit]:
    fresh_after = view.now.timestamp() - 60 * view.thresholds["unit_sample_stale_minutes"]
    units = {}
    for series in view.signal(SIGNAL) or []:
        if not series.points or series.points[-1][0] < fresh_after:
            continue
        state, last = series.labels.get("state", "active"), series.points[-1][1]
        if state != "active" and not last:
            continue
        steps = [at for (_, before), (at, value) in pairwise(series.points) if value != before]
        since = moment(steps[-1]) if steps else None
        node, name = series.labels.get("node", ""), series.labels.get("name", "")
        units[node, name] = Unit(node, name, state == "active" and bool(last), since)
    return list(units.values())
