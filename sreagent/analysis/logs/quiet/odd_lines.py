"""Lines that stand out in a log without being errors, each with points for how much.

No one signal is proof. A line gets points for what is odd about it, and for the page's words in it.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from statistics import median

from sreagent.analysis.findings import listing, millis, percent
from sreagent.analysis.logs.errors.course import MINUTE, REPEATS, course_of, has_clock
from sreagent.analysis.logs.errors.weights import MESSAGES_JUDGED, is_noise
from sreagent.analysis.logs.harmless.routine import is_doubtful, is_routine, is_start_up
from sreagent.analysis.logs.quiet.turns import LEAST_RUN, Turn, climbs, goes_on, said_in, sample_of, turns
from sreagent.analysis.logs.reading.lines import Level, duration_of, fields_of
from sreagent.analysis.logs.reading.runs import Log
from sreagent.analysis.logs.reading.scan import LogMessage, Scan, meaning_of
from sreagent.analysis.logs.wording import BACKLOG, DONE_BEFORE, IDLE, MEANT_TO_LAST, says
from sreagent.analysis.network.call_graph import callers
from sreagent.analysis.scope.page_words import is_hinted_at, page_words, stems_of
from sreagent.analysis.view import View
from sreagent.contracts.clock import short_time
from sreagent.contracts.record import record

# From these points on, a sign is shown, and may be the answer.
LEAD, FIRM = 3, 4
# Of each message, so many durations are read.
DURATIONS = 200

_PRETENDS = (
    r"(?:dry.?run|(?<==)dry|no-?op|stub(?:bed)?|mock(?:ed)?|fake|dummy|sandbox|simulat\w+"
    r"|(?:test|shadow) mode)\b(?!(?: mode)?\W{1,3}(?:is )?(?:0|false|off|no|disabled)\b)"
)
_NOT_FOR_REAL = re.compile(rf"\b{_PRETENDS}")
_NOT_DONE = re.compile(
    r"\b(?:skip\w*|drop(?:s|ped|ping)?|discard\w*|ignor\w+|left out|leaving out|omit\w*|exclud\w+|parked"
    r"|evicted|suppress\w*|filtered|withh[eo]ld\w*|on hold|held back|defer\w+|postpon\w+|truncat\w+"
    r"|paused|suspended|disabled|muted|blocked|bypass\w*|quarantin\w+|unrout\w+|unmatched|ha(?:s|ve) no"
    r"|would (?:have|be|send|\w+e)|will not|not (?:found|in|\w+ed|\w+ing|sent|written|run)"
    rf"|no (?:\w+ )?(?:match\w*|route|handler|subscriber|recipient|mapping|rule)s?|{_PRETENDS})\b"
    r"(?![\"']?[=:] ?(?:0|false)\b)(?<!\b0 skipped)(?<!\b0 dropped)"
)
_SECOND_BEST = re.compile(
    r"(?:^|[=:])\W*(?:0|false|none|null|nil|off|no|cached?|fallback|default|local|memory|stale|test|unknown)\W*$"
)
_DID_NOTHING = re.compile(r"\b(?:[a-z]+ed|sent|wrote|found) (?:0|no|zero) (?!err|fail|warn)[a-z]")
_FOR_NO_USER = re.compile(
    r"\b(?:spans?|trac(?:es|ing)|metrics?|telemetry|sampl(?:er|ing)|bots?|crawlers?|spam|probes?|health\w*)\b"
    r"|(?:in|from) (?:the )?cache\b"
)
_OWNER = re.compile(
    r"(?:tenant|customer|account|org|site|store|region|branch|client|team|user)\w*=\"?([\w-]{3,})"
)
# What a program does before its real work, so that the end of it is good news.
_PREPARES = re.compile(
    r"\b(?:warm|(?:pre)?load|migrat|replay|catch|recover|restor|wait|start|init|boot|backfill|rebuild|connecting)"
)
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
    # The log shows the moment at which it began.
    turned: bool = False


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


def _without_paths(text: str) -> str:
    return re.sub(r"(?<![\w:/])/\S*", "", text[:400].lower())


def _is_not_done(text: str) -> bool:
    text = _without_paths(text)
    return bool(_NOT_DONE.search(text) and not (DONE_BEFORE.search(text) or IDLE.search(text)))


def _cause(message: LogMessage) -> str:
    """A known wording counts at any level."""
    pattern = message.pattern or meaning_of(message.text, message.scan.patterns)[0]
    return pattern.cause if pattern and not pattern.noise and not pattern.engine else ""


def _turned(view: View, log: Log, turn: Turn) -> OddLine | None:
    before, after, scan = turn.before, turn.after, turn.after.scan
    if not (points := _gravity(view, turn)):
        return None
    since = scan.time(after.entries[0])
    when = short_time(since, view.now) if has_clock(scan) else ""
    if after.total == 1:
        said = (
            f"logged “{after.excerpt}”{when and f' at {when}'}, and then stopped logging “{before.excerpt}”."
        )
    else:
        said = f"logs “{after.excerpt}” ({after.total} times{when and f' since {when}'}). "
        said += f"Until then it logged “{before.excerpt}”."
    echo = points > 1 and bool(_echo(view, before.text) or _echo(view, after.text))
    return OddLine(log, after, _cause(after) or "workload-stalled", said, since, points + echo, turned=True)


def _gravity(view: View, turn: Turn) -> int:
    """Logs also change course when a program gets better, or moves on to its next step."""
    before, after = turn.before, turn.after
    was_bad = before.level > after.level or _is_not_done(before.text) or is_doubtful(before)
    if is_noise(after) or before.status >= 400 or (was_bad and not (turn.values or is_doubtful(after))):
        return 0
    if turn.values:
        values = " ".join(turn.values)
        second_best = turn.leap or any(_SECOND_BEST.search(value.lower()) for value in turn.values)
        if _is_not_done(values):
            return FIRM + 1
        return (
            0
            if _is_not_done(before.text) or _second_bests(before) > _second_bests(after)
            else 2 + second_best
        )
    if after.status or (says(after, IDLE) and not says(before, IDLE)):
        # Whatever should give it work is the better suspect.
        return 0
    if after.total > 1 and (_is_not_done(after.text) or _cause(after)):
        return FIRM + 1
    if after.total > 1 and is_doubtful(after) and not is_doubtful(before):
        return FIRM
    plain = is_routine(after, view.thresholds["log_slow_ms"])
    if says(before, _PREPARES, IDLE):
        return 0
    if after.total == 1:
        return 3 if _is_not_done(after.text) or _second_bests(after) else 2 - plain
    return 1 + bool(stems_of(before.text) & stems_of(after.text)) if plain else 3


def _second_bests(message: LogMessage) -> int:
    return sum(bool(_SECOND_BEST.search(word)) for word in message.text[:400].lower().split() if "=" in word)


def _told(view: View, log: Log, message: LogMessage) -> OddLine | None:
    """It says that something was not done, has a known meaning, or holds a name from the page."""
    rare = message.total < REPEATS
    if message.status or not (rare or (message.level < Level.ERROR and goes_on(message))):
        return None
    cause = "" if message.level > Level.INFO else _cause(message)
    name, echo = _name_in(view, message), _echo(view, message.text)
    if says(message, _FOR_NO_USER) and not echo:
        return None
    if message.level >= Level.ERROR and not name:
        return None
    if cause or _is_not_done(message.text):
        points = _weight_of_undone(view, log, message, known=bool(cause)) + (2 if name else echo)
    elif name and not is_routine(message, view.thresholds["log_slow_ms"]):
        points = 2 + _is_the_last_word(message, name)
    elif (
        not rare
        and says(message, _DID_NOTHING)
        and all(_did_nothing(message, at) for at in sample_of(message))
    ):
        # So does every workload after the one at fault.
        points = 1 + bool(echo or is_hinted_at(view, log.workload.name))
    else:
        return None
    said = f"logged “{message.excerpt}”." if rare else f"logs “{message.excerpt}” ({message.total} times)."
    since = message.scan.time(message.entries[0])
    return OddLine(log, message, cause or "application-errors", said, since, points)


def _did_nothing(message: LogMessage, entry: int) -> bool:
    return bool(_DID_NOTHING.search(said_in(message, entry).lower()))


def _weight_of_undone(view: View, log: Log, message: LogMessage, *, known: bool) -> int:
    """Most programs skip a little all day, and filters are there to drop a lot."""
    if is_start_up(message) and _NOT_FOR_REAL.search(_without_paths(message.text)):
        # That is said once, and holds for all that it does.
        return LEAD
    if message.total < REPEATS:
        return 1 if is_start_up(message) and not known else 2
    share, limits = message.total / message.scan.total, view.thresholds
    course = course_of(message, view.now, MINUTE)
    meant = log.workload.subject in view.target.focus or is_hinted_at(view, log.workload.name)
    fills = share >= limits["log_most_share"] and bool(meant or _echo(view, message.text))
    return 1 + (known or course.share >= limits["log_warning_share"]) + (fills or course.fresh)


def _name_in(view: View, message: LogMessage) -> str:
    """A name or an id from the page, which the log's usual lines do not all hold."""
    text, scan = message.text[:400].lower(), message.scan
    names, words = view.derived(_names)
    owners = (name for name in _OWNER.findall(text) if name in words)
    for name in (*(one for one in names if one in text), *owners):
        if not re.search(rf"(?<![^\W_]){re.escape(name)}(?![^\W_])", text):
            continue
        recurring = (one for one in scan.messages[:MESSAGES_JUDGED] if one.total >= REPEATS or one is message)
        holding = [one for one in recurring if all(name in said_in(one, at).lower() for at in sample_of(one))]
        if holding == [message] and 2 * message.total <= scan.total:
            return name
    return ""


