"""What the clients of MCP servers and remote agents share: credentials, bounds and one kind of failure."""

import asyncio
import json
import logging
from collections.abc import AsyncIterator, Coroutine
from dataclasses import dataclass
from typing import Any, TypeVar
from urllib.parse import urlsplit

import httpx2

from sreagent.config import LOOPBACK, Endpoint
from sreagent.contracts.reading import Completeness
from sreagent.sources.credentials import Credentials, tls_context
from sreagent.sources.errors import SourceError

T = TypeVar("T")

MAX_BODY_BYTES = 4 * 2**20

# With no handler, the SDKs' tracebacks would reach the terminal with a peer's raw words in them.
for _logger in ("mcp", "a2a", "client"):
    logging.getLogger(_logger).addHandler(logging.NullHandler())


@dataclass(frozen=True)
class Peer(Endpoint):
    """An address as for any source or, for an MCP server, a program to start."""

    timeout_seconds: float = 30
    command: tuple[str, ...] = ()
    # The variables that the program or the token command gets, beside PATH and the like.
    pass_env: tuple[str, ...] = ()


class Link:
    """The credentials are fetched once: when they lapse, the work fails and goes on under no others."""

    def __init__(self, name: str, peer: Peer) -> None:
        self._name = name
        self._peer = peer
        self._credentials = Credentials(peer, peer.pass_env)
        # The SDKs wrap or swallow what a hook raises.
        self._refusal: SourceError | None = None

    def client(self) -> httpx2.AsyncClient:
        address, authorization = urlsplit(self._peer.url), self._credentials.authorization()
        headers = {"User-Agent": "sreagent", **self._peer.headers, "Accept-Encoding": "identity"}
        return httpx2.AsyncClient(
            headers=headers | ({"Authorization": authorization} if authorization else {}),
            verify=address.scheme == "https" and tls_context(self._peer),
            trust_env=address.hostname not in LOOPBACK,
            timeout=self._peer.timeout_seconds + 1,
            follow_redirects=False,
            event_hooks={"request": [self._check_request], "response": [self._check_response]},
        )

    def run(self, work: Coroutine[Any, Any, T], seconds: float) -> T:
        """Raises SourceError, however it fails."""
        self._refusal = None
        try:
            return asyncio.run(asyncio.wait_for(work, seconds))
        except Exception as error:
            cause = _innermost(error)
            if isinstance(cause, SourceError) or self._refusal:
                raise self._refusal or cause from None
            if isinstance(cause, TimeoutError):
                raise self.error(f"gave no answer within {seconds:.3g} s", Completeness.TIMEOUT) from None
            raise self.error(f"cannot be used: {str(cause) or type(cause).__name__}") from cause

    def error(self, what: str, completeness: Completeness = Completeness.FAILED) -> SourceError:
        return SourceError(self.scrub(f"{self._name} {what}"), completeness)

    def scrub(self, text: str) -> str:
        """A peer may echo the token that it was sent."""
        return self._credentials.scrub(text)

    def scrub_data(self, data: Any) -> Any:
        return json.loads(self.scrub(json.dumps(data)))

    def refuse(self, what: str, completeness: Completeness = Completeness.FAILED) -> SourceError:
        self._refusal = self.error(what, completeness)
        return self._refusal

    async def _check_request(self, request: httpx2.Request) -> None:
        """An agent's card names the address for its tasks, and must not steer the token elsewhere."""
        ours, asked = httpx2.URL(self._peer.url), request.url
        if (asked.scheme, asked.host, asked.port) != (ours.scheme, ours.host, ours.port):
            there = f"{asked.scheme}://{asked.netloc.decode()}"
            raise self.refuse(f"points to {there}, which is not its url", Completeness.DENIED)

    async def _check_response(self, response: httpx2.Response) -> None:
        if response.status_code in (401, 403):
            raise self.refuse(f"refused the credentials ({response.status_code})", Completeness.FORBIDDEN)
        if response.headers.get("content-encoding", "identity") != "identity":
            raise self.refuse("compressed its answer although it was asked not to")
        assert isinstance(response.stream, httpx2.AsyncByteStream)
        response.stream = _Bounded(response.stream, self)


@dataclass
class _Bounded(httpx2.AsyncByteStream):
    stream: httpx2.AsyncByteStream
    link: Link

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in self.stream:
            if (size := size + len(chunk)) > MAX_BODY_BYTES:
                raise self.link.refuse(f"sent more than {MAX_BODY_BYTES >> 20} MiB")
            yield chunk

    async def aclose(self) -> None:
        await self.stream.aclose()


def _innermost(error: BaseException) -> BaseException:
    return _innermost(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error
