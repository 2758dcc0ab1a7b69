"""The fast path: a cause that a person confirmed for this alert before is tested first.

A case only changes the order and the number of rounds. Every check of the plan still runs and the ranking
never hears of the case, so an old answer can hide neither a new cause nor a second fault.
"""

from dataclasses import replace

from sreagent.contracts.conclusion import Confidence, Judgement, Role, Verdict
from sreagent.contracts.finding import Stance
from sreagent.contracts.session import Phase
from sreagent.contracts.text import one_line
from sreagent.harness.investigation import Investigation
from sreagent.harness.spec import HypothesisState
from sreagent.library.knowledge.cases import resembling
from sreagent.library.note import PastCase
from sreagent.library.skills import FIRST_SKILL

SEEN_BEFORE = "Seen before: "
_NOT_FOUND = "Tested first, and not found this time"
_NAMED = 2


def follow_precedent(run: Investigation) -> bool:
    """Takes one step of the fast path. False if there is none to take."""
    if not run.results:
        return _test_known_causes(run)
    cases = _recalled(run) if run.testable() else []
    if not any(_found(run, case) for case in cases):
        return False
    run.run_checks(item.check for item in run.testable())
    judgement = run.weigh()
    found = [case for case in cases if _found(run, case)]
    leading = [case for case in found if _leads(case, judgement)]
    _tell(run, leading or found, "It holds again" if leading else "It is present, but is not the top cause")
    if not run.plan.with_standing(HypothesisState.OPEN) and _leaves_no_doubt(cases, judgement):
        run.submit(judgement)
    return True


def _test_known_causes(run: Investigation) -> bool:
    cases = _resembling(run)
    known = {check for case in cases for check in case.checks}
    first = [item.check for item in run.testable() if item.skill == FIRST_SKILL or item.check in known]
    if not cases or not first:
        return False
    run.update(versions=run.incident.versions | {case.path: case.digest for case in cases})
    run.run_checks(first)
    # The history stays shut, as in any triage, until something is seen to be wrong.
    waiting = known.intersection(item.check for item in run.plan.with_standing(HypothesisState.OPEN))
    if (waiting or any(_found(run, case) for case in cases)) and (why := verified(run)):
        run.open_phase_b(why)
        run.run_checks(item.check for item in run.testable() if item.check in known)
    found = [case for case in cases if _found(run, case)]
    for case in found:
        run.tell("check", f"known cause: {case.cause} on {case.object} is there again")
    _tell(
        run, [case for case in cases if not case.checks], "No check found it last time, so check it yourself"
    )
    if not found:
        settled = {check for check, result in run.results.items() if result.conclusive}
        absent = [case for case in cases if case.checks and settled.issuperset(case.checks)]
        _tell(run, absent, _NOT_FOUND)
    return True


def verified(run: Investigation) -> str:
    """The symptom or cause that opens phase B, in words; empty if there is none."""
    judgement = run.weigh()
    if judgement.verdict is Verdict.NO_FAULT:
        return ""
    causes = [candidate.evidence[0] for candidate in judgement.candidates if candidate.role is Role.CAUSE]
    first = next(iter([*judgement.observations, *causes]), None)
    return f"verified by {first}. {run.evidence[first].summary}" if first else ""


def past_cases(run: Investigation) -> list[str]:
    """For a model: phase A has the signature alone."""
    cases = _recalled(run)
    if cases and run.incident.phase is Phase.INVESTIGATE:
        return ["a case of this alert, which opens in phase B"]
    cases.sort(key=lambda case: not _found(run, case))
    return [f"{case.cause} on {case.object} ({case.path})" for case in cases[:_NAMED]]


def _resembling(run: Investigation) -> list[PastCase]:
    return resembling(run.workspace.library, run.incident.page, run.incident.target)


def _recalled(run: Investigation) -> list[PastCase]:
    """The cases that this incident began with. One that was edited or removed since no longer counts."""
    versions = run.incident.versions
    if not any(name.startswith("cases/") for name in versions):
        return []
    return [case for case in _resembling(run) if versions.get(case.path) == case.digest]


def _found(run: Investigation, case: PastCase) -> bool:
    findings = (found.finding for found in run.findings if found.finding)
    return any(item.stance is Stance.FOR and case.blames(item.cause, item.subject) for item in findings)


def _leads(case: PastCase, judgement: Judgement) -> bool:
    first = judgement.candidates[0] if judgement.verdict is Verdict.FAULT else None
    return first is not None and case.blames(first.cause, first.subject)


def _leaves_no_doubt(cases: list[PastCase], judgement: Judgement) -> bool:
    """Only then does the triage end here, with no model. A cause that no check sees is such a doubt."""
    return (
        any(_leads(case, judgement) for case in cases)
        and all(case.checks for case in cases)
        and judgement.candidates[0].confidence is Confidence.HIGH
        and all(candidate.role is Role.CONSEQUENCE for candidate in judgement.candidates[1:])
    )


def _tell(run: Investigation, cases: list[PastCase], outcome: str) -> None:
    if not cases:
        return
    causes = ", ".join(one_line(f"{case.cause} on {case.object}", 120) for case in cases[:_NAMED])
    more = f" and {len(cases) - _NAMED} more" if cases[_NAMED:] else ""
    where = "" if cases[1:] else f" ({cases[0].path})"
    fixes = "; ".join(one_line(case.fix, 300).rstrip(".") for case in cases[:_NAMED] if case.fix)
    fixed = f" What fixed it then: {fixes}." if fixes else ""
    opening = f"{SEEN_BEFORE}{causes}{more}. "
    # A later check may find what the first ones did not.
    run.workspace.incidents.change_events(
        run.incident.id,
        lambda old: (
            replace(old, kind="earlier-notice")
            if old.kind == "notice" and old.text.startswith(opening + _NOT_FOUND)
            else old
        ),
    )
    run.tell("notice", f"{opening}{outcome}{where}.{fixed}")
