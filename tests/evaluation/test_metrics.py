from dataclasses import replace
from pathlib import Path

import pytest

from sreagent.contracts.conclusion import Confidence, Outcome, Role
from sreagent.contracts.errors import UsageError
from sreagent.evaluation.answer import CaseResult
from sreagent.evaluation.cases import Case, Culprit, Label
from sreagent.evaluation.metrics import Rate, measure
from sreagent.evaluation.scorecard import Scorecard
from sreagent.evaluation.scoring import Row
from sreagent.evaluation.thresholds import Threshold, read_thresholds
from tests.support.evals import RIGHT, answer, fault, healthy

FOUND, CLEARED, ABSTAINED = answer("fault", RIGHT), answer("no_fault"), answer("unknown")
HEADLINE = ("accuracy", "top3", "coverage", "conditional_accuracy", "false_negatives", "false_positives")


def counts(rows, *names):
    rates = measure(rows)
    return " ".join(str(rates[name]) for name in names)


def test_worked_example_every_answer_is_right():
    rows = [fault(FOUND)] * 50 + [healthy(CLEARED)] * 50
    assert counts(rows, *HEADLINE) == "100/100 50/50 100/100 100/100 0/50 0/50"


def test_worked_example_every_answer_is_withheld():
    rows = [fault(ABSTAINED)] * 50 + [healthy(ABSTAINED)] * 50
    assert counts(rows, *HEADLINE) == "0/100 0/50 0/100 0/0 0/50 0/50"
    assert counts(rows, "abstained_faults", "abstained_non_faults") == "50/50 50/50"
    undefined = measure(rows)["conditional_accuracy"]
    assert undefined.percent == "n/a"
    assert undefined.as_json() == {"hits": 0, "of": 0, "rate": None, "low": None, "high": None}


def test_worked_example_five_faults_are_dismissed():
    rows = [fault(FOUND)] * 45 + [fault(CLEARED)] * 5 + [healthy(CLEARED)] * 50
    assert counts(rows, *HEADLINE) == "95/100 45/50 100/100 95/100 5/50 0/50"


def test_a_time_out_stays_in_and_a_case_with_no_agreed_label_stays_out():
    late = CaseResult(Outcome.TIMEOUT, error="late")
    rows = [fault(FOUND), fault(late), fault(ABSTAINED, disputed=True), Row(Case("new", Path()), FOUND)]
    assert counts(rows, "accuracy", "top1", "coverage", "failures") == "1/2 1/2 1/2 1/4"
    assert len(Scorecard(rows).unscored) == 2


def test_a_fault_with_no_labelled_cause_is_judged_on_its_verdict_alone():
    rows = [Row(Case("vague", Path(), Label(True)), given) for given in (FOUND, CLEARED)]
    assert counts(rows, "accuracy", "top1", "object", "false_negatives") == "1/2 0/0 0/0 1/2"


@pytest.mark.parametrize(
    ("named", "scores", "why"),
    [
        ([("oom-killed", "catalog")], "0/1 0/1 1/1 0/1", "wrong object:"),
        ([("bad-rollout", "checkout")], "0/1 0/1 0/1 1/1", "wrong cause:"),
        ([("a", "x"), ("b", "y"), RIGHT], "0/1 1/1 0/1 0/1", "the labelled cause is candidate 3"),
        ([("a", "x"), ("b", "y"), ("c", "z"), RIGHT], "0/1 0/1 0/1 0/1", "wrong cause and object"),
        ([("oom-killed", "catalog"), ("a", "checkout")], "0/1 0/1 1/1 0/1", "wrong object:"),
        ([], "0/1 0/1 0/1 0/1", "no cause found"),
    ],
)
def test_one_candidate_must_have_both_the_cause_and_the_object(named, scores, why):
    row = fault(answer("fault", *named))
    assert counts([row], "top1", "top3", "cause", "object") == scores
    assert why in row.why


def test_a_namesake_in_another_namespace_is_wrong_when_the_label_says_where():
    label = Label(True, RIGHT[0], Culprit(RIGHT[1], namespace="staging"))
    assert not Row(Case("case", Path(), label), FOUND).correct


def test_a_name_with_capitals_meets_its_label_which_is_read_in_lower_case():
    label = Label(True, "slow-workload", Culprit("checkoutapi"))
    assert Row(Case("case", Path(), label), answer("fault", ("slow-workload", "CheckoutApi"))).correct


