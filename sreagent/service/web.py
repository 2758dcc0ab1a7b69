"""The server's routes."""

import asyncio
from collections.abc import Awaitable, Callable

from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from sreagent.contracts.errors import SreagentError
from sreagent.contracts.text import one_line
from sreagent.harness.workspace import Workspace
from sreagent.policy.redaction import redact_text
from sreagent.service import metrics

Door = Callable[[Request], Awaitable[Response]]


def build_app(workspace: Workspace, alerts: Door, people: Door) -> Starlette:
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


def _counted(name: str, door: Door) -> Door:
    async def answer(request: Request) -> Response:
        status = 500
        try:
            response = await door(request)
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
