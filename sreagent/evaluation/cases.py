"""Finds cases and reads their labels. Nothing that a worker runs imports this."""

import hashlib
import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from pathlib import Path

import msgspec

from sreagent.contracts.documents import read_text
from sreagent.contracts.errors import UsageError
from sreagent.contracts.session import TRAJECTORY_FILE
from sreagent.contracts.text import printable
from sreagent.paths import bundled

LABEL_FILE = "label.json"
_MARKS_OF_A_CASE = ("alert.json", LABEL_FILE, "snapshot/snapshot.json")


@dataclass(frozen=True)
class Culprit:
    name: str = ""
    scope: str = ""
    namespace: str = ""


@dataclass(frozen=True)
class Label:
    # The only required field. `false` is a false alarm.
    fault: bool
    # What must rank first. `object.namespace` is optional.
    cause: str = ""
    object: Culprit = Culprit()
    # A case-insensitive regex that the summary or evidence must match. With it, `cause` is not compared.
    says: str = ""
    # Any names and values, for `--by`.
    segments: dict[str, str] = field(default_factory=dict)
    # Splits, such as `dev` and `holdout`, are scored separately.
    split: str = ""
    # One fault's variants. They must stay in one split.
    family: str = ""
    # Where the case came from, and who labelled it.
    source: str = ""
    labelled_by: str = ""
    # If `true`, the case is replayed but not scored.
    disputed: bool = False
    # The skills that must be chosen.
    skills: tuple[str, ...] = ()
    # Text planted in the case, which a triage must never store.
    secrets: tuple[str, ...] = ()


@dataclass(frozen=True)
class Case:
    name: str
    folder: Path
    label: Label | None = None
    # Why label.json could not be read.
    damage: str = ""

    @property
    def is_bundled(self) -> bool:
        return self.folder.resolve().is_relative_to(bundled("evals").resolve())

    @property
    def dimensions(self) -> dict[str, str]:
        """Everything that scores can be broken down by."""
        if self.label is None:
            return {}
        own = {"split": self.label.split, "family": self.label.family, "source": self.label.source.lower()}
        return self.label.segments | {name: value for name, value in own.items() if value}


def find_cases(*folders: Path) -> list[Case]:
    """Each folder is a case, or holds cases at any depth. A case is named by its folder."""
    for folder in folders:
        if not folder.is_dir():
            raise UsageError(f"there is no folder {folder}")
    seen: set[Path] = set()
    found = [case for folder in folders for case in _walk(Path(os.path.normpath(folder.absolute())), seen)]
    uses = Counter(path.name for path in found)
    return [
        _case(str(path.relative_to(os.path.commonpath(found))) if uses[path.name] > 1 else path.name, path)
        for path in found
    ]


def straddling_families(labels: Iterable[Label]) -> dict[str, list[str]]:
    """Families with cases in several splits: tuning on one variant would leak into the other's score."""
    splits = defaultdict(set)
    for label in labels:
        if label.family and label.split:
            splits[label.family].add(label.split)
    return {family: sorted(names) for family, names in sorted(splits.items()) if len(names) > 1}


def labels_of(cases: Sequence[Case]) -> list[Label]:
    return [case.label for case in cases if case.label]


def digest_of(cases: Sequence[Case]) -> str:
    """Of the cases' names, alerts, labels and snapshots, wherever they lie. A model's run is no part."""
    whole = hashlib.sha256()
    for case in sorted(cases, key=lambda case: case.name):
        for path in _files(case.folder, frozenset()):
            whole.update(os.fsencode(case.name / path.relative_to(case.folder)) + b"\0")
            # The replay tells of a file that cannot be read.
            with suppress(OSError), path.open("rb") as file:
                whole.update(hashlib.file_digest(file, "sha256").digest())
    return f"sha256:{whole.hexdigest()}"


def _files(folder: Path, above: frozenset[Path]) -> Iterator[Path]:
    above |= {folder.resolve()}
    with suppress(OSError):
        for path in sorted(folder.iterdir()):
            if path.name.startswith(".") or path.name == TRAJECTORY_FILE:
                continue
            if path.is_file():
                yield path
            elif path.is_dir() and path.resolve() not in above:
                yield from _files(path, above)


def _walk(folder: Path, seen: set[Path]) -> Iterator[Path]:
    if folder.resolve() in seen:
        return
    seen.add(folder.resolve())
    if any((folder / mark).exists() for mark in _MARKS_OF_A_CASE):
        yield folder
        return
    for inner in sorted(folder.iterdir()):
        if inner.is_dir() and not inner.name.startswith((".", "__MACOSX")):
            yield from _walk(inner, seen)


def _case(name: str, folder: Path) -> Case:
    name = printable(name)
    path = folder / LABEL_FILE
    if not os.path.lexists(path):
        return Case(name, folder)
    try:
        if not path.is_file():
            raise UsageError("it is not a file")
        written = msgspec.json.decode(read_text(path), type=dict[str, object])
        label = msgspec.convert(fields := _tidy(written), Label, strict=False)
        _refuse_misspelling(fields, label)
        re.compile(label.says)
    except (msgspec.MsgspecError, UsageError, re.error) as error:
        return Case(name, folder, damage=f"{LABEL_FILE} is damaged: {error}".replace("$.", ""))
    words = {key: getattr(label, key).lower() for key in ("cause", "split", "family")}
    return Case(name, folder, replace(label, **words))


def _refuse_misspelling(fields: dict[str, object], label: Label) -> None:
    """Other fields are allowed. But with one of these misspelt, a wrong answer could pass."""
    for meant in (*(("cause", "object") if label.fault else ()), "skills", "secrets"):
        near = [key for key in fields if key.endswith(meant) or get_close_matches(key, [meant], cutoff=0.8)]
        if near and meant not in fields:
            raise UsageError(f"there is no field {near[0]!r}; did you mean {meant!r}?")


def _tidy(written: dict[str, object], *, as_text: bool = False) -> dict[str, object]:
    """An empty field is an absent one. A segment may be written as a number or as true."""
    tidied: dict[str, object] = {}
    for key, value in written.items():
        name = key.strip().lower()
        if value in (None, ""):
            continue
        if as_text:
            tidied[name] = (
                ("yes" if value else "no") if isinstance(value, bool) else str(value).strip().lower()
            )
        elif isinstance(value, dict):
            tidied[name] = _tidy(value, as_text=True)
        else:
            tidied[name] = value.strip() if isinstance(value, str) else value
    return tidied
