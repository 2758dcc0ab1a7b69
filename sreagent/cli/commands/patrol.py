"""Looking for problems before it pages."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from sreagent.cli.options import Context, Format, OutputFormat

app = typer.Typer()

NICENESS = 10


@app.command()
def patrol(
    context: Context = "",
    namespaces: Annotated[
        list[str] | None,
        typer.Option("--namespace", "-n", metavar="NAME", help="Only this namespace. May be repeated."),
    ] = None,
    snapshot: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Patrol this recording, not a cluster.")
    ] = None,
    since: Annotated[
        str, typer.Option(metavar="DURATION", help="Take trends over this long, not 1h.", show_default=False)
    ] = "",
    quiet: Annotated[
        bool, typer.Option("--quiet", "-q", help="Print nothing if nothing changed and all was seen.")
    ] = False,
    output: OutputFormat = Format.TEXT,
) -> None:
    """Report what is broken or soon will be, and what is new.

    Exit status: 0 nothing new, 4 something new, 3 nothing new but not all could be seen.
    """
    # Before any thread starts: on Linux a priority belongs to a thread and to those that it starts.
    with suppress(OSError):
        os.nice(NICENESS)

    from sreagent import patrol as sreagent_patrol
    from sreagent.cli import terminal
    from sreagent.cli.patrol_view import patrol_json, show_patrol
    from sreagent.cli.progress import progress
    from sreagent.workspace import open_workspace

    names = tuple(name.strip() for given in namespaces or () for name in given.split(","))
    with progress(output, "Listing the namespaces") as listener:
        report = sreagent_patrol.patrol(
            open_workspace(), sreagent_patrol.PatrolRequest(context, names, snapshot, since), listener
        )
    if output is not Format.TEXT:
        terminal.print_json(patrol_json(report))
    elif not quiet or report.exit_status or report.gone:
        show_patrol(report, snapshot)
    raise typer.Exit(report.exit_status)
