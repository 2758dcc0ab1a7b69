"""Commands that work on an incident."""

from pathlib import Path
from typing import Annotated

import typer

from sreagent.cli.options import Format, Host, IncidentId, OutputFormat

app = typer.Typer()


@app.command()
def confirm(
    incident: IncidentId = "",
    cause: Annotated[
        str, typer.Option(metavar="ID", help="Overrule with this cause.", show_default=False)
    ] = "",
    name: Annotated[
        str, typer.Option("--object", metavar="NAME", help="Overrule with this object.", show_default=False)
    ] = "",
    yes: Annotated[
        bool, typer.Option("--yes", "-y", help="Do not ask again when there are objections.")
    ] = False,
    output: OutputFormat = Format.TEXT,
) -> None:
    """Confirm or overrule the cause, and get commands to mend it."""
    from sreagent.cli import confirming, terminal
    from sreagent.desk.incidents import only_open_incident
    from sreagent.desk.workspace import open_workspace
    from sreagent.harness.result import result_of

    workspace = open_workspace()
    chosen = only_open_incident(workspace, incident)
    objections = [] if cause or name else confirming.hear_objections(workspace, chosen, output)
    if (
        objections
        and not yes
        and output is Format.TEXT
        and terminal.is_interactive()
        and not confirming.agrees()
    ):
        raise typer.Exit(1)
    story = confirming.confirm_cause(workspace, chosen, output, cause, name)
    if output is not Format.TEXT:
        terminal.print_json(result_of(story) | {"objections": objections})


@app.command()
def show(
    ids: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[INCIDENT] [EVIDENCE]", help="An incident's id; ev-N or rd-N.", show_default=False
        ),
    ] = None,
    grep: Annotated[
        str, typer.Option(metavar="WORDS", help="Only lines with these words.", show_default=False)
    ] = "",
    lines: Annotated[int, typer.Option(min=1, help="At most this many lines, the last.")] = 60,
    everything: Annotated[bool, typer.Option("--all", help="List every finding and reading.")] = False,
    output: OutputFormat = Format.TEXT,
) -> None:
    """Show an incident, or open a piece of its evidence."""
    from sreagent.cli import evidence_view, screen, terminal
    from sreagent.desk.incidents import pick_incident
    from sreagent.desk.workspace import open_workspace
    from sreagent.harness.result import result_of
    from sreagent.harness.story import Story

    workspace = open_workspace()
    wanted = [one for one in ids or [] if one.lower().startswith(("ev-", "rd-"))]
    incident = pick_incident(workspace, next((one for one in ids or [] if one not in wanted), ""))
    for evidence_id in wanted:
        evidence_view.show_evidence(workspace, incident, evidence_id, grep.split(), lines, output)
    if everything:
        evidence_view.list_evidence(workspace, incident, output)
    elif not wanted and output is Format.TEXT:
        screen.show_story(Story.of(workspace, incident))
    elif not wanted:
        terminal.print_json(result_of(Story.of(workspace, incident)))


@app.command()
def ask(
    words: Annotated[list[str], typer.Argument(metavar="[INCIDENT] QUESTION", show_default=False)],
    host: Host = None,
    output: OutputFormat = Format.TEXT,
) -> None:
    """Ask a follow-up question about an incident."""
    from sreagent.cli import terminal
    from sreagent.cli.progress import progress
    from sreagent.desk import incidents
    from sreagent.desk.workspace import open_workspace

    incident = words.pop(0) if words[0].startswith("inc-") and " " not in words[0] else ""
    with progress(output, "Looking") as listener:
        answer = incidents.ask(open_workspace(), incident, " ".join(words), host, listener)
    if output is not Format.TEXT:
        terminal.print_json({"answer": answer})
        return
    for line in answer.splitlines():
        terminal.say(line.lstrip(), indent=len(line) - len(line.lstrip()))


@app.command("list")
def list_incidents(
    only_open: Annotated[bool, typer.Option("--open", help="Leave out the closed ones.")] = False,
    output: OutputFormat = Format.TEXT,
) -> None:
    """List incidents, newest first."""
    from sreagent.cli import terminal
    from sreagent.contracts.clock import short_duration, utc_now
    from sreagent.contracts.incident import IncidentState
    from sreagent.contracts.text import one_line
    from sreagent.desk.workspace import open_workspace
    from sreagent.harness.result import listing_of

    incidents = open_workspace().incidents.newest_first()
    rows = [listing_of(item) for item in incidents if not (only_open and item.state is IncidentState.CLOSED)]
    if output is not Format.TEXT:
        terminal.print_json(rows)
    elif not rows:
        terminal.say("No incidents. `sreagent triage ALERT` starts one.")
    else:
        terminal.table(
            ["INCIDENT", "AGE", "STATE", "WHAT"],
            (
                [
                    row["id"],
                    short_duration(utc_now() - row["created_at"]),
                    row["state"],
                    one_line(row["headline"] or row["alert"], 120),
                ]
                for row in rows
            ),
        )


@app.command()
def close(incident: IncidentId = "", output: OutputFormat = Format.TEXT) -> None:
    """Close an incident. It takes no further operations."""
    from sreagent.cli import terminal
    from sreagent.desk import incidents
    from sreagent.desk.workspace import open_workspace
    from sreagent.harness.result import listing_of

    closed = incidents.close(open_workspace(), incident)
    if output is Format.TEXT:
        terminal.say(f"Closed {closed.id}.")
    else:
        terminal.print_json(listing_of(closed))


@app.command("verify-report")
def verify_report(
    incident: IncidentId = "",
    file: Annotated[Path | None, typer.Option(help="An edited copy to check instead of report.md.")] = None,
) -> None:
    """Check a report against its stored evidence; exit 1 if it fails."""
    from sreagent.cli import terminal
    from sreagent.desk.incidents import report_faults
    from sreagent.desk.workspace import open_workspace

    faults = report_faults(open_workspace(), incident, file)
    for fault in faults:
        terminal.say(fault, "red", label="- ")
    terminal.say("The report fails." if faults else "The report passes.")
    raise typer.Exit(1 if faults else 0)
