"""Findings grouped by cause and object, with the confidence that their structure earns."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from sreagent.analysis.view import View
from sreagent.contracts.cause import Cause, Depth
from sreagent.contracts.conclusion import Confidence
from sreagent.contracts.evidence import Evidence
from sreagent.contracts.finding import Finding, Stance, Strength
from sreagent.contracts.record import record
from sreagent.contracts.target import Subject

LEVELS = (Confidence.HIGH, Confidence.MEDIUM, Confidence.LOW)


def weaker(first: Confidence, second: Confidence) -> Confidence:
    return max(first, second, key=LEVELS.index)


@record
class Cited:
    id: str
    finding: Finding
    stale: bool
    # The check that made it.
    origin: str


@dataclass(frozen=True, eq=False)
class Claim:
    """That one cause holds for one object."""

    cause: str
    record: Cause
    subject: Subject
    # Direct findings first.
    support: tuple[Cited, ...]
    opposition: tuple[Cited, ...]
    # What is visibly wrong with the subject, or with the objects that the claim explains.
    symptoms: tuple[Cited, ...]

    @property
    def is_coincidence(self) -> bool:
        """A change or an isolated error, with nothing to show that it did harm."""
        isolated = all("isolated" in cited.finding.facts for cited in self.support)
        return (self.record.change or isolated) and not self.direct and not self.symptoms

    @cached_property
    def explains(self) -> frozenset[Subject]:
        return frozenset(subject for cited in self.support for subject in cited.finding.explains)

    @property
    def since(self) -> datetime | None:
        return min((cited.finding.since for cited in self.support if cited.finding.since), default=None)

    @property
    def stale(self) -> bool:
        return all(cited.stale for cited in self.support)

    @property
    def direct(self) -> bool:
        return _any_direct(self.support)

    @property
    def contradicted(self) -> bool:
        return _any_direct(self.opposition)

    @cached_property
    def confidence(self) -> Confidence:
        """High takes something computed or measured, and a second observation that agrees with it."""
        if self.stale or self.contradicted:
            return Confidence.LOW
        corroborated = len({cited.finding.summary for cited in self.support}) > 1 or bool(self.symptoms)
        doubts = (
            (not self.direct)
            + (not corroborated)
            + bool(self.opposition)
            + (self.record.depth is Depth.SYMPTOM)
        )
        return LEVELS[min(doubts, len(LEVELS) - 1)]


def cite(evidence: Sequence[Evidence], fresh_after: datetime) -> list[Cited]:
    return [
        Cited(item.id, item.finding, item.observed_at < fresh_after, item.origin)
        for item in evidence
        if item.finding
    ]


def group(cited: Sequence[Cited], view: View) -> list[Claim]:
    """A claim that is only hinted at, and that a direct finding refutes, is dropped."""
    by_key: dict[tuple[Stance, str, Subject], list[Cited]] = defaultdict(list)
    for item in sorted(cited, key=lambda item: (item.stale, item.finding.strength is not Strength.DIRECT)):
        finding = item.finding
        cause = finding.cause if finding.stance in (Stance.FOR, Stance.AGAINST) else ""
        by_key[finding.stance, cause, finding.subject].append(item)
    claims = []
    for (stance, cause, subject), support in by_key.items():
        if stance is not Stance.FOR:
            continue
        touched = dict.fromkeys([subject, *(other for item in support for other in item.finding.explains)])
        symptoms = (item for other in touched for item in by_key.get((Stance.SYMPTOM, "", other), ()))
        opposition = (item for item in by_key.get((Stance.AGAINST, cause, subject), ()) if not item.stale)
        claims.append(
            Claim(cause, view.cause(cause), subject, tuple(support), tuple(opposition), tuple(symptoms))
        )
    return [claim for claim in claims if claim.direct or not claim.contradicted]


def _any_direct(cited: Sequence[Cited]) -> bool:
    return any(item.finding.strength is Strength.DIRECT for item in cited)
