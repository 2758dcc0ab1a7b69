"""The JSON object that pipelines read. Its names are a promise: add to them, never change them."""

from typing import Any

import msgspec

from sreagent.contracts.conclusion import Candidate, Verdict
from sreagent.contracts.evidence import Evidence
from sreagent.contracts.incident import Incident
from sreagent.contracts.operation import Operation
from sreagent.contracts.recovery import Recovery
from sreagent.harness.gaps import condense
from sreagent.report.view import IncidentView, finding_of

NO_VERDICT = 3


def exit_status(view: IncidentView) -> int:
    return NO_VERDICT if view.judgement.verdict is Verdict.UNKNOWN else 0


def result_of(view: IncidentView) -> dict[str, Any]:
    incident, conclusion = view.incident, view.conclusion
    result: dict[str, Any] = msgspec.to_builtins(
        {
            "incident": incident.id,
            "trace_id": incident.trace_id,
            "state": incident.state,
            "host": incident.host,
            "phase": incident.phase,
            "outcome": conclusion.outcome,
            "verdict": view.judgement.verdict,
            "status": view.judgement.status,
            "headline": view.judgement.headline,
            "scope": incident.target,
            "skills": incident.skills,
            "versions": incident.versions,
            "candidates": [_candidate(candidate) for candidate in view.judgement.candidates],
            "evidence": [_evidence(found) for found in view.all_cited],
            "reasoning": view.judgement.reasoning,
            "ruled_out": conclusion.ruled_out,
            "open_hypotheses": conclusion.open_hypotheses,
            "gaps": [str(gap) for gap in condense(conclusion.gaps, names=30)],
            "notices": conclusion.notices,
            "runbooks": view.runbooks,
            "drafts": incident.drafts,
            "operations": [operation_of(operation) for operation in view.operations],
            "no_operation": view.no_operation,
            "recovery": incident.recovery and recovery_of(incident.recovery),
            "report": str(view.report),
            "report_faults": incident.report_faults,
            "next": view.next_command,
            "usage": incident.usage,
        }
    )
    return result


def operation_of(operation: Operation) -> dict[str, Any]:
    """The whole record, with what a script needs most at the top."""
    record: dict[str, Any] = msgspec.to_builtins(operation)
    return {
        "id": operation.id,
        "state": operation.state.value,
        "status": operation.status,
        "intent": operation.review.intent,
        "digest": operation.review.digest,
        "objections": list(operation.objections),
        "next": operation.next_command,
    } | record


def recovery_of(recovery: Recovery) -> dict[str, Any]:
    criteria = [
        {
            "kind": one.criterion.kind,
            "text": one.criterion.text,
            "holds": one.holds,
            "before": one.criterion.before,
            "now": one.now,
        }
        for one in recovery.results
    ]
    return {
        "state": recovery.state,
        "headline": recovery.headline,
        "checked_at": recovery.at,
        "recovered_at": recovery.since,
        "criteria": criteria,
        "changes": [{"at": one.at, "text": one.text, "diff": one.diff} for one in recovery.changes],
    }


def listing_of(incident: Incident) -> dict[str, Any]:
    judgement = incident.conclusion.judgement if incident.conclusion else None
    return {
        "id": incident.id,
        "state": incident.state,
        "phase": incident.phase,
        "created_at": incident.created_at,
        "context": incident.target.context,
        "alert": incident.page.title,
        "verdict": judgement.verdict if judgement else None,
        "headline": judgement.headline if judgement else "",
        "finding": finding_of(incident),
        "snapshot": bool(incident.snapshot),
        "recovered_at": incident.recovered_at,
    }


def _candidate(candidate: Candidate) -> dict[str, Any]:
    return {
        "cause": candidate.cause,
        "object": {"scope": candidate.subject.scope, "name": candidate.subject.name},
        "namespace": candidate.subject.namespace,
        "summary": candidate.summary,
        "by_model": candidate.by_model,
        "outside": candidate.outside,
        "role": candidate.role,
        "confidence": candidate.confidence,
        "evidence": candidate.evidence,
        "contradicting": candidate.contradicting,
    }


def _evidence(evidence: Evidence) -> dict[str, Any]:
    proof = evidence.finding.proof if evidence.finding else ()
    return {
        "id": evidence.id,
        "summary": evidence.summary,
        "source": evidence.origin,
        "proof": proof,
        "objects": evidence.objects,
    }
