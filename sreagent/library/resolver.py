"""Picks the skills for a page, in the order to try them, and says why it chose each."""

from collections.abc import Mapping

from sreagent.contracts.alert import Page
from sreagent.library.skills import Skill

FIRST_SKILL = "symptoms"
FALLBACK_SKILL = "general"


def resolve(page: Page, skills: Mapping[str, Skill]) -> dict[str, str]:
    """Routes only set the order. The sweep still follows, because a page rarely names its cause."""
    chosen = {FIRST_SKILL: "the symptom is seen first"}
    for alert in page.alerts:
        name = alert.name.casefold()
        routed = [skill for skill in skills.values() if name in map(str.casefold, skill.alerts)]
        for skill in routed:
            chosen.setdefault(skill.name, f"routed from {alert.name}")
        if not routed:
            chosen.setdefault(FALLBACK_SKILL, "no route matches the alert")
    for skill in skills.values():
        if skill.sweeps:
            chosen.setdefault(skill.name, "part of every sweep")
    return {name: why for name, why in chosen.items() if name in skills}
