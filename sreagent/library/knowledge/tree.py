"""Which knowledge files there are. Links are left out: one could get around the phase lock."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from sreagent.library.loader import Library

MARKDOWN = (".md", ".markdown")
LARGEST_FILE = 1_000_000


class File(NamedTuple):
    # bundled, own, or a pack
    origin: str
    entry: os.DirEntry[str]

    @property
    def location(self) -> Path:
        return Path(self.entry.path)


def is_markdown(path: str) -> bool:
    return path.lower().endswith(MARKDOWN)


def own_folder(library: Library) -> Path:
    return library.home / "knowledge"


def listing(library: Library, under: str = "") -> dict[str, File]:
    """By path in the library. A file of a later root hides one of an earlier."""
    found = {}
    for origin, root in library.knowledge_roots:
        folder = root.resolve() / under
        if folder.resolve() == folder:
            for path, entry in walk(folder, f"{under}/" if under else ""):
                found[path] = File(origin, entry)
    return found


def walk(folder: Path | str, prefix: str = "") -> Iterator[tuple[str, os.DirEntry[str]]]:
    """Without pathlib, which would take most of a search's time."""
    try:
        entries = list(os.scandir(folder))
    except OSError:
        return
    for entry in entries:
        if entry.name.startswith(".") or (not entry.name.isprintable() and _is_undecodable(entry.name)):
            continue
        if entry.is_file(follow_symlinks=False):
            yield prefix + entry.name, entry
        elif entry.is_dir(follow_symlinks=False):
            yield from walk(entry.path, f"{prefix}{entry.name}/")


def _is_undecodable(name: str) -> bool:
    return any("\ud800" <= character <= "\udfff" for character in name)
