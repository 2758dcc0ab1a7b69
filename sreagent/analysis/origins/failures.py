"""Where failures start: the deepest workload whose requests fail more than they did."""

from collections.abc import Iterator
from dataclasses import dataclass

from sreagent.analysis.metrics.latency import measured_latencies
from sreagent.analysis.metrics.rise import Rise, joint_chance
from sreagent.analysis.metrics.signals import (
    failures_of,
    fall_of,
    has_collapsed,
    optional,
    request_rate,
    traffic_of,
)
from sreagent.analysis.network.call_graph import call_graph, callers, dependents, in_scope, reachable
from sreagent.analysis.network.services import workload_of
from sreagent.analysis.origins.paths import is_beyond_chance, is_on_path, is_over, is_worth_mention, may_call
from sreagent.analysis.traces.failures import EarlyEnd, FailedSpans, early_ends, failed_spans, failure_shares
from sreagent.analysis.traces.timing import split_at_alert
from sreagent.analysis.traces.visits import traced_calls, visits
from sreagent.analysis.view import View
from sreagent.contracts.record import record
from sreagent.contracts.target import Subject


@record
class StoppedCalls:
    """A workload still gets its requests, and a callee that only it calls has lost its own."""

    callee: Subject
    # Of the callee's requests a second, negated.
    fall: Rise


@dataclass(frozen=True, eq=False)
class Failing:
    """A workload, with each sign that its requests fail more than they did."""

    subject: Subject
    ratio: Rise | None
    spans: FailedSpans | None
    early_end: EarlyEnd | None
    stopped: StoppedCalls | None = None

    @property
    def has_ended(self) -> bool:
        return bool(self.ratio and self.ratio.has_ended)

    @property
    def chances(self) -> list[float]:
        traced = [each.shares.chance for each in (self.spans, self.early_end) if each]
        series = self.ratio or (self.stopped and self.stopped.fall)
        return [*([series.chance] if series else []), *([min(traced)] if traced else [])]


@record
class FailureOrigin:
    failing: Failing
    callers: tuple[Subject, ...]
    # Why it is only a lead. Empty if it is not.
    doubt: str


def failure_ratios(view: View) -> dict[Subject, Rise]:
    return view.derived(_failure_ratios, in_scope(view))


def has_risen(view: View, ratio: Rise) -> bool:
    limits = view.thresholds
    risen = ratio.is_clear(limits["failed_added_share"]) and ratio.chance <= limits["lead_chance"]
    return risen and not is_over(view, ratio)


def failure_origins(view: View) -> list[FailureOrigin]:
    """The likeliest comes first."""
    return view.derived(_failure_origins, in_scope(view))


def _failure_ratios(view: View, namespaces: tuple[str, ...]) -> dict[Subject, Rise]:
    subjects = (
        Subject.workload(home, name) for home in namespaces for name in optional(view, home, "success_ratio")
    )
    return {subject: rise for subject in subjects if (rise := failures_of(view, workload_of(view, subject)))}


def _failing(view: View) -> dict[Subject, Failing]:
    graph, limits = call_graph(view), view.thresholds
    ratios = {subject: rise for subject, rise in failure_ratios(view).items() if has_risen(view, rise)}
    spans = {
        subject: found
        for subject, found in failed_spans(view).items()
        if found.shares.rose or (not found.shares.hits_before and len(found.spans) > 1)
    }
    if (
        any(ratio.is_clear() and is_over(view, ratio) for ratio in failure_ratios(view).values())
        and not ratios
    ):
        return {}
    # Requests also take other ways when the traffic changes, so this only follows up failures that are known.
    affected = reachable(graph, ratios) | ratios.keys()
    ends: dict[Subject, EarlyEnd] = {}
    every = [] if spans else early_ends(view)
    # A callee that went on to make all its own calls has done its work.
    finished = {caller for caller, _ in traced_calls(view)} - {end.caller for end in every}
    for end in (end for end in every if end.suspect not in finished):
        if is_beyond_chance(view, end.shares.chance) or (
            end.caller in affected and end.shares.chance <= limits["follow_up_chance"]
        ):
            ends.setdefault(end.suspect, end)
    # Traffic is the last resort, for workloads whose failures nothing else would show.
    unmeasured = set() if spans or ends else affected - failure_ratios(view).keys()
    stopped = {subject: found for subject in unmeasured if (found := _stopped_calls(view, subject))}
    return {
        subject: Failing(
            subject, ratios.get(subject), spans.get(subject), ends.get(subject), stopped.get(subject)
        )
        for subject in sorted({*ratios, *spans, *ends, *stopped})
    }


