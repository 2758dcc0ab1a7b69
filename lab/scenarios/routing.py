"""Healthy pods that requests do not reach."""

from lab.api import Object, path_of
from lab.manifests import resource
from lab.recording import alerts
from lab.recording.application import NAMESPACE, env, routes
from lab.recording.scenario import Family
from lab.recording.stage import DAY, Stage
from lab.scenarios import distractions

services = Family("services", "dev")
ingress = Family("ingress", "holdout", "gateway-routes")


def _outage(stage: Stage) -> Object:
    stage.elapse(11)
    return alerts.errors(stage)


def _set_port(stage: Stage, name: str, **port: object) -> None:
    change = {"spec": {"ports": [{"port": 8080, "targetPort": 8080, **port}]}}
    stage.api.request("PATCH", path_of("services", name, NAMESPACE), change, "application/merge-patch+json")


@services.fault("service-selector-unmatched", "fares", stack="network")
def selector_edited(stage: Stage) -> Object:
    stage.patch("services", "fares", {"spec": {"selector": {"app": "fares-v2"}}})
    return _outage(stage)


@services.fault(
    "service-selector-unmatched", "booking", stack="network", data="conflicting", difficulty="hard"
)
def selector_edited_under_a_green_probe(stage: Stage) -> Object:
    """A black-box probe stays green, because it goes to the pod and not through the Service."""
    labels = {"namespace": NAMESPACE, "service": "booking", "port": "8080"}
    stage.monitor.gauges.append(("probe_success", labels, lambda at: 1))
    stage.elapse(50)
    stage.patch("services", "booking", {"spec": {"selector": {"tier": "api"}}})
    return alerts.vague(stage, _outage(stage))


@services.fault("service-wrong-target-port", "booking", stack="network", noise="yes", difficulty="medium")
def target_port_edited(stage: Stage) -> Object:
    distractions.broken_bystander(stage)
    _set_port(stage, "booking", targetPort=80)
    return _outage(stage)


@services.fault(
    "service-wrong-protocol", "fares", stack="network", data="missing-telemetry", difficulty="medium"
)
def service_turned_to_udp(stage: Stage) -> Object:
    _set_port(stage, "fares", protocol="UDP")
    distractions.lose_metrics(stage)
    return alerts.vague(stage, _outage(stage))


@services.fault("scaled-to-zero", "fares", data="stale-topology", difficulty="hard")
def needed_and_retired_both_at_zero(stage: Stage) -> Object:
    distractions.retired_service(stage)
    stage.scale("fares", 0)
    return _outage(stage)


@services.fault("dependency-wrong-address", "booking", stack="network", difficulty="medium")
def address_mistyped(stage: Stage) -> Object:
    stage.release("booking", env=env(FARES_URL="http://fare:8080"))
    return _outage(stage)


@services.fault("pod-dns-broken", "booking", stack="network", difficulty="medium")
def pod_uses_the_nodes_resolver(stage: Stage) -> Object:
    stage.release_pod("booking", dnsPolicy="Default")
    return _outage(stage)


def _admit_only(stage: Stage, server: str, client: str) -> None:
    rule = {"from": [{"podSelector": {"matchLabels": {"app": client}}}]}
    spec = {"podSelector": {"matchLabels": {"app": server}}, "ingress": [rule]}
    stage.create(resource("networking.k8s.io/v1", "NetworkPolicy", f"{server}-callers", spec=spec))


@services.fault("network-policy-blocking", "fares", stack="network", difficulty="medium")
def policy_forgets_a_caller(stage: Stage) -> Object:
    _admit_only(stage, "fares", "portal")
    return _outage(stage)


@services.lookalike(stack="network", change="unrelated")
def policy_admits_the_caller(stage: Stage) -> Object:
    _admit_only(stage, "fares", "booking")
    stage.elapse(14)
    return alerts.vague(stage)


@services.lookalike(data="stale-topology", difficulty="hard")
def retired_service_at_zero(stage: Stage) -> Object:
    distractions.retired_service(stage)
    return alerts.vague(stage)


@services.lookalike(stack="network", change="related")
def selector_put_back(stage: Stage) -> Object:
    page = selector_edited(stage)
    stage.patch("services", "fares", {"spec": {"selector": {"app": "fares"}}})
    return distractions.passed(stage, page, 22)


def _edge_page(stage: Stage) -> Object:
    text = "More than 5% of the requests to rentals.example.com fail at the ingress."
    return alerts.alert("IngressErrorRate", text, stage.now - 480, namespace=NAMESPACE, ingress="rentals")


@ingress.fault("gateway-misroute", "booking", stack="load-balancer", difficulty="hard")
def bookings_routed_to_fares(stage: Stage) -> Object:
    stage.patch("ingresses", "rentals", {"spec": {"rules": routes(bookings="fares")}})
    stage.weather.stray["fares"] = "WARN [http-3] c.e.Handler - 404 No mapping for GET /api/bookings/{n}"
    stage.elapse(12)
    return _edge_page(stage)


@ingress.fault("gateway-misroute", "booking", stack="load-balancer", difficulty="medium", noise="yes")
def bookings_routed_to_nothing(stage: Stage) -> Object:
    distractions.chatter(stage)
    stage.patch("ingresses", "rentals", {"spec": {"rules": routes(bookings="booking-api")}})
    stage.elapse(12)
    return _edge_page(stage)


@ingress.lookalike(stack="load-balancer")
def scanner_made_the_errors(stage: Stage) -> Object:
    stage.elapse(DAY)
    stage.weather.stray["portal"] = "level=info GET /wp-admin/{n}.php status=404"
    stage.elapse(9)
    page = _edge_page(stage)
    stage.weather.stray.clear()
    return distractions.passed(stage, page)
