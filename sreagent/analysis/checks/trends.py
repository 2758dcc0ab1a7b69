"""Things that run out on a schedule: memory that leaks, and volumes that fill."""

from collections.abc import Iterator
from dataclasses import astuple
from datetime import datetime, timedelta
from itertools import islice, pairwise

from sreagent.analysis.api import (
    Finding,
    MissingData,
    Output,
    Stance,
    Subject,
    View,
    Workload,
    check,
    facts,
    inventory,
    observed,
    strength,
)
from sreagent.analysis.kube.pods import claim_names
from sreagent.analysis.kube.quantity import show_quantity
from sreagent.analysis.logs.reading.mounts import mounts_of, named_in
from sreagent.analysis.logs.reading.workloads import began, optional_logs
from sreagent.analysis.metrics.alert_rules import current
from sreagent.analysis.metrics.resources import limit_of
from sreagent.analysis.metrics.series import Points, moment, spark, trend_per_hour
from sreagent.analysis.metrics.signals import PodSeries, by_pod, by_workload, optional
from sreagent.analysis.network.call_graph import dependents
from sreagent.analysis.scope.labels import Clue
from sreagent.analysis.scope.names import workloads_behind
from sreagent.contracts.clock import short_duration, short_time
from sreagent.contracts.log_pattern import ErrorKind
from sreagent.contracts.reading import Series

# A fall to less than this share of the level is a restart, or a clean-up.
RESET_SHARE = 0.7
# A climb of a few minutes, as after a clean-up, foretells only this many times its own length.
FORECAST_REACH = 12
VOLUME_SIGNALS = {"volume:used_ratio": "space", "volume:inodes_used_ratio": "inodes"}


@check("memory-leak")
def memory_leak(view: View, namespace: str) -> Output:
    memory = by_pod(view, namespace, "memory_bytes")
    long_enough = 60 * view.thresholds["leak_minutes"]
    if not any(
        each.points[-1][0] - each.points[0][0] >= long_enough for some in memory.values() for each in some
    ):
        by_workload(view, namespace, "memory_bytes")
        raise MissingData
    for workload in inventory(view, namespace).workloads:
        leaks = (
            _leak(view, workload, climb, series)
            for series in sorted(
                memory.get(workload.name, ()), key=lambda each: each.points[-1], reverse=True
            )
            for climb in _climbs(series.points)[:2]
            if climb[-1][0] - climb[0][0] >= long_enough
        )
        yield from islice(filter(None, leaks), 1)


@check("volume-space")
def volume_space(view: View, namespace: str) -> Output:
    workloads = inventory(view, namespace).workloads
    claimed = any(claim_names(pod) for workload in workloads for pod in workload.pods)
    if not claimed and not view.page.label_values("persistentvolumeclaim"):
        yield from _out_of_space(view, namespace, {})
        return
    measured = {unit: view.signal(signal, namespace) for signal, unit in VOLUME_SIGNALS.items()}
    yield from _out_of_space(
        view, namespace, _freed(view, [one for some in measured.values() for one in some or ()])
    )
    if not any(measured.values()):
        raise MissingData
    for unit, series in measured.items():
        for item in series or ():
            if item.points:
                yield from _filling(view, namespace, item, unit)


def _climbs(points: Points) -> list[Points]:
    """The stretches between resets, latest first."""
    resets = [at for at, (a, b) in enumerate(pairwise(points), start=1) if b[1] < RESET_SHARE * a[1]]
    return [points[start:end] for start, end in pairwise([0, *resets, len(points)]) if end > start][::-1]


