"""Sends a command to the team's server when the incident is there. With no `server`, nothing is imported."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from sreagent.contracts.incident import Incident
from sreagent.desk.incidents import pick_incident
from sreagent.harness.workspace import Workspace

if TYPE_CHECKING:
    from sreagent.desk.remote.incidents import SharedIncidents


def server_of(workspace: Workspace) -> "SharedIncidents | None":
    if workspace.config.server is None:
        return None
    from sreagent.desk.remote.incidents import SharedIncidents

    return SharedIncidents(workspace)


def holder(workspace: Workspace, given: str, deciding: bool = False) -> "tuple[SharedIncidents | None, str]":
    """The server if it holds the incident that is meant, and the id to ask for."""
    if server := server_of(workspace):
        given, shared = server.choose(given, deciding)
        return server if shared else None, given
    return None, given


def for_reading(workspace: Workspace, given: str, evidence: Sequence[str] = ()) -> tuple[Workspace, Incident]:
    server, chosen = holder(workspace, given)
    if server is None:
        return workspace, pick_incident(workspace, chosen)
    copied = server.fetch(chosen, evidence)
    return copied.workspace, copied.incident
