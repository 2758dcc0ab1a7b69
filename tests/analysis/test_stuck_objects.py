"""Ways in which objects get stuck with no error of their own, each beside a lookalike that is in order."""

import pytest

from sreagent.contracts.alert import Alert
from tests.support.diagnosis import diagnose
from tests.support.objects import (
    ago,
    app,
    calls,
    condition,
    container,
    controller,
    crashing,
    event,
    node,
    pending,
    pod,
    pod_name,
    running,
    service,
    thing,
    waiting,
)
from tests.support.signals import log


def asked(text, *objects, **options):
    return diagnose(*objects, alert=Alert("", annotations={"summary": text}), **options)


def stateful(pod_revision, image, state, current="good"):
    own = controller("queue", {"containers": [container(image="queue:1")]}, kind="StatefulSet")
    own["status"] = {"currentRevision": current, "updateRevision": "good"}
    spec, labels = {"containers": [container(image=image)]}, {"controller-revision-hash": pod_revision}
    return [own, pod("queue-0", spec, [state], owner=("StatefulSet", "queue"), labels=labels)]


@pytest.mark.parametrize(
    ("objects", "causes"),
    [
        (stateful("bad", "queue:typo", waiting("ErrImagePull", "not found")), ["statefulset-rollout-stuck"]),
        (stateful("bad", "queue:typo", crashing(), current="bad"), ["statefulset-rollout-stuck"]),
        (stateful("good", "queue:1", waiting("ErrImagePull", "not found")), ["image-not-found"]),
        (stateful("old", "queue:1", crashing(), current="old"), ["container-crashing"]),
        (stateful("old", "queue:0", running(), current="old"), []),
    ],
    ids=["rolled back", "fixed forward", "wanted revision", "merely restarted", "waits its turn"],
)
def test_a_statefulsets_pod_that_outlasts_the_fix(objects, causes):
    found = diagnose(*objects, about="queue")
    assert found.causes == causes
    if causes == ["statefulset-rollout-stuck"]:
        assert found.top[2] == "high" and found.finding.facts["pod"] == "queue-0"


@pytest.mark.parametrize(
    ("text", "updated", "causes"),
    [
        ("the release never arrived", 0, ["workload-paused"]),
        ("the release never arrived", 1, []),
        ("errors since the release", 0, []),
    ],
)
def test_a_paused_deployment_answers_only_a_page_about_its_rollout(text, updated, causes):
    deployment, *pods = app("web")
    deployment["spec"]["paused"], deployment["status"] = True, {"replicas": 1, "updatedReplicas": updated}
    assert asked(text, deployment, *pods, about="web").causes == causes


@pytest.mark.parametrize(("about", "causes"), [("export", ["workload-paused"]), ("", [])])
def test_a_suspended_job(about, causes):
    job = controller("export", {"containers": [container()]}, kind="Job", suspend=True)
    assert diagnose(job, about=about).causes == causes


@pytest.mark.parametrize(("about", "causes"), [("agent", ["node-selector-unmatched"]), ("", [])])
def test_a_daemonset_that_runs_nowhere(about, causes):
    agent = controller(
        "agent", {"containers": [container()], "nodeSelector": {"gpu": "yes"}}, kind="DaemonSet"
    )
    assert diagnose(agent, node("node-1"), about=about).causes == causes


@pytest.mark.parametrize(("age", "causes"), [(600, ["pod-gated"]), (5, [])])
def test_a_scheduling_gate(age, causes):
    objects = pending("web", "", spec={"schedulingGates": [{"name": "example.com/quota"}]}, age=age)
    assert diagnose(*objects, node("node-1"), about="web").causes == causes


@pytest.mark.parametrize(("status", "causes"), [("False", ["pod-gated"]), ("True", [])])
def test_a_readiness_gate(status, causes):
    conditions = [condition("Ready", status), condition("lb/registered", status)]
    objects = app("web", spec={"readinessGates": [{"conditionType": "lb/registered"}]}, conditions=conditions)
    assert diagnose(*objects, about="web").causes == causes


