"""What a workload's containers use: CPU against its limit, and use that has jumped with no more traffic."""

from collections.abc import Iterator

from sreagent.analysis.kube.inventory import Workload, dig
from sreagent.analysis.kube.pods import created_at, is_live, lasting_containers
from sreagent.analysis.kube.quantity import parse_quantity, show_quantity
from sreagent.analysis.metrics.rise import Rise, rise_of
from sreagent.analysis.metrics.signals import (
    MESH_PROXIES,
    PodSeries,
    against_yesterday,
    by_pod,
    by_workload,
    growth_of,
    merged,
    optional,
)
from sreagent.analysis.network.services import workload_of
from sreagent.analysis.view import MissingData, View, minutes
from sreagent.contracts.record import record
from sreagent.contracts.target import Subject

USAGE_SIGNALS = {"cpu": "cpu_cores", "memory": "memory_bytes"}


@record
class Limit:
    # Empty when a whole pod is measured and several of its containers could be meant.
    container: str
    # Zero if there is none.
    amount: float


@record
class Cpu:
    """One container, in whichever pod has the most. Any of the three measures may be missing."""

    workload: Workload
    limit: Limit
    used: Rise | None
    # The share of its active periods in which it was throttled, and the seconds throttled per second.
    periods: Rise | None
    seconds: Rise | None
    # The measure that shows it at its limit, if one does.
    saturation: Rise | None
    # And it was not there before the problem.
    newly_saturated: bool


@record
class Surge:
    resource: str
    rise: Rise

    def __str__(self) -> str:
        before, after = (
            show_quantity(self.resource, round(value, 3) or 0.001)
            for value in (self.rise.baseline, self.rise.level)
        )
        return f"its {self.resource.replace('cpu', 'CPU')} use rose from {before} to {after} a pod"


def limit_of(workload: Workload, resource: str, container: str = "") -> Limit:
    """Of one container in one pod. With none named, of all but a mesh proxy, whose own is roomy."""
    every = lasting_containers(next(filter(is_live, workload.pods), workload.template))
    meant = [each for each in every if each["name"] == container] or [
        each for each in every if each["name"] not in MESH_PROXIES
    ]
    amounts = {each["name"]: parse_quantity(dig(each, "resources", "limits", resource)) for each in meant}
    limited = [name for name, amount in amounts.items() if amount]
    return Limit(container or (limited[0] if len(limited) == 1 else ""), sum(amounts.values()))


def cpu_use(view: View, namespace: str) -> dict[Subject, Cpu]:
    """Each workload's most strained container. Raises MissingData if nothing about CPU is measured."""
    return view.derived(_cpu_use, namespace)


def surges(view: View, namespace: str) -> dict[Subject, list[Surge]]:
    return view.derived(_surges, namespace)


def extra_packets(view: View, workload: Workload) -> Rise | None:
    """Packets that no requests account for are sent again, or open new connections."""
    rise = rise_of(view, optional(view, workload.namespace, "packets_sent_per_second").get(workload.name, ()))
    growth = _traffic_growth(view, workload)
    if rise and growth and rise.is_clear() and rise.by(growth * view.thresholds["extra_packets_ratio"]):
        return rise
    return None


def _by_container(view: View, series: list[PodSeries]) -> dict[str, Rise]:
    rises = {
        container: rise_of(view, merged((item.points for item in series if item.container == container), max))
        for container in sorted({item.container for item in series})
    }
    return {container: rise for container, rise in rises.items() if rise}


