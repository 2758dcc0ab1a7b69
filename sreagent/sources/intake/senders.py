"""Tells from a decoded document who sent it, and takes its alerts out."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from sreagent.contracts.alert import Alert
from sreagent.contracts.clock import utc_now
from sreagent.contracts.errors import UsageError
from sreagent.contracts.text import one_line
from sreagent.sources.intake.alertmanager import read_alert, state_of
from sreagent.sources.intake.decoding import json_documents
from sreagent.sources.intake.fields import Fields, fold
from sreagent.sources.intake.pasted import pasted_alerts
from sreagent.sources.intake.times import read_time

_NO_GROUP = Fields(None)
_LIST_FIELDS = ("firing", "resolved", "numfiring", "numresolved")
_NOT_FIRING = ("pending", "normal", "inactive")

# An alert, and the kind of sender.
Found = tuple[Alert, str]


def alerts_in(data: Any) -> Iterator[Found]:
    if isinstance(data, list):
        for item in data:
            yield from _in_object(item, "alertmanager") if item is not None else ()
    else:
        yield from _in_object(data, "file")


def _in_object(data: Any, sender: str) -> Iterator[Found]:
    fields = Fields(data)
    if fields.text("status").lower() == "error" and "error" in fields:
        raise UsageError(f"it is an error reply, not an alert: {one_line(fields.text('error'), 200)}")
    if "eventType" in fields.inner("event"):
        yield from ((alert, "pagerduty") for alert in _pagerduty(fields.inner("event")))
    elif "evalMatches" in fields or "ruleName" in fields:
        yield from ((alert, "grafana") for alert in _legacy_grafana(fields))
    elif "alerts" in fields or "commonLabels" in fields:
        yield from ((alert, "grafana" if "orgId" in fields else "alertmanager") for alert in _group(fields))
    elif "alerts" in fields.inner("data"):
        yield from ((alert, "alertmanager") for alert in _prometheus(fields.inner("data")))
    elif _is_alert(fields):
        yield read_alert(fields, _NO_GROUP), sender
    else:
        has = f" (it has {one_line(', '.join(map(str, fields.data)), 80)})" if fields.data else ""
        raise UsageError(f"not an alert: expected `alerts`, `labels` or `alertname`{has}")


def _is_alert(fields: Fields) -> bool:
    described = fields.text("name", "title", "summary", "description", "message")
    return bool(
        fields.get("labels", "annotations")
        or fields.text("alertname", "alert")
        or (described and fields.text("namespace", "severity"))
    )


def _entries(fields: Fields, name: str) -> list[Fields]:
    entries = fields.get(name) or []
    entries = [entries] if isinstance(entries, dict) else entries
    if not isinstance(entries, list) or not all(isinstance(entry, dict | None) for entry in entries):
        raise UsageError(f"`{name}` must be a list of objects")
    return [Fields(entry) for entry in entries if entry]


def _group(webhook: Fields) -> Iterator[Alert]:
    entries = _entries(webhook, "alerts")
    if not entries and "alerts" not in webhook and webhook.get("commonLabels"):
        entries = [Fields(None)]
    return (read_alert(entry, webhook) for entry in entries)


def _prometheus(data: Fields) -> Iterator[Alert]:
    """Its list includes alerts that have yet to fire, and Grafana's also those that are healthy."""
    entries = _entries(data, "alerts")
    firing = [entry for entry in entries if state_of(entry.text("state")) not in _NOT_FIRING]
    return (read_alert(entry, _NO_GROUP) for entry in firing or entries)


def _legacy_grafana(webhook: Fields) -> Iterator[Alert]:
    """One rule, with a match for each series that broke it."""
    for match in _entries(webhook, "evalMatches") or [Fields(None)]:
        alert = {
            "name": webhook.text("ruleName", "title"),
            "labels": webhook.texts("tags") | match.texts("tags"),
            "annotations": {"summary": webhook.text("message"), "value": match.text("value")},
            "status": webhook.text("state"),
        }
        yield read_alert(Fields(alert), _NO_GROUP)


def _pagerduty(event: Fields) -> Iterator[Alert]:
    """An event has no labels. What there is stands in the title and the details, as the sender wrote them."""
    data, kind = event.inner("data"), event.text("eventType").lower()
    incident = data.inner("incident") if "incident" in data else data
    title = incident.text("title", "summary")
    if not kind.startswith("incident.") or not title:
        raise UsageError(f"the PagerDuty event {one_line(kind, 60)!r} describes no incident")
    details = data.inner("customDetails") if "customDetails" in data else data.inner("body").inner("details")
    listed = _listed_in(details, title)
    given = {name: details.text(name) for name in map(str, details.data) if fold(name) not in _LIST_FIELDS}
    service = {"pagerduty_service": incident.inner("service").text("summary")}
    extra = Fields({"labels": service | ({} if listed else given)}).texts("labels")
    occurred = read_time(event.text("occurredAt"), "occurred_at")
    resolved = kind == "incident.resolved" or incident.text("status").lower() == "resolved"
    created = read_time(incident.text("createdAt"), "created_at") or (None if resolved else occurred)
    for alert in listed or pasted_alerts(title):
        yield replace(
            alert,
            name=alert.name or extra.get("alertname", ""),
            labels=extra | alert.labels,
            starts_at=alert.starts_at or created,
            resolved_at=(occurred or utc_now()) if resolved else None,
            fingerprint=alert.fingerprint if listed else incident.text("id") or alert.fingerprint,
        )


def _listed_in(details: Fields, title: str) -> list[Alert]:
    """Alertmanager's `firing` holds the alerts as text or as objects, or only their number."""
    text = details.text("firing")
    if isinstance(details.get("firing"), list) or text.startswith("[{"):
        holder = Fields({"firing": json_documents(text)[0]}) if text else details
        return [read_alert(entry, _NO_GROUP) for entry in _entries(holder, "firing")]
    return [] if not text or text.isdecimal() else list(pasted_alerts(f"{title}\n{text}"))
