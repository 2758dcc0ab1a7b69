"""The dialogue in which a person confirms a cause."""

import typer

from sreagent.app import confirm
from sreagent.cli import operation_view, terminal
from sreagent.cli.options import Format
from sreagent.cli.progress import progress
from sreagent.cli.screen import show_drafts, show_next, show_operations
from sreagent.contracts.incident import Incident
from sreagent.report.view import IncidentView, finding_of
from sreagent.workspace import Workspace


def hear_objections(workspace: Workspace, incident: Incident, output: Format) -> list[str]:
    with progress(output, "Checking the diagnosis") as listener:
        objections = confirm.objections(workspace, incident, listener)
    if output is Format.TEXT:
        show_objections(objections)
    return objections


def show_objections(objections: list[str]) -> None:
    if objections:
        terminal.heading("Objections")
    for objection in objections:
        terminal.say(objection, "yellow", indent=2, label="- ")


def agrees(incident: Incident) -> bool:
    """The cause is named again, since the verdict may have left the screen or never been on it."""
    terminal.say()
    terminal.say(finding_of(incident), "bold")
    if typer.confirm("Confirm this cause? Nothing changes in the cluster", default=False):
        return True
    terminal.say()
    terminal.say("Not confirmed. Look further, or name the cause yourself:")
    terminal.say_command(f'sreagent ask {incident.id} "QUESTION"')
    terminal.say_command(f"sreagent confirm {incident.id} --cause ID --object NAME")
    terminal.say_command(f"sreagent confirm {incident.id} --cause 'YOUR OWN WORDS' --object NAME")
    return False


def show_confirmed(view: IncidentView) -> None:
    """On a terminal, `approve` shows the rest of a proposal before it asks."""
    if view.diagnosis:
        terminal.say(f"Confirmed: {view.diagnosis.cause} on {view.diagnosis.place}.", "bold green")
    proposed = view.open_operation
    show_drafts(view)
    if proposed and not (terminal.is_interactive() and " approve " in proposed.next_command):
        terminal.say()
        operation_view.show_review(proposed)
        operation_view.show_next(proposed)
    else:
        show_operations(view)
        terminal.say()
        show_next(view)


def confirm_cause(
    workspace: Workspace, incident: Incident, output: Format, cause: str = "", name: str = ""
) -> IncidentView:
    with progress(output, "Drafting commands") as listener:
        view = confirm.confirm(workspace, incident, cause, name, listener)
    if output is Format.TEXT:
        show_confirmed(view)
    return view
