"""What a check reads through. Every read goes through the gateway, once per run."""

import threading
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import Any, TypeVar

from sreagent.contracts.alert import Alert, Page
from sreagent.contracts.cause import UNLISTED, Cause
from sreagent.contracts.change import ConfigVersion
from sreagent.contracts.clock import rfc3339
from sreagent.contracts.log_pattern import LogPattern
from sreagent.contracts.outlines import Outline
from sreagent.contracts.reading import (
    Completeness,
    Gap,
    HelmRevision,
    KubeObject,
    LogStream,
    Reading,
    Series,
    Silence,
)
from sreagent.contracts.record import record
from sreagent.contracts.span import Span
from sreagent.contracts.target import Target

T = TypeVar("T")
Item = TypeVar("Item")

# A rate goes on showing an outage for a while after it.
_RATE_LAG_SECONDS = 30

Reader = Callable[[str, dict[str, Any]], Reading[Any]]

PARALLEL_READS = 24


class MissingData(Exception):
    """Data that the check cannot do without is missing. The view has already noted the gap."""


def need(value: T | None) -> T:
    if value is None:
        raise MissingData
    return value


@dataclass
class Trail:
    """What one check read, and what it could not."""

    evidence: dict[str, None] = field(default_factory=dict)
    gaps: dict[Gap, None] = field(default_factory=dict)

    def extend(self, other: "Trail") -> None:
        self.evidence.update(other.evidence)
        self.gaps.update(other.gaps)


