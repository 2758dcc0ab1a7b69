"""What changed: the timeline, and the diff of a ConfigMap that was seen before."""

import json
from datetime import timedelta

import pytest

from sreagent.analysis.changes.diff import data_differences
from sreagent.contracts.alert import Alert
from sreagent.contracts.finding import Stance
from sreagent.contracts.reading import HelmRevision
from sreagent.contracts.target import Subject
from sreagent.patrol import PatrolRequest, patrol
from sreagent.policy.secret_names import MASK
from sreagent.store.config_versions import VERSIONS_KEPT
from tests.support import cases
from tests.support.signals import ago, app, causes, from_secret, log, run, shop, stated, thing
from tests.support.views import NOW


def written(age, part="data", manager="kubectl-edit"):
    return {"managedFields": [{"manager": manager, "time": ago(age), "fieldsV1": {f"f:{part}": {}}}]}


def happened(reason, name, message, age, namespace="shop"):
    return thing(
        "Event",
        f"{name}.{age}",
        namespace,
        reason=reason,
        message=message,
        lastTimestamp=ago(age),
        involvedObject={"name": name},
    )


def told(*objects, **data):
    return [
        finding.summary.partition(" at 0")[0] for finding in run("what-changed", *objects, **data).findings
    ]


def test_everything_on_the_path_stands_in_order_and_nothing_else():
    web = app("web", env={"STOCK_ADDR": "stock:8080"}, container=from_secret("login"))
    web[0]["metadata"]["annotations"] = {
        "meta.helm.sh/release-name": "site",
        "argocd.argoproj.io/tracking-id": "shop:apps/Deployment:shop/web",
    }
    stock = app("stock")
    stock[0]["metadata"]["labels"] = {
        f"kustomize.toolkit.fluxcd.io/{key}": "flux" for key in ("name", "namespace")
    }
    stock[2]["metadata"] |= written(16, "spec")
    synced = {
        "history": [
            {"revision": "0123456789abcdef", "deployedAt": ago(19), "initiatedBy": {"username": "ada"}}
        ]
    }
    applied = {"history": [{"firstReconciled": ago(18), "metadata": {"revision": "main@sha1:77"}}]}
    others = [
        thing("Secret", "login", metadata=written(17)),
        thing("Secret", "unused", metadata=written(17)),
        thing("Application", "shop", "argocd", status=synced),
        thing("Kustomization", "flux", "flux", status=applied),
        thing("NetworkPolicy", "fence", metadata={"creationTimestamp": ago(15)}, spec={"podSelector": {}}),
        thing("Node", "n1", ""),
        happened("ScalingReplicaSet", "stock", "Scaled down replica set stock-x from 3 to 1", 14),
        happened("ScalingReplicaSet", "mail", "Scaled down replica set mail-x from 3 to 1", 14),
        happened("NodeNotSchedulable", "n1", "", 13, "default"),
    ]
    helm = {
        "site": [
            HelmRevision("site", n, ago(age), "deployed", "site-1", "", "") for n, age in ((1, 900), (2, 20))
        ]
    }
    assert told(web, stock, app("mail"), others, focus=[shop("web")], helm=helm) == [
        "Helm release site went to revision 2 (site-1, deployed)",
        "Argo CD application shop went to 01234567, synced by ada",
        "Flux Kustomization flux went to main@sha1:77",
        "Secret login was edited by kubectl-edit",
        "Service stock was edited by kubectl-edit",
        "NetworkPolicy fence was created",
        "stock was scaled from 3 to 1",
        "Node n1 was cordoned",
    ]


def test_an_autoscalers_step_is_told_once():
    scaler = thing("HorizontalPodAutoscaler", "auto", spec={"scaleTargetRef": {"name": "web"}})
    events = [
        happened("SuccessfulRescale", "auto", "New size: 8; reason: cpu above target", 12),
        happened("ScalingReplicaSet", "web", "Scaled up replica set web-x to 8 from 3", 12),
    ]
    assert told(app("web"), scaler, events) == [
        "The autoscaler resized web (New size: 8; reason: cpu above target)"
    ]


def errors(line):
    return {"web": "".join(log(f"ERROR {line}", minutes_ago=minute) for minute in range(12, 0, -1))}


@pytest.mark.parametrize(("pod_age", "expected"), [(13, [("bad-config-change", "web")]), (5000, [])])
def test_an_edit_that_no_pod_has_read_is_not_blamed(pod_age, expected):
    web = app("web", container={"envFrom": [{"configMapRef": {"name": "web"}}]}, age=pod_age)
    result = run(
        "recent-config", web, thing("ConfigMap", "web", metadata=written(14)), logs=errors("timeout")
    )
    assert causes(result) == expected and len(result.findings) == 1


@pytest.mark.parametrize(
    ("line", "expected"), [("401 Unauthorized", [("secret-stale", "web")]), ("disk full", [])]
)
def test_a_rotated_secret_is_blamed_only_for_refused_logins(line, expected):
    objects = [app("web", container=from_secret("login")), thing("Secret", "login", metadata=written(13))]
    result = run("recent-config", *objects, logs=errors(line))
    assert causes(result) == expected and bool(stated(result, Stance.CONTEXT)) != bool(expected)