def _stopped_calls(view: View, caller: Subject) -> StoppedCalls | None:
    own = fall_of(view, traffic_of(view, caller))
    if own is None or has_collapsed(view, own):
        return None
    for callee in sorted(call_graph(view).get(caller, ())):
        fall = fall_of(view, traffic_of(view, callee)) if len(callers(view)[callee]) == 1 else None
        if fall and has_collapsed(view, fall) and fall.chance <= view.thresholds["follow_up_chance"]:
            return StoppedCalls(callee, fall)
    return None


def _failure_origins(view: View, _namespaces: tuple[str, ...]) -> list[FailureOrigin]:
    failing, graph = _failing(view), call_graph(view)
    below = {subject: _below(view, own, failing) for subject, own in failing.items()}
    roots = [
        own
        for subject, own in failing.items()
        if not any(
            subject not in below[callee] and _accounts_for(view, failing[callee], own)
            for callee in below[subject]
        )
    ]
    ranked = []
    for own in roots:
        subject, above = own.subject, _failed_by(view, own, failing, below)
        if own.spans or is_worth_mention(view, _chance(own, above), [each.subject for each in (own, *above)]):
            traced = (each for each in dependents(view, subject) if failure_shares(view, each).rose)
            rivals = [] if graph else [each.subject for each in roots if _fail_alike(view, own, each)]
            guessed = () if graph else (*_may_feel(view, own), *rivals)
            affected = tuple(sorted({*(each.subject for each in above), *traced, *guessed}))
            doubt = _doubt(view, own, above)
            if rivals:
                doubt = f"{rivals[0].name} fails about as much, and it is not known which calls which."
            origin = FailureOrigin(own, affected, doubt)
            explained = max(_failures_a_second(view, each) for each in (own, *above))
            share = max((each.ratio.added for each in (own, *above) if each.ratio), default=0.0)
            order = bool(origin.doubt), own.has_ended, -explained, -share, joint_chance(own.chances)
            ranked.append((order, origin))
    return [origin for _, origin in sorted(ranked, key=lambda entry: entry[0])]


def _failed_by(
    view: View, root: Failing, failing: dict[Subject, Failing], below: dict[Subject, set[Subject]]
) -> list[Failing]:
    """Failures can multiply at each hop, so a far caller is accounted for through the nearer ones."""
    above: list[Failing] = []
    calling = (name for name in failing if root.subject in below[name])
    for name in sorted(calling, key=lambda each: len(below[each])):
        nearer = (each for each in (root, *above) if each.subject in below[name])
        if any(_accounts_for(view, each, failing[name]) for each in nearer):
            above.append(failing[name])
    return above


def _below(view: View, caller: Failing, failing: dict[Subject, Failing]) -> set[Subject]:
    """The failing workloads that it calls, or where no calls are known, that it seems to."""
    if graph := call_graph(view):
        return reachable(graph, [caller.subject]) & failing.keys() - {caller.subject}
    return {
        name for name, each in failing.items() if each is not caller and _seems_deeper(view, each, caller)
    }


