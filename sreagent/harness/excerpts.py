"""Stored readings as lines, for bounded excerpts on request."""

import re
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta
from typing import Any

import msgspec

from sreagent.analysis.kube.inventory import dig
from sreagent.analysis.logs.reading.lines import Level, parse_line, without_stamp
from sreagent.analysis.logs.reading.times import time_of
from sreagent.contracts.clock import parse_time
from sreagent.contracts.tokens import count_tokens
from sreagent.store.evidence import EvidenceLocker

_NOISE = {"uid", "resourceVersion", "managedFields", "ownerReferences", "apiVersion"}
# A longer line goes on in the next, so that any part of it can be reached.
_WIDTH = 400


def reading_lines(locker: EvidenceLocker, evidence_id: str) -> Iterator[str]:
    payload = locker.payload(evidence_id)
    return value_lines(msgspec.json.decode(payload)) if payload else iter(())


def value_lines(value: Any) -> Iterator[str]:
    """A log's own lines, or one `object path: value` line for each field, so that any line stands alone."""
    if isinstance(value, str):
        yield from value.splitlines()
    elif isinstance(value, list):
        for item in value:
            yield from _item_lines(item)
    else:
        yield from _fields("", value)


def matching(lines: Iterable[str], words: Iterable[str]) -> list[str]:
    """The lines that hold every word. Words are plain text, never a pattern, but `a|b` is either."""
    wanted = [re.split(r"(?<=\w)\|(?=\w)", word.casefold()) for word in words]
    return [line for line in lines if all(any(map(line.casefold().__contains__, one)) for one in wanted)]


def page(lines: Iterable[str], first: int, room: int) -> str:
    """The lines from number `first` on that fit in `room` tokens, and where the rest begins."""
    rows = [line[at : at + _WIDTH] for line in lines for at in range(0, len(line) or 1, _WIDTH)]
    start = end = first - 1
    room -= 25
    while end < len(rows) and ((room := room - count_tokens(rows[end]) - 1) >= 0 or end == start):
        end += 1
    if start >= len(rows) > 0:
        return f"It has only {len(rows)} lines."
    more = [f"[goes on at line {end + 1} of {len(rows)}]"] if end < len(rows) else []
    return "\n".join([*rows[start:end], *more])


def field_at(value: Any, path: str) -> Any:
    """`spec.containers[web].env`. A list takes a name or a number; with neither, it gives each item's."""
    # kubectl's JSONPath says the same with more marks.
    path = re.sub(r"\?\(@\.(?:name|type) ?== ?(.*?)\)", r"\1", path.strip("{$}"))
    path = re.sub(r"""\[["']?|["']?\]""", ".", path.replace("\\.", ".")).replace("..", ".").strip(".")
    if not path:
        return value
    if isinstance(value, list):
        step, _, rest = path.partition(".")
        for position, item in enumerate(value):
            if step in (str(position), dig(item, "name"), dig(item, "type")):
                return field_at(item, rest)
        each = [field_at(item, rest if step == "*" else path) for item in value]
        return each if any(one is not None for one in each) else None
    # A key may hold dots itself, as a file's name or an annotation does.
    keys = [key for key in value if f"{path}.".startswith(f"{key}.")] if isinstance(value, dict) else []
    return field_at(value[key := max(keys, key=len)], path[len(key) :]) if keys else None


def with_short_stamp(line: str) -> str:
    """The kubelet's stamp alone would cost thirty tokens a line."""
    text = without_stamp(line)
    return text if text == line or time_of(text[:40]) else f"{line[11:19]} {text}"


def readable(line: str) -> str:
    """A JSON record as its time, level and message, which is shorter and has no epoch to work out."""
    text, found = without_stamp(line), time_of(line)
    parsed = parse_line(text) if text.startswith("{") else None
    if not (parsed and parsed.message):
        return with_short_stamp(line)
    clock = f"{found[0].astimezone(UTC):%H:%M:%S} " if found else ""
    return clock + f"{parsed.level.name} " * (parsed.level > Level.INFO) + parsed.message


def moment_of(text: str, now: datetime) -> datetime | None:
    """A time, or a time of day, which means the latest such."""
    clock = re.fullmatch(r"\d\d:\d\d(:\d\d)?( ?UTC|Z)?", text.strip())
    moment = parse_time(f"{now:%Y-%m-%d}T{text.strip()}" if clock else text)
    return moment - timedelta(days=1) if clock and moment and moment > now + timedelta(hours=1) else moment


def without_noise(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: without_noise(inner) for key, inner in value.items() if key not in _NOISE}
    return [without_noise(inner) for inner in value] if isinstance(value, list) else value


def _item_lines(item: Any) -> Iterator[str]:
    if dig(item, "involvedObject"):
        about = f"{dig(item, 'involvedObject', 'kind')}/{dig(item, 'involvedObject', 'name')}"
        when = item.get("lastTimestamp") or item.get("eventTime") or ""
        yield f"{when} {item.get('type')} {item.get('reason')} {about}: {item.get('message')}"
    elif isinstance(dig(item, "text"), str):
        yield from item["text"].splitlines()
    else:
        name = dig(item, "metadata", "name") or dig(item, "name")
        yield from (f"{name} {line}" if name else line for line in _fields("", item))


def _fields(path: str, value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        for key, inner in value.items():
            if key not in _NOISE:
                yield from _fields(f"{path}.{key}" if path else key, inner)
    elif isinstance(value, list) and any(isinstance(inner, dict) for inner in value):
        for position, inner in enumerate(value):
            yield from _fields(f"{path}[{dig(inner, 'name') or dig(inner, 'type') or position}]", inner)
    elif path and isinstance(value, str) and "\n" in value.strip():
        yield from (f"{path}:{number}: {line}" for number, line in enumerate(value.splitlines(), 1))
    else:
        yield f"{path}: {value}" if path else str(value)
