"""Edits to the ConfigMaps and Secrets that a workload reads, and whether its pods have seen them."""

from collections.abc import Iterator
from datetime import datetime

from sreagent.analysis.changes.diff import Difference, data_differences
from sreagent.analysis.changes.writes import last_write
from sreagent.analysis.kube.containers import containers_of
from sreagent.analysis.kube.inventory import Workload, dig, name_of
from sreagent.analysis.kube.pods import created_at, is_live
from sreagent.analysis.view import View
from sreagent.contracts.clock import rfc3339
from sreagent.contracts.reading import KubeObject
from sreagent.contracts.record import record

SHOWN_DIFFERENCES = 5


@record
class Edit:
    # ConfigMap or Secret.
    kind: str
    name: str
    # Where no managedFields date it, the first time that it was seen changed.
    at: datetime
    manager: str = ""
    # Known only if an earlier triage or patrol saw the ConfigMap, which it last did at `seen_before`.
    changed: tuple[Difference, ...] = ()
    seen_before: datetime | None = None

    @property
    def by(self) -> str:
        return f" by {self.manager}" if self.manager else ""

    @property
    def proof(self) -> tuple[str, ...]:
        if self.seen_before:
            shown = map(str, self.changed[:SHOWN_DIFFERENCES])
            return (*shown, f"compared with what was read at {rfc3339(self.seen_before)}")
        unknown = (
            "its values are never read" if self.kind == "Secret" else "no earlier triage or patrol saw it"
        )
        return (f"managedFields: written at {rfc3339(self.at)}; no diff, as {unknown}",)


def edits_of(view: View, workload: Workload) -> list[Edit]:
    """The latest edit of each ConfigMap and Secret that it reads."""
    used = dict.fromkeys((kind, name) for kind, name, _ in references(workload.template))
    found = (view.derived(_edits, kind, workload.namespace).get(name) for kind, name in used)
    return [edit for edit in found if edit and edit.at <= view.now]


def has_reached(workload: Workload, edit: Edit) -> bool:
    """A mounted file follows the edit. The environment, and a file mounted by subPath, wait for a restart."""
    return (edit.kind, edit.name, True) in references(workload.template) or started_since(workload, edit)


def started_since(workload: Workload, edit: Edit) -> bool:
    containers = (
        item for pod in workload.pods if is_live(pod) for item in containers_of(pod) if not item.init
    )
    return any(item.running_since is None or item.running_since >= edit.at for item in containers)


def references(template: KubeObject) -> Iterator[tuple[str, str, bool]]:
    """The kind, the name, and whether a running container sees an edit."""
    spec = dig(template, "spec", default={})
    containers = [*dig(spec, "containers", default=[]), *dig(spec, "initContainers", default=[])]
    for container in containers:
        sources = [
            *dig(container, "envFrom", default=[]),
            *(entry["valueFrom"] for entry in dig(container, "env", default=[]) if "valueFrom" in entry),
        ]
        for kind, prefix in (("ConfigMap", "configMap"), ("Secret", "secret")):
            names = (
                dig(source, prefix + ending, "name") for source in sources for ending in ("Ref", "KeyRef")
            )
            yield from ((kind, name, False) for name in names if name)
    mounts = [mount for container in containers for mount in dig(container, "volumeMounts", default=[])]
    for volume in dig(spec, "volumes", default=[]):
        own = [mount for mount in mounts if mount.get("name") == volume.get("name")]
        follows = not own or not all(mount.get("subPath") for mount in own)
        for source in (volume, *dig(volume, "projected", "sources", default=[])):
            if (name := dig(source, "configMap", "name")) and name != "kube-root-ca.crt":
                yield "ConfigMap", name, follows
            if name := dig(source, "secret", "secretName") or dig(source, "secret", "name"):
                yield "Secret", name, follows


def _edits(view: View, kind: str, namespace: str) -> dict[str, Edit | None]:
    # Few people may list Secrets, and the checks that need them say so.
    items = (view.branch() if kind == "Secret" else view).history(f"{kind.lower()}s", namespace)
    return {name_of(item): _edit(view, kind, namespace, item) for item in items or []}


def _edit(view: View, kind: str, namespace: str, item: KubeObject) -> Edit | None:
    name, data, write = name_of(item), item.get("data") or {}, last_write(item, "data")
    versions = view.config_versions(namespace, name) if kind == "ConfigMap" else []
    same = [each for each in versions if not any(data_differences(each.data, data))]
    other = (each for each in reversed(versions) if each not in same and each.last_seen <= view.now)
    earlier = next(other, None)
    unchanged_since = min(
        (each.first_seen for each in same if not earlier or each.first_seen > earlier.last_seen),
        default=view.now,
    )
    if earlier is None:
        return Edit(kind, name, write.at, write.manager) if write else None
    changed = tuple(data_differences(earlier.data, data))
    if write and write.at >= earlier.last_seen:
        return Edit(kind, name, write.at, write.manager, changed, earlier.last_seen)
    created = created_at(item)
    at = created if created and created > earlier.last_seen else min(unchanged_since, view.now)
    return Edit(kind, name, at, "", changed, earlier.last_seen)
