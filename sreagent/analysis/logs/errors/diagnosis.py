"""Puts the place where errors start into words: the claim, its circumstances and the next step."""

from collections.abc import Iterator
from dataclasses import replace

from sreagent.analysis.api import (
    Finding,
    Stance,
    View,
    count,
    dig,
    facts,
    listing,
    minutes,
    name_of,
    observed,
    strength,
)
from sreagent.analysis.findings import millis
from sreagent.analysis.logs.errors.circumstances import (
    change_before,
    just_before,
    shared_fields,
    shared_place,
    states_a_new_value,
)
from sreagent.analysis.logs.errors.course import Trend
from sreagent.analysis.logs.errors.database_clients import servers
from sreagent.analysis.logs.errors.feeders import starved_by
from sreagent.analysis.logs.errors.locks import lock_holder
from sreagent.analysis.logs.errors.origins import (
    LogReport,
    Origin,
    consumers,
    is_bad_request,
    log_reports,
    named_callees,
    on_path,
)
from sreagent.analysis.logs.errors.suspects import impatience
from sreagent.analysis.logs.errors.weights import Anomaly, Weight
from sreagent.analysis.logs.harmless.outcomes import Harmless
from sreagent.analysis.logs.reading.lines import Level
from sreagent.analysis.logs.reading.scan import LogMessage
from sreagent.analysis.logs.reading.workloads import optional_logs
from sreagent.analysis.network.call_graph import call_graph
from sreagent.analysis.network.services import services
from sreagent.contracts.cause import Depth
from sreagent.contracts.clock import short_time
from sreagent.contracts.log_pattern import LogPattern
from sreagent.contracts.target import Subject

OTHER_LINES = 2
SETTING_CHANGED = "runtime-setting-changed"


def diagnosis_of(view: View, origin: Origin) -> Iterator[Finding]:
    """The claim, then the circumstances that bear it out, then the next step."""
    finding, change = claim_of(view, origin, firm=True), _change(origin)
    yield finding
    if not origin.silent:
        for summary, proof in _circumstances(view, origin.report, change):
            yield replace(
                finding, summary=summary, proof=proof, strength=strength(False), since=None, log_counts=()
            )
    yield from _next_step(view, origin, finding.cause)
    yield from lock_holder(view, origin)


def claim_of(view: View, origin: Origin, *, firm: bool) -> Finding:
    """A lead, unless it is `firm`."""
    workload, line, pattern = origin.report.workload, origin.decisive, _pattern(origin)
    cause, said = _cause_and_sentence(view, origin)
    # A wording suggests a named cause, and proves only where the errors are.
    proved = not (pattern and pattern.cause) or view.cause(cause).depth is Depth.SYMPTOM
    # What the page names does not call it: a queue or the page's other words lead to it.
    meant = workload.subject in consumers(view) or (firm and workload.subject not in on_path(view))
    explained = (
        *(one.workload.subject for one in origin.affected if one is not origin.report),
        *(view.target.focus if meant else starved_by(view, workload.subject)),
        *_namesakes(view, origin),
    )
    counts = (one.message.over_time(one.proof, view.now) for one in origin.report.leading[: OTHER_LINES + 1])
    return Finding(
        workload.subject,
        Stance.FOR,
        " ".join(filter(None, [said, *_notes(view, origin, cause)])),
        cause,
        strength(firm and proved),
        (line.proof,),
        line.since if origin.silent else origin.report.earliest.since,
        explained,
        _facts(origin, cause),
        log_counts=tuple(filter(None, counts)),
    )


def _pattern(origin: Origin) -> LogPattern | None:
    line = origin.decisive
    return line.message.pattern if line.named or line.message.kind else None


def _change(origin: Origin) -> LogMessage | None:
    return None if origin.silent else change_before(origin.report.earliest)


