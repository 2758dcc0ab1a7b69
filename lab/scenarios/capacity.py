"""Quotas, autoscalers, disruption budgets and memory limits."""

from contextlib import suppress

from lab import manifests
from lab.api import ApiError, Object
from lab.kubelet.world import stamp
from lab.recording import alerts
from lab.recording.application import NAMESPACE, image
from lab.recording.application import memory as memory_of
from lab.recording.scenario import Family
from lab.recording.stage import DAY, Stage
from lab.scenarios import distractions

quota = Family("quota", "dev", "pod-creation")
scaling = Family("scaling", "holdout", "replicas")
memory = Family("memory", "dev")

_OF_NAMESPACE = f"namespace/{NAMESPACE}"


def _limit(stage: Stage, resource: str, amount: str) -> None:
    stage.create(manifests.quota("team-allowance", {resource: amount}))
    stage.elapse(3 * DAY)


@quota.fault("quota-cpu-exceeded", _OF_NAMESPACE, stack="jvm")
def scale_beyond_cpu_quota(stage: Stage) -> Object:
    _limit(stage, "requests.cpu", "800m")
    stage.scale("fares", 3)
    stage.elapse(18)
    return alerts.replicas_mismatch(stage, "fares")


@quota.fault("quota-memory-exceeded", _OF_NAMESPACE, difficulty="medium", stack="jvm")
def release_beyond_memory_quota(stage: Stage) -> Object:
    _limit(stage, "limits.memory", "3Gi")
    stage.release("fares", resources=memory_of("2Gi"))
    stage.elapse(14)
    return alerts.errors(stage)


@quota.fault("quota-pods-exceeded", _OF_NAMESPACE)
def no_room_for_the_surge_pod(stage: Stage) -> Object:
    _limit(stage, "pods", "4")
    stage.release("booking", image=image("booking:4.1.3"))
    stage.elapse(26)
    return alerts.rollout_stuck(stage, "booking")


@quota.fault("quota-services-exceeded", _OF_NAMESPACE, difficulty="hard", stack="network", change="none")
def service_cannot_be_made_again(stage: Stage) -> Object:
    _limit(stage, "services", "3")
    stage.api.delete("services", "fares", NAMESPACE)
    with suppress(ApiError):
        stage.create(manifests.service("fares"))
    stage.elapse(11)
    return alerts.vague(stage, alerts.errors(stage))


@quota.fault("quota-storage-exceeded", _OF_NAMESPACE, stack="database", difficulty="medium")
def replica_beyond_storage_quota(stage: Stage) -> Object:
    _limit(stage, "requests.storage", "30Gi")
    stage.scale("ledger-db", 2, "statefulsets")
    stage.elapse(18)
    return alerts.replicas_mismatch(stage, "ledger-db", "StatefulSet")


@quota.lookalike(difficulty="hard")
def quota_full_with_nothing_waiting(stage: Stage) -> Object:
    _limit(stage, "pods", "4")
    return alerts.vague(stage)


@quota.lookalike(change="related")
def quota_was_raised(stage: Stage) -> Object:
    _limit(stage, "pods", "4")
    stage.scale("portal", 2)
    stage.elapse(18)
    page = alerts.replicas_mismatch(stage, "portal")
    stage.patch("resourcequotas", "team-allowance", {"spec": {"hard": {"pods": "10"}}})
    stage.lab.wait(lambda: len(stage.pods("portal")) == 2)
    return alerts.resolved(stage, distractions.passed(stage, page, 20))


def _autoscale(stage: Stage, replicas: int, percent: int, limited: str, message: str) -> Object:
    """The lab has no metrics API, so the autoscaler's status is written as its controller would."""
    cpu = {"name": "cpu", "target": {"type": "Utilization", "averageUtilization": 90}}
    spec = {
        "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "booking"},
        "minReplicas": 1,
        "maxReplicas": 2,
        "metrics": [{"type": "Resource", "resource": cpu}],
    }
    stage.create(manifests.resource("autoscaling/v2", "HorizontalPodAutoscaler", "booking", spec=spec))
    stage.elapse(5 * DAY)
    stage.weather.load = percent / 80
    stage.scale("booking", replicas)
    conditions = [
        ("AbleToScale", "ReadyForNewScale", "recommended size matches current size"),
        ("ScalingActive", "ValidMetricFound", "the HPA was able to successfully calculate a replica count"),
        ("ScalingLimited", limited, f"the desired replica count is {message} replica count"),
    ]
    status = {
        "currentReplicas": replicas,
        "desiredReplicas": replicas,
        "currentMetrics": [
            {"type": "Resource", "resource": {"name": "cpu", "current": {"averageUtilization": percent}}}
        ],
        "conditions": [
            {
                "type": kind,
                "status": "True",
                "reason": why,
                "message": text,
                "lastTransitionTime": stamp(stage.now),
            }
            for kind, why, text in conditions
        ],
    }
    stage.patch("horizontalpodautoscalers", "booking/status", {"status": status})
    stage.elapse(19)
    return {"namespace": NAMESPACE, "horizontalpodautoscaler": "booking"}