@pytest.mark.parametrize(
    ("text", "late", "causes"),
    [
        ("a pod is stuck terminating", 600, ["deletion-stuck"]),
        ("a pod is stuck terminating", 60, ["deletion-stuck"]),
        ("what is broken?", 60, []),
        ("a pod is stuck terminating", 10, []),
        ("web is slow", 600, []),
    ],
)
def test_a_pod_that_a_finalizer_holds(text, late, causes):
    objects = app("web", nodes=["node-1", "node-1"])
    objects[-1]["metadata"] |= {"deletionTimestamp": ago(late), "finalizers": ["example.com/backup"]}
    assert asked(text, *objects).causes == causes


def test_a_namespace_and_a_claim_that_stay_terminating():
    held = [condition("NamespaceContentRemaining", "True", message="Some resources are remaining")]
    objects = [
        thing("Namespace", "shop", namespace="", status={"conditions": held}),
        thing("PersistentVolumeClaim", "data"),
    ]
    assert asked("shop cannot be deleted", *objects).causes == []
    for item in objects:
        item["metadata"] |= {"deletionTimestamp": ago(900), "finalizers": ["example.com/backup"]}
    assert asked("shop cannot be deleted", *objects).causes == ["namespace-terminating", "deletion-stuck"]


@pytest.mark.parametrize(("nodes", "causes"), [(1, ["pod-rejected-by-node"]), (2, [])])
def test_pods_that_the_kubelet_refuses(nodes, causes):
    objects = app("web", nodes=["node-1"] * nodes, age=100)
    objects[-1]["status"] = {"phase": "Failed", "reason": "SysctlForbidden", "message": "forbidden sysctl"}
    assert diagnose(*objects, about="web").causes == causes


def test_a_failing_exec_probe_is_a_verdict_with_its_command():
    probed = container(readinessProbe={"exec": {"command": ["cat", "/tmp/ready"]}})
    failed = event(pod_name("web"), "Unhealthy", "Readiness probe failed:")
    found = diagnose(*app("web", running(ready=False), containers=[probed]), failed, about="web")
    assert (found.judgement.verdict, found.causes) == ("fault", ["readiness-probe-failing"])
    assert "cat /tmp/ready" in found.judgement.headline


def test_a_failing_post_start_hook_is_no_crash():
    hooked = container(lifecycle={"postStart": {"exec": {"command": ["/warm-up"]}}})
    failed = event(pod_name("web"), "FailedPostStartHook", "PostStartHook failed")
    found = diagnose(*app("web", crashing(137), containers=[hooked]), failed, about="web")
    assert found.causes == ["container-cannot-start"] and "/warm-up" in found.judgement.headline


@pytest.mark.parametrize(
    ("text", "causes"), [("nothing is scaling", ["autoscaler-failing"]), ("what is wrong with web?", [])]
)
def test_an_autoscaler_with_no_target(text, causes):
    status = {"conditions": [condition("AbleToScale", "False", "FailedGetScale", "not found")]}
    scaler = thing(
        "HorizontalPodAutoscaler",
        "auto",
        spec={"scaleTargetRef": {"kind": "Deployment", "name": "wbe"}},
        status=status,
    )
    assert asked(text, *app("web"), scaler, about="web").causes == causes


@pytest.mark.parametrize(
    ("text", "causes"), [("my pvc is pending", ["claim-storage-class-unmatched"]), ("slow", [])]
)
def test_a_pending_claim_that_no_pod_uses(text, causes):
    claim = thing(
        "PersistentVolumeClaim", "data", spec={"storageClassName": "fast"}, status={"phase": "Pending"}
    )
    assert asked(text, claim).causes == causes


REFUSED = log("error: dial tcp stock:80: connect: connection refused")


@pytest.mark.parametrize(
    "stock",
    [
        service("stock"),
        thing("Service", "stock", spec={"ports": [{"port": 80}]}),
        thing(
            "Service", "stock", spec={"type": "ExternalName", "externalName": "gone.bank.svc.cluster.local"}
        ),
    ],
    ids=["no pods", "no endpoints", "dangling alias"],
)
def test_a_service_with_nothing_behind_it_counts_once_a_caller_fails(stock):
    objects = [*app("web", containers=calls("stock")), stock]
    found = diagnose(*objects, about="web", logs={pod_name("web"): REFUSED})
    assert found.top[:2] == ("service-without-backend", "stock") and found.judgement.verdict == "fault"
    assert diagnose(*objects, about="web", logs={pod_name("web"): ""}).causes == []


