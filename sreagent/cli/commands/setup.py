"""`init` and `doctor`."""

from typing import Annotated

import typer

from sreagent.cli.options import Context, Format, Host, OutputFormat

app = typer.Typer()

_STYLES = {"ok": "green", "off": "dim", "warn": "yellow", "fail": "bold red"}
_SENT = "With host claude, cluster data (objects, events, logs and metrics, redacted) goes to the model."


@app.command()
def init(
    dev: Annotated[
        list[str] | None,
        typer.Option(
            "--dev", metavar="CONTEXT", help="A context that is not production. Repeat it for more."
        ),
    ] = None,
    context: Annotated[
        list[str] | None,
        typer.Option(
            "--context", metavar="CONTEXT", help="Look for monitoring only here. Repeat it for more."
        ),
    ] = None,
    offline: Annotated[
        bool, typer.Option("--offline", help="Contact no cluster, and find no monitoring.")
    ] = False,
    host: Host = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Ask nothing.")] = False,
) -> None:
    """Find your clusters and monitoring, and write the config."""
    from sreagent.cli import terminal
    from sreagent.contracts.session import HostName
    from sreagent.contracts.text import one_line
    from sreagent.paths import home
    from sreagent.setup.init import initialise, survey

    found = survey(home())
    asks = terminal.is_interactive() and not yes
    if asks and not dev:
        question = "Is {0.name} ({0.server}) a dev cluster, where changes are harmless?"
        dev = [one.name for one in found.new_contexts if typer.confirm(one_line(question.format(one), 400))]
    if asks and not host and not found.path.exists():
        terminal.say(f"The host rules needs no model. {_SENT}")
        host = HostName.CLAUDE if typer.confirm("Use claude?") else None
    outcome = initialise(found, dev or (), host, () if offline else context or None)
    config = outcome.config
    terminal.say(f"Wrote {found.path}." if outcome.changed else f"Nothing to add to {found.path}.")
    if found.lack:
        terminal.warn(f"No context was added: {found.lack}.")
    else:
        contexts = found.kubeconfig.contexts.values()
        rows = ((one.name, config.environment(one.name, one.server), one.server) for one in contexts)
        terminal.table(("Context", "Counts as", "API server"), rows)
    servers = [(one.context, *server) for one in outcome.monitoring for server in one.services.items()]
    if servers:
        terminal.table(("Context", "Found", "Service, reached through the API server"), servers)
    for cluster in outcome.monitoring:
        for problem in cluster.problems:
            terminal.warn(f"{cluster.context}: {problem}")
    for setting in outcome.left_out:
        terminal.warn(f"Add this yourself, as the file's form leaves no safe place for it: {setting}")
    terminal.say(_SENT if config.host is HostName.CLAUDE else "The host is rules: nothing goes to a model.")
    terminal.say("Next: `sreagent doctor`.")


@app.command()
def doctor(context: Context = "", output_format: OutputFormat = Format.TEXT) -> None:
    """Say what works and how to fix the rest. Exits 1 if something fails."""
    from sreagent.cli import terminal
    from sreagent.paths import home
    from sreagent.setup.doctor import Health, examine

    notes = examine(home(), context)
    healthy = all(note.status is not Health.FAIL for note in notes)
    if output_format is not Format.TEXT:
        terminal.print_json({"ok": healthy, "checks": notes})
    else:
        for note in notes:
            line = terminal.text(f"{note.name}: {note.detail}", _STYLES[note.status])
            terminal.say(line, label=f"{note.status:<6}")
            if note.fix:
                terminal.say(note.fix, indent=6, label="→ ")
    raise typer.Exit(0 if healthy else 1)