class _Memo:
    """Computes each key once, however many threads ask at the same time."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._results: dict[Hashable, Future[Any]] = {}
        # Asked for by the thousand, so they can be had without a lock.
        self._ready: dict[Hashable, Any] = {}

    def get(self, key: Hashable, compute: Callable[[], T]) -> T:
        ready: T | None = self._ready.get(key)
        if ready is not None:
            return ready
        with self._lock:
            if first := key not in self._results:
                self._results[key] = Future()
            result: Future[T] = self._results[key]
        if first:
            try:
                result.set_result(self._ready.setdefault(key, compute()))
            except BaseException as error:
                result.set_exception(error)
        return result.result()


@record
class View:
    """A read gives None, and notes a gap, when the data could not be had. Empty means there are none."""

    page: Page
    target: Target
    # knowledge/thresholds/*.yaml
    thresholds: Mapping[str, float]
    causes: Mapping[str, Cause]
    read: Reader
    trail: Trail = field(default_factory=Trail)
    memo: _Memo = field(default_factory=_Memo)
    # What was seen of a ConfigMap before, by namespace and name. Ask only about one that was just read.
    config_versions: Callable[[str, str], list[ConfigVersion]] = lambda _namespace, _name: []
    # knowledge/log-patterns/*.yaml, in the order in which they are tried.
    log_patterns: Sequence[LogPattern] = ()
    # A recording has no round trips to wait for, and threads would only get in each other's way.
    is_recorded: bool = False

    @property
    def now(self) -> datetime:
        return self.target.window.end

    def branch(self) -> "View":
        """The same data with a trail of its own."""
        return replace(self, trail=Trail())

    def cause(self, name: str) -> Cause:
        return self.causes.get(name, UNLISTED)

    def namespaces(self) -> list[str] | None:
        return self._fetch("namespaces", "k8s.namespaces")

    def objects(self, kind: str, namespace: str = "") -> list[KubeObject] | None:
        """Current state only: no old ReplicaSets, revision annotations or rollout events."""
        return self._fetch(_within(kind, namespace), "k8s.list", kind=kind, namespace=namespace)

    def outlines(self, kind: str, namespace: str, outline: Outline) -> list[KubeObject] | None:
        """Only some fields of each, for a list across the cluster."""
        what = _within(kind, namespace)
        return self._fetch(what, "k8s.outlines", kind=kind, namespace=namespace, outline=outline.value)

    def history(self, kind: str, namespace: str) -> list[KubeObject] | None:
        """The same objects with their deploy history left in. Phase B opens this."""
        return self._fetch(_within(kind, namespace), "k8s.history", kind=kind, namespace=namespace)

    def custom_kinds(self, namespace: str) -> list[str] | None:
        return self._fetch("custom resources", "k8s.custom_kinds", namespace=namespace)

    def logs(
        self, namespace: str, pod: str, container: str, *, previous: bool = False, recent: bool = False
    ) -> str | None:
        """A long log comes condensed. With `recent`, a cluster is asked only for the incident's window."""
        what = f"{'previous ' if previous else ''}logs of {namespace}/{pod}"
        which = {"namespace": namespace, "pod": pod, "container": container}
        return self._fetch(what, "k8s.logs", optional=False, **which, previous=previous, recent=recent)

    def search_logs(self, expression: str) -> list[LogStream] | None:
        return self._fetch("Loki", "logs.search", expression=expression)

    def signal(self, name: str, namespace: str = "", *, days_ago: int = 0) -> list[Series] | None:
        """With `days_ago`, the same hours of that day, at their real times. Having none is then no gap."""
        name += f":{days_ago}d_ago" if days_ago else ""
        found = self._fetch(
            f"metric {name}", "metrics.signal", optional=days_ago > 0, name=name, namespace=namespace
        )
        return self._less_past_outages(found)

    def query(self, expression: str) -> list[Series] | None:
        found = self._fetch(f"query {expression}", "metrics.query", expression=expression)
        return self._less_past_outages(found)

    def traces(self, namespace: str) -> list[Span] | None:
        """A sample of the traces through the namespace. Most systems have none, so that is no gap."""
        began = rfc3339(onset(self))
        spans: list[Span] | None = self._fetch(
            "traces", "traces.sample", optional=True, namespace=namespace, onset=began
        )
        if not (spans and self.target.past_outages):
            return spans
        past = {span.trace_id for span in spans if self._was_an_outage(span.start, 0)}
        return [span for span in spans if span.trace_id not in past]

    def _less_past_outages(self, found: list[Series] | None) -> list[Series] | None:
        """The latest point stays, since it says how things are now."""
        if not (found and self.target.past_outages):
            return found

        def calm(series: Series) -> Series:
            kept = (one for one in series.points[:-1] if not self._was_an_outage(one[0], _RATE_LAG_SECONDS))
            return replace(series, points=(*kept, *series.points[-1:]))

        return list(map(calm, found))

    def _was_an_outage(self, at: float, lag: float) -> bool:
        return any(
            one.start.timestamp() <= at <= one.end.timestamp() + lag for one in self.target.past_outages
        )

    def alerts(self) -> list[Alert] | None:
        return self._fetch("other firing alerts", "alerts.firing")

    def silences(self) -> list[Silence] | None:
        return self._fetch("silences", "alerts.silences")

    def topology(self) -> dict[str, dict[str, list[str]]] | None:
        return self._fetch("service topology", "topology.get")

    def helm_history(self, namespace: str, release: str) -> list[HelmRevision] | None:
        return self._fetch(f"Helm history of {release}", "helm.history", namespace=namespace, release=release)

    def derived(self, compute: Callable[..., T], *arguments: Hashable) -> T:
        """`compute(view, *arguments)`, worked out once for all the checks that want it."""

        # Quoted, or each call would build the type.
        def traced() -> "tuple[T | MissingData, Trail]":
            branch = self.branch()
            try:
                return compute(branch, *arguments), branch.trail
            except MissingData as unseen:
                return unseen, branch.trail

        value, trail = self.memo.get((compute, arguments), traced)
        self.trail.extend(trail)
        if isinstance(value, MissingData):
            raise MissingData
        return value

    def each(self, fetch: Callable[[Item], T], items: Iterable[Item]) -> list[T]:
        """Map side by side: on a live cluster every read is a round trip."""
        if self.is_recorded:
            return list(map(fetch, items))
        with ThreadPoolExecutor(PARALLEL_READS) as pool:
            return list(pool.map(fetch, items))

    def _fetch(self, what: str, action: str, *, optional: bool = False, **parameters: Hashable) -> Any | None:
        key = (action, tuple(parameters.items()))
        reading = self.memo.get(key, lambda: self.read(action, parameters))
        if optional and reading.completeness in (Completeness.NOT_RECORDED, Completeness.NOT_CONFIGURED):
            return None
        if reading.evidence_id:
            self.trail.evidence[reading.evidence_id] = None
        if reading.completeness is not Completeness.COMPLETE:
            why = (
                f"{reading.completeness}: {reading.reason}" if reading.reason else reading.completeness.value
            )
            self.trail.gaps[Gap(what, why)] = None
        return reading.value


def _within(kind: str, namespace: str) -> str:
    return f"{kind} in {namespace}" if namespace else kind


def onset(view: View) -> datetime:
    """When the first alert fired, or now for a page that does not say."""
    return min(view.now, view.page.began or view.now)


def minutes(view: View, threshold: str) -> timedelta:
    return timedelta(minutes=view.thresholds[threshold])
