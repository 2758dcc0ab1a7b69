import pytest

from sreagent.analysis.kube.ports import logged_ports
from tests.support.diagnosis import diagnose
from tests.support.objects import app, container, crashing, event, exited, pod_name, running, service

POD = pod_name("web")
REFUSED = "dial tcp 10.1.0.4:{}: connect: connection refused"
NO_GRPC = 'timeout: failed to connect service "10.1.0.4:8080" within 1s: context deadline exceeded'
UNREADY = running(ready=False, age=300)
KILLED = crashing(137, ran=30)


def http(port=8080, scheme="HTTP", **timing):
    return {"httpGet": {"path": "/", "port": port, "scheme": scheme}, **timing}


def grpc(port=8080):
    return {"grpc": {"port": port}}


def probed(status, kind, failure, *more, logs=None, **fields):
    events = [event(POD, "Unhealthy", f"{kind.capitalize()} probe failed: {failure}")] if failure else []
    if kind != "readiness" and failure:
        events.append(event(POD, "Killing", f"Container app failed {kind} probe, will be restarted"))
    return diagnose(*app("web", status, containers=[container(**fields)]), *events, *more, logs=logs)


@pytest.mark.parametrize(
    ("fields", "logs", "confidence"),
    [
        ({"readinessProbe": http(8081), "livenessProbe": http()}, None, "high"),
        (
            {"readinessProbe": {"tcpSocket": {"port": 8081}}},
            {POD: "Now listening on: http://[::]:8080\n"},
            "high",
        ),
        ({"readinessProbe": grpc(8081)}, None, "medium"),
    ],
)
def test_readiness_on_a_port_that_is_not_served(fields, logs, confidence):
    found = probed(UNREADY, "readiness", REFUSED.format(8081), logs=logs, **fields)
    assert found.top == ("readiness-probe-wrong-port", "web", confidence)
    assert (found.finding.facts["port"], found.finding.facts["wanted"]) == ("8081", "8080")


def test_a_port_name_that_is_not_declared():
    found = probed(UNREADY, "readiness", "", readinessProbe=http("web"))
    assert found.top == ("readiness-probe-wrong-port", "web", "high")


def test_a_declaration_that_shares_the_mistake():
    fields = {"port": 8081, "readinessProbe": http(8081), "env": [{"name": "PORT", "value": "8080"}]}
    found = probed(UNREADY, "readiness", REFUSED.format(8081), logs={POD: "listening on :8080\n"}, **fields)
    assert found.causes == ["readiness-probe-wrong-port"]


def test_an_undeclared_port_that_answers_is_not_wrong():
    found = probed(UNREADY, "readiness", "HTTP probe failed with statuscode: 503", readinessProbe=http(8081))
    assert found.causes == ["readiness-probe-failing"]


@pytest.mark.parametrize("kind", ["liveness", "startup"])
def test_a_killing_probe_on_the_wrong_port(kind):
    found = probed(KILLED, kind, REFUSED.format(9090), readinessProbe=http(), **{f"{kind}Probe": http(9090)})
    assert found.causes == ["liveness-probe-wrong-port"]
    assert f"its {kind} probe aims at port 9090" in found.finding.summary


@pytest.mark.parametrize(
    ("probe", "other", "failure"),
    [
        (http(), None, 'malformed HTTP response "\\x00\\x00"'),
        (http(scheme="HTTPS"), None, "http: server gave HTTP response to HTTPS client"),
        (grpc(), http(), NO_GRPC),
        (http(), grpc(), "HTTP probe failed with statuscode: 415"),
    ],
)
@pytest.mark.parametrize(
    ("kind", "other_kind", "status"), [("liveness", "readiness", KILLED), ("readiness", "liveness", UNREADY)]
)
def test_the_wrong_protocol(probe, other, failure, kind, other_kind, status):
    found = probed(status, kind, failure, **{f"{kind}Probe": probe, f"{other_kind}Probe": other})
    assert found.top == (f"{kind}-probe-wrong-protocol", "web", "high")


