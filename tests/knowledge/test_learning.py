"""From a confirmed incident to a draft, a promotion and the next triage."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from sreagent.app import promotion
from sreagent.app.knowledge import waiting
from sreagent.cli import terminal
from sreagent.contracts.conclusion import Role, Verdict
from sreagent.contracts.errors import UsageError
from sreagent.contracts.session import HostName, Phase
from sreagent.harness.briefing import briefing
from sreagent.harness.hosts.claude.host import ClaudeHost
from sreagent.harness.runner import running
from sreagent.library.knowledge.index import INDEX_FILE
from sreagent.library.note import Note
from sreagent.report.publish import investigate
from tests.knowledge.conftest import write
from tests.support.cases import PLANTED_PASSWORD, limited, opened, write_case
from tests.support.cli import run
from tests.support.evals import labelled_case

CASE = "cases/shop-checkout-oom-killed.md"
OWN_ALERT = {"alertname": "结账失败", "namespace": "shop", "deployment": "checkout"}


def learn(*arguments):
    drafts = json.loads(run("learn", *arguments, "-o", "json"))["drafts"]
    return [(draft["kind"], draft["path"]) for draft in drafts]


def note_at(file):
    return Note.parse(file.name, file.read_text())


def checks_in_order(workspace, story):
    events = workspace.incidents.events(story.incident.id)
    names = [event.text.partition(":")[0] for event in events if event.kind == "check"]
    return [name for name in names if name != "known cause"]


def ranking(story):
    return [(one.cause, one.subject.name, one.confidence, one.role) for one in story.judgement.candidates]


def unable_to_pull(case, name):
    """Makes one workload of the case fail for a reason other than memory."""
    file = case / "snapshot/shop/pods.json"
    pods = json.loads(file.read_text())
    (pod,) = [pod for pod in pods["items"] if pod["metadata"]["labels"]["app"] == name]
    waiting = {"reason": "ErrImagePull", "message": f"registry.example/{name}:1: not found"}
    pod["status"]["containerStatuses"] = [{"name": name, "ready": False, "state": {"waiting": waiting}}]
    pod["status"]["conditions"][-1]["status"] = "False"
    file.write_text(json.dumps(pods))
    return case


@pytest.fixture
def teach(confirmed):
    def teach(*arguments):
        story = confirmed(*arguments)
        learn()
        run("knowledge", "promote", "--yes")
        return story

    return teach


def test_only_a_confirmed_incident_teaches(triage, case):
    triage(case)
    with pytest.raises(UsageError, match="no confirmed cause"):
        learn()


def test_a_new_cause_is_a_draft_that_changes_nothing(home, confirmed, triage, case):
    first = confirmed(case)
    assert learn("--note", "Raised the zebra limit; password=hunter2-again") == [("new case", CASE)]
    assert learn() == [] and learn("--note", "And told its team") == [("new case", CASE)]

    text = (home / "drafts" / CASE).read_text()
    draft = Note.parse(CASE, text)
    assert (draft.text("status"), draft.items("derived_from")) == ("draft", (first.incident.id,))
    assert "OOMKilled" in text and "zebra" in text and "hunter2" not in text and PLANTED_PASSWORD not in text
    assert draft.text("signature") == "KubePodCrashLooping on shop/checkout"
    assert triage(case).incident.usage.steps == first.incident.usage.steps
    assert run("knowledge", "search", "zebra") == "Nothing matches.\n"
    run("knowledge", "discard", first.incident.id[-6:])
    assert "No draft" in run("knowledge", "drafts")


def test_a_full_match_adds_to_the_old_case_and_keeps_what_people_wrote(home, teach, confirmed, case):
    stories = [teach(case)]
    file = home / "knowledge" / CASE
    file.write_bytes(
        b"\xef\xbb\xbf" + f"{file.read_text()}\n## Ours\n\nCall Ana.\n".replace("\n", "\r\n").encode()
    )
    for _ in range(2):
        stories.append(confirmed(case))
        assert learn() == [("seen again", CASE)]

    diff = run("knowledge", "promote", "--yes").splitlines()
    assert [line[0] for line in diff[2:] if line.startswith(("+", "-"))] == ["+"] * 4
    case = note_at(file)
    assert case.items("derived_from") == tuple(story.incident.id for story in stories)
    assert case.text("status") == "stable" and case.body.endswith("## Ours\n\nCall Ana.\n")


def test_a_new_signal_proposes_a_route_that_the_resolver_takes(confirmed, triage, tmp_path):
    case = write_case(tmp_path / "own", labels=OWN_ALERT)
    first = confirmed(case)
    assert learn() == [("new case", CASE), ("new route", "routes/结账失败.yaml")]
    assert "No eval case depends on that" in run("knowledge", "promote", "结账失败", "--yes")

    skills = triage(case).incident.skills
    assert "learned" in skills["crash-loop"] and set(skills) >= set(first.incident.skills)
    confirmed(case)
    assert learn() == [("seen again", CASE)]


def test_promote_shows_the_diff_and_asks(home, confirmed, case, monkeypatch):
    confirmed(case)
    learn()
    with pytest.raises(UsageError, match="add --yes"):
        run("knowledge", "promote")

    monkeypatch.setattr(terminal, "is_interactive", lambda: True)
    assert "+cause: oom-killed" in run("knowledge", "promote", typed="\n", status=1)
    assert not (home / "knowledge").exists()
    run("knowledge", "promote", typed="y\n")
    assert (home / "knowledge" / CASE).is_file() and not (home / "drafts" / CASE).exists()
    assert "knowledge.promoted" in "".join(file.read_text() for file in home.rglob("*.jsonl"))


def test_a_draft_neither_undoes_a_later_edit_nor_differs_from_its_diff(home, workspace):
    file = write(home / "knowledge/cards/a.md", "one\n")
    run("knowledge", "revise", "cards/a")
    write(home / "drafts/cards/a.md", "two\n")
    (shown,) = waiting(workspace.library)
    write(home / "drafts/cards/a.md", "slipped in\n")
    with pytest.raises(UsageError, match="changed while you were reading"):
        promotion.promote(workspace, shown, promotion.Trial())

    file.write_text("a colleague's\n")
    with pytest.raises(UsageError, match="has changed since its draft was made"):
        run("knowledge", "promote", "--yes")
    assert file.read_text() == "a colleague's\n"


@pytest.mark.parametrize(
    ("path", "text", "message"),
    [
        ("thresholds/own.yaml", "loop_restart: 3", "did you mean 'loop_restarts'"),
        ("thresholds/own.yaml", "loop_restarts: many", "must be a number"),
        ("thresholds/own.yml", "loop_restarts: 3", "would never be read"),
        ("catalog.yaml", "apps: {shop: {namespace: [shop]}}", "did you mean 'namespaces'"),
        ("routes/a.yaml", "alert: A\nskills: [crashloop]", "did you mean 'crash-loop'"),
        ("cases/a.md", "---\nchecks: [out-of-memroy]\n---\n", "did you mean 'out-of-memory'"),
        (
            "skills/a/SKILL.md",
            "---\nname: a\ndescription: b\n---\n## Debug tree\n1. `crashs`: c",
            "'crashes'",
        ),
        ("runbooks/a/commands.yaml", "- {intent: a, command: echo $(date)}", "names no fact"),
    ],
)
def test_a_draft_that_could_not_work_is_refused(home, path, text, message):
    write(home / "drafts" / path, text)
    with pytest.raises(UsageError, match=message):
        run("knowledge", "promote", "--yes")


def test_a_threshold_that_breaks_an_eval_is_held_back(home, one_eval):
    write(home / "drafts/thresholds/own.yaml", "evidence_stale_minutes: -1\n")
    said = run("knowledge", "promote", "--yes", status=1)

    assert "threshold evidence_stale_minutes: rerunning 1 " in said and "ours: was oom-killed" in said
    assert not (home / "knowledge").exists()


def test_a_route_reruns_only_the_evals_of_its_alert_and_wording_none(home, one_eval):
    labelled_case(home / "evals/other", {"fault": True}, labels=OWN_ALERT)
    write(home / "drafts/routes/a.yaml", "alert: kubepodcrashlooping\nskills: [database]\n")
    assert "1 of 1 are right with it; it breaks none" in run("knowledge", "promote", "--yes")

    for name, comment in (("thresholds/kubernetes.yaml", "# Checked."), ("skills/crash-loop", "\n## A note")):
        with Path(run("knowledge", "revise", name).strip()).open("a") as draft:
            draft.write(f"{comment}\n")
        assert "no eval is rerun" in run("knowledge", "promote", "--yes")


def test_a_changed_debug_tree_reruns_the_evals(home, one_eval):
    run("knowledge", "revise", "skills/crash-loop")
    draft = home / "drafts/skills/crash-loop/SKILL.md"
    draft.write_text(draft.read_text().replace("1. `out-of-memory`", "1. `crashes`"))

    assert "it breaks 1" in run("knowledge", "promote", "--yes", "--despite-evals")
    assert (home / "skills/crash-loop/SKILL.md").is_file()


def test_the_second_triage_tests_the_known_cause_first_and_takes_fewer_steps(workspace, teach, triage, case):
    first = teach(case)
    second = triage(case)

    assert second.incident.usage.steps == 2 < first.incident.usage.steps
    assert checks_in_order(workspace, second)[:2] == ["symptoms", "out-of-memory"]
    assert set(checks_in_order(workspace, second)) == set(checks_in_order(workspace, first))
    assert ranking(second) == ranking(first) and second.incident.report_faults == ()
    assert second.conclusion.notices == (
        f"Seen before: oom-killed on shop/checkout. It holds again ({CASE}).",
    )
    assert CASE in second.incident.versions and CASE in second.report.with_name("plan.md").read_text()


def test_a_lookalike_with_another_cause_is_not_misled(teach, triage, case, tmp_path):
    lookalike = unable_to_pull(write_case(tmp_path / "lookalike"), "checkout")
    unaided = triage(lookalike)
    teach(case)
    story = triage(lookalike)

    assert story.diagnosis.cause == "image-not-found" and ranking(story) == ranking(unaided)
    assert "not found this time" in story.conclusion.notices[0]


def test_a_second_unrelated_fault_is_not_missed(teach, triage, case, tmp_path):
    first = teach(case)
    story = triage(unable_to_pull(write_case(tmp_path / "both"), "catalog"))

    assert story.diagnosis.cause == "oom-killed" and story.incident.usage.steps < first.incident.usage.steps
    assert [(one.cause, one.subject.name) for one in story.others(Role.SEPARATE)] == [
        ("image-not-found", "catalog")
    ]


def test_a_known_cause_that_is_there_but_not_the_root_does_not_lead(teach, triage, case):
    teach(case, "bad-rollout")
    story = triage(case)
    assert story.diagnosis.cause == "oom-killed" and "not the top cause" in story.conclusion.notices[0]


def test_a_cause_that_only_a_person_saw_is_recalled_and_not_claimed(teach, triage, case):
    teach(case, "memory-leak")
    story = triage(case)

    assert story.diagnosis.cause == "oom-killed"
    assert "memory-leak on shop/checkout. No check found it last time" in story.conclusion.notices[0]


def test_phase_a_learns_nothing_of_a_case_and_stays_shut_with_no_symptom(workspace, teach, case, tmp_path):
    teach(case, "bad-rollout")
    hurried = limited(workspace, steps=1)
    story = investigate(hurried, opened(workspace, write_case(tmp_path / "well", oom=False)).id)

    assert story.incident.phase is Phase.INVESTIGATE
    with running(workspace, story.incident.id, lambda _: None) as investigation:
        seen = briefing(investigation) + story.report.with_name("plan.md").read_text()
    assert "opens in phase B" in seen and "bad-rollout" not in seen


def test_the_model_is_spared_only_when_nothing_else_is_wrong(workspace, teach, case, tmp_path):
    teach(case)
    both = unable_to_pull(write_case(tmp_path / "both"), "catalog")
    for folder, concluded in ((case, True), (both, False)):
        incident = opened(workspace, folder)
        workspace.incidents.update(incident.id, lambda old: replace(old, host=HostName.CLAUDE))
        story = investigate(limited(workspace, steps=2), incident.id, stand_in=ClaudeHost())
        assert (story.incident.state == "diagnosed") is concluded and story.incident.usage.model_tokens == 0


def test_another_object_or_alert_takes_the_usual_path(teach, triage, case, tmp_path):
    teach(case)
    for number, labels in enumerate(
        [OWN_ALERT, OWN_ALERT | {"alertname": "KubePodCrashLooping", "deployment": "catalog"}]
    ):
        assert CASE not in triage(write_case(tmp_path / str(number), labels=labels)).incident.versions


def test_a_plain_triage_opens_no_index(home, triage, case):
    triage(case)
    assert not (home / INDEX_FILE).exists()


def test_a_case_about_a_namespace_that_is_closed_to_the_incident_is_not_recalled(home, triage, case):
    text = (
        "---\nalerts: KubePodCrashLooping\nabout: shop/checkout\nobject: bank/vault\ncause: oom-killed\n---\n"
    )
    write(home / "knowledge/cases/vault.md", text)
    assert "bank/vault" in triage(case).report.read_text()

    write(home / "catalog.yaml", "apps: {shop: {namespaces: [shop]}, bank: {namespaces: [bank]}}")
    assert "vault" not in triage(case).report.read_text()


def test_a_changed_dependency_reruns_the_evals(home, one_eval):
    write(home / "drafts/catalog.yaml", "apps: {shop: {namespaces: [shop]}}\n")
    assert "who depends on whom: rerunning 1 " in run("knowledge", "promote", "--yes")
    assert (home / "catalog.yaml").is_file()


def test_many_past_causes_are_all_tested_and_told_in_one_line(home, teach, triage, case, tmp_path):
    teach(case)
    for number in range(5):
        front = f"object: shop/checkout\ncause: other-{number}\nchecks: probes\nderived_from: [a, b]"
        write(home / f"knowledge/cases/{number}.md", f"---\n{front}\n---\n")
    again, well = triage(case), triage(write_case(tmp_path / "well", oom=False))

    assert again.incident.usage.steps == 2 and len(again.conclusion.notices) == 1
    assert well.judgement.verdict is Verdict.NO_FAULT
    assert len(well.conclusion.notices) == 1 and "and 4 more" in well.conclusion.notices[0]
