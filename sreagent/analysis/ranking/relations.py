"""What depends on what: the paths along which a fault reaches the alert, or another fault."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import timedelta
from functools import cached_property

from sreagent.analysis.kube.inventory import inventory
from sreagent.analysis.kube.pods import node_of
from sreagent.analysis.logs.errors.feeders import feeders
from sreagent.analysis.network.call_graph import call_graph, in_scope, reachable
from sreagent.analysis.ranking.claims import Cited, Claim
from sreagent.analysis.ranking.health import goes_on, has_passed
from sreagent.analysis.ranking.sweep import likely_subjects
from sreagent.analysis.scope.page_words import is_hinted_at, names_loosely, works_with_the_named
from sreagent.analysis.view import MissingData, View
from sreagent.contracts.alert import NO_ALERT
from sreagent.contracts.cause import Depth
from sreagent.contracts.conclusion import Confidence
from sreagent.contracts.finding import Stance
from sreagent.contracts.target import Scope, Subject

# Logs are read this far back, so a cause that is dated by them may be this much older than it seems.
LONG_BEFORE = timedelta(minutes=20)
AT_ONCE = timedelta(minutes=2)


class Relations:
    def __init__(self, view: View, cited: Sequence[Cited]) -> None:
        self._view = view
        self._target = view.target
        self._callees = dict(call_graph(view))
        for fed, supply in feeders(view).items():
            # An edge back to its own caller would make each the other's cause.
            writers = {one for one in supply if fed not in reachable(call_graph(view), [one])}
            self._callees[fed] = self._callees.get(fed, frozenset()) | writers
        # An alert about a whole namespace singles nothing out.
        self.focus = frozenset(
            subject for subject in self._target.focus if subject.scope is not Scope.NAMESPACE
        )
        self._likely = likely_subjects(view, cited) if self._target.swept else None
        self._hinted: set[Subject] = set()
        wrong = [item.finding for item in cited if item.finding.stance in (Stance.FOR, Stance.SYMPTOM)]
        if names_loosely(view) and not any(self.ties(each.subject, each.explains) for each in wrong):
            unhealthy = {each.subject for each in wrong}
            hinted = {one for one in unhealthy if is_hinted_at(view, one.name)}
            self._hinted = hinted or {one for one in unhealthy if works_with_the_named(view, one)}

    def ties(self, subject: Subject, explains: Iterable[Subject] = ()) -> bool:
        """Whether a problem with the subject has a path to what the alert is about."""
        affected = set(explains)
        if any(self._matters(other) for other in (subject, *affected)):
            return True
        if affected or subject.scope is Scope.WORKLOAD:
            return False
        if subject.scope is Scope.NAMESPACE:
            return any(other.namespace == subject.name for other in self.focus or self._likely or ())
        return any(self._matters(resident) for resident in self._residents.get(subject, ()))

    @property
    def guessed(self) -> bool:
        """The alert names no place, so that even a fault of the kind it describes may be another one."""
        target = self._target
        paged = any(alert.summary != NO_ALERT for alert in self._view.page.alerts)
        return (
            target.guessed
            or bool(self._hinted)
            or (target.swept and paged and (self._likely is not None or len(target.namespaces) > 1))
        )

    def causes_of(self, claims: Sequence[Claim]) -> dict[Claim, list[Claim]]:
        """For each claim, the others that it follows from.

        A guess explains nothing firmer away, nor does a rise that has passed explain what goes on.
        """
        passed = set(filter(has_passed, claims))
        on_subject, explaining = defaultdict(list), defaultdict(list)
        for claim in claims:
            on_subject[claim.subject].append(claim)
            for subject in claim.explains - {claim.subject}:
                explaining[subject].append(claim)
        found: dict[Claim, list[Claim]] = {}
        for claim in claims:
            above = [
                other
                for other in on_subject[claim.subject]
                if other.record.depth.rank < claim.record.depth.rank
            ]
            above += [other for other in explaining[claim.subject] if _can_explain(other, claim)]
            if claim.record.follows_callees:
                for callee in reachable(self._callees, [claim.subject]) - {claim.subject}:
                    upstream = (*on_subject.get(callee, ()), *explaining.get(callee, ()))
                    above += [other for other in upstream if _can_reach_caller(other, claim)]
            found[claim] = [
                other
                for other in above
                if (other.confidence is not Confidence.LOW or claim.confidence is Confidence.LOW)
                and (other not in passed or not goes_on(claim))
            ]
        # Two that each seem to follow from the other, as in a cycle of calls, are equals.
        pairs = {(claim, other) for claim, above in found.items() for other in above}
        return {
            claim: [other for other in above if (other, claim) not in pairs] for claim, above in found.items()
        }

    def _matters(self, subject: Subject) -> bool:
        if subject in self._needed or subject in self._hinted:
            return True
        return (
            not self.focus
            and self._likely is None
            and (not self._target.namespaces or subject.namespace in self._target.namespaces)
        )

    @cached_property
    def _needed(self) -> set[Subject]:
        """What the alert is about, and everything that it calls."""
        if self._likely is not None:
            return reachable(self._callees, self._likely) | self._likely
        local = (caller for caller in self._callees if caller.namespace in self._target.namespaces)
        senders = (one for subject in self.focus for one in feeders(self._view).get(subject, ()))
        return reachable(self._callees, self.focus or local) | self.focus | set(senders)

    @cached_property
    def _residents(self) -> dict[Subject, set[Subject]]:
        residents = defaultdict(set)
        for namespace in in_scope(self._view):
            with suppress(MissingData):
                for workload in inventory(self._view, namespace).workloads:
                    for pod in workload.pods:
                        residents[Subject.node(node_of(pod))].add(workload.subject)
        return residents


def _can_explain(cause: Claim, effect: Claim) -> bool:
    """A dead node accounts for its pods' crashes, and not for a wrong selector on their Service."""
    if effect.record.depth is Depth.PLATFORM:
        return cause.record.depth is Depth.PLATFORM
    if cause.subject.scope is Scope.WORKLOAD and not cause.record.explains_config:
        return _can_hurt_caller(cause, effect)
    return effect.record.depth is not Depth.ROOT or cause.subject.scope is not Scope.NODE or not effect.direct


def _can_hurt_caller(cause: Claim, effect: Claim) -> bool:
    """Another workload's fault gives none a wrong image, nor made a release fail before it began."""
    if effect.record.change and cause.since and effect.since:
        # A caller that complains straight after its own change may just have become impatient.
        hearsay = all(item.finding.facts.get("told_by") == effect.subject.name for item in cause.support)
        at_once = timedelta(0) <= cause.since - effect.since <= AT_ONCE
        if hearsay and at_once and cause.record.depth is Depth.SYMPTOM:
            return False
        return effect.since > cause.since - LONG_BEFORE
    return effect.record.follows_callees or effect.record.depth is Depth.BROAD or not effect.direct


def _can_reach_caller(cause: Claim, effect: Claim) -> bool:
    return cause is not effect and cause.record.depth.rank <= effect.record.depth.rank
