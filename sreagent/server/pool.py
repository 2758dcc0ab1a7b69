"""Where jobs run. Without Temporal, each has a process of its own on this machine."""

import asyncio
import os
import shutil
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Protocol

import msgspec

from sreagent.config import load_config
from sreagent.contracts.errors import SreagentError
from sreagent.contracts.session import Cell
from sreagent.contracts.text import one_line
from sreagent.paths import private_folder
from sreagent.policy.redaction import redact_text
from sreagent.server import WEBHOOK_TOKEN
from sreagent.server.jobs import Findings, Job, pack, unpack_findings
from sreagent.sources.workers import WorkerDied, WorkerPool

# Beyond the triage's own limit, which it keeps by itself unless it hangs.
GRACE_SECONDS = 120
PATROL_SECONDS = 6 * 3600
_LEFTOVER_SECONDS = 2 * 86_400


def remove_leftovers(home: Path) -> None:
    """What jobs left when their server or worker was killed."""
    for folder in home.glob("scratch/*"):
        with suppress(FileNotFoundError):
            if time.time() - folder.stat().st_mtime > _LEFTOVER_SECONDS:
                shutil.rmtree(folder, ignore_errors=True)


class Pool(Protocol):
    @property
    def room(self) -> int:
        """How many jobs of one cell may be out at once."""

    async def run(self, job: Job) -> Findings:
        """Raises SreagentError if the pool cannot be reached; the job is then offered again."""

    async def stop(self, job: Job) -> None:
        """Ends a job for good. One whose `run` is merely cancelled may go on, for the next server."""

    async def answer_workers(self) -> None:
        """Gives them the policy and takes their audit records, until it is cancelled or fails."""


class LocalPool:
    def __init__(self, home: Path, room: int, held_policy: Path | None = None) -> None:
        self.home, self.room = home, room
        environment = {name: value for name, value in os.environ.items() if name != WEBHOOK_TOKEN}
        arguments = map(str, filter(None, (home, held_policy)))
        self._workers = WorkerPool("sreagent.server.job_runner", *arguments, environment=environment)
        self._threads = ThreadPoolExecutor(room * len(Cell), "job")

    async def run_packed(self, job: Job, limit: int = sys.maxsize) -> bytes:
        """Packed findings of at most `limit` bytes. Cancelling it ends the process."""
        with tempfile.TemporaryDirectory(dir=private_folder(self.home / "scratch")) as scratch:
            try:
                seconds = (
                    load_config(self.home).limits.seconds + GRACE_SECONDS if job.incident else PATROL_SECONDS
                )
                request = msgspec.msgpack.encode((scratch, limit, pack(job)))
                with self._workers.worker() as worker:
                    return await asyncio.wrap_future(self._threads.submit(worker.ask, request, seconds))
            except TimeoutError:
                error = f"it had not ended after {seconds:g} s"
            except WorkerDied as last_words:
                error = f"its process ended: {last_words}"
            except SreagentError as failure:
                error = str(failure)
            return pack(Findings(error=one_line(redact_text(error), 600)))

    async def run(self, job: Job) -> Findings:
        return unpack_findings(await self.run_packed(job))

    async def stop(self, job: Job) -> None:
        """Cancelling `run` has ended it."""

    async def answer_workers(self) -> None:
        """None asks: these jobs share the server's policy file and audit log."""
        await asyncio.Event().wait()
