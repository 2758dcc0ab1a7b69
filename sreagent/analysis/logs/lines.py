"""One log line in any common format: its time, level, message and fields. "Error" is defined here alone."""

import re
from datetime import UTC, datetime
from enum import IntEnum
from functools import lru_cache
from itertools import islice
from typing import Any

import msgspec
from ahocorasick_rs import AhoCorasick

from sreagent.contracts.clock import parse_time
from sreagent.contracts.record import record

# The rest of a longer line is a payload.
MAX_LINE_CHARACTERS = 4000
# Replicas, and services on one framework, say the same things.
REMEMBERED_LINES = 2048


class Level(IntEnum):
    INFO = 0
    WARNING = 1
    ERROR = 2
    FATAL = 3


@record
class Line:
    level: Level
    # What it says, without times, trace ids and the like.
    message: str
    # The HTTP status that it reports, or 0.
    status: int
    # The words in it that speak of a failure.
    signs: tuple[str, ...]
    # Whether it states a level, or has only its words to go by.
    has_level: bool


THROWN = re.compile(r"(?:Uncaught |Caused by: | ?---> )?(?:[\w.$\\:]*(?:Error|Exception)\b|\w+(?:\.\w+)+: )")

_STAMP = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:\d\d)(?: |$)")
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_CLOCK = r"(?P<clock>\d\d:\d\d:\d\d)(?:[.,]\d+)?(?: ?(?P<zone>Z|UTC|[+-]\d\d:?\d\d)\b)?"
_OWN_TIMES = (
    re.compile(rf"(?P<year>\d{{4}})[-/](?P<month>\d\d)[-/](?P<day>\d\d)(?:T| | - ){_CLOCK}"),
    re.compile(rf"(?P<day>\d\d)[-/ ](?P<month>{'|'.join(_MONTHS)})[-/ ](?P<year>\d{{4}})[: ]{_CLOCK}"),
)
_EPOCH = re.compile(r'(?:"(?:ts|time|timestamp|epochSecond)": ?|\bts=)(1\d{9})')
_COLOUR = re.compile(r"\x1b\[[\d;]*m")

