"""The database's schema: one module a migration, in name order. A released one is never edited."""

import importlib
import pkgutil
import sqlite3
from pathlib import Path

_BASELINE = Path(__file__).with_name("baseline.sql")


def known() -> list[str]:
    return sorted(module.name for module in pkgutil.iter_modules(__path__))


def applied(connection: sqlite3.Connection) -> set[str]:
    if not connection.execute("select 1 from sqlite_master where name = '_sqlite_migrations'").fetchone():
        return set()
    return {name for (name,) in connection.execute("select name from _sqlite_migrations")}


def apply_pending(connection: sqlite3.Connection) -> None:
    if not connection.execute("select 1 from sqlite_master").fetchone():
        with connection:
            connection.executescript(_BASELINE.read_text("utf-8"))
    if pending := [name for name in known() if name not in applied(connection)]:
        apply(connection, pending)


def apply(connection: sqlite3.Connection, names: list[str]) -> None:
    # Imported here: it takes a tenth of a second, and most starts have nothing to migrate.
    from sqlite_utils import Database, Migrations

    migrations = Migrations("sreagent")
    for name in names:
        migrations(name=name)(importlib.import_module(f"{__name__}.{name}").migrate)
    migrations.apply(Database(connection, execute_plugins=False))