@scaling.fault("autoscaler-maxed", "booking", change="none")
def autoscaler_at_maximum(stage: Stage) -> Object:
    labels = _autoscale(stage, 2, 128, "TooManyReplicas", "more than the maximum")
    return alerts.kube(
        stage, "KubeHpaMaxedOut", "HPA rentals/booking has been running at max replicas.", **labels
    )


@scaling.lookalike()
def autoscaler_at_minimum(stage: Stage) -> Object:
    labels = _autoscale(stage, 1, 30, "TooFewReplicas", "less than the minimum")
    text = "HPA rentals/booking has not matched the desired number of replicas."
    return alerts.kube(stage, "KubeHpaReplicasMismatch", text, **labels)


def _budget(stage: Stage, at_least: int) -> Object:
    spec = {"minAvailable": at_least, "selector": {"matchLabels": {"app": "booking"}}}
    stage.create(manifests.resource("policy/v1", "PodDisruptionBudget", "booking", spec=spec))
    stage.elapse(DAY)
    text = "PDB rentals/booking expects more healthy pods."
    return alerts.kube(
        stage, "KubePdbNotEnoughHealthyPods", text, namespace=NAMESPACE, poddisruptionbudget="booking"
    )


@scaling.fault("disruption-budget-blocking", "booking", change="none", difficulty="medium")
def budget_stops_a_drain(stage: Stage) -> Object:
    page = _budget(stage, at_least=2)
    stage.patch("nodes", stage.pods("booking")[0]["spec"]["nodeName"], {"spec": {"unschedulable": True}}, "")
    stage.elapse(20)
    return page


@scaling.lookalike()
def budget_with_room_to_spare(stage: Stage) -> Object:
    stage.scale("booking", 2)
    return _budget(stage, at_least=1)


def _starve_fares(stage: Stage) -> None:
    stage.release("fares", resources=memory_of("512Mi"))
    stage.elapse(21)


@memory.fault("oom-killed", "fares", stack="jvm")
def heap_as_large_as_the_limit(stage: Stage) -> Object:
    _starve_fares(stage)
    return alerts.crash_looping(stage, "fares")


@memory.fault("oom-killed", "fares", stack="jvm", noise="yes", data="stale-topology", difficulty="hard")
def oom_behind_a_stale_topology(stage: Stage) -> Object:
    distractions.retired_service(stage)
    distractions.chatter(stage)
    _starve_fares(stage)
    return alerts.errors(stage)


@memory.fault("oom-killed", "booking", data="conflicting", difficulty="medium")
def oom_between_scrapes(stage: Stage) -> Object:
    """The memory series stays well under the limit, since each run ends before a scrape sees it."""
    labels = {"namespace": NAMESPACE, "service": "booking"}
    stage.monitor.gauges.append(("service:memory_bytes", labels, lambda at: 21 * 2**20))
    stage.elapse(40)
    stage.release("booking", resources=memory_of("64Mi"))
    stage.elapse(19)
    return alerts.crash_looping(stage, "booking")


def _memory_page(stage: Stage, service: str, mebibytes: int) -> Object:
    text = f"{service} uses more than three quarters of its memory limit."
    return alerts.threshold(
        stage, "MemoryNearLimit", text, "service:memory_bytes", f"> {mebibytes * 2**20}", service=service
    )


@memory.fault("memory-leak", "booking", difficulty="medium")
def memory_climbs_since_the_release(stage: Stage) -> Object:
    stage.release("booking", image=image("booking:4.3.0"))
    stage.elapse(112)
    return _memory_page(stage, "booking", 192)


@memory.lookalike(stack="jvm", difficulty="hard")
def heap_is_large_and_level(stage: Stage) -> Object:
    """A threshold that a fixed heap has always been above."""
    return _memory_page(stage, "fares", 576)


@memory.lookalike()
def one_oom_last_week(stage: Stage) -> Object:
    stage.release("booking", image=image("booking:4.3.0"))
    stage.elapse(100)
    # Whatever made it grow does not happen again after the restart.
    stage.world.images[image("booking:4.3.0")] = stage.world.images[image("booking:4.1.2")]
    stage.elapse(7 * DAY)
    return alerts.vague(stage)
