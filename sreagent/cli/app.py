"""The `sreagent` program: gathers the commands and turns every ending into an exit status."""

import gc
import importlib
import os
import pkgutil
import signal
import sys
import threading
from typing import Annotated, NoReturn

import typer

from sreagent.cli import commands
from sreagent.contracts.errors import SreagentError

# What is needed at 3 a.m. leads the help; other areas follow by name.
_LEADING_AREAS = ("triage", "incident", "operation")


def build_app() -> typer.Typer:
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        # Rich would double the time that --help takes.
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_root)
    areas = {module.name for module in pkgutil.iter_modules(commands.__path__)}
    for area in dict.fromkeys([*filter(areas.__contains__, _LEADING_AREAS), *sorted(areas)]):
        app.add_typer(importlib.import_module(f"{commands.__name__}.{area}").app)
    return app


def main() -> NoReturn:
    arguments = _headless_as_triage(sys.argv[1:])
    # A cluster's JSON is millions of objects and no cycles; the default collector would take half the time.
    gc.set_threshold(200_000)
    received: list[int] = []

    def unwind(number: int, _frame: object) -> NoReturn:
        received.append(number)
        raise KeyboardInterrupt

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, unwind)
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="replace")  # type: ignore[union-attr]
    status = _run(arguments)
    _leave(128 + received[0] if received else status)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"sreagent {version('sreagent')}")
        raise typer.Exit


def _root(
    _version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
    _text: Annotated[
        str | None, typer.Option("--print", "-p", metavar="TEXT", help="Triage without ever prompting.")
    ] = None,
) -> None:
    """Investigates an alert on its own and leaves every change to a person."""


def _headless_as_triage(arguments: list[str]) -> list[str]:
    """`sreagent -p TEXT` takes all of triage's options, in any order."""
    headless = arguments and arguments[0].startswith("-") and {"-p", "--print"} & set(arguments)
    return ["triage", *arguments] if headless else arguments


def _run(arguments: list[str]) -> int:
    try:
        build_app()(arguments, prog_name="sreagent")
    except SystemExit as ending:
        return int(ending.code or 0)
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except SreagentError as error:
        return _fail(str(error), error.exit_status, arguments)
    except OSError as error:
        return _fail(
            ": ".join(filter(None, [error.filename and str(error.filename), error.strerror])), 1, arguments
        )
    except Exception as error:
        if os.environ.get("SREAGENT_DEBUG"):
            raise
        return _fail(
            f"internal error, {type(error).__name__}: {error} (SREAGENT_DEBUG=1 shows where)", 1, arguments
        )
    return 0


def _fail(message: str, status: int, arguments: list[str]) -> int:
    import json

    from sreagent.contracts.text import one_line
    from sreagent.policy.redaction import redact_text

    line = one_line(redact_text(message), 1200)
    print(f"sreagent: {line}", file=sys.stderr)
    formats = {word.rpartition("=")[2].lower() for word in arguments}
    if arguments[0] in ("triage", "resume") and formats & {"json", "stream-json"}:
        print(
            json.dumps(
                {
                    "outcome": "failure",
                    "verdict": "unknown",
                    "status": "unknown",
                    "candidates": [],
                    "error": line,
                }
            )
        )
    return status


def _leave(status: int) -> NoReturn:
    """A read that outlived its deadline or a Ctrl-C must not hold the terminal. Children die with us."""
    if threading.active_count() == 1:
        sys.exit(status)
    try:
        sys.stdout.flush()
        sys.stderr.flush()
    finally:
        os._exit(status)
