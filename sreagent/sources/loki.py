"""Loki's log queries, paged from the newest line backwards."""

import re
import time
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import field
from datetime import UTC, datetime
from typing import Any

from sreagent.contracts.reading import Completeness, LogStream, Reading
from sreagent.contracts.record import record
from sreagent.contracts.target import Window
from sreagent.sources.errors import SourceError, reading
from sreagent.sources.http import Http
from sreagent.sources.selectors import STRING, scope_logql

# Loki's own default limit is 5000 a query.
PAGE_LINES = 1000
MAX_LINES = 10_000
MAX_BYTES = 8 * 2**20
MAX_CHARACTERS = 4000

# As the OpenTelemetry Collector, Fluent Bit, Fluentd and Vector name them.
_SYNONYMS = {
    "namespace": (
        "k8s_namespace_name",
        "kubernetes_namespace_name",
        "namespace_name",
        "kubernetes_pod_namespace",
    ),
    "pod": ("k8s_pod_name", "kubernetes_pod_name", "pod_name"),
    "container": ("k8s_container_name", "kubernetes_container_name", "container_name"),
}
# A string is matched so that the names inside it are not.
_LABEL = re.compile(rf"{STRING}|\w+(?=\s*[=!][=~]?)")

_Labels = tuple[tuple[str, str], ...]
# Nanoseconds, stream and line.
_Entry = tuple[int, _Labels, str]


@record
class _Stream:
    stream: dict[str, str] = field(default_factory=dict)
    # Time and line, and from Loki 3 sometimes metadata.
    values: list[list[Any]] = field(default_factory=list)


@record
class _Streams:
    result: list[_Stream] | None


@record
class _LokiResponse:
    data: _Streams
    warnings: list[str] | None = None


@record
class _LabelNames:
    data: list[str] | None = None


class Loki:
    def __init__(self, http: Http, matchers: Mapping[str, str]) -> None:
        self._http = http
        self._matchers = matchers

    def search(self, expression: str, window: Window, lines: int) -> Reading[list[LogStream]]:
        if len(expression) > MAX_CHARACTERS:
            raise SourceError(f"the query is longer than {MAX_CHARACTERS} characters", Completeness.DENIED)
        if not expression.lstrip().startswith("{"):
            raise SourceError('a log query starts with a stream selector, such as {namespace="shop"}')
        wanted = max(min(lines, MAX_LINES), 1)
        entries, shortfalls = self._collect(scope_logql(expression, self._matchers), window, wanted)
        own = {} if entries else self._own_labels(expression, window)
        if own:
            renamed = _LABEL.sub(lambda token: own.get(token[0], token[0]), expression)
            entries, shortfalls = self._collect(scope_logql(renamed, self._matchers), window, wanted)
        if len(entries) > wanted:
            shortfalls.append(f"only the newest {wanted} lines")
        return reading(_streams(sorted(entries)[-wanted:], own), *shortfalls)

    def _own_labels(self, expression: str, window: Window) -> dict[str, str]:
        """What this Loki calls the usual labels, where that is something else."""
        if _SYNONYMS.keys().isdisjoint(_LABEL.findall(expression)):
            return {}
        span = {"start": _nanoseconds(window.start), "end": _nanoseconds(window.end) + 1}
        known = self._http.get("/loki/api/v1/labels", _LabelNames, span).data or []
        return {
            usual: name
            for usual, others in _SYNONYMS.items()
            for name in reversed(others)
            if name in known and usual not in known
        }

    def _collect(self, query: str, window: Window, wanted: int) -> tuple[set[_Entry], list[str]]:
        """One line more than wanted, to tell whether there are more."""
        entries: set[_Entry] = set()
        shortfalls: list[str] = []
        start, end = _nanoseconds(window.start), _nanoseconds(window.end) + 1
        overlap, deadline = 0, time.monotonic() + self._http.timeout
        while len(entries) <= wanted and start < end:
            if time.monotonic() > deadline or sum(len(line) for *_, line in entries) > MAX_BYTES:
                return entries, [*shortfalls, f"only the newest {len(entries)} lines"]
            limit = min(PAGE_LINES, wanted + 1 - len(entries) + overlap)
            try:
                page, warnings = self._page(query, start, end, limit)
            except SourceError as error:
                if not entries:
                    raise
                return entries, [*shortfalls, f"only the newest {len(entries)} lines, then: {error}"]
            shortfalls += warnings
            stuck = entries.issuperset(page)
            entries.update(page)
            if len(page) < limit:
                break
            # `end` is exclusive. The oldest instant is asked for again, as the page may have cut through it.
            oldest = min(page)[0]
            overlap = 0 if stuck else sum(entry[0] == oldest for entry in page)
            end = oldest if stuck else oldest + 1
            if stuck:
                shortfalls.append("more lines share one timestamp than a page holds")
        return entries, shortfalls

    def _page(self, query: str, start: int, end: int, limit: int) -> tuple[list[_Entry], list[str]]:
        form = {"query": query, "start": start, "end": end, "limit": limit, "direction": "backward"}
        response = self._http.get("/loki/api/v1/query_range", _LokiResponse, form)
        try:
            entries = [
                (int(moment), tuple(sorted(stream.stream.items())), str(line))
                for stream in response.data.result or []
                for moment, line, *_ in stream.values
            ]
        except (ValueError, TypeError):
            raise SourceError("Loki sent an entry without a time and a line") from None
        return entries, response.warnings or []


def _nanoseconds(moment: datetime) -> int:
    return int(moment.timestamp()) * 10**9 + moment.microsecond * 1000


def _streams(entries: list[_Entry], own: Mapping[str, str]) -> list[LogStream]:
    """An entry of several lines, such as a stack trace, has its time on each."""
    texts: dict[_Labels, list[str]] = defaultdict(list)
    for moment, labels, entry in entries:
        seconds, fraction = divmod(moment, 10**9)
        stamp = f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%dT%H:%M:%S}.{fraction:09d}Z"
        texts[labels].append("".join(f"{stamp} {line}\n" for line in entry.splitlines() or [""]))
    usual = {name: usual for usual, name in own.items()}
    return [
        LogStream({usual.get(name, name): value for name, value in labels}, "".join(lines))
        for labels, lines in sorted(texts.items())
    ]
