"""Sends a command to the team's server when the incident is there. With no `server`, nothing is imported."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from sreagent.app.incidents import pick_incident
from sreagent.cli import terminal
from sreagent.contracts.ids import ID_START, SHORT_ID, full_id
from sreagent.contracts.incident import Incident, IncidentState
from sreagent.report.view import IncidentView
from sreagent.workspace import Workspace

if TYPE_CHECKING:
    from sreagent.server.client import SharedIncidents


def server_of(workspace: Workspace) -> "SharedIncidents | None":
    if workspace.config.server is None:
        return None
    from sreagent.server.client import SharedIncidents

    return SharedIncidents(workspace)


def holder(workspace: Workspace, given: str, deciding: bool = False) -> "tuple[SharedIncidents | None, str]":
    """The server if it holds the incident that is meant, and the id to ask for."""
    if server := server_of(workspace):
        given, shared = server.choose(given, deciding)
        return server if shared else None, given
    if not (given or deciding) and terminal.is_interactive():
        _name_the_default(workspace)
    return None, given


def _name_the_default(workspace: Workspace) -> None:
    """With several open, the newest may not be the one that the person has in mind."""
    unclosed = [one for one in workspace.incidents.newest_first() if one.state is not IncidentState.CLOSED]
    if unclosed[1:]:
        said = (
            f"Using {unclosed[0].id}, the newest of {len(unclosed)} open incidents. Give an id for another."
        )
        terminal.warn(said)


def for_reading(workspace: Workspace, given: str, evidence: Sequence[str] = ()) -> tuple[Workspace, Incident]:
    server, chosen = holder(workspace, given)
    if server is None:
        return workspace, pick_incident(workspace, chosen)
    copied = server.fetch(chosen, evidence)
    return copied.workspace, copied.incident


def view_of(workspace: Workspace, given: str) -> IncidentView:
    return IncidentView.of(*for_reading(workspace, given))


def id_and_text(workspace: Workspace, words: list[str]) -> tuple[str, str]:
    """The id stands before the text or, if that is in quotes, after it."""
    if _names_incident(workspace, words[0]):
        return words[0], " ".join(words[1:])
    if len(words) == 2 and " " in words[0] and _names_incident(workspace, words[1]):
        return words[1], words[0]
    return "", " ".join(words)


def _names_incident(workspace: Workspace, word: str) -> bool:
    """A word such as `facade` or `5000` is an id only if an incident has it."""
    if word.lower().startswith("inc-"):
        return " " not in word
    cut = ID_START.fullmatch(word)
    if not (cut or SHORT_ID.fullmatch(word)):
        return False
    if not (word.isalpha() or (cut and word.isdigit())):
        return True
    server = server_of(workspace)
    ids = [one.id for one in workspace.incidents.newest_first()]
    ids += [row.id for row in server.listed_if_possible()[0]] if server else []
    return full_id(word, lambda: ids) in ids
