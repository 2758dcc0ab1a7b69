"""With the deciding evidence out of sight, a triage says what it saw and that it does not know."""

import pytest

from sreagent.contracts.alert import Alert
from tests.support import objects
from tests.support.diagnosis import diagnose
from tests.support.signals import app, log, thing

MOUNT = {"volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]}
WAITING = [*objects.pending("db", spec=MOUNT), objects.node("node-1")]
UNSERVED = [*app("stock", port=None), *app("web", env={"A": "stock:9000"})]
RESTARTS = Alert("PodsRestarting")


def probed(value, age=0):
    return {"probe_success": [objects.sample(value, age, service="stock")]}


@pytest.mark.parametrize(("items", "cause"), [(WAITING, "claim-missing"), (UNSERVED, "service-missing")])
def test_what_a_hidden_quota_may_have_refused_is_only_a_lead(items, cause):
    logs = {"web": log("error: lookup stock: no such host")}
    seen = diagnose(*items, logs=logs)
    assert (seen.judgement.verdict, seen.top[0], seen.top[2]) == ("fault", cause, "high")

    hidden = diagnose(*items, logs=logs, unseen=["resourcequotas"])
    assert (hidden.judgement.verdict, hidden.top[0]) == ("unknown", cause)
    (doubt,) = hidden.judgement.candidates[0].contradicting
    assert "quotas of shop cannot be read" in hidden.findings[doubt].summary


def test_a_class_with_no_provisioner_is_not_blamed_for_volumes_that_are_hidden():
    local = thing("StorageClass", "local", "", provisioner="kubernetes.io/no-provisioner")
    claim = thing("PersistentVolumeClaim", "data", spec={"storageClassName": "local"})
    words = "no volume plugin matched name: kubernetes.io/no-provisioner"
    told = objects.event("data", "ProvisioningFailed", words, kind="PersistentVolumeClaim")
    assert diagnose(*WAITING, local, claim, told, unseen=["persistentvolumes"]).causes == []


@pytest.mark.parametrize(("success", "verdict"), [(0, "unknown"), (1, "no_fault")])
def test_no_all_clear_while_a_service_whose_workload_is_gone_fails_its_probes(success, verdict):
    items = (*objects.app("web"), objects.service("stock"))
    assert diagnose(*items, signals=probed(success), alert=RESTARTS).judgement.verdict == verdict


@pytest.mark.parametrize(("age", "causes"), [(0, ["scaled-to-zero"]), (1800, [])])
def test_a_probe_that_has_stopped_says_nothing_of_now(age, causes):
    items = (*objects.app("stock", replicas=0, nodes=()), objects.service("stock"))
    assert diagnose(*items, signals=probed(0, age)).causes == causes


def test_ready_pods_are_reported_even_where_they_do_not_answer_the_page():
    judgement = diagnose(*objects.app("web"), alert=Alert("", annotations={"summary": "it is odd"})).judgement
    assert judgement.verdict == "unknown"
    assert "Looks healthy: shop has 1 of 1 wanted pods ready" in judgement.headline


@pytest.mark.parametrize(("up_for", "blamed"), [(20, True), (200, False)])
def test_a_loop_with_no_readiness_probe_is_read_from_its_previous_log(up_for, blamed):
    between_crashes = objects.running(age=up_for, restarts=3, last=objects.exited(age=up_for + 10, ran=40))
    last_words = "FATAL: password authentication failed for user x"
    logs = {objects.pod_name("web"): "starting", (objects.pod_name("web"), "previous"): last_words}
    found = diagnose(*objects.app("web", between_crashes), logs=logs)
    assert (found.causes[0] == "database-auth-failed") is blamed
