"""Writes what an incident read as a case, so that a replay sees exactly what the triage saw."""

from collections import defaultdict
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

import msgspec

from sreagent.analysis.kube.inventory import dig, name_of
from sreagent.contracts.alert import Alert, Page
from sreagent.contracts.clock import rfc3339
from sreagent.contracts.evidence import Evidence, EvidenceKind
from sreagent.contracts.incident import Incident
from sreagent.contracts.reading import Completeness, Gap, KubeObject
from sreagent.contracts.span import Span
from sreagent.harness.gaps import condense, is_expected
from sreagent.paths import write_private
from sreagent.sources.intake import alert_to_api, page_to_webhook
from sreagent.sources.log_files import LOG_END, LOG_START
from sreagent.sources.snapshot import FORMAT, NAMED_FILE, Shortfall, list_key, outline_key
from sreagent.sources.traces.otlp import to_otlp
from sreagent.store.evidence import EvidenceLocker

_LISTS = ("k8s.list", "k8s.outlines", "k8s.history")
_WHOLE_FILES = {"alerts.silences": "silences.json", "topology.get": "topology.json"}
_KEYED_FILES = {
    "metrics.query": ("queries.json", "{expression}"),
    "logs.search": ("log-searches.json", "{expression}"),
    "helm.history": ("helm.json", "{namespace}/{release}"),
}


class _Recording:
    def __init__(self) -> None:
        self.documents: dict[str, Any] = {}
        self.logs: dict[str, dict[str, str]] = defaultdict(dict)
        self.series: dict[str, dict[str, Any]] = {}
        self.spans: dict[tuple[str, str], Span] | None = None

    def add(self, action: str, query: dict[str, Any], value: Any) -> None:
        if action in _LISTS and "name" in query:
            self._add_named(_key(query), query["name"], value, with_history=action == "k8s.history")
        elif action in _LISTS:
            self.documents[f"{_key(query)}.json"] = {"apiVersion": "v1", "kind": "List", "items": value}
        elif action == "k8s.namespaces":
            items = [{"kind": "Namespace", "metadata": {"name": name}} for name in value]
            self.documents.setdefault("namespaces.json", {"apiVersion": "v1", "kind": "List", "items": items})
        elif action == "k8s.logs":
            path = (
                f"{query['namespace']}/{query['pod']}/logs{'.previous' if query.get('previous') else ''}.txt"
            )
            lines = [LOG_START.format(**query), *value.splitlines(), LOG_END.format(**query), ""]
            self.logs[path][query["container"]] = "\n".join(lines)
        elif action == "metrics.signal":
            for series in value or [{"labels": {}, "points": []}]:
                metric = {"__name__": query["name"], **series["labels"]}
                values = [[at, repr(sample)] for at, sample in series["points"]]
                self.series[repr(sorted(metric.items()))] = {"metric": metric, "values": values}
        elif action == "traces.sample":
            spans = msgspec.convert(value, list[Span])
            self.spans = (self.spans or {}) | {(span.trace_id, span.span_id): span for span in spans}
        elif action == "alerts.firing":
            self.documents["alerts.json"] = [*map(alert_to_api, msgspec.convert(value, list[Alert]))]
        elif action in _WHOLE_FILES:
            self.documents[_WHOLE_FILES[action]] = value
        elif action in _KEYED_FILES:
            name, key = _KEYED_FILES[action]
            self.documents.setdefault(name, {})[key.format(**query)] = value

    def _add_named(self, key: str, name: str, items: list[KubeObject], *, with_history: bool) -> None:
        """It joins its list if there is one. What the checks saw there gives way only to its history."""
        whole = self.documents.get(f"{key}.json")
        if whole is None:
            self.documents.setdefault(NAMED_FILE, {}).setdefault(key, {})[name] = items
            return
        listed, alone = _by_identity(whole["items"]), _by_identity(items)
        whole["items"] = list((listed | alone | ({} if with_history else listed)).values())

    def write(self, folder: Path) -> None:
        if self.series:
            result = {"resultType": "matrix", "result": list(self.series.values())}
            self.documents["metrics.json"] = {"status": "success", "data": result}
        if self.spans is not None:
            self.documents["traces.json"] = to_otlp(self.spans.values())
        for name, document in self.documents.items():
            _write_json(folder / name, document)
        for name, containers in self.logs.items():
            write_private(folder / name, "".join(containers.values()))


