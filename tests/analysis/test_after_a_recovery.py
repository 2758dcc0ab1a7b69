"""What a triage makes of the time around an earlier incident's verified recovery."""

from dataclasses import replace
from datetime import timedelta

import pytest

from sreagent.analysis.kube.inventory import inventory
from sreagent.analysis.logs.errors.anomalies import anomalies_of
from sreagent.analysis.logs.errors.weights import Weight
from sreagent.analysis.metrics.signals import failures_of
from sreagent.analysis.ranking.claims import Cited
from sreagent.analysis.ranking.health import subsided
from sreagent.contracts.alert import NO_ALERT, Alert
from sreagent.contracts.finding import Finding, Spark, Stance, Strength
from sreagent.contracts.target import Window
from tests.support.signals import ago, app, curve, shop
from tests.support.views import NOW, view_with

SWEEP = Alert("", annotations={"summary": NO_ALERT})
OUTAGE = Window(NOW - timedelta(minutes=20), NOW - timedelta(minutes=10))


def after_recovery(alert, **data):
    view = view_with(*app("web"), alert=alert, **data)
    view = replace(view, target=replace(view.target, recovered_at=OUTAGE.end, past_outages=(OUTAGE,)))
    return view, inventory(view, "shop").workloads[0]


def log_of(*lines):
    served = [(minutes, "INFO served order") for minutes in range(40, -1, -1)]
    return {"web": "".join(f"{ago(at)} {text}\n" for at, text in sorted([*served, *lines], reverse=True))}


def test_a_relapse_has_an_onset_of_its_own():
    success = curve(lambda left: 0.5 if 10 <= left <= 20 or left <= 4 else 1, namespace="shop", service="web")
    alert = Alert("HighErrorRate", starts_at=NOW - timedelta(minutes=2))
    rise = failures_of(*after_recovery(alert, signals={"service:success_ratio": [success]}))
    assert (rise.since, rise.baseline) == (NOW - timedelta(minutes=4), 0)


def test_slow_lines_that_come_back_are_dated_from_then():
    took = ((at, 2400 if 10 <= at <= 20 or at <= 4 else 150) for at in range(40, -1, -1))
    logs = log_of(*((at, f"INFO ledger answered in {ms} ms") for at, ms in took))
    [slow] = anomalies_of(*after_recovery(Alert("HighLatency", starts_at=NOW), logs=logs))
    assert slow.since == NOW - timedelta(minutes=4)


@pytest.mark.parametrize(
    ("line", "times", "counts"),
    [
        pytest.param("WARN slow request ms=400", [*range(40)] * 2, False, id="the usual warnings"),
        pytest.param("ERROR vendor answered 503", (15, 12, 1), False, id="stray errors"),
        pytest.param("ERROR ledger is sealed", [*range(15)] * 3, True, id="another fault that goes on"),
        pytest.param("ERROR ledger is sealed", [0, 1, 2] * 2, True, id="a new fault"),
    ],
)
def test_what_a_sweep_still_counts(line, times, counts):
    [found] = anomalies_of(*after_recovery(SWEEP, logs=log_of(*((at, line) for at in times))))
    assert (found.weight > Weight.BACKGROUND) is counts


@pytest.mark.parametrize(
    ("share", "strength", "everyday"),
    [
        (0.03, Strength.CORROBORATING, True),
        (0.03, Strength.DIRECT, False),
        (0.3, Strength.CORROBORATING, False),
    ],
)
def test_a_sweep_passes_over_only_a_few_failures_that_may_be_chance(share, strength, everyday):
    spark = Spark("web share of failed requests", (0, 0, share), NOW, NOW)
    finding = Finding(shop("web"), Stance.FOR, "Requests fail.", strength=strength, since=NOW, spark=spark)
    assert (
        bool(subsided(after_recovery(SWEEP)[0], [Cited("ev-1", finding, False, "failing-workload")]))
        is everyday
    )
