"""One log line in any common format: its level, message, status and fields."""

import re
from functools import lru_cache
from itertools import islice

from sreagent.analysis.logs.reading.json_lines import BOOKKEEPING, as_text, json_fields, take_level
from sreagent.analysis.logs.reading.levels import SIGNS, signs_of, stated_level
from sreagent.analysis.logs.reading.levels import Level as Level
from sreagent.analysis.logs.reading.times import LEADING_TIME
from sreagent.contracts.record import record

# The rest of a longer line is a payload.
MAX_LINE_CHARACTERS = 4000
# Replicas, and services on one framework, say the same things.
REMEMBERED_LINES = 2048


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


_STAMP = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:\d\d)(?: |$)")
_COLOUR = re.compile(r"\x1b\[[\d;]*m")

_THREE_DIGITS = re.compile(r"[1-5](?<![\w.].)\d\d(?![\w.:/%-]| ?(?:ms|bytes|rows|items))")
_BEFORE_A_STATUS = re.compile(
    r"(?:HTTP/[\d.]+\\?\"? |\b(?:GET|POST|PUT|PATCH|DELETE|HEAD) \S+ (?:-> |=> |- )?|\| "
    r"|- - - |(?:/[-+]?\d+){4} "
    r"|(?i:(?:status|status.?code|http|http.?code|response.?code|\bcode)\\?[\"']?[=: ] ?\\?[\"']?"
    r"|\b(?P<verb>returned|responded(?: with)?|answered|completed|got|(?P<sent>sent)) ))$"
)
# As in "returned 500 results".
_COUNTED = re.compile(r" (?!status|errors|responses|success)[a-z]{3,}s\b(?![=:])")
STATUS_CANDIDATES = 6

_BOOKKEEPING_PAIR = re.compile(rf'(?<!\S)(?:{BOOKKEEPING})=(?:"[^"]*"|\S*) ?', re.IGNORECASE)
_TRACE_ID = re.compile(r"\b(?:Trace|Span|Request) ?ID: [\w-]+ ?")
_PAIR = re.compile(r'(?<![\w.?&/-])([A-Za-z][\w.-]*)=("(?:[^"\\]|\\.)*"|[^\s,;)\]]+)')
# Java's `ERROR 1 --- [thread] logger : `, and klog's header.
_SOURCE = re.compile(
    r" (?<=[A-Z] ) *(?:\d+ --- )?(?:\[[^\]]*\] +)+[\w.$\[\]/]+ +[-:](?= )|^[IWEF]\d{4} [^\]]*\] "
)
# The combined access log's client and time in front, and its referrer and browser further on.
_VISITOR = re.compile(r'^\S+ (?:\S+ ){0,2}\[[^\]]*\] (?="[A-Z]+ )|(?<=[\d-])(?: "[^"]*"){1,3}(?= |$)')
_CLIENT = re.compile(r"^[\d.:]+ (?:\S* ){0,2}\[?\d\d/\w{3}/\d{4}:[\d:.]+(?: [+-]\d{4})?\]? ")
# What a server passes on from the program that it runs has a level of its own.
_RELAYED = re.compile(r'^.{0,120}?(?:PHP message: |said into std(?:err|out): "(?:NOTICE: PHP message: )?)')
REQUEST_TAG = re.compile(r"\[[\da-f]{8}[\da-f-]{24,28}\](?: |$)")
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


def without_colour(text: str) -> str:
    return _COLOUR.sub("", text) if "\x1b" in text else text


def parse_line(text: str) -> Line:
    """A line is an error by the level that it states, by a 5xx status or, with no level, by its words."""
    return _judged(*_level_and_message(text))


@lru_cache(maxsize=REMEMBERED_LINES)
def _judged(stated: Level | None, message: str) -> Line:
    signs, status = signs_of(message), status_of(message)
    worded = max((SIGNS[sign] for sign in signs), default=Level.INFO)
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
        before = _BEFORE_A_STATUS.search(text, max(start, number.start() - 300, 0), number.start())
        if not before or (before["verb"] and _COUNTED.match(text, number.end())):
            continue
        if not before["sent"] or text.startswith(" in ", number.end()):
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
        if match.string.startswith("][", match.end()):
            # Among the tags of a line, as in the JVM's [145.546s][info][gc], it is the time since the start.
            continue
        number, unit = match[1] or match[4], (match[2] or match[3] or "").lower().lstrip("_")
        # nginx and most others write seconds with a fraction, and milliseconds without.
        in_seconds = unit.startswith("s") if unit else "." in number and float(number) < 100
        return float(number) * (1000 if in_seconds else 1)
    return None


def _in_seconds(match: re.Match[str]) -> str:
    return f"{60 * int(match[1] or match[3]) + float(match[2] or 0)}s"


def _level_and_message(text: str) -> tuple[Level | None, str]:
    text = without_colour(text).strip()
    if leading := LEADING_TIME.match(text):
        text = (leading["tag"] or "") + text[leading.end() :]
    return (_remembered_after_time if len(text) <= MAX_LINE_CHARACTERS else _after_time)(text)


def _after_time(text: str) -> tuple[Level | None, str]:
    if text.startswith("{") and (fields := json_fields(text)):
        if fields.keys() == {"log", "stream", "time"}:
            return _level_and_message(fields["log"])
        return take_level(fields), as_text(fields)[:MAX_LINE_CHARACTERS]
    text = text[:MAX_LINE_CHARACTERS]
    if "PHP " in text:
        text = _RELAYED.sub("", text)
    stated = stated_level(text)
    if '] "' in text[:120] and " HTTP/" in text:
        text = _VISITOR.sub("", text)
    elif text[:1].isdigit():
        text = _CLIENT.sub("", text)
    if "-- : [" in text:
        text = REQUEST_TAG.sub("", text, count=1)
    if "ID: " in text:
        text = _TRACE_ID.sub("", text)
    if "=" in text:
        text = re.sub(r'(?<!\S)msg=(?:"((?:[^"\\]|\\.)*)"|(\S+))', r"\1\2", _BOOKKEEPING_PAIR.sub("", text))
    text = text.replace('\\"', '"')
    return stated, (_SOURCE.sub("", text, count=1) if "] " in text else text).strip()


_remembered_after_time = lru_cache(maxsize=REMEMBERED_LINES)(_after_time)
