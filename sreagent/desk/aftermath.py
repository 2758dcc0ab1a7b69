"""Where operations meet the harness: the red team before, and the alert and the report after."""

from dataclasses import replace

from sreagent.contracts.clock import utc_now
from sreagent.contracts.errors import SreagentError, UsageError
from sreagent.contracts.evidence import Evidence, EvidenceKind
from sreagent.contracts.incident import Incident
from sreagent.contracts.operation import Operation, State
from sreagent.contracts.session import HostName
from sreagent.harness.hosts.base import HostUnavailable
from sreagent.harness.hosts.rules import RulesHost
from sreagent.harness.runner import publish, running
from sreagent.harness.workspace import Workspace
from sreagent.store.operations import Operations

_RED_TEAM = (
    "You are the red team. An engineer is about to approve the change below. Find what is wrong with it: "
    "does it mend the cause or only a symptom, what else could it break, what can its way back not restore, "
    "and could its goal be reached while the fault remains?"
)


def incident_of(workspace: Workspace, operation: Operation) -> Incident | None:
    """None too if retention has deleted it."""
    try:
        return workspace.incidents.get(operation.incident) if operation.incident else None
    except UsageError:
        return None


def second_opinion(workspace: Workspace, operation: Operation) -> Operation:
    """A model's objections, once for each digest, and only where the user chose a model."""
    incident, review = incident_of(workspace, operation), operation.review
    host = incident.host if incident else workspace.config.host
    if host is not HostName.CLAUDE or review.second_opinion is not None:
        return operation
    from sreagent.harness.hosts.claude.reviews import model_objections

    material = [
        f"Change: {review.intent} ({review.environment})",
        *(f"Diff: {line}" for line in review.diff),
        f"Touches: {'; '.join(review.touches)}",
        f"Goal: {review.goal}",
        f"Way back: {review.way_back}",
        *([f"Diagnosis: {operation.handover.conclusion}"] if operation.handover else []),
        *(f"Already objected: {text}" for text in operation.objections),
    ]
    try:
        found = tuple(model_objections(workspace, _RED_TEAM, "\n".join(material)))
    except HostUnavailable as error:
        absent = (f"No second model reviewed it ({error}).",)
        return replace(operation, review=replace(review, second_opinion=absent))

    def with_opinion(old: Operation) -> Operation:
        same = old.review.digest == review.digest
        return replace(old, review=replace(old.review, second_opinion=found)) if same else old

    return Operations(workspace.db).update(operation.id, with_opinion)


def told(workspace: Workspace, operation: Operation) -> Operation:
    """Brings its incident up to date: whether the alert cleared, a diagnostic's summary, the report."""
    incident = incident_of(workspace, operation)
    if incident is None:
        return operation
    if operation.state is State.SUCCEEDED:
        cleared, alert = _alert_now(workspace, incident)
        operation = Operations(workspace.db).update(
            operation.id, lambda old: replace(old, alert=alert, alert_cleared=cleared)
        )
    if operation.state is State.DONE:
        _keep_summary(workspace, incident, operation)
    if incident.conclusion:
        publish(workspace, incident.id)
    return operation


def _alert_now(workspace: Workspace, incident: Incident) -> tuple[bool | None, str]:
    unknown = "Whether the alert has cleared is not known"
    if incident.page.origin == "text":
        return None, ""
    if incident.target.window.closed:
        return None, f"{unknown}: the incident is about a time that has passed."
    try:
        with running(workspace, incident.id, lambda _event: None) as run:
            doubt = RulesHost().doubt_no_fault(run)
    except SreagentError as error:
        return None, f"{unknown}: {error}."
    if doubt is None:
        return None, f"{unknown}: neither Prometheus nor Alertmanager answers for it."
    if doubt:
        return False, f"The alert has not cleared yet: {doubt}. Alerts lag; `sreagent verify` looks again."
    return True, "The alert has cleared."


def _keep_summary(workspace: Workspace, incident: Incident, operation: Operation) -> None:
    """As evidence, which is all that a follow-up question or a model gets of the output."""
    locker = workspace.locker(incident.id)
    if not any(found.origin == operation.id for found in locker.all(EvidenceKind.DERIVED)):
        summary = f"{operation.review.intent}: {operation.outcome}"
        seen = operation.started_at or utc_now()
        locker.add(Evidence(EvidenceKind.DERIVED, operation.id, summary, incident.phase, seen, utc_now()))
