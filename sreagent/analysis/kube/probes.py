"""A container's probe beside what became of it."""

import re
from functools import cached_property

from sreagent.analysis.kube.containers import Container
from sreagent.analysis.kube.events import message_of, occurrences, with_reason
from sreagent.analysis.kube.inventory import dig
from sreagent.analysis.kube.ports import PROBES, probe_target, resolve
from sreagent.contracts.reading import KubeObject
from sreagent.contracts.record import record

# Times in a container's status are whole seconds, and a probe's first run is jittered.
CLOCK_SLACK_SECONDS = 2
KILLED_BY_SIGNAL = (137, 143)

_ADDRESS = re.compile(r"(?:\d+\.\d+\.\d+\.\d+|\]):(\d+)")


@record
class Probe:
    container: Container
    # startupProbe, livenessProbe or readinessProbe
    field: str
    # All the container's events.
    events: list[KubeObject]

    @property
    def kind(self) -> str:
        return self.field.removesuffix("Probe")

    @property
    def spec(self) -> KubeObject:
        return dict(self.container.spec[self.field])

    @property
    def protocol(self) -> str:
        return probe_target(self.spec)[0]

    @property
    def port_as_written(self) -> str:
        return str(probe_target(self.spec)[1])

    @property
    def port(self) -> int | None:
        return resolve(self.port_as_written, dig(self.container.spec, "ports", default=[]))

    @property
    def threshold(self) -> int:
        return int(self.spec.get("failureThreshold", 3))

    @property
    def period(self) -> int:
        return int(self.spec.get("periodSeconds", 10))

    @property
    def patience(self) -> int:
        """The fewest seconds from the container's start until the probe has failed too often."""
        return int(self.spec.get("initialDelaySeconds", 0)) + self.period * (self.threshold - 1)

    @cached_property
    def failures(self) -> list[KubeObject]:
        """An event that does not name its container is told from a sidecar's by the port in it."""
        found = []
        for event in with_reason(self.events, "Unhealthy"):
            message = message_of(event)
            address = None if dig(event, "involvedObject", "fieldPath") else _ADDRESS.search(message)
            elsewhere = address and self.port and int(address[1]) != self.port
            if message.startswith(f"{self.kind.capitalize()} probe") and not elsewhere:
                found.append(event)
        return found

    @property
    def last_failure(self) -> str:
        return message_of(self.failures[-1]) if self.failures else ""

    def failure_like(self, pattern: re.Pattern[str]) -> str:
        return next(filter(pattern.search, map(message_of, reversed(self.failures))), "")

    @property
    def ended_last_run(self) -> bool:
        """Whether the kubelet, and not the process itself, can have ended the last run over this probe."""
        container, run = self.container, self.container.last_run_seconds
        if self.kind == "readiness" or not container.last_exit:
            return False
        too_soon = run is not None and run < self.patience - CLOCK_SLACK_SECONDS
        if too_soon or container.last_exit.get("reason") in ("OOMKilled", "StartError"):
            return False
        kill = f"Container {container.name} failed {self.kind} probe"
        if any(kill in message_of(event) for event in with_reason(self.events, "Killing")):
            return True
        # Events expire, and the kubelet drops them when a pod makes too many.
        if not with_reason(self.events, "Unhealthy"):
            on_cue = run is not None and run <= self.patience + self.period + CLOCK_SLACK_SECONDS
            return container.exit_code in KILLED_BY_SIGNAL or (on_cue and container.exit_code != 1)
        return container.exit_code != 1 and occurrences(self.failures) >= self.threshold

    def __str__(self) -> str:
        target = f"{self.protocol} port {self.port_as_written}" if self.protocol else "exec"
        delay = self.spec.get("initialDelaySeconds", 0)
        timing = (
            f"initialDelaySeconds {delay}, periodSeconds {self.period}, failureThreshold {self.threshold}"
        )
        return f"{self.field}: {target}, {timing}"


def probes_of(container: Container, pod_events: list[KubeObject]) -> list[Probe]:
    events = container.own(pod_events)
    return [Probe(container, field, events) for field in PROBES if container.spec.get(field)]