_LEVELS = {
    **dict.fromkeys(("trace", "trce", "debug", "dbug", "dbg", "info", "inf", "information"), Level.INFO),
    **dict.fromkeys(("notice", "note", "system", "log", "i", "d", "10", "20", "30"), Level.INFO),
    **dict.fromkeys(("warn", "warning", "wrn", "w", "40"), Level.WARNING),
    **dict.fromkeys(("error", "err", "eror", "fail", "severe", "e", "50"), Level.ERROR),
    **dict.fromkeys(("fatal", "ftl", "crit", "critical", "panic", "emerg", "alert", "f", "60"), Level.FATAL),
}
_STATED_LEVEL = re.compile(
    r"\b(?:level|severity|lvl)[\"']?[=:] ?[\"']?(\w+)"
    r"|\b(TRACE|DEBUG|DBG|INFO?|NOTICE|LOG(?=:)|WARN(?:ING)?|WRN|ERR(?:OR)?|SEVERE|FATAL|FTL"
    r"|CRIT(?:ICAL)?|PANIC)\b|(?i:[\[\t<:](note|notice|system|debug|info|warn(?:ing)?|error|crit(?:ical)?"
    r"|alert|emerg|fatal)[\]\t>])|(?i:^(?:PHP )?(trce|dbug|debug|info|notice|warn(?:ing)?|fail|error|crit"
    r"|fatal|panic)(?: error)?:)|^([IWEF])\d{4} "
)
# Counts of nothing, empty error fields and settings are no failures.
_NO_FAILURE = re.compile(
    r"\b(?:error|exception)[ _.-]?(?:reporting|handl\w+|track\w+|log\w*|pages?|budget|level)\b"
    r"|\b(?:0|no|zero|without) (?:\w+ )?(?:error|fail|timeout|retr|drop|reject)\w*"
    r"|\b\w++[\"']?[=:] ?[\"']?(?:0(?![\d.]*[1-9])|null|<?nil|none|false|\"\"|\[\]|-(?!\w))"
    r"|timeout\w*[\"']?(?:[=:] ?| (?:is|of|set to) )[\"']?\d|/\w[\w./-]*|_(?:error|fail)\w*[\"']?[=:]"
)
_FAILURES = """
    error, exception, err, errno, fatal, panic, panicked, traceback, fail, failed, failure, failing,
    fails, refused, refusing, denied, cannot, can't, could not, couldn't, unable to, timed out,
    unreachable, unavailable, crashed, corrupt, corrupted, killed, aborted, aborting, segfault,
    segmentation fault, rejected, forbidden, unauthorized, unauthorised, deadlock, giving up,
    out of memory, exhausted, econnrefused, econnreset, econnaborted, etimedout, not allowed,
    not permitted, unsuccessful, ❌
"""
# Less than a failure.
_DOUBTS = """
    timeout, invalid, missing, not found, not set, not ready, not available, not responding,
    not configured, not defined, no such, expired, exceeded, exceeds, too many, too large, too long,
    too old, retrying, slow, stuck, blocked, dropped, dropping, mismatch, is empty, is full, is down,
    is required, lost, stale, throttled, degraded, unexpected, unknown, unsupported, malformed,
    falling back, still waiting, does not exist, does not match, no space, discarded, discarding,
    undefined, must be, did not, didn't
"""
_SIGNS = {
    phrase.strip(): level
    for level, phrases in ((Level.ERROR, _FAILURES), (Level.WARNING, _DOUBTS))
    for phrase in phrases.split(",")
}
_SIGN_FINDER = AhoCorasick(_SIGNS)
# These count at the end of a longer word too, as in KeyError.
_SUFFIXES = ("error", "exception")
_THREE_DIGITS = re.compile(r"[1-5](?<![\w.].)\d\d(?![\w.:/%-]| ?(?:ms|bytes|rows|items))")
_BEFORE_A_STATUS = re.compile(
    r"(?:HTTP/[\d.]+\\?\"? |\b(?:GET|POST|PUT|PATCH|DELETE|HEAD) \S+ (?:-> |=> |- )?|\| "
    r"|(?i:(?:status|status.?code|http|http.?code|response.?code|\bcode)\\?[\"']?[=: ] ?\\?[\"']?"
    r"|\b(?:returned|responded(?: with)?|answered|completed|got) ))$"
)
STATUS_CANDIDATES = 6

_MESSAGE_KEYS = ("msg", "message", "event", "log", "@m", "@message", "body", "text")
_LEVEL_KEYS = ("level", "severity", "lvl", "levelname", "loglevel", "log.level", "level_name", "@l", "s")
_ERROR_KEY = re.compile(r"err|exc|cause|reason|stack|trace(?:back)?$|thrown|@x")
_BOOKKEEPING = (
    r"@?t(?:s|ime|imestamp)?|asctime|date(?:time)?|instant\.\w+|level|lvl|severity|logger\w*|thread\w*|pid|v"
    r"|hostname|caller|endofbatch|@version|level_value|(?:trace|span|req|request|correlation)(?:[._-]?id)?"
)
_BOOKKEEPING_KEY = re.compile(_BOOKKEEPING)
_BOOKKEEPING_PAIR = re.compile(rf'(?<!\S)(?:{_BOOKKEEPING})=(?:"[^"]*"|\S*) ?', re.IGNORECASE)
_TRACE_ID = re.compile(r"\b(?:Trace|Span|Request) ?ID: [\w-]+ ?")
_PAIR = re.compile(r'(?<![\w.?&/-])([A-Za-z][\w.-]*)=("(?:[^"\\]|\\.)*"|[^\s,;)\]]+)')
_LEADING_TIME = re.compile(
    r"(?:[A-Z], |\d+:[MSCX] )?\[?(?:\d{4}[-/]\d\d[-/]\d\d[T ]|\d\d[- ]\w{3}[- ]\d{4} |\w{3} \w{3} +\d+ )?"
    r"\d\d:\d\d:\d\d[.,\d]*(?: ?(?:Z|UTC|[+-]\d\d:?\d\d))?(?: \d{4}\b)?(?: #\d+)?\]?:?(?: -)?\s+"
)
# Java's `ERROR 1 --- [thread] logger : `, and klog's header.
_SOURCE = re.compile(
    r" (?<=[A-Z] ) *(?:\d+ --- )?(?:\[[^\]]*\] +)+[\w.$\[\]/]+ +[-:](?= )|^[IWEF]\d{4} [^\]]*\] "
)
# The combined access log's client and time in front, and its referrer and browser further on.
_VISITOR = re.compile(r'^\S+ (?:\S+ ){0,2}\[[^\]]*\] (?="[A-Z]+ )|(?<=[\d-])(?: "[^"]*"){1,3}(?= |$)')
_REQUEST = re.compile(r"\b(?:GET|POST|PUT|PATCH|DELETE|HEAD) +\\?\"?(/[^\s?\"\\]*)")
_DURATION = re.compile(
    r"(?<![\w.])(\d+(?:\.\d+)?) ?(ms|milliseconds|s|secs?|seconds)\b"
    r"|(?:duration|latency|elapsed|took|time|\brt|\bms)(_?ms|_?millis|_?s|_?seconds)?[\"']?[=:] ?\"?"
    r"(\d+(?:\.\d+)?)(?![\w.:-]| ?[mµun]?s\b)",
    re.IGNORECASE,
)
# Go's 1m20.5s, and "took 3 minutes".
_MINUTES = re.compile(r"(?<![\w.])(\d{1,4})m(\d\d?(?:\.\d+)?)s\b|(?<=took )(\d{1,4}) ?min(?:ute)?s?\b")
_NO_DURATION = re.compile(
    r"(?:timeout|threshold|limit|budget|slo|ttl|interval|every|retry\w*|next\b).{0,12}$", re.I
)


