"""Holds a conclusion to its evidence, whichever host made it."""

import re
from collections.abc import Callable, Iterator

from sreagent.contracts.conclusion import Candidate, Judgement, Verdict
from sreagent.contracts.evidence import Evidence
from sreagent.contracts.finding import Stance

Lookup = Callable[[str], Evidence | None]
EVIDENCE_ID = re.compile(r"\bev-\d+\b")
CERTAINTY = re.compile(
    r"\b(confirmed|definitely|certainly|root cause (?:is|was)|proven|100 ?% (?:sure|certain|confident))",
    re.IGNORECASE,
)

# A name that cannot be resolved is a fault.
RECOVERY = re.compile(
    r"(?<!not )(?<!not be )\b(fixed|resolved|recovered|mitigated|rolled back|back to normal)\b", re.IGNORECASE
)

ALL_CLEAR = re.compile(r"\b(no fault|false alarm|all clear|no impact|safe to ignore)\b", re.IGNORECASE)


def citation_faults(judgement: Judgement, lookup: Lookup) -> list[str]:
    faults = [fault for candidate in judgement.candidates for fault in _candidate_faults(candidate, lookup)]
    faults += [f"{cited} does not exist" for cited in judgement.observations if lookup(cited) is None]
    if judgement.verdict is Verdict.NO_FAULT and not any(
        _has_stance(lookup(cited), Stance.HEALTHY) for cited in judgement.observations
    ):
        faults.append("a no-fault verdict needs a finding that shows health; no data is not health")
    if judgement.verdict is Verdict.FAULT and not (judgement.candidates or judgement.observations):
        faults.append("a fault verdict needs a candidate or a verified symptom")
    return faults


def unknown_ids(text: str, lookup: Lookup) -> list[str]:
    return [cited for cited in dict.fromkeys(EVIDENCE_ID.findall(text)) if lookup(cited) is None]


def _candidate_faults(candidate: Candidate, lookup: Lookup) -> Iterator[str]:
    for cited in (*candidate.evidence, *candidate.contradicting):
        if lookup(cited) is None:
            yield f"{candidate.cause} cites {cited}, which does not exist"
    support = [found for found in map(lookup, candidate.evidence) if found]
    about_it = [found for found in support if candidate.subject in found.subjects]
    if not about_it:
        others = ", ".join(dict.fromkeys(str(subject) for found in support for subject in found.subjects))
        yield f"{candidate.cause} cites no evidence about {candidate.subject}" + (
            f", only about {others}" if others else ""
        )
    elif all(_has_stance(found, Stance.HEALTHY, Stance.AGAINST) for found in about_it):
        yield f"the evidence that {candidate.cause} cites about {candidate.subject} speaks against it"


def _has_stance(evidence: Evidence | None, *stances: Stance) -> bool:
    return bool(evidence and evidence.finding and evidence.finding.stance in stances)


def overclaim(sentence: str) -> str:
    """Why a host's own sentence about a cause could not stand in the reply; empty if it can."""
    said = CERTAINTY.search(sentence) or RECOVERY.search(sentence) or ALL_CLEAR.search(sentence)
    return f"a summary may not say {said[0]!r}, which claims more than a triage shows" if said else ""
