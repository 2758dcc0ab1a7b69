"""Markdown files with optional YAML front matter."""

import re
from typing import Any

from sreagent.contracts.documents import parse_yaml
from sreagent.contracts.errors import UsageError

FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?\n)---[ \t]*(?:\n|\Z)", re.DOTALL)


def split_front_matter(text: str, origin: object) -> tuple[dict[str, Any], str]:
    found = FRONT_MATTER.match(text)
    if not found:
        return {}, text
    front = parse_yaml(found[1], origin) or {}
    if not isinstance(front, dict):
        raise UsageError(f"{origin}: the front matter must be `key: value` lines")
    return front, text[found.end() :].lstrip("\n")
