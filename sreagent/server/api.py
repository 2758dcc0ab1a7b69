"""What a person may ask of the server. Each call checks their rights before it does anything."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NoReturn

from sreagent.app import confirm, incidents, recovery
from sreagent.app import operations as app_operations
from sreagent.app.incidents import IncidentRow, row_of
from sreagent.app.operations import incident_of
from sreagent.contracts.errors import Refused, SreagentError, UsageError
from sreagent.contracts.evidence import EvidenceKind
from sreagent.contracts.incident import Incident
from sreagent.contracts.operation import Operation, Person
from sreagent.contracts.text import one_line
from sreagent.operations.parameters import split_target, workflow_name
from sreagent.policy.redaction import redact_text
from sreagent.server import job_queue
from sreagent.server.access import DECIDE, OPERATE, OPERATE_NODES, SEE, Access, Place, place_of
from sreagent.server.jobs import collect_findings
from sreagent.server.protocol import ALL_READINGS, ApiRequest, IncidentCopy, Listing
from sreagent.server.rbac_filter import BEYOND, Sees, filter_findings, filter_incident, hidden_ids
from sreagent.sources.logins import AccessQuestion
from sreagent.store.audit import digest
from sreagent.store.operations import Operations
from sreagent.workspace import Workspace


class IncidentApi:
    def __init__(self, workspace: Workspace, person: Person) -> None:
        self._workspace = workspace
        self._person = person
        self._access = Access(workspace.config, person)
        self._operations = Operations(workspace.db)

    def incidents(self, _: ApiRequest) -> Listing:
        visible = self._access.visible(self._workspace.incidents.newest_first())
        return Listing(tuple(row_of(self._as_shown(one)) for one in visible), self._access.unasked)

    def show(self, ask: ApiRequest) -> IncidentCopy:
        incident = self._incident(ask.id)
        self._workspace.audit.append("incident.shown", incident=incident.id, by=self._person.name)
        return self._copy(incident.id, ask.evidence)

    def objections(self, ask: ApiRequest) -> list[str]:
        incident = self._incident(ask.id, DECIDE)
        raised = confirm.objections(self._workspace, incident, lambda _: None)
        if raised and self._as_shown(incident) != incident:
            return [f"There are objections, and {BEYOND}."]
        return raised

    def confirm(self, ask: ApiRequest) -> IncidentCopy:
        incident = self._incident(ask.id, DECIDE)
        if ask.digest != _diagnosis_digest(incident):
            raise Refused(f"the diagnosis has just changed; read it again with `sreagent show {incident.id}`")
        if namespace := confirm.namespace_in(ask.object.strip(), incident):
            # Confirming plans a change to that object, which the server would read on their behalf.
            self._require(DECIDE, incident.id, (incident.target.context, (namespace,)))
        confirm.confirm(self._workspace, incident, ask.cause, ask.object, lambda _: None, self._person)
        return self._copy(incident.id, ())

    def resume(self, ask: ApiRequest) -> IncidentCopy:
        incident = self._incident(ask.id, DECIDE)
        if incident.can_resume:
            self._workspace.audit.append("triage.asked", incident=incident.id, by=self._person.name)
            job_queue.triage_now(self._workspace, incident.id)
        return self._copy(incident.id, ())

    def row(self, ask: ApiRequest) -> IncidentRow:
        return row_of(self._as_shown(self._incident(ask.id)))

    def recovery(self, ask: ApiRequest) -> IncidentCopy:
        incident = self._incident(ask.id, DECIDE)
        recovery.verify(self._workspace, incident, self._person.name)
        return self._copy(incident.id, ())

    def note(self, ask: ApiRequest) -> IncidentRow:
        incident = self._incident(ask.id, DECIDE)
        return row_of(
            self._as_shown(incidents.note(self._workspace, incident.id, ask.note, self._person.name))
        )

    def close(self, ask: ApiRequest) -> IncidentRow:
        incident = self._incident(ask.id, DECIDE)
        closed = incidents.close(self._workspace, incident.id, self._person.name, ask.note)
        return incidents.closed_row(self._workspace, self._as_shown(closed))

    def _incident(self, incident_id: str, rights: Sequence[AccessQuestion] = ()) -> Incident:
        try:
            incident = self._workspace.incidents.get(incident_id)
        except UsageError:
            self._hidden("incident", incident_id)
        if not self._access.on_incident(SEE, incident):
            self._hidden("incident", incident_id)
        if rights and not self._access.on_incident(rights, incident):
            self._forbidden(incident_id, rights, incident.target.namespaces)
        return incident

    def _copy(self, incident_id: str, wanted: Sequence[str]) -> IncidentCopy:
        workspace, locker = self._workspace, self._workspace.locker(incident_id)
        with workspace.db.transaction():
            incident = workspace.incidents.get(incident_id)
            # With a broken catalog it is still shown, restricted as it was at its triage.
            with suppress(UsageError):
                incident = replace(incident, restricted=workspace.restricted(incident_id))
            named = locker.all(EvidenceKind.READING) if ALL_READINGS in wanted else map(locker.get, wanted)
            behind = [name for found in named if found for name in (found.id, *found.based_on)]
            findings = collect_findings(workspace, incident, behind)
        operations = [one for one in self._operations.of_incident(incident_id) if self._sees(one)]
        return IncidentCopy(
            filter_findings(findings, self._visibility(incident)),
            tuple(operations),
            _diagnosis_digest(incident),
        )

    def _as_shown(self, incident: Incident) -> Incident:
        sees, locker = self._visibility(incident), self._workspace.locker(incident.id)
        if sees(""):
            return incident
        evidence = [item for kind in EvidenceKind for item in locker.all(kind)]
        return filter_incident(incident, hidden_ids(evidence, sees))

    def _visibility(self, incident: Incident) -> Sees:
        context = self._access.rbac_context(incident)
        return lambda namespace: self._access.allows(SEE, (context, (namespace,) if namespace else ()))

    def _sees(self, operation: Operation) -> bool:
        return self._access.allows(SEE, place_of(operation))

    def _hidden(self, what: str, name: str) -> NoReturn:
        """One answer for what does not exist and for what is not theirs."""
        self._record_refusal(name, "unknown or hidden")
        for context, why in self._access.unasked.items():
            raise SreagentError(f"the server cannot ask {context} what you may see: {why}")
        raise UsageError(f"the server has no {what} {one_line(name, 60)!r} that {self._person.name} may see")

    def _require(self, rights: Sequence[AccessQuestion], name: str, place: Place) -> None:
        if not self._access.allows(rights, place):
            self._forbidden(name, rights, place[1])

    def _forbidden(self, name: str, rights: Sequence[AccessQuestion], namespaces: Sequence[str]) -> NoReturn:
        needed = " or ".join(f"{right.verb} {right.resource}" for right in rights)
        self._record_refusal(name, f"may not {needed}")
        where = ", ".join(filter(None, namespaces)) or "the whole cluster"
        raise Refused(
            f"{self._person.name} may see {name}, but deciding takes the right to {needed} in {where}"
        )

    def _record_refusal(self, name: str, reason: str) -> None:
        asked = one_line(redact_text(name), 60)
        self._workspace.audit.append("access.refused", by=self._person.name, asked=asked, reason=reason)


def _diagnosis_digest(incident: Incident) -> str:
    return digest(repr([(first.cause, first.subject, first.role) for first in incident.candidates[:1]]))


class Api(IncidentApi):
    def operations(self, ask: ApiRequest) -> list[Operation]:
        found = app_operations.listed(self._workspace, ask.id and self._incident(ask.id).id)
        self._access.prepare(SEE, map(place_of, found))
        return [operation for operation in found if self._sees_all_of(operation)]

    def pick(self, ask: ApiRequest) -> Operation:
        try:
            operation = self._operations.get(ask.id)
        except UsageError:
            self._hidden("operation", ask.id)
        if not self._sees_all_of(operation):
            self._hidden("operation", ask.id)
        return operation

    def propose(self, ask: ApiRequest) -> Operation:
        incident, proposal = self._incident(ask.id), ask.proposal
        if proposal is None:
            raise UsageError("nothing was proposed")
        namespace = proposal.namespace or next(iter(incident.target.namespaces), "")
        if "Node" in split_target(workflow_name(proposal.workflow), proposal.target)[0]:
            self._require(OPERATE_NODES, incident.id, (incident.target.context, ()))
        else:
            self._require(OPERATE, incident.id, (incident.target.context, tuple(filter(None, [namespace]))))
        proposal = replace(proposal, incident=incident.id, namespace=namespace)
        return app_operations.propose(self._workspace, proposal, self._person)

    def preview(self, ask: ApiRequest) -> Operation:
        return app_operations.preview(self._workspace, self._authorized_id(ask), self._person)

    def approve(self, ask: ApiRequest) -> Operation:
        return app_operations.approve(self._workspace, self._authorized_id(ask), ask.digest, self._person)

    def verify(self, ask: ApiRequest) -> Operation:
        return app_operations.verify(self._workspace, self._authorized_id(ask), self._person)

    def reject(self, ask: ApiRequest) -> Operation:
        return app_operations.reject(self._workspace, self._authorized_id(ask), ask.reason, self._person)

    def stop(self, ask: ApiRequest) -> Operation:
        return app_operations.stop(self._workspace, self._authorized_id(ask), ask.reason, self._person)

    def takeover(self, ask: ApiRequest) -> Operation:
        return app_operations.takeover(self._workspace, self._authorized_id(ask), ask.reason, self._person)

    def _authorized_id(self, ask: ApiRequest) -> str:
        operation = self.pick(ask)
        rights: Sequence[AccessQuestion] = OPERATE if operation.target.namespace else OPERATE_NODES
        self._require(rights, operation.id, place_of(operation))
        return operation.id

    def _sees_all_of(self, operation: Operation) -> bool:
        """An operation quotes its incident's diagnosis."""
        incident = incident_of(self._workspace, operation)
        return self._sees(operation) and (incident is None or self._access.on_incident(SEE, incident))
