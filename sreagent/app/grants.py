"""The two ways into another team's namespace: a grant for a time, or a summary made as its owner."""

import tempfile
from contextlib import closing
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

from sreagent.analysis.network.call_graph import call_graph
from sreagent.app.incidents import only_open_incident
from sreagent.contracts.alert import Alert, Page
from sreagent.contracts.clock import parse_duration, rfc3339, utc_now
from sreagent.contracts.conclusion import Confidence, Verdict
from sreagent.contracts.errors import Refused, UsageError
from sreagent.contracts.finding import CheckResult, Finding, Stance, Strength
from sreagent.contracts.incident import Event, Incident, IncidentState
from sreagent.contracts.pack import NamespaceGrant
from sreagent.contracts.reading import Gap
from sreagent.contracts.session import HostName
from sreagent.contracts.target import Subject, Target
from sreagent.contracts.text import one_line
from sreagent.harness.investigation import Listener
from sreagent.harness.namespace_access import SUMMARY, NamespaceAccess, config_for
from sreagent.harness.runner import running
from sreagent.library.skills import FIRST_SKILL
from sreagent.policy.catalog import CATALOG_FILE, App, load_catalog
from sreagent.policy.identity import system_identity
from sreagent.policy.redaction import redact_text
from sreagent.report.publish import investigate
from sreagent.report.view import IncidentView
from sreagent.store.database import Database
from sreagent.store.incidents import Incidents
from sreagent.workspace import Workspace

LONGEST_GRANT = timedelta(hours=24)


def grant(
    workspace: Workspace, namespace: str, incident_id: str, duration: str, reason: str, listener: Listener
) -> IncidentView:
    """Opens the namespace to the incident, and goes on with the triage."""
    incident, owner = _crossing(workspace, namespace, incident_id)
    span, person = parse_duration(duration), system_identity()
    if not timedelta() < span <= LONGEST_GRANT:
        raise UsageError("--for must be above zero and at most 24h")
    if not reason.strip():
        raise UsageError("--reason must say why the incident needs it")
    fields = {"incident": incident.id, "namespace": namespace, "by": person}
    if person not in owner.approvers:
        workspace.audit.append("grant.refused", **fields)
        who = " or ".join(owner.approvers) or f"an approver in {CATALOG_FILE}, which lists none,"
        raise Refused(f"only {who} may grant {namespace}, and you are {person}")
    given = NamespaceGrant(
        incident.id, namespace, person, utc_now() + span, one_line(redact_text(reason), 200)
    )
    workspace.audit.append("grant.added", **fields, until=rfc3339(given.until), reason=given.reason)
    workspace.grants.add(given)
    with running(workspace, incident.id, listener) as run:
        target = run.incident.target
        # One whose earlier grant ran out is opened afresh, so that what was refused meanwhile is read again.
        related = tuple(name for name in target.related_namespaces if name != namespace)
        closed = tuple(dict.fromkeys([*target.closed_namespaces, namespace]))
        run.update(
            state=IncidentState.INVESTIGATING,
            target=replace(target, related_namespaces=related, closed_namespaces=closed),
        )
        run.tell("notice", f"{person} opened {namespace} to this incident until {rfc3339(given.until)}.")
    return investigate(workspace, incident.id, listener)


def end_grant(workspace: Workspace, namespace: str, incident_id: str) -> list[NamespaceGrant]:
    """With no incident named, every grant of the namespace ends."""
    active = workspace.grants.active(incident_id.strip().lower())
    ended = [given for given in active if given.namespace == namespace]
    if not ended:
        raise UsageError(f"no grant opens {namespace!r}; `sreagent grant list` shows those that stand")
    person = system_identity()
    for given in ended:
        workspace.grants.end(given)
    for given in ended:
        workspace.audit.append("grant.ended", incident=given.incident, namespace=namespace, by=person)
        event = Event(utc_now(), "scope", f"{person} ended the grant of {namespace}")
        workspace.incidents.add_event(given.incident, event)
    return ended


