"""Findings grouped by cause and object, with the confidence that their structure earns."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import IntEnum
from functools import cached_property

from sreagent.contracts.conclusion import Confidence
from sreagent.contracts.evidence import Evidence
from sreagent.contracts.finding import Finding, Stance, Strength
from sreagent.contracts.target import Subject


class Depth(IntEnum):
    """How far a cause is from the root. On one object, a deeper one follows from a shallower one."""

    # Something under the workloads has stopped.
    PLATFORM = 0
    # Something is set wrongly or is missing. Any cause that the table leaves out is of this kind.
    ROOT = 1
    # Often the root, but another fault can bring it about.
    STRAIN = 2
    # True as far as it goes; a more exact cause on the same object is the better answer.
    BROAD = 3
    # It says how the object fails, and not why.
    MANNER = 4


_DEPTHS = {
    Depth.PLATFORM: "kubelet-down container-runtime-down kube-proxy-down scheduler-down "
    "controller-manager-down node-not-ready node-pressure",
    Depth.STRAIN: "oom-killed liveness-probe-too-early cpu-saturated",
    Depth.BROAD: "bad-rollout bad-config-change pod-network-delay service-missing claim-missing "
    "claim-unbound autoscaler-maxed autoscaler-failing disruption-budget-blocking custom-resource-failing",
    Depth.MANNER: "container-crashing init-container-failing liveness-probe-failing readiness-probe-failing "
    "job-failed",
}
_DEPTH_OF = {cause: depth for depth, causes in _DEPTHS.items() for cause in causes.split()}

# What a broken callee does to its callers. It does not give them a wrong image or a small memory limit.
CAUGHT_FROM_CALLEES = {
    "container-crashing",
    "init-container-failing",
    "job-failed",
    "liveness-probe-failing",
    "liveness-probe-too-early",
    "pod-network-delay",
    "readiness-probe-failing",
}

CHANGES = ("bad-rollout", "bad-config-change")
LEVELS = (Confidence.HIGH, Confidence.MEDIUM, Confidence.LOW)


def weaker(first: Confidence, second: Confidence) -> Confidence:
    return max(first, second, key=LEVELS.index)


@dataclass(frozen=True)
class Cited:
    id: str
    finding: Finding
    stale: bool


@dataclass(frozen=True, eq=False)
class Claim:
    """That one cause holds for one object."""

    cause: str
    subject: Subject
    # Direct findings first.
    support: tuple[Cited, ...]
    opposition: tuple[Cited, ...]
    # What is visibly wrong with the subject, or with the objects that the claim explains.
    symptoms: tuple[Cited, ...]

    @property
    def depth(self) -> Depth:
        return _DEPTH_OF.get(self.cause, Depth.ROOT)

    @property
    def caught_from_callees(self) -> bool:
        return self.cause in CAUGHT_FROM_CALLEES

    @property
    def is_change(self) -> bool:
        return self.cause in CHANGES

    @property
    def is_coincidence(self) -> bool:
        return self.is_change and not self.direct and not self.symptoms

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
        doubts = (not self.direct) + (not corroborated) + bool(self.opposition) + (self.depth is Depth.MANNER)
        return LEVELS[min(doubts, len(LEVELS) - 1)]


def cite(evidence: Sequence[Evidence], fresh_after: datetime) -> list[Cited]:
    return [Cited(item.id, item.finding, item.observed_at < fresh_after) for item in evidence if item.finding]


def group(cited: Sequence[Cited]) -> list[Claim]:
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
        claims.append(Claim(cause, subject, tuple(support), tuple(opposition), tuple(symptoms)))
    return [claim for claim in claims if claim.direct or not claim.contradicted]


def _any_direct(cited: Sequence[Cited]) -> bool:
    return any(item.finding.strength is Strength.DIRECT for item in cited)
