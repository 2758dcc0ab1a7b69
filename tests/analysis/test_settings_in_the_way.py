"""Settings that Kubernetes accepts and that do not do what was meant, each beside one that is in order."""

import pytest

from sreagent.analysis.kube.jobs import names_no_date
from sreagent.analysis.registry import all_checks, run_check
from sreagent.contracts.alert import Alert
from sreagent.contracts.conclusion import Verdict
from tests.support.diagnosis import diagnose
from tests.support.objects import (
    ago,
    app,
    calls,
    condition,
    container,
    controller,
    event,
    exited,
    pod,
    pod_name,
    running,
    service,
    thing,
    waiting,
)
from tests.support.signals import log
from tests.support.views import view_with


def words(text):
    return Alert("", annotations={"summary": text})


def asked(text, *objects, **options):
    return diagnose(*objects, alert=words(text), **options)


def cronjob(**spec):
    run = {"spec": {"template": {"spec": {"containers": [container()]}}}}
    return thing(
        "CronJob", "db-backup", spec={"schedule": "0 3 * * *", "jobTemplate": run, **spec}, status={}
    )


def run_of_it(*conditions):
    owner = {"ownerReferences": [{"kind": "CronJob", "name": "db-backup", "controller": True}]}
    return thing("Job", "db-backup-1", age=150, metadata=owner, spec={}, status={"conditions": conditions})


@pytest.mark.parametrize(
    "spec", [{"suspend": True}, {"schedule": "0 0 30 2 *"}, {"startingDeadlineSeconds": 0}]
)
@pytest.mark.parametrize(
    ("text", "blamed"),
    [
        ("we got no backup last night", True),
        ("the backup didn't run", True),
        ("we got no invoices last night", False),
        ("the backup page is slow", False),
    ],
)
def test_a_stopped_cronjob_is_found_by_one_word_of_its_name(spec, text, blamed):
    assert asked(text, cronjob(**spec)).causes == ["cronjob-not-running"] * blamed


def test_dates_that_never_come():
    never = ["0 0 30 2 *", "0 0 31 APR ?", "TZ=UTC 0 0 31 02 *"]
    sometimes = [
        "0 0 29 2 *",
        "0 0 31 * *",
        "0 0 30 2 1",
        "0 0 1,30 2 *",
        "0 0 31 2,3 *",
        "30 2 * * *",
        "@daily",
    ]
    assert list(filter(names_no_date, never + sometimes)) == never


@pytest.mark.parametrize(("text", "blamed"), [("it has stopped starting", True), ("is it ok?", False)])
def test_a_run_that_holds_back_the_next(text, blamed):
    working = pod("db-backup-1-a", {"containers": [container()]}, [running()], owner=("Job", "db-backup-1"))
    skipped = event("db-backup", "JobAlreadyActive", "Not starting job", kind="CronJob")
    objects = [cronjob(concurrencyPolicy="Forbid"), run_of_it(), working, skipped]
    assert asked(text, *objects, about="db-backup").causes == ["cronjob-not-running"] * blamed


@pytest.mark.parametrize(
    ("text", "verdict"),
    [("the job is not being scheduled", Verdict.UNKNOWN), ("did the job fail?", Verdict.NO_FAULT)],
)
def test_a_past_success_does_not_show_that_runs_still_start(text, verdict):
    objects = [cronjob(), run_of_it(condition("Complete", "True"))]
    assert asked(text, *objects, about="db-backup").judgement.verdict is verdict


@pytest.mark.parametrize(
    ("names", "ended", "blamed"),
    [
        (("migrate", "sql-proxy"), 120, True),
        (("migrate", "sql-proxy"), 5, False),
        (("sql-proxy", "migrate"), 120, False),
    ],
    ids=["held open", "about to stop", "the work goes on"],
)
def test_a_job_with_one_container_left(names, ended, blamed):
    spec = {"containers": [container(name, port=0) for name in names]}
    states = [{"ready": False, "state": {"terminated": exited(0, "Completed", age=ended)}}, running()]
    objects = [
        controller("migrate", spec, kind="Job"),
        pod("migrate-a", spec, states, owner=("Job", "migrate")),
    ]
    assert asked("it never ends", *objects, about="migrate").causes == ["job-held-by-sidecar"] * blamed
    assert diagnose(*objects).causes == []


@pytest.mark.parametrize(("about", "blamed"), [("export", True), ("", False)])
def test_a_job_with_no_parallelism(about, blamed):
    job = controller("export", {"containers": [container()]}, kind="Job", parallelism=0)
    assert diagnose(job, about=about).causes == ["workload-paused"] * blamed


@pytest.mark.parametrize(
    ("wait", "available", "blamed"), [(30000, 0, True), (30000, 1, False), (30, 0, False)]
)
def test_a_rollout_that_waits_out_min_ready_seconds(wait, available, blamed):
    deployment, *pods = app("web")
    deployment["spec"]["minReadySeconds"] = wait
    deployment["status"] = {"updatedReplicas": 1, "readyReplicas": 1, "availableReplicas": available}
    assert asked("the rollout hangs", deployment, *pods, about="web").causes == ["workload-paused"] * blamed


ALIAS = {"type": "ExternalName", "externalName": "stock.gone.svc.cluster.local"}


