"""`sreagent confirm`: a person's word on the cause, which alone opens phase C and proposes a fix."""

import re
from collections.abc import Iterable
from dataclasses import replace
from difflib import get_close_matches

from sreagent.analysis.kube.inventory import owner_names
from sreagent.analysis.recovery.criteria import LOG_CHECK
from sreagent.app import operations
from sreagent.contracts.cause import UNLISTED, Depth
from sreagent.contracts.clock import utc_now
from sreagent.contracts.conclusion import Candidate, Confidence, Judgement, Role, Status, Verdict
from sreagent.contracts.errors import Refused, SreagentError, UsageError
from sreagent.contracts.incident import HANDOVER, Confirmation, Event, Incident, IncidentState
from sreagent.contracts.operation import LOCAL, NOT_STARTED, Handover, Person, Ref, State
from sreagent.contracts.session import Phase
from sreagent.contracts.target import Scope, Subject
from sreagent.contracts.text import one_line
from sreagent.gateway.scrub import scrub
from sreagent.harness.hosts.base import with_host
from sreagent.harness.investigation import Investigation, Listener
from sreagent.harness.plugins import library_for
from sreagent.harness.runner import running
from sreagent.operations.parameters import split_target
from sreagent.operations.remedies import Remedy, remedies_for
from sreagent.operations.steps import helm_history
from sreagent.operations.workflows.workload import LiveWorkload
from sreagent.policy.identity import system_identity
from sreagent.policy.redaction import redact_text
from sreagent.report.publish import publish
from sreagent.report.view import CAUSE_PLACEHOLDER, OBJECT_PLACEHOLDER, OWN_DIAGNOSIS, IncidentView
from sreagent.sources.kubectl import checked_name
from sreagent.workspace import Workspace

# As kubectl takes and prints them.
_KIND = re.compile(
    r"(?i)(?:workload|deploy|deployment|statefulset|sts|daemonset|ds|job|cronjob|cj|pod|po|service|svc|node)s?"
    r"(?:\.(?:apps|batch))?"
)
_RIVALS = 2
_CAUSE_ID = re.compile(r"[a-z0-9_-]+")
CAUSE_CHARACTERS = 300


def objections(workspace: Workspace, incident: Incident, listener: Listener) -> list[str]:
    """What the red team holds against the diagnosis, for the person who decides."""
    with running(workspace, incident.id, listener) as run:
        found = with_host(run, lambda host: host.object_to(run))
    workspace.audit.append("plan.reviewed", incident=incident.id, objections=len(found))
    return found


def confirm(
    workspace: Workspace,
    incident: Incident,
    cause: str,
    subject: str,
    listener: Listener,
    person: Person = LOCAL,
) -> IncidentView:
    """With a cause and an object, the person's diagnosis replaces the host's."""
    if incident.state is IncidentState.CLOSED:
        raise UsageError(f"{incident.id} is closed")
    view = IncidentView.of(workspace, incident)
    chosen = _chosen(workspace, view, cause.strip(), subject.strip())
    diagnosis = view.diagnosis
    overruled = diagnosis is None or (diagnosis.cause, diagnosis.subject) != (chosen.cause, chosen.subject)
    earlier = incident.confirmation
    confirmation = Confirmation(
        chosen.cause,
        chosen.subject,
        person.name or system_identity(),
        utc_now(),
        overruled or bool(earlier and earlier.overruled),
    )
    with running(workspace, incident.id, listener) as run:
        _open_phase_c(run, view, chosen, confirmation)
        run.update(drafts=tuple(with_host(run, lambda host: host.draft(run))))
        run.save_plan()
    propose_fix(workspace, IncidentView.of(workspace, run.incident), chosen, person)
    return publish(workspace, incident.id)


def namespace_in(text: str, incident: Incident) -> str:
    """Of `namespace/name` or `namespace/kind/name`; empty for `name` and `kind/name`."""
    prefix = text.rpartition("/")[0]
    first, _, last = prefix.rpartition("/")
    # A namespace may well be called `jobs` or `services`.
    return first if _KIND.fullmatch(last) and prefix not in incident.target.own_and_related else prefix


