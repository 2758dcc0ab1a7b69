"""A change is judged against the series' own noise, and the place of a fault by whatever is measured."""

import json
from datetime import timedelta
from random import Random

import pytest

from sreagent.analysis.metrics.rise import chance_of, joint_chance
from sreagent.contracts.alert import Alert
from sreagent.contracts.reading import Series
from sreagent.contracts.target import Window
from sreagent.sources.snapshot import SnapshotSource
from tests.support.diagnosis import diagnose
from tests.support.signals import FIRED, PAGE, app, curve, per_service, shop, step
from tests.support.views import NOW

LIMITED = {"resources": {"limits": {"cpu": "500m"}}}
APPS = (*app("web"), *app("orders"), *app("stock", container=LIMITED), *app("mail"))
CALLS = {"shop": {"web": ["orders", "mail"], "orders": ["stock"]}}
LATENCY = "service:latency_p95_ms"


def found(signals, **options):
    return diagnose(*APPS, **{"topology": CALLS, "alert": PAGE, "signals": signals} | options)


def verdict_on(value_at, **signals):
    return found({LATENCY: [curve(value_at, service="stock")], **signals}).judgement.verdict.value


def test_the_exact_tests_agree_with_textbook_values():
    assert chance_of(1, 4, 3, 4) == pytest.approx(17 / 70)
    assert chance_of(0, 18, 3, 3) == pytest.approx(1 / 1330)
    assert joint_chance([0.05, 0.05]) == pytest.approx(0.01748, abs=1e-5)


@pytest.mark.parametrize(
    ("value_at", "expected"),
    [
        (lambda left: (20 if left <= 12 else 10) + left % 3 / 5, "fault"),
        (lambda left: 2000 if left <= 12 or 35 < left < 48 else 50, "unknown"),
        (lambda left: 900 if left <= 12 else 100 + 700 * (left * 7 % 10) / 9, "unknown"),
        (lambda left: 900 if left <= 12 or left == 40 else 50, "fault"),
        (lambda left: 900 if left <= 25 else 50, "fault"),
        (lambda left: 900 if left <= 45 else 50, "unknown"),
    ],
    ids=["small and clear", "held before", "noisy", "one earlier spike", "before the alert", "long before"],
)
def test_what_counts_as_a_slowdown(value_at, expected):
    assert verdict_on(value_at) == expected


@pytest.mark.parametrize(("afterwards", "expected"), [(50, "unknown"), (80, "unknown"), (400, "fault")])
def test_a_burst_that_had_subsided_before_the_alert_is_not_its_onset(afterwards, expected):
    assert verdict_on(lambda left: 50 if left > 29 else 3000 if left > 17 else afterwards) == expected


def test_failures_that_had_stopped_before_the_alert_are_not_its_cause():
    passed = curve(lambda left: 0.8 if 17 < left < 30 else 1, service="stock")
    assert found({"service:success_ratio": [passed]}).causes == []


@pytest.mark.parametrize(
    ("median", "tail", "confidence"), [(10, 120, "low"), (24, 120, "medium"), (10, 900, "medium")]
)
def test_a_lone_rise_in_the_slowest_requests_must_be_large(median, tail, confidence):
    signals = {
        "service:latency_p50_ms": per_service(stock=(10, median)),
        LATENCY: per_service(stock=(50, tail)),
    }
    assert found(signals).top == ("slow-workload", "stock", confidence)


@pytest.mark.parametrize(("yesterday", "expected"), [(850, "unknown"), (60, "fault")])
def test_a_rise_that_comes_every_day_is_usual(yesterday, expected):
    earlier = step(50, yesterday, service="stock")
    moved = [Series(earlier.labels, tuple((at - 86400, value) for at, value in earlier.points))]
    assert verdict_on(lambda left: 900 if left <= 13 else 50, **{f"{LATENCY}:1d_ago": moved}) == expected


def test_a_mean_stands_in_for_percentiles():
    signals = {LATENCY: per_service(web=(9, 400)), "service:latency_mean_ms": per_service(mail=(5, 390))}
    assert found(signals).top == ("slow-workload", "mail", "medium")


