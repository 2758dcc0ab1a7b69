"""Every family of request metrics, side by side in one real server, as real scrape configs label them."""

import re
from datetime import timedelta

import promql_parser
import pytest

from sreagent.config import Config, Endpoint
from sreagent.contracts.clock import utc_now
from sreagent.contracts.reading import Completeness
from sreagent.contracts.target import Window
from sreagent.gateway.executors import EXECUTORS, ReadCall
from sreagent.sources.http import Http
from sreagent.sources.prometheus import Prometheus
from tests.support import monitoring
from tests.support.monitoring import counter, live_source, pod_of, scraped, series
from tests.support.remote_write import native_histograms

pytestmark = pytest.mark.lab

NOW = utc_now().replace(microsecond=0)
WINDOW = Window(NOW - timedelta(minutes=15), NOW - timedelta(seconds=7))
COLLECTOR = {"namespace": "observability", "pod": "otel-collector-0"}
SERVER = {"span_kind": "SPAN_KIND_SERVER"}
SPAN_STATUS = ("status_code", "STATUS_CODE_UNSET", "STATUS_CODE_ERROR")
OTEL_STATUS = ("http_response_status_code", "200", "503")
OTEL, PLAIN = "http_server_request_duration_seconds", "http_request_duration_seconds"


def served(histogram, second, status, total="", **labels):
    """Six good and two bad requests a second, spread evenly over 0 to 100 ms. `second` is 1 s in its unit."""
    label, good, bad = status
    history = []
    for value, rate in ((good, 6), (bad, 2)):
        own = labels | {label: value}
        history += [counter(total, rate, **own)] if total else []
        history += [
            counter(f"{histogram}_count", rate, **own),
            counter(f"{histogram}_sum", rate * second / 20, **own),
        ]
        history += [
            counter(f"{histogram}_bucket", rate, le=bound, **own) for bound in (str(second / 10), "+Inf")
        ]
    return history


def in_pod(workload):
    return {"namespace": "shop", "pod": f"{workload}-5d8f7c9b6-x2x7k", "job": "kubernetes-pods"}


def plain(**labels):
    return served(PLAIN, 1, ("code", "200", "500"), "http_requests_total", **labels)


