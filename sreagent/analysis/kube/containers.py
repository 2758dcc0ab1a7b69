"""One container of one pod: its spec beside its status and its events."""

from datetime import datetime

from sreagent.analysis.kube.inventory import dig, name_of
from sreagent.analysis.kube.pods import is_sidecar
from sreagent.contracts.clock import parse_time
from sreagent.contracts.reading import KubeObject
from sreagent.contracts.record import record

# Waiting for one of these is part of every start.
_STARTING = ("", "ContainerCreating", "PodInitializing")


@record
class Container:
    pod: KubeObject
    spec: KubeObject
    status: KubeObject
    # It runs to its end before the others start.
    init: bool

    @property
    def name(self) -> str:
        return str(self.spec.get("name", ""))

    @property
    def ready(self) -> bool:
        return bool(self.status.get("ready"))

    @property
    def restarts(self) -> int:
        return int(dig(self.status, "restartCount", default=0))

    @property
    def waiting(self) -> str:
        return str(dig(self.status, "state", "waiting", "reason", default=""))

    @property
    def waiting_message(self) -> str:
        return str(dig(self.status, "state", "waiting", "message", default=""))

    @property
    def stuck(self) -> bool:
        return self.waiting not in _STARTING

    @property
    def running(self) -> bool:
        return dig(self.status, "state", "running") is not None

    @property
    def running_since(self) -> datetime | None:
        return parse_time(dig(self.status, "state", "running", "startedAt"))

    @property
    def terminated(self) -> bool:
        return dig(self.status, "state", "terminated") is not None

    @property
    def last_exit(self) -> KubeObject:
        return dict(
            dig(self.status, "state", "terminated") or dig(self.status, "lastState", "terminated") or {}
        )

    @property
    def exit_code(self) -> int:
        return int(self.last_exit.get("exitCode") or 0)

    @property
    def exited_at(self) -> datetime | None:
        return parse_time(self.last_exit.get("finishedAt"))

    @property
    def last_run_seconds(self) -> float | None:
        """A container that never started has the epoch as its start."""
        started, exited = parse_time(self.last_exit.get("startedAt")), self.exited_at
        return (exited - started).total_seconds() if started and exited and started.timestamp() > 0 else None

    @property
    def facts(self) -> dict[str, str]:
        return {"container": self.name, "pod": name_of(self.pod)}

    def own(self, events: list[KubeObject]) -> list[KubeObject]:
        """The pod's events without those about its other containers."""
        mine = f"{{{self.name}}}"
        return [
            event for event in events if (dig(event, "involvedObject", "fieldPath") or mine).endswith(mine)
        ]


def containers_of(pod: KubeObject) -> list[Container]:
    found = []
    for group, reported in (("initContainers", "initContainerStatuses"), ("containers", "containerStatuses")):
        statuses = {status.get("name"): status for status in dig(pod, "status", reported, default=[])}
        for spec in dig(pod, "spec", group, default=[]):
            init = group == "initContainers" and not is_sidecar(spec)
            found.append(Container(pod, spec, statuses.get(spec.get("name"), {}), init))
    return found
