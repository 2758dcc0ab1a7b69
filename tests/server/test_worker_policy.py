"""The policy that a worker takes from the server, and what it may do once that has expired."""

import asyncio
import json
import zlib
from dataclasses import replace
from datetime import timedelta

import msgspec
import pytest
from temporalio.testing import ActivityEnvironment

from sreagent.app.revoke import lift, revoke
from sreagent.contracts.errors import Refused, SreagentError
from sreagent.contracts.pack import Stage
from sreagent.contracts.session import Cell, Environment
from sreagent.gateway.grant import Grant
from sreagent.gateway.reads import Gateway
from sreagent.policy.registry import Caller, CapabilityClass, load_registry
from sreagent.server import job_queue, job_runner
from sreagent.server.inbox import receive
from sreagent.server.jobs import Job, JobPack, pack, unpack_findings
from sreagent.server.signing import WORKER_KEY, Purpose, Signer, verified
from sreagent.server.sync_messages import Answer
from sreagent.server.sync_server import SyncServer
from sreagent.server.worker import Jobs
from sreagent.server.worker_policy import EXPIRED, LOW_RISK_SECONDS, POLICY_SECONDS, TeamPolicy
from sreagent.sources.snapshot import SnapshotSource
from sreagent.store.audit import digest
from sreagent.store.groups import Groups
from sreagent.workspace import Workspace
from tests.support.cases import write_case
from tests.support.packs import install, starter
from tests.support.synced import CALLS, SyncedWorker, answered_by
from tests.support.team import alert, webhook


@pytest.fixture
def server(workspace):
    return SyncServer(workspace)


@pytest.fixture
def worker(server, tmp_path):
    worker = SyncedWorker(tmp_path / "worker", answered_by(server))
    worker.sync()
    worker.begin_job()
    return worker


def test_a_revocation_and_a_policy_edit_reach_a_running_job_with_the_next_sync(home, worker):
    revoke(home, "k8s.logs")
    (home / "policy.yaml").write_text("deny: [{action: k8s.list, namespace: shop}]")
    assert worker.allowed() == list(CALLS)
    worker.sync()
    assert "revoked k8s.logs" in worker.refusal("k8s.logs")
    assert worker.refusal("k8s.list") == "policy.yaml denies k8s.list in shop"

    lift(home, "k8s.logs")
    (home / "policy.yaml").unlink()
    worker.sync()
    assert worker.allowed() == ["k8s.logs", "k8s.namespaces"]


def test_the_workers_own_revocations_and_policy_hold_too(worker):
    revoke(worker.home, "k8s.logs")
    (worker.home / "policy.yaml").write_text("deny: [{action: k8s.list}]")
    assert worker.allowed() == ["k8s.namespaces"]


def test_an_expired_policy_leaves_low_risk_reads_and_then_nothing(worker):
    synced_at, seen = worker.now, []
    for age in (60, 61, 300, 301):
        worker.now = synced_at + age
        seen.append(worker.allowed())
    assert seen == [list(CALLS), ["k8s.namespaces"], ["k8s.namespaces"], []]
    marks = [one.fields.get("degraded") for one in worker.audit.records() if one.event == "call.allowed"]
    assert marks == [None, None, None, "cached policy", "cached policy"]
    worker.sync()
    assert worker.allowed() == list(CALLS)


def test_only_a_normal_summary_read_is_low_risk(worker):
    worker.now += POLICY_SECONDS + 1
    read = load_registry()["k8s.namespaces"]
    assert worker.held.admit(read, False)
    others = [{"capability": kind} for kind in CapabilityClass if kind is not CapabilityClass.READ]
    others += [{"sensitivity": "sensitive"}, {"sensitivity": "restricted"}]
    for change in [*others, {"output_form": "excerpt"}, {"output_form": "raw"}]:
        with pytest.raises(Refused, match=EXPIRED):
            worker.held.admit(replace(read, **change), False)


def test_no_read_that_may_touch_a_sensitive_application_is_low_risk(worker):
    (worker.home / "catalog.yaml").write_text("apps: {pay: {namespaces: [payments], sensitivity: sensitive}}")
    worker.now += POLICY_SECONDS + 1
    assert worker.refusal("k8s.namespaces") == EXPIRED
    pods = {"kind": "pods", "outline": "names"}
    assert worker.authority.authorize("k8s.outlines", pods | {"namespace": "shop"}, Grant(Caller.CHECK))
    with pytest.raises(Refused, match=EXPIRED):
        worker.authority.authorize("k8s.outlines", pods | {"namespace": "payments"}, Grant(Caller.CHECK))


