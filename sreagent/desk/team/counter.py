"""What a person may ask of the server. Each call checks their rights before it does anything."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NoReturn

from sreagent.contracts.errors import Refused, SreagentError, UsageError
from sreagent.contracts.evidence import Evidence, EvidenceKind
from sreagent.contracts.incident import Incident, IncidentState
from sreagent.contracts.operation import Operation, Person
from sreagent.contracts.reading import Completeness
from sreagent.contracts.text import one_line
from sreagent.desk import confirm, incidents
from sreagent.desk.incidents import Row, row_of
from sreagent.desk.team import ledger
from sreagent.desk.team.access import DECIDE, SEE, Access, Place, place_of
from sreagent.desk.team.calls import ALL_READINGS, Ask, Copy, Listing
from sreagent.desk.team.transfer import gather
from sreagent.harness.workspace import Workspace
from sreagent.policy.redaction import redact_text
from sreagent.sources.logins import Right
from sreagent.store.audit import digest
from sreagent.store.operations import Operations

_KIND = re.compile(r"(workload|deploy|deployment|statefulset|daemonset)s?", re.IGNORECASE)


class Counter:
    def __init__(self, workspace: Workspace, person: Person) -> None:
        self._workspace = workspace
        self._person = person
        self._access = Access(workspace.config, person)
        self._operations = Operations(workspace.db)

    def incidents(self, _: Ask) -> Listing:
        visible = self._access.visible(self._workspace.incidents.newest_first())
        return Listing(tuple(map(row_of, visible)), self._access.unasked)

    def show(self, ask: Ask) -> Copy:
        incident = self._incident(ask.id)
        self._workspace.audit.append("incident.shown", incident=incident.id, by=self._person.name)
        return self._copy(incident.id, ask.evidence)

    def objections(self, ask: Ask) -> list[str]:
        return confirm.objections(self._workspace, self._incident(ask.id, DECIDE), lambda _: None)

    def confirm(self, ask: Ask) -> Copy:
        incident = self._incident(ask.id, DECIDE)
        if ask.digest != _diagnosis_digest(incident):
            raise Refused(f"the diagnosis has just changed; read it again with `sreagent show {incident.id}`")
        prefix = ask.object.strip().rpartition("/")[0]
        if prefix and not _KIND.fullmatch(prefix):
            # Confirming plans a change to that object, which the server would read on their behalf.
            self._require(DECIDE, incident.id, (incident.target.context, (prefix,)))
        confirm.confirm(self._workspace, incident, ask.cause, ask.object, lambda _: None, self._person)
        return self._copy(incident.id, ())

    def resume(self, ask: Ask) -> Copy:
        incident = self._incident(ask.id, DECIDE)
        if incident.state is IncidentState.INVESTIGATING:
            self._workspace.audit.append("triage.asked", incident=incident.id, by=self._person.name)
            ledger.triage_now(self._workspace, incident.id)
        return self._copy(incident.id, ())

    def close(self, ask: Ask) -> Row:
        incident = self._incident(ask.id, DECIDE)
        return row_of(incidents.close(self._workspace, incident.id, self._person.name))

    def _incident(self, incident_id: str, rights: Sequence[Right] = ()) -> Incident:
        try:
            incident = self._workspace.incidents.get(incident_id)
        except UsageError:
            self._hidden("incident", incident_id)
        if not self._access.on_incident(SEE, incident):
            self._hidden("incident", incident_id)
        if rights and not self._access.on_incident(rights, incident):
            self._forbidden(incident_id, rights, incident.target.namespaces)
        return incident

    def _copy(self, incident_id: str, wanted: Sequence[str]) -> Copy:
        """A triage also reads beyond its namespaces. Such a reading goes only to those who may look there."""
        workspace = self._workspace
        locker, context = workspace.locker(incident_id), workspace.incidents.get(incident_id).target.context
        behind = {name for one in wanted if (found := locker.get(one)) for name in (one, *found.based_on)}
        places = {
            reading.id: (context, tuple(filter(None, [reading.query.get("namespace")])))
            for reading in locker.all(EvidenceKind.READING)
            if reading.id in behind or ALL_READINGS in wanted
        }
        self._access.prepare(SEE, places.values())
        withheld = {name for name, place in places.items() if not self._access.allows(SEE, place)}
        with workspace.db.transaction():
            incident = workspace.incidents.get(incident_id)
            # A new triage may have given the ids to other readings while the cluster was being asked.
            same = (name for name, place in places.items() if _lies_in(locker.get(name), place[1]))
            findings = gather(workspace, incident, (name for name in same if name not in withheld))
        evidence = tuple(_withheld(item) if item.id in withheld else item for item in findings.evidence)
        operations = [one for one in self._operations.of_incident(incident_id) if self._sees(one)]
        return Copy(replace(findings, evidence=evidence), tuple(operations), _diagnosis_digest(incident))

    def _sees(self, operation: Operation) -> bool:
        return self._access.allows(SEE, place_of(operation))

    def _hidden(self, what: str, name: str) -> NoReturn:
        """One answer for what does not exist and for what is not theirs."""
        self._record_refusal(name, "unknown or hidden")
        for context, why in self._access.unasked.items():
            raise SreagentError(f"the server cannot ask {context} what you may see: {why}")
        raise UsageError(f"the server has no {what} {one_line(name, 60)!r} that {self._person.name} may see")

    def _require(self, rights: Sequence[Right], name: str, place: Place) -> None:
        if not self._access.allows(rights, place):
            self._forbidden(name, rights, place[1])

    def _forbidden(self, name: str, rights: Sequence[Right], namespaces: Sequence[str]) -> NoReturn:
        needed = " or ".join(f"{right.verb} {right.resource}" for right in rights)
        self._record_refusal(name, f"may not {needed}")
        where = ", ".join(filter(None, namespaces)) or "the whole cluster"
        raise Refused(
            f"{self._person.name} may see {name}, but deciding takes the right to {needed} in {where}"
        )

    def _record_refusal(self, name: str, reason: str) -> None:
        asked = one_line(redact_text(name), 60)
        self._workspace.audit.append("access.refused", by=self._person.name, asked=asked, reason=reason)


def _lies_in(reading: Evidence | None, namespaces: tuple[str, ...]) -> bool:
    return reading is not None and tuple(filter(None, [reading.query.get("namespace")])) == namespaces


def _withheld(reading: Evidence) -> Evidence:
    return replace(reading, completeness=Completeness.DENIED, reason="it lies outside your namespaces")


def _diagnosis_digest(incident: Incident) -> str:
    candidates = incident.conclusion.judgement.candidates if incident.conclusion else ()
    return digest(repr([(first.cause, first.subject, first.role) for first in candidates[:1]]))
