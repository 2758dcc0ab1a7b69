"""Recorded incidents in which something beside the fault has moved too."""

import re

import pytest

from sreagent import paths
from sreagent.app.triage import TriageRequest, triage
from sreagent.evaluation.case_triage import triage_case
from sreagent.patrol import PatrolRequest, patrol


def judged(workspace, case):
    return triage_case(workspace, paths.bundled("evals", "real", *case.split("/"))).judgement


@pytest.mark.parametrize(
    ("case", "cause", "name"),
    [
        ("unseen/release-leaks-connections", "bad-rollout", "orders"),
        ("unseen/gateway-refuses-to-wait", "bad-config-change", "gateway"),
    ],
)
def test_a_callees_hiccup_does_not_excuse_its_callers_change(workspace, case, cause, name):
    first = judged(workspace, case).candidates[0]
    assert (first.cause, first.subject.name) == (cause, name)


def test_a_rise_that_has_passed_under_a_fading_alert_is_a_lead(workspace):
    judgement = judged(workspace, "dev/table-lock-was-released")
    assert (judgement.verdict, judgement.candidates[0].confidence) == ("unknown", "low")


def test_the_alerts_of_a_failed_attempt_do_not_outweigh_the_retry(workspace):
    assert judged(workspace, "unseen/report-failed-once").verdict == "no_fault"


@pytest.mark.parametrize(
    ("case", "reason"),
    [
        ("greenhouse-controller-restarted-once", "restarted once.*invalid literal"),
        ("harbour-report-failed-once", "2 later runs of occupancy-report succeeded"),
        ("subtitle-backlog-drained", "rose to 68"),
    ],
)
def test_what_happened_once_and_is_over_is_no_fault_with_its_reason(workspace, case, reason):
    judgement = judged(workspace, f"apps-2/{case}")
    assert judgement.verdict == "no_fault" and re.search(reason, judgement.headline)


@pytest.mark.parametrize(
    "words",
    ["jobs fail and nothing gets processed", "jobs keep failing", "why did the job fail?", "a job is stuck"],
)
def test_a_run_that_was_made_good_answers_no_other_complaint(workspace, words):
    snapshot = paths.bundled("evals", "real", "apps-2", "harbour-report-failed-once", "snapshot")
    result = triage(workspace, TriageRequest(words, snapshot, namespace="harbour"), lambda _event: None)
    assert result.judgement.verdict != "no_fault"


@pytest.mark.parametrize(
    ("words", "clear"),
    [
        ("why were accessions pods terminated?", True),
        ("accessions pods keep getting killed", False),
        ("accessions pods were killed and the totals are off", False),
    ],
)
def test_a_scale_down_answers_only_where_the_pods_went(workspace, words, clear):
    snapshot = paths.bundled("evals", "real", "apps-3", "seed-bank-was-scaled-up-and-back", "snapshot")
    result = triage(workspace, TriageRequest(words, snapshot, namespace="seedbank"), lambda _event: None)
    assert (result.judgement.verdict == "no_fault") is clear
    assert ("scaled from 4 to 2" in result.judgement.headline) is clear


@pytest.mark.parametrize(
    ("words", "clear"),
    [
        ("our quota is full, is anything blocked?", True),
        ("the quota refuses my new claim, is anything else blocked?", False),
    ],
)
def test_a_full_quota_that_blocks_no_workload_answers_only_a_question(workspace, words, clear):
    snapshot = paths.bundled("evals", "real", "apps-4", "choir-quota-is-exactly-used", "snapshot")
    result = triage(workspace, TriageRequest(words, snapshot, namespace="choir"), lambda _event: None)
    assert (result.judgement.verdict == "no_fault") is clear


def test_runs_that_skip_their_work_outweigh_one_failed_request(workspace):
    judgement = judged(workspace, "apps-3/bakery-export-finds-a-stale-lock")
    assert (judgement.verdict, judgement.candidates[0].subject.name) == ("fault", "oven-feed")
    assert "last 3 runs" in judgement.headline


def test_the_client_that_holds_a_lock_comes_before_the_database(workspace):
    candidates = judged(workspace, "apps-2/warehouse-recount-holds-a-lock").candidates
    assert [(one.cause, one.subject.name, one.role) for one in candidates[:2]] == [
        ("database-lock-held", "recount", "cause"),
        ("database-lock-contention", "stockdb", "consequence"),
    ]


@pytest.mark.parametrize(
    ("case", "broken"),
    [
        ("fresh/cache-writes-were-paused", []),
        ("fresh/deleted-service-was-put-back", []),
        ("fresh/frozen-worker-was-replaced", []),
        ("dev/label-volume-was-cleaned", []),
        ("dev/poison-message", ["fulfilment"]),
        ("dev/storefront-heap-fills", ["storefront"]),
    ],
)
def test_everyday_errors_and_slowness_fail_no_patrol(workspace, case, broken):
    snapshot = paths.bundled("evals", "real", *case.split("/"), "snapshot")
    report = patrol(workspace, PatrolRequest(snapshot=snapshot))
    assert [one.subject.name for one in report.new] == broken
    assert report.leads or broken


ROLLED_OUT = ("apps-6", "crossword-release-goes-cleanly", "crosswords")
SCALED_DOWN = ("apps-6", "bowling-lanes-scale-down-for-the-night", "bowling")


@pytest.mark.parametrize(
    ("case", "words", "clear"),
    [
        (ROLLED_OUT, "the old puzzles pod was terminated and replaced, should I worry?", True),
        (ROLLED_OUT, "a puzzles pod was replaced and the clues are in French, is that expected?", False),
        (SCALED_DOWN, "scoreboard suddenly has fewer replicas. Is that a problem?", True),
        (SCALED_DOWN, "scoreboard has fewer pods and is slow, is that a problem?", False),
    ],
)
def test_a_completed_change_answers_only_why_pods_came_or_went(workspace, case, words, clear):
    snapshot = paths.bundled("evals", "real", *case[:2], "snapshot")
    result = triage(workspace, TriageRequest(words, snapshot, namespace=case[2]), lambda _event: None)
    assert (result.judgement.verdict == "no_fault") is clear, result.judgement.headline
