"""What the simulated pods share: a clock, the cluster's objects, and the tasks that are due."""

import time
from base64 import b64decode
from collections import defaultdict
from collections.abc import Generator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from lab.api import Api, ApiError, Object
from lab.images import CATALOGUE

if TYPE_CHECKING:
    from lab.kubelet.pod import Pod

WATCHED = ("pods", "secrets", "configmaps")


class Retry(float):
    """A wait that ends early when a Secret or ConfigMap changes."""


# A pod's life is a generator that yields how many seconds pass before its next step.
Steps = Generator[float, None, None]


@dataclass
class Task:
    pod: "Pod"
    steps: Steps
    due: float
    retrying: bool = False


def stamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


class World:
    def __init__(self, api: Api) -> None:
        self._api = api
        self.images = dict(CATALOGUE)
        self.objects: dict[str, dict[tuple[str, str], Object]] = defaultdict(dict)
        self.pods: dict[str, Pod] = {}
        self.tasks: list[Task] = []
        # (node, image) pairs.
        self.pulled: set[tuple[str, str]] = set()

    def now(self) -> float:
        return time.time()

    def data(self, plural: str, namespace: str, name: str) -> dict[str, str] | None:
        """The keys and values of a Secret or ConfigMap. Its watch may be behind that of the pods."""
        try:
            item = self._api.get(plural, name, namespace)
        except ApiError as error:
            if error.status != 404:
                raise
            return None
        data: dict[str, str] = item.get("data", {})
        if plural == "secrets":
            return {key: b64decode(value).decode(errors="replace") for key, value in data.items()}
        return data

    def spawn(self, pod: "Pod", steps: Steps) -> None:
        self.tasks.append(Task(pod, steps, pod.time))

    def end_tasks(self, pod: "Pod") -> None:
        self.tasks = [task for task in self.tasks if task.pod is not pod]

    def wake_retries(self, namespace: str) -> None:
        for task in self.tasks:
            if task.retrying and task.pod.namespace == namespace:
                task.due = min(task.due, self.now())

    def run_due(self) -> float:
        """Runs every step up to now, oldest first. Returns the seconds until the next."""
        now = self.now()
        while self.tasks and (task := min(self.tasks, key=lambda each: each.due)).due <= now:
            task.pod.time = task.due
            pause = next(task.steps, None)
            task.pod.note_transitions()
            if pause is None:
                self.tasks.remove(task)
            else:
                task.due, task.retrying = task.due + pause, isinstance(pause, Retry)
        return min((task.due - now for task in self.tasks), default=60)
