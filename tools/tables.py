"""The manual's tables that mirror the code. cog fills them in."""

import dataclasses
import importlib
import inspect
import pkgutil
import re
import tomllib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from sreagent.paths import bundled
from sreagent.policy.registry import Action, Caller, load_registry


def table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    head, *body = (f"| {' | '.join(cells)} |\n" for cells in (heads, *rows))
    return head + "|---" * len(heads) + "|\n" + "".join(body)


def _key(field: dataclasses.Field[Any]) -> str:
    default = field.default
    if not (default and isinstance(default, str | int | float)):
        return f"`{field.name}`"
    return f"`{field.name}: {default}`"


def keys(record: str, without: str = "") -> str:
    """A row for each comment in a dataclass, with the fields below that comment and their defaults."""
    found = pkgutil.resolve_name(record)
    fields = {field.name: field for field in dataclasses.fields(found)}
    rows = []
    for comment, lines in re.findall(
        r"(?m)((?:^    # .*\n)+)((?:^    \w+: .*\n)+)", inspect.getsource(found)
    ):
        names = [name for name in re.findall(r"(?m)^    (\w+):", lines) if name != without]
        meaning = " ".join(line.removeprefix("    # ") for line in comment.splitlines())
        rows += [(", ".join(_key(fields.pop(name)) for name in names), meaning)] if names else []
    if missing := fields.keys() - {without}:
        raise ValueError(f"{record} needs a comment above {', '.join(sorted(missing))}")
    return table(("Key, and its default", "Meaning"), rows)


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
