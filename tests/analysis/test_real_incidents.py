"""Recorded incidents in which something beside the fault has moved too."""

import pytest

from sreagent import paths
from sreagent.evaluation.case_triage import triage_case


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
