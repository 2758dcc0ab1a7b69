"""From a model's claims to a judgement. The model picks and quotes; confidence and status are computed."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from sreagent.contracts.cause import Depth
from sreagent.contracts.conclusion import Candidate, Confidence, Judgement, Reasoning, Role, Status, Verdict
from sreagent.contracts.errors import Refused
from sreagent.contracts.finding import Stance, Strength
from sreagent.contracts.target import Subject
from sreagent.contracts.text import one_line
from sreagent.harness.citations import EVIDENCE_ID, citation_faults, overclaim, unknown_ids
from sreagent.harness.hosts.claude.agreement import ModelClaim, is_deeper, is_rival, is_same_fault
from sreagent.harness.hosts.claude.ended import ended, missing_recovery, remaining_problems, why_over
from sreagent.harness.hosts.claude.proof import missing_proof
from sreagent.harness.hosts.claude.quotes import Quote, find_quotes, is_named, kept_as_evidence
from sreagent.harness.hosts.claude.subjects import caller_of_outside, host_in, subject_of
from sreagent.harness.investigation import Investigation

Key = tuple[str, Subject]

ENDED = "ended"


def judgement_of(run: Investigation, parameters: Mapping[str, Any]) -> Judgement:
    """Raises Refused, with the reasons, for a conclusion that its own citations do not carry."""
    if parameters["verdict"] == ENDED:
        return _ended(run, parameters)
    verdict, computed = Verdict(parameters["verdict"]), run.weigh()
    claims = [_claim(run, item) for item in parameters.get("candidates", [])]
    refutation = parameters.get("refutation", {})
    refuting = _quotes(run, refutation)
    if _is_moot(run, refuting, claims, computed):
        refutation, refuting = {}, ()
    if faults := list(_faults(run, parameters, claims, refuting, computed)):
        raise Refused("; ".join(faults))
    if not refuting and _restates(run, claims, computed):
        # The check's name for it brings its confidence, runbook and fix.
        named = replace(claims[0].candidate, cause=computed.candidates[0].cause)
        claims[0] = replace(claims[0], candidate=named)
    if refuting:
        first, *others = computed.candidates
        against = tuple(kept_as_evidence(run, quote, first.subject) for quote in refuting)
        first = replace(first, contradicting=(*first.contradicting, *against))
        computed = replace(computed, candidates=(first, *others))
    judgement = computed
    if claims and verdict is not Verdict.NO_FAULT:
        judgement = _judged(run, _ranked(run, claims, computed), computed)
    if verdict is Verdict.UNKNOWN:
        judgement = _doubted(judgement, computed)
    judgement = replace(judgement, reasoning=_reasoning(parameters))
    if computed.verdict is not Verdict.FAULT:
        return judgement
    theirs = computed.candidates[0]
    if refutation or (judgement.candidates[0].by_model and is_rival(run, claims[0], theirs)):
        return _with_disagreement(judgement, theirs, refutation.get("why", ""))
    return judgement


def _is_moot(
    run: Investigation, refuting: Sequence[Quote], claims: list[ModelClaim], computed: Judgement
) -> bool:
    """It is against what the checks do not put first, or against a symptom that a proven claim explains."""
    if not (claims and claims[0].quotes):
        return False
    return all(
        _key(theirs) == _key(claims[0].candidate)
        or not any(one.is_about(theirs.subject) for one in refuting)
        or (run.view.cause(theirs.cause).depth is Depth.SYMPTOM and is_deeper(run, claims[0], theirs))
        for theirs in computed.candidates[:1]
    )


def _restates(run: Investigation, claims: list[ModelClaim], computed: Judgement) -> bool:
    """Its first cause is the checks' first, which it does not list as another."""
    listed = [_key(claim.candidate) for claim in claims]
    return any(
        _key(theirs) not in listed and is_same_fault(run, claim, theirs)
        for claim, theirs in zip(claims[:1], computed.candidates, strict=False)
    )


