"""Faults injected into the real control plane, and diagnosed by the real command."""

import json
from pathlib import Path

import pytest

from lab import images
from lab.manifests import deployment, http_probe, service

pytestmark = pytest.mark.lab


def page(folder, name, **labels):
    path = folder / "alert.json"
    alert = {"status": "firing", "labels": {"alertname": name, **labels}}
    path.write_text(json.dumps({"version": "4", "status": "firing", "alerts": [alert]}))
    return path


def triage(lab, *arguments):
    done = lab.sreagent("triage", *arguments, "--output-format", "json")
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads(done.stdout)


def diagnosis(result):
    first = result["candidates"][0]
    return result["verdict"], first["cause"], first["object"]["name"]


@pytest.mark.parametrize(
    ("fields", "reason", "cause"),
    [
        ({"image": images.WEB_UNRESOLVABLE}, "ImagePullBackOff", "image-registry-unresolvable"),
        ({"pod": {"nodeSelector": {"pool": "gpu"}}}, "Unschedulable", "node-selector-unmatched"),
    ],
)
def test_a_fault_is_found_beside_a_healthy_workload_and_nothing_is_written(
    lab, tmp_path, fields, reason, cause
):
    namespace = lab.namespace()
    lab.create(namespace, deployment("web"), service("web"), deployment("api", **fields), service("api"))
    lab.wait_ready(namespace, "web")
    pod = lab.wait_reason(namespace, reason, "api")["metadata"]["name"]
    alert = page(tmp_path, "KubePodNotReady", namespace=namespace, pod=pod)

    result = triage(lab, alert, "--context", "dev-1")

    assert diagnosis(result) == ("fault", cause, "api")
    assert lab.audit(namespace)
    assert lab.audit(namespace, writes=True) == []


def test_a_bad_rollout_is_diagnosed_with_the_line_from_the_crashed_container(lab, tmp_path):
    namespace = lab.namespace()
    lab.create(namespace, deployment("web", readinessProbe=http_probe()), service("web"))
    lab.wait_ready(namespace, "web")
    lab.set_container(namespace, "web", image=images.WEB_CRASHING)
    pod = lab.wait_reason(namespace, "CrashLoopBackOff")["metadata"]["name"]

    result = triage(
        lab, page(tmp_path, "KubePodCrashLooping", namespace=namespace, pod=pod), "--context", "reader"
    )

    assert diagnosis(result) == ("fault", "bad-rollout", "web")
    assert "assignment to entry in nil map" in Path(result["report"]).read_text()


def test_a_user_confined_to_one_namespace_gets_the_cause_and_the_gaps(lab, tmp_path):
    namespace = lab.namespace(confined=True)
    lab.create(namespace, deployment("web", images.WEB_HUNGRY))
    lab.wait_reason(namespace, "OOMKilled")
    alert = page(tmp_path, "KubeDeploymentReplicasMismatch", namespace=namespace, deployment="web")

    result = triage(lab, alert, "--context", "confined")

    assert diagnosis(result) == ("fault", "oom-killed", "web")
    assert [gap for gap in result["gaps"] if "nodes" in gap and "forbidden" in gap.lower()]


def test_a_snapshot_gives_the_live_verdict_after_the_fault_is_gone(lab, tmp_path):
    namespace = lab.namespace()
    lab.create(namespace, deployment("web", envFrom=[{"secretRef": {"name": "keys"}}]))
    lab.wait_reason(namespace, "CreateContainerConfigError")
    live = triage(lab, page(tmp_path, "SomethingIsWrong", namespace=namespace), "--context", "prod-1")
    recorded = lab.sreagent("snapshot", tmp_path / "case", "--incident", live["incident"])
    assert recorded.returncode == 0, recorded.stderr
    lab.api.delete("deployments", "web", namespace)
    requests = len(lab.audit())

    replay = triage(lab, tmp_path / "case")

    assert diagnosis(replay) == diagnosis(live) == ("fault", "secret-missing", "web")
    assert replay["candidates"][0]["confidence"] == live["candidates"][0]["confidence"]
    assert len(lab.audit()) == requests