def _open_phase_c(
    run: Investigation, view: IncidentView, chosen: Candidate, confirmation: Confirmation
) -> None:
    run.workspace.audit.append(
        "cause.confirmed",
        incident=run.incident.id,
        by=confirmation.by,
        cause=chosen.cause,
        object=str(chosen.subject),
    )
    rest = (
        item
        for item in view.judgement.candidates
        if (item.cause, item.subject) != (chosen.cause, chosen.subject)
        # Confirming again corrects a person's diagnosis. It does not make a rival of it.
        and not item.summary.endswith(OWN_DIAGNOSIS)
    )
    symptoms = view.judgement.observations if view.judgement.verdict is not Verdict.NO_FAULT else ()
    if view.diagnosis and not (symptoms or chosen.evidence):
        # The errors are as real as before, and `verify` needs them.
        symptoms = tuple(one for one in view.diagnosis.evidence if view.evidence[one].origin == LOG_CHECK)
    # What explained, or was ruled out beside, another diagnosis may contradict this one.
    reasoning = None if confirmation.overruled else view.judgement.reasoning
    ruled_out = () if confirmation.overruled else view.conclusion.ruled_out
    run.judgement = Judgement(
        Verdict.FAULT, Status.CONFIRMED_ROOT_CAUSE, chosen.summary, (chosen, *rest), symptoms, reasoning
    )
    run.update(
        confirmation=confirmation,
        conclusion=replace(view.conclusion, judgement=run.judgement, ruled_out=ruled_out),
        state=IncidentState.CONFIRMED,
        phase=Phase.OPERATE,
    )
    run.tell("confirmed", f"{confirmation.by} confirmed {chosen.cause} on {chosen.subject}")


def _chosen(workspace: Workspace, view: IncidentView, cause: str, name: str) -> Candidate:
    diagnosis = view.diagnosis
    if left := {cause, name} & {CAUSE_PLACEHOLDER, OBJECT_PLACEHOLDER}:
        raise UsageError(f"put your own in place of {' and '.join(sorted(left))}")
    listed = [one for one in view.judgement.candidates if one.cause == cause]
    if named := [one for one in listed if name in (str(one.subject), one.subject.name, one.outside or None)]:
        return replace(named[0], role=Role.CAUSE)
    if len(listed) == 1 and not name:
        return replace(listed[0], role=Role.CAUSE)
    if diagnosis is None and not (cause and name):
        raise UsageError(f"{view.incident.id} has no cause to confirm; name yours with --cause and --object")
    if diagnosis and not (cause or name):
        return diagnosis
    cause = cause or (diagnosis.cause if diagnosis else "")
    causes = library_for(workspace, view.incident).causes
    known = {one.lower(): one for one in (*causes, *(one.cause for one in view.judgement.candidates))}
    cause = known.get(cause.lower()) or _own_words(workspace, view, cause, causes)
    scope = causes[cause].scope if cause in causes else Scope.WORKLOAD
    subject = diagnosis.subject if diagnosis and not name else _subject(view, scope, name)
    same = [one for one in view.judgement.candidates if one.subject == subject]
    for candidate in same:
        if candidate.cause == cause:
            return replace(candidate, role=Role.CAUSE)
    title = causes[cause].title if cause in causes else cause
    # The object's own log lines, and how it fails, are evidence whatever cause a person names there.
    evidence = tuple(
        cited
        for one in same[:1]
        for cited in one.evidence
        if view.evidence[cited].origin == LOG_CHECK or causes.get(one.cause, UNLISTED).depth is Depth.SYMPTOM
    )
    return Candidate(cause, subject, f"{subject}: {title} {OWN_DIAGNOSIS}", Confidence.LOW, evidence)


def _own_words(workspace: Workspace, view: IncidentView, text: str, known: Iterable[str]) -> str:
    """A single word is far more often a mistyped id than a diagnosis."""
    if _CAUSE_ID.fullmatch(text.lower()) or not re.search(r"\w", text):
        close = get_close_matches(text.lower(), list(known), n=1)
        hint = f"did you mean {close[0]!r}?" if close else "`sreagent causes WORDS` searches the known ones."
        raise UsageError(f"unknown cause {text!r}; {hint} Or give a few words of your own, in quotes")
    if len(text) > CAUSE_CHARACTERS:
        raise UsageError(f"a cause takes at most {CAUSE_CHARACTERS} characters; `sreagent note` takes more")
    return one_line(redact_text(text, workspace.secrets(view.incident.id)), 2 * CAUSE_CHARACTERS).rstrip(".")


def _subject(view: IncidentView, scope: Scope, text: str) -> Subject:
    """A pod stands for its workload."""
    name = text.rpartition("/")[2]
    checked_name(name, "object")
    scope = Scope.NODE if text.lower().startswith(("node/", "nodes/")) else scope
    if scope is not Scope.WORKLOAD:
        return Subject.node(name) if scope is Scope.NODE else Subject.of_namespace(name)
    namespace = namespace_in(text, view.incident)
    seen = [one for one in view.workloads_seen if namespace in ("", one.namespace)]
    known = (one for meant in (name, *owner_names(name)) for one in seen if one.name == meant)
    default = next(iter(view.incident.target.own_and_related), "")
    return next(known, None) or Subject.workload(
        checked_name(namespace, "namespace") if namespace else default, name
    )


