"""How a workload's requests or tasks have ended, by its log, and so whether an error line cost anything."""

import re
from datetime import datetime, timedelta
from enum import Enum, auto
from functools import lru_cache
from itertools import chain, pairwise

from sreagent.analysis.kube.inventory import Workload
from sreagent.analysis.kube.pods import created_at
from sreagent.analysis.logs.errors.course import GROWTH, MINUTE, Course, Trend
from sreagent.analysis.logs.harmless.routine import is_doubtful, only_quotes_a_failure
from sreagent.analysis.logs.reading.lines import REMEMBERED_LINES, Level, fields_of
from sreagent.analysis.logs.reading.runs import Log
from sreagent.analysis.logs.reading.scan import LogMessage, Scan
from sreagent.analysis.logs.reading.workloads import scans_of
from sreagent.analysis.logs.wording import DEFERS, DONE_BEFORE, GIVES_UP, RETRIES, says, says_it_copes
from sreagent.analysis.network.call_graph import callers
from sreagent.analysis.network.services import services
from sreagent.analysis.scope.complaint import Complaint, complaint_of
from sreagent.analysis.view import View, minutes
from sreagent.contracts.record import record

MESSAGES_COUNTED = 200
SAMPLED = 20
# The access line of a failed request follows its error by up to this much.
IN_FLIGHT = timedelta(seconds=2)

_PROBE = re.compile(r"health|/(?:ready|live|ping|metrics|status\b)|kube-probe|heartbeat")
_SCANNED = re.compile(
    r"/(?:wp-(?:login|admin)|xmlrpc\.php|phpmyadmin|phpinfo|cgi-bin|\.(?:env|git|aws|ssh)\b|etc/passwd|boaform)"
)


class Harmless(Enum):
    """Why a line that reads like a fault is none."""

    OVER = auto()
    HANDLED = auto()
    CLIENTS_FAULT = auto()
    # Healthy services log it too, or each request that succeeds does.
    NOISE = auto()
    # It waits for its turn, while the leader works.
    STANDBY = auto()
    # A later line says that what it warned of was put right.
    PUT_RIGHT = auto()
    # One request or message failed, and its like has succeeded since.
    ISOLATED = auto()
    # It ended the container, once.
    RESTARTED = auto()
    # It is steady or stray, beside far more work that goes well. That is no proof that it costs nothing.
    EVERYDAY = auto()


# These involve no failure of the workload's own.
COSTS_NOTHING = (Harmless.CLIENTS_FAULT, Harmless.NOISE, Harmless.STANDBY)


@record
class Outcomes:
    succeeded: int
    failed: int
    # The latest success.
    last: datetime | None
    # By their status. Otherwise they are the ordinary lines of a worker.
    of_requests: bool
    # Whose logs tell.
    names: tuple[str, ...]


def outcomes(view: View, workload: Workload, after: datetime) -> Outcomes:
    witnesses = _witnesses(view, workload)
    of_requests, successes, failures = view.derived(_by_outcome, _witnessed(view, workload))
    good = {one: _work_after(one, after) for one in successes if one.last > after}
    failed = sum(one.count_from(one.first_since(after)) for one in failures if one.last > after)
    last = max(filter(None, (_latest_work(one) for one, times in good.items() if times)), default=None)
    names = (each.name for each in witnesses if not good.keys().isdisjoint(messages_of(view, each)))
    return Outcomes(sum(good.values()), failed, last, of_requests, tuple(names))


def after_the_burst(view: View, workload: Workload, message: LogMessage) -> Outcomes:
    """One outage is worded in several ways, so requests may fail a little longer than this line shows."""
    _, _, failures = view.derived(_by_outcome, _witnessed(view, workload))
    end = max([message.last, *(one.last for one in failures if one.last <= message.last + MINUTE)])
    quiet = view.now - end >= timedelta(seconds=view.thresholds["log_quiet_seconds"])
    return outcomes(view, workload, end + IN_FLIGHT if quiet else message.last)


def goes_well(view: View, found: Outcomes) -> bool:
    current = found.last is not None and view.now - found.last <= minutes(view, "log_current_minutes")
    return current and not found.failed and found.succeeded >= view.thresholds["log_successes"]


def keeps_its_pace(view: View, workload: Workload) -> bool:
    """None of its regular lines has dwindled."""
    lately = minutes(view, "log_current_minutes")

    def has_dwindled(one: LogMessage) -> bool:
        recent = one.count_from(one.first_since(view.now - lately)) * (one.last >= view.now - lately)
        return GROWTH * (recent + 1) < one.total * lately / max(view.now - one.scan.begins, lately)

    return not any(map(has_dwindled, regular_lines(view, workload)))


def regular_lines(view: View, workload: Workload) -> list[LogMessage]:
    least = view.thresholds["log_successes"]
    return [one for one in messages_of(view, workload) if one.level is Level.INFO and one.total >= least]


