import pytest
import yaml

from sreagent.contracts.finding import Strength
from tests.support.signals import app, causes, run, shop, stated, thing

NAMES = ("orders", "stock", "bills", "mail", "search", "reviews")
APPS = [item for name in NAMES for item in app(f"acme-{name}-service")]
HTTP_ROUTES = "httproutes.gateway.networking.k8s.io"


def gateway(text):
    mounted = {"volumes": [{"name": "c", "configMap": {"name": "edge"}}]}
    return [*app("edge", spec=mounted), thing("ConfigMap", "edge", data={"config": text})]


def spring(**backends):
    routes = [
        {
            "id": name,
            "uri": f"lb://${{HOST:acme-{backend}-service}}",
            "predicates": [f"Path=/api/v1/{name}/**"],
        }
        for name, backend in ({name: name for name in NAMES} | backends).items()
    ]
    return gateway(yaml.safe_dump({"spring": {"cloud": {"gateway": {"routes": routes}}}}))


def ingress(*routes):
    paths = [
        {"path": path, "backend": {"service": {"name": name, "port": port}}} for path, name, port in routes
    ]
    return thing("Ingress", "site", spec={"rules": [{"http": {"paths": paths}}]})


@pytest.mark.parametrize("backend", ["stock", "nowhere"])
def test_the_service_that_should_get_the_paths_is_named(backend):
    result = run("routes", APPS, spring(orders=backend))
    assert causes(result) == [("gateway-misroute", "acme-orders-service")]
    assert stated(result)[0].strength is Strength.DIRECT
    assert shop("edge") in stated(result)[0].explains


def test_routes_to_parts_that_are_not_deployed_pass():
    assert causes(run("routes", APPS, spring(admin="admin"))) == []


def test_a_gateway_with_no_convention_is_not_held_to_one():
    assert causes(run("routes", APPS, spring(**dict.fromkeys(NAMES, "stock")))) == []


@pytest.mark.parametrize("text", ["predicates: [", "spring: {cloud: {gateway: {routes: [predicates, 3]}}}"])
def test_a_file_that_is_no_route_table_is_passed_over(text):
    assert causes(run("routes", APPS, gateway(text))) == []


def test_nginx():
    text = "location /stock/ {\n  proxy_pass http://acme-stock-service:9090/;\n}\n"
    assert causes(run("routes", APPS, gateway(text))) == [("gateway-misroute", "acme-stock-service")]


@pytest.mark.parametrize(
    ("route", "blamed"),
    [
        (("/", "web", {"number": 8080}), None),
        (("/", "web", {"name": "main"}), None),
        (("/orders", "web", {"number": 8080}), None),
        (("/", "redirect", {"name": "use-annotation"}), None),
        (("/", "web", {"number": 80}), "web"),
        (("/", "web", {"name": "http"}), "web"),
        (("/orders", "orders-v1", {"number": 8080}), "orders"),
        (("/", "gone", {"number": 8080}), "gone"),
    ],
)
def test_an_ingress_backend(route, blamed):
    expected = [("gateway-misroute", blamed)] if blamed else []
    assert causes(run("routes", app("web"), app("orders"), ingress(route))) == expected


def test_a_route_that_the_gateway_does_not_accept():
    refusal = {"type": "Accepted", "status": "False", "reason": "NotAllowedByListeners"}
    route = thing(
        "HTTPRoute",
        "web",
        spec={"rules": [{"backendRefs": [{"name": "web", "port": 8080}]}]},
        status={"parents": [{"parentRef": {"name": "public"}, "conditions": [refusal]}]},
    )
    result = run("routes", app("web"), route, custom_kinds=[HTTP_ROUTES])
    assert causes(result) == [("route-not-accepted", "web")]
    assert "NotAllowedByListeners" in stated(result)[0].summary
