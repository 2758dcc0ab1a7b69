"""GET requests to an API server, side by side and at a polite rate, repeated after a passing failure."""

import re
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from http.client import HTTPConnection, HTTPException, HTTPResponse
from typing import Any, TypeVar
from urllib.parse import urlencode, urlsplit

import msgspec

from sreagent import __version__
from sreagent.contracts.reading import Completeness
from sreagent.contracts.record import record
from sreagent.sources.errors import Breaker, SourceError
from sreagent.sources.kubectl import TIMEOUT_SECONDS, Kubectl, refusal_in
from sreagent.sources.proxy import KubectlProxy

T = TypeVar("T")

CONNECT_SECONDS = 10.0
PROBE_SECONDS = 3.0
MAX_ANSWER_BYTES = 64 * 2**20
MAX_IN_FLIGHT = 24
REQUESTS_PER_SECOND = 100
BURST_REQUESTS = 300
# The waits before each further attempt. Together they outlast an etcd election.
RETRY_SECONDS = (0.2, 0.8, 2.0)
MAX_RETRY_AFTER_SECONDS = 5

JSON = "application/json"

_CHUNK_BYTES = 2**20
# In place of a status, when kubectl got no answer to pass on.
_UNANSWERED = 0
_PASSING = re.compile(r"etcdserver|leader changed|rpc error|try again", re.IGNORECASE)
_PLUGIN_FAILED = re.compile(r"getting credentials|exec plugin|refresh token|id.token")


class ApiRefusal(SourceError):
    """An answer other than 200."""

    def __init__(self, status: int, message: str, retry_after: float = 0) -> None:
        self.status, self.message, self.retry_after = status, message, retry_after
        completeness = Completeness.FORBIDDEN if status == 403 else Completeness.FAILED
        if status == 401 or (status == _UNANSWERED and _PLUGIN_FAILED.search(message)):
            self.status, message = 401, f"the login failed; log in to the cluster again ({message})"
        elif status == _UNANSWERED:
            message = f"no answer from the API server: {message}"
        elif status == 429:
            message = f"the API server is rate limiting: {message}"
        elif status == 403:
            message = refusal_in(message) or message
        super().__init__(message, completeness)

    @property
    def may_pass(self) -> bool:
        return self.status in (429, 502, 503, 504) or bool(_PASSING.search(self.message))


class AnswerTooLarge(SourceError):
    pass


@record
class _Status:
    message: str


