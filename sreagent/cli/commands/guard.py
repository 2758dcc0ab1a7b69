"""`install`, `audit` and `revoke`."""

from pathlib import Path
from typing import Annotated

import typer

from sreagent.cli.options import Format, OutputFormat

app = typer.Typer()
audit = typer.Typer(help="Search, export and verify the audit log.", rich_markup_mode=None)
app.add_typer(audit, name="audit")

Incident = Annotated[str, typer.Option("--incident", metavar="ID", help="Only this incident's records.")]
Event = Annotated[str, typer.Option("--event", metavar="NAME", help="Only this event, such as call.refused.")]
Trace = Annotated[str, typer.Option("--trace", metavar="ID", help="Only the records with this trace id.")]
Since = Annotated[str, typer.Option("--since", metavar="WHEN", help="A time, or a duration such as 2h.")]


@app.command()
def install(
    folder: Annotated[
        Path, typer.Argument(metavar="[DIR]", help="A project, or ~ for all of yours.")
    ] = Path(),
    remove: Annotated[bool, typer.Option("--remove", help="Take out what install added.")] = False,
) -> None:
    """Give your own Claude Code the hooks, permissions and skills."""
    from sreagent.cli.terminal import say, warn
    from sreagent.setup import install as setup_install

    if remove:
        outcome = setup_install.remove(folder)
        say(f"Removed the hooks, permissions and {outcome.skills} skills from {outcome.folder}.")
    else:
        outcome = setup_install.install(folder)
        say(f"Installed the hooks, permissions and {outcome.skills} skills in {outcome.folder}.")
        say("From its next start there, Claude Code runs only commands that the gate knows to be safe.")
        say("`sreagent install --remove` undoes this.")
    if outcome.kept:
        warn(f"Left as they are, because you wrote or edited them: the skills {', '.join(outcome.kept)}.")


@app.command()
def revoke(
    scope: Annotated[
        str, typer.Argument(metavar="[WHAT]", help="An incident, an action (k8s.logs, set-image) or `all`.")
    ] = "",
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why, for the audit log.")] = "",
    lift: Annotated[bool, typer.Option("--lift", help="Allow it again.")] = False,
    listing: Annotated[bool, typer.Option("--list", help="Show what is revoked.")] = False,
    output_format: OutputFormat = Format.TEXT,
) -> None:
    """Stop a run, an action or everything, from its next call."""
    from sreagent.app import revoke as app_revoke
    from sreagent.cli import terminal
    from sreagent.paths import home

    if listing == bool(scope):
        raise typer.BadParameter("name an incident, an action or `all`; or give --list alone")
    if scope:
        scope = (app_revoke.lift if lift else app_revoke.revoke)(home(), scope, reason)
    standing = app_revoke.standing(home())
    if output_format is not Format.TEXT:
        terminal.print_json(standing)
    elif lift and scope:
        terminal.say(f"Lifted the revocation of {scope}.")
    elif scope:
        terminal.say(f"Revoked {scope}, from the next call until `sreagent revoke --lift {scope}`.")
    elif standing:
        terminal.table(("Revoked", "At", "By", "Reason"), ((r.scope, r.at, r.by, r.reason) for r in standing))
    else:
        terminal.say("Nothing is revoked.")


@audit.callback(invoke_without_command=True)
def latest(context: typer.Context) -> None:
    if context.invoked_subcommand is None:
        search()


@audit.command()
def search(
    words: Annotated[list[str] | None, typer.Argument(help="Words that a record must hold.")] = None,
    incident: Incident = "",
    event: Event = "",
    since: Since = "",
    trace: Trace = "",
    limit: Annotated[int, typer.Option(min=1, metavar="N", help="How many to show.")] = 50,
    output_format: OutputFormat = Format.TEXT,
) -> None:
    """Show the latest records that match."""
    from collections import deque

    from sreagent.app import audit
    from sreagent.cli import terminal
    from sreagent.workspace import open_workspace

    query = audit.AuditQuery(tuple(words or ()), incident, event, since, trace)
    matches = audit.search(open_workspace(), query)
    found = deque(enumerate(matches, 1), maxlen=limit)
    if output_format is not Format.TEXT:
        terminal.print_json([record._asdict() for _, record in found])
    elif found:
        terminal.table(("Record", "At", "What"), ((r.seq, r.at, audit.summary(r)) for _, r in found))
    else:
        terminal.say("No audit record matches.")
    if found and (total := found[-1][0]) > limit:
        terminal.warn(f"These are the latest {limit} of {total}; --limit shows more.")


@audit.command()
def export(incident: Incident = "", event: Event = "", since: Since = "", trace: Trace = "") -> None:
    """Print records as JSON lines, with their hashes."""
    from sreagent.app import audit
    from sreagent.workspace import open_workspace

    for record in audit.search(open_workspace(), audit.AuditQuery((), incident, event, since, trace)):
        print(record.line().decode(), end="")


@audit.command()
def verify(
    expect: Annotated[
        str, typer.Option(metavar="HASH", help="A hash from an earlier verify, which must still be there.")
    ] = "",
) -> None:
    """Check that no record was edited, removed or moved. Exits 1 if one was."""
    from sreagent.app import audit
    from sreagent.cli.terminal import say
    from sreagent.workspace import open_workspace

    result = audit.verify(open_workspace(), expect)
    for fault in result.acknowledged:
        say(f"Acknowledged: {fault}", "yellow")
    if result.faults:
        say("The audit log is broken:", "bold red")
        for fault in result.faults:
            say(fault, indent=2)
        if result.worker_faults:
            say("Once a worker's fault is explained: sreagent audit acknowledge --reason WHY")
        raise typer.Exit(1)
    say(f"The audit log is intact: {result.records} records. Its latest hash:")
    say(result.last_hash)


@audit.command()
def acknowledge(
    reason: Annotated[str, typer.Option(metavar="WHY", help="What happened. It goes into the log.")],
) -> None:
    """Let `verify` pass again after a fault in a worker's log."""
    from sreagent.app import audit
    from sreagent.cli.terminal import say
    from sreagent.workspace import open_workspace

    for fault in audit.acknowledge(open_workspace(), reason):
        say(f"Acknowledged: {fault}")
