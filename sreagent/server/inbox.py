"""Takes a webhook into the store. It asks no cluster anything, so a dead one cannot lose an alert."""

import io
import json
from collections import defaultdict
from dataclasses import dataclass, replace
from datetime import datetime

from sreagent.config import Config
from sreagent.contracts.alert import Alert, Page
from sreagent.contracts.clock import utc_now
from sreagent.contracts.errors import UsageError
from sreagent.contracts.ids import trace_id_in
from sreagent.contracts.incident import Event, Incident, IncidentState
from sreagent.gateway.scrub import scrub
from sreagent.harness.runner import RunSetup, open_incident
from sreagent.policy.known_secrets import KnownSecrets
from sreagent.server import grouping
from sreagent.sources.intake import read_page
from sreagent.sources.intake.decoding import json_documents
from sreagent.sources.intake.fields import Fields
from sreagent.store.audit import digest
from sreagent.store.groups import Group, Groups
from sreagent.workspace import Workspace

# Once a person has decided, no later triage may change what they decided on.
UNDECIDED = (IncidentState.INVESTIGATING, IncidentState.DIAGNOSED)


@dataclass(frozen=True)
class WebhookReceipt:
    incident: str
    opened: bool
    alerts: int


def receive(workspace: Workspace, body: bytes, traceparent: str = "") -> list[WebhookReceipt]:
    """One receipt for each cluster in the group. All are committed when it returns."""
    group = _group_of(body)
    page = read_page(io.BytesIO(body), "webhook.json")
    by_cluster: dict[str, list[Alert]] = defaultdict(list)
    for alert in page.alerts:
        by_cluster[alert.labels.get(workspace.config.cluster_label, "")].append(alert)
    pages = {
        # Two clusters' Alertmanagers give their groups the same keys.
        digest(json.dumps([cluster, group or sorted({alert.fingerprint for alert in alerts})])): Page(
            grouping.merged((), alerts), page.origin
        )
        for cluster, alerts in by_cluster.items()
    }
    known, trace_id = KnownSecrets(), trace_id_in(traceparent)
    parts = {key: scrub(part, known) for key, part in pages.items()}
    with workspace.db.transaction():
        receipts = [_take(workspace, key, part, utc_now(), trace_id) for key, part in parts.items()]
        # Only now is it known which incident must remember what its alerts gave away.
        for receipt, part in zip(receipts, pages.values(), strict=True):
            if known and receipt.incident:
                scrub(part, workspace.secrets(receipt.incident))
    return receipts


def configured_context(config: Config, page: Page) -> str:
    """The context that the config alone gives a page, or none: the server may hold no login for it."""
    labels = page.label_values(config.cluster_label)
    claiming = [
        name
        for name, cluster in config.clusters.items()
        if {*cluster.labels, cluster.matchers.get(config.cluster_label)}.intersection(labels)
    ]
    claiming = claiming or [name for name in config.clusters if name in labels]
    if not labels and config.service.temporal:
        # Without Temporal, the current context decides, as it does in a terminal.
        claiming = list(config.clusters)
    return claiming[0] if len(claiming) == 1 else ""


def _group_of(body: bytes) -> list[object]:
    """How the sender names the group; empty if it does not. Unlike a terminal, it may only send JSON."""
    try:
        documents = json_documents(body.decode(json.detect_encoding(body)))
    except (UnicodeDecodeError, UsageError) as error:
        raise UsageError(f"the body must be a JSON webhook: {error}") from None
    # Several would all be filed under the first one's group.
    if len(documents) != 1 or isinstance(documents[0], str):
        raise UsageError("the body must be one JSON webhook")
    fields = Fields(documents[0])
    key, labels = fields.text("groupKey"), sorted(fields.texts("groupLabels").items())
    return [key, labels] if key or labels else []


def _take(workspace: Workspace, key: str, page: Page, now: datetime, trace_id: str) -> WebhookReceipt:
    groups = Groups(workspace.db)
    if group := groups.latest(key):
        incident = workspace.incidents.get(group.incident)
        if grouping.continues(incident, group.heard_at, page.alerts, now):
            again = _fold(workspace, incident, page, now) or bool(group.failures and not group.due_at)
            if again and incident.state in UNDECIDED:
                group = replace(group, due_at=now, turn=group.turn + 1, failures=0)
            groups.update(incident.id, lambda _: replace(group, heard_at=now))
            return WebhookReceipt(incident.id, False, len(page.alerts))
    config = workspace.config
    context = configured_context(config, page)
    setting = RunSetup(context, config.host, config.cluster(context).env, trace_id=trace_id)
    incident = open_incident(workspace, page, setting)
    groups.add(Group(incident.id, key, heard_at=now, due_at=now))
    return WebhookReceipt(incident.id, True, len(page.alerts))


def _fold(workspace: Workspace, incident: Incident, page: Page, now: datetime) -> bool:
    """Returns whether the notification calls for another triage."""
    held = incident.page.alerts
    alerts = grouping.merged(held, page.alerts)
    if alerts == held:
        return False
    workspace.incidents.update(incident.id, lambda old: replace(old, page=replace(old.page, alerts=alerts)))
    if _tally(alerts) != _tally(held):
        workspace.incidents.add_event(incident.id, Event(now, "alerts", _tally(alerts)))
    return grouping.news(held, alerts)


def _tally(alerts: tuple[Alert, ...]) -> str:
    return f"{sum(not alert.resolved_at for alert in alerts)} of {len(alerts)} alerts firing"