def _leak(view: View, workload: Workload, climb: Points, series: PodSeries) -> Finding | None:
    """A cache that warms up levels off, and memory that follows the load is no leak."""
    limits, points, per_hour = view.thresholds, series.points, trend_per_hour(climb)
    first, middle, last = climb[0][1], climb[len(climb) // 2][1], climb[-1][1]
    if (
        not per_hour
        or last < first * (1 + limits["leak_growth_share"])
        or last - middle < (middle - first) / 2
    ):
        return None
    load = optional(view, workload.namespace, "requests_per_second").get(workload.name, ())
    if (trend_per_hour(load) or 0) > 0 and load[-1][1] * first >= 0.8 * load[0][1] * last:
        return None
    container, limit = astuple(limit_of(workload, "memory", series.container))
    hours = max(0.0, limit - last) / per_hour
    if hours > limits["leak_horizon_hours"] and workload.subject not in view.target.focus:
        return None
    if not limit:
        outlook = "it has no limit"
    elif climb[-1] != points[-1]:
        outlook = f"it then fell back, as at a restart; the limit is {_bytes(limit)}"
    else:
        outlook = f"it reaches its limit of {_bytes(limit)} in about {short_duration(timedelta(hours=hours))}"
    return Finding(
        workload.subject,
        Stance.FOR,
        f"The memory of {workload.name} grew steadily from {_bytes(first)} to {_bytes(last)} a pod in "
        f"{short_duration(timedelta(seconds=climb[-1][0] - climb[0][0]))}; {outlook}.",
        "memory-leak",
        strength(bool(limit) and (hours < 1 or workload.subject in view.target.focus)),
        (f"memory use rises by {_bytes(per_hour)} an hour",),
        moment(climb[0][0]),
        facts=facts(workload, container=container, limit=limit and _bytes(limit)),
        spark=spark(f"{workload.name} memory (bytes)", points),
    )


def _bytes(amount: float) -> str:
    return show_quantity("memory", amount)


def _filling(view: View, namespace: str, series: Series, unit: str) -> Iterator[Finding]:
    limits, claim = view.thresholds, series.labels.get("persistentvolumeclaim", "")
    climb, used = _climbs(series.points)[0], series.points[-1][1]
    per_hour = trend_per_hour(climb) or trend_per_hour(climb[len(climb) // 2 :]) or 0.0
    hours = max(0.0, 1 - used) / per_hour if per_hour > 0 else float("inf")
    seen = (climb[-1][0] - climb[0][0]) / 3600
    brief = 60 * seen < limits["leak_minutes"] and hours > FORECAST_REACH * seen
    if brief or (used < limits["volume_forecast_share"] and hours > 1):
        hours = float("inf")
    horizon = limits[
        "volume_horizon_hours" if used >= limits["volume_filling_share"] else "leak_horizon_hours"
    ]
    alerted = claim in view.page.label_values("persistentvolumeclaim")
    filling = used >= limits["volume_filling_share" if alerted else "volume_full_share"] or hours <= horizon
    if not filling and not alerted:
        return
    users = workloads_behind(view, namespace, Clue("persistentvolumeclaims", claim, ""))
    workload = next((each for each in inventory(view, namespace).workloads if each.name in users), None)
    subject = workload.subject if workload else Subject.workload(namespace, claim)
    outlook = (
        f", and will be full in about {short_duration(timedelta(hours=hours))}" if hours <= horizon else ""
    )
    owner = f" of {workload.name}" if workload else ""
    known = {"kind": workload.kind if workload else "PersistentVolumeClaim", "claim": claim}
    # Space that is free says nothing of inodes, so it vouches only for an alert about space.
    vouches = current(view, [series]) and (unit == "inodes") == ("inode" in view.page.title.lower())
    yield Finding(
        subject,
        Stance.FOR if filling else Stance.HEALTHY if vouches else Stance.CONTEXT,
        f"Volume {claim}{owner} has used {used:.0%} of its {unit}{outlook}.",
        "volume-filling" if filling else "",
        proof=(f"used share of {unit}: {series.points[0][1]:.3f} -> {used:.3f}",),
        explains=dependents(view, subject) if used >= limits["volume_full_share"] else (),
        facts=known if filling else known | {"about": "volume"},
        spark=spark(f"{claim} used share of {unit}", series.points),
    )


def _freed(view: View, measured: list[Series]) -> dict[str, datetime]:
    """By claim, since when a volume that was full has had room again."""
    freed = {}
    for series in measured:
        full = [at for at, used in series.points if used >= view.thresholds["volume_full_share"]]
        if full and (later := [at for at, _ in series.points if at > full[-1]]):
            freed[series.labels.get("persistentvolumeclaim", "")] = moment(later[0])
    return freed


def _out_of_space(view: View, namespace: str, freed: dict[str, datetime]) -> Iterator[Finding]:
    """The kernel says the same when it has no file watches left."""
    for workload, every in optional_logs(view, namespace).about(ErrorKind.DISK_FULL):
        hits = [hit for hit in every if "watch" not in hit.line.lower()]
        if not hits:
            continue
        mounts = mounts_of(hits[0].log)
        named = named_in(hits[0].line, mounts)
        mount = named or next((each for each in mounts if each.keeps_data), None)
        if mount is None:
            yield observed(
                workload, Stance.SYMPTOM, f"{workload.name} has no disk space left.", hits[0].proof
            )
            continue
        claim = mount.volume.get("persistentVolumeClaim", {}).get("claimName")
        if claim in freed and hits[0].message.last <= freed[claim]:
            since = short_time(freed[claim], view.now)
            summary = f"Volume {claim} of {workload.name} was full, and has had room since {since}."
            yield observed(workload, Stance.CONTEXT, summary, hits[0].proof)
            continue
        yield Finding(
            workload.subject,
            Stance.FOR,
            f"{workload.name} has no space left on volume {claim or mount.volume['name']} at {mount.path}.",
            "volume-filling",
            strength(named is not None),
            (hits[0].proof,),
            began(hits),
            dependents(view, workload.subject),
            facts(workload, claim=claim, path=mount.path),
        )
