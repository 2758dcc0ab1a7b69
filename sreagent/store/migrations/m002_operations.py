from sqlite_utils import Database


def migrate(db: Database) -> None:
    db.execute(
        "create table operations (id text primary key, created_at text,"
        " incident text references incidents (id) on delete cascade, document text)"
    )
    db.execute("create index operations_by_incident on operations (incident)")
    db.execute(
        "create table sealed (operation text not null references operations (id) on delete cascade,"
        " name text, data blob, primary key (operation, name))"
    )
