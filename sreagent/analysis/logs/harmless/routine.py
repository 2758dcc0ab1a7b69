"""Whether a log line is plainly routine. An all-clear rests on this, so an unknown line is not."""

import re

from sreagent.analysis.logs.errors.course import MINUTE, TRAFFIC_ENTRIES, has_clock
from sreagent.analysis.logs.reading.lines import Level, duration_of, parse_line
from sreagent.analysis.logs.reading.scan import LogMessage

FULL_SHARE = 0.9
START_UP_ENTRIES = 100

_GOES_WELL = re.compile(
    r"\b(?:ok|up|done|pass(?:ed|ing)?|hit|sent|got|wrote|written|built|read|ready|alive|tick|ping|pong|new"
    r"|success\w*|succeed\w*|health\w*|heartbeat|normal\w*|cpu|memory|idle|checkpoint\w*|(?:start|listen|serv|process"
    r"|handl|complet|finish|receiv|accept|connect|creat|updat|delet|sav|stor|load|refresh|renew|sync|fetch"
    r"|publish|consum|deliver|post|queu|schedul|runn|sleep|check|poll|index|cach|render|rout|flush|rotat"
    r"|compact|clean|generat|authenticat|logg|plac|shipp|work|initiali[sz]|registr?er)(?:ed|ing|e)?)\b"
)
_DOUBTFUL = re.compile(
    r"\b(?:not|never|no longer|nan|down|unhealthy|stall\w*|(?<!\b0 )(?:behind|overdue|late)|suspend\w*"
    r"|paus(?:ed|ing)|disabl\w+"
    r"|skip\w*|ignor\w+|bypass\w*|fallback|re(?:connect|start|tr[yi]|queu|balanc)\w*|disconnect\w*|evict\w*"
    r"|expir\w+|read.?only|circuit|sig(?:term|kill)|shut\w*|terminat\w+|leak\w*|full|low|high|only|empty"
    r"|minutes|hours)\b(?![\"']?[=:] ?(?:0|false)\b)|n't\b|(?:ok|success\w*|healthy|ready)[\"']?[=:] ?false"
    r"|(?:[=:] ?|\bis )-\d|(?<![\d.])(?:9\d|100)(?:\.\d+)?%"
    r"|\b(?:lag|backlog|depth|pending|waiting)\w*[\"']?[=: ] ?\d{3}"
)
_SHARE = re.compile(r"(?<![\w./])(\d+) ?[kmg]i?b? ?(?:/|of) ?(\d+) ?[kmg]i?b?\b")
_DATA = re.compile(r'\b(?:title|subject|name|query|q|text|comment|description|summary|term)="[^"]*"')
_PATH = re.compile(r"(?<!\w)/\S*")


def is_routine(message: LogMessage, slow_ms: float) -> bool:
    if message.level > Level.INFO or message.template.line.signs:
        return False
    if (duration_of(message.statements[0]) or 0) >= slow_ms:
        return False
    if is_start_up(message):
        return True
    # One template may hold lines that differ in a word or a number.
    entries = message.entries[:: -(len(message.entries) // TRAFFIC_ENTRIES + 1)]
    texts = (_PATH.sub("", message.scan.statements(entry)[0].lower()) for entry in entries)
    return all(_is_plain(text, message.status) for text in texts)


def is_doubtful(message: LogMessage) -> bool:
    return bool(message.template.line.signs or _DOUBTFUL.search(_PATH.sub("", message.text[:400].lower())))


def only_quotes_a_failure(message: LogMessage) -> bool:
    """It tells of work that went well, and the words of failure are in the data that it worked on."""
    own = _DATA.sub("", message.text[:400].lower())
    quotes = message.level < Level.ERROR and message.template.line.signs and not parse_line(own).signs
    return bool(quotes) and _is_plain(own, 0)


def _is_plain(text: str, status: int) -> bool:
    full = any(int(used) >= FULL_SHARE * int(limit) for used, limit in _SHARE.findall(text[:400]))
    return bool(status or _GOES_WELL.search(text)) and not full and not _DOUBTFUL.search(text)


def is_start_up(message: LogMessage) -> bool:
    """Programs say all sorts of things about their settings as they start."""
    scan = message.scan
    position = scan.positions[message.entries[-1]]
    if has_clock(scan):
        early = position < START_UP_ENTRIES and message.last - (scan.run.started or scan.begins) <= 2 * MINUTE
    else:
        early = position < min(TRAFFIC_ENTRIES, scan.total / 2)
    return early and message.total <= 2