def _ended(run: Investigation, parameters: Mapping[str, Any]) -> Judgement:
    """What it was stays the model's word, and is no diagnosis."""
    if invented := unknown_ids(str(parameters), run.evidence.get):
        raise Refused(f"there is no evidence {', '.join(invented)}")
    computed, items = run.weigh(), parameters.get("candidates", [])[:1]
    reasoning = _reasoning(parameters, *(item["summary"] for item in items))
    if computed.verdict is Verdict.NO_FAULT:
        return replace(computed, reasoning=reasoning)
    if run.disclosure.restricted:
        # Each reason to send it back would tell what a restricted log holds.
        raise Refused("with a restricted application only the checks can show that it has ended")
    if left := list(dict.fromkeys(remaining_problems(run, computed))):
        raise Refused(
            f"no quote can show that it has ended, as {'; '.join(left[:3])}. If it goes on, conclude fault; "
            "if not, unknown, with your reasons and a refutation of any cause of the checks"
        )
    if not items:
        raise Refused("`ended` needs a candidate that says what it was")
    claim, after = _claim(run, items[0]), _quotes(run, {"quotes": parameters.get("recovery", [])})
    subject = claim.candidate.subject
    if lacks := list(dict.fromkeys(missing_recovery(run, subject, claim.quotes, after))):
        raise Refused("; ".join(lacks))
    return replace(ended(run, subject, claim.quotes, after), reasoning=reasoning)


def _reasoning(parameters: Mapping[str, Any], *opening: str) -> Reasoning | None:
    reasoning = Reasoning(
        one_line(" ".join([*opening, parameters.get("explanation", "")]), 2100),
        one_line(parameters.get("against", ""), 600),
        tuple(one_line(step, 400) for step in parameters.get("next_steps", [])),
    )
    return reasoning if reasoning != Reasoning() else None


def _quotes(run: Investigation, item: Mapping[str, Any]) -> tuple[Quote, ...]:
    """Tells of every bad quote at once, as a conclusion is sent back only a few times."""
    found, faults = [], []
    for given in item.get("quotes", []):
        try:
            found += find_quotes(run, given["evidence"], given["text"])
        except Refused as fault:
            faults.append(str(fault))
    if faults:
        raise Refused("; ".join(dict.fromkeys(faults)))
    return tuple({quote.line: quote for quote in found}.values())


def _claim(run: Investigation, item: Mapping[str, Any]) -> ModelClaim:
    cited, quotes = tuple(dict.fromkeys(item.get("evidence", []))), _quotes(run, item)
    subject = subject_of(run, item["object"], [*cited, *(quote.source.id for quote in quotes)])
    outside = host_in(item.get("outside", ""))
    if caller := caller_of_outside(run, item["object"], outside, quotes[0].subjects if quotes else ()):
        subject, outside = caller, host_in(item["object"])
    cause, summary = _cause(run, item["cause"], subject), one_line(item["summary"], 400)
    candidate = Candidate(cause, subject, summary, Confidence.LOW, cited, by_model=True, outside=outside)
    return ModelClaim(candidate, quotes)


def _cause(run: Investigation, words: str, subject: Subject) -> str:
    """Its own words become an id, since a cause also names files and is typed in commands."""
    cause = "-".join(re.findall("[a-z0-9]+", words.lower())) or "unnamed-cause"
    if not EVIDENCE_ID.search(cause):
        return cause
    found = run.evidence[cause].finding if cause in run.evidence else None
    if found and found.stance is Stance.FOR and found.subject == subject:
        return found.cause
    raise Refused(
        "`cause` is a name of two to four words, such as `expired certificate`, with no evidence id"
    )


