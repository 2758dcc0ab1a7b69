"""Redacts a value of any of the contracts' types, and gives the same type back."""

from dataclasses import replace
from typing import TypeVar, cast

from sreagent.contracts.reading import Series
from sreagent.policy.redaction import redact_data

T = TypeVar("T")


def scrub(value: T) -> T:
    if isinstance(value, list) and value and isinstance(value[0], Series):
        # Points are numbers, and there are very many of them.
        return cast(T, [replace(series, labels=redact_data(series.labels)) for series in value])
    return redact_data(value)
