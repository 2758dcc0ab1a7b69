"""A recorded cluster as a source. A dump from kubectl works as it is."""

import re
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime, timedelta
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Annotated, Any, TypeVar

import msgspec

from sreagent.contracts.alert import Alert
from sreagent.contracts.clock import parse_time
from sreagent.contracts.errors import UsageError
from sreagent.contracts.outlines import Outline
from sreagent.contracts.reading import (
    Completeness,
    HelmRevision,
    KubeObject,
    LogStream,
    Reading,
    Series,
    Silence,
    missing,
)
from sreagent.contracts.record import record
from sreagent.contracts.span import Span
from sreagent.contracts.target import Window
from sreagent.sources.archives import Extent
from sreagent.sources.dumps import MANIFEST, open_dump
from sreagent.sources.errors import SourceError, reported
from sreagent.sources.intake import alert_from_api
from sreagent.sources.kubectl_output import documents_in, read_output
from sreagent.sources.log_files import LogSection, split_logs, whole_lines
from sreagent.sources.traces.otlp import parse_otlp
from sreagent.sources.traces.spans import traces_through
from sreagent.sources.workloads import Workloads

T = TypeVar("T")
Shape = TypeVar("Shape")

FORMAT = 1
NAMED_FILE = "named-objects.json"
MAX_TRACES_BYTES = 128 * 2**20
# What a dump has in place of a log that it could not get.
_NOT_DUMPED = (b"Request log error: ", b"unable to retrieve container logs for ")
_TIMESTAMP = re.compile(r'(?:Timestamp|Time|At)"?: *["\']?([0-9]{4}-[0-9T :.+Z-]+[0-9Z])')
_DAMAGE = (
    msgspec.MsgspecError,
    UsageError,
    AttributeError,
    LookupError,
    TypeError,
    ValueError,
    RecursionError,
)
_SELECTOR = re.compile(r'\s*([\w:]+)\s*(?:\{((?:\s*\w+\s*=\s*"[^"\\]*"\s*,?)*)\s*\})?\s*')


@record
class Shortfall:
    completeness: Completeness
    reason: str = ""


@record
class Manifest:
    format: int | None = FORMAT
    context: str | None = None
    captured_at: str | None = None
    # How far back from the capture the recorded triage looked.
    window_seconds: Annotated[int, msgspec.Meta(ge=0, le=10**9)] | None = None
    gaps: tuple[str, ...] | None = None
    # Lists that were refused or cut short, by `list_key`. A replay meets the same.
    incomplete: dict[str, Shortfall] | None = None


@record
class _ObjectList:
    items: list[KubeObject] | None
    kind: str = "List"


def list_key(kind: str, namespace: str) -> str:
    return f"{namespace}/{kind}" if namespace else kind


def outline_key(kind: str, namespace: str, outline: str) -> str:
    """Outlines are kept apart, so that they never pass for whole objects."""
    return f"outlines/{outline}/{list_key(kind, namespace)}"


