"""Child processes: no shell syntax, no inherited secrets, no prompts, and none left behind."""

import os
import selectors
import shutil
import signal
import subprocess
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from enum import StrEnum
from fnmatch import fnmatchcase
from typing import IO

from sreagent.contracts.record import record

# What any program needs to run and to reach the network. Patterns as in a shell.
BASIC_VARIABLES = (
    *("PATH", "HOME", "USER", "LOGNAME", "LANG", "LC_*", "TZ", "TMPDIR", "XDG_*"),
    *("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy"),
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE"),
)
# What kubectl, Helm and the common login plugins read.
LOGIN_VARIABLES = (
    *("KUBECONFIG", "KUBECACHEDIR", "KUBERC", "HELM_DRIVER", "DBUS_SESSION_BUS_ADDRESS"),
    *("AWS_*", "AZURE_*", "AAD_*", "CLOUDSDK_*", "GOOGLE_APPLICATION_CREDENTIALS", "OCI_CLI_*", "TELEPORT_*"),
    *("DIGITALOCEAN_ACCESS_TOKEN", "ASDF_*", "MISE_*"),
)
# These win over every list above, and over `pass_env`.
MODEL_VARIABLES = ("*ANTHROPIC*", "CLAUDE*", "*OPENAI*", "GEMINI_*", "*BEDROCK*", "AZURE_AI_*", "AZURE_API_*")

MAX_OUTPUT_BYTES = 64 * 2**20
_MAX_ERROR_BYTES = 64 * 2**10
_CHUNK = 2**16

# Linux's parent-death signal follows the starting thread, and macOS has none, so a subshell keeps watch.
# The program takes the shell's place and so keeps its process id, its pipes and its exit status.
_WATCHDOG = """parent=$1; shift
(
  PATH="$PATH:/usr/bin:/bin"
  alive() { kill -0 "$1" && ! grep -qs ') Z ' "/proc/$1/stat"; }
  while sleep 0.3; alive "$parent" && alive $$; do :; done
  kill -s KILL -- -$$ || alive "$parent" || kill -s KILL $$
) </dev/null >/dev/null 2>&1 &
exec "$@"
"""


class Ending(StrEnum):
    EXITED = "exited"
    TIMED_OUT = "timed out"
    TOO_MUCH_OUTPUT = "too much output"
    NOT_INSTALLED = "not installed"


@record
class Result:
    ending: Ending
    status: int = -1
    stdout: str = ""
    stderr: str = ""

    @property
    def ok(self) -> bool:
        return self.ending is Ending.EXITED and self.status == 0


def allowed_environment(patterns: Iterable[str]) -> dict[str, str]:
    """The basic variables and those that match, but never a model's."""
    allowed = (*BASIC_VARIABLES, *patterns)
    return {
        name: os.environ[name]
        for name in os.environ
        if any(fnmatchcase(name, pattern) for pattern in allowed)
        and not any(fnmatchcase(name.upper(), pattern) for pattern in MODEL_VARIABLES)
    }


def login_environment(pass_env: Iterable[str] = ()) -> dict[str, str]:
    return allowed_environment((*LOGIN_VARIABLES, *pass_env))


def die_with_parent() -> list[str]:
    """Put before an argv, this ends the program (and its process group, if it leads one) when we end."""
    return ["/bin/sh", "-c", _WATCHDOG, "sreagent-child", str(os.getpid())]


def run(
    argv: Sequence[str],
    *,
    environment: Mapping[str, str],
    timeout: float,
    stdin: str = "",
    max_bytes: int = MAX_OUTPUT_BYTES,
) -> Result:
    executable = shutil.which(argv[0], path=environment.get("PATH"))
    if executable is None:
        return Result(Ending.NOT_INSTALLED, stderr=f"{argv[0]} is not on PATH")
    # A session of its own has no terminal to prompt on, and can be killed as a whole.
    with subprocess.Popen(
        [*die_with_parent(), executable, *argv[1:]],
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env=environment,
        start_new_session=True,
    ) as child:
        output, errors = bytearray(), bytearray()
        try:
            ending = _exchange(child, stdin.encode(), output, errors, time.monotonic() + timeout, max_bytes)
        finally:
            _kill_group(child.pid)
    if ending is Ending.TIMED_OUT:
        errors += f"\nno answer within {timeout:g} s".encode()
    text = output[:max_bytes].decode(errors="replace")
    return Result(ending, child.returncode, text, errors.decode(errors="replace").strip())


def _kill_group(group: int) -> None:
    # macOS answers EPERM for a group of which only zombies are left.
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(group, signal.SIGKILL)


def _exchange(
    child: subprocess.Popen[bytes], feed: bytes, output: bytearray, errors: bytearray, end: float, limit: int
) -> Ending:
    assert child.stdin and child.stdout and child.stderr
    os.set_blocking(child.stdin.fileno(), False)
    with selectors.DefaultSelector() as pipes:
        pipes.register(child.stdin, selectors.EVENT_WRITE, (child.stdin, bytearray(feed)))
        pipes.register(child.stdout, selectors.EVENT_READ, (child.stdout, output))
        pipes.register(child.stderr, selectors.EVENT_READ, (child.stderr, errors))
        while pipes.get_map():
            if time.monotonic() >= end:
                return Ending.TIMED_OUT
            for key, _ in pipes.select(end - time.monotonic()):
                pipe, buffer = key.data
                if not (_write if pipe is child.stdin else _read)(pipe, buffer):
                    pipes.unregister(pipe)
                    pipe.close()
            del errors[:-_MAX_ERROR_BYTES]
            if len(output) > limit:
                return Ending.TOO_MUCH_OUTPUT
    try:
        child.wait(max(end - time.monotonic(), 0.1))
    except subprocess.TimeoutExpired:
        return Ending.TIMED_OUT
    return Ending.EXITED


def _read(pipe: IO[bytes], buffer: bytearray) -> bool:
    chunk = os.read(pipe.fileno(), _CHUNK)
    buffer += chunk
    return bool(chunk)


def _write(pipe: IO[bytes], rest: bytearray) -> bool:
    try:
        del rest[: os.write(pipe.fileno(), rest[:_CHUNK])]
    except BrokenPipeError:
        return False
    return bool(rest)
