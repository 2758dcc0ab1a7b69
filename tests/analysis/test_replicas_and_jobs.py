import pytest

from sreagent.contracts.alert import Alert
from sreagent.contracts.target import Subject
from tests.support.diagnosis import diagnose
from tests.support.objects import (
    DAY,
    ago,
    app,
    calls,
    condition,
    container,
    event,
    exited,
    node,
    pod,
    podless,
    running,
    service,
    thing,
)

STOPPED = [*podless("api", replicas=0), service("api")]
JOB_ALERT = Alert("KubeJobFailed")
TEMPLATE = {"spec": {"containers": [container(port=None)]}}


def test_zero_replicas_are_a_fault_only_while_needed():
    caller = app("web", containers=calls("api"))
    found = diagnose(*STOPPED, *caller, about="web")
    assert found.finding.summary == "api is scaled to zero replicas, but web still calls it."
    assert diagnose(*STOPPED, *app("web")).causes == []
    assert diagnose(*STOPPED, about="api").causes == ["scaled-to-zero"]


@pytest.mark.parametrize(("lately", "strength"), [(True, "direct"), (False, "corroborating")])
def test_a_consumer_at_zero_is_missed_when_its_queue_fills(lately, strength):
    worker = podless("worker", replicas=0)
    worker[0]["spec"]["template"]["spec"]["containers"] = calls("queue")
    stopped = [event("worker-7d7c49ff8d-tqnz8", "Killing", "Stopping container worker")] * lately
    objects = [*worker, *app("queue"), service("queue"), *stopped]
    backlog = Alert("QueueBacklog", annotations={"summary": "900 messages are waiting in the queue"})
    found = diagnose(*objects, about="queue", alert=backlog).finding
    assert (found.cause, found.subject.name, found.strength) == ("scaled-to-zero", "worker", strength)
    assert diagnose(*objects, about="queue").causes == []


def autoscaler(current, *conditions, labels=None):
    metric = {"name": "cpu", "target": {"averageUtilization": 70}, "current": {"averageUtilization": 180}}
    spec = {
        "scaleTargetRef": {"name": "api"},
        "minReplicas": 1,
        "maxReplicas": 3,
        "metrics": [{"resource": metric}],
    }
    status = {
        "currentReplicas": current,
        "desiredReplicas": current,
        "conditions": list(conditions),
        "currentMetrics": [{"resource": metric}],
    }
    return thing("HorizontalPodAutoscaler", "api", labels=labels, spec=spec, status=status)


def test_a_workload_that_an_autoscaler_put_to_sleep():
    sleeper = autoscaler(0, labels={"scaledobject.keda.sh/name": "api"})
    assert diagnose(*STOPPED, *app("web", containers=calls("api")), sleeper).causes == []


def test_an_autoscaler_at_its_maximum():
    found = diagnose(*app("api"), autoscaler(3, condition("ScalingLimited", "True", "TooManyReplicas")))
    assert (
        found.finding.summary
        == "api is at its autoscaler's maximum of 3 replicas, with cpu at 180% against a target of 70%."
    )


def test_an_autoscaler_at_its_minimum():
    content = autoscaler(1, condition("ScalingLimited", "True", "TooFewReplicas"))
    found = diagnose(*app("api"), content, about="api", alert=Alert("KubeHpaMaxedOut"))
    assert (found.judgement.verdict, found.causes) == ("no_fault", [])


def test_an_autoscaler_without_metrics():
    blind = autoscaler(
        1, condition("ScalingActive", "False", "FailedGetResourceMetric", "missing request for cpu")
    )
    assert diagnose(*app("api"), blind).causes == ["autoscaler-failing"]


@pytest.mark.parametrize(("cordoned", "causes"), [(True, ["disruption-budget-blocking"]), (False, [])])
def test_a_tight_budget_matters_when_a_node_is_drained(cordoned, causes):
    status = {"disruptionsAllowed": 0, "currentHealthy": 1, "desiredHealthy": 1, "expectedPods": 1}
    budget = thing(
        "PodDisruptionBudget", "api", spec={"selector": {"matchLabels": {"app": "api"}}}, status=status
    )
    found = diagnose(*app("api"), budget, node("node-1", cordoned=cordoned), focus=[Subject.node("node-1")])
    assert found.causes == causes


@pytest.mark.parametrize(
    ("words", "allowed", "blocks"),
    [
        ("the node upgrade has been hanging for an hour", 0, True),
        ("why can't we drain this node?", 0, True),
        ("the node upgrade has been hanging for an hour", 1, False),
        ("the queue is not draining", 0, False),
        ("why was api evicted?", 0, False),
    ],
)
def test_a_tight_budget_answers_a_page_about_a_drain(words, allowed, blocks):
    status = {"disruptionsAllowed": allowed, "currentHealthy": 1 + allowed, "desiredHealthy": 1}
    budget = thing(
        "PodDisruptionBudget", "api", spec={"selector": {"matchLabels": {"app": "api"}}}, status=status
    )
    found = diagnose(*app("api"), budget, alert=Alert("", annotations={"summary": words}))
    assert found.causes == ["disruption-budget-blocking"] * blocks


@pytest.mark.parametrize(("other", "causes"), [("api-v2", []), ("api-docs", ["scaled-to-zero"])])
def test_zero_replicas_are_no_fault_when_a_later_generation_runs(other, causes):
    assert diagnose(*podless("api", replicas=0), *app(other), about="api").causes == causes


