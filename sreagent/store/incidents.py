"""Incidents and their history. The store, not plan.md, is the authority on the phase."""

import shutil
from collections.abc import Callable
from datetime import datetime
from pathlib import Path

import msgspec

from sreagent.contracts.clock import rfc3339
from sreagent.contracts.errors import UsageError
from sreagent.contracts.ids import full_id
from sreagent.contracts.incident import Event, Incident
from sreagent.contracts.session import Phase
from sreagent.store import TRACE_ID_QUERY
from sreagent.store.database import Database, to_json


class Incidents:
    def __init__(self, db: Database) -> None:
        self._db = db

    def lock_path(self, incident_id: str) -> Path:
        return self.folder(incident_id) / ".lock"

    def folder(self, incident_id: str) -> Path:
        """Holds the incident's plan.md and report.md."""
        return self._db.path.parent / "incidents" / incident_id

    def add(self, incident: Incident) -> None:
        self._db.query(
            "insert into incidents values (?, ?, ?, ?)",
            (incident.id, rfc3339(incident.created_at), incident.phase, to_json(incident)),
        )

    def find(self, given: str) -> Incident:
        """By an id as a person typed it."""
        return self.get(
            full_id(given, lambda: (one for (one,) in self._db.query("select id from incidents")))
        )

    def get(self, incident_id: str) -> Incident:
        rows = self._db.query("select document from incidents where id = ?", (incident_id,))
        if not rows:
            raise UsageError(f"there is no incident {incident_id!r}; `sreagent list` shows them")
        return msgspec.json.decode(rows[0][0], type=Incident)

    def phase(self, incident_id: str) -> Phase:
        rows = self._db.query("select phase from incidents where id = ?", (incident_id,))
        return Phase(rows[0][0]) if rows else Phase.INVESTIGATE

    def trace_id(self, incident_id: str) -> str:
        rows = self._db.query(TRACE_ID_QUERY, (incident_id,))
        return (rows[0][0] or "") if rows else ""

    def update(self, incident_id: str, change: Callable[[Incident], Incident]) -> Incident:
        """Apply a change to the stored incident, so that two processes never undo each other."""
        with self._db.transaction():
            incident = change(self.get(incident_id))
            self._db.query(
                "update incidents set phase = ?, document = ? where id = ?",
                (incident.phase, to_json(incident), incident_id),
            )
        return incident

    def newest_first(self) -> list[Incident]:
        rows = self._db.query("select document from incidents order by created_at desc, rowid desc")
        return [msgspec.json.decode(document, type=Incident) for (document,) in rows]

    def add_event(self, incident_id: str, event: Event) -> None:
        # A run tells of every check, and ends with an update.
        with self._db.transaction(checkpoint=event.kind != "check"):
            self._db.query(
                "insert into events (incident, document) values (?, ?)", (incident_id, to_json(event))
            )

    def events(self, incident_id: str) -> list[Event]:
        rows = self._db.query("select document from events where incident = ? order by rowid", (incident_id,))
        return [msgspec.json.decode(document, type=Event) for (document,) in rows]

    def change_events(self, incident_id: str, change: Callable[[Event], Event]) -> None:
        for row, document in self._db.query(
            "select rowid, document from events where incident = ?", (incident_id,)
        ):
            old = msgspec.json.decode(document, type=Event)
            if (new := change(old)) != old:
                self._db.query("update events set document = ? where rowid = ?", (to_json(new), row))

    def delete(self, incident_id: str) -> None:
        """Its evidence and files go with it."""
        shutil.rmtree(self.folder(incident_id), ignore_errors=True)
        self._db.query("delete from incidents where id = ?", (incident_id,))

    def delete_before(self, moment: datetime) -> list[str]:
        rows = self._db.query("select id from incidents where created_at < ?", (rfc3339(moment),))
        for (incident_id,) in rows:
            self.delete(incident_id)
        return [incident_id for (incident_id,) in rows]
