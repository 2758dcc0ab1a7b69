"""One incident, as the store keeps it."""

from dataclasses import field, replace
from datetime import datetime
from enum import StrEnum

from sreagent.contracts.alert import Page
from sreagent.contracts.conclusion import Candidate, Conclusion, Usage
from sreagent.contracts.reading import Gap
from sreagent.contracts.record import record
from sreagent.contracts.recovery import Recovery
from sreagent.contracts.session import Environment, HostName, Phase
from sreagent.contracts.target import Subject, Target

# Kinds of event that are read back.
# Why a confirmation led to no operation; the text is empty if it led to one.
HANDOVER = "handover"
LEARNED = "learned"
NOTE = "note"
CLOSING_NOTE = "closing-note"
REPEATED = "repeated"
TAUGHT = "taught"
VERIFIED = "verified"
# What people did. These quote no finding.
PEOPLES_EVENTS = (LEARNED, NOTE, CLOSING_NOTE, REPEATED, TAUGHT, VERIFIED, "closed")


class IncidentState(StrEnum):
    # Also what an interrupted run leaves behind; `resume` continues it.
    INVESTIGATING = "investigating"
    DIAGNOSED = "diagnosed"
    CONFIRMED = "confirmed"
    CLOSED = "closed"


@record
class Confirmation:
    """A person's word on the cause. Only this opens phase C."""

    cause: str
    subject: Subject
    by: str
    at: datetime
    overruled: bool


@record
class Draft:
    """A command for a person to run. The harness never executes one."""

    intent: str
    command: str
    origin: str
    # What the command gate says about it.
    note: str = ""
    # If it proposes a registered workflow: its name, its target and its NAME=VALUE words.
    workflow: tuple[str, ...] = ()


@record
class Incident:
    id: str
    created_at: datetime
    page: Page
    target: Target
    host: HostName
    environment: Environment
    # The folder that was replayed; empty for a live cluster.
    snapshot: str = ""
    state: IncidentState = IncidentState.INVESTIGATING
    phase: Phase = Phase.INVESTIGATE
    # Skill name to why the resolver chose it, in order.
    skills: dict[str, str] = field(default_factory=dict)
    # The version or digest of each thing that was used: product, model, prompts, policy, skills and so on.
    versions: dict[str, str] = field(default_factory=dict)
    # Pack name to the digest of the release that this incident uses, and of the one that runs in shadow.
    packs: dict[str, str] = field(default_factory=dict)
    shadow_packs: dict[str, str] = field(default_factory=dict)
    # What the resolver could not load, or had to leave out.
    left_out: tuple[Gap, ...] = ()
    # Ids of findings that no longer count: their pack was withdrawn, or their check ran again.
    retired: tuple[str, ...] = ()
    conclusion: Conclusion | None = None
    # What the verifier found wrong with the report; empty when it passed.
    report_faults: tuple[str, ...] = ()
    confirmation: Confirmation | None = None
    drafts: tuple[Draft, ...] = ()
    usage: Usage = field(default_factory=Usage)
    # The latest check of its recovery criteria.
    recovery: Recovery | None = None
    # The W3C trace id that each of its audit records has. Empty if it was stored before there were any.
    trace_id: str = ""
    # The namespaces that a catalog has called restricted. They stay so on a worker or laptop that has none.
    restricted: tuple[str, ...] = ()

    @property
    def provenance(self) -> list[str]:
        """Its trace id and versions, as lines for a person."""
        named = {"trace id": self.trace_id, **self.versions}
        return [f"{name}: {value}" for name, value in named.items() if value]

    @property
    def candidates(self) -> tuple[Candidate, ...]:
        return self.conclusion.judgement.candidates if self.conclusion else ()

    @property
    def recovered_at(self) -> datetime | None:
        return self.recovery.since if self.recovery else None

    @property
    def can_resume(self) -> bool:
        """It was interrupted, or some reads failed and nobody has acted on the result yet."""
        gaps = self.conclusion.gaps if self.conclusion and self.state is IncidentState.DIAGNOSED else ()
        return self.state is IncidentState.INVESTIGATING or any(gap.may_pass for gap in gaps)

    def extended_to(self, now: datetime) -> "Incident":
        """With its window ending now. A replay or `--at` keeps its end."""
        window = self.target.window
        if window.closed or self.snapshot:
            return self
        return replace(self, target=replace(self.target, window=replace(window, end=now)))


@record
class Event:
    """One line of an incident's history; also what live progress and `stream-json` show."""

    at: datetime
    # started, phase, check, fork, notice, concluded, confirmed, learned, closed
    kind: str
    text: str
