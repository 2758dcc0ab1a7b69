"""The ways in which senders and people spell a time."""

import re
from datetime import UTC, datetime

from sreagent.contracts.clock import parse_time
from sreagent.contracts.errors import UsageError
from sreagent.contracts.text import one_line

_EPOCH = re.compile(r"([0-9]{10})(?:[0-9]{3}|[0-9]{6}|[0-9]{9}|\.[0-9]+)?")
# Go prints `+0100 CET m=+0.5` and Java `+01:00[Europe/Berlin]`: the offset says it all.
_AFTER_OFFSET = re.compile(
    r"(?<=[+-]\d{4}) (?:[A-Z]{2,5}|[+-]\d\d(?:\d\d)?)(?: M=\S+)?$|(?<=[\dZ])\[[\w/+-]+\]$"
)
# `date` prints the year last, after the zone.
_DATE_COMMAND = re.compile(r"([A-Z]{3} \d\d?|\d\d? [A-Z]{3}) (\d\d:.*) (\d{4})")
_CJK_DATE = re.compile(r"(\d{4}) ?年 ?(\d\d?) ?月 ?(\d\d?) ?日")
_NOISE = re.compile(
    r"^(?:MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*|,|\bAT\b|(?<=:\d\d)\.\d+|(?<=\d)T(?=\d)"
    r"|(?<=\d)(?:ST|ND|RD|TH)\b|(?<=\d)(?=[AP]M)"
)
_YEAR_LAST = re.compile(r"(\d\d?)[/-](\d\d?)[/-]\d{4}\b")
_DATES = (
    *("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y", "%m/%d/%Y", "%d/%m/%Y", "%m-%d-%Y", "%d-%m-%Y"),
    *("%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d-%b-%Y"),
)
_CLOCKS = ("%H:%M:%S", "%H:%M", "%I:%M:%S %p", "%I:%M %p", "")
_ZONE = re.compile(r" ?(?:(?:UTC|GMT)?([+-]\d\d:?\d\d)|UTC|GMT|Z)$")
_LONGEST = 80


def read_time(text: str, field: str, example: str = "2026-03-01T03:12:00Z") -> datetime | None:
    """None for an empty field and for the zero time that stands for one. UTC unless a zone is named."""
    if text in ("", "0"):
        return None
    moment = _any_time(text.upper(), field) if len(text) <= _LONGEST else None
    if moment is None:
        raise UsageError(f"{field} {one_line(text, _LONGEST)!r} is not a time; write it like {example}")
    return moment if moment.year > 1970 else None


def _any_time(text: str, field: str) -> datetime | None:
    if epoch := _EPOCH.fullmatch(text):
        return datetime.fromtimestamp(int(epoch[1]), UTC)
    text = _AFTER_OFFSET.sub("", text)
    if moment := parse_time(text):
        return moment
    text = " ".join(_NOISE.sub(" ", _CJK_DATE.sub(r"\1-\2-\3 ", text)).split())
    if printed := _DATE_COMMAND.fullmatch(text):
        text = printed.expand(r"\1 \3 \2")
    if (day := _YEAR_LAST.match(text)) and int(day[1]) != int(day[2]) and max(map(int, day.groups())) <= 12:
        raise UsageError(f"{field} {day[0]!r} could be day first or month first; write it like 2026-03-01")
    zone = _ZONE.search(text)
    zoned = f"{_ZONE.sub('', text)} {(zone and zone[1]) or '+0000'}"
    for spelling in (f"{date} {clock}" for date in _DATES for clock in _CLOCKS):
        try:
            return datetime.strptime(zoned, f"{spelling} %z").astimezone(UTC)
        except (ValueError, OverflowError):
            continue
    return None
