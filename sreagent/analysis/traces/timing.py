"""Where spans show time being lost: in a workload's own work, in more calls, or between two workloads."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import dropwhile, groupby
from math import ceil
from statistics import median

from sreagent.analysis.metrics.latency import Latency, latency_of
from sreagent.analysis.metrics.rise import FEWEST_SINCE, LEVEL_POINTS, MOST_POINTS, Rise, alert_start, compare
from sreagent.analysis.metrics.series import Points
from sreagent.analysis.traces.visits import Visit, sampled, visits
from sreagent.analysis.view import View
from sreagent.contracts.record import record
from sreagent.contracts.target import Subject

# Requests that come together are slow together, as in one garbage collection, so they count as one sample.
SAMPLE_SECONDS = 5

Call = tuple[Subject, Subject]


@record
class OwnTime:
    """An operation that spends longer than before on something other than waiting for a traced callee."""

    operation: str
    latency: Latency
    # The span, statement or outside call that takes most of the added time, or the call that has multiplied.
    step: str
    # How many times a request makes that call, if that is what has risen.
    repeats: Rise | None = None


def own_times(view: View) -> dict[Subject, OwnTime]:
    """Of each workload that has slowed down by itself, the operation that has slowed most."""
    return view.derived(_own_times, view.target.own_and_related)


def transit_times(view: View) -> dict[Call, Latency]:
    """For each caller and callee, how much longer the one waits than the other serves."""
    return view.derived(_transit_times, view.target.own_and_related)


def span_latency(view: View, subject: Subject) -> Latency | None:
    """The whole time of its requests, for a workload that has no latency series."""
    found = sampled(visits(view).get(subject, ()))
    return _latency(view, [(visit.span.start, 1000 * visit.span.duration) for visit in found])


def split_at_alert(view: View, found: Sequence[Visit]) -> tuple[Sequence[Visit], Sequence[Visit]]:
    return _split(found, alert_start(view))


def _split(found: Sequence[Visit], at: float) -> tuple[Sequence[Visit], Sequence[Visit]]:
    split = bisect_left(found, at, key=lambda visit: visit.span.start)
    return found[:split], found[split:]


def by_operation(found: Sequence[Visit]) -> dict[str, list[Visit]]:
    """Operations are judged apart, or a change in their mix would pass for a change in each."""
    operations = defaultdict(list)
    for visit in sampled(found):
        operations[visit.span.name].append(visit)
    return operations


def _latency(view: View, points: Points, usual: Points = ()) -> Latency | None:
    """`usual` goes before the points, where few of them are from before the alert."""
    split = bisect_left(points, (alert_start(view),))
    before, since = _stretches(points[:split]), _stretches(points[split:])
    if len(before) < FEWEST_SINCE:
        before = [*([point] for point in usual), *before]
    if not before or len(since) < LEVEL_POINTS:
        return None
    measured = {
        name: compare(view, _percentiles(before, share), _percentiles(since, share))
        for name, share in (("p50", 0.5), ("p90", 0.9))
    }
    return latency_of(view, measured)


def _stretches(points: Points) -> list[Points]:
    seconds = max(SAMPLE_SECONDS, (points[-1][0] - points[0][0]) / MOST_POINTS) if points else 0
    return [list(stretch) for _, stretch in groupby(points, key=lambda point: point[0] // seconds)]


def _percentiles(stretches: list[Points], share: float) -> Points:
    return [
        (each[0][0], sorted(value for _, value in each)[ceil(share * len(each)) - 1]) for each in stretches
    ]


def _own_times(view: View, _namespaces: tuple[str, ...]) -> dict[Subject, OwnTime]:
    found = {}
    for subject, every in visits(view).items():
        slowed = [
            own
            for operation, several in by_operation(every).items()
            if (own := _own_time(view, operation, several) or _multiplied(view, operation, several))
        ]
        if slowed:
            found[subject] = min(slowed, key=lambda own: (own.latency.chance, -own.latency.added))
    return found


def _own_time(view: View, operation: str, found: list[Visit]) -> OwnTime | None:
    latency = _latency(view, [(visit.span.start, visit.own_milliseconds) for visit in found])
    if not latency or not latency.slowed:
        return None
    added: dict[str, float] = defaultdict(float)
    for part, sign in zip(_split(found, latency.telling[1].since.timestamp()), (-1, 1), strict=True):
        for step in (step for visit in part for step in visit.work):
            added[step.label] += sign * step.milliseconds / len(part)
    step_label = max(added, key=added.__getitem__)
    return OwnTime(operation, latency, step_label, _repeats(view, found, step_label))


def _multiplied(view: View, operation: str, found: list[Visit]) -> OwnTime | None:
    """Each call is as fast as ever, and there are many more of them."""
    since = split_at_alert(view, found)[1]
    made = Counter(call.label for visit in since for call in visit.calls)
    for label, number in made.most_common(1):
        if number > len(since) and (repeats := _repeats(view, found, label)):
            latency = _latency(view, [(visit.span.start, 1000 * visit.span.duration) for visit in found])
            return OwnTime(operation, latency, label, repeats) if latency and latency.slowed else None
    return None


def _repeats(view: View, found: list[Visit], label: str) -> Rise | None:
    before, since = (
        [
            (visit.span.start, sum(step.label == label for step in (*visit.work, *visit.calls)))
            for visit in part
        ]
        for part in split_at_alert(view, found)
    )
    if not before or not since:
        return None
    rise = compare(view, before, since)
    return rise if rise.is_clear(1) and rise.by(view.thresholds["calls_multiplied_ratio"]) else None


def _transit_times(view: View, _namespaces: tuple[str, ...]) -> dict[Call, Latency]:
    samples = defaultdict(list)
    for caller, every in visits(view).items():
        for step in (step for visit in sampled(every) for step in visit.calls):
            if step.in_transit and step.answer:
                samples[caller, step.answer.subject].append((step.span.start, step.milliseconds))
    start, slow, found = alert_start(view), view.thresholds["network_delay_added_ms"], {}
    earlier = {call: [value for at, value in points if at < start] for call, points in samples.items()}
    others = [value for values in earlier.values() if values for value in (median(values), max(values))]
    for call, points in samples.items():
        # A rare call is compared with the others too, unless its callee has ever been slower to reach.
        seen = [value for other, values in earlier.items() if other[1] == call[1] for value in values]
        ordinary = max(seen, default=0) < slow and _stays_slow(sorted(points), slow)
        usual = [(min(start, min(points)[0]) - 1, value) for value in others] if ordinary else []
        if latency := _latency(view, sorted(points), usual):
            found[call] = latency
    return found


def _stays_slow(points: Points, slow: float) -> bool:
    """A call that is slow only now and then may always have been, unseen in its few earlier samples."""
    return all(value >= slow for _, value in dropwhile(lambda point: point[1] < slow, points))