def test_few_samples_make_only_a_lead():
    whole = step(50, 120, service="stock")
    result = found({LATENCY: [Series(whole.labels, whole.points[::7])]})
    assert result.top == ("slow-workload", "stock", "low")
    assert "too few samples" in result.finding.summary


@pytest.mark.parametrize("seconds", [1, 15, 60])
def test_the_sampling_rate_changes_nothing(seconds):
    def signals(seed, added):
        random, fired = Random(seed), FIRED.timestamp()

        def series(name):
            times = range(-1200, 600, seconds)
            slow = added if name != "mail" else 0
            points = ((fired + at, 40 * random.lognormvariate(0, 0.4) + slow * (at >= 0)) for at in times)
            return Series({"service": name}, tuple(points))

        return {LATENCY: [*map(series, ("web", "orders", "stock", "mail"))]}

    assert found(signals(0, 200)).top == ("slow-workload", "stock", "medium")
    assert "fault" not in {found(signals(seed, 0)).judgement.verdict.value for seed in range(5)}


def test_the_path_has_each_hops_before_and_after():
    result = found({LATENCY: per_service(web=(30, 930), stock=(5, 900), mail=(9, 9))}, about="web")
    hops = [(hop.subject, hop.before, hop.after) for hop in result.finding.path]
    assert hops == [(shop("web"), 30, 930), (shop("orders"), None, None), (shop("stock"), 5, 900)]
    line = "path: web (p95 30 ms to 930 ms) > orders (not measured) > stock (p95 5.0 ms to 900 ms)"
    assert line in result.finding.proof


def test_a_slow_callee_that_the_alerted_workload_does_not_feel_is_a_lead():
    result = found({LATENCY: per_service(web=(30, 30), mail=(9, 900))}, about="web")
    assert result.top == ("slow-workload", "mail", "low")


@pytest.mark.parametrize(
    "latency", [{}, {LATENCY: per_service(web=(9, 400), orders=(5, 390), stock=(2, 380))}]
)
def test_cpu_at_its_limit_stands_in_for_throttling(latency):
    result = found({"service:cpu_cores": per_service(stock=(0.1, 0.49), web=(0.2, 0.2)), **latency})
    assert result.top == ("cpu-saturated", "stock", "high")


@pytest.mark.parametrize(("requests", "causes"), [(10, ["resource-surge"]), (100, [])])
def test_use_that_jumps_counts_unless_the_traffic_did_too(requests, causes):
    signals = {
        "service:cpu_cores": per_service(orders=(0.1, 1)),
        "service:requests_per_second": per_service(orders=(10, requests)),
    }
    assert found(signals).causes == causes


def test_a_small_rise_in_failures_leads_to_the_deepest_that_has_it():
    ratios = per_service(web=(1, 0.99), orders=(1, 0.99), stock=(0.9999, 0.996), mail=(0.97, 0.97))
    result = found({"service:success_ratio": ratios})
    assert result.top == ("application-errors", "stock", "medium")
    assert [hop.subject.name for hop in result.finding.path] == ["web", "orders", "stock"]


def test_a_callee_with_too_few_failures_does_not_account_for_its_caller():
    signals = {
        "service:success_ratio": per_service(web=(1, 0.8), orders=(1, 0.8), stock=(1, 0.99)),
        "service:requests_per_second": per_service(web=(10, 10), orders=(10, 10), stock=(10, 10)),
    }
    assert found(signals).top == ("application-errors", "orders", "medium")


def test_an_alert_that_has_just_fired_on_a_short_window():
    def series(name):
        times = range(-240, 1, 15)
        return Series(
            {"service": name}, tuple((NOW.timestamp() + at, 700 if at > -100 else 30) for at in times)
        )

    alert = Alert("Slow", starts_at=NOW - timedelta(seconds=50))
    assert found({LATENCY: [series("web"), series("mail")]}, alert=alert).top == (
        "slow-workload",
        "mail",
        "medium",
    )


