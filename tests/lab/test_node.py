"""The real node runs containers, and keeps them to itself."""

import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from lab.manifests import deployment, http_probe, service
from lab.node.cluster import require_node
from lab.node.sandbox import own_cgroups
from lab.programs import CHECKOUT, wait_for
from tests.support.lab import require

pytestmark = pytest.mark.lab

MACHINE_WIDE = ("vm/overcommit_memory", "kernel/panic", "kernel/panic_on_oops", "net/ipv4/ip_forward")


def test_a_pod_reaches_a_service_by_name_and_the_node_has_no_route_out(node):
    namespace = node.namespace()
    web = deployment("web", "nginx:1.27", port=80, readinessProbe=http_probe(80, "/", periodSeconds=1))
    node.create(namespace, web, service("web", 80))
    node.wait_ready(namespace, "web")

    curl = ("curl", "--silent", "--retry", "5", "--retry-all-errors", "http://web")
    assert "Welcome to nginx" in node.kubectl("exec", "-n", namespace, "deploy/web", "--", *curl)
    routes = json.loads(node.sandbox.run("ip", "-json", "route"))
    assert {route["dst"] for route in routes} == {"10.96.0.0/16", "10.244.0.0/24"}


def test_the_kernel_enforces_a_memory_limit_and_an_unknown_image_is_not_found(node):
    namespace = node.namespace()
    hungry = deployment("hungry", "python:3.11", memory="32Mi", command=["python3", "-c", "b'x' * 10**8"])
    node.create(namespace, hungry, deployment("absent", "nginx:no-such-tag"))

    assert node.wait_reason(namespace, "OOMKilled")["metadata"]["labels"]["app"] == "hungry"
    failed = ("get", "events", "-n", namespace, "--field-selector=reason=Failed")
    assert node.wait(lambda: re.search("no-such-tag.*not found", node.kubectl(*failed)), "the failed pull")


def test_a_node_whose_owner_is_killed_leaves_the_machine_as_it_was():
    require(require_node)

    def machine():
        settings = [Path("/proc/sys", name).read_text() for name in MACHINE_WIDE]
        folders = [Path(name).exists() for name in ("/var/lib/kubelet", "/var/lib/cni", "/run/containerd")]
        return settings, folders, sorted(Path("/sys/class/net").iterdir())

    script = (
        "import time; from lab.node.cluster import Node; from lab.manifests import deployment;"
        "node = Node().__enter__(); space = node.namespace();"
        "node.create(space, deployment('web', 'nginx:1.27')); node.wait_ready(space, 'web');"
        "print(node.plane.folder, flush=True); time.sleep(60)"
    )
    before = machine()
    with subprocess.Popen([sys.executable, "-c", script], cwd=CHECKOUT, stdout=subprocess.PIPE) as owner:
        folder = Path(owner.stdout.readline().decode().strip())
        # A cgroup can be removed only once its last process has ended.
        leftovers = [folder, *(parent / folder.name for parent in own_cgroups().values())]
        assert all(path.is_dir() for path in leftovers)
        os.kill(owner.pid, signal.SIGKILL)

    assert wait_for(lambda: not any(path.exists() for path in leftovers))
    assert machine() == before


def test_a_statefulset_that_stays_broken_after_its_rollback_is_diagnosed(node):
    namespace = node.namespace()
    queue = deployment("queue", "nginx:1.27", port=80) | {"kind": "StatefulSet"}
    queue["spec"].pop("strategy", None)
    node.create(namespace, queue)
    node.kubectl("-n", namespace, "rollout", "status", "statefulset/queue", "--timeout=60s")
    node.kubectl("-n", namespace, "set", "image", "statefulset/queue", "*=nginx:no-such-tag")
    node.wait_reason(namespace, "ErrImagePull")
    node.kubectl("-n", namespace, "rollout", "undo", "statefulset/queue")
    node.wait_observed(namespace, "queue", "statefulsets")

    screen = node.sreagent("triage", "queue is still down", "--context", "dev-1", "-n", namespace).stdout
    assert f"statefulset-rollout-stuck on {namespace}/queue" in screen and "queue was rolled back" in screen
