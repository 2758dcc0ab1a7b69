"""Which of the request metrics in request_metrics.yaml a server has, and the PromQL that reads each."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import field
from functools import cache
from pathlib import Path
from string import Template

import msgspec

from sreagent.contracts.documents import parse_yaml, read_text
from sreagent.contracts.reading import Series
from sreagent.contracts.record import record
from sreagent.sources.dotted_names import dotted, dotted_query
from sreagent.sources.selectors import quoted
from sreagent.sources.workloads import POD_STEM

RATE = "service:requests_per_second"
SUCCESS = "service:success_ratio"
MEAN_LATENCY = "service:latency_mean_ms"
QUANTILES = {f"service:latency_p{percent}_ms": percent / 100 for percent in (50, 90, 95)}
REQUEST_SIGNALS = (RATE, SUCCESS, *QUANTILES, MEAN_LATENCY)

_POD_LABELS = ("pod", "pod_name", "kubernetes_pod_name", "k8s_pod_name")
_MAX_FILTER_CHARACTERS = 1000


@record
class MetricFamily:
    name: str
    labels: str
    durations: dict[str, int]
    failed: dict[str, str]
    requests: tuple[str, ...] = ()
    where: str = ""
    status_may_lack: bool = False

    @property
    def counters(self) -> tuple[str, ...]:
        return self.requests or self.histogram_counters

    @property
    def histogram_counters(self) -> tuple[str, ...]:
        return tuple(f"{histogram}_count" for histogram in self.durations)


@record
class LabelScheme:
    names: tuple[str, ...]
    namespace: str = ""
    where: str = ""

    def matchers(self, namespace: str) -> list[str]:
        own = f"={quoted(namespace)}" if namespace else '!=""'
        return [*filter(None, [self.namespace and self.namespace + own, self.where])]


@record
class _Catalogue:
    families: list[MetricFamily]
    labels: dict[str, list[LabelScheme]] = field(default_factory=dict)


@record
class RequestMetric:
    """A counter that the server has, under one way of labelling it."""

    family: MetricFamily
    counter: str
    scheme: LabelScheme
    name_label: str
    # The values of that label.
    names: frozenset[str]
    # One series holds the whole histogram, and `counter` is only what its count would be called.
    native: bool = False
    # The server spells it and its labels with dots.
    dotted: bool = False

    @property
    def stored_name(self) -> str:
        name = self._histogram if self.native else self.counter
        return dotted(name) if self.dotted else name

    @property
    def by_pod(self) -> bool:
        return self.name_label in _POD_LABELS

    @property
    def result_label(self) -> str:
        return "pod_stem" if self.by_pod else self.name_label

    def gives(self, signal: str, available: Collection[str]) -> bool:
        if signal in (RATE, SUCCESS):
            return self.counter in self.family.counters
        needed = self._histogram + ("_sum" if signal == MEAN_LATENCY else "_bucket")
        return self.counter in self.family.histogram_counters and (self.native or needed in available)

    def selector(self, namespace: str, metric: str = "", more: Iterable[str] = ()) -> str:
        earlier = self.scheme.names[: self.scheme.names.index(self.name_label)]
        wanted = "|".join(sorted(map(re.escape, self.names)))
        # With no namespace to select by, the names keep the query from reading the whole cluster.
        by_name = not self.scheme.namespace and len(wanted) <= _MAX_FILTER_CHARACTERS
        matchers = [
            *self.scheme.matchers(namespace),
            *(f'{label}=""' for label in earlier),
            f"{self.name_label}=~{quoted(wanted)}" if by_name else f'{self.name_label}!=""',
            *filter(None, [self.family.where, *more]),
        ]
        selector = f"{self._histogram if self.native else metric or self.counter}{{{', '.join(matchers)}}}"
        return dotted_query(selector) if self.dotted else selector

    def query(self, signal: str, namespace: str, rate_window: str) -> str:
        def each(metric: str = "", more: Iterable[str] = ()) -> str:
            return f"rate({self.selector(namespace, metric, more)}[{rate_window}])"

        def rate(more: Iterable[str] = ()) -> str:
            return self._by_workload(
                f"histogram_count({each(more=more)})" if self.native else each(more=more)
            )

        if signal == RATE:
            return rate()
        if signal == SUCCESS:
            succeeded = rate(more=(f"{label}!~{quoted(bad)}" for label, bad in self.family.failed.items()))
            # Two sums of the same numbers may differ in their last digit.
            ratio = f"clamp_max(({succeeded} or 0 * {rate()}) / ({rate()} > 0), 1)"
            unlabelled = rate(more=(f'{label}=""' for label in self.family.failed))
            return f"{ratio} unless {unlabelled}" if self.family.status_may_lack else ratio
        milliseconds = self.family.durations[self._histogram]
        if signal == MEAN_LATENCY:
            time = f"histogram_sum({each()})" if self.native else each(self._histogram + "_sum")
            return f"{milliseconds} * {self._by_workload(time)} / ({rate()} > 0)"
        if not self.native:
            buckets = self._by_workload(each(self._histogram + "_bucket"), by="le")
            return f"{milliseconds} * histogram_quantile({QUANTILES[signal]}, {buckets}) >= 0"
        # Early versions lose a histogram in label_replace, so the slowest pod stands for its workload.
        whole = f"sum by ({', '.join(filter(None, [self.scheme.namespace, self.name_label]))}) ({each()})"
        return self._by_workload(
            f"{milliseconds} * histogram_quantile({QUANTILES[signal]}, {whole}) >= 0", "max"
        )

    def _by_workload(self, each: str, combine: str = "sum", by: str = "") -> str:
        if self.by_pod:
            each = f'label_replace({each}, "pod_stem", "$1", "{self.name_label}", {quoted(POD_STEM)})'
        labels = filter(None, [self.scheme.namespace, self.result_label, by])
        total = f"{combine} by ({', '.join(labels)}) ({each})"
        return dotted_query(total) if self.dotted else total

    @property
    def _histogram(self) -> str:
        return self.counter.removesuffix("_count")


def known_metrics(*, native: bool = True) -> frozenset[str]:
    """A native histogram's name has no suffix."""
    parts = ("_count", "_sum", "_bucket", *([""] if native else []))
    return frozenset(
        name
        for family in _catalogue().families
        for name in (
            *family.requests,
            *(histogram + part for histogram in family.durations for part in parts),
        )
    )


