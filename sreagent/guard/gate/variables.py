"""Which variables a command may set and read. Many steer programs, and many hold credentials."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from sreagent.guard.gate.expansion import Value
from sreagent.guard.gate.holes import ANY, NAME, is_known
from sreagent.guard.gate.rulebook import Rulebook
from sreagent.guard.gate.ruling import Unsafe


def check_for_program(name: str, value: str, book: Rulebook) -> None:
    """For a variable that a program will see."""
    harmless = book.lists_under("harmless_settings", f"{name}={value}") and is_known(value)
    if not harmless and not book.lists_under("scratch_variables", name):
        raise Unsafe(f"setting {name} can change what a program does or whom it talks to")


def check_assignment(name: str, value: str, exported: bool, book: Rulebook) -> None:
    if not (name.isascii() and name.isidentifier()):
        raise Unsafe(f"{name!r} is not the name of a variable")
    # Assigning to a variable that is in the environment already changes it for every later program.
    if exported or name in os.environ or book.lists_under("steering_variables", name):
        check_for_program(name, value, book)


def inherited(name: str, folders: Sequence[Path], book: Rulebook) -> Value:
    """The value of a variable that the command has not set itself.

    The host starts a new shell for each command, so no earlier command can have set it either.
    """
    if name == "HOME":
        return Value(str(Path.home()))
    if name == "PWD" and len(folders) == 1:
        return Value(str(folders[0]))
    if book.lists_under("scratch_variables", name) or book.lists_under("naming_variables", name):
        if not (given := os.environ.get(name)):
            # Empty, or a name from the person's start-up files.
            return Value(NAME, unset=True)
        return Value(NAME, single=True) if re.fullmatch(r"\w[\w.-]*", given) else Value(ANY)
    if book.lists_under("readable_variables", name):
        return Value(ANY)
    raise Unsafe(f"${name} is not set in this command, and could hold anything, a credential included")
