"""A namespace's workloads with their pods and events: the index that most checks start from."""

import re
from collections import defaultdict
from dataclasses import field
from datetime import datetime
from functools import cached_property
from typing import Any

from sreagent.analysis.view import View, need
from sreagent.contracts.clock import parse_time
from sreagent.contracts.reading import KubeObject
from sreagent.contracts.record import record
from sreagent.contracts.target import Subject

CONTROLLERS = {
    "deployments": "Deployment",
    "statefulsets": "StatefulSet",
    "daemonsets": "DaemonSet",
    "cronjobs": "CronJob",
    "jobs": "Job",
}

# Generated names are drawn from an alphabet with no vowels, so that they spell no words.
_RANDOM = "[bcdfghjklmnpqrstvwxz2456789]"
_POD_ENDINGS = (
    re.compile(rf"-{_RANDOM}{{6,10}}-{_RANDOM}{{5}}$"),  # of a Deployment
    re.compile(rf"-\d{{8,}}(?:-{_RANDOM}{{5}})?$"),  # of a CronJob, or its Job
    re.compile(r"-\d{1,4}$"),  # of a StatefulSet
    re.compile(rf"-{_RANDOM}{{5,10}}$"),  # of a DaemonSet or a Job, or a ReplicaSet's own name
    re.compile(r"-[a-z0-9]{5,10}-[a-z0-9]{5}$"),
)


def dig(data: Any, *path: str, default: Any = None) -> Any:
    """A nested field; the API leaves out, or nulls, whatever is empty."""
    for key in path:
        if not isinstance(data, dict) or (data := data.get(key)) is None:
            return default
    return default if data is None else data


def name_of(item: KubeObject) -> str:
    return str(dig(item, "metadata", "name", default=""))


def labels_of(item: KubeObject) -> dict[str, str]:
    return dict(dig(item, "metadata", "labels", default={}))


def controller_of(item: KubeObject) -> tuple[str, str] | None:
    """The kind and name of the owner. A static pod's owner is its node, which is no controller."""
    owners = [
        owner for owner in dig(item, "metadata", "ownerReferences", default=[]) if owner["kind"] != "Node"
    ]
    owner = next((owner for owner in owners if owner.get("controller")), owners[0] if owners else None)
    return (owner["kind"], owner["name"]) if owner else None


def pod_controller(pod: KubeObject) -> tuple[str, str]:
    """Follows a ReplicaSet to its Deployment by name, since phase A cannot see old ReplicaSets."""
    kind, name = controller_of(pod) or ("Pod", name_of(pod))
    labels = labels_of(pod)
    for label, owner in (("pod-template-hash", "Deployment"), ("rollouts-pod-template-hash", "Rollout")):
        if kind == "ReplicaSet" and label in labels and name.endswith(f"-{labels[label]}"):
            return owner, name.removesuffix(f"-{labels[label]}")
    return kind, name


def owner_names(generated: str) -> list[str]:
    """What the controller of a pod, ReplicaSet or Job of this name may be called, likeliest first."""
    return [generated[: match.start()] for ending in _POD_ENDINGS if (match := ending.search(generated))]


def event_time(event: KubeObject) -> datetime | None:
    """When it last happened, in either of the two event formats."""
    return parse_time(
        dig(event, "series", "lastObservedTime")
        or event.get("lastTimestamp")
        or event.get("eventTime")
        or dig(event, "metadata", "creationTimestamp")
    )


@record
class Workload:
    kind: str
    name: str
    namespace: str
    # Empty when the controller is of a kind that was not listed; then its pods speak for it.
    controller: KubeObject
    pods: list[KubeObject] = field(default_factory=list)
    # A CronJob's Jobs; for a Job, itself.
    jobs: list[KubeObject] = field(default_factory=list)
    # Events about the controller, and about the ReplicaSets or Jobs through which it makes pods.
    events: list[KubeObject] = field(default_factory=list)

    @cached_property
    def subject(self) -> Subject:
        return Subject.workload(self.namespace, self.name)

    @property
    def template(self) -> KubeObject:
        """The pod template, with `metadata` and `spec`."""
        spec = dig(self.controller, "spec", "jobTemplate", "spec") or dig(self.controller, "spec")
        return dict(dig(spec, "template") or (self.pods[0] if self.pods else {}))

    @property
    def containers(self) -> list[KubeObject]:
        return list(dig(self.template, "spec", "containers", default=[]))


@record
class Inventory:
    namespace: str
    workloads: list[Workload]
    by_pod: dict[str, Workload]
    # Keyed by the kind and name of the object that they are about, oldest first.
    events: dict[tuple[str, str], list[KubeObject]]

    def events_about(self, kind: str, item: KubeObject) -> list[KubeObject]:
        """Not those of an earlier object of the same name, as a StatefulSet's pods are."""
        uid = dig(item, "metadata", "uid")
        events = self.events.get((kind, name_of(item)), [])
        return [
            event for event in events if not uid or dig(event, "involvedObject", "uid", default=uid) == uid
        ]


def inventory(view: View, namespace: str) -> Inventory:
    """Raises MissingData if the pods cannot be listed."""
    return view.derived(_build, namespace)


def _build(view: View, namespace: str) -> Inventory:
    kinds = ["pods", "events", *CONTROLLERS]
    listed = dict(zip(kinds, view.each(lambda kind: view.objects(kind, namespace), kinds), strict=True))
    workloads: dict[tuple[str, str], Workload] = {}
    cron_owner = {}
    for plural, kind in CONTROLLERS.items():
        for item in listed[plural] or []:
            key, owner = (kind, name_of(item)), controller_of(item)
            if kind == "Job" and owner and owner[0] == "CronJob":
                cron_owner[key] = owner
                workloads.setdefault(owner, Workload(*owner, namespace, {})).jobs.append(item)
            else:
                workloads[key] = Workload(*key, namespace, item, jobs=[item] if kind == "Job" else [])
    by_pod = {}
    for pod in need(listed["pods"]):
        key = pod_controller(pod)
        key = cron_owner.get(key, key)
        workload = workloads.setdefault(key, Workload(*key, namespace, {}))
        workload.pods.append(pod)
        by_pod[name_of(pod)] = workload
    events = defaultdict(list)
    for event in sorted(listed["events"] or [], key=lambda event: event_time(event) or view.now):
        key = (
            dig(event, "involvedObject", "kind", default=""),
            dig(event, "involvedObject", "name", default=""),
        )
        events[key].append(event)
        if key[0] == "ReplicaSet":
            key = "Deployment", key[1].rpartition("-")[0]
        if key[0] != "Pod" and (concerned := workloads.get(cron_owner.get(key, key))):
            concerned.events.append(event)
    return Inventory(namespace, list(workloads.values()), by_pod, dict(events))


def by_name(view: View, kind: str, namespace: str = "") -> dict[str, KubeObject] | None:
    """None unless the list is whole: what a cut list leaves out may well exist."""
    return view.derived(_by_name, kind, namespace)


def _by_name(view: View, kind: str, namespace: str) -> dict[str, KubeObject] | None:
    items = view.objects(kind, namespace)
    return None if items is None or view.trail.gaps else {name_of(item): item for item in items}
