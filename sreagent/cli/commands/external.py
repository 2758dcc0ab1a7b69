"""Commands that use outside tools and remote agents."""

from typing import TYPE_CHECKING, Annotated

import typer

from sreagent.cli.options import Format, IncidentId, Namespace, OutputFormat

if TYPE_CHECKING:
    from sreagent.contracts.evidence import Evidence

app = typer.Typer()
actions = typer.Typer()
app.add_typer(actions, name="actions")

ForIncident = Annotated[
    str, typer.Option("--incident", metavar="ID", help="Needed when several are open.", show_default=False)
]


@app.command()
def call(
    action: Annotated[str, typer.Argument(help="An id that `sreagent actions` lists.")],
    parameters: Annotated[list[str] | None, typer.Argument(metavar="[NAME=VALUE]...")] = None,
    incident: ForIncident = "",
    output: OutputFormat = Format.TEXT,
) -> None:
    """Call an outside tool, and keep its answer as evidence."""
    from sreagent.external import commands
    from sreagent.workspace import open_workspace

    _show_answer(*commands.call(open_workspace(), incident, action, parameters or []), output)


@app.command()
def delegate(
    agent: Annotated[str, typer.Argument(help="Its name in actions.yaml.")],
    question: Annotated[list[str], typer.Argument(metavar="QUESTION", help="What it should find out.")],
    incident: ForIncident = "",
    namespace: Namespace = "",
    deadline: Annotated[
        str, typer.Option(metavar="DURATION", help="Wait no longer than this.", show_default=False)
    ] = "",
    output: OutputFormat = Format.TEXT,
) -> None:
    """Have a remote agent gather evidence for an incident."""
    from sreagent.cli.progress import progress
    from sreagent.external import commands
    from sreagent.workspace import open_workspace

    with progress(output, f"Waiting for {agent}"):
        answer = commands.delegate(open_workspace(), incident, agent, " ".join(question), namespace, deadline)
    _show_answer(*answer, output)


@app.command()
def delegations(incident: IncidentId = "", output: OutputFormat = Format.TEXT) -> None:
    """List what remote agents were asked, and fetch late answers."""
    from sreagent.cli import terminal
    from sreagent.external import commands
    from sreagent.workspace import open_workspace

    records, problems = commands.delegations(open_workspace(), incident)
    for problem in problems:
        terminal.warn(problem)
    if output is not Format.TEXT:
        terminal.print_json(records)
        return
    if not records:
        terminal.say("Nothing was delegated for this incident.")
    for record in records:
        terminal.say(f"{record.action} ({record.state}): {record.question}", "bold")
        terminal.say(record.outcome or f"The deadline is {record.deadline:%H:%M:%S} UTC.", indent=2)


@actions.callback(invoke_without_command=True)
def list_actions(context: typer.Context, output: OutputFormat = Format.TEXT) -> None:
    """List, discover and check the outside tools and agents.

    They are registered in actions.yaml.
    """
    if context.invoked_subcommand:
        return
    from sreagent import paths
    from sreagent.cli import terminal
    from sreagent.policy.external_actions import FILE, read_external_actions

    found = list(read_external_actions(paths.home()).actions.values())
    if output is not Format.TEXT:
        terminal.print_json(found)
    elif found:
        rows = (
            (one.id, one.phase, " ".join(one.input.get("properties", ())), one.description) for one in found
        )
        terminal.table(("ACTION", "PHASE", "PARAMETERS", "DOES"), rows)
    else:
        terminal.say(f"No outside tool or agent is registered in {paths.home() / FILE}.")


@actions.command()
def discover(
    server: Annotated[str, typer.Argument(help="Its name in actions.yaml.")],
    tool: Annotated[str, typer.Argument(help="Print a draft entry for it.", show_default=False)] = "",
) -> None:
    """List an MCP server's tools, or draft the registry entry for one."""
    from sreagent.cli import terminal
    from sreagent.contracts.documents import suggestion
    from sreagent.contracts.errors import UsageError
    from sreagent.contracts.text import one_line, printable
    from sreagent.external import registration
    from sreagent.policy.redaction import redact_text
    from sreagent.workspace import open_workspace

    offers = registration.discover(open_workspace(), server)
    if not tool:
        rows = (
            (one_line(name, 50), one_line(redact_text(one.description), 200)) for name, one in offers.items()
        )
        terminal.table(("TOOL", "WHAT THE SERVER CLAIMS"), rows)
    elif tool in offers:
        print(printable(registration.draft_entry(server, offers[tool])), end="")
    else:
        raise UsageError(f"{server} has no tool {tool!r}; {suggestion(tool, offers)}")


@actions.command()
def check() -> None:
    """Reach every entry's server or agent, and see that no input schema has changed."""
    from sreagent.cli import terminal
    from sreagent.external import registration
    from sreagent.workspace import open_workspace

    faults = dict(registration.check(open_workspace()))
    if not faults:
        terminal.say("Nothing is registered, so there is nothing to check.")
    for action, fault in faults.items():
        terminal.say(f"{action}: {fault or 'ok'}", "red" if fault else "")
    raise typer.Exit(int(any(faults.values())))


def _show_answer(evidence: "Evidence", text: str, output: Format) -> None:
    from sreagent.cli import terminal

    if output is not Format.TEXT:
        terminal.print_json(
            {"evidence": evidence.id, "action": evidence.origin, "answer": text.partition("\n")[2]}
        )
        return
    terminal.say(text)
    terminal.say(f"Kept as {evidence.id}.", "dim")
