"""Which releases of which packs an incident may use."""

import hashlib
from collections.abc import Collection, Iterable, Sequence
from typing import TYPE_CHECKING

from sreagent.contracts.errors import UsageError
from sreagent.contracts.pack import Release, Stage
from sreagent.policy.catalog import Catalog
from sreagent.workspace import Workspace

if TYPE_CHECKING:
    from sreagent.packs.pack import Pack


def authorized(releases: Iterable[Release], scope: Collection[str], catalog: Catalog | None) -> list[Release]:
    """The releases of the applications whose namespaces this incident may read."""
    return [release for release in releases if namespaces_of(release, scope, catalog)]


def namespaces_of(release: Release, scope: Collection[str], catalog: Catalog | None) -> tuple[str, ...]:
    """A pack only claims its namespaces. Where there is a catalog, that has the last word."""
    claimed = (namespace for namespace in scope if namespace in release.namespaces)
    return tuple(name for name in claimed if catalog is None or catalog.owner(name) == release.name)


def choose_releases(releases: Sequence[Release], incident_id: str) -> dict[str, str]:
    """Each pack's digest for this incident: its canary for a share of the incidents, or else production."""
    chosen = {release.name: release.digest for release in releases if release.stage is Stage.PRODUCTION}
    for release in releases:
        lot = int(hashlib.sha256(f"{incident_id} {release.name}".encode()).hexdigest(), 16) % 100
        if release.stage is Stage.CANARY and lot < release.percent:
            chosen[release.name] = release.digest
    return chosen


def open_pack(workspace: Workspace, digest: str) -> "Pack":
    """Raises UsageError if the release is withdrawn, or is no longer what was installed."""
    from sreagent.packs.pack import open_installed

    release = workspace.releases.get(digest)
    if (why := workspace.releases.why_withdrawn(digest)) or release is None:
        raise UsageError(why)
    return open_installed(workspace.releases.folder(release.name, digest), release.seal)
