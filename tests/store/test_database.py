import re
import shutil
import sqlite3
import stat
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from datetime import timedelta

import pytest

from sreagent.contracts.errors import SreagentError
from sreagent.contracts.evidence import EvidenceKind
from sreagent.report.publish import investigate
from sreagent.store import migrations
from sreagent.store.database import Database
from sreagent.workspace import open_workspace
from tests.support.cases import opened


def test_many_can_create_the_store_at_once(tmp_path):
    with ThreadPoolExecutor(6) as pool:
        databases = list(pool.map(Database, [tmp_path / "new"] * 6))
    names = [name for (name,) in databases[0].query("select name from _sqlite_migrations")]
    assert "m001_incidents" in names and len(names) == len(set(names))


def test_a_new_store_has_the_schema_that_the_migrations_make(tmp_path):
    def schema(rows):
        return {re.sub(r'[\s"]', "", sql.lower()) for (sql,) in rows}

    listing = "select sql from sqlite_master where sql not null"
    migrations.apply(migrated := sqlite3.connect(":memory:"), migrations.known())
    assert schema(Database(tmp_path / "new").query(listing)) == schema(migrated.execute(listing))


def test_a_later_migration_keeps_what_is_stored(workspace, case, monkeypatch, tmp_path):
    story = investigate(workspace, opened(workspace, case).id)
    (later := tmp_path / "later").mkdir()
    (later / "m999_later.py").write_text(
        'def migrate(db):\n    db.execute("alter table events add column extra text")\n'
    )
    monkeypatch.setattr(migrations, "__path__", [*migrations.__path__, str(later)])

    reopened = open_workspace(workspace.home)
    assert reopened.incidents.get(story.incident.id) == story.incident
    assert reopened.db.query("select count(extra) from events") == [(0,)]


def test_a_store_from_a_newer_release_is_refused(workspace):
    with sqlite3.connect(workspace.db.path) as connection:
        connection.execute(
            "insert into _sqlite_migrations (migration_set, name) values ('sreagent', 'm999_future')"
        )
    with pytest.raises(SreagentError, match="written by a newer sreagent"):
        Database(workspace.home)


def test_a_damaged_store_is_named_and_left_alone(home):
    (home / "state.db").write_text("this is not a database, whatever its name says")
    with pytest.raises(SreagentError, match=r"state\.db: file is not a database"):
        Database(home)
    assert (home / "state.db").read_text().startswith("this is not")


def test_state_is_private(tmp_path, case):
    workspace = open_workspace(tmp_path / "fresh" / "home")
    investigate(workspace, opened(workspace, case).id)
    shared = [
        path
        for path in (workspace.home, *workspace.home.rglob("*"))
        if stat.S_IMODE(path.stat().st_mode) & 0o077
    ]
    assert shared == []


def test_retention_removes_old_incidents_with_all_they_hold(workspace, case):
    old, recent = (investigate(workspace, opened(workspace, case).id) for _ in range(2))
    aged = replace(old.incident, id="inc-old", created_at=old.incident.created_at - timedelta(days=91))
    workspace.incidents.add(aged)
    workspace.locker(aged.id).add(old.all_cited[0])
    workspace.incidents.folder(aged.id).mkdir()

    reopened = open_workspace(workspace.home)
    assert [item.id for item in reopened.incidents.newest_first()] == [recent.incident.id, old.incident.id]
    assert reopened.locker(aged.id).all(EvidenceKind.DERIVED) == []
    assert not reopened.incidents.folder(aged.id).exists()


def test_the_file_alone_is_a_whole_backup(workspace, case, tmp_path):
    """Nothing is closed first, as after a kill."""
    story = investigate(workspace, opened(workspace, case).id)
    workspace.db.query("create table later (word text)")
    workspace.db.query("insert into later values ('last')")
    (backup := tmp_path / "backup").mkdir()
    shutil.copy(workspace.db.path, backup)

    restored, incident = open_workspace(backup), story.incident
    assert restored.incidents.get(incident.id) == incident
    assert restored.locker(incident.id).checks() == workspace.locker(incident.id).checks() != {}
    assert restored.db.query("select word from later") == [("last",)]
    assert workspace.db.path.with_name("state.db-wal").stat().st_size == 0


def test_a_long_reader_holds_up_no_write(workspace, case):
    with closing(sqlite3.connect(workspace.db.path, isolation_level=None)) as reader:
        reader.execute("begin").execute("select * from incidents").fetchall()
        incident = opened(workspace, case)
    assert workspace.incidents.get(incident.id) == incident
