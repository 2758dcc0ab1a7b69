"""`pack check`. The gate works on a copy, in a home of its own, so its word holds anywhere."""

import json
import tempfile
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path

from sreagent.contracts.clock import utc_now
from sreagent.contracts.errors import UsageError
from sreagent.contracts.pack import PackOrigin, Release, Stage
from sreagent.library.loader import Library
from sreagent.packs.files import Files, digest_of, read_files, require_plain_yaml, seal_of, write_files
from sreagent.packs.pack import MANIFEST, Pack
from sreagent.packs.release_gate import GateContext, GateResult, applied, check_pack, check_skills
from sreagent.packs.replay import case_faults
from sreagent.paths import bundled
from sreagent.policy.identity import system_identity
from sreagent.policy.redaction import redact_text
from sreagent.policy.secret_names import MASK
from sreagent.workspace import Workspace

CASES = "positive, negative and boundary cases"


def check_folder(home: Path, folder: Path) -> list[GateResult]:
    """A pack, or a plain folder of skills."""
    if not (folder / MANIFEST).exists() and (skills := sorted(folder.glob("*/SKILL.md"))):
        return [
            *check_skills([folder]),
            *_secrets_in({str(path): path.read_text("utf-8", "replace") for path in skills}),
        ]
    require_pack(folder)
    try:
        files = read_files(folder)
    except UsageError as error:
        return [GateResult("only text", (str(error),))]
    return check_files(home, files)


def check_library(home: Path) -> list[GateResult]:
    return check_skills([bundled("skills"), home / "skills"])


def require_pack(folder: Path) -> None:
    if not folder.is_dir():
        raise UsageError(f"there is no folder {folder}")
    if not (folder / MANIFEST).exists():
        raise UsageError(
            f"{folder} is not a pack, as it has no {MANIFEST}; `sreagent pack new DIR` starts one"
        )


def check_files(home: Path, files: Files, others: Sequence[Pack] = ()) -> list[GateResult]:
    # First, since the other rules quote what they object to.
    if leaks := _secrets_in(files):
        return leaks
    with tempfile.TemporaryDirectory(prefix="sreagent-gate-") as scratch:
        workspace = Workspace.open(Path(scratch))
        with closing(workspace.db):
            try:
                require_plain_yaml(files)
                pack = Pack(files, Path(scratch, "copy"))
            except UsageError as error:
                return [GateResult(MANIFEST, (str(error),))]
            write_files(files, pack.folder)
            verdicts = check_pack(pack, GateContext(workspace.library, Library(home), others))
            if any(verdict.faults for verdict in verdicts):
                return _without_repeats(verdicts)
            release = workspace.releases.move(release_of(pack, PackOrigin("")), Stage.PRODUCTION)
            installed = workspace.releases.folder(release.name, release.digest)
            installed.parent.mkdir(parents=True)
            pack = Pack(files, pack.folder.rename(installed))
            return [*verdicts, applied(CASES, case_faults(workspace, pack, release))]


def release_of(pack: Pack, origin: PackOrigin) -> Release:
    manifest = pack.manifest
    return Release(
        name=manifest.name,
        version=manifest.version,
        digest=digest_of(pack.files),
        seal=seal_of(pack.files),
        owner=manifest.owner,
        namespaces=manifest.namespaces,
        origin=origin,
        added_by=system_identity(),
        added_at=utc_now(),
    )


def _secrets_in(files: Files) -> list[GateResult]:
    """Empty if there are none. A fault names the place, and never the value."""
    faults, planted = [], _planted(files)
    for name, text in files.items():
        for value in planted:
            text = text.replace(value, MASK)
        if (masked := redact_text(text)).count(MASK) > text.count(MASK):
            pairs = zip(text.split("\n"), masked.split("\n"), strict=False)
            line = next((number for number, (was, now) in enumerate(pairs, 1) if was != now), 1)
            faults.append(
                f"{name}, line {line}, seems to hold a password or a token; put {MASK} in its place"
            )
    return [GateResult("no secrets", tuple(faults))] if faults else []


def _planted(files: Files) -> list[str]:
    """The made-up secrets that the pack's cases declare, to test that none leaks."""
    planted = []
    for text in (text for name, text in files.items() if name.endswith("/label.json")):
        # A label that cannot be read is reported when its case is replayed.
        with suppress(ValueError, AttributeError, TypeError):
            planted += [str(value) for value in json.loads(text).get("secrets", ()) if value]
    return planted


def _without_repeats(verdicts: list[GateResult]) -> list[GateResult]:
    """One unreadable file stops several rules, and only the first needs to say so."""
    said: set[str] = set()
    kept = []
    for verdict in verdicts:
        fresh = tuple(fault for fault in verdict.faults if fault not in said)
        said.update(fresh)
        if fresh or not verdict.faults:
            kept.append(GateResult(verdict.rule, fresh))
    return kept
