"""Searching and verifying the audit log."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from sreagent.contracts.clock import parse_duration, parse_time, rfc3339, utc_now
from sreagent.contracts.errors import UsageError
from sreagent.contracts.ids import full_id, trace_id_in
from sreagent.contracts.text import one_line
from sreagent.policy.identity import system_identity
from sreagent.policy.redaction import redact_text
from sreagent.store.audit import ACKNOWLEDGED, Record, Verification
from sreagent.workspace import Workspace

_DIGEST = re.compile(r"(sha256:)?[0-9a-f]{64}")


@dataclass(frozen=True)
class AuditQuery:
    # Each must occur somewhere in a record, in any case.
    words: tuple[str, ...] = ()
    incident: str = ""
    # An event's name, or the part before its dot.
    event: str = ""
    # A time or a duration.
    since: str = ""
    # A trace id, or a whole traceparent header.
    trace: str = ""


def search(workspace: Workspace, query: AuditQuery) -> Iterator[Record]:
    start = rfc3339(parse_time(query.since) or utc_now() - parse_duration(query.since)) if query.since else ""
    incident = full_id(query.incident, lambda: (one.id for one in workspace.incidents.newest_first()))
    typed = query.trace.strip().lower()
    trace = trace_id_in(typed) or typed
    if trace and not re.fullmatch("[0-9a-f]{32}", trace):
        raise UsageError("--trace takes a trace id of 32 hex digits, or a traceparent header")
    words = [word.casefold() for word in query.words]
    return (
        record
        for record in workspace.audit.records()
        if record.at >= start
        and incident in ("", record.fields.get("incident"))
        and trace in ("", record.fields.get("trace"))
        and query.event in ("", record.event, record.event.partition(".")[0])
        and all(word in _line(record.event, record.fields).casefold() for word in words)
    )


def summary(record: Record) -> str:
    """One line for a person, who has no use for digests, and needs an incident's trace id only once."""
    fields = {name: value for name, value in record.fields.items() if not _DIGEST.fullmatch(str(value))}
    if record.event != "incident.opened":
        fields.pop("trace", None)
    return one_line(_line(record.event, fields), 2000)


def _line(event: str, fields: dict[str, str | int]) -> str:
    return " ".join([event, *(f"{name}={value}" for name, value in fields.items() if value != "")])


def verify(workspace: Workspace, expected_hash: str = "") -> Verification:
    """A hash that was noted elsewhere exposes even a log that was rewritten together with its head."""
    result = workspace.audit.verify()
    if result.faults or not expected_hash:
        return result
    if any(expected_hash in (record.hash, record.prev) for record in workspace.audit.records()):
        return result
    return result._replace(
        faults=(f"no record has the hash {expected_hash}: it was rewritten, or has expired",)
    )


def acknowledge(workspace: Workspace, reason: str) -> tuple[str, ...]:
    """Returns the workers' faults that no longer count. One in the log's own chain always does."""
    if not reason.strip():
        raise UsageError("--reason must say what happened to the worker's log")
    before = workspace.audit.verify()
    if not before.worker_faults:
        raise UsageError("no worker's log has a fault to acknowledge")
    said = one_line(redact_text(reason), 200)
    workspace.audit.append(ACKNOWLEDGED, by=system_identity(), reason=said, first=before.worker_faults[0])
    # Read again, since a worker may have brought another meanwhile.
    return workspace.audit.verify().acknowledged[len(before.acknowledged) :]
