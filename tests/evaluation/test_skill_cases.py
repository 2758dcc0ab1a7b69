"""Each bundled skill has an owner and cases of three kinds, and each cause a case. All are whole triages."""

from contextlib import closing
from dataclasses import replace
from functools import cache

import pytest

from sreagent.contracts.conclusion import Role
from sreagent.contracts.documents import read_yaml
from sreagent.contracts.finding import Stance
from sreagent.evaluation.case_triage import answer_of, triage_case
from sreagent.evaluation.cases import Case, find_cases
from sreagent.evaluation.scoring import Row
from sreagent.library.loader import Library
from sreagent.paths import bundled
from sreagent.workspace import Workspace
from tests.support.written_cases import write_case

KINDS = ("positive", "negative", "boundary")
LIBRARY = Library(bundled("no-home"), with_cases=False)
LISTED = {path.stem: read_yaml(path) for path in sorted(bundled("evals", "skills").glob("*.yaml"))}
RECORDED = {case.name: case for case in find_cases(bundled("evals", "cases"))}
CASES = [
    (skill, kind, name) for skill, kinds in LISTED.items() for kind in kinds for name in kinds[kind] or ()
]


def expected(name, written):
    return Row(RECORDED[name], None).expected if written == "recorded" else written["expect"]


def answer(row):
    lead = not row.answered and row.first and row.first.role is Role.CAUSE
    return f"{row.first.cause} on {row.first.subject.name}, as a lead" if lead else row.got


@pytest.fixture(scope="module")
def triage(tmp_path_factory):
    """The answer, and the checks that saw something wrong. Skills share a recorded case's run."""

    @cache
    def run(case):
        workspace = replace(Workspace.open(tmp_path_factory.mktemp("home")), library=LIBRARY)
        with closing(workspace.db):
            view = triage_case(workspace, case)
            results = workspace.locker(view.incident.id).checks()
        return Row(Case(case.name, case), answer_of(view)), results

    return run


def test_every_skill_has_an_owner_and_each_kind_of_case():
    skills = {path.parent.name for path in bundled("skills").glob("*/SKILL.md")}
    assert [name for name in skills if not LIBRARY.skills[name].listed("sre.owner")] == []
    in_use = {name for name in skills if not LIBRARY.skills[name].retired}
    assert {(name, kind) for name in in_use for kind in KINDS} - {case[:2] for case in CASES} == set()
    assert {kind for _, kind, _ in CASES} == set(KINDS)


def test_every_cause_has_a_case():
    answers = [expected(name, LISTED[skill][kind][name]) for skill, kind, name in CASES]
    covered = {case.label.cause for case in RECORDED.values()} | {one.split()[0] for one in answers}
    assert LIBRARY.causes.keys() - covered == set(), "add one to evals/skills/; see docs/extending.md"


@pytest.mark.parametrize(("skill", "kind", "name"), CASES)
def test_case(skill, kind, name, triage, tmp_path):
    written = LISTED[skill][kind][name]
    row, results = triage(RECORDED[name].folder if written == "recorded" else write_case(tmp_path, written))
    own = [results[step.check] for step in LIBRARY.skills[skill].steps if step.check in results]
    findings = (finding for result in own for finding in result.findings)
    wrong = [finding.summary for finding in findings if finding.stance in (Stance.FOR, Stance.SYMPTOM)]

    assert answer(row) == expected(name, written), row.answer.headline
    assert written == "recorded" or written.get("says", "") in row.answer.headline
    assert skill in row.answer.skills and not row.answer.report_faults
    if kind == "positive":
        assert wrong, "the skill's own checks found nothing"
    if kind == "negative":
        assert wrong == [] and any(result.conclusive for result in own)
