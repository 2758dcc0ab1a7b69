from sqlite_utils import Database


def migrate(db: Database) -> None:
    # No foreign key to the incident: an unfinished operation outlives it.
    db.execute("create table operations (id text primary key, created_at text, incident text, document text)")
    db.execute("create index operations_by_incident on operations (incident)")
    db.execute(
        "create table sealed (operation text not null references operations (id) on delete cascade,"
        " name text, data blob, primary key (operation, name))"
    )
