"""Situations in which the loudest broken thing is not the answer."""

from dataclasses import replace

import pytest

from sreagent.analysis.scope.target import locate
from sreagent.contracts.alert import Alert
from tests.support import signals
from tests.support.diagnosis import diagnose, diagnose_view
from tests.support.objects import (
    app,
    calls,
    condition,
    container,
    crashing,
    event,
    exited,
    node,
    pending,
    pod_name,
    running,
    service,
    thing,
)
from tests.support.views import view_with

SOMETHING_IS_BROKEN = [*app("web"), *app("reports", crashing(137, "OOMKilled"), namespace="bank")]


def unplaced(alert, *objects, **data):
    view = view_with(*objects, namespaces=(), alert=alert, **data)
    return diagnose_view(replace(view, target=locate(view, "")))


def words(text):
    return Alert("", annotations={"summary": text})


@pytest.mark.parametrize("alert", [Alert("HighErrorRate"), Alert("BacklogGrowing"), words("nobody can pay")])
def test_an_alert_that_points_nowhere_blames_nothing_for_being_broken(alert):
    found = unplaced(alert, *SOMETHING_IS_BROKEN)
    assert (found.judgement.verdict, found.top) == ("unknown", ("oom-killed", "reports", "low"))
    assert "Pass -n" in found.judgement.headline


@pytest.mark.parametrize(
    "alert", [Alert("TooManyRestarts"), Alert("ReportsLate"), words("what is wrong in the cluster?")]
)
def test_a_fault_that_the_page_only_hints_at_is_never_certain(alert):
    found = unplaced(alert, *SOMETHING_IS_BROKEN)
    assert (found.judgement.verdict, found.top) == ("fault", ("oom-killed", "reports", "medium"))


def test_failing_requests_place_an_alert_about_requests():
    objects = [*app("api", crashing()), service("api"), *SOMETHING_IS_BROKEN]
    failing = {"service:success_ratio": signals.per_service(api=(1, 0.2))}
    found = unplaced(Alert("HighErrorRate", starts_at=signals.FIRED), *objects, signals=failing)
    assert found.top[1] == "api"


@pytest.mark.parametrize(("name", "verdict"), [("HighErrorRate", "no_fault"), ("BackupErrors", "unknown")])
def test_steady_requests_refute_no_alert_about_other_errors(name, verdict):
    steady = {
        "service:success_ratio": signals.per_service(web=(1, 1)),
        "service:latency_p90_ms": signals.per_service(web=(20, 20)),
    }
    alert = Alert(name, starts_at=signals.FIRED)
    found = diagnose(*app("web"), service("web"), about="web", alert=alert, signals=steady)
    assert found.judgement.verdict == verdict


@pytest.mark.parametrize("warns", [True, False])
def test_steady_requests_do_not_clear_a_failing_journey_while_each_request_logs_a_new_warning(warns):
    steady = {
        "service:success_ratio": signals.per_service(web=(1, 1)),
        "service:latency_p90_ms": signals.per_service(web=(20, 20)),
        "service:requests_per_second": signals.per_service(web=(20, 20)),
    }
    warning = ["WARN price list is empty, showing no offers"] * warns
    lines = (
        signals.log("INFO GET /offers 200", *warning * (age < 13), minutes_ago=age)
        for age in range(50, 0, -1)
    )
    notes = {"description": "The synthetic checkout journey is failing."}
    alert = Alert("JourneyCheckFailing", annotations=notes, starts_at=signals.FIRED)
    found = diagnose(
        *app("web"), service("web"), alert=alert, signals=steady, logs={pod_name("web"): "".join(lines)}
    )
    assert (found.judgement.verdict == "no_fault") is not warns


def cluster_dns(*status):
    objects = app("coredns", *status, namespace="kube-system", nodes=["node-1", "node-2"], replicas=2)
    for item in objects:
        item["metadata"]["labels"]["k8s-app"] = "kube-dns"
    return objects


