"""Which workloads have slowed down, and in which of them the time is lost.

A slow callee makes its callers at least as slow. A caller with a slow network also lengthens the tail of its
callees, whose answers wait to be acknowledged, but by much less than its own delay and without their median.
"""

from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace

from sreagent.analysis.metrics.latency import measured_latencies
from sreagent.analysis.metrics.resources import Cpu, Surge, cpu_use, surges
from sreagent.analysis.metrics.rise import joint_chance
from sreagent.analysis.metrics.signals import request_rate
from sreagent.analysis.network.call_graph import call_graph, callers, dependents, in_scope, reachable
from sreagent.analysis.origins.paths import is_beyond_chance, is_over, is_worth_mention
from sreagent.analysis.origins.slow_doubts import chances_of, doubt_about, is_jitter, is_strained, may_feel
from sreagent.analysis.origins.slow_suspects import Suspect, Transit
from sreagent.analysis.traces.timing import own_times, span_latency, transit_times
from sreagent.analysis.traces.visits import visits
from sreagent.analysis.view import MissingData, View
from sreagent.contracts.record import record
from sreagent.contracts.target import Subject

# Each suspect is compared with all that it calls, so only the strongest take part.
MAX_COMPARED = 150


@record
class SlowOrigin:
    """A suspect whose slowness no callee accounts for."""

    suspect: Suspect
    # The slow workloads that call it, and those that it calls and that merely echo it.
    callers: tuple[Suspect, ...]
    echoes: tuple[Suspect, ...]
    # Why it is only a lead. Empty if it is not.
    doubt: str

    @property
    def subject(self) -> Subject:
        return self.suspect.subject

    @property
    def explains(self) -> tuple[Subject, ...]:
        return tuple(sorted({each.subject for each in (*self.callers, *self.echoes)}))

    @property
    def added(self) -> float:
        return self.suspect.added or max((caller.added for caller in self.callers), default=0.0)


def origins(view: View) -> list[SlowOrigin]:
    """The likeliest comes first."""
    return view.derived(_origins, in_scope(view))


def _suspects(view: View) -> dict[Subject, Suspect]:
    slow = {subject: latency for subject, latency in measured_latencies(view).items() if latency.slowed}
    saturated: dict[Subject, Cpu] = {}
    surging: dict[Subject, list[Surge]] = {}
    for namespace in in_scope(view):
        surging |= surges(view, namespace)
        with suppress(MissingData):
            used = cpu_use(view.branch(), namespace)
            saturated |= {subject: cpu for subject, cpu in used.items() if cpu.newly_saturated}
    own, transit = own_times(view), _slow_networks(view, {*saturated, *surging})
    found = [
        Suspect(
            subject,
            slow.get(subject),
            own.get(subject),
            transit.get(subject),
            saturated.get(subject),
            tuple(surging.get(subject, ())),
        )
        for subject in sorted({*slow, *own, *transit, *saturated, *surging})
    ]
    found = [suspect for suspect in found if not is_over(view, suspect.first_rise)]
    found.sort(key=lambda suspect: -_weight(view, suspect))
    return {suspect.subject: suspect for suspect in found[:MAX_COMPARED]}


def _slow_networks(view: View, strained: Collection[Subject]) -> dict[Subject, Transit]:
    """A slow call has two ends. It goes to the one that is short of CPU, or has other slow calls."""
    measured = transit_times(view)
    slow = [Transit(call, latency) for call, latency in measured.items() if latency.slowed]
    steady = [call for call, latency in measured.items() if not latency.slowed]
    found: dict[Subject, Transit] = {}
    for transit in sorted(slow, key=lambda each: (each.latency.chance, -each.latency.added)):
        least = view.thresholds["callee_median_share"] * transit.latency.added
        ends = Counter(end for each in slow if each.latency.added >= least for end in each.call)
        # An end is cleared by its steady calls in the same direction. A tie goes to the callee.
        _, _, _, side = max(
            (end in strained, ends[end], not any(call[side] == end for call in steady), side)
            for side, end in enumerate(transit.call)
        )
        found.setdefault(transit.call[side], transit)
    return found


