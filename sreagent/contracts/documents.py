"""YAML files that people write, read into dataclasses with errors that name the cause."""

import dataclasses
import types
import typing
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import yaml

from sreagent.contracts.errors import UsageError

T = TypeVar("T")

_Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise UsageError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None


def parse_yaml(text: str, origin: object) -> Any:
    try:
        return yaml.load(text, Loader=_Loader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise UsageError(f"{origin}{line}: not valid YAML ({error.problem})") from None
    except (yaml.YAMLError, ValueError) as error:
        raise UsageError(f"{origin}: not valid YAML ({str(error).splitlines()[0]})") from None


def read_yaml(path: Path) -> Any:
    return parse_yaml(read_text(path), path)


def convert(data: Any, into: type[T], origin: object) -> T:
    """Empty fields take their default, and an unknown key is an error with a suggestion."""
    try:
        return msgspec.convert(_tidy(data, into, str(origin), ""), into, strict=False)
    except msgspec.ValidationError as error:
        raise UsageError(f"{origin}: {str(error).replace('$.', '').replace('`', '')}") from None


def suggestion(word: str, known: typing.Iterable[str]) -> str:
    """The tail of an error message about an unknown word."""
    import difflib

    choices = sorted(known)
    close = difflib.get_close_matches(word.lower(), choices, n=1)
    return f"did you mean {close[0]!r}?" if close else f"choose from {', '.join(choices)}"


def _tidy(data: Any, hint: Any, origin: str, path: str) -> Any:
    container, inner = typing.get_origin(hint), typing.get_args(hint)
    if container is types.UnionType:
        return None if data is None else _tidy(data, inner[0], origin, path)
    if dataclasses.is_dataclass(hint) and isinstance(data, dict | None):
        return _tidy_fields(data or {}, typing.get_type_hints(hint), origin, path)
    if container is dict and isinstance(data, dict):
        return {str(key): _tidy(value, inner[1], origin, f"{path}{key}.") for key, value in data.items()}
    if container is tuple and isinstance(data, list | str):
        items = [data] if isinstance(data, str) else data
        return [_tidy(item, inner[0], origin, path) for item in items]
    if isinstance(hint, type) and issubclass(hint, str) and isinstance(data, str | int | float):
        return _tidy_word(str(data), hint, origin, path)
    return data


def _tidy_fields(data: dict[Any, Any], hints: dict[str, Any], origin: str, path: str) -> dict[str, Any]:
    for key in data:
        if key not in hints:
            raise UsageError(f"{origin}: unknown key {path}{key}; {suggestion(str(key), hints)}")
    filled = {key: value for key, value in data.items() if value not in (None, "")}
    return {key: _tidy(value, hints[key], origin, f"{path}{key}.") for key, value in filled.items()}


def _tidy_word(word: str, hint: Any, origin: str, path: str) -> str:
    if hint is str:
        return word
    members: dict[str, str] = {member.lower(): member.value for member in hint}
    if word.strip().lower() not in members:
        raise UsageError(f"{origin}: {path.rstrip('.')} cannot be {word!r}; {suggestion(word, members)}")
    return members[word.strip().lower()]
