"""The database's schema, as migrations. A released one is never edited: add another."""

from sqlite_utils import Database, Migrations

migrations = Migrations("sreagent")


@migrations()
def m001_incidents(db: Database) -> None:
    db.execute("create table incidents (id text primary key, created_at text, phase text, document text)")
    owner = "incident text not null references incidents (id) on delete cascade"
    db.execute(
        f"create table evidence ({owner}, kind text, number integer, document text, payload blob,"
        " primary key (incident, kind, number))"
    )
    db.execute(f"create table checks ({owner}, name text, document text, primary key (incident, name))")
    db.execute(f"create table events ({owner}, document text)")
    db.execute("create index events_by_incident on events (incident)")
    db.execute("create table revocations (scope text primary key, at text, by text, reason text)")


@migrations()
def m002_operations(db: Database) -> None:
    db.execute(
        "create table operations (id text primary key, created_at text,"
        " incident text references incidents (id) on delete cascade, document text)"
    )
    db.execute("create index operations_by_incident on operations (incident)")
    db.execute(
        "create table sealed (operation text not null references operations (id) on delete cascade,"
        " name text, data blob, primary key (operation, name))"
    )
