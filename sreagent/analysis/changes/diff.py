"""The fields in which two objects differ, named so that a person can find them."""

import json
import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import Any

from sreagent.contracts.record import record
from sreagent.contracts.text import one_line
from sreagent.policy.secret_names import MASK

VALUE_CHARACTERS = 100
_CONTAINER = re.compile(r"^spec\.(containers\[[^\]]*\]\.)?")
# The controllers write these themselves.
_GENERATED = (
    "pod-template-hash",
    "rollouts-pod-template-hash",
    "controller-revision-hash",
    "creationTimestamp",
    "$patch",
)


@record
class Difference:
    path: str
    before: Any
    after: Any

    def __str__(self) -> str:
        before, after = _shown(self.before), _shown(self.after)
        if before == after:
            # Both were cut before they part, as long images and files do.
            before, after = (_shown("…" + text) for text in _from_parting(str(self.before), str(self.after)))
        return f"{self.path}: {before} -> {after}"

    @property
    def brief(self) -> str:
        """For a sentence: without the way down to the container, and an image by its tag alone."""
        before, after = self.before, self.after
        if isinstance(before or after, dict | list) and not (before and after):
            return f"{_CONTAINER.sub('', self.path)} ({'added' if after else 'removed'})"
        if self.path.endswith(".image") and str(before).rpartition(":")[0] == str(after).rpartition(":")[0]:
            before, after = (str(image).rpartition(":")[2] for image in (before, after))
        return str(Difference(_CONTAINER.sub("", self.path), before, after))


def differences(before: Any, after: Any, path: str = "") -> Iterator[Difference]:
    """Lists of named things are matched by name, so that inserting one does not change all the rest."""
    if before == after or (before in (None, [], {}) and after in (None, [], {})):
        return
    if _is_named(before) and _is_named(after):
        old, new = ({item["name"]: item for item in items or ()} for items in (before, after))
        for name in old | new:
            yield from differences(old.get(name), new.get(name), f"{path}[{name}]")
    elif (
        isinstance(before or {}, dict)
        and isinstance(after or {}, dict)
        and ((before and after) or path[-1:] != "]")
    ):
        for key in (before or {}) | (after or {}):
            if key not in _GENERATED:
                yield from differences(
                    (before or {}).get(key), (after or {}).get(key), f"{path}.{key}".lstrip(".")
                )
    else:
        yield Difference(path, before, after)


def data_differences(before: dict[str, str], after: dict[str, str]) -> Iterator[Difference]:
    """Of a ConfigMap's keys. One incident may mask a value that another has kept, and that is no edit."""
    for one in _line_differences(before, after):
        if not (could_be(one.before, one.after) or could_be(one.after, one.before)):
            yield one


def could_be(masked: str | None, text: str | None) -> bool:
    """A mask stands for any text."""
    if masked is None or text is None or MASK not in masked:
        return masked == text
    first, *middle, last = map(re.escape, masked.split(MASK))
    # Atomic groups keep a file with many masks from backtracking.
    pattern = first + "".join(f"(?>.*?{part})" for part in middle) + f".*{last}"
    return re.fullmatch(pattern, text, re.DOTALL) is not None


def _line_differences(before: dict[str, str], after: dict[str, str]) -> Iterator[Difference]:
    for key in before | after:
        old, new = before.get(key), after.get(key)
        if old is None or new is None or "\n" not in (old + new).strip():
            yield from differences({key: old}, {key: new}) if old != new else ()
            continue
        sides = old.splitlines(), new.splitlines()
        for tag, *ends in SequenceMatcher(None, *sides).get_opcodes():
            if tag != "equal":
                lines = zip_longest(sides[0][ends[0] : ends[1]], sides[1][ends[2] : ends[3]])
                yield from (Difference(key, *_trimmed(*pair)) for pair in lines)


def _trimmed(before: str | None, after: str | None) -> tuple[str | None, str | None]:
    """A change of indentation alone is a change too, and is shown in quotes."""
    if before and after and before.strip() == after.strip():
        return repr(before), repr(after)
    return before and before.strip(), after and after.strip()


def _is_named(items: Any) -> bool:
    if not isinstance(items, list):
        return items is None
    names = {item.get("name") for item in items if isinstance(item, dict)} - {None}
    return len(names) == len(items)


def _shown(value: Any) -> str:
    if value is None:
        return "(none)"
    return one_line(value if isinstance(value, str) else json.dumps(value, default=str), VALUE_CHARACTERS)


def _from_parting(before: str, after: str) -> tuple[str, str]:
    same = next((at for at, pair in enumerate(zip(before, after, strict=False)) if pair[0] != pair[1]), None)
    start = max(0, (min(len(before), len(after)) if same is None else same) - VALUE_CHARACTERS // 4)
    return before[start:], after[start:]
