from dataclasses import replace

import pytest

from sreagent.analysis.changes.diff import differences
from sreagent.analysis.changes.rollouts import REUSED
from sreagent.contracts.finding import Stance, Strength
from sreagent.contracts.reading import HelmRevision
from sreagent.contracts.target import Subject
from tests.support.signals import PAGE, ago, app, causes, log, per_service, pod, run, shop, stated, thing

OLD = {"spec": {"containers": [{"name": "main", "image": "web:1"}]}}
NEW = {"spec": {"containers": [{"name": "main", "image": "web:2"}]}}


def record(revision, template, age):
    metadata = {
        "creationTimestamp": ago(age),
        "annotations": {"deployment.kubernetes.io/revision": str(revision)},
        "ownerReferences": [{"kind": "Deployment", "name": "web", "controller": True}],
    }
    return thing("ReplicaSet", f"web-r{revision}", metadata=metadata, spec={"template": template})


def rolled_out(age, template=NEW, *, ready=False, old_pod=None, notes=None):
    objects = [
        thing("Deployment", "web", metadata={"annotations": notes}, spec={"template": template}),
        record(6, OLD, 9000),
        record(7, template, age),
        pod("web", template["spec"], ready=ready, revision="r7", age=age),
    ]
    if old_pod is not None:
        objects.append(pod("web", OLD["spec"], ready=old_pod, revision="r6"))
    return objects


def test_a_rollout_that_lines_up_comes_with_its_diff_and_revisions():
    (finding,) = run("recent-rollouts", rolled_out(14)).findings
    assert (finding.cause, finding.strength) == ("bad-rollout", Strength.DIRECT)
    assert finding.proof == ("spec.containers[main].image: web:1 -> web:2",)
    assert (finding.facts["revision"], finding.facts["previous_revision"]) == ("7", "6")
    assert "2m before its pods began to fail" in finding.summary


@pytest.mark.parametrize(
    ("objects", "doubt"),
    [
        (rolled_out(300), "timing does not match"),
        (rolled_out(14, ready=True), "looks healthy itself"),
        (rolled_out(14, OLD | {"metadata": {"annotations": {"restartedAt": "now"}}}), "it was a restart"),
    ],
)
def test_a_rollout_that_is_not_to_blame_is_context(objects, doubt):
    (finding,) = run("recent-rollouts", objects).findings
    assert finding.stance is Stance.CONTEXT
    assert doubt in finding.summary


def test_a_rollout_is_not_blamed_when_the_old_pods_fail_too():
    assert causes(run("recent-rollouts", rolled_out(14, old_pod=False))) == []


def test_old_pods_that_work_convict_a_rollout_of_any_age():
    assert causes(run("recent-rollouts", rolled_out(300, old_pod=True))) == [("bad-rollout", "web")]


@pytest.mark.parametrize(("age", "expected"), [(15, [("bad-rollout", "web")]), (4, [])])
def test_ready_pods_that_fail_requests_are_dated_by_the_series(age, expected):
    signals = {"service:success_ratio": per_service(web=(1, 0.6))}
    assert causes(run("recent-rollouts", rolled_out(age, ready=True), signals=signals)) == expected


def test_the_helm_revision_behind_a_config_change():
    history = [
        HelmRevision("site", number, ago(age), "deployed", "site-1.0", "1", "")
        for number, age in ((2, 900), (3, 14))
    ]
    template = OLD | {"metadata": {"annotations": {"checksum/config": "b7"}}}
    objects = rolled_out(14, template, notes={"meta.helm.sh/release-name": "site"})
    (finding,) = run("recent-rollouts", objects, helm={"site": history}).findings
    assert finding.cause == "bad-config-change"
    assert (finding.facts["release_revision"], finding.facts["previous_release_revision"]) == ("3", "2")


@pytest.mark.parametrize(("age", "stance"), [(15, Stance.FOR), (400, Stance.CONTEXT)])
def test_an_edited_config_map(age, stance):
    writes = {"managedFields": [{"time": ago(age), "fieldsV1": {"f:data": {}}}]}
    web = app("web", ready=False, container={"envFrom": [{"configMapRef": {"name": "web"}}]})
    result = run("recent-config", web, app("mail"), thing("ConfigMap", "web", metadata=writes))
    assert [finding.subject for finding in stated(result, stance)] == [shop("web")]


def test_named_lists_are_compared_by_name():
    before = {"env": [{"name": "A", "value": "1"}, {"name": "B", "value": "x" * 200 + "1"}]}
    after = {"env": [{"name": "N", "value": "0"}, before["env"][0], {"name": "B", "value": "x" * 200 + "2"}]}
    assert list(map(str, differences(before, after))) == [
        f"env[B].value: …{'x' * 25}1 -> …{'x' * 25}2",
        'env[N]: (none) -> {"name": "N", "value": "0"}',
    ]


