"""`serve` and `worker` around the real Temporal. The server has no login to any cluster."""

import asyncio
import os
import re
import shutil
import subprocess
from contextlib import ExitStack, closing, suppress

import pytest

from lab.manifests import resource
from lab.programs import free_ports, search_path
from sreagent.app.revoke import revoke
from sreagent.config import parse_config
from sreagent.contracts.errors import SreagentError
from sreagent.server.signing import WORKER_KEY
from sreagent.server.temporal import Connection
from sreagent.server.worker_policy import LOW_RISK_SECONDS, POLICY_SECONDS
from sreagent.store.audit import AuditLog
from sreagent.store.database import Database
from sreagent.store.evidence import EvidenceLocker
from sreagent.workspace import Workspace
from tests.support import team
from tests.support.claude_host import diagnose, tool
from tests.support.fake_services import FakeSlack, serving
from tests.support.lab import require_program
from tests.support.packs import install, starter
from tests.support.relay import Relay
from tests.support.scripted_model import ScriptedModel, clean_environment, play
from tests.support.synced import CALLS, SyncedWorker, collected
from tests.support.team import alert, wait_for, webhook

pytestmark = pytest.mark.lab

CLUSTERS = {"prod-1": "prod", "dev-1": "dev"}


@pytest.fixture
def enter():
    with ExitStack() as stack:
        yield stack.enter_context


def stalling(env, folder):
    """The same environment, with a kubectl that never answers about a cluster."""
    real = shutil.which("kubectl", path=search_path())
    (folder / "kubectl").write_text(f'#!/bin/sh\n[ "$1" = config ] && exec {real} "$@"\nexec sleep 600\n')
    (folder / "kubectl").chmod(0o700)
    return env | {"PATH": f"{folder}{os.pathsep}{env['PATH']}"}


def test_a_triage_outlives_temporal_being_late_its_worker_and_its_server(
    lab, deployed, broken, tmp_path, enter
):
    require_program("temporal")
    namespace, [port] = broken(), free_ports(1)
    lab.create(namespace, resource("v1", "ConfigMap", "db", data={"DB_PASSWORD": "hunter2hunter2"}))
    config = {"clusters": CLUSTERS, "service": {"temporal": f"http://127.0.0.1:{port}"}}
    login = deployed.kubeconfig("sreagent-worker", "prod-1")
    server = enter(team.Server(team.environment(tmp_path / "server", config=config)))
    release = install(Workspace.open(server.home), starter(app="web", namespace=namespace))
    production, development = (
        server.send(webhook(alert(cluster=name, namespace=namespace, deployment="web"))) for name in CLUSTERS
    )
    server.said("Temporal at .* is unreachable")
    enter(team.temporal(tmp_path, port))
    doomed = enter(team.worker(stalling(team.environment(tmp_path / "doomed", login, config), tmp_path)))
    doomed.said(f"{production}-1 started")
    doomed.kill()
    server.kill()
    heir = enter(team.worker(team.environment(tmp_path / "heir", login, config)))
    # While the production job waits for its dead worker's heartbeat: a worker set up for the wrong cell.
    mistaken = config | {"clusters": {"dev-1": "prod"}}
    astray = team.environment(tmp_path / "astray", deployed.kubeconfig("sreagent-worker"), mistaken)
    enter(team.worker(astray, "non-production"))
    heir.said("no policy from the server")
    assert "taking" not in heir.log
    server.start()
    heir.said(f"{production}-1 finished")

    assert server.triaged(production).conclusion.judgement.candidates[0].cause == "image-not-found"
    assert (
        "non-production worker does not read dev-1"
        in server.triaged(development).conclusion.judgement.headline
    )
    assert (
        server.triaged(production).packs == {"web": release.digest}
        and not server.triaged(production).left_out
    )
    assert development not in doomed.log + heir.log
    made = list(AuditLog(tmp_path / "heir").records())
    assert any(record.event == "call.allowed" for record in made)
    wait_for(lambda: made[-1] in collected(server.home), "the heir's audit records")
    assert not AuditLog(server.home).verify().faults
    with closing(Database(server.home)) as db:
        locker = EvidenceLocker(db, production)
        crossed = b"".join(locker.payload(reading.id) for reading in locker.all("rd"))
    assert b"web:1.5.0" in crossed and b"hunter2" not in crossed