@pytest.mark.parametrize("logged", [True, False])
def test_crashing_dns_pods_are_the_cause_of_failed_look_ups(logged):
    logs = {(pod_name("coredns"), "previous"): "[FATAL] plugin/loop: Loop detected\n"}
    logs[pod_name("web")] = signals.log("error: lookup stock on 10.96.0.10:53: i/o timeout") * logged
    objects = [*app("web", containers=calls("stock")), *app("stock"), service("stock")]
    found = diagnose(*objects, *cluster_dns(crashing()), about="web", logs=logs)
    assert found.causes == ["cluster-dns-down"] and found.top[1] == "coredns"
    assert found.judgement.verdict == "fault" and "Loop detected" in found.finding.proof[0]
    assert "cluster-dns-down" not in diagnose(*objects, *cluster_dns(), about="web", logs=logs).causes


@pytest.mark.parametrize(
    ("phase", "causes"), [("Paused", []), ("Progressing", []), ("Degraded", ["custom-resource-failing"])]
)
def test_a_canary_that_is_under_way_is_no_fault(phase, causes):
    conditions = [condition("Healthy", "False", "RolloutHealthy", "Rollout is not healthy", age=7200)]
    rollout = thing("Rollout", "web", status={"phase": phase, "conditions": conditions})
    assert diagnose(*app("web"), rollout, custom_kinds=["rollouts.argoproj.io"]).causes == causes


@pytest.mark.parametrize(
    ("reason", "message", "age", "cause"),
    [
        ("NotTriggerScaleUp", "pod didn't trigger scale-up: 1 max node group size reached", 60, "failed"),
        (
            "NotTriggerScaleUp",
            "pod didn't trigger scale-up: 1 in backoff after failed scale-up",
            60,
            "failed",
        ),
        (
            "FailedScaleUp",
            "Node scale up in zones b associated with this pod failed: GCE quota exceeded",
            60,
            "failed",
        ),
        (
            "FailedScheduling",
            "Failed to schedule pod, all available instance types exceed limits for nodepool",
            60,
            "failed",
        ),
        ("Nominated", "Pod should schedule on: nodeclaim/gpu-x2x9q", 1800, "failed"),
        ("TriggeredScaleUp", "pod triggered scale-up: [{gpu 0->1 (max: 4)}]", 60, ""),
        (
            "NotTriggerScaleUp",
            "pod didn't trigger scale-up: 2 node(s) didn't match Pod's node affinity/selector",
            60,
            "selector",
        ),
    ],
)
def test_a_pool_that_cannot_grow_is_no_wrong_selector(reason, message, age, cause):
    said = event(pod_name("train"), reason, message, first=age)
    found = diagnose(node("node-1"), *pending("train", spec={"nodeSelector": {"pool": "gpu"}}), said)
    expected = {"failed": ["node-scale-up-failed"], "selector": ["node-selector-unmatched"], "": []}
    assert found.causes == expected[cause]


def test_a_native_sidecar_that_is_killed_for_memory_again_and_again():
    sidecar = container("proxy", None, restartPolicy="Always", resources={"limits": {"memory": "32Mi"}})
    killed = running(age=20, restarts=6, last=exited(137, "OOMKilled", ran=60))
    found = diagnose(*app("web", killed, running(), spec={"initContainers": [sidecar]}), about="web")
    assert found.top == ("oom-killed", "web", "high") and found.finding.facts["container"] == "proxy"


def test_a_failing_canary_is_blamed_and_not_the_stable_workload_that_its_service_is_named_for():
    canary = signals.app("cart-canary", port=None)
    canary[1]["metadata"]["labels"]["app"] = "cart"
    web = signals.app("web", env={"CART_URL": "http://cart:8080"})
    logs = {
        "web": signals.log("ERROR request failed with 500 upstream=http://cart:8080/carts", times=40),
        "cart": signals.log("INFO served", times=40),
        "cart-canary": signals.log("ERROR DB index is out of range", times=40),
    }
    found = diagnose(*web, *signals.app("cart"), *canary, about="web", alert=signals.PAGE, logs=logs)
    assert found.top[:2] == ("application-errors", "cart-canary")
