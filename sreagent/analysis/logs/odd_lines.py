"""Lines that stand out in a log without being errors, each with points for how much.

No one signal is proof. A line gets points for what is odd about it, and for the page's words in it.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from statistics import median

from sreagent.analysis.findings import listing, millis, percent
from sreagent.analysis.logs.course import REPEATS, has_clock
from sreagent.analysis.logs.lines import Level, duration_of, fields_of
from sreagent.analysis.logs.routine import is_doubtful, is_routine, is_start_up
from sreagent.analysis.logs.runs import Log
from sreagent.analysis.logs.scan import LogMessage, Scan, meaning_of
from sreagent.analysis.logs.turns import Turn, climbs, goes_on, said_in, sample_of, turns
from sreagent.analysis.logs.weights import MESSAGES_JUDGED, is_noise
from sreagent.analysis.logs.wording import BACKLOG, DONE_BEFORE, IDLE, says
from sreagent.analysis.network.call_graph import callers
from sreagent.analysis.scope.page_words import page_words, stems_of
from sreagent.analysis.view import View
from sreagent.contracts.clock import short_time
from sreagent.contracts.record import record

# From these points on, a sign is shown, and may be the answer.
LEAD, FIRM = 3, 4
# Of each message, so many durations are read.
DURATIONS = 200

_NOT_DONE = re.compile(
    r"\b(?:skip\w*|drop(?:s|ped|ping)?|discard\w*|ignor\w+|left out|leaving out|omit\w*|exclud\w+|parked"
    r"|evicted|suppress\w*|filtered(?: out)?|withh[eo]ld\w*|on hold|held back|defer\w+|postpon\w+|truncat\w+"
    r"|paused|suspended|disabled|muted|blocked|bypass\w*|quarantin\w+|unrout\w+|unmatched|dry(?:.?run)?"
    r"|no-?op|stub\w*|mock|sandbox|simulat\w+|test mode|would (?:have|be|send|\w+e)\b|not (?:found|in|\w+ed"
    r"|\w+ing|sent|written|run)|no (?:\w+ )?(?:match\w*|route|handler|subscriber|recipient|mapping|rule)s?)\b"
    r"(?![\"']?[=:] ?(?:0|false)\b)(?<!\b0 skipped)(?<!\b0 dropped)"
)
_IS_NOTHING = re.compile(r"(?:^|[=:])\W*(?:0|false|none|null|nil|off|no)\W*$")
# What a program does before its real work, so that the end of it is good news.
_PREPARES = re.compile(
    r"\b(?:warm|(?:pre)?load|migrat|replay|catch|recover|restor|wait|start|init|boot|backfill|rebuild|connecting)"
)
_MEANT_TO_LAST = re.compile(r"poll|stream|watch|websocket|\bsse\b|subscri|sleep|uptime|expir|\bage\b|_age\b")
_PILES_UP = re.compile(
    rf"{BACKLOG}|depth|behind|queued|outbox|unsent|unprocessed|outstanding|in.?flight|undelivered|buffered"
)
_MEMORY = re.compile(r"heap|memory|rss")
_COUNTS_WORK = re.compile(r"(?:^|[_.-])(?:id|seq\w*|offset|total|count|n|no|num\w*)$")
# A name within a sentence, anything in quotes, or a word with digits or dots in it.
_PROPER = re.compile(
    r"(?<=[a-z,] )[A-ZÀ-Þ][^\W\d]{2,}|(?<=['\"`“])[\w.@-]{3,}(?=['\"`”])"
    r"|[\w-]*(?:\d{4}|[a-zA-Z][-_]?\d\d|\w[.@_][a-z]{2})[\w.@-]*(?<!\.)"
)


@record
class OddLine:
    log: Log
    message: LogMessage
    cause: str
    # What follows the workload's name in a sentence.
    said: str
    since: datetime
    points: int


def odd_lines(view: View, log: Log, scan: Scan, harmless: set[LogMessage]) -> Iterator[OddLine]:
    messages = scan.messages[:MESSAGES_JUDGED]
    found = [_turned(view, log, turn) for turn in turns(messages) if turn.after not in harmless]
    for message in messages:
        if message not in harmless and not is_noise(message):
            found += [_told(view, log, message), _slow(view, log, message), *climbing(view, log, message)]
    return filter(None, found)


def climbing(view: View, log: Log, message: LogMessage) -> Iterator[OddLine]:
    """Ids and totals climb too, so its name or its course must show that it measures something."""
    for climb in climbs(message):
        cause, points = "workload-stalled", 0
        if _MEMORY.search(climb.name):
            cause, points = "memory-leak", 2
        elif "evict" in climb.name:
            # Caches are meant to evict.
            cause, points = "cache-full", 1
        elif _PILES_UP.search(climb.name):
            points = LEAD
        elif _NOT_DONE.search(climb.name.replace("_", " ")) or (
            climb.is_gauge and not _COUNTS_WORK.search(climb.name)
        ):
            points = 2
        if points:
            said = (
                f"logs a number that keeps climbing: “{message.excerpt}”, {climb.name} up from {climb.first}."
            )
            since = message.scan.time(message.entries[0])
            yield OddLine(log, message, cause, said, since, points + _echo(view, climb.name))


def _echo(view: View, text: str) -> int:
    return min(len(page_words(view).stems & stems_of(text[:400])), 2)


def _is_not_done(text: str) -> bool:
    text = re.sub(r"(?<!\w)/\S*", "", text[:400].lower())
    return bool(_NOT_DONE.search(text) and not (DONE_BEFORE.search(text) or IDLE.search(text)))


def _cause(message: LogMessage) -> str:
    """A known wording counts at any level."""
    pattern = message.pattern or meaning_of(message.text, message.scan.patterns)[0]
    return pattern.cause if pattern and not pattern.noise and not pattern.engine else ""


def _turned(view: View, log: Log, turn: Turn) -> OddLine | None:
    before, after, slow_ms = turn.before, turn.after, view.thresholds["log_slow_ms"]
    was_bad = before.level > after.level or _is_not_done(before.text) or is_doubtful(before)
    if is_noise(after) or after.status or before.status >= 400 or (was_bad and not is_doubtful(after)):
        return None
    new = " ".join(turn.values) or after.text
    plain = is_routine(after, slow_ms)
    if says(after, IDLE) and not says(before, IDLE):
        # Whatever should give it work is the better suspect.
        points = 1
    elif _is_not_done(new) or (not turn.values and _cause(after)):
        points = FIRM + 1
    elif is_doubtful(after) and not is_doubtful(before):
        points = FIRM
    elif says(before, _PREPARES, IDLE) and not turn.values:
        return None
    elif turn.values:
        points = 2 + any(_IS_NOTHING.search(value.lower()) for value in turn.values)
    else:
        # A batch that moves on to its next step does this too, and then speaks of other things.
        points = 1 + (not plain) + bool(stems_of(before.text) & stems_of(after.text) or not plain)
    scan, since = after.scan, after.scan.time(after.entries[0])
    when = f" since {short_time(since, view.now)}" * has_clock(scan)
    said = f"logs “{after.excerpt}” ({after.total} times{when}). Until then it logged “{before.excerpt}”."
    echo = min(_echo(view, f"{before.text[:200]} {after.text}"), 1 if points > 1 else 0)
    return OddLine(log, after, _cause(after) or "workload-stalled", said, since, points + echo)


def _told(view: View, log: Log, message: LogMessage) -> OddLine | None:
    """It says that something was not done, has a known meaning, or is rare and names what the page does."""
    scan, limits, rare = message.scan, view.thresholds, message.total < REPEATS
    if message.status or not (rare or (message.level < Level.ERROR and goes_on(message))):
        return None
    cause = "" if message.level > Level.INFO else _cause(message)
    undone, named = bool(cause) or _is_not_done(message.text), _is_named(view, message)
    share = message.total / scan.total
    if undone and rare:
        points = 1 if is_start_up(message) and not cause else 2
    elif undone:
        points = (
            1 + (share >= limits["log_warning_share"] or bool(cause)) + (share >= limits["log_most_share"])
        )
    else:
        points = int(named and rare and not is_routine(message, limits["log_slow_ms"]))
    if not points:
        return None
    said = f"logged “{message.excerpt}”." if rare else f"logs “{message.excerpt}” ({message.total} times)."
    points += 2 if named else _echo(view, message.text)
    # One line among many is seldom about all the work.
    points = points if named or not rare or cause or _echo(view, message.text) else min(points, LEAD - 1)
    return OddLine(log, message, cause or "application-errors", said, scan.time(message.entries[0]), points)


def _is_named(view: View, message: LogMessage) -> bool:
    """It holds a name or an id from the page, which the log's usual lines do not."""
    text = message.text[:400].lower()
    for name in view.derived(_names):
        if name in text and re.search(rf"(?<![^\W_]){re.escape(name)}(?![^\W_])", text):
            scan = message.scan
            usual = (
                one for one in scan.messages[:MESSAGES_JUDGED] if one.total >= REPEATS and one is not message
            )
            return not any(all(name in said_in(one, at).lower() for at in sample_of(one)) for one in usual)
    return False


