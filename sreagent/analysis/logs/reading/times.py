"""The time that a program writes into its own log line."""

import re
from datetime import UTC, datetime, timedelta

from sreagent.contracts.clock import parse_time

_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_MONTH = f"(?:{'|'.join(_MONTHS)})"
_ZONE = r"(?: ?(?P<zone>Z|UTC|[+-]\d\d:?\d\d)\b)?"
_CLOCK = re.compile(rf"(?P<hour>\d(?<!\d\d)\d?)(?P<rest>:\d\d:\d\d)(?:[.,]\d+)?(?: (?P<half>[AP]M))?{_ZONE}")
_DATES = (
    r"(?P<year>[12]\d{3})[-/](?P<month>\d\d)[-/](?P<day>\d\d)(?:T| - | +)",
    rf"(?P<day>\d\d)[-/ ](?P<month>{_MONTH})[-/ ](?P<year>[12]\d{{3}})[: ]",
    r"(?P<day>\d\d)\.(?P<month>\d\d)\.(?P<year>[12]\d{3}),? ",
    r"(?P<month>\d\d?)/(?P<day>\d\d?)/(?P<year>[12]\d{3}),? ",
    r"(?P<day>\d\d?)/(?P<month>\d\d?)/(?P<year>[12]\d{3}),? ",
    rf"(?:[A-Z][a-z]{{2}} )?(?P<month>{_MONTH}) +(?P<day>\d\d?)(?:, (?P<year>[12]\d{{3}}))? ",
)
_KLOG_DATE = r"^[IWEF](?P<month>\d\d)(?P<day>\d\d) (?P<year>)"
# Compiled on first use, since a log from the kubelet needs none of them.
_DATE_AT_THE_END = [f"{date}$" for date in (*_DATES, _KLOG_DATE)]
_LONGEST_DATE = 20
_ISO = re.compile(
    rf"(?P<time>[12]\d{{3}}-\d\d-\d\d[T ]\d\d:\d\d:\d\d)(?:[.,]\d+)?{_ZONE}(?! [AP]M)(?![\d.,])"
)
_EPOCH = re.compile(r'(?:"(?:ts|time|timestamp|epochSecond|seconds|timeUnixNano)": ?"?|\bts=|^%\d\|)(1\d{9})')

_ANY_DATE = re.sub(r"\?P<\w+>", "?:", "|".join(_DATES).replace(_MONTH, "[A-Z][a-z]{2}"))
# A time at the head of a line. A tag or a level may stand before it, and that is kept.
LEADING_TIME = re.compile(
    r"(?:[A-Z], |\d+:[MSCX] |(?P<tag>\[\w+\] (?:\d+ +- )?|<\d{1,3}>(?:1 )?|[A-Z]{4,8}:? +|%\d\|))?"
    rf"(?:\[?(?:{_ANY_DATE})?\d\d?:\d\d:\d\d[.,\d]*(?: [AP]M)?(?: ?(?:Z|UTC|[+-]\d\d:?\d\d))?"
    r"(?: \d{4}\b)?(?: #\d+)?(?:\]?:?(?: -| \|(?= [A-Za-z]))?\s+|\](?=\[))|(?<=\|)1\d{9}\.\d+(?=\|))"
)


def time_of(line: str, near: datetime | None = None) -> tuple[datetime, bool] | None:
    """The first time in the line, and whether it names its zone.

    `near` supplies the year where the line has none, and settles whether 03/01 is in March or in January.
    """
    if iso := _ISO.match(line):
        moment = parse_time(f"{iso['time']}{iso['zone'] or ''}")
        return (moment, bool(iso["zone"])) if moment else None
    head = line[:400]
    epoch = _EPOCH.search(head)
    for clock in _CLOCK.finditer(line, 0, epoch.start() if epoch else 2000 if line[:1] == "{" else 400):
        if readings := _readings(line, clock, near):
            nearest = min(readings, key=lambda one: abs(one - near) if near else timedelta(0))
            return nearest, bool(clock["zone"])
    return (datetime.fromtimestamp(int(epoch[1]), UTC), True) if epoch else None


def _readings(line: str, clock: re.Match[str], near: datetime | None) -> list[datetime]:
    hour = int(clock["hour"]) % 12 + 12 * (clock["half"] == "PM") if clock["half"] else int(clock["hour"])
    time, end = f"{hour:02}{clock['rest']}{clock['zone'] or ''}", clock.start()
    found = []
    dates = (re.compile(one).search(line, max(end - _LONGEST_DATE, 0), end) for one in _DATE_AT_THE_END)
    for date in filter(None, dates):
        month = _MONTHS.index(date["month"]) + 1 if date["month"] in _MONTHS else int(date["month"])
        years = [date["year"]] if date["year"] else [near.year, near.year - 1] if near else []
        found += [parse_time(f"{year}-{month:02}-{int(date['day']):02}T{time}") for year in years]
    return list(filter(None, found))