def record_case(incident: Incident, locker: EvidenceLocker, folder: Path, until: datetime) -> None:
    """The readings were redacted before they were stored. A confirmed cause becomes the label."""
    readings = [reading for reading in locker.all(EvidenceKind.READING) if reading.collected_at <= until]
    recording = _Recording()
    last_of_list: dict[str, Evidence] = {}
    for reading in sorted(readings, key=_precedence):
        if payload := locker.payload(reading.id):
            recording.add(reading.origin, reading.query, msgspec.json.decode(payload))
        if _is_whole_list(reading) and (payload or f"{_key(reading.query)}.json" not in recording.documents):
            last_of_list[_key(reading.query)] = reading
    incomplete = {
        key: Shortfall(reading.completeness, reading.reason)
        for key, reading in last_of_list.items()
        if reading.completeness not in (Completeness.COMPLETE, Completeness.NOT_RECORDED)
    }
    window = incident.target.window
    last_read = max((reading.collected_at for reading in readings), default=window.end)
    captured = window.end if window.closed or incident.snapshot else last_read + timedelta(seconds=1)
    recording.documents["snapshot.json"] = {
        "format": FORMAT,
        "context": incident.target.context,
        "captured_at": rfc3339(captured),
        "window_seconds": round((captured - window.start).total_seconds()),
        "gaps": [str(gap) for gap in condense(_failed_reads(readings), names=8)],
        **({"incomplete": incomplete} if incomplete else {}),
    }
    recording.write(folder / "snapshot")
    _write_json(folder / "alert.json", page_to_webhook(_scoped_page(incident)))
    if confirmed := incident.confirmation:
        subject = {"scope": confirmed.subject.scope, "name": confirmed.subject.name}
        subject |= {"namespace": confirmed.subject.namespace} if confirmed.subject.namespace else {}
        label = {"fault": True, "cause": confirmed.cause, "object": subject, "segments": {}}
        _write_json(folder / "label.json", {**label, "source": "incident", "labelled_by": "person"})


def _key(query: dict[str, Any]) -> str:
    where = query["kind"], query.get("namespace", "")
    return outline_key(*where, query["outline"]) if "outline" in query else list_key(*where)


def _is_whole_list(reading: Evidence) -> bool:
    return reading.origin in _LISTS and "name" not in reading.query


def _precedence(reading: Evidence) -> tuple[bool, bool]:
    """Single objects follow the lists that they join. A read with history holds all of a plain one."""
    return not _is_whole_list(reading), reading.origin == "k8s.history"


def _by_identity(items: list[KubeObject]) -> dict[tuple[str, str], KubeObject]:
    return {(dig(item, "metadata", "namespace"), name_of(item)): item for item in items}


def _failed_reads(readings: list[Evidence]) -> list[Gap]:
    """A list that fell short is left out, since the replay meets that gap itself."""
    others = (reading for reading in readings if not _is_whole_list(reading))
    incomplete = (reading for reading in others if reading.completeness is not Completeness.COMPLETE)
    gaps = (Gap(reading.summary, reading.completeness) for reading in incomplete)
    return [gap for gap in gaps if not is_expected(gap)]


def _scoped_page(incident: Incident) -> Page:
    """A replay has no `-n`, so a namespace that only the command line gave goes into the alert."""
    page, target = incident.page, incident.target
    if len(target.namespaces) != 1 or target.inferred or page.label_values("namespace"):
        return page
    scope = {"namespace": target.namespaces[0]}
    return replace(page, alerts=tuple(replace(alert, labels=alert.labels | scope) for alert in page.alerts))


def _write_json(path: Path, document: object) -> None:
    write_private(path, msgspec.json.encode(document).decode() + "\n")
