"""Standing orders to stop. The gateway and the hooks read them on every call."""

from dataclasses import dataclass

from sreagent.contracts.clock import rfc3339, utc_now
from sreagent.store import EVERYTHING
from sreagent.store.database import Database


@dataclass(frozen=True)
class Revocation:
    # An incident's id, an action's id, or EVERYTHING.
    scope: str
    at: str
    by: str
    reason: str

    @property
    def refusal(self) -> str:
        return f"{self.by} revoked {self.scope} at {self.at}"


class Revocations:
    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, scope: str, by: str, reason: str) -> None:
        self._db.query(
            "replace into revocations values (?, ?, ?, ?)", (scope, rfc3339(utc_now()), by, reason)
        )

    def lift(self, scope: str) -> bool:
        with self._db.transaction():
            known = any(revocation.scope == scope for revocation in self.all())
            self._db.query("delete from revocations where scope = ?", (scope,))
        return known

    def all(self) -> list[Revocation]:
        return [Revocation(*row) for row in self._db.query("select * from revocations order by at")]

    def covering(self, *scopes: str) -> Revocation | None:
        return next((found for found in self.all() if found.scope in (EVERYTHING, *scopes)), None)
