"""Real triages as an eval: each skill's latest runs against its earlier ones."""

import math
import statistics
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta

from sreagent.contracts.clock import parse_duration, utc_now
from sreagent.contracts.conclusion import Verdict
from sreagent.contracts.documents import suggestion
from sreagent.contracts.errors import UsageError
from sreagent.contracts.finding import Stance
from sreagent.contracts.incident import Incident
from sreagent.evaluation.metrics import Rate
from sreagent.workspace import Workspace

ALL_SKILLS = "(all)"
RECENT_RUNS = 10
# A change is flagged when chance alone would give it no more often than this.
_CHANCE = 0.05
# Time and cost must also have grown by this factor, and by an amount that anyone would notice.
_GROWTH = 1.5
_NOTICEABLE = {"seconds": 2.0, "cost_usd": 0.01}


@dataclass(frozen=True)
class Quality:
    runs: int
    passed: Rate
    answered: Rate
    overruled: Rate
    # Medians; None if no run finished.
    seconds: float | None
    cost_usd: float | None

    @classmethod
    def of(cls, runs: Sequence[Incident]) -> "Quality":
        seconds, cost = _spent(runs, "seconds"), _spent(runs, "cost_usd")
        verdicts = [run.conclusion.judgement.verdict if run.conclusion else Verdict.UNKNOWN for run in runs]
        return cls(
            len(runs),
            passed=Rate.among(run.conclusion and not run.report_faults for run in runs),
            answered=Rate.among(verdict is not Verdict.UNKNOWN for verdict in verdicts),
            overruled=Rate.among(run.confirmation.overruled for run in runs if run.confirmation),
            seconds=statistics.median(seconds) if seconds else None,
            cost_usd=statistics.median(cost) if cost else None,
        )


@dataclass(frozen=True)
class ScoreTrend:
    skill: str
    overall: Quality
    earlier: Quality
    recent: Quality
    # By the date of the week's Monday.
    weeks: dict[str, Quality]
    # How it is getting worse; empty if it is not.
    worse: tuple[str, ...]


def trends_of(
    incidents: Sequence[Incident], skills_of: Callable[[Incident], Iterable[str]]
) -> list[ScoreTrend]:
    """`incidents` are oldest first."""
    by_skill = defaultdict(list)
    for incident in incidents:
        for skill in (ALL_SKILLS, *skills_of(incident)):
            by_skill[skill].append(incident)
    return [_trend(skill, runs) for skill, runs in sorted(by_skill.items())]


def _trend(skill: str, runs: Sequence[Incident]) -> ScoreTrend:
    cut = len(runs) - min(RECENT_RUNS, math.ceil(len(runs) / 2))
    earlier, recent = runs[:cut], runs[cut:]
    weeks = defaultdict(list)
    for run in runs:
        day = run.created_at.date()
        weeks[str(day - timedelta(days=day.weekday()))].append(run)
    before, now = Quality.of(earlier), Quality.of(recent)
    return ScoreTrend(
        skill,
        Quality.of(runs),
        before,
        now,
        {monday: Quality.of(week) for monday, week in weeks.items()},
        (*_worse_rates(before, now), *_dearer(earlier, recent)),
    )


def _worse_rates(earlier: Quality, recent: Quality) -> Iterator[str]:
    for words, name in (("reports passed", "passed"), ("runs reached a verdict", "answered")):
        before, now = getattr(earlier, name), getattr(recent, name)
        if _rose(now, before):
            yield f"{now} {words}, down from {before}"
    if _rose(earlier.overruled, recent.overruled):
        yield f"{recent.overruled} diagnoses were overruled, up from {earlier.overruled}"


def _dearer(earlier: Sequence[Incident], recent: Sequence[Incident]) -> Iterator[str]:
    for name, shown in (("seconds", "{:.1f} s"), ("cost_usd", "${:.2f}")):
        before, now = _spent(earlier, name), _spent(recent, name)
        if not (before and now):
            continue
        was, has_become = statistics.median(before), statistics.median(now)
        above = [Rate.among(value > was * _GROWTH for value in values) for values in (before, now)]
        if has_become >= max(was * _GROWTH, was + _NOTICEABLE[name]) and _rose(*above):
            yield f"a run takes {shown.format(has_become)}, up from {shown.format(was)}"


def _rose(first: Rate, second: Rate) -> bool:
    """Fisher's exact test, one-sided: is the second share higher than chance explains?"""
    hits, total = first.hits + second.hits, first.of + second.of
    as_high = sum(
        math.comb(hits, count) * math.comb(total - hits, second.of - count)
        for count in range(second.hits, second.of + 1)
    )
    return as_high / math.comb(total, second.of) <= _CHANCE


def _spent(runs: Sequence[Incident], name: str) -> list[float]:
    return [getattr(run.usage, name) for run in runs if run.conclusion]


def follow(workspace: Workspace, since: str = "", skill: str = "") -> list[ScoreTrend]:
    """A triage that may still be running is left out; one that was abandoned counts against its skills."""
    now, span = utc_now(), parse_duration(since) if since else timedelta.max
    patience = timedelta(seconds=workspace.config.limits.seconds)
    trends = trends_of(
        [
            incident
            for incident in reversed(workspace.incidents.newest_first())
            if (age := now - incident.created_at) <= span and (incident.conclusion or age > patience)
        ],
        lambda incident: _answerable(workspace, incident),
    )
    known = {*workspace.library.skills, *(trend.skill for trend in trends)}
    if skill and skill not in known:
        raise UsageError(f"there is no skill {skill!r}; {suggestion(skill, known)}")
    return [trend for trend in trends if skill in ("", trend.skill)]


def _answerable(workspace: Workspace, incident: Incident) -> list[str]:
    """Most skills run in every triage. One of those answers only for its own alerts and its own diagnoses."""
    candidates = incident.candidates
    # A person's cause goes first, and the one that they overruled follows it.
    overruled = incident.confirmation and incident.confirmation.overruled
    cited = [one for candidate in candidates[: 2 if overruled else 1] for one in candidate.evidence]
    found = filter(None, map(workspace.locker(incident.id).get, cited))
    checks = {one.origin for one in found if one.finding and one.finding.stance is Stance.FOR}
    alerts = {alert.name.casefold() for alert in incident.page.alerts}
    return [
        name
        for name in incident.skills
        if (skill := workspace.library.skills.get(name)) is None
        or not skill.sweeps
        or alerts.intersection(map(str.casefold, skill.alerts))
        or checks.intersection(step.check for step in skill.steps)
    ]
