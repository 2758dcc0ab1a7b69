"""Operations, and the encrypted data that belongs to them."""

from collections.abc import Callable
from datetime import datetime

import msgspec

from sreagent.contracts.clock import rfc3339
from sreagent.contracts.errors import UsageError
from sreagent.contracts.operation import Operation
from sreagent.store.database import Database


class Operations:
    def __init__(self, db: Database) -> None:
        self._db = db
        self.transaction = db.transaction

    def add(self, operation: Operation) -> None:
        self._db.query(
            "insert into operations values (?, ?, ?, ?)",
            (operation.id, rfc3339(operation.created_at), operation.incident or None, _encode(operation)),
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
                "update operations set document = ? where id = ?", (_encode(operation), operation_id)
            )
        return operation

    def newest_first(self) -> list[Operation]:
        return self._select("order by rowid desc")

    def of_incident(self, incident_id: str) -> list[Operation]:
        return self._select("where incident = ? order by rowid", incident_id)

    def put_sealed(self, operation_id: str, name: str, data: bytes) -> None:
        self._db.query("replace into sealed values (?, ?, ?)", (operation_id, name, data))

    def sealed(self, operation_id: str, name: str) -> bytes | None:
        rows = self._db.query(
            "select data from sealed where operation = ? and name = ?", (operation_id, name)
        )
        return rows[0][0] if rows else None

    def delete_before(self, moment: datetime) -> None:
        # Looking first spares every command the write lock.
        if self._db.query("select 1 from operations where created_at < ? limit 1", (rfc3339(moment),)):
            self._db.query("delete from operations where created_at < ?", (rfc3339(moment),))

    def _select(self, clause: str, *values: str) -> list[Operation]:
        rows = self._db.query(f"select document from operations {clause}", values)
        return [msgspec.json.decode(document, type=Operation) for (document,) in rows]


def _encode(operation: Operation) -> str:
    return msgspec.json.encode(operation).decode()
