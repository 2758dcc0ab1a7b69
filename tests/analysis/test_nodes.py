import pytest

from sreagent.contracts.alert import Alert
from sreagent.contracts.target import Subject
from tests.support.diagnosis import diagnose
from tests.support.objects import (
    DAY,
    ago,
    app,
    condition,
    control_plane,
    event,
    node,
    pending,
    pod_name,
    sample,
    thing,
    units,
    waiting,
)

SILENT = condition("Ready", "Unknown", "NodeStatusUnknown", "Kubelet stopped posting node status.")
NO_RUNTIME = condition(
    "Ready", "False", "KubeletNotReady", "[container runtime is down, PLEG is not healthy]"
)
NO_NETWORK = condition(
    "Ready", "False", "KubeletNotReady", "container runtime network not ready: NetworkReady=false"
)
STUCK = app("web", waiting("ContainerCreating"))


@pytest.mark.parametrize(
    ("conditions", "states", "cause", "confidence"),
    [
        ([SILENT], {"kubelet": 0, "containerd": 1, "docker": 0}, "kubelet-down", "high"),
        ([SILENT], {}, "kubelet-down", "medium"),
        ([SILENT], {"kubelet": 0, "containerd": 0}, "container-runtime-down", "high"),
        ([SILENT], {"kubelet": 1, "containerd": 1}, "node-not-ready", "medium"),
        ([NO_RUNTIME], {}, "container-runtime-down", "high"),
        ([], {"kubelet": 1, "containerd": 0}, "container-runtime-down", "high"),
        ([NO_NETWORK], {}, "node-not-ready", "high"),
    ],
)
def test_what_stopped_on_the_node(conditions, states, cause, confidence):
    found = diagnose(
        *STUCK, node("node-1", conditions=conditions), signals=units("node-1", **states), about="web"
    )
    assert found.top == (cause, "node-1", confidence)


def test_the_runtime_is_the_one_that_the_node_uses():
    signals = units("node-1", crio=0, containerd=1)
    assert diagnose(*STUCK, node("node-1", runtime="cri-o://1.31"), signals=signals).causes == [
        "container-runtime-down"
    ]


def test_errors_on_the_runtimes_socket_show_before_the_node_does():
    error = "dial unix /run/containerd/containerd.sock: connect: no such file or directory"
    found = diagnose(*STUCK, node("node-1"), event(pod_name("web"), "FailedCreatePodSandBox", error))
    assert found.causes == ["container-runtime-down"]


def test_an_old_sample_says_nothing():
    series = [sample(0, age=1800, node="node-1", name="kubelet.service", state="active")]
    assert diagnose(*app("web"), node("node-1"), signals={"node_systemd_unit_state": series}).causes == []


def test_a_pod_pinned_to_a_dead_node_is_the_nodes_doing():
    dead = node("node-1", conditions=[SILENT], taints=["node.kubernetes.io/unreachable:NoSchedule"])
    objects = pending("web", spec={"nodeSelector": {"kubernetes.io/hostname": "node-1"}})
    found = diagnose(*objects, dead, node("node-2"), about="web")
    assert (found.judgement.verdict, found.causes) == ("fault", ["kubelet-down"])


def test_a_dead_node_elsewhere_is_not_offered_as_the_cause():
    found = diagnose(*app("web"), node("node-1"), node("node-2", conditions=[SILENT]), about="web")
    assert found.judgement.verdict == "unknown"
    assert [candidate.role for candidate in found.judgement.candidates] == ["separate"]


def test_nodes_that_join_or_leave():
    joining = node("node-2", conditions=[NO_NETWORK], age=40)
    leaving = node("node-3", conditions=[SILENT], taints=["ToBeDeletedByClusterAutoscaler:NoSchedule"])
    assert diagnose(*app("web"), node("node-1"), joining, leaving).causes == []


@pytest.mark.parametrize(
    ("message", "age", "causes"),
    [
        ("The node was low on resource: memory.", 200, ["node-pressure"]),
        ("The node was low on resource: memory.", 3 * DAY, []),
        (
            "Pod ephemeral local storage usage exceeds the total limit of containers 1Gi.",
            200,
            ["pod-evicted"],
        ),
    ],
)
def test_evictions(message, age, causes):
    objects = app("web", nodes=("node-1", "node-2"), age=age)
    objects[1]["status"] |= {"phase": "Failed", "reason": "Evicted", "message": message}
    assert diagnose(*objects, node("node-1"), about="web").causes == causes


def test_pressure_that_harms_no_pod_answers_only_an_alert_about_the_node():
    objects = [*app("web"), node("node-1", conditions=[condition("DiskPressure", "True")])]
    assert diagnose(*objects, focus=[Subject.node("node-1")]).top == ("node-pressure", "node-1", "high")
    assert diagnose(*objects, about="web").judgement.verdict == "unknown"


def test_a_node_that_is_ready_again():
    found = diagnose(node("node-1"), focus=[Subject.node("node-1")], alert=Alert("KubeNodeNotReady"))
    assert found.judgement.verdict == "no_fault"


def lease(age):
    spec = {"holderIdentity": "control-1_3f2a", "renewTime": ago(age)}
    return thing("Lease", "kube-scheduler", namespace="kube-system", spec=spec)


@pytest.mark.parametrize(
    ("objects", "signals", "confidence"),
    [([], units("control-1", kube_scheduler=0), "high"), ([lease(700)], {}, "high"), ([], {}, "medium")],
)
def test_a_pod_that_no_scheduler_looks_at(objects, signals, confidence):
    found = diagnose(
        *pending("web", ""), node("node-1"), control_plane(), *objects, signals=signals, about="web"
    )
    assert found.top == ("scheduler-down", "control-1", confidence)


def test_a_live_scheduler_and_a_new_pod_are_not_blamed():
    assert diagnose(*pending("web", ""), node("node-1"), lease(2)).causes == []
    assert diagnose(*pending("web", "", age=3), node("node-1")).causes == []


def test_edits_that_no_controller_reads():
    objects = app("web")
    objects[0]["metadata"]["generation"], objects[0]["status"]["observedGeneration"] = 5, 4
    assert diagnose(*objects, control_plane(), about="web").top[:2] == (
        "controller-manager-down",
        "control-1",
    )
    assert diagnose(*objects, control_plane()).causes == []