def test_a_worker_that_is_cut_off_degrades_and_catches_up(tmp_path, enter):
    require_program("temporal")
    [port] = free_ports(1)
    enter(team.temporal(tmp_path, port))
    env = team.environment(tmp_path / "server", config={"service": {"temporal": f"http://127.0.0.1:{port}"}})
    server, relay = enter(team.Server(env)), enter(Relay(port))
    connection = Connection(parse_config(f"service: {{temporal: 'http://127.0.0.1:{relay.port}'}}", "test"))
    worker = SyncedWorker(tmp_path / "worker", connection.ask_server, server.said(r"signing as (\w+)")[1])
    loop = enter(asyncio.Runner())

    def synced(seconds=60):
        with suppress(SreagentError, TimeoutError):
            loop.run(asyncio.wait_for(worker.syncs.flush(), seconds))
            return True

    wait_for(synced, "the first policy")
    worker.begin_job()
    revoke(server.home, "k8s.logs")
    wait_for(synced, "the revocation")
    assert worker.allowed() == list(CALLS)[1:]

    relay.cut()
    revoke(server.home, "k8s.namespaces")
    assert not synced(seconds=1) and worker.allowed() == list(CALLS)[1:]
    worker.now += POLICY_SECONDS + 1
    assert worker.allowed() == ["k8s.namespaces"]
    worker.now += LOW_RISK_SECONDS
    assert worker.allowed() == [] and not collected(server.home)

    relay.restore()
    wait_for(synced, "the line to come back")
    assert collected(server.home) == list(worker.audit.records())
    assert worker.allowed() == ["k8s.list"]
    verified = subprocess.run([*team.SREAGENT, "audit", "verify"], env=env, capture_output=True, text=True)
    assert "intact: 14 records" in verified.stdout


def test_the_claude_host_runs_under_serve_with_its_phase_lock(lab, broken, home, tmp_path, enter):
    namespace = broken()

    def script(request):
        verify, conclude = diagnose(request, "image-not-found", f"{namespace}/web")
        history = tool("k8s_history", kind="replicasets", namespace=namespace)
        return play([history, verify, history, conclude], request)

    model = enter(ScriptedModel(script))
    env = team.environment(home, lab.kubeconfig, {"host": "claude"})
    server = enter(team.Server(clean_environment(tmp_path, model.url) | env))

    incident = server.triaged(server.send(webhook(alert(namespace=namespace, deployment="web"))))

    assert incident.host == "claude", incident.conclusion
    assert incident.conclusion.judgement.candidates[0].cause == "image-not-found"
    results = max((request.results for request in model.requests), key=len)
    assert [result.is_error for result in results[:3]] == [True, False, False], results
    assert team.TOKEN not in "".join(request.text for request in model.requests)


def test_closing_an_incident_stops_its_triage(lab, home, tmp_path, enter):
    server = enter(team.Server(stalling(team.environment(home, lab.kubeconfig), tmp_path)))
    incident = server.send(webhook())
    wait_for(lambda: any(record.event == "call.allowed" for record in AuditLog(home).records()), "a read")
    assert lab.sreagent("close", incident).returncode == 0
    server.said("triage stopped")
    wait_for(lambda: not list(home.glob("scratch/*")), "its process to end")
    assert (server.incidents()[incident].state, server.incidents()[incident].conclusion) == ("closed", None)


def test_the_patrol_cell_tells_slack_what_is_new(lab, tmp_path, enter, broken):
    require_program("temporal")
    namespace, [port], slack = broken(), free_ports(1), FakeSlack([])
    # The lab is shared with other tests, whose broken workloads a patrol would find too.
    for other in {item["metadata"]["namespace"] for item in lab.api.items("deployments")} - {namespace}:
        lab.api.delete("deployments", namespace=other)
    lab.wait(lambda: {pod["metadata"]["namespace"] for pod in lab.api.items("pods")} == {namespace})
    enter(team.temporal(tmp_path, port))
    service = {
        "temporal": f"http://127.0.0.1:{port}",
        "patrol_minutes": 10_000,
        "slack_channel": slack.channel,
    }
    config = {"clusters": {"reader": "prod"}, "service": service}
    config["slack"] = {"url": enter(serving(slack)).url, "token_command": f"echo {slack.token}"}
    env = team.environment(tmp_path / "worker", lab.kubeconfig, config)
    enter(team.worker(env, "patrol"))
    server = enter(team.Server(team.environment(tmp_path / "server", config=config)))

    server.said("Patrol of|failed")
    [message] = wait_for(lambda: slack.posted, "the message")

    assert "1 new" in message["text"] and "web:1.5.0" in message["text"] and not server.incidents()


def test_temporals_own_retry_warnings_go_through_a_cut_off_workers_log(tmp_path, enter):
    require_program("temporal")
    [port] = free_ports(1)
    enter(team.temporal(tmp_path, port))
    relay = enter(Relay(port))
    relayed = {"service": {"temporal": f"http://127.0.0.1:{relay.port}"}}
    (tmp_path / "kubeconfig").write_text("contexts: [{name: prod-1, context: {cluster: none}}]")
    worker = enter(team.worker(team.environment(tmp_path / "worker", tmp_path / "kubeconfig", relayed)))
    # It has connected and, with no server to answer it, keeps calling.
    wait_for((tmp_path / "worker" / WORKER_KEY).exists, "its first sync")
    relay.cut()
    worker.said("retried")
    assert [line for line in worker.log.splitlines() if not re.match(r"[\d:T-]+Z ", line)] == []
