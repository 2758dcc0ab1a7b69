"""`config.yaml` under SREAGENT_HOME. With no file, every default applies.

`make docs` puts the comments on these fields into the manual.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from urllib.parse import urlsplit

from sreagent.contracts.documents import convert, parse_yaml, read_text
from sreagent.contracts.errors import UsageError
from sreagent.contracts.session import Environment, HostName, Provider

CONFIG_FILE = "config.yaml"
# The sources that a cluster may have its own of.
MONITORING = ("prometheus", "alertmanager", "loki", "jaeger", "tempo")
TRACE_SERVERS = ("jaeger", "tempo")
# The hosts of a port-forward: never behind the environment's proxy, and never on the network.
LOOPBACK = ("localhost", "127.0.0.1", "::1")
MAX_SECONDS = 86_400
# The instructions and the tools take half of this.
SMALLEST_CONTEXT = 16_000
MAX_RETENTION_DAYS = 36_500

_IDENTIFIER = r"[A-Za-z_][A-Za-z0-9_]*"


@dataclass(frozen=True)
class Endpoint:
    """An HTTP source. Credentials are named here, never written here."""

    SHORTHAND = "url"

    # Include any path prefix. Redirects are not followed.
    url: str = ""
    # Instead of `url`: `NAMESPACE/[https:]NAME:PORT[/PATH]`. Combines only with `headers` and
    # `timeout_seconds`.
    service: str = ""
    # One of these gives a bearer token, which is fetched again after a 401.
    token_env: str = ""
    token_file: str = ""
    token_command: tuple[str, ...] = ()
    # Basic auth. A token can be the password.
    username: str = ""
    password_env: str = ""
    # Extra HTTP headers.
    headers: dict[str, str] = field(default_factory=dict)
    # Unencrypted PEM.
    ca_file: str = ""
    cert_file: str = ""
    key_file: str = ""
    # Includes retries.
    timeout_seconds: float = 10


@dataclass(frozen=True)
class Server(Endpoint):
    """The team's `sreagent serve`. With no token named, the one of a kubeconfig context is sent."""

    context: str = ""


@dataclass(frozen=True)
class Service:
    """For `serve` and `worker`."""

    # The cluster that says who a person is. Empty means the current context.
    login_context: str = ""
    slack_channel: str = ""
    # How many run at once in one cell of one process.
    triages: int = 2
    # Zero means no patrol.
    patrol_minutes: float = 0
    temporal: Endpoint | None = None
    temporal_namespace: str = "default"
    # The public key that `serve` logs. Empty lets a worker keep the first one that it meets.
    server_key: str = ""
    # On the server, the workers' public keys. Empty accepts audit records from any worker.
    worker_keys: tuple[str, ...] = ()


@dataclass(frozen=True)
class Freeze:
    start: datetime
    end: datetime
    reason: str = ""


@dataclass(frozen=True)
class Cluster:
    SHORTHAND = "env"

    # `dev`, `staging` or `prod`. On dev and staging, `approve` runs any workflow.
    env: Environment = Environment.PROD
    # The API server that `init` saw. If the context now points elsewhere, it counts as production.
    server: str = ""
    # Another kubeconfig context, whose login makes the changes.
    change_context: str = ""
    # Values of the alert's cluster label that mean this context.
    labels: tuple[str, ...] = ()
    # Labels added to every metric and log selector, but not to trace searches.
    matchers: dict[str, str] = field(default_factory=dict)
    # The workflows that `approve` may run here although it is production.
    workflows: tuple[str, ...] = ()
    # Periods in which changes are refused.
    freezes: tuple[Freeze, ...] = ()
    # This cluster's own monitoring, in place of the shared endpoints.
    prometheus: Endpoint | None = None
    alertmanager: Endpoint | None = None
    loki: Endpoint | None = None
    jaeger: Endpoint | None = None
    tempo: Endpoint | None = None

    def has_moved(self, server: str) -> bool:
        """Whether an API server is recorded, and is another than this one."""
        return bool(self.server) and self.server.rstrip("/") != server.rstrip("/")


