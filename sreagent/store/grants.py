"""Time-limited grants of another team's namespace to one incident."""

import msgspec

from sreagent.contracts.clock import utc_now
from sreagent.contracts.incident import IncidentState
from sreagent.contracts.pack import NamespaceGrant
from sreagent.store.database import Database, to_json


class Grants:
    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, grant: NamespaceGrant) -> None:
        self._db.query(
            "replace into grants values (?, ?, ?)",
            (grant.incident, grant.namespace, to_json(grant)),
        )

    def end(self, grant: NamespaceGrant) -> None:
        self._db.query(
            "delete from grants where incident = ? and namespace = ?", (grant.incident, grant.namespace)
        )

    def active(self, incident_id: str = "") -> list[NamespaceGrant]:
        """A grant ends when its time is up or its incident is closed."""
        rows = self._db.query(
            "select grants.document from grants join incidents on id = incident"
            " where ? in ('', incident) and json_extract(incidents.document, '$.state') != ?",
            (incident_id, IncidentState.CLOSED),
        )
        grants = (msgspec.json.decode(document, type=NamespaceGrant) for (document,) in rows)
        return [grant for grant in grants if grant.until > utc_now()]