def why_harmless(view: View, log: Log, message: LogMessage, course: Course, *, echo: bool) -> Harmless | None:
    """A fault takes harm that is new or goes on. `echo` says that the line holds words of the page."""
    complaint = complaint_of(view)
    if log.failing or is_grave(message) or course.durations or not message.scan.timed:
        return None
    if is_a_scan(message) and goes_well(view, outcomes(view, log.workload, view.now - 2 * MINUTE)):
        return Harmless.CLIENTS_FAULT
    # A line or two with a known cause may tell of a lasting state.
    known = course.trend is Trend.RARE and message.pattern and message.pattern.cause
    may_last = known and not (says(message, RETRIES) or _is_dealt_with_by_callers(view, log, course))
    if complaint is not Complaint.OTHER and not may_last and has_stopped(view, message, course):
        untried = echo and not (view.page.began or says(message, RETRIES)) and _has_not_worked_since(message)
        over = not untried and goes_well(view, after_the_burst(view, log.workload, message))
        return Harmless.OVER if over else None
    # A person may well complain of what has always gone wrong. An alert fires on a change.
    if course.ended or (echo and complaint is Complaint.OTHER and not view.page.began):
        return None
    usual = course.trend is Trend.STEADY and not _is_replacement(view, log)
    if not (usual or (complaint is not Complaint.OTHER and says_it_copes(message))):
        return None
    found = outcomes(view, log.workload, min(course.since, view.now - MINUTE))
    if not goes_well(view, found):
        return None
    if usual:
        return _of_a_usual_line(view, log, message, course, found, echo=echo)
    paged_about = echo and message.pattern and message.pattern.cause and view.page.began
    return None if paged_about else _of_a_new_line(view, message, course, found)


def _of_a_usual_line(
    view: View, log: Log, message: LogMessage, course: Course, found: Outcomes, *, echo: bool
) -> Harmless | None:
    """It is as old as the log, and the work succeeds beside it."""
    if _is_turned_down(message, echo=echo):
        return Harmless.CLIENTS_FAULT if course.count <= 2 * found.succeeded else None
    few = 2 * course.count <= found.succeeded
    # Where only the lines are complained of, it is enough that every request succeeds.
    answered = found.of_requests and complaint_of(view) is Complaint.LINES
    if answered and only_quotes_a_failure(message):
        return Harmless.NOISE
    if says_it_copes(message) or _is_dealt_with_by_callers(view, log, course):
        return Harmless.HANDLED if few or answered else None
    if (message.pattern and message.pattern.cause) or message.level is Level.FATAL or message.status:
        return None
    if answered:
        remark = message.level < Level.ERROR and course.count >= 0.9 * found.succeeded
        noise = message.pattern.noise if message.pattern else remark and not is_doubtful(message)
        return Harmless.NOISE if noise else Harmless.EVERYDAY if few or message.level < Level.ERROR else None
    return Harmless.EVERYDAY if few and not (echo or view.target.focus) else None


def is_a_scan(message: LogMessage) -> bool:
    """Its requests are for what scanners try on every site, and are refused."""
    scan = message.scan

    def is_tried(entry: int) -> bool:
        answer = answer_to(scan, entry) if _SCANNED.search(scan.statements(entry)[0].lower()) else None
        return answer is not None and 400 <= scan.message_at[answer].status < 429

    return all(map(is_tried, _sample(message.entries)))


def is_grave(message: LogMessage) -> bool:
    """No success since shows that it is over: it tells of a state, will recur, or was taught by the team."""
    pattern = message.pattern
    return bool(
        pattern and (pattern.lasting or pattern.cause == "oom-killed" or (pattern.own and not pattern.noise))
    )


def _is_dealt_with_by_callers(view: View, log: Log, course: Course) -> bool:
    """They say that they have coped with an error about as often as it is logged."""
    messages = (one for caller in _witnesses(view, log.workload)[1:] for one in messages_of(view, caller))
    return 0.8 <= sum(one.total for one in messages if says_it_copes(one)) / max(course.count, 1) <= 1.25


def _of_a_new_line(view: View, message: LogMessage, course: Course, found: Outcomes) -> Harmless | None:
    """A retry within a request is proved by its answer. A new fallback may hide an outage behind a 200."""
    answer = answer_to(message.scan, message.entries[-1])
    refused = answer is not None and 400 <= message.scan.message_at[answer].status < 429
    if not found.of_requests or refused or says(message, DEFERS):
        return None
    if says(message, RETRIES, DONE_BEFORE) and course.count < found.succeeded:
        return Harmless.HANDLED
    return Harmless.EVERYDAY if complaint_of(view) is Complaint.LINES else None


def messages_of(view: View, workload: Workload) -> list[LogMessage]:
    scans = scans_of(view, workload)
    return [message for _, scan in scans for message in scan.messages[:MESSAGES_COUNTED]]


def _witnesses(view: View, workload: Workload) -> list[Workload]:
    """A server that logs no requests, as a database does not, is judged by those of its callers."""
    if any(map(_is_request, messages_of(view, workload))):
        return [workload]
    known = {one.subject: one for one in services(view, workload.namespace).workloads.values()}
    return [
        workload,
        *(known[one] for one in sorted(callers(view).get(workload.subject, ())) if one in known),
    ]


