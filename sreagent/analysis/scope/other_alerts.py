"""The other alerts that are firing, and the objects of the investigation that they are about."""

import re
from contextlib import suppress

from sreagent.analysis.network.call_graph import in_scope
from sreagent.analysis.network.services import services
from sreagent.analysis.scope.directory import host_of, node_names
from sreagent.analysis.scope.labels import clues_of
from sreagent.analysis.view import MissingData, View, need
from sreagent.contracts.alert import Alert
from sreagent.contracts.record import record
from sreagent.contracts.target import Scope, Subject

# They always fire, by design.
HEARTBEATS = ("Watchdog", "InfoInhibitor", "DeadMansSwitch")

_SLOW = re.compile(r"latenc|slow|response time", re.IGNORECASE)
_FIGURE = re.compile(r"(?<![\w.])(\d+(?:\.\d+)?) ?(%|[a-z]*)")


@record
class Firing:
    alert: Alert
    subject: Subject

    @property
    def text(self) -> str:
        notes = (self.alert.annotations.get(key, "") for key in ("summary", "description", "message"))
        return f"{self.alert.name}: {' '.join(filter(None, notes))}".removesuffix(": ")

    @property
    def milliseconds(self) -> float:
        return self.largest({"ms": 1, "s": 1000})

    def largest(self, units: dict[str, float]) -> float:
        """The largest figure that its text states in one of the units, each given with its factor."""
        figures = _FIGURE.findall(self.text)
        return max((float(value) * units[unit] for value, unit in figures if unit in units), default=0.0)


def cofiring(view: View) -> list[Firing]:
    """Without the page's own alerts, which are no second witness. Raises MissingData if there is no list."""
    return view.derived(_cofiring, in_scope(view))


def slow_by_alerts(view: View) -> dict[Subject, Firing]:
    """The workloads with an alert about latency, each with the one that states the longest time."""
    slow = (
        item for item in cofiring(view) if item.subject.scope is Scope.WORKLOAD and _SLOW.search(item.text)
    )
    return {item.subject: item for item in sorted(slow, key=lambda item: item.milliseconds)}


def _cofiring(view: View, namespaces: tuple[str, ...]) -> list[Firing]:
    paged = view.page.alerts
    found = []
    for alert in need(view.alerts()):
        own = any(
            alert.name == other.name and other.labels.items() <= alert.labels.items() for other in paged
        )
        if not own and not alert.resolved_at and alert.name not in HEARTBEATS:
            found += [Firing(alert, subject) for subject in _subjects(view, alert, namespaces)]
    return found


def _subjects(view: View, alert: Alert, namespaces: tuple[str, ...]) -> list[Subject]:
    clues = clues_of(alert)
    if clues.namespace in namespaces:
        with suppress(MissingData):
            for clue in clues.objects:
                if workloads := services(view, clues.namespace).behind(clue.name):
                    return [workload.subject for workload in workloads]
        return [Subject.of_namespace(clues.namespace)]
    if clues.namespace or not clues.machines:
        return []
    nodes = view.derived(node_names) or {}
    return [Subject.node(nodes[host]) for clue in clues.machines if (host := host_of(clue.name)) in nodes][:1]
