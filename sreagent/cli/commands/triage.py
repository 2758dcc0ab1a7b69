"""Commands that investigate."""

import select
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

import typer

from sreagent.cli.options import Context, Format, Host, IncidentId, Namespace, OutputFormat
from sreagent.contracts.session import HostName

if TYPE_CHECKING:
    from io import BufferedReader

    from sreagent.report.view import IncidentView
    from sreagent.workspace import Workspace

app = typer.Typer()

PIPE_PATIENCE_SECONDS = 3
DEMO_CASE = "evals/real/dev/cache-reaches-maxmemory"


@app.command()
def triage(
    words: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[ALERT]",
            help="A file, -, a case folder, an alert's name or fingerprint, a Slack link, or words.",
            show_default=False,
        ),
    ] = None,
    snapshot: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Read this recording, not a cluster.")
    ] = None,
    context: Context = "",
    namespace: Namespace = "",
    at: Annotated[
        str, typer.Option(metavar="TIME", help="Look no later than this: 03:12 (UTC).", show_default=False)
    ] = "",
    since: Annotated[
        str, typer.Option(metavar="DURATION", help="Look back this far: 30m, 2h.", show_default=False)
    ] = "",
    host: Host = None,
    output: OutputFormat = Format.TEXT,
    headless: Annotated[
        bool, typer.Option("--print", "-p", help="Never prompt; also read a piped alert.")
    ] = False,
    post: Annotated[bool, typer.Option("--post", help="Post the reply to the alert's Slack thread.")] = False,
) -> None:
    """Investigate an alert and show its cause with the evidence."""
    from sreagent.app import triage as app_triage
    from sreagent.app.alert_input import names_a_path, one_argument
    from sreagent.app.cluster_question import ask_cluster, is_question
    from sreagent.cli.progress import progress
    from sreagent.cli.screen import show_answer
    from sreagent.contracts.errors import UsageError
    from sreagent.workspace import open_workspace

    words = words or []
    alert, note = one_argument(words[1:] if words[:1] == ["triage"] else words), ""
    if headless and names_a_path(path := alert.removeprefix("triage ").strip()):
        alert = path
    elif (headless or not alert) and _input_is_piped():
        alert, note = "-", alert
    if not (alert.strip() or namespace or snapshot):
        raise UsageError("name an alert, or a namespace to sweep with -n")
    workspace = open_workspace()
    request = app_triage.TriageRequest(
        alert if alert.strip() else None, snapshot, context, namespace, at, since, host, note, post
    )
    if is_question(alert):
        with progress(output, "Looking") as listener:
            answer = ask_cluster(workspace, request, listener)
        show_answer(answer, output)
        return
    with progress(output, ends_in_a_screen=True) as listener:
        view = app_triage.triage(workspace, request, listener)
    _finish(workspace, view, output, may_ask=not headless, post=post)


@app.command()
def demo(output: OutputFormat = Format.TEXT) -> None:
    """Triage a recorded incident; needs no cluster and no key."""
    from sreagent.paths import bundled

    triage([str(bundled(DEMO_CASE))], host=HostName.RULES, output=output)


@app.command()
def resume(incident: IncidentId = "", host: Host = None, output: OutputFormat = Format.TEXT) -> None:
    """Continue an interrupted investigation from its plan."""
    from sreagent.app import triage
    from sreagent.cli import sharing
    from sreagent.cli.progress import progress
    from sreagent.workspace import open_workspace

    workspace = open_workspace()
    server, incident = sharing.holder(workspace, incident) if incident else (None, "")
    with progress(output, "Reading the plan") as listener:
        view = server.resume(incident) if server else triage.resume(workspace, incident, host, listener)
    _finish(workspace, view, output, may_ask=workspace.config.server is None, post=False)


@app.command()
def snapshot(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder for the case.")],
    context: Context = "",
    namespace: Namespace = "",
    alert: Annotated[
        str | None, typer.Option(metavar="ALERT", help="The alert that the case is about.")
    ] = None,
    incident: Annotated[
        str, typer.Option(metavar="ID", help="Record this incident, not the cluster.", show_default=False)
    ] = "",
) -> None:
    """Record a live namespace or an incident as a redacted case.

    With no option, it records the latest incident.
    """
    from sreagent.app.snapshot import snapshot_incident, snapshot_live
    from sreagent.app.triage import TriageRequest
    from sreagent.cli import terminal
    from sreagent.workspace import open_workspace

    workspace = open_workspace()
    if incident or not (context or namespace or alert):
        recorded = snapshot_incident(workspace, incident, folder)
    else:
        recorded = snapshot_live(
            workspace, TriageRequest(alert, context=context, namespace=namespace), folder
        )
    scope = ", ".join(recorded.target.namespaces) or recorded.target.context
    label = f"labelled {recorded.confirmation.cause}" if recorded.confirmation else "with no label"
    terminal.say(f"Recorded {scope}, {label}. Replay it with:")
    terminal.say_command(f"sreagent triage {folder}")


def _input_is_piped() -> bool:
    """A CI job may leave standard input open and silent for ever, so the wait is bounded."""
    if sys.stdin.isatty():
        return False
    piped = cast("BufferedReader", sys.stdin.buffer)
    end = time.monotonic() + PIPE_PATIENCE_SECONDS
    while (left := end - time.monotonic()) > 0 and select.select([piped], [], [], left)[0]:
        start = piped.peek(1)
        if not start.isspace():
            return bool(start)
        # `echo "$UNSET" | sreagent -p TEXT` pipes nothing but a newline.
        piped.read(len(start))
    return False


def _finish(
    workspace: "Workspace", view: "IncidentView", output: Format, *, may_ask: bool, post: bool
) -> None:
    from sreagent.cli import terminal
    from sreagent.report.json_result import exit_status, result_of

    if output is Format.TEXT:
        from sreagent.cli.screen import show_incident

        show_incident(view)
    failure = _post(workspace, view) if post else {}
    if output is not Format.TEXT:
        terminal.print_json(result_of(view) | failure)
    elif may_ask and terminal.is_interactive() and view.awaits_confirmation:
        from sreagent.cli import confirming

        confirming.hear_objections(workspace, view.incident, output)
        if confirming.agrees(view.incident):
            confirming.confirm_cause(workspace, view.incident, output)
    raise typer.Exit(1 if failure else exit_status(view))


def _post(workspace: "Workspace", view: "IncidentView") -> dict[str, str]:
    """A reply that Slack refuses must not cost the result."""
    from sreagent.app.triage import post_reply
    from sreagent.cli import terminal
    from sreagent.contracts.errors import SreagentError

    try:
        post_reply(workspace, view)
    except SreagentError as error:
        terminal.warn(f"sreagent: {error}")
        return {"error": str(error)}
    terminal.say("Posted the reply to the thread.", stderr=True)
    return {}
