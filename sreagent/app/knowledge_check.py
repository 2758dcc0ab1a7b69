"""`sreagent knowledge check`: files that were edited in place or pulled meet the evals of `promote`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from sreagent.app.promotion import Meaning, Trial, meaning_of, try_changes
from sreagent.contracts.errors import UsageError
from sreagent.library.checked import (
    Files,
    changed_paths,
    deciding_files,
    files_in,
    last_checked,
    record_checked,
)
from sreagent.library.knowledge.drafts import SKILLS, Drafts, destination
from sreagent.library.loader import Library
from sreagent.paths import write_private
from sreagent.policy.catalog import CATALOG_FILE
from sreagent.policy.identity import system_identity
from sreagent.workspace import Workspace

# They change no answer, so they are only read, as `promote` would read them.
_ONLY_READ = ("cases/**/*.md", "runbooks/*/commands.yaml")
_OWN = ("knowledge", "skills", CATALOG_FILE)


@dataclass(frozen=True)
class KnowledgeCheck:
    changed: tuple[str, ...]
    # Files that the library could not use. With any of them, no case is replayed.
    faults: tuple[str, ...]
    trial: Trial
    passed: bool


def check_knowledge(
    workspace: Workspace, against: Path | None, announce: Callable[[str], None], *, despite_evals: bool
) -> KnowledgeCheck:
    """Compares the home's files with those that last passed, or with an earlier copy in `against`."""
    home = workspace.home
    before, after = _files_of(against) if against else last_checked(home), deciding_files(home)
    changed = changed_paths(before, after)
    with _home_of(home, before) as old, _home_of(home, before) as new:
        meanings, faults = [], []
        edits = {path: after.get(path) for path in changed} | files_in(home / "knowledge", _ONLY_READ)
        for path in sorted(edits, key=lambda path: _turn(path, edits[path])):
            try:
                meanings.append(_apply(new, path, edits[path]))
            except UsageError as error:
                faults.append(str(error).replace(f"{new}/drafts/", "").replace(f"{new}/", ""))
        trial = Trial() if faults else try_changes([*filter(None, meanings)], old, new, announce)
    passed = not faults and (despite_evals or not trial.broken)
    workspace.audit.append(
        "knowledge.checked",
        by=system_identity(),
        changed=len(changed),
        evals_rerun=trial.rerun,
        evals_broken=len(trial.broken),
        passed=passed,
    )
    # What it had in common with another copy has met no eval here.
    if passed and not against:
        record_checked(home, after)
    return KnowledgeCheck(tuple(changed), tuple(faults), trial, passed)


def _turn(path: str, text: str | None) -> tuple[bool, bool]:
    """A skill goes in before whatever may name it: a skill that it replaces, a route or a case."""
    return not path.startswith(SKILLS), "sre.replaced-by" in (text or "")


def _apply(home: Path, path: str, text: str | None) -> Meaning | None:
    """Makes one change in a scratch home, as a promoted draft would. With no text, the file is deleted."""
    library, file = Library(home), destination(home, path)
    if text is None and not path.startswith(("log-patterns/", "thresholds/", "causes/")):
        file.unlink()
        return Meaning(f"{path}, which is gone")
    meaning = meaning_of(library, Drafts(library).put(path, text or ""))
    write_private(file, text or "")
    return meaning


def _files_of(folder: Path) -> Files:
    """It is laid out like a home, or is the knowledge folder alone."""
    if not folder.is_dir():
        raise UsageError(f"there is no folder {folder}")
    if any((folder / name).exists() for name in _OWN):
        return deciding_files(folder)
    with TemporaryDirectory() as scratch:
        (Path(scratch) / "knowledge").symlink_to(folder.resolve())
        return deciding_files(Path(scratch))


@contextmanager
def _home_of(home: Path, files: Files) -> Iterator[Path]:
    """A scratch home whose own library is these files. Settings and eval cases are shared through links."""
    with TemporaryDirectory(prefix="sreagent-check-") as scratch:
        folder = Path(scratch).resolve()
        for entry in home.iterdir():
            if entry.name not in (*_OWN, "cache", "drafts"):
                (folder / entry.name).symlink_to(entry)
        for path, text in files.items():
            write_private(destination(folder, path), text)
        yield folder
