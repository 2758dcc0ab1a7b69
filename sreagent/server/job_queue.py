"""The server's side of a job: which are pending, and what a result does to its incident."""

import time
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from datetime import timedelta
from enum import StrEnum

from sreagent.contracts.clock import utc_now
from sreagent.contracts.conclusion import Conclusion, Judgement, Outcome, Status, Verdict
from sreagent.contracts.errors import SreagentError, UsageError
from sreagent.contracts.incident import Event, Incident, IncidentState
from sreagent.contracts.reading import Completeness
from sreagent.contracts.session import Cell
from sreagent.harness.gaps import is_expected
from sreagent.policy.redaction import with_strings
from sreagent.report.publish import publish
from sreagent.server import job_packs
from sreagent.server.inbox import UNDECIDED, configured_context
from sreagent.server.jobs import Findings, Job, store_findings
from sreagent.store.groups import Group, Groups
from sreagent.store.locks import in_turn
from sreagent.workspace import Workspace

# After these, a triage that cannot read its cluster waits for the group's next notification.
RETRY_AFTER = (timedelta(seconds=20), timedelta(minutes=2), timedelta(minutes=10))
# A triage that has not ended by then is declared late, so that nobody goes on waiting for it.
LATE_AFTER = timedelta(minutes=5)


class JobOutcome(StrEnum):
    TRIAGED = "triaged"
    FAILED = "failed"
    # A person confirmed or closed the incident first.
    DISCARDED = "discarded"


def job_for(workspace: Workspace, group: Group) -> Job | None:
    """None while the incident is revoked, and for good once a person has decided on it."""
    incident = workspace.incidents.get(group.incident)
    if incident.state not in UNDECIDED:
        Groups(workspace.db).update(incident.id, lambda old: replace(old, due_at=None))
        return None
    if workspace.revocations.covering(incident.id):
        return None
    config = workspace.config
    context = configured_context(config, incident.page)
    packs, notices = job_packs.packs_for_job(workspace)
    return Job(
        f"{incident.id}-{group.turn}",
        Cell.of(config.cluster(context).env),
        context,
        _with_restrictions(workspace, incident),
        tuple(workspace.revocations.all()),
        confined=config.service.temporal is not None,
        packs=packs,
        grants=tuple(workspace.grants.active(incident.id)),
        notices=notices,
        fingerprints=workspace.fingerprints(incident.id).to_send(),
        fingerprint_key=workspace.fingerprints(incident.id).key,
    )


def _with_restrictions(workspace: Workspace, incident: Incident) -> Incident:
    """A local worker reads the catalog itself, and reports a broken one as the triage's failure."""
    if workspace.config.service.temporal is None:
        return incident
    return replace(incident, restricted=workspace.restricted(incident.id))


def patrol_job(workspace: Workspace, context: str, round_: int) -> Job | None:
    """None while everything is revoked."""
    if workspace.revocations.covering():
        return None
    return Job(
        f"patrol-{context}-{round_}",
        Cell.PATROL,
        context,
        revocations=tuple(workspace.revocations.all()),
        confined=workspace.config.service.temporal is not None,
        packs=job_packs.packs_for_job(workspace)[0],
    )


def must_stop(workspace: Workspace, job: Job, incident_id: str) -> bool:
    """Whether a running job must stop: its incident is decided or expired, or something is withdrawn."""
    revoked = set(workspace.revocations.all()) - set(job.revocations)
    return (
        Groups(workspace.db).get(incident_id) is None
        or not _is_undecided(workspace, incident_id)
        or any(not one.scope.startswith("inc-") or one.scope == incident_id for one in revoked)
        or any(workspace.releases.why_withdrawn(shipped.release.digest) for shipped in job.packs)
        or any(grant not in workspace.grants.active(incident_id) for grant in job.grants)
    )


def withdraw(workspace: Workspace, incident_id: str) -> None:
    """The triage stays pending, under a name that the stopped job does not have."""
    Groups(workspace.db).update(incident_id, lambda old: replace(old, turn=old.turn + 1))


def triage_now(workspace: Workspace, incident_id: str) -> None:
    """Has the dispatcher start one at once, and waits for as long as a triage may take."""
    groups, asked_at = Groups(workspace.db), utc_now()
    groups.update(incident_id, lambda old: replace(old, due_at=asked_at, turn=old.turn + 1))
    while (group := groups.get(incident_id)) and group.due_at == asked_at:
        if (utc_now() - asked_at).total_seconds() > workspace.config.limits.seconds:
            raise SreagentError(f"{incident_id} is still waiting for a worker")
        time.sleep(0.2)


