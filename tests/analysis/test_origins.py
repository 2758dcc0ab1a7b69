"""Systems of other shapes: managed services, deep chains, samples minutes apart, and no known calls."""

from datetime import timedelta

import pytest

from sreagent.analysis.scope.target import locate
from sreagent.contracts.alert import Alert
from sreagent.contracts.reading import Series
from tests.support.diagnosis import diagnose
from tests.support.signals import PAGE, app, curve, per_service, shop
from tests.support.views import NOW, view_with

APPS = (*app("web"), *app("orders"), *app("stock"), *app("mail"))
CHAIN = {"shop": {"web": ["orders", "mail"], "orders": ["stock"]}}
LATENCY, SUCCESS, RATE = "service:latency_p95_ms", "service:success_ratio", "service:requests_per_second"


def found(signals, **options):
    return diagnose(*APPS, **{"topology": CHAIN, "alert": PAGE, "signals": signals} | options)


def five_minutes_apart(values, name="stock", age=0):
    last = NOW.timestamp() - age
    points = ((last - 300 * back, float(value)) for back, value in enumerate(reversed(values)))
    return Series({"service": name}, tuple(sorted(points)))


def fired(minutes_ago):
    return Alert("Slow", starts_at=NOW - timedelta(minutes=minutes_ago))


@pytest.mark.parametrize("name", ["ledger", "Ledger::Table", "ledger.eu-1.example.com"])
@pytest.mark.parametrize(
    ("signal", "levels", "cause"),
    [(LATENCY, (9, 400), "slow-workload"), (SUCCESS, (1, 0.8), "application-errors")],
)
def test_calls_are_followed_to_a_service_with_no_pods(name, signal, levels, cause):
    signals = {signal: per_service(web=levels, orders=levels, **{name: levels})}
    calls = {"shop": {"web": ["orders"], "orders": [name]}}
    assert found(signals, topology=calls, about="web").top == (cause, name, "medium")


@pytest.mark.parametrize(("age", "focus"), [(0, (shop("CheckoutApi"),)), (3000, ())])
def test_an_alert_may_name_a_service_with_no_pods_while_it_is_measured(age, focus):
    alert = Alert("Slow", labels={"namespace": "shop", "service": "CheckoutApi"}, starts_at=PAGE.starts_at)
    signals = {LATENCY: [five_minutes_apart([50] * 9, "CheckoutApi", age)]}
    assert locate(view_with(*APPS, alert=alert, signals=signals), "").focus == focus


def test_a_delay_that_grows_at_each_hop_reaches_the_alerting_service():
    signals = {LATENCY: per_service(web=(900, 2500), orders=(300, 1000), stock=(90, 390))}
    assert found(signals, about="web").top == ("slow-workload", "stock", "medium")


def test_failures_that_grow_at_each_hop_reach_the_alerting_service():
    signals = {
        SUCCESS: per_service(web=(1, 0.7), orders=(1, 0.88), stock=(1, 0.95)),
        RATE: per_service(web=(10, 10), orders=(10, 10), stock=(10, 10)),
    }
    assert found(signals, about="web").top == ("application-errors", "stock", "medium")


@pytest.mark.parametrize(("calls", "origin"), [(100, "mail"), (0.1, "web")])
def test_a_callee_that_few_requests_reach_does_not_account_for_its_caller(calls, origin):
    signals = {
        LATENCY: per_service(web=(90, 700), mail=(20, 500)),
        RATE: per_service(web=(100, 100), mail=(calls, calls)),
    }
    assert found(signals, about="web").top[1] == origin


@pytest.mark.parametrize(
    ("values", "minutes_ago", "age", "verdict"),
    [
        ([31, 29, 30, 3100, 3200, 3150], 10, 0, "fault"),
        ([31, 29, 30, 45, 44, 46], 10, 0, "unknown"),
        ([50, 52, 49] * 9 + [400, 410, 405], 1, 240, "fault"),
        ([50, 52, 49] * 9 + [400, 410, 405], 1, 1200, "unknown"),
    ],
    ids=["large and lasting", "small", "the latest is from before the alert", "long out of date"],
)
def test_a_handful_of_samples_minutes_apart(values, minutes_ago, age, verdict):
    result = found({LATENCY: [five_minutes_apart(values, age=age)]}, alert=fired(minutes_ago))
    assert result.judgement.verdict == verdict


def test_one_high_sample_of_five_minutes_is_a_lead():
    result = found({LATENCY: [five_minutes_apart([50, 52, 49] * 9 + [900])]}, alert=fired(1))
    assert result.top == ("slow-workload", "stock", "low")


@pytest.mark.parametrize(("rate", "verdict"), [(0.05, "unknown"), (50, "fault")])
def test_one_failed_request_in_many_samples_is_still_one(rate, verdict):
    ratio = curve(lambda left: 0.97 if left <= 10 else 1, service="stock")
    assert found({SUCCESS: [ratio], RATE: per_service(stock=(rate, rate))}).judgement.verdict == verdict


@pytest.mark.parametrize(
    ("stock", "latencies", "expected"),
    [
        (0.6, [], ("stock", "medium")),
        (0.9, per_service(web=(90, 90), stock=(4, 4)), ("stock", "medium")),
        (0.9, [], ("stock", "low")),
    ],
    ids=["diluted", "alike, and one is faster", "alike"],
)
def test_with_no_calls_known_failures_start_where_they_are_least_diluted(stock, latencies, expected):
    signals = {SUCCESS: per_service(web=(1, 0.9), stock=(1, stock)), LATENCY: latencies}
    assert found(signals, topology={}, about="web").top[1:] == expected