@dataclass(frozen=True)
class Limits:
    # Steps of a triage. Each round of a model's tool calls is one, in forks too.
    steps: int = 40
    # Reads and other actions.
    calls: int = 5000
    # A model's tokens, over the whole triage.
    tokens: int = 2_000_000
    # The model's cost, as its CLI estimates it after each request. So a run can overshoot it.
    cost_usd: float = 2.0
    # The whole triage.
    seconds: float = 300
    # One fork. If it is late or fails, it is listed under "Not seen".
    fork_seconds: float = 90
    # How long the model's API may be silent.
    model_seconds: float = 60
    # The model's context. A fresh one then starts from the checks, its notes and the latest results.
    context_tokens: int = 60_000


@dataclass(frozen=True)
class Config:
    # `rules` or `claude`.
    host: HostName = HostName.RULES
    # The claude host's model, and who serves it.
    model: str = ""
    provider: Provider = Provider.ANTHROPIC
    # One entry per kubeconfig context.
    clusters: dict[str, Cluster] = field(default_factory=dict)
    # The alert label that names a cluster.
    cluster_label: str = "cluster"
    # Endpoints.
    prometheus: Endpoint | None = None
    alertmanager: Endpoint | None = None
    loki: Endpoint | None = None
    jaeger: Endpoint | None = None
    tempo: Endpoint | None = None
    slack: Endpoint | None = None
    # For a laptop: the team's server.
    server: Server | None = None
    # For `serve` and `worker`.
    service: Service = Service()
    # Your own PromQL for a signal.
    signals: dict[str, str] = field(default_factory=dict)
    # Extra variables for login plugins and the model's CLI, such as `[VAULT_ADDR, OKTA_*]`. Otherwise they
    # get only a short allowlist.
    pass_env: tuple[str, ...] = ()
    # How long and costly a triage may be.
    limits: Limits = Limits()
    # Incidents, evidence and audit records are deleted after this. Unfinished operations stay.
    retention_days: int = 90

    def cluster(self, context: str) -> Cluster:
        return self.clusters.get(context, Cluster())

    def endpoint(self, key: str, context: str) -> Endpoint | None:
        """One of MONITORING: the cluster's own, or else the shared one."""
        found: Endpoint | None = getattr(self.cluster(context), key) or getattr(self, key)
        return found

    def environment(self, context: str, server: str) -> Environment:
        """A context that now points at another API server than the recorded one is production."""
        cluster = self.cluster(context)
        return Environment.PROD if cluster.has_moved(server) else cluster.env


def load_config(home: Path) -> Config:
    path = home / CONFIG_FILE
    # A broken link is a config that went missing, and must not pass for having none.
    return parse_config(read_text(path), path) if path.exists() or path.is_symlink() else Config()


def parse_config(text: str, origin: object) -> Config:
    config = convert(parse_yaml(text, origin, as_text=True), Config, origin)
    if mistake := next(_mistakes(config), None):
        raise UsageError(f"{origin}: {mistake}")
    return config


def _mistakes(config: Config) -> Iterator[str]:
    """Values of the right type that make no sense. None is quoted that may be a misplaced secret."""
    for name, value in vars(config.limits).items():
        yield from _out_of_range(f"limits.{name}", value, MAX_SECONDS if "seconds" in name else 10**9)
    if config.limits.context_tokens < SMALLEST_CONTEXT:
        yield f"limits.context_tokens must be at least {SMALLEST_CONTEXT}"
    yield from _out_of_range("retention_days", config.retention_days, MAX_RETENTION_DAYS)
    if not all(re.fullmatch(rf"{_IDENTIFIER}\*?", name) for name in config.pass_env):
        yield "pass_env takes a list of variables' names, such as [VAULT_ADDR, OKTA_*]"
    for key in (*MONITORING, "slack", "server"):
        yield from (f"{key}{fault}" for fault in endpoint_mistakes(getattr(config, key), key))
    yield from (f"service.{fault}" for fault in _service_mistakes(config))
    for context, cluster in config.clusters.items():
        yield from (f"clusters.{context}.{fault}" for fault in _cluster_mistakes(cluster))