def propose_fix(workspace: Workspace, view: IncidentView, chosen: Candidate, person: Person) -> None:
    """Proposes the remedy, or records why there is none. The confirmation stands either way."""
    why_not = ""
    try:
        _propose(workspace, view, chosen, person)
    except SreagentError as error:
        why_not = f"No operation is proposed: {error}"
    workspace.incidents.add_event(view.incident.id, Event(utc_now(), HANDOVER, scrub(why_not)))


def _propose(workspace: Workspace, view: IncidentView, chosen: Candidate, person: Person) -> None:
    incident = view.incident
    if incident.snapshot:
        raise Refused("this is a replay of a snapshot, so there is no cluster to change.")
    conclusion = f"{chosen.cause} on {chosen.subject}"
    for earlier in view.operations:
        same = earlier.handover is not None and earlier.handover.conclusion.startswith(f"{conclusion}:")
        if same and (earlier.is_open or earlier.state is State.SUCCEEDED):
            return
        if earlier.handover and earlier.state in NOT_STARTED:
            operations.reject(workspace, earlier.id, f"the confirmed cause is now {conclusion}", person)
    findings = [found.finding for found in view.evidence.values() if found.finding]
    rivals = [one for one in view.others(Role.CAUSE) if one.subject != chosen.subject][:_RIVALS]
    doubts = (
        *(f"{found.id} speaks against the diagnosis: {found.summary}" for found in view.against),
        *(
            f"It would not fix {one.cause} on {one.subject}, which may be the cause instead."
            for one in rivals
        ),
    )
    handover = Handover(f"{conclusion}: {chosen.summary}", chosen.evidence, doubts, utc_now())
    refused = ""
    causes, container = workspace.library.causes, _alerted_container(view, chosen)
    known = remedies_for(chosen.cause, chosen.subject, findings, causes, container)
    picked = _model_picks(view)
    for remedy in (*picked, *known) if chosen.cause not in causes else (*known, *picked):
        _require_same_revision(workspace, view, chosen, remedy, person)
        words = tuple(f"{name}={value}" for name, value in remedy.parameters.items())
        proposal = operations.Proposal(
            remedy.workflow, remedy.target, words, namespace=chosen.subject.namespace, incident=incident.id
        )
        try:
            doubt = ("A model chose this workflow and its parameters.",) if remedy in picked else ()
            operations.propose(workspace, proposal, person, replace(handover, doubts=(*doubts, *doubt)))
            return
        except Refused as refusal:
            if not remedy.tentative:
                raise
            refused = f" ({refusal})"
    raise Refused(
        f"no registered workflow is known to fix this{refused}. "
        "Fix it by hand, or pick one from `sreagent propose -h`."
    )


def _model_picks(view: IncidentView) -> list[Remedy]:
    picks = (draft.workflow for draft in view.incident.drafts if draft.workflow)
    return [
        Remedy(workflow, target, dict(word.split("=", 1) for word in words), tentative=True)
        for workflow, target, *words in picks
    ]


def _alerted_container(view: IncidentView, chosen: Candidate) -> str:
    """On an alert that names no pod of the blamed workload, the label is someone else's, or an exporter's."""
    named = {
        alert.labels.get("container", "")
        for alert in view.incident.page.alerts
        if alert.labels.get("pod", "").startswith(f"{chosen.subject.name}-")
    }
    return named.pop() if len(named) == 1 else ""


def _require_same_revision(
    workspace: Workspace, view: IncidentView, chosen: Candidate, remedy: Remedy, person: Person
) -> None:
    """Someone may have rolled it back already, and going back once more would bring the fault back."""
    if not remedy.revision:
        return
    kube = operations.context_for(workspace, person).kube(view.incident.target.context)
    kinds, name = split_target(remedy.workflow, remedy.target)
    ref = Ref(kinds[0], name, chosen.subject.namespace)
    if remedy.workflow == "helm-rollback":
        numbers = [one["revision"] for one in helm_history(kube, ref)]
    else:
        numbers = [one.number for one in LiveWorkload.read(kube, ref).revisions]
    if numbers[-1:] != [int(remedy.revision)]:
        raise Refused(
            f"{name} is no longer at revision {remedy.revision}, which the diagnosis blames; triage again."
        )
