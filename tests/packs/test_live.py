"""A real API server and a real Prometheus. Loki is a stand-in."""

import json
from datetime import timedelta

import pytest

from lab import images
from lab.manifests import deployment, service
from sreagent.contracts.clock import utc_now
from sreagent.contracts.target import Window
from sreagent.policy.identity import system_identity
from tests.support.cases import alert_file
from tests.support.fake_services import FakeLoki, serving
from tests.support.monitoring import prometheus, series
from tests.support.packs import CAUSE, SELECTOR, USAGE, install, starter

pytestmark = pytest.mark.lab

TIMEOUTS = "queries/pool-timeouts.yaml"


def answer(lab, *arguments):
    done = lab.sreagent(*arguments, "-o", "json")
    assert done.stdout, done.stderr
    return json.loads(done.stdout)


def test_a_packs_queries_run_live_and_replay_from_the_recording(lab, workspace, tmp_path):
    namespace, now = lab.namespace(), utc_now()
    lab.create(namespace, deployment("checkout"), service("checkout"))
    lab.wait_ready(namespace, "checkout")
    logql = "logql: '{namespace=$namespace} |= \"gave up\"'"
    edits = [
        (USAGE, SELECTOR, f"max(avg_over_time({SELECTOR}[2m]))"),
        (TIMEOUTS, "log_pattern: no free connection * gave up", logql),
        ("package.yaml", "k8s.logs", "logs.search"),
        ("package.yaml", "seconds: 10", "seconds: 30"),
    ]
    install(workspace, starter(*edits, namespace=namespace))
    history = [series("db_pool_usage_ratio", 0.97, namespace=namespace, service="checkout")]
    lines = [(int(now.timestamp() - ago) * 10**9, {"namespace": namespace}, "gave up") for ago in (9, 8, 7)]
    alert = alert_file(tmp_path, alertname="CheckoutErrorsHigh", namespace=namespace, service="checkout")
    with (
        prometheus(history, Window(now - timedelta(minutes=20), now)) as url,
        serving(FakeLoki(lines)) as loki,
    ):
        (workspace.home / "config.yaml").write_text(f"prometheus: {url}\nloki: {loki.url}")
        live = answer(lab, "triage", alert, "--context", "dev-1")
    assert lab.sreagent("snapshot", tmp_path / "recorded").returncode == 0

    for result in (live, answer(lab, "triage", tmp_path / "recorded")):
        assert (result["candidates"][0]["cause"], result["candidates"][0]["confidence"]) == (CAUSE, "high")
        assert {"checkout/pool-usage", "checkout/pool-timeouts"} <= {
            one["source"] for one in result["evidence"]
        }


def test_another_teams_namespace_is_read_only_as_its_owner(lab, workspace, tmp_path):
    ours, theirs = lab.namespace(), lab.namespace(confined=True)
    lab.create(theirs, deployment("ledger", image=images.WEB_UNRESOLVABLE), service("ledger"))
    address = [{"name": "LEDGER_ADDR", "value": f"ledger.{theirs}.svc:8080"}]
    lab.create(ours, deployment("web", image=images.WEB_CRASHING, env=address))
    lab.wait_reason(theirs, "ImagePullBackOff")
    pod = lab.wait_reason(ours, "CrashLoopBackOff")["metadata"]["name"]

    owner = {"approvers": [system_identity()], "share_summaries": True, "identities": {"dev-1": "confined"}}
    apps = {
        "web": {"namespaces": [ours], "depends_on": ["ledger"]},
        "ledger": {"namespaces": [theirs], **owner},
    }
    (workspace.home / "catalog.yaml").write_text(json.dumps({"apps": apps}))
    install(workspace, starter(app="ledger", namespace=theirs))

    def readers():
        return {event["user"]["username"] for event in lab.audit(theirs)}

    alert = alert_file(tmp_path, alertname="KubePodCrashLooping", namespace=ours, pod=pod)
    closed = answer(lab, "triage", alert, "--context", "dev-1")
    assert (closed["outcome"], readers()) == ("insufficient_evidence", set())

    for command in (["summary", theirs], ["add", theirs, "--reason", "web is down"]):
        first = answer(lab, "grant", *command)["candidates"][0]
        assert (first["cause"], first["namespace"]) == ("image-registry-unresolvable", theirs)
        assert readers() == {"confined"}
    assert any(one.fields.get("by") == "pack:ledger@0.1.0" for one in workspace.audit.records())
