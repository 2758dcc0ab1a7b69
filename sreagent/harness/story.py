"""An incident arranged for reading: the one account that the screen, the report and the JSON all tell."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from sreagent.contracts.conclusion import Candidate, Conclusion, Judgement, Role, Status, Verdict
from sreagent.contracts.errors import UsageError
from sreagent.contracts.evidence import Evidence, EvidenceKind
from sreagent.contracts.incident import Incident, IncidentState
from sreagent.harness.workspace import Workspace

_VERDICT_WORDS = {Verdict.FAULT: "Fault", Verdict.NO_FAULT: "No fault found", Verdict.UNKNOWN: "No verdict"}
_SYMPTOMS_SHOWN = 3


@dataclass(frozen=True)
class Story:
    incident: Incident
    conclusion: Conclusion
    evidence: dict[str, Evidence]
    report: Path

    @classmethod
    def of(cls, workspace: Workspace, incident: Incident) -> "Story":
        if incident.conclusion is None:
            raise UsageError(
                f"{incident.id} has no conclusion yet; `sreagent resume {incident.id}` continues it"
            )
        evidence = {found.id: found for found in workspace.locker(incident.id).all(EvidenceKind.DERIVED)}
        return cls(
            incident, incident.conclusion, evidence, workspace.incidents.folder(incident.id) / "report.md"
        )

    @property
    def judgement(self) -> Judgement:
        return self.conclusion.judgement

    @property
    def verdict_words(self) -> str:
        confirmed = self.judgement.status is Status.CONFIRMED_ROOT_CAUSE
        return "Confirmed fault" if confirmed else _VERDICT_WORDS[self.judgement.verdict]

    @property
    def diagnosis(self) -> Candidate | None:
        """A separate fault is real, but it is not the answer to the alert."""
        first = next(iter(self.judgement.candidates), None)
        return first if first and first.role is Role.CAUSE else None

    @property
    def awaits_confirmation(self) -> bool:
        return self.diagnosis is not None and self.incident.state is IncidentState.DIAGNOSED

    def others(self, role: Role) -> list[Candidate]:
        return [
            item for item in self.judgement.candidates if item.role is role and item is not self.diagnosis
        ]

    @property
    def proof(self) -> list[Evidence]:
        return self._cited(self.diagnosis.evidence if self.diagnosis else ())

    @property
    def against(self) -> list[Evidence]:
        return self._cited(self.diagnosis.contradicting if self.diagnosis else ())

    @property
    def observed(self) -> list[Evidence]:
        """The symptoms or signs of health, less those that already stand as proof."""
        cited = self._cited(self.judgement.observations)
        return [found for found in cited if found not in self.proof][:_SYMPTOMS_SHOWN]

    @property
    def context(self) -> list[Evidence]:
        return self._cited(self.conclusion.context)

    @property
    def all_cited(self) -> list[Evidence]:
        ids = [one for item in self.judgement.candidates for one in (*item.evidence, *item.contradicting)]
        return self._cited((*ids, *self.judgement.observations, *self.conclusion.context))

    @property
    def timeline(self) -> list[tuple[datetime, str]]:
        moments = []
        for alert in self.incident.page.alerts:
            name = alert.name or "The alert"
            moments += [(alert.starts_at, f"{name} began"), (alert.resolved_at, f"{name} resolved")]
        for found in (*self.proof, *self.observed, *self.context):
            moments.append((found.finding.since if found.finding else None, f"{found.summary} ({found.id})"))
        moments.append((self.incident.created_at, "Triage began"))
        if confirmation := self.incident.confirmation:
            moments.append((confirmation.at, f"{confirmation.by} confirmed {confirmation.cause}"))
        return sorted({(at, text) for at, text in moments if at})

    @property
    def next_command(self) -> str:
        incident = self.incident
        if incident.state is IncidentState.CLOSED:
            return ""
        if incident.state is IncidentState.INVESTIGATING:
            return f"sreagent resume {incident.id}"
        if incident.state is IncidentState.CONFIRMED or self.judgement.verdict is Verdict.NO_FAULT:
            return f"sreagent close {incident.id}"
        return (
            f"sreagent confirm {incident.id}" if self.diagnosis else f'sreagent ask {incident.id} "QUESTION"'
        )

    def _cited(self, ids: tuple[str, ...]) -> list[Evidence]:
        return [self.evidence[one] for one in dict.fromkeys(ids)]
