"""The problems that patrols have found and not yet seen go."""

from collections.abc import Iterable
from datetime import datetime

import msgspec

from sreagent.contracts.clock import rfc3339, utc_now
from sreagent.contracts.patrol import Problem
from sreagent.store.database import Database, to_json


class PatrolMemory:
    def __init__(self, db: Database, place: str) -> None:
        self._db = db
        self._place = place

    def recall(self, not_before: datetime) -> list[Problem]:
        """What no patrol has seen since then is deleted, wherever it was found."""
        self._db.query("delete from patrol_problems where recorded_at < ?", (rfc3339(not_before),))
        rows = self._db.query("select document from patrol_problems where place = ?", (self._place,))
        return [msgspec.json.decode(document, type=Problem) for (document,) in rows]

    def revise(self, forget: Iterable[Problem], remember: Iterable[Problem]) -> None:
        with self._db.transaction():
            for problem in forget:
                self._db.query(
                    "delete from patrol_problems where place = ? and key = ?",
                    (self._place, to_json(problem.key)),
                )
            for problem in remember:
                self._db.query(
                    "replace into patrol_problems values (?, ?, ?, ?)",
                    (self._place, to_json(problem.key), rfc3339(utc_now()), to_json(problem)),
                )
