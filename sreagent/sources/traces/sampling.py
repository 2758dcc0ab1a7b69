"""A sample of a namespace's traces from a trace server: spread over time, and with its worst requests."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import datetime
from itertools import pairwise
from typing import Protocol, TypeVar

from sreagent.contracts.reading import Reading
from sreagent.contracts.record import record
from sreagent.contracts.span import Span
from sreagent.contracts.target import Window
from sreagent.sources.errors import SourceError, reading
from sreagent.sources.traces.spans import placed, traces_through
from sreagent.sources.workloads import Workloads

T = TypeVar("T")
Item = TypeVar("Item")

MAX_SERVICES = 40
MAX_SPANS_PER_PERIOD = 4000
PARALLEL_SEARCHES = 8
OUTLIERS_PER_SERVICE = 3
# Jaeger gives the newest traces of a period and Tempo any, so periods are short near the alert. A fault
# begins some minutes before its alert fires, and nobody knows how many.
MINUTES_BEFORE_ONSET = (30, 15, 6, 3, 1.5)
PERIODS_AFTER_ONSET = 3
# Exporters send in batches, so the newest traces still lack spans.
SETTLING_SECONDS = 10
# Slow is this many times a service's usual longest span.
SLOW_RATIO = 2


@record
class TraceSearch:
    service: str
    # Unix seconds.
    start: float
    end: float
    limit: int
    failed: bool = False
    min_seconds: float = 0


class TraceServer(Protocol):
    @property
    def traces_per_search(self) -> int: ...

    def services(self, window: Window) -> list[str]: ...

    def search(self, search: TraceSearch) -> list[Span]:
        """Every span of the traces found."""


class TraceSampler:
    """Good for one sample. A search that fails or comes too late makes it partial."""

    def __init__(self, server: TraceServer, workloads: Workloads, window: Window, seconds: float) -> None:
        self._server = server
        self._workloads = workloads
        self._window = window
        self._start, self._end = window.start.timestamp(), window.end.timestamp()
        self._deadline = time.monotonic() + seconds
        self._shortfalls: list[str] = []

    def sample(self, onset: datetime) -> Reading[list[Span]]:
        services = self._own_services()
        began = min(max(onset.timestamp(), self._start), self._end)
        periods = _each(lambda period: self._period(services, *period), self._periods(began))
        # The earliest traces are the likeliest to be healthy.
        usual: dict[str, float] = {}
        for spans in reversed(periods):
            usual |= self._usual_longest(spans)
        since = max(self._start, began - 60 * MINUTES_BEFORE_ONSET[-2])
        searches = []
        for service, workload in services.items():
            search = TraceSearch(service, since, self._end, OUTLIERS_PER_SERVICE)
            searches.append(replace(search, failed=True))
            if usual.get(workload):
                searches.append(replace(search, min_seconds=SLOW_RATIO * usual[workload]))
        spans = [span for spans in periods for span in spans]
        sampled = {span.trace_id for span in spans}
        for found in _each(self._search, searches):
            spans += [replace(span, outlier=True) for span in found if span.trace_id not in sampled]
        return reading(traces_through(self._workloads, spans, self._window), *self._shortfalls)

    def _own_services(self) -> dict[str, str]:
        """Each with its workload. Where a service's name does not tell, one of its traces does."""
        listed = sorted(self._server.services(self._window))
        own = {service: workload for service in listed if (workload := self._workloads.named(service))}
        others = [service for service in listed if service not in own][:MAX_SERVICES]
        searches = [TraceSearch(service, self._start, self._end, 1) for service in others]
        for service, spans in zip(others, _each(self._search, searches), strict=True):
            if traces_through(self._workloads, spans, self._window):
                workloads = (
                    placed(span, self._workloads).service for span in spans if span.service == service
                )
                own[service] = next(workloads, service)
        if len(own) > MAX_SERVICES:
            self._shortfalls.append(f"only the traces through {MAX_SERVICES} of {len(own)} services")
        return dict(list(own.items())[:MAX_SERVICES])

    def _periods(self, onset: float) -> list[tuple[float, float]]:
        last = self._end - (0 if self._window.closed else SETTLING_SECONDS)
        before = [onset - 60 * minutes for minutes in MINUTES_BEFORE_ONSET]
        after = [
            onset + (last - onset) * part / PERIODS_AFTER_ONSET for part in range(1, PERIODS_AFTER_ONSET)
        ]
        return list(
            pairwise([self._start, *(end for end in before + after if self._start < end < last), last])
        )

    def _period(self, services: dict[str, str], start: float, end: float) -> list[Span]:
        """A service that is in enough of the others' traces needs no search of its own."""
        limit = self._server.traces_per_search
        spans: list[Span] = []
        for service, workload in services.items():
            seen = {span.trace_id for span in spans if span.service == workload}
            if len(seen) < limit / 2 and len(spans) < MAX_SPANS_PER_PERIOD:
                found = self._search(TraceSearch(service, start, end, limit))
                spans += [placed(span, self._workloads) for span in found]
        return spans

    def _search(self, search: TraceSearch) -> list[Span]:
        if time.monotonic() > self._deadline:
            self._shortfalls.append("the server was too slow for a whole sample")
            return []
        try:
            return self._server.search(search)
        except SourceError as error:
            self._shortfalls.append(str(error))
            return []

    @staticmethod
    def _usual_longest(spans: list[Span]) -> dict[str, float]:
        """By service, the ninth decile of its longest span in each trace."""
        longest: dict[str, dict[str, float]] = defaultdict(dict)
        for span in spans:
            traces = longest[span.service]
            traces[span.trace_id] = max(span.duration, traces.get(span.trace_id, 0))
        return {
            service: sorted(traces.values())[len(traces) * 9 // 10] for service, traces in longest.items()
        }


def _each(work: Callable[[Item], T], items: Iterable[Item]) -> list[T]:
    with ThreadPoolExecutor(PARALLEL_SEARCHES) as pool:
        return list(pool.map(work, items))