def _witnessed(view: View, workload: Workload) -> tuple[LogMessage, ...]:
    return tuple(chain.from_iterable(messages_of(view, one) for one in _witnesses(view, workload)))


def _by_outcome(
    _view: View, messages: tuple[LogMessage, ...]
) -> tuple[bool, list[LogMessage], list[LogMessage]]:
    """Whether they tell of requests, then the successes and the failures whose times are known."""
    of_requests, timed = any(map(_is_request, messages)), [one for one in messages if one.scan.timed]
    successes = [one for one in timed if _is_success(one, of_requests)]
    return of_requests, successes, list(filter(_is_failure, timed))


def has_stopped(view: View, message: LogMessage, course: Course) -> bool:
    """For far longer than it ever paused."""
    quiet = view.now - message.last
    if quiet < timedelta(seconds=view.thresholds["log_quiet_seconds"]):
        return False
    times = [message.scan.time(entry) for entry in message.entries[-MESSAGES_COUNTED:]]
    pauses = [later - earlier for earlier, later in pairwise(times)] or [timedelta(0)]
    usual = (times[-1] - times[0]) / len(pauses)
    return quiet >= 2 * max(pauses) and (course.trend is Trend.RARE or quiet >= 6 * usual)


def _is_replacement(view: View, log: Log) -> bool:
    """What a pod has logged since its start is still new, if it has only just taken another's place."""
    started, made = log.run.started, created_at(log.workload.controller)
    young = started is not None and view.now - started <= minutes(view, "change_lead_minutes")
    return young and not (started and made and started - made <= MINUTE)


def _is_turned_down(message: LogMessage, *, echo: bool) -> bool:
    """Its requests get a 4xx, and are for something that does not exist or that others do get."""
    scan, sampled = message.scan, _sample(message.entries)
    ends = (answer_to(scan, entry) for entry in sampled)
    refused = [end for end in ends if end is not None and 400 <= scan.message_at[end].status < 429]
    if len(refused) < 0.8 * len(sampled):
        return False
    if scan.message_at[refused[-1]].status == 404 and not echo:
        return True
    return is_served(scan, refused[-1])


def _has_not_worked_since(message: LogMessage) -> bool:
    """Its last request failed, and none for that route has succeeded since."""
    scan = message.scan
    answer = answer_to(scan, message.entries[-1])
    if answer is None or scan.message_at[answer].status < 500:
        return False
    return not is_served(scan, answer, after=answer)


def is_served(scan: Scan, answer: int, after: int = -1) -> bool:
    """Other requests for the route of this access line succeed."""
    served = (one for one in scan.messages[:MESSAGES_COUNTED] if 200 <= one.status < 400)
    later = (_sample([at for at in one.entries if at > after]) for one in served)
    return _route(scan, answer) in {_route(scan, at) for entries in later for at in entries}


def answer_to(scan: Scan, entry: int) -> int | None:
    """The access line of the entry's request. It may come first, as errors go to another stream."""
    route, before = _route(scan, entry), scan.message_at.get(entry - 1)
    own = scan.message_at[entry]
    if before and before.status >= 400 and before.total == own.total and not (route or own.status):
        return entry - 1
    near = (entry, entry + 1, entry + 2, *((entry - 1, entry - 2) if route else ()))
    answers = (one for one in near if one in scan.message_at and scan.message_at[one].status)
    return next((one for one in answers if route in ("", _route(scan, one))), None)


def _route(scan: Scan, entry: int) -> str:
    fields = fields_of(scan.statements(entry)[0])
    return re.sub(r"\?.*|\d+|\*", "", fields.get("path") or fields.get("route", ""))


def _is_request(message: LogMessage) -> bool:
    return 200 <= message.status < 400 or (bool(message.status) and not says_it_copes(message))


def _is_success(message: LogMessage, of_requests: bool) -> bool:
    if of_requests:
        return 200 <= message.status < 400
    plain = message.level is Level.INFO and not message.template.line.signs
    return plain and message.total > 2 and not says_it_copes(message)


def _is_failure(message: LogMessage) -> bool:
    if message.status >= 500:
        return not says_it_copes(message)
    return message.level > Level.INFO and says(message, GIVES_UP)


def _work_after(message: LogMessage, after: datetime) -> int:
    """Without the probes, which a broken service answers too."""
    start = message.first_since(after)
    sampled = _sample([entry for entry in message.entries if entry >= start])
    real = sum(not _is_probe(message.scan, entry) for entry in sampled)
    return message.count_from(start) * real // len(sampled)


def _latest_work(message: LogMessage) -> datetime | None:
    scan, latest = message.scan, reversed(message.entries[-MESSAGES_COUNTED:])
    return next((scan.time(entry) for entry in latest if not _is_probe(scan, entry)), None)


def _is_probe(scan: Scan, entry: int) -> bool:
    return _names_a_probe(scan.statements(entry)[0])


@lru_cache(maxsize=REMEMBERED_LINES)
def _names_a_probe(line: str) -> bool:
    return bool(_PROBE.search(line.lower()))


def _sample(entries: list[int]) -> list[int]:
    return entries[:: len(entries) // SAMPLED + 1]
