"""Worker processes that import the product once and then answer requests, for `eval` and for the server.

A request can use a core, be stopped and crash alone: a worker that hangs or dies is replaced.
"""

import gc
import os
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from typing import NoReturn

from sreagent.contracts.errors import SreagentError

START_SECONDS = 120


class WorkerDied(Exception):
    """With the end of its stderr."""


class WorkerProcess:
    def __init__(self, arguments: tuple[str, ...], environment: Mapping[str, str]) -> None:
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115
        self._asking = threading.Lock()
        self._is_ready = False
        ours, theirs = socket.socketpair()
        self._channel = Connection(ours.detach())
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", *arguments],
                # Nothing is written to it. The worker ends when it closes, however we end.
                stdin=subprocess.PIPE,
                stdout=theirs.fileno(),
                stderr=self._errors,
                # It runs the code that this process runs, wherever that was found.
                env={**environment, "PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
                start_new_session=True,
            )

    def ask(self, request: bytes, seconds: float) -> bytes:
        """Raises TimeoutError or WorkerDied, or SreagentError if the worker cannot even start."""
        with self._asking:
            try:
                self._is_ready = self._is_ready or bool(self._answer(START_SECONDS))
            except (EOFError, OSError):
                raise SreagentError(f"a worker process did not start: {self._last_words()}") from None
            try:
                self._channel.send_bytes(request)
                return self._answer(seconds)
            except (EOFError, ConnectionError):
                raise WorkerDied(self._last_words()) from None

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def kill(self) -> None:
        if self._process.returncode is None:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)

    def close(self) -> None:
        self.kill()
        with self._asking, self._errors, self._channel, self._process:
            pass

    def _answer(self, seconds: float) -> bytes:
        if not self._channel.poll(seconds):
            raise TimeoutError
        return self._channel.recv_bytes()

    def _last_words(self) -> str:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(1)
        size = os.fstat(self._errors.fileno()).st_size
        said = os.pread(self._errors.fileno(), 4096, max(size - 4096, 0)).decode(errors="replace").strip()
        return said.rpartition("\n")[2] or f"exit status {self._process.returncode}"


class WorkerPool:
    """Each worker is `python -m ARGUMENTS`, which calls `answer_requests`. Any thread may take one."""

    def __init__(self, *arguments: str, environment: Mapping[str, str] = os.environ) -> None:
        self._arguments, self._environment = arguments, environment
        self._lock = threading.Lock()
        self._idle: list[WorkerProcess] = []
        self._busy: set[WorkerProcess] = set()
        self._is_closed = False

    @contextmanager
    def worker(self) -> Iterator[WorkerProcess]:
        """It is kept for the next request, unless the block ends in an exception."""
        worker = self._take()
        try:
            yield worker
        except BaseException:
            worker.close()
            raise
        else:
            self._idle.append(worker)
        finally:
            self._busy.discard(worker)

    def close(self) -> None:
        """Every `ask` that is waiting fails at once, and no other starts."""
        with self._lock:
            self._is_closed = True
            for worker in list(self._busy):
                worker.kill()
            while self._idle:
                self._idle.pop().close()

    def _take(self) -> WorkerProcess:
        with self._lock:
            if self._is_closed:
                raise SreagentError("the workers were stopped")
            while self._idle and not self._idle[-1].is_alive:
                self._idle.pop().close()
            worker = self._idle.pop() if self._idle else WorkerProcess(self._arguments, self._environment)
            self._busy.add(worker)
            return worker


def answer_requests(
    answer: Callable[[bytes], bytes], between_forks: Callable[[], object] | None = None
) -> None:
    """A worker's side. With `between_forks`, each request gets a fork, and leaves nothing to the next."""
    # The default collector would spend half the time on a cluster's JSON, which has no cycles.
    gc.set_threshold(200_000)
    channel = Connection(os.dup(1))
    os.dup2(2, 1)
    if os.fork() == 0:
        # Even a request that hangs must not outlive the pool. A thread would make forking unsafe.
        channel.close()
        os.read(0, 1)
        os.killpg(0, signal.SIGKILL)
    channel.send_bytes(b"ready")
    while True:
        request = channel.recv_bytes()
        if between_forks is None:
            channel.send_bytes(answer(request))
            continue
        if (fork := os.fork()) == 0:
            _answer_and_end(channel, answer, request)
        if status := os.waitstatus_to_exitcode(os.waitpid(fork, 0)[1]):
            os._exit(status if status > 0 else 128 - status)
        between_forks()


def _answer_and_end(channel: Connection, answer: Callable[[bytes], bytes], request: bytes) -> NoReturn:
    """A read that outlived its deadline must not keep the fork alive."""
    try:
        gc.freeze()
        channel.send_bytes(answer(request))
        os._exit(0)
    except BaseException:
        traceback.print_exc()
        os._exit(1)
