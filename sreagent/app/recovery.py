"""`sreagent verify INCIDENT`: whether the incident is over, whoever made the change."""

import gc
from contextlib import suppress
from dataclasses import replace

from sreagent.analysis.changes.timeline import timeline
from sreagent.analysis.recovery.checks import check_criterion
from sreagent.analysis.recovery.criteria import recovery_criteria
from sreagent.analysis.view import MissingData, View
from sreagent.contracts.clock import utc_now
from sreagent.contracts.errors import UsageError
from sreagent.contracts.incident import VERIFIED, Event, Incident
from sreagent.contracts.recovery import LaterChange, Recovery, RecoveryState
from sreagent.contracts.target import Window
from sreagent.gateway.scrub import scrub
from sreagent.harness.runner import running
from sreagent.policy.identity import system_identity
from sreagent.report.publish import publish
from sreagent.report.view import IncidentView
from sreagent.workspace import Workspace


def verify(workspace: Workspace, incident: Incident, by: str = "") -> IncidentView:
    """Looks once. The readings are not kept, so the evidence stays that of the outage."""
    if incident.snapshot:
        raise UsageError(f"{incident.id} is a replay of a snapshot, which cannot show a recovery")
    earlier, recovery = _check(workspace, incident)
    # The run's kubectl proxy ends when the run is collected, and `--wait` starts one for each look.
    gc.collect()
    if earlier is None or earlier.state is not recovery.state:
        person = by or system_identity()
        workspace.audit.append("incident.verified", incident=incident.id, by=person, result=recovery.state)
        said = f"{person} checked. {recovery.headline}"
        workspace.incidents.add_event(incident.id, Event(recovery.at, VERIFIED, said))
    return publish(workspace, incident.id)


def _check(workspace: Workspace, incident: Incident) -> tuple[Recovery | None, Recovery]:
    """The result that was stored before, and the new one."""
    criteria = recovery_criteria(incident, IncidentView.of(workspace, incident).evidence)
    with running(workspace, incident.id, lambda _event: None) as run:
        window = Window(incident.target.window.start, utc_now())
        run.gateway = replace(run.gateway, window=window, locker=None)
        view = replace(run.view, target=replace(incident.target, window=window))
        results = tuple(view.each(lambda criterion: check_criterion(view, criterion), criteria))
        earlier = run.incident.recovery
        recovery = Recovery(window.end, results, _changes(view, run.incident))
        if recovery.state is RecoveryState.RECOVERED:
            recovery = replace(recovery, since=(earlier and earlier.since) or recovery.at)
        run.update(recovery=run.masked(scrub(recovery, run.secrets)))
        run.save_plan()
    return earlier, recovery


def _changes(view: View, incident: Incident) -> tuple[LaterChange, ...]:
    """The cluster shows only an object's latest change, so those that earlier checks saw are kept."""
    known = {(one.at, one.text): one for one in (incident.recovery.changes if incident.recovery else ())}
    # The cluster's times have no fractions of a second.
    began = incident.created_at.replace(microsecond=0)
    # The object at fault may lie off the path, as a queue's consumer does.
    blamed = [one.subject for one in incident.candidates[:1]]
    focus = view.target.focus and tuple(dict.fromkeys([*view.target.focus, *blamed]))
    with suppress(MissingData):
        for change in timeline(replace(view.branch(), target=replace(view.target, focus=focus))):
            if change.at >= began:
                known[change.at, change.text] = LaterChange(
                    change.at, change.subject, change.text, change.diff
                )
    return tuple(known[key] for key in sorted(known))
