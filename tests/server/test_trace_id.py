"""One trace id, from the webhook through a worker to an operation, on every audit record."""

import json
import re
from types import SimpleNamespace

import pytest
from starlette.testclient import TestClient

from sreagent.app.operations import reject
from sreagent.app.revoke import revoke
from sreagent.contracts.errors import UsageError
from sreagent.contracts.operation import State
from sreagent.harness.runner import running
from sreagent.paths import private_folder
from sreagent.server import client, job_queue, job_runner
from sreagent.server.jobs import collect_findings, pack, unpack_findings, unpack_job
from sreagent.server.protocol import IncidentCopy
from sreagent.server.routes import Webhook, build_app
from sreagent.sources.snapshot import SnapshotSource
from sreagent.store.groups import Groups
from sreagent.workspace import Workspace
from tests.support.cases import quiet, triaged
from tests.support.cli import run
from tests.support.hooks import hook_json, run_command, run_hook
from tests.support.operations import stored
from tests.support.team import alert, webhook

TRACE = "7d1c52f09ab34e6c8f20b5a1d4e97c03"
PARENT = "51e0a7c2d98b3f64"
TRACEPARENT = f"00-{TRACE}-{PARENT}-01"


def paged(workspace, traceparent):
    handler = Webhook(workspace, "token", lambda: None).post
    headers = {"Authorization": "Bearer token", "traceparent": traceparent}
    body = webhook(alert(deployment="checkout", namespace="shop"))
    answer = TestClient(build_app(workspace, handler, handler)).post("/alerts", json=body, headers=headers)
    return workspace.incidents.get(answer.json()["incidents"][0])


def test_one_trace_id_joins_alert_worker_operation_and_audit(workspace, case, tmp_path, monkeypatch):
    other = triaged(workspace, case).incident
    monkeypatch.setattr("sreagent.harness.runner.source_of", lambda *_: SnapshotSource(case / "snapshot"))
    monkeypatch.setattr(job_runner, "cluster_of", lambda *_: ("prod-1", other.environment))
    incident = paged(workspace, TRACEPARENT)
    group = Groups(workspace.db).get(incident.id)
    job = job_queue.job_for(workspace, group)
    (tmp_path / "worker").mkdir()
    findings = job_runner.carry_out(workspace.home, tmp_path / "worker", unpack_job(pack(job)))
    job_queue.settle(workspace, group, job, unpack_findings(pack(findings)))
    reject(workspace, stored(workspace, State.PENDING_APPROVAL, incident.id))
    run_hook("audit-pre.sh", hook_json("Bash", command="ls"), SREAGENT_INCIDENT=incident.id)
    revoke(workspace.home, incident.id)

    exported = run_command("audit", "export", "--trace", TRACEPARENT).stdout
    assert exported == run_command("audit", "export", "--incident", incident.id).stdout
    assert {json.loads(line)["event"] for line in exported.splitlines()} >= {
        *("incident.opened", "call.allowed", "call.finished", "triage.settled"),
        *("operation.rejected", "tool.pre", "revocation.added"),
    }
    assert json.loads(run("show", incident.id, "-o", "json"))["trace_id"] == TRACE
    assert other.id in run_command("audit", "search", "--trace", other.trace_id.upper()).stdout
    assert workspace.audit.verify().faults == ()


@pytest.mark.parametrize(
    ("traceparent", "adopted"),
    [
        (TRACEPARENT, True),
        (f"01-{TRACE}-{PARENT}-00-later", True),
        ("", False),
        (f"{TRACEPARENT}-more", False),
        (f"ff-{TRACE}-{PARENT}-01", False),
        (f"00-{TRACE}-{'0' * 16}-01", False),
        (f"00-{'0' * 32}-{PARENT}-01", False),
        (TRACEPARENT.upper(), False),
    ],
)
def test_only_a_valid_traceparent_is_adopted(workspace, traceparent, adopted):
    trace_id = paged(workspace, traceparent).trace_id
    assert re.fullmatch("(?!0+$)[0-9a-f]{32}", trace_id) and (trace_id == TRACE) is adopted


def test_a_later_notification_keeps_the_incidents_trace_id(workspace):
    assert paged(workspace, "").trace_id == paged(workspace, TRACEPARENT).trace_id != TRACE


def test_an_alert_that_is_triaged_again_keeps_its_incidents_trace_id(workspace, case):
    first, again = (json.loads(run("triage", case, "-o", "json")) for _ in range(2))
    assert first["incident"] == again["incident"]
    assert {record.fields["trace"] for record in workspace.audit.records()} == {first["trace_id"]}


def test_a_laptops_records_of_a_shared_incident_have_its_trace_id(workspace, case, tmp_path, monkeypatch):
    incident = triaged(workspace, case).incident
    copy = IncidentCopy(collect_findings(workspace, incident, []), (), "")
    monkeypatch.setattr(client, "Client", lambda _config: SimpleNamespace(call=lambda *_: copy))
    laptop = Workspace.open(private_folder(tmp_path / "laptop"))
    with running(client.SharedIncidents(laptop).fetch(incident.id).workspace, incident.id, quiet) as asking:
        asking.gateway.read("k8s.namespaces", {}, asking.grant)
    assert {record.fields.get("trace") for record in laptop.audit.records()} == {incident.trace_id}


def test_a_filter_that_is_no_trace_id_is_refused():
    with pytest.raises(UsageError, match="32 hex digits"):
        run_command("audit", "search", "--trace", "inc-1")
