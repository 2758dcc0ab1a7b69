from sqlite_utils import Database


def migrate(db: Database) -> None:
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
