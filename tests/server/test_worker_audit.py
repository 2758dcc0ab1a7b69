"""Workers' audit records in the server's log."""

import shutil
from dataclasses import replace
from datetime import timedelta

import msgspec
import pytest

from sreagent.app.audit import AuditQuery, acknowledge, search
from sreagent.contracts.clock import utc_now
from sreagent.contracts.errors import Refused, SreagentError, UsageError
from sreagent.server.signing import WORKER_KEY, Purpose, Signer
from sreagent.server.sync_messages import Report
from sreagent.server.sync_server import SyncServer
from sreagent.store import audit
from tests.support.cli import run
from tests.support.synced import SyncedWorker, answered_by, collected


@pytest.fixture
def server(workspace):
    return SyncServer(workspace)


@pytest.fixture
def worker(server, tmp_path):
    worker = SyncedWorker(tmp_path / "worker", answered_by(server))
    write(worker, 2)
    worker.sync()
    return worker


def write(worker, count, **fields):
    for number in range(count):
        worker.audit.append("call.allowed", incident="inc-0101-abcdef", number=number, **fields)


def assert_whole(workspace, *workers):
    assert sorted(collected(workspace.home), key=str) == sorted(
        (record for worker in workers for record in worker.audit.records()), key=str
    )
    assert workspace.audit.verify().faults == ()


def test_two_workers_and_the_server_make_one_log_that_can_be_searched(workspace, server, worker, tmp_path):
    other = SyncedWorker(tmp_path / "other", answered_by(server))
    for one in (other, worker, other):
        write(one, 2, reason="é" * 2000)
        workspace.audit.append("triage.settled", incident="inc-0101-abcdef")
        one.sync()
    assert_whole(workspace, worker, other)
    assert len(list(search(workspace, AuditQuery(incident="inc-0101-abcdef", event="call")))) == 8


def test_a_backlog_arrives_in_batches_that_temporal_takes(workspace, server, worker):
    sizes = []

    async def measuring(report):
        sizes.append(len(report))
        return server.answer(report)

    write(worker, 700, reason="x" * 1000)
    worker.exchange = measuring
    worker.sync()
    assert len(sizes) == 3 and max(sizes) < 512_000
    assert_whole(workspace, worker)


def test_a_lost_answer_and_restarts_neither_lose_nor_repeat_a_record(workspace, server, worker):
    async def losing(report):
        server.answer(report)
        raise SreagentError("lost")

    write(worker, 2)
    worker.exchange = losing
    for _ in range(2):
        with pytest.raises(SreagentError):
            worker.sync()
    write(worker, 2)
    worker.exchange = answered_by(SyncServer(workspace))
    worker.sync()
    worker.sync()
    assert_whole(workspace, worker)
    write(worker, 1)
    worker.restart()
    worker.sync()
    assert_whole(workspace, worker)


def test_a_write_that_gets_half_way_is_finished_later(workspace, worker, monkeypatch):
    write(worker, 3)
    append = audit._append

    def filling(head, log, event, fields):
        if fields["number"] == 1:
            raise OSError(28, "No space left on device")
        return append(head, log, event, fields)

    with monkeypatch.context() as patch, pytest.raises(SreagentError, match="No space"):
        patch.setattr(audit, "_append", filling)
        worker.sync()
    worker.sync()
    assert_whole(workspace, worker)


def test_a_server_restored_from_a_backup_gets_the_rest_again(workspace, worker, tmp_path):
    folder = workspace.audit.path.parent
    shutil.copytree(folder, tmp_path / "backup")
    write(worker, 2)
    worker.sync()
    shutil.copytree(tmp_path / "backup", folder, dirs_exist_ok=True)
    worker.exchange = answered_by(SyncServer(workspace))
    worker.sync()
    worker.sync()
    assert_whole(workspace, worker)


@pytest.mark.parametrize(
    ("tamper", "fault"),
    [
        (lambda a, b, c: [a, c], "records are missing or rewritten between 3 and 5"),
        (lambda a, b, c: [b, c], "records are missing or rewritten between 2 and 4"),
        (lambda a, b, c: [a, b], "records are missing or rewritten between 4 and 6"),
        (lambda a, b, c: [a, b"junk\n", c], "records are missing or rewritten between 3 and 5"),
        (lambda a, b, c: [a, b, b, c], "record 4 is repeated or out of order"),
        (lambda a, b, c: [a, b.replace(b"allowed", b"refused"), c], "record 4 was edited"),
        (lambda a, b, c: [a, b.replace(b'"seq": 4', b'"seq": 9'), c], "record 9 was edited"),
    ],
)
def test_a_gap_a_duplicate_or_an_edit_on_the_worker_fails_the_servers_verify(
    workspace, worker, tamper, fault
):
    write(worker, 3)
    lines = worker.audit.path.read_bytes().splitlines(keepends=True)
    worker.audit.path.write_bytes(b"".join([*lines[:2], *tamper(*lines[2:])]))
    write(worker, 2)
    worker.sync()
    [found] = workspace.audit.verify().faults
    assert found.startswith("worker ") and found.endswith(fault)
    assert collected(workspace.home)[-1].seq == 7


def test_a_worker_whose_log_was_wiped_is_reported_and_goes_on(workspace, worker):
    shutil.rmtree(worker.audit.path.parent)
    write(worker, 1)
    for _ in range(3):
        worker.sync()
    [fault] = workspace.audit.verify().faults
    assert "its log has lost records" in fault
    assert collected(workspace.home)[2:] == list(worker.audit.records())


