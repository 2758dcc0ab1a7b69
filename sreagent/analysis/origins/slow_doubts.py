"""Why a slowdown may be chance, too small to matter, or common to all services."""

from collections.abc import Iterator
from statistics import fmean, median

from sreagent.analysis.metrics.latency import Latency, measured_latencies
from sreagent.analysis.metrics.rise import Rise, joint_chance
from sreagent.analysis.metrics.signals import traffic_rise
from sreagent.analysis.network.call_graph import call_graph, callers, dependents
from sreagent.analysis.origins.failures import failure_origins
from sreagent.analysis.origins.paths import is_beyond_chance, is_on_path, may_call
from sreagent.analysis.origins.slow_suspects import Suspect
from sreagent.analysis.view import View, minutes
from sreagent.contracts.target import Subject

# Latency that moves by less than this share sets off no alert.
FELT_SHARE = 0.1
# It takes this many other workloads to show what is common to all.
FEWEST_PEERS = 3
# Beyond this, workloads that slow down together may be waiting through calls that are not known.
LARGEST_SHIFT = 2
SHARED_SLOWDOWN = "Most other services have slowed down too."


def chances_of(view: View, suspect: Suspect, slowed: tuple[Suspect, ...]) -> list[float]:
    """Its own callers' series bear it out, once. Their spans do not, being of the same requests."""
    calling = callers(view).get(suspect.subject, frozenset()) - {each.subject for each in suspect.waiting}
    seen = [caller.latency.chance for caller in slowed if caller.latency and caller.subject in calling]
    return [*suspect.chances, *([min(1.0, min(seen) * len(seen))] if seen else [])]


def is_strained(view: View, suspect: Suspect) -> bool:
    """A restart or a collector's cycle can double memory, so that takes more."""
    ratio = view.thresholds["surge_lone_ratio"]
    return bool(suspect.saturated) or any(
        each.resource == "cpu" or each.rise.by(ratio) for each in suspect.surges
    )


def is_jitter(view: View, suspect: Suspect) -> bool:
    """Two samples of traces differ by a little, and the workload's series do not."""
    small = suspect.is_traced and suspect.added < view.thresholds["latency_plain_added_ms"]
    return small and not (suspect.latency or suspect.strains) and suspect.subject in measured_latencies(view)


def _is_partial(view: View, suspect: Suspect, series: Latency | None) -> bool:
    """Only the highest percentile shows it, or only traces. Time in transit would not show in a series."""
    if suspect.transit or suspect.waiting:
        return False
    if series is None:
        return suspect.added < view.thresholds["latency_plain_added_ms"]
    lower = list(series.measured)[:-1]
    return not series.slowed or (bool(lower) and series.slowed.keys().isdisjoint(lower))


def _is_brief(view: View, rise: Rise) -> bool:
    """Where samples are minutes apart, a few are a long time: each stands for the time since the last."""
    times = rise.high_times
    lasted = (times[-1] - times[0]) * len(times) / (len(times) - 1) if len(times) > 1 else 0.0
    few = len(times) < view.thresholds["latency_lone_samples"]
    return few and lasted < minutes(view, "level_minutes").total_seconds()


def may_feel(view: View, suspect: Suspect) -> Iterator[Subject]:
    """Callers whose latency has risen by a fair share of its delay, though within their own noise."""
    measured, least = measured_latencies(view), view.thresholds["callee_median_share"] * suspect.added
    for caller in may_call(view, suspect.subject, suspect.latency.telling[1] if suspect.latency else None):
        latency = measured.get(caller)
        rises = latency.measured.values() if latency and not latency.slowed else ()
        if any(rise.added >= max(least, FELT_SHARE * rise.baseline) for rise in rises):
            yield caller


def _common_shift(view: View, subject: Subject) -> float:
    """How many times as slow the typical workload has become, of those that do not wait for this one."""
    waiting = {subject, *dependents(view, subject)}
    others = [each.measured for name, each in measured_latencies(view).items() if name not in waiting]
    if not call_graph(view) or len(others) < FEWEST_PEERS:
        return 1.0
    return median(fmean(rise.level / rise.baseline for rise in each.values()) for each in others)


def _has_slowed_the_paged(view: View, suspect: Suspect, slowed: tuple[Suspect, ...]) -> bool:
    """A few milliseconds are no small matter to a fast service whose alert is about them."""
    paged = (each.latency for each in (suspect, *slowed) if each.subject in view.target.focus)
    ratio = view.thresholds["latency_lone_ratio"]
    return any(rise.by(ratio) for latency in paged if latency for rise in latency.slowed.values())


def doubt_about(view: View, suspect: Suspect, slowed: tuple[Suspect, ...]) -> str:
    limits, name, chances = view.thresholds, suspect.subject.name, chances_of(view, suspect, slowed)
    small = not is_strained(view, suspect) and suspect.added < limits["latency_plain_added_ms"]
    odds = limits["small_rise_odds"] if small and not _has_slowed_the_paged(view, suspect, slowed) else 1
    if not is_beyond_chance(view, joint_chance(chances) * odds):
        return f"There are too few samples to tell the change at {name} from chance."
    measured = measured_latencies(view)
    if not suspect.delays:
        if slowed or len(chances) > 1 or suspect.saturated:
            return ""
        if suspect.subject in measured:
            return f"Neither {name} nor its callers have slowed down."
        large = suspect.strains[0].by(limits["surge_lone_ratio"])
        return "" if large else f"Nothing else confirms the rise at {name}."
    rises = [rise for delay in suspect.delays for rise in delay.slowed.values()]
    if len(chances) == 1 and all(_is_brief(view, rise) for rise in rises):
        return f"There are too few samples of the rise at {name}, and nothing else confirms it."
    partial = _is_partial(view, suspect, measured.get(suspect.subject))
    least = limits["latency_partial_ratio" if partial else "latency_lone_ratio"]
    if len(chances) == 1 and not any(rise.by(least) for rise in rises):
        return f"The rise at {name} is small, and nothing else confirms it."
    if small and any(origin.failing.ratio or not origin.doubt for origin in failure_origins(view)):
        return f"Requests fail, which so small a delay at {name} does not explain."
    affected = [*(caller.subject for caller in slowed), *may_feel(view, suspect)]
    if not is_on_path(view, suspect.subject, affected, measured):
        return f"The alerting service has not slowed down together with {name}."
    for shift, doubt in (
        (traffic_rise(view, suspect.subject), f"More requests to {name} may explain it."),
        (_common_shift(view, suspect.subject), SHARED_SLOWDOWN),
    ):
        ratio = min(shift, LARGEST_SHIFT) * limits["latency_lone_ratio"]
        stands_out = is_strained(view, suspect) or any(rise.by(ratio) for rise in rises)
        if shift > 1 + limits["noise_share"] and not stands_out:
            return doubt
    return ""
