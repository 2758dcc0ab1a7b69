"""Times and durations, in UTC throughout."""

import re
from datetime import UTC, datetime, timedelta

from sreagent.contracts.errors import UsageError

_UNIT_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
# Far more would reach back before 1970, where servers and then the calendar give out.
_LONGEST_DAYS = 10_000
_DURATION_PART = r"(\d{1,6}(?:\.\d+)?)\s*([smhdw])(?:ec(?:ond)?s?|in(?:ute)?s?|(?:ou)?rs?|ays?|eeks?)?\s*"


def utc_now() -> datetime:
    return datetime.now(UTC)


def parse_time(text: object) -> datetime | None:
    """An ISO 8601 time, taken as UTC if it names no zone. None if it is not one."""
    try:
        moment = datetime.fromisoformat(str(text).strip().upper().removesuffix("UTC").rstrip())
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        return None


def parse_duration(text: str) -> timedelta:
    lowered = text.strip().lower()
    if not re.fullmatch(f"(?:{_DURATION_PART})+", lowered):
        raise UsageError(f"{text!r} is not a duration; write it like 90s, 30m or 1h30m")
    parts = re.findall(_DURATION_PART, lowered)
    seconds = sum(float(count) * _UNIT_SECONDS[unit] for count, unit in parts)
    if seconds > _LONGEST_DAYS * _UNIT_SECONDS["d"]:
        raise UsageError(f"{text[:40]!r} is longer than the {_LONGEST_DAYS} days that a duration may be")
    return timedelta(seconds=seconds)


def rfc3339(moment: datetime) -> str:
    return moment.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def short_time(moment: datetime, now: datetime) -> str:
    """The time of day, with the date only when it is not today's."""
    return moment.strftime("%H:%M:%S UTC" if moment.date() == now.date() else "%Y-%m-%d %H:%M UTC")


def short_duration(span: timedelta) -> str:
    seconds = abs(span.total_seconds())
    unit = next((unit for unit in "dhm" if seconds >= 2 * _UNIT_SECONDS[unit]), "s")
    return f"{seconds / _UNIT_SECONDS[unit]:.0f}{unit}"
