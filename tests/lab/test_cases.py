"""The bundled cases match their scenarios, and cover what an evaluation set must."""

import json
import re
from collections import defaultdict
from datetime import datetime, timedelta
from typing import get_args, get_type_hints

import yaml

from lab.kubelet.world import stamp
from lab.programs import CHECKOUT
from lab.recording.scenario import Segments
from lab.recording.timeline import Timeline
from lab.scenarios import FAMILIES, SCENARIOS

CASES = CHECKOUT / "evals" / "cases"
LABELS = {path.parent.name: json.loads(path.read_text()) for path in CASES.glob("*/label.json")}
MACHINE = ("sreagent-lab-", "127.0.0.1", "/tmp/", "/home/", "/root/")


def test_each_scenario_is_recorded_with_its_label():
    assert len(SCENARIOS) == sum(len(family.scenarios) for family in FAMILIES)
    assert {name: scenario.label for name, scenario in SCENARIOS.items()} == LABELS


def test_each_label_names_a_known_cause_and_an_object_of_its_scope():
    files = (CHECKOUT / "knowledge" / "causes").glob("*.yaml")
    scopes = {
        cause: entry["scope"] for path in files for cause, entry in yaml.safe_load(path.read_text()).items()
    }
    named = {(label["cause"], label["object"]["scope"]) for label in LABELS.values() if label["fault"]}
    assert named - scopes.items() == set()


def test_every_value_of_every_segment_has_a_fault_and_a_quarter_are_false_alarms():
    faults = [label["segments"] for label in LABELS.values() if label["fault"]]
    for key, values in get_type_hints(Segments).items():
        assert {segments[key] for segments in faults} == set(get_args(values))
    assert len(faults) <= 0.75 * len(LABELS)


def test_no_family_straddles_the_splits():
    splits = defaultdict(set)
    for label in LABELS.values():
        splits[label["family"]].add(label["split"])
    assert {frozenset(each) for each in splits.values()} == {frozenset({"dev"}), frozenset({"holdout"})}


def test_a_snapshot_holds_no_label_no_password_and_no_path_of_the_recording_machine():
    for name, label in LABELS.items():
        files = [path for path in (CASES / name).rglob("*.*") if path.name != "label.json"]
        text = "".join(path.read_text() for path in files)
        telling = [
            name,
            label.get("cause", name),
            "spoke-and-chain",
            "c3Bva2UtYW5kLWNoYWlu",
            "bell-and-basket",
        ]
        assert [word for word in (*telling, *MACHINE) if word in text] == [], name


def test_nothing_in_a_snapshot_was_made_after_it_was_taken():
    for name in LABELS:
        snapshot = CASES / name / "snapshot"
        text = "".join(path.read_text() for path in snapshot.rglob("*.json"))
        times = re.findall(r'(?:Timestamp|Time|startedAt|startsAt)": ?"([\d:T-]{19})', text)
        assert max(times) <= json.loads((snapshot / "snapshot.json").read_text())["captured_at"], name


def test_a_node_that_is_ready_was_heard_from_lately():
    for name in LABELS:
        snapshot = CASES / name / "snapshot"
        taken = datetime.fromisoformat(json.loads((snapshot / "snapshot.json").read_text())["captured_at"])
        heard = [
            datetime.fromisoformat(condition["lastHeartbeatTime"])
            for node in json.loads((snapshot / "nodes.json").read_text())["items"]
            for condition in node["status"]["conditions"]
            if (condition["type"], condition["status"]) == ("Ready", "True")
        ]
        assert taken - min(heard) < timedelta(minutes=5), name


def test_the_status_of_the_page_does_not_tell_most_false_alarms_from_faults():
    pages = [CASES / name / "alert.json" for name, label in LABELS.items() if not label["fault"]]
    statuses = [json.loads(page.read_text())["status"] for page in pages]
    assert 0 < statuses.count("resolved") < len(statuses) / 4


def test_the_cases_stay_small_enough_to_ship():
    assert sum(path.stat().st_size for path in CASES.rglob("*") if path.is_file()) < 15_000_000


def test_real_times_move_to_the_simulated_clock_and_simulated_ones_stay(monkeypatch):
    real, start = 1_800_000_000, 1_700_000_000
    monkeypatch.setattr("time.time", lambda: real)
    timeline = Timeline(start, real_since=real - 60)
    monkeypatch.setattr("time.time", lambda: real + 5)
    timeline.skip(3600)

    moves = {real - 30: start, real + 4: start + 4, real + 5: start + 3605, start + 17: start + 17}
    assert timeline.rewrite(" ".join(map(stamp, moves))) == " ".join(map(stamp, moves.values()))
    assert timeline.rewrite("0001-01-01T00:00:00Z") == "0001-01-01T00:00:00Z"