def without_stamp(line: str) -> str:
    """Without the time that the kubelet puts in front."""
    stamp = _STAMP.match(line)
    return line[stamp.end() :] if stamp else line


def time_of(line: str) -> tuple[datetime, bool] | None:
    """The first time in the line, and whether it names its zone."""
    head = line[:400]
    for pattern in _OWN_TIMES:
        if match := pattern.search(head):
            month = f"{_MONTHS.index(match['month']) + 1:02}" if match["month"] in _MONTHS else match["month"]
            moment = parse_time(
                f"{match['year']}-{month}-{match['day']}T{match['clock']}{match['zone'] or ''}"
            )
            return (moment, bool(match["zone"])) if moment else None
    epoch = _EPOCH.search(head)
    return (datetime.fromtimestamp(int(epoch[1]), UTC), True) if epoch else None


def parse_line(text: str) -> Line:
    """A line is an error by the level that it states, by a 5xx status or, with no level, by its words."""
    return _judged(*_level_and_message(text))


@lru_cache(maxsize=REMEMBERED_LINES)
def _judged(stated: Level | None, message: str) -> Line:
    lowered, status = message.lower(), status_of(message)
    signs = _signs(lowered) and _signs(_NO_FAILURE.sub(" ", lowered))
    worded = max((_SIGNS[sign] for sign in signs), default=Level.INFO)
    level = worded if stated is None else max(stated, Level.WARNING if worded is Level.ERROR else Level.INFO)
    if status >= 400:
        level = max(level, Level.ERROR if status >= 500 else Level.WARNING)
    return Line(level, message, status, signs, stated is not None)


def message_of(text: str) -> str:
    return _level_and_message(text)[1]


def status_of(text: str) -> int:
    for number in islice(_THREE_DIGITS.finditer(text), STATUS_CANDIDATES):
        # Only a request's path can be long, and that has no spaces.
        start = text.rfind(" ", 0, max(number.start() - 5, 0)) - 12
        if _BEFORE_A_STATUS.search(text, max(start, number.start() - 300, 0), number.start()):
            return int(number[0])
    return 0


def fields_of(text: str) -> dict[str, str]:
    """Its JSON or key=value fields, with the route and status of a request however they are written."""
    message = message_of(text)
    fields = {key: value.strip('"') for key, value in _PAIR.findall(message)}
    if request := _REQUEST.search(message):
        fields.setdefault("route", re.sub(r"/[^/]*\d\d[^/]*|/\d(?=/|$)", "/*", request[1]))
    if status := status_of(message):
        fields["status"] = str(status)
    return fields


def duration_of(text: str) -> float | None:
    """How long the line says that something took, in milliseconds."""
    return _duration_in(message_of(text))