def _weight(view: View, suspect: Suspect) -> float:
    """The time that it adds, multiplied for each kind of evidence that the fault is its own."""
    limits = view.thresholds
    kinds = suspect.is_traced + bool(suspect.strains) + bool(suspect.saturated)
    return (
        max(suspect.median_added + suspect.added, limits["latency_added_ms"])
        * limits["own_evidence_weight"] ** kinds
    )


def _origins(view: View, _namespaces: tuple[str, ...]) -> list[SlowOrigin]:
    suspects = _suspects(view)
    below = {subject: _below(view, suspect, suspects) for subject, suspect in suspects.items()}

    def is_explained(caller: Suspect) -> bool:
        for callee in (suspects[subject] for subject in below[caller.subject]):
            # In a cycle of calls each is the other's callee, and the weightier is the origin.
            mutual = caller.subject in below[callee.subject] and _weight(view, caller) >= _weight(
                view, callee
            )
            if not mutual and _accounts_for(view, callee, caller):
                return True
        return False

    roots = [suspect for suspect in suspects.values() if not is_explained(suspect)]
    found = []
    for root in _with_shared_callee(view, roots, suspects):
        calling = set(dependents(view, root.subject))
        above = [each for name, each in suspects.items() if name in calling or root.subject in below[name]]
        slowed = _slowed_by(view, root, above, below)
        echoes = tuple(suspects[each] for each in sorted(below.get(root.subject, ())))
        chance, suffering = (
            joint_chance(chances_of(view, root, slowed)),
            [each.subject for each in (root, *slowed)],
        )
        if is_worth_mention(view, chance, suffering) and not is_jitter(view, root):
            doubt = doubt_about(view, root, slowed)
            guessed = () if call_graph(view) else map(Suspect, may_feel(view, root))
            waiting = (*slowed, *_traced_callers(view, root, slowed), *guessed)
            found.append(SlowOrigin(root, waiting, echoes, doubt))
    found = [_beside_larger(view, origin, found) for origin in found]
    found.sort(
        key=lambda origin: (bool(origin.doubt), origin.suspect.has_ended, -_origin_weight(view, origin))
    )
    return list(_distinct(found))


def _slowed_by(
    view: View, root: Suspect, above: list[Suspect], below: dict[Subject, set[Subject]]
) -> tuple[Suspect, ...]:
    """A delay can multiply at each hop, so a far caller is accounted for through the nearer ones."""
    slowed: list[Suspect] = []
    for caller in sorted((each for each in above if each.delays), key=lambda each: len(below[each.subject])):
        nearer = (each for each in slowed if each.subject in below[caller.subject])
        if any(_accounts_for(view, each, caller, far=True) for each in (root, *nearer)):
            slowed.append(caller)
    return tuple(each for each in above if each in slowed)


def _below(view: View, caller: Suspect, suspects: dict[Subject, Suspect]) -> set[Subject]:
    """The suspects that it calls. Where no calls are known, it may call any that is usually faster."""
    if graph := call_graph(view):
        return reachable(graph, [caller.subject]) & suspects.keys() - {caller.subject}
    usual = caller.latency.usual if caller.latency else 0.0
    return {each.subject for each in suspects.values() if each.latency and each.latency.usual < usual}


def _beside_larger(view: View, origin: SlowOrigin, others: list[SlowOrigin]) -> SlowOrigin:
    """However clear, a few milliseconds are not the answer while something else has lost far more."""
    rivals = (other for other in others if origin.suspect.has_ended or not other.suspect.has_ended)
    limits, largest = view.thresholds, max(rivals, key=lambda other: other.added)
    small = origin.added < min(
        limits["latency_plain_added_ms"], limits["callee_median_share"] * largest.added
    )
    if small and not is_strained(view, origin.suspect) and not origin.doubt:
        return replace(origin, doubt=f"{largest.subject.name} has slowed down far more.")
    return origin


