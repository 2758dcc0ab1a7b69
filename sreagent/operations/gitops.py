"""Finds the Argo CD or Flux object that manages a target, and the way to make a change in Git instead."""

import posixpath
import re
import shlex
from dataclasses import dataclass

from sreagent.analysis.kube.inventory import dig, name_of
from sreagent.contracts.errors import SreagentError
from sreagent.contracts.reading import KubeObject
from sreagent.operations.kube import Kube

_COMMIT = re.compile(r"\b[0-9a-f]{40}$")
_FLUX = {
    "kustomize.toolkit.fluxcd.io": ("Kustomization", "kustomizations"),
    "helm.toolkit.fluxcd.io": ("HelmRelease", "helmreleases"),
}


@dataclass(frozen=True)
class GitOpsOwner:
    """Whatever could not be read is empty."""

    name: str
    # False only where it is seen to leave a change alone until its next sync.
    corrects_drift: bool = True
    repository: str = ""
    # The application's own folder in the repository.
    path: str = ""
    # Oldest first.
    revisions: tuple[str, ...] = ()

    @property
    def place(self) -> str:
        return ", ".join(filter(None, [self.repository or "its repository", self.path]))

    def advice(self, goes_back: bool) -> tuple[str, ...]:
        said = [f"{self.name} manages it and would put it back. Make the change in {self.place}."]
        if goes_back and len(self.revisions) > 1:
            said.append(
                f"It is at {self.revisions[-1]}; the last revision before that was {self.revisions[-2]}."
            )
        if goes_back and self.revert():
            said.append(
                f"From the repository's root, the commands undo what changed under {self.path} between "
                "the two, and nothing else."
            )
        return tuple(said)

    def objection(self) -> str:
        return (
            f"{self.name} manages it. It does not correct drift, but its next sync will undo this, so make "
            f"the change in {self.place} too."
        )

    def revert(self) -> tuple[str, ...]:
        """Other applications may share the repository, so there is no command without a path to keep to."""
        commits = [found[0] for one in self.revisions[-2:] if (found := _COMMIT.search(one))]
        if len(commits) < 2 or not self.path:
            return ()
        (good, bad), path = commits, shlex.quote(self.path)
        message = shlex.quote(f"Roll {self.path} back to {good[:12]}")
        return (
            f"git diff-tree -p --binary {bad} {good} -- {path} | git apply --index",
            f"git commit -m {message} -- {path}",
            "git push",
        )


def gitops_owner(kube: Kube, metadata: KubeObject, through_helm: bool) -> GitOpsOwner | None:
    """`through_helm` is for a change that makes a new revision of a Helm release."""
    return _flux(kube, metadata.get("labels", {}), through_helm) or _argo(kube, metadata)


def _argo(kube: Kube, metadata: KubeObject) -> GitOpsOwner | None:
    labels = metadata.get("labels", {})
    tracked = dig(metadata, "annotations", "argocd.argoproj.io/tracking-id", default="").partition(":")[0]
    certain = tracked or labels.get("argocd.argoproj.io/instance", "")
    # An application outside Argo CD's own namespace is written NAMESPACE_NAME.
    name = (certain or labels.get("app.kubernetes.io/instance", "")).rpartition("_")[2]
    applications = _named(kube, "applications.argoproj.io", "", name) if name else []
    # Helm sets the instance label too, so by itself it proves nothing.
    listing = [one for one in applications if _lists(one, metadata)]
    application = next(iter(listing or (applications if certain else [])), None)
    if application is None:
        return GitOpsOwner(f"The Argo CD application {name}") if certain else None
    automated = dig(application, "spec", "syncPolicy", "automated", default={})
    source, revisions = _last_changed_source(application)
    return GitOpsOwner(
        f"The Argo CD application {name}",
        bool(automated.get("selfHeal")) and automated.get("enabled") is not False,
        source.get("repoURL", ""),
        posixpath.normpath(source["path"]) if source.get("path") else "",
        revisions,
    )


def _last_changed_source(application: KubeObject) -> tuple[KubeObject, tuple[str, ...]]:
    """Of an application's sources, the one that its last real sync moved, with that source's revisions."""
    sources = application["spec"].get("sources") or [application["spec"].get("source", {})]
    history = dig(application, "status", "history", default=[])
    syncs = [one.get("revisions") or [one.get("revision", "")] for one in history]
    syncs = [revisions for revisions in syncs if len(revisions) == len(sources)]
    moved = (at for sync in reversed(syncs) for at, one in enumerate(sync) if one != syncs[-1][at])
    position = next(moved, 0)
    return sources[position], _distinct([sync[position] for sync in syncs])


def _lists(application: KubeObject, metadata: KubeObject) -> bool:
    own = (metadata["name"], metadata.get("namespace"))
    resources = dig(application, "status", "resources", default=[])
    return any((one.get("name"), one.get("namespace")) == own for one in resources)


def _flux(kube: Kube, labels: dict[str, str], through_helm: bool) -> GitOpsOwner | None:
    group = next((group for group in _FLUX if f"{group}/name" in labels), None)
    if group is None:
        return None
    kind, plural = _FLUX[group]
    name, namespace = labels[f"{group}/name"], labels.get(f"{group}/namespace", "")
    item = next(iter(_named(kube, f"{plural}.{group}", namespace, name)), None)
    if item is None:
        return GitOpsOwner(f"The Flux {kind} {namespace}/{name}")
    spec, status = item["spec"], item.get("status", {})
    source = spec.get("sourceRef") or dig(spec, "chart", "spec", "sourceRef", default={})
    sources = f"{source.get('kind')}.source.toolkit.fluxcd.io".lower()
    found = _named(kube, sources, source.get("namespace", namespace), source["name"]) if source else []
    # Flux applies every commit to the repository, but adds to the history only when the manifests change.
    history = [
        dig(one, "metadata", "revision") or one.get("chartVersion", "") for one in status.get("history", [])
    ]
    # A HelmRelease always undoes a foreign revision, but watches its objects only when told to.
    watches = kind == "Kustomization" or through_helm or dig(spec, "driftDetection", "mode") == "enabled"
    in_git = kind == "Kustomization" and source.get("kind") == "GitRepository"
    return GitOpsOwner(
        f"The Flux {kind} {namespace}/{name}",
        watches and not spec.get("suspend"),
        dig(found[0], "spec", "url", default="") if found else "",
        posixpath.normpath(spec.get("path", "").lstrip("/")) if in_git else "",
        _distinct(history[::-1]),
    )


def _distinct(revisions: list[str]) -> tuple[str, ...]:
    """A revision that was synced several times keeps its latest place."""
    return tuple(reversed(dict.fromkeys(filter(None, reversed(revisions)))))


def _named(kube: Kube, kinds: str, namespace: str, name: str) -> list[KubeObject]:
    try:
        found = kube.items(kinds, namespace, f"--field-selector=metadata.name={name}")
    except SreagentError:
        return []
    return [item for item in found if name_of(item) == name]
