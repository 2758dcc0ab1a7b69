"""Moving a release: promote, roll back, revoke, remove. Only promoting needs more than the store.

The others must work when the config is broken, and take effect before they are put on record.
"""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from sreagent.contracts.documents import suggestion
from sreagent.contracts.errors import Refused, UsageError
from sreagent.contracts.pack import SERVING, PackRun, Release, Stage
from sreagent.contracts.text import one_line
from sreagent.policy.identity import system_identity
from sreagent.policy.redaction import redact_text
from sreagent.store.audit import AuditLog
from sreagent.store.database import Database
from sreagent.store.packs import Releases

if TYPE_CHECKING:
    from sreagent.workspace import Workspace

CANARY_PERCENT = 20


@dataclass(frozen=True)
class PackStatus:
    release: Release
    runs: list[PackRun]


def statuses(home: Path, given: str = "") -> list[PackStatus]:
    with _releases(home) as releases:
        chosen = _named(releases, given) if given else releases.all()
        return [PackStatus(release, releases.runs(release.digest)) for release in chosen]


def promote(workspace: "Workspace", given: str, percent: int | None) -> Release:
    """One stage at a time. The gate runs again, since the library may have changed under the pack."""
    from sreagent.packs.adding import require_gate
    from sreagent.packs.files import digest_of, read_files

    releases = workspace.releases
    named = _named(releases, given)
    waiting = [release for release in named if release.stage in (Stage.SHADOW, Stage.CANARY)]
    if len(waiting) != 1:
        there = ", ".join(f"{one.name}@{one.version} ({one.stage})" for one in waiting or named)
        raise UsageError(f"name one of {there}" if waiting else f"nothing is in shadow or canary: {there}")
    [release] = waiting
    files = read_files(releases.folder(release.name, release.digest))
    if digest_of(files) != release.digest:
        raise Refused(f"the files of {release} have changed since it was added; add it again")
    require_gate(workspace, release.name, files)
    stage = Stage.CANARY if release.stage is Stage.SHADOW or percent else Stage.PRODUCTION
    share = (percent or CANARY_PERCENT) if stage is Stage.CANARY else 0
    _record(workspace.state, "pack.promoted", release, f"to {stage}")
    with workspace.db.transaction():
        if releases.get(release.digest) != release:
            raise Refused(f"{release} was moved by someone else while the gate ran")
        return releases.move(replace(release, percent=share), stage)


def roll_back(home: Path, given: str, reason: str) -> tuple[Release, Release | None]:
    """Takes out the canary, or else what is in production. Returns it, and what is in production now."""
    with _releases(home) as releases:
        named = _named(releases, given)
        order = (Stage.CANARY, Stage.PRODUCTION, Stage.SHADOW)
        release = next((one for stage in order for one in named if one.stage is stage), None)
        if release is None:
            raise UsageError(f"{given} is not in service; `sreagent pack list` shows what is")
        releases.withdraw(release, Stage.ROLLED_BACK, _note(reason))
        _record(home, "pack.rolled_back", release, reason)
        return release, _in_production(releases, release.name)


def revoke(home: Path, given: str, reason: str) -> tuple[Sequence[Release], Release | None]:
    """Every release of the pack, unless a version is given."""
    with _releases(home) as releases:
        named = _named(releases, given)
        # Production goes last, so that it is never handed to one that is about to go too.
        for release in sorted(named, key=lambda one: one.stage is Stage.PRODUCTION):
            releases.withdraw(release, Stage.REVOKED, _note(reason))
        for release in named:
            _record(home, "pack.revoked", release, reason)
        return named, _in_production(releases, named[0].name)


def remove(home: Path, given: str) -> tuple[Sequence[Release], Release | None]:
    with _releases(home) as releases:
        named = _named(releases, given)
        for release in sorted(named, key=lambda one: one.stage is Stage.PRODUCTION):
            if release.stage in SERVING:
                releases.withdraw(release, Stage.ROLLED_BACK, _note("removed"))
            releases.remove(release)
            shutil.rmtree(releases.folder(release.name, release.digest), ignore_errors=True)
            _record(home, "pack.removed", release, "")
        return named, _in_production(releases, named[0].name)


@contextmanager
def _releases(home: Path) -> Iterator[Releases]:
    with closing(Database(home)) as db:
        yield Releases(db)


def _named(releases: Releases, given: str) -> list[Release]:
    """`NAME` or `NAME@VERSION`."""
    name, versioned, version = given.strip().partition("@")
    known = releases.all()
    if not known:
        raise UsageError("no pack is installed; `sreagent pack add DIR` installs one")
    of_name = [release for release in known if release.name == name.lower()]
    if not of_name:
        raise UsageError(f"there is no pack {name!r}; {suggestion(name, {one.name for one in known})}")
    found = [release for release in of_name if not versioned or release.version == version]
    if not found:
        raise UsageError(
            f"{name} has no version {version!r}; it has {', '.join(one.version for one in of_name)}"
        )
    return found


def _in_production(releases: Releases, name: str) -> Release | None:
    return next((release for release in releases.all(name) if release.stage is Stage.PRODUCTION), None)


def _note(reason: str) -> str:
    return ": ".join(filter(None, [f"by {system_identity()}", one_line(redact_text(reason), 200)]))


def _record(home: Path, event: str, release: Release, reason: str) -> None:
    fields = {"pack": release.name, "version": release.version, "digest": release.digest}
    AuditLog(home).append(event, by=system_identity(), reason=redact_text(reason), **fields)
