"""Trouble with a node or the control plane. fares and the database run on node-c."""

from lab.api import Object
from lab.kubelet.nodes import CONTROL, DISK_PRESSURE, HEALTHY, RUNTIME_DOWN
from lab.recording import alerts
from lab.recording.scenario import Family
from lab.recording.stage import Stage
from lab.scenarios import distractions

health = Family("node-health", "holdout")

NODE = "node-c"


def _ready(stage: Stage) -> bool:
    return not stage.api.get("nodes", NODE)["spec"].get("taints")


def _stop_runtime(stage: Stage) -> Object:
    stage.weather.stopped_units.add((NODE, "containerd"))
    stage.lab.kubelet.report(NODE, RUNTIME_DOWN)
    stage.lab.wait(lambda: not _ready(stage))
    # After five minutes its pods would be evicted.
    stage.elapse(4.5)
    return alerts.node_not_ready(stage, NODE)


@health.fault("container-runtime-down", f"node/{NODE}", change="none")
def runtime_stopped(stage: Stage) -> Object:
    return _stop_runtime(stage)


@health.fault("kubelet-down", f"node/{NODE}", change="unrelated", difficulty="medium")
def kubelet_stopped(stage: Stage) -> Object:
    distractions.harmless_release(stage)
    stage.weather.stopped_units.add((NODE, "kubelet"))
    stage.lab.kubelet.stop(NODE)
    stage.lab.wait(lambda: not _ready(stage))
    stage.elapse(4.5)
    return alerts.errors(stage)


@health.fault("kube-proxy-down", f"node/{NODE}", stack="network", change="none", difficulty="hard")
def kube_proxy_stopped(stage: Stage) -> Object:
    stage.weather.stopped_units.add((NODE, "kube-proxy"))
    stage.elapse(11)
    return alerts.vague(stage, alerts.errors(stage))


@health.fault("node-pressure", f"node/{NODE}", change="none", difficulty="medium")
def disk_pressure_evicts(stage: Stage) -> Object:
    stage.lab.kubelet.report(NODE, DISK_PRESSURE)
    stage.lab.wait(lambda: not _ready(stage))
    stage.settle()
    with stage.lab.kubelet.paused() as world:
        message = "The node was low on resource: ephemeral-storage. "
        world.pods[stage.pods("fares")[0]["metadata"]["uid"]].stop(eviction=message)
    stage.elapse(18)
    return alerts.replicas_mismatch(stage, "fares")


@health.fault("scheduler-down", f"node/{CONTROL}", difficulty="medium", change="none")
def scheduler_stopped(stage: Stage) -> Object:
    stage.lab.plane.stop_scheduler()
    stage.delete_pods("booking")
    stage.elapse(18)
    return alerts.pod_not_ready(stage, "booking")


@health.lookalike()
def node_came_back(stage: Stage) -> Object:
    page = _stop_runtime(stage)
    stage.weather.stopped_units.clear()
    stage.lab.kubelet.report(NODE, {"Ready": HEALTHY["Ready"]})
    stage.lab.wait(lambda: _ready(stage))
    # A kubelet reports its pods afresh when it returns.
    with stage.lab.kubelet.paused() as world:
        for pod in world.pods.values():
            pod.sent_status = {}
    return distractions.passed(stage, page, 25)
