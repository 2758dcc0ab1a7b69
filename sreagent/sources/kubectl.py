"""kubectl with a pinned context, so that every login plugin works and the command shown is the one run."""

import functools
import hashlib
import json
import os
import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from sreagent.contracts.documents import suggestion
from sreagent.contracts.errors import UsageError
from sreagent.contracts.reading import Completeness
from sreagent.contracts.record import record
from sreagent.sources import process
from sreagent.sources.errors import SourceError
from sreagent.sources.process import Ending, Result

TIMEOUT_SECONDS = 15.0

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._:-]{0,252}")
# Options that would take a command to another cluster, or run it as someone else.
_REDIRECTION = re.compile(r"-s.*|--(context|cluster|kubeconfig|server|user|token|as|as-\w+)(=.*)?", re.DOTALL)
_LOG_LINE = re.compile(r"[EWI]\d{4} \d\d:|Warning: ")
_REFUSED = re.compile(
    r'cannot (\w+) resource "([^"]+)"(?: in API group "[^"]*")?( in the namespace "[^"]+")?'
)
_LOGIN = re.compile(
    r"must be logged in|getting credentials|provide credentials|\(Unauthorized\)|enter Username|^error: EOF$",
    re.IGNORECASE,
)


def checked_name(name: str, what: str = "name") -> str:
    """A Kubernetes name. No option, path or list can stand in its place."""
    if not _NAME.fullmatch(name):
        raise UsageError(f"{name[:80]!r} is not a valid {what}")
    return name


@record
class Context:
    name: str
    server: str
    namespace: str = ""
    cluster: str = ""


@record
class Kubeconfig:
    contexts: dict[str, Context]
    current: str

    def context(self, name: str) -> Context:
        if name not in self.contexts:
            raise UsageError(f"the kubeconfig has no context {name!r}; {suggestion(name, self.contexts)}")
        if not self.contexts[name].server:
            raise UsageError(f"the context {name!r} names no API server; log in to that cluster again")
        return self.contexts[name]


def read_kubeconfig(pass_env: Iterable[str] = ()) -> Kubeconfig:
    """Touches no cluster. Raises UsageError if there is no kubectl or no context."""
    environment = process.login_environment(pass_env)
    paths = environment.get("KUBECONFIG") or f"{environment.get('HOME', '')}/.kube/config"
    return _viewed(tuple(environment.items()), tuple(map(_digest, paths.split(os.pathsep))))


def _digest(path: str) -> bytes:
    try:
        return hashlib.sha256(Path(path).read_bytes()).digest() if Path(path).is_file() else b""
    except OSError:
        return b""


@functools.lru_cache(maxsize=1)
def _viewed(environment: tuple[tuple[str, str], ...], _contents: tuple[bytes, ...]) -> Kubeconfig:
    """kubectl is asked again only when the files have changed."""
    argv = ["kubectl", "config", "view", "-o", "json"]
    result = process.run(argv, environment=dict(environment), timeout=TIMEOUT_SECONDS)
    if result.ending is Ending.NOT_INSTALLED:
        raise UsageError("kubectl is not on PATH; install it, or triage a recording with --snapshot DIR")
    if not result.ok:
        raise UsageError(f"kubectl cannot read the kubeconfig: {error_of(result)}")
    try:
        view = json.loads(result.stdout)
    except ValueError:
        raise UsageError("`kubectl config view -o json` printed no JSON; is it the real kubectl?") from None
    servers = {item["name"]: item["cluster"].get("server", "") for item in view.get("clusters") or []}
    contexts = {
        name: Context(name, servers.get(cluster, ""), entry.get("namespace", ""), cluster)
        for name, entry in ((item["name"], item["context"]) for item in view.get("contexts") or [])
        for cluster in [entry.get("cluster", "")]
    }
    if not contexts:
        raise UsageError(
            "the kubeconfig has no contexts; log in to a cluster, set KUBECONFIG, "
            "or triage a recording with --snapshot DIR"
        )
    return Kubeconfig(contexts, view.get("current-context", ""))


class Kubectl:
    def __init__(
        self, context: str, pass_env: Iterable[str] = (), login: Mapping[str, str] | None = None
    ) -> None:
        """`login` holds variables that put someone else's credentials in the context's place."""
        if not context or context.startswith("-") or not context.isprintable():
            raise UsageError(f"{context!r} is not a valid context")
        self.context = context
        self.pass_env = tuple(pass_env)
        self._login = dict(login or {})

    @property
    def environment(self) -> dict[str, str]:
        return process.login_environment(self.pass_env) | self._login

    def command(self, argv: Sequence[str]) -> str:
        """What a person would type for the same effect."""
        return shlex.join(self._argv(argv))

    def run(
        self,
        argv: Sequence[str],
        *,
        stdin: str = "",
        timeout: float = TIMEOUT_SECONDS,
        max_bytes: int = process.MAX_OUTPUT_BYTES,
    ) -> Result:
        """A failure is in the Result, where `error_of` explains it. Pass names through `checked_name`."""
        return process.run(
            self._argv(argv), environment=self.environment, timeout=timeout, stdin=stdin, max_bytes=max_bytes
        )

    def server(self) -> str:
        return read_kubeconfig(self.pass_env).context(self.context).server

    def whoami(self, timeout: float = TIMEOUT_SECONDS) -> str:
        """The user's name according to the cluster. Raises SourceError if it will not say."""
        result = self.run(["auth", "whoami", "-o", "jsonpath={.status.userInfo.username}"], timeout=timeout)
        if not result.ok:
            raise error_of(result)
        return result.stdout.strip()

    def _argv(self, argv: Sequence[str]) -> list[str]:
        # What follows `--` is a container's command, unless that `--` is itself an option's value.
        ends = (
            at for at, word in enumerate(argv) if word == "--" and at and not argv[at - 1].startswith("-")
        )
        own = next(ends, len(argv))
        for position, word in enumerate(argv):
            if (position < own and _REDIRECTION.fullmatch(word)) or "\0" in word:
                raise UsageError(
                    f"kubectl is pinned to {self.context}; {word.split('=')[0]!r} is not allowed"
                )
        return ["kubectl", "--context", self.context, *argv]


def refusal_in(message: str) -> str:
    """What RBAC refused, in short. Empty if the message is about something else."""
    refused = _REFUSED.search(message)
    return "this login may not {} {}{}".format(*refused.groups("")).replace('"', "") if refused else ""


def error_lines(stderr: str) -> list[str]:
    """Without kubectl's own log, and without repeats."""
    return list(dict.fromkeys(line for line in stderr.splitlines() if line and not _LOG_LINE.match(line)))


def error_of(result: Result) -> SourceError:
    """Why kubectl, or Helm, failed."""
    message = "; ".join(error_lines(result.stderr)) or f"exit status {result.status}"
    if result.ending is Ending.TIMED_OUT:
        # A login plugin that waits for a person has said so by now.
        return SourceError(message, Completeness.TIMEOUT)
    if result.ending is Ending.TOO_MUCH_OUTPUT:
        return SourceError("the answer is too large")
    if refusal := refusal_in(message):
        return SourceError(refusal, Completeness.FORBIDDEN)
    if "(Forbidden)" in message:
        return SourceError(message.partition("(Forbidden): ")[2], Completeness.FORBIDDEN)
    if _LOGIN.search(message):
        return SourceError(f"the login failed; log in to the cluster again ({message})")
    return SourceError(
        message.removesuffix(" - did you specify the right host or port?").removeprefix("error: ")
    )