def test_a_ports_name_tells_what_it_speaks():
    front = service("web", {"name": "tcp-redis", "port": 8080})
    found = probed(KILLED, "liveness", 'Get "http://10.1.0.4:8080/": EOF', front, livenessProbe=http())
    assert found.top == ("liveness-probe-wrong-protocol", "web", "medium")


@pytest.mark.parametrize(
    ("timing", "ran", "top"),
    [
        (
            {"initialDelaySeconds": 2, "periodSeconds": 2, "failureThreshold": 1},
            5,
            ("liveness-probe-too-early", "web", "high"),
        ),
        ({"initialDelaySeconds": 10}, 40, ("liveness-probe-too-early", "web", "medium")),
        ({"initialDelaySeconds": 10}, 1200, ("liveness-probe-failing", "web", "low")),
        ({"initialDelaySeconds": 300}, 330, ("liveness-probe-failing", "web", "low")),
    ],
    ids=["hasty", "short", "ran well first", "generous"],
)
def test_too_early(timing, ran, top):
    assert (
        probed(crashing(143, ran=ran), "liveness", REFUSED.format(8080), livenessProbe=http(**timing)).top
        == top
    )


def test_a_process_that_dies_before_the_probe_acts_is_a_crash():
    logs = {(POD, "previous"): "FATAL bad flag\n"}
    found = probed(crashing(1, ran=3), "liveness", REFUSED.format(8081), logs=logs, livenessProbe=http(8081))
    assert found.causes == ["container-crashing"]


@pytest.mark.parametrize(
    "status",
    [
        running(),
        running(ready=False, age=25),
        running(age=500, restarts=1, last=exited(137, age=500, ran=30)),
    ],
)
def test_probe_failures_during_a_start_mean_nothing(status):
    found = probed(
        status, "readiness", REFUSED.format(8081), readinessProbe=http(8081), livenessProbe=http(8081)
    )
    assert found.causes == []


@pytest.mark.parametrize(
    ("line", "ports"),
    [
        ("12:30:45 Tomcat started on port(s): 8443 (https)", {8443}),
        ('starting to listen on tcp: "[::]:5050"', {5050}),
        ("Uvicorn running on http://0.0.0.0:8000 (Press CTRL+C to quit)", {8000}),
        ("Server started, listening on 9555", {9555}),
        ("job started at 12:30:45", set()),
        ("connected to db:5432", set()),
    ],
)
def test_listening_lines(line, ports):
    assert set(logged_ports([line])) == ports


@pytest.mark.parametrize(
    ("failure", "causes"),
    [(REFUSED.format(8081), ["liveness-probe-wrong-port"]), ("HTTP probe failed with statuscode: 500", [])],
)
def test_a_pod_that_is_ready_again_after_its_first_kill(failure, causes):
    status = running(age=15, restarts=1, last=exited(137, age=16, ran=60))
    assert (
        probed(status, "liveness", failure, livenessProbe=http(8081), readinessProbe=http()).causes == causes
    )


def test_a_wrong_readiness_port_is_not_hidden_by_restarts():
    status = running(ready=False, age=40, restarts=2, last=exited(age=41))
    logs = {POD: "listening on :8080\n"}
    found = probed(status, "readiness", REFUSED.format(8081), logs=logs, readinessProbe=http(8081))
    assert found.top[0] == "readiness-probe-wrong-port"


def test_a_declaration_that_shares_the_probes_mistake_does_not_blame_the_service():
    fields = {"port": 8081, "readinessProbe": http(8081)}
    failing = (UNREADY, "readiness", REFUSED.format(8081), service("web"))
    assert probed(*failing, **fields).causes == ["readiness-probe-failing"]
    told = probed(*failing, env=[{"name": "PORT", "value": "8080"}], **fields)
    assert told.causes == ["readiness-probe-wrong-port"]
