"""One process at a time, by a lock on a file. The system frees it when its holder dies."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedReader
from pathlib import Path

from sreagent.contracts.errors import UsageError
from sreagent.paths import private_folder


def lock_file(path: Path) -> BufferedReader:
    """An empty private file to hold a lock on."""
    private_folder(path.parent)
    path.touch(mode=0o600)
    return path.open("rb")


@contextmanager
def in_turn(path: Path) -> Iterator[None]:
    with lock_file(path) as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


@contextmanager
def alone(path: Path, refusal: str) -> Iterator[None]:
    with lock_file(path) as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise UsageError(refusal) from None
        yield
