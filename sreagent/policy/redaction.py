"""The one boundary that secrets do not cross on their way to the model, the store, a report or the audit.

Only the secret itself is replaced. Hosts, ports, user names and the names of Secrets and their keys stay,
because the diagnosis is made from what comes out of here.
"""

from bisect import bisect_left
from collections.abc import Iterator
from typing import Any, TypeVar, cast

from sreagent.policy.lazy_pattern import pattern
from sreagent.policy.secret_fields import Span, named_secrets
from sreagent.policy.secret_names import (
    HARMLESS,
    MASK,
    PASSWORD,
    SUSPECT,
    after_scheme,
    is_pair,
    is_secret,
    level_of,
)
from sreagent.policy.secret_shapes import option_secret, shaped_secrets

T = TypeVar("T")

# Masking one secret can change how its neighbour reads, so the text near a mask is read again.
_MAX_PASSES = 4
_NEAR = 500
# Names, times, quantities and digests: most strings of a Kubernetes object, and none with room for a secret.
_PLAIN = pattern(r"[\w./-]{0,15}|(?!sk-|xox|xapp|gl|pypi|hv|ya29)[a-z0-9.-]+|[\d:.TZ+-]+|\w+://[0-9a-f]+")
_PLAIN_NAME = pattern(r"[a-z.-]+")
_ONE_NAME = pattern(r"\w[\w.-]{0,60}")
_COLOUR = pattern(r"\x1b\[[\d;]*m")
# JSON inside a page, a URL or a script. An escaped quote gives it away.
_ESCAPED_QUOTES = {"&": ("&quot;", "&#", "&apos;"), "%": ("%22", "%27"), "\\": ("\\u002",)}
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
_SELECTORS = frozenset(("labels", "matchLabels", "selector", "nodeSelector"))
_SECRET_MAPS = ("data", "stringData")
_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"


def redact_text(text: str) -> str:
    if "\x1b[" in text:
        # Loggers colour a key differently from its value, and the codes between them hide the pair.
        plain = _COLOUR.sub("", text)
        if _mask(plain) != plain:
            text = plain
    for _ in range(_MAX_PASSES):
        masked = _mask(text)
        if masked == text or _mask(nearby := _around_masks(masked)) == nearby:
            return masked
        text = masked
    return text


def redact_data(value: T) -> T:
    """A redacted copy of JSON-like data, which may hold tuples and dataclasses."""
    return cast(T, _Walk().any(value))


def _around_masks(text: str) -> str:
    between = text.split(MASK)
    return MASK.join(
        part if len(part) < 2 * _NEAR else f"{part[:_NEAR]}\n{part[-_NEAR:]}" for part in between
    )


def _mask(text: str) -> str:
    pieces, done = [], 0
    for start, end in sorted([*named_secrets(text), *shaped_secrets(text), *_escaped_secrets(text)]):
        if start >= done:
            pieces += [text[done:start], MASK]
        done = max(done, end)
    return "".join([*pieces, text[done:]])


def _escaped_secrets(text: str) -> Iterator[Span]:
    if not any(mark in text and quote in text for mark in _ESCAPED_QUOTES for quote in _ESCAPED_QUOTES[mark]):
        return
    # Where each escape stands in the plain text, and how much shorter that is after it.
    places, lost = [], [0]
    for escape in _ESCAPE.finditer(text):
        places.append(escape.start() - lost[-1])
        lost.append(lost[-1] + len(escape[0]) - 1)
    plain = _ESCAPE.sub(lambda escape: _ESCAPES[escape[0].lower()], text)
    for start, end in named_secrets(plain):
        yield start + lost[bisect_left(places, start)], end + lost[bisect_left(places, end)]


