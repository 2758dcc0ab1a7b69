"""A triage also reads nodes and kube-system. Who may not look there learns only the cause and its object."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace

from sreagent.contracts.conclusion import Candidate, Verdict
from sreagent.contracts.evidence import Evidence, EvidenceKind
from sreagent.contracts.finding import Finding
from sreagent.contracts.incident import HANDOVER, PEOPLES_EVENTS, Incident
from sreagent.contracts.reading import Completeness
from sreagent.contracts.recovery import CriterionResult, Recovery, RecoveryCriterion
from sreagent.server.jobs import Findings

BEYOND = "the details lie outside your namespaces"

# Whether the person may look into a namespace or, given none, everywhere.
Sees = Callable[[str], bool]


def hidden_ids(evidence: Sequence[Evidence], sees: Sees) -> set[str]:
    places = {
        item.id: item.query.get("namespace") or "" for item in evidence if item.kind is EvidenceKind.READING
    }
    closed = {name for name, namespace in places.items() if not sees(namespace)}

    def is_foreign(item: Evidence) -> bool:
        # Most checks consult a cluster-wide list and speak only of their subject. A model may quote it.
        behind = (name for name in item.based_on if item.finding is None or places.get(name))
        return not (closed.isdisjoint(behind) and all(sees(subject.namespace) for subject in item.subjects))

    return closed | {item.id for item in evidence if item.id not in places and is_foreign(item)}


def filter_incident(incident: Incident, hidden: Collection[str]) -> Incident:
    if incident.conclusion is None:
        return incident

    def rests_on_them(ids: Iterable[str]) -> bool:
        return any(name in hidden for name in ids)

    def told(candidate: Candidate) -> Candidate:
        if not rests_on_them((*candidate.evidence, *candidate.contradicting)):
            return candidate
        return replace(candidate, summary=f"{candidate.cause} on {candidate.subject}; {BEYOND}.")

    judgement = incident.conclusion.judgement
    candidates, headline = tuple(map(told, judgement.candidates)), judgement.headline
    if candidates[:1] != judgement.candidates[:1]:
        headline, incident = candidates[0].summary, replace(incident, drafts=())
    elif (
        not candidates and judgement.verdict is not Verdict.NO_FAULT and rests_on_them(judgement.observations)
    ):
        headline = f"Something is wrong, and {BEYOND}."
    judgement = replace(judgement, headline=headline, candidates=candidates)
    assert incident.conclusion
    return replace(incident, conclusion=replace(incident.conclusion, judgement=judgement))


def filter_findings(findings: Findings, sees: Sees) -> Findings:
    """Every id stays, so that the rest is still cited rightly."""
    hidden = hidden_ids(findings.evidence, sees)
    if not hidden or findings.incident is None:
        return findings
    evidence = tuple(_outline(item, sees) if item.id in hidden else item for item in findings.evidence)
    checks = (
        replace(
            result,
            findings=tuple(item.finding for item in evidence if item.finding and item.origin == result.check),
        )
        for result in findings.checks
    )
    recovery = findings.incident.recovery
    return replace(
        findings,
        incident=replace(
            filter_incident(findings.incident, hidden),
            recovery=recovery and _filter_recovery(recovery, hidden, sees),
        ),
        evidence=evidence,
        payloads={name: payload for name, payload in findings.payloads.items() if name not in hidden},
        checks=tuple(checks),
        # The others quote findings.
        events=tuple(event for event in findings.events if event.kind in (HANDOVER, *PEOPLES_EVENTS)),
    )


def _filter_recovery(recovery: Recovery, hidden: Collection[str], sees: Sees) -> Recovery:
    def told(result: CriterionResult) -> CriterionResult:
        criterion = result.criterion
        if criterion.evidence not in hidden and (not criterion.subject or sees(criterion.subject.namespace)):
            return result
        text = f"A criterion about {criterion.subject}"
        outline = RecoveryCriterion(criterion.kind, text, before=criterion.before and BEYOND)
        return replace(result, criterion=outline, now=BEYOND)

    changes = tuple(change for change in recovery.changes if sees(change.subject.namespace))
    return replace(recovery, results=tuple(map(told, recovery.results)), changes=changes)


def _outline(item: Evidence, sees: Sees) -> Evidence:
    item = replace(item, objects=())
    if item.kind is EvidenceKind.READING:
        query = {name: value for name, value in item.query.items() if name in ("kind", "namespace")}
        return replace(
            item, summary=item.origin, query=query, completeness=Completeness.DENIED, reason=BEYOND
        )
    found = item.finding
    if found is None:
        return replace(item, summary=f"From {item.origin}; {BEYOND}.", query={})
    claim = f"{found.stance} {found.cause}".strip()
    summary = f"A finding about {found.subject} ({claim}); {BEYOND}."
    explains = tuple(subject for subject in found.explains if sees(subject.namespace))
    outline = Finding(found.subject, found.stance, summary, found.cause, found.strength, explains=explains)
    return replace(item, summary=summary, finding=outline)
