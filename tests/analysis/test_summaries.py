from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sreagent.analysis.logs.reading.scan import ContainerRun, Scan
from sreagent.analysis.logs.reading.summary import describe_logs
from sreagent.analysis.metrics.series import describe_series, spark
from sreagent.contracts.reading import Series
from sreagent.contracts.tokens import count_tokens
from tests.support.signals import FIRED, curve, log, step
from tests.support.views import NOW

TRACES = {
    "python": [
        "Traceback (most recent call last):",
        '  File "a.py", line 3, in f',
        "    g()",
        "KeyError: 'sku'",
    ],
    "java": [
        "ERROR failed",
        "a.BadException: outer",
        "\tat a.B.c(B.java:1)",
        "Caused by: a.IOException: inner",
    ],
    "go": ["panic: nil map", "", "goroutine 1 [running]:", "main.run(0x1)", "\t/app/main.go:9 +0x1d"],
}


def test_movers_come_first_with_their_step():
    series = [step(5, 5, job="web", pod=f"calm-{number}") for number in range(40)]
    lines = describe_series([*series, step(10, 80, job="web", pod="hot")]).splitlines()
    assert lines[0] == "41 series with job=web, 02:30:00 UTC to 03:30:00 UTC; 1 moved."
    assert lines[1].startswith("- pod=hot: from 10 to 80 (8x the baseline), stepped to 80 at 03:17:00 UTC")
    assert lines[-1].startswith("Left out: 35 series, of which 0 moved")


def test_a_trend_a_spike_and_no_data():
    assert "rising 60 an hour" in describe_series([curve(lambda left: 100 - left)])
    assert "peak 90 at 03:23:00 UTC" in describe_series([curve(lambda left: 90 if left == 7 else 1)])
    assert "not the same as zero" in describe_series([])


def test_thinning_keeps_a_spike():
    drawn = spark("x", [(at, 99 if at == 333 else 1) for at in range(1000)])
    assert len(drawn.values) <= 40
    assert max(drawn.values) == 99


@given(st.lists(st.lists(st.floats(-1e30, 1e30), max_size=30), max_size=12))
def test_any_series_fit_in_500_tokens(rows):
    series = [
        Series(
            {"pod": f"{row}-7f9c4d5b6-" * 20},
            tuple((1.7e9 + 60 * at, value) for at, value in enumerate(values)),
        )
        for row, values in enumerate(rows)
    ]
    assert count_tokens(describe_series(series)) <= 500


def test_new_errors_come_before_frequent_lines():
    text = "".join(
        log(f"INFO GET /item/{number} 200 in {number}ms", minutes_ago=30, times=1) for number in range(50)
    )
    lines = describe_logs(text + log("ERROR pool is empty", minutes_ago=5, times=2), FIRED).splitlines()
    assert lines[0].endswith("New since 03:20:00 UTC: 1.")
    assert lines[1:] == ["- 2x, new at 03:25:00: ERROR pool is empty", "- 50x: INFO GET /item/0 200 in 0ms"]


def test_nothing_is_new_in_a_log_that_starts_after_the_onset():
    assert "what is new is unknown" in describe_logs(log("ERROR x"), FIRED)


@pytest.mark.parametrize("trace", TRACES.values(), ids=TRACES)
def test_a_stack_trace_is_one_entry(trace):
    shown = describe_logs(log("INFO ready", *trace, times=3), None)
    assert shown.startswith("6 entries in 2 templates")
    assert "\n  ".join(line.strip() for line in trace if line) in shown


def test_a_long_trace_keeps_its_last_cause():
    frames = [f"\tat a.B.method{number}(B.java:{number})" for number in range(200)]
    shown = describe_logs(
        "\n".join(["a.BadException: outer", *frames, "Caused by: a.IOException: inner"]), None
    )
    assert "Caused by: a.IOException: inner" in shown
    assert "lines of it left out" in shown


@given(st.lists(st.text(max_size=300), max_size=40))
def test_any_log_fits_in_500_tokens(lines):
    assert count_tokens(describe_logs("\n".join(lines), FIRED)) <= 500


@pytest.mark.parametrize(
    "stamp", ["2026-03-01T11:28:00+08:00", "2026-03-01 03:28:00.123", "2026/03/01 11:28:00"]
)
def test_a_lines_time_in_any_zone(stamp):
    text = f"{stamp} INFO starting\nfatal: too many connections\n"
    _, message = Scan(text, ContainerRun(None, NOW)).messages
    assert message.last == NOW - timedelta(minutes=2)
