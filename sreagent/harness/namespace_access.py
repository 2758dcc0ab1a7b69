"""Which namespaces an incident may read under a service catalog, and as whom."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

from sreagent.config import Config
from sreagent.contracts.incident import Incident
from sreagent.contracts.source import Source
from sreagent.policy.catalog import Catalog
from sreagent.workspace import Workspace

# With the namespace, the name under which an owner's summary is stored as a check.
SUMMARY = "summary-of-"


def config_for(config: Config, context: str, login: str) -> Config:
    """`login` is another context for the same cluster, with the same monitoring unless it is listed."""
    return replace(config, clusters={login: config.cluster(context)} | config.clusters)


def live_source(workspace: Workspace, incident: Incident, login: str = "") -> Source:
    from sreagent.sources.live import LiveSource

    config, context = workspace.config, incident.target.context
    return LiveSource(config_for(config, context, login), login) if login else LiveSource(config, context)


class NamespaceAccess:
    """Called with a namespace, it says why that is closed at this moment; empty if it is open."""

    def __init__(self, workspace: Workspace, incident: Incident, catalog: Catalog) -> None:
        self._workspace = workspace
        self._incident = incident
        self._catalog = catalog
        self._open = catalog.open_to(incident.target.namespaces)
        self._dependencies = catalog.dependencies(incident.target.namespaces)
        self.owner_source: Callable[[str], Source | None] = cache(self._owner_source)

    def __call__(self, namespace: str) -> str:
        if namespace in self._open:
            return ""
        if why := self.why_unrelated(namespace):
            return why
        if any(grant.namespace == namespace for grant in self._workspace.grants.active(self._incident.id)):
            return ""
        return f"namespace {namespace} belongs to {self._catalog.owner(namespace)}, and no grant opens it"

    def is_foreign(self, namespace: str) -> bool:
        return namespace not in self._open

    def why_unrelated(self, namespace: str) -> str:
        """Why not even a grant could open it."""
        if not self._catalog.owner(namespace):
            return f"the catalog names no owner of namespace {namespace}"
        if namespace not in self._dependencies:
            paged = ", ".join(self._incident.target.namespaces[:3])
            return f"the catalog lists no dependency of {paged} on {namespace}"
        return ""

    def access_command(self, namespace: str) -> str:
        """The command that would get evidence from there; empty if only a change of the catalog would."""
        if self.why_unrelated(namespace):
            return ""
        owner = self._catalog.apps[self._catalog.owner(namespace)]
        if owner.share_summaries:
            return f"sreagent grant summary {namespace} {self._incident.id}"
        return f"sreagent grant add {namespace} {self._incident.id} --reason WHY" if owner.approvers else ""

    def _owner_source(self, namespace: str) -> Source | None:
        login = self._catalog.identity(namespace, self._incident.target.context)
        if self._incident.snapshot or not (login and self.is_foreign(namespace)):
            return None
        return live_source(self._workspace, self._incident, login)