def _faults(
    run: Investigation,
    parameters: Mapping[str, Any],
    claims: list[ModelClaim],
    refuting: Sequence[Quote],
    computed: Judgement,
) -> Iterator[str]:
    verdict, backed = Verdict(parameters["verdict"]), set(map(_key, computed.candidates))
    for claim in claims:
        yield from _claim_faults(run, claim, _key(claim.candidate) in backed)
    if invented := unknown_ids(str(parameters), run.evidence.get):
        yield f"there is no evidence {', '.join(invented)}"
    if verdict is Verdict.FAULT and not claims:
        yield "a fault needs a candidate; without one the verdict is unknown"
    if verdict is Verdict.NO_FAULT and computed.verdict is not Verdict.NO_FAULT:
        said = run.disclosure.words(computed.headline)
        yield (
            f"no_fault needs checks that show health, and they say: {said} "
            "If it has passed, conclude ended; if not, unknown, and say why in the explanation"
        )
    healthy = verdict is Verdict.FAULT and computed.verdict is Verdict.NO_FAULT
    if healthy and claims and (over := why_over(run, claims[0].quotes)):
        yield f"{over}. Quote a later line if it goes on; if not, conclude ended"
    theirs = next(iter(computed.candidates), None)
    if refuting:
        if theirs is None or not any(quote.is_about(theirs.subject) for quote in refuting):
            yield (
                f"the checks now blame {theirs.cause} on {theirs.subject}; a refutation must quote it"
                if theirs
                else "the checks name no cause, so there is nothing to refute"
            )
    elif theirs and theirs.confidence is Confidence.HIGH and _displaces(run, claims, computed):
        yield f"the checks are sure of {theirs.cause} on {theirs.subject}; put that name first, or refute it"


def _claim_faults(run: Investigation, claim: ModelClaim, backed: bool) -> Iterator[str]:
    candidate = claim.candidate
    if not claim.quotes:
        alone = Judgement(Verdict.UNKNOWN, Status.HYPOTHESIS, "", (candidate,))
        yield from citation_faults(alone, run.evidence.get)
    elif lack := missing_proof(run, candidate, claim.quotes):
        yield f"{candidate.cause}: {lack}. Add such a quote, or give only `evidence` to state it as a guess"
    elif not any(candidate.subject in found.subjects for found in run.evidence.values()):
        yield f"nothing that was read shows that {candidate.subject} exists; read it, or use `outside`"
    if candidate.outside and not is_named(run, candidate.outside, claim.quotes, candidate.subject):
        yield f"no quoted line names {candidate.outside}, nor does anything else read of {candidate.subject}"
    # Without quotes, a check's own sentence is the one that is shown.
    if claim.quotes or not backed:
        yield from filter(None, [overclaim(candidate.summary)])


def _ranked(run: Investigation, claims: list[ModelClaim], computed: Judgement) -> list[Candidate]:
    """The model's order, then all that it left out of the checks' candidates."""
    backed = {_key(candidate): candidate for candidate in computed.candidates}
    ranked: dict[Key, Candidate] = {}
    for claim in claims:
        if (key := _key(claim.candidate)) not in ranked:
            ranked[key] = _graded(run, claim, backed.get(key))
    first, *others = [*ranked.values(), *(item for key, item in backed.items() if key not in ranked)]
    if computed.verdict is Verdict.FAULT and not claims[0].quotes:
        # The checks are the floor: only proof displaces a cause that they hold more likely.
        theirs = ranked.get(_key(computed.candidates[0]), computed.candidates[0])
        if first.confidence not in (Confidence.HIGH, theirs.confidence):
            first, others = theirs, [item for item in (first, *others) if item is not theirs]
    follow = [item for item in others if claims[0].quotes and is_deeper(run, claims[0], item)]
    evidence = dict.fromkeys([*first.evidence, *(item.evidence[0] for item in follow)])
    return [
        replace(first, role=Role.CAUSE, evidence=tuple(evidence)),
        *(replace(item, role=Role.CONSEQUENCE) if item in follow else item for item in others),
    ]


def _graded(run: Investigation, claim: ModelClaim, known: Candidate | None) -> Candidate:
    own = claim.candidate
    against = known.contradicting if known else _against(run, own)
    quoted = [kept_as_evidence(run, quote, own.subject) for quote in claim.quotes]
    cited = [one for one in own.evidence if not known or own.subject in run.evidence[one].subjects]
    if quoted:
        # The quotes stand for the long summaries that they were taken from.
        cited = [one for one in cited if run.evidence[one].finding]
    # The screen shows the first three, and the check's finding must be among them.
    found = known.evidence if known else ()
    ids = dict.fromkeys([*quoted[:2], *found[:1], *quoted, *found, *cited])
    evidence = tuple(one for one in ids if one not in against)
    if not quoted:
        return replace(known or own, evidence=evidence, contradicting=against)
    confidence = Confidence.HIGH if known and known.confidence is Confidence.HIGH else Confidence.MEDIUM
    if _measured_against(run, against):
        confidence = Confidence.LOW
    role = (known or own).role
    return replace(own, confidence=confidence, evidence=evidence, contradicting=against, role=role)


