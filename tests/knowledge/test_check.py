"""Files that were edited in place or pulled, and skills that are retired."""

import json
import shutil

import pytest

from sreagent.contracts.conclusion import Verdict
from sreagent.contracts.errors import UsageError
from sreagent.paths import bundled
from sreagent.setup.doctor.local import examine_knowledge
from sreagent.workspace import open_workspace
from tests.knowledge.conftest import write
from tests.support.cases import triaged, write_case
from tests.support.cli import run

HARMLESS, HARMFUL = "evidence_stale_minutes: 31\n", "evidence_stale_minutes: -1\n"
OURS = """---
name: ours
description: Our own crashes.
---
## Debug tree

1. `out-of-memory`: It runs out of memory. Settled by: its exit.
"""

pytestmark = pytest.mark.usefixtures("one_eval")


def check(*arguments, status=0):
    return " ".join(run("knowledge", "check", *arguments, status=status).split())


def doctor(home):
    return [(note.status, note.detail) for note in examine_knowledge(home)]


def retired(name="crash-loop", by="", text=""):
    lines = '  sre.retired: "true"\n' + f"  sre.replaced-by: {by}\n" * bool(by)
    text = text or bundled("skills", name, "SKILL.md").read_text()
    return text.replace("\n---\n", "\n" + "metadata:\n" * ("metadata:" not in text) + f"{lines}---\n", 1)


def test_an_edit_in_place_meets_the_evals_and_the_doctor_tells_until_it_passes(home):
    assert doctor(home) == []
    file = write(home / "knowledge/thresholds/own.yaml", HARMFUL)
    assert "ours: was oom-killed" in check(status=1)
    assert doctor(home) == [("warn", "changed since the evals last passed: thresholds/own.yaml")]

    file.write_text(HARMLESS)
    assert "1 of 1 are right" in check()
    assert doctor(home)[0][0] == "ok" and "rerunning" not in check()

    file.write_text(f"# Why.\n{HARMLESS}")
    assert "no eval is rerun" in check()
    file.unlink()
    assert doctor(home)[0][0] == "warn" and "evidence_stale_minutes: rerunning 1" in check()


def test_a_triage_uses_unchecked_knowledge_and_records_that(home, tmp_path):
    write(home / "knowledge/thresholds/own.yaml", HARMFUL)
    story = triaged(open_workspace(), write_case(tmp_path / "case"))
    assert story.judgement.verdict is Verdict.UNKNOWN
    assert story.incident.versions["unchecked-knowledge"] == "thresholds/own.yaml"

    assert "Accepted" in check("--despite-evals")
    assert "unchecked-knowledge" not in triaged(open_workspace(), tmp_path / "case").incident.versions


def test_a_pull_is_held_against_an_earlier_checkout_and_judged_as_a_whole(home, tmp_path):
    write(home / "skills/crash-loop/SKILL.md", retired(by="ours"))
    write(home / "skills/ours/SKILL.md", OURS)
    write(home / "knowledge/routes/a.yaml", "alert: Lag\nskills: [ours]\n")
    assert "it breaks none" in check()

    shutil.copytree(home, tmp_path / "main")
    (home / "knowledge-checked.json").unlink()
    shutil.rmtree(home / "skills/ours")
    assert "ours: was oom-killed" in check("--against", tmp_path / "main", status=1)


def test_an_earlier_checkout_may_be_the_knowledge_folder_alone(home, tmp_path):
    write(home / "knowledge/thresholds/own.yaml", HARMFUL)
    write(tmp_path / "main/thresholds/own.yaml", HARMFUL)
    assert "has changed" in check("--against", tmp_path / "main")
    assert doctor(home)[0][0] == "warn"
    with pytest.raises(UsageError, match="there is no folder"):
        check("--against", tmp_path / "absent")


def test_every_file_that_cannot_be_used_is_named_and_no_option_passes_it(home):
    write(home / "knowledge/thresholds/own.yaml", "evidence_stale_minute: 5\n")
    write(home / "knowledge/runbooks/x/commands.yaml", "- {intent: Pay, command: echo $5}\n")
    write(home / "knowledge/log-patterns/a.yml", "- {pattern: period is sealed, means: It is closed.}\n")
    write(home / "skills/crash-loop/SKILL.md", retired(by="crash-loops"))
    said = check("--despite-evals", status=1)
    assert "'evidence_stale_minutes'?" in said and "$$" in said and "'crash-loops'" in said
    assert "3 files cannot be used" in said and "sreagent-check" not in said


def test_a_promotion_counts_as_checked_and_does_not_vouch_for_an_edit_beneath_it(home):
    write(home / "drafts/thresholds/own.yaml", HARMLESS)
    run("knowledge", "promote", "--yes")
    assert doctor(home)[0][0] == "ok"

    write(home / "knowledge/thresholds/own.yaml", HARMFUL)
    write(home / "drafts/thresholds/own.yaml", f"# Why.\n{HARMFUL}")
    run("knowledge", "promote", "--yes")
    assert doctor(home)[0][0] == "warn"


def test_a_retired_skill_is_skipped_and_its_incidents_still_open(home, tmp_path):
    case = write_case(tmp_path / "case")
    old = triaged(open_workspace(), case).incident
    write(home / "drafts/skills/crash-loop/SKILL.md", retired())
    assert "it breaks 1" in run("knowledge", "promote", "--yes", status=1)
    run("knowledge", "promote", "--yes", "--despite-evals")

    assert "crash-loop" in old.skills.keys() - triaged(open_workspace(), case).incident.skills.keys()
    assert json.loads(run("show", old.id, "-o", "json"))["candidates"][0]["cause"] == "oom-killed"
    run("confirm", old.id, "--yes")
    assert "[verified] `out-of-memory`" in (home / "incidents" / old.id / "plan.md").read_text()

    (tmp_path / "project").mkdir()
    run("install", tmp_path / "project")
    assert {"crash-loop", "jobs"} & {one.name for one in (tmp_path / "project").rglob("skills/*")} == {"jobs"}


def test_a_replacement_runs_where_the_retired_skill_did_and_a_missing_one_is_a_gap(home, tmp_path):
    case = write_case(tmp_path / "case")
    write(home / "skills/crash-loop/SKILL.md", retired(by="ours"))
    file = write(home / "skills/ours/SKILL.md", OURS)
    story = triaged(open_workspace(), case)
    assert story.incident.skills["ours"] == "routed from KubePodCrashLooping, in place of crash-loop"
    assert story.diagnosis.cause == "oom-killed" and not story.incident.left_out

    file.write_text(retired(by="crash-loop", text=OURS))
    incident = triaged(open_workspace(), case).incident
    assert {gap.what for gap in incident.left_out} == {"skill crash-loop", "skill ours"}
    assert "general" in incident.skills and not {"ours", "crash-loop"} & incident.skills.keys()


def test_the_first_skill_cannot_be_retired(home, tmp_path):
    write(home / "skills/symptoms/SKILL.md", retired("symptoms"))
    assert "symptoms cannot be retired" in check(status=1)
    assert "symptoms" in triaged(open_workspace(), write_case(tmp_path / "case")).incident.skills
