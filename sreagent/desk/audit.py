"""Searching and verifying the audit log."""

from collections.abc import Iterator
from dataclasses import dataclass

from sreagent.contracts.clock import parse_duration, parse_time, rfc3339, utc_now
from sreagent.harness.workspace import Workspace
from sreagent.store.audit import Record, Verification


@dataclass(frozen=True)
class Query:
    # Each must occur somewhere in a record, in any case.
    words: tuple[str, ...] = ()
    incident: str = ""
    # An event's name, or the part before its dot.
    event: str = ""
    # A time or a duration.
    since: str = ""


def search(workspace: Workspace, query: Query) -> Iterator[Record]:
    start = rfc3339(parse_time(query.since) or utc_now() - parse_duration(query.since)) if query.since else ""
    words = [word.casefold() for word in query.words]
    return (
        record
        for record in workspace.audit.records()
        if record.at >= start
        and query.incident in ("", record.fields.get("incident"))
        and query.event in ("", record.event, record.event.partition(".")[0])
        and all(word in describe(record).casefold() for word in words)
    )


def describe(record: Record) -> str:
    return " ".join([record.event, *(f"{name}={value}" for name, value in record.fields.items())])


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
