"""Which kubeconfig contexts are dev right now."""

from typing import Any

from sreagent.config import Config
from sreagent.contracts.documents import read_yaml
from sreagent.contracts.errors import UsageError
from sreagent.contracts.session import Environment
from sreagent.guard.gate.inputs import kubeconfig_paths


def dev_contexts(config: Config) -> list[str]:
    servers = _servers() if any(cluster.server for cluster in config.clusters.values()) else {}
    return [
        name for name in config.clusters if config.environment(name, servers.get(name, "")) is Environment.DEV
    ]


def _servers() -> dict[str, str]:
    """Each context's API server. As in kubectl, the first file to define a name wins."""
    contexts: dict[str, Any] = {}
    clusters: dict[str, Any] = {}
    try:
        for path in kubeconfig_paths():
            document = (read_yaml(path) if path.exists() else None) or {}
            contexts = {item["name"]: item["context"] for item in document.get("contexts") or ()} | contexts
            clusters = {item["name"]: item["cluster"] for item in document.get("clusters") or ()} | clusters
        return {
            str(name): str(clusters.get(context.get("cluster"), {}).get("server", ""))
            for name, context in contexts.items()
        }
    except (UsageError, AttributeError, KeyError, TypeError):
        # Reads need no kubeconfig of the gate, and with no server known every recorded context is production.
        return {}
