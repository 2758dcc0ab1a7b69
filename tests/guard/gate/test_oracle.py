"""A real API server checks the gate: what it passes as a read writes nothing and shows no Secret."""

import base64
import json
import random
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
import yaml

from lab.manifests import deployment
from sreagent.guard.gate import Kind
from tests.support.gate import commands

pytestmark = pytest.mark.lab

PLANTED = "planted-in-a-secret"
SPELLINGS = (PLANTED, base64.b64encode(PLANTED.encode()).decode())

# Combined at random, so that the gate and not the author decides which of them are reads.
VERBS = [
    "get %s",
    "describe %s",
    "delete %s --wait=false",
    "label %s a=b",
    "annotate %s a=b",
    'patch %s -p \'{"metadata":{"labels":{"a":"c"}}}\'',
    "scale --replicas=3 %s",
    "set env %s A=b",
    "rollout undo %s",
    "rollout restart %s",
    "wait --for=create --timeout=1s %s",
    "apply view-last-applied %s",
    "apply %s",
]
TARGETS = [
    "deploy/web",
    "deploy web",
    "cm web",
    "cm -l app",
    "secret db",
    "Secrets.v1./db",
    "cm,secrets",
    "cm, secrets",
    "cm ,secrets",
    "cm/web secret/db",
    "cm web secret/db",
    "'' secrets",
    "'cm secrets'",
    "-f secret.yaml",
    "-f manifests/web.yaml",
]
OPTIONS = [
    *("--dry-run=client", "--dry-run=server") * 3,
    *("--dry-run=none", "--dry-run=false", "--dry-run", "--help", "--help=false", "-hh"),
    *("-o yaml", "-ojson", "-o=yaml", "-v=6", "-l", "--request-timeout", "--", "--context=dev-1"),
]


def generated(count):
    chance = random.Random(1)
    for _ in range(count):
        words = (chance.choice(VERBS) % chance.choice(TARGETS)).split(" ")
        for option in chance.sample(OPTIONS, chance.randint(0, 3)):
            words.insert(chance.choice([0, 1, len(words), len(words), len(words)]), option)
        yield " ".join(["kubectl", *words])


def listed():
    endless = re.compile(r" -w\b|logs -f|watch|while true|until|sleep|rollout status|\brg\b|\byq\b")
    return [command for command in commands("reads") if "kubectl" in command and not endless.search(command)]


@pytest.fixture
def namespace(lab):
    name = lab.namespace()
    lab.create(name, deployment("web"))
    secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "db"}, "stringData": {"a": PLANTED}}
    settings = {
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "metadata": {"name": "web", "labels": {"app": "web"}},
    }
    lab.apply(name, secret, settings)
    lab.wait_ready(name, "web")
    lab.kubectl("-n", name, "set", "env", "deploy/web", "--from=secret/db")
    lab.wait_ready(name, "web")
    return name


def test_passed_reads_write_nothing_and_show_no_secret(lab, namespace, rule, project, tmp_path):
    kubeconfig = yaml.safe_load(lab.kubeconfig.read_text())
    for context in kubeconfig["contexts"]:
        context["context"]["namespace"] = namespace
    (tmp_path / "clusters").write_text(yaml.safe_dump(kubeconfig))
    environment = lab.env | {"KUBECONFIG": str(tmp_path / "clusters")}

    def run(command):
        argv = ["bash", "-c", command]
        return subprocess.run(argv, cwd=project, env=environment, input=b"", capture_output=True, timeout=60)

    candidates = [command.replace("shop", namespace) for command in (*listed(), *generated(500))]
    passed = [command for command in dict.fromkeys(candidates) if rule(command).kind is Kind.READ]
    events, writes = len(lab.audit()), len(lab.audit(writes=True))
    with ThreadPoolExecutor(2) as pool:
        results = dict(zip(passed, pool.map(run, passed), strict=True))

    assert [
        command for command, result in results.items() if shows_secret(result.stdout + result.stderr)
    ] == []
    assert lab.audit(writes=True)[writes:] == []
    assert not shows_secret(json.dumps(lab.audit()[events:]).encode())

    # The commands did reach the server, some of them as dry runs, and both detectors can fire.
    assert sum(result.returncode == 0 for result in results.values()) > 100
    assert {"get", "list", "create", "patch", "delete"} <= {event["verb"] for event in lab.audit()[events:]}
    assert shows_secret(lab.kubectl("-n", namespace, "get", "secret", "db", "-o", "yaml").encode())
    subprocess.run(["kubectl", "label", "cm", "web", "a=b"], env=environment, check=True, capture_output=True)
    assert len(lab.audit(writes=True)) == writes + 1


def shows_secret(output):
    return any(spelling.encode() in output for spelling in SPELLINGS)
