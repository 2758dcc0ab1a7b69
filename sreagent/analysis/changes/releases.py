"""The revisions that Helm, Argo CD and Flux made of whatever deploys a workload."""

from collections.abc import Iterator
from datetime import datetime

from sreagent.analysis.kube.inventory import Workload, dig, labels_of, name_of
from sreagent.analysis.view import View
from sreagent.contracts.clock import parse_time
from sreagent.contracts.reading import KubeObject
from sreagent.contracts.record import record

_FLUX = {
    "Kustomization": ("kustomize.toolkit.fluxcd.io", "kustomizations"),
    "HelmRelease": ("helm.toolkit.fluxcd.io", "helmreleases"),
}
_SHORT_REVISION = 40


@record
class Revision:
    # Such as "Helm release shop".
    of: str
    what: str
    at: datetime


def helm_release(workload: Workload) -> str:
    labels = labels_of(workload.controller)
    labelled = (
        labels.get("app.kubernetes.io/instance")
        if labels.get("app.kubernetes.io/managed-by") == "Helm"
        else ""
    )
    return str(
        dig(workload.controller, "metadata", "annotations", "meta.helm.sh/release-name") or labelled or ""
    )


def revisions(view: View, workload: Workload) -> list[Revision]:
    """Whoever may not read these tools' records still sees the rollouts, so that is no gap."""
    aside = view.branch()
    found = [*_helm(aside, workload), *_argo(aside, workload), *_flux(aside, workload)]
    view.trail.evidence.update(aside.trail.evidence)
    return found


def _helm(view: View, workload: Workload) -> Iterator[Revision]:
    release = helm_release(workload)
    for entry in (view.helm_history(workload.namespace, release) if release else None) or []:
        if at := parse_time(entry.updated):
            yield Revision(
                f"Helm release {release}", f"revision {entry.revision} ({entry.chart}, {entry.status})", at
            )


def _argo(view: View, workload: Workload) -> Iterator[Revision]:
    labels = labels_of(workload.controller)
    tracked = dig(
        workload.controller, "metadata", "annotations", "argocd.argoproj.io/tracking-id", default=""
    )
    name = tracked.partition(":")[0].rpartition("_")[2] or labels.get("argocd.argoproj.io/instance")
    name = name or labels.get("app.kubernetes.io/instance")
    for application in (view.history("applications.argoproj.io", "") if name else None) or []:
        for entry in _entries(application) if name_of(application) == name else []:
            if at := parse_time(entry.get("deployedAt")):
                commit = str(entry.get("revision") or next(iter(entry.get("revisions") or []), ""))
                person = dig(entry, "initiatedBy", "username")
                yield Revision(
                    f"Argo CD application {name}",
                    commit[:8] + (f", synced by {person}" if person else ""),
                    at,
                )


def _flux(view: View, workload: Workload) -> Iterator[Revision]:
    labels = labels_of(workload.controller)
    for kind, (group, plural) in _FLUX.items():
        name, namespace = labels.get(f"{group}/name"), labels.get(f"{group}/namespace")
        for item in (view.history(f"{plural}.{group}", namespace) if name and namespace else None) or []:
            for entry in _entries(item) if name_of(item) == name else []:
                if at := parse_time(entry.get("firstReconciled") or entry.get("lastDeployed")):
                    revision = str(dig(entry, "metadata", "revision") or entry.get("chartVersion"))
                    yield Revision(f"Flux {kind} {name}", revision[:_SHORT_REVISION], at)


def _entries(item: KubeObject) -> list[KubeObject]:
    return [entry for entry in dig(item, "status", "history", default=[]) if isinstance(entry, dict)]
