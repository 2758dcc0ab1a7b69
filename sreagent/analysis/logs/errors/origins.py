"""Follows the problem in the logs along the calls, to the workload where it starts."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import timedelta
from functools import cached_property

from sreagent.analysis.kube.inventory import Workload, inventory
from sreagent.analysis.logs.errors.anomalies import anomalies_of
from sreagent.analysis.logs.errors.course import Trend, slow_course
from sreagent.analysis.logs.errors.database_clients import locate, servers
from sreagent.analysis.logs.errors.feeders import feeders
from sreagent.analysis.logs.errors.weights import Anomaly, Weight
from sreagent.analysis.logs.harmless.outcomes import goes_well, messages_of, outcomes
from sreagent.analysis.logs.reading.lines import Level, duration_of
from sreagent.analysis.logs.reading.runs import has_failing_pod
from sreagent.analysis.network.addresses import Destination
from sreagent.analysis.network.call_graph import call_graph, callers, in_scope, reachable
from sreagent.analysis.network.configured_calls import answering, distances, subjects_at
from sreagent.analysis.scope.page_words import page_words
from sreagent.analysis.view import MissingData, View, minutes
from sreagent.contracts.log_pattern import ErrorKind
from sreagent.contracts.target import Scope, Subject

# A callee's errors are few when its caller logs this many times more.
FEW = 10
CLOCK_SLACK = timedelta(seconds=30)

# How a program words it when something that it calls does not do its job.
_CALL_FAILED = re.compile(
    r"upstream|downstream|backend|gateway|tim(?:e|ed) ?out|deadline|unavailable|unreachable|refused"
    r"|reset by|\beof\b|\brpc\b|\b50[0-4]\b|internal server error|circuit|not respond|no response|hang up"
    r"|(?:call|request) failed"
)
_TIMES_OUT = re.compile(r"(?i)time(?:d )?out|deadline")
_TIME_LIMIT = re.compile(
    r"(?i)(?:time(?:d )?out|deadline)(?: of| after| exceeded after)?\W{1,2}(\d+(?:\.\d+)?) ?(ms|milli)?"
)
_BAD_REQUEST = (400, 413, 415, 422)
_SAYS_BAD_REQUEST = re.compile(
    r"(?i)\b(?:status(?: code)?|returned|answered|responded with|http)\W{1,3}4(?:00|13|15|22)\b(?! ?ms)"
    r"|\b4(?:00|22)\W{1,3}(?:client error|bad request|unprocessable)|code = invalidargument"
)
_ONE_REQUEST = re.compile(r"\b(?:GET|POST|PUT|PATCH|DELETE)\b")
_BROKER = re.compile(r"kafka|redpanda|mq\b|nats|pulsar|queue|broker|redis")


@dataclass(frozen=True, eq=False)
class LogReport:
    """What one workload's logs say."""

    workload: Workload
    anomalies: list[Anomaly]
    failing: bool

    @property
    def weight(self) -> Weight:
        return self.anomalies[0].weight if self.anomalies else Weight.BACKGROUND

    @property
    def decisive(self) -> Anomaly:
        return self.anomalies[0]

    @cached_property
    def leading(self) -> list[Anomaly]:
        return [found for found in self.anomalies if found.weight is self.weight]

    @property
    def count(self) -> int:
        return sum(found.count for found in self.leading)

    @cached_property
    def earliest(self) -> Anomaly:
        """Where the problem shows an onset, the first to show it."""
        return min(self.leading, key=lambda found: (not found.course.fresh, found.since, found.course.start))


@dataclass(eq=False)
class Origin:
    report: LogReport
    # The line to quote. It is a caller's when the workload itself logs nothing of it.
    decisive: Anomaly
    weight: Weight
    # The workloads whose problem leads here, the origin's own included.
    affected: list[LogReport] = field(default_factory=list)

    @property
    def is_marked(self) -> bool:
        """Something sets it apart from the errors that every busy system has."""
        lines = (self.decisive, *(one.decisive for one in self.affected if one.weight is self.weight))
        return self.weight is Weight.STRONG or any(line.is_marked for line in lines)

    @property
    def silent(self) -> bool:
        return self.decisive.log.workload is not self.report.workload


def log_reports(view: View) -> dict[Subject, LogReport]:
    return view.derived(_reports, in_scope(view))


