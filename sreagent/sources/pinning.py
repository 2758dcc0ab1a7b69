"""Which namespaces a query can touch. Filtering its answer is not enough: a sum drops the labels."""

import re

from sreagent.sources.promql import scope_promql
from sreagent.sources.selectors import BRACES, COMMENT, STRING

_SELECTORS = re.compile(rf"(?s){STRING}|{COMMENT}|//[^\n]*|/\*.*?\*/|(?P<selector>{BRACES})|(?P<stray>\{{)")
_PROMQL_SELECTORS = re.compile(rf"(?s){STRING}|{COMMENT}|(?P<selector>{BRACES})|(?P<stray>\{{)")
_MATCHER = rf"\s*([A-Za-z_]\w*)\s*(=~|!~|!=|=)\s*({STRING})\s*"


def pinned_namespaces(expression: str, *, promql: bool) -> set[str] | None:
    """None unless every selector has `namespace="NAME"`. Raises SourceError if it is not valid PromQL."""
    if promql:
        # This gives braces to a selector that has none, and has the parser confirm that none was missed.
        expression = scope_promql(expression, {"any": ""})
    found = [
        _pinned(token["selector"] or "")
        for token in (_PROMQL_SELECTORS if promql else _SELECTORS).finditer(expression)
        if token["selector"] or token["stray"]
    ]
    return set(found) if all(found) else None


def _pinned(braces: str) -> str:
    if not re.fullmatch(rf"\{{{_MATCHER}(?:,{_MATCHER})*,?\s*\}}", braces):
        return ""
    matchers = re.findall(_MATCHER, braces)
    names = (value[1:-1] for label, operator, value in matchers if (label, operator) == ("namespace", "="))
    return next((name for name in names if re.fullmatch(r"[a-z0-9-]+", name)), "")
