"""Named signals from a Prometheus, fitted to its metrics, their labels and their scrape intervals."""

import re
import threading
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import replace
from datetime import timedelta
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from sreagent.contracts.documents import read_yaml
from sreagent.contracts.reading import Completeness, Reading, Series, missing
from sreagent.contracts.record import record
from sreagent.contracts.target import Window
from sreagent.sources.dotted_names import dotted, dotted_query, without_dots
from sreagent.sources.errors import SourceError, reading, reported
from sreagent.sources.prometheus import Prometheus, step_seconds
from sreagent.sources.request_metrics import (
    RATE,
    REQUEST_SIGNALS,
    SUCCESS,
    RequestMetric,
    discovered,
    discovery_query,
    known_metrics,
)
from sreagent.sources.selectors import quoted
from sreagent.sources.workloads import POD_STEM, Workloads, pod_stem

T = TypeVar("T")

# A rate needs two samples, and should outlast a scrape or two that fail.
SCRAPES_PER_RATE = 4
MIN_RATE_SECONDS = 60
# For a metric that shows no interval: it is idle, or not there.
USUAL_SCRAPE_SECONDS = 30
# A native histogram does not show its interval. This is OpenTelemetry's default.
NATIVE_SCRAPE_SECONDS = 60
# Discovery looks at a few moments, not only the last: a workload that is down has no series now.
DISCOVERY_STEPS = 6
MAX_DISCOVERY_SERIES = 20_000

# For one workload under several names. Of latencies, the worst counts.
_COMBINE: dict[str, Callable[[list[float]], float]] = {RATE: sum, SUCCESS: min}
_NAMESPACE = re.compile(r"""=~?\s*(["'`])\$(?:namespace|\{namespace\})\1""")
_DAYS_AGO = re.compile(r"(.+):([1-9][0-9]?)d_ago")
# What Istio writes for a peer that it cannot name.
_NOBODY = frozenset({"", "unknown", "PassthroughCluster", "BlackHoleCluster", "InboundPassthroughCluster"})


@record
class SignalTemplate:
    query: str
    # A counter of the same exporter that always rises, and so shows the scrape interval.
    paced_by: str = ""


@cache
def default_signals() -> Mapping[str, SignalTemplate]:
    data = read_yaml(Path(__file__).with_name("signals.yaml"))
    templates = {}
    for name, signal in data["signals"].items():
        shape = data["shapes"].get(signal.get("shape"), {})
        query = shape.get("query", "$query").replace("$query", signal["query"])
        query = " ".join(query.split()).replace("$pod_stem", quoted(POD_STEM))
        templates[name] = SignalTemplate(query, shape.get("paced_by", "") if "$window" in query else "")
    return templates