def on_path(view: View) -> dict[Subject, int]:
    """What the page is about and all that this calls, each with its distance."""
    return view.derived(_path, in_scope(view))


def _path(view: View, _namespaces: tuple[str, ...]) -> dict[Subject, int]:
    focus = view.target.focus_of(Scope.WORKLOAD)
    own = (subject for subject in log_reports(view) if subject.namespace in view.target.namespaces)
    path = distances(call_graph(view), [*focus, *consumers(view)] or own)
    supply = {one: path[fed] + 1 for fed in path for one in sorted(feeders(view).get(fed, ()))}
    return path | {one: far for one, far in supply.items() if one not in path}


def consumers(view: View) -> list[Subject]:
    """For a page about a queue: whatever calls the broker that it names, or that its workloads call."""
    if not page_words(view).about_a_queue:
        return []
    reports, graph = log_reports(view), call_graph(view)
    called = (
        callee for subject in view.target.focus for callee in graph.get(subject, ()) if callee in reports
    )
    brokers = [
        subject
        for subject in dict.fromkeys([*view.target.focus, *called])
        if subject in reports and is_broker(reports[subject].workload)
    ]
    return sorted({caller for broker in brokers for caller in callers(view).get(broker, ())})


def is_broker(workload: Workload) -> bool:
    return bool(_BROKER.search(_programs(workload)))


def _programs(workload: Workload) -> str:
    return " ".join([workload.name, *(one.get("image", "") for one in workload.containers)])


def _runs(workload: Workload, server: tuple[str, ...]) -> bool:
    return any(name in _programs(workload) for name in server)


def origins(view: View) -> list[Origin]:
    """The likeliest first, and those off the path last."""
    reports, path = log_reports(view), on_path(view)
    found: dict[Subject, Origin] = {}
    for report in sorted(reports.values(), key=lambda report: -report.weight):
        if report.weight >= Weight.WEAK:
            end, line = _follow(view, report)
            # One stray error far down is not what a caller's many new ones come from.
            stray = line.course.trend is Trend.RARE and not line.is_marked
            weight = min(report.weight, line.weight) if stray else report.weight
            origin = found.setdefault(end.workload.subject, Origin(end, line, weight))
            origin.affected.append(report)

    def order(origin: Origin) -> tuple[object, ...]:
        nearest = min(path.get(one.workload.subject, len(path)) for one in (origin.report, *origin.affected))
        echo = max(one.decisive.echo for one in origin.affected)
        return (
            origin.report.workload.subject not in path,
            -origin.weight,
            not origin.is_marked,
            nearest,
            -min(echo, 2),
            -len(origin.affected),
            -origin.decisive.telling,
        )

    return sorted(found.values(), key=order)


def named_callees(view: View, report: LogReport) -> dict[Subject, Anomaly]:
    """The workloads that its leading lines say it calls, each with the first line to say so."""
    called = call_graph(view).get(report.workload.subject, frozenset())
    found: dict[Subject, Anomaly] = {}
    common = max(anomaly.count for anomaly in report.leading) / 3 if report.leading else 0
    lines = [one for one in report.leading if one is report.decisive or one.count >= common]
    for anomaly in reversed(lines[:4]):
        subjects = (subject for where in anomaly.callees.inside for subject in _worst_first(view, where))
        found = {subject: anomaly for subject in subjects if subject in called} | found
    return found


def _worst_first(view: View, where: Destination) -> list[Subject]:
    """Of several workloads behind one Service, those that log errors, if any does."""
    reports, subjects = log_reports(view), answering(view, where)
    unhealthy = [one for one in subjects if one in reports and reports[one].weight >= Weight.FAIR]
    return sorted(unhealthy, key=lambda one: -reports[one].count) or subjects_at(view, where)


def _reports(view: View, namespaces: tuple[str, ...]) -> dict[Subject, LogReport]:
    reports = {}
    for namespace in namespaces:
        with suppress(MissingData):
            for workload in inventory(view, namespace).workloads:
                failing = has_failing_pod(view, workload)
                reports[workload.subject] = LogReport(workload, anomalies_of(view, workload), failing)
    return reports


def _follow(view: View, report: LogReport) -> tuple[LogReport, Anomaly]:
    seen = {report.workload.subject}
    while step := _next(view, report, seen):
        report, callers_line = step
        seen.add(report.workload.subject)
        if callers_line:
            return report, callers_line
    return report, report.decisive


