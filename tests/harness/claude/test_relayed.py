"""Runs of a model that did not know the answers, recorded through the relay, still reach their causes."""

from pathlib import Path

import pytest

from sreagent import paths
from sreagent.contracts.session import HostName
from sreagent.evaluation.case_triage import answer_of, triage_case
from sreagent.evaluation.cases import find_cases
from sreagent.evaluation.scoring import Row
from sreagent.harness.citations import EVIDENCE_ID
from sreagent.harness.hosts.claude import TRAJECTORY_FILE, ReplayHost
from sreagent.harness.hosts.claude.trajectory import read_trajectory

# They are kept apart from their cases, so that `eval` goes on scoring the rules there.
# The folder names the split. A replay needs no results, so the newer ones have none.
RUNS = sorted(Path(__file__).with_name("relayed").glob("*/*.json"))


@pytest.mark.parametrize("run", RUNS, ids=lambda run: run.stem)
def test_a_relayed_run_replays_to_the_labelled_cause(workspace, run):
    [case] = find_cases(paths.bundled("evals", "real", run.parent.name, run.stem))
    view = triage_case(workspace, case.folder, HostName.CLAUDE, stand_in=ReplayHost(run))

    concluded = read_trajectory(workspace.incidents.folder(view.incident.id) / TRAJECTORY_FILE).calls[-1]
    assert concluded.result.startswith("Accepted"), concluded.result
    assert view.incident.host is HostName.CLAUDE and view.diagnosis.by_model
    assert not EVIDENCE_ID.search(view.diagnosis.cause)
    assert Row(case, answer_of(view)).correct and view.incident.report_faults == ()
