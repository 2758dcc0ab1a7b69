import json

import pytest

from sreagent.cli import terminal
from sreagent.contracts.errors import UsageError
from tests.support.cases import triaged, write_case
from tests.support.cli import run


def as_json(*arguments):
    return json.loads(run(*arguments, "--output-format", "json"))


def test_confirm_opens_phase_c_and_drafts_commands_that_never_run(story):
    result = as_json("confirm")

    assert (result["phase"], result["status"], result["state"]) == ("C", "confirmed_root_cause", "confirmed")
    assert any(
        "--context prod-1" in draft["command"] and "checkout" in draft["command"]
        for draft in result["drafts"]
    )
    assert result["report_faults"] == [] and "# INTENT: " in story.report.read_text()
    assert story.report.with_name("plan.md").read_text().startswith("phase: C\n")


def test_a_person_can_overrule(story, workspace):
    result = as_json("confirm", "--cause", "scaled-to-zero", "--object", "catalog")

    assert [item["cause"] for item in result["candidates"][:2]] == ["scaled-to-zero", "oom-killed"]
    assert (result["candidates"][0]["namespace"], result["report_faults"]) == ("shop", [])
    assert workspace.incidents.get(story.incident.id).confirmation.overruled


def test_a_misspelt_cause_gets_a_suggestion(story):
    with pytest.raises(UsageError, match="did you mean 'oom-killed'"):
        run("confirm", "--cause", "oom-kiled", "--object", "checkout")


@pytest.mark.parametrize("command", ["confirm", "close"])
def test_deciding_needs_an_id_when_several_are_open(story, workspace, case, command):
    second = triaged(workspace, case)
    with pytest.raises(UsageError, match="2 incidents are open") as refusal:
        run(command)
    assert (
        f"{story.incident.id}: KubePodCrashLooping: oom-killed on shop/checkout (prod-1)"
        in refusal.value.__notes__
    )
    assert as_json("show")["incident"] == second.incident.id


def test_the_last_part_of_an_id_is_enough(story, workspace, case):
    triaged(workspace, case)
    assert as_json("show", story.incident.id.rpartition("-")[2].upper())["incident"] == story.incident.id
    with pytest.raises(UsageError, match="there is no incident"):
        run("close", story.incident.id[-2:])


def test_a_cause_is_put_to_the_person_once(story, monkeypatch):
    monkeypatch.setattr(terminal, "is_interactive", lambda: True)
    monkeypatch.setattr("sreagent.app.confirm.objections", lambda *_: ["It may be a leak."])

    declined = run("confirm", typed="n\n", status=1)
    assert "oom-killed on shop/checkout\nConfirm this cause?" in declined and "--cause ID" in declined
    assert "Confirmed: " in run("confirm", typed="y\n")
    assert "Confirm this cause?" not in run("confirm")


def test_learning_is_offered_until_it_is_done(story):
    run("confirm")
    assert "Then    sreagent learn" in run("show")
    run("learn")
    assert run("show").splitlines()[-1].startswith(f"Next    sreagent close {story.incident.id}")


def test_why_is_answered_with_the_cause(story):
    assert run("ask", "why is checkout down?").startswith(f"Causes\n  {story.diagnosis.summary}")


def test_a_closed_incident_takes_no_confirmation(story):
    run("close")
    assert [(row["id"], row["state"]) for row in as_json("list")] == [(story.incident.id, "closed")]
    with pytest.raises(UsageError, match="is closed"):
        run("confirm", story.incident.id)


def test_show_follows_a_finding_down_to_its_data(story):
    cited = story.diagnosis.evidence[0]
    assert "k8s.list kind=pods namespace=shop" in run("show", cited)
    assert "lastState.terminated.reason: OOMKilled" in run(
        "show", story.incident.id, cited, "--grep", "oomkilled"
    )
    assert "rd-1 " in run("show", "--all")
    with pytest.raises(UsageError, match="no evidence ev-999"):
        run("show", "ev-999")


def test_ask_finds_stored_lines_and_admits_when_it_cannot(story):
    assert "loading the price cache" in run("ask", "anything about the price cache?")
    assert "Nothing stored mentions" in run("ask", story.incident.id, "zebras?")


def test_the_verifier_runs_alone(story):
    assert "passes" in run("verify-report")
    story.report.write_text(story.report.read_text().replace("Likely cause", "Confirmed cause"))
    assert "no person has confirmed" in run("verify-report", status=1)


def test_a_confirmed_incident_becomes_a_labelled_case_with_the_same_verdict(story, tmp_path):
    run("confirm")
    run("snapshot", tmp_path / "kept", "--incident", story.incident.id)

    label = json.loads((tmp_path / "kept/label.json").read_text())
    assert label["cause"] == "oom-killed"
    assert label["object"] == {"scope": "workload", "name": "checkout", "namespace": "shop"}
    replayed = as_json("triage", tmp_path / "kept")
    assert [found["summary"] for found in replayed["evidence"]] == [
        found.summary for found in story.all_cited
    ]
    with pytest.raises(UsageError, match="already holds something"):
        run("snapshot", tmp_path / "kept")


def test_ask_takes_a_short_id_and_refuses_an_unknown_one(story, workspace, tmp_path):
    triaged(workspace, write_case(tmp_path / "well", oom=False))

    assert "memory" in run("ask", story.incident.id[-6:], "why?")
    assert "memory" not in run("ask", "why?")
    with pytest.raises(UsageError, match="no incident '00d00d'"):
        run("ask", "00d00d", "why?")


def test_every_command_that_names_an_incident_takes_a_short_id(story):
    short = story.incident.id[-6:].upper()

    assert as_json("ops", "--incident", short) == []
    assert story.incident.id in run("audit", "search", "--incident", short)
    with pytest.raises(UsageError, match=f"{story.incident.id} is a replay"):
        run("propose", "restart", "checkout", "--incident", short)
    run("revoke", short)
    assert story.incident.id in run("revoke", "--list")
