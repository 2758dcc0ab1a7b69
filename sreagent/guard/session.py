"""What a hook knows of the investigation around it. The store is the authority, and is only read."""

import os
import sqlite3
from contextlib import closing, suppress
from typing import NamedTuple

from sreagent.contracts.errors import Refused, SreagentError
from sreagent.contracts.session import Phase
from sreagent.paths import home
from sreagent.store import DATABASE_FILE, TRACE_ID_QUERY

BUSY_SECONDS = 2


class Session(NamedTuple):
    # Empty outside an incident, where every phase is open.
    incident: str
    phase: Phase
    # The folder that the incident replays, if any.
    snapshot: str
    # Who revoked each scope.
    revoked: dict[str, str]

    def refuse_if_revoked(self, *scopes: str) -> None:
        for scope in scopes:
            if scope in self.revoked:
                raise Refused(f"sreagent: {self.revoked[scope]} revoked {scope}. Stop, and tell the person.")


def incident_id() -> str:
    return os.environ.get("SREAGENT_INCIDENT", "")


def trace_id_of(incident: str) -> str:
    """A call is recorded even when the store cannot be read."""
    with suppress(sqlite3.Error), closing(_read_only()) as db:
        for (trace_id,) in db.execute(TRACE_ID_QUERY, (incident,)):
            return trace_id or ""
    return ""


def _read_only() -> sqlite3.Connection:
    return sqlite3.connect(f"{(home() / DATABASE_FILE).as_uri()}?mode=ro", timeout=BUSY_SECONDS, uri=True)


def current_session() -> Session:
    """Raises if the config or the store is unusable: no hook passes a call on state that it cannot read."""
    if (home() / "config.yaml").exists():
        from sreagent.config import load_config

        load_config(home())
    incident, database = incident_id(), home() / DATABASE_FILE
    if not incident and not database.exists():
        return Session("", Phase.OPERATE, "", {})
    try:
        with closing(_read_only()) as db:
            revoked = dict(db.execute("select scope, by from revocations"))
            row = db.execute(
                "select phase, json_extract(document, '$.snapshot') from incidents where id = ?", (incident,)
            ).fetchone()
    except sqlite3.Error as error:
        raise SreagentError(f"{database} cannot be read ({error})") from None
    if incident and not row:
        raise SreagentError(f"SREAGENT_INCIDENT names {incident!r}, and there is no such incident")
    phase, snapshot = row or (Phase.OPERATE, "")
    return Session(incident, Phase(phase), snapshot or "", revoked)
