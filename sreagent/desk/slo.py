"""`sreagent slo`: how real triages went over time."""

from datetime import timedelta

from sreagent.contracts.clock import parse_duration, utc_now
from sreagent.contracts.documents import suggestion
from sreagent.contracts.errors import UsageError
from sreagent.contracts.finding import Stance
from sreagent.contracts.incident import Incident
from sreagent.evaluation.trends import Trend, trends_of
from sreagent.harness.workspace import Workspace


def follow(workspace: Workspace, since: str = "", skill: str = "") -> list[Trend]:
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
    candidates = incident.conclusion.judgement.candidates if incident.conclusion else ()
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