def _next(view: View, report: LogReport, seen: set[Subject]) -> tuple[LogReport, Anomaly | None] | None:
    """The callee that the problem comes from; with the caller's line, if the callee itself says nothing."""
    reports, line = log_reports(view), report.decisive
    if report.workload.subject in servers(view):
        return None
    if earlier := _feeder_that_began_it(view, report, seen):
        return earlier, None
    if line.named and line.message.engine:
        server = locate(view, report.workload, line.message.engine, [line.message.text]).database
        return (reports[server.workload.subject], line) if server else None
    pattern = line.message.pattern
    if pattern and pattern.server and not _runs(report.workload, pattern.server):
        called = sorted(call_graph(view).get(report.workload.subject, frozenset()) - seen)
        for other in (reports[one] for one in called if one in reports):
            if _runs(other.workload, pattern.server):
                own = other.decisive.message.pattern if other.anomalies and other.decisive.named else None
                says_it = own and (other.weight >= Weight.FAIR or own.means == pattern.means)
                return other, None if says_it else line
    if server_report := _server_that_began_it(view, report, seen):
        return server_report, None
    complete = _says_why(view, line)
    for subject, naming in named_callees(view, report).items():
        followed = subject in reports and subject not in seen and (naming is line or not complete)
        if followed and (step := _at_named(view, report, naming, reports[subject])):
            return step
    if is_bad_request(line) and line.callees.inside:
        return None
    if complete:
        called = sorted(call_graph(view).get(report.workload.subject, frozenset()) & servers(view).keys())
        alike = (reports[one] for one in called if reports[one].weight >= Weight.FAIR)
        same = (one for one in alike if pattern and pattern.cause and one.decisive.cause == pattern.cause)
        return next(((one, None) for one in same), None)
    below = reachable(call_graph(view), [report.workload.subject]) - seen
    unhealthy = [
        reports[one] for one in sorted(below) if one in reports and _accounts_for(view, reports[one], report)
    ]
    best = max(unhealthy, key=lambda one: (one.weight, one.decisive.telling), default=None)
    return (best, None) if best else None


def _feeder_that_began_it(view: View, fed: LogReport, seen: set[Subject]) -> LogReport | None:
    reports = log_reports(view)
    supply = sorted((feeders(view).get(fed.workload.subject, set()) - seen) & reports.keys())
    failing = (reports[one] for one in supply if reports[one].weight >= fed.weight)
    ongoing = (one for one in failing if not one.decisive.course.ended)
    return next((one for one in ongoing if one.earliest.since <= fed.decisive.since), None)


def _server_that_began_it(view: View, caller: LogReport, seen: set[Subject]) -> LogReport | None:
    """A callee that reported a known failure of its own just as the caller's errors began."""
    reports, line = log_reports(view), caller.decisive
    if line.callees.outside or line.callees.inside or not line.course.fresh:
        return None
    called = sorted(call_graph(view).get(caller.workload.subject, frozenset()) & reports.keys() - seen)
    for callee in (reports[one] for one in called if reports[one].weight >= Weight.FAIR):
        pattern, lead = callee.decisive.message.pattern, line.since - callee.decisive.since
        if pattern and pattern.server and -CLOCK_SLACK <= lead <= minutes(view, "log_current_minutes"):
            return callee
    return None


def _at_named(
    view: View, caller: LogReport, naming: Anomaly, callee: LogReport
) -> tuple[LogReport, Anomaly | None] | None:
    if _only_turns_down(callee) or (is_bad_request(naming) and not callee.failing):
        return None
    if usual_answer_ms(view, caller, callee) is not None:
        return None
    named = callee.anomalies and callee.decisive.named
    server = callee.workload.subject in servers(view)
    least = Weight.WEAK if (caller.weight < Weight.STRONG or named) and not server else Weight.FAIR
    if callee.weight >= least and not _falls_short(view, callee, caller):
        return callee, None
    # A rate limit, a bad key or a wrong name is the caller's business, whoever it calls.
    refused = naming.message.kind not in (None, ErrorKind.UNREACHABLE) or caller.decisive.named
    if callee.failing:
        return callee, naming
    if refused or caller.failing or not (naming.slow or _CALL_FAILED.search(naming.message.text.lower())):
        return None
    reports = log_reports(view)
    below = reachable(call_graph(view), [callee.workload.subject]) - {caller.workload.subject}
    deeper = [
        reports[one] for one in sorted(below) if one in reports and _accounts_for(view, reports[one], caller)
    ]
    return (deeper[0], None) if deeper else (callee, naming)


