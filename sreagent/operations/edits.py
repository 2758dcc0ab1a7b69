"""The smallest difference between two specs: one source for the patch, the way back and the diff."""

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from sreagent.analysis.kube.quantity import parse_quantity
from sreagent.contracts.text import one_line
from sreagent.policy.redaction import redact_data, with_strings

Path = tuple[str | int, ...]
# Masks an incident's known secrets. It must get a value whole, before that is quoted or cut.
Mask = Callable[[str], str]


@dataclass(frozen=True)
class FieldEdit:
    path: Path
    # None where the field is absent.
    old: Any
    new: Any

    def as_json_patch(self, root: str) -> dict[str, Any]:
        pointer = "".join(f"/{str(key).replace('~', '~0').replace('/', '~1')}" for key in self.path)
        if self.new is None:
            return {"op": "remove", "path": root + pointer}
        return {"op": "add" if self.old is None else "replace", "path": root + pointer, "value": self.new}

    def stands_in(self, spec: Any) -> bool:
        found = _at(spec, self.path)
        if "resources" in self.path[:-1] and isinstance(found, str):
            # The API server writes 1024Mi as 1Gi.
            return parse_quantity(found) == parse_quantity(self.new)
        return bool(found == self.new)


def edits(old: Any, new: Any, path: Path = ()) -> Iterator[FieldEdit]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in sorted(old.keys() | new.keys()):
            yield from edits(old.get(key), new.get(key), (*path, key))
    elif isinstance(old, list) and isinstance(new, list) and _names(old) == _names(new):
        for position, pair in enumerate(zip(old, new, strict=True)):
            yield from edits(*pair, (*path, position))
    elif old != new:
        yield FieldEdit(path, old, new)


def masked(spec: Any, mask: Mask) -> Any:
    return redact_data(with_strings(spec, mask))


def masked_edits(old: Any, new: Any, mask: Mask) -> Iterator[FieldEdit]:
    """For showing a patch. Only the whole spec tells which of its values are secrets."""
    shown = masked(new, mask)
    return (replace(edit, new=_at(shown, edit.path)) for edit in edits(old, new))


def diff_lines(old: Any, new: Any, mask: Mask = str) -> list[str]:
    """For a person. A secret shows that it changes, but not to what."""
    return _lines(old, new, edits(_by_name(old), _by_name(new)), mask)


def drift_lines(live: Any, declared: Any, wanted: Any) -> list[str]:
    """The values that were changed by hand and that `wanted` sets back. Manifests hold only text."""
    by_name = _by_name(declared)
    drifted = (
        edit
        for edit in edits(_by_name(live), _by_name(wanted))
        if isinstance(edit.new, str) and edit.old is not None and edit.path[0] in ("spec", "data")
        if not (_is_same(edit.old, edit.new) or _is_same(edit.old, _at(by_name, edit.path)))
    )
    return _lines(live, wanted, drifted)


def _is_same(value: Any, text: Any) -> bool:
    amount = parse_quantity(value)
    return text in (value, json.dumps(value), "", "null") or (amount > 0 and amount == parse_quantity(text))


def _lines(old: Any, new: Any, changes: Iterable[FieldEdit], mask: Mask = str) -> list[str]:
    shown_old, shown_new = _by_name(masked(old, mask)), _by_name(masked(new, mask))
    lines = []
    for edit in changes:
        where = ".".join(map(str, edit.path)).replace("template.spec.", "")
        before, after = (_show(_at(shown, edit.path)) for shown in (shown_old, shown_new))
        lines.append(f"{where}: {before} -> {after}" if before != after else f"{where} changes (not shown)")
    return lines


def _names(items: list[Any]) -> list[Any]:
    return [item.get("name") if isinstance(item, dict) else None for item in items]


def _by_name(data: Any) -> Any:
    """Containers, variables and ports are easier to read by name than by position."""
    if isinstance(data, dict):
        return {key: _by_name(value) for key, value in data.items()}
    if not isinstance(data, list):
        return data
    names = _names(data)
    if not all(isinstance(name, str) for name in names) or len(set(names)) < len(names):
        return [_by_name(item) for item in data]
    return {item["name"]: _by_name({key: item[key] for key in item if key != "name"}) for item in data}


def _at(data: Any, path: Path) -> Any:
    for key in path:
        try:
            data = data[key]
        except (LookupError, TypeError):
            return None
    return data


def _show(value: Any) -> str:
    if value is None:
        return "(none)"
    return one_line(value if isinstance(value, str) else json.dumps(value, separators=(",", ":")), 200)
