"""Where failures start, by the spans: the first one that fails, or the call after which requests now stop."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from statistics import median

from sreagent.analysis.metrics.rise import LEVEL_POINTS, alert_start, chance_of, likeliest_start
from sreagent.analysis.traces.timing import by_operation, split_at_alert
from sreagent.analysis.traces.visits import Step, Visit, visits
from sreagent.analysis.view import View
from sreagent.contracts.record import record
from sreagent.contracts.span import Span
from sreagent.contracts.target import Subject

# These say how a request ended, which is what is to be explained.
_OUTCOMES = ("status", "error", "exception", "response")


@record
class Shares:
    """How many of the requests before the problem, and of those since, something is true of."""

    hits_before: int
    before: int
    hits_since: int
    since: int
    # How many places for the start were tried, each of which makes a coincidence likelier.
    tries: int = 1

    @property
    def chance(self) -> float:
        return min(1.0, self.tries * chance_of(self.hits_before, self.before, self.hits_since, self.since))

    @property
    def rose(self) -> bool:
        return (
            self.hits_since >= LEVEL_POINTS
            and self.hits_since * self.before >= 2 * self.hits_before * self.since
        )

    def __str__(self) -> str:
        earlier = f", against {self.hits_before} of {self.before} before" if self.before else ""
        return f"{self.hits_since} of {self.since} traced requests{earlier}"


@record
class FailedSpans:
    """Spans of one workload, or calls to it, that fail with no failure beneath them."""

    shares: Shares
    # Those since the alert, with the ones that were fetched for having failed.
    spans: tuple[Span, ...]


@record
class EarlyEnd:
    """Requests that now stop before they have made their usual calls."""

    caller: Subject
    operation: str
    # Whose answer is the last thing that happens; the caller itself if it calls nobody.
    suspect: Subject
    # The usual step that they most often leave out.
    vanished: str
    shares: Shares


def failed_spans(view: View) -> dict[Subject, FailedSpans]:
    return view.derived(_failed_spans, view.target.own_and_related)


def early_ends(view: View) -> list[EarlyEnd]:
    """The least likely to be chance comes first."""
    return view.derived(_early_ends, view.target.own_and_related)


def has_failed(visit: Visit) -> bool:
    return any(step.span.failed for step in (*visit.work, *visit.calls))


def failure_shares(view: View, subject: Subject) -> Shares:
    """Of its requests, wherever the failure started."""
    found = [visit for visit in visits(view).get(subject, ()) if not visit.span.outlier]
    return _shares(view, [(visit.span.start, visit.span.failed) for visit in found])


def shared_attribute(view: View, subject: Subject, is_bad: Callable[[Visit], bool]) -> str:
    """What most of the bad requests since the alert have, and few of the good: a pod, a version, a tenant."""
    found = visits(view).get(subject, ())
    bad = [visit for visit in split_at_alert(view, found)[1] if is_bad(visit)]
    good = [visit for visit in found if not is_bad(visit)]
    in_bad, in_good = (Counter(pair for visit in part for pair in _attributes(visit)) for part in (bad, good))
    most = view.thresholds["shared_attribute_share"]
    telling = [
        (chance_of(in_good[pair], len(good), number, len(bad)), pair)
        for pair, number in in_bad.items()
        if number >= most * len(bad) and in_good[pair] <= (1 - most) * len(good)
    ]
    if not telling or min(telling)[0] * len(in_bad) > view.thresholds["verdict_chance"]:
        return ""
    pair = min(telling)[1]
    return (
        f"{in_bad[pair]} of {len(bad)} have {'='.join(pair)}, against {in_good[pair]} of {len(good)} others"
    )


def _attributes(visit: Visit) -> Iterator[tuple[str, str]]:
    return (pair for pair in visit.span.attributes.items() if not any(word in pair[0] for word in _OUTCOMES))


def _shares(view: View, outcomes: Sequence[tuple[float, bool]]) -> Shares:
    ordered = sorted(outcomes)
    hits, split = [hit for _, hit in ordered], bisect_left(ordered, (alert_start(view),))
    starts = (split, likeliest_start(view, ordered, split))
    tried = (Shares(sum(hits[:at]), at, sum(hits[at:]), len(hits) - at, 1 + split - at) for at in starts)
    return min(tried, key=lambda shares: shares.chance)


def _step_key(visit: Visit, step: Step) -> tuple[Subject, str, str]:
    return visit.subject, visit.span.name, step.label


def _usual_callees(view: View) -> dict[tuple[Subject, str, str], Subject]:
    """Who always answers a call of this name, so that an unanswered one is known to be theirs."""
    answering = defaultdict(set)
    for visit in (visit for found in visits(view).values() for visit in found):
        for call in visit.calls:
            if call.in_transit and call.answer:
                answering[_step_key(visit, call)].add(call.answer.subject)
    return {key: callees.pop() for key, callees in answering.items() if len(callees) == 1}


def _first_failure(
    visit: Visit, usual: dict[tuple[Subject, str, str], Subject]
) -> tuple[Subject, Span] | None:
    """None if the visit has no failure, or only passes on a callee's."""
    if any(call.answer and has_failed(call.answer) for call in visit.calls):
        return None
    failed = [step for step in (*visit.calls, *visit.work) if step.span.failed]
    if not failed:
        return None
    # A span ends before the spans around it, so the first to end is the innermost.
    step = min(failed, key=lambda step: (step.span.end, -step.span.start))
    callee = step.answer.subject if step.answer and step.in_transit else usual.get(_step_key(visit, step))
    return callee or visit.subject, step.span


