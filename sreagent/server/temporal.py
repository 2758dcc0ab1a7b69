"""The pool of workers behind Temporal, with one task queue for each cell and one for the server."""

import asyncio
import functools
import logging
import uuid
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from urllib.parse import urlsplit

from temporalio import activity
from temporalio.client import Client, WorkflowFailureError
from temporalio.common import WorkflowIDConflictPolicy, WorkflowIDReusePolicy
from temporalio.exceptions import ApplicationError, WorkflowAlreadyStartedError
from temporalio.runtime import LogForwardingConfig, LoggingConfig, Runtime, TelemetryConfig
from temporalio.service import RPCError, TLSConfig
from temporalio.worker import Worker

from sreagent.config import Config, Endpoint
from sreagent.contracts.documents import read_text
from sreagent.contracts.errors import SreagentError, UsageError
from sreagent.contracts.session import Cell
from sreagent.server.housekeeping import log_error
from sreagent.server.jobs import Findings, Job, pack, unpack_findings
from sreagent.server.signing import Purpose
from sreagent.server.sync_server import SyncServer
from sreagent.server.workflow import SYNC_ACTIVITY, SYNC_TIMEOUT, JobWorkflow, SyncWorkflow
from sreagent.sources.credentials import Credentials
from sreagent.sources.logins import is_private_route

# Temporal refuses a payload of 2 MB.
MAX_PAYLOAD_BYTES = 1_800_000
SERVER_QUEUE = "sreagent-server"
_PATIENCE = timedelta(seconds=15)


def queue_of(cell: Cell) -> str:
    return f"sreagent-{cell}"


class Connection:
    """Checks the settings at once, and connects when first needed."""

    def __init__(self, config: Config) -> None:
        endpoint = config.service.temporal
        if endpoint is None:
            raise UsageError(
                "Temporal is not set up; add `service: {temporal: http://127.0.0.1:7233}` to config.yaml"
            )
        address = urlsplit(endpoint.url)
        self.address = address.netloc if address.port else f"{address.netloc}:7233"
        self._namespace = config.service.temporal_namespace
        self._key = Credentials(endpoint, config.pass_env).authorization().removeprefix("Bearer ")
        if self._key and not is_private_route(endpoint.url):
            raise UsageError("service.temporal has a token, so its url must be https")
        self._tls = address.scheme == "https" and _tls(endpoint)
        self._client: Client | None = None
        self._connecting = asyncio.Lock()

    async def client(self) -> Client:
        async with self._connecting:
            try:
                self._client = self._client or await Client.connect(
                    self.address,
                    namespace=self._namespace,
                    api_key=self._key or None,
                    tls=self._tls,
                    runtime=_runtime(),
                )
            except RuntimeError:
                raise SreagentError(f"Temporal at {self.address} is unreachable") from None
            return self._client

    async def ask_server(self, report: bytes) -> bytes:
        client = await self.client()
        try:
            async with asyncio.timeout(_PATIENCE.total_seconds()):
                return await client.execute_workflow(
                    SyncWorkflow.run,
                    report,
                    id=f"sync-{uuid.uuid4()}",
                    task_queue=SERVER_QUEUE,
                    execution_timeout=SYNC_TIMEOUT,
                )
        except WorkflowFailureError:
            raise SreagentError("`sreagent serve` is down, is older than this worker, or failed") from None
        except TimeoutError:
            raise SreagentError(f"Temporal at {self.address} is unreachable") from None
        except RPCError as error:
            raise SreagentError(f"Temporal at {self.address} says: {error.message}") from None


@functools.cache
def _runtime() -> Runtime:
    """Left alone, its native part prints each retry. Our log redacts that, and takes one a minute."""
    forwarding = LogForwardingConfig(logging.getLogger("temporalio"))
    return Runtime(telemetry=TelemetryConfig(LoggingConfig(LoggingConfig.default.filter, forwarding)))


def _tls(endpoint: Endpoint) -> TLSConfig:
    authority, certificate, key = (
        read_text(Path(name).expanduser()).encode() if name else None
        for name in (endpoint.ca_file, endpoint.cert_file, endpoint.key_file or endpoint.cert_file)
    )
    return TLSConfig(server_root_ca_cert=authority, client_cert=certificate, client_private_key=key)


class TemporalPool:
    # Each is one waiting request here. The workers decide how many really run.
    room = 200

    def __init__(self, config: Config, syncs: SyncServer) -> None:
        self._connection, self._syncs = Connection(config), syncs

    async def answer_workers(self) -> None:
        @activity.defn(name=SYNC_ACTIVITY)
        async def answer(report: bytes) -> bytes:
            try:
                return await asyncio.to_thread(self._syncs.answer, report)
            except Exception as error:
                log_error("answering a worker", error)
                # The cause stays here: Temporal would keep it unredacted.
                raise ApplicationError("see the server's log") from None

        logging.getLogger("temporalio.activity").setLevel(logging.ERROR)
        client = await self._connection.client()
        try:
            await Worker(client, task_queue=SERVER_QUEUE, workflows=[SyncWorkflow], activities=[answer]).run()
        except RuntimeError as error:
            raise SreagentError(f"Temporal at {self._connection.address} says: {error}") from None

    async def run(self, job: Job) -> Findings:
        packed = self._syncs.signer.sign(Purpose.JOB, pack(job))
        if len(packed) > MAX_PAYLOAD_BYTES:
            return Findings(error="its alerts are too large to hand to a worker")
        client = await self._connection.client()
        try:
            with suppress(WorkflowAlreadyStartedError):
                await client.start_workflow(
                    JobWorkflow.run,
                    packed,
                    id=job.name,
                    task_queue=queue_of(job.cell),
                    id_conflict_policy=WorkflowIDConflictPolicy.USE_EXISTING,
                    id_reuse_policy=WorkflowIDReusePolicy.REJECT_DUPLICATE,
                    rpc_timeout=_PATIENCE,
                )
            return unpack_findings(await client.get_workflow_handle(job.name, result_type=bytes).result())
        except WorkflowFailureError as error:
            return Findings(error=f"no {job.cell} worker finished it ({error.cause})")
        except RPCError as error:
            raise SreagentError(f"Temporal at {self._connection.address} says: {error.message}") from None

    async def stop(self, job: Job) -> None:
        # It may have ended already. If it cannot be told, its result is never fetched.
        with suppress(RPCError, SreagentError):
            client = await self._connection.client()
            await client.get_workflow_handle(job.name).terminate(rpc_timeout=_PATIENCE)
