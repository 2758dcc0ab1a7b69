import pytest

from sreagent.contracts.alert import Alert
from tests.support.diagnosis import diagnose
from tests.support.objects import app, calls, container, controller, event, podless, quota, service, thing

SIZED = [
    container(
        resources={"requests": {"cpu": "500m", "ephemeral-storage": "2Gi"}, "limits": {"memory": "1Gi"}}
    )
]
NO_ACCOUNT = (
    'pods "web-" is forbidden: error looking up service account shop/web: serviceaccount "web" not found'
)
ACCOUNT = {"serviceAccountName": "web"}


@pytest.mark.parametrize(
    ("limits", "cause"),
    [
        ({"requests_cpu": ("1600m", "2")}, "quota-cpu-exceeded"),
        ({"requests_memory": ("3500Mi", "4Gi")}, "quota-memory-exceeded"),
        ({"pods": ("4", "4")}, "quota-pods-exceeded"),
        ({"requests_ephemeral-storage": ("1Gi", "2Gi")}, "quota-storage-exceeded"),
    ],
)
def test_a_pod_is_charged_against_the_quota_without_any_event(limits, cause):
    assert diagnose(*podless("web", containers=SIZED), quota(**limits)).top == (cause, "shop", "high")


def test_the_api_servers_figures_cover_defaults_that_the_template_lacks():
    refusal = "exceeded quota: budget, requested: limits.cpu=1, used: limits.cpu=1500m, limited: limits.cpu=2"
    assert diagnose(*podless("web", refusal), quota(limits_cpu=("1500m", "2"))).finding.facts["wanted"] == "1"
    assert diagnose(*podless("web", refusal), quota(limits_cpu=("1500m", "8"))).causes == []
    assert diagnose(*podless("web", refusal), unseen=["resourcequotas"]).top == (
        "quota-cpu-exceeded",
        "shop",
        "medium",
    )


def test_a_quota_that_wants_a_limit_stated():
    refusal = "failed quota: budget: must specify limits.memory for: app"
    found = diagnose(*podless("web", refusal), quota(limits_memory=("0", "2Gi")))
    assert found.causes == ["admission-policy-blocking"]
    assert found.top[1] == "web"
    assert "the quota budget requires: “must specify limits.memory" in found.finding.summary


def test_a_quota_of_another_scope_is_not_blamed():
    scoped = quota(pods=("4", "4"))
    scoped["spec"]["scopes"] = ["BestEffort"]
    assert diagnose(*podless("web", containers=SIZED), scoped).causes == []


def test_a_stateful_sets_next_claim():
    template = {"metadata": {"name": "data"}, "spec": {"resources": {"requests": {"storage": "20Gi"}}}}
    database = controller(
        "db", {"containers": [container()]}, kind="StatefulSet", volumeClaimTemplates=[template]
    )
    assert diagnose(database, quota(requests_storage=("20Gi", "30Gi"))).causes == ["quota-storage-exceeded"]


def test_a_full_service_quota_explains_the_missing_service():
    objects = [*app("web", containers=calls("api")), service("web"), *app("api")]
    found = diagnose(*objects, quota(services=("1", "1")), about="web")
    assert found.top[:2] == ("quota-services-exceeded", "shop")
    assert "quota-services-exceeded" not in diagnose(*objects, quota(services=("1", "5"))).causes


def test_a_full_quota_that_blocks_nothing_answers_only_an_alert_about_it():
    objects = [*app("web"), quota(pods=("1", "1"))]
    assert diagnose(*objects).causes == []
    alert = Alert("KubeQuotaFullyUsed", {"resourcequota": "budget", "resource": "pods"})
    assert diagnose(*objects, alert=alert).causes == ["quota-pods-exceeded"]


def test_a_missing_service_account():
    found = diagnose(*podless("web", NO_ACCOUNT, spec=ACCOUNT))
    assert found.top == ("service-account-missing", "web", "high")
    assert found.finding.facts == {"kind": "Deployment", "service_account": "web"}


def test_an_account_that_was_created_a_moment_late():
    assert diagnose(*podless("web", NO_ACCOUNT, spec=ACCOUNT), thing("ServiceAccount", "web")).causes == []
    old = event("web-5d8f7c6b9", "FailedCreate", NO_ACCOUNT, kind="ReplicaSet")
    assert diagnose(*app("web", spec=ACCOUNT), old, unseen=["serviceaccounts"]).causes == []


@pytest.mark.parametrize(
    ("refusal", "cause", "words"),
    [
        (
            'admission webhook "tags.example.org" denied the request: no owner label',
            "admission-webhook-blocking",
            "no owner label",
        ),
        (
            'Internal error occurred: failed calling webhook "mesh.example.org": no endpoints available',
            "admission-webhook-blocking",
            "mesh.example.org cannot be reached",
        ),
        (
            'pods "web-x" is forbidden: violates PodSecurity "restricted:latest": privileged',
            "admission-policy-blocking",
            "restricted:latest",
        ),
        (
            'pods "web-x" is forbidden: maximum cpu usage per Container is 1, but limit is 2',
            "admission-policy-blocking",
            "LimitRange",
        ),
    ],
)
def test_admission(refusal, cause, words):
    found = diagnose(*podless("web", refusal))
    assert found.causes == [cause]
    assert words in found.finding.summary


@pytest.mark.parametrize(("hard", "never_fits"), [("400m", True), ("600m", False)])
def test_a_pod_that_would_not_fit_an_empty_quota_is_told_so(hard, never_fits):
    found = diagnose(*podless("web", containers=SIZED), quota(requests_cpu=("300m", hard))).finding
    assert ("more than the whole quota" in found.summary) is never_fits
