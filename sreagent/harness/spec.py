"""Spec: an incident's plan.md, with its hypothesis tree and the criteria that end the loop."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from enum import StrEnum
from itertools import groupby
from string import Template

from sreagent.analysis.changes import timeline
from sreagent.analysis.recovery.criteria import recovery_criteria
from sreagent.contracts.conclusion import Judgement
from sreagent.contracts.evidence import Evidence
from sreagent.contracts.finding import CheckResult, Stance
from sreagent.contracts.incident import Incident
from sreagent.contracts.record import record
from sreagent.contracts.session import Phase
from sreagent.contracts.text import markdown_text, one_line
from sreagent.library.skills import Skill
from sreagent.paths import bundled

_SKIPPED = re.compile(r"^\s*[-*] \[skip(?:ped)?\] `([\w/-]+)`", re.MULTILINE | re.IGNORECASE)
_IDS_SHOWN = 8


class HypothesisState(StrEnum):
    OPEN = "open"
    VERIFIED = "verified"
    RULED_OUT = "ruled out"
    # It was tested, but the data that would settle it is missing.
    UNSEEN = "unseen"
    SKIPPED = "skipped"


@record
class Hypothesis:
    skill: str
    check: str
    statement: str
    standing: HypothesisState
    evidence: tuple[str, ...] = ()


@record
class Plan:
    incident: Incident
    hypotheses: tuple[Hypothesis, ...]
    # Present once a host's conclusion has passed the citation checks.
    judgement: Judgement | None

    def with_standing(self, *standings: HypothesisState) -> list[Hypothesis]:
        return [hypothesis for hypothesis in self.hypotheses if hypothesis.standing in standings]

    @property
    def accepted(self) -> bool:
        return all(criterion.holds(self) for criterion in CRITERIA)


@record
class Criterion:
    name: str
    text: str
    holds: Callable[[Plan], bool]


CRITERIA = (
    Criterion(
        "symptom-first",
        "A symptom or a cause is verified, or phase A is exhausted.",
        lambda plan: plan.incident.phase is not Phase.INVESTIGATE,
    ),
    Criterion(
        "hypotheses-settled",
        "No hypothesis below is open.",
        lambda plan: not plan.with_standing(HypothesisState.OPEN),
    ),
    Criterion(
        "conclusion-backed",
        "Every candidate cites stored evidence about its own object.",
        lambda plan: plan.judgement is not None,
    ),
)


def hypothesis_tree(
    skills: Iterable[Skill],
    results: Mapping[str, CheckResult],
    findings: Sequence[Evidence],
    skipped: frozenset[str],
) -> tuple[Hypothesis, ...]:
    """The skills' debug trees in order, each check once, standing as the stored results say."""
    tree: dict[str, Hypothesis] = {}
    for skill in skills:
        for step in skill.steps:
            if step.check in results:
                standing = _standing(results[step.check])
            else:
                standing = HypothesisState.SKIPPED if step.check in skipped else HypothesisState.OPEN
            evidence = tuple(found.id for found in findings if found.origin == step.check)
            tree.setdefault(
                step.check, Hypothesis(skill.name, step.check, step.hypothesis, standing, evidence)
            )
    return tuple(tree.values())


def skipped_checks(plan_text: str) -> frozenset[str]:
    """The one thing that a person's edit of plan.md decides."""
    return frozenset(_SKIPPED.findall(plan_text))


def render_plan(plan: Plan, evidence: Mapping[str, Evidence]) -> str:
    incident, target = plan.incident, plan.incident.target
    scope = ", ".join(map(str, target.focus or target.namespaces)) or "the whole cluster"
    criteria = (f"- [{'x' if rule.holds(plan) else ' '}] `{rule.name}`: {rule.text}" for rule in CRITERIA)
    recalled = [markdown_text(name) for name in incident.versions if name.startswith("cases/")]
    # A case's name tells its cause, so it waits for phase B like its text.
    shown = recalled if incident.phase is not Phase.INVESTIGATE else ()
    branches = [f"- Tested first, because of {one_line(', '.join(shown), 400)}"] if shown else []
    for skill, hypotheses in groupby(plan.hypotheses, key=lambda hypothesis: hypothesis.skill):
        branches.append(f"- {skill} ({markdown_text(incident.skills[skill])})")
        branches.extend(map(_branch, hypotheses))
    return Template(bundled("plans", "template.md").read_text(encoding="utf-8")).substitute(
        phase=incident.phase,
        incident=incident.id,
        title=markdown_text(one_line(incident.page.title, 200)),
        context=markdown_text(target.context),
        scope=markdown_text(one_line(scope, 400)),
        criteria="\n".join(criteria),
        hypotheses="\n".join(branches),
        recovery="\n".join(_recovery(incident, evidence)) or "None so far.",
    )


def _recovery(incident: Incident, evidence: Mapping[str, Evidence]) -> list[str]:
    checked = incident.recovery.results if incident.recovery else ()
    holding = {result.criterion.text for result in checked if result.holds}
    return [
        f"- [{'x' if one.text in holding else ' '}] {markdown_text(one.text)}"
        for one in recovery_criteria(incident, evidence)
    ]


def _standing(result: CheckResult) -> HypothesisState:
    if any(finding.stance in (Stance.FOR, Stance.SYMPTOM) for finding in result.findings):
        return HypothesisState.VERIFIED
    if result.check == timeline.CHECK and result.findings:
        return HypothesisState.VERIFIED
    return HypothesisState.RULED_OUT if result.conclusive else HypothesisState.UNSEEN


def _branch(hypothesis: Hypothesis) -> str:
    cited = f" ({', '.join(hypothesis.evidence[:_IDS_SHOWN])})" if hypothesis.evidence else ""
    return f"  - [{hypothesis.standing}] `{hypothesis.check}`: {hypothesis.statement}{cited}"
