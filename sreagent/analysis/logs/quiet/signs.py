"""Faults that a log shows with no word of failure: it stops, waits for ever, or reports a climbing number."""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import pairwise

from sreagent.analysis.kube.inventory import name_of
from sreagent.analysis.logs.errors.course import GROWTH, MINUTE, REPEATS, TRAFFIC_ENTRIES, has_clock
from sreagent.analysis.logs.errors.origins import is_broker
from sreagent.analysis.logs.harmless.routine import is_routine
from sreagent.analysis.logs.quiet.odd_lines import LEAD, climbing
from sreagent.analysis.logs.reading.lines import Level
from sreagent.analysis.logs.reading.runs import Log
from sreagent.analysis.logs.reading.scan import LogMessage, Scan
from sreagent.analysis.logs.wording import IDLE, says
from sreagent.analysis.scope.complaint import Complaint, complaint_of
from sreagent.analysis.scope.page_words import page_words
from sreagent.analysis.scope.words import is_asked_about
from sreagent.analysis.view import View, minutes
from sreagent.contracts.clock import short_duration, short_time
from sreagent.contracts.record import record

SAMPLED = 100
MESSAGES_TRIED = 200
LEAST_READINGS = 8

_AT_REST = re.compile(
    r"\b(?:finish\w*|complete\w*|done|sleep\w*|idle|next|scheduled|keeping|listening|serving|running|ready"
    r"|nothing to|no (?:more|new))\b|(?:waiting|polling) (?:for|on) (?:\w+ )?(?:messages?|jobs?|tasks?|work"
    r"|requests?|connections|events?|orders?|items?|changes|input|data|files|\d)\b"
)
_SKIPS_THE_RUN = re.compile(
    r"\bskipp\w+(?: (?:this|the) \w+)?\W*$|\bskipp\w+ (?:this|the) (?:run|round|cycle)|\bheld by\b"
    r"|\block\w*.{0,40}\b(?:exists|held|present)|already running|another (?:instance|process|run)"
)
_BEGINS = re.compile(r"\b[a-z]{3,}ing\b")
_STARTS = re.compile(rf"{_BEGINS.pattern}|\b(?:start|started|begin)\b")
_ENDS = re.compile(r"\b(?!started)[a-z]{3,}ed\b|\b(?:sent|ok|got|wrote|written)\b")
_WAITS = re.compile(r"\bwaiting (?:for|on|until)\b")
_PILES_UP = r"backlog|piling|\blag|growing|not (?:being )?(?:process|consum)"
_UNSET = re.compile(
    r"\b[A-Z][A-Z\d]*_[A-Z\d_]+\b.{0,30}\b(?:not set|not defined|undefined|missing|is empty|is required)"
    r"|[Mm]issing .{0,30}\b[A-Z][A-Z\d]*_[A-Z\d_]+\b"
)
_HAS_A_DEFAULT = re.compile(r"default|using|fall\w* ?back|optional|disabl", re.IGNORECASE)
_NEW_VALUE = re.compile(r"(?:chang|updat|switch|reload)\w*\b.{0,80}(?:\bfrom \S+ to \S| -> \S)")


@record
class QuietSign:
    log: Log
    message: LogMessage
    cause: str
    # What follows the workload's name in a sentence.
    said: str
    since: datetime
    # Otherwise it is a lead.
    firm: bool


def quiet_signs(view: View, scans: list[tuple[Log, Scan]]) -> Iterator[QuietSign]:
    """Of one workload's running containers."""
    current = [(log, scan) for log, scan in scans if scan.total and not (log.previous or log.gone)]
    yield from _skipped_runs(view, current)
    for log, scan in current:
        # One replica may fall silent because another has taken its work.
        if all(_has_stopped(view, other) for each, other in current if each.container == log.container):
            yield from _silence(view, log, scan)
        yield from _endless_wait(log, scan)
        for message in scan.messages[:MESSAGES_TRIED]:
            yield from _climb(view, log, message)
            yield from _new_value(view, log, message)
            yield from _unset(view, log, message)


def hangs(view: View, scans: list[tuple[Log, Scan]]) -> Iterator[QuietSign]:
    """The signs that are no mere lack of work, and so count in a workload that the page does not mean."""
    for sign in quiet_signs(view, scans):
        if sign.firm and sign.cause == "workload-stalled" and not any(climbing(view, sign.log, sign.message)):
            yield sign


def _skipped_runs(view: View, scans: list[tuple[Log, Scan]]) -> Iterator[QuietSign]:
    """Each of a job's latest runs exits 0, and its last word is that it leaves the work undone."""
    runs = sorted((one for one in scans if one[0].workload.jobs), key=lambda one: one[0].run.ended)
    last = [scan.last_message for _, scan in runs]
    skipped = all(says(one, _SKIPS_THE_RUN) and not says(one, IDLE) for one in last)
    if len({name_of(log.pod) for log, _ in runs}) > 1 and skipped:
        said = f"exits 0 without doing its work: its last {len(runs)} runs ended with “{last[-1].excerpt}”."
        firm = complaint_of(view) is Complaint.OTHER
        yield QuietSign(runs[-1][0], last[-1], "workload-stalled", said, last[0].last, firm)


