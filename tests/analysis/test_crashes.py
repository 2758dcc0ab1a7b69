import pytest

from sreagent.analysis.logs.reading.crash import telling_line
from tests.support.diagnosis import diagnose
from tests.support.objects import DAY, app, container, crashing, event, exited, pod_name, running, waiting

POD = pod_name("web")
LIMITED = [container(resources={"limits": {"memory": "128Mi"}})]


def previous(text):
    return {POD: "starting\n", (POD, "previous"): text}


@pytest.mark.parametrize(
    "status",
    [
        crashing(137, "OOMKilled"),
        running(age=40, restarts=3, last=exited(137, "OOMKilled", age=45, ran=300)),
        crashing(
            128,
            "StartError",
            message="runc create failed: container init was OOM-killed (memory limit too low?)",
        ),
        running(age=2, restarts=3, last=exited(128, "StartError", message="container init was OOM-killed")),
        waiting("CreateContainerError", "set memory limit 5242880 too low; should be at least 12582912"),
    ],
)
def test_out_of_memory(status):
    found = diagnose(*app("web", status, containers=LIMITED))
    assert (found.causes, found.top[2]) == (["oom-killed"], "high")
    assert found.finding.facts["limit"] == "128Mi"


def test_a_heap_that_runs_out_before_the_limit_does():
    logs = previous("java.lang.OutOfMemoryError: Java heap space\n")
    assert diagnose(*app("web", crashing(3), containers=LIMITED), logs=logs).causes == ["oom-killed"]


def test_a_crash_quotes_the_previous_runs_log():
    found = diagnose(
        *app("web", crashing(2)), logs=previous("up\npanic: no rates table\n\ngoroutine 1 [running]:\n")
    )
    assert found.top == ("container-crashing", "web", "medium")
    assert (
        found.finding.summary
        == "web exits with code 2 and has restarted 4 times; its log says “panic: no rates table”"
    )


def test_a_crash_without_a_log_is_only_a_lead():
    found = diagnose(*app("web", crashing(137)))
    assert (found.judgement.verdict, found.top) == ("unknown", ("container-crashing", "web", "low"))


@pytest.mark.parametrize(
    ("lines", "telling"),
    [
        (
            ["Traceback (most recent call last):", '  File "error.py", line 1', "KeyError: 'REGION'", "bye"],
            "KeyError: 'REGION'",
        ),
        (
            [
                "ERROR run failed",
                "Caused by: a.Outer",
                "Caused by: a.Inner: no rates",
                "\tat a.Error.run(A.java:1)",
            ],
            "Caused by: a.Inner: no rates",
        ),
        (["error: retrying", "FATAL bad flag", "error: closing"], "FATAL bad flag"),
        (["listening", "bye"], ""),
    ],
)
def test_the_telling_line(lines, telling):
    assert telling_line(lines) == telling


@pytest.mark.parametrize(
    ("status", "logs"),
    [
        (crashing(), previous("ERROR migration 42 failed\n")),
        (running(ready=False, age=900), {POD: "migration 42 waits\n"}),
    ],
    ids=["exits", "hangs"],
)
def test_an_init_container(status, logs):
    objects = app(
        "web", status, waiting("PodInitializing"), spec={"initContainers": [container("migrate", port=None)]}
    )
    found = diagnose(*objects, logs=logs)
    assert found.causes == ["init-container-failing"]
    assert "migration 42" in found.finding.summary
    assert found.finding.facts["container"] == "migrate"


@pytest.mark.parametrize(
    ("age", "log", "stalled"),
    [
        (90, "no schema\n" * 9, True),
        (90, "waiting for db, attempt 1\nwaiting for db, attempt 2\n", True),
        (90, "", True),
        (90, "applied migration 1\napplied migration 2\napplied migration 3\napplied migration 4\n", False),
        (20, "waiting for db\n" * 9, False),
    ],
)
def test_a_young_init_container_is_stalled_unless_it_reports_progress(age, log, stalled):
    spec = {"initContainers": [container("prepare", port=None)]}
    objects = app("web", running(ready=False, age=age), waiting("PodInitializing"), spec=spec)
    found = diagnose(*objects, about="web", logs={POD: log})
    assert found.causes == ["init-container-failing"] * stalled


