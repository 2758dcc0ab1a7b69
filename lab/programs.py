"""Finds the lab's programs, and makes sure that none outlives the process that started it."""

import fcntl
import functools
import os
import random
import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")

CHECKOUT = Path(__file__).resolve().parents[1]

_given_ports: set[int] = set()

# Its input ends when the owner stops it or dies, by SIGKILL too.
_REAPER = """
read group; read end; [ -z "$group" ] || kill -KILL "-$group"
folder=$1; shift
for cgroup; do
    for try in $(seq 300); do [ -d "$cgroup" ] && ! find "$cgroup" -type d -delete || break; sleep 0.2; done
done
rm -rf "$folder" || rm -rf "$folder"
"""


class MissingProgram(Exception):
    pass


def search_path() -> str:
    own = os.environ.get("SREAGENT_LAB_BIN") or str(CHECKOUT / ".lab" / "bin")
    return os.pathsep.join([own, os.environ.get("PATH", os.defpath), "/usr/sbin"])


def find(name: str) -> str:
    path = shutil.which(name, path=search_path())
    if path is None:
        raise MissingProgram(f"{name} is not in $SREAGENT_LAB_BIN, .lab/bin or PATH (run `make lab-install`)")
    return path


def wait_for(condition: Callable[[], T | None], what: str = "", timeout: float = 60) -> T:
    """Polls until the condition is truthy, and returns its value."""
    began = time.monotonic()
    while not (value := condition()):
        if time.monotonic() > began + timeout:
            raise TimeoutError(f"waited {timeout:g} s for {what or condition}")
        time.sleep(min(0.05 + (time.monotonic() - began) / 50, 1))
    return value


def scratch_folder() -> Path:
    return Path(tempfile.mkdtemp(prefix="sreagent-lab-"))


@functools.cache
def _port_locks() -> int:
    """A file with a byte for each port. The locks on it end with this process."""
    path = Path(tempfile.gettempdir(), f"sreagent-ports-{os.getuid()}")
    return os.open(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600)


def free_ports(count: int) -> list[int]:
    """Ports below the ephemeral range, so that no outgoing connection takes one before its server does."""
    ports = []
    for port in set(random.SystemRandom().sample(range(15000, 32000), 200)) - _given_ports:
        with socket.socket() as probe:
            try:
                # Until its server listens, another test process would find it free too.
                fcntl.lockf(_port_locks(), fcntl.LOCK_EX | fcntl.LOCK_NB, 1, port)
                probe.bind(("127.0.0.1", port))
            except OSError:
                continue
        _given_ports.add(port)
        ports.append(port)
        if len(ports) == count:
            return ports
    raise RuntimeError("no free loopback port")


class Servers:
    """One process group, killed when this process closes it or dies. Its folder and cgroups go with it."""

    def __init__(self, folder: Path, *cgroups: Path) -> None:
        self.folder = folder
        # Collecting garbage less often saves a good part of the start-up's CPU time.
        self.env = {"GOGC": "200"}
        self.running: dict[str, subprocess.Popen[bytes]] = {}
        self._group = 0
        self._reaper = subprocess.Popen(
            ["sh", "-c", _REAPER, "reaper", folder, *cgroups],
            stdin=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            bufsize=0,
            start_new_session=True,
        )

    def start(self, name: str, flags: dict[str, object]) -> None:
        self.launch(name, [find(name), *(f"--{flag}={value}" for flag, value in flags.items())])

    def launch(self, name: str, argv: list[object], keep: list[int] | None = None) -> None:
        """`keep` has the file descriptors that it inherits."""
        with (self.folder / f"{name}.log").open("ab") as log:
            process = subprocess.Popen(
                [str(word) for word in argv],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=self.folder,
                env=self.env,
                pass_fds=keep or (),
                process_group=self._group,
            )
        self.running[name] = process
        if not self._group:
            self._group = process.pid
            assert self._reaper.stdin
            self._reaper.stdin.write(f"{process.pid}\n".encode())

    def check(self) -> None:
        for name, process in self.running.items():
            if process.poll() is not None:
                raise RuntimeError(f"{name} ended:\n{self._log_end(name)}")

    def last_words(self) -> str:
        return "\n".join(
            f"{name} ({'running' if process.poll() is None else 'ended'}):\n{self._log_end(name)}"
            for name, process in self.running.items()
        )

    def _log_end(self, name: str) -> str:
        return (self.folder / f"{name}.log").read_text()[-2000:]

    def close(self) -> None:
        assert self._reaper.stdin
        self._reaper.stdin.close()
        self._reaper.wait()
        for process in self.running.values():
            process.wait()
