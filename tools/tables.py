"""The manual's tables that mirror the code. cog fills them in."""

import importlib
import tomllib
from collections import defaultdict
from collections.abc import Iterable, Sequence

from sreagent.paths import bundled
from sreagent.policy.registry import Action, Caller, load_registry


def table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    head, *body = (f"| {' | '.join(cells)} |\n" for cells in (heads, *rows))
    return head + "|---" * len(heads) + "|\n" + "".join(body)


def _audience(action: Action) -> str:
    if Caller.AGENT in action.callers:
        return ""
    return ", for a model only in a fork" if Caller.FORK in action.callers else ", only for checks"


def actions() -> str:
    """Those that need a person's approval are left to `propose -h`."""
    groups = defaultdict(list)
    for action in load_registry().values():
        if Caller.PERSON not in action.callers:
            groups[action.phase.value + _audience(action)].append(f"`{action.id}`")
    return table(("Phase", "Actions"), ((group, ", ".join(ids)) for group, ids in sorted(groups.items())))


def packages() -> str:
    project = tomllib.loads(bundled("pyproject.toml").read_text())
    [layers] = (one["layers"] for one in project["tool"]["importlinter"]["contracts"] if "layers" in one)
    names = [name for layer in layers for name in layer.split(" | ")]
    jobs = (importlib.import_module(f"sreagent.{name}").__doc__ or "" for name in names)
    rows = ((f"`{name}`", job.partition("\n")[0]) for name, job in zip(names, jobs, strict=True))
    return table(("Package", "Job"), rows)
