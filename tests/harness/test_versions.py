"""What an incident and an eval record, so that an answer can be reproduced."""

import json
import shutil

from sreagent.app import incidents
from sreagent.contracts.evidence import EvidenceKind
from sreagent.contracts.session import HostName
from sreagent.evaluation.cases import digest_of, find_cases
from sreagent.harness import versions
from sreagent.paths import bundled
from tests.support.cases import quiet, triaged, write_case
from tests.support.cli import run

RECORDED = bundled("evals", "cases", "bad-rollout-crash")


def metadata_of(resource):
    items = json.loads((RECORDED / f"snapshot/rentals/{resource}.json").read_text())["items"]
    return {item["metadata"]["name"]: item["metadata"] for item in items}


def test_versions_are_in_the_list_the_json_and_the_report_and_not_on_the_screen(story):
    incident = story.incident
    shown = json.loads(run("show", incident.id, "-o", "json"))["versions"]
    assert (shown["model"], shown["prompts"]) == ("none", "none")
    listed, screen = run("show", incident.id, "--all"), run("show", incident.id)
    named = {name: shown[name] for name in ("tools", "workflows", "topology", "policy")}
    for name, value in {**named, "trace id": incident.trace_id}.items():
        assert f"{name}: {value}" in listed and f"{name}: {value}" in story.report.read_text()
        assert value not in screen


def test_each_version_changes_with_its_own_thing_alone(workspace, case, tmp_path, monkeypatch):
    def changed():
        before, latest[0] = latest[0], triaged(workspace, case).incident
        incidents.close(workspace, latest[0].id, "ana", "")
        return {name for name, value in latest[0].versions.items() if before.versions[name] != value}

    latest = [triaged(workspace, case).incident]
    assert changed() == set()
    (workspace.home / "actions.yaml").write_text("{}")
    assert changed() == {"tools"}
    (case / "snapshot/topology.json").write_text(json.dumps({"shop": {"checkout": ["catalog"]}}))
    assert changed() == {"topology"}
    monkeypatch.setattr(versions, "ACTIONS", shutil.copytree(versions.ACTIONS, tmp_path / "actions"))
    monkeypatch.setattr(versions, "_WORKFLOWS", edited := tmp_path / "actions/changes.yaml")
    edited.write_text(edited.read_text().replace("version: 2", "version: 3"))
    assert changed() == {"workflows"}


def test_the_model_that_answered_is_recorded_with_its_prompts(workspace, story, scripted):
    model = scripted(["It runs out of memory."])
    incidents.ask(workspace, story.incident.id, "why?", HostName.CLAUDE, quiet)
    incidents.ask(workspace, story.incident.id, "why?", HostName.RULES, quiet)
    used = workspace.incidents.get(story.incident.id).versions
    assert used["model"] == model.requests[0].body["model"] and len(used["prompts"]) == 12


def test_evidence_has_its_objects_uid_and_version(workspace):
    story = triaged(workspace, RECORDED)
    booking, pods = metadata_of("deployments")["booking"], metadata_of("pods")
    line = f"deployments rentals/booking uid={booking['uid']} resourceVersion={booking['resourceVersion']}"
    assert line in run("show", story.incident.id, story.proof[0].id) and line in story.report.read_text()
    [cited, *_] = json.loads(run("show", story.incident.id, "-o", "json"))["evidence"]
    assert booking["uid"] in [one["uid"] for one in cited["objects"]]
    logs = [
        one for one in workspace.locker(story.incident.id).all(EvidenceKind.READING) if "pod" in one.query
    ]
    assert logs and all([one.objects[0].uid] == [pods[one.query["pod"]]["uid"]] for one in logs)


def test_an_eval_names_the_digest_of_its_data_set(tmp_path):
    case = write_case(tmp_path / "cases/oom")
    digest = json.loads(run("eval", case.parent, "-o", "json"))["data_set"]
    assert digest[:19] in run("eval", case.parent)
    moved = shutil.copytree(case, tmp_path / "elsewhere/oom")
    (moved / "trajectory.json").write_text("{}")
    (moved / "snapshot/again").symlink_to(moved)
    assert digest_of(find_cases(moved)) == digest
    (moved / "snapshot/shop/catalog-rev2-x/logs.txt").write_text("another line")
    assert digest_of(find_cases(moved)) != digest
