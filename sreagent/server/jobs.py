"""What goes to a worker and what comes back. Both hold only what was redacted on its way into a store."""

import zlib
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import msgspec

from sreagent.contracts.evidence import Evidence, EvidenceKind
from sreagent.contracts.finding import CheckResult
from sreagent.contracts.incident import Event, Incident
from sreagent.contracts.pack import NamespaceGrant, PackRun, Release
from sreagent.contracts.patrol import PatrolReport
from sreagent.contracts.session import Cell
from sreagent.paths import write_private
from sreagent.store.revocations import Revocation
from sreagent.workspace import Workspace

LEFT_BEHIND = "its data was too large to leave the worker"


@dataclass(frozen=True)
class JobPack:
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
    packs: tuple[JobPack, ...] = ()
    grants: tuple[NamespaceGrant, ...] = ()
    # For the reader of the result.
    notices: tuple[str, ...] = ()
    # Of what the server has masked in this incident, so that the worker masks it too.
    fingerprints: bytes = b""
    fingerprint_key: bytes = b""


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
    fingerprints: bytes = b""
    # The worker's policy expired on the way, so the triage is worth repeating.
    degraded: bool = False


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


def collect_findings(workspace: Workspace, incident: Incident, readings: Iterable[str]) -> Findings:
    """With the data of the named readings only."""
    locker = workspace.locker(incident.id)
    plan = workspace.incidents.folder(incident.id) / "plan.md"
    return Findings(
        incident=incident,
        evidence=(*locker.all(EvidenceKind.READING), *locker.all(EvidenceKind.DERIVED)),
        payloads={name: payload for name in dict.fromkeys(readings) if (payload := locker.payload(name))},
        checks=tuple(locker.checks().values()),
        events=tuple(workspace.incidents.events(incident.id)),
        plan=plan.read_text("utf-8", "replace") if plan.exists() else "",
    )


def store_findings(workspace: Workspace, incident_id: str, findings: Findings) -> None:
    """Replaces the evidence and adds to the history. Evidence comes in order, and so keeps its ids."""
    locker = workspace.locker(incident_id)
    locker.clear()
    for evidence in findings.evidence:
        locker.add(evidence, findings.payloads.get(evidence.id, b""))
    for result in findings.checks:
        locker.add_check(result, [])
    for event in findings.events:
        workspace.incidents.add_event(incident_id, event)
    write_private(workspace.incidents.folder(incident_id) / "plan.md", findings.plan)