def discovery_query(available: Collection[str], namespace: str) -> str:
    """One query for who has each counter, and under which labels. Empty if the server has none of them."""
    parts = []
    for group, schemes in _catalogue().labels.items():
        families = [family for family in _catalogue().families if family.labels == group]
        counters = "|".join(name for family in families for name in _counters(family) if name in available)
        for number, scheme in enumerate(schemes if counters else []):
            # A summary's quantiles have a native histogram's name.
            selector = ", ".join([f'__name__=~"{counters}"', 'quantile=""', *scheme.matchers(namespace)])
            counted = f"count by (__name__, {', '.join(scheme.names)}) ({{{selector}}})"
            parts.append(f'label_replace({counted}, "scheme", "{group}/{number}", "scheme", "")')
    return " or ".join(parts)


def discovered(answer: Iterable[Series]) -> Iterator[RequestMetric]:
    """What the answer to `discovery_query` shows, in the order of preference."""
    rows: dict[tuple[str, str], list[dict[str, str]]] = defaultdict(list)
    for series in answer:
        rows[series.labels.get("__name__", ""), series.labels.get("scheme", "")].append(series.labels)
    for family in _catalogue().families:
        for name in _counters(family):
            native = name in family.durations
            counter = f"{name}_count" if native else name
            for number, scheme in enumerate(_catalogue().labels[family.labels]):
                left = rows[name, f"{family.labels}/{number}"]
                for label in scheme.names:
                    if names := frozenset(row[label] for row in left if row.get(label)):
                        yield RequestMetric(family, counter, scheme, label, names, native)
                    left = [row for row in left if not row.get(label)]


def _counters(family: MetricFamily) -> list[str]:
    return [*dict.fromkeys([*family.counters, *family.histogram_counters, *family.durations])]


@cache
def _catalogue() -> _Catalogue:
    path = Path(__file__).with_suffix(".yaml")
    text = read_text(path)
    patterns = parse_yaml(text, path)["patterns"]
    return msgspec.convert(parse_yaml(Template(text).substitute(patterns), path), _Catalogue)