def test_what_was_revoked_stays_so_on_a_cached_policy(home, worker):
    revoke(home, "k8s.namespaces")
    worker.sync()
    worker.now += POLICY_SECONDS + 1
    assert "revoked k8s.namespaces" in worker.refusal("k8s.namespaces")


@pytest.mark.parametrize("broken", ["policy.yaml", "audit/log.jsonl"])
def test_a_server_that_cannot_read_its_policy_or_keep_records_stops_its_workers(home, worker, broken):
    worker.allowed()
    (home / broken).unlink(missing_ok=True)
    (home / broken).mkdir()
    with pytest.raises(SreagentError, match=f"on the server, .*{broken}"):
        worker.sync()
    assert worker.allowed() == []
    (home / broken).rmdir()
    worker.sync()
    assert worker.allowed() == list(CALLS)


@pytest.mark.parametrize(
    ("fake", "why"),
    [
        ("forged", "a key that this worker does not trust"),
        ("forged in the server's name", "no valid signature"),
        ("altered", "no valid signature"),
        ("unsigned", "no valid signature"),
        ("signed as a job", "no valid signature"),
        ("replayed", "answers another request"),
        ("late", "had expired"),
    ],
)
def test_a_false_or_old_policy_is_refused_and_renews_nothing(home, server, worker, fake, why):
    earlier = []

    async def recording(report):
        earlier.append(server.answer(report))
        return earlier[-1]

    async def faking(report):
        lax = msgspec.msgpack.encode(Answer(digest(report), TeamPolicy(), ""))
        forged = Signer(worker.home / WORKER_KEY).sign(Purpose.POLICY, lax)
        worker.now += (POLICY_SECONDS + 1) * (fake == "late")
        return {
            "forged": forged,
            "forged in the server's name": lax + bytes.fromhex(server.signer.public) + forged[-64:],
            "altered": server.answer(report).replace(b"k8s.namespaces", b"k8s.namespacez"),
            "unsigned": lax,
            "signed as a job": server.signer.sign(Purpose.JOB, lax),
            "replayed": earlier[0],
            "late": server.answer(report),
        }[fake]

    worker.exchange = recording
    worker.sync()
    revoke(home, "k8s.namespaces")
    worker.sync()
    worker.now += POLICY_SECONDS + 1
    worker.exchange = faking
    # What it trusts outlasts the process.
    worker.restart()
    with pytest.raises(Refused, match=why):
        worker.sync()
    assert worker.allowed() == []


def test_a_configured_key_refuses_even_the_first_answer_and_replaces_a_kept_one(server, tmp_path):
    other = SyncServer(Workspace.open(tmp_path / "other"))
    worker = SyncedWorker(tmp_path / "worker", answered_by(other), server.signer.public)
    with pytest.raises(Refused, match="does not trust"):
        worker.sync()
    worker.restart()
    worker.sync()
    worker.exchange = answered_by(server)
    worker.restart(server.signer.public)
    worker.sync()


class Pool:
    """Stands in for the job's process, which runs until it is ended or `meanwhile` returns."""

    def __init__(self, meanwhile):
        self.meanwhile, self.started = meanwhile, 0

    async def run_packed(self, job, limit):
        self.started += 1
        return await self.meanwhile()


def as_activity(worker, pool, signed):
    async def run():
        syncing = asyncio.create_task(worker.syncs.keep_syncing())
        try:
            return await ActivityEnvironment().run(Jobs(pool, worker.syncs, worker.held).run, signed)
        finally:
            syncing.cancel()

    return asyncio.run(asyncio.wait_for(run(), 120))


def test_only_a_job_that_the_server_signed_runs(server, worker):
    job, pool = pack(Job("job", Cell.PATROL, "prod-1")), Pool(None)
    for false in (job, Signer(worker.home / WORKER_KEY).sign(Purpose.JOB, job)):
        worker.restart()
        assert "the job " in unpack_findings(as_activity(worker, pool, false)).error
    assert not pool.started
    signed = server.signer.sign(Purpose.JOB, job)
    assert verified(Purpose.JOB, signed)[0] == job
    # As a worker of 0.1.0 reads it.
    assert json.loads(zlib.decompress(signed))["name"] == "job"


def test_a_job_waits_for_a_policy_that_is_newer_than_itself(home, server, worker, monkeypatch):
    monkeypatch.setattr("sreagent.server.sync_worker.SYNC_SECONDS", 0.01)
    revoke(home, "all")
    worker.sync()
    lift(home, "all")
    failures = [SreagentError("down")] * 3

    async def flaky(report):
        if failures:
            raise failures.pop()
        return server.answer(report)

    async def read():
        return worker.allowed()

    worker.exchange = flaky
    signed = server.signer.sign(Purpose.JOB, pack(Job("job", Cell.PATROL, "prod-1")))
    assert as_activity(worker, Pool(read), signed) == list(CALLS)


