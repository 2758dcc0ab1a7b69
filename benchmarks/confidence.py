"""How often each confidence was right, in a triage and in a patrol, as a table for docs/figures.md.

    .venv/bin/python -m benchmarks.confidence DIR

A patrol has no alert, so its levels are measured apart: on the same cases, with the alert left out.
"""

import argparse
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from sreagent.contracts.patrol import SOMETHING_NEW, PatrolReport, Problem
from sreagent.contracts.session import HostName
from sreagent.evaluation.cases import Case, Label, find_cases
from sreagent.evaluation.metrics import METRICS, RELIABILITY, Rate
from sreagent.evaluation.replay import replay
from sreagent.patrol import PatrolRequest, patrol
from sreagent.workspace import Workspace


def triage_rates(cases: Sequence[Case]) -> dict[str, Rate]:
    with TemporaryDirectory() as home:
        rows = replay(cases, Path(home), host=HostName.RULES)
    return {f"Triage, {level}: right": METRICS[name].over(rows) for name, level in RELIABILITY.items()}


def patrol_rates(cases: Sequence[Case]) -> dict[str, Rate]:
    runs = [(case.label, first_patrol(case)) for case in cases if case.label]
    causes = (names(one, label) for label, report in runs for one in report.new if one.causes)
    leads = (names(one, label) for label, report in runs for one in report.leads)
    ends = [(label.fault, report.exit_status == SOMETHING_NEW) for label, report in runs]
    return {
        "Patrol, medium or high: a cause on the labelled object": Rate.among(causes),
        "Patrol, low: a lead on the labelled object": Rate.among(leads),
        "Patrol exits 4 on a fault": Rate.among(new for fault, new in ends if fault),
        "Patrol exits 4 on a false alarm": Rate.among(new for fault, new in ends if not fault),
    }


def first_patrol(case: Case) -> PatrolReport:
    with TemporaryDirectory() as home:
        workspace = Workspace.open(Path(home))
        with closing(workspace.db):
            return patrol(workspace, PatrolRequest(snapshot=case.folder / "snapshot"))


def names(problem: Problem, label: Label) -> bool:
    return label.fault and problem.subject.name == label.object.name


def table(rates: dict[str, Rate]) -> str:
    lines = [
        f"| {name} | {rate.hits} of {rate.of} | {rate.bounds or 'none'} |" for name, rate in rates.items()
    ]
    return "\n".join(["| Measure | Result | 95% interval |", "|---|---|---|", *lines])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+", metavar="DIR")
    cases = [case for case in find_cases(*parser.parse_args().folders) if case.label]
    print(table(triage_rates(cases) | patrol_rates([case for case in cases if is_agreed(case)])))


def is_agreed(case: Case) -> bool:
    return case.label is not None and not case.label.disputed


if __name__ == "__main__":
    main()
