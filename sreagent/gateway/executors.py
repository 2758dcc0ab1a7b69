"""Which call of a source each registered read action stands for."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any

from sreagent.analysis.kube.inventory import dig, name_of
from sreagent.analysis.logs.reading.condense import Condenser
from sreagent.contracts.clock import parse_time
from sreagent.contracts.outlines import Outline
from sreagent.contracts.reading import Completeness, KubeObject, Reading, Series, missing
from sreagent.contracts.source import Source
from sreagent.contracts.target import Window
from sreagent.gateway.history import without_history
from sreagent.gateway.window import until


@dataclass(frozen=True)
class ReadCall:
    source: Source
    window: Window
    parameters: Mapping[str, Any]
    limits: Mapping[str, int]
    # For text that is read and not returned: the incident must still learn the secrets in it.
    redact: Callable[[str], str] = lambda text: text

    def __getitem__(self, name: str) -> Any:
        return self.parameters.get(name, "")


def _objects(call: ReadCall, *, history: bool) -> Reading[list[KubeObject]]:
    where = (call["kind"], call["namespace"])
    reading = call.source.objects_named(*where, call["name"]) if call["name"] else call.source.objects(*where)
    if reading.value is None:
        return reading
    # History goes first: among a single ReplicaSet, an old one would pass for the newest.
    items = reading.value if history else without_history(call["kind"], reading.value)
    if name := call["name"]:
        items = [item for item in items if name in (name_of(item), dig(item, "involvedObject", "name"))]
    return replace(reading, value=items)


def _metric_names(call: ReadCall) -> Reading[list[str]]:
    reading = call.source.metric_names(call.window)
    names = reading.value and [name for name in reading.value if call["word"].lower() in name.lower()]
    return replace(reading, value=names)


def _metric_labels(call: ReadCall) -> Reading[list[Series]]:
    """As series, so that those of closed namespaces are left out like any others."""
    end = call.window.end
    reading = call.source.query(call["expression"], replace(call.window, start=end - timedelta(minutes=1)))
    return replace(reading, value=reading.value and [Series(series.labels, ()) for series in reading.value])


def _log(call: ReadCall) -> Reading[str]:
    """The whole log passes through, and only what the condenser keeps is stored."""
    window, condenser = call.window, Condenser(call.limits["lines"], call.limits["characters"], call.redact)
    read = call.source.scan_log(
        call["namespace"],
        call["pod"],
        call["container"],
        bool(call["previous"]),
        window.start if call["recent"] else None,
        lambda chunk: condenser.add(until(window.end, chunk) if window.closed else chunk),
    )
    if read.value is None:
        return missing(read.completeness, read.reason)
    text = condenser.text()
    if condenser.dropped and read.completeness is Completeness.COMPLETE:
        return Reading(text, Completeness.PARTIAL, f"{condenser.dropped} kinds of line found no room")
    return Reading(text, read.completeness, read.reason)


EXECUTORS: dict[str, Callable[[ReadCall], Reading[Any]]] = {
    "k8s.namespaces": lambda call: call.source.namespaces(),
    "k8s.list": lambda call: _objects(call, history=False),
    "k8s.outlines": lambda call: call.source.outlines(
        call["kind"], call["namespace"], Outline(call["outline"])
    ),
    "k8s.history": lambda call: _objects(call, history=True),
    "k8s.custom_kinds": lambda call: call.source.custom_kinds(call["namespace"]),
    "k8s.logs": _log,
    "logs.search": lambda call: call.source.search_logs(
        call["expression"], call.window, call.limits["lines"]
    ),
    "metrics.signal": lambda call: call.source.signal(call["name"], call["namespace"], call.window),
    "metrics.query": lambda call: call.source.query(call["expression"], call.window),
    "metrics.names": _metric_names,
    "metrics.labels": _metric_labels,
    "traces.sample": lambda call: call.source.traces(
        call["namespace"], call.window, parse_time(call["onset"]) or call.window.end
    ),
    "alerts.firing": lambda call: call.source.alerts(),
    "alerts.silences": lambda call: call.source.silences(),
    "topology.get": lambda call: call.source.topology(),
    "helm.history": lambda call: call.source.helm_history(call["namespace"], call["release"]),
}
