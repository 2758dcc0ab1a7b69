"""One incident's delegations to remote agents."""

import msgspec

from sreagent.contracts.delegation import Delegation
from sreagent.store.database import Database, to_json


class Delegations:
    def __init__(self, db: Database, incident_id: str) -> None:
        self._db = db
        self._incident = incident_id

    def put(self, delegation: Delegation) -> Delegation:
        self._db.query(
            "insert into delegations values (?, ?, ?)"
            " on conflict (id) do update set document = excluded.document",
            (delegation.id, self._incident, to_json(delegation)),
        )
        return delegation

    def all(self) -> list[Delegation]:
        rows = self._db.query(
            "select document from delegations where incident = ? order by rowid", (self._incident,)
        )
        return [msgspec.json.decode(document, type=Delegation) for (document,) in rows]