class _Walk:
    """One pass over one value. The objects of a list share most of their strings, so each is read once."""

    def __init__(self) -> None:
        self._clean: set[str] = set()
        self._changed: dict[str, str] = {}
        self._plain_keys: set[object] = set()

    def any(self, value: Any) -> Any:
        if isinstance(value, dict):
            return self._mapping(value)
        if isinstance(value, str):
            return value if value in self._clean else self._text(value)
        if isinstance(value, list):
            return self._sequence(value)
        if isinstance(value, tuple):
            return tuple(self._sequence(list(value)))
        if hasattr(value, "__dataclass_fields__"):
            import dataclasses

            fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
            return dataclasses.replace(value, **self._mapping(fields))
        return value

    def _text(self, text: str) -> str:
        result = self._changed.get(text) or (text if _PLAIN.fullmatch(text) else redact_text(text))
        if result == text:
            self._clean.add(text)
        else:
            self._changed[text] = result
        return result

    def _mapping(self, mapping: dict[Any, Any]) -> dict[Any, Any]:
        result, clean = mapping.copy(), self._clean
        # The hot loop: the common types are dispatched here, to save a call for each.
        for key, item in mapping.items():
            kind = type(item)
            if kind is str:
                if item not in clean:
                    result[key] = self._text(item)
            elif kind is dict:
                result[key] = self._mapping(item)
            elif kind is list:
                result[key] = self._sequence(item)
            elif kind is not int:
                result[key] = self.any(item)
        if not self._plain_keys.issuperset(mapping):
            for key in mapping.keys() - self._plain_keys:
                self._read_key(key, mapping, result)
        return result

    def _read_key(self, key: object, source: dict[Any, Any], result: dict[Any, Any]) -> None:
        """Applies what a key says about its value, and remembers the keys that say nothing."""
        if not isinstance(key, str):
            return
        item = source[key]
        if key in ("value", "Value"):
            _mask_pair(key, source, result)
        elif key in _SELECTORS and isinstance(item, dict):
            # Masking a label would hide which pods a selector matches.
            result[key] = {name: self._label(name, label) for name, label in item.items()}
        elif key in ("command", "args") and isinstance(item, list):
            result[key] = _mask_arguments(
                result[key], f"{source.get('image')} {source.get('command')} {item}"
            )
        elif key in (*_SECRET_MAPS, "binaryData", "items"):
            _blank_secret(key, source, result)
        elif level := level_of(key):
            # An ExternalSecret's `secretKey` is the name of a key.
            result[key] = result[key] if "remoteRef" in source else _masked(level, result[key])
        elif (masked := self._text(key)) != key:
            result[masked] = result.pop(key)
        elif key not in _SELECTORS and key not in ("command", "args"):
            self._plain_keys.add(key)

    def _label(self, name: object, label: Any) -> Any:
        level, label = level_of(str(name)), self.any(label)
        return _masked(PASSWORD if level == PASSWORD else SUSPECT, label) if level else label

    def _sequence(self, items: list[Any]) -> list[Any]:
        result = [self._mapping(item) if type(item) is dict else self.any(item) for item in items]
        if len(result) < 2 or not isinstance(name := result[0], str):
            return result
        level = level_of(name) if len(result) == 2 and _ONE_NAME.fullmatch(name) else HARMLESS
        if level and is_pair(level, str(result[1])):
            return [name, _masked(level, result[1])]
        return _mask_arguments(result, name)


def _masked(level: int, value: Any) -> Any:
    if not level or isinstance(value, bool):
        return value
    if isinstance(value, list):
        # Under a service called `token`, a list of plain names is the services that it calls.
        return [item if _PLAIN_NAME.fullmatch(str(item)) else _masked(level, item) for item in value]
    if not isinstance(value, str | int):
        return value
    text = str(value)
    start = 0 if level == PASSWORD else after_scheme(text)
    return text[:start] + MASK if is_secret(level, text[start:]) else value


def _mask_pair(key: str, source: dict[Any, Any], result: dict[Any, Any]) -> None:
    """An environment variable, an HTTP header or a tag; but no taint or toleration."""
    name = source.get("name") or source.get("key") or source.get("Name") or source.get("Key")
    if isinstance(name, str) and (level := level_of(name)) and not source.keys() & {"effect", "operator"}:
        result[key] = _masked(level, result[key])


def _mask_arguments(words: list[Any], command: str) -> list[Any]:
    result = list(words)
    for index, word in enumerate(words):
        if not isinstance(word, str) or not word.startswith("-"):
            continue
        if word[2:] and word[1] != "-" and option_secret(word[:2], word[2:], command, attached=True) == 0:
            result[index] = word[:2] + MASK
        value = words[index + 1] if index + 1 < len(words) else None
        if type(value) is int and level_of(word) == PASSWORD:
            result[index + 1] = MASK
        if not isinstance(value, str) or value.startswith("-") or "=" in word:
            continue
        start = option_secret(word, value, command, attached=False)
        result[index + 1] = _masked(level_of(word), value) if start is None else value[:start] + MASK
    return result


def _blank_secret(key: str, source: dict[Any, Any], result: dict[Any, Any]) -> None:
    item, kind = result[key], source.get("kind")
    if key == "items":
        if kind == "SecretList" and isinstance(item, list):
            for secret in item:
                _blank(secret)
    elif key == "binaryData" and isinstance(item, dict):
        # Keystores and the like: nothing can be read from them, and anything may be in them.
        result[key] = dict.fromkeys(item, MASK)
    elif kind == "Secret" or (kind is None and "metadata" in source and "type" in source):
        _blank(result)


def _blank(secret: dict[str, Any]) -> None:
    for key in _SECRET_MAPS:
        if isinstance(secret.get(key), dict):
            secret[key] = dict.fromkeys(secret[key], "")
    annotations = (secret.get("metadata") or {}).get("annotations") or {}
    if _LAST_APPLIED in annotations:
        annotations[_LAST_APPLIED] = MASK
