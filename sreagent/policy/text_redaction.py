"""Masks the secrets in one text, and notes what it has masked."""

import functools
from bisect import bisect_left
from collections.abc import Iterator

from sreagent.policy.lazy_pattern import pattern
from sreagent.policy.secret_fields import Span, named_secrets
from sreagent.policy.secret_names import (
    MASK,
    with_masks,
)
from sreagent.policy.secret_shapes import shaped_secrets
from sreagent.policy.substrings import Substrings, one_byte_each

# Masking one secret can change how its neighbour reads, so the text near a mask is read again.
_MAX_PASSES = 4
_NEAR = 500
# Names, times, quantities and digests: most strings of a Kubernetes object, and none with room for a secret.
_PLAIN = pattern(
    r"[\w./-]{0,15}|(?!sk-|xox|xapp|gl|pypi|hv|ya29|dapi|dp\.|pul-|p8e-|xkeysib)[a-z0-9.-]+|[\d:.TZ+-]+|\w+://[0-9a-f]+"
)
_COLOUR = pattern(r"\x1b\[[\d;]*m")
# JSON inside a page, a URL or a script. An escaped quote gives it away.
_ESCAPED_QUOTES = Substrings(("&quot;", "&#", "&apos;", "%22", "%27", "\\u002"))
_ESCAPES = {
    **dict.fromkeys(("&quot;", "&#34;", "&#034;", "&#x22;", "%22", "\\u0022"), '"'),
    **dict.fromkeys(("&apos;", "&#39;", "&#039;", "&#x27;", "%27", "\\u0027"), "'"),
    "%3a": ":",
    "%2c": ",",
    "%20": " ",
    "%5c": "\\",
    "%5b": "[",
    "%5d": "]",
    "%7b": "{",
    "%7d": "}",
}
_ESCAPE = pattern(r"(?i)&(?:quot|apos|#0?3[49]|#x2[27]);|%(?:2[027c]|3a|5[bcd]|7[bd])|\\u002[27]")


def redacted(text: str, found: set[str]) -> str:
    if "\x1b[" in text:
        # Loggers colour a key differently from its value, and the codes between them hide the pair.
        plain = _COLOUR.sub("", text)
        if _secrets(plain):
            text = plain
    for _ in range(_MAX_PASSES):
        masked = cut_out(text, _secrets(text), found)
        if masked == text or with_masks(nearby := _around_masks(masked), _secrets(nearby)) == nearby:
            return masked
        text = masked
    return text


def _around_masks(text: str) -> str:
    between = text.split(MASK)
    return MASK.join(
        part if len(part) < 2 * _NEAR else f"{part[:_NEAR]}\n{part[-_NEAR:]}" for part in between
    )


def _secrets(text: str) -> list[Span]:
    return [*named_secrets(text), *shaped_secrets(text), *_escaped_secrets(text)]


def cut_out(text: str, spans: list[Span], found: set[str]) -> str:
    found.update(text[start:end].strip() for start, end in spans)
    return with_masks(text, spans)


def _escaped_secrets(text: str) -> Iterator[Span]:
    """Only the lines that hold an escaped quote are read again."""
    done = 0
    for _, at in _ESCAPED_QUOTES.find(one_byte_each(text)):
        if at >= done:
            start, done = text.rfind("\n", 0, at) + 1, text.find("\n", at) % (len(text) + 1)
            yield from ((start + left, start + right) for left, right in _in_escaped_line(text[start:done]))


def _in_escaped_line(text: str) -> Iterator[Span]:
    # Where each escape stands in the plain text, and how much shorter that is after it.
    places, lost = [], [0]
    for escape in _ESCAPE.finditer(text):
        places.append(escape.start() - lost[-1])
        lost.append(lost[-1] + len(escape[0]) - 1)
    plain = _ESCAPE.sub(lambda escape: _ESCAPES[escape[0].lower()], text)
    for start, end in named_secrets(plain):
        yield start + lost[bisect_left(places, start)], end + lost[bisect_left(places, end)]


def is_clean(text: str) -> bool:
    return bool(_PLAIN.fullmatch(text)) or (len(text) < _NEAR and _is_short_and_clean(text))


@functools.lru_cache(maxsize=8192)
def _is_short_and_clean(text: str) -> bool:
    """Pods, their ReplicaSets and their Deployment repeat the same strings, in reads of their own."""
    return redacted(text, set()) == text
