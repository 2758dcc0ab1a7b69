"""Label matchers put into the text of PromQL and LogQL, leaving every other character as it was."""

import json
import re
from collections.abc import Mapping

STRING = r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|`[^`]*`"""
COMMENT = r"\#[^\n]*"
BRACES = rf"""\{{(?:{STRING}|{COMMENT}|[^{{}}"'`\#])*+\}}"""


def quoted(value: str) -> str:
    """JSON's escapes are all valid in Go, whose strings both languages use."""
    return json.dumps(value, ensure_ascii=False)


def with_matchers(braces: str, matchers: Mapping[str, str]) -> str:
    added = ",".join(f"{name}={quoted(value)}" for name, value in matchers.items())
    rest = braces[1:].lstrip() if braces else "}"
    return f"{{{added}{'' if rest == '}' else ','}{rest}"


def scope_logql(expression: str, matchers: Mapping[str, str]) -> str:
    """Outside strings and comments, LogQL has braces only around stream selectors."""

    def scoped(token: re.Match[str]) -> str:
        return with_matchers(token[0], matchers) if matchers and token[0].startswith("{") else token[0]

    return re.sub(rf"(?s){STRING}|{COMMENT}|//[^\n]*|/\*.*?\*/|{BRACES}", scoped, expression)
