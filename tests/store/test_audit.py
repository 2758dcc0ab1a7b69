import json
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest

from sreagent.contracts.errors import SreagentError
from sreagent.policy.identity import system_identity
from sreagent.store import audit
from sreagent.store.audit import AuditLog, Record, digest


def day(number):
    return datetime(2020, 1, number, tzinfo=UTC)


@pytest.fixture
def log(home, monkeypatch):
    """Five records, one a day."""
    log = AuditLog(home)
    for number in range(1, 6):
        with monkeypatch.context() as patch:
            patch.setattr(audit, "utc_now", lambda number=number: day(number))
            log.append("call", number=number, text="订单\nline")
    return log


def rewrite(log, change):
    log.path.write_bytes(b"".join(change(log.path.read_bytes().splitlines(keepends=True))))


def resealed(line):
    return Record(**json.loads(line))._replace(event="other").sealed().line()


def test_records_come_back_in_order_and_verify(log):
    records = list(log.records())
    assert [record.seq for record in records] == [1, 2, 3, 4, 5]
    assert records[0][1:4] == ("2020-01-01T00:00:00Z", "call", {"number": 1, "text": "订单\nline"})
    assert log.verify()[:3] == (5, records[-1].hash, ())


def test_an_empty_log_verifies(home):
    assert AuditLog(home).verify()[:3] == (0, audit.GENESIS, ())


def test_it_is_private(log):
    modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in log.path.parent.parent.rglob("*")}
    assert modes == {"audit": 0o700, "head": 0o600, "log.jsonl": 0o600}


def test_a_long_value_is_cut_and_keeps_its_digest(home):
    AuditLog(home).append("call", text="x" * 5000)
    [record] = AuditLog(home).records()
    assert record.fields["text"] == "x" * 1000 + "... " + digest("x" * 5000)


TAMPERING = {
    "edit": (lambda s: [*s[:2], s[2].replace(b'"number": 3', b'"number": 9'), *s[3:]], "record 3 was edited"),
    "edit and reseal": (lambda s: [*s[:2], resealed(s[2]), *s[3:]], "between 3 and 4"),
    "reseal the last": (lambda s: [*s[:4], resealed(s[4])], "head file"),
    "delete": (lambda s: s[:2] + s[3:], "between 2 and 4"),
    "delete the first": (lambda s: s[1:], "before 2 are missing"),
    "reorder": (lambda s: [s[0], s[2], s[1], *s[3:]], "between 1 and 3"),
    "repeat": (lambda s: [*s, s[4]], "between 5 and 5"),
    "cut the tail": (lambda s: s[:3], "ends at record 3"),
    "cut inside a line": (lambda s: [*s[:4], s[4][:40]], "line 5 is not"),
    "empty": (lambda s: [], "ends at record 0"),
    "garbage": (lambda s: [s[0], b"\xff[]\n", *s[1:]], "line 2 is not"),
}


@pytest.mark.parametrize(("change", "fault"), TAMPERING.values(), ids=TAMPERING)
def test_tampering_shows_and_neither_appending_nor_pruning_hides_it(log, change, fault):
    rewrite(log, change)
    assert fault in " ".join(log.verify().faults)
    log.append("later")
    assert log.verify().faults
    log.prune(day(9))
    assert log.verify().faults


@pytest.mark.parametrize("name", ["head", "log.jsonl"])
def test_a_deleted_file_shows(log, name):
    log.path.with_name(name).unlink()
    assert "head file" in log.verify().faults[0]


def test_a_damaged_line_stops_an_export(log):
    rewrite(log, TAMPERING["garbage"][0])
    with pytest.raises(SreagentError, match="line 2, is damaged"):
        list(log.records())


@pytest.mark.parametrize(("lost_bytes", "records"), [(0, 7), (1, 6), (30, 6)])
def test_an_append_that_a_crash_interrupted_is_no_fault(log, lost_bytes, records):
    head = log.path.with_name("head")
    before = head.read_bytes()
    log.append("interrupted")
    head.write_bytes(before)
    rewrite(log, lambda lines: [*lines[:-1], lines[-1][: -lost_bytes or None]])
    log.append("next")
    assert (log.verify().records, log.verify().faults) == (records, ())


def test_pruning_keeps_the_chain_verifiable(log):
    assert [log.prune(day(1)), log.prune(day(3)), log.prune(day(3)), log.prune(day(5))] == [0, 2, 0, 2]
    log.append("later")
    assert [record.event for record in log.records()] == ["call", "audit.pruned", "audit.pruned", "later"]
    assert log.verify().faults == ()
    assert stat.S_IMODE(log.path.stat().st_mode) == 0o600
    rewrite(log, lambda lines: lines[1:])
    assert log.verify().faults == ("the records before 6 are missing",)


def test_threads_and_processes_share_one_chain(home):
    code = (
        "from sreagent.paths import home; from sreagent.store.audit import AuditLog\n"
        "for _ in range(300): AuditLog(home()).append('process')"
    )
    writers = [subprocess.Popen([sys.executable, "-c", code]) for _ in range(2)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(AuditLog(home).append, ["thread"] * 1000))
    assert [writer.wait() for writer in writers] == [0, 0]
    result = AuditLog(home).verify()
    assert (result.records, result.faults) == (1600, ())


def test_an_unwritable_log_is_an_error(home):
    (home / "audit" / "log.jsonl").mkdir(parents=True)
    with pytest.raises(SreagentError, match="cannot write the audit log"):
        AuditLog(home).append("call")


def test_identity_ignores_the_environment(monkeypatch):
    for name in ("USER", "LOGNAME", "USERNAME", "SUDO_USER"):
        monkeypatch.setenv(name, "someone-else")
    assert system_identity() == subprocess.check_output(["id", "-un"], text=True).strip()
