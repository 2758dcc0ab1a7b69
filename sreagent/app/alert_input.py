"""Works out what the ALERT argument is: a file, `-`, a case, a name, a fingerprint, a link or words."""

import io
import os
import re
import sys
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path

from sreagent.config import Config
from sreagent.contracts.alert import NO_ALERT, Alert, Page
from sreagent.contracts.clock import parse_duration, utc_now
from sreagent.contracts.errors import UsageError
from sreagent.contracts.record import record
from sreagent.sources.dumps import is_dump
from sreagent.sources.intake import parse_page, read_page
from sreagent.sources.intake.reader import MAX_PAGE_BYTES
from sreagent.sources.intake.times import read_time
from sreagent.sources.snapshot import SnapshotSource

_FILE_LIKE = re.compile(r"(?:\.{0,2}/|~/)\S*|\S+\.(?:json|ya?ml|txt|zip|tar|t?gz)|\S+/", re.IGNORECASE)
_SWEEP = Page((Alert("", annotations={"summary": NO_ALERT}),), "text")
_FINGERPRINT = re.compile(r"[0-9a-fA-F]{16}")
# Grafana's rules have names such as "Disk 90% full".
_ALERT_NAME = re.compile(r"[^\n={}]{1,80}")
_BARE_WORD = re.compile(r"\w[\w:-]*")
_SLACK_LINK = re.compile(r"<?(https://(?:[\w-]+\.)*slack\.com/[^\s>]*)>?")
_AT_EXAMPLES = "2026-01-31T03:12Z, 03:12 (UTC) or '20m ago'"
_TIME_OF_DAY = re.compile(r"\d\d?:\d\d")


@record
class Intake:
    page: Page
    snapshot: SnapshotSource | None


def names_a_path(argument: str) -> bool:
    # Unlike Path.exists, this takes pasted text of any length.
    return argument == "-" or os.path.exists(argument)  # noqa: PTH110


def one_argument(words: list[str]) -> str:
    """Words need no quotes. Several files, as a glob gives them, are no sentence."""
    paths = [*filter(_FILE_LIKE.fullmatch, words), *(f"{word}/alert.json" for word in words)]
    files = [*filter(os.path.isfile, paths)]
    if len(words) > 1 and (files or "-" in (words[0], words[-1])):
        raise UsageError("triage takes one file at a time; to make several one incident, pipe them to `-`")
    return " ".join(words)


def take_in(
    config: Config, argument: str | None, snapshot_folder: Path | None, context: str = "", namespace: str = ""
) -> Intake:
    """`context` and `namespace` narrow the search for an alert that is given by its name."""
    snapshot = SnapshotSource(snapshot_folder) if snapshot_folder else None
    if argument is None:
        return Intake(_SWEEP, snapshot)
    if argument == "-":
        return Intake(read_page(sys.stdin.buffer, "standard input"), snapshot)
    if not names_a_path(argument) or _is_namesake(argument):
        return Intake(_look_up(config, argument.strip(), snapshot, context, namespace), snapshot)
    path = Path(argument)
    if not (path.is_dir() or is_dump(path)):
        return Intake(_read_file(path), snapshot)
    if (path / "alert.json").exists():
        recorded = path / "snapshot"
        return Intake(
            _read_file(path / "alert.json"),
            snapshot or SnapshotSource(recorded if recorded.is_dir() else path),
        )
    snapshot = snapshot or SnapshotSource(path)
    if snapshot.alert_file is None:
        return Intake(_SWEEP, snapshot)
    alert = io.BytesIO(snapshot.alert_file.head(MAX_PAGE_BYTES + 1))
    return Intake(read_page(alert, f"alert.json in {path}"), snapshot)


def moment_meant(text: str, intake: Intake) -> datetime:
    """The value of `--at`: a time as alerts spell it, a time of day, or a while ago."""
    now, text = intake.snapshot.captured_at if intake.snapshot else utc_now(), text.strip()
    with suppress(UsageError):
        return now if text.lower() == "now" else now - parse_duration(text.lower().removesuffix("ago"))
    time_of_day = _TIME_OF_DAY.match(text)
    moment = read_time(f"{now:%Y-%m-%d} {text}" if time_of_day else text, "--at", _AT_EXAMPLES)
    if moment is None:
        raise UsageError(f"--at {text!r} is not a time; write it like {_AT_EXAMPLES}")
    # The last time that the clock showed it, in whichever zone.
    return now - (now - moment) % timedelta(days=1) if time_of_day else moment


def _is_namesake(argument: str) -> bool:
    """`sreagent triage checkout`, typed in a repository that has a folder of that name."""
    path = Path(argument)
    signs = ("alert.json", "snapshot.json", "pods.yaml", "*/pods.*", "*/*/pods.json", "*/snapshot.json")
    if not (_BARE_WORD.fullmatch(argument) and path.is_dir()):
        return False
    return not any(any(path.glob(sign)) for sign in signs)


def _read_file(path: Path) -> Page:
    try:
        with path.open("rb") as stream:
            return read_page(stream, str(path))
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None


def _look_up(
    config: Config, text: str, snapshot: SnapshotSource | None, context: str, namespace: str
) -> Page:
    if _FILE_LIKE.fullmatch(text) and "://" not in text:
        raise UsageError(f"there is no file or folder {text}")
    if link := _SLACK_LINK.fullmatch(text):
        from sreagent.sources.slack import read_thread

        return read_thread(config, link[1])
    if _ALERT_NAME.fullmatch(text):
        if page := _firing(config, text, snapshot, context, namespace):
            return page
        if _FINGERPRINT.fullmatch(text):
            raise UsageError(
                f"no firing alert has the fingerprint {text}; pass the alert as a file, or describe it"
            )
    return parse_page(text, "the alert text")


def _firing(
    config: Config, word: str, snapshot: SnapshotSource | None, context: str, namespace: str
) -> Page | None:
    if snapshot:
        found = tuple(alert for alert in snapshot.alerts().value or [] if alert.answers_to(word, namespace))
        return Page(found, "alertmanager") if found else None
    if not (config.alertmanager or any(cluster.alertmanager for cluster in config.clusters.values())):
        return None
    from sreagent.sources.alertmanager import find_alerts

    return find_alerts(config, word, context, namespace)
