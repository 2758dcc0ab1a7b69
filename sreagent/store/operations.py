"""Operations, and the encrypted data that belongs to them."""

from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from sreagent.contracts.clock import rfc3339
from sreagent.contracts.errors import SreagentError, UsageError
from sreagent.contracts.operation import Operation
from sreagent.paths import write_private
from sreagent.store.database import Database, to_json
from sreagent.store.locks import in_turn

if TYPE_CHECKING:
    from cryptography.fernet import Fernet

KEY_FILE = "sealing.key"


class Operations:
    def __init__(self, db: Database) -> None:
        self._db = db
        self.transaction = db.transaction

    def lock_path(self, operation_id: str) -> Path:
        """Locked for as long as a process works on the operation."""
        return self._db.path.parent / "operations" / f"{operation_id}.lock"

    def add(self, operation: Operation) -> None:
        self._db.query(
            "insert into operations values (?, ?, ?, ?)",
            (operation.id, rfc3339(operation.created_at), operation.incident or None, to_json(operation)),
        )

    def get(self, operation_id: str) -> Operation:
        found = self._select("where id = ?", operation_id)
        if not found:
            raise UsageError(f"there is no operation {operation_id!r}; `sreagent ops` shows them")
        return found[0]

    def update(self, operation_id: str, change: Callable[[Operation], Operation]) -> Operation:
        """Apply a change to the stored operation, so that two processes never undo each other."""
        with self._db.transaction():
            operation = change(self.get(operation_id))
            self._db.query(
                "update operations set document = ? where id = ?", (to_json(operation), operation_id)
            )
        return operation

    def newest_first(self) -> list[Operation]:
        return self._select("order by rowid desc")

    def of_incident(self, incident_id: str) -> list[Operation]:
        return self._select("where incident = ? order by rowid", incident_id)

    def put_sealed(self, operation_id: str, name: str, data: bytes) -> None:
        self._db.query(
            "replace into sealed values (?, ?, ?)", (operation_id, name, self._cipher().encrypt(data))
        )

    def sealed(self, operation_id: str, name: str) -> bytes | None:
        from cryptography.fernet import InvalidToken

        rows = self._db.query(
            "select data from sealed where operation = ? and name = ?", (operation_id, name)
        )
        try:
            return self._cipher().decrypt(rows[0][0]) if rows else None
        except InvalidToken:
            raise SreagentError(
                f"{KEY_FILE} is not the key that sealed the {name} of {operation_id}"
            ) from None

    def delete_before(self, moment: datetime) -> list[str]:
        """Those that had ended by then. An unfinished one is never deleted."""
        old = self._select("where created_at < ?", rfc3339(moment))
        ended = [one.id for one in old if not one.is_open and all(step.at < moment for step in one.history)]
        for operation_id in ended:
            self._db.query("delete from operations where id = ?", (operation_id,))
            self.lock_path(operation_id).unlink(missing_ok=True)
        return ended

    def _cipher(self) -> "Fernet":
        from cryptography.fernet import Fernet

        path = self._db.path.with_name(KEY_FILE)
        with in_turn(path.with_name(".sealing.lock")):
            if not path.exists():
                write_private(path, Fernet.generate_key().decode())
        try:
            return Fernet(path.read_bytes())
        except ValueError:
            raise SreagentError(f"{path} is damaged") from None

    def _select(self, clause: str, *values: str) -> list[Operation]:
        rows = self._db.query(f"select document from operations {clause}", values)
        return [msgspec.json.decode(document, type=Operation) for (document,) in rows]
