"""Operations on the team's server. The laptop's own go on to the local desk."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from sreagent.contracts.errors import UsageError
from sreagent.contracts.operation import LOCAL, Operation, Person
from sreagent.desk import operations
from sreagent.desk.operations import Proposal
from sreagent.desk.remote.client import DECIDE_SECONDS, Client
from sreagent.desk.remote.incidents import SharedIncidents
from sreagent.desk.team.calls import Ask
from sreagent.harness.workspace import Workspace


class SharedOperations:
    """Takes the calls of desk/operations.py, less the workspace."""

    def __init__(self, workspace: Workspace, local: Any) -> None:
        self._workspace = workspace
        self._local = local

    def listed(self, incident: str = "") -> list[Operation]:
        if incident and not self._is_shared(incident):
            return operations.listed(self._workspace, incident)
        own = [] if incident else operations.listed(self._workspace)
        shared = self._client(LOCAL).call("operations", list[Operation], Ask(incident.strip().lower()))
        merged = {operation.id: operation for operation in (*shared, *own)}
        return sorted(merged.values(), key=lambda operation: operation.created_at, reverse=True)

    def propose(self, proposal: Proposal, person: Person = LOCAL) -> Operation:
        if not (proposal.incident and self._is_shared(proposal.incident)):
            return operations.propose(self._workspace, proposal, person)
        ask = Ask(proposal.incident.strip().lower(), proposal=proposal)
        return self._client(person).call("propose", Operation, ask, DECIDE_SECONDS)

    def approve(self, given: str, digest: str, **options: Any) -> Operation:
        return self._on("approve", given, Ask(digest=digest), digest, **options)

    def unseal(self, given: str) -> str:
        if given and not self._is_own(given):
            raise UsageError(
                f"this laptop has no operation {given!r}, and raw output never leaves the server"
            )
        return operations.unseal(self._workspace, given)

    def __getattr__(self, call: str) -> Callable[..., Operation]:
        """The rest take an id, and some a reason."""
        return lambda given, *reason, **options: self._on(
            call, given, Ask(reason="".join(reason)), *reason, **options
        )

    def _on(self, call: str, given: str, ask: Ask, *arguments: str, **options: Any) -> Operation:
        chosen = given.strip().lower() or self._only_open()
        if not chosen or self._is_own(chosen):
            done: Operation = getattr(self._local, call)(chosen, *arguments, **options)
            return done
        client = self._client(options.get("person", LOCAL))
        return client.call(call, Operation, replace(ask, id=chosen), DECIDE_SECONDS)

    def _only_open(self) -> str:
        unfinished = [operation.id for operation in self.listed() if operation.is_open]
        if len(unfinished) > 1:
            raise UsageError(f"name one of {', '.join(unfinished[:4])}; `sreagent ops` shows them")
        return next(iter(unfinished), "")

    def _is_own(self, given: str) -> bool:
        return any(operation.id == given.strip().lower() for operation in operations.listed(self._workspace))

    def _is_shared(self, incident: str) -> bool:
        return SharedIncidents(self._workspace).choose(incident)[1]

    def _client(self, person: Person) -> Client:
        return Client(self._workspace.config, person.context)
