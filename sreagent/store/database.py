"""Opens the SQLite file: private to the user, migrated, and safe to share between threads."""

import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import msgspec

from sreagent.contracts.errors import SreagentError
from sreagent.paths import private_folder
from sreagent.store import DATABASE_FILE, migrations
from sreagent.store.locks import in_turn

BUSY_SECONDS = 15
# How long a checkpoint waits for other connections. What it leaves goes with the next one.
_CHECKPOINT_MILLISECONDS = 50


def to_json(value: object) -> str:
    return msgspec.json.encode(value).decode()


class Database:
    """Each write ends with a checkpoint, so that the file alone is a whole backup however we end."""

    def __init__(self, home: Path) -> None:
        self.path = private_folder(home) / DATABASE_FILE
        self.path.touch(mode=0o600)
        self._lock = threading.RLock()
        self._connection = sqlite3.connect(
            self.path, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False
        )
        with self._reporting_errors(), in_turn(home / ".migration.lock"):
            self._connection.executescript(
                "pragma auto_vacuum = full; pragma journal_mode = wal; pragma synchronous = normal;"
                " pragma foreign_keys = on; pragma secure_delete = on"
            )
            self._migrate()
            self._checkpoint()

    def query(self, sql: str, parameters: Sequence[object] = ()) -> list[Any]:
        with self._lock, self._reporting_errors():
            changes = self._connection.total_changes
            rows = self._connection.execute(sql, parameters).fetchall()
            self._checkpoint_if_changed(changes)
            return rows

    @contextmanager
    def transaction(self, *, checkpoint: bool = True) -> Iterator[None]:
        """Takes the write lock at once, so that a read and the write that follows it are one step.

        A checkpoint waits for the disk. Leave it out only for the many writes that another soon follows.
        """
        with self._lock, self._reporting_errors():
            if self._connection.in_transaction:
                yield
                return
            changes = self._connection.total_changes
            with self._connection:
                self._connection.execute("begin immediate")
                yield
            if checkpoint:
                self._checkpoint_if_changed(changes)

    @property
    def changes(self) -> int:
        """How many rows this connection has written."""
        return self._connection.total_changes

    def empty_log(self) -> None:
        """The write-ahead log keeps the old text of a row until it is emptied."""
        self.query("pragma wal_checkpoint(truncate)")

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def _checkpoint_if_changed(self, changes: int) -> None:
        if self._connection.total_changes != changes and not self._connection.in_transaction:
            self._checkpoint()

    def _checkpoint(self) -> None:
        """The log is emptied too: left beside a restored copy, it would be replayed into it."""
        self._connection.execute(f"pragma busy_timeout = {_CHECKPOINT_MILLISECONDS}")
        # The write itself has succeeded, even if the disk has no room for this.
        with suppress(sqlite3.OperationalError):
            self._connection.execute("pragma wal_checkpoint(truncate)").fetchall()
        self._connection.execute(f"pragma busy_timeout = {BUSY_SECONDS * 1000}")

    def _migrate(self) -> None:
        known, applied = set(migrations.known()), migrations.applied(self._connection)
        if applied - known:
            raise SreagentError(f"{self.path} was written by a newer sreagent; upgrade to open it")
        if known - applied:
            migrations.apply_pending(self._connection)

    @contextmanager
    def _reporting_errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise SreagentError(f"cannot use {self.path}: {error}") from error
