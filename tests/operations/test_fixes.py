"""Volumes, autoscalers, Jobs and stuck pods, each from `confirm` to its goal.

The lab has no storage driver and no metrics API, so the tests write a claim's and an autoscaler's status.
"""

import subprocess
from datetime import timedelta

import pytest

from lab import images
from lab.manifests import http_probe, job, resource, statefulset
from sreagent.contracts.clock import utc_now
from sreagent.contracts.errors import Refused
from sreagent.contracts.operation import State
from sreagent.contracts.target import Window
from sreagent.sources.process import Ending, Result
from tests.support.monitoring import prometheus, series
from tests.support.operations import DEV, at, on_write

pytestmark = pytest.mark.lab


def bound_claim(ana, name="data-0", expandable=True, **metadata):
    lab, unique = ana.lab, f"{ana.namespace}-{name}"
    kind = resource("storage.k8s.io/v1", "StorageClass", unique, provisioner="disks.example")
    common = {"accessModes": ["ReadWriteOnce"], "storageClassName": unique}
    disk = {"capacity": {"storage": "10Gi"}, "csi": {"driver": "disks.example", "volumeHandle": unique}}
    lab.create("", kind | {"allowVolumeExpansion": expandable})
    lab.create("", resource("v1", "PersistentVolume", unique, spec=common | disk))
    claim = resource(
        "v1", "PersistentVolumeClaim", name, spec=common | {"resources": {"requests": {"storage": "8Gi"}}}
    )
    claim["metadata"] |= metadata
    lab.create(ana.namespace, claim)
    lab.wait(lambda: lab.api.get("persistentvolumeclaims", name, ana.namespace)["status"].get("capacity"))


def driver_reports(ana, **status):
    def report(_operation):
        ana.lab.api.patch("persistentvolumeclaims", "data-0/status", ana.namespace, {"status": status})

    return at(State.VERIFYING, report)


def test_a_filling_volume_is_grown_by_half(ana):
    bound_claim(ana)
    bound_claim(ana, "data-1")
    ana.web(pod={"volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": "data-0"}}]})
    labels = {"namespace": ana.namespace, "persistentvolumeclaim": "data-0"}
    amounts = {"used": 99, "available": 1, "capacity": 100}
    history = [series(f"kubelet_volume_stats_{what}_bytes", size, **labels) for what, size in amounts.items()]
    with prometheus(history, Window(utc_now() - timedelta(hours=1), utc_now())) as url:
        ana.configure(f"{DEV}\nprometheus: {url}")
        operation = ana.confirmed("KubePersistentVolumeFillingUp", persistentvolumeclaim="data-0")

    done = ana.approve(operation, watch=driver_reports(ana, capacity={"storage": "15Gi"}))

    assert (done.state, done.outcome) == (State.SUCCEEDED, "data-0 has 15Gi")
    assert done.review.diff == ("resources.requests.storage: 8Gi -> 15Gi",)
    assert any("keep their size: data-1" in objection for objection in done.objections)


def test_a_volume_that_the_driver_cannot_grow_is_left_to_a_person(ana):
    bound_claim(ana)
    error = {"type": "ControllerResizeError", "status": "True", "message": "disk quota reached"}
    infeasible = {"storage": "ControllerResizeInfeasible"}
    watch = driver_reports(ana, conditions=[error], allocatedResourceStatuses=infeasible)

    done = ana.approve(ana.propose("grow-volume data-0 size=20Gi"), watch=watch)

    assert done.state is State.MANUAL and "disk quota reached" in done.outcome
    assert "cannot be undone" in done.compensation
    with pytest.raises(Refused, match="already growing from 10Gi to 20Gi"):
        ana.propose("grow-volume data-0 size=2x")


@pytest.mark.parametrize(
    ("claim", "size", "why"),
    [
        ({}, "9Gi", "cannot shrink"),
        ({"expandable": False}, "2x", "must support resize"),
        ({"annotations": {"meta.helm.sh/release-name": "db"}}, "2x", "set the size to 20Gi in the release's"),
    ],
)
def test_a_volume_that_must_not_grow_like_this_is_refused(ana, claim, size, why):
    bound_claim(ana, **claim)
    with pytest.raises(Refused, match=why):
        ana.propose(f"grow-volume pvc/data-0 size={size}")


def autoscaler_wants(ana, wanted):
    """One round of its controller."""
    most = ana.lab.api.get("horizontalpodautoscalers", "web", ana.namespace)["spec"]["maxReplicas"]
    replicas, held = min(wanted, most), wanted > most
    limited = {"status": str(held), "reason": "TooManyReplicas" if held else "DesiredWithinRange"}
    conditions = [{"type": "ScalingActive", "status": "True"}, {"type": "ScalingLimited", **limited}]
    status = {"currentReplicas": replicas, "desiredReplicas": replicas, "conditions": conditions}
    ana.edit(replicas=replicas)
    ana.lab.api.patch("horizontalpodautoscalers", "web/status", ana.namespace, {"status": status})


