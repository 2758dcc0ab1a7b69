"""Stands in for Prometheus: samples the simulated pods and nodes as the product's named signals."""

import random
from collections import defaultdict
from collections.abc import Callable, Iterator
from statistics import mean

from lab.api import Object
from lab.kubelet import network
from lab.kubelet.nodes import WORKERS
from lab.kubelet.process import Process
from lab.kubelet.world import World

STEP = 120
KEPT_SECONDS = 3600
UNITS = ("kubelet", "containerd", "kube-proxy")

Labels = dict[str, str]
Sample = tuple[str, Labels, float]

_TIMEOUT_MS = 2000
_RETRANSMIT_MS = 220
_EXACT = ("probe_success", "node_systemd_unit_state", "certificate:", "service:success_ratio")
_STEADY = ("service:memory_bytes", "node:memory_percent", "volume:")


def _cpu(process: Process) -> tuple[float, float]:
    """Cores used, and cores wanted beyond the limit."""
    wanted = process.image.cpu_cores * process.pod.world.weather.load
    limit = process.spec["resources"].get("limits", {}).get("cpu", "1000")
    cores = float(limit[:-1]) / 1000 if limit.endswith("m") else float(limit)
    return min(wanted, cores), max(wanted - cores, 0)


def _latency(process: Process) -> float:
    pod, weather = process.pod, process.pod.world.weather
    used, denied = _cpu(process)
    own = process.image.latency_ms * (1 + 25 * denied / used)
    delay = weather.delay_ms.get(pod.app, 0) + weather.delay_ms.get(pod.node, 0)
    return own + delay + _RETRANSMIT_MS * (pod.node in weather.lossy_nodes) + sum(map(_wait, process.calls()))


def _wait(call: network.Call) -> float:
    return _latency(call.server) if call.server else _TIMEOUT_MS * (call.trouble is network.Trouble.TIMEOUT)


def _memory(process: Process) -> float:
    minutes = (process.pod.world.now() - process.began) / 60
    return (process.image.memory_mi + process.image.leak_mi_per_minute * minutes) * 2**20


def _reached(world: World) -> set[Process]:
    """Requests enter at the pods that nobody is set up to call, and go on from there."""
    calls = [call for process in world.processes() for call in process.calls()]
    called = {call.host.partition(".")[0] for call in calls}
    answered = {call.server.pod.app for call in calls if call.server}
    unreached = called - answered
    return {each for each in world.processes() if each.pod.ready and each.pod.app not in unreached}


def _services(world: World) -> Iterator[Sample]:
    apps = defaultdict(list)
    for process in world.processes():
        if process.image.ports:
            apps[process.pod.namespace, process.pod.app].append(process)
    reached = _reached(world)
    for (namespace, app), processes in apps.items():
        labels = {"namespace": namespace, "service": app}
        yield "service:cpu_cores", labels, sum(_cpu(each)[0] for each in processes)
        yield "service:cpu_throttled_seconds", labels, sum(_cpu(each)[1] for each in processes)
        yield "service:memory_bytes", labels, sum(map(_memory, processes))
        if "http" not in processes[0].image.ports.values():
            continue
        serving = [each for each in processes if each in reached]
        yield "service:requests_per_second", labels, 40 * world.weather.load * bool(serving)
        if serving:
            # Some requests need nothing from the part that is broken.
            yield "service:success_ratio", labels, mean(0.35 if each.failing() else 1 for each in serving)
            yield "service:latency_p50_ms", labels, mean(map(_latency, serving))
            yield "service:latency_p95_ms", labels, 1.8 * mean(map(_latency, serving))


def _nodes(world: World) -> Iterator[Sample]:
    for node in WORKERS:
        processes = [each for each in world.processes() if each.pod.node == node]
        labels = {"node": node}
        yield "node:cpu_percent", labels, 14 + 100 * sum(_cpu(each)[0] for each in processes) / 8
        yield "node:memory_percent", labels, 9 + 100 * sum(map(_memory, processes)) / 2**35
        yield "node:tcp_retransmits_per_second", labels, 46 if node in world.weather.lossy_nodes else 0.2
        for unit in UNITS:
            active = (node, unit) not in world.weather.stopped_units
            yield "node_systemd_unit_state", labels | {"name": f"{unit}.service", "state": "active"}, active


class Monitor:
    def __init__(self, world: World, seed: str) -> None:
        # Series that a scenario adds or overrides: name, labels, and the value at a time.
        self.gauges: list[tuple[str, Labels, Callable[[float], float]]] = []
        self._world = world
        self._random = random.Random(seed)
        self._points: dict[tuple[tuple[str, str], ...], list[tuple[int, float]]] = defaultdict(list)
        self._sampled = 0

    def sample(self) -> None:
        """Takes the latest sample that is due, if it has not been taken."""
        at = int(self._world.now() // STEP * STEP)
        if at == self._sampled:
            return
        self._sampled = at
        gauges = ((name, labels, value_at(at)) for name, labels, value_at in self.gauges)
        samples = (*_services(self._world), *_nodes(self._world), *gauges)
        latest = {(name, *labels.items()): (name, labels, value) for name, labels, value in samples}
        for name, labels, value in latest.values():
            spread = 0 if name.startswith(_EXACT) else 0.002 if name.startswith(_STEADY) else 0.06
            jittered = value * self._random.uniform(1 - spread, 1 + spread)
            self._points[("__name__", name), *labels.items()].append((at, jittered))

    def points(self, name: str, **labels: str) -> list[tuple[int, float]]:
        return self._points[("__name__", name), *labels.items()]

    def response(self) -> Object:
        """The last hour, as Prometheus answers a range query."""
        since = self._sampled - KEPT_SECONDS
        result = [
            {"metric": dict(labels), "values": values}
            for labels, points in sorted(self._points.items())
            if (values := [[at, _number(value)] for at, value in points if at > since])
        ]
        return {"status": "success", "data": {"resultType": "matrix", "result": result}}


def _number(value: float) -> str:
    return f"{value:.0f}" if value >= 100 else f"{value:.3g}"
