"""Alertmanager's form of an alert, read and written. Prometheus, Grafana and people write near relatives."""

from datetime import datetime
from typing import Any
from urllib.parse import parse_qs, urlencode

from sreagent.contracts.alert import OMITTED, Alert, Page
from sreagent.contracts.clock import utc_now
from sreagent.contracts.errors import UsageError
from sreagent.sources.intake.fields import LABEL_NAMES, NOTE_NAMES, Fields, as_text, fold
from sreagent.sources.intake.times import read_time

START_NAMES = ("startsAt", "activeAt", "startedAt", "started", "startTime")
END_NAMES = ("endsAt", "resolvedAt", "endedAt", "ended", "endTime")
_SOURCE_NAMES = ("generatorURL", "source")
_OTHER_NAMES = ("status", "state", "fingerprint", "expr", "expression", "alert", "name", "title", "value")
_NO_LABELS = {fold(name) for name in (*START_NAMES, *END_NAMES, *_SOURCE_NAMES, *_OTHER_NAMES, *NOTE_NAMES)}
_RESOLVED = ("resolved", "ok", "normal", "inactive")
_NEVER = "0001-01-01T00:00:00Z"


def alert_from_api(item: dict[str, Any]) -> Alert:
    """One entry of Alertmanager's v2 list, or of a webhook."""
    return read_alert(Fields(item), Fields(None))


def read_alert(item: Fields, group: Fields) -> Alert:
    """What the alert leaves unsaid is taken from the webhook that carried it."""
    labels = (
        group.texts("groupLabels") | group.texts("commonLabels") | _loose_labels(item) | item.texts("labels")
    )
    notes = {name: item.text(name) for name in NOTE_NAMES if item.text(name)}
    notes = group.texts("commonAnnotations") | notes | item.texts("annotations")
    name = labels.get("alertname") or item.text("alert", "name", "title")
    if not (name or labels or notes):
        raise UsageError("an alert has no name, labels or annotations")
    labels |= {"alertname": name} if name else {}
    # A receiver's `max_alerts` cuts the list short.
    if omitted := group.text("truncatedAlerts").lstrip("0"):
        notes[OMITTED] = omitted
    starts_at = read_time(item.text(*START_NAMES), "startsAt")
    if starts_at and starts_at.year > 2200:
        raise UsageError(f"startsAt is in the year {starts_at.year}")
    return Alert(
        name,
        labels,
        notes,
        starts_at,
        _resolved_at(item, group),
        # A name alone does not tell one alert from the next.
        item.text("fingerprint") or _fingerprint(labels if len(labels) > 1 else labels | notes),
        item.text("expr", "expression") or _expression(item.text(*_SOURCE_NAMES)),
    )


def state_of(status: str) -> str:
    """Grafana adds a reason, as in `Normal (NoData)`."""
    return status.partition("(")[0].strip().lower()


def alert_to_api(alert: Alert) -> dict[str, Any]:
    """An entry of the v2 list. That list has no word for resolved: an end in the past says it."""
    return {
        "labels": ({"alertname": alert.name} if alert.name else {}) | alert.labels,
        "annotations": dict(alert.annotations),
        "startsAt": _written(alert.starts_at),
        "endsAt": _written(alert.resolved_at),
        "fingerprint": alert.fingerprint,
        "generatorURL": alert.expression and f"/graph?{urlencode({'g0.expr': alert.expression})}",
    } | ({} if alert.resolved_at else {"status": {"state": "active", "silencedBy": [], "inhibitedBy": []}})


def page_to_webhook(page: Page) -> dict[str, Any]:
    alerts: list[dict[str, Any]] = [
        alert_to_api(alert) | {"status": "resolved" if alert.resolved_at else "firing"}
        for alert in page.alerts
    ]
    return {
        "version": "4",
        "status": "resolved" if all(alert.resolved_at for alert in page.alerts) else "firing",
        "receiver": "sreagent",
        "groupLabels": {},
        "commonLabels": _common([alert["labels"] for alert in alerts]),
        "commonAnnotations": _common([alert["annotations"] for alert in alerts]),
        "alerts": alerts,
    }


def _loose_labels(item: Fields) -> dict[str, str]:
    """People write labels beside the name. With no `labels` at all, every other field is one."""
    if "labels" in item or "annotations" in item:
        return {name: item.text(name) for name in LABEL_NAMES if item.text(name)}
    loose = {name: as_text(value) for name, value in item.data.items() if fold(name) not in _NO_LABELS}
    return Fields({"labels": loose}).texts("labels")


def _resolved_at(item: Fields, group: Fields) -> datetime | None:
    """While an alert fires, `endsAt` is only the time at which it would lapse."""
    status = item.text("status", "state") or item.inner("status").text("state") or group.text("status")
    if status and state_of(status) not in _RESOLVED:
        return None
    ends_at, now = read_time(item.text(*END_NAMES), "endsAt"), utc_now()
    if status:
        return ends_at or now.replace(microsecond=0)
    return ends_at if ends_at and ends_at <= now else None


def _expression(url: str) -> str:
    query = parse_qs(url.partition("?")[2])
    return as_text(next(iter(query.get("g0.expr") or query.get("expr") or []), ""))


def _fingerprint(labels: dict[str, str]) -> str:
    """FNV-1a over the sorted labels, which gives the fingerprint that Alertmanager would."""
    digest = 0xCBF29CE484222325
    for byte in b"".join(text[:1024].encode() + b"\xff" for pair in sorted(labels.items()) for text in pair):
        digest = (digest ^ byte) * 0x100000001B3 & 0xFFFFFFFFFFFFFFFF
    return f"{digest:016x}"


def _written(moment: datetime | None) -> str:
    return moment.isoformat().replace("+00:00", "Z") if moment else _NEVER


def _common(maps: list[dict[str, str]]) -> dict[str, str]:
    first = maps[0] if maps else {}
    return {name: value for name, value in first.items() if all(other.get(name) == value for other in maps)}
