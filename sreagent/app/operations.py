"""What a person does with an operation. Each call takes who does it, and gives back the stored record."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from sreagent.contracts.clock import utc_now
from sreagent.contracts.errors import HostUnavailable, Refused, SreagentError, UsageError
from sreagent.contracts.evidence import Evidence, EvidenceKind
from sreagent.contracts.ids import full_id
from sreagent.contracts.incident import Incident, IncidentState
from sreagent.contracts.operation import (
    APPROVABLE,
    LOCAL,
    NOT_STARTED,
    UNDER_WAY,
    Handover,
    Operation,
    Person,
    Ref,
    State,
)
from sreagent.contracts.session import HostName
from sreagent.contracts.text import one_line
from sreagent.harness.disclosure import Disclosure
from sreagent.harness.hosts.rules import RulesHost
from sreagent.harness.runner import running
from sreagent.operations import approval, control
from sreagent.operations.context import OperationContext
from sreagent.operations.diagnostic import OUTPUT
from sreagent.operations.journal import Journal
from sreagent.operations.kube import Kube
from sreagent.operations.parameters import checked_call, parse_parameters, split_target, workflow_name
from sreagent.operations.plan import Request
from sreagent.policy.identity import system_identity
from sreagent.report.publish import publish
from sreagent.sources.kubectl import checked_name, read_kubeconfig
from sreagent.store.operations import Operations
from sreagent.workspace import Workspace

Watch = Callable[[Operation], None]

_LISTED = 8


@dataclass(frozen=True)
class Proposal:
    """As it was typed."""

    workflow: str
    target: str
    words: tuple[str, ...] = ()
    context: str = ""
    namespace: str = ""
    incident: str = ""


def _unwatched(_operation: Operation) -> None:
    pass


def listed(workspace: Workspace, incident: str = "") -> list[Operation]:
    store = Operations(workspace.db)
    if not incident:
        return store.newest_first()
    return store.of_incident(workspace.incidents.find(incident).id)[::-1]


def pick(workspace: Workspace, given: str, *preferred: frozenset[State]) -> Operation:
    """The one named, by its id or that id's last part; or else the only one in the first set of states."""
    store = Operations(workspace.db)
    if given.strip():
        return store.get(full_id(given, lambda: (one.id for one in store.newest_first())))
    everything = store.newest_first()
    for states in preferred or (NOT_STARTED | UNDER_WAY,):
        found = [one for one in everything if one.state in states]
        found = [one for one in found if not _is_moot(workspace, one)] or found
        if len(found) > 1:
            error = UsageError(f"{len(found)} operations fit, so name one")
            for one in found[:_LISTED]:
                error.add_note(f"{one.id}  {one.review.intent} on {one.context}")
            raise error
        if found:
            return found[0]
    raise UsageError("no operation is waiting for that; `sreagent ops` shows those there are")


def propose(
    workspace: Workspace, proposal: Proposal, person: Person = LOCAL, handover: Handover | None = None
) -> Operation:
    workflow = workflow_name(proposal.workflow)
    kinds, name = split_target(workflow, proposal.target)
    parameters = parse_parameters(workflow, proposal.words)
    checked_call(workflow, Ref(kinds[0], name), parameters)
    incident = _incident_for(workspace, proposal)
    context = proposal.context or (incident.target.context if incident else _current_context(workspace))
    site = context_for(workspace, person)
    kube = site.kube(context)
    namespace = proposal.namespace or next(iter(incident.target.namespaces if incident else ()), "")
    target = _target(kube, kinds, name, checked_name(namespace or kube.default_namespace, "namespace"))
    request = Request(workflow, target, parameters, utc_now())
    return update_incident(
        workspace, approval.propose(site, kube, request, incident.id if incident else "", handover)
    )


def preview(workspace: Workspace, operation_id: str, person: Person = LOCAL) -> Operation:
    """Plans it again and hears the red team. Nothing changes in the cluster."""
    operation = pick(workspace, operation_id, NOT_STARTED, UNDER_WAY)
    if operation.state not in APPROVABLE:
        return operation
    _require_open(incident_of(workspace, operation))
    site = context_for(workspace, person)
    operation, _ = approval.refresh(site, site.kube(operation.context), operation)
    return second_opinion(workspace, operation)


def approve(
    workspace: Workspace, operation_id: str, digest: str, person: Person = LOCAL, watch: Watch = _unwatched
) -> Operation:
    operation = pick(workspace, operation_id, NOT_STARTED, UNDER_WAY)
    if operation.state in APPROVABLE:
        _require_open(incident_of(workspace, operation))
    return update_incident(
        workspace, approval.approve(context_for(workspace, person, watch), operation.id, digest)
    )


def verify(
    workspace: Workspace, operation_id: str, person: Person = LOCAL, watch: Watch = _unwatched
) -> Operation:
    everything = [] if operation_id else listed(workspace)
    if everything and not any(one.is_open for one in everything):
        operation_id = everything[0].id
    operation = pick(workspace, operation_id, UNDER_WAY, NOT_STARTED)
    return update_incident(workspace, control.verify(context_for(workspace, person, watch), operation.id))


def reject(workspace: Workspace, operation_id: str, reason: str = "", person: Person = LOCAL) -> Operation:
    operation = pick(workspace, operation_id, NOT_STARTED)
    if operation.state is State.REJECTED:
        return operation
    if operation.state not in NOT_STARTED:
        way = f"`sreagent stop {operation.id}` stops it" if operation.is_open else "it has ended"
        raise Refused(f"{operation.id} is {operation.state} and cannot be rejected; {way}")
    return update_incident(
        workspace, control.withdraw(context_for(workspace, person), operation.id, _why("rejected", reason))
    )


