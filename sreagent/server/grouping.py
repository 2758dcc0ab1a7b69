"""Whether a notification continues an incident, and what it adds. Pure functions."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta

from sreagent.analysis.scope.labels import clues_of
from sreagent.contracts.alert import Alert
from sreagent.contracts.incident import Incident, IncidentState
from sreagent.sources.intake.reader import MAX_ALERTS

# An alert that returns within this time is flapping, not a new incident.
FLAP_WINDOW = timedelta(minutes=30)

# What a controller adds to its own name: a template's hash and a random tail, or a number.
_GENERATED_TAIL = re.compile(r"(?:-(?:[bcdfghjklmnpqrstvwxz2-9]{5,10}|\d+)){1,2}$")


def continues(incident: Incident, heard_at: datetime, alerts: Sequence[Alert], now: datetime) -> bool:
    held = _by_fingerprint(incident.page.alerts)
    firing = [alert for alert in alerts if not alert.resolved_at]
    fresh = [alert for alert in firing if not _is_repeat(alert, held.get(alert.fingerprint))]
    if not fresh:
        return True
    if len(fresh) < len(firing):
        # The same problem goes on. Once a person has closed it, only another subject is news.
        return incident.state is not IncidentState.CLOSED or not news(incident.page.alerts, alerts)
    ends = [alert.resolved_at for alert in held.values() if alert.resolved_at]
    # A sender need not tell of resolved alerts, so silence has to stand for an end.
    ended = max(ends) if len(ends) == len(held) else heard_at
    began = min(alert.starts_at or now for alert in fresh)
    return incident.state is not IncidentState.CLOSED and began - ended < FLAP_WINDOW


def merged(held: Sequence[Alert], alerts: Sequence[Alert]) -> tuple[Alert, ...]:
    """The latest word on each alert. Past the limit, resolved alerts give way first, then the oldest."""
    known = _by_fingerprint(held)
    for alert in alerts:
        if not _is_earlier(alert, known.get(alert.fingerprint)):
            known[alert.fingerprint] = alert
    expendable = sorted(known.values(), key=lambda alert: not alert.resolved_at)
    for alert in expendable[: max(0, len(known) - MAX_ALERTS)]:
        del known[alert.fingerprint]
    return tuple(known.values())


def news(held: Sequence[Alert], alerts: Sequence[Alert]) -> bool:
    """Whether something fires that was not firing. One more pod of the same workload is no news."""
    return bool(_subjects(alerts) - _subjects(held))


def _subjects(alerts: Sequence[Alert]) -> set[tuple[str, str, str]]:
    found = set()
    for alert in alerts:
        if not alert.resolved_at:
            clues = clues_of(alert)
            names = [_GENERATED_TAIL.sub("", clue.name) for clue in clues.objects[:1]]
            names += [clue.name for clue in clues.machines]
            found.add((alert.name, clues.namespace, next(iter(names), "")))
    return found


def _by_fingerprint(alerts: Sequence[Alert]) -> dict[str, Alert]:
    return {alert.fingerprint: alert for alert in alerts}


def _is_earlier(alert: Alert, held: Alert | None) -> bool:
    return bool(held and alert.starts_at and held.starts_at and alert.starts_at < held.starts_at)


def _is_repeat(alert: Alert, held: Alert | None) -> bool:
    same_firing = held is not None and not held.resolved_at and alert.starts_at == held.starts_at
    return same_firing or _is_earlier(alert, held)