def _cpu_use(view: View, namespace: str) -> dict[Subject, Cpu]:
    used, periods = (by_pod(view, namespace, signal) for signal in ("cpu_cores", "cpu_throttled_ratio"))
    seconds = {} if periods else by_pod(view, namespace, "cpu_throttled_seconds")
    if not (used or periods or seconds):
        by_workload(view, namespace, "cpu_cores")
        raise MissingData
    found = {}
    for name in sorted({*used, *periods, *seconds}):
        workload = workload_of(view, Subject.workload(namespace, name))
        usage, *throttling = (_by_container(view, each.get(name, [])) for each in (used, periods, seconds))
        containers = [
            _cpu(
                view, workload, container, usage.get(container), *(each.get(container) for each in throttling)
            )
            for container in throttling[0] or throttling[1] or usage
        ]
        if containers:
            found[workload.subject] = max(containers, key=_strain)
    return found


def _strain(cpu: Cpu) -> tuple[bool, bool, float]:
    measure = cpu.periods or cpu.seconds or cpu.used
    return cpu.newly_saturated, bool(cpu.saturation), measure.peak if measure else 0.0


def _cpu(
    view: View,
    workload: Workload,
    container: str,
    used: Rise | None,
    periods: Rise | None,
    seconds: Rise | None,
) -> Cpu:
    limits, limit = view.thresholds, limit_of(workload, "cpu", container)
    throttled = periods or seconds
    if throttled and throttled.level >= limits["cpu_throttled_share"]:
        newly = throttled.by(limits["cpu_throttled_ratio"]) or throttled.is_clear()
        return Cpu(workload, limit, used, periods, seconds, throttled, newly)
    if used and limit.amount and not throttled:
        # A burst is throttled long before a minute's average reaches the limit.
        jumped = used.by(limits["cpu_surge_ratio"]) and used.is_clear()
        if used.level >= limit.amount * limits["cpu_burst_limit_share" if jumped else "cpu_limit_share"]:
            return Cpu(workload, limit, used, None, None, used, used.is_clear())
    return Cpu(workload, limit, used, periods, seconds, None, False)


def _traffic_growth(view: View, workload: Workload) -> float | None:
    return growth_of(view, optional(view, workload.namespace, "requests_per_second").get(workload.name, ()))


def _surges(view: View, namespace: str) -> dict[Subject, list[Surge]]:
    found: dict[Subject, list[Surge]] = {}
    for resource, signal in USAGE_SIGNALS.items():
        for name, series in by_pod(view, namespace, signal).items():
            workload = workload_of(view, Subject.workload(namespace, name))
            # Work that comes and goes is what a job is for.
            if workload.kind not in ("Job", "CronJob"):
                rises = _surging(view, workload, resource, series)
                if rise := max(rises, key=lambda each: each.added, default=None):
                    found.setdefault(workload.subject, []).append(Surge(resource, rise))
    return found


def _surging(view: View, workload: Workload, resource: str, series: list[PodSeries]) -> Iterator[Rise]:
    limits = view.thresholds
    for container, rise in _by_container(view, series).items():
        limit = limit_of(workload, resource, container).amount or float("inf")
        least = min(limits[f"{resource}_surge_added"], limits["surge_limit_share"] * limit)
        ratio = limits[f"{resource}_surge_ratio"]
        if not (rise.is_clear(least) and rise.by(ratio) and rise.chance <= limits["lead_chance"]):
            continue
        explained = _is_daily(view, workload, resource) or _came_with_a_pod(view, workload, rise)
        if not explained and rise.by(ratio * (_traffic_growth(view, workload) or 1)):
            yield rise


def _is_daily(view: View, workload: Workload, resource: str) -> bool:
    signal = USAGE_SIGNALS[resource]
    summed = rise_of(view, optional(view, workload.namespace, signal).get(workload.name, ()))
    return bool(
        summed and summed.is_clear() and not against_yesterday(view, workload, signal, summed).is_clear()
    )


def _came_with_a_pod(view: View, workload: Workload, rise: Rise) -> bool:
    """A pod that starts is busy for a while, and is counted together with the one that it replaces."""
    created = filter(None, map(created_at, workload.pods))
    return any(abs(at - rise.since) <= minutes(view, "change_lag_minutes") for at in created)
