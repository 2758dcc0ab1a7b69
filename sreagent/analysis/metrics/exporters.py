"""The latest state of systemd units and blackbox probes, as their exporters report it."""

from collections import defaultdict
from datetime import datetime
from itertools import pairwise

from sreagent.analysis.metrics.alert_rules import current
from sreagent.analysis.metrics.series import label_text, moment
from sreagent.analysis.metrics.signals import is_fresh, node_named
from sreagent.analysis.view import View
from sreagent.contracts.record import record

UNIT_SIGNAL = "node_systemd_unit_state"
PROBE_SIGNAL = "probe_success"


@record
class Unit:
    node: str
    name: str
    active: bool
    # None if it was in this state at the first sample.
    since: datetime | None

    @property
    def proof(self) -> str:
        return f'{UNIT_SIGNAL}{{node="{self.node}",name="{self.name}",state="active"}} {int(self.active)}'


def unit_states(view: View, *names: str) -> list[Unit]:
    """`names` are without `.service`. A unit whose samples have stopped is left out."""
    return [unit for unit in view.derived(_units) if unit.name.removesuffix(".service") in names]


def _units(view: View) -> list[Unit]:
    units = {}
    for series in view.signal(UNIT_SIGNAL) or []:
        if not series.points or not is_fresh(view, series.points):
            continue
        state, last = series.labels.get("state", "active"), series.points[-1][1]
        if state != "active" and not last:
            continue
        steps = [at for (_, before), (at, value) in pairwise(series.points) if value != before]
        since = moment(steps[-1]) if steps else None
        node, name = node_named(view, series), series.labels.get("name", "")
        units[node, name] = Unit(node, name, state == "active" and bool(last), since)
    return list(units.values())


@record
class ProbeResult:
    # The node that it was sent from, if known.
    node: str
    port: str
    succeeded: bool
    proof: str


def probes(view: View, namespace: str) -> dict[str, list[ProbeResult]]:
    """By Service. Few clusters probe their Services, so having no probes is no gap."""
    return view.derived(_probes, namespace)


def _probes(view: View, namespace: str) -> dict[str, list[ProbeResult]]:
    aside = view.branch()
    found = defaultdict(list)
    for series in current(view, aside.signal(PROBE_SIGNAL, namespace) or []):
        value = series.points[-1][1]
        proof = f"{PROBE_SIGNAL}{{{label_text(series.labels)}}} {value:g}"
        service, port = (series.labels.get(key, "") for key in ("service", "port"))
        found[service].append(ProbeResult(node_named(view, series), port, value > 0, proof))
    view.trail.evidence.update(aside.trail.evidence)
    return dict(found)
