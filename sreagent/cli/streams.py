"""The standard streams: a script may close them at any time without cutting a command short."""

import io
import os
import re
import shutil
import sys
import textwrap
from typing import Any, TextIO

_COMMAND = re.compile(r"`[^`]*`|\b(?:sreagent|kubectl) .*")


class _Outlet(io.FileIO):
    """Once `| head` has had enough, the work still ends as it would have, with its own exit status."""

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except BrokenPipeError:
            return len(data)


def steady_streams() -> None:
    # In this order, so that each closed stream gets its own descriptor back.
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.open(os.devnull, os.O_RDWR), mode, closefd=False))  # noqa: SIM115
    sys.stdout, sys.stderr = _steadied(sys.stdout), _steadied(sys.stderr)


def folded(line: str) -> str:
    """Broken between words for the terminal. A command stays whole, so that it can be copied."""
    held = _COMMAND.sub(lambda command: command[0].replace(" ", "\0"), line)
    width = max(20, shutil.get_terminal_size().columns - 2)
    lines = textwrap.wrap(held, width, break_long_words=False, break_on_hyphens=False)
    return "\n  ".join(lines).replace("\0", " ")


def _steadied(stream: Any) -> TextIO:
    return io.TextIOWrapper(
        io.BufferedWriter(_Outlet(stream.fileno(), "w", closefd=False)),
        encoding=stream.encoding,
        errors="replace",
        line_buffering=stream.line_buffering or stream.write_through,
    )