def _traced_callers(view: View, root: Suspect, known: tuple[Suspect, ...]) -> Iterator[Suspect]:
    """Those whose spans have grown longer only by waiting, which no series shows."""
    for subject in sorted(set(dependents(view, root.subject)) - {each.subject for each in known}):
        if root.is_traced and (latency := span_latency(view, subject)) and latency.slowed:
            yield Suspect(subject, latency)


def _origin_weight(view: View, origin: SlowOrigin) -> float:
    """A workload with no delay of its own to show is weighed by what its callers have lost."""
    shown = origin.suspect if origin.suspect.delays else replace(origin.suspect, waiting=origin.callers)
    return _weight(view, shown)


def _distinct(found: list[SlowOrigin]) -> Iterator[SlowOrigin]:
    explained: set[Subject] = set()
    for origin in found:
        if origin.subject not in explained:
            explained.update(origin.explains)
            yield origin


def _accounts_for(view: View, callee: Suspect, caller: Suspect, *, far: bool = False) -> bool:
    limits = view.thresholds
    if not caller.delays:
        # A caller that waits, or tries again, uses more than usual.
        return bool(callee.strains and callee.delays) and not caller.saturated
    if not callee.delays:
        # A store has no latency of its own to show, and a server's own figure leaves out the queue before it.
        near = far or callee.subject in call_graph(view).get(caller.subject, ())
        unseen = callee.subject not in measured_latencies(view) and callee.subject not in visits(view)
        return near and not caller.strains and (unseen or bool(callee.saturated and not caller.is_traced))
    if _is_rarely_called(view, callee, caller):
        return False
    proven = is_beyond_chance(view, joint_chance(callee.chances))
    if callee.saturated and not caller.saturated:
        return callee.added >= limits["callee_median_share"] * caller.added
    if caller.saturated and not callee.saturated:
        return False
    if (caller.strains or caller.is_traced) and not (proven and (callee.strains or callee.is_traced)):
        return proven and callee.added >= limits["callee_tail_for_median_share"] * caller.added
    share = limits["callee_median_share" if proven else "callee_tail_share"]
    if callee.strains or callee.is_traced:
        return callee.added >= share * caller.added or 0 < share * caller.median_added <= callee.median_added
    if callee.median_added and caller.median_added:
        return callee.median_added >= share * caller.median_added
    if caller.median_added:
        return callee.added >= limits["callee_tail_for_median_share"] * caller.added
    return (
        callee.median_added >= share * caller.added
        or callee.added >= limits["callee_tail_share"] * caller.added
    )


def _is_rarely_called(view: View, callee: Suspect, caller: Suspect) -> bool:
    """Too few requests wait for it to move a percentile, and not for so long that they hold up the rest."""
    few, many = (request_rate(view, each.subject) for each in (callee, caller))
    if not (few and many and few.peak) or callee.is_traced:
        return False
    share = view.thresholds["rare_call_share"]
    calls, requests = max(few.baseline, few.peak), min(many.baseline, many.level)
    return calls < share * requests and calls * callee.added < requests * caller.added / 2


def _with_shared_callee(view: View, roots: list[Suspect], suspects: dict[Subject, Suspect]) -> list[Suspect]:
    """Unrelated workloads that slow down together are waiting for the one thing that they all call."""
    graph, limits = call_graph(view), view.thresholds
    plain = [root for root in roots if root.delays and not root.strains and not root.transit]
    waiting = [
        root
        for root in plain
        if root.added >= limits["callee_tail_share"] * plain[0].added
        and is_worth_mention(view, joint_chance(root.chances))
    ]
    if len(waiting) < 2 or any(
        reachable(graph, [root.subject]) & {each.subject for each in waiting} for root in waiting
    ):
        return roots
    measured = measured_latencies(view)
    shared = [
        callee
        for callee in frozenset.intersection(*(graph.get(root.subject, frozenset()) for root in waiting))
        if callee not in visits(view)
        and all(each in suspects or each not in measured for each in callers(view)[callee])
    ]
    if len(shared) != 1:
        return roots
    callee = replace(suspects.get(shared[0], Suspect(shared[0])), latency=None, waiting=tuple(waiting))
    return [callee, *(root for root in roots if root not in waiting and root.subject != callee.subject)]
