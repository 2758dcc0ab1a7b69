"""Each workload's latest rollout."""

from collections import defaultdict
from datetime import datetime

from sreagent.analysis.changes.diff import Difference, differences
from sreagent.analysis.changes.writes import SAME_MOMENT, last_write
from sreagent.analysis.kube.events import message_of
from sreagent.analysis.kube.inventory import Workload, controller_of, dig, event_time, inventory, name_of
from sreagent.analysis.kube.pods import condition, created_at
from sreagent.analysis.view import View, need
from sreagent.contracts.clock import parse_time
from sreagent.contracts.reading import KubeObject
from sreagent.contracts.record import record

REVISION = "deployment.kubernetes.io/revision"
ARGO_REVISION = "rollout.argoproj.io/revision"
REUSED = "deployment.kubernetes.io/revision-history"


@record
class Rollout:
    workload: Workload
    at: datetime
    revision: int
    previous_revision: int
    changed: list[Difference]
    # The pods of the new revision.
    pods: list[KubeObject]
    # It went back to an earlier template.
    rollback: bool

    @property
    def event(self) -> str:
        what = "was rolled back" if self.rollback else f"rolled out revision {self.revision}"
        return f"{self.workload.name} {what}"


def rollouts(view: View, namespace: str) -> list[Rollout]:
    """A first revision is no change. Raises MissingData if the history cannot be read."""
    workloads = inventory(view, namespace).workloads
    records = list(need(view.history("replicasets", namespace)))
    if any(workload.kind in ("StatefulSet", "DaemonSet") for workload in workloads):
        records += view.history("controllerrevisions", namespace) or []
    by_owner = defaultdict(list)
    for revision in sorted(filter(revision_of, records), key=revision_of):
        by_owner[controller_of(revision)].append(revision)
    found = (_latest(view, workload, by_owner[workload.kind, workload.name]) for workload in workloads)
    return [rollout for rollout in found if rollout]


def revision_of(record: KubeObject) -> int:
    notes = dig(record, "metadata", "annotations", default={})
    text = str(record.get("revision") or notes.get(REVISION) or notes.get(ARGO_REVISION))
    return int(text) if text.isdecimal() else 0


def template_of(record: KubeObject) -> KubeObject:
    return dict(dig(record, "spec", "template") or dig(record, "data", "spec", "template", default={}))


def _latest(view: View, workload: Workload, records: list[KubeObject]) -> Rollout | None:
    if len(records) < 2:
        return None
    old, new = records[-2:]
    pods = [pod for pod in workload.pods if _is_of(pod, new)]
    at = created_at(new)
    undone = bool(at and at < (created_at(old) or at))
    reused = bool(dig(new, "metadata", "annotations", REUSED))
    # Releasing again what was rolled back also reuses a record, but the younger of the two.
    undone = undone or (reused and at == created_at(old))
    if undone or reused:
        at = _rolled_back_at(view, workload, old, new, pods)
    changed = list(differences(template_of(old), template_of(new)))
    return Rollout(workload, at, revision_of(new), revision_of(old), changed, pods, undone) if at else None


def _rolled_back_at(
    view: View, workload: Workload, old: KubeObject, new: KubeObject, pods: list[KubeObject]
) -> datetime | None:
    """A rollback gives an old record a new number, and its pods may have run all along.

    Each trace that it leaves is from that moment or later, so the earliest is the closest.
    """
    events = view.history("events", workload.namespace) or []
    emptied = f"Scaled down replica set {name_of(old)} "
    listed = view.history(f"{workload.kind.lower()}s", workload.namespace) or []
    controller = next((item for item in listed if name_of(item) == workload.name), {})
    traces = [
        min(filter(None, map(created_at, pods)), default=None),
        max(
            filter(None, (event_time(each) for each in events if message_of(each).startswith(emptied))),
            default=None,
        ),
        *(write.at for write in (last_write(controller, "spec", "template"), last_write(new)) if write),
    ]
    replaced = created_at(old)
    later = [at for at in traces if at and (not replaced or at > replaced + SAME_MOMENT)]
    # With no other trace, the last progress that the controller noted is the end of the rollback.
    finished = parse_time(condition(controller, "Progressing").get("lastUpdateTime"))
    if later or (finished and (not replaced or finished > replaced)):
        return min(later, default=finished)
    # A release can be undone at once, as by a script.
    return max((at for at in traces if at and replaced and at >= replaced), default=None)


def _is_of(pod: KubeObject, record: KubeObject) -> bool:
    revision = dig(pod, "metadata", "labels", "controller-revision-hash")
    if revision:
        return name_of(record).endswith(revision)
    return controller_of(pod) == ("ReplicaSet", name_of(record))