def _failed_spans(view: View, _namespaces: tuple[str, ...]) -> dict[Subject, FailedSpans]:
    every = visits(view)
    failed_visits = [visit for found in every.values() for visit in found if has_failed(visit)]
    usual = _usual_callees(view) if failed_visits else {}
    starts = defaultdict(list)
    for subject, span in filter(None, (_first_failure(visit, usual) for visit in failed_visits)):
        starts[subject].append(span)
    found = {}
    for subject, spans in starts.items():
        failing = {span.trace_id for span in spans}
        seen = {span.trace_id: span for span in (*(visit.span for visit in every.get(subject, ())), *spans)}
        outcomes = [(span.start, trace in failing) for trace, span in seen.items() if not span.outlier]
        lately = sorted(
            (span for span in spans if span.start >= alert_start(view)), key=lambda span: span.start
        )
        if lately:
            found[subject] = FailedSpans(_shares(view, outcomes), tuple(lately))
    return found


def _early_ends(view: View, _namespaces: tuple[str, ...]) -> list[EarlyEnd]:
    usual = _usual_callees(view)
    found = [
        end
        for every in visits(view).values()
        for several in by_operation(every).values()
        for end in _ends_of(view, several, usual)
    ]
    return sorted(found, key=lambda end: end.shares.chance)


def _ends_of(
    view: View, found: list[Visit], usual: dict[tuple[Subject, str, str], Subject]
) -> Iterator[EarlyEnd]:
    before, since = split_at_alert(view, found)
    if len(before) < LEVEL_POINTS or len(since) < LEVEL_POINTS:
        return
    taken = {visit: {step.span.name for step in (*visit.work, *visit.calls)} for visit in found}
    often = Counter(name for visit in before for name in taken[visit])
    expected = {name for name, number in often.items() if number > len(before) / 2}
    # With two different routes under one name, some requests have always taken fewer steps.
    steps = median(len(taken[visit]) for visit in before)
    short = (visit for visit in found if expected - taken[visit] and len(taken[visit]) < steps)
    ends = {visit: _last_callee(visit, usual) for visit in short}
    for suspect in sorted({ends[visit] for visit in since if visit in ends}):
        shares = _shares(view, [(visit.span.start, ends.get(visit) == suspect) for visit in found])
        if shares.rose:
            cut = (visit for visit in since if ends.get(visit) == suspect)
            missed = Counter(name for visit in cut for name in sorted(expected - taken[visit]))
            yield EarlyEnd(found[0].subject, found[0].span.name, suspect, missed.most_common(1)[0][0], shares)


def _last_callee(visit: Visit, usual: dict[tuple[Subject, str, str], Subject]) -> Subject:
    called = [(call.span.start, call.answer.subject) for call in visit.calls if call.answer]
    called += [
        (step.span.start, usual[key]) for step in visit.work if (key := _step_key(visit, step)) in usual
    ]
    return max(called)[1] if called else visit.subject
