"""The kept connection: the real kubectl before a loopback API server that fails on cue."""

import json
import os
import signal
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path

import pytest

from lab.programs import wait_for
from sreagent.config import Config
from sreagent.contracts.reading import Completeness
from sreagent.sources import api_server
from sreagent.sources.api_server import ApiServer
from sreagent.sources.kubectl import Kubectl
from sreagent.sources.live import LiveSource
from tests.support.cli import run
from tests.support.fake_services import Reply, serving
from tests.support.kubeconfigs import use_kubeconfig
from tests.support.stand_in_cluster import StandInCluster, refusal

PODS = "/api/v1/namespaces/shop/pods"


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(api_server, "RETRY_SECONDS", (0.01, 0.01, 0.01))


@pytest.fixture
def cluster(tmp_path, monkeypatch):
    """`failures` maps a path to the replies that it gives before its real one."""

    @contextmanager
    def start(failures=None, prefix="", namespaces=("shop",), workloads=2, **options):
        stand_in = StandInCluster.of(namespaces, workloads, replicas=1, **options)

        def answer(request):
            if not request.path.startswith(prefix):
                return Reply("not a cluster", 404)
            request.path = request.path.removeprefix(prefix)
            waiting = (failures or {}).get(request.path)
            return waiting.pop(0) if waiting else stand_in(request)

        with serving(answer) as server:
            use_kubeconfig(tmp_path, monkeypatch, {"here": server.url + prefix}, "here")
            yield server

    return start


def asked(server, path):
    return sum(request.path == path for request in server.requests)


@pytest.mark.parametrize("path", [PODS, "/apis"])
@pytest.mark.parametrize(
    "failure",
    [
        refusal(503, "the server is currently unable to handle the request"),
        refusal(500, "etcdserver: leader changed"),
        refusal(429, "Too many requests, please try again later."),
        Reply("<html>Bad Gateway</html>", 502),
    ],
    ids=["503", "leader changed", "429", "load balancer"],
)
def test_a_passing_failure_costs_nothing(cluster, path, failure):
    with cluster({path: [failure] * 3}) as server:
        listed = LiveSource(Config(), "here").objects("pods", "shop")
    assert (len(listed.value), listed.completeness, asked(server, path)) == (2, Completeness.COMPLETE, 4)


def test_an_answer_that_breaks_off_is_asked_for_again(cluster):
    with cluster({PODS: [Reply('{"items": [', headers={"Content-Length": "999"})]}):
        assert len(LiveSource(Config(), "here").objects("pods", "shop").value) == 2


def test_a_lasting_failure_is_one_gap(cluster):
    with cluster({PODS: [refusal(503, "unable to handle the request")] * 9}) as server:
        source = LiveSource(Config(), "here")
        assert source.objects("pods", "shop").reason == "unable to handle the request"
        assert len(source.objects("deployments", "shop").value) == 2
    assert asked(server, PODS) == 4


def test_a_429_holds_back_every_thread(cluster, monkeypatch):
    pauses, busy = [], refusal(429, "Too many requests")
    busy.headers["Retry-After"] = "2"
    monkeypatch.setattr(api_server._RateLimiter, "pause", lambda _, seconds: pauses.append(seconds))
    with cluster({PODS: [busy]}):
        assert len(LiveSource(Config(), "here").objects("pods", "shop").value) == 2
    assert pauses == [2]


def test_resume_reads_again_what_failed(cluster):
    failures = {PODS: [refusal(503, "unable to handle the request")] * 99}
    with cluster(failures):
        first = json.loads(run("triage", "app0 is down", "-n", "shop", "-o", "json", status=3))
        failures.clear()
        second = json.loads(run("resume", first["incident"], "-o", "json"))
    assert first["verdict"] == "unknown" and "unable to handle" in str(first["gaps"])
    assert second["candidates"][0]["cause"] == "oom-killed" and "unable to handle" not in str(second["gaps"])


