"""Prometheus, and what speaks its query API: VictoriaMetrics, Thanos, Mimir."""

import math
from collections.abc import Mapping
from dataclasses import field
from typing import Any
from urllib.parse import quote_plus

from sreagent.contracts.reading import Reading, Series
from sreagent.contracts.record import record
from sreagent.contracts.target import Window
from sreagent.sources.errors import SourceError, reading
from sreagent.sources.http import Http
from sreagent.sources.promql import check_cost, scope_promql

MAX_POINTS = 240
MIN_STEP_SECONDS = 15
MAX_SERIES = 2000
# Some proxies let only GET through, and others refuse an address of over 8 KiB.
MAX_GET_CHARACTERS = 7000

_NATIVE = "native histograms were left out; ask for histogram_quantile or histogram_count of them"


@record
class _Row:
    metric: dict[str, str] = field(default_factory=dict)
    values: list[tuple[float, str]] = field(default_factory=list)
    histograms: list[Any] | None = None


@record
class _Matrix:
    result: list[_Row] | None


@record
class _Response:
    data: _Matrix
    warnings: list[str] | None = None
    # VictoriaMetrics' word for storage nodes that did not answer.
    isPartial: bool = False


@record
class _LabelValues:
    data: list[str] | None


class Prometheus:
    def __init__(self, http: Http, matchers: Mapping[str, str]) -> None:
        self._http = http
        self._matchers = matchers

    def query(self, expression: str, window: Window) -> Reading[list[Series]]:
        check_cost(expression)
        return self.range(expression, window)

    def all_names(self, window: Window) -> list[str]:
        """Of every cluster behind the server, since with no matcher it reads only its index."""
        form = {"start": int(window.start.timestamp()), "end": int(window.end.timestamp())}
        return self._http.get("/api/v1/label/__name__/values", _LabelValues, form).data or []

    def range(
        self, expression: str, window: Window, steps: int = MAX_POINTS, most: int = 0
    ) -> Reading[list[Series]]:
        """With no check of its cost: for the product's own queries and the config's."""
        most = most or MAX_SERIES
        scoped = scope_promql(expression, self._matchers)
        form = {
            "query": scoped,
            **_steps(window, steps),
            # The server gives up when we do, and says so just before.
            "timeout": f"{self._http.timeout * 0.9:.3f}",
            "limit": most + 1,
            # Or VictoriaMetrics moves the window to suit its cache.
            "nocache": 1,
        }
        if len(quote_plus(scoped)) <= MAX_GET_CHARACTERS or not self._http.may_post:
            response = self._http.get("/api/v1/query_range", _Response, form)
        else:
            response = self._http.request("POST", "/api/v1/query_range", _Response, data=form)
        rows = response.data.result or []
        found = [series for series in map(_series, rows[:most]) if series.points]
        return reading(
            found,
            f"only the first {most} series" if len(rows) > most else "",
            _NATIVE if any(row.histograms for row in rows) else "",
            "some storage nodes did not answer" if response.isPartial else "",
            *(warning for warning in response.warnings or [] if not warning.startswith("PromQL info")),
        )


def step_seconds(window: Window, steps: int = MAX_POINTS) -> int:
    span = int(window.end.timestamp()) - int(window.start.timestamp())
    return max(MIN_STEP_SECONDS, math.ceil(span / steps))


def _steps(window: Window, steps: int) -> dict[str, Any]:
    """Counted back from the end, so that the last point is "now"."""
    end = int(window.end.timestamp())
    span = max(end - int(window.start.timestamp()), 0)
    step = step_seconds(window, steps)
    return {"start": end - span // step * step, "end": end, "step": step}


def _series(row: _Row) -> Series:
    try:
        points = [(time, float(value)) for time, value in row.values]
    except ValueError:
        raise SourceError("Prometheus sent a sample that is not a number") from None
    return Series.tidied(row.metric, points)
