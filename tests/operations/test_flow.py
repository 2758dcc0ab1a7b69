"""From an alert to verified recovery, and the commands as a person or a script meets them."""

import json
import os
import pty
import shlex
import subprocess
from dataclasses import replace
from pathlib import Path

import httpx2
import pytest

from lab import images
from lab.manifests import http_probe, service
from sreagent.app import confirm, incidents, operations
from sreagent.app.triage import TriageRequest, triage
from sreagent.contracts.errors import Refused
from sreagent.contracts.operation import State
from sreagent.contracts.session import HostName
from sreagent.harness.hosts.claude.fixes import choose_workflow
from sreagent.harness.hosts.rules import RulesHost
from sreagent.operations.kube import Kube
from sreagent.report.slack import slack_reply
from sreagent.report.view import IncidentView
from tests.support.cases import alert_file, quiet
from tests.support.crashes import command_process
from tests.support.hooks import hook_json, run_hook
from tests.support.monitoring import alertmanager
from tests.support.operations import DEV, states

pytestmark = pytest.mark.lab


def bad_rollout(ana, folder):
    ana.web(readinessProbe=http_probe())
    ana.lab.create(ana.namespace, service("web"))
    ana.lab.set_container(ana.namespace, "web", image=images.WEB_CRASHING)
    pod = ana.lab.wait_reason(ana.namespace, "CrashLoopBackOff")["metadata"]["name"]
    labels = {"alertname": "KubePodCrashLooping", "namespace": ana.namespace, "pod": pod}
    return alert_file(folder, **labels), labels


def diagnosed(ana, alert):
    return triage(ana.workspace, TriageRequest(str(alert), context="dev-1"), quiet).incident


def test_a_bad_rollout_goes_from_alert_to_verified_recovery_in_three_commands(ana, lab, tmp_path):
    alert, _ = bad_rollout(ana, tmp_path)

    assert lab.sreagent("triage", alert).returncode == 0
    confirmed = lab.sreagent("confirm").stdout
    assert lab.audit(ana.namespace, writes=True) == []
    approved = lab.sreagent(*shlex.split(confirmed.splitlines()[-1])[2:])

    assert f"{images.WEB_CRASHING} -> {images.WEB}" in confirmed and "dev-1 (dev)" in confirmed
    assert "removes 1 surplus pod" in confirmed and "replaces 1 pod" not in confirmed
    assert approved.returncode == 0 and "web has 1 of 1 pod ready" in approved.stdout
    assert ana.changes() == [[images.WEB]] and ana.leases() == []
    result = json.loads(lab.sreagent("show", "-o", "json").stdout)
    [listed] = json.loads(lab.sreagent("ops", "--output-format", "json").stdout)
    assert listed["state"] == "SUCCEEDED" and result["operations"] == [listed]
    assert f"{listed['id']}, SUCCEEDED" in Path(result["report"]).read_text() and not result["report_faults"]
    assert ana.workspace.audit.verify().faults == ()


def test_a_fix_by_hand_is_verified_and_the_change_is_named(ana, lab, tmp_path):
    incident = diagnosed(ana, bad_rollout(ana, tmp_path)[0])
    before = lab.sreagent("verify", incident.id)
    lab.kubectl("rollout", "undo", "deployment/web", "-n", ana.namespace)
    lab.wait_ready(ana.namespace, "web")
    after = lab.sreagent("verify", incident.id, "--wait", "--timeout", "1m")

    assert (before.returncode, after.returncode) == (1, 0), before.stdout + after.stdout
    assert f"{images.WEB_CRASHING} -> {images.WEB}" in after.stdout.partition("Changed since")[2]
    assert lab.audit(ana.namespace, writes=True) == []
    sweep = json.loads(lab.sreagent("triage", "-n", ana.namespace, "-o", "json").stdout)
    assert (sweep["verdict"], len(sweep["scope"]["past_outages"])) == ("no_fault", 1)


def test_it_says_whether_the_alert_cleared_and_one_incident_has_one_change_at_a_time(ana, tmp_path):
    alert, labels = bad_rollout(ana, tmp_path)
    with alertmanager([{"labels": labels}]) as url:
        ana.configure(f"{DEV}\nalertmanager: {url}")
        incident = diagnosed(ana, alert)
        [operation] = confirm.confirm(ana.workspace, incident, "", "", quiet).operations
        with pytest.raises(Refused, match=f"{operation.id} .* is pending for the same incident"):
            ana.propose("scale web replicas=2")

        done = ana.approve(operation)
        assert (done.state, done.alert_cleared) == (State.SUCCEEDED, False)
        assert done.next_command == f"sreagent verify {done.id}"
        [firing] = httpx2.get(f"{url}/api/v2/alerts", trust_env=False).json()
        resolved = {"labels": labels, "startsAt": firing["startsAt"], "endsAt": firing["updatedAt"]}
        httpx2.post(f"{url}/api/v2/alerts", json=[resolved], trust_env=False).raise_for_status()
        assert ana.act("verify", done).alert == "The alert has cleared."

    assert len(confirm.confirm(ana.workspace, incident, "", "", quiet).operations) == 1
    ana.lab.set_container(ana.namespace, "web", image=images.WEB_CRASHING)
    assert ana.act("verify", done).lapsed


