"""The one boundary that secrets do not cross on their way to the model, the store, a report or the audit."""

import re
from typing import Any, TypeVar, cast

T = TypeVar("T")

MASK = "[REDACTED]"
_KEY = r"(?:password|passwd|secret|token|api[_-]?key)"
_VALUE = re.compile(rf"""(?i)({_KEY}["']?(?:=|: ?)["']?|://[^\s:/@]*:(?=[^\s/@]+@)|bearer )[^\s"'@,]+""")
_NAME = re.compile(rf"(?i){_KEY}$")


def redact_text(text: str) -> str:
    return _VALUE.sub(rf"\1{MASK}", text)


def redact_data(value: T) -> T:
    return cast(T, _walk(value))


def _walk(value: Any) -> Any:
    if isinstance(value, str):
        return redact_text(value)
    if isinstance(value, list | tuple):
        return type(value)(_walk(item) for item in value)
    if not isinstance(value, dict):
        return value
    result = {key: _walk(item) for key, item in value.items()}
    for key, item in value.items():
        if isinstance(item, str) and _NAME.search(str(value.get("name") if key == "value" else key)):
            result[key] = MASK
        if value.get("kind") == "Secret" and key in ("data", "stringData") and item:
            result[key] = dict.fromkeys(item, "")
    return result
