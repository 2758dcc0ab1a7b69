"""`POST /alerts`. An answer of 200 means that the alerts are on disk."""

import asyncio
import hmac
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from sreagent.contracts.errors import UsageError
from sreagent.desk.team.inbox import receive
from sreagent.harness.workspace import Workspace
from sreagent.service import WEBHOOK_TOKEN, metrics
from sreagent.service.chores import complain, log
from sreagent.service.limits import Allowance, address_of, bearer_of, body_of, too_fast
from sreagent.sources.intake import MAX_PAGE_BYTES

# Alertmanager sends again after a 5xx and gives a notification up after any 4xx, 429 included.
TRY_AGAIN = 503
# Notifications that may wait for the disk. Each may hold 4 MiB, but only as it gets its turn.
MAX_WAITING = 2000
_READ_AT_ONCE = 32


class Webhook:
    def __init__(self, workspace: Workspace, token: str, stored: Callable[[], None]) -> None:
        # Elsewhere a commit survives a crash. Here it must survive a power cut too.
        workspace.db.query("pragma synchronous = full")
        self._workspace = workspace
        self._token = token.encode()
        self._stored = stored
        self._strangers = Allowance(per_second=1, burst=30)
        self._senders = Allowance(per_second=500, burst=10_000)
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
                receipts = await asyncio.wrap_future(self._writer.submit(receive, self._workspace, body))
        except UsageError as error:
            log.warning("a webhook from %s was refused: %s", address_of(request), error)
            raise HTTPException(400, str(error).removeprefix("webhook.json: ")) from None
        except HTTPException:
            raise
        except Exception as error:
            complain("storing a webhook", error)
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
