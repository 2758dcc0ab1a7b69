"""An alert whose own measure is back within its threshold."""

from datetime import timedelta

import pytest

from sreagent.analysis.metrics.alert_rules import still_firing
from sreagent.contracts.alert import Alert
from sreagent.contracts.reading import Series
from tests.support.diagnosis import diagnose
from tests.support.objects import app, crashing, pod_name
from tests.support.signals import FIRED, curve, log
from tests.support.views import NOW, view_with

PAGE = Alert("HighErrorRate", starts_at=FIRED, expression="errors > 5")


def after_a_burst(measure, *status, errors_until=4):
    quiet = (log("INFO served", minutes_ago=age) for age in range(50, 12, -1))
    loud = (log("ERROR the vendor answered 503", minutes_ago=age) for age in range(12, errors_until - 1, -1))
    logs = {pod_name("web"): "".join([*quiet, *loud])}
    queries = {"errors": [curve(measure)]}
    return diagnose(*app("web", *status), about="web", alert=PAGE, queries=queries, logs=logs)


def over(left):
    return 40 if 12 >= left >= 3 else 0


def test_a_problem_that_has_ended_is_told_as_such_with_its_cause_as_history():
    found = after_a_burst(over)
    assert (found.judgement.verdict, found.causes) == ("no_fault", [])
    assert "has recovered" in found.judgement.headline
    assert "answered 503" in found.findings[found.judgement.observations[-1]].summary


@pytest.mark.parametrize(
    "measure",
    [
        lambda left: 40 if 12 >= left >= 1 else 0,
        lambda left: 40 if 12 >= left >= 3 else 4.5 * (left < 3),
        lambda left: 40 if left in (12, 11, 4, 3) else 0,
    ],
    ids=["one calm sample", "just under the threshold", "a lull as before"],
)
def test_a_measure_that_has_not_settled_gives_no_all_clear(measure):
    assert after_a_burst(measure).judgement.verdict != "no_fault"


def test_errors_that_outlast_the_breach_are_still_a_fault():
    assert after_a_burst(over, errors_until=0).judgement.verdict == "fault"


def test_what_is_broken_now_is_still_a_fault():
    found = after_a_burst(over, crashing(137, "OOMKilled"))
    assert (found.judgement.verdict, found.top[0]) == ("fault", "oom-killed")


@pytest.mark.parametrize(("now", "firing"), [(0, False), (40, True)])
def test_an_expression_that_was_true_a_sample_ago_is_judged_by_its_measure(now, firing):
    measure = curve(lambda left: 40 if left else now)
    queries = {"errors": [measure], PAGE.expression: [Series({}, measure.points[:-1])]}
    assert still_firing(view_with(alert=PAGE, queries=queries)) is firing


@pytest.mark.parametrize(
    ("expression", "calm", "clear"),
    [
        ('increase(errors{job="web"}[2m])', 2, True),
        ('increase(errors{job="web"}[2m])', 1, False),
        ('increase(errors{job="web"}[1m])', 2, False),
    ],
)
def test_a_count_of_zero_vouches_for_its_whole_range(expression, calm, clear):
    values = [0] * 20 + [1] * 8 + [0] * calm
    points = [(NOW.timestamp() - 15 * ago, value) for ago, value in enumerate(reversed(values))][::-1]
    page = Alert("LettersBounce", starts_at=NOW - timedelta(minutes=2), expression=f"{expression} > 0")
    found = diagnose(*app("web"), about="web", alert=page, queries={expression: [Series({}, tuple(points))]})
    assert (found.judgement.verdict == "no_fault") is clear
