"""Turns many gaps into the few lines that a person will read."""

import re
from collections.abc import Iterable

from sreagent.contracts.reading import OFF_THE_PATH, Completeness, Gap

# A source that was never there, as against one that failed.
_EXPECTED = (Completeness.NOT_RECORDED, Completeness.NOT_CONFIGURED, Completeness.NOT_REPLAYABLE)
# Each refusal names its own kind, though all have one reason.
_REFUSED_KIND = re.compile(r"(?<=may not list )\S+")


def is_expected(gap: Gap) -> bool:
    return gap.why.startswith((*_EXPECTED, OFF_THE_PATH))


def condense(gaps: Iterable[Gap], names: int) -> list[Gap]:
    """One gap for each reason, naming at most `names` things; failures come before absence."""
    groups: dict[tuple[str, str], dict[str, Gap]] = {}
    for gap in sorted(gaps, key=lambda gap: (is_expected(gap), "logs of " in gap.what)):
        groups.setdefault((_REFUSED_KIND.sub("them", gap.why), gap.command), {})[gap.what] = gap
    return [
        Gap(_some_of(list(things), names), why, command) if len(things) > 1 else things.popitem()[1]
        for (why, command), things in groups.items()
    ]


def _some_of(things: list[str], limit: int) -> str:
    if len(things) > limit and all(thing.startswith("metric ") for thing in things):
        return f"{len(things)} metrics"
    rest = f" and {len(things) - limit} more" if len(things) > limit else ""
    # "jobs in shop, pods in shop" reads better as "jobs, pods in shop".
    return re.sub(r"( in [\w-]+)(?=, [\w.]+\1(?:,|$))", "", ", ".join(things[:limit])) + rest
