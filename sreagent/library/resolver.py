"""Picks the skills for a page, in the order to try them, and says why it chose each.

Authorization came first: the library holds only what this incident may use.
Routes and relevance choose among that.
"""

from collections import Counter
from collections.abc import Iterable, Iterator

from sreagent.contracts.alert import Alert, Page
from sreagent.contracts.reading import Gap
from sreagent.contracts.record import record
from sreagent.contracts.target import Target
from sreagent.contracts.text import one_line
from sreagent.library.knowledge.routes import learned_routes
from sreagent.library.loader import Library
from sreagent.library.skills import FIRST_SKILL, Skill, successor

VERSION = "1"
FALLBACK_SKILL = "general"
# From each pack, and from the user's own, so that no one of them can crowd out another.
MOST_ADDED_SKILLS = 12
_TEXT_MATCHES = 3


@record
class Resolution:
    # Skill name to why it was chosen, in order.
    skills: dict[str, str]
    left_out: tuple[Gap, ...]


def resolve(page: Page, target: Target, library: Library) -> Resolution:
    chosen: dict[str, str] = {}
    counts: Counter[str] = Counter()
    for wanted, reason in _reasons(page, target, library):
        skill = successor(wanted, library.skills)
        if skill is None or skill.name in chosen:
            continue
        name, why = skill.name, reason if skill.name == wanted else f"{reason}, in place of {wanted}"
        counts[skill.pack] += not skill.bundled
        chosen[name] = why if skill.bundled or counts[skill.pack] <= MOST_ADDED_SKILLS else ""
    left_out = tuple(
        Gap(
            f"{count - MOST_ADDED_SKILLS} more skills of {f'pack {pack}' if pack else 'your own'}",
            f"a triage loads at most {MOST_ADDED_SKILLS}; give them narrower routes",
        )
        for pack, count in counts.items()
        if count > MOST_ADDED_SKILLS
    )
    unreplaced = (
        Gap(f"skill {skill.name}", f"it is retired, and its replacement {skill.replaced_by} cannot run here")
        for skill in library.skills.values()
        if skill.replaced_by and not successor(skill.name, library.skills)
    )
    return Resolution({name: why for name, why in chosen.items() if why}, (*left_out, *unreplaced))


def _reasons(page: Page, target: Target, library: Library) -> Iterator[tuple[str, str]]:
    """Routes only set the order. The sweep still follows, because a page rarely names its cause."""
    yield FIRST_SKILL, "the symptom is seen first"
    afar = {
        pack.name: ", ".join(name for name in target.related_namespaces if name in pack.namespaces)
        for pack in library.packs
        if set(pack.namespaces).isdisjoint(target.namespaces)
    }
    in_use = (skill for skill in library.skills.values() if successor(skill.name, library.skills))
    near = [skill for skill in in_use if skill.pack not in afar]
    learned = learned_routes(library)
    for alert in {alert.name: alert for alert in page.alerts}.values():
        name, shown = alert.name.casefold(), one_line(alert.name, 80)
        routed = [skill for skill in near if name in map(str.casefold, skill.alerts)]
        yield from ((skill.name, f"routed from {shown}") for skill in routed)
        yield from ((skill, f"learned route from {shown}") for skill in learned.get(name, ()))
        if not routed and name not in learned:
            yield from (
                (skill, "its description matches the alert's words") for skill in _search(alert, near)
            )
        # A pack only adds: its route must not take away what a triage without it would have tried.
        if all(skill.pack for skill in routed):
            yield (
                FALLBACK_SKILL,
                "no built-in route matches the alert" if routed else "no route matches the alert",
            )
    yield from ((skill.name, "part of every sweep") for skill in near if skill.sweeps)
    for skill in library.skills.values():
        if skill.pack in afar:
            yield skill.name, f"the alert's namespace depends on {afar[skill.pack]}"


def _search(alert: Alert, skills: Iterable[Skill]) -> list[str]:
    """A bundled skill either sweeps or needs its own alert, so only added ones are searched."""
    texts = {
        skill.name: f"{skill.name.rpartition('/')[2]} {skill.description} {' '.join(skill.alerts)}"
        for skill in skills
        if not (skill.bundled or skill.sweeps)
    }
    if not texts:
        return []
    from sreagent.library.knowledge.words import best_matches

    return best_matches(texts, f"{alert.name} {alert.summary}", _TEXT_MATCHES)
