"""A worker's side of a job. It triages in a store of its own, so a triage that dies leaves no half."""

import functools
import importlib
import os
import re
import sys
import tempfile
import threading
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

import msgspec

from sreagent.app.revoke import standing
from sreagent.app.triage import cluster_of
from sreagent.config import load_config
from sreagent.contracts.clock import utc_now
from sreagent.contracts.errors import Refused, SreagentError
from sreagent.contracts.evidence import EvidenceKind
from sreagent.contracts.incident import Event, Incident
from sreagent.contracts.reading import Gap
from sreagent.contracts.session import Cell, HostName
from sreagent.contracts.target import Target
from sreagent.contracts.text import one_line
from sreagent.evaluation.case_triage import triage_case
from sreagent.paths import bundled, private_folder
from sreagent.patrol import PatrolRequest, patrol
from sreagent.policy.redaction import redact_text
from sreagent.report.publish import investigate
from sreagent.server.job_packs import install_packs
from sreagent.server.jobs import Findings, Job, collect_findings, pack_within, unpack_job
from sreagent.server.worker_policy import HeldPolicy, WorkerRevocations
from sreagent.sources.kubectl import read_kubeconfig
from sreagent.sources.workers import answer_requests
from sreagent.store.audit import AuditLog
from sreagent.store.database import Database
from sreagent.store.revocations import Revocations
from sreagent.workspace import Workspace, open_workspace

# Nobody can add an option to a webhook.
_TERMINAL_ADVICE = re.compile(
    r"pass --context \([^)]*\), or |; pass --context(?!.*, or ).*|, or triage a recording.*"
)


def carry_out(home: Path, scratch: Path, job: Job, held: HeldPolicy | None = None) -> Findings:
    """Without Temporal no policy is `held`, since the home is the server's own."""
    try:
        workspace = workspace_for(home, scratch, job, held)
        findings = _triage(workspace, job, job.incident) if job.incident else _patrol(workspace, job)
        return _marked_degraded(findings, held.degraded) if held and held.degraded else findings
    except Exception as error:
        cause = str(error) if isinstance(error, SreagentError) else f"{type(error).__name__}: {error}"
        return Findings(error=one_line(redact_text(_TERMINAL_ADVICE.sub("", cause)), 600))


def workspace_for(home: Path, scratch: Path, job: Job, held: HeldPolicy | None) -> Workspace:
    """The job's own store, with the packs and revocations that came with it."""
    # Each read is on the lasting record before it is made, whatever becomes of the job.
    AuditLog(scratch).path.parent.symlink_to(private_folder(AuditLog(home).path.parent))
    workspace = Workspace.open(home, scratch)
    for revocation in (*job.revocations, *standing(home)):
        workspace.revocations.add(revocation.scope, revocation.by, revocation.reason)
    install_packs(workspace, job)
    if held is None:
        return workspace
    revocations = WorkerRevocations(workspace.db, held, Revocations(Database(home)))
    return replace(workspace, revocations=revocations, server_policy=held)


def _marked_degraded(findings: Findings, why: str) -> Findings:
    incident, report = findings.incident, findings.patrol
    if incident and (conclusion := incident.conclusion):
        notice = f"Ran on a cached policy, with low-risk reads at most: {why}."
        incident = replace(incident, conclusion=replace(conclusion, notices=(*conclusion.notices, notice)))
    if report:
        gap = Gap("all but low-risk reads on a cached policy", why)
        report = replace(report, gaps=(gap, *report.gaps), hindered=True)
    return replace(findings, incident=incident, patrol=report, degraded=True)


def _triage(workspace: Workspace, job: Job, asked: Incident) -> Findings:
    context, environment = cluster_of(workspace.config, asked.page, job.context)
    if job.confined and Cell.of(environment) is not job.cell:
        raise Refused(
            f"a {job.cell} worker does not read {context}, which it knows as {environment}; "
            "give the server and the worker the same `clusters` in config.yaml"
        )
    target = Target(context, asked.target.window)
    fresh = Incident(asked.id, asked.created_at, asked.page, target, workspace.config.host, environment)
    workspace.incidents.add(replace(fresh, trace_id=asked.trace_id, restricted=asked.restricted))
    fingerprints = workspace.fingerprints(asked.id)
    fingerprints.adopt(job.fingerprint_key, job.fingerprints)
    for grant in job.grants:
        workspace.grants.add(grant)
    for notice in job.notices:
        workspace.incidents.add_event(asked.id, Event(utc_now(), "notice", notice))
    view = investigate(workspace, asked.id)
    readings = workspace.locker(asked.id).all(EvidenceKind.READING)
    cited = [name for found in view.all_cited for name in found.based_on]
    # The server has the alerts already.
    bare = replace(view.incident, page=replace(asked.page, alerts=()))
    findings = collect_findings(workspace, bare, [*cited, *(reading.id for reading in readings)])
    learned = fingerprints.to_send()[len(job.fingerprints) :]
    return replace(findings, pack_runs=tuple(workspace.releases.runs_in(asked.id)), fingerprints=learned)


def _patrol(sent: Workspace, job: Job) -> Findings:
    """What a patrol found last time is in the worker's own store."""
    workspace = replace(open_workspace(sent.home), server_policy=sent.server_policy)
    if job.confined:
        # Without Temporal the store is the server's, in which a revocation holds at once.
        workspace = replace(workspace, revocations=sent.revocations)
    return Findings(patrol=patrol(workspace, PatrolRequest(job.context), packs=sent.releases))


def _answer(home: Path, held: HeldPolicy | None, request: bytes) -> bytes:
    scratch, limit, packed = msgspec.msgpack.decode(request)
    job = unpack_job(packed)
    if job.cell is Cell.PATROL:
        os.nice(10)
    return pack_within(carry_out(home, Path(scratch), job, held), limit)


@functools.cache
def _triage_sample_case(home: Path) -> None:
    """One bundled case loads the checks, the library and the patterns, so that no job's fork has to."""
    importlib.import_module("sreagent.sources.live")
    with tempfile.TemporaryDirectory() as state:
        workspace = Workspace.open(home, Path(state))
        with closing(workspace.db):
            triage_case(workspace, bundled("evals", "cases", "bad-rollout-crash"), HostName.RULES)
    for thread in set(threading.enumerate()) - {threading.current_thread()}:
        thread.join()


def _warm_up(home: Path) -> None:
    # A job meets the same problem, and reports it.
    with suppress(SreagentError, OSError):
        read_kubeconfig(load_config(home).pass_env)
        _triage_sample_case(home)


if __name__ == "__main__":
    home, *policy = map(Path, sys.argv[1:])
    answer_requests(
        functools.partial(_answer, home, HeldPolicy(policy[0]) if policy else None),
        functools.partial(_warm_up, home),
    )
