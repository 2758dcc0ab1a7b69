"""Commands that take an incident from its fix to its postmortem."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from sreagent.cli.options import Format, IncidentId, Login, OutputFormat

if TYPE_CHECKING:
    from sreagent.report.view import IncidentView
    from sreagent.workspace import Workspace

app = typer.Typer()


@app.command()
def verify(
    given: Annotated[
        str,
        typer.Argument(
            metavar="[INCIDENT|OP]", help="An incident's or an operation's id.", show_default=False
        ),
    ] = "",
    wait: Annotated[
        bool, typer.Option("--wait", help="Check again until the incident has recovered.")
    ] = False,
    timeout: Annotated[str, typer.Option(metavar="DURATION", help="How long --wait waits.")] = "10m",
    login: Login = "",
    output: OutputFormat = Format.TEXT,
) -> None:
    """Check that an incident is over, whoever fixed it.

    Exits 0 if it has recovered, 1 if not, and 3 if that cannot be told. Given an operation that was
    interrupted or run by hand, it finds out what came of that.
    """
    from datetime import timedelta

    from sreagent.cli import recovery_view, screen, sharing, terminal
    from sreagent.cli.commands.operation import means_operation, verify_operation
    from sreagent.contracts.clock import parse_duration
    from sreagent.report.json_result import recovery_of
    from sreagent.workspace import open_workspace

    patience = parse_duration(timeout) if wait else timedelta()
    if (given or not wait) and means_operation(given):
        verify_operation(given, login, output)
    workspace = open_workspace()
    server, incident = sharing.holder(workspace, given)
    view = recovery_view.await_recovery(
        lambda: server.recovery(incident) if server else _look(workspace, incident), patience, output
    )
    recovery = view.incident.recovery
    assert recovery
    if output is Format.TEXT:
        terminal.say(f"{view.incident.id} · {view.incident.page.title[:80]}", "dim")
        recovery_view.show_recovery(recovery)
        terminal.say()
        screen.show_next(view)
    else:
        terminal.print_json(
            {"incident": view.incident.id, **recovery_of(recovery), "next": view.next_command}
        )
    raise typer.Exit(recovery_view.EXIT_STATUS[recovery.state])


def _look(workspace: "Workspace", incident_id: str) -> "IncidentView":
    from sreagent.app import incidents, recovery

    return recovery.verify(workspace, incidents.pick_incident(workspace, incident_id))


@app.command()
def note(
    words: Annotated[list[str], typer.Argument(metavar="[INCIDENT] TEXT", show_default=False)],
    output: OutputFormat = Format.TEXT,
) -> None:
    """Add what you saw or did to an incident's timeline.

    With - as the text, it is read from standard input.
    """
    from sreagent.app import incidents
    from sreagent.cli import sharing, terminal
    from sreagent.workspace import open_workspace

    workspace = open_workspace()
    given, text = sharing.id_and_text(workspace, words)
    server, given = sharing.holder(workspace, given)
    if text == "-":
        text = sys.stdin.buffer.read().decode("utf-8-sig", "replace")
    row = server.note(given, text) if server else incidents.row_of(incidents.note(workspace, given, text))
    if output is Format.TEXT:
        terminal.say(f"Noted on {row.id}: {row.what}")
    else:
        terminal.print_json(row.listing)


@app.command()
def close(
    incident: IncidentId = "",
    note: Annotated[
        str, typer.Option("--note", "-m", metavar="TEXT", help="What fixed it.", show_default=False)
    ] = "",
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask if it has not recovered.")] = False,
    output: OutputFormat = Format.TEXT,
) -> None:
    """Close an incident; asks first if it has not recovered."""
    from sreagent.app import incidents
    from sreagent.cli import recovery_view, screen, sharing, terminal
    from sreagent.contracts.errors import SreagentError
    from sreagent.workspace import open_workspace

    workspace = open_workspace()
    server, incident = sharing.holder(workspace, incident, deciding=True)
    row = (
        server.row(incident)
        if server
        else incidents.row_of(incidents.only_open_incident(workspace, incident))
    )
    doubt, recovery = "", None
    if row.may_be_ongoing:
        try:
            seen = (server.recovery(row.id) if server else _look(workspace, row.id)).incident
            recovery = None if seen.recovered_at else seen.recovery
            doubt = f"{recovery.headline}." if recovery else ""
        except SreagentError as error:
            doubt = f"Recovery could not be checked: {error}."
    if doubt and output is Format.TEXT and terminal.is_interactive() and not yes:
        if recovery:
            recovery_view.show_recovery(recovery)
        else:
            terminal.say(doubt, "yellow")
        terminal.say()
        if not typer.confirm("Close it anyway?", default=False):
            terminal.say_labelled("Next", f"sreagent verify {row.id} --wait")
            raise typer.Exit(1)
    elif doubt:
        terminal.warn(f"{doubt} `sreagent verify {row.id}` shows more.")
    if server:
        closed = server.close(row.id, note)
    else:
        closed = incidents.closed_row(workspace, incidents.close(workspace, row.id, note=note))
    if output is not Format.TEXT:
        terminal.print_json(({"warning": doubt} if doubt else {}) | closed.listing)
        return
    again = row.state is closed.state
    added = " The note is added." * bool(note.strip())
    terminal.say(f"{closed.id} was closed already.{added}" if again else f"Closed {closed.id}.")
    if warning := closed.listing.get("warning"):
        terminal.say(warning, "yellow")
    for operation in [] if server else incidents.under_way(workspace, closed.id):
        terminal.show_resume_hint(f"{operation.id} has not finished. Run:", operation.next_command)
    if closed.listing["verdict"] and terminal.is_interactive():
        screen.show_next(sharing.view_of(workspace, closed.id))


@app.command()
def postmortem(incident: IncidentId = "") -> None:
    """Print a postmortem draft in Markdown."""
    from sreagent.cli import sharing
    from sreagent.report.postmortem import render_postmortem
    from sreagent.workspace import open_workspace

    print(render_postmortem(sharing.view_of(open_workspace(), incident)), end="")
