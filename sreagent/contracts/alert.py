"""Alerts, whatever system sent them. All their text is untrusted."""

import re
from dataclasses import field, replace
from datetime import datetime

from sreagent.contracts.record import record

# An annotation: how many more alerts the sender had than it passed on.
OMITTED = "omitted_alerts"
# The summary of the page that stands in when there is no alert, as in a patrol.
NO_ALERT = "Sweep"

# What ticket and chat bridges call an alert that only carries a person's words.
_RELAYED = re.compile(
    r"(?:(?:manual(?:ly)?|human|user|customer|support|helpdesk|on.?call|chat|slack|ticket|page|report(?:ed)?"
    r"|incident|issue|complaint|escalation|question|alert|trigger(?:ed)?)[ _-]?)+",
    re.IGNORECASE,
)


@record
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

    def answers_to(self, word: str, namespace: str = "") -> bool:
        """By its name or fingerprint, in any letter case. An alert with no namespace may be about any."""
        places = [value for name, value in self.labels.items() if name.endswith("namespace")]
        named = word.strip().casefold() in (self.name.casefold(), self.fingerprint.casefold())
        return named and (not namespace or not places or namespace in places)


@record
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

    @property
    def began(self) -> datetime | None:
        """When its earliest alert started; None if none says."""
        return min((alert.starts_at for alert in self.alerts if alert.starts_at), default=None)

    @property
    def as_meant(self) -> "Page":
        """A person's words stay plain words when a bridge sends them, whose start is only when it did so."""
        alerts = (
            replace(alert, name="", starts_at=None)
            if _RELAYED.fullmatch(alert.name) and alert.summary != alert.name and not alert.expression
            else alert
            for alert in self.alerts
        )
        return replace(self, alerts=tuple(alerts))

    @property
    def omitted(self) -> int:
        counts = (alert.annotations.get(OMITTED, "")[:9] for alert in self.alerts)
        return max((int(count) for count in counts if count.isdecimal()), default=0)

    def label_values(self, *names: str) -> tuple[str, ...]:
        found = (alert.labels.get(name) for alert in self.alerts for name in names)
        return tuple(dict.fromkeys(value for value in found if value))
