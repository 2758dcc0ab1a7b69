"""Named signals, by the workload, pod or node that each series is about."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import pairwise
from statistics import median

from sreagent.analysis.kube.inventory import Workload
from sreagent.analysis.kube.pods import created_at, is_live
from sreagent.analysis.metrics.rise import Rise, alert_start, chance_of, rise_of, rise_or_burst
from sreagent.analysis.metrics.series import Points
from sreagent.analysis.network.services import workload_of, workloads_named
from sreagent.analysis.scope.directory import node_names
from sreagent.analysis.view import View
from sreagent.contracts.reading import Series
from sreagent.contracts.record import record
from sreagent.contracts.target import Subject

MESH_PROXIES = ("istio-proxy", "linkerd-proxy", "envoy-sidecar", "consul-dataplane", "kuma-sidecar")
DAY_SECONDS = 24 * 3600
# From this many failed requests, the series' own noise says more than their count.
MANY_FAILURES = 100


@record
class PodSeries:
    """A measure of one pod, or of the average pod where only the workload's sum is known."""

    # Empty when the series is of the whole pod.
    container: str
    points: Points


def by_workload(view: View, namespace: str, signal: str) -> dict[str, Points] | None:
    return view.derived(_by_workload, namespace, signal, 0)


def optional(view: View, namespace: str, signal: str) -> dict[str, Points]:
    """For a signal that others can stand in for, so that its absence is no gap."""
    aside = view.branch()
    found = by_workload(aside, namespace, signal)
    if found is not None:
        view.trail.extend(aside.trail)
    return found or {}


def optional_series(view: View, name: str, namespace: str = "") -> list[Series]:
    aside = view.branch()
    found = aside.signal(name, namespace)
    if found is not None:
        view.trail.extend(aside.trail)
    return [item for item in found or () if item.points]


def by_pod(view: View, namespace: str, signal: str) -> dict[str, list[PodSeries]]:
    """By workload, in the finest detail that there is, so that a change of replicas moves nothing."""
    return view.derived(_by_pod, namespace, signal)


def node_named(view: View, series: Series) -> str:
    """A series may give a node's host name, which can be shorter than its name or in another letter case."""
    name, aside = series.labels.get("node", ""), view.branch()
    return (aside.derived(node_names) or {}).get(name.lower(), name.lower())


def is_fresh(view: View, points: Points) -> bool:
    return view.now.timestamp() - points[-1][0] <= 60 * view.thresholds["unit_sample_stale_minutes"]


def merged(series: Iterable[Points], combine: Callable[[list[float]], float]) -> Points:
    several = list(series)
    if len(several) == 1:
        return several[0]
    values = defaultdict(list)
    for points in several:
        for at, value in points:
            values[at].append(value)
    return [(at, combine(values[at])) for at in sorted(values)]


def against_yesterday(
    view: View, workload: Workload, signal: str, rise: Rise, measure: Callable[[float], float] = float
) -> Rise:
    """What it reached at the same time yesterday is noise too. That is read only once something has risen."""
    if not rise.is_clear():
        return rise
    earlier = (view.derived(_by_workload, workload.namespace, signal, 1) or {}).get(workload.name, ())
    then = [measure(value) for at, value in earlier if at + DAY_SECONDS >= alert_start(view)]
    usual = view.thresholds["noise_margin"] * (median(then) - rise.baseline) if then else 0.0
    return replace(rise, noise=max(rise.noise, usual))


def traffic_of(view: View, subject: Subject) -> Points:
    return optional(view, subject.namespace, "requests_per_second").get(subject.name, ())


def request_rate(view: View, subject: Subject) -> Rise | None:
    return view.derived(_request_rate, subject)


def traffic_rise(view: View, subject: Subject) -> float:
    """How many times as many requests it gets, or 1 if that is within their noise."""
    rate = request_rate(view, subject)
    return rate.level / rate.baseline if rate and rate.baseline > 0 and rate.is_clear() else 1.0


def _request_rate(view: View, subject: Subject) -> Rise | None:
    return rise_of(view, traffic_of(view, subject))


