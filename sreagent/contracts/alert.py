"""Alerts, whatever system sent them. All their text is untrusted."""

from dataclasses import dataclass, field
from datetime import datetime


@dataclass(frozen=True)
class Alert:
    name: str
    labels: dict[str, str] = field(default_factory=dict)
    annotations: dict[str, str] = field(default_factory=dict)
    starts_at: datetime | None = None
    # Set only once the alert has resolved.
    resolved_at: datetime | None = None
    fingerprint: str = ""
    # The rule's PromQL, where the sender gives it.
    expression: str = ""

    @property
    def summary(self) -> str:
        notes = self.annotations
        return notes.get("summary") or notes.get("description") or notes.get("message") or self.name


@dataclass(frozen=True)
class Page:
    """What woke the engineer: one alert, or a group that makes one incident."""

    alerts: tuple[Alert, ...]
    # alertmanager, grafana, pagerduty, slack, file or text
    origin: str
    permalink: str = ""

    @property
    def title(self) -> str:
        names = dict.fromkeys(alert.name or alert.summary for alert in self.alerts)
        return ", ".join(names)

    def label_values(self, *names: str) -> tuple[str, ...]:
        found = (alert.labels.get(name) for alert in self.alerts for name in names)
        return tuple(dict.fromkeys(value for value in found if value))
