"""`sreagent triage` and `resume`: from what was typed to a finished investigation."""

from dataclasses import replace
from pathlib import Path

from sreagent.app import repeats
from sreagent.app.alert_input import moment_meant, take_in
from sreagent.app.incidents import pick_incident
from sreagent.config import Config
from sreagent.contracts.alert import Page
from sreagent.contracts.clock import parse_duration
from sreagent.contracts.errors import SreagentError, UsageError
from sreagent.contracts.incident import Incident, IncidentState
from sreagent.contracts.record import record
from sreagent.contracts.session import Environment, HostName
from sreagent.harness.investigation import Listener
from sreagent.harness.runner import RunSetup, open_incident
from sreagent.policy.identity import system_identity
from sreagent.report.publish import investigate, publish
from sreagent.report.slack import slack_reply
from sreagent.report.view import IncidentView
from sreagent.sources.clusters import choose_context
from sreagent.sources.kubectl import Kubectl, checked_name
from sreagent.workspace import Workspace


@record
class TriageRequest:
    # None asks for a sweep.
    alert: str | None
    snapshot: Path | None = None
    context: str = ""
    namespace: str = ""
    at: str = ""
    since: str = ""
    host: HostName | None = None
    # What was typed beside an alert that came on standard input.
    note: str = ""
    # Whether the reply will be posted to the alert's Slack thread.
    post: bool = False


def triage(workspace: Workspace, request: TriageRequest, listener: Listener) -> IncidentView:
    page, setting = _prepared(workspace.config, request, request.host or workspace.config.host)
    incident = repeats.join(workspace, page, setting) or open_incident(workspace, page, setting)
    if incident.conclusion:
        return publish(workspace, incident.id)
    if not request.since:
        repeats.respect_recovery(workspace, incident)
    try:
        return investigate(workspace, incident.id, listener)
    except UsageError:
        # Nothing was investigated, and the same input would fail again on `resume`.
        if not (incident.retired or workspace.incidents.get(incident.id).skills):
            workspace.incidents.delete(incident.id)
        raise


def resume(workspace: Workspace, incident_id: str, host: HostName | None, listener: Listener) -> IncidentView:
    incident = pick_incident(workspace, incident_id, prefer=IncidentState.INVESTIGATING)
    if not incident.can_resume:
        return IncidentView.of(workspace, incident)
    workspace.incidents.update(
        incident.id, lambda old: replace(old, state=IncidentState.INVESTIGATING) if old.can_resume else old
    )
    if not (incident.skills or incident.snapshot):
        # A webhook's incident is stored before its cluster is known.
        context, environment = cluster_of(workspace.config, incident.page, incident.target.context)
        target = replace(incident.target, context=context)
        workspace.incidents.update(
            incident.id, lambda old: replace(old, target=target, environment=environment)
        )
    if host:
        workspace.incidents.update(incident.id, lambda old: replace(old, host=host))
    return investigate(workspace, incident.id, listener)


def post_reply(workspace: Workspace, view: IncidentView) -> None:
    from sreagent.sources import slack

    if view.incident.report_faults:
        raise SreagentError(f"the reply was not posted: {view.incident.report_faults[0]}")
    workspace.audit.append("reply.posting", incident=view.incident.id, by=system_identity())
    slack.post_reply(workspace.config, view.incident.page.permalink, slack_reply(view))


def begin(workspace: Workspace, request: TriageRequest, host: HostName) -> Incident:
    return open_incident(workspace, *_prepared(workspace.config, request, host))


def _prepared(config: Config, request: TriageRequest, host: HostName) -> tuple[Page, RunSetup]:
    intake = take_in(config, request.alert, request.snapshot, request.context, request.namespace)
    if request.post and not intake.page.permalink:
        raise UsageError("--post needs the alert to be given as a Slack permalink")
    setting = RunSetup(
        context=request.context,
        host=host,
        snapshot=intake.snapshot,
        namespace=request.namespace and checked_name(request.namespace, "namespace"),
        at=moment_meant(request.at, intake) if request.at else None,
        since=parse_duration(request.since) if request.since else None,
    )
    return _with_note(intake.page, request.note), with_cluster(config, intake.page, setting)


def with_cluster(config: Config, page: Page, setting: RunSetup) -> RunSetup:
    """Settles the context that was asked for, if any: a recording's own, or else the page's live cluster."""
    if setting.snapshot:
        return replace(setting, context=setting.context or setting.snapshot.context)
    context, environment = cluster_of(config, page, setting.context)
    return replace(setting, context=context, environment=environment)


def cluster_of(config: Config, page: Page, requested: str) -> tuple[str, Environment]:
    context = choose_context(config, page, requested)
    return context, config.environment(context, Kubectl(context, config.pass_env).server())


def _with_note(page: Page, note: str) -> Page:
    if not note:
        return page
    first, *rest = page.alerts
    return replace(page, alerts=(replace(first, annotations={**first.annotations, "note": note}), *rest))
