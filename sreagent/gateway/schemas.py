"""Whether a value fits a JSON Schema.

jsonschema has the last word, but loading and running it is a tenth of a triage. So a value that plainly fits
passes without it, and anything else, such as a keyword that is not listed here, goes on to it.
"""

import re
from collections.abc import Mapping
from typing import Any

from sreagent.contracts.text import one_line

_TYPES = {dict: "object", list: "array", str: "string", int: "integer", bool: "boolean"}


def mismatch(schema: Mapping[str, Any], value: object) -> str:
    """Why the value does not fit the schema; empty if it does."""
    if plainly_fits(schema, value):
        return ""
    from jsonschema import Draft202012Validator
    from jsonschema.exceptions import best_match

    error = best_match(Draft202012Validator(schema).iter_errors(value))
    return one_line(f"{error.json_path}: {error.message}", 300) if error else ""


def plainly_fits(schema: object, value: object) -> bool:
    """False also means "cannot tell"."""
    return isinstance(schema, dict) and all(_holds(schema, keyword, value) for keyword in schema)


def _holds(schema: dict[str, Any], keyword: str, value: Any) -> bool:
    rule, kind = schema[keyword], _TYPES.get(type(value))
    match keyword, kind:
        case "title" | "description" | "$schema", _:
            return True
        case "type", str():
            return bool(rule == kind)
        case "const", "string" | "boolean":
            return type(rule) is type(value) and rule == value
        case "enum", "string":
            return isinstance(rule, list) and value in rule
        case "pattern", "string":
            return bool(re.search(rule, value))
        case ("minLength", "string") | ("minItems", "array"):
            return bool(len(value) >= rule)
        case ("maxLength", "string") | ("maxItems", "array"):
            return bool(len(value) <= rule)
        case "minimum", "integer":
            return bool(value >= rule)
    return _parts_hold(schema, keyword, kind, value)


def _parts_hold(schema: dict[str, Any], keyword: str, kind: str | None, value: Any) -> bool:
    rule = schema[keyword]
    match keyword, kind:
        case "items", "array":
            return all(plainly_fits(rule, item) for item in value)
        case "required", "object":
            return all(name in value for name in rule)
        case "properties", "object":
            return all(plainly_fits(rule[name], item) for name, item in value.items() if name in rule)
        case "additionalProperties", "object":
            named = schema.get("properties", ())
            return all(plainly_fits(rule, item) for name, item in value.items() if name not in named)
        case "if" | "else", _:
            return plainly_fits(schema.get("if"), value)
    return False