def summarize(workspace: Workspace, namespace: str, incident_id: str, listener: Listener) -> IncidentView:
    """Has the namespace triaged as its owner, and goes on with only the cause and the object."""
    incident, owner = _crossing(workspace, namespace, incident_id)
    if not owner.share_summaries:
        raise Refused(f"the owner of {namespace} has not set share_summaries in {CATALOG_FILE}")
    login = owner.identities.get(incident.target.context, "")
    if not (login or incident.snapshot):
        raise Refused(
            f"{CATALOG_FILE} names no identity of the owner of {namespace} on {incident.target.context}"
        )
    workspace.audit.append(
        "summary.asked", incident=incident.id, namespace=namespace, by=system_identity(), login=login
    )
    with running(workspace, incident.id, listener) as run:
        callees = {callee for called in call_graph(run.view.branch()).values() for callee in called}
        called = tuple(sorted(callee for callee in callees if callee.namespace == namespace))
        result = _owners_summary(workspace, run.incident, namespace, called, login)
        run.retire([result.check])
        run.keep(result)
        run.update(state=IncidentState.INVESTIGATING)
    return investigate(workspace, incident.id, listener)


def _crossing(workspace: Workspace, namespace: str, incident_id: str) -> tuple[Incident, App]:
    catalog = load_catalog(workspace.home)
    if catalog is None:
        raise UsageError(f"there is no {CATALOG_FILE}, so only your own RBAC limits a triage")
    incident = only_open_incident(workspace, incident_id)
    if incident.state in (IncidentState.CONFIRMED, IncidentState.CLOSED):
        raise UsageError(f"{incident.id} is {incident.state}, so there is nothing more to look for")
    fence = NamespaceAccess(workspace, incident, catalog)
    if not fence.is_foreign(namespace):
        raise UsageError(f"{incident.id} may already read {namespace}")
    if why := fence.why_unrelated(namespace):
        workspace.audit.append(
            "grant.refused", incident=incident.id, namespace=namespace, by=system_identity()
        )
        raise Refused(why)
    return incident, catalog.apps[catalog.owner(namespace)]


def _owners_summary(
    workspace: Workspace, asking: Incident, namespace: str, called: tuple[Subject, ...], login: str
) -> CheckResult:
    """The triage runs in a store that is thrown away, under the same policy, revocations and audit log."""
    began = asking.page.began
    labels = [{"namespace": namespace, "service": callee.name} for callee in called] or [
        {"namespace": namespace}
    ]
    context = login or asking.target.context
    theirs = Incident(
        id=asking.id,
        created_at=utc_now(),
        page=Page(tuple(Alert("CallerInTrouble", one, starts_at=began) for one in labels), "text"),
        target=Target(context, asking.target.window, (namespace,)),
        host=HostName.RULES,
        environment=asking.environment,
        snapshot=asking.snapshot,
    )
    config = config_for(workspace.config, asking.target.context, context)
    with (
        tempfile.TemporaryDirectory(prefix="sreagent-summary-") as scratch,
        closing(Database(Path(scratch))) as db,
    ):
        apart = replace(workspace, config=config, db=db, incidents=Incidents(db))
        apart.incidents.add(theirs)
        view = investigate(apart, theirs.id)
        symptoms = apart.locker(theirs.id).checks().get(FIRST_SKILL)
    name = SUMMARY + namespace
    if findings := _shared(workspace, view, namespace, called):
        return CheckResult(name, findings, (), conclusive=True)
    if (
        symptoms
        and symptoms.conclusive
        and not any(one.stance is Stance.SYMPTOM for one in symptoms.findings)
    ):
        said = f"The owner's summary: every workload in {namespace} is up, and no cause was found there."
        return CheckResult(name, (Finding(Subject.of_namespace(namespace), Stance.CONTEXT, said),), (), True)
    why = (
        "it saw symptoms and found no cause"
        if symptoms and symptoms.conclusive
        else "it could not list the pods"
    )
    return CheckResult(name, (), (Gap(f"the owner's summary of {namespace}", why),), conclusive=False)


def _shared(
    workspace: Workspace, view: IncidentView, namespace: str, called: tuple[Subject, ...]
) -> tuple[Finding, ...]:
    """The words are the library's. A finding's own sentence may quote a log line or a setting."""
    first = view.diagnosis if view.judgement.verdict is Verdict.FAULT else None
    if first is None or first.subject.namespace not in ("", namespace):
        return ()
    cause = workspace.library.causes.get(first.cause)
    said = f"The owner's summary of {first.subject}: {cause.title if cause else first.cause}."
    strength = Strength.DIRECT if first.confidence is Confidence.HIGH else Strength.CORROBORATING
    return (
        Finding(first.subject, Stance.FOR, said, first.cause, strength, explains=called),
        Finding(first.subject, Stance.SYMPTOM, f"The owner's summary: {first.subject} has a problem."),
    )
