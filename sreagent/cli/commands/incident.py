"""Commands that work on an incident."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sreagent.cli.options import Context, Format, Host, IncidentId, Namespace, OutputFormat
from sreagent.contracts.errors import UsageError

if TYPE_CHECKING:
    from sreagent.app.incidents import IncidentRow
    from sreagent.contracts.incident import Incident

app = typer.Typer()


def _not_blank(context: typer.Context, option: typer.CallbackParam, text: str) -> str:
    """A script's unset variable must not confirm the diagnosis that it was meant to overrule."""
    source = context.get_parameter_source(option.name or "")
    if source and source.name == "COMMANDLINE" and not text.strip():
        raise UsageError(f"{option.opts[0]} is empty; leave it out to accept the triage's diagnosis")
    return text


@app.command()
def confirm(
    incident: IncidentId = "",
    cause: Annotated[
        str,
        typer.Option(
            metavar="TEXT",
            help="Overrule with this: an id from `causes`, or your own words.",
            callback=_not_blank,
            show_default=False,
        ),
    ] = "",
    name: Annotated[
        str,
        typer.Option(
            "--object",
            metavar="NAME",
            help="Overrule with this object.",
            callback=_not_blank,
            show_default=False,
        ),
    ] = "",
    yes: Annotated[
        bool, typer.Option("--yes", "-y", help="Do not ask again when there are objections.")
    ] = False,
    output: OutputFormat = Format.TEXT,
) -> None:
    """Confirm or overrule the cause, and get a change to approve."""
    from sreagent.app.incidents import only_open_incident
    from sreagent.cli import confirming, sharing, terminal
    from sreagent.report.json_result import result_of
    from sreagent.workspace import open_workspace

    def in_question(chosen: "Incident") -> bool:
        return not (cause or name or chosen.confirmation)

    def insist(chosen: "Incident", objections: list[str]) -> None:
        asking = objections and not yes and output is Format.TEXT and terminal.is_interactive()
        if asking and not confirming.agrees(chosen):
            raise typer.Exit(1)

    workspace = open_workspace()
    server, incident = sharing.holder(workspace, incident, deciding=True)
    if server:
        seen = server.fetch(incident)
        objections = server.objections(incident) if in_question(seen.incident) else []
        if output is Format.TEXT:
            confirming.show_objections(objections)
        insist(seen.incident, objections)
        view = server.confirm(seen, cause, name)
        if output is Format.TEXT:
            confirming.show_confirmed(view)
    else:
        chosen = only_open_incident(workspace, incident)
        objections = confirming.hear_objections(workspace, chosen, output) if in_question(chosen) else []
        insist(chosen, objections)
        view = confirming.confirm_cause(workspace, chosen, output, cause, name)
    if output is not Format.TEXT:
        terminal.print_json(result_of(view) | {"objections": objections})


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
    html: Annotated[bool, typer.Option("--html", help="Write a page to share, and print its path.")] = False,
    output: OutputFormat = Format.TEXT,
) -> None:
    """Show an incident, or open a piece of its evidence."""
    from sreagent.cli import evidence_view, screen, sharing, terminal
    from sreagent.report.json_result import result_of
    from sreagent.report.view import IncidentView
    from sreagent.workspace import open_workspace

    if ids and ids[0].lower().startswith("op-"):
        from sreagent.cli.commands.operation import ops

        ops(ids[0], output=output)
        return
    wanted = [one for one in ids or [] if one.lower().startswith(("ev-", "rd-"))]
    given = next((one for one in ids or [] if one not in wanted), "")
    workspace, incident = sharing.for_reading(open_workspace(), given, wanted)
    for evidence_id in wanted:
        evidence_view.show_evidence(workspace, incident, evidence_id, grep.split(), lines, output)
    if html:
        from sreagent.report.publish import write_page

        page = str(write_page(workspace, incident))
        if output is Format.TEXT:
            print(page)
        else:
            terminal.print_json({"incident": incident.id, "html": page})
    elif everything:
        evidence_view.list_evidence(workspace, incident, output)
    elif not wanted and output is Format.TEXT:
        screen.show_incident(IncidentView.of(workspace, incident))
    elif not wanted:
        terminal.print_json(result_of(IncidentView.of(workspace, incident)))


