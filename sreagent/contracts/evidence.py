"""What is kept of every read and every finding, so that a claim can be followed to its data."""

from dataclasses import field
from datetime import datetime
from enum import StrEnum
from typing import Any

from sreagent.contracts.finding import Finding
from sreagent.contracts.reading import Completeness
from sreagent.contracts.record import record
from sreagent.contracts.session import Phase
from sreagent.contracts.target import Subject

# The origin of a line that a model quoted and code found in other evidence.
QUOTE = "quote"


class EvidenceKind(StrEnum):
    """The value is the prefix of the id."""

    # What a source returned, redacted. Its payload stays in the store.
    READING = "rd"
    # What a check or a fork made of readings. Conclusions cite these.
    DERIVED = "ev"


@record
class ObjectVersion:
    """A Kubernetes object as it was read."""

    # A lower-case plural.
    resource: str
    namespace: str
    name: str
    uid: str
    resource_version: str

    def __str__(self) -> str:
        place = "/".join(filter(None, [self.namespace, self.name]))
        return f"{self.resource} {place} uid={self.uid} resourceVersion={self.resource_version}"


@record
class Evidence:
    kind: EvidenceKind
    # The action, check or fork that produced it.
    origin: str
    summary: str
    phase: Phase
    observed_at: datetime
    collected_at: datetime
    id: str = ""
    run_id: str = ""
    query: dict[str, Any] = field(default_factory=dict)
    subjects: tuple[Subject, ...] = ()
    completeness: Completeness = Completeness.COMPLETE
    reason: str = ""
    sensitivity: str = "normal"
    # SHA-256 of the payload, which also stands in the audit log.
    digest: str = ""
    based_on: tuple[str, ...] = ()
    finding: Finding | None = None
    objects: tuple[ObjectVersion, ...] = ()
