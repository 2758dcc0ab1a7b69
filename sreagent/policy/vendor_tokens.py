"""Finds vendors' tokens by the rules of gitleaks, which tools/vendor_tokens.py keeps in vendor_tokens.json.

One pass finds every rule's marker, such as `dop_v1_`, and a rule then reads only the word that holds it.
"""

import functools
import json
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from sreagent.policy.lazy_pattern import pattern
from sreagent.policy.secret_fields import Span
from sreagent.policy.substrings import Substrings, one_byte_each

_LONG_WORD = pattern(r"[\w.~+/=-]{19}")
_REST_OF_WORD = pattern(r"[\w.~+/=-]{0,2000}")
# How much of a token can stand before its marker.
_LOOK_BACK = 100


class _TokenRule(NamedTuple):
    regex: re.Pattern[str]
    # The least randomness of a real token, in bits for each character.
    entropy: float


def vendor_tokens(text: str) -> Iterator[Span]:
    # Most of what a hook sees has no room for a token, and should not pay for loading the rules.
    if len(text) < 2000 and not _LONG_WORD.search(text):
        return
    markers, rules = _rules()
    found = markers.find(one_byte_each(text))
    if not found or not _LONG_WORD.search(text):
        return
    read_to: dict[str, int] = {}
    for marker, at in found:
        if at < read_to.get(marker, 0):
            continue
        rest = _REST_OF_WORD.match(text, at)
        end = read_to[marker] = rest.end() if rest else at
        for rule in rules[marker]:
            for match in rule.regex.finditer(text, max(0, at - _LOOK_BACK), end):
                token = 1 if match.lastindex and not match.lastgroup else 0
                if match.end() > at and _entropy(match[token]) > rule.entropy:
                    yield match.span(token)


@functools.cache
def _rules() -> tuple[Substrings, dict[str, list[_TokenRule]]]:
    by_marker = defaultdict(list)
    for rule in json.loads(Path(__file__).with_suffix(".json").read_bytes())["rules"]:
        for marker in rule["markers"]:
            by_marker[marker].append(_TokenRule(pattern(rule["regex"]), rule["entropy"]))
    return Substrings(by_marker), by_marker


def _entropy(token: str) -> float:
    shares = (count / len(token) for count in Counter(token).values())
    return -sum(share * math.log2(share) for share in shares)