class Signals:
    """What it learns about the server is kept, and shared by all threads."""

    def __init__(
        self, server: Prometheus, configured: Mapping[str, str], workloads: Callable[[str], Workloads]
    ) -> None:
        self._server = server
        self.configured = configured
        self._workloads = workloads
        self._learning = threading.RLock()
        self._learnt: dict[Hashable, Any] = {}

    def read(self, name: str, namespace: str, window: Window) -> Reading[list[Series]]:
        """A signal with no series at all is a gap: more likely nothing exports it than nothing happens."""
        earlier = _DAYS_AGO.fullmatch(name)
        name, shift = (earlier[1], timedelta(days=int(earlier[2]))) if earlier else (name, timedelta())
        hours = Window(window.start - shift, window.end - shift)
        if name in self.configured:
            found = self._server.range(_for_namespace(self.configured[name], namespace), hours)
        elif name in REQUEST_SIGNALS:
            found = self._of_requests(name, namespace, window, hours)
        elif name in default_signals():
            found = self._of_template(default_signals()[name], namespace, window, hours)
        else:
            return missing(Completeness.NOT_CONFIGURED, f"add {name} to `signals` in config.yaml")
        if not found.value and found.completeness is Completeness.COMPLETE:
            return missing(
                Completeness.NOT_RECORDED, "Prometheus has no such series; see `signals` in config.yaml"
            )
        wanted = [
            _with_node_in_lower_case(series)
            for series in found.value or []
            if not namespace or series.labels.get("namespace", namespace) == namespace
        ]
        return reading(wanted, found.reason)

    def topology(self, moment: Window) -> Reading[dict[str, dict[str, list[str]]]]:
        edges = self.read("topology", "", moment)
        if edges.value is None:
            return missing(edges.completeness, edges.reason)
        calls: dict[str, dict[str, list[str]]] = defaultdict(dict)
        keys = ("namespace", "service", "callee_namespace", "callee")
        for edge in sorted({tuple(series.labels.get(key, "") for key in keys) for series in edges.value}):
            namespace, caller, elsewhere, callee = edge
            if _NOBODY.isdisjoint(edge):
                name = callee if elsewhere == namespace else f"{callee}.{elsewhere}"
                calls[namespace].setdefault(caller, []).append(name)
        return reading(dict(calls), edges.reason)

    def request_metrics(self, namespace: str, window: Window) -> Reading[list[RequestMetric]]:
        """Those that the server has for the namespace, or for any, in the order of preference."""

        def discover() -> Reading[list[RequestMetric]]:
            metrics, shortfalls = [], []
            for with_dots, names in self._available(window).items():
                if query := discovery_query(names, namespace):
                    query = dotted_query(query) if with_dots else query
                    found = self._server.range(query, window, DISCOVERY_STEPS, MAX_DISCOVERY_SERIES)
                    shortfalls.append(found.reason)
                    for metric in discovered(map(without_dots, found.value or [])):
                        metrics.append(self._narrowed(replace(metric, dotted=with_dots), namespace))
            return reading([metric for metric in metrics if metric.names], *shortfalls)

        return self._once((namespace, window), discover)

    def gives(self, metric: RequestMetric, signal: str, window: Window) -> bool:
        return metric.gives(signal, self._available(window)[metric.dotted])

    def scrape_seconds(self, selector: str, window: Window) -> int | None:
        """Its slowest job's. A counter's last rise over its last rate is the time between two samples."""

        def measure() -> int | None:
            gaps = f"idelta({selector}[15m]) / (irate({selector}[15m]) > 0) > 0"
            found = self._server.range(f"max(quantile by (job) (0.5, {gaps}))", window, steps=2)
            seconds = [value for series in found.value or [] for _, value in series.points]
            return round(max(seconds)) if seconds else None

        return self._once((selector, window), measure)

    def _of_template(
        self, template: SignalTemplate, namespace: str, window: Window, hours: Window
    ) -> Reading[list[Series]]:
        query = _for_namespace(template.query, namespace)
        if template.paced_by:
            paced_by = _for_namespace(template.paced_by, namespace)
            query = query.replace("$window", _rate_window(self.scrape_seconds(paced_by, window), window))
        found = self._server.range(query, hours)
        if not found.value or "pod_stem" not in found.value[0].labels:
            return found
        owners = self._workloads(namespace)
        named = (
            ((series.labels.get("namespace", ""), owners.of_stem(series.labels["pod_stem"])), series)
            for series in found.value
        )
        return replace(found, value=list(_merged(named, sum).values()))

    def _of_requests(
        self, signal: str, namespace: str, window: Window, hours: Window
    ) -> Reading[list[Series]]:
        metrics = self.request_metrics(namespace, window)
        chosen: dict[tuple[str, str], Series] = {}
        shortfalls = [metrics.reason]
        for metric in metrics.value or []:
            # Of a rate, zeros alone do not settle it: the traffic may show in another family.
            settled = {key for key, series in chosen.items() if signal != RATE or _has_traffic(series)}
            owners = {
                (namespace, self._owner(metric, namespace, pod_stem(name) if metric.by_pod else name))
                for name in metric.names
            }
            if owners <= settled or not self.gives(metric, signal, window):
                continue
            found = self._of_metric(metric, signal, namespace, window, hours)
            shortfalls.append(found.reason)
            named = (
                ((where, owner), series)
                for series in map(without_dots, found.value or [])
                if (where := series.labels.get(metric.scheme.namespace, namespace))
                and (owner := self._owner(metric, namespace, series.labels.get(metric.result_label, "")))
            )
            merged = _merged(named, _COMBINE.get(signal, max))
            chosen |= {key: series for key, series in merged.items() if key not in settled}
        return reading(list(chosen.values()), *shortfalls)

    def _of_metric(
        self, metric: RequestMetric, signal: str, namespace: str, window: Window, hours: Window
    ) -> Reading[list[Series]]:
        if not metric.native:
            scrape = self.scrape_seconds(metric.selector(namespace), window)
            return self._server.range(metric.query(signal, namespace, _rate_window(scrape, window)), hours)
        # A gauge may have the name, on a server that knows no native histograms. That spoils no other family.
        query = metric.query(signal, namespace, _rate_window(NATIVE_SCRAPE_SECONDS, window))
        return reported(self._server.range)(query, hours)

    def _owner(self, metric: RequestMetric, namespace: str, name: str) -> str:
        """Empty for a name that has no namespace, and is none of this one's."""
        workloads = self._workloads(namespace)
        if metric.by_pod:
            return workloads.of_stem(name)
        return workloads.named(name) or (name if metric.scheme.namespace or not namespace else "")

    def _narrowed(self, metric: RequestMetric, namespace: str) -> RequestMetric:
        return replace(
            metric, names=frozenset(name for name in metric.names if self._owner(metric, namespace, name))
        )

    def _available(self, window: Window) -> dict[bool, frozenset[str]]:
        """The known metrics that the server has, by whether it spells them with dots."""

        def names() -> dict[bool, frozenset[str]]:
            try:
                listed = set(self._server.all_names(window))
            except SourceError:
                # Some proxies pass only queries. If the server is down, the next query says so.
                return {False: known_metrics(native=False)}
            with_dots = {name for name in listed if "." in name}
            respelt = frozenset(name for name in known_metrics() if dotted(name) in with_dots)
            return {False: known_metrics() & listed, True: respelt}

        return self._once(window, names)

    def _once(self, key: Hashable, learn: Callable[[], T]) -> T:
        with self._learning:
            if key not in self._learnt:
                self._learnt[key] = learn()
            learnt: T = self._learnt[key]
            return learnt


