"""What a check may know about the place where a program runs."""

import os
import re
from collections.abc import Callable, Collection
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

from sreagent.guard.gate.arguments import Call
from sreagent.guard.gate.holes import is_known
from sreagent.guard.gate.rulebook import Rulebook
from sreagent.guard.gate.ruling import Unsafe
from sreagent.guard.protected import Protected

_STREAMS = ("-", "/dev/stdin", "/dev/null", "/dev/fd/63")


class Shape(Enum):
    NOTHING = auto()
    OPAQUE = auto()
    TEXT = auto()
    NAMES = auto()
    REFERENCES = auto()
    # What `kubectl get` prints: columns with the name first, or the namespace and then the name; or JSON.
    TABLE = auto()
    NAMESPACED_TABLE = auto()
    OBJECTS = auto()


class Stream(NamedTuple):
    """What is known about a program's output, and so about the next one's input."""

    shape: Shape = Shape.OPAQUE
    text: str = ""


OPAQUE = Stream()
# The input of a program that has no pipe before it.
NOTHING = Stream(Shape.NOTHING)


class Scene(NamedTuple):
    book: Rulebook
    protected: Protected
    dev_contexts: Collection[str]
    # The dev contexts that the command changes, as they are found.
    changed: list[str]
    cwd: Path
    stdin: Stream = NOTHING
    # Sees each program that the command would run, and may raise Unsafe.
    observe: Callable[[Call], None] = lambda _: None

    def path(self, word: str) -> Path:
        if not is_known(word):
            raise Unsafe("it reads a file whose name is known only when it runs")
        return self.cwd / word

    def read_file(self, word: str) -> None:
        if word in _STREAMS:
            return
        path = self.path(word)
        # These lead somewhere else in the command's process than in the gate's, or to the network.
        if re.match(
            r"/+(inet[46]?/|dev/(?!null$|zero$|u?random$).|proc/[^/]+/(cwd|root|fd|task))",
            os.path.normpath(path),
        ):
            raise Unsafe(f"{word} is a device or a link into a process")
        if re.search(r"(^|/)\.\w[^/]*[*?\[]", word):
            raise Unsafe(f"{word} is a pattern for hidden files, where credentials are kept")
        if reason := self.protected.unreadable(word if word.startswith("~") else path):
            raise Unsafe(reason)

    def read_tree(self, word: str, wanted: Callable[[str], bool] = lambda _: True) -> None:
        self.read_file(word)
        if word.startswith("/") and Path.home().is_relative_to(os.path.normpath(word)):
            raise Unsafe(f"{word} takes in the whole home folder, where credentials are kept")
        if word not in _STREAMS and (reason := self.protected.unsearchable(self.path(word), wanted)):
            raise Unsafe(reason)

    def change(self, title: str, contexts: Collection[str]) -> None:
        if not contexts:
            raise Unsafe(f"{title} changes a cluster and names no context, so it counts as production")
        for context in contexts:
            if context not in self.dev_contexts:
                raise Unsafe(
                    f"{title} changes the context {context!r}, which counts as production: "
                    "config.yaml does not class it as dev, or records another API server for it"
                )
        self.changed.extend(contexts)