@pytest.mark.parametrize(
    ("wanted", "quota", "state", "outcome", "most"),
    [
        (3, 9, State.SUCCEEDED, "web has 3 of 3 pods ready", 3),
        (8, 9, State.MANUAL, "wants more than its new maximum", 3),
        (3, 2, State.COMPENSATED, "exceeded quota", 2),
    ],
)
def test_an_autoscaler_at_its_maximum_is_given_more(ana, lab, wanted, quota, state, outcome, most):
    ana.web(replicas=2)
    ana.limit_pods(quota)
    spec = {
        "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"},
        "maxReplicas": 2,
    }
    lab.create(ana.namespace, resource("autoscaling/v2", "HorizontalPodAutoscaler", "web", spec=spec))
    autoscaler_wants(ana, wanted)
    operation = ana.confirmed("KubeHpaMaxedOut", horizontalpodautoscaler="web")

    def once_it_is_seen_to_wait(now):
        if "has not acted" in now.outcome:
            autoscaler_wants(ana, wanted)

    done = ana.approve(operation, watch=once_it_is_seen_to_wait)

    assert done.state is state and outcome in done.outcome and done.review.diff == ("maxReplicas: 2 -> 3",)
    assert lab.api.get("horizontalpodautoscalers", "web", ana.namespace)["spec"]["maxReplicas"] == most
    with pytest.raises(Refused, match=f"is already {most}"):
        ana.propose("raise-autoscaler hpa/web max=2")


def wait_failed(ana, name):
    ana.lab.wait(lambda: "'Failed'" in str(ana.lab.api.get("jobs", name, ana.namespace)["status"]))


def jobs(ana):
    return ana.lab.api.items("jobs", ana.namespace)


def failed_cronjob_run(ana):
    """The CronJob has been corrected since."""
    spec = {"schedule": "0 0 29 2 *", "jobTemplate": {"spec": job("report", images.TASK_FAILING)["spec"]}}
    ana.lab.create(ana.namespace, resource("batch/v1", "CronJob", "report", spec=spec))
    ana.lab.kubectl("-n", ana.namespace, "create", "job", "report-1", "--from=cronjob/report")
    wait_failed(ana, "report-1")
    ana.lab.kubectl("-n", ana.namespace, "set", "image", "cronjob/report", f"report={images.TASK}")


def test_a_cronjobs_failed_run_is_run_again_once_from_its_present_template(ana, ben):
    failed_cronjob_run(ana)
    operation, twin = ana.confirmed("KubeJobFailed", job_name="report-1"), ben.propose("rerun-job report-1")

    done = ana.approve(operation)

    assert done.state is State.SUCCEEDED and done.outcome.endswith("is complete")
    with pytest.raises(Refused, match="already made this change"):
        ben.approve(twin)
    assert [one["metadata"]["ownerReferences"][0]["name"] for one in jobs(ana)] == ["report", "report"]


def test_a_run_that_a_later_one_has_made_up_for_is_not_run_again(ana, lab):
    failed_cronjob_run(ana)
    lab.kubectl("-n", ana.namespace, "create", "job", "report-2", "--from=cronjob/report")
    lab.wait(lambda: lab.api.get("jobs", "report-2", ana.namespace)["status"].get("completionTime"))
    for name, why in (("report-1", "a successful run since"), ("report-2", "has not failed")):
        with pytest.raises(Refused, match=why):
            ana.propose(f"rerun-job {name}")


def test_a_lone_job_runs_once_though_the_answer_is_lost_and_its_secret_is_not_shown(ana, lab, monkeypatch):
    password = [{"name": "DB_PASSWORD", "value": "hunter2-hunter2"}]
    lab.create(ana.namespace, job("migrate", images.TASK_FAILING, env=password))
    wait_failed(ana, "migrate")
    operation = ana.propose("rerun-job migrate")
    on_write(monkeypatch, lambda send: send() and Result(Ending.TIMED_OUT, -9))

    done = ana.approve(operation)

    assert (
        done.state is State.MANUAL and "failed too" in done.outcome and "no clear answer" in str(done.history)
    )
    assert [one["spec"]["template"]["spec"]["containers"][0]["env"] for one in jobs(ana)] == [password] * 2
    assert not any(b"hunter2" in path.read_bytes() for path in ana.home.rglob("*") if path.is_file())


def test_on_production_the_printed_command_runs_the_job(ana, lab):
    failed_cronjob_run(ana)
    operation = ana.approve(ana.propose("rerun-job report-1", "prod-1"))
    subprocess.run(*operation.review.commands, shell=True, env=lab.env, check=True)
    assert ana.act("verify", operation).state is State.SUCCEEDED


def test_also_a_lone_one_whose_variable_is_masked(ana, lab):
    password = [{"name": "DB_PASSWORD", "value": "hunter2-hunter2"}]
    lab.create(ana.namespace, job("migrate", images.TASK_FAILING, env=password))
    wait_failed(ana, "migrate")

    operation = ana.approve(ana.propose("rerun-job migrate", "prod-1"))
    subprocess.run(*operation.review.commands, shell=True, env=lab.env, check=True)

    assert "hunter2" not in str(operation)
    assert [one["spec"]["template"]["spec"]["containers"][0]["env"] for one in jobs(ana)] == [password] * 2


def test_a_statefulsets_stuck_pod_is_replaced_once_its_template_is_corrected(ana, lab):
    lab.create(ana.namespace, statefulset("web", replicas=2, readinessProbe=http_probe()))
    lab.wait_ready(ana.namespace, "web", "statefulsets")
    lab.set_container(ana.namespace, "web", "statefulsets", image=images.WEB_CRASHING)
    lab.wait_reason(ana.namespace, "CrashLoopBackOff")
    with pytest.raises(Refused, match="no pod that is stuck"):
        ana.propose("replace-stuck-pod web")
    lab.set_container(ana.namespace, "web", "statefulsets", image=images.WEB_NEXT)

    done = ana.approve(ana.confirmed("KubePodCrashLooping", pod="web-1"))

    assert (done.workflow, done.state) == ("replace-stuck-pod", State.SUCCEEDED)
    assert done.review.diff == (f"Pod {ana.namespace}/web-1: deleted",)
    assert [pod["spec"]["containers"][0]["image"] for pod in lab.pods(ana.namespace)] == [images.WEB_NEXT] * 2
