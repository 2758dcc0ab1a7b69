"""Splits a measure by its labels to find who moved, and follows those labels to a workload."""

from collections import defaultdict
from contextlib import suppress

from sreagent.analysis.kube.inventory import Workload
from sreagent.analysis.metrics.series import SeriesShape, shape_of
from sreagent.analysis.network.call_graph import in_scope
from sreagent.analysis.network.names import stem
from sreagent.analysis.network.services import services
from sreagent.analysis.network.settings import settings
from sreagent.analysis.scope.directory import host_of, node_names
from sreagent.analysis.scope.labels import clues_of
from sreagent.analysis.view import MissingData, View
from sreagent.contracts.alert import Alert
from sreagent.contracts.reading import Series
from sreagent.contracts.record import record
from sreagent.contracts.target import Subject

# Labels that name what a workload works on, and so turn up in its configuration. Most telling first.
_WORK_LABELS = (
    "consumergroup",
    "consumer_group",
    "group",
    "consumer",
    "subscription",
    "queue",
    "stream",
    "topic",
)


@record
class Mover:
    # The labels that account for most of the change, and those that all the series have.
    telling: dict[str, str]
    common: dict[str, str]
    share: float
    # The single series that moved most.
    shape: SeriesShape


def find_mover(view: View, series: list[Series]) -> Mover | None:
    """None if nothing moved."""
    shapes = [shape_of(item) for item in series if item.points]
    total = sum(shape.movement for shape in shapes)
    if not total:
        return None
    moved: dict[tuple[str, str], float] = defaultdict(float)
    for shape in shapes:
        for label in shape.series.labels.items():
            moved[label] += shape.movement
    common = set.intersection(*(set(shape.series.labels.items()) for shape in shapes))
    top = max(shapes, key=lambda shape: shape.movement)
    shares = {label: moved[label] / total for label in top.series.labels.items() if label not in common}
    telling = {label: share for label, share in shares.items() if share >= view.thresholds["mover_share"]}
    return Mover(dict(iter(telling)), dict(common), min(telling.values(), default=1.0), top)


def follow(view: View, labels: dict[str, str]) -> tuple[Subject, str] | None:
    """The object that the labels lead to, and its kind.

    What a workload works on comes first: a queue's series carries the pod and service of its exporter.
    """
    clues = clues_of(Alert("", labels))
    work = [labels[name] for name in _WORK_LABELS if labels.get(name)]
    for namespace in in_scope(view):
        with suppress(MissingData):
            found = next(filter(None, (_worker(view, namespace, value) for value in work)), None)
            if not work and clues.namespace in ("", namespace):
                known = services(view, namespace)
                found = next((each for clue in clues.objects for each in known.behind(clue.name)), None)
            if found:
                return found.subject, found.kind
    hosts = [] if work else [host_of(clue.name) for clue in clues.machines]
    nodes = (view.derived(node_names) if hosts else None) or {}
    return next(((Subject.node(nodes[host]), "Node") for host in hosts if host in nodes), None)


def _worker(view: View, namespace: str, value: str) -> Workload | None:
    """The one workload that is configured with the value, or else is named like it."""
    workloads = services(view, namespace).workloads
    configured = [
        name
        for name, own in settings(view, namespace).items()
        if any(value in setting.value.split(",") for setting in own.values)
    ]
    named = [name for name in configured or workloads if stem(name) == stem(value.removesuffix("group"))]
    return next((workloads[found[0]] for found in (configured, named) if len(found) == 1), None)
