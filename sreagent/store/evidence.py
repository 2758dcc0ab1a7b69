"""One incident's evidence, the payloads behind it, and the checks that have run.

A run adds hundreds of readings and checks and then updates its incident, whose checkpoint takes them along.
"""

import re
import zlib
from collections.abc import Iterable
from dataclasses import replace

import msgspec

from sreagent.contracts.evidence import Evidence, EvidenceKind
from sreagent.contracts.finding import CheckResult
from sreagent.store.database import Database, to_json


class EvidenceLocker:
    def __init__(self, db: Database, incident_id: str) -> None:
        self._db = db
        self._incident = incident_id

    def add(self, evidence: Evidence, payload: bytes = b"") -> Evidence:
        """Store it under the next free id of its kind. The payload is redacted JSON."""
        packed = zlib.compress(payload, 1)
        with self._db.transaction(checkpoint=evidence.kind is not EvidenceKind.READING):
            [(number,)] = self._db.query(
                "select coalesce(max(number), 0) + 1 from evidence where incident = ? and kind = ?",
                (self._incident, evidence.kind),
            )
            stored = replace(evidence, id=f"{evidence.kind}-{number}")
            self._db.query(
                "insert into evidence values (?, ?, ?, ?, ?)",
                (self._incident, evidence.kind, number, to_json(stored), packed),
            )
        return stored

    def overwrite(self, evidence: Evidence, payload: bytes) -> None:
        document, number = to_json(evidence), int(evidence.id.rpartition("-")[2])
        self._db.query(
            "update evidence set document = ?, payload = ? where incident = ? and kind = ? and number = ?",
            (document, zlib.compress(payload, 1), self._incident, evidence.kind, number),
        )

    def get(self, evidence_id: str) -> Evidence | None:
        document = self._column("document", evidence_id)
        return msgspec.json.decode(document, type=Evidence) if document else None

    def payload(self, evidence_id: str) -> bytes:
        packed = self._column("payload", evidence_id)
        return zlib.decompress(packed) if packed else b""

    def all(self, kind: EvidenceKind) -> list[Evidence]:
        rows = self._db.query(
            "select document from evidence where incident = ? and kind = ? order by number",
            (self._incident, kind),
        )
        return [msgspec.json.decode(document, type=Evidence) for (document,) in rows]

    def add_check(self, result: CheckResult, findings: list[Evidence]) -> list[Evidence]:
        """A check and its findings are stored together, so that a crash leaves both or neither."""
        document = to_json(result)
        with self._db.transaction(checkpoint=False):
            self._db.query("replace into checks values (?, ?, ?)", (self._incident, result.check, document))
            return [self.add(evidence) for evidence in findings]

    def overwrite_check(self, result: CheckResult) -> None:
        self._db.query(
            "update checks set document = ? where incident = ? and name = ?",
            (to_json(result), self._incident, result.check),
        )

    def checks(self) -> dict[str, CheckResult]:
        rows = self._db.query(
            "select name, document from checks where incident = ? order by rowid", (self._incident,)
        )
        return {name: msgspec.json.decode(document, type=CheckResult) for name, document in rows}

    def forget_checks(self, names: Iterable[str]) -> None:
        """For results that were reached with other rights than the incident has now."""
        for name in names:
            self._db.query("delete from checks where incident = ? and name = ?", (self._incident, name))

    def clear(self) -> None:
        for table in ("evidence", "checks"):
            self._db.query(f"delete from {table} where incident = ?", (self._incident,))

    def _column(self, column: str, evidence_id: str) -> bytes | None:
        parts = re.fullmatch(r"([a-z]+)-([0-9]{1,9})", evidence_id)
        if not parts:
            return None
        rows = self._db.query(
            f"select {column} from evidence where incident = ? and kind = ? and number = ?",
            (self._incident, parts[1], int(parts[2])),
        )
        return rows[0][0] if rows else None