def _rate_window(scrape: int | None, window: Window) -> str:
    """At least a step long, so that nothing falls between two points."""
    scrape = scrape or USUAL_SCRAPE_SECONDS
    return f"{max(MIN_RATE_SECONDS, SCRAPES_PER_RATE * scrape, step_seconds(window) + scrape)}s"


def _for_namespace(template: str, namespace: str) -> str:
    return _NAMESPACE.sub(lambda _: f"={quoted(namespace)}" if namespace else '!=""', template)


def _merged(
    named: Iterable[tuple[tuple[str, str], Series]], combine: Callable[[list[float]], float]
) -> dict[tuple[str, str], Series]:
    """One series for each namespace and workload."""
    values: dict[tuple[str, str], dict[float, list[float]]] = defaultdict(lambda: defaultdict(list))
    for key, series in named:
        for at, value in series.points:
            values[key][at].append(value)
    return {
        (namespace, service): Series(
            {"namespace": namespace, "service": service},
            tuple((at, combine(points[at])) for at in sorted(points)),
        )
        for (namespace, service), points in values.items()
    }


def _has_traffic(series: Series) -> bool:
    return any(value for _, value in series.points)


def _with_node_in_lower_case(series: Series) -> Series:
    """A host name may have capitals, as on AKS. A Node's name never does."""
    node = series.labels.get("node", "")
    return series if node == node.lower() else replace(series, labels=series.labels | {"node": node.lower()})
