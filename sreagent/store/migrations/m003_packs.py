from sqlite_utils import Database


def migrate(db: Database) -> None:
    db.execute("create table pack_releases (digest text primary key, name text, stage text, document text)")
    owner = "incident text not null references incidents (id) on delete cascade"
    db.execute(
        f"create table pack_runs ({owner}, digest text, document text, primary key (incident, digest))"
    )
    db.execute(
        f"create table grants ({owner}, namespace text, document text, primary key (incident, namespace))"
    )