@pytest.mark.parametrize(("resolved", "causes"), [(None, []), (NOW, ["slow-workload"])])
def test_a_slowdown_that_has_ended_with_its_alert_is_named_only_to_whoever_asks(resolved, causes):
    passed = [curve(lambda left: 900 if 4 < left < 12 else 50, service="web")]
    alert = Alert("HighLatency", starts_at=FIRED, resolved_at=resolved, expression="latency > 500")
    assert found({LATENCY: passed}, alert=alert, queries={"latency": passed}).causes == causes


def test_failures_that_are_measured_only_at_the_entry_are_a_lead():
    assert found({"service:success_ratio": per_service(web=(1, 0.5))}).top == (
        "application-errors",
        "web",
        "low",
    )


@pytest.mark.parametrize(("own", "cause"), [({}, "slow-workload"), ({"stock": (2, 2)}, "pod-network-delay")])
def test_callers_that_slow_down_together_wait_for_what_they_share(own, cause):
    calls = {"shop": {"web": ["orders", "mail"], "orders": ["stock"], "mail": ["stock"]}}
    result = found(
        {LATENCY: per_service(web=(20, 520), orders=(9, 500), mail=(9, 480), **own)}, topology=calls
    )
    assert result.top == (cause, "stock", "medium")


def test_with_no_calls_known_a_workload_that_is_usually_faster_may_be_the_callee():
    signals = {LATENCY: per_service(web=(90, 1700), orders=(30, 850), stock=(4, 400), mail=(2, 9))}
    assert found(signals, topology={}).top == ("slow-workload", "stock", "medium")


def test_series_and_a_topology_are_enough_without_any_object():
    signals = {LATENCY: per_service(web=(9, 400), orders=(5, 390), stock=(2, 2))}
    assert found(signals, unseen=["pods"]).top == ("slow-workload", "orders", "medium")


def samples(values, seconds, name="stock"):
    """The last one is now."""
    times = range(-seconds * (len(values) - 1), 1, seconds)
    points = ((NOW.timestamp() + at, float(value)) for at, value in zip(times, values, strict=True))
    return Series({"service": name}, tuple(points))


@pytest.mark.parametrize(
    ("since", "expected"),
    [([50, 50, 50, 5000, 5000, 5000, 5000], "fault"), ([5000, 50, 5000, 50, 5000, 50, 5000], "unknown")],
)
def test_size_counts_only_for_an_unbroken_rise(since, expected):
    assert found({LATENCY: [samples([50] * 8 + since, 100)]}).judgement.verdict == expected


@pytest.mark.parametrize(("seconds", "confidence"), [(300, "medium"), (60, "low")])
def test_three_samples_are_enough_when_they_are_minutes_apart(seconds, confidence):
    alert = Alert("Slow", starts_at=NOW - timedelta(seconds=2 * seconds))
    result = found({LATENCY: [samples([50] * 9 + [300] * 3, seconds)]}, alert=alert)
    assert result.top == ("slow-workload", "stock", confidence)


def test_a_caller_too_noisy_to_show_a_delay_does_not_clear_its_callee():
    web = curve(lambda left: 100 + 700 * (left * 7 % 10) / 9 + 300 * (left <= 13), service="web")
    result = found({LATENCY: [web, *per_service(mail=(9, 309))]}, about="web")
    assert result.top == ("slow-workload", "mail", "medium")


def test_a_caller_that_dilutes_failures_does_not_clear_its_callee():
    ratios = per_service(web=(1, 0.9995), mail=(1, 0.9))
    assert found({"service:success_ratio": ratios}, about="web").top == (
        "application-errors",
        "mail",
        "medium",
    )


@pytest.mark.parametrize(
    ("orders", "stock", "expected"),
    [(2, 0, ("orders", "medium")), (2, 2, ("web", "low")), (0, 0, ("web", "low"))],
)
def test_failures_at_the_entry_are_followed_to_a_workload_that_has_stopped_calling(orders, stock, expected):
    signals = {
        "service:success_ratio": per_service(web=(1, 0.8)),
        "service:requests_per_second": per_service(web=(10, 10), orders=(2, orders), stock=(2, stock)),
    }
    assert found(signals).top[1:] == expected


def test_with_no_calls_known_failures_that_are_measured_at_one_of_several_workloads_are_a_lead():
    signals = {
        "service:success_ratio": per_service(web=(1, 0.8)),
        "service:requests_per_second": per_service(web=(10, 10), orders=(2, 2)),
    }
    assert found(signals, topology={}).top == ("application-errors", "web", "low")