def _cause_and_sentence(view: View, origin: Origin) -> tuple[str, str]:
    name, line, pattern = origin.report.workload.name, origin.decisive, _pattern(origin)
    said, change = sentence_about(view, line), _change(origin)
    if origin.silent and line.named:
        return line.cause, f"{name} rejects calls from {line.log.workload.name}: {said}"
    if origin.silent:
        return line.cause, f"Calls to {name} {'are slow' if line.slow else 'fail'}: {said}"
    if change and states_a_new_value(change) and not (pattern and pattern.own):
        when = short_time(change.last, view.now)
        return SETTING_CHANGED, f"{name} logged “{change.excerpt}” at {when}. Since then {said}"
    return line.cause, said


def _notes(view: View, origin: Origin, cause: str) -> Iterator[str]:
    line, pattern = origin.decisive, _pattern(origin)
    if pattern and (line.named or pattern.own):
        yield pattern.means
    if line.ended_work:
        yield f"Until then it logged “{line.ended_work.excerpt}” regularly, and it has not since."
    yield impatience(view, origin, log_reports(view))
    if cause == "oom-killed" and (limit := _memory_limit(line)):
        yield f"Its memory limit is {limit}."
    if line.callees.outside:
        yield f"{line.callees.outside[0]} is outside the cluster."
    if is_bad_request(line) and not origin.silent:
        yield _callees_reason(view, origin.report)
    elif not (origin.silent or line.named or line.message.kind):
        yield _databases_reason(view, origin.report)
    if cause != SETTING_CHANGED and (change := _change(origin)):
        yield f"Just before that began, it logged “{change.excerpt}”."


def _facts(origin: Origin, cause: str) -> dict[str, str]:
    line, pattern, log = origin.decisive, _pattern(origin), origin.decisive.log
    in_a_pod = not (origin.silent or log.gone)
    return facts(
        origin.report.workload,
        pod=in_a_pod and name_of(log.pod),
        container=in_a_pod and log.container,
        stopped=line.course.ended and "true",
        told_by=origin.silent and log.workload.name,
        restarted=log.previous and not origin.silent and "true",
        isolated=line.excuse in (Harmless.ISOLATED, Harmless.RESTARTED) and "true",
        limit=cause == "oom-killed" and _memory_limit(line),
        fix=pattern and pattern.fix,
        runbook=pattern and pattern.runbook,
    )


def _next_step(view: View, origin: Origin, cause: str) -> Iterator[Finding]:
    workload, pattern = origin.report.workload, _pattern(origin)
    advice = ["See what that change was, and undo it if it was not meant."] if _change(origin) else []
    if pattern:
        advice += filter(None, [pattern.fix, pattern.runbook and f"See {pattern.runbook}"])
    if advice:
        # A full pool often follows from another cause, and then the advice about pools misleads.
        follows = pattern and pattern.cause and not pattern.own and view.cause(cause).follows_callees
        known = facts(workload, advice=cause if follows and cause != "application-errors" else "yes")
        yield Finding(workload.subject, Stance.CONTEXT, " ".join(["Next step:", *advice]), facts=known)


def _namesakes(view: View, origin: Origin) -> Iterator[Subject]:
    """A canary's failures are measured under its Service's name, which is the stable workload's too."""
    workload, reports = origin.report.workload, log_reports(view)
    for front in services(view, workload.namespace).fronts[workload.name]:
        for other in front.workloads:
            report = reports.get(other.subject)
            if other.name == front.name != workload.name and report and report.weight < Weight.FAIR:
                yield other.subject


def _callees_reason(view: View, report: LogReport) -> str:
    """What the callee logs as it rejects the requests."""
    reports, began = log_reports(view), report.decisive.since
    for callee in (reports[one] for one in named_callees(view, report) if one in reports):
        for line in callee.anomalies:
            together = abs(line.since - began) <= minutes(view, "log_current_minutes")
            if together and not line.is_bare_status and 2 * line.count >= report.decisive.count:
                return f"{callee.workload.name} rejects its requests: “{line.message.excerpt}”."
    return ""


