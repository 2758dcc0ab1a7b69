import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sreagent.contracts.errors import SreagentError
from sreagent.contracts.reading import Gap
from sreagent.contracts.tokens import count_tokens
from sreagent.harness.fork import LATE, SUMMARY_TOKENS, cap, run_forks
from sreagent.harness.gaps import condense


@given(st.text(min_size=1, max_size=40))
def test_no_summary_passes_the_cap(text):
    assert count_tokens(cap(text * 3000)) <= SUMMARY_TOKENS


@pytest.mark.parametrize("unit", ["内存", "1234567890"])
def test_chinese_and_digits_cost_at_least_a_token_each(unit):
    assert sum(character in unit for character in cap(unit * 2000)) <= SUMMARY_TOKENS


@pytest.mark.parametrize("in_turn", [False, True])
def test_no_fork_has_to_end_before_the_others_start(in_turn):
    meeting = threading.Barrier(3, timeout=20)
    outcomes = run_forks(dict.fromkeys("abc", meeting.wait), seconds=30, in_turn=in_turn)
    assert sorted(outcomes.values()) == [0, 1, 2]


def test_a_failed_or_late_fork_is_a_gap_and_spares_the_others():
    release = threading.Event()

    def fail():
        raise ValueError("password=swordfish1")

    outcomes = run_forks({"good": lambda: 1, "bad": fail, "slow": release.wait}, seconds=0.5)
    release.set()
    assert outcomes["good"] == 1
    assert "ValueError" in outcomes["bad"].why and "swordfish1" not in outcomes["bad"].why
    assert outcomes["slow"] == Gap("slow", LATE)


def test_a_broken_store_is_no_mere_gap():
    def fail():
        raise SreagentError("the disk is full")

    with pytest.raises(SreagentError, match="disk is full"):
        run_forks({"any": fail}, seconds=5)


def test_gaps_are_merged_by_reason_with_failures_first():
    gaps = [
        *(Gap(kind, "not recorded") for kind in ("jobs", "cronjobs", "ingresses")),
        Gap("nodes", "forbidden"),
    ]
    assert [str(gap) for gap in condense(gaps, names=2)] == [
        "nodes: forbidden",
        "jobs, cronjobs and 1 more: not recorded",
    ]


def test_refusals_of_several_kinds_are_one_gap():
    refusal = "forbidden: this login may not list {} in the namespace shop"
    gaps = [Gap(f"{kind} in shop", refusal.format(kind)) for kind in ("events", "jobs")]
    assert condense(gaps, names=3) == [Gap("events, jobs in shop", refusal.format("them"))]
    assert condense(gaps[:1], names=3) == gaps[:1]