def _names(view: View) -> list[str]:
    own = {*view.target.namespaces, *(subject.name for subject in view.target.focus)}
    found = (name.lower() for alert in view.page.alerts for name in _PROPER.findall(alert.summary[:1000]))
    return [name for name in dict.fromkeys(found) if name not in own]


def _slow(view: View, log: Log, message: LogMessage) -> OddLine | None:
    """The slow ones may be a few among many fast ones, and have been so for as long as the log goes back."""
    if not page_words(view).about_slowness or message.total < REPEATS:
        return None
    if duration_of(message.statements[0]) is None:
        return None
    took = {
        entry: duration_of(message.scan.statements(entry)[0]) or 0 for entry in sample_of(message, DURATIONS)
    }
    entries = [entry for entry, ms in took.items() if ms >= view.thresholds["log_slow_ms"]]
    slow = replace(message, entries=entries)
    if len(entries) < REPEATS or not goes_on(slow) or says(slow, _MEANT_TO_LAST):
        return None
    fast = [entry for entry in took if entry not in entries]
    ours, theirs = ([fields_of(said_in(message, one)).items() for one in some] for some in (entries, fast))
    shared = [f"{key}={value[:80]}" for key, value in ours[-1] if all((key, value) in one for one in ours)]
    shared = [
        one for one in shared if fast and not any(tuple(one.split("=", 1)) in other for other in theirs)
    ]
    said = f"logs “{slow.excerpt}”: {percent(len(entries) / len(took))} of such lines report about "
    said += millis(median(took[entry] for entry in entries))
    said += f", and only those have {listing(shared[:2])}." if shared else "."
    # A background task may take its time. What serves requests, or is fast at other times, may not.
    common = message.total >= view.thresholds["log_error_share"] * message.scan.total
    serves = bool(fast or message.status or (common and callers(view).get(log.workload.subject)))
    points = 2 + serves + bool(_echo(view, slow.text) and not message.status)
    return OddLine(log, slow, "slow-workload", said, message.scan.time(entries[0]), points)
