"""A JSON log record as a level and one line of text."""

import re
from typing import Any

import msgspec

from sreagent.analysis.logs.reading.levels import LEVELS, SYSLOG, Level

THROWN = re.compile(
    r"(?:Uncaught |Caused by: | ?---> |\*\* \()?(?:[\w.$\\:]*(?:Error|Exception)\b|\w+(?:\.\w+)+: )"
)
BOOKKEEPING = (
    r"@?t(?:s|ime|imestamp)?(?:\.[$\w]+|unixnano)?|asctime|date(?:time)?|instant\.\w+|level|lvl|severity"
    r"|(?:log\.)?logger\w*|thread\w*|pid|v|hostname|caller|endofbatch|@version|level_value|sourcecontext"
    r"|severity_?number|ecs\.version|(?:trace|span|req|request|correlation)(?:[._-]?id)?"
)
_BOOKKEEPING_KEY = re.compile(BOOKKEEPING)
_MESSAGE_KEYS = (
    *("msg", "message", "event", "log", "@m", "@mt", "@message", "body", "text", "textpayload"),
    *("short_message", "fields.message", "body.stringvalue", "messagetemplate"),
)
_LEVEL_KEYS = (
    *("level", "severity", "lvl", "levelname", "loglevel", "log.level", "level_name", "@l", "s", "@level"),
    *("log_level", "severitytext", "severity_text", "nivel", "niveau", "stufe", "livello"),
)
_ERROR_KEY = re.compile(r"err|exc|cause|reason|stack|trace(?:back)?$|thrown|@x")
_REQUEST_KEY = re.compile(r"(?:method|path|ur[il]|status|code|flags)$")
_TIME = re.compile(r"\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-][\d:]+)?")
_PLACEHOLDER = re.compile(r"\{[@$]?(\w+)(?::[^{}]*)?\}")
# OpenTelemetry's severity numbers, four to a level.
_SEVERITIES = ("trace", "debug", "info", "warn", "error", "fatal")


def json_fields(text: str) -> dict[str, str]:
    try:
        return _flattened(msgspec.json.decode(text), "")
    except (msgspec.DecodeError, RecursionError, UnicodeError):
        return {}


def take_level(fields: dict[str, str]) -> Level | None:
    for key in _LEVEL_KEYS:
        if fields.get(key, "").lower() in LEVELS:
            return LEVELS[fields.pop(key).lower()]
    severity = fields.get("severitynumber") or fields.get("severity_number", "")
    if re.fullmatch(r"[1-9]|1\d|2[0-4]", severity):
        return LEVELS[_SEVERITIES[(int(severity) - 1) // 4]]
    if "short_message" in fields and re.fullmatch("[0-7]", fields.get("level", "")):
        return LEVELS[SYSLOG[int(fields["level"])]]
    # Serilog leaves out the level of an ordinary record.
    return Level.INFO if "@t" in fields else None


def as_text(fields: dict[str, str]) -> str:
    """The message, then the error, then the rest. With no message, it is an access log: the request leads."""
    message = next((fields.pop(key) for key in _MESSAGE_KEYS if key in fields), "")
    if "{" in message:
        message = _PLACEHOLDER.sub(lambda hole: fields.get(hole[1].lower(), hole[0]), message)
    kept = [key for key in fields if not _BOOKKEEPING_KEY.fullmatch(key)]
    if not message:
        kept = [key for key in kept if not _TIME.fullmatch(fields[key])]
        kept.sort(key=lambda key: not _REQUEST_KEY.search(key))
    kept.sort(key=lambda key: not _ERROR_KEY.search(key))
    values = ((key, _gist(fields[key])) for key in kept)
    pairs = (f'{key}="{value}"' if " " in value else f"{key}={value}" for key, value in values)
    return " ".join([_gist(message), *pairs]).strip()


def _flattened(record: dict[str, Any], prefix: str) -> dict[str, str]:
    fields: dict[str, str] = {}
    for key, value in record.items():
        if isinstance(value, dict):
            fields |= _flattened(value, f"{prefix}{key.lower()}.")
        elif value not in (None, "", []):
            fields[prefix + key.lower()] = str(value)
    return fields


def _gist(value: str) -> str:
    """Of a stack trace inside a field, the innermost cause and the heading."""
    if "\n" not in value:
        return value
    lines = value.strip().splitlines() or [""]
    thrown = [line for line in lines if THROWN.match(line)]
    heading = [] if lines[0].startswith("Traceback") else lines[:1]
    return " | ".join(dict.fromkeys([*thrown[-1:], *heading])) or lines[-1]
