"""What a whole triage puts beside its diagnosis."""

from pathlib import Path

from sreagent.contracts.alert import Alert
from sreagent.contracts.conclusion import Role
from sreagent.harness.gaps import is_expected
from tests.support.cases import triaged
from tests.support.diagnosis import diagnose
from tests.support.objects import app, crashing, waiting
from tests.support.signals import run

CASES = Path(__file__).parents[2] / "evals/cases"


def test_a_second_faults_symptom_is_not_shown_as_evidence_of_the_first():
    found = diagnose(*app("web", crashing(137, "OOMKilled")), *app("mail", waiting("InvalidImageName")))
    first, second = found.judgement.candidates
    assert second.role is Role.SEPARATE
    assert [found.findings[cited].subject for cited in found.judgement.observations] == [first.subject]


def test_only_a_named_alert_can_lack_its_expression():
    assert run("alert-expression", alert=Alert("", annotations={"summary": "web is slow"})).gaps == ()
    assert list(map(is_expected, run("alert-expression", alert=Alert("Slow")).gaps)) == [True]


def test_the_release_behind_a_cause_is_shown_and_likely_rivals_come_first(workspace):
    story = triaged(workspace, CASES / "cpu-request-in-whole-cores")
    assert story.diagnosis.cause == "insufficient-cpu"
    (change,) = (found for found in story.all_cited if found.id == story.conclusion.context[0])
    assert "rolled out revision 2" in change.summary
    assert not any("DaemonSet" in line for line in story.conclusion.ruled_out[:2])
