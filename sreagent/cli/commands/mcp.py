"""The command that other agents start."""

from pathlib import Path
from typing import Annotated

import typer

from sreagent.cli.options import Context, Namespace

app = typer.Typer()


@app.command()
def mcp(
    context: Context = "",
    namespace: Namespace = "",
    snapshot: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Read this recording, not a cluster.")
    ] = None,
) -> None:
    """Offer triage and reads to another agent, over MCP on stdio.

    The caller cannot leave a context, namespace or recording that is given here.
    """
    import sys

    from sreagent.contracts.extras import require_extra

    require_extra("mcp", "mcp.client.client", "sreagent mcp")
    from sreagent.desk.visitor import Bounds, Visitor
    from sreagent.desk.workspace import open_workspace
    from sreagent.service.mcp_server import serve

    visitor = Visitor(open_workspace(), Bounds(context, namespace, snapshot))
    if sys.stdin.isatty():
        print("Waiting for an MCP client on standard input; Ctrl-D ends it.", file=sys.stderr)
    serve(visitor)