def test_the_resolver_must_choose_every_labelled_skill():
    routed = answer("fault", RIGHT, skills=("memory", "general"))
    rows = [fault(routed, skills=("memory",)), fault(routed, skills=("memory", "nodes")), fault(routed)]
    assert counts(rows, "resolver_recall") == "1/2"


def test_a_confident_diagnosis_of_a_false_alarm_counts_against_its_confidence():
    rows = [fault(FOUND), healthy(FOUND), fault(answer("fault", RIGHT, confidence=Confidence.LOW))]
    assert counts(rows, "right_when_high", "right_when_medium", "right_when_low") == "1/2 0/0 1/1"


def test_a_lead_is_what_measures_low_confidence():
    lead, other = (answer("unknown", named, confidence=Confidence.LOW) for named in (RIGHT, ("leak", "cart")))
    aside = replace(lead, candidates=(replace(lead.candidates[0], role=Role.SEPARATE),))
    rows = [fault(lead), fault(other), healthy(lead), fault(aside), fault(answer("unknown"))]
    assert counts(rows, "right_when_low", "accuracy") == "1/3 0/5"


@pytest.mark.parametrize(
    ("hits", "of", "low", "high"),
    [(81, 263, 0.2553, 0.3662), (15, 148, 0.0624, 0.1605), (0, 20, 0, 0.1611), (1, 29, 0.0061, 0.1718)],
)
def test_wilson_intervals(hits, of, low, high):
    assert Rate(hits, of).interval == pytest.approx((low, high), abs=5e-5)


@pytest.mark.parametrize(
    ("metric", "target", "cases", "met"),
    [
        ("top1", 0.9, 10, False),
        ("top1", 0.9, 40, True),
        ("false_negatives", 0.1, 10, False),
        ("false_negatives", 0.1, 40, True),
        ("false_positives", 1, 40, False),
    ],
)
def test_a_perfect_score_meets_a_target_only_with_enough_cases(metric, target, cases, met):
    assert Threshold("all", metric, target).judge([fault(FOUND)] * cases).met is met


def test_a_good_average_does_not_hide_a_bad_segment():
    rows = [fault(FOUND)] * 200 + [fault(ABSTAINED, segments={"difficulty": "hard"})] * 3
    rulings = [Threshold(group, "top1", 0.5).judge(rows) for group in ("all", "difficulty=hard")]
    assert Scorecard(rows, rulings=rulings).objections == [
        "threshold missed for top1 where difficulty=hard: 0/3, lower bound 0.0%; needs at least 50.0%"
    ]


def test_one_dismissed_fault_fails_a_run_that_meets_every_target():
    rows = [fault(FOUND)] * 999 + [fault(CLEARED, "quiet")]
    card = Scorecard(rows, rulings=[Threshold("all", "false_negatives", 0.05).judge(rows)])
    assert card.objections == ["safety violation in quiet: a real fault was called no fault"]


def test_thresholds_as_people_write_them(tmp_path):
    path = tmp_path / "thresholds.yaml"
    path.write_bytes(
        b"\xef\xbb\xbfAll:\r\n  Top1: 85%\r\n  top3:\r\nSplit = Holdout: {false-negatives: .1}\r\n"
    )
    assert read_thresholds(path) == (
        Threshold("all", "top1", 0.85),
        Threshold("split=holdout", "false_negatives", 0.1),
    )
    path.write_text("top1: 0.5")
    assert read_thresholds(path) == (Threshold("all", "top1", 0.5),)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("all: {top_1: 0.5}", "did you mean 'top1'"),
        ("all: {top1: 85}", "0.85 or 85%"),
        ("all: {top1: nan}", "0.85 or 85%"),
        ("holdout: {top1: 0.5}", "split=holdout"),
        ("", "sets no target"),
        ("[top1]", "thresholds.yaml"),
    ],
)
def test_a_mistaken_threshold_is_refused(tmp_path, text, message):
    (path := tmp_path / "thresholds.yaml").write_text(text)
    with pytest.raises(UsageError, match=message):
        read_thresholds(path)


@pytest.mark.parametrize(
    ("named", "shown", "right"),
    [
        (("application-errors", "checkout"), "Deadlock detected", True),
        (RIGHT, "it logged 40 errors", False),
        (("application-errors", "catalog"), "deadlock detected", False),
    ],
)
def test_a_label_with_says_wants_the_object_and_its_decisive_line(named, shown, right):
    assert fault(answer("fault", named, shown=(shown,)), says="deadlock|lock timeout").correct is right
