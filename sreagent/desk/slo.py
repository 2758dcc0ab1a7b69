"""`sreagent slo`: how real triages went over time."""

from datetime import timedelta

from sreagent.contracts.clock import parse_duration, utc_now
from sreagent.contracts.documents import suggestion
from sreagent.contracts.errors import UsageError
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
        ]
    )
    known = {*workspace.library.skills, *(trend.skill for trend in trends)}
    if skill and skill not in known:
        raise UsageError(f"there is no skill {skill!r}; {suggestion(skill, known)}")
    return [trend for trend in trends if skill in ("", trend.skill)]
