"""The `sreagent` program: gathers the commands and turns every ending into an exit status."""

import gc
import importlib
import os
import pkgutil
import re
import signal
import sys
import threading
from contextlib import suppress
from typing import Annotated, NoReturn

import typer

from sreagent import __version__
from sreagent.cli import commands
from sreagent.cli.help import SHOW_ALL, SectionedGroup
from sreagent.cli.streams import folded, steady_streams
from sreagent.contracts.errors import SreagentError, UsageError

_STOPS = (signal.SIGINT, signal.SIGTERM)
_INTERRUPTED = 128 + signal.SIGINT
# Where free text goes, for when it was typed somewhere else.
_EXAMPLES = {
    "sreagent confirm": 'INCIDENT --cause "the provider is slow" --object shop/payments',
    "sreagent close": 'INCIDENT --note "raised the limit"',
    "sreagent note": 'INCIDENT -- "any text, also with -dashes"',
    "sreagent teach": '--log "pool exhausted" --means "The nightly export holds the pool."',
    "sreagent postmortem": "INCIDENT > postmortem.md",
}
_WANTS_JSON = re.compile(r"\0(?:--output-format[=\0]|-p?o\0?)(?i:(?:stream-)?json)(?:\0|$)")


def build_app(command: str = "") -> typer.Typer:
    """A triage does not wait for all the other commands to be built."""
    app = typer.Typer(
        cls=SectionedGroup,
        epilog="First time? `sreagent demo` shows a triage, and `sreagent init` sets it up. "
        "`sreagent --help-all` lists every command, and `sreagent COMMAND -h` explains one. "
        "An id may be left out when it is obvious.",
        add_completion=command != "triage",
        no_args_is_help=True,
        # Rich would double the time that --help takes.
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_root)
    areas = [area.name for area in pkgutil.iter_modules(commands.__path__)]
    for area in ["triage"] if command == "triage" else areas:
        app.add_typer(importlib.import_module(f"{commands.__name__}.{area}").app)
    return app


def main() -> NoReturn:
    arguments = _headless_as_triage(sys.argv[1:])
    if arguments[:1] == ["help"]:
        arguments = [*arguments[1:], "--help"]
    # A cluster's JSON is millions of objects and no cycles; the default collector would take half the time.
    gc.set_threshold(2_000_000 if arguments[:1] == ["triage"] else 200_000)
    received: list[int] = []

    def unwind(number: int, _frame: object) -> NoReturn:
        received.append(number)
        raise KeyboardInterrupt

    steady_streams()
    try:
        for number in _STOPS:
            signal.signal(number, unwind)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, _STOPS)
        status = _run(arguments)
    except KeyboardInterrupt:
        status = _INTERRUPTED
    # Another signal now ends us without a word.
    for number in _STOPS:
        signal.signal(number, lambda stop, _frame: os._exit(128 + stop))
    if received and status == _INTERRUPTED:
        _print_failure(f"stopped by {signal.Signals(received[0]).name}", status, arguments)
    _leave(128 + received[0] if received else status)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"sreagent {__version__}")
        raise typer.Exit


def _print_all_help(context: typer.Context, wanted: bool) -> None:
    if wanted:
        context.meta[SHOW_ALL] = True
        print(context.get_help())
        raise typer.Exit


def _root(
    _help_all: Annotated[
        bool, typer.Option("--help-all", callback=_print_all_help, is_eager=True, help="List every command.")
    ] = False,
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
    if not (arguments and arguments[0].startswith("-")):
        return arguments
    # Most programs also take a long option's value after an equals sign.
    words = [part for word in arguments for part in word.split("=", int(word.startswith("--print=")))]
    return ["triage", *words] if {"-p", "--print"} & set(words) else arguments


def _run(arguments: list[str]) -> int:
    try:
        status = build_app("".join(arguments[:1]))(arguments, prog_name="sreagent", standalone_mode=False)
        sys.stdout.flush()
    except SystemExit as ending:
        return int(ending.code or 0)
    except typer.Abort:
        # Ctrl-C or Ctrl-D at a question leaves the cursor behind it.
        _complain("\nStopped.")
        return 1
    except typer.TyperException as error:
        return _misused(error, arguments)
    except SreagentError as error:
        return _fail(str(error), error.exit_status, arguments, error)
    except OSError as error:
        message = ": ".join(filter(None, [error.filename and str(error.filename), error.strerror]))
        return _fail(message or str(error), 1, arguments, error)
    except Exception as error:
        if os.environ.get("SREAGENT_DEBUG"):
            raise
        return _fail(
            f"internal error, {type(error).__name__}: {error} (SREAGENT_DEBUG=1 shows where)", 1, arguments
        )
    return status if isinstance(status, int) else 0


def _misused(error: typer.TyperException, arguments: list[str]) -> int:
    message = error.format_message()
    if message.startswith("Usage:"):
        # A group of commands with none named answers with its help.
        _complain(message)
        return error.exit_code
    command = getattr(getattr(error, "ctx", None), "command_path", "sreagent")
    if command in _EXAMPLES:
        error.add_note(f"For example: {command} {_EXAMPLES[command]}")
    return _fail(f"{message.removesuffix('.')} (see `{command} -h`)", error.exit_code, arguments, error)


def _fail(message: str, status: int, arguments: list[str], error: Exception | None = None) -> int:
    """An error's notes are the choices or the next step. A script gets them on the same line."""
    from sreagent.contracts.text import one_line
    from sreagent.policy.redaction import redact_text

    parts = [one_line(redact_text(part), 1200) for part in (message, *getattr(error, "__notes__", ()))]
    lines = [f"sreagent: {parts[0]}", *parts[1:]]
    _complain("\n  ".join(map(folded, lines)) if sys.stderr.isatty() else "; ".join(lines))
    _print_failure(parts[0], status, arguments)
    return status


def _complain(text: str) -> None:
    """The problem may be that nothing can be written. Then the exit status has to say it."""
    with suppress(OSError):
        print(text, file=sys.stderr)


def _print_failure(line: str, status: int, arguments: list[str]) -> None:
    """A script that asked for JSON gets its one object however the triage ends."""
    if arguments[:1] not in (["triage"], ["resume"]) or not _WANTS_JSON.search("\0".join(arguments)):
        return
    from sreagent.cli import progress, terminal

    # After bad input there is nothing to resume.
    incident = progress.started[-1] if progress.started and status != UsageError.exit_status else None
    result = (
        {"incident": incident, "outcome": "failure", "verdict": "unknown", "status": "unknown", "error": line}
        | dict.fromkeys(("host", "phase", "report"))
        | dict.fromkeys(("candidates", "evidence", "gaps", "operations"), ())
        | {"usage": dict.fromkeys(("raw_tokens", "main_context_tokens", "largest_fork_tokens"), 0)}
    )
    with suppress(OSError):
        terminal.print_json(result)


def _leave(status: int) -> NoReturn:
    """A read that outlived its deadline or a Ctrl-C must not hold the terminal. Children die with us."""
    try:
        sys.stdout.flush()
        sys.stderr.flush()
    except OSError:
        # It has been reported, and Python would try once more and exit with a status of its own.
        os._exit(status or 1)
    if threading.active_count() > 1:
        os._exit(status)
    # Spares the last collection a walk through a cluster's JSON.
    gc.freeze()
    sys.exit(status)