def settle(workspace: Workspace, group: Group, job: Job, findings: Findings) -> JobOutcome:
    """`group` is as it stood when the job was made. All of the result is stored, or none."""
    found = findings.incident
    if found and (found.id != group.incident or job.context not in ("", found.target.context)):
        findings = Findings(error="the worker answered about another incident or cluster")
    with _incident_lock(workspace, group.incident), workspace.db.transaction():
        if must_stop(workspace, job, group.incident):
            withdraw(workspace, group.incident)
            return JobOutcome.DISCARDED
        failure = findings.error or _why_nothing_read(findings)
        _store(workspace, group.incident, findings, failure)
        publish(workspace, group.incident)
        again = bool(failure) or findings.degraded
        Groups(workspace.db).update(group.incident, lambda now: _after(now, group.turn, again))
    ending = JobOutcome.FAILED if failure else JobOutcome.TRIAGED
    workspace.audit.append("triage.settled", incident=group.incident, job=job.name, ending=ending)
    if not failure:
        # A person's command may hold the incident by now. One run less on record is better than two triages.
        with suppress(UsageError):
            job_packs.record_pack_runs(workspace, group.incident, findings)
    return ending


def declare_late(workspace: Workspace) -> list[str]:
    """Hands back each page whose triage is stuck, for whatever reason. The triage stays pending."""
    groups, declared = Groups(workspace.db), []
    cause = f"no triage has ended within {LATE_AFTER.seconds // 60} minutes; the server keeps trying"
    for group in groups.due():
        # A triage that failed has said so already.
        if group.late or group.failures or not group.due_at or utc_now() - group.due_at < LATE_AFTER:
            continue
        with _incident_lock(workspace, group.incident), workspace.db.transaction():
            if groups.get(group.incident) == group and _is_undecided(workspace, group.incident):
                _store(workspace, group.incident, Findings(), cause)
                publish(workspace, group.incident)
                groups.update(group.incident, lambda now: replace(now, late=True, unposted_at=utc_now()))
                declared.append(group.incident)
    return declared


def _is_undecided(workspace: Workspace, incident_id: str) -> bool:
    return workspace.incidents.get(incident_id).state in UNDECIDED


def _incident_lock(workspace: Workspace, incident_id: str) -> AbstractContextManager[None]:
    """Waits for a person's command, which must not find the evidence replaced beneath it."""
    return in_turn(workspace.incidents.lock_path(incident_id))


def _why_nothing_read(findings: Findings) -> str:
    """Why a triage that ran saw nothing; empty if it saw something."""
    conclusion = findings.incident.conclusion if findings.incident else None
    if conclusion is None:
        return "the worker sent no conclusion"
    saw = any(
        "kind" in item.query and item.completeness is Completeness.COMPLETE for item in findings.evidence
    )
    if saw or conclusion.judgement.verdict is not Verdict.UNKNOWN:
        return ""
    return next((gap.why for gap in conclusion.gaps if not is_expected(gap)), "nothing could be read")


def _store(workspace: Workspace, incident_id: str, findings: Findings, failure: str) -> None:
    incidents = workspace.incidents
    if failure or findings.incident is None:
        incidents.add_event(incident_id, Event(utc_now(), "failed", failure))
        incidents.update(incident_id, lambda old: _failed(old, findings.incident or old, failure))
        return
    store_findings(workspace, incident_id, findings)
    triaged = findings.incident
    # The alert may hold a password that only the worker's reads gave away.
    workspace.fingerprints(incident_id).add(findings.fingerprints)
    mask = workspace.secrets(incident_id).mask
    incidents.update(
        incident_id,
        lambda old: replace(
            triaged, page=with_strings(old.page, mask), created_at=old.created_at, trace_id=old.trace_id
        ),
    )


def _failed(incident: Incident, tried: Incident, cause: str) -> Incident:
    if incident.conclusion and incident.conclusion.outcome is not Outcome.FAILURE:
        stale = "The alerts have changed since this triage, and another could not be made"
        notices = [notice for notice in incident.conclusion.notices if not notice.startswith(stale)]
        conclusion = replace(incident.conclusion, notices=(*notices, f"{stale}: {cause}"))
        return replace(incident, conclusion=conclusion)
    headline = f"{incident.page.title} was not triaged, and stays with whoever was paged: {cause}"
    return replace(
        incident,
        state=IncidentState.INVESTIGATING,
        target=replace(incident.target, context=tried.target.context),
        environment=tried.environment,
        conclusion=Conclusion(Outcome.FAILURE, Judgement(Verdict.UNKNOWN, Status.UNKNOWN, headline)),
    )


def _after(group: Group, turn: int, failed: bool) -> Group:
    now = utc_now()
    group = replace(group, late=False, unposted_at=group.unposted_at or now)
    if group.turn != turn:
        return group
    if not failed:
        return replace(group, due_at=None, failures=0)
    due_at = now + RETRY_AFTER[group.failures] if group.failures < len(RETRY_AFTER) else None
    return replace(group, due_at=due_at, failures=group.failures + 1, turn=turn + 1)
