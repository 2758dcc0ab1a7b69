"""The way from what the alert names to a suspect, and the tests that any suspect must pass."""

from collections.abc import Callable, Collection
from heapq import heappop, heappush

from sreagent.analysis.findings import millis
from sreagent.analysis.metrics.alert_rules import still_firing
from sreagent.analysis.metrics.rise import Rise
from sreagent.analysis.metrics.series import moment
from sreagent.analysis.network.call_graph import call_graph, callers, dependents
from sreagent.analysis.scope.topics import Topic, topic_of
from sreagent.analysis.traces.timing import transit_times
from sreagent.analysis.view import View, minutes
from sreagent.contracts.clock import short_time
from sreagent.contracts.finding import Hop
from sreagent.contracts.target import Scope, Subject

# A small system has many series too, so it is judged as if it had this many workloads and calls.
FEWEST_PLACES = 5


def is_beyond_chance(view: View, chance: float) -> bool:
    return chance * _places(view) <= view.thresholds["verdict_chance"]


def is_worth_mention(view: View, chance: float, suffering: Collection[Subject] = ()) -> bool:
    """A rise that reaches what the alert names was not picked from among all the workloads."""
    paged = any(each in view.target.focus for each in suffering)
    return chance * (FEWEST_PLACES if paged else _places(view)) <= view.thresholds["lead_chance"]


def _places(view: View) -> int:
    """The more workloads there are, and calls that traces time, the likelier it is that one looks odd."""
    return max(FEWEST_PLACES, len(call_graph(view).keys() | callers(view).keys()) + len(transit_times(view)))


def is_over(view: View, rise: Rise) -> bool:
    """The alert's own expression is false again, and the rise has ended or is of something else."""
    about_requests = any(topic_of(alert) is Topic.REQUESTS for alert in view.page.alerts)
    return (rise.has_ended or not about_requests) and view.branch().derived(_has_cleared)


def _has_cleared(view: View) -> bool:
    """Whoever brings a resolved alert asks what it was."""
    return not any(alert.resolved_at for alert in view.page.alerts) and still_firing(view) is False


def may_call(view: View, suspect: Subject, rise: Rise | None) -> tuple[Subject, ...]:
    """Callers that may feel its rise faintly. Where no calls are known, what the alert names may be one."""
    times = rise.high_times if rise and rise.has_ended else ()
    # Some workload always has a blip, so that takes a clear effect.
    if times and times[-1] - times[0] < minutes(view, "level_minutes").total_seconds():
        return ()
    if call_graph(view):
        return dependents(view, suspect)
    return tuple(each for each in view.target.focus_of(Scope.WORKLOAD) if each != suspect)


def is_on_path(
    view: View, suspect: Subject, affected: Collection[Subject], measured: Collection[Subject]
) -> bool:
    """False if what the alert names is measured, and does not suffer with the suspect."""
    named = view.target.focus_of(Scope.WORKLOAD)
    return not named or any(each == suspect or each in affected or each not in measured for each in named)


def path_to(
    view: View, suspect: Subject, affected: Collection[Subject], measure: Callable[[Subject], Hop]
) -> tuple[Hop, ...]:
    """From what the alert names, or else the outermost workload that suffers, by way of others that do."""
    routes: dict[Subject, tuple[Subject, ...]] = {}
    pending: list[tuple[int, int, tuple[Subject, ...]]] = [(0, 0, (suspect,))]
    while pending:
        spared, length, route = heappop(pending)
        if routes.setdefault(route[0], route) is route:
            for caller in callers(view).get(route[0], frozenset()) - routes.keys():
                heappush(pending, (spared + (caller not in affected), length + 1, (caller, *route)))
    named = [subject for subject in view.target.focus if subject in routes]
    suffering = [subject for subject in routes if subject in affected]
    outermost = [each for each in suffering if callers(view).get(each, frozenset()).isdisjoint(suffering)]
    start = max(named or outermost or suffering or [suspect], key=lambda subject: len(routes[subject]))
    return tuple(map(measure, routes[start]))


def describe_path(path: tuple[Hop, ...]) -> str:
    """Empty for a path of one hop, which the summary has said already."""
    return f"path: {' > '.join(map(_describe_hop, path))}" if len(path) > 1 else ""


def describe_end(view: View, rise: Rise | None) -> str:
    """A sentence to append, for a rise that has ended."""
    times = rise.high_times if rise and rise.has_ended else ()
    return (
        f" That was a burst, which subsided after {short_time(moment(times[-1]), view.now)}." if times else ""
    )


def _describe_hop(hop: Hop) -> str:
    if hop.before is None or hop.after is None:
        return f"{hop.subject.name} (not measured)"
    before, after = (
        millis(value) if hop.unit == "ms" else f"{value:.1%}" for value in (hop.before, hop.after)
    )
    return f"{hop.subject.name} ({hop.measure} {before} to {after})"
