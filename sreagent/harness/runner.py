"""Opens an incident, and runs its investigation to a conclusion."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from pathlib import Path

from sreagent.analysis.registry import all_checks
from sreagent.contracts.alert import Page
from sreagent.contracts.clock import utc_now
from sreagent.contracts.errors import UsageError
from sreagent.contracts.incident import Incident, IncidentState
from sreagent.contracts.record import record
from sreagent.contracts.session import Environment, HostName
from sreagent.contracts.source import Source
from sreagent.contracts.target import Target, Window
from sreagent.contracts.tokens import count_tokens
from sreagent.gateway.scrub import scrub
from sreagent.harness.briefing import briefing
from sreagent.harness.conclude import conclude
from sreagent.harness.fork import start
from sreagent.harness.hosts.base import Host
from sreagent.harness.investigation import Investigation, Listener
from sreagent.harness.loop import converge
from sreagent.harness.namespace_access import live_source
from sreagent.harness.scope import prepare, repeat_failed_reads, widen
from sreagent.harness.versions import topology_version, with_this_run
from sreagent.policy.identity import system_identity
from sreagent.sources.snapshot import SnapshotSource
from sreagent.store.locks import alone
from sreagent.workspace import Workspace

LOOKBACK = timedelta(hours=1)
LONGEST_DEFAULT_WINDOW = timedelta(hours=24)


@record
class RunSetup:
    """Where and when to look, and with which host."""

    context: str
    host: HostName
    environment: Environment = Environment.PROD
    snapshot: SnapshotSource | None = None
    namespace: str = ""
    at: datetime | None = None
    since: timedelta | None = None
    # The sender's, if it gave one.
    trace_id: str = ""


def open_incident(workspace: Workspace, page: Page, setting: RunSetup) -> Incident:
    incident = new_incident(workspace, f"inc-{utc_now():%m%d}-{secrets.token_hex(3)}", page, setting)
    workspace.incidents.add(incident)
    workspace.audit.append("incident.opened", incident=incident.id, by=system_identity())
    return incident


def new_incident(workspace: Workspace, incident_id: str, page: Page, setting: RunSetup) -> Incident:
    now = utc_now()
    window = _window(page, setting, now)
    return Incident(
        id=incident_id,
        created_at=now,
        page=scrub(page, workspace.secrets(incident_id)),
        target=Target(setting.context, window, tuple(filter(None, [setting.namespace]))),
        host=setting.host,
        environment=setting.environment,
        snapshot=str(setting.snapshot.root) if setting.snapshot else "",
        trace_id=setting.trace_id or secrets.token_hex(16),
    )


def source_of(workspace: Workspace, incident: Incident) -> Source:
    if incident.snapshot:
        return SnapshotSource(Path(incident.snapshot))
    return live_source(workspace, incident)


@contextmanager
def running(workspace: Workspace, incident_id: str, listener: Listener) -> Iterator[Investigation]:
    """One run at a time on an incident. What it spent is recorded however it ends."""
    with alone(workspace.incidents.lock_path(incident_id), f"another sreagent is working on {incident_id}"):
        incident = workspace.incidents.update(incident_id, lambda stored: stored.extended_to(utc_now()))
        run = Investigation(workspace, incident, source_of(workspace, incident), listener)
        try:
            yield run
        finally:
            run.remask()
            run.update(usage=run.budget.added_to(incident.usage), versions=with_this_run(run))
            for plugin in run.plugins:
                plugin.close()


def run_to_conclusion(
    workspace: Workspace, incident_id: str, listener: Listener, stand_in: Host | None
) -> None:
    """Start the incident's investigation, or continue it from its plan."""
    with running(workspace, incident_id, listener) as run:
        run.tell("started", f"{incident_id} on {run.incident.target.context}, host {run.incident.host}")
        if not run.incident.snapshot:
            # Loading them fills the wait for the login.
            start(all_checks)
        if run.incident.skills:
            widen(run)
            repeat_failed_reads(run)
        else:
            prepare(run)
        stopped = converge(run, stand_in)
        for plugin in [] if stopped else run.plugins:
            plugin.finished()
        if not stopped:
            run.update(versions=run.incident.versions | {"topology": topology_version(run)})
        run.remask()
        conclusion = run.masked(conclude(run, stopped, stand_in))
        if run.incident.host is HostName.RULES:
            run.budget.main_context_tokens = max(run.budget.main_context_tokens, count_tokens(briefing(run)))
        finished = (
            not stopped and run.workspace.incidents.get(incident_id).state is IncidentState.INVESTIGATING
        )
        run.update(conclusion=conclusion, **({"state": IncidentState.DIAGNOSED} if finished else {}))
        run.save_plan()
        run.tell("concluded", conclusion.judgement.headline)


def _window(page: Page, setting: RunSetup, now: datetime) -> Window:
    latest = setting.snapshot.captured_at if setting.snapshot else now
    if setting.at and setting.at > latest:
        raise UsageError(
            f"--at lies after {'the capture' if setting.snapshot else 'now'} ({latest:%Y-%m-%d %H:%M} UTC)"
        )
    end = setting.at or latest
    began = min(end, page.began or end)
    since = setting.since or (setting.snapshot.since if setting.snapshot and not setting.at else None)
    start = end - since if since else max(began - LOOKBACK, end - LONGEST_DEFAULT_WINDOW)
    return Window(start, end, closed=bool(setting.at or (setting.snapshot and setting.snapshot.is_dated)))
