"""What a model is told of an incident that can read a restricted application.

Any check may quote a log line, in any of its words, and need not say that it read the log. So none of
their words go to a model: it gets each finding's stance, cause, object and time, and reads the rest itself.
"""

from collections.abc import Iterable
from dataclasses import replace

from sreagent.contracts.clock import rfc3339
from sreagent.contracts.conclusion import Candidate, Judgement
from sreagent.contracts.evidence import Evidence, EvidenceKind
from sreagent.contracts.finding import Finding
from sreagent.contracts.incident import Incident
from sreagent.contracts.reading import Completeness, Gap
from sreagent.contracts.record import record
from sreagent.policy.catalog import load_catalog
from sreagent.workspace import Workspace

_WITHHELD = "Details withheld."
_NOTICE = (
    "Restricted: {}. You get no logs or traces from there, and findings without their details. "
    "The engineer sees both. Cite a finding by its id, with no quote; objects, events and metrics are open."
)


@record
class Disclosure:
    # With none, everything passes as it is.
    restricted: tuple[str, ...] = ()
    # A note that a model's tools made in this run holds only what the gateway let a model read.
    run_id: str = ""

    @classmethod
    def of(cls, workspace: Workspace, incident: Incident, run_id: str = "") -> "Disclosure":
        restricted = workspace.restricted(incident.id)
        if restricted and (catalog := load_catalog(workspace.home)):
            # What was read under a grant stays in the store when that ends.
            readings = workspace.locker(incident.id).all(EvidenceKind.READING)
            reach = {
                *catalog.open_to(incident.target.namespaces),
                *(grant.namespace for grant in workspace.grants.active(incident.id)),
                *(found.query.get("namespace") for found in readings),
            }
            # Of a namespace that this catalog does not know, another machine's decided who reads it.
            restricted = tuple(name for name in restricted if name in reach or not catalog.owner(name))
        return cls(restricted, run_id)

    @property
    def notice(self) -> str:
        return _NOTICE.format(", ".join(self.restricted[:10])) if self.restricted else ""

    def withholds(self, evidence: Evidence) -> bool:
        # An operation's summary rests on no reading.
        foreign_note = bool(evidence.based_on) and evidence.run_id != self.run_id
        return bool(self.restricted) and (evidence.finding is not None or foreign_note)

    def evidence(self, evidence: Evidence) -> Evidence:
        if not self.withholds(evidence):
            return evidence
        found = evidence.finding
        if found is None:
            return replace(evidence, summary=_WITHHELD)
        claim = f"{found.stance} {found.cause}".strip()
        since = f" since {rfc3339(found.since)}" if found.since else ""
        summary = f"{found.subject}: {claim}{since}. {_WITHHELD}"
        outline = Finding(
            found.subject, found.stance, summary, found.cause, found.strength, since=found.since
        )
        return replace(evidence, summary=summary, finding=outline)

    def words(self, text: str) -> str:
        """For a sentence that was made from findings."""
        return _WITHHELD if self.restricted else text

    def judgement(self, judgement: Judgement) -> Judgement:
        if not self.restricted:
            return judgement
        candidates = tuple(map(self._candidate, judgement.candidates))
        return replace(judgement, headline=_WITHHELD, candidates=candidates, reasoning=None)

    def gaps(self, gaps: Iterable[Gap]) -> list[Gap]:
        """A failed read is told in the gateway's words. Any other gap may be in a check's."""
        if not self.restricted:
            return list(gaps)
        told = (
            gap if gap.why.startswith(tuple(Completeness)) else Gap("Other gaps", _WITHHELD) for gap in gaps
        )
        return list(dict.fromkeys(told))

    def _candidate(self, candidate: Candidate) -> Candidate:
        return replace(candidate, summary=_WITHHELD, outside="")