def test_after_a_restart_that_fixes_nothing_everything_says_that_the_alert_still_fires(ana, lab):
    ana.web()
    with alertmanager([{"labels": {"alertname": "SlowCheckout", "namespace": ana.namespace}}]) as url:
        ana.configure(f"{DEV}\nalertmanager: {url}")
        incident = ana.diagnose("SlowCheckout")
        done = ana.do("restart web")
        verified, closed = lab.sreagent("verify", done.id), lab.sreagent("close")

    view = IncidentView.of(ana.workspace, ana.workspace.incidents.get(incident.id))
    screens = [verified.stdout, closed.stdout, lab.sreagent("show").stdout, lab.sreagent("ops").stdout]
    for told in (*screens, slack_reply(view), view.report.read_text()):
        assert "pods ready, alert still firing" in " ".join(told.split())
    assert (done.state, verified.returncode) == (State.SUCCEEDED, 1)
    assert "sreagent close" not in verified.stdout and incidents.report_faults(ana.workspace, "", None) == []


def test_a_models_pick_for_an_unlisted_cause_is_proposed_and_waits_for_approval(ana, lab, monkeypatch):
    ana.web()
    incident = ana.diagnose("SlowCheckout")
    pick = {"intent": "More room", "workflow": "scale", "kind": "Deployment", "name": "web"}
    monkeypatch.setattr(
        RulesHost, "draft", lambda _, run: [choose_workflow(run, pick | {"parameters": {"replicas": 2}})]
    )
    view = confirm.confirm(ana.workspace, incident, "too few workers", f"{ana.namespace}/web", quiet)

    [operation] = view.operations
    assert operation.state is State.PENDING_APPROVAL and "from 1 to 2" in operation.review.intent
    assert "A model chose" in operation.handover.doubts[-1] and lab.audit(ana.namespace, writes=True) == []


def test_a_rollout_that_was_undone_since_the_triage_is_not_rolled_back_again(ana, lab, tmp_path):
    incident = diagnosed(ana, bad_rollout(ana, tmp_path)[0])
    lab.set_container(ana.namespace, "web", image=images.WEB)
    lab.wait_ready(ana.namespace, "web")

    story = confirm.confirm(ana.workspace, incident, "", "", quiet)

    assert story.operations == () and "no longer at revision 2" in story.no_operation
    operation = ana.propose("restart web")
    incidents.close(ana.workspace, incident.id)
    with pytest.raises(Refused, match="is closed"):
        ana.approve(operation)


def test_a_diagnostics_summary_becomes_evidence_of_its_incident(ana, container):
    ana.web()
    incident = triage(
        ana.workspace, TriageRequest(None, context="dev-1", namespace=ana.namespace), quiet
    ).incident

    done = ana.do(f"process-list {ana.pod()} seconds=30")

    [kept] = [
        one for one in IncidentView.of(ana.workspace, incident).evidence.values() if one.origin == done.id
    ]
    assert kept.summary.endswith(done.outcome) and "java 200Mi" in kept.summary
    assert {one.fields["incident"] for one in ana.workspace.audit.records() if "operation" in one.fields} == {
        incident.id
    }


def test_with_no_terminal_it_shows_everything_and_asks_for_the_digest(ana, lab):
    ana.web()
    proposed = lab.sreagent(
        "propose", "scale", "deploy/web", "--replicas", 2, "-n", ana.namespace, "-o", "json"
    )
    operation = json.loads(proposed.stdout)

    asked = lab.sreagent("approve", stdin="y\n")
    hooked = run_hook("review-change.sh", hook_json("Bash", command=f"sreagent approve {operation['id']}"))

    assert asked.returncode == 2 and "replicas: 1 -> 2" in asked.stdout and "Way back" in asked.stdout
    assert asked.stderr.endswith(f"sreagent approve {operation['id']} --digest {operation['digest']}\n")
    assert hooked.returncode == 0 and "permissionDecision" not in hooked.stdout
    assert "replicas: 1 -> 2" in json.loads(hooked.stdout)["systemMessage"]
    assert lab.audit(ana.namespace, writes=True) == []


