"""The server's routes."""

import asyncio
import hmac
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor

from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from sreagent.contracts.errors import SreagentError, UsageError
from sreagent.contracts.text import one_line
from sreagent.policy.redaction import redact_text
from sreagent.server import WEBHOOK_TOKEN, metrics
from sreagent.server.housekeeping import log, log_error
from sreagent.server.inbox import receive
from sreagent.server.limits import RateLimit, address_of, bearer_of, body_of, too_fast
from sreagent.sources.intake import MAX_PAGE_BYTES
from sreagent.workspace import Workspace

Handler = Callable[[Request], Awaitable[Response]]
# Alertmanager sends again after a 5xx and gives a notification up after any 4xx, 429 included.
TRY_AGAIN = 503
# Notifications that may wait for the disk. Each may hold 4 MiB, but only as it gets its turn.
MAX_WAITING = 2000
_READ_AT_ONCE = 32


def build_app(workspace: Workspace, alerts: Handler, people: Handler) -> Starlette:
    async def health(_: Request) -> Response:
        """Whether alerts can be stored. A dead cluster, Temporal or Slack is no reason to restart."""
        try:
            await asyncio.to_thread(workspace.db.query, "select 1 from alert_groups limit 1")
        except SreagentError:
            raise HTTPException(503, "the store cannot be read") from None
        return JSONResponse({"status": "ok"})

    async def scrape(_: Request) -> Response:
        return Response(generate_latest(), media_type=CONTENT_TYPE_LATEST)

    routes = [
        Route("/alerts", _counted("alerts", alerts), methods=["POST"]),
        Route("/v1/{call}", _counted("people", people), methods=["POST"]),
        Route("/healthz", health),
        Route("/metrics", scrape),
    ]
    app = Starlette(routes=routes, exception_handlers={HTTPException: _refusal})
    # Alertmanager would take a redirect's answer for delivery.
    app.router.redirect_slashes = False
    return app


def _counted(name: str, handler: Handler) -> Handler:
    async def answer(request: Request) -> Response:
        status = 500
        try:
            response = await handler(request)
            status = response.status_code
            return response
        except HTTPException as refusal:
            status = refusal.status_code
            raise
        finally:
            metrics.REQUESTS.labels(name, status).inc()

    return answer


async def _refusal(_: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    return JSONResponse({"error": one_line(redact_text(error.detail), 600)}, error.status_code, error.headers)


class Webhook:
    def __init__(self, workspace: Workspace, token: str, stored: Callable[[], None]) -> None:
        # Elsewhere a commit survives a crash. Here it must survive a power cut too.
        workspace.db.query("pragma synchronous = full")
        self._workspace = workspace
        self._token = token.encode()
        self._stored = stored
        self._strangers = RateLimit(per_second=1, burst=30)
        self._senders = RateLimit(per_second=500, burst=10_000)
        self._waiting = 0
        self._turn = asyncio.Semaphore(_READ_AT_ONCE)
        # Its own thread, so that nothing else that the server does can hold an alert up.
        self._writer = ThreadPoolExecutor(1, "webhook")

    async def post(self, request: Request) -> Response:
        self._admit(request)
        self._waiting += 1
        try:
            async with self._turn:
                body = await body_of(request, MAX_PAGE_BYTES)
                traceparent = request.headers.get("traceparent", "")
                storing = self._writer.submit(receive, self._workspace, body, traceparent)
                receipts = await asyncio.wrap_future(storing)
        except UsageError as error:
            log.warning("a webhook from %s was refused: %s", address_of(request), error)
            raise HTTPException(400, str(error).removeprefix("webhook.json: ")) from None
        except HTTPException:
            raise
        except Exception as error:
            log_error("storing a webhook", error)
            raise HTTPException(TRY_AGAIN, "the alerts were not stored; send them again") from None
        finally:
            self._waiting -= 1
        for receipt in receipts:
            metrics.ALERTS.inc(receipt.alerts)
            if receipt.opened:
                metrics.INCIDENTS.inc()
                log.info("%s opened", receipt.incident)
                self._stored()
        return JSONResponse({"incidents": [receipt.incident for receipt in receipts]})

    def _admit(self, request: Request) -> None:
        # Starlette reads a header as Latin-1, so this gives back the bytes that were sent.
        if not hmac.compare_digest(bearer_of(request).encode("latin-1"), self._token):
            if not self._strangers.take(address_of(request)):
                raise too_fast()
            challenge = {"WWW-Authenticate": "Bearer"}
            raise HTTPException(401, f"send the server's {WEBHOOK_TOKEN} as a bearer token", challenge)
        if self._waiting >= MAX_WAITING or not self._senders.take(address_of(request)):
            raise too_fast(TRY_AGAIN)
