"""A laptop's side of the team's server. What is in the laptop's own store never needs the server."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import cached_property
from typing import Any, TypeVar, cast

import msgspec

from sreagent.app.incidents import IncidentRow, newest, only_open, row_of
from sreagent.app.operations import Proposal, Watch
from sreagent.app.operations_api import LocalOperations
from sreagent.config import Config
from sreagent.contracts.clock import utc_now
from sreagent.contracts.errors import SreagentError, UsageError
from sreagent.contracts.ids import full_id
from sreagent.contracts.incident import Incident, IncidentState
from sreagent.contracts.operation import LOCAL, Operation, Person
from sreagent.report.publish import publish
from sreagent.report.view import IncidentView
from sreagent.server.jobs import store_findings
from sreagent.server.protocol import ALL_READINGS, ApiRequest, ApiResponse, IncidentCopy, Listing
from sreagent.sources.http import Http
from sreagent.sources.kubectl import checked_name
from sreagent.sources.logins import is_private_route, own_token
from sreagent.store.audit import AuditLog
from sreagent.store.operations import Operations
from sreagent.workspace import Workspace

T = TypeVar("T")

# A call asks up to three clusters' opinions before it reads the store.
READ_SECONDS = 30
# One that decides may wait for a model, or for a rollout.
DECIDE_SECONDS = 1800
# A copy is fetched anew for every command. It stays only so that its report can be opened.
COPIES_KEPT = timedelta(days=1)


class Client:
    def __init__(self, config: Config, context: str = "") -> None:
        """With a context, its login is used whatever the config names."""
        server = config.server
        assert server
        if not is_private_route(server.url):
            raise UsageError(
                "server.url must be https: beyond loopback, your token would travel in the clear"
            )
        if context or not (server.token_env or server.token_file or server.token_command):
            login = {"Authorization": f"Bearer {own_token(context or server.context, config.pass_env)}"}
            server = replace(
                server, headers=server.headers | login, token_env="", token_file="", token_command=()
            )
        self._server = server
        self._pass_env = config.pass_env

    def call(self, name: str, into: type[T], ask: ApiRequest, seconds: float = READ_SECONDS) -> T:
        patient = replace(self._server, timeout_seconds=max(seconds, self._server.timeout_seconds))
        answer = Http("the team's server", patient, self._pass_env).request(
            "POST", f"/v1/{name}", cast(Any, ApiResponse)[into], content=msgspec.json.encode(ask)
        )
        if answer.error:
            raise (UsageError if answer.exit_status == UsageError.exit_status else SreagentError)(
                answer.error
            )
        return cast(T, answer.value)


@dataclass(frozen=True)
class Copied:
    workspace: Workspace
    incident: Incident
    digest: str

    @property
    def view(self) -> IncidentView:
        return IncidentView.of(self.workspace, self.incident)


class SharedIncidents:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    @cached_property
    def _client(self) -> Client:
        return Client(self._workspace.config)

    def listed(self) -> Listing:
        """Those that are not also in this store, as they all are on the server's own machine."""
        own = {incident.id for incident in self._workspace.incidents.newest_first()}
        listing = self._client.call("incidents", Listing, ApiRequest())
        return replace(listing, rows=tuple(row for row in listing.rows if row.id not in own))

    def listed_if_possible(self) -> tuple[list[IncidentRow], list[str]]:
        """With what is missing from the list and why. A dead server must not hide the laptop's own."""
        try:
            listing = self.listed()
        except SreagentError as error:
            return [], [f"shared incidents are not listed: {error}"]
        unasked = [
            f"incidents of {context} are not listed: {why}" for context, why in listing.unasked.items()
        ]
        return list(listing.rows), unasked

    def choose(self, given: str, deciding: bool = False) -> tuple[str, bool]:
        """The id that is meant, and whether it is shared."""
        own = {incident.id: row_of(incident) for incident in self._workspace.incidents.newest_first()}
        chosen = full_id(given, lambda: own)
        if chosen and chosen not in own:
            chosen = full_id(chosen, lambda: (row.id for row in self.listed().rows))
        elif not chosen:
            try:
                rows = [*own.values(), *self.listed().rows]
            except SreagentError as error:
                hint = f"; your own incidents still work by id, such as {next(iter(own))}" if own else ""
                error.args = (f"{error}{hint}",)
                raise
            rows.sort(key=lambda row: row.created_at, reverse=True)
            chosen = (only_open(rows) if deciding else newest(rows)).id
        return chosen, chosen not in own

    def fetch(self, incident_id: str, evidence: Sequence[str] = ()) -> Copied:
        ask = ApiRequest(incident_id, tuple(name.lower() for name in evidence))
        return self._keep(self._client.call("show", IncidentCopy, ask))

    def fetch_whole(self, incident_id: str) -> Copied:
        return self.fetch(incident_id, [ALL_READINGS])

    def resume(self, incident_id: str) -> IncidentView:
        return self._keep(
            self._client.call("resume", IncidentCopy, ApiRequest(incident_id), DECIDE_SECONDS)
        ).view

    def objections(self, incident_id: str) -> list[str]:
        return self._client.call("objections", list[str], ApiRequest(incident_id), DECIDE_SECONDS)

    def confirm(self, seen: Copied, cause: str, name: str) -> IncidentView:
        ask = ApiRequest(seen.incident.id, cause=cause, object=name, digest=seen.digest)
        return self._keep(self._client.call("confirm", IncidentCopy, ask, DECIDE_SECONDS)).view

    def row(self, incident_id: str) -> IncidentRow:
        return self._client.call("row", IncidentRow, ApiRequest(incident_id))

    def recovery(self, incident_id: str) -> IncidentView:
        return self._keep(
            self._client.call("recovery", IncidentCopy, ApiRequest(incident_id), DECIDE_SECONDS)
        ).view

    def note(self, incident_id: str, text: str) -> IncidentRow:
        return self._client.call("note", IncidentRow, ApiRequest(incident_id, note=text))

    def close(self, incident_id: str, note: str) -> IncidentRow:
        return self._client.call("close", IncidentRow, ApiRequest(incident_id, note=note))

    def _keep(self, copy: IncidentCopy) -> Copied:
        own, incident = self._workspace, copy.findings.incident
        if incident is None:
            raise SreagentError("the server sent no incident")
        # It becomes a folder's name.
        checked_name(incident.id, "incident")
        if incident.conclusion is None:
            closed = incident.state is IncidentState.CLOSED
            why = "was closed before its triage" if closed else "is waiting for its triage on the server"
            raise UsageError(f"{incident.id} ({incident.page.title}) {why}")
        copies = Workspace.open(own.home, own.state / "shared")
        audit = AuditLog(own.state, copies.incidents.trace_id)
        copies = replace(copies, audit=audit, revocations=own.revocations)
        with copies.db.transaction():
            copies.incidents.delete_before(utc_now() - COPIES_KEPT)
            copies.incidents.delete(incident.id)
            copies.incidents.add(incident)
            store_findings(copies, incident.id, copy.findings)
            for operation in copy.operations:
                Operations(copies.db).add(operation)
            return Copied(copies, publish(copies, incident.id).incident, copy.digest)


