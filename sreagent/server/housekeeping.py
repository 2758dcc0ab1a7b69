"""What any process that stays up needs: a log, loops that survive an error, and retention."""

import asyncio
import logging
import sys
import time
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import NoReturn

from sreagent.contracts.errors import SreagentError
from sreagent.contracts.text import one_line
from sreagent.policy.redaction import redact_text
from sreagent.server.pool import remove_leftovers
from sreagent.workspace import open_workspace

log = logging.getLogger("sreagent")


class _OneLine(logging.Formatter):
    """An alert's text can neither forge a line nor leak a secret."""

    def format(self, record: logging.LogRecord) -> str:
        moment = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(record.created))
        return f"{moment} {one_line(redact_text(super().format(record)), 2000)}"


class _NoFlood(logging.Filter):
    """A stranger can make a library complain at will, so each of its complaints is logged once a minute."""

    def __init__(self) -> None:
        super().__init__()
        self._minutes: dict[tuple[str, int], int] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        place, minute = (record.pathname, record.lineno), int(record.created // 60)
        is_repeat, self._minutes[place] = self._minutes.get(place) == minute, minute
        return record.name == log.name or not is_repeat


def start_logging() -> None:
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(_OneLine())
    handler.addFilter(_NoFlood())
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    log.setLevel(logging.INFO)


def log_error(doing: str, error: Exception) -> None:
    log.warning("%s failed: %s", doing, error, exc_info=not isinstance(error, SreagentError | OSError))


async def forever(
    doing: str, step: Callable[[], Awaitable[object]], pause: float, backoff: float
) -> NoReturn:
    while True:
        try:
            await step()
        except Exception as error:
            log_error(doing, error)
            await asyncio.sleep(backoff)
        await asyncio.sleep(pause)


async def enforce_retention(home: Path) -> NoReturn:
    def tidy() -> None:
        open_workspace(home).db.close()
        remove_leftovers(home)

    await forever("retention", lambda: asyncio.to_thread(tidy), pause=3600, backoff=0)
