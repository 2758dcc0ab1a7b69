"""The dialogue in which a person confirms a cause."""

from difflib import get_close_matches

import typer

from sreagent.app import confirm
from sreagent.cli import operation_view, terminal
from sreagent.cli.options import Format
from sreagent.cli.progress import progress
from sreagent.cli.screen import show_drafts, show_next, show_operations
from sreagent.contracts.incident import Incident
from sreagent.contracts.target import Scope, Subject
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
        terminal.say(f"Confirmed: {view.diagnosis.label}.", "bold green")
        _warn_of_typo(view, view.diagnosis.subject)
    proposed = view.open_operation
    for found in [] if proposed or view.incident.recovered_at else view.advice[:1]:
        terminal.say(found.summary)
    show_drafts(view)
    if proposed and not (terminal.is_interactive() and " approve " in proposed.next_command):
        terminal.say()
        operation_view.show_review(proposed)
        operation_view.show_next(proposed)
    else:
        show_operations(view)
        terminal.say()
        show_next(view)


def _warn_of_typo(view: IncidentView, named: Subject) -> None:
    """Only a warning, since a person may name what the triage never saw, such as a vendor."""
    seen = view.workloads_seen
    if named.scope is not Scope.WORKLOAD or named in seen:
        return
    close = get_close_matches(named.name, [one.name for one in seen], n=1, cutoff=0.75)
    for meant in [one for one in seen if one.name in close][:1]:
        said = f"The triage found nothing about {named}. If you meant {meant}, confirm again with that."
        terminal.say(said, "yellow", label="! ")


def confirm_cause(
    workspace: Workspace, incident: Incident, output: Format, cause: str = "", name: str = ""
) -> IncidentView:
    with progress(output, "Drafting commands") as listener:
        view = confirm.confirm(workspace, incident, cause, name, listener)
    if output is Format.TEXT:
        show_confirmed(view)
    return view
