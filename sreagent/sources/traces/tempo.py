"""Tempo's API: a TraceQL search gives the first ids that it finds, and each trace is then fetched."""

import math
from contextlib import suppress
from typing import Annotated

import msgspec

from sreagent.contracts.span import Span
from sreagent.contracts.target import Window
from sreagent.sources.errors import NotFound, SourceError
from sreagent.sources.http import Http
from sreagent.sources.selectors import quoted
from sreagent.sources.traces.otlp import OtlpDocument, spans_in
from sreagent.sources.traces.sampling import TraceSearch

# With no period, Tempo looks for a trace in every block that it keeps. With a tight one, it may lose spans.
LOOKUP_MARGIN_SECONDS = 1800


class _TagValues(msgspec.Struct):
    tagValues: list[str] | None = None


class _FoundTrace(msgspec.Struct):
    traceID: Annotated[str, msgspec.Meta(pattern=r"\A[0-9a-fA-F]{1,32}\Z")]


class _FoundTraces(msgspec.Struct):
    traces: list[_FoundTrace] | None = None


class Tempo:
    # Fewer than from Jaeger, since each costs a request.
    traces_per_search = 8

    def __init__(self, http: Http) -> None:
        self._http = http
        self._fetched: dict[str, list[Span]] = {}

    def services(self, window: Window) -> list[str]:
        period = _period(window.start.timestamp(), window.end.timestamp())
        return self._http.get("/api/search/tag/service.name/values", _TagValues, period).tagValues or []

    def search(self, search: TraceSearch) -> list[Span]:
        conditions = [
            f"resource.service.name = {quoted(search.service)}",
            *(["status = error"] if search.failed else []),
            *([f"duration > {search.min_seconds * 10**6:.0f}us"] if search.min_seconds else []),
        ]
        form = {"q": f"{{ {' && '.join(conditions)} }}", "limit": search.limit}
        found = self._http.get("/api/search", _FoundTraces, form | _period(search.start, search.end)).traces
        around = _period(search.start - LOOKUP_MARGIN_SECONDS, search.end + LOOKUP_MARGIN_SECONDS)
        spans: list[Span] = []
        for trace in (found or [])[: search.limit]:
            # A trace that is on its way from memory to storage can be found, and then be missing.
            with suppress(NotFound):
                spans += self._trace(trace.traceID, around)
        return spans

    def _trace(self, trace_id: str, period: dict[str, int]) -> list[Span]:
        if trace_id not in self._fetched:
            document = self._http.get(f"/api/traces/{trace_id}", OtlpDocument, period)
            try:
                self._fetched[trace_id] = list(spans_in(document))
            except (ValueError, AttributeError):
                raise SourceError("Tempo sent a trace that is not OTLP JSON") from None
        return self._fetched[trace_id]


def _period(start: float, end: float) -> dict[str, int]:
    """Tempo refuses one that ends in the second in which it starts."""
    return {"start": math.floor(start), "end": max(math.floor(start) + 1, math.ceil(end))}