class SharedOperations:
    """The OperationsApi of a laptop with a server. The laptop's own operations stay local."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._local = LocalOperations(workspace)

    def listed(self, incident: str = "") -> list[Operation]:
        incident, shared = self._incident(incident)
        if incident and not shared:
            return self._local.listed(incident)
        own = [] if incident else self._local.listed()
        theirs = Client(self._workspace.config).call("operations", list[Operation], ApiRequest(incident))
        merged = {operation.id: operation for operation in (*theirs, *own)}
        return sorted(merged.values(), key=lambda operation: operation.created_at, reverse=True)

    def propose(self, proposal: Proposal, person: Person = LOCAL) -> Operation:
        incident, shared = self._incident(proposal.incident)
        if shared:
            return self._call("propose", ApiRequest(incident, proposal=proposal), person)
        return self._local.propose(proposal, person)

    def pick(self, given: str) -> Operation:
        chosen, shared = self._choose(given)
        if shared:
            return self._call("pick", ApiRequest(chosen), LOCAL)
        return self._local.pick(chosen)

    def preview(self, given: str, person: Person = LOCAL) -> Operation:
        chosen, shared = self._choose(given)
        if shared:
            return self._call("preview", ApiRequest(chosen), person)
        return self._local.preview(chosen, person)

    def approve(self, given: str, digest: str, person: Person, watch: Watch) -> Operation:
        chosen, shared = self._choose(given)
        if shared:
            return self._call("approve", ApiRequest(chosen, digest=digest), person)
        return self._local.approve(chosen, digest, person, watch)

    def verify(self, given: str, person: Person, watch: Watch) -> Operation:
        chosen, shared = self._choose(given)
        if shared:
            return self._call("verify", ApiRequest(chosen), person)
        return self._local.verify(chosen, person, watch)

    def reject(self, given: str, reason: str) -> Operation:
        chosen, shared = self._choose(given)
        if shared:
            return self._call("reject", ApiRequest(chosen, reason=reason), LOCAL)
        return self._local.reject(chosen, reason)

    def stop(self, given: str, reason: str, person: Person) -> Operation:
        chosen, shared = self._choose(given)
        if shared:
            return self._call("stop", ApiRequest(chosen, reason=reason), person)
        return self._local.stop(chosen, reason, person)

    def takeover(self, given: str, reason: str, person: Person) -> Operation:
        chosen, shared = self._choose(given)
        if shared:
            return self._call("takeover", ApiRequest(chosen, reason=reason), person)
        return self._local.takeover(chosen, reason, person)

    def unseal(self, given: str) -> str:
        if given and not self._own(given):
            raise UsageError(
                f"this laptop has no operation {given!r}, and raw output never leaves the server"
            )
        return self._local.unseal(given)

    def _call(self, name: str, request: ApiRequest, person: Person) -> Operation:
        return Client(self._workspace.config, person.context).call(name, Operation, request, DECIDE_SECONDS)

    def _choose(self, given: str) -> tuple[str, bool]:
        """The id that is meant, and whether it is shared."""
        if not given.strip():
            unfinished = [operation.id for operation in self.listed() if operation.is_open]
            if len(unfinished) > 1:
                raise UsageError(f"name one of {', '.join(unfinished[:4])}; `sreagent ops` shows them")
            given = next(iter(unfinished), "")
        if (own := self._own(given)) or not given:
            return own, False
        return full_id(given, lambda: (operation.id for operation in self.listed())), True

    def _own(self, given: str) -> str:
        own = [operation.id for operation in self._local.listed()]
        chosen = full_id(given, lambda: own)
        return chosen if chosen in own else ""

    def _incident(self, given: str) -> tuple[str, bool]:
        return SharedIncidents(self._workspace).choose(given) if given else ("", False)