@pytest.mark.parametrize(
    ("spec", "host", "error", "blamed"),
    [
        ({}, "stock", "[Errno 111] Connection refused", True),
        ({}, "stock", "mail.example.com:25: connection refused", False),
        ({}, "other", "[Errno 111] Connection refused", False),
        (ALIAS, "stock", "[Errno -5] No address associated with hostname", True),
        (ALIAS | {"externalName": "stock.example.com"}, "stock", "Name or service not known", False),
    ],
)
def test_an_empty_service_and_an_error_that_names_no_host(spec, host, error, blamed):
    empty = thing("Service", "stock", spec={"ports": [{"port": 80}], **spec})
    objects = [*app("web", containers=calls(host)), empty, thing("Namespace", "shop", namespace="")]
    found = diagnose(*objects, about="web", logs={pod_name("web"): log(f"ERROR {error}")})
    assert (found.causes[0] == "service-without-backend") is blamed


@pytest.mark.parametrize(("other", "blamed"), [("avatars", True), ("accounts-canary", False)])
def test_a_selector_that_takes_in_a_second_workload(other, blamed):
    own, second = app("accounts"), app(other)
    for item in (own[1], second[1]):
        item["metadata"]["labels"]["tier"] = "backend"
    objects = [*own, *second, service("accounts", selector={"tier": "backend"}), service(other)]
    found = asked("half the calls to accounts return 404", *objects, about="accounts")
    assert found.causes == ["service-selector-too-wide"] * blamed
    assert not blamed or found.finding.facts["wanted"] == "app=accounts"


@pytest.mark.parametrize(("backend", "culprit"), [("store-front", "storefront"), ("billing", "billing")])
def test_an_ingress_backend_that_is_a_near_miss(backend, culprit):
    spec = {"defaultBackend": {"service": {"name": backend, "port": {"number": 80}}}}
    found = diagnose(*app("storefront"), service("storefront"), thing("Ingress", "shop", spec=spec))
    assert found.top[:2] == ("gateway-misroute", culprit)


@pytest.mark.parametrize(
    ("text", "requests", "most", "causes"),
    [
        ("api doesn't scale up", {}, 5, ["autoscaler-failing"]),
        ("api doesn't scale up", {"cpu": "10m"}, 5, []),
        ("api is slow", {}, 5, []),
        ("I scale api to 4 and it goes back to 1", {"cpu": "10m"}, 1, ["autoscaler-maxed"]),
        ("api is slow", {"cpu": "10m"}, 1, []),
    ],
)
def test_an_autoscaler_is_judged_by_its_spec(text, requests, most, causes):
    metrics = [{"resource": {"name": "cpu", "target": {"averageUtilization": 60}}}]
    spec = {"scaleTargetRef": {"kind": "Deployment", "name": "api"}, "maxReplicas": most, "metrics": metrics}
    objects = app("api", containers=[container(resources={"requests": requests})])
    assert (
        asked(text, *objects, thing("HorizontalPodAutoscaler", "api", spec=spec), about="api").causes
        == causes
    )


@pytest.mark.parametrize(
    ("limit", "blamed"), [("256m", True), ("256", True), ("256Mi", False), ("429496729600m", False)]
)
def test_a_memory_limit_in_the_wrong_unit(limit, blamed):
    own = [container(resources={"limits": {"memory": limit}})]
    found = diagnose(*app("web", waiting("ContainerCreating"), containers=own), about="web")
    assert ("should be 256Mi" in found.judgement.headline) is blamed


@pytest.mark.parametrize(
    ("text", "started", "env", "causes"),
    [
        ("I changed the limit, and it still uses the old one", 7200, [], ["configmap-stale"]),
        ("I changed the limit, and it still uses the old one", 60, [], []),
        ("I changed the limit, is web ok?", 7200, [], []),
        ("it ignores the rate limit in the config", 60, [("RATE_LIMIT", "10")], ["configmap-overridden"]),
        ("it ignores the rate limit in the config", 60, [("RATE_LIMIT", "100")], []),
        ("it ignores the timeout in the config", 60, [("RATE_LIMIT", "10")], []),
    ],
)
def test_a_config_change_that_has_no_effect(text, started, env, causes):
    variables = [{"name": name, "value": value} for name, value in env]
    own = [container(env=variables, envFrom=[{"configMapRef": {"name": "limits"}}])]
    edit = {"managedFields": [{"manager": "kubectl-edit", "time": ago(5400), "fieldsV1": {"f:data": {}}}]}
    limits = thing("ConfigMap", "limits", metadata=edit, data={"RATE_LIMIT": "100"})
    view = view_with(*app("web", running(age=started), containers=own), limits, alert=words(text))
    assert [one.cause for one in run_check(all_checks()["recent-config"], view).findings] == causes


@pytest.mark.parametrize(
    ("text", "line", "cleared"),
    [
        ("is anything broken in here?", "INFO GET /cart 200", True),
        ("is anything broken in here?", "INFO replica is 40 minutes behind", False),
        ("I restarted it, and it ignores my config", "INFO GET /cart 200", False),
    ],
)
def test_what_ready_pods_and_routine_logs_clear(text, line, cleared):
    found = asked(text, *app("web"), logs={pod_name("web"): log(line)})
    assert (found.judgement.verdict is Verdict.NO_FAULT) is cleared