def _has_stopped(view: View, scan: Scan) -> bool:
    """For far longer than any earlier pause."""
    silence = view.now - scan.ends
    if not has_clock(scan) or scan.total < TRAFFIC_ENTRIES:
        return False
    entries = len(scan.entries.starts)
    least = MINUTE if _is_half_done(scan.message_at[entries - 1]) else minutes(view, "log_current_minutes")
    if silence < least:
        return False
    times = map(scan.time, range(0, entries, entries // SAMPLED + 1))
    longest = max((later - earlier for earlier, later in pairwise(times)), default=timedelta(0))
    return silence >= max(GROWTH * longest, TRAFFIC_ENTRIES * (scan.ends - scan.begins) / scan.total)


def _is_half_done(last: LogMessage) -> bool:
    """It begins a step, and every time before, a line that ends the step came next."""
    if last.total <= REPEATS or last.status or not says(last, _STARTS) or says(last, _ENDS, _AT_REST, IDLE):
        return False
    following = (last.scan.message_at.get(entry + 1) for entry in last.entries[-TRAFFIC_ENTRIES:-1])
    return all(one and one is not last and (one.status or says(one, _ENDS, _AT_REST)) for one in following)


def _silence(view: View, log: Log, scan: Scan) -> Iterator[QuietSign]:
    """It may simply have no work, unless a backlog grows or its last line began something unusual."""
    last, page = scan.last_message, page_words(view)
    text, unusual = last.text.lower(), last.total <= 2
    if log.workload.jobs or (unusual and _AT_REST.search(text)):
        return
    stuck = _is_half_done(last) or (unusual and (last.level > Level.INFO or _BEGINS.search(text)))
    said = (
        f"has logged nothing for {short_duration(view.now - scan.ends)}, after {scan.total} lines in "
        f"{short_duration(scan.ends - scan.begins)}. Its last line is “{last.excerpt}”."
    )
    consumes = log.workload.subject in view.target.focus and not is_broker(log.workload)
    firm = bool(
        stuck or (consumes and page.about_a_queue and (page.began or is_asked_about(view, "", _PILES_UP)))
    )
    yield QuietSign(log, last, "workload-stalled", said, scan.ends, firm)


def _endless_wait(log: Log, scan: Scan) -> Iterator[QuietSign]:
    entries = len(scan.entries.starts)
    last = scan.message_at[entries - 1]
    text, tail = last.text.lower(), range(max(entries - TRAFFIC_ENTRIES, 0), entries)
    waits = sum(scan.message_at[entry] is last for entry in tail)
    if _WAITS.search(text) and not _AT_REST.search(text) and waits >= max(0.75 * len(tail), LEAST_READINGS):
        said = f"does nothing but log “{last.excerpt}” ({last.total} times)."
        yield QuietSign(log, last, "workload-stalled", said, scan.time(last.entries[0]), firm=True)


def _climb(view: View, log: Log, message: LogMessage) -> Iterator[QuietSign]:
    for one in climbing(view, log, message):
        if one.points >= LEAD or one.cause == "memory-leak":
            yield QuietSign(log, message, one.cause, one.said, one.since, firm=True)


def _unset(view: View, log: Log, message: LogMessage) -> Iterator[QuietSign]:
    """Said once at the start, it is the answer only if no work has gone well since."""
    if message.level is Level.INFO or (message.pattern and message.pattern.noise):
        return
    if _UNSET.search(message.text) and not _HAS_A_DEFAULT.search(message.text):
        recurring = (one for one in message.scan.messages[:MESSAGES_TRIED] if one.total > 2)
        works = any(is_routine(one, view.thresholds["log_slow_ms"]) for one in recurring)
        said = f"logged “{message.excerpt}”" + ("." if works else ", and no work that went well.")
        yield QuietSign(log, message, "application-errors", said, message.last, firm=not works)


def _new_value(view: View, log: Log, message: LogMessage) -> Iterator[QuietSign]:
    """Nothing ties it to the complaint, so it is a lead."""
    amid_work = message.scan.positions[message.entries[0]] >= TRAFFIC_ENTRIES
    if message.total <= 2 and amid_work and _NEW_VALUE.search(message.text.lower()):
        when = f" at {short_time(message.last, view.now)}" * message.scan.timed
        said = f"logged a change{when}: “{message.excerpt}”."
        yield QuietSign(log, message, "bad-config-change", said, message.last, firm=False)
