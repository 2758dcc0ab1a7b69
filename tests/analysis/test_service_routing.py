import pytest

from tests.support.diagnosis import diagnose
from tests.support.objects import ago, app, calls, container, pod_name, podless, sample, service, thing

PROBED = [container(readinessProbe={"tcpSocket": {"port": 8080}})]


def port(target, protocol="TCP", **fields):
    return {"port": 80, "targetPort": target, "protocol": protocol, **fields}


@pytest.mark.parametrize("name", ["cart-api", "front-door"])
@pytest.mark.parametrize(
    "selector", [{"app": "cart_api"}, {"application": "cart-api"}, {"app": "cart-api", "env": "live"}]
)
def test_a_selector_that_misses(name, selector):
    found = diagnose(*app("cart-api"), *app("mail"), service("mail"), service(name, selector=selector))
    assert found.top[:2] == ("service-selector-unmatched", "cart-api")
    assert (found.finding.facts["service"], found.finding.facts["wanted"]) == (name, "app=cart-api")


def test_a_selector_that_takes_another_workloads_pods():
    objects = [
        *app("web"),
        *app("mail", containers=[container(port=25)]),
        service("web", selector={"app": "mail"}),
    ]
    assert diagnose(*objects).top[:2] == ("service-selector-unmatched", "web")


@pytest.mark.parametrize(
    ("target", "workers_port", "error", "blamed"),
    [
        (8080, None, "connection refused", True),
        (8080, 9100, "connection refused", True),
        (8080, 8080, "connection refused", False),
        ("http", None, "connection refused", False),
        (8080, None, "i/o timeout", False),
        (8080, None, "", False),
    ],
)
def test_a_selector_that_also_takes_pods_without_the_port(target, workers_port, error, blamed):
    served = container(ports=[{"name": "http", "containerPort": 8080}])
    both = [*app("api", containers=[served]), *app("worker", containers=[container(port=workers_port)])]
    for one in (one for one in both if one["kind"] == "Pod"):
        one["metadata"]["labels"]["team"] = "sales"
    lines = "".join(f"{ago(age)} ERROR dial tcp api:80: {error}\n" for age in range(200, 0, -10) if error)
    found = diagnose(
        *both,
        *app("web", containers=calls("api")),
        service("api", port(target), selector={"team": "sales"}),
        about="api",
        logs={pod_name("web"): lines},
    )
    assert ("service-selector-too-wide" in found.causes) is blamed
    if blamed:
        assert (found.top[:2], found.finding.facts["wanted"]) == (
            ("service-selector-too-wide", "api"),
            "app=api",
        )


def test_services_that_are_rightly_empty():
    leftover, canary = service("legacy"), service("web-canary", selector={"app": "web", "track": "canary"})
    assert diagnose(*app("web"), service("web"), leftover, canary).causes == []
    assert diagnose(*podless("web"), service("web")).causes == []


def test_a_role_label_that_the_application_sets_is_not_the_selectors_fault():
    objects = app("db")
    objects[1]["metadata"]["labels"]["role"] = "follower"
    found = diagnose(*objects, service("db", selector={"app": "db", "role": "leader"}))
    assert found.causes == []
    assert "symptom" in found.stances()


@pytest.mark.parametrize(
    ("ports", "blamed"), [([port("metrics")], True), ([port("metrics"), port("http")], False)]
)
def test_a_service_that_leads_its_callers_to_the_metrics_port(ports, blamed):
    declared = [{"containerPort": 8080, "name": "http"}, {"containerPort": 9102, "name": "metrics"}]
    objects = [*app("api", containers=[container(ports=declared)]), service("api", *ports)]
    found = diagnose(*objects, *app("web", containers=calls("api")), about="web")
    assert found.causes == ["service-wrong-target-port"] * blamed


@pytest.mark.parametrize("target", [8081, "web"])
def test_a_target_port_that_is_not_served(target):
    found = diagnose(*app("web", containers=PROBED), service("web", port(target)))
    assert (found.judgement.verdict, found.causes) == ("fault", ["service-wrong-target-port"])
    assert found.finding.facts["wanted"] == "8080"


@pytest.mark.parametrize(
    "data",
    [
        {"logs": {pod_name("web"): "listening on :8081\n"}},
        {"signals": {"probe_success": [sample(1, namespace="shop", service="web", port="80")]}},
    ],
)
def test_an_undeclared_port_that_is_seen_to_work(data):
    assert diagnose(*app("web", containers=PROBED), service("web", port(8081)), **data).causes == []


@pytest.mark.parametrize(
    "published",
    [
        thing("Endpoints", "web", subsets=[{"ports": [{"name": "http", "port": 8080}]}]),
        thing(
            "EndpointSlice",
            "web-x",
            labels={"kubernetes.io/service-name": "web"},
            ports=[{"name": "http", "port": 8080}],
        ),
    ],
)
def test_a_port_name_that_the_cluster_has_resolved(published):
    assert diagnose(*app("web"), service("web", port("web", name="http")), published).causes == []


def test_the_metrics_port_of_an_exporter_that_is_off():
    assert diagnose(*app("web"), service("web", port(8080), port("metrics", name="metrics"))).causes == []


@pytest.mark.parametrize(
    ("declared", "offered", "causes"),
    [
        ("TCP", [port(8080, "UDP")], ["service-wrong-protocol"]),
        ("TCP", [port("main", "SCTP")], ["service-wrong-protocol"]),
        ("UDP", [port(8080)], ["service-wrong-protocol"]),
        ("TCP", [port(8080), port(8080, "UDP")], []),
    ],
)
def test_the_protocol(declared, offered, causes):
    containers = [container(ports=[{"name": "main", "containerPort": 8080, "protocol": declared}])]
    assert diagnose(*app("web", containers=containers), service("web", *offered)).causes == causes
