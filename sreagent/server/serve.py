"""`sreagent serve`: puts the parts together, and refuses a set-up that would expose a token."""

import asyncio
import ipaddress
import os
import socket
import ssl
from dataclasses import dataclass
from pathlib import Path

import uvicorn

from sreagent.contracts.errors import SreagentError, UsageError, require_extra
from sreagent.server import WEBHOOK_TOKEN
from sreagent.server.api_endpoint import ApiEndpoint
from sreagent.server.connections import NEXT_REQUEST_SECONDS, ListeningSocket
from sreagent.server.dispatch import RETRY_SECONDS, Dispatcher
from sreagent.server.housekeeping import enforce_retention, forever, log
from sreagent.server.patrols import keep_patrolling
from sreagent.server.pool import LocalPool, Pool
from sreagent.server.routes import Webhook, build_app
from sreagent.store.locks import alone
from sreagent.workspace import Workspace, open_workspace

SLACK_BACKOFF_SECONDS = 15


@dataclass(frozen=True)
class Listening:
    address: str
    port: int
    certificate: Path | None = None
    key: Path | None = None


async def serve(home: Path, listening: Listening) -> None:
    token = os.environ.get(WEBHOOK_TOKEN, "").strip()
    if not token:
        raise UsageError(
            f"set {WEBHOOK_TOKEN} to the secret that Alertmanager will send (openssl rand -hex 32)"
        )
    _check_tls(listening)
    workspace = open_workspace(home)
    pool = _pool(workspace)
    refusal = f"another sreagent serve is using {home}"
    with alone(home / ".serve.lock", refusal), _bound(listening) as listener:
        await _run(workspace, pool, token, listening, listener)


async def _run(
    workspace: Workspace, pool: Pool, token: str, listening: Listening, listener: ListeningSocket
) -> None:
    dispatcher = Dispatcher(workspace, pool)
    webhook = Webhook(Workspace.open(workspace.home), token, dispatcher.wake)
    app = build_app(workspace, webhook.post, ApiEndpoint(workspace.home, workspace.config).call)
    settings = uvicorn.Config(
        listener.watching(app),
        ssl_certfile=listening.certificate,
        ssl_keyfile=listening.key,
        lifespan="off",
        ws="none",
        log_config=None,
        access_log=False,
        server_header=False,
        # A caller must not choose the address whose allowance it uses.
        proxy_headers=False,
        # The default of 5 s is also that of many clients, whose next request would cross the close.
        timeout_keep_alive=NEXT_REQUEST_SECONDS,
        timeout_graceful_shutdown=10,
    )
    chores = [
        asyncio.create_task(forever("dispatching", dispatcher.tick, pause=0.02, backoff=RETRY_SECONDS)),
        asyncio.create_task(forever("posting", dispatcher.post_replies, 1, SLACK_BACKOFF_SECONDS)),
        asyncio.create_task(forever("looking for late triages", dispatcher.declare_late, 1, RETRY_SECONDS)),
        asyncio.create_task(forever("dropping idle connections", listener.drop_idle, 1, 1)),
        asyncio.create_task(forever("answering workers", pool.answer_workers, 0, RETRY_SECONDS)),
        asyncio.create_task(enforce_retention(workspace.home)),
    ]
    if workspace.config.service.patrol_minutes:
        chores.append(asyncio.create_task(keep_patrolling(workspace, pool)))
    host, port = listener.getsockname()[:2]
    scheme = "https" if listening.certificate else "http"
    log.info("listening on %s://%s:%d/alerts", scheme, f"[{host}]" if ":" in host else host, port)
    try:
        await uvicorn.Server(settings).serve([listener])
    finally:
        for chore in chores:
            chore.cancel()


def _pool(workspace: Workspace) -> Pool:
    if workspace.config.service.temporal is None:
        return LocalPool(workspace.home, workspace.config.service.triages)
    require_extra("temporal", "temporalio", "`service.temporal`")
    from sreagent.server.sync_server import SyncServer
    from sreagent.server.temporal import TemporalPool

    # With a connection to the store of its own, so that a long write does not hold up a revocation.
    syncs = SyncServer(Workspace.open(workspace.home))
    log.info("signing as %s, the workers' service.server_key", syncs.signer.public)
    return TemporalPool(workspace.config, syncs)


def _check_tls(listening: Listening) -> None:
    try:
        loopback = ipaddress.ip_address(listening.address).is_loopback
    except ValueError:
        raise UsageError(f"--listen takes an IP address, not {listening.address!r}") from None
    if listening.certificate is None:
        if listening.key or not loopback:
            raise UsageError(
                "--tls-key needs --tls-cert"
                if listening.key
                else "beyond loopback, tokens must not travel in the clear; pass --tls-cert and --tls-key"
            )
        return
    try:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(listening.certificate, listening.key, password="")
    except OSError as error:
        cause = "not unencrypted PEM, or not a pair" if isinstance(error, ssl.SSLError) else error.strerror
        raise UsageError(f"cannot load --tls-cert and --tls-key: {cause}") from None


def _bound(listening: Listening) -> ListeningSocket:
    family = socket.AF_INET6 if ":" in listening.address else socket.AF_INET
    try:
        listener = socket.create_server((listening.address, listening.port), family=family, backlog=2048)
    except OSError as error:
        where = f"{listening.address} port {listening.port}"
        raise SreagentError(f"cannot listen on {where}: {os.strerror(error.errno or 0)}") from None
    # Accepted connections inherit it. Without it, each answer on a kept connection waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return ListeningSocket(listener)
