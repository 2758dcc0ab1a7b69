"""Works out what the ALERT argument is: a file, `-`, a case, a name, a fingerprint, a link or words."""

import os
import re
import sys
from dataclasses import dataclass
from pathlib import Path

from sreagent.config import Config
from sreagent.contracts.alert import Alert, Page
from sreagent.contracts.errors import UsageError
from sreagent.sources.intake import parse_page, read_page
from sreagent.sources.snapshot import SnapshotSource

_FILE_LIKE = re.compile(r"(?:\.{0,2}/|~/)\S*|\S+\.(?:json|ya?ml|txt)|\S+/", re.IGNORECASE)
_SWEEP = Page((Alert("", annotations={"summary": "Sweep"}),), "text")
_FINGERPRINT = re.compile(r"[0-9a-f]{16}")
_ALERT_NAME = re.compile(r"[A-Za-z_][\w:]*")


@dataclass(frozen=True)
class Intake:
    page: Page
    snapshot: SnapshotSource | None


def names_a_path(argument: str) -> bool:
    # Unlike Path.exists, this takes pasted text of any length.
    return argument == "-" or os.path.exists(argument)  # noqa: PTH110


def take_in(config: Config, argument: str | None, snapshot_folder: Path | None) -> Intake:
    snapshot = SnapshotSource(snapshot_folder) if snapshot_folder else None
    if argument is None:
        return Intake(_SWEEP, snapshot)
    if argument == "-":
        return Intake(read_page(sys.stdin.buffer, "standard input"), snapshot)
    if not names_a_path(argument):
        return Intake(_look_up(config, argument.strip(), snapshot), snapshot)
    path = Path(argument)
    if not path.is_dir():
        return Intake(_read_file(path), snapshot)
    if (path / "alert.json").exists():
        recorded = path / "snapshot"
        return Intake(
            _read_file(path / "alert.json"),
            snapshot or SnapshotSource(recorded if recorded.is_dir() else path),
        )
    if _ALERT_NAME.fullmatch(argument) and not any([*path.glob("*/pods.*"), *path.glob("*/snapshot.json")]):
        # `sreagent triage checkout`, typed in a repository that has a folder of that name.
        return Intake(_look_up(config, argument, snapshot), snapshot)
    return Intake(_SWEEP, snapshot or SnapshotSource(path))


def _read_file(path: Path) -> Page:
    try:
        with path.open("rb") as stream:
            return read_page(stream, str(path))
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None


def _look_up(config: Config, text: str, snapshot: SnapshotSource | None) -> Page:
    if _FILE_LIKE.fullmatch(text) and "://" not in text:
        raise UsageError(f"there is no file or folder {text}")
    if text.startswith("https://"):
        from sreagent.sources import slack

        if slack.is_permalink(text):
            return slack.read_thread(config, text)
    if _FINGERPRINT.fullmatch(text) or _ALERT_NAME.fullmatch(text):
        if page := _firing(config, text, snapshot):
            return page
        if _FINGERPRINT.fullmatch(text):
            raise UsageError(
                f"no firing alert has the fingerprint {text}; pass the alert as a file, or describe it"
            )
    return parse_page(text, "the alert text")


def _firing(config: Config, word: str, snapshot: SnapshotSource | None) -> Page | None:
    if snapshot is None:
        from sreagent.sources.alertmanager import find_alerts

        return find_alerts(config, word)
    recorded = snapshot.alerts().value or []
    found = tuple(
        alert for alert in recorded if word.casefold() in (alert.name.casefold(), alert.fingerprint)
    )
    return Page(found, "alertmanager") if found else None
