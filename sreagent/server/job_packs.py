"""Packs travel with a job and their track record travels back, so only the server stages them."""

import zlib
from functools import lru_cache
from pathlib import Path

from sreagent.contracts.errors import UsageError
from sreagent.harness.runner import running
from sreagent.packs.files import FileLimits, read_files, write_files
from sreagent.packs.track_record import switch_off_if_due
from sreagent.server.jobs import Findings, Job, JobPack
from sreagent.workspace import Workspace

# Compressed. The rest of what Temporal carries is for the alerts.
MAX_JOB_PACK_BYTES = 1_000_000


def packs_for_job(workspace: Workspace) -> tuple[tuple[JobPack, ...], tuple[str, ...]]:
    """The releases in service, and a notice for each that has to stay behind."""
    releases, going, notices = workspace.releases, [], []
    room = MAX_JOB_PACK_BYTES
    for release in releases.serving():
        try:
            files, size = _contents(releases.folder(release.name, release.digest))
        except UsageError:
            # It is then the same gap that it is in a terminal.
            files, size = {}, 0
        if workspace.config.service.temporal and size > room:
            notices.append(f"Pack {release} was not used: the packs are too large to hand to a worker.")
        else:
            going.append(JobPack(release, files))
            room -= size
    return tuple(going), tuple(notices)


def install_packs(workspace: Workspace, job: Job) -> None:
    for shipped in job.packs:
        release = shipped.release
        # Whoever can write to the queue must not choose where a file lands.
        if not all(
            FileLimits().admits(path, 0, regular=True)
            for path in (release.name, release.digest[:16], *shipped.files)
        ):
            raise UsageError(f"pack {release} names a file that no pack may hold")
        write_files(shipped.files, workspace.releases.folder(release.name, release.digest))
        workspace.releases.move(release, release.stage, release.note)


def record_pack_runs(workspace: Workspace, incident_id: str, findings: Findings) -> None:
    if findings.pack_runs:
        with running(workspace, incident_id, lambda _: None) as run:
            for done in findings.pack_runs:
                if done.incident == incident_id and workspace.releases.get(done.digest):
                    workspace.releases.record(done)
                    switch_off_if_due(run, done.digest)


@lru_cache(256)
def _contents(folder: Path) -> tuple[dict[str, str], int]:
    """A release's folder is named by its digest, and never changes."""
    files = read_files(folder, evals=False)
    return files, len(zlib.compress("".join([*files, *files.values()]).encode()))
