"""What traces alone can tell. Here web calls orders, which asks its database, then stock, then mail."""

from dataclasses import dataclass, field, replace
from itertools import count

import pytest

from sreagent.analysis.network.call_graph import call_graph
from sreagent.analysis.traces.visits import visits
from sreagent.contracts.span import Span, SpanKind
from tests.support.diagnosis import diagnose
from tests.support.signals import FIRED, PAGE, app, per_service, shop
from tests.support.views import view_with

APPS = [item for name in ("web", "orders", "stock", "mail") for item in app(name)]
QUERY = {"db.statement": "SELECT * FROM orders WHERE id = ?", "server.address": "db.example.com"}


@dataclass(frozen=True)
class Work:
    """A span to be. Its children run one after another, and then it takes its own milliseconds."""

    service: str
    name: str
    ms: float = 2
    children: tuple = ()
    kind: SpanKind = SpanKind.SERVER
    error: str = ""
    attributes: dict = field(default_factory=dict)


def call(caller, callee, transit=1, error=""):
    return Work(caller, f"call {callee.service}", transit, (callee,), SpanKind.CLIENT, error or callee.error)


def order(*, query=3, stock=2, transit=1, lookups=1, error="", mails=True, pod="stock-a"):
    in_stock = Work("stock", "GET /stock", stock, error=error, attributes={"k8s.pod.name": pod})
    steps = (
        Work("orders", "SELECT", query, kind=SpanKind.CLIENT, attributes=QUERY),
        *[call("orders", in_stock, transit)] * lookups,
        *[call("orders", Work("mail", "POST /mail"))] * mails,
    )
    passed_on = error and "upstream failed"
    orders = Work("orders", "POST /orders", children=steps, error=passed_on)
    return Work("web", "POST /buy", children=(call("web", orders),), error=passed_on)


def spans_of(work, trace, start, ids, parent=""):
    own, at, below = str(next(ids)), start, []
    for child in work.children:
        below += spans_of(child, trace, at, ids, own)
        at = below[-1].end
    seconds = at - start + work.ms / 1000
    failure = (bool(work.error), work.error)
    return [
        *below,
        Span(
            trace,
            own,
            parent,
            work.service,
            "shop",
            work.name,
            start,
            seconds,
            work.kind,
            *failure,
            work.attributes,
        ),
    ]


def traces(since, before=lambda _: order()):
    """Thirty requests on each side of the alert. Each function gets the request's number."""
    return [
        span
        for n in range(-30, 30)
        for span in spans_of((since if n >= 0 else before)(n), f"t{n}", FIRED.timestamp() + 10 * n, count())
    ]


def found(spans, **options):
    return diagnose(*APPS, traces=spans, alert=PAGE, **options)


def test_traces_give_the_call_graph():
    graph = call_graph(view_with(*APPS, traces=traces(lambda _: order())))
    assert graph == {shop("web"): {shop("orders")}, shop("orders"): {shop("stock"), shop("mail")}}


@pytest.mark.parametrize("kinds", [True, False], ids=["with kinds", "without"])
@pytest.mark.parametrize(
    ("change", "cause", "name", "said"),
    [
        ({"stock": 400}, "slow-workload", "stock", "own time for “GET /stock” rose from 2.0 ms to 400 ms"),
        ({"transit": 400}, "pod-network-delay", "stock", "between orders and stock rose from 1.0 ms to 400"),
        ({"query": 400}, "slow-workload", "orders", "SELECT * FROM orders WHERE id = ? at db.example.com"),
        ({"lookups": 40}, "slow-workload", "orders", "“call stock” 40 times a request, up from 1"),
        ({"stock": 300, "transit": 900}, "slow-workload", "stock", "own time"),
        (
            {"error": "no such shelf"},
            "application-errors",
            "stock",
            "first span to fail with “no such shelf”",
        ),
    ],
    ids=["own work", "network", "statement", "multiplied calls", "a queue for busy workers", "failure"],
)
def test_the_place_and_its_reason(change, cause, name, said, kinds):
    spans = traces(lambda _: order(**change))
    result = found(spans if kinds else [replace(span, kind=SpanKind.UNSPECIFIED) for span in spans])
    assert result.top[:2] == (cause, name)
    assert result.judgement.verdict.value == "fault"
    assert said in result.finding.summary
    assert (result.finding.path[0].subject, result.finding.path[-1].subject) == (shop("web"), shop(name))


