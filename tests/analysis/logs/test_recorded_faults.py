"""Recorded incidents that 0.1.0 got wrong."""

import re
import tarfile

import pytest
import yaml

from sreagent.evaluation.case_triage import triage_case
from tests.support.log_scenarios import said_by_first
from tests.support.shared import shared_file

FAULTS = (
    "cluster-dns-down",
    "slow-third-party",
    "pool-exhausted",
    "expired-key",
    "pool-in-configmap",
    "two-hops",
)


def triaged(workspace, folder, name, added=None):
    with tarfile.open(shared_file("faults", "cases.tar.xz")) as archive:
        archive.extractall(folder, [item for item in archive if name in item.name.split("/")], filter="data")
    for path, text in (added or {}).items():
        file = next(folder.rglob(name)) / "snapshot" / path
        file.parent.mkdir(parents=True)
        file.write_text(text)
    expected = yaml.safe_load(shared_file("faults", "expected.yaml").read_text())[name]
    return triage_case(workspace, next(folder.rglob(name))), expected


@pytest.mark.parametrize("name", FAULTS)
def test_the_workload_and_its_line(workspace, tmp_path, name):
    result, expected = triaged(workspace, tmp_path, name)
    first = result.judgement.candidates[0]
    assert (result.judgement.verdict, first.subject.name) == ("fault", expected["object"])
    assert re.search(expected["says"], said_by_first(result)) and first.cause not in expected["never"]


def test_a_consumer_whose_log_was_not_recorded_is_a_lead(workspace, tmp_path):
    result, expected = triaged(workspace, tmp_path, "queue-lag")
    first = result.judgement.candidates[0]
    assert (result.judgement.verdict, first.subject.name, first.confidence) == (
        "unknown",
        expected["object"],
        "low",
    )
    assert "went from 20 to 15.8k" in said_by_first(result)
    assert "logs of invoicer in billing" in [gap.what for gap in result.conclusion.gaps]


def test_the_same_consumer_is_the_fault_once_it_has_a_log(workspace, tmp_path):
    """The log is written here: the recording has none."""
    failure = "ERROR org.apache.kafka.common.errors.SerializationException: Unknown magic byte at offset 812"
    lines = (
        f"2026-12-31T16:{minute:02}:{second:02}Z {failure if minute >= 7 else 'INFO invoice written'}\n"
        for minute in range(2, 14)
        for second in range(0, 60, 10)
    )
    added = {"billing/invoicer-86674b9647-d6b5q/logs.txt": "".join(lines)}
    result, expected = triaged(workspace, tmp_path, "queue-lag", added)
    first = result.judgement.candidates[0]
    assert (result.judgement.verdict, first.subject.name) == ("fault", expected["object"])
    assert expected["says"] in result.judgement.headline