def stop(workspace: Workspace, operation_id: str, reason: str = "", person: Person = LOCAL) -> Operation:
    operation = pick(workspace, operation_id, UNDER_WAY, NOT_STARTED)
    return update_incident(
        workspace, control.stop(context_for(workspace, person), operation.id, _why("stopped", reason))
    )


def takeover(workspace: Workspace, operation_id: str, reason: str = "", person: Person = LOCAL) -> Operation:
    operation = pick(workspace, operation_id, UNDER_WAY, NOT_STARTED)
    site = context_for(workspace, person)
    return update_incident(workspace, control.take_over(site, operation.id, _why("taken over", reason)))


def unseal(workspace: Workspace, operation_id: str, person: Person = LOCAL) -> str:
    """A diagnostic's raw output, unredacted. The audit log says who read it."""
    operation = pick(workspace, operation_id, frozenset({State.DONE}))
    output = Operations(workspace.db).sealed(operation.id, OUTPUT)
    if output is None:
        raise UsageError(f"{operation.id} has no stored output")
    by = person.name or system_identity()
    workspace.audit.append("output.unsealed", operation=operation.id, incident=operation.incident, by=by)
    return output.decode()


def context_for(workspace: Workspace, person: Person, watch: Watch = _unwatched) -> OperationContext:
    journal = Journal(
        Operations(workspace.db),
        workspace.audit,
        person.name or system_identity(),
        watch,
        lambda incident: workspace.secrets(incident).mask,
    )
    return OperationContext(
        workspace.home, workspace.config, journal, person, workspace.authority, workspace.config_versions
    )


def _is_moot(workspace: Workspace, operation: Operation) -> bool:
    """It waits for an approval that can no longer be given."""
    incident = incident_of(workspace, operation) if operation.state is State.PENDING_APPROVAL else None
    return approval.has_expired(operation) or bool(incident and incident.state is IncidentState.CLOSED)


def _why(what: str, reason: str) -> str:
    return f"{what}: {one_line(reason, 500)}" if reason.strip() else what


def _incident_for(workspace: Workspace, proposal: Proposal) -> Incident | None:
    """The one named, or else the only open one on that cluster and namespace."""
    if proposal.incident:
        incident = workspace.incidents.find(proposal.incident)
        _require_open(incident)
        if incident.snapshot:
            raise UsageError(f"{incident.id} is a replay of a snapshot, which cannot be changed")
        if proposal.context not in ("", incident.target.context):
            raise UsageError(f"{incident.id} is on {incident.target.context}, not on {proposal.context}")
        return incident
    fitting = [
        one
        for one in workspace.incidents.newest_first()
        if one.state is not IncidentState.CLOSED
        and not one.snapshot
        and proposal.context in ("", one.target.context)
        and proposal.namespace in ("", *one.target.namespaces)
    ]
    return fitting[0] if len(fitting) == 1 else None


def _require_open(incident: Incident | None) -> None:
    if incident and incident.state is IncidentState.CLOSED:
        raise Refused(f"{incident.id} is closed, and takes no further operations")


def _current_context(workspace: Workspace) -> str:
    if current := read_kubeconfig(workspace.config.pass_env).current:
        return current
    raise UsageError("the kubeconfig has no current context; pass --context")


def _target(kube: Kube, kinds: list[str], name: str, namespace: str) -> Ref:
    refs = [Ref(kind, name, "" if kind == "Node" else namespace) for kind in kinds]
    found = [ref for ref in refs if len(refs) == 1 or kube.get(ref)]
    if not found:
        raise Refused(f"there is no {' or '.join(kinds)} {namespace}/{name} on {kube.reader.context}")
    if len(found) > 1:
        raise UsageError(f"write {' or '.join(f'{ref.kind.lower()}/{name}' for ref in found)}; both exist")
    return found[0]


_RED_TEAM = (
    "You are the red team. An engineer is about to approve the change below. Find what is wrong with it: "
    "does it fix the cause or only a symptom, what else could it break, what can its way back not restore, "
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

    diagnosis, objections = operation.handover.conclusion if operation.handover else "", operation.objections
    if incident and Disclosure.of(workspace, incident).restricted:
        # A diagnosis and the doubts about it may quote a log.
        confirmed = incident.confirmation
        diagnosis = f"{confirmed.cause} on {confirmed.subject}" if confirmed else ""
        objections = review.objections
    material = [
        f"Change: {review.intent} ({review.environment})",
        *(f"Diff: {line}" for line in review.diff),
        f"Touches: {'; '.join(review.touches)}",
        f"Goal: {review.goal}",
        f"Way back: {review.way_back}",
        *([f"Diagnosis: {diagnosis}"] if diagnosis else []),
        *(f"Already objected: {text}" for text in objections),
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


def update_incident(workspace: Workspace, operation: Operation) -> Operation:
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
        return (
            False,
            f"{doubt[0].upper()}{doubt[1:]}. It may need more time, or this did not fix the cause.",
        )
    return True, "The alert has cleared."


def _keep_summary(workspace: Workspace, incident: Incident, operation: Operation) -> None:
    """As evidence, which is all that a follow-up question or a model gets of the output."""
    locker = workspace.locker(incident.id)
    if not any(found.origin == operation.id for found in locker.all(EvidenceKind.DERIVED)):
        summary = f"{operation.review.intent}: {operation.outcome}"
        seen = operation.started_at or utc_now()
        locker.add(Evidence(EvidenceKind.DERIVED, operation.id, summary, incident.phase, seen, utc_now()))
