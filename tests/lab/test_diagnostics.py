"""The diagnostics, through a real `kubectl exec` into a real JVM's container."""

import json

import pytest

from lab.manifests import deployment

pytestmark = pytest.mark.lab

DEADLOCK = """
class Stuck {
    static java.util.concurrent.Phaser both = new java.util.concurrent.Phaser(2);
    static Thread take(Object first, Object second) {
        return new Thread(() -> {
            synchronized (first) { both.arriveAndAwaitAdvance(); synchronized (second) {} }
        });
    }
    public static void main(String[] arguments) throws InterruptedException {
        Thread one = take("a", "b"), other = take("b", "a");
        one.start(); other.start();
        while (one.getState() != Thread.State.BLOCKED || other.getState() != Thread.State.BLOCKED
            || both.getPhase() == 0) Thread.sleep(20);
        System.out.println("started");
    }
}
"""


@pytest.fixture(scope="module")
def jvm(node):
    namespace = node.namespace()
    command = ["sh", "-c", 'echo "$0" >/tmp/Stuck.java; java /tmp/Stuck.java', DEADLOCK]
    node.create(namespace, deployment("stuck", "eclipse-temurin:17", memory="256Mi", command=command))
    node.wait_ready(namespace, "stuck")
    node.wait(lambda: "started" in node.kubectl("logs", "-n", namespace, "deploy/stuck"), "the JVM")
    [pod] = node.pods(namespace)
    # The lab has no metrics-server, so the thread dump waits for the kubelet's first figures.
    summary = f"/api/v1/nodes/{pod['spec']['nodeName']}/proxy/stats/summary"

    def is_measured():
        pods = json.loads(node.kubectl("get", "--raw", summary))["pods"]
        ours = (one for one in pods if one["podRef"]["uid"] == pod["metadata"]["uid"])
        return any(
            "workingSetBytes" in c.get("memory", {}) for one in ours for c in one.get("containers") or []
        )

    node.wait(is_measured, "the kubelet's figures")
    pid = node.kubectl("exec", "-n", namespace, "deploy/stuck", "--", "pgrep", "-x", "java").strip()
    return namespace, pod["metadata"]["name"], pid


@pytest.mark.parametrize(
    ("line", "summary", "raw"),
    [
        ("process-list", "Largest: java ", "COMMAND"),
        ("thread-dump pid={pid}", "The JVM reports a deadlock", "Stuck.java"),
        ("read-file path=/etc/resolv.conf", "nameserver 10.244.0.1", "svc.cluster.local"),
    ],
)
def test_a_diagnostic_gives_a_summary_and_keeps_the_output_sealed(node, jvm, home, line, summary, raw):
    namespace, pod, pid = jvm
    (home / "config.yaml").write_text("clusters: {dev-1: {env: dev}}")
    workflow, *parameters = line.format(pid=pid).split()

    node.sreagent("propose", workflow, pod, "seconds=30", *parameters, "--context", "dev-1", "-n", namespace)
    [proposed] = json.loads(node.sreagent("ops", "-o", "json").stdout)
    done = node.sreagent("approve", "--digest", proposed["digest"])

    assert done.returncode == 0, done.stdout + done.stderr
    assert summary in " ".join(done.stdout.split()) and raw not in done.stdout
    assert raw in node.sreagent("unseal", proposed["id"]).stdout
