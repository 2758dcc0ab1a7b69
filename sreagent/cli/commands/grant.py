"""Commands that let an incident into another team's namespace."""

from typing import TYPE_CHECKING, Annotated

import typer

from sreagent.cli.options import Format, IncidentId, OutputFormat

if TYPE_CHECKING:
    from sreagent.report.view import IncidentView

app = typer.Typer()
grant = typer.Typer(no_args_is_help=True, help="Let an incident into a namespace that the catalog closes.")
app.add_typer(grant, name="grant")

Namespace = Annotated[str, typer.Argument(metavar="NAMESPACE", help="The other team's namespace.")]


@grant.command()
def add(
    namespace: Namespace,
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why, for the record.")],
    incident: IncidentId = "",
    duration: Annotated[str, typer.Option("--for", metavar="DURATION", help="At most 24h.")] = "1h",
    output: OutputFormat = Format.TEXT,
) -> None:
    """As one of its approvers, open a namespace for a time. The triage goes on."""
    from sreagent.app import grants
    from sreagent.cli.progress import progress
    from sreagent.workspace import open_workspace

    with progress(output, "Widening the triage") as listener:
        view = grants.grant(open_workspace(), namespace, incident, duration, reason, listener)
    _show(view, output)


@grant.command()
def summary(namespace: Namespace, incident: IncidentId = "", output: OutputFormat = Format.TEXT) -> None:
    """Have a namespace triaged as its owner, and go on with only the cause."""
    from sreagent.app import grants
    from sreagent.cli.progress import progress
    from sreagent.workspace import open_workspace

    with progress(output, "Making the owner's summary") as listener:
        view = grants.summarize(open_workspace(), namespace, incident, listener)
    _show(view, output)


@grant.command("list")
def list_grants(output: OutputFormat = Format.TEXT) -> None:
    """List the grants that stand."""
    from sreagent.cli import terminal
    from sreagent.contracts.clock import short_time, utc_now
    from sreagent.workspace import open_workspace

    active = open_workspace().grants.active()
    if output is not Format.TEXT:
        terminal.print_json(active)
    elif active:
        rows = (
            (one.incident, one.namespace, short_time(one.until, utc_now()), one.by, one.reason)
            for one in active
        )
        terminal.table(("INCIDENT", "NAMESPACE", "UNTIL", "BY", "REASON"), rows)
    else:
        terminal.say("No grant stands.")


@grant.command()
def end(namespace: Namespace, incident: IncidentId = "") -> None:
    """End a namespace's grants now, in running triages too."""
    from sreagent.app.grants import end_grant
    from sreagent.cli import terminal
    from sreagent.workspace import open_workspace

    for ended in end_grant(open_workspace(), namespace, incident):
        terminal.say(f"{ended.incident} may no longer read {ended.namespace}.")


def _show(view: "IncidentView", output: Format) -> None:
    from sreagent.cli import screen, terminal
    from sreagent.report.json_result import exit_status, result_of

    if output is Format.TEXT:
        screen.show_incident(view)
    else:
        terminal.print_json(result_of(view))
    raise typer.Exit(exit_status(view))