def failures_of(view: View, workload: Workload) -> Rise | None:
    """The share of its requests that fail, while it has any."""
    success, traffic = (
        optional(view, workload.namespace, signal).get(workload.name, ())
        for signal in ("success_ratio", "requests_per_second")
    )
    idle = {at for at, rate in traffic if not rate}
    failed = [(at, 1 - ratio) for at, ratio in success if at not in idle]
    rise = rise_or_burst(view, failed, view.thresholds["failed_added_share"])
    if rise is None:
        return None
    rise = replace(rise, chance=max(rise.chance, _chance_by_count(rise, failed, dict(traffic))))
    return against_yesterday(view, workload, "success_ratio", rise, lambda ratio: 1 - ratio)


def _chance_by_count(rise: Rise, failed: Points, rates: dict[float, float]) -> float:
    """A rate window spreads one failed request over many samples. Zero if there are too many for that."""
    step = median(later[0] - earlier[0] for earlier, later in pairwise(failed))
    before, since = [0.0, 0.0], [0.0, 0.0]
    for at, share in failed:
        counts, requests = since if at >= rise.since.timestamp() - 1 else before, rates.get(at, 0.0) * step
        counts[0] += min(1.0, max(0.0, share)) * requests
        counts[1] += requests
    if not (
        0 < since[0] < MANY_FAILURES
        and before[0] < MANY_FAILURES**2
        and 1 <= before[1] < 1e12
        and since[1] < 1e12
    ):
        return 0.0
    return chance_of(*(round(count) for count in (*before, *since)))


def growth_of(view: View, traffic: Points) -> float | None:
    """How many times as much there is since the alert, and at least 1. None if it is not measured."""
    rise = rise_of(view, traffic)
    if rise is None:
        return None
    return max(1.0, rise.level / rise.baseline) if rise.baseline else float("inf") if rise.level else 1.0


def fall_of(view: View, traffic: Points) -> Rise | None:
    """The rise of the negated series."""
    return rise_of(view, [(at, -rate) for at, rate in traffic])


def has_collapsed(view: View, fall: Rise) -> bool:
    return fall.baseline < 0 and fall.level / fall.baseline <= view.thresholds["traffic_left_share"]


def _grouped(view: View, namespace: str, series: list[Series], label: str) -> dict[str, list[Series]]:
    found = defaultdict(list)
    for item in series:
        for workload in workloads_named(view, namespace, item.labels.get(label, "")) if item.points else ():
            found[workload.name].append(item)
    # A series under the workload's own name covers those that name its pods or its Services.
    return {
        name: [item for item in items if item.labels[label] == name] or items for name, items in found.items()
    }


def _by_workload(view: View, namespace: str, signal: str, days_ago: int) -> dict[str, Points] | None:
    series = view.signal(f"service:{signal}", namespace, days_ago=days_ago)
    if series is None:
        return None
    combine: Callable[[list[float]], float] = (
        max if signal.startswith("latency") else min if signal == "success_ratio" else sum
    )
    groups = _grouped(view, namespace, series, "service")
    return {name: merged((item.points for item in items), combine) for name, items in groups.items()}


def _by_pod(view: View, namespace: str, signal: str) -> dict[str, list[PodSeries]]:
    detailed = _grouped(view, namespace, optional_series(view, f"container:{signal}", namespace), "pod")
    if detailed or signal == "cpu_throttled_ratio":
        return {
            name: [PodSeries(item.labels.get("container", ""), item.points) for item in items]
            for name, items in detailed.items()
        }
    found = {}
    summed = optional_series(view, f"service:{signal}", namespace)
    for name, items in _grouped(view, namespace, summed, "service").items():
        workload = workload_of(view, Subject.workload(namespace, name))
        of_pods = all(item.labels["service"].startswith(f"{name}-") for item in items)
        found[name] = [
            PodSeries("", item.points if of_pods else _per_pod(workload, item.points)) for item in items
        ]
    return found


def _per_pod(workload: Workload, points: Points) -> Points:
    """Each sample is shared among the pods that there were. An earlier rollout had as many as now."""
    born = sorted(at.timestamp() if (at := created_at(pod)) else 0 for pod in filter(is_live, workload.pods))
    if len(born) < 2:
        return points
    return [(at, value / (bisect_right(born, at) or len(born))) for at, value in points]