def _judged(run: Investigation, candidates: list[Candidate], computed: Judgement) -> Judgement:
    first = candidates[0]
    healthy = computed.verdict is Verdict.NO_FAULT
    verdict, status, headline = Verdict.UNKNOWN, Status.HYPOTHESIS, first.summary
    if against := _measured_against(run, first.contradicting):
        status = Status.CONFLICTING_EVIDENCE
        headline = f"The evidence conflicts: {first.summary} Against that: {against}"
    elif first.confidence is Confidence.LOW:
        opening = "The model's guess, with no quote to back it" if first.by_model else "Only a lead"
        headline = f"{opening}: {first.summary}"
        if healthy:
            status = Status.CONFLICTING_EVIDENCE
            headline += f" Against that: {run.evidence[computed.observations[0]].summary}"
    elif computed.status is Status.STALE and not first.by_model:
        status, headline = Status.STALE, f"The evidence is out of date: {first.summary}"
    else:
        verdict, status = Verdict.FAULT, Status.ROOT_CAUSE_CANDIDATE
    return Judgement(verdict, status, headline, tuple(candidates), () if healthy else computed.observations)


def _doubted(judgement: Judgement, computed: Judgement) -> Judgement:
    """A model's own word cannot raise its claim, but its doubt counts."""
    if judgement.verdict is Verdict.NO_FAULT:
        headline = "The checks found nothing wrong, but the model is not convinced. Please check it yourself."
        return replace(
            judgement, verdict=Verdict.UNKNOWN, status=Status.CONFLICTING_EVIDENCE, headline=headline
        )
    if judgement.verdict is Verdict.FAULT and computed.verdict is not Verdict.FAULT:
        headline = f"The model is not sure that this explains the alert: {judgement.headline}"
        return replace(judgement, verdict=Verdict.UNKNOWN, status=Status.HYPOTHESIS, headline=headline)
    return judgement


def _with_disagreement(judgement: Judgement, theirs: Candidate, refutation: str) -> Judgement:
    first = judgement.candidates[0]
    blamed, objection = f"The checks blame {theirs.cause} on {theirs.subject}", one_line(refutation, 400)
    dispute = f"The model and the checks disagree. {blamed}"
    dispute += f"; the model objects: {objection}" if objection else "."
    stands = _key(first) != _key(theirs) or theirs.confidence is Confidence.HIGH
    headline = f"{judgement.headline} {blamed} instead."
    if _key(first) == _key(theirs):
        headline = f"{blamed}, but the model disagrees."
    return replace(
        judgement,
        verdict=judgement.verdict if stands else Verdict.UNKNOWN,
        status=Status.CONFLICTING_EVIDENCE,
        headline=headline,
        reasoning=replace(judgement.reasoning or Reasoning(), disagreement=dispute, objection=objection),
    )


def _displaces(run: Investigation, claims: list[ModelClaim], computed: Judgement) -> bool:
    theirs = computed.candidates[0]
    return not _restates(run, claims, computed) and any(
        own.quotes and _key(own.candidate) != _key(theirs) and not is_deeper(run, own, theirs)
        for own in claims[:1]
    )


def _against(run: Investigation, claim: Candidate) -> tuple[str, ...]:
    return tuple(
        found.id
        for found in run.findings
        if (finding := found.finding) and finding.stance is Stance.AGAINST
        if (finding.cause, finding.subject) == _key(claim)
    )


def _measured_against(run: Investigation, against: Sequence[str]) -> str:
    findings = (run.evidence[one].finding for one in against)
    return next((one.summary for one in findings if one and one.strength is Strength.DIRECT), "")


def _key(candidate: Candidate) -> Key:
    return candidate.cause, candidate.subject