class SnapshotSource:
    name = "snapshot"

    def __init__(self, folder: Path) -> None:
        """It may also be an archive, or one file."""
        dump = open_dump(folder)
        self.root, self.alert_file, self._files = dump.root, dump.alert, dump.files
        self._logs_of_one_file = dump.logs
        self._cluster_lists: dict[str, list[KubeObject]] = {}
        self._log_sections: dict[str, dict[LogSection, Extent]] = {}
        manifest = self._load(Manifest, MANIFEST)
        if manifest.completeness is Completeness.FAILED:
            raise UsageError(manifest.reason)
        self._manifest = manifest.value or Manifest()
        if (self._manifest.format or FORMAT) > FORMAT:
            raise UsageError(f"{folder} has format {self._manifest.format}; upgrade sreagent to open it")
        self.context = self._manifest.context or "snapshot"
        self.since = timedelta(seconds=self._manifest.window_seconds or 0)
        self.known_gaps = (*(self._manifest.gaps or ()), *dump.gaps)

    @cached_property
    def captured_at(self) -> datetime:
        """A plain dump does not say when it was taken; the last thing that happened in it does."""
        stated = self._manifest.captured_at
        kinds = () if stated else ("pods", "events", "nodes")
        names = [name for name in self._lists if PurePosixPath(name).stem in kinds]
        texts = [time for name in names for time in _TIMESTAMP.findall(read_output(self._files[name], name))]
        moments = [moment for moment in map(parse_time, {stated} if stated else set(texts)) if moment]
        if not moments:
            raise UsageError(
                f"nothing dates {self.root}; its snapshot.json needs a captured_at like 2026-01-31T03:12:00Z"
            )
        return max(moments)

    @property
    def is_dated(self) -> bool:
        return bool(self._manifest.captured_at)

    def namespaces(self) -> Reading[list[str]]:
        listed = [item["metadata"].get("name") for item in self._list("", "namespaces").value or []]
        folders = [name.rpartition("/")[0] for name in self._lists]
        return Reading(sorted(set(filter(None, [*listed, *folders]))))

    def objects(self, kind: str, namespace: str) -> Reading[list[KubeObject]]:
        listed = self._list(namespace, kind)
        if short := (self._manifest.incomplete or {}).get(list_key(kind, namespace)):
            return Reading(listed.value, short.completeness, short.reason)
        if listed.completeness is not Completeness.NOT_RECORDED:
            return listed
        if namespace:
            return self._part_of_cluster_list(kind, namespace) or listed
        parts = [self._list(name, kind) for name in self.namespaces().value or []]
        broken = next((part for part in parts if part.completeness is Completeness.FAILED), None)
        found = [part.value for part in parts if part.value is not None]
        return broken or (Reading([item for items in found for item in items]) if found else listed)

    def objects_named(self, kind: str, namespace: str, name: str) -> Reading[list[KubeObject]]:
        """An object that was read alone is kept apart, so that it never passes for the whole list."""
        listed = self.objects(kind, namespace)
        if listed.value is not None:
            return listed
        recorded = self._load(dict[str, dict[str, list[KubeObject]]], NAMED_FILE).value or {}
        alone = recorded.get(list_key(kind, namespace), {}).get(name)
        return listed if alone is None else Reading([*filter(self._existed_at_capture, alone)])

    def outlines(self, kind: str, namespace: str, outline: Outline) -> Reading[list[KubeObject]]:
        key = outline_key(kind, namespace, outline)
        is_recorded = f"{key}.json" in self._files or key in (self._manifest.incomplete or {})
        listed = self.objects(key, "") if is_recorded else self.objects(kind, namespace)
        try:
            return replace(
                listed,
                value=listed.value and [msgspec.convert(item, outline.shape(kind)) for item in listed.value],
            )
        except msgspec.ValidationError as error:
            return missing(Completeness.FAILED, f"{kind} in the snapshot are damaged ({error})")

    def custom_kinds(self, namespace: str) -> Reading[list[str]]:
        stems = (PurePosixPath(name).stem for name in self._lists if name.startswith(f"{namespace}/"))
        return Reading(sorted({stem for stem in stems if "." in stem}))

    @reported
    def scan_log(
        self,
        namespace: str,
        pod: str,
        container: str,
        previous: bool,
        since: datetime | None,
        consume: Callable[[str], object],
    ) -> Reading[int]:
        size = 0
        for text in whole_lines(self._log(LogSection(namespace, pod, container), previous).chunks()):
            size += len(text)
            consume(text)
        return Reading(size)

    def search_logs(self, expression: str, window: Window, lines: int) -> Reading[list[LogStream]]:
        recorded = self._load(dict[str, list[LogStream]], "log-searches.json").value or {}
        return (
            Reading(recorded[expression]) if expression in recorded else missing(Completeness.NOT_REPLAYABLE)
        )

    def signal(self, name: str, namespace: str, window: Window) -> Reading[list[Series]]:
        if self._metrics.value is None:
            return missing(self._metrics.completeness, self._metrics.reason)
        if name not in self._metrics.value:
            return missing(Completeness.NOT_RECORDED)
        wanted = (
            series
            for series in self._metrics.value[name]
            if not namespace or series.labels.get("namespace", namespace) == namespace
        )
        return Reading(list(wanted))

    def query(self, expression: str, window: Window) -> Reading[list[Series]]:
        """A query that was recorded, or a plain selector of a recorded series."""
        recorded = self._load(dict[str, list[Series]], "queries.json").value or {}
        if expression in recorded:
            return Reading([Series.tidied(one.labels, one.points) for one in recorded[expression]])
        selector = _SELECTOR.fullmatch(expression)
        named = (self._metrics.value or {}).get(selector[1]) if selector else None
        if selector is None or named is None:
            return missing(Completeness.NOT_REPLAYABLE)
        labels = dict(re.findall(r'(\w+)\s*=\s*"([^"]*)"', selector[2] or ""))
        return Reading([series for series in named if labels.items() <= series.labels.items()])

    def metric_names(self, window: Window) -> Reading[list[str]]:
        metrics = self._metrics
        names = None if metrics.value is None else sorted(metrics.value)
        return Reading(names, metrics.completeness, metrics.reason)

    def traces(self, namespace: str, window: Window, onset: datetime) -> Reading[list[Span]]:
        recorded = self._spans
        if recorded.value is None:
            return recorded
        workloads = Workloads(namespace, self._list(namespace, "pods").value or [])
        spans = traces_through(workloads, recorded.value, window)
        return Reading(spans, recorded.completeness, recorded.reason)

    def alerts(self) -> Reading[list[Alert]]:
        return self._load_as(list[dict[str, Any]], "alerts.json", lambda items: [*map(alert_from_api, items)])

    def silences(self) -> Reading[list[Silence]]:
        return self._load(list[Silence], "silences.json")

    def topology(self) -> Reading[dict[str, dict[str, list[str]]]]:
        return self._load(dict[str, dict[str, list[str]]], "topology.json")

    def helm_history(self, namespace: str, release: str) -> Reading[list[HelmRevision]]:
        recorded = self._load(dict[str, list[HelmRevision]], "helm.json").value or {}
        key = f"{namespace}/{release}"
        return Reading(recorded[key]) if key in recorded else missing(Completeness.NOT_RECORDED)

    @cached_property
    def _metrics(self) -> Reading[dict[str, list[Series]]]:
        return self._load_as(dict[str, Any], "metrics.json", _series_by_name)

    @cached_property
    def _spans(self) -> Reading[list[Span]]:
        file = self._files.get("traces.json")
        if file is None:
            return missing(Completeness.NOT_RECORDED)
        if file.size > MAX_TRACES_BYTES:
            return missing(Completeness.FAILED, f"traces.json is larger than {MAX_TRACES_BYTES >> 20} MiB")
        try:
            return parse_otlp(read_output(file, "traces.json"))
        except (*_DAMAGE, OverflowError) as error:
            return missing(Completeness.FAILED, f"traces.json in the snapshot is damaged ({error})")

    @cached_property
    def _lists(self) -> list[str]:
        return [name for name in self._files if name.count("/") < 2 and name.endswith((".json", ".yaml"))]

    def _log(self, wanted: LogSection, previous: bool) -> Extent:
        name = f"{wanted.namespace}/{wanted.pod}/logs{'.previous' if previous else ''}.txt"
        log = None if previous else self._logs_of_one_file.get(wanted)
        if file := self._files.get(name):
            if file.head(2) in (b"\xff\xfe", b"\xfe\xff"):
                raise SourceError(f"{name.partition('/')[2]} is not UTF-8 text; save it as UTF-8")
            if name not in self._log_sections:
                self._log_sections[name] = split_logs(file)[0]
            log = self._log_sections[name].get(wanted) if self._log_sections[name] else file
        if log is None or log.head(64).removeprefix(b"\xef\xbb\xbf").startswith(_NOT_DUMPED):
            raise SourceError("", Completeness.NOT_RECORDED)
        return log

    def _list(self, namespace: str, kind: str) -> Reading[list[KubeObject]]:
        key = list_key(kind, namespace)

        def items(listed: _ObjectList) -> list[KubeObject]:
            # A dump leaves the kind off its items, and redaction knows a Secret by it.
            item_kind = "Secret" if kind == "secrets" else listed.kind.removesuffix("List")
            existed = filter(self._existed_at_capture, listed.items or [])
            return [{"kind": item_kind, **item} if item_kind else item for item in existed]

        return self._load_as(
            _ObjectList, f"{key}.yaml" if f"{key}.yaml" in self._files else f"{key}.json", items
        )

    def _part_of_cluster_list(self, kind: str, namespace: str) -> Reading[list[KubeObject]] | None:
        """A list that was taken across namespaces. It may have left out those that it does not name."""
        if kind in (self._manifest.incomplete or {}):
            return None
        if kind not in self._cluster_lists:
            self._cluster_lists[kind] = self._list("", kind).value or []
        items = [item for item in self._cluster_lists[kind] if item["metadata"].get("namespace") == namespace]
        return Reading(items) if items else None

    def _existed_at_capture(self, item: KubeObject) -> bool:
        created = parse_time(item["metadata"].get("creationTimestamp"))
        return not (self.is_dated and created and created > self.captured_at)

    def _load(self, shape: type[T], name: str) -> Reading[T]:
        return self._load_as(shape, name, lambda data: data)

    def _load_as(self, shape: type[Shape], name: str, build: Callable[[Shape], T]) -> Reading[T]:
        file = self._files.get(name)
        if file is None:
            return missing(Completeness.NOT_RECORDED)
        try:
            if name.endswith(".yaml"):
                [document] = documents_in(file, name)
                return Reading(build(msgspec.convert(document, shape)))
            return Reading(build(msgspec.json.decode(read_output(file, name), type=shape, strict=False)))
        except _DAMAGE as error:
            return missing(Completeness.FAILED, f"{name} in the snapshot is damaged ({error})")


def _series_by_name(response: dict[str, Any]) -> dict[str, list[Series]]:
    by_name: dict[str, list[Series]] = {}
    for result in response["data"]["result"]:
        labels = dict(result["metric"])
        points = ((float(at), float(value)) for at, value in result["values"])
        series = Series.tidied(labels, points)
        named = by_name.setdefault(labels.pop("__name__", ""), [])
        # A name alone records that the signal was asked for and had no series.
        if labels or series.points:
            named.append(series)
    return by_name