def test_the_sentence_is_short_and_the_proof_is_whole():
    (finding,) = run("recent-rollouts", rolled_out(12)).findings
    assert finding.summary.endswith("just as its pods began to fail, changing image: 1 -> 2.")


@pytest.mark.parametrize(("stock_fails", "blamed"), [(True, []), (False, [("bad-rollout", "web")])])
def test_a_release_is_not_blamed_for_errors_that_come_from_a_callee(stock_fails, blamed):
    signals = {"service:success_ratio": per_service(web=(1, 0.4), stock=(1, 0.4 if stock_fails else 1))}
    topology = {"shop": {"web": ["stock"]}}
    result = run(
        "recent-rollouts", rolled_out(25, ready=True), app("stock"), signals=signals, topology=topology
    )
    assert causes(result) == blamed


@pytest.mark.parametrize(("minutes_ago", "blamed"), [(14, []), (11, [("bad-rollout", "web")])])
def test_a_release_is_not_blamed_for_errors_that_another_service_had_first(minutes_ago, blamed):
    def errors(since):
        line = 'level=error msg="request failed" err="tax service answered 503"'
        return "".join(log(line, minutes_ago=minute) for minute in range(since, 0, -1))

    logs = {"web-r7": errors(11), "mail": errors(minutes_ago)}
    result = run("recent-rollouts", rolled_out(12, ready=True), app("mail"), logs=logs)
    assert causes(result) == blamed


def test_a_release_is_not_blamed_when_its_callee_failed_just_before_it():
    signals = {"service:success_ratio": per_service(web=(1, 0.4), stock=(1, 0.4))}
    objects = [rolled_out(12, ready=True), app("stock")]
    assert (
        causes(run("recent-rollouts", *objects, signals=signals, topology={"shop": {"web": ["stock"]}})) == []
    )


def rolled_back(age):
    emptied = {"message": "Scaled down replica set web-r6 from 1 to 0", "lastTimestamp": ago(age)}
    return [
        thing("Deployment", "web", spec={"template": OLD}),
        record(6, NEW, 40),
        record(7, OLD, 9000),
        pod("web", OLD["spec"], revision="r7", age=9000),
        thing("Event", "web.1", reason="ScalingReplicaSet", **emptied),
    ]


@pytest.mark.parametrize(("age", "stance"), [(12, Stance.CONTEXT), (14, Stance.FOR)])
def test_a_rollback_is_blamed_only_for_failures_that_follow_it(age, stance):
    signals = {"service:success_ratio": per_service(web=(1, 0.6))}
    (finding,) = run("recent-rollouts", rolled_back(age), signals=signals).findings
    assert finding.stance is stance


def test_a_rollback_in_the_same_second_as_its_release_is_seen():
    (finding,) = run("recent-rollouts", rolled_back(40), focus=[shop("web")]).findings
    assert finding.facts["changed_at"] == ago(40) and "was rolled back" in finding.summary


def test_releasing_again_what_was_rolled_back_is_no_rollback():
    objects = rolled_out(14)
    objects[2] = record(7, NEW, 40)
    objects[2]["metadata"]["annotations"][REUSED] = "5"
    (finding,) = run("recent-rollouts", objects).findings
    assert "rolled out revision 7" in finding.summary and finding.facts["changed_at"] == ago(14)


def test_a_rollback_is_dated_by_when_it_was_made_though_the_old_pods_never_left():
    (finding,) = run("recent-rollouts", rolled_back(5), focus=[shop("web")]).findings
    assert finding.facts["changed_at"] == ago(5) and "was rolled back" in finding.summary
    assert finding.stance is Stance.CONTEXT


@pytest.mark.parametrize(
    ("line", "began", "client_age", "blamed"),
    [
        ("ERROR NOAUTH Authentication required.", 13, 900, True),
        ("ERROR dial tcp web:6379: connection refused", 13, 900, True),
        ("ERROR NOAUTH Authentication required.", 18, 900, False),
        ("ERROR NOAUTH Authentication required.", 5, 900, False),
        ("ERROR NOAUTH Authentication required.", 13, 13.5, False),
        ("ERROR the price list is corrupt", 13, 900, False),
    ],
    ids=["login", "connection", "began before", "began much later", "a new client", "another error"],
)
def test_a_quiet_server_whose_release_turns_its_callers_away(line, began, client_age, blamed):
    before, after = ({"spec": {"containers": [{"name": "main", "image": f"redis:{tag}"}]}} for tag in (6, 7))
    server = [*rolled_out(14, after, ready=True), app("web", port=6379)[2]]
    server[1] = record(6, before, 9000)
    client = app("basket", env={"REDIS_URL": "redis://web:6379"}, age=client_age)
    errors = "".join(log(line, minutes_ago=left) for left in range(began, 0, -1))
    result = run("recent-rollouts", server, client, logs={"basket": errors})
    assert causes(result) == ([("bad-rollout", "web")] if blamed else [])
    assert all(line in finding.proof[-1] for finding in stated(result))