def test_a_withdrawn_pack_ends_a_running_job(workspace, server, worker, monkeypatch):
    monkeypatch.setattr("sreagent.server.worker.HEARTBEAT", timedelta(seconds=0.01))
    monkeypatch.setattr("sreagent.server.sync_worker.SYNC_SECONDS", 0.01)
    monkeypatch.setattr("sreagent.server.sync_worker.IDLE_SYNC_SECONDS", 3600)
    release = install(workspace, starter())

    async def withdraw():
        workspace.releases.withdraw(release, Stage.REVOKED, "")
        await asyncio.Event().wait()

    job, pool = Job("job", Cell.PATROL, "prod-1", packs=(JobPack(release, {}),)), Pool(withdraw)
    findings = unpack_findings(as_activity(worker, pool, server.signer.sign(Purpose.JOB, pack(job))))
    assert (findings.error, pool.started) == (f"pack {release} was withdrawn", 1)


def carried_out(worker, job, case, monkeypatch, at_first_read):
    read = Gateway.read

    def reading(*arguments):
        monkeypatch.setattr(Gateway, "read", read)
        at_first_read()
        return read(*arguments)

    monkeypatch.setattr(Gateway, "read", reading)
    monkeypatch.setattr("sreagent.harness.runner.source_of", lambda *_: SnapshotSource(case / "snapshot"))
    monkeypatch.setattr(job_runner, "cluster_of", lambda *_: ("prod-1", Environment.PROD))
    monkeypatch.setattr("sreagent.patrol.with_cluster", lambda _config, _page, setting: setting)
    (worker.home / "scratch").mkdir()
    return job_runner.carry_out(worker.home, worker.home / "scratch", job, worker.held)


@pytest.mark.parametrize("age", [POLICY_SECONDS + 1, LOW_RISK_SECONDS + 1])
def test_a_degraded_triage_gives_no_all_clear_and_is_repeated(workspace, worker, tmp_path, monkeypatch, age):
    [receipt] = receive(workspace, json.dumps(webhook(alert(deployment="checkout"))).encode())
    group = Groups(workspace.db).get(receipt.incident)
    job, case = job_queue.job_for(workspace, group), write_case(tmp_path / "case", oom=False)

    findings = carried_out(worker, job, case, monkeypatch, lambda: setattr(worker, "now", worker.now + age))
    job_queue.settle(workspace, group, job, findings)

    conclusion = workspace.incidents.get(receipt.incident).conclusion
    assert conclusion.judgement.verdict == "unknown" and EXPIRED in conclusion.judgement.headline
    assert Groups(workspace.db).get(receipt.incident).due_at


def test_a_diagnosis_made_on_a_cached_policy_says_so_and_is_repeated(workspace, worker, case, monkeypatch):
    [receipt] = receive(workspace, json.dumps(webhook(alert(deployment="checkout"))).encode())
    group = Groups(workspace.db).get(receipt.incident)
    job = job_queue.job_for(workspace, group)
    # It expires as the deploy history opens.
    worker.held.clock = lambda: worker.now + 61 * (b'"k8s.history"' in worker.audit.path.read_bytes())

    job_queue.settle(workspace, group, job, carried_out(worker, job, case, monkeypatch, lambda: None))

    incident = workspace.incidents.get(receipt.incident)
    assert incident.conclusion.judgement.candidates[0].cause == "oom-killed" and not incident.report_faults
    assert "Ran on a cached policy" in (workspace.incidents.folder(incident.id) / "report.md").read_text()
    assert Groups(workspace.db).get(incident.id).due_at


@pytest.mark.parametrize("event", ["revoked", "expired"])
def test_a_patrol_under_way_obeys_too(home, worker, case, monkeypatch, event):
    def happen():
        if event == "revoked":
            revoke(home, "k8s.list")
            worker.sync()
        else:
            worker.now += POLICY_SECONDS + 1

    job = Job("patrol", Cell.PATROL, "prod-1", confined=True)
    report = carried_out(worker, job, case, monkeypatch, happen).patrol

    assert report.hindered and not report.new
    assert any(("revoked k8s.list" if event == "revoked" else EXPIRED) in gap.why for gap in report.gaps)
    assert {one.event for one in worker.audit.records() if one.fields.get("action") == "k8s.list"} == {
        "call.refused"
    }