FAMILIES = {
    "ambient": served(
        "istio_request_duration_milliseconds",
        1000,
        ("response_code", "200", "0"),
        "istio_requests_total",
        reporter="waypoint",
        destination_service_namespace="shop",
        destination_service_name="ambient",
    ),
    "linkerd": served(
        "response_latency_ms",
        1000,
        ("classification", "success", "failure"),
        "response_total",
        direction="inbound",
        **in_pod("linkerd"),
    ),
    "otel-promoted": served(
        OTEL, 1, OTEL_STATUS, k8s_namespace_name="shop", k8s_deployment_name="otel-promoted", **COLLECTOR
    ),
    "otel-pushed": served(OTEL, 1, OTEL_STATUS, job="webshop/otel-pushed"),
    "otel-exported": served(
        OTEL, 1, OTEL_STATUS, exported_job="shop/otel-exported", job="collector", **COLLECTOR
    ),
    "otel-honoured": served(OTEL, 1, OTEL_STATUS, job="otel-honoured", **COLLECTOR),
    "otel-old": served(
        "http_server_duration_milliseconds", 1000, ("http_status_code", "404", "500"), **in_pod("otel-old")
    ),
    "rpc-old": served(
        "rpc_server_duration_milliseconds", 1000, ("rpc_grpc_status_code", "5", "14"), job="rpc-old"
    ),
    "rpc-new": served(
        "rpc_server_call_duration_seconds",
        1,
        ("rpc_response_status_code", "OK", "DEADLINE_EXCEEDED"),
        job="rpc-new",
    ),
    "spring": served(
        "http_server_requests_seconds",
        1,
        ("status", "200", "502"),
        kubernetes_namespace="shop",
        kubernetes_pod_name="spring-5d8f7c9b6-x2x7k",
    ),
    "grpc": served(
        "grpc_server_handling_seconds",
        1,
        ("grpc_code", "NotFound", "Unavailable"),
        "grpc_server_handled_total",
        **in_pod("grpc"),
    ),
    "plain": plain(**in_pod("plain")),
    "express": served(PLAIN, 1, ("status_code", "200", "500"), namespace="shop", service="express"),
    "fastapi": served(PLAIN, 1, ("status", "2xx", "5xx"), "http_requests_total", job="apps", app="fastapi"),
    "connector": served(
        "traces_span_metrics_duration_milliseconds",
        1000,
        SPAN_STATUS,
        "traces_span_metrics_calls_total",
        service_name="Connector_API",
        **SERVER,
        **COLLECTOR,
    ),
    "tempo": served(
        "traces_spanmetrics_latency",
        1,
        SPAN_STATUS,
        "traces_spanmetrics_calls_total",
        service="tempo",
        **SERVER,
    ),
    "nginx": served(
        "nginx_ingress_controller_request_duration_seconds",
        1,
        ("status", "200", "504"),
        "nginx_ingress_controller_requests",
        namespace="ingress-nginx",
        service="controller-metrics",
        exported_namespace="shop",
        exported_service="nginx",
    ),
    "contour": served(
        "envoy_cluster_upstream_rq_time",
        1000,
        ("envoy_response_code_class", "2", "5"),
        "envoy_cluster_upstream_rq_xx",
        envoy_cluster_name="shop_contour_80",
        namespace="projectcontour",
    ),
}
# None of these may count.
DECOYS = [
    counter(f"{OTEL}_count", 50, job="staging/otel-pushed"),
    counter(f"{OTEL}_count", 50, job="somebody-else"),
    counter("http_requests_total", 50, code="200", **in_pod("plain") | {"namespace": "staging"}),
    counter("http_requests_total", 50, code="200", path="/healthz", **in_pod("plain")),
    counter("http_server_requests_seconds_count", 50, uri="/actuator/health", **in_pod("grpc")),
    counter("response_total", 50, direction="outbound", **in_pod("linkerd")),
    counter("traces_spanmetrics_calls_total", 50, service="tempo", span_kind="SPAN_KIND_CLIENT"),
    # The application's own count of what its proxy has counted.
    counter("http_requests_total", 50, code="200", **in_pod("linkerd")),
]
OTHERS = [
    # Its pod is of a rollout that is gone, and stopped answering ten minutes ago.
    *scraped(plain(**in_pod("down") | {"pod": "down-66b9c8d7f4-q9z4m"}), lambda second: second <= 1200),
    *scraped(served(OTEL, 1, OTEL_STATUS, **in_pod("seldom")), lambda second: second % 180 == 0),
    *plain(**in_pod("db") | {"pod": "db-0"}),
    *plain(**in_pod("db") | {"pod": "named-by-an-operator"}),
    counter("http_requests_total", 3, **in_pod("no-status")),
]
HISTORY = [*(one for history in FAMILIES.values() for one in history), *DECOYS, *OTHERS]
PODS = [
    *(pod_of(name) for name in FAMILIES.keys() - {"connector"}),
    pod_of("connector", app="connector_api"),
    *(pod_of("db", name, "StatefulSet") for name in ("db-0", "named-by-an-operator")),
]


@pytest.fixture(scope="module", params=[monitoring.prometheus, monitoring.victoria_metrics])
def source(request):
    with request.param(HISTORY, Window(NOW - timedelta(minutes=30), NOW)) as url:
        yield live_source(Config(prometheus=Endpoint(url, timeout_seconds=60)), *PODS)


def points(source, signal, window=WINDOW):
    found = source.signal(f"service:{signal}", "shop", window)
    assert found.completeness is Completeness.COMPLETE, found.reason
    return {one.labels["service"]: [value for _, value in one.points] for one in found.value}


@pytest.mark.parametrize(
    ("signal", "value", "others"),
    [
        ("requests_per_second", 8, {"db": 16, "no-status": 3}),
        ("success_ratio", 0.75, {}),
        ("latency_p90_ms", 90, {}),
        ("latency_mean_ms", 50, {}),
    ],
)
def test_each_family_gives_the_same_signals(source, signal, value, others):
    first = {name: values[0] for name, values in points(source, signal).items()}
    assert first == pytest.approx(dict.fromkeys([*FAMILIES, "down", "seldom", "db"], value) | others)


def test_rates_fit_the_scrape_interval(source):
    """A fixed two minutes would never hold two samples that are three minutes apart."""
    rates = points(source, "requests_per_second")
    assert len(rates["seldom"]) == len(rates["plain"]) == 60
    assert source.signals().scrape_seconds('http_requests_total{namespace="shop"}', WINDOW) == 30


def test_the_same_time_yesterday():
    tomorrow = Window(WINDOW.start + timedelta(days=1), WINDOW.end + timedelta(days=1))
    history = [counter("container_cpu_usage_seconds_total", 0.5, container="app", **in_pod("plain"))]
    with monitoring.prometheus(history, Window(NOW - timedelta(minutes=30), NOW)) as url:
        live = live_source(Config(prometheus=Endpoint(url)))
        [found] = live.signal("service:cpu_cores:1d_ago", "shop", tomorrow).value
        assert live.signal("service:cpu_cores", "shop", tomorrow).value is None
    assert found.points[-1] == (WINDOW.end.timestamp(), pytest.approx(0.5))