def test_a_rollouts_summary_quotes_the_error_that_came_with_it():
    logs = {"web-r7": log("ERROR no such template: cart.html", minutes_ago=2)}
    (finding,) = run("recent-rollouts", rolled_out(14), logs=logs).findings
    assert finding.summary.endswith("Since then it logs “ERROR no such template: cart.html”.")


@pytest.mark.parametrize(
    ("peers", "blamed"), [("jobs", [("bad-rollout", "web")]), ("tasks", []), ("mail", [])]
)
def test_a_rollout_that_leaves_its_peer_on_the_old_queue_is_blamed(peers, blamed):
    old, new = (
        {"spec": {"containers": [{"name": "main", "env": [{"name": "QUEUE", "value": queue}]}]}}
        for queue in ("jobs", "tasks")
    )
    objects = [
        thing("Deployment", "web", spec={"template": new}),
        record(6, old, 9000),
        record(7, new, 14),
        pod("web", new["spec"], revision="r7", age=14),
    ]
    alert, focus = replace(PAGE, name="NothingCompleted"), [Subject.workload("shop", "worker")]
    result = run(
        "recent-rollouts", objects, app("worker", env={"INPUT_QUEUE": peers}), alert=alert, focus=focus
    )
    assert causes(result) == blamed


@pytest.mark.parametrize(("variable", "blamed"), [("QUEUE_NAME", [("bad-rollout", "web")]), ("THEME", [])])
def test_a_silent_consumers_rollout_explains_a_backlog_if_it_changed_what_is_read(variable, blamed):
    env = [{"name": "AMQP_URL", "value": "amqp://rabbitmq:5672"}, {"name": variable, "value": "b"}]
    old, new = ({"spec": {"containers": [{"name": "main", "env": own}]}} for own in (env[:1], env))
    objects = [
        thing("Deployment", "web", spec={"template": new}),
        record(6, old, 9000),
        record(7, new, 14),
        pod("web", new["spec"], revision="r7", age=14),
    ]
    alert, focus = replace(PAGE, name="QueueBacklog"), [Subject.workload("shop", "rabbitmq")]
    result = run("recent-rollouts", objects, app("rabbitmq", port=5672), alert=alert, focus=focus)
    assert causes(result) == blamed


def with_setting(name, before, after):
    old, new = (
        {"spec": {"containers": [{"name": "main", "env": [{"name": name, "value": value}]}]}}
        for value in (before, after)
    )
    objects = rolled_out(14, new, ready=True)
    return [objects[0], record(6, old, 9000), *objects[2:], app("web")[2]]


@pytest.mark.parametrize(
    ("line", "began", "blamed"),
    [
        ("ERROR json: cannot unmarshal string into Go value of type int", 14, True),
        ("ERROR json: cannot unmarshal string into Go value of type int", 9, False),
        ("ERROR the printer is out of paper", 14, False),
    ],
)
def test_a_release_whose_answers_its_caller_cannot_read(line, began, blamed):
    client = app("basket", env={"WEB_URL": "http://web:8080"}, age=9000)
    text = "".join(log("INFO basket priced", minutes_ago=left) for left in range(50, began, -1))
    text += "".join(log(line, minutes_ago=left) for left in range(began, 0, -1))
    result = run("recent-rollouts", with_setting("IDS", "int", "text"), client, logs={"basket": text})
    assert causes(result) == ([("bad-rollout", "web")] if blamed else [])


@pytest.mark.parametrize(
    ("words", "line", "blamed"),
    [
        ("receipts never reach the archive", "INFO receipt put in tmpfs", True),
        ("receipts never reach the archive", "INFO receipt put away", False),
        ("the prices are too high", "INFO receipt put in tmpfs", False),
        ("are the receipts ok after the release?", "INFO receipt put in tmpfs", False),
    ],
)
def test_the_only_change_answers_a_complaint_that_no_error_explains(words, line, blamed):
    alert = replace(PAGE, name="", annotations={"summary": words})
    objects, logs = with_setting("STORE", "bucket", "tmpfs"), {"web-r7": log(line, minutes_ago=2)}
    result = run("what-changed", objects, logs=logs, alert=alert, focus=[])
    assert causes(result) == ([("bad-config-change", "web")] if blamed else [])
