"""The bundled cases match their scenarios, and hold what a label promises."""

import json
import re
import subprocess
import sys

import pytest
import yaml

from lab.apps import APPS
from lab.programs import CHECKOUT
from lab.scenarios import SCENARIOS

EVALS = CHECKOUT / "evals"
LABELS = {path.parent: json.loads(path.read_text()) for path in EVALS.rglob("label.json")}
REAL = {case: label for case, label in LABELS.items() if label["source"] == "real-node"}
MACHINE = ("sreagent-lab-", "/home/", "/root/")
PASSWORDS = ("spoke-and-chain", "c3Bva2UtYW5kLWNoYWlu", "bell-and-basket", "made-up-1", "bWFkZS11cC")


def text_of(case, pattern="*.*"):
    return "".join(path.read_text() for path in case.rglob(pattern) if path.name != "label.json")


def test_each_real_case_has_its_scenarios_label():
    assert REAL and all((SCENARIOS | APPS)[case.name].label == label for case, label in REAL.items())


def test_a_quarter_of_the_scenarios_are_false_alarms_and_no_family_is_in_two_splits():
    assert sum(not each.culprit for each in SCENARIOS.values()) >= len(SCENARIOS) / 4 >= 10
    families = {(each.family, each.split) for each in SCENARIOS.values()}
    assert len(families) == len(dict(families))


def test_each_label_names_a_known_cause_and_an_object_of_its_scope():
    files = (CHECKOUT / "knowledge" / "causes").glob("*.yaml")
    scopes = {
        cause: entry["scope"] for path in files for cause, entry in yaml.safe_load(path.read_text()).items()
    }
    named = {(label["cause"], label["object"]["scope"]) for label in LABELS.values() if "cause" in label}
    assert named - scopes.items() == set()


def test_the_decisive_line_of_each_real_fault_was_recorded():
    says = {case: label["says"] for case, label in REAL.items() if "says" in label}
    assert (
        says and [case.name for case, line in says.items() if not re.search(line, text_of(case), re.I)] == []
    )


def test_at_the_capture_a_real_fault_still_pages_and_a_false_alarms_visitors_are_served():
    for case, label in REAL.items():
        if case.name in APPS:
            continue  # They run without monitoring.
        page = json.loads((case / "alert.json").read_text())["commonLabels"]["alertname"]
        firing = [each["labels"]["alertname"] for each in json.loads(text_of(case, "alerts.json"))]
        visitors_suffer = any(name.startswith("Shop") for name in firing)
        assert page in firing if label["fault"] else not visitors_suffer, case.name


def test_a_snapshot_holds_no_label_no_password_and_no_path_of_the_recording_machine():
    for case, label in LABELS.items():
        text = text_of(case)
        telling = (case.name, label.get("cause", case.name), *PASSWORDS, *MACHINE)
        assert [word for word in telling if word in text] == [], case.name


def test_nothing_in_a_snapshot_was_made_after_it_was_taken():
    for case in LABELS:
        times = re.findall(
            r'(?:Timestamp|Time|startedAt|startsAt)": ?"([\d:T-]{19})', text_of(case, "*.json")
        )
        assert max(times) <= json.loads(text_of(case, "snapshot.json"))["captured_at"], case.name


def test_the_status_of_the_page_does_not_tell_most_false_alarms_from_faults():
    pages = [case / "alert.json" for case, label in LABELS.items() if not label["fault"]]
    statuses = [json.loads(page.read_text())["status"] for page in pages]
    assert 0 < statuses.count("resolved") < len(statuses) / 4


def test_the_cases_in_the_wheel_stay_small():
    assert sum(path.stat().st_size for path in (EVALS / "cases").rglob("*") if path.is_file()) < 15_000_000


@pytest.mark.lab
def test_a_cluster_that_is_not_the_shops_is_not_broken(lab):
    lab.create_namespace("shop")
    argv = [sys.executable, "-m", "lab", "break", "one-off-import-failed"]
    done = subprocess.run(argv, cwd=CHECKOUT, env=lab.env, capture_output=True, text=True)
    assert done.returncode == 1 and "is not the lab" in done.stderr
    assert lab.audit("shop", writes=True) == []
