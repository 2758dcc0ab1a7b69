"""All output passes here, so that text from a cluster or an alert is never markup or an escape.

Rich is imported where something is drawn, so that JSON output does not wait for it.
"""

import functools
import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import msgspec

from sreagent.contracts.text import printable

if TYPE_CHECKING:
    from rich.console import Console
    from rich.text import Text

# In a pipe, lines are left whole for grep.
_UNWRAPPED = 10_000


@functools.cache
def console(*, stderr: bool = False) -> "Console":
    from rich.console import Console

    stream = sys.stderr if stderr else sys.stdout
    width = None if stream.isatty() else _UNWRAPPED
    return Console(stderr=stderr, width=width, markup=False, emoji=False, highlight=False)


def text(words: object, style: str = "") -> "Text":
    from rich.text import Text

    return Text(printable(str(words)), style=style)


def say(
    words: object = "", style: str = "", *, indent: int = 0, label: str = "", stderr: bool = False
) -> None:
    """A paragraph. Wrapped lines hang under the first, to the right of the label."""
    from rich.text import Text

    out = console(stderr=stderr)
    body = words if isinstance(words, Text) else text(words, style)
    margin = indent + len(label)
    for number, line in enumerate(body.wrap(out, max(20, out.width - margin))):
        line.rstrip()
        lead = Text(" " * indent + label, style="dim") if number == 0 else Text(" " * margin)
        out.print(Text.assemble(lead, line), soft_wrap=True)


def say_command(command: str) -> None:
    """Never wrapped, so that it can be copied."""
    for line in command.splitlines():
        console().print(text(f"  {line}", "cyan"), soft_wrap=True)


def heading(title: str) -> None:
    say()
    say(title, "bold")


def warn(words: object) -> None:
    say(words, "yellow", stderr=True)


def say_labelled(label: str, words: object, style: str = "cyan") -> None:
    """Never wrapped, so that it can be copied."""
    from rich.text import Text

    console().print(Text.assemble((label.ljust(8), "bold"), text(words, style)), soft_wrap=True)


def show_resume_hint(what_happened: str, command: str) -> None:
    """After an interruption or a failure. The command has its own line, clear of the terminal's ^C."""
    warn(f"\n{what_happened}" if sys.stderr.isatty() else what_happened)
    console(stderr=True).print(text(f"  {command}", "cyan"), soft_wrap=True)


def table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Only the last column wraps; the others hold ids and states that must stay whole."""
    from rich.table import Table
    from rich.text import Text

    grid = Table(box=None, pad_edge=False, header_style="bold")
    for column in columns:
        grid.add_column(column, no_wrap=column != columns[-1], overflow="fold")
    for row in rows:
        grid.add_row(*(cell if isinstance(cell, Text) else text(cell) for cell in row))
    for segments in console().render_lines(grid, pad=False):
        line = Text.assemble(*((segment.text, segment.style or "") for segment in segments))
        line.rstrip()
        console().print(line, soft_wrap=True)


def print_json(value: object) -> None:
    import json

    print(json.dumps(msgspec.to_builtins(value)), flush=True)


def is_interactive() -> bool:
    return bool(sys.stdin and sys.stdin.isatty() and sys.stdout.isatty())
