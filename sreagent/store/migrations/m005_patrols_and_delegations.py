from sqlite_utils import Database


def migrate(db: Database) -> None:
    db.execute(
        "create table patrol_problems (place text, key text, recorded_at text, document text,"
        " primary key (place, key))"
    )
    db.execute(
        "create table delegations (id text primary key,"
        " incident text not null references incidents (id) on delete cascade, document text)"
    )
