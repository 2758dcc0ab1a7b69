"""`pack add`: from a folder or a commit to a release in shadow, pinned by its digest."""

import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from sreagent.contracts.errors import Refused, UsageError
from sreagent.contracts.pack import SERVING, PackOrigin, Release, Stage
from sreagent.packs import git
from sreagent.packs.checking import check_files, release_of, require_pack
from sreagent.packs.files import Files, digest_of, read_files, require_plain_yaml, write_files
from sreagent.packs.pack import Pack
from sreagent.packs.releases import open_pack
from sreagent.policy.catalog import CATALOG_FILE, load_catalog
from sreagent.policy.identity import system_identity
from sreagent.workspace import Workspace

# If SREAGENT_HOME has this file, every pack must come from a commit that one of its keys has signed.
SIGNERS_FILE = "pack-signers"
_SHORTEST_DIGEST = 12


@dataclass(frozen=True)
class AddRequest:
    source: str
    ref: str = ""
    # The pack's folder inside the repository.
    path: str = ""
    # The digest that it must have, or the start of it.
    digest: str = ""
    signers: Path | None = None


def add(workspace: Workspace, request: AddRequest) -> Release:
    files, origin = _obtain(workspace.home, request)
    wanted, digest = request.digest.lower().removeprefix("sha256:"), digest_of(files)
    if request.digest and len(wanted) < _SHORTEST_DIGEST:
        raise UsageError(f"--digest needs at least {_SHORTEST_DIGEST} characters")
    if not digest.startswith(wanted):
        raise Refused(f"the pack's digest is {digest}, not {wanted}")
    require_plain_yaml(files)
    release = release_of(Pack(files, Path()), origin)
    _require_place(workspace, release)
    require_gate(workspace, release.name, files)
    workspace.audit.append(
        "pack.added",
        pack=release.name,
        version=release.version,
        digest=digest,
        by=system_identity(),
        **vars(origin),
    )
    _install(files, workspace.releases.folder(release.name, digest))
    known = workspace.releases.get(digest)
    # Adding a release again repairs its files. One that was out of service starts afresh.
    if known and known.stage in (*SERVING, Stage.RETIRED, Stage.REVOKED):
        return known
    workspace.releases.forget_runs(digest)
    return workspace.releases.move(release, Stage.SHADOW)


def require_gate(workspace: Workspace, name: str, files: Files) -> None:
    others = []
    for release in workspace.releases.serving():
        if release.name != name:
            with suppress(UsageError):
                others.append(open_pack(workspace, release.digest))
    faults = [fault for verdict in check_files(workspace.home, files, others) for fault in verdict.faults]
    if faults:
        more = f" (and {len(faults) - 1} more; `sreagent pack check` lists them)" if faults[1:] else ""
        raise Refused(f"the pack fails the gate: {faults[0]}{more}")


def _obtain(home: Path, request: AddRequest) -> tuple[Files, PackOrigin]:
    standing = home / SIGNERS_FILE
    required = standing.exists() or standing.is_symlink()
    if required and request.signers:
        raise UsageError(f"{standing} decides who may sign, so --signed-by cannot")
    signers, folder = standing if required else request.signers, Path(request.source)
    if not folder.is_dir() and git.looks_like_url(request.source):
        return git.fetch(request.source, request.ref, request.path, signers)
    if folder.is_dir() and (signers or request.ref):
        return git.fetch(folder.resolve().as_uri(), request.ref, request.path, signers)
    folder /= request.path
    require_pack(folder)
    return read_files(folder), PackOrigin(str(folder.resolve()))


def _require_place(workspace: Workspace, release: Release) -> None:
    for known in workspace.releases.all():
        if known.digest == release.digest and known.stage is Stage.REVOKED:
            raise Refused(f"{known} is revoked ({known.note}); only a new version can be added")
        if (known.name, known.version) == (release.name, release.version) and known.digest != release.digest:
            raise Refused(f"{known} was added with other content; raise the version in package.yaml")
    catalog = load_catalog(workspace.home)
    for namespace in release.namespaces:
        if catalog and catalog.owner(namespace) != release.name:
            raise Refused(f"{CATALOG_FILE} does not list namespace {namespace} under {release.name}")


def _install(files: Files, folder: Path) -> None:
    with suppress(UsageError):
        if read_files(folder) == files:
            return
    draft = folder.with_name(f".{folder.name}")
    shutil.rmtree(draft, ignore_errors=True)
    write_files(files, draft)
    shutil.rmtree(folder, ignore_errors=True)
    draft.rename(folder)
