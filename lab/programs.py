"""Finds the lab's programs, and makes sure that none outlives the process that started it."""

import os
import random
import shutil
import signal
import socket
import subprocess
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]

# Its input ends when the owner stops it or dies, by SIGKILL too.
_REAPER = 'read group; read end; [ -z "$group" ] || kill -KILL "-$group"; rm -rf "$1" || rm -rf "$1"'


class MissingProgram(Exception):
    pass


def search_path() -> str:
    own = os.environ.get("SREAGENT_LAB_BIN") or str(CHECKOUT / ".lab" / "bin")
    return os.pathsep.join([own, os.environ.get("PATH", os.defpath)])


def find(name: str) -> str:
    path = shutil.which(name, path=search_path())
    if path is None:
        raise MissingProgram(f"{name} is not in $SREAGENT_LAB_BIN, .lab/bin or PATH (run `make lab-install`)")
    return path


def free_ports(count: int) -> list[int]:
    """Ports below the ephemeral range, so that no outgoing connection takes one before its server does."""
    ports = []
    for port in random.SystemRandom().sample(range(15000, 32000), 200):
        with socket.socket() as probe:
            try:
                probe.bind(("127.0.0.1", port))
            except OSError:
                continue
        ports.append(port)
        if len(ports) == count:
            return ports
    raise RuntimeError("no free loopback port")


class Servers:
    """One process group, killed and its folder removed when this process closes it or dies."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.running: dict[str, subprocess.Popen[bytes]] = {}
        self._group = 0
        self._reaper = subprocess.Popen(
            ["sh", "-c", _REAPER, "reaper", str(folder)],
            stdin=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            bufsize=0,
            start_new_session=True,
        )

    def start(self, name: str, flags: dict[str, object]) -> None:
        with (self.folder / f"{name}.log").open("ab") as log:
            process = subprocess.Popen(
                [find(name), *(f"--{flag}={value}" for flag, value in flags.items())],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=self.folder,
                # Collecting garbage less often saves a good part of the start-up's CPU time.
                env={"GOGC": "200"},
                process_group=self._group,
            )
        self.running[name] = process
        if not self._group:
            self._group = process.pid
            assert self._reaper.stdin
            self._reaper.stdin.write(f"{process.pid}\n".encode())

    def kill(self, name: str) -> None:
        process = self.running.pop(name)
        process.send_signal(signal.SIGKILL)
        process.wait()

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