@pytest.mark.parametrize("change", [{"stock": 400}, {"error": "no such shelf"}])
def test_what_the_bad_requests_share(change):
    result = found(traces(lambda n: order(pod="stock-b", **change) if n % 2 else order()))
    assert any("15 of 15 have k8s.pod.name=stock-b, against 0 of 45" in line for line in result.finding.proof)


@pytest.mark.parametrize("change", [{}, {"stock": 400}, {"transit": 400}, {"error": "no"}, {"mails": False}])
def test_what_happened_as_often_before_is_no_fault(change):
    def sometimes(n):
        return order(**change) if n % 3 == 0 else order()

    assert found(traces(sometimes, sometimes)).causes == []


@pytest.mark.parametrize(("own_ms", "confidence"), [(450, "low"), (2000, "medium")])
def test_own_time_that_the_workloads_series_do_not_show_must_rise_far(own_ms, confidence):
    spans = traces(lambda _: order(stock=own_ms), lambda _: order(stock=150))
    steady = {"service:latency_p95_ms": per_service(stock=(800, 800))}
    assert found(spans, signals=steady).top == ("slow-workload", "stock", confidence)


def test_failures_that_began_well_before_the_alert_are_still_new():
    spans = traces(lambda _: order(error="no"), lambda n: order(error="no" if n >= -20 else ""))
    assert found(spans).top == ("application-errors", "stock", "medium")


def test_traces_fetched_for_being_slow_do_not_count_as_a_slowdown():
    picked = [
        replace(span, trace_id=f"x{span.trace_id}", outlier=True)
        for span in traces(lambda _: order(stock=900))
    ]
    assert found([*traces(lambda _: order()), *picked]).causes == []


def test_requests_that_stop_after_a_call_place_failures_that_only_the_entry_measures():
    spans = traces(lambda n: order(mails=n % 2 == 0))
    assert found(spans).top == ("application-errors", "stock", "low")
    result = found(spans, signals={"service:success_ratio": per_service(web=(1, 0.5))})
    assert result.top == ("application-errors", "stock", "medium")
    assert "no longer reaches “call mail”, in 15 of 30 traced requests" in result.finding.summary


def test_a_call_that_nobody_answers_is_its_usual_callees_failure():
    spans = traces(lambda _: order(error="connection refused"))
    result = found([span for span in spans if not (span.service == "stock" and span.failed)])
    assert result.top[:2] == ("application-errors", "stock")


def test_calls_side_by_side_count_once_and_broken_traces_are_borne():
    def span(name, parent, service, start, seconds):
        return Span("t", name, parent, service, "shop", name, start, seconds, SpanKind.SERVER)

    spans = [
        span("a", "lost", "web", 0, 1),
        span("b", "a", "stock", 0.1, 0.6),
        span("c", "a", "mail", 0.2, 0.6),
        span("d", "e", "orders", 0, 1),
        span("e", "d", "orders", 0, 1),
    ]
    (visit,) = visits(view_with(*APPS, traces=spans))[shop("web")]
    assert visit.own_milliseconds == pytest.approx(300)


@pytest.mark.parametrize(
    ("slow", "expected"), [(range(12, 30), "fault"), ({12, 13, 15, 18, 19, 21, 24, 25, 27, 28}, "unknown")]
)
def test_a_rare_call_is_judged_by_the_others_only_if_it_stays_slow(slow, expected):
    def before(n):
        return order(lookups=int(n == -30))

    spans = traces(lambda n: order(transit=900 if n in slow else 1, lookups=int(n >= 12)), before)
    assert found(spans).judgement.verdict == expected


@pytest.mark.parametrize(("own_ms", "confidence"), [(12, "low"), (60, "medium")])
def test_a_few_milliseconds_that_only_traces_show_must_be_a_large_share(own_ms, confidence):
    spans = traces(lambda _: order(stock=own_ms), lambda _: order(stock=4))
    assert found(spans).top == ("slow-workload", "stock", confidence)


def test_a_little_more_time_in_transit_does_not_make_a_slowdown_the_networks():
    slowed = {"service:latency_p95_ms": per_service(stock=(5, 900))}
    assert found(traces(lambda _: order(transit=20)), signals=slowed).top[:2] == ("slow-workload", "stock")
