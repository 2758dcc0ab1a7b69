"""The one boundary that secrets do not cross on their way to the model, the store, a report or the audit.

Only the secret itself is replaced. Hosts, ports, user names and the names of Secrets and their keys stay,
because the diagnosis is made from what comes out of here.
"""

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar, cast

from sreagent.policy.object_redaction import Walk, with_fields
from sreagent.policy.secret_names import MASK
from sreagent.policy.text_redaction import redacted

if TYPE_CHECKING:
    from sreagent.policy.known_secrets import KnownSecrets

__all__ = ["MASK", "redact_data", "redact_text", "with_strings"]

T = TypeVar("T")


def redact_text(text: str, known: "KnownSecrets | None" = None) -> str:
    """With `known`, it also masks what was masked before, and remembers what it masks now."""
    found: set[str] = set()
    text = redacted(text, found)
    if known is None:
        return text
    known.learn(found)
    return known.mask(text)


def redact_data(value: T, known: "KnownSecrets | None" = None) -> T:
    """A redacted copy of JSON-like data, which may hold tuples and dataclasses."""
    walk = Walk(None if known is None else known.tag)
    result = cast(T, walk.any(value))
    if known is None:
        return result
    known.learn(walk.found, walk.names)
    if isinstance(result, str):
        return cast(T, known.mask(result))
    # The result is walked again only if one of its distinct strings holds a known secret.
    strings = "\n".join(walk.strings) if known else ""
    return result if known.mask(strings) == strings else with_strings(result, functools.cache(known.mask))


def with_strings(value: T, change: Callable[[str], str]) -> T:
    """A copy in which every string but a key or an enum is changed."""
    result: Any = value
    if type(value) is str:
        result = change(result)
    elif isinstance(value, dict):
        result = {key: with_strings(item, change) for key, item in value.items()}
    elif isinstance(value, list | tuple):
        items = [with_strings(item, change) for item in value]
        result = items if isinstance(value, list) else tuple(items)
    elif hasattr(value, "__dataclass_fields__"):
        result = with_fields(value, lambda fields: with_strings(fields, change))
    return cast(T, result)
