"""A missing extra is one line that says what to install."""

from collections.abc import Iterator
from contextlib import contextmanager

from sreagent.contracts.errors import UsageError


@contextmanager
def needing(extra: str, what: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        if (error.name or "sreagent").startswith("sreagent"):
            raise
        raise UsageError(f"{what} needs an extra: pip install 'sreagent[{extra}]'") from None
