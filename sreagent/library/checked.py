"""The user's files that decide a triage, and what they were when they last met the evals."""

import json
from collections.abc import Iterable
from pathlib import Path

from sreagent.contracts.documents import read_text
from sreagent.contracts.errors import UsageError
from sreagent.contracts.text import one_line
from sreagent.paths import write_private
from sreagent.policy.catalog import CATALOG_FILE

CHECKED_FILE = "knowledge-checked.json"
_BESIDE_KNOWLEDGE = ("skills/*/SKILL.md", CATALOG_FILE)
_TABLES = ("causes/**/*.y*ml", "thresholds/**/*.y*ml", "log-patterns/**/*.y*ml", "routes/**/*.y*ml")

# Text by the path that a draft of the file would have.
Files = dict[str, str]


def deciding_files(home: Path) -> Files:
    return files_in(home, _BESIDE_KNOWLEDGE) | files_in(home / "knowledge", _TABLES)


def files_in(folder: Path, patterns: Iterable[str]) -> Files:
    found = (path for pattern in patterns for path in sorted(folder.glob(pattern)) if path.is_file())
    return {path.relative_to(folder).as_posix(): read_text(path) for path in found}


def last_checked(home: Path) -> Files:
    """A missing or damaged record vouches for nothing."""
    try:
        return {path: str(text) for path, text in json.loads(read_text(home / CHECKED_FILE)).items()}
    except (UsageError, ValueError, AttributeError):
        return {}


def record_checked(home: Path, files: Files) -> None:
    write_private(home / CHECKED_FILE, json.dumps(files))


def unchecked_note(home: Path) -> str:
    """For an incident's record. A triage uses such files all the same: they may be tonight's correction."""
    try:
        return one_line(", ".join(unchecked_paths(home)), 300)
    except UsageError:
        return "a file that cannot be read"


def changed_paths(before: Files, after: Files) -> list[str]:
    return [path for path in after | before if before.get(path) != after.get(path)]


def unchecked_paths(home: Path) -> list[str]:
    """Raises UsageError for a file that cannot be read."""
    return changed_paths(last_checked(home), deciding_files(home))