def test_a_server_with_one_family_is_asked_little(monkeypatch):
    asked, get = [], Http.get
    monkeypatch.setattr(Http, "get", lambda *arguments: asked.append(arguments[1]) or get(*arguments))
    with monitoring.prometheus(FAMILIES["plain"], Window(NOW - timedelta(minutes=30), NOW)) as url:
        live = live_source(Config(prometheus=Endpoint(url)), *PODS)
        for signal in ("requests_per_second", "success_ratio", "latency_p90_ms"):
            assert points(live, signal).keys() == {"plain"}
    # The names, the labels, two counters' intervals, and the three signals.
    assert len(asked) == 7


def test_a_model_can_look_up_names_and_labels(source):
    def read(action, **parameters):
        return EXECUTORS[action](ReadCall(source, WINDOW, parameters, {})).value

    assert read("metrics.names", word="Handled") == ["grpc_server_handled_total"]
    found = read("metrics.labels", expression="grpc_server_handled_total")
    assert {one.labels["grpc_code"] for one in found} == {"NotFound", "Unavailable"}


def first_values(source):
    signals = ("requests_per_second", "success_ratio", "latency_mean_ms", "latency_p50_ms")
    return [{name: values[0] for name, values in points(source, signal).items()} for signal in signals]


def test_native_histograms_give_the_same_signals():
    labels = {"__name__": "http_server_duration_milliseconds", **in_pod("plain")}
    history = [(labels | {"http_status_code": code}, rate) for code, rate in (("200", 6), ("500", 2))]
    request = native_histograms(Window(NOW - timedelta(minutes=30), NOW), *history)
    with monitoring.prometheus_written_to(request) as url:
        found = first_values(live_source(Config(prometheus=Endpoint(url)), *PODS))
    # Later versions interpolate on a logarithmic scale.
    median = pytest.approx(93, abs=3.1)
    assert [each["plain"] for each in found] == [*map(pytest.approx, (8, 0.75, 100)), median]


def test_a_summary_or_a_gauge_is_no_native_histogram():
    others = [series(PLAIN, 9, quantile="0.5", **in_pod("spring")), series("latency", 9, service="tempo")]
    with monitoring.prometheus(
        [*FAMILIES["plain"], *others], Window(NOW - timedelta(minutes=30), NOW)
    ) as url:
        found = first_values(live_source(Config(prometheus=Endpoint(url)), *PODS))
    assert found == [{"plain": pytest.approx(value)} for value in (8, 0.75, 50, 50)]


def test_names_with_dots_give_the_same_signals(monkeypatch):
    """This VictoriaMetrics keeps dots but takes no quoted names, so a query is parsed, then unquoted."""
    ask = Prometheus.range

    def unquoted(server, query, *rest, **options):
        promql_parser.parse(query)
        query = re.sub(r'"([\w.]+)"(?=[=!])', r"\1", query)
        query = re.sub(r"by \([^)]*\)", lambda labels: labels[0].replace('"', ""), query)
        return ask(server, query, *rest, **options)

    monkeypatch.setattr(Prometheus, "range", unquoted)
    status = ("http.response.status_code", "200", "503")
    in_shop = {"k8s.namespace.name": "shop", "k8s.pod.name": in_pod("otel-promoted")["pod"]}
    history = [
        *served("http.server.request.duration_seconds", 1, status, **in_shop),
        *served("http.server.request.duration", 1, status, job="shop/otel-pushed"),
        counter(
            "http.server.request.duration_count", 50, job="shop/otel-pushed", **{"http.route": "/healthz"}
        ),
        *served(
            "traces.span.metrics.duration",
            1000,
            ("status.code", *SPAN_STATUS[1:]),
            "traces.span.metrics.calls",
            **{"service.name": "tempo", "span.kind": "SPAN_KIND_SERVER"},
        ),
        *FAMILIES["otel-old"],
    ]
    with monitoring.victoria_metrics(history, Window(NOW - timedelta(minutes=30), NOW)) as url:
        found = first_values(live_source(Config(prometheus=Endpoint(url)), *PODS))
    names = ("otel-promoted", "otel-pushed", "tempo", "otel-old")
    assert found == [pytest.approx(dict.fromkeys(names, value)) for value in (8, 0.75, 50, 50)]