def _seems_deeper(view: View, callee: Failing, caller: Failing) -> bool:
    if not _fail_alike(view, callee, caller):
        return _concentration(view, callee) > _concentration(view, caller)
    # A caller takes as long as its callee and then some.
    timed = measured_latencies(view)
    if callee.subject in timed and caller.subject in timed:
        return timed[callee.subject].usual < timed[caller.subject].usual
    return False


def _concentration(view: View, failing: Failing) -> float:
    """On their way up, failures are diluted, or several of them make one. Either makes this smaller."""
    return failing.ratio.added * (_failures_a_second(view, failing) or 1) if failing.ratio else 0.0


def _fail_alike(view: View, one: Failing, other: Failing) -> bool:
    less, more = sorted(_concentration(view, each) for each in (one, other))
    return one is not other and 0 < more <= less * view.thresholds["failures_alike_ratio"]


def _accounts_for(view: View, callee: Failing, caller: Failing) -> bool:
    """Spans show where each failure starts, so a caller with more such spans fails by itself."""
    if caller.spans and len(caller.spans.spans) > (len(callee.spans.spans) if callee.spans else 0):
        return False
    if (own := _failures_a_second(view, callee)) and (passed_on := _failures_a_second(view, caller)):
        return own >= view.thresholds["callee_failures_share"] * passed_on
    if callee.ratio and caller.ratio and not callee.spans:
        return callee.ratio.added >= view.thresholds["callee_failures_share"] * caller.ratio.added
    if caller.early_end and callee.early_end and not (callee.ratio or callee.spans):
        return callee.early_end.shares.hits_since >= caller.early_end.shares.hits_since / 2
    return True


def _failures_a_second(view: View, failing: Failing) -> float:
    """Those that have been added. Zero if it is not known."""
    rate = request_rate(view, failing.subject)
    if failing.stopped and rate:
        return rate.level
    return failing.ratio.added * rate.level if failing.ratio and rate else 0.0


def _chance(own: Failing, above: list[Failing]) -> float:
    confirming = sorted(caller.ratio.chance for caller in above if caller.ratio)
    return joint_chance([*own.chances, *confirming[:1]])


def _may_feel(view: View, own: Failing) -> Iterator[Subject]:
    """Callers that dilute its failures, or have many of their own, show them too faintly to count alone."""
    limits = view.thresholds
    for caller in may_call(view, own.subject, own.ratio):
        ratio = failure_ratios(view).get(caller)
        if ratio and ratio.added > 0 and not has_risen(view, ratio):
            faint = Failing(caller, ratio, None, None)
            fits = (
                own.ratio and _accounts_for(view, own, faint) and ratio.added >= limits["failed_added_share"]
            )
            if fits or ratio.chance <= limits["lead_chance"]:
                yield caller


def _doubt(view: View, own: Failing, above: list[Failing]) -> str:
    name, measured = own.subject.name, failure_ratios(view)
    if not (own.ratio or own.spans or any(caller.ratio for caller in above)):
        return f"Requests take a different path at {name}, but none is seen to fail."
    if not is_beyond_chance(view, _chance(own, above)):
        return f"There are too few samples to tell the failures at {name} from chance."
    lone = len(own.chances) == 1 and not above
    if own.ratio and lone and not own.ratio.by(view.thresholds["failures_lone_ratio"]):
        return f"The rise at {name} is small, and nothing else confirms it."
    affected = [*(caller.subject for caller in above), *_may_feel(view, own)]
    if not is_on_path(view, own.subject, affected, measured):
        return f"The alerting service does not fail together with {name}."
    traced = bool(split_at_alert(view, visits(view).get(own.subject, ()))[1])
    called = call_graph(view).get(own.subject, frozenset())
    if not call_graph(view):
        serving = optional(view, own.subject.namespace, "requests_per_second").keys() - {name}
        called = frozenset(Subject.workload(own.subject.namespace, each) for each in serving)
    if own.ratio and called and not traced and called.isdisjoint(measured) and len(measured) == 1:
        return f"Failures are measured at {name} alone, so they may start in what it calls."
    return ""
