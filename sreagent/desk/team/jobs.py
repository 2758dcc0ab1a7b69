"""What goes to a worker and what comes back. Both hold only what was redacted on its way into a store."""

import zlib
from dataclasses import dataclass, field, replace

import msgspec

from sreagent.contracts.cell import Cell
from sreagent.contracts.evidence import Evidence
from sreagent.contracts.finding import CheckResult
from sreagent.contracts.incident import Event, Incident
from sreagent.contracts.pack import NamespaceGrant, PackRun, Release
from sreagent.contracts.patrol import PatrolReport
from sreagent.store.revocations import Revocation

LEFT_BEHIND = "its data was too large to leave the worker"


@dataclass(frozen=True)
class Parcel:
    release: Release
    files: dict[str, str]


@dataclass(frozen=True)
class Job:
    # The same job always has the same name, so that a server that restarts finds it again.
    name: str
    cell: Cell
    # Empty leaves the choice to the worker's kubeconfig.
    context: str
    # None asks for a patrol.
    incident: Incident | None = None
    revocations: tuple[Revocation, ...] = ()
    # Set where cells have credentials of their own, and a worker must not stray into another's cluster.
    confined: bool = False
    packs: tuple[Parcel, ...] = ()
    grants: tuple[NamespaceGrant, ...] = ()
    # For the reader of the result.
    notices: tuple[str, ...] = ()


@dataclass(frozen=True)
class Findings:
    # Why there are none.
    error: str = ""
    incident: Incident | None = None
    evidence: tuple[Evidence, ...] = ()
    # By the reading's id, the most telling first.
    payloads: dict[str, bytes] = field(default_factory=dict)
    checks: tuple[CheckResult, ...] = ()
    events: tuple[Event, ...] = ()
    plan: str = ""
    pack_runs: tuple[PackRun, ...] = ()
    patrol: PatrolReport | None = None


def pack(value: Job | Findings) -> bytes:
    return zlib.compress(msgspec.json.encode(value))


def unpack_job(data: bytes) -> Job:
    return msgspec.json.decode(zlib.decompress(data), type=Job)


def unpack_findings(data: bytes) -> Findings:
    return msgspec.json.decode(zlib.decompress(data), type=Findings)


def pack_within(findings: Findings, limit: int) -> bytes:
    """Leaves readings' data behind, the least telling first, until the rest fits."""
    room = sum(map(len, findings.payloads.values()))
    while len(packed := pack(findings)) > limit:
        if not findings.payloads:
            return pack(Findings(error="the findings were too large to leave the worker"))
        room //= 2
        findings = _with_payloads_up_to(findings, room)
    return packed


def _with_payloads_up_to(findings: Findings, room: int) -> Findings:
    kept = {}
    for name, payload in findings.payloads.items():
        if len(payload) < room:
            kept[name] = payload
            room -= len(payload)
    left = findings.payloads.keys() - kept.keys()
    evidence = (
        replace(item, summary=f"{item.summary} ({LEFT_BEHIND})") if item.id in left else item
        for item in findings.evidence
    )
    return replace(findings, evidence=tuple(evidence), payloads=kept)