@pytest.mark.parametrize(
    ("lines", "blamed"),
    [
        (["Running on http://127.0.0.1:8080"], True),
        (["Running on all addresses (0.0.0.0)", "Running on http://127.0.0.1:8080"], False),
    ],
)
def test_a_server_that_listens_on_loopback(lines, blamed):
    objects = [*app("web", containers=calls("stock")), *app("stock"), service("stock")]
    found = diagnose(
        *objects, about="web", logs={pod_name("web"): REFUSED, pod_name("stock"): log(*lines, times=1)}
    )
    assert (found.causes[:1] == ["listens-on-loopback"]) is blamed


@pytest.mark.parametrize(
    ("text", "causes"), [("it has no external IP", ["load-balancer-pending"]), ("slow", [])]
)
def test_a_load_balancer_with_no_address(text, causes):
    assert asked(text, *app("web"), service("web", type="LoadBalancer")).causes == causes


@pytest.mark.parametrize(
    ("line", "causes"), [("lookup queue-1.peers: no such host", ["service-missing"]), ("", [])]
)
def test_a_statefulset_with_no_headless_service(line, causes):
    objects = stateful("good", "queue:1", running())
    objects[0]["spec"]["serviceName"] = "peers"
    found = diagnose(*objects, about="queue", logs={"queue-0": log(f"error: {line}") if line else ""})
    assert found.causes[:1] == causes


def ingress(status=None, **spec):
    backend = {"service": {"name": "web", "port": {"number": 80}}}
    return thing("Ingress", "public", spec={"defaultBackend": backend, **spec}, status=status or {})


def ingress_class(default="false"):
    made = thing("IngressClass", "nginx", namespace="")
    made["metadata"]["annotations"] = {"ingressclass.kubernetes.io/is-default-class": default}
    return made


@pytest.mark.parametrize(
    ("objects", "causes"),
    [
        ([ingress(ingressClassName="ngnix"), ingress_class()], ["ingress-class-missing"]),
        ([ingress(), ingress_class()], ["ingress-class-missing"]),
        ([ingress(), ingress_class("true")], []),
        ([ingress(ingressClassName="nginx"), ingress_class()], []),
        ([ingress({"loadBalancer": {"ingress": [{"ip": "192.0.2.1"}]}}, ingressClassName="own")], []),
        ([ingress(tls=[{"secretName": "tls"}]), ingress_class("true")], ["ingress-certificate-missing"]),
        ([ingress(tls=[{"secretName": "tls"}]), ingress_class("true"), thing("Secret", "tls")], []),
    ],
)
def test_an_ingress_against_the_classes_and_secrets(objects, causes):
    assert asked("the ingress does not work", *app("web"), service("web"), *objects).causes == causes


FORBIDDEN = (
    'ERROR {"message": "pods is forbidden: User \\"system:serviceaccount:shop:watcher\\" '
    "cannot list resource "
    '\\"pods\\" in API group \\"\\" in the namespace \\"shop\\""}'
)


def role(*verbs):
    return thing("Role", "reader", rules=[{"apiGroups": [""], "resources": ["pods"], "verbs": verbs}])


def binding(namespace="shop"):
    subjects = [{"kind": "ServiceAccount", "name": "watcher", "namespace": namespace}]
    return thing("RoleBinding", "read", subjects=subjects, roleRef={"kind": "Role", "name": "reader"})


@pytest.mark.parametrize(
    ("objects", "why"),
    [
        ([], "no RoleBinding names its ServiceAccount watcher"),
        ([binding(), role("get")], "has the Role reader, which does not allow that"),
        ([binding()], "the Role reader, which does not exist"),
        ([binding("default"), role("list")], "is for watcher in default, not in shop"),
        ([binding(), role("*")], ""),
    ],
)
def test_a_refused_api_call_against_the_roles(objects, why):
    found = diagnose(*app("web"), *objects, about="web", logs={pod_name("web"): log(FORBIDDEN)})
    assert ("rbac-permission-missing" in found.causes) is bool(why)
    assert not why or (
        found.judgement.headline.startswith("web may not list pods in shop")
        and why in found.judgement.headline
    )
