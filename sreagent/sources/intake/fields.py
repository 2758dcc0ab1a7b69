"""Reads decoded JSON or YAML leniently: any letter case, numbers for text, null for absent."""

import functools
import re
from typing import Any

from sreagent.contracts.errors import UsageError
from sreagent.contracts.text import one_line

MAX_LABELS = 500

NOTE_NAMES = ("summary", "description", "message", "runbook_url")
# Label names are case-sensitive, so only those that a triage reads are folded.
LABEL_NAMES = (
    *(
        "alertname",
        "severity",
        "cluster",
        "namespace",
        "pod",
        "container",
        "service",
        "app",
        "node",
        "instance",
    ),
    *("job", "job_name", "deployment", "statefulset", "daemonset", "cronjob", "persistentvolumeclaim"),
    *("horizontalpodautoscaler", "poddisruptionbudget", "exported_namespace"),
)


def fold(name: object) -> str:
    """`startsAt`, `starts_at` and `Starts At` are one name."""
    text = str(name)
    return (_folded_before if len(text) < 100 else _folded)(text)


def _folded(name: str) -> str:
    return re.sub(r"[\s_-]", "", name).lower()


# Each alert of a webhook is asked for the same hundred names.
_folded_before = functools.lru_cache(maxsize=1024)(_folded)


_KNOWN = {fold(name): name for name in (*LABEL_NAMES, *NOTE_NAMES)}


def known_name(name: str) -> str | None:
    return _KNOWN.get(fold(name))


def as_text(value: Any) -> str:
    """Empty for anything but a scalar."""
    if isinstance(value, bool):
        return str(value).lower()
    if not isinstance(value, str | int | float):
        return ""
    # JSON can spell half of a surrogate pair, which nothing downstream could store.
    return str(value).encode(errors="replace").decode().replace("\r\n", "\n").strip()


class Fields:
    """One object's fields. Anything that is no object has none."""

    def __init__(self, data: Any) -> None:
        self.data: dict[Any, Any] = data if isinstance(data, dict) else {}
        self._folded = {fold(name): value for name, value in self.data.items() if value not in (None, "")}

    def __contains__(self, name: str) -> bool:
        return fold(name) in self._folded

    def get(self, *names: str) -> Any:
        for name in names:
            if (value := self._folded.get(fold(name))) is not None:
                return value
        return None

    def text(self, *names: str) -> str:
        for name in names:
            if (value := self._folded.get(fold(name))) is not None and (text := as_text(value)):
                return text
        return ""

    def inner(self, *names: str) -> "Fields":
        return Fields(self.get(*names))

    def texts(self, name: str) -> dict[str, str]:
        """A map of labels or annotations. As in Prometheus, an empty value is no label."""
        value = self.get(name) or {}
        if not isinstance(value, dict):
            raise UsageError(f"{name} must be a map of names to values")
        if len(value) > MAX_LABELS:
            raise UsageError(f"more than {MAX_LABELS} {name}")
        for key, item in value.items():
            if item and isinstance(item, dict | list) and name == "labels":
                raise UsageError(f"the label {one_line(as_text(key), 60)!r} must have one value")
        texts = ((as_text(key), as_text(item)) for key, item in value.items())
        return {known_name(key) or key: item for key, item in texts if key and item}
