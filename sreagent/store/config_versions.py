"""Earlier contents of ConfigMaps. Kubernetes keeps none, so what triages and patrols read is remembered."""

import json
from collections.abc import Callable, Mapping
from datetime import UTC, datetime

from sreagent.contracts.change import ConfigVersion
from sreagent.contracts.clock import rfc3339, utc_now
from sreagent.store.database import Database

VERSIONS_KEPT = 5
# A larger one is data, such as dashboards.
MAX_CHARACTERS = 200_000

_ONE = "place = ? and namespace = ? and name = ?"


def place_of(context: str, *, snapshot: bool) -> str:
    """A recording of a cluster says nothing of how that cluster is now."""
    return f"{'snapshot' if snapshot else 'live'} {context}"


class ConfigVersions:
    def __init__(self, db: Database) -> None:
        self._db = db

    def record(self, place: str, namespace: str, maps: Mapping[str, Mapping[str, str]], at: datetime) -> None:
        """`maps` is the redacted data of each ConfigMap, by name."""
        # The time is a version's key, and two versions can be seen within one second.
        moment = at.astimezone(UTC).isoformat(timespec="microseconds")
        with self._db.transaction(checkpoint=False):
            for name, data in maps.items():
                if len(text := json.dumps(data, sort_keys=True)) <= MAX_CHARACTERS:
                    self._record((place, namespace, name), text, moment)

    def of(self, place: str, namespace: str, name: str) -> list[ConfigVersion]:
        """Oldest first. Each differs from the one before it. Times are whole seconds, as in Kubernetes."""
        rows = self._db.query(
            f"select data, first_seen, last_seen from config_versions where {_ONE} order by first_seen",
            (place, namespace, name),
        )
        return [
            ConfigVersion(
                json.loads(data), *(datetime.fromisoformat(at).replace(microsecond=0) for at in times)
            )
            for data, *times in rows
        ]

    def mask(self, since: datetime, mask: Callable[[str], str]) -> None:
        """In what has been recorded since then."""
        rows = self._db.query(
            "select rowid, data from config_versions where recorded_at >= ?", (rfc3339(since),)
        )
        for row, text in rows:
            if mask(text) != text:
                data = {key: mask(value) for key, value in json.loads(text).items()}
                self._db.query(
                    "update config_versions set data = ? where rowid = ?",
                    (json.dumps(data, sort_keys=True), row),
                )

    def delete_before(self, moment: datetime) -> None:
        self._db.query("delete from config_versions where recorded_at < ?", (rfc3339(moment),))

    def _record(self, key: tuple[str, str, str], text: str, at: str) -> None:
        known = self._db.query(
            f"select first_seen, last_seen, data from config_versions where {_ONE} and first_seen <= ?"
            " order by first_seen desc limit 1",
            (*key, at),
        )
        first, last = known[0][:2] if known and known[0][2] == text else (at, at)
        self._db.query(
            "replace into config_versions values (?, ?, ?, ?, ?, ?, ?)",
            (*key, first, max(last, at), rfc3339(utc_now()), text),
        )
        self._db.query(
            f"delete from config_versions where rowid in (select rowid from config_versions where {_ONE}"
            " order by first_seen desc limit -1 offset ?)",
            (*key, VERSIONS_KEPT),
        )