def _service_mistakes(config: Config) -> Iterator[str]:
    service = config.service
    yield from (f"temporal{fault}" for fault in endpoint_mistakes(service.temporal, "temporal"))
    yield from _out_of_range("triages", service.triages, 256)
    if service.patrol_minutes:
        yield from _out_of_range("patrol_minutes", service.patrol_minutes, 10_080)
    if not re.fullmatch("([0-9a-f]{64})?", service.server_key):
        yield "server_key takes the 64 hex digits that `sreagent serve` logs as it starts"
    if not all(re.fullmatch("[0-9a-f]{64}", key) for key in service.worker_keys):
        yield "worker_keys takes 64 hex digits for each worker, as in its audit records' worker_key"
    if service.slack_channel and config.slack is None:
        yield "slack_channel needs `slack`, which names the token"


def _cluster_mistakes(cluster: Cluster) -> Iterator[str]:
    for key in MONITORING:
        yield from (f"{key}{fault}" for fault in endpoint_mistakes(getattr(cluster, key), key))
    for name in cluster.matchers:
        if not re.fullmatch(_IDENTIFIER, name):
            yield f"matchers: {name!r} is not a label's name"
    if any(freeze.end <= freeze.start for freeze in cluster.freezes):
        yield "freezes: a freeze must end after it starts"


def endpoint_mistakes(endpoint: Endpoint | None, key: str) -> Iterator[str]:
    if endpoint is None:
        return
    if endpoint.service:
        yield from _service_address_mistakes(endpoint, key)
    elif endpoint.url or key != "slack":
        yield from _url_mistakes(endpoint.url)
    yield from _out_of_range(".timeout_seconds", endpoint.timeout_seconds, 600)
    secrets = ("token_env", "token_file", "token_command", "password_env")
    if len(given := [name for name in secrets if getattr(endpoint, name)]) > 1:
        yield f" has both {given[0]} and {given[1]}; keep one"
    for name in ("token_env", "password_env"):
        if not re.fullmatch(f"({_IDENTIFIER})?", getattr(endpoint, name)):
            yield f".{name} takes a variable's name, with no $ and not its value"
    if endpoint.password_env and not endpoint.username:
        yield ".password_env needs a username"
    if endpoint.key_file and not endpoint.cert_file:
        yield ".key_file needs a cert_file"
    for name, value in endpoint.headers.items():
        if not re.fullmatch(r"[A-Za-z0-9_.-]+", name) or not re.fullmatch(r"([!-~]+( +[!-~]+)*)?", value):
            yield f".headers: {name!r} must be one line of ASCII text"


def _service_address_mistakes(endpoint: Endpoint, key: str) -> Iterator[str]:
    if key not in MONITORING:
        yield f".service is only for {', '.join(MONITORING)}; give a url"
    if not re.fullmatch(r"[a-z0-9-]+/(https:)?[a-z0-9-]+:[a-z0-9-]+(/[A-Za-z0-9_-]+)*", endpoint.service):
        yield ".service must be NAMESPACE/NAME:PORT, such as monitoring/prometheus-k8s:9090"
    # The API server takes a request's credentials for itself.
    given = [name for name, value in vars(endpoint).items() if value]
    given += [
        name.lower()
        for name in endpoint.headers
        if name.lower().startswith(("authorization", "impersonate-"))
    ]
    if extra := [name for name in given if name not in ("service", "headers", "timeout_seconds")]:
        yield f" has both service and {extra[0]}; a Service is reached with the context's own login"


def _url_mistakes(url: str) -> Iterator[str]:
    try:
        parts = urlsplit(url)
        sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        sound = False
    if not sound or re.search(r"[\s?#]", url):
        yield ".url must be an address such as http://localhost:9090, with no query"
    elif "@" in parts.netloc:
        yield ".url holds a login; use username and password_env"


def _out_of_range(path: str, value: float, most: float) -> Iterator[str]:
    if not 0 < value <= most:
        yield f"{path} must be above 0 and at most {most}, not {value:g}"
