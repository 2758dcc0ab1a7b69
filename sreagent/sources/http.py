"""The one HTTP client of all sources: bounded in time and size, and never following a redirect."""

import re
import threading
import time
from collections.abc import Mapping
from concurrent.futures import Future
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import urlsplit

import httpx2
import msgspec

from sreagent.config import LOOPBACK, Endpoint
from sreagent.contracts.reading import Completeness
from sreagent.contracts.record import record
from sreagent.sources.credentials import Credentials, tls_context
from sreagent.sources.errors import Breaker, NotFound, SourceError

if TYPE_CHECKING:
    from sreagent.sources.api_server import ApiServer

T = TypeVar("T")

MAX_BODY_BYTES = 32 * 2**20
MAX_ATTEMPTS = 4

# In place of a status, when the connection ended before the answer did.
_HUNG_UP = 0
_TLS_FIXES = {
    "CERTIFICATE_VERIFY_FAILED": "name its CA in ca_file",
    "CERTIFICATE_REQUIRED": "it wants a client certificate in cert_file and key_file",
    "WRONG_VERSION_NUMBER": "it speaks http, not https",
}


@record
class _Answer:
    status: int
    headers: Mapping[str, str]
    body: bytes


class Http:
    """`name` is the source as a person knows it. Every failure is a SourceError that starts with it.

    `api` is the way to an endpoint that names a Service.
    """

    def __init__(
        self, name: str, endpoint: Endpoint, pass_env: tuple[str, ...] = (), api: "ApiServer | None" = None
    ) -> None:
        self.name = name
        self.timeout = endpoint.timeout_seconds
        self._endpoint = endpoint
        self._api = api if endpoint.service else None
        self._url, self._socket = endpoint.url.rstrip("/"), ""
        self._address = urlsplit(endpoint.url)
        self._place = endpoint.service or self._address.netloc
        self._credentials = Credentials(endpoint, pass_env)
        self._breaker = Breaker()
        self._connecting = threading.Lock()
        self._client: httpx2.Client | None = None
        self._answered_last = False

    @property
    def may_post(self) -> bool:
        return self._api is None

    def get(self, path: str, into: type[T], query: Mapping[str, Any] | None = None) -> T:
        return self.request("GET", path, into, params=query)

    def request(self, method: str, path: str, into: type[T], **content: Any) -> T:
        """Repeated after 401 or 429, which promise that nothing was done, and a GET once after a hiccup."""
        end = time.monotonic() + self.timeout
        refused, second_chance = None, method == "GET"
        for _ in range(MAX_ATTEMPTS):
            client, authorization = self._connect(refused)
            if authorization == refused:
                break
            request = self._build(client, authorization, method, path, content)
            answer = self._within(end, client, request)
            if second_chance and _is_hiccup(answer):
                second_chance = False
            elif answer.status == 401 and refused is None:
                refused = authorization
            elif answer.status == 429 and time.monotonic() + _retry_after(answer) < end - self.timeout / 4:
                time.sleep(_retry_after(answer))
            else:
                break
        return self._decode(answer, into)

    def _connect(self, refused: str | None) -> tuple[httpx2.Client, str]:
        with self._connecting:
            self._breaker.check()
            if self._api:
                return self._through(self._api), ""
            try:
                self._client = self._client or httpx2.Client(
                    # Loading the system's certificates is slow, and plain HTTP has no use for them.
                    verify=self._address.scheme == "https" and tls_context(self._endpoint),
                    trust_env=self._address.hostname not in LOOPBACK,
                    timeout=self.timeout + 1,
                    follow_redirects=False,
                )
                return self._client, self._credentials.authorization(refused)
            except (SourceError, ImportError, ValueError, OSError) as error:
                # All but SourceError come from the proxy and certificate variables.
                raise self._breaker.trip(self._error(f"is not usable: {error}")) from None

    def _through(self, api: "ApiServer") -> httpx2.Client:
        """After an outage, another kubectl listens on another socket."""
        socket = api.connect().socket_path
        if self._client is None or socket != self._socket:
            namespace, service, *path = self._endpoint.service.split("/")
            self._url = api.url(
                "/".join(["/api/v1/namespaces", namespace, "services", service, "proxy", *path])
            )
            transport = httpx2.HTTPTransport(uds=socket, verify=False)
            self._client = httpx2.Client(transport=transport, trust_env=False, timeout=self.timeout + 1)
            self._socket = socket
        return self._client

    def _build(
        self, client: httpx2.Client, authorization: str, method: str, path: str, content: dict[str, Any]
    ) -> httpx2.Request:
        headers = {"User-Agent": "sreagent", **self._endpoint.headers}
        headers |= {"Authorization": authorization} if authorization else {}
        try:
            return client.build_request(method, self._url + path, headers=headers, **content)
        except (httpx2.InvalidURL, UnicodeError) as error:
            raise self._error(f"cannot be asked this: {error}") from None

    def _within(self, end: float, client: httpx2.Client, request: httpx2.Request) -> _Answer:
        """The client's own time-outs cover neither a name lookup nor a server that drips its answer."""
        outcome: Future[_Answer] = Future()

        def fetch() -> None:
            try:
                outcome.set_result(self._send(end, client, request))
            except Exception as error:
                outcome.set_exception(error)

        threading.Thread(target=fetch, daemon=True).start()
        try:
            answer = outcome.result(max(end - time.monotonic(), 0))
        except (TimeoutError, httpx2.TimeoutException):
            failure = self._error(f"gave no answer within {self.timeout:g} s", Completeness.TIMEOUT)
            # A server that has just answered may have met one heavy query, so it gets one more chance.
            spared, self._answered_last = self._answered_last, False
            raise failure if spared else self._breaker.trip(failure) from None
        except (httpx2.HTTPError, OSError) as error:
            hint = next((f"; {fix}" for sign, fix in _TLS_FIXES.items() if sign in str(error)), "")
            if isinstance(error, httpx2.RemoteProtocolError | httpx2.ReadError) and not hint:
                return _Answer(_HUNG_UP, {}, str(error).encode())
            cause = re.sub(r"\[Errno -?\d+\] ", "", str(error))
            failure = self._error(f"at {self._place} is unreachable: {cause}{hint}")
            raise self._breaker.trip(failure) if isinstance(error, httpx2.ConnectError) else failure from None
        self._answered_last = True
        return answer

    def _send(self, end: float, client: httpx2.Client, request: httpx2.Request) -> _Answer:
        response = client.send(request, stream=True)
        body = bytearray()
        try:
            for chunk in response.iter_bytes():
                body += chunk
                if len(body) > MAX_BODY_BYTES:
                    raise self._error(f"sent more than {MAX_BODY_BYTES >> 20} MiB; narrow the query")
                if time.monotonic() > end:
                    raise TimeoutError
        finally:
            response.close()
        return _Answer(response.status_code, response.headers, bytes(body))

    def _decode(self, answer: _Answer, into: type[T]) -> T:
        if answer.status != 200:
            raise self._refusal(answer)
        try:
            return msgspec.json.decode(answer.body.decode(errors="replace"), type=into)
        except msgspec.DecodeError:
            # Some proxies pass an error on with status 200.
            said = _detail(answer.body) if answer.body.startswith(b"{") else ""
            what = f"says: {said}" if said else "did not answer in the form of its API; check its url"
            raise self._error(what) from None

    def _refusal(self, answer: _Answer) -> SourceError:
        status, detail = answer.status, _detail(answer.body)
        if status == _HUNG_UP:
            return self._error(f"at {self._place} hung up: {detail}")
        if 300 <= status < 400:
            host = urlsplit(answer.headers.get("location", "")).hostname or "another path"
            return self._error(f"redirects to {host}; check its url, or give it credentials")
        if self._api and status == 403 and "services/proxy" in detail:
            namespace = self._place.partition("/")[0]
            needs = f"cannot be reached: this login may not get services/proxy in {namespace}"
            return self._breaker.trip(self._error(needs, Completeness.FORBIDDEN))
        if self._api and status == 404 and detail.startswith("services "):
            return self._error(f"cannot be reached: the cluster has no Service {self._place}")
        if status in (401, 403):
            return self._error(f"refused the credentials ({status}) {detail}", Completeness.FORBIDDEN)
        if status == 429:
            wait = f"is rate limiting; try again in {_retry_after(answer):g} s {detail}"
            return self._breaker.trip(self._error(wait))
        if status == 404:
            return NotFound(str(self._error("has no such API (404); check its url")))
        return self._error(
            f"answered {status} {detail}", Completeness.TIMEOUT if _gave_up(answer) else Completeness.FAILED
        )

    def _error(self, what: str, completeness: Completeness = Completeness.FAILED) -> SourceError:
        return SourceError(self._credentials.scrub(f"{self.name} {what}"), completeness)


def _gave_up(answer: _Answer) -> bool:
    return answer.status == 504 or b"timed out" in answer.body or b"deadline exceeded" in answer.body


def _is_hiccup(answer: _Answer) -> bool:
    """A proxy has closed an idle connection, or picked a replica that is restarting."""
    return answer.status in (_HUNG_UP, 502, 503) and not _gave_up(answer)


def _retry_after(answer: _Answer) -> float:
    seconds = answer.headers.get("retry-after", "")
    return float(seconds) if seconds.isdecimal() else 1.0


def _detail(body: bytes) -> str:
    """The error as the server put it, unless it is a web page."""
    text = body.decode(errors="replace").strip()
    try:
        data = msgspec.json.decode(text)
    except msgspec.DecodeError:
        return "" if text.startswith("<") else text
    return str(data.get("error") or data.get("message") or "" if isinstance(data, dict) else data)
