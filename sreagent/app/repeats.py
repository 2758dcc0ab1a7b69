"""What a new triage owes to earlier incidents: a repeat joins its open one, and a recovery is respected."""

from dataclasses import replace
from datetime import datetime, timedelta

from sreagent.contracts.alert import Page
from sreagent.contracts.clock import utc_now
from sreagent.contracts.evidence import EvidenceKind
from sreagent.contracts.incident import LEARNED, REPEATED, TAUGHT, Event, Incident, IncidentState
from sreagent.contracts.target import Window
from sreagent.gateway.scrub import scrub
from sreagent.harness.runner import LONGEST_DEFAULT_WINDOW, RunSetup, new_incident
from sreagent.report.view import IncidentView
from sreagent.store.operations import Operations
from sreagent.workspace import Workspace

_LONGEST_ALERT_LAG = timedelta(minutes=20)


def join(workspace: Workspace, page: Page, setting: RunSetup) -> Incident | None:
    """The open incident that this page repeats. It is triaged afresh unless someone has acted on it."""
    if setting.at or setting.since or not all(alert.name for alert in page.alerts):
        return None
    with workspace.db.transaction():
        known = workspace.incidents.newest_first()
        old = next((one for one in known if _is_repeated(workspace, one, page, setting)), None)
        if old is None:
            return None
        workspace.incidents.add_event(old.id, Event(utc_now(), REPEATED, "The alert fired again"))
        acted_on = old.confirmation or Operations(workspace.db).of_incident(old.id)
        joined = old if acted_on else _started_over(workspace, old, page, setting)
    workspace.audit.append("incident.repeated", incident=old.id)
    return joined


def respect_recovery(workspace: Workspace, incident: Incident) -> None:
    """Tells the triage when an earlier incident here was seen to be over, unless its own alert is older."""
    target = incident.target
    if incident.snapshot or target.window.closed:
        return
    namespaces = {*target.namespaces, *incident.page.label_values("namespace")}
    before = incident.page.began or target.window.end
    outages = tuple(
        Window(_outage_start(workspace, other), other.recovered_at)
        for other in workspace.incidents.newest_first()
        if other.target.context == target.context and namespaces.intersection(other.target.namespaces)
        if other.recovered_at and target.window.start < other.recovered_at < before
    )
    if outages:
        told = replace(target, recovered_at=max(one.end for one in outages), past_outages=outages)
        workspace.incidents.update(incident.id, lambda old: replace(old, target=told))


def _outage_start(workspace: Workspace, incident: Incident) -> datetime:
    """An everyday error that was cited too must not take the whole baseline with it."""
    paged = incident.page.began or incident.created_at
    view = IncidentView.of(workspace, incident) if incident.conclusion else None
    signs = (
        found.finding.since for found in (view.proof[:1] + view.observed[:1] if view else ()) if found.finding
    )
    return min([paged, *(at for at in signs if at and paged - at <= _LONGEST_ALERT_LAG)])


def _is_repeated(workspace: Workspace, old: Incident, page: Page, setting: RunSetup) -> bool:
    place = (setting.context, str(setting.snapshot.root) if setting.snapshot else "")
    return (
        old.state in (IncidentState.DIAGNOSED, IncidentState.CONFIRMED)
        and (old.target.context, old.snapshot) == place
        and setting.namespace in ("", *old.target.namespaces)
        and (bool(old.snapshot) or not old.target.window.closed)
        # Replaying a case is how a pack is tried, and each try counts in the pack's record.
        and not (old.snapshot and (old.packs or old.shadow_packs))
        and utc_now() - old.created_at < LONGEST_DEFAULT_WINDOW
        and _identities(scrub(page)) <= _identities(old.page)
        # What comes after a recovery or a lesson is the next incident.
        and not old.recovered_at
        and all(event.kind not in (LEARNED, TAUGHT) for event in workspace.incidents.events(old.id))
    )


def _identities(page: Page) -> set[object]:
    return {(alert.name, frozenset(alert.labels.items())) for alert in page.alerts}


def _started_over(workspace: Workspace, old: Incident, page: Page, setting: RunSetup) -> Incident:
    """The earlier findings stay in the store, and the earlier conclusion in the history."""
    locker = workspace.locker(old.id)
    locker.forget_checks(locker.checks())
    workspace.incidents.change_events(
        old.id, lambda event: replace(event, kind="earlier-notice") if event.kind == "notice" else event
    )
    fresh = replace(
        new_incident(workspace, old.id, page, replace(setting, trace_id=old.trace_id)),
        created_at=old.created_at,
        restricted=old.restricted,
        retired=tuple(found.id for found in locker.all(EvidenceKind.DERIVED)),
    )
    return workspace.incidents.update(old.id, lambda _: fresh)
