"""From findings to a judgement: causes above their symptoms, and only those with a path to the alert."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta

from sreagent.analysis.ranking.claims import LEVELS, Cited, Claim, cite, group, weaker
from sreagent.analysis.ranking.health import (
    STATE_CHECK,
    goes_on,
    has_passed,
    health_after,
    is_fading,
    is_faint,
    is_history,
    partly_healthy,
    recovery_of,
    signs_of_health,
    subsided,
)
from sreagent.analysis.ranking.relations import Relations
from sreagent.analysis.view import View, minutes
from sreagent.contracts.cause import Depth
from sreagent.contracts.conclusion import Candidate, Confidence, Judgement, Role, Status, Verdict
from sreagent.contracts.evidence import Evidence
from sreagent.contracts.finding import Stance
from sreagent.contracts.record import record

CITED_SYMPTOMS = 3


@record
class _Ranked:
    """A claim, and how it stands to the alert and to the other claims."""

    claim: Claim
    tied: bool
    # On the very object that the alert names.
    named: bool
    # There long before the alert, so less likely to be what set it off.
    chronic: bool
    follows_from: list[Claim]
    explained: int
    # It describes a time that is over, by the alert's own measure.
    ended: bool
    # It has passed, while another fault on the path goes on.
    overtaken: bool

    @property
    def order(self) -> tuple[object, ...]:
        claim = self.claim
        return (
            not self.tied,
            self.ended,
            bool(self.follows_from),
            claim.confidence is Confidence.LOW,
            self.overtaken,
            self.chronic,
            claim.record.depth is Depth.SYMPTOM,
            not (self.named and claim.record.depth.rank <= Depth.STRAIN.rank),
            LEVELS.index(claim.confidence),
            claim.record.depth.rank,
            not self.named,
            -self.explained,
            -len(claim.symptoms),
            -len(claim.support),
            claim.since.timestamp() if claim.since else float("inf"),
            claim.subject,
            claim.cause,
        )


def judge(view: View, evidence: Sequence[Evidence]) -> Judgement:
    cited = cite(evidence, view.now - minutes(view, "evidence_stale_minutes"))
    past = subsided(view, cited)
    cited = [item for item in cited if item not in past]
    relations = Relations(view, cited)
    symptoms = [
        item
        for item in cited
        if item.finding.stance is Stance.SYMPTOM
        and relations.ties(item.finding.subject, item.finding.explains)
    ]
    symptoms.sort(key=lambda item: item.finding.subject not in relations.focus)
    healthy = [] if symptoms else signs_of_health(view, cited) or health_after(view, past, cited)
    # What merely came before the alert is no lead once the alert itself is refuted.
    claims = [claim for claim in group(cited, view) if not (healthy and claim.is_coincidence)]
    recovery = recovery_of(cited)
    ranking = sorted(_rank(view, relations, claims, bool(recovery)), key=lambda entry: entry.order)
    if recovery and (over := _over(recovery, ranking, symptoms)):
        return over
    # That a workload logs errors adds nothing to the cause that those errors follow from.
    candidates = tuple(
        _candidate(entry, ranking, relations)
        for entry in ranking
        if entry is ranking[0] or not (entry.follows_from and entry.claim.cause == "application-errors")
        if entry.tied or not is_faint(entry.claim)
    )
    if ranking and ranking[0].tied and has_passed(ranking[0].claim, samples=1) and is_fading(view, cited):
        return _fading(candidates, symptoms)
    if ranking and ranking[0].tied:
        return _diagnosis(ranking[0].claim, candidates, symptoms)
    if symptoms:
        headline = f"No cause found. Symptom: {symptoms[0].finding.summary}"
        return Judgement(Verdict.UNKNOWN, Status.INSUFFICIENT_EVIDENCE, headline, candidates, _ids(symptoms))
    if healthy:
        headline = f"No fault was found: {healthy[0].finding.summary}"
        return Judgement(Verdict.NO_FAULT, Status.HYPOTHESIS, headline, candidates, _ids(healthy))
    headline = "Found no cause, and no proof that nothing is wrong."
    heartbeats = [item.finding.summary for item in cited if item.origin == "heartbeat"]
    if heartbeats and len(view.page.alerts) == 1:
        headline = heartbeats[0]
    elif view.target.swept:
        headline = "The alert does not say where to look, and no finding is related to it. Pass -n NAMESPACE."
    elif healthy_signs := partly_healthy(view.target, cited):
        headline += f" Looks healthy: {healthy_signs[0].finding.summary}"
    return Judgement(Verdict.UNKNOWN, Status.INSUFFICIENT_EVIDENCE, headline, candidates)


def _over(recovery: Cited, ranking: list[_Ranked], symptoms: list[Cited]) -> Judgement | None:
    """None while an object on the path is still broken. The likeliest cause is cited, as history."""
    firm = [entry for entry in ranking if entry.tied and entry.claim.confidence is not Confidence.LOW]
    if any(item.origin == STATE_CHECK for item in symptoms) or not all(entry.ended for entry in firm):
        return None
    headline = f"No fault was found: It has recovered. {recovery.finding.summary}"
    history = [entry.claim.support[0] for entry in firm[:1]]
    return Judgement(Verdict.NO_FAULT, Status.HYPOTHESIS, headline, (), _ids([recovery, *history]))


def _fading(candidates: tuple[Candidate, ...], symptoms: list[Cited]) -> Judgement:
    """Neither a fault nor an all-clear: the alert's rate window has yet to catch up, or it will be back."""
    leads = tuple(replace(one, confidence=Confidence.LOW) for one in candidates)
    headline = (
        f"This may be over: the alert's measure is falling, and {leads[0].subject.name} is back at its "
        f"earlier level. Before that: {leads[0].summary}"
    )
    return Judgement(Verdict.UNKNOWN, Status.HYPOTHESIS, headline, leads, _ids(symptoms))


