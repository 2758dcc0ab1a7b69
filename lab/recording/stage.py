"""What a scenario acts on: the running application, its cluster and the clock."""

from dataclasses import dataclass, field
from typing import Any

from lab.api import Object
from lab.cluster import Lab
from lab.kubelet.nodes import NODES
from lab.kubelet.world import Weather, stamp
from lab.recording import application
from lab.recording.application import NAMESPACE, NAMESPACES
from lab.recording.monitor import KEPT_SECONDS, STEP, Monitor
from lab.recording.settling import clear, settle
from lab.recording.timeline import Timeline

HOUR = 60
DAY = 24 * HOUR

# Long enough for the slowest program to start.
_START_SECONDS = 75
_PROGRESS_DEADLINE = 600
_EVENT_SECONDS = 3600


@dataclass
class Telemetry:
    """What the monitoring knows, and what the recording is to lack."""

    topology: dict[str, dict[str, list[str]]] = field(default_factory=application.topology)
    other_alerts: list[Object] = field(default_factory=list)
    # Whether Alertmanager still lists the page when the snapshot is taken.
    page_still_fires: bool = True
    # Patterns of files in the snapshot, each with the gap that its loss leaves.
    lost: dict[str, str] = field(default_factory=dict)


class Stage:
    def __init__(self, lab: Lab, timeline: Timeline, seed: str) -> None:
        self.lab, self.api, self.timeline = lab, lab.api, timeline
        self.world = lab.kubelet.world
        self.weather = Weather()
        self.monitor = Monitor(self.world, seed)
        self.telemetry = Telemetry()

    @property
    def now(self) -> float:
        return self.world.now()

    def open(self) -> None:
        """A fresh cluster on which the application has run well for days."""
        with self.lab.kubelet.paused() as world:
            world.lag, world.weather = self.timeline.lag, self.weather
            world.pulled.clear()
            world.images.update(application.IMAGES)
        for node in NODES:
            self.lab.kubelet.register(node)
        for node, pool in application.POOLS.items():
            self.api.patch("nodes", node, "", {"metadata": {"labels": {"pool": pool}}})
        self.lab.create("", *application.storage())
        self.create(*application.objects())
        self.lab.wait(lambda: sum("startTime" in pod["status"] for pod in self.pods()) == application.PODS)
        self.monitor.gauges += [
            ("volume:used_ratio", application.DATABASE_CLAIM, lambda at: 0.41),
            ("volume:inodes_used_ratio", application.DATABASE_CLAIM, lambda at: 0.02),
        ]
        self.elapse(9 * DAY)

    def clear(self) -> None:
        clear(self.lab, NAMESPACES)

    def create(self, *items: Object, namespace: str = NAMESPACE) -> None:
        self.lab.create(namespace, *items)

    def patch(self, plural: str, name: str, change: Object, namespace: str = NAMESPACE) -> None:
        self.api.patch(plural, name, namespace, change)

    def release(self, name: str, plural: str = "deployments", **fields: Any) -> None:
        """Rolls out new fields of the workload's container."""
        self.lab.set_container(NAMESPACE, name, plural, **fields)

    def release_pod(self, name: str, **fields: Any) -> None:
        self.patch("deployments", name, {"spec": {"template": {"spec": fields}}})

    def scale(
        self, name: str, replicas: int, plural: str = "deployments", namespace: str = NAMESPACE
    ) -> None:
        self.patch(plural, name, {"spec": {"replicas": replicas}}, namespace)

    def pods(self, app: str = "") -> list[Object]:
        return self.lab.pods(NAMESPACE, app)

    def delete_pods(self, app: str) -> None:
        # The kubelet must have seen what was changed before.
        self.settle()
        for pod in self.pods(app):
            self.api.delete("pods", pod["metadata"]["name"], NAMESPACE)

    def settle(self) -> None:
        settle(self.lab)

    def elapse(self, minutes: float) -> None:
        """Lets time pass, stopping wherever the controllers have something to react to."""
        end = self.now + minutes * 60
        self.settle()
        seen: set[str] = set()
        while self.now < end and (pods := set(self.world.pods)) != seen and self._starting():
            seen = pods
            self._skip(min(_START_SECONDS, end - self.now))
        for item in self.api.items("deployments"):
            self._pass_deadline(item, end)
        self._skip(end - self.now)

    def _starting(self) -> bool:
        return any(
            not pod.ready and self.now - pod.admitted < _START_SECONDS for pod in self.world.pods.values()
        )

    def _skip(self, seconds: float) -> None:
        if seconds < 1:
            return
        self.timeline.skip(round(seconds))
        with self.lab.kubelet.paused() as world:
            while world.lag > self.timeline.lag:
                left = world.lag - self.timeline.lag
                world.lag -= min(left, max(STEP / 2, left - KEPT_SECONDS))
                world.run_due()
                self.monitor.sample()
        self.lab.kubelet.post_heartbeats()
        self.settle()

    def _pass_deadline(self, deployment: Object, end: float) -> None:
        """The real controller calls a rollout stuck once its last progress carries the simulated time."""
        for condition in deployment["status"].get("conditions", []):
            since = self.timeline.simulated(condition["lastUpdateTime"])
            moving = condition["reason"] in (
                "ReplicaSetUpdated",
                "NewReplicaSetCreated",
                "FoundNewReplicaSet",
            )
            if moving and since + _PROGRESS_DEADLINE < end:
                self._skip(since + _PROGRESS_DEADLINE - self.now)
                change = {"status": {"conditions": [condition | {"lastUpdateTime": stamp(since)}]}}
                metadata = deployment["metadata"]
                self.patch("deployments", f"{metadata['name']}/status", change, metadata["namespace"])
                self.settle()

    def expire_events(self) -> None:
        """The API server keeps an event for an hour."""
        for event in self.api.items("events"):
            metadata, repeated = event["metadata"], event.get("series", {}).get("lastObservedTime")
            last = repeated or event.get("lastTimestamp") or metadata["creationTimestamp"]
            if self.timeline.simulated(last) < self.now - _EVENT_SECONDS:
                self.api.delete("events", metadata["name"], metadata["namespace"])
