"""Commands that run for a team."""

from pathlib import Path
from typing import Annotated

import typer

from sreagent.contracts.cell import Cell

app = typer.Typer()

DEFAULT_PORT = 8471


@app.command()
def serve(
    port: Annotated[
        int, typer.Option(min=0, max=65535, metavar="N", help="0 takes a free one.")
    ] = DEFAULT_PORT,
    listen: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Beyond loopback, TLS is required.")
    ] = "127.0.0.1",
    tls_cert: Annotated[Path | None, typer.Option(metavar="FILE", help="The certificate, as PEM.")] = None,
    tls_key: Annotated[Path | None, typer.Option(metavar="FILE", help="Its key.")] = None,
) -> None:
    """Triage Alertmanager's webhooks, and share the incidents.

    Webhooks go to POST /alerts with the bearer token in SREAGENT_WEBHOOK_TOKEN.
    """
    import asyncio

    from sreagent import paths
    from sreagent.contracts.extras import require_extra

    require_extra("serve", "prometheus_client", "`sreagent serve`")
    from sreagent.service import chores, server

    chores.start_logging()
    address = "127.0.0.1" if listen.lower() == "localhost" else listen
    asyncio.run(server.serve(paths.home(), server.Listening(address, port, tls_cert, tls_key)))


@app.command()
def worker(
    cell: Annotated[
        Cell,
        typer.Option(case_sensitive=False, help="Whose jobs to take. The kubeconfig should read only those."),
    ] = Cell.PRODUCTION,
) -> None:
    """Take triages from the server, through Temporal."""
    import asyncio

    from sreagent import paths
    from sreagent.contracts.extras import require_extra

    require_extra("temporal", "temporalio", "`sreagent worker`")
    from sreagent.service import chores, worker

    chores.start_logging()
    asyncio.run(worker.work(paths.home(), cell))
