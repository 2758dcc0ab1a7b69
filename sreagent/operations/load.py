"""How near to its limits the container is that a diagnostic would run in."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from typing import NamedTuple

from sreagent.analysis.kube.containers import Container, containers_of
from sreagent.analysis.kube.inventory import dig, name_of
from sreagent.analysis.kube.pods import node_of
from sreagent.analysis.kube.quantity import parse_quantity, show_quantity
from sreagent.contracts.clock import parse_time, utc_now
from sreagent.contracts.operation import Ref
from sreagent.contracts.situation import UNMEASURED, Load, LoadLevel
from sreagent.operations.kube import Kube, answer, api_path, uid_of
from sreagent.operations.plan import ChangePlan
from sreagent.operations.steps import Exec
from sreagent.policy.registry import Action
from sreagent.sources.errors import SourceError

NEAR_LIMIT = 0.9
_OLDEST_SAMPLE = timedelta(minutes=3)
_RECENT_KILL = timedelta(minutes=10)


class _Sample(NamedTuple):
    at: datetime | None
    # Bytes and cores, by the names that limits have. None where the source has no figure yet.
    used: dict[str, float | None]


def load_of(kube: Kube, action: Action, plan: ChangePlan) -> Load:
    """Measured only where it can decide: for a command in a container that takes more than a little."""
    step = plan.steps[0]
    if not isinstance(step, Exec) or action.resource_impact == "low":
        return UNMEASURED
    pod = kube.require(step.ref)
    container = next((one for one in containers_of(pod) if one.name == step.container), None)
    if container is None:
        return UNMEASURED
    killed_at = container.exited_at if container.last_exit.get("reason") == "OOMKilled" else None
    if killed_at and utc_now() - killed_at < _RECENT_KILL:
        return Load(LoadLevel.NEAR_LIMIT, f"{container.name} was OOM-killed in the last 10 minutes")
    stated = dig(container.spec, "resources", "limits", default={})
    limits = {name: limit for name in ("memory", "cpu") if (limit := parse_quantity(stated.get(name)))}
    pressure = _memory_pressure(kube, node_of(pod))
    if pressure == "True":
        return Load(LoadLevel.NEAR_LIMIT, f"its node {node_of(pod)} is under memory pressure")
    if "memory" not in limits and pressure != "False":
        return Load(LoadLevel.UNKNOWN, f"{container.name} has no memory limit, and its node cannot be read")
    return _against(limits, kube, step.ref, container) if limits else Load(LoadLevel.NORMAL)


def _against(limits: dict[str, float], kube: Kube, ref: Ref, container: Container) -> Load:
    # An older sample is of another moment, or of the container before its restart.
    earliest = max(filter(None, [utc_now() - _OLDEST_SAMPLE, container.running_since]))
    for at, used in _samples(kube, ref, container):
        shares = {name: amount / limits[name] for name in limits if (amount := used[name]) is not None}
        if at and at >= earliest and shares.keys() == limits.keys():
            name = max(shares, key=shares.__getitem__)
            told = f"{container.name} uses {shares[name]:.0%} of its {name} limit"
            level = LoadLevel.NEAR_LIMIT if shares[name] >= NEAR_LIMIT else LoadLevel.NORMAL
            return Load(level, f"{told} of {show_quantity(name, limits[name])}")
    unknown = f"neither metrics-server nor the kubelet (nodes/proxy) tells what {container.name} uses now"
    return Load(LoadLevel.UNKNOWN, unknown)


def _memory_pressure(kube: Kube, node: str) -> str:
    with suppress(SourceError):
        conditions = dig(kube.get(Ref("Node", node)), "status", "conditions", default=[])
        return next((one.get("status", "") for one in conditions if one.get("type") == "MemoryPressure"), "")
    return ""


def _samples(kube: Kube, ref: Ref, container: Container) -> Iterator[_Sample]:
    with suppress(SourceError):
        path = f"/apis/metrics.k8s.io/v1beta1/namespaces/{ref.namespace}/pods/{name_of(container.pod)}"
        metrics = answer(kube.reader.run(["get", "--raw", path]))
        for one in dig(metrics, "containers", default=[]):
            if one.get("name") == container.name:
                used = {name: _amount(dig(one, "usage", name)) for name in ("memory", "cpu")}
                yield _Sample(parse_time(metrics.get("timestamp")), used)
    with suppress(SourceError):
        # A login for reading seldom has this right.
        path = f"{api_path(Ref('Node', node_of(container.pod)))}/proxy/stats/summary?only_cpu_and_memory=true"
        pods = dig(answer(kube.writer.run(["get", "--raw", path])), "pods", default=[])
        ours = (pod for pod in pods if dig(pod, "podRef", "uid") == uid_of(container.pod))
        for one in (one for pod in ours for one in dig(pod, "containers", default=[])):
            if one.get("name") == container.name:
                memory, cpu = dig(one, "memory", "workingSetBytes"), dig(one, "cpu", "usageNanoCores")
                used = {"memory": _amount(memory), "cpu": _amount(cpu, "n")}
                yield _Sample(parse_time(dig(one, "memory", "time")), used)


def _amount(figure: object, suffix: str = "") -> float | None:
    return None if figure is None else parse_quantity(f"{figure}{suffix}")
