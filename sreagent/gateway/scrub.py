"""Redacts a value of any of the contracts' types, and gives the same type back."""

from dataclasses import is_dataclass, replace
from typing import Any, TypeVar, cast

import msgspec

from sreagent.contracts.reading import Series
from sreagent.policy.redaction import redact_data, redact_text

T = TypeVar("T")


def scrub(value: T) -> T:
    return cast(T, _scrub(value))


def _scrub(value: Any) -> Any:
    if isinstance(value, str):
        return redact_text(value)
    if isinstance(value, Series):
        return replace(value, labels=redact_data(value.labels))
    if is_dataclass(value):
        return msgspec.convert(redact_data(msgspec.json.decode(msgspec.json.encode(value))), type(value))
    if isinstance(value, list) and value and is_dataclass(value[0]):
        return [_scrub(item) for item in value]
    return redact_data(value)
