"""The workload at which failures start, by success ratios and spans. Its log may then say why."""

from collections.abc import Iterator
from dataclasses import replace

from sreagent.analysis.api import (
    Finding,
    MissingData,
    Output,
    Stance,
    Subject,
    View,
    cluster_check,
    facts,
    observed,
    proof_lines,
    quote,
)
from sreagent.analysis.findings import doubted, percent
from sreagent.analysis.metrics.series import moment, spark
from sreagent.analysis.network.services import workload_of
from sreagent.analysis.origins.failures import Failing, FailureOrigin, failure_origins, failure_ratios
from sreagent.analysis.origins.paths import describe_end, describe_path, path_to
from sreagent.analysis.traces.failures import failure_shares, has_failed, shared_attribute
from sreagent.analysis.traces.visits import Step, visits
from sreagent.contracts.finding import Hop


@cluster_check("failing-workload")
def failing_workload(view: View) -> Output:
    if not failure_ratios(view) and not visits(view):
        raise MissingData
    found = failure_origins(view)
    for origin in found[:1]:
        failing = origin.failing
        if not origin.doubt and (signs := list(_signs(replace(failing, ratio=None)))):
            summary = f"At {failing.subject.name}, {'; '.join(signs)}."
            yield observed(workload_of(view, failing.subject), Stance.SYMPTOM, summary)
        yield from doubted(view, _finding(view, origin), origin.doubt)


def _signs(failing: Failing) -> Iterator[str]:
    if failing.spans:
        span, shares = failing.spans.spans[0], failing.spans.shares
        by = f"{span.service}'s call " if span.service != failing.subject.name else ""
        error = f" with {quote(span.error)}" if span.error else ""
        often = f"in {shares}" if shares.rose else f"in {len(failing.spans.spans)} traced requests"
        yield f"{by}{quote(Step(span, 0).label)} is the first span to fail{error}, {often}"
    if end := failing.early_end:
        who = "" if end.caller == end.suspect else f" in {end.caller.name} stops after calling it, and"
        yield f"{quote(end.operation)}{who} no longer reaches {quote(end.vanished)}, in {end.shares}"
    if stopped := failing.stopped:
        rates = f"from {-stopped.fall.baseline:.2g} to {abs(stopped.fall.level):.2g} a second"
        yield f"it still gets requests, but its calls to {stopped.callee.name} fell {rates}"
    if ratio := failing.ratio:
        fail = "failed" if ratio.has_ended else "fail"
        yield f"{percent(ratio.level)} of its requests {fail}, up from {percent(ratio.baseline)}"


def _finding(view: View, origin: FailureOrigin) -> Finding:
    failing = origin.failing
    workload = workload_of(view, failing.subject)
    path = path_to(view, failing.subject, origin.callers, lambda subject: _hop(view, subject))
    shared = shared_attribute(view, failing.subject, has_failed)
    first = failing.spans.spans[0] if failing.spans else None
    lines = (
        describe_path(path),
        f"trace {first.trace_id}: {first.name} {first.error}" if first else "",
        shared and f"of the failed requests, {shared}",
        f"Failures are not measured at {workload.name}; something that it calls may be what fails."
        if failing.stopped
        else "",
    )
    return Finding(
        workload.subject,
        Stance.FOR,
        f"The failures start at {workload.name}: {next(_signs(failing))}.{describe_end(view, failing.ratio)}",
        "application-errors",
        proof=proof_lines(lines),
        since=failing.ratio.since if failing.ratio else moment(first.start) if first else None,
        explains=origin.callers,
        facts=facts(workload),
        spark=spark(
            f"{workload.name} share of failed requests", failing.ratio.points if failing.ratio else ()
        ),
        path=path,
    )


def _hop(view: View, subject: Subject) -> Hop:
    if ratio := failure_ratios(view).get(subject):
        return Hop(subject, "failed", "share", ratio.baseline, ratio.level)
    shares = failure_shares(view, subject)
    if shares.before and shares.hits_since:
        return Hop(
            subject, "failed", "share", shares.hits_before / shares.before, shares.hits_since / shares.since
        )
    return Hop(subject)
