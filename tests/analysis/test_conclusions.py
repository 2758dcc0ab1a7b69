"""What a whole triage puts beside its diagnosis."""

import json
from pathlib import Path

from sreagent.contracts.alert import Alert
from sreagent.contracts.conclusion import Role
from sreagent.harness.gaps import is_expected
from tests.support.cases import ago, sreagent, triaged, workload, write_case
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


def test_only_rivals_of_this_kind_of_problem_are_ruled_out_and_as_negatives(story):
    assert story.diagnosis.cause == "oom-killed"
    assert story.conclusion.ruled_out[0] == "No probe is killing a container or keeping it unready."
    assert not any("Service" in line or "run out of memory" in line for line in story.conclusion.ruled_out)


def test_a_release_with_no_path_to_the_alert_is_left_out(workspace, tmp_path):
    story = triaged(workspace, write_case(tmp_path / "case", extra=workload("mailer", oom=True)))
    assert {found.finding.subject.name for found in story.changes} == {"checkout"}


def test_a_runbook_that_quotes_the_evidence_is_offered_with_its_first_steps(tmp_path):
    notes = tmp_path / "notes"
    notes.mkdir()
    (notes / "ledger.md").write_text(
        "# Ledger\n\nIt says `ledger seal does not match`.\n\n1. Call finance.\n"
    )
    (notes / "other.md").write_text("# Other\n\nThe seal of the ledger.\n\n1. Wait.\n")
    assert sreagent("knowledge", "import", notes).returncode == 0
    errors = "".join(f"{ago(minute)} ERROR ledger seal does not match\n" * 3 for minute in range(6, 0, -1))
    labels = {"alertname": "HighErrorRate", "namespace": "shop", "deployment": "checkout"}
    screen = sreagent("triage", write_case(tmp_path / "errors", oom=False, log=errors, labels=labels)).stdout
    assert "ledger.md" in screen and "1. Call finance." in screen and "other.md" not in screen


def test_a_drafted_command_names_the_policy():
    sreagent("triage", CASES / "policy-forgets-a-caller")
    drafted = sreagent("confirm").stdout
    assert "edit networkpolicy " in drafted and "POLICY" not in drafted


def test_a_drafted_edit_warns_of_the_helm_release(tmp_path):
    case = write_case(tmp_path / "case")
    path = case / "snapshot/shop/deployments.json"
    listed = json.loads(path.read_text())
    listed["items"][0]["metadata"]["annotations"] = {"meta.helm.sh/release-name": "shop"}
    path.write_text(json.dumps(listed))
    sreagent("triage", case)
    drafts = sreagent("confirm").stdout.split("# INTENT")[1:]
    assert {"Helm release shop" in draft for draft in drafts} == {True, False}
    for draft in drafts:
        assert ("Helm release shop" in draft) == ("set resources" in draft or "rollout undo" in draft)