@pytest.mark.parametrize("aggregated", [True, False])
def test_kinds_are_discovered_once(cluster, aggregated):
    with cluster(aggregated=aggregated, custom_kinds=3) as server, ThreadPoolExecutor(8) as pool:
        source = LiveSource(Config(), "here")
        listed = pool.map(source.objects, ["pods", "deployments"] * 4, ["shop"] * 8)
        assert [len(one.value) for one in listed] == [2] * 8
        assert len(source.custom_kinds("shop").value) == 3
    assert (asked(server, "/apis"), asked(server, "/apis/apps/v1")) == (1, 0 if aggregated else 1)


@pytest.mark.parametrize("alert", ["app0 keeps restarting", "KubePodCrashLooping pod=app0-5d4f8c-00000"])
def test_a_named_alert_lists_no_large_clusters_pods(cluster, alert):
    with cluster(namespaces=["shop", *(f"team{n}" for n in range(200))]) as server:
        *events, result = map(json.loads, run("triage", alert, "-o", "stream-json").splitlines())
    assert (result["outcome"], result["candidates"][0]["cause"]) == ("success", "oom-killed")
    assert asked(server, "/api/v1/pods") == 0
    [listing] = [request for request in server.requests if request.path == "/apis/apps/v1/deployments"]
    assert "PartialObjectMetadataList" in listing.headers["Accept"]
    kinds = [event["event"] for event in events]
    assert kinds.count("finding") == 1 and kinds.index("finding") < kinds.index("check")


@pytest.mark.parametrize(("alert", "outcome"), [("app0 is down", "success"), ("the shop is down", "partial")])
def test_unread_logs_off_the_alerts_path_leave_a_triage_complete(cluster, alert, outcome):
    with cluster(workloads=90):
        result = json.loads(run("triage", alert, "-n", "shop", "-o", "json"))
    assert result["outcome"] == outcome and "only 80 pods are read" in str(result["gaps"])


def test_a_server_behind_a_gateways_path(cluster):
    with cluster(prefix="/k8s/clusters/c-1") as server:
        assert len(LiveSource(Config(), "here").objects("pods", "shop").value) == 2
    assert {request.headers["Host"] for request in server.requests} == {server.url.removeprefix("http://")}


def test_the_proxy_is_private_and_only_reads(cluster):
    def status(method, path):
        connection = HTTPConnection("localhost")
        connection.sock = proxy.connect(10)
        connection.request(method, path)
        with connection.getresponse() as response:
            return response.status

    with cluster() as server:
        proxy = ApiServer(Kubectl("here")).connect()
        server.requests.clear()
        assert stat.S_IMODE(Path(proxy.socket_path).parent.stat().st_mode) == 0o700
        assert {status(method, PODS) for method in ("POST", "PUT", "PATCH", "DELETE")} == {403}
        ways_in = (f"{PODS}/web/exec", f"{PODS}/web/portforward", "/api/v1/nodes/a/proxy/exec/shop/web/web")
        assert {status("GET", path) for path in ways_in} == {403}
        assert server.requests == [] and status("GET", PODS) == 200
    proxy.close()
    assert not Path(proxy.socket_path).parent.exists()


def test_the_proxy_dies_with_us(cluster):
    script = (
        "from sreagent.sources.api_server import ApiServer, Kubectl\n"
        "proxy = ApiServer(Kubectl('here')).connect()\n"
        "print(proxy.socket_path, flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with cluster(), subprocess.Popen([sys.executable, "-c", script], **pipes) as owner:
        path = owner.stdout.readline().strip()

        def running():
            return path in subprocess.run(["ps", "-Awwo", "args"], capture_output=True, text=True).stdout

        assert running()
        os.kill(owner.pid, signal.SIGKILL)
        wait_for(lambda: not running(), "kubectl to end")
    assert not Path(path).parent.exists()
