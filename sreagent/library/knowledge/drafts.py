"""Proposed files. They lie apart from the library, where no search or triage sees them."""

import difflib
import hashlib
import itertools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from sreagent.contracts.documents import read_text
from sreagent.contracts.errors import UsageError
from sreagent.contracts.record import record
from sreagent.library.knowledge.tree import walk
from sreagent.library.note import DRAFT, FRONT_MATTER, STABLE, Note
from sreagent.paths import bundled, write_private
from sreagent.policy.catalog import CATALOG_FILE

if TYPE_CHECKING:
    from sreagent.library.loader import Library

SKILLS = "skills/"
_STATUS = re.compile(rf"^(status:[ \t]*)[\"']?{DRAFT}[\"']?", re.MULTILINE | re.IGNORECASE)


@record
class KnowledgeDraft:
    path: str
    text: str
    # What the library has at that path; None if the draft is a new file.
    current: str | None
    # The library's file was changed after the draft was made from it.
    outdated: bool

    @property
    def promoted_text(self) -> str:
        front = FRONT_MATTER.match(self.text)
        end = front.end() if front else 0
        return _STATUS.sub(rf"\g<1>{STABLE}", self.text[:end]) + self.text[end:]

    @property
    def derived_from(self) -> tuple[str, ...]:
        text = f"---\n{self.text}\n---\n" if self.path.endswith(".yaml") else self.text
        return Note.parse(self.path, text).items("derived_from")

    @property
    def diff(self) -> list[str]:
        before, after = (self.current or "").splitlines(), self.promoted_text.splitlines()
        old = "/dev/null" if self.current is None else f"a/{self.path}"
        return list(difflib.unified_diff(before, after, old, f"b/{self.path}", lineterm=""))


def place_for(home: Path, path: str) -> Path:
    """Where a promoted file is written. A link to a team's checkout stays a link."""
    file = destination(home, path).resolve()
    if not _is_beside_knowledge(path) and file != (home / "knowledge").resolve() / path:
        raise UsageError(f"{destination(home, path)} is behind a link, which the library does not follow")
    return file


def destination(home: Path, path: str) -> Path:
    return home / path if _is_beside_knowledge(path) else home / "knowledge" / path


def numbered_paths(folder: str, name: str, suffix: str) -> Iterator[str]:
    """Where a new file about `name` could go, for the caller to take the first that is free."""
    stem = "-".join(re.findall(r"\w+", name.casefold())).encode()[:120].decode(errors="ignore") or "unnamed"
    yield f"{folder}/{stem}{suffix}"
    yield from (f"{folder}/{stem}-{number}{suffix}" for number in itertools.count(2))


class Drafts:
    def __init__(self, library: "Library") -> None:
        self._library = library
        self.folder = library.home / "drafts"

    def paths(self) -> list[str]:
        return sorted(path for path, _ in walk(self.folder) if not path.endswith("~"))

    def get(self, path: str) -> KnowledgeDraft:
        current, base = self.in_library(path), self._base(path)
        outdated = base.exists() and read_text(base) != _digest(current)
        return KnowledgeDraft(path, read_text(self.folder / path), current, outdated)

    def put(self, path: str, text: str) -> KnowledgeDraft:
        if not (self.folder / path).exists():
            write_private(self._base(path), _digest(self.in_library(path)))
        write_private(self.folder / path, text)
        return self.get(path)

    def remove(self, path: str) -> None:
        (self.folder / path).unlink(missing_ok=True)
        self._base(path).unlink(missing_ok=True)

    def in_library(self, path: str) -> str | None:
        if _is_beside_knowledge(path):
            file = next((file for file in (self._library.home / path, bundled(path)) if file.is_file()), None)
        else:
            file = self._library.locate(path)
        return read_text(file) if file else None

    def refuse_if_outdated(self, draft: KnowledgeDraft) -> None:
        if draft.outdated:
            raise UsageError(
                f"{draft.path} has changed since its draft was made, and the draft would undo that; "
                f"`sreagent knowledge discard {draft.path}` and make it again"
            )

    def _base(self, path: str) -> Path:
        file = self.folder / path
        return file.with_name(f".{file.name}.base")


def _is_beside_knowledge(path: str) -> bool:
    return path.startswith(SKILLS) or path == CATALOG_FILE


def _digest(text: str | None) -> str:
    return "none" if text is None else hashlib.sha256(text.encode()).hexdigest()