@pytest.mark.parametrize(
    ("words", "pod_age", "blamed"),
    [
        ("web still shows the old prices", 5000, True),
        ("web hasn't picked up my change", 5000, True),
        ("web still shows the old prices", 13, False),
        ("web is slow", 5000, False),
    ],
)
def test_an_edit_that_no_pod_has_read_answers_a_person_who_misses_it(words, pod_age, blamed):
    web = app("web", container={"envFrom": [{"configMapRef": {"name": "web"}}]}, age=pod_age)
    page = {"alert": Alert("", annotations={"summary": words}), "focus": [Subject.workload("shop", "web")]}
    result = run("recent-config", web, thing("ConfigMap", "web", metadata=written(14)), **page)
    assert causes(result) == [("configmap-stale", "web")] * blamed


def test_a_file_is_compared_line_by_line():
    before, after = ({"app.yaml": f"pool:\n  size: {size}\nport: 80\n", "MODE": "a"} for size in (30, 2))
    assert list(map(str, data_differences(before, after | {"NEW": "1"}))) == [
        "app.yaml: size: 30 -> size: 2",
        "NEW: (none) -> 1",
    ]


def recording(folder, size, minutes_ago):
    *rest, pod = cases.workload("pricing")
    rest[0]["spec"]["template"]["spec"]["volumes"] = [{"name": "config", "configMap": {"name": "pricing"}}]
    data = {"POOL_SIZE": str(size), "DB_PASSWORD": cases.PLANTED_PASSWORD}
    labels = {"alertname": "HighErrorRate", "namespace": "shop", "deployment": "pricing"}
    case = cases.write_case(
        folder, oom=False, extra=[*rest, pod, thing("ConfigMap", "pricing", data=data)], labels=labels
    )
    manifest = case / "snapshot/snapshot.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"captured_at": ago(minutes_ago)}))
    return case


@pytest.mark.parametrize("first", ["triage", "patrol"])
def test_a_config_map_that_was_seen_before_comes_with_its_diff(workspace, tmp_path, first):
    earlier = recording(tmp_path / "before", 30, 40)
    if first == "triage":
        cases.triaged(workspace, earlier)
    else:
        patrol(workspace, PatrolRequest(snapshot=earlier / "snapshot"))
    story = cases.triaged(workspace, recording(tmp_path / "after", 2, 0))

    assert "POOL_SIZE: 30 -> 2" in story.report.read_text()
    assert "POOL_SIZE: 30 -> 2" in cases.sreagent("ask", "what changed?").stdout
    assert cases.PLANTED_PASSWORD not in str(workspace.db.query("select * from config_versions"))
    assert workspace.config_versions.of("live prod-1", "shop", "pricing") == []


def test_an_empty_timeline_has_no_heading(workspace, tmp_path):
    case = cases.write_case(tmp_path / "case", oom=False)
    for kind in ("replicasets", "events"):
        (case / f"snapshot/shop/{kind}.json").write_text('{"items": []}')
    cases.triaged(workspace, case)
    answer = cases.sreagent("ask", "what changed?").stdout
    assert answer.startswith("No change was seen") and "oldest first" not in answer


def test_a_value_that_only_one_triage_masked_is_no_edit(workspace, tmp_path):
    cases.triaged(workspace, recording(tmp_path / "before", MASK, 40))
    report = cases.triaged(workspace, recording(tmp_path / "after", 30, 0)).report.read_text()
    assert "POOL_SIZE" not in report and "bad-config-change" not in report


def test_only_the_last_versions_are_kept_and_each_once(workspace):
    for minute in range(20):
        at = NOW + timedelta(minutes=minute)
        workspace.config_versions.record("live a", "shop", {"web": {"n": str(minute // 2)}}, at)
    kept = workspace.config_versions.of("live a", "shop", "web")
    assert [version.data["n"] for version in kept] == [str(n) for n in range(10 - VERSIONS_KEPT, 10)]
    assert kept[-1].last_seen - kept[-1].first_seen == timedelta(minutes=1)


def test_two_versions_that_are_seen_within_one_second_are_both_kept(workspace):
    for milliseconds, size in ((0, "30"), (400, "2"), (800, "30")):
        at = NOW + timedelta(milliseconds=milliseconds)
        workspace.config_versions.record("live a", "shop", {"web": {"pool": size}}, at)
    kept = workspace.config_versions.of("live a", "shop", "web")
    assert [(one.data["pool"], one.first_seen) for one in kept] == [("30", NOW), ("2", NOW), ("30", NOW)]


def test_a_new_workload_behind_a_called_service_is_on_the_path():
    web, stock = app("web", env={"STOCK_ADDR": "stock:8080"}), app("stock")
    canary, other = app("stock-canary")[:2], app("mail")
    canary[1]["metadata"]["labels"] |= stock[2]["spec"]["selector"]
    for new in (canary, other):
        new[0]["metadata"]["creationTimestamp"] = ago(8)
    assert told(web, stock, canary, other, focus=[shop("web")]) == ["stock-canary was first deployed"]


def test_an_edit_of_a_cronjob_is_a_change_and_its_status_is_not():
    edited = thing("CronJob", "report", metadata=written(8, "spec", "kubectl-set"), spec={})
    ran = thing("CronJob", "backup", metadata=written(8, "status"), spec={})
    assert told(edited, ran) == ["CronJob report was edited by kubectl-set"]
