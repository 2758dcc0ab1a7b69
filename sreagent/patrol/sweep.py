"""One namespace's triage with no alert, boiled down to its problems and its blind spots."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

from sreagent.analysis.kube.inventory import name_of
from sreagent.analysis.view import View
from sreagent.contracts.conclusion import Candidate, Confidence, Judgement, Role
from sreagent.contracts.evidence import Evidence
from sreagent.contracts.finding import CheckResult, Finding, Stance
from sreagent.contracts.patrol import Outlook, Problem
from sreagent.contracts.reading import Completeness, Gap
from sreagent.contracts.target import Subject
from sreagent.harness.gaps import is_expected
from sreagent.harness.investigation import Investigation

SYMPTOMS = "symptoms"
# A firing alert has paged someone already.
_NOT_NEWS = "other-alerts"
# The checks that foresee, and the facts that name what runs out.
_RUNS_OUT = {
    "volume-space": ("claim",),
    "certificates": ("certificate",),
    "quotas": ("quota", "resource"),
    "memory-leak": (),
}
_FULL = 0.995
# Something logs errors, or is slower than before, in every busy system.
_NOISY = ("error-logs", "slow-workload", "request-errors")
_PERMANENT_LIMITS = (Completeness.FORBIDDEN, Completeness.DENIED, Completeness.PARTIAL)


@dataclass(frozen=True)
class Sweep:
    problems: tuple[Problem, ...]
    # Every object with something wrong, those that merely suffer from another's fault included.
    unhealthy: frozenset[Subject]
    results: Mapping[str, CheckResult]
    gaps: tuple[Gap, ...]
    # Claims that exist and have no series, which no check counts as a gap.
    unmeasured: frozenset[str]
    leads: tuple[Problem, ...] = ()
    # The check and the name of everything that is running out or has, whichever object is blamed for it.
    running_out: frozenset[tuple[str, str]] = frozenset()

    def blind_spots(self, checks: Iterable[str]) -> set[str]:
        spots = set()
        for name in checks:
            result = self.results.get(name)
            if result is None:
                spots.add(f"{name}: not run")
                continue
            spots |= {f"{name}: {gap.what}" for gap in result.gaps}
            spots |= set() if result.conclusive else {f"{name}: not settled"}
        return spots

    def would_show(self, problem: Problem) -> bool:
        """Whether it saw at least as much as the sweep that found the problem."""
        if "volume-space" in problem.checks and problem.resource in self.unmeasured:
            return False
        if problem.outlook is Outlook.BROKEN and self._still_suspects(problem):
            return False
        return self.blind_spots(problem.checks) <= set(problem.found_without)

    def _still_suspects(self, problem: Problem) -> bool:
        """Too weakly to report it, as when the line that proved it has left the log."""
        findings = (finding for result in self.results.values() for finding in result.findings)
        return any(
            (finding.stance, finding.subject) == (Stance.FOR, problem.subject)
            and finding.cause in problem.causes
            for finding in findings
        )

    @property
    def saw_workloads(self) -> bool:
        return SYMPTOMS in self.results and self.results[SYMPTOMS].conclusive

    @property
    def hindered(self) -> bool:
        unexpected = [gap for gap in self.gaps if not is_expected(gap)]
        shut_out = bool(unexpected) and not self.saw_workloads
        return shut_out or any(not gap.why.startswith(_PERMANENT_LIMITS) for gap in unexpected)


def summarize(run: Investigation, namespace: str, watches_volumes: bool) -> Sweep:
    conclusion = run.incident.conclusion
    assert conclusion
    findings = {found.id: found for found in run.findings if found.origin != _NOT_NEWS}
    # Other gaps are about an alert, and there is none.
    gaps = [
        gap
        for gap in conclusion.gaps
        if gap.why.startswith(tuple(Completeness)) or gap.what.startswith("check ")
    ]
    gaps += [Gap(namespace, notice) for notice in conclusion.notices if notice.startswith("Stopped")]
    unmeasured = _unmeasured(run.view.branch(), namespace) if watches_volumes else frozenset()
    wrong = [*_broken(conclusion.judgement, findings)]
    slight = [found for found in wrong if _is_slight(run.view, found)]
    broken = [found for found in wrong if found not in slight]
    unhealthy = {
        subject
        for item in (*broken, *filter(_is_symptom, findings.values()))
        for subject in (_finding(item).subject, *_finding(item).explains)
    }
    sweep = Sweep((), frozenset(unhealthy), run.results, tuple(gaps), unmeasured)
    problems = [
        *(_problem(sweep, namespace, found, Outlook.BROKEN) for found in broken),
        *(_problem(sweep, namespace, found, Outlook.AHEAD) for found in filter(_is_ahead, findings.values())),
    ]
    doubted = (found for one, found in _supported(conclusion.judgement, findings) if _is_lead(one, found))
    leads = (_problem(sweep, namespace, found, Outlook.LEAD) for found in (*doubted, *slight))
    short = frozenset(
        (found.origin, _resource(found)) for found in findings.values() if _is_about_running_out(found)
    )
    return replace(sweep, problems=tuple(problems), leads=tuple(leads), running_out=short)


def _supported(
    judgement: Judgement, findings: Mapping[str, Evidence]
) -> Iterator[tuple[Candidate, Evidence]]:
    for candidate in judgement.candidates:
        if (support := findings.get(candidate.evidence[0])) and not _is_ahead(support):
            yield candidate, support


def _is_lead(candidate: Candidate, support: Evidence) -> bool:
    """The ranking doubts what hurts no one that it can see. Having run out is a fact all the same."""
    return candidate.confidence is Confidence.LOW and not _is_about_running_out(support)


def _broken(judgement: Judgement, findings: Mapping[str, Evidence]) -> Iterator[Evidence]:
    """The firm causes, best first, and then the symptoms that none of them accounts for."""
    explained: set[Subject] = set()
    for candidate, support in _supported(judgement, findings):
        if _is_lead(candidate, support):
            continue
        if candidate.role is not Role.CONSEQUENCE or candidate.subject not in explained:
            yield support
        explained |= {candidate.subject, *_finding(support).explains}
    for found in filter(_is_symptom, findings.values()):
        if _finding(found).subject not in explained:
            yield found


def _is_slight(view: View, found: Evidence) -> bool:
    """A symptom in logs or metrics for which no check found a cause, unless many requests fail."""
    finding = _finding(found)
    if not _is_symptom(found) or found.origin not in _NOISY:
        return False
    if found.origin != "request-errors":
        return True
    share = finding.spark.values[-1] if finding.spark and "failed" in finding.spark.label else 1
    return share < view.thresholds["patrol_failed_share"]


def _is_symptom(found: Evidence) -> bool:
    return _finding(found).stance is Stance.SYMPTOM


def _is_about_running_out(found: Evidence) -> bool:
    finding, names = _finding(found), _RUNS_OUT.get(found.origin)
    speaks_up = finding.stance in (Stance.FOR, Stance.CONTEXT)
    return names is not None and speaks_up and finding.facts.keys() >= set(names)


def _resource(found: Evidence) -> str:
    return " ".join(_finding(found).facts[name] for name in _RUNS_OUT[found.origin])


def _is_ahead(found: Evidence) -> bool:
    """Whether it is about something that is running out and has not yet."""
    finding = _finding(found)
    if not _is_about_running_out(found):
        return False
    if found.origin == "quotas":
        return "workload" not in finding.facts
    if found.origin == "volume-space" and finding.spark and finding.spark.values[-1] >= _FULL:
        return False
    return found.origin == "memory-leak" or finding.since is None


def _problem(sweep: Sweep, namespace: str, found: Evidence, outlook: Outlook) -> Problem:
    finding, ahead = _finding(found), outlook is Outlook.AHEAD
    checks = (found.origin,) if ahead else tuple(dict.fromkeys((found.origin, SYMPTOMS)))
    return Problem(
        outlook,
        finding.subject,
        _resource(found) if ahead else "",
        finding.summary,
        finding.proof[:3],
        (finding.cause,) if finding.cause else (),
        found.observed_at,
        found.observed_at,
        namespace,
        checks,
        tuple(sorted(sweep.blind_spots(checks))),
    )


def _unmeasured(view: View, namespace: str) -> frozenset[str]:
    series = view.signal("volume:used_ratio", namespace) or []
    measured = {item.labels.get("persistentvolumeclaim") for item in series if item.points}
    claims = map(name_of, view.objects("persistentvolumeclaims", namespace) or [])
    return frozenset(claim for claim in claims if claim not in measured)


def _finding(found: Evidence) -> Finding:
    assert found.finding
    return found.finding