class _RateLimiter:
    """A token bucket that all threads share. After a 429 nobody asks until the server's time is up."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._next = self._paused_until = 0.0

    def wait(self) -> None:
        with self._lock:
            earliest = time.monotonic() - BURST_REQUESTS / REQUESTS_PER_SECOND
            turn = self._next = max(self._next, earliest) + 1 / REQUESTS_PER_SECOND
        while (seconds := max(turn, self._paused_until) - time.monotonic()) > 0:
            time.sleep(seconds)

    def pause(self, seconds: float) -> None:
        with self._lock:
            # The burst is forfeited, so that the waiting threads do not all ask at once.
            self._paused_until = self._next = max(self._paused_until, time.monotonic() + seconds)


class ApiServer:
    """Nothing starts until the first request. Every failure is a SourceError."""

    def __init__(self, kubectl: Kubectl) -> None:
        self._kubectl = kubectl
        self._breaker = Breaker()
        self._connecting = threading.Lock()
        self._in_flight = threading.BoundedSemaphore(MAX_IN_FLIGHT)
        self._limiter = _RateLimiter()
        self._proxy: KubectlProxy | None = None
        self._address = urlsplit("")

    def get(
        self,
        path: str,
        into: type[T],
        query: Mapping[str, Any] | None = None,
        *,
        accept: str = JSON,
    ) -> T:
        return decode(self.body(path, query, accept=accept), into)

    def body(
        self,
        path: str,
        query: Mapping[str, Any] | None = None,
        *,
        accept: str = JSON,
        max_bytes: int = MAX_ANSWER_BYTES,
    ) -> bytearray:
        """An answer that breaks off is asked for once more."""
        for is_last in (False, True):
            body = bytearray()
            try:
                with self.stream(path, query, accept=accept) as chunks:
                    for chunk in chunks:
                        body += chunk
                        if len(body) > max_bytes:
                            raise AnswerTooLarge("the answer is too large")
                break
            except _BrokenOff:
                if is_last:
                    raise
        return body

    @contextmanager
    def stream(
        self,
        path: str,
        query: Mapping[str, Any] | None = None,
        *,
        accept: str = JSON,
        seconds: float = TIMEOUT_SECONDS,
    ) -> Iterator[Iterator[bytes]]:
        proxy = self.connect()
        with self._in_flight:
            target = f"{path}?{urlencode(query)}" if query else path
            try:
                response = self._insist(proxy, target, accept, min(seconds, TIMEOUT_SECONDS))
            except SourceError as error:
                raise self._breaker.trip(error) if self._is_outage(proxy, error) else error from None
            with closing(response):
                yield _chunks(response, seconds)

    def connect(self) -> KubectlProxy:
        """One thread logs in while the rest wait, so a dead cluster or an expired login is met once."""
        with self._connecting:
            self._breaker.check()
            if self._proxy is None:
                try:
                    self._proxy = self._log_in()
                except SourceError as error:
                    raise self._breaker.trip(error) from None
            return self._proxy

    def url(self, path: str) -> str:
        """What to ask the proxy's socket for. A gateway such as Rancher has a path of its own."""
        return f"http://{self._address.netloc}{self._address.path.rstrip('/')}{path}"

    def _log_in(self) -> KubectlProxy:
        server = self._kubectl.server()
        self._address = urlsplit(server if "://" in server else f"//{server}")
        proxy = KubectlProxy(self._kubectl)
        try:
            proxy.wait_until_listening(CONNECT_SECONDS)
            self._probe(proxy, CONNECT_SECONDS)
        except SourceError:
            proxy.close()
            raise
        return proxy

    def _probe(self, proxy: KubectlProxy, seconds: float) -> None:
        try:
            with closing(self._ask(proxy, "/version", JSON, seconds)) as response:
                b"".join(_chunks(response, seconds))
        except ApiRefusal as refusal:
            # Any other answer shows that the server is there, and knows us.
            if refusal.status in (_UNANSWERED, 401):
                raise

    def _is_outage(self, proxy: KubectlProxy, error: SourceError) -> bool:
        """One slow or unauthorized read may be a kubelet's or an extension's, and not the API server's."""
        if isinstance(error, ApiRefusal) and error.status not in (_UNANSWERED, 401):
            return False
        try:
            self._probe(proxy, PROBE_SECONDS)
        except SourceError:
            # The next read, after the outage, starts another kubectl.
            self._proxy = None
            return True
        return False

    def _insist(self, proxy: KubectlProxy, target: str, accept: str, seconds: float) -> HTTPResponse:
        for attempt, wait in enumerate(RETRY_SECONDS):
            try:
                return self._ask(proxy, target, accept, seconds)
            except ApiRefusal as refusal:
                is_fluke = attempt == 0 and refusal.status in (_UNANSWERED, 500)
                if not (refusal.may_pass or is_fluke) or refusal.retry_after > MAX_RETRY_AFTER_SECONDS:
                    raise
                if refusal.status == 429:
                    self._limiter.pause(max(wait, refusal.retry_after))
                else:
                    time.sleep(max(wait, refusal.retry_after))
        return self._ask(proxy, target, accept, seconds)

    def _ask(self, proxy: KubectlProxy, target: str, accept: str, seconds: float) -> HTTPResponse:
        self._limiter.wait()
        self._breaker.check()
        connection = HTTPConnection("localhost")
        headers = {"Host": self._address.netloc, "Accept": accept, "User-Agent": f"sreagent/{__version__}"}
        try:
            connection.sock = proxy.connect(seconds)
            # With no encoding named, kubectl asks for gzip and unpacks it.
            connection.putrequest(
                "GET", self._address.path.rstrip("/") + target, skip_host=True, skip_accept_encoding=True
            )
            for name, value in (headers | {"Connection": "close"}).items():
                connection.putheader(name, value)
            connection.endheaders()
            response = connection.getresponse()
            if response.status == 200:
                return response
            with closing(response):
                raise _refusal(response, proxy)
        except TimeoutError:
            connection.close()
            raise proxy.silence(seconds) from None
        except (OSError, HTTPException) as error:
            connection.close()
            raise ApiRefusal(_UNANSWERED, f"kubectl proxy broke off ({error})") from None


class _BrokenOff(SourceError):
    pass


def decode(body: bytes | bytearray | msgspec.Raw, into: type[T]) -> T:
    try:
        return msgspec.json.decode(body, type=into)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        raise SourceError("the answer is not JSON; a proxy or a login page may be in the way") from None


def _chunks(response: HTTPResponse, seconds: float) -> Iterator[bytes]:
    end = time.monotonic() + seconds
    try:
        while chunk := response.read1(_CHUNK_BYTES):
            yield chunk
            if time.monotonic() > end:
                raise TimeoutError
    except TimeoutError:
        raise SourceError(f"the answer had not ended after {seconds:g} s", Completeness.TIMEOUT) from None
    except (OSError, HTTPException):
        raise _BrokenOff("the answer broke off") from None
    if response.length:
        raise _BrokenOff("the answer broke off")


def _refusal(response: HTTPResponse, proxy: KubectlProxy) -> ApiRefusal:
    body, status = response.read(2**16), response.status
    after = response.headers.get("Retry-After", "")
    try:
        message = msgspec.json.decode(body, type=_Status).message
    except (msgspec.DecodeError, UnicodeDecodeError):
        message = "" if body.lstrip().startswith(b"<") else body.decode(errors="replace").strip()
        # How kubectl tells of its own failure, now and in older versions.
        if (status == 500 and message and not _PASSING.search(message)) or (status == 502 and not body):
            said = [message or proxy.last_failure(), *proxy.plugin_output()]
            return ApiRefusal(_UNANSWERED, "; ".join(filter(None, said)) or "bad gateway")
    return ApiRefusal(
        status, message or f"{status} {response.reason}", int(after) if after.isdecimal() else 0
    )
