"""A worker's side of a sync: it hands over its audit records, and takes only what the server has signed."""

import asyncio
import secrets
import socket
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NoReturn

import msgspec

from sreagent.contracts.errors import Refused, SreagentError
from sreagent.paths import write_private
from sreagent.server.housekeeping import log
from sreagent.server.jobs import Job, unpack_job
from sreagent.server.signing import WORKER_KEY, Purpose, Signer, verified
from sreagent.server.sync_messages import Answer, Report, opened
from sreagent.server.worker_policy import POLICY_SECONDS, HeldPolicy
from sreagent.store.audit import AuditLog, digest

SYNC_SECONDS = 5.0
# With no job, only audit records can be waiting: each job begins with a sync of its own.
IDLE_SYNC_SECONDS = 60.0
TRUSTED_KEY = "server.pub"
# Temporal warns of a payload above 512 KB.
_BATCH_BYTES = 400_000

Exchange = Callable[[bytes], Awaitable[bytes]]


class SyncWorker:
    def __init__(self, home: Path, held: HeldPolicy, exchange: Exchange, server_key: str = "") -> None:
        self._home, self._held, self._exchange = home, held, exchange
        self._audit = AuditLog(home)
        self._configured_key = server_key
        # None until the server has said what it has.
        self._collected: str | None = None
        self._syncing = asyncio.Lock()
        self._woken = asyncio.Event()
        self._waiting: list[asyncio.Event] = []
        self._jobs = 0

    async def sync(self) -> bool:
        """One exchange. Returns whether more records may be waiting."""
        async with self._syncing:
            waiting, before = list(self._waiting), self._collected
            report = await asyncio.to_thread(self._report)
            asked_at = self._held.clock()
            answer, key = opened(Purpose.POLICY, await self._exchange(report), Answer)
            if answer.to != digest(report):
                raise Refused("the policy answers another request")
            if self._held.clock() - asked_at > POLICY_SECONDS:
                raise Refused("the policy had expired when it arrived")
            self._require_trusted(key)
            self._held.renew(answer.policy, asked_at)
            self._collected = answer.collected
        if answer.policy.fault:
            raise SreagentError(f"on the server, {answer.policy.fault}")
        for event in waiting:
            event.set()
        return answer.collected != before and (before is None or len(report) > _BATCH_BYTES)

    async def flush(self) -> None:
        while await self.sync():
            pass

    async def keep_syncing(self) -> NoReturn:
        """A failure is logged once, however long it lasts."""
        failure = ""
        while True:
            self._woken.clear()
            try:
                await self.flush()
                if failure:
                    log.info("the server's policy is up to date again")
                failure = ""
            except Exception as error:
                if failure != (failure := str(error) or type(error).__name__):
                    log.warning("no policy from the server, so no new job starts: %s", failure)
            pause = SYNC_SECONDS if self._jobs or self._waiting or failure else IDLE_SYNC_SECONDS
            with suppress(TimeoutError):
                await asyncio.wait_for(self._woken.wait(), pause)

    @contextmanager
    def busy(self) -> Iterator[None]:
        """Syncs often while a job runs, and once more as it ends."""
        self._jobs += 1
        try:
            yield
        finally:
            self._jobs -= 1
            self._woken.set()

    async def fresh_policy(self) -> None:
        """Waits, however long it takes, for one that was signed after this call."""
        self._waiting.append(arrived := asyncio.Event())
        self._woken.set()
        try:
            await arrived.wait()
        finally:
            self._waiting.remove(arrived)

    def job_from(self, signed: bytes) -> Job:
        """A job brings packs and grants, so it needs the server's signature as the policy does."""
        packed, key = verified(Purpose.JOB, signed)
        if key != self._trusted_key:
            raise Refused("the job is signed by a key that this worker does not trust")
        return unpack_job(packed)

    @property
    def _trusted_key(self) -> str:
        kept = self._home / TRUSTED_KEY
        return self._configured_key or (kept.read_text().strip() if kept.exists() else "")

    def _require_trusted(self, key: str) -> None:
        if not self._trusted_key:
            write_private(self._home / TRUSTED_KEY, key)
            log.warning("trusting the first server that answered; to be sure of it, set service.server_key")
        elif key != self._trusted_key:
            raise Refused(
                "the policy is signed by a key that this worker does not trust; "
                "if the server has a new one, copy it from the server's log to service.server_key"
            )

    def _report(self) -> bytes:
        after = self._collected
        records = [] if after is None else self._audit.records_after(after, _BATCH_BYTES)
        if records is None:
            # The old chain cannot go on. Under a new key the whole log is sent, with this fault in it.
            fault = "its log has lost records, or was rewritten or copied from another worker"
            self._audit.append("audit.restarted", after=after or "", fault=fault)
            (self._home / WORKER_KEY).unlink(missing_ok=True)
            self._collected = None
            log.warning("the audit log no longer holds what the server collected; sending all of it")
        lines = tuple(record.line() for record in records or ())
        report = Report(socket.gethostname(), secrets.token_hex(16), after or "", lines)
        return Signer(self._home / WORKER_KEY).sign(Purpose.REPORT, msgspec.msgpack.encode(report))
