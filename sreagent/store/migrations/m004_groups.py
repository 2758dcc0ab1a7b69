from sqlite_utils import Database


def migrate(db: Database) -> None:
    db.execute(
        "create table alert_groups (incident text primary key references incidents (id) on delete cascade,"
        " key text, due integer, unposted integer, document text)"
    )
    db.execute("create index alert_groups_by_key on alert_groups (key)")
    db.execute("create index alert_groups_due on alert_groups (due) where due")
    db.execute("create index alert_groups_unposted on alert_groups (unposted) where unposted")