@lru_cache(maxsize=REMEMBERED_LINES)
def _duration_in(message: str) -> float | None:
    for match in _DURATION.finditer(_MINUTES.sub(_in_seconds, message)):
        if _NO_DURATION.search(match.string, max(0, match.start() - 25), match.start()):
            continue
        number, unit = match[1] or match[4], (match[2] or match[3] or "").lower().lstrip("_")
        # nginx and most others write seconds with a fraction, and milliseconds without.
        in_seconds = unit.startswith("s") if unit else "." in number and float(number) < 100
        return float(number) * (1000 if in_seconds else 1)
    return None


def _in_seconds(match: re.Match[str]) -> str:
    return f"{60 * int(match[1] or match[3]) + float(match[2] or 0)}s"


def _signs(lowered: str) -> tuple[str, ...]:
    padded = f" {lowered.encode(errors='replace').decode()} "
    found = (
        padded[start:end]
        for _, start, end in _SIGN_FINDER.find_matches_as_indexes(padded, overlapping=True)
        if not _is_letter(padded[end])
        and (padded[start:end] in _SUFFIXES or not _is_letter(padded[start - 1]))
    )
    return tuple(dict.fromkeys(found))


def _is_letter(character: str) -> bool:
    return character.isalnum() or character == "_"


def _level_and_message(text: str) -> tuple[Level | None, str]:
    text = (_COLOUR.sub("", text) if "\x1b" in text else text).strip()
    if leading := _LEADING_TIME.match(text):
        text = text[leading.end() :]
    return (_remembered_after_time if len(text) <= MAX_LINE_CHARACTERS else _after_time)(text)


def _after_time(text: str) -> tuple[Level | None, str]:
    if text.startswith("{") and (fields := _json_fields(text)):
        level = next((fields.pop(key) for key in _LEVEL_KEYS if fields.get(key, "").lower() in _LEVELS), "")
        return _LEVELS.get(level.lower()), _from_fields(fields)[:MAX_LINE_CHARACTERS]
    text = text[:MAX_LINE_CHARACTERS]
    match = _STATED_LEVEL.search(text, 0, 160)
    stated = _LEVELS.get(match[match.lastindex or 0].lower()) if match else None
    if '] "' in text[:120] and " HTTP/" in text:
        text = _VISITOR.sub("", text)
    if "ID: " in text:
        text = _TRACE_ID.sub("", text)
    if "=" in text:
        text = re.sub(r'(?<!\S)msg=(?:"((?:[^"\\]|\\.)*)"|(\S+))', r"\1\2", _BOOKKEEPING_PAIR.sub("", text))
    text = text.replace('\\"', '"')
    return stated, (_SOURCE.sub("", text, count=1) if "] " in text else text).strip()


_remembered_after_time = lru_cache(maxsize=REMEMBERED_LINES)(_after_time)


def _json_fields(text: str) -> dict[str, str]:
    try:
        return _flattened(msgspec.json.decode(text), "")
    except (msgspec.DecodeError, RecursionError, UnicodeError):
        return {}


def _flattened(record: dict[str, Any], prefix: str) -> dict[str, str]:
    fields: dict[str, str] = {}
    for key, value in record.items():
        if isinstance(value, dict):
            fields |= _flattened(value, f"{prefix}{key.lower()}.")
        elif value not in (None, "", []):
            fields[prefix + key.lower()] = str(value)
    return fields


def _from_fields(fields: dict[str, str]) -> str:
    """The message, then the error, then the rest."""
    message = next((fields.pop(key) for key in _MESSAGE_KEYS if key in fields), "")
    kept = sorted(
        (key for key in fields if not _BOOKKEEPING_KEY.fullmatch(key)),
        key=lambda key: not _ERROR_KEY.search(key),
    )
    values = ((key, _gist(fields[key])) for key in kept)
    pairs = (f'{key}="{value}"' if " " in value else f"{key}={value}" for key, value in values)
    return " ".join([_gist(message), *pairs]).strip()


def _gist(value: str) -> str:
    """Of a stack trace inside a field, the innermost cause and the heading."""
    if "\n" not in value:
        return value
    lines = value.strip().splitlines() or [""]
    thrown = [line for line in lines if THROWN.match(line)]
    heading = [] if lines[0].startswith("Traceback") else lines[:1]
    return " | ".join(dict.fromkeys([*thrown[-1:], *heading])) or lines[-1]
