"""`POST /v1/CALL`: what laptops call. The cluster says who each caller is, on every request."""

import asyncio
import hashlib
from collections import OrderedDict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import msgspec
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from sreagent.config import Config
from sreagent.contracts.errors import SreagentError
from sreagent.contracts.operation import Person
from sreagent.policy.redaction import redact_text
from sreagent.server.access import authenticate
from sreagent.server.api import Api
from sreagent.server.housekeeping import log_error
from sreagent.server.limits import RateLimit, address_of, bearer_of, body_of, too_fast
from sreagent.server.protocol import ApiRequest, ApiResponse
from sreagent.workspace import Workspace

MAX_ASK_BYTES = 64 * 2**10
_TOKENS_REMEMBERED = 10_000

Call = Callable[[Api, ApiRequest], object]
CALLS: dict[str, Call] = {
    name: getattr(Api, name)
    for name in (
        *("incidents", "show", "objections", "confirm", "resume", "row", "recovery", "note", "close"),
        *("operations", "pick", "propose", "preview", "approve", "verify", "reject", "stop", "takeover"),
    )
}


class ApiEndpoint:
    def __init__(self, home: Path, config: Config) -> None:
        self._home = home
        self._config = config
        # Digests of tokens that once passed. That grants nothing but the regulars' allowance and threads.
        self._regulars: OrderedDict[bytes, None] = OrderedDict()
        self._stranger_allowance = RateLimit(per_second=1, burst=20)
        self._retry_allowance = RateLimit(per_second=0.1, burst=5)
        self._regular_allowance = RateLimit(per_second=5, burst=100)
        self._stranger_threads = ThreadPoolExecutor(4, "stranger")
        self._threads = ThreadPoolExecutor(32, "person")

    async def call(self, request: Request) -> Response:
        person = await self._caller(request)
        call = CALLS.get(request.path_params["call"])
        if call is None:
            raise HTTPException(400, "it does not know this call; run the same version of sreagent on both")
        try:
            ask = msgspec.json.decode(await body_of(request, MAX_ASK_BYTES), type=ApiRequest)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise HTTPException(400, str(error)) from None
        answer = await asyncio.wrap_future(self._threads.submit(self._answer, call, person, ask))
        return Response(answer, media_type="application/json")

    async def _caller(self, request: Request) -> Person:
        unknown = HTTPException(401, "the cluster does not know this token", {"WWW-Authenticate": "Bearer"})
        if not (token := bearer_of(request)):
            raise unknown
        mark, address = hashlib.sha256(token.encode()).digest(), address_of(request)
        regular = mark in self._regulars
        if regular:
            admitted = self._regular_allowance.take(mark.hex())
        else:
            # One script that loops on an expired token must not keep out its neighbours' first requests.
            admitted = self._retry_allowance.take(mark.hex()) and self._stranger_allowance.take(address)
        if not admitted:
            raise too_fast()
        threads = self._threads if regular else self._stranger_threads
        try:
            person = await asyncio.wrap_future(threads.submit(authenticate, self._config, token))
        except SreagentError as error:
            log_error("reviewing a token", error)
            raise HTTPException(503, "it cannot have tokens reviewed; its log says why") from None
        self._regulars.pop(mark, None)
        if person is None:
            raise unknown
        if not regular:
            self._stranger_allowance.take(address, -1)
        self._regulars[mark] = None
        if len(self._regulars) > _TOKENS_REMEMBERED:
            self._regulars.popitem(last=False)
        return person

    def _answer(self, call: Call, person: Person, ask: ApiRequest) -> bytes:
        """The config is read again, so that a freeze or a policy holds from the moment it is saved."""
        try:
            workspace = Workspace.open(self._home)
            with closing(workspace.db):
                return msgspec.json.encode(ApiResponse(call(Api(workspace, person), ask)))
        except SreagentError as error:
            return msgspec.json.encode(ApiResponse(None, redact_text(str(error)), error.exit_status))
        except Exception as error:
            log_error(call.__name__, error)
            return msgspec.json.encode(ApiResponse(None, "the server failed; its log says why", 1))
