"""The service catalog: who owns which namespace and who depends on whom. No pack can add to it."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from sreagent.contracts.documents import convert, parse_yaml, read_text, suggestion
from sreagent.contracts.errors import UsageError
from sreagent.contracts.situation import Sensitivity

CATALOG_FILE = "catalog.yaml"


@dataclass(frozen=True)
class App:
    namespaces: tuple[str, ...]
    depends_on: tuple[str, ...] = ()
    # Who may grant its namespaces to an incident.
    approvers: tuple[str, ...] = ()
    # Whether those who depend on it may have a summary made.
    share_summaries: bool = False
    # An incident's kubeconfig context, to the one that logs in to that cluster as this application.
    identities: dict[str, str] = field(default_factory=dict)
    sensitivity: Sensitivity = Sensitivity.NORMAL


@dataclass(frozen=True)
class Catalog:
    apps: dict[str, App]
    # Namespaces that every incident may read.
    shared: tuple[str, ...] = ("kube-system",)

    @property
    def version(self) -> str:
        return hashlib.sha256(repr(self).encode()).hexdigest()[:12]

    @property
    def sensitivities(self) -> dict[str, Sensitivity]:
        return {namespace: app.sensitivity for app in self.apps.values() for namespace in app.namespaces}

    def owner(self, namespace: str) -> str:
        return next((name for name, app in self.apps.items() if namespace in app.namespaces), "")

    def identity(self, namespace: str, context: str) -> str:
        """Empty if the catalog names none."""
        app = self.apps.get(self.owner(namespace))
        return app.identities.get(context, "") if app else ""

    def open_to(self, paged: Iterable[str]) -> frozenset[str]:
        """What an incident about these namespaces may read with no grant."""
        own = [*paged]
        own += [namespace for app in self._apps_of(own) for namespace in app.namespaces]
        return frozenset([*own, *self.shared])

    def dependencies(self, paged: Iterable[str]) -> tuple[str, ...]:
        needed = (self.apps[name] for app in self._apps_of(paged) for name in app.depends_on)
        return tuple(dict.fromkeys(namespace for app in needed for namespace in app.namespaces))

    def _apps_of(self, namespaces: Iterable[str]) -> list[App]:
        return [self.apps[name] for name in dict.fromkeys(map(self.owner, namespaces)) if name]


def load_catalog(home: Path) -> Catalog | None:
    """A catalog that cannot be read is an error: going on without it would open every namespace."""
    path = home / CATALOG_FILE
    if not (path.exists() or path.is_symlink()):
        return None
    catalog = convert(parse_yaml(read_text(path), path, as_text=True), Catalog, path)
    owners: dict[str, str] = {}
    for name, app in catalog.apps.items():
        for needed in set(app.depends_on).difference(catalog.apps):
            raise UsageError(
                f"{path}: {name} depends on an unknown {needed}; {suggestion(needed, catalog.apps)}"
            )
        for namespace in app.namespaces:
            if owners.setdefault(namespace, name) != name:
                raise UsageError(f"{path}: both {owners[namespace]} and {name} own {namespace}")
    return catalog