def _databases_reason(view: View, report: LogReport) -> str:
    """A client may log only that a statement failed, while its database logs why."""
    reports, ours = log_reports(view), report.decisive
    called = (
        call_graph(view).get(report.workload.subject, frozenset()) & servers(view).keys() & reports.keys()
    )
    for line in (line for server in sorted(called) for line in reports[server].anomalies):
        together = abs(line.since - ours.since) <= minutes(view, "log_current_minutes")
        alike = line.course.fresh == ours.course.fresh and ours.count <= 2 * line.count <= 4 * ours.count
        untold = line.message.root[-30:] not in ours.message.text
        if together and alike and untold and line.message.level >= Level.ERROR:
            return f"Meanwhile its database {line.log.workload.name} logs “{line.message.excerpt}”."
    return ""


def _circumstances(
    view: View, report: LogReport, change: LogMessage | None
) -> Iterator[tuple[str, tuple[str, ...]]]:
    workload, line, first = report.workload, report.decisive, report.earliest
    quoted = [change, *(found.message for found in report.leading[: OTHER_LINES + 1])]
    if before := [message for message in just_before(first) if message not in quoted][:OTHER_LINES]:
        proof = tuple(f"{name_of(first.log.pod)}: {message.excerpt}" for message in before)
        yield f"Just before that began, {workload.name} logged “{before[0].excerpt}”.", proof
    logs = [log for log, _ in optional_logs(view, workload.namespace).scans[workload.name]]
    fields = list(shared_fields(report.leading))[:3]
    shared = [
        f"the {'slow' if line.slow else 'failing'} requests share {listing(fields)}" if fields else "",
        shared_place(line, logs),
    ]
    if text := "; ".join(filter(None, shared)):
        yield f"At {workload.name}, {text}.", ()
    for other in report.leading[1 : OTHER_LINES + 1]:
        yield sentence_about(view, other, also=True), ()


def sentence_about(view: View, found: Anomaly, *, also: bool = False) -> str:
    course, log, scan = found.course, found.log, found.message.scan
    since, last = (short_time(moment, view.now) for moment in (found.since, found.message.last))
    past = course.ended or course.trend is Trend.RARE or log.previous
    if course.durations:
        usual, now = map(millis, course.durations)
        how = f"these take {now}" + (f", up from {usual}" if course.fresh else "")
        how += f", since {since}" * (course.fresh and scan.timed)
    elif not scan.timed:
        how = (
            "once" if found.count == 1 else f"{found.count} times"
        ) + "; it has since stopped" * course.ended
    elif found.count == 1 or since == last:
        how = f"{'once,' if found.count == 1 else f'{found.count} times'} at {last}"
    elif past:
        how = f"{found.count} times from {since} to {last}" + "; it has since stopped" * course.ended
    else:
        how = f"{found.count} times since {since}" + ", far more often than before" * (
            course.trend is Trend.GROWN
        )
    where = ", in a pod that is gone" if log.gone else ", before its last restart" * log.previous
    verb = "also " * also + ("logged" if past else "logs")
    return f"{log.workload.name} {verb} “{found.message.excerpt}” ({how}{where})."


def symptom_of(view: View, report: LogReport) -> Finding:
    workload, first = report.workload, report.earliest
    leading = [found for found in report.leading if found.slow == report.decisive.slow]
    errors = sum(found.count for found in leading if found.message.level >= Level.ERROR)
    noun = "error" if errors else "slow request" if report.decisive.slow else "warning"
    since = f" since {short_time(first.since, view.now)}" * first.message.scan.timed
    callees = [subject.name for subject in named_callees(view, report)]
    about = f", about its calls to {listing(callees)}" if callees else ""
    total = errors or report.decisive.count
    summary = f"{workload.name} has logged {count(total, noun)}{since}{about}."
    proof = (found.proof for found in report.leading[:2])
    return observed(workload, Stance.SYMPTOM, summary, *proof, since=first.since)


def _memory_limit(line: Anomaly) -> str:
    own = (
        one
        for one in dig(line.log.pod, "spec", "containers", default=[])
        if one["name"] == line.log.container
    )
    return str(dig(next(own, {}), "resources", "limits", "memory", default=""))
