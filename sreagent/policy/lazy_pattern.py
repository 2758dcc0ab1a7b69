"""Hooks start afresh for every tool call, and must not pay for compiling patterns that they never use."""

import re
from typing import Any, cast


class _LazyPattern:
    def __init__(self, source: str) -> None:
        self._source = source

    def __getattr__(self, name: str) -> Any:
        attribute = getattr(re.compile(self._source), name)
        setattr(self, name, attribute)
        return attribute


def pattern(source: str) -> re.Pattern[str]:
    """Like `re.compile`, but on first use."""
    return cast(re.Pattern[str], _LazyPattern(source))
