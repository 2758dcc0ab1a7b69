"""Alertmanager's form of an alert, read and written."""

from typing import Any

from sreagent.contracts.alert import Alert, Page
from sreagent.contracts.clock import parse_time, rfc3339


def alert_from_api(item: dict[str, Any]) -> Alert:
    labels = dict(item.get("labels") or {})
    return Alert(
        labels.get("alertname", ""),
        labels,
        dict(item.get("annotations") or {}),
        parse_time(item.get("startsAt")),
        parse_time(item.get("endsAt")) if item.get("status") == "resolved" else None,
        item.get("fingerprint") or "",
    )


def alert_to_api(alert: Alert) -> dict[str, Any]:
    return {
        "status": "resolved" if alert.resolved_at else "firing",
        "labels": alert.labels,
        "annotations": alert.annotations,
        "startsAt": alert.starts_at and rfc3339(alert.starts_at),
        "endsAt": alert.resolved_at and rfc3339(alert.resolved_at),
        "fingerprint": alert.fingerprint,
    }


def page_to_webhook(page: Page) -> dict[str, Any]:
    return {"version": "4", "alerts": [alert_to_api(alert) for alert in page.alerts]}