def usual_answer_ms(view: View, caller: LogReport, callee: LogReport) -> float | None:
    """How long the callee has always taken, if it is well and the caller gives up sooner than that."""
    line = caller.decisive
    if callee.failing or callee.weight >= Weight.FAIR or not _TIMES_OUT.search(line.message.text):
        return None
    if stated := _TIME_LIMIT.search(line.message.text):
        limit = float(stated[1]) * (1 if stated[2] else 1000)
    else:
        failed = (one for one in caller.leading if one.message.status >= 500)
        limit = max((duration_of(one.message.statements[0]) or 0 for one in failed), default=0)
    if not 0 < limit < view.thresholds["log_slow_ms"]:
        return None
    served = (one for one in messages_of(view, callee.workload) if 200 <= one.status < 400)
    courses = [course for one in served if (course := slow_course(one, limit / 2, None))]
    before = max((course.durations[0] for course in courses if course.durations), default=0)
    steady = limit <= before < view.thresholds["log_slow_ms"] and not any(one.fresh for one in courses)
    return before if steady and goes_well(view, outcomes(view, callee.workload, line.since)) else None


def _only_turns_down(callee: LogReport) -> bool:
    """A bare 4xx says that the server works, and that the caller asks for something wrong."""
    lines = callee.leading if callee.weight >= Weight.FAIR and not callee.failing else []
    return bool(lines) and all(one.is_bare_status and 400 <= one.message.status < 429 for one in lines)


def is_bad_request(line: Anomaly) -> bool:
    """The callee works, and has found fault with what it was sent."""
    return line.message.status in _BAD_REQUEST or bool(_SAYS_BAD_REQUEST.search(line.message.text))


def _falls_short(view: View, callee: LogReport, caller: LogReport) -> bool:
    """Whether the callee's lines are too old or too few to be why the caller's errors began."""
    ours, theirs, line = caller.earliest.course, callee.earliest.course, callee.decisive
    if not ours.fresh or callee.failing or line.named:
        return False
    lead = ours.since - theirs.since
    if not theirs.fresh and lead > minutes(view, "log_current_minutes"):
        # The caller was fine while the callee already logged this.
        return callee.count < caller.decisive.count and line.message.level < Level.FATAL
    # A few errors set off many only as an event that came first, and not as requests that failed.
    request = line.message.status or _ONE_REQUEST.search(line.message.text)
    event = lead >= -CLOCK_SLACK and not request and not _says_why(view, caller.decisive)
    return FEW * callee.count < caller.decisive.count and not event


def _says_why(view: View, line: Anomaly) -> bool:
    """By itself, whatever else the workload's calls are doing."""
    named = line.message.pattern if line.named else None
    return bool(line.callees.outside or (named and not view.cause(named.cause).follows_callees))


def _accounts_for(view: View, callee: LogReport, caller: LogReport) -> bool:
    """With no line to link them, they must have begun together, or the caller's lines be about a call."""
    if callee.weight < Weight.FAIR or _only_turns_down(callee):
        return False
    line, ours, theirs = caller.decisive, caller.earliest.course, callee.earliest.course
    lead = ours.since - theirs.since
    together = -minutes(view, "log_current_minutes") <= lead <= minutes(view, "log_ongoing_minutes")
    if theirs.ended and not ours.ended:
        return False
    if _falls_short(view, callee, caller):
        return False
    if ours.fresh and theirs.fresh and together:
        return True
    # A few stray errors further down do not outweigh many that name their own cause.
    stray = theirs.trend is Trend.RARE and not (callee.failing or callee.decisive.named)
    if stray and line.named and ours.trend is not Trend.RARE:
        return False
    about_a_call = line.slow or line.message.status >= 500 or _CALL_FAILED.search(line.message.text.lower())
    alike = callee.decisive.slow or not line.slow or callee.decisive.named
    return bool(about_a_call and alike and not caller.failing and (together or not ours.fresh))
