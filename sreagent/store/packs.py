"""The installed releases of packs, their stages, and their track records."""

from dataclasses import replace
from pathlib import Path

import msgspec

from sreagent.contracts.pack import SERVING, WITHDRAWN, PackRun, Release, Stage
from sreagent.store.database import Database, to_json


class Releases:
    def __init__(self, db: Database) -> None:
        self._db = db

    def folder(self, name: str, digest: str) -> Path:
        return self._db.path.parent / "packs" / name / digest[:16]

    def all(self, name: str = "") -> list[Release]:
        """Within a pack, the one whose stage changed last comes first."""
        return self._select("where ? in ('', name) order by name, rowid desc", name)

    def serving(self) -> list[Release]:
        return self._select("where stage in (?, ?, ?) order by name", *SERVING)

    def in_production(self) -> list[Release]:
        return self._select("where stage = ? order by name", Stage.PRODUCTION)

    def get(self, digest: str) -> Release | None:
        return next(iter(self._select("where digest = ?", digest)), None)

    def why_withdrawn(self, digest: str) -> str:
        release = self.get(digest)
        if release is None:
            return "it was removed"
        return f"it was {release.stage}" if release.stage in WITHDRAWN else ""

    def move(self, release: Release, stage: Stage, note: str = "") -> Release:
        """Each serving stage holds one release of a pack, so the one that was there makes room."""
        with self._db.transaction():
            for other in self.all(release.name):
                if stage in SERVING and other.stage is stage and other.digest != release.digest:
                    aside = Stage.RETIRED if stage is Stage.PRODUCTION else Stage.REPLACED
                    self.move(other, aside, f"{release.version} took over")
            moved = replace(release, stage=stage, note=note)
            self._db.query(
                "replace into pack_releases values (?, ?, ?, ?)",
                (moved.digest, moved.name, stage, to_json(moved)),
            )
        return moved

    def withdraw(self, release: Release, stage: Stage, note: str) -> Release | None:
        """Returns the release that is back in production in its place, if there is one."""
        with self._db.transaction():
            stored = self.get(release.digest)
            if stored is None or stored.stage is Stage.REVOKED:
                return None
            self.move(stored, stage, note)
            earlier = next((one for one in self.all(release.name) if one.stage is Stage.RETIRED), None)
            if stored.stage is not Stage.PRODUCTION or earlier is None:
                return None
            return self.move(earlier, Stage.PRODUCTION, f"back in place of {release.version}")

    def remove(self, release: Release) -> None:
        """A revoked digest stays on record, so that it can never be added again."""
        with self._db.transaction():
            self._db.query(
                "delete from pack_releases where digest = ? and stage != ?", (release.digest, Stage.REVOKED)
            )
            self.forget_runs(release.digest)

    def record(self, run: PackRun) -> None:
        self._db.query(
            "replace into pack_runs values (?, ?, ?)",
            (run.incident, run.digest, to_json(run)),
        )

    def runs(self, digest: str) -> list[PackRun]:
        """The one recorded last comes first."""
        return self._runs("digest = ? order by rowid desc limit 1000", digest)

    def runs_in(self, incident_id: str) -> list[PackRun]:
        return self._runs("incident = ?", incident_id)

    def forget_runs(self, digest: str) -> None:
        self._db.query("delete from pack_runs where digest = ?", (digest,))

    def _select(self, clause: str, *parameters: str) -> list[Release]:
        rows = self._db.query(f"select document from pack_releases {clause}", parameters)
        return [msgspec.json.decode(document, type=Release) for (document,) in rows]

    def _runs(self, clause: str, key: str) -> list[PackRun]:
        rows = self._db.query(f"select document from pack_runs where {clause}", (key,))
        return [msgspec.json.decode(document, type=PackRun) for (document,) in rows]
