"""A home that 0.1.0 wrote against the lab's cluster opens whole.

It is as that release left it, with most of its writes still in the write-ahead log. Only `cache/` is left
out. Its sealing key was made for this file and guards nothing else.
"""

import json
import shutil
import tarfile
from pathlib import Path

import pytest

from sreagent.contracts.evidence import EvidenceKind
from sreagent.store.operations import Operations
from sreagent.store.patrols import PatrolMemory
from sreagent.workspace import open_workspace
from tests.support.cli import run

LIVE, UNSETTLED, WITH_PACK = "inc-1231-8cc667", "inc-1231-8bef22", "inc-1231-cb3eae"
OPERATIONS = {
    "op-1231-452f12": "PENDING_APPROVAL",
    # Its `approve` was killed.
    "op-1231-c2c89b": "COMPENSATING",
    "op-1231-75c679": "SUCCEEDED",
}


def unpack(name, home):
    with tarfile.open(Path(__file__).parent / f"data/{name}.tar.xz") as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(home)
    # Its records have fixed dates, and must not expire as the years pass.
    if not (config := home / "config.yaml").exists():
        config.write_text("retention_days: 36500")


@pytest.fixture(autouse=True)
def old_home(home):
    unpack("home-0.1.0", home)


def listed(*command):
    return {row["id"]: row["state"] for row in json.loads(run(*command, "-o", "json"))}


def test_every_record_decodes(home):
    workspace = open_workspace(home)
    incidents = [incident.id for incident in workspace.incidents.newest_first()]
    lockers = [workspace.locker(incident) for incident in incidents]
    assert sum(len(workspace.incidents.events(incident)) for incident in incidents) == 169
    assert sum(len(locker.checks()) for locker in lockers) == 153
    assert sum(len(locker.all(kind)) for locker in lockers for kind in EvidenceKind) == 129
    live = workspace.locker(LIVE)
    assert any(b"nil map" in live.payload(reading.id) for reading in live.all(EvidenceKind.READING))

    sealed = workspace.db.query("select operation, name from sealed")
    assert len(sealed) == 3 and all(Operations(workspace.db).sealed(*row) for row in sealed)
    [(place,)] = workspace.db.query("select distinct place from patrol_problems")
    began = workspace.incidents.get(LIVE).created_at.replace(year=2020)
    assert len(PatrolMemory(workspace.db, place).recall(began)) == 2


def test_incidents_are_listed_and_shown(home):
    assert listed("list") == {LIVE: "closed", UNSETTLED: "diagnosed", WITH_PACK: "diagnosed"}
    assert LIVE in run("list")
    for incident, causes in ((LIVE, ["bad-rollout"]), (WITH_PACK, ["connection-pool-exhausted"])):
        shown = json.loads(run("show", incident, "-o", "json"))
        assert [candidate["cause"] for candidate in shown["candidates"][:1]] == causes
        assert "shop/checkout" in run("show", incident)
        assert "rd-1" in run("show", incident, "--all")
    assert json.loads(run("show", UNSETTLED, "-o", "json"))["verdict"] == "unknown"
    locker = open_workspace(home).locker(LIVE)
    for evidence in (*locker.all(EvidenceKind.READING), *locker.all(EvidenceKind.DERIVED)):
        assert evidence.id in run("show", LIVE, evidence.id)
    assert "3/3" in run("slo", "--since", "10000d")


def test_operations_are_listed_and_shown():
    assert listed("ops") == OPERATIONS
    for operation in OPERATIONS:
        assert operation in run("ops") and "Deployment shop/" in run("ops", operation)


def test_the_audit_log_is_intact_and_goes_on():
    assert "440 records" in run("audit", "verify")
    assert len(run("audit", "export").splitlines()) == 440
    assert "call.allowed" in run("audit", "search")
    run("close", UNSETTLED)
    assert "intact" in run("audit", "verify")


def test_what_was_learned_and_installed_is_still_there():
    case = "cases/shop-checkout-bad-rollout.md"
    assert case in run("knowledge", "list") and case in run("knowledge", "search", "nil map")
    assert "the release wrote to a nil map" in run("knowledge", "show", case)
    assert "production" in run("pack", "list")
    assert "fb2f631050b0" in run("pack", "show", "checkout")


def test_the_installed_pack_still_diagnoses(home):
    [case] = home.glob("packs/checkout/*/evals/cases/pool-full")
    [first, *_] = json.loads(run("triage", case, "-o", "json"))["candidates"]
    assert first["cause"] == "connection-pool-exhausted"


@pytest.mark.parametrize(
    ("name", "incident", "records"),
    [("home-0.1.0", UNSETTLED, 440), ("home-before-traces", "inc-1231-c7743b", 143)],
)
def test_records_with_a_trace_id_go_on_from_those_without(home, case, name, incident, records):
    shutil.rmtree(home)
    unpack(name, home)
    before = run("audit", "export")
    assert f"intact: {records} records" in run("audit", "verify")
    assert json.loads(run("show", incident, "-o", "json"))["trace_id"] == ""
    assert "rd-1" in run("show", incident, "--all")

    run("close", incident)
    trace_id = json.loads(run("triage", case, "-o", "json"))["trace_id"]

    assert "intact" in run("audit", "verify") and run("audit", "export").startswith(before)
    assert json.loads(run("audit", "export", "--trace", trace_id).splitlines()[0])["seq"] == records + 2
