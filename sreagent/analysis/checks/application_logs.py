"""What running applications say in their own logs: where errors or slowness start, and in which words."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from sreagent.analysis.api import (
    Finding,
    MissingData,
    Output,
    Stance,
    View,
    cluster_check,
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
    origins,
)
from sreagent.analysis.logs.errors.suspects import blamed_origins, impatience, is_about_the_platform
from sreagent.analysis.logs.errors.weights import Anomaly, Weight
from sreagent.analysis.logs.harmless.false_alarms import false_alarm
from sreagent.analysis.logs.harmless.outcomes import Harmless
from sreagent.analysis.logs.harmless.routine import is_routine
from sreagent.analysis.logs.quiet.faults import outweighs, quiet_findings
from sreagent.analysis.logs.reading.lines import Level
from sreagent.analysis.logs.reading.scan import LogMessage
from sreagent.analysis.logs.reading.workloads import namespace_logs, optional_logs, scans_of
from sreagent.analysis.network.call_graph import call_graph, in_scope
from sreagent.analysis.network.services import services
from sreagent.analysis.origins.log_support import is_unconfirmed
from sreagent.analysis.scope.page_words import page_words
from sreagent.analysis.scope.topics import Topic, topic_of
from sreagent.analysis.scope.words import is_in_plain_words
from sreagent.contracts.cause import Depth
from sreagent.contracts.clock import short_time
from sreagent.contracts.log_pattern import LogPattern
from sreagent.contracts.target import Subject

OTHER_LINES = 2
LEADS = 2
SETTING_CHANGED = "runtime-setting-changed"


@cluster_check("error-logs")
def error_logs(view: View) -> Output:
    unread = False
    for namespace in in_scope(view):
        try:
            namespace_logs(view, namespace)
        except MissingData:
            unread = unread or namespace in view.target.namespaces
    found = origins(view)
    blamed = blamed_origins(view, found)
    if blamed and outweighs(view, blamed):
        blamed = []
    told: set[Subject] = set()
    for origin in blamed:
        if not origin.report.failing:
            yield from _diagnosis(view, origin)
        yield from (
            _symptom(view, report)
            for report in origin.affected
            if report.weight >= Weight.FAIR or report is origin.report
        )
        told.update(report.workload.subject for report in origin.affected)
    for subject, report in log_reports(view).items():
        if subject not in told and _is_symptom(view, report):
            told.add(subject)
            yield _symptom(view, report)
    cleared: list[Finding] = []
    if not blamed:
        signs = list(quiet_findings(view))
        told.update(sign.subject for sign in signs)
        yield from signs
        cleared = [] if signs else list(false_alarm(view))
        if not cleared and not any(sign.stance is Stance.SYMPTOM for sign in signs):
            yield from _best_lines(view, found, told)
    # A log that was not read to its start may hold what was looked for.
    if unread or ((cleared or not told) and any(gap.what.startswith("logs of") for gap in view.trail.gaps)):
        raise MissingData
    yield from cleared
    if not (told or cleared) and all(topic_of(alert) is Topic.HEALTH for alert in view.page.alerts):
        yield from _all_clear(view)


def _all_clear(view: View) -> Iterator[Finding]:
    """For someone who only asks whether anything is wrong. One unexplained warning withholds it."""
    reports, path = log_reports(view), on_path(view)
    near = [reports[subject] for subject in path if subject in reports]
    if len(near) < len(path) or not all(_is_quiet(view, report) for report in near):
        return
    for subject in view.target.focus or map(Subject.of_namespace, view.target.namespaces):
        own = [one.workload for one in near if subject in (one.workload.subject, _home(one))]
        scans = (scans_of(view, one) for one in own)
        if lines := sum(scan.total for some in scans for _, scan in some):
            summary = f"Nothing in {count(lines, 'log line')} of {subject.name} shows a current failure."
            yield Finding(subject, Stance.HEALTHY, summary, facts={"about": Topic.LOGS.value})


def _is_quiet(view: View, report: LogReport) -> bool:
    """Whatever its level, a line that words a doubt or reports a long duration may be the fault."""
    harmless = {line.message for line in report.anomalies if line.is_harmless}
    scans = scans_of(view, report.workload)
    others = (message for _, scan in scans for message in scan.messages if message not in harmless)
    return (
        not report.failing
        and all(line.is_harmless for line in report.anomalies)
        and all(is_routine(one, view.thresholds["log_slow_ms"]) for one in others)
    )


def _home(report: LogReport) -> Subject:
    return Subject.of_namespace(report.workload.namespace)


def _is_symptom(view: View, report: LogReport) -> bool:
    """Something new, or a complaint on a good part of all its lines."""
    if report.weight is Weight.STRONG:
        return True
    if is_about_the_platform(view) and report.workload.subject not in view.target.focus:
        return False
    limits, cut = view.thresholds, optional_logs(view, report.workload.namespace).cut
    return any(
        found.weight >= Weight.WEAK
        and not found.excuse
        and found.since >= cut
        and not found.course.ended
        and found.count >= limits["log_error_lines"]
        and found.course.share
        >= limits["log_error_share" if found.message.level >= Level.ERROR else "log_warning_share"]
        for found in report.anomalies
    )


def _diagnosis(view: View, origin: Origin) -> Iterator[Finding]:
    """The claim, then the circumstances that bear it out, then the next step."""
    finding, change = _claim(view, origin, firm=True), _change(origin)
    yield finding
    if not origin.silent:
        for summary, proof in _circumstances(view, origin.report, change):
            yield replace(
                finding, summary=summary, proof=proof, strength=strength(False), since=None, log_counts=()
            )
    yield from _next_step(view, origin, finding.cause)
    yield from lock_holder(view, origin)


def _claim(view: View, origin: Origin, *, firm: bool) -> Finding:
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
    said, change = _says(view, line), _change(origin)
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
        yield _says(view, other, also=True), ()


def _says(view: View, found: Anomaly, *, also: bool = False) -> str:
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


def _symptom(view: View, report: LogReport) -> Finding:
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


def _best_lines(view: View, found: list[Origin], told: set[Subject]) -> Iterator[Finding]:
    """With no verdict, what a person would want to read first. Plain words, or a new line, make it a lead."""
    path = on_path(view)
    running = [one for one in found if not one.report.failing]
    found = [one for one in running if one.report.workload.subject in path]
    asked = is_in_plain_words(view)
    notable = (one for one in running if one.weight is Weight.STRONG or (asked and one.decisive.echo))
    for origin in [one for one in notable if one not in found][:LEADS]:
        yield _claim(view, origin, firm=False)
    for place, origin in enumerate(found[:LEADS]):
        line = origin.decisive
        new = line.weight is Weight.STRONG and is_unconfirmed(view, origin)
        if new or (asked and not place):
            yield _claim(view, origin, firm=False)
        elif line.log.workload.subject not in told:
            yield observed(line.log.workload, Stance.CONTEXT, _says(view, line), line.proof)
    reports = log_reports(view)
    for report in (reports[subject] for subject in view.target.focus if subject in reports and not found):
        lines = (
            one
            for one in report.anomalies
            if one.message.level >= Level.ERROR or (asked and not one.is_harmless)
        )
        for line in islice(lines, 1):
            old = page_words(view).began and line.course.trend is Trend.STEADY
            why = " It did so long before the alert too." if old else ""
            yield observed(report.workload, Stance.CONTEXT, _says(view, line) + why)


def _memory_limit(line: Anomaly) -> str:
    own = (
        one
        for one in dig(line.log.pod, "spec", "containers", default=[])
        if one["name"] == line.log.container
    )
    return str(dig(next(own, {}), "resources", "limits", "memory", default=""))