def test_a_record_changed_on_the_way_is_refused_and_no_worker_can_continue_anothers_chain(
    workspace, server, worker, tmp_path
):
    async def altering(report):
        return server.answer(report.replace(b"allowed", b"refused"))

    write(worker, 1)
    worker.exchange = altering
    with pytest.raises(Refused, match="no valid signature"):
        worker.sync()
    *_, before, last = worker.audit.records()
    report = msgspec.msgpack.encode(Report("worker", "nonce", before.hash, (last.line(),)))
    server.answer(Signer(tmp_path / WORKER_KEY).sign(Purpose.REPORT, report))
    assert len(collected(workspace.home)) == 2


def test_a_worker_that_is_not_listed_adds_no_record_and_reads_nothing(workspace, worker, tmp_path):
    service = replace(workspace.config.service, worker_keys=(Signer(worker.home / WORKER_KEY).public,))
    strict = SyncServer(replace(workspace, config=replace(workspace.config, service=service)))
    stranger = SyncedWorker(tmp_path / "stranger", answered_by(strict))
    worker.exchange = stranger.exchange
    for one in (worker, stranger):
        write(one, 1)
    worker.sync()
    signer = Signer(stranger.home / WORKER_KEY)
    with pytest.raises(SreagentError, match=f"add {signer.public}"):
        stranger.sync()
    lines = tuple(record.line() for record in stranger.audit.records())
    strict.answer(signer.sign(Purpose.REPORT, msgspec.msgpack.encode(Report("worker", "nonce", "", lines))))
    assert_whole(workspace, worker)
    stranger.begin_job()
    assert stranger.allowed() == []


def test_a_worker_cannot_vouch_for_a_cut_in_the_servers_log(workspace, worker):
    worker.audit.append(audit.PRUNED, through=next(workspace.audit.records()).hash)
    worker.sync()
    workspace.audit.path.write_bytes(workspace.audit.path.read_bytes().partition(b"\n")[2])
    assert workspace.audit.verify().faults == ("the records before 2 are missing",)


def test_retention_on_either_side_is_no_gap(workspace, worker):
    soon = utc_now() + timedelta(seconds=5)
    for log in (worker.audit, workspace.audit):
        assert log.prune(soon)
        write(worker, 1)
        worker.sync()
        assert collected(workspace.home)[-1] == list(worker.audit.records())[-1]
        assert workspace.audit.verify().faults == ()


def test_a_large_log_is_cut_once_a_day_and_keeps_a_workers_fault(workspace, worker, monkeypatch):
    monkeypatch.setattr(audit, "LARGE_BYTES", 100)
    worker.audit.append("audit.restarted", fault="its log has lost records")
    worker.sync()
    assert not workspace.audit.prune(utc_now() + timedelta(hours=23))
    assert workspace.audit.prune(utc_now() + timedelta(hours=25)) == 3
    [fault] = workspace.audit.verify().faults
    assert fault.startswith("before the pruning") and fault.endswith("its log has lost records")


def test_a_worker_in_the_servers_own_home_sends_nothing(workspace, server):
    worker = SyncedWorker(workspace.home, answered_by(server))
    write(worker, 2)
    worker.sync()
    worker.sync()
    assert (workspace.audit.verify().records, collected(workspace.home)) == (2, [])


def lose_log(worker):
    shutil.rmtree(worker.audit.path.parent)
    write(worker, 1)
    for _ in range(3):
        worker.sync()


def test_verify_passes_once_a_workers_fault_is_acknowledged_and_fails_on_the_next(workspace, worker):
    with pytest.raises(UsageError, match="no worker's log has a fault"):
        acknowledge(workspace, "in advance")
    lose_log(worker)
    worker.audit.append(audit.ACKNOWLEDGED, reason="a worker's own word")
    worker.sync()
    assert "sreagent audit acknowledge" in run("audit", "verify", status=1)
    assert "lost records" in run("audit", "acknowledge", "--reason", "its disk was replaced")
    assert "Acknowledged: worker" in run("audit", "verify")
    assert "reason=its disk was replaced" in run("audit", "search", "disk")
    lose_log(worker)
    assert len(workspace.audit.verify().faults) == 1


@pytest.mark.parametrize("damage", ["an edit", "a lost head file"])
def test_an_acknowledged_fault_does_not_return_with_retention_on_either_side(workspace, worker, damage):
    soon = utc_now() + timedelta(seconds=60)
    if damage == "an edit":
        worker.audit.path.write_bytes(worker.audit.path.read_bytes().replace(b"allowed", b"refused"))
    else:
        write(worker, 20)
        worker.sync()
        worker.audit.path.with_name("head").unlink()
    write(worker, 1)
    worker.sync()
    worker.audit.prune(soon)
    worker.sync()
    workspace.audit.prune(soon)
    assert acknowledge(workspace, "looked into")
    for log in (worker.audit, workspace.audit, worker.audit):
        assert log.prune(soon)
        worker.sync()
        assert workspace.audit.verify().faults == ()


def test_a_workers_fault_hides_none_of_the_servers_own_and_that_cannot_be_acknowledged(workspace, worker):
    lose_log(worker)
    workspace.audit.append("grant.added", by="mallory")
    workspace.audit.path.write_bytes(workspace.audit.path.read_bytes().replace(b"mallory", b"someone"))
    for _ in range(40):
        assert workspace.audit.prune(utc_now() + timedelta(seconds=60))
    acknowledge(workspace, "its disk was replaced")
    [fault] = workspace.audit.verify().faults
    assert fault.startswith("before the pruning") and fault.endswith("record 5 was edited")
