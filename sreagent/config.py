"""`config.yaml` under SREAGENT_HOME. With no file, every default applies."""

from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from sreagent.contracts.documents import convert, read_yaml
from sreagent.contracts.session import Environment, HostName


@dataclass(frozen=True)
class Endpoint:
    """An HTTP source. Credentials are named here, never written here."""

    url: str = ""
    token_env: str = ""
    token_file: str = ""
    token_command: tuple[str, ...] = ()
    username: str = ""
    password_env: str = ""
    headers: dict[str, str] = field(default_factory=dict)
    ca_file: str = ""
    cert_file: str = ""
    key_file: str = ""
    timeout_seconds: float = 10


@dataclass(frozen=True)
class Freeze:
    start: datetime
    end: datetime
    reason: str = ""


@dataclass(frozen=True)
class Cluster:
    env: Environment = Environment.PROD
    server: str = ""
    change_context: str = ""
    # Values of the alerts' cluster label that mean this context.
    labels: tuple[str, ...] = ()
    # Added to every metric and log query, for several clusters behind one server.
    matchers: dict[str, str] = field(default_factory=dict)
    # Workflows that `approve` may execute here although it is production.
    workflows: tuple[str, ...] = ()
    freezes: tuple[Freeze, ...] = ()
    prometheus: Endpoint | None = None
    alertmanager: Endpoint | None = None
    loki: Endpoint | None = None


@dataclass(frozen=True)
class Limits:
    steps: int = 40
    calls: int = 5000
    tokens: int = 400_000
    cost_usd: float = 2.0
    seconds: float = 300
    fork_seconds: float = 90


@dataclass(frozen=True)
class Config:
    host: HostName = HostName.RULES
    model: str = ""
    clusters: dict[str, Cluster] = field(default_factory=dict)
    cluster_label: str = "cluster"
    prometheus: Endpoint | None = None
    alertmanager: Endpoint | None = None
    loki: Endpoint | None = None
    slack: Endpoint | None = None
    signals: dict[str, str] = field(default_factory=dict)
    # Further environment variables that kubectl's login plugins need.
    pass_env: tuple[str, ...] = ()
    limits: Limits = Limits()
    retention_days: int = 90

    def cluster(self, context: str) -> Cluster:
        return self.clusters.get(context, Cluster())

    def endpoint(self, key: str, context: str) -> Endpoint | None:
        """`prometheus`, `alertmanager` or `loki`: the cluster's own, or else the shared one."""
        found: Endpoint | None = getattr(self.cluster(context), key) or getattr(self, key)
        return found

    def environment(self, context: str, server: str) -> Environment:
        """A context that now points at another API server than the recorded one is production."""
        cluster = self.cluster(context)
        moved = cluster.server and cluster.server.rstrip("/") != server.rstrip("/")
        return Environment.PROD if moved else cluster.env


def load_config(home: Path) -> Config:
    path = home / "config.yaml"
    return convert(read_yaml(path), Config, path) if path.exists() else Config()
