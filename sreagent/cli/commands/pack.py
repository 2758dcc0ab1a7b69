"""Commands that write, check, install and govern packs."""

from pathlib import Path
from typing import Annotated

import typer

from sreagent.cli.options import Format, OutputFormat, Reason, text_option

app = typer.Typer()
pack = typer.Typer(no_args_is_help=True, help="Write, check and roll out an application team's skills.")
app.add_typer(pack, name="pack")

Named = Annotated[str, typer.Argument(metavar="NAME[@VERSION]", help="An installed pack.")]


@pack.command()
def new(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    name: Annotated[str, text_option("NAME", "The application's name; else the folder's.")] = "",
    namespace: Annotated[str, text_option("NAME", "Where it runs; else its name.", "--namespace", "-n")] = "",
    full: Annotated[bool, typer.Option("--full", help="Add a log query, a runbook and a topology.")] = False,
) -> None:
    """Start a pack from a small example that passes the gate."""
    import shlex

    from sreagent.cli import terminal
    from sreagent.packs.scaffold import scaffold

    name = scaffold(folder, name, namespace, full=full)
    terminal.say(f"Wrote the pack {name} to {folder}. Make its skill, query and cases yours, then:")
    terminal.say_command(f"sreagent pack check {shlex.quote(str(folder))}")
    terminal.say("For one log line and its meaning, `sreagent teach` is enough.")


@pack.command()
def check(
    folder: Annotated[
        Path | None,
        typer.Argument(
            metavar="[DIR]", help="A pack; else the bundled skills and yours.", show_default=False
        ),
    ] = None,
    output: OutputFormat = Format.TEXT,
) -> None:
    """Run the release gate. Exits 1 if the pack fails it."""
    from sreagent.cli import pack_view
    from sreagent.packs.checking import check_folder, check_library
    from sreagent.paths import home

    verdicts = check_folder(home(), folder) if folder else check_library(home())
    pack_view.show_verdicts(verdicts, output)
    raise typer.Exit(any(verdict.faults for verdict in verdicts))


@pack.command()
def add(
    source: Annotated[str, typer.Argument(metavar="DIR|URL", help="A folder or a git repository.")],
    ref: Annotated[str, text_option("REF", "The branch, tag or commit.")] = "",
    path: Annotated[str, text_option("DIR", "The pack's folder in the repository.")] = "",
    digest: Annotated[str, text_option("SHA256", "Refuse any other content.")] = "",
    signed_by: Annotated[
        Path | None, text_option("FILE", "Require a commit signed by one of these SSH keys.")
    ] = None,
) -> None:
    """Check a pack and install it, in shadow."""
    from sreagent.cli import pack_view
    from sreagent.packs.adding import AddRequest, add
    from sreagent.workspace import open_workspace

    pack_view.show_moved(add(open_workspace(), AddRequest(source, ref, path, digest, signed_by)), pinned=True)


@pack.command("list")
def list_packs(output: OutputFormat = Format.TEXT) -> None:
    """List the installed releases, with their stages and how they have done."""
    from sreagent.cli import pack_view
    from sreagent.packs.stages import statuses
    from sreagent.paths import home

    pack_view.show_list(statuses(home()), output)


@pack.command()
def show(name: Named, output: OutputFormat = Format.TEXT) -> None:
    """Show where a pack came from, and what it found in its latest incidents."""
    from sreagent.cli import pack_view
    from sreagent.packs.stages import statuses
    from sreagent.paths import home

    pack_view.show_statuses(statuses(home(), name), output)


@pack.command()
def promote(
    name: Named,
    percent: Annotated[
        int | None, typer.Option(min=1, max=100, metavar="N", help="Be a canary in N% of incidents; else 20.")
    ] = None,
) -> None:
    """Move a release on: from shadow to canary, from canary to production."""
    from sreagent.cli import pack_view
    from sreagent.packs.stages import promote
    from sreagent.workspace import open_workspace

    pack_view.show_moved(promote(open_workspace(), name, percent))


@pack.command()
def rollback(name: Named, reason: Reason = "") -> None:
    """Take out the canary, or else go back to the release before."""
    from sreagent.cli import pack_view
    from sreagent.packs.stages import roll_back
    from sreagent.paths import home

    release, serving = roll_back(home(), name, reason)
    pack_view.show_withdrawn("Rolled back", [release], serving)


@pack.command()
def revoke(name: Named, reason: Reason = "") -> None:
    """Stop a pack for good, in running triages too."""
    from sreagent.cli import pack_view
    from sreagent.packs.stages import revoke
    from sreagent.paths import home

    pack_view.show_withdrawn("Revoked", *revoke(home(), name, reason))


@pack.command()
def remove(name: Named) -> None:
    """Delete an installed pack and its track record."""
    from sreagent.cli import pack_view
    from sreagent.packs.stages import remove
    from sreagent.paths import home

    pack_view.show_withdrawn("Removed", *remove(home(), name))
