"""Copies a team's Markdown runbooks into the library, byte for byte."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import field
from pathlib import Path
from typing import TYPE_CHECKING

from sreagent.contracts.documents import read_text
from sreagent.contracts.errors import UsageError
from sreagent.contracts.record import record
from sreagent.library.knowledge.tree import LARGEST_FILE, is_markdown, own_folder, walk
from sreagent.paths import private_folder
from sreagent.policy.phases import IMPORTED

if TYPE_CHECKING:
    from sreagent.library.loader import Library

MOST_FILES = 20_000
_NAME = re.compile(r"[^./\\\x00-\x1f][^/\\\x00-\x1f]{0,79}")


@record
class Imported:
    added: list[str] = field(default_factory=list)
    replaced: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    # Why each of the Markdown files that were left out was.
    refused: list[str] = field(default_factory=list)
    not_markdown: list[str] = field(default_factory=list)


def import_runbooks(library: "Library", sources: Sequence[Path], name: str, *, replace: bool) -> Imported:
    """Everything is looked at before anything is written, so a clash leaves the library as it was."""
    root, result = own_folder(library).resolve(), Imported()
    planned: dict[str, tuple[str, Path]] = {}
    for path, file in _files(root, sources, name):
        if not is_markdown(path):
            result.not_markdown.append(str(file))
        elif reason := _unfit(file):
            result.refused.append(reason)
        # Case is folded because the library may be checked out where file names ignore it.
        elif (first := planned.setdefault(path.casefold(), (path, file))[1]) != file:
            raise UsageError(f"{first} and {file} would get one name; import each with a --name of its own")
        elif len(planned) > MOST_FILES:
            raise UsageError(f"there are more than {MOST_FILES} Markdown files; name the runbooks' folder")
    if not planned:
        raise UsageError(next(iter(result.refused), f"there is no Markdown file in {sources[0]}"))
    files = dict(planned.values())
    for path, file in files.items():
        target = root / path
        if target.resolve() != target:
            raise UsageError(f"{target} is behind a link, which the library does not follow")
        same = target.exists() and target.read_bytes() == file.read_bytes()
        (result.unchanged if same else result.replaced if target.exists() else result.added).append(path)
    if result.replaced and not replace:
        more = f" and {len(result.replaced) - 1} more" if result.replaced[1:] else ""
        raise UsageError(
            f"the library has another text for {result.replaced[0]}{more}; nothing was imported. "
            "--replace takes the new text, and --name NAME keeps both"
        )
    for path in (*result.added, *result.replaced):
        _copy(files[path], root / path)
    return result


def _files(root: Path, sources: Sequence[Path], name: str) -> Iterator[tuple[str, Path]]:
    if name and not (_NAME.fullmatch(name) and name.isprintable()):
        raise UsageError(f"--name takes the name of one folder, not {name!r}")
    for given in sources:
        source = Path(os.path.normpath(given.expanduser().absolute()))
        if not source.is_dir() and not source.is_file():
            raise UsageError(f"there is no file or folder {given}")
        if source.resolve().is_relative_to(root):
            raise UsageError(f"{given} is in the library already")
        folder = source if source.is_dir() else source.parent
        collection = f"{IMPORTED}/{name or folder.name.lstrip('.') or 'runbooks'}/"
        if source.is_file():
            yield collection + source.name.lstrip("."), source
            continue
        own = f"{root}{os.sep}"
        for path, entry in sorted(walk(source.resolve(), collection), key=lambda found: found[0]):
            if not entry.path.startswith(own) and not {"node_modules", "__MACOSX"} & set(path.split("/")):
                yield path, Path(entry.path)


def _unfit(file: Path) -> str:
    if file.stat().st_size > LARGEST_FILE:
        return f"{file} is larger than {LARGEST_FILE // 1_000_000} MB"
    try:
        return f"{file} is not UTF-8 text; save it as UTF-8" if "\0" in read_text(file) else ""
    except UsageError as error:
        return str(error)


def _copy(file: Path, target: Path) -> None:
    unfinished = private_folder(target.parent) / f".{os.getpid()}.importing"
    try:
        unfinished.write_bytes(file.read_bytes())
        unfinished.replace(target)
    finally:
        unfinished.unlink(missing_ok=True)
