"""Ids as people type them (whole, the last part or its start, in any letter case), and W3C trace ids."""

import re
from collections.abc import Callable, Iterable

from sreagent.contracts.errors import UsageError

SHORT_ID = re.compile(r"(?:\d{4}-)?[0-9a-f]{6}", re.IGNORECASE)
ID_START = re.compile(r"[0-9a-f]{4,5}", re.IGNORECASE)
# Version 00 ends with its flags; a later one may have more fields. An id of all zeros is invalid.
_TRACEPARENT = re.compile(
    r"(?!ff)(?P<version>[0-9a-f]{2})-(?!0{32})(?P<trace>[0-9a-f]{32})-(?!0{16})[0-9a-f]{16}-[0-9a-f]{2}"
    r"(?P<more>-.*)?"
)


def full_id(given: str, known: Callable[[], Iterable[str]]) -> str:
    """One that fits nothing comes back as it is, for the look-up to refuse."""
    typed = given.strip().lower()
    if not typed or typed.startswith(("inc-", "op-")):
        return typed
    cut = bool(ID_START.fullmatch(typed))
    fitting = sorted(
        {one for one in known() if one.endswith(f"-{typed}") or (cut and one[-6:].startswith(typed))}
    )
    if len(fitting) > 1:
        raise UsageError(f"{typed} fits {' and '.join(fitting)}; write the whole id")
    return fitting[0] if fitting else typed


def trace_id_in(traceparent: str) -> str:
    """Empty if the header is not valid."""
    parts = _TRACEPARENT.fullmatch(traceparent.strip())
    return parts["trace"] if parts and not (parts["version"] == "00" and parts["more"]) else ""