@app.command()
def ask(
    words: Annotated[list[str], typer.Argument(metavar="[INCIDENT] QUESTION", show_default=False)],
    host: Host = None,
    context: Context = "",
    namespace: Namespace = "",
    output: OutputFormat = Format.TEXT,
) -> None:
    """Ask about an incident, or about a cluster."""
    from sreagent.app import incidents
    from sreagent.app.cluster_question import ask_cluster
    from sreagent.app.triage import TriageRequest
    from sreagent.cli import sharing
    from sreagent.cli.progress import progress
    from sreagent.cli.screen import show_answer
    from sreagent.workspace import open_workspace

    workspace = open_workspace()
    incident, question = sharing.id_and_text(workspace, words)
    if not incident and (
        context or namespace or not (workspace.config.server or workspace.incidents.newest_first())
    ):
        request = TriageRequest(question, context=context, namespace=namespace, host=host)
        with progress(output, "Looking") as listener:
            answer = ask_cluster(workspace, request, listener)
        show_answer(answer, output)
        return
    server, incident = sharing.holder(workspace, incident)
    if server:
        # Whether cluster data goes from this laptop to a model is not the server's choice.
        workspace, host = server.fetch_whole(incident).workspace, host or workspace.config.host
    with progress(output, "Looking") as listener:
        answer = incidents.ask(workspace, incident, question, host, listener)
    show_answer(answer, output)


@app.command("list")
def list_incidents(
    only_open: Annotated[bool, typer.Option("--open", help="Leave out the closed ones.")] = False,
    output: OutputFormat = Format.TEXT,
) -> None:
    """List incidents, newest first."""
    from sreagent.app.incidents import row_of
    from sreagent.cli import sharing, terminal
    from sreagent.contracts.incident import IncidentState
    from sreagent.workspace import open_workspace

    workspace = open_workspace()
    rows = [row_of(item) for item in workspace.incidents.newest_first()]
    server = sharing.server_of(workspace)
    shared, problems = server.listed_if_possible() if server else ([], [])
    rows = sorted([*rows, *shared], key=lambda row: row.created_at, reverse=True)
    rows = [row for row in rows if not (only_open and row.state is IncidentState.CLOSED)]
    if output is not Format.TEXT:
        terminal.print_json([row.listing for row in rows])
    elif rows:
        terminal.table(["INCIDENT", "AGE", "STATE", "WHAT"], map(_cells, rows))
    elif not problems:
        terminal.say("No incidents. `sreagent triage ALERT` starts one.")
    for problem in problems:
        terminal.warn(f"sreagent: {problem}")
    raise typer.Exit(1 if problems else 0)


def _cells(row: "IncidentRow") -> list[str]:
    from sreagent.contracts.clock import short_duration, utc_now

    ended = (
        "(recovered) "
        if row.listing.get("recovered_at")
        else "(resolved) "
        if row.listing["firing"] == 0
        else ""
    )
    return [row.id, short_duration(utc_now() - row.created_at), row.state, ended + row.what]


@app.command("verify-report")
def verify_report(
    incident: IncidentId = "",
    file: Annotated[Path | None, typer.Option(help="An edited copy to check instead of report.md.")] = None,
) -> None:
    """Check a report against its stored evidence. Exits 1 if it fails."""
    from sreagent.app.incidents import report_faults
    from sreagent.cli import terminal
    from sreagent.workspace import open_workspace

    faults = report_faults(open_workspace(), incident, file)
    for fault in faults:
        terminal.say(fault, "red", label="- ")
    terminal.say("The report fails." if faults else "The report passes.")
    raise typer.Exit(1 if faults else 0)


@app.command()
def review(incident: IncidentId = "", output: OutputFormat = Format.TEXT) -> None:
    """Look for what is wrong with a diagnosis before you confirm it."""
    from sreagent.app.incidents import pick_incident
    from sreagent.cli import confirming, terminal
    from sreagent.contracts.incident import IncidentState
    from sreagent.report.view import IncidentView
    from sreagent.workspace import open_workspace

    workspace = open_workspace()
    chosen = pick_incident(workspace, incident, prefer=IncidentState.DIAGNOSED)
    cause = IncidentView.of(workspace, chosen).diagnosis if chosen.conclusion else None
    if output is Format.TEXT:
        about = f"{cause.cause} on {cause.subject}" if cause else "no cause is up for confirmation"
        terminal.say(f"{chosen.id}: {about}.", "bold")
    objections = confirming.hear_objections(workspace, chosen, output) if cause else []
    if output is not Format.TEXT:
        terminal.print_json({"incident": chosen.id, "objections": objections})
    elif cause and not objections:
        terminal.say("No objection was found. The decision is still yours.")