@pytest.mark.parametrize(("typed", "status", "changes"), [(b"\n", 1, []), (b"y\n", 0, [[2]])])
def test_on_a_terminal_it_asks_and_the_default_is_no(ana, lab, typed, status, changes):
    ana.web()
    ana.propose("scale web replicas=2")
    keyboard, terminal = pty.openpty()
    os.write(keyboard, typed)

    with command_process(
        "never", "never", ["approve"], ana.environment, lab, os.ttyname(terminal)
    ) as process:
        assert (process.wait(), ana.changes()) == (status, changes)

    assert b"Run it on dev-1 (dev)?" in os.read(keyboard, 65536)
    os.close(keyboard)
    os.close(terminal)


def test_on_production_the_person_runs_the_command_unless_the_workflow_is_admitted(ana, lab):
    ana.web()
    approved = ana.approve(ana.propose("scale web replicas=2", "prod-1"))
    assert approved.state is State.APPROVED and lab.audit(ana.namespace, writes=True) == []
    with pytest.raises(Refused, match="has not been changed yet"):
        ana.act("verify", approved)

    [command] = approved.review.commands
    subprocess.run(command, shell=True, env=lab.env, check=True)
    with pytest.raises(Refused, match="already made this change"):
        ana.approve(approved)
    done = operations.verify(ana.workspace, "")
    assert done.by_hand and states(done) == [
        "PENDING_APPROVAL",
        "APPROVED",
        "EXECUTING",
        "VERIFYING",
        "SUCCEEDED",
    ]

    ana.configure("clusters: {prod-1: {env: prod, workflows: [scale]}}")
    assert ana.approve(ana.propose("scale web replicas=1", "prod-1")).state is State.SUCCEEDED
    ana.configure("clusters: {dev-1: {env: dev, server: 'https://elsewhere.example', workflows: [scale]}}")
    assert ana.approve(ana.propose("scale web replicas=3")).state is State.APPROVED
    assert ana.changes() == [[2], [1]]


def test_someone_elses_change_is_not_verified_as_this_one(ana, lab):
    ana.web()
    operation = ana.propose("set-resources web cpu-limit=1", "reader")
    assert f"reader may not patch deployments.apps in {ana.namespace}. Name" in operation.review.advice[1]
    lab.kubectl("-n", ana.namespace, "scale", "deployment/web", "--replicas=2")

    with pytest.raises(Refused, match=r"has not been made: .* \(last by kubectl\)"):
        ana.act("verify", operation)
    assert ana.now(operation).state is State.PENDING_APPROVAL


def test_a_context_that_has_moved_tells_nothing_about_the_former_cluster(ana, lab, monkeypatch):
    ana.web()
    operation = ana.propose(f"delete-pod {ana.pod()}")
    lab.api.delete("deployments", "web", ana.namespace)
    lab.wait(lambda: not lab.pods(ana.namespace))
    here = Kube.open
    monkeypatch.setattr(Kube, "open", lambda *given: replace(here(*given), server="https://other.example"))

    with pytest.raises(Refused, match="there is no Pod"):
        ana.approve(operation)
    with pytest.raises(Refused, match=r"now leads to https://other\.example"):
        ana.act("verify", operation)


def test_a_model_reviews_a_change_once_and_sees_no_secret(ana, monkeypatch):
    asked = []
    monkeypatch.setattr(
        "sreagent.harness.hosts.claude.reviews.ask_once",
        lambda _workspace, _system, material, _budget: asked.append(material) or "OBJECTION: too soon",
    )
    ana.web(env=[{"name": "DB_PASSWORD", "value": "first-hunter2"}])
    ana.lab.set_container(ana.namespace, "web", env=[{"name": "DB_PASSWORD", "value": "second-hunter2"}])
    ana.lab.wait_ready(ana.namespace, "web")
    ana.workspace = replace(ana.workspace, config=replace(ana.workspace.config, host=HostName.CLAUDE))
    operation = ana.propose("rollback web")

    shown = [ana.act("preview", operation) for _ in range(2)]

    assert len(asked) == 1 and all("A second model objects: too soon" in one.objections for one in shown)
    assert "DB_PASSWORD" in asked[0] and "hunter2" not in f"{asked} {shown}"
    assert ana.approve(operation).state is State.SUCCEEDED and ana.changes() == [["first-hunter2"]]
    assert not any(b"hunter2" in path.read_bytes() for path in ana.home.rglob("*") if path.is_file())
