"""Stand-ins for the parts of a word that are known only once the command runs.

A word stays a plain string, with one private-use character for each unknown part. The character
says what can stand there, so `$(kubectl get pods -o name)` may be an operand and `$(cat x)` may not.
"""

import itertools
import math
from collections.abc import Iterator, Sequence

from sreagent.guard.gate.ruling import Unsafe

NAME = "\uf8f0"  # Names, numbers or dates. They never start with a dash.
REFERENCE = "\uf8f1"  # `kind/name` of objects that are not Secrets.
ANY = "\uf8f2"
# Stands before a hole that was not quoted, which the shell may drop or split into several words.
SPLIT = "\uf8f3"

HOLES = NAME + REFERENCE + ANY
MAX_READINGS = 256


def is_known(word: str) -> bool:
    return not any(hole in word for hole in HOLES)


def may_hide_option(word: str) -> bool:
    """Whether the word could turn out to start with a dash although it is not written so."""
    return word[:1] != "-" and word.lstrip(NAME + REFERENCE)[:1] in ("-", ANY)


def splittable(text: str) -> str:
    return "".join(SPLIT + char if char in HOLES else char for char in text)


def shown(text: str) -> str:
    """With an ellipsis for each hole, also where `repr` has escaped it."""
    for hole in HOLES:
        text = text.replace(hole, "…").replace(ascii(hole)[1:-1], "…")
    return text.replace(SPLIT, "")


def readings(words: Sequence[str]) -> Iterator[list[str]]:
    """Every argument list that the words may become. An empty hole shifts all that follows it."""
    if math.prod(4 ** word.count(SPLIT) for word in words) > MAX_READINGS:
        raise Unsafe("it has too many unquoted expansions to follow; quote them")
    for choice in itertools.product(*map(_splits, words)):
        yield [word for part in choice for word in part]


def _splits(word: str) -> list[list[str]]:
    head, *tails = word.split(SPLIT)
    if not tails:
        return [[word]]
    texts = [head]
    for tail in tails:
        hole, rest = tail[0], tail[1:]
        forms = ("", hole, hole + SPLIT + hole, SPLIT + SPLIT.join(hole * 3) + SPLIT)
        texts = [text + form + rest for text in texts for form in forms]
    return [[part for part in text.split(SPLIT) if part] for text in texts]