def test_a_command_that_does_not_exist():
    error = 'runc create failed: unable to start container process: exec: "serve": executable file not found'
    found = diagnose(*app("web", crashing(128, "StartError", message=error)))
    assert found.finding.summary == 'web cannot be started: “exec: "serve": executable file not found”'


@pytest.mark.parametrize(
    ("sidecar", "logs", "confidence"),
    [
        (container("proxy"), {}, "high"),
        (container("proxy", port=None), previous("listen tcp :8080: bind: address already in use\n"), "high"),
        (container("proxy", port=None, command=["sh", "-c", "nc -lk -p 8080"]), {}, "medium"),
        (container("proxy", port=None, args=["-m", "http.server", "8080"]), {}, "medium"),
        (container("proxy", port=None, env=[{"name": "PORT", "value": "8080"}]), {}, "medium"),
    ],
)
@pytest.mark.parametrize(
    "statuses", [(crashing(), running()), (running(), crashing())], ids=["main loses", "sidecar loses"]
)
def test_two_containers_on_one_port(sidecar, logs, confidence, statuses):
    found = diagnose(*app("web", *statuses, containers=[container(), sidecar]), logs=logs)
    assert found.top == ("container-port-conflict", "web", confidence)


def test_a_shared_port_in_a_ready_pod_needs_the_losers_word():
    objects = app("web", containers=[container(), container("proxy")])
    assert diagnose(*objects, logs={POD: "Error: listen EADDRINUSE\n"}).causes == ["container-port-conflict"]
    assert diagnose(*objects, logs={POD: "up\n"}).causes == []


def test_a_sidecar_that_calls_the_port_or_uses_it_for_udp_is_no_rival():
    for sidecar in (
        container("proxy", port=4180, args=["--upstream=http://localhost:8080"]),
        container("stats", ports=[{"containerPort": 8080, "protocol": "UDP"}]),
    ):
        objects = app("web", crashing(), running(), containers=[container(), sidecar])
        assert diagnose(*objects, logs=previous("FATAL bad flag\n")).causes == ["container-crashing"]


@pytest.mark.parametrize(
    "status",
    [
        running(age=7 * DAY, restarts=9, last=exited(137, "OOMKilled", age=7 * DAY)),
        running(age=420, restarts=3, last=exited(age=440)),
        running(ready=False, age=20),
    ],
    ids=["killed last week", "crashed until its database was up", "starting"],
)
def test_healthy_lookalikes(status):
    found = diagnose(
        *app("web", status), event(POD, "BackOff", "Back-off restarting failed container", age=430)
    )
    assert found.causes == []
    assert "symptom" not in found.stances()


@pytest.mark.parametrize(
    ("sidecar", "cause"),
    [
        ({"command": ["sh", "-c", "sed -i s/80/8080/ default.conf && nginx"]}, "container-port-conflict"),
        ({"image": "nginx:1", "env": [{"name": "NGINX_PORT", "value": "8080"}]}, "container-port-conflict"),
        ({"image": container()["image"]}, "container-port-conflict"),
        ({"command": ["sh", "-c", "curl localhost:8080"]}, "container-crashing"),
        ({"env": [{"name": "UPSTREAM_PORT", "value": "8080"}]}, "container-crashing"),
    ],
)
def test_a_crashing_sidecar_with_no_log_and_no_declared_port(sidecar, cause):
    containers = [container(), container("side", port=None, **sidecar)]
    assert diagnose(*app("web", running(), crashing(), containers=containers)).top[0] == cause


def test_kills_that_no_probe_asked_for_point_to_the_memory_limit():
    limited = [container(resources={"limits": {"memory": "32Mi"}})]
    assert diagnose(*app("web", crashing(137), containers=limited)).top == ("oom-killed", "web", "medium")
    assert (
        "oom-killed" not in diagnose(*app("web", crashing(137), containers=limited), unseen=["events"]).causes
    )
    assert diagnose(*app("web", crashing(137))).causes == ["container-crashing"]


def test_the_last_line_is_the_reason_even_with_no_word_for_error():
    found = diagnose(*app("web", crashing()), logs=previous("up\nplease provide REGION\nExiting.\n"))
    assert found.judgement.verdict == "fault" and "“please provide REGION”" in found.judgement.headline


def test_a_silent_crash_of_the_workload_that_was_asked_about_is_a_verdict():
    found = diagnose(*app("web", crashing(137)), about="web")
    assert (found.judgement.verdict, found.top) == ("fault", ("container-crashing", "web", "medium"))
