"""The kinds that a cluster serves, and where each is listed."""

import re
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Any

from sreagent.contracts.record import record
from sreagent.sources.errors import SourceError

if TYPE_CHECKING:
    from sreagent.sources.api_server import ApiServer

# From Kubernetes 1.27 one answer lists every group's kinds. An older server lists only the groups.
_AGGREGATED = "".join(
    f"application/json;g=apidiscovery.k8s.io;v={version};as=APIGroupDiscoveryList,"
    for version in ("v2", "v2beta1")
)
_PARALLEL_REQUESTS = 24

# Other groups under k8s.io, such as the Gateway API, are custom resources.
_BUILT_IN = re.compile(
    r"|apps|batch|autoscaling|policy|extensions|(admissionregistration|apiextensions|apiregistration"
    r"|certificates|coordination|discovery|events|flowcontrol\.apiserver|networking|node|rbac\.authorization"
    r"|resource|scheduling|storage|(custom\.|external\.)?metrics)\.k8s\.io"
)


def is_custom_group(group: str) -> bool:
    return not _BUILT_IN.fullmatch(group)


@record
class Resource:
    plural: str
    api_version: str
    kind: str
    namespaced: bool
    short_names: tuple[str, ...]

    @property
    def group(self) -> str:
        return self.api_version.rpartition("/")[0]

    @property
    def is_custom(self) -> bool:
        return is_custom_group(self.group)

    @property
    def is_secret(self) -> bool:
        """Whichever API group passes Secrets on."""
        return self.plural == "secrets" and self.kind == "Secret"

    def path(self, namespace: str) -> str:
        scope = f"/namespaces/{namespace}" if namespace and self.namespaced else ""
        return f"/{'apis' if self.group else 'api'}/{self.api_version}{scope}/{self.plural}"

    def answers_to(self, name: str, qualifier: str) -> bool:
        version = self.api_version.rpartition("/")[2]
        qualifiers = ("", self.group, f"{version}.{self.group}".rstrip("."))
        return name in (self.plural, self.kind.lower(), *self.short_names) and qualifier in qualifiers


@record
class Catalogue:
    resources: tuple[Resource, ...]
    # API groups that did not answer, such as that of a broken metrics server.
    silent_groups: tuple[str, ...]

    def find(self, kind: str) -> Resource | None:
        """None if the cluster does not serve the kind."""
        name, _, qualifier = kind.lower().rstrip(".").partition(".")
        found = next((resource for resource in self.resources if resource.answers_to(name, qualifier)), None)
        # A bare name may belong to any group of Kubernetes' own. The metrics groups have none of their own.
        own = [one for one in self.silent_groups if _BUILT_IN.fullmatch(one) and "metrics" not in one]
        suspects = [one for one in self.silent_groups if one == qualifier] if qualifier else own
        if found is None and suspects:
            raise SourceError(f"the API group {suspects[0]} does not answer")
        return found


# A group's version, with its kinds if it answers.
_Version = tuple[str, list[Resource] | None]


def discover(api: "ApiServer") -> Catalogue:
    def ask(path: str) -> dict[str, Any]:
        return api.get(path, dict[str, Any], accept=f"{_AGGREGATED}application/json")

    def ask_version(name: str) -> _Version:
        try:
            return name, _listable(name, ask(f"/apis/{name}" if "/" in name else f"/api/{name}")["resources"])
        except (SourceError, LookupError):
            return name, None

    with ThreadPoolExecutor(_PARALLEL_REQUESTS) as pool:
        core, groups = pool.map(ask, ("/api", "/apis"))
        try:
            versions = [*_aggregated(core), *_aggregated(groups)]
            versions += pool.map(ask_version, [*(core.get("versions") or []), *_version_names(groups)])
        except (LookupError, TypeError, AttributeError):
            raise SourceError("the server's list of kinds is not in Kubernetes' format") from None
    # The preferred version comes first.
    resources: dict[tuple[str, str], Resource] = {}
    for resource in (resource for _, listed in versions for resource in listed or []):
        resources.setdefault((resource.group, resource.plural), resource)
    if not resources:
        raise SourceError("the server lists no kinds; a proxy or a login page may be in the way")
    # A bare `networkpolicies` or `nodes` means Kubernetes' own, whatever else has taken the name.
    ordered = sorted(resources.values(), key=lambda one: (one.is_custom, bool(one.group), one.group))
    silent = dict.fromkeys(name.rpartition("/")[0] for name, listed in versions if listed is None)
    return Catalogue(tuple(ordered), tuple(silent))


def _aggregated(answer: dict[str, Any]) -> list[_Version]:
    found: list[_Version] = []
    for group in answer.get("items") or []:
        for version in group.get("versions") or []:
            name = f"{(group.get('metadata') or {}).get('name', '')}/{version['version']}".removeprefix("/")
            entries = [
                entry
                | {"name": entry["resource"], "namespaced": entry["scope"] == "Namespaced"}
                | {"kind": (entry.get("responseKind") or {}).get("kind", "")}
                for entry in version.get("resources") or []
            ]
            found.append((name, None if version.get("freshness") == "Stale" else _listable(name, entries)))
    return found


def _version_names(answer: dict[str, Any]) -> list[str]:
    groups = answer.get("groups") or []
    versions = (one for group in groups for one in [group.get("preferredVersion"), *group["versions"]])
    return list(dict.fromkeys(version["groupVersion"] for version in versions if version))


def _listable(version: str, entries: list[dict[str, Any]] | None) -> list[Resource]:
    return [
        Resource(one["name"], version, one["kind"], one["namespaced"], tuple(one.get("shortNames") or ()))
        for one in entries or []
        if "list" in (one.get("verbs") or ()) and "/" not in one["name"]
    ]