def run(name, outcome, *exits, age=300, cron=""):
    status = {
        "conditions": [condition(outcome, "True", age=age - 60)] if outcome else [],
        "failed": len(exits),
    }
    job = thing("Job", name, age=age, spec={"template": TEMPLATE}, status=status)
    job["metadata"]["ownerReferences"] = [{"kind": "CronJob", "name": cron}] if cron else []
    states = [[{"ready": False, "state": {"terminated": ended}}] for ended in exits]
    return [
        job,
        *(
            pod(f"{name}-{index}", TEMPLATE["spec"], state, owner=("Job", name), phase="Failed")
            for index, state in enumerate(states)
        ),
    ]


def cron_job(**spec):
    return thing(
        "CronJob",
        "report",
        spec={"schedule": "0 * * * *", "jobTemplate": {"spec": {"template": TEMPLATE}}, **spec},
    )


def test_a_failed_job_quotes_its_log():
    found = diagnose(*run("export", "Failed", exited(3)), logs={"export-0": "ERROR no such bucket\n"})
    assert found.causes == ["job-failed"]
    assert (
        found.finding.summary == "The Job export failed with exit code 3; its log says “ERROR no such bucket”"
    )


def test_a_job_that_ran_out_of_memory():
    assert diagnose(*run("export", "Failed", exited(137, "OOMKilled"))).causes == ["oom-killed", "job-failed"]


def test_a_job_that_succeeded_on_a_retry():
    found = diagnose(*run("export", "Complete", exited()), about="export", alert=JOB_ALERT)
    assert (found.judgement.verdict, found.causes) == ("no_fault", [])


def test_an_old_failed_job_counts_only_when_the_alert_names_it():
    objects = run("export", "Failed", exited(), age=3 * DAY)
    assert diagnose(*objects).causes == []
    assert diagnose(*objects, about="export").causes == ["job-failed"]


@pytest.mark.parametrize(
    ("earlier", "later", "causes"), [("Failed", "Complete", []), ("Complete", "Failed", ["job-failed"])]
)
def test_only_a_cron_jobs_latest_run_counts(earlier, later, causes):
    runs = [*run("report-1", earlier, age=4000, cron="report"), *run("report-2", later, cron="report")]
    assert diagnose(cron_job(), *runs, about="report").causes == causes


def going(name, *states, age, cron=""):
    """`states` are pairs of a container's name and its status."""
    spec = {"containers": [container(one, port=None) for one, _ in states]}
    statuses = [status for _, status in states]
    return [*run(name, "", age=age, cron=cron), pod(f"{name}-0", spec, statuses, owner=("Job", name))]


@pytest.mark.parametrize(
    ("usual", "age", "blamed"), [(40, 900, True), (40, 200, False), (600, 900, False), (600, 2000, True)]
)
def test_a_run_that_holds_up_its_cron_job_is_judged_by_the_earlier_runs(usual, age, blamed):
    [earlier] = run("report-1", "Complete", age=5000, cron="report")
    earlier["status"]["completionTime"] = ago(5000 - usual)
    found = diagnose(
        cron_job(concurrencyPolicy="Forbid"),
        earlier,
        *going("report-2", ("app", running(age=age)), age=age, cron="report"),
        event("report", "JobAlreadyActive", "Not starting job", kind="CronJob"),
        about="report",
        logs={"report-2-0": "fetching page 7\n"},
    )
    assert found.causes == ["cronjob-not-running"] * blamed
    if blamed:
        assert found.finding.facts["job"] == "report-2" and "fetching page 7" in found.finding.proof[-1]


@pytest.mark.parametrize(
    ("other", "code", "ended", "blamed"),
    [
        ("istio-proxy", 0, 900, True),
        ("istio-proxy", 0, 20, False),
        ("istio-proxy", 1, 900, False),
        ("upload", 0, 900, False),
    ],
)
def test_a_sidecar_that_outlives_the_work(other, code, ended, blamed):
    work = {"ready": False, "state": {"terminated": exited(code, age=ended)}}
    found = diagnose(*going("export", ("app", work), (other, running(age=1000)), age=1000), about="export")
    assert ("job-held-by-sidecar" in found.causes) is blamed


def test_a_suspended_cron_job_answers_only_an_alert_about_it():
    assert diagnose(cron_job(suspend=True)).causes == []
    assert diagnose(cron_job(suspend=True), about="report").causes == ["cronjob-not-running"]


@pytest.mark.parametrize(
    ("status", "failing"),
    [
        ({"conditions": [condition("Ready", "False", "Issuing")]}, True),
        ({"conditions": [condition("Ready", "False", "Issuing", age=20)]}, False),
        ({"conditions": [condition("Ready", "False", "Suspended")]}, False),
        ({"conditions": [condition("Degraded", "True")]}, True),
        ({"conditions": [condition("Ready", "True"), condition("Degraded", "False")]}, False),
        ({"health": {"status": "Degraded"}}, True),
        ({"conditions": {"odd": 1}, "phase": ["odd"], "health": 3}, False),
    ],
)
def test_custom_resources(status, failing):
    found = diagnose(thing("Widget", "blue", status=status), custom_kinds=["widgets.example.org"])
    assert found.causes == (["custom-resource-failing"] if failing else [])