def test_samples_out_of_order_repeated_or_absurd_change_nothing(tmp_path):
    def signals_of(spoil):
        rows = [
            {
                "metric": {"__name__": LATENCY, **one.labels},
                "values": spoil([[at, str(n)] for at, n in one.points]),
            }
            for one in per_service(web=(30, 930), stock=(5, 900), mail=(9, 9))
        ]
        (tmp_path / "metrics.json").write_text(json.dumps({"data": {"result": rows}}))
        (tmp_path / "nodes.json").write_text('{"kind": "NodeList", "items": []}')
        return SnapshotSource(tmp_path).signal(LATENCY, "shop", Window(FIRED, NOW)).value

    absurd = [
        [FIRED.timestamp() + 1 + n, text] for n, text in enumerate(["NaN", "+Inf", "1.7e308", "-1e308"])
    ]
    spoiled = signals_of(lambda values: [*absurd, [1e300, "1"], *values[::-1], *values[-5:]])
    assert spoiled == signals_of(list)
    assert found({LATENCY: spoiled}).top == ("slow-workload", "stock", "medium")


def test_a_caller_that_may_have_slowed_by_chance_does_not_point_to_a_shared_callee():
    calls = {"shop": {"web": ["orders", "mail"], "orders": ["stock"], "mail": ["stock"]}}
    mail = samples([9, 9, 9, 9, 9, 9, 9, 9, 9, 200, 9, 9, 9, 300, 9, 300], 200, "mail")
    result = found(
        {LATENCY: [mail, *per_service(web=(20, 520), orders=(9, 500), stock=(2, 2))]}, topology=calls
    )
    assert result.top == ("slow-workload", "orders", "medium")


@pytest.mark.parametrize(("others", "confidence"), [(100, "medium"), (160, "low")])
def test_a_slowdown_that_all_workloads_share_is_no_fault_of_one(others, confidence):
    peers = dict.fromkeys(("mail", "search", "auth"), (100, others))
    signals = {LATENCY: per_service(web=(300, 480), stock=(100, 190), **peers)}
    result = found(signals, topology={"shop": {"web": ["stock", *peers]}})
    assert result.top == ("slow-workload", "stock", confidence)


@pytest.mark.parametrize(("latency", "confidence"), [(190, "low"), (900, "medium")])
def test_a_slowdown_must_be_more_than_its_traffic_explains(latency, confidence):
    signals = {
        LATENCY: per_service(stock=(100, latency)),
        "service:requests_per_second": per_service(stock=(10, 16)),
    }
    assert found(signals).top == ("slow-workload", "stock", confidence)


def test_a_cpu_limit_that_more_traffic_has_reached_is_told_with_the_traffic():
    signals = {
        "service:cpu_cores": per_service(stock=(0.3, 0.49)),
        "service:requests_per_second": per_service(stock=(10, 16)),
    }
    assert found(signals).finding.summary.endswith("It gets 1.6 times as many requests as before.")


def test_a_delay_that_is_lost_in_the_alerted_workloads_latency_is_a_lead():
    result = found({LATENCY: per_service(web=(2000, 2070), mail=(150, 370))}, about="web")
    assert result.top == ("slow-workload", "mail", "low")


@pytest.mark.parametrize(("signal", "usual", "bad"), [(LATENCY, 50, 900), ("service:success_ratio", 1, 0.7)])
@pytest.mark.parametrize(("began", "named"), [(41, ["stock"]), (20, [])])
def test_a_burst_that_has_ended_is_named_if_the_alert_fired_during_it(signal, usual, bad, began, named):
    series = [
        curve(lambda left: bad if began - 6 < left <= began else usual, service=name)
        for name in ("web", "orders", "stock")
    ]
    result = found({signal: series}, alert=Alert("SomethingIsWrong", starts_at=NOW - timedelta(minutes=39)))
    assert [each.subject.name for each in result.judgement.candidates] == named
    assert ("That was a burst, which subsided after" in result.judgement.headline) == bool(named)
