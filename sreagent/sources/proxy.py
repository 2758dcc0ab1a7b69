"""One `kubectl proxy` for a cluster: it logs in once, as in the user's terminal, and keeps its connections.

It listens on a socket in a folder that only the user can enter, passes only GET, and ends when we do.
"""

import select
import shutil
import socket
import subprocess
import tempfile
import time
import weakref
from pathlib import Path

from sreagent.contracts.reading import Completeness
from sreagent.sources.errors import SourceError
from sreagent.sources.kubectl import Kubectl, error_lines, error_of
from sreagent.sources.process import Ending, Result

# Its input closes when we drop it or die, by SIGKILL too. Then it ends kubectl and any login plugin.
_KEEPER = """folder=$1; shift
"$@" </dev/null 2>"$folder/errors" &
exec >/dev/null
read -r _
rm -rf "$folder"
kill -s KILL 0
"""
_OPTIONS = (
    "--reject-methods=^[^G]",
    # A GET can open these too.
    "--reject-paths=/pods/[^/]+/(exec|attach|portforward|proxy)(/|$),/nodes/[^/]+/proxy(/|$)",
    # A request carries the API server's own host name, which kubectl 1.20 would not put in.
    "--accept-hosts=.*",
)
# A socket's path has room for about a hundred bytes.
_LONGEST_TEMPORARY_PATH = 70
_POLL_SECONDS = 0.004


class KubectlProxy:
    def __init__(self, kubectl: Kubectl) -> None:
        """Starts it and does not wait. The login happens at the first request."""
        environment = kubectl.environment
        program = shutil.which("kubectl", path=environment.get("PATH"))
        if program is None:
            raise SourceError("kubectl is not on PATH")
        parent = None if len(tempfile.gettempdir().encode()) < _LONGEST_TEMPORARY_PATH else "/tmp"
        self._folder = Path(tempfile.mkdtemp(prefix="sreagent-", dir=parent))
        self.socket_path = str(self._folder / "api")
        argv = [
            program,
            "--context",
            kubectl.context,
            "proxy",
            f"--unix-socket={self.socket_path}",
            *_OPTIONS,
        ]
        self._keeper = subprocess.Popen(
            ["/bin/sh", "-c", _KEEPER, "sreagent-proxy", str(self._folder), *argv],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=environment,
            # No terminal to prompt on, and a process group to end as a whole.
            start_new_session=True,
        )
        self.close = weakref.finalize(self, _end, self._keeper)

    def wait_until_listening(self, seconds: float) -> None:
        assert self._keeper.stdout
        end, output = time.monotonic() + seconds, select.poll()
        output.register(self._keeper.stdout, select.POLLIN)
        while time.monotonic() < end:
            try:
                return self.connect(seconds).close()
            except OSError:
                if output.poll(_POLL_SECONDS * 1000) and not self._keeper.stdout.read(4096):
                    raise error_of(Result(Ending.EXITED, 1, stderr=self._errors())) from None
        raise self.silence(seconds)

    def connect(self, seconds: float) -> socket.socket:
        connection = socket.socket(socket.AF_UNIX)
        try:
            connection.connect(self.socket_path)
        except OSError:
            connection.close()
            raise
        connection.settimeout(seconds)
        return connection

    def silence(self, seconds: float) -> SourceError:
        """A login plugin that waits for a person has said so by now."""
        said = [*self.plugin_output(), f"no answer within {seconds:g} s"]
        return SourceError("; ".join(said), Completeness.TIMEOUT)

    def plugin_output(self) -> list[str]:
        return error_lines(self._errors())[-3:]

    def last_failure(self) -> str:
        """Why a request got no answer. An older kubectl says so only in its log."""
        _, found, rest = self._errors().rpartition("proxy error: ")
        return rest.partition("\n")[0] if found else ""

    def _errors(self) -> str:
        try:
            return (self._folder / "errors").read_text(errors="replace")[-8192:]
        except OSError:
            return ""


def _end(keeper: subprocess.Popen[bytes]) -> None:
    with keeper:
        pass
