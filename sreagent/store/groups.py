"""Which incident each group of alerts belongs to, and what `serve` has yet to do for it."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

import msgspec

from sreagent.store.database import Database, to_json


@dataclass(frozen=True)
class Group:
    incident: str
    key: str
    heard_at: datetime
    # When a triage may start; None if none is pending.
    due_at: datetime | None
    # Names the triage that is pending. A result of an earlier turn does not settle it.
    turn: int = 1
    # Triages in a row that could not read the cluster.
    failures: int = 0
    # Whether people have been told that the triage is overdue.
    late: bool = False
    # Since when a reply has been waiting for Slack, what was last said there, and in which thread.
    unposted_at: datetime | None = None
    posted: str = ""
    thread: str = ""


class Groups:
    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, group: Group) -> None:
        self._db.query("insert into alert_groups values (?, ?, ?, ?, ?)", (group.incident, *_columns(group)))

    def get(self, incident_id: str) -> Group | None:
        return next(iter(self._select("incident = ?", incident_id)), None)

    def latest(self, key: str) -> Group | None:
        return next(iter(self._select("key = ? order by rowid desc limit 1", key)), None)

    def update(self, incident_id: str, change: Callable[[Group], Group]) -> None:
        """Does nothing if the incident has expired meanwhile."""
        with self._db.transaction():
            if group := self.get(incident_id):
                self._db.query(
                    "update alert_groups set key = ?, due = ?, unposted = ?, document = ? where incident = ?",
                    (*_columns(change(group)), incident_id),
                )

    def due(self) -> list[Group]:
        return self._select("due order by rowid")

    def unposted(self) -> list[Group]:
        return self._select("unposted order by rowid")

    def _select(self, clause: str, *values: str) -> list[Group]:
        rows = self._db.query(f"select document from alert_groups where {clause}", values)
        return [msgspec.json.decode(document, type=Group) for (document,) in rows]


def _columns(group: Group) -> tuple[object, ...]:
    return group.key, bool(group.due_at), bool(group.unposted_at), to_json(group)
