"""`sreagent worker`: takes one cell's jobs from Temporal, with the credentials of the machine it is on."""

import asyncio
import logging
import signal
import tempfile
from collections.abc import Callable, Coroutine
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from typing import Any, TypeVar

from temporalio import activity
from temporalio.worker import Worker

from sreagent.config import Config, load_config
from sreagent.contracts.errors import Refused, SreagentError
from sreagent.contracts.session import Cell
from sreagent.paths import private_folder
from sreagent.server.housekeeping import enforce_retention, log
from sreagent.server.jobs import Findings, Job, pack
from sreagent.server.pool import LocalPool
from sreagent.server.sync_worker import SyncWorker
from sreagent.server.temporal import MAX_PAYLOAD_BYTES, Connection, queue_of
from sreagent.server.worker_policy import HeldPolicy
from sreagent.server.workflow import ACTIVITY, JobWorkflow
from sreagent.sources.kubectl import read_kubeconfig
from sreagent.workspace import open_workspace

T = TypeVar("T")

HEARTBEAT = timedelta(seconds=2)
# Together less than the 30 s that Kubernetes gives a pod. What is unfinished then goes to another worker.
DRAIN = timedelta(seconds=20)
LAST_SYNC = timedelta(seconds=5)


async def work(home: Path, cell: Cell) -> None:
    config = load_config(home)
    connection = Connection(config)
    # A worker that could do nothing would take jobs from those that can, and fail them.
    contexts = read_kubeconfig(config.pass_env).contexts
    open_workspace(home).db.close()
    await connection.client()
    told = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, told.set)
    with tempfile.TemporaryDirectory(dir=private_folder(home / "scratch")) as folder:
        held = HeldPolicy(Path(folder, "policy.json"))
        syncs = SyncWorker(home, held, connection.ask_server, config.service.server_key)
        jobs = Jobs(LocalPool(home, config.service.triages, held.path), syncs, held)
        chores = [asyncio.create_task(enforce_retention(home)), asyncio.create_task(syncs.keep_syncing())]
        try:
            if not await _unless(told, syncs.fresh_policy()):
                return
            worker = await _worker(connection, config, cell, jobs.run)
            log.info("taking %s from %s, reading %s", queue_of(cell), connection.address, ", ".join(contexts))
            if polling := await _unless(told, worker.run()):
                cause = polling.exception()
                raise SreagentError(f"Temporal at {connection.address} refuses this worker: {cause}")
            log.info("finishing what has started")
            await worker.shutdown()
            # What does not get through stays in the log here, for the next start.
            with suppress(SreagentError, TimeoutError):
                await asyncio.wait_for(syncs.flush(), LAST_SYNC.total_seconds())
        finally:
            for chore in chores:
                chore.cancel()


async def _unless(told: asyncio.Event, work: Coroutine[Any, Any, None]) -> asyncio.Task[None] | None:
    """The task, if it ends before the worker is told to stop. Otherwise it goes on."""
    task = asyncio.create_task(work)
    await asyncio.wait([task, asyncio.create_task(told.wait())], return_when=asyncio.FIRST_COMPLETED)
    return task if task.done() else None


async def _worker(
    connection: Connection, config: Config, cell: Cell, run: Callable[[bytes], Coroutine[Any, Any, bytes]]
) -> Worker:
    # It would print a traceback for each job that is stopped.
    logging.getLogger("temporalio.activity").setLevel(logging.ERROR)
    return Worker(
        await connection.client(),
        task_queue=queue_of(cell),
        workflows=[JobWorkflow],
        activities=[run],
        max_concurrent_activities=config.service.triages,
        # With nothing cached, no step waits for the worker that took the last one.
        max_cached_workflows=0,
        max_heartbeat_throttle_interval=HEARTBEAT,
        graceful_shutdown_timeout=DRAIN,
    )


class Jobs:
    def __init__(self, pool: LocalPool, syncs: SyncWorker, held: HeldPolicy) -> None:
        self._pool, self._syncs, self._held = pool, syncs, held

    @activity.defn(name=ACTIVITY)
    async def run(self, signed: bytes) -> bytes:
        try:
            job = self._syncs.job_from(signed)
            with self._syncs.busy():
                await _watched(self._syncs.fresh_policy())
                log.info("%s started", job.name)
                findings = await self._run(job)
        except Refused as refusal:
            log.warning("refused a job: %s", refusal)
            return pack(Findings(error=str(refusal)))
        log.info("%s finished", job.name)
        return findings

    async def _run(self, job: Job) -> bytes:
        try:
            return await _watched(
                self._pool.run_packed(job, MAX_PAYLOAD_BYTES), lambda: self._require_packs(job)
            )
        except asyncio.CancelledError:
            log.info("%s stopped", job.name)
            raise

    def _require_packs(self, job: Job) -> None:
        allowed = self._held.read()[0].packs
        for release in (shipped.release for shipped in job.packs if shipped.release.digest not in allowed):
            raise Refused(f"pack {release} was withdrawn")


async def _watched(work: Coroutine[Any, Any, T], check: Callable[[], None] = lambda: None) -> T:
    """Sends heartbeats meanwhile. If `check` raises, or Temporal cancels the job, the work is ended."""
    task = asyncio.create_task(work)
    try:
        while not task.done():
            activity.heartbeat()
            check()
            await asyncio.wait([task], timeout=HEARTBEAT.total_seconds())
        return task.result()
    finally:
        task.cancel()
        await asyncio.wait([task])