def _is_the_last_word(message: LogMessage, name: str) -> bool:
    """Nothing else has been said of it since."""
    entries = message.scan.entries
    return not any(name in line.lower() for line in entries.lines[entries.starts[message.entries[-1]] + 1 :])


def _names(view: View) -> tuple[list[str], set[str]]:
    """The page's names, and all its words."""
    own = {*view.target.namespaces, *(subject.name for subject in view.target.focus)}
    text = " ".join(alert.summary[:1000] for alert in view.page.alerts)
    found = dict.fromkeys(name.lower() for name in _PROPER.findall(text))
    return [name for name in found if name not in own], set(re.findall(r"[\w-]+", text.lower())) - own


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
    if len(entries) < REPEATS or not goes_on(slow) or says(slow, MEANT_TO_LAST):
        return None
    pause = (slow.last - message.scan.time(entries[0])) / len(entries)
    if has_clock(message.scan) and view.now - slow.last > max(LEAST_RUN * pause, MINUTE):
        return None
    fast = [entry for entry in took if entry not in entries]
    ours, theirs = ([fields_of(said_in(message, one)).items() for one in some] for some in (entries, fast))
    only = (
        pair
        for pair in ours[-1]
        if all(pair in one for one in ours) and not any(pair in one for one in theirs)
    )
    shared = [f"{key}={value[:80]}" for key, value in only if fast]
    said = f"logs “{slow.excerpt}”: {percent(len(entries) / len(took))} of such lines report about "
    said += millis(median(took[entry] for entry in entries))
    said += f", and only those have {listing(shared[:2])}." if shared else "."
    # A background task may take its time. What serves requests, or is fast at other times, may not.
    common = message.total >= view.thresholds["log_error_share"] * message.scan.total
    serves = bool(fast or message.status or (common and callers(view).get(log.workload.subject)))
    points = 2 + serves + bool(_echo(view, slow.text) and not message.status)
    return OddLine(log, slow, "slow-workload", said, message.scan.time(entries[0]), points)