def _rank(view: View, relations: Relations, claims: list[Claim], recovered: bool) -> list[_Ranked]:
    above = relations.causes_of(claims)
    below: dict[Claim, set[Claim]] = {claim: set() for claim in claims}
    for claim, causes in above.items():
        for cause in causes:
            below[cause].add(claim)
    fired = view.page.began or view.now
    long_ago = fired - timedelta(hours=view.thresholds["chronic_fault_hours"])
    tied = {claim for claim in claims if relations.ties(claim.subject, claim.explains)}
    ongoing = any(goes_on(claim) and claim.confidence is not Confidence.LOW for claim in tied)
    ranking = []
    for claim in claims:
        named = bool(relations.focus & {claim.subject, *claim.explains})
        chronic = not named and claim.since is not None and claim.since < long_ago
        on_path = claim in tied or bool(below[claim] & tied)
        ranking.append(
            _Ranked(
                claim,
                on_path,
                named,
                chronic,
                above[claim],
                len(below[claim]),
                recovered and is_history(claim),
                ongoing and has_passed(claim),
            )
        )
    return ranking


def _candidate(entry: _Ranked, ranked: list[_Ranked], relations: Relations) -> Candidate:
    """The confidence is that the claim explains the alert, so a fault with no path to it gets low."""
    claim = entry.claim
    role = _role(entry, ranked[0], relations)
    confidence = claim.confidence
    if not entry.tied:
        confidence = Confidence.LOW
    elif entry.chronic or role is Role.CONSEQUENCE or relations.guessed:
        confidence = weaker(confidence, Confidence.MEDIUM)
    # How the object fails is the best evidence for a cause that only says what changed.
    failures = (
        [
            other.claim.support[0]
            for other in ranked
            if (claim.record.depth is Depth.BROAD or other.claim.cause == "application-errors")
            and other.claim.record.depth is Depth.SYMPTOM
            and other.claim.subject == claim.subject
        ]
        if entry is ranked[0]
        else []
    )
    return Candidate(
        claim.cause,
        claim.subject,
        claim.support[0].finding.summary,
        confidence,
        _ids((*claim.support, *failures, *claim.symptoms[:CITED_SYMPTOMS])),
        _ids(claim.opposition),
        role,
    )


def _role(entry: _Ranked, first: _Ranked, relations: Relations) -> Role:
    claim = entry.claim
    if entry.follows_from and entry is not first:
        return Role.CONSEQUENCE
    if not entry.tied:
        return Role.SEPARATE
    # A firm fault elsewhere is a second fault when the page names both objects, or names none.
    elsewhere = claim.subject != first.claim.subject and claim.confidence is not Confidence.LOW
    both_paged = not relations.focus or {claim.subject, first.claim.subject} <= relations.focus
    return Role.SEPARATE if elsewhere and both_paged else Role.CAUSE


def _diagnosis(first: Claim, candidates: tuple[Candidate, ...], symptoms: list[Cited]) -> Judgement:
    summary = candidates[0].summary
    # A second fault cites its own symptoms; beside the first they would pass for its evidence.
    apart = {item.subject for item in candidates if item.role is Role.SEPARATE} - {
        first.subject,
        *first.explains,
    }
    symptoms = [item for item in symptoms if item.finding.subject not in apart]
    if first.stale:
        verdict, status, headline = Verdict.UNKNOWN, Status.STALE, f"The evidence is out of date: {summary}"
    elif first.contradicted:
        verdict, status = Verdict.UNKNOWN, Status.CONFLICTING_EVIDENCE
        headline = f"The evidence conflicts: {summary} Against that: {first.opposition[0].finding.summary}"
    elif candidates[0].confidence is Confidence.LOW:
        verdict, status, headline = Verdict.UNKNOWN, Status.HYPOTHESIS, f"Only a lead, not a cause: {summary}"
    else:
        verdict, status, headline = Verdict.FAULT, Status.ROOT_CAUSE_CANDIDATE, summary
    return Judgement(verdict, status, headline, candidates, _ids(symptoms))


def _ids(cited: Sequence[Cited]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(item.id for item in cited))
