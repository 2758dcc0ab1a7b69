-- What m001 to m006 make. A new store starts from this, and a test holds it to those migrations.
begin immediate;

create table _sqlite_migrations (id integer primary key, migration_set text, name text, applied_at text);
create unique index idx__sqlite_migrations_migration_set_name on _sqlite_migrations (migration_set, name);
insert into _sqlite_migrations (migration_set, name, applied_at)
select 'sreagent', column1, datetime('now') from (values
    ('m001_incidents'), ('m002_operations'), ('m003_packs'), ('m004_groups'),
    ('m005_patrols_and_delegations'), ('m006_config_versions'));

create table incidents (id text primary key, created_at text, phase text, document text);
create table evidence (incident text not null references incidents (id) on delete cascade,
    kind text, number integer, document text, payload blob, primary key (incident, kind, number));
create table checks (incident text not null references incidents (id) on delete cascade,
    name text, document text, primary key (incident, name));
create table events (incident text not null references incidents (id) on delete cascade, document text);
create index events_by_incident on events (incident);
create table revocations (scope text primary key, at text, by text, reason text);

create table operations (id text primary key, created_at text, incident text, document text);
create index operations_by_incident on operations (incident);
create table sealed (operation text not null references operations (id) on delete cascade,
    name text, data blob, primary key (operation, name));

create table pack_releases (digest text primary key, name text, stage text, document text);
create table pack_runs (incident text not null references incidents (id) on delete cascade,
    digest text, document text, primary key (incident, digest));
create table grants (incident text not null references incidents (id) on delete cascade,
    namespace text, document text, primary key (incident, namespace));

create table alert_groups (incident text primary key references incidents (id) on delete cascade,
    key text, due integer, unposted integer, document text);
create index alert_groups_by_key on alert_groups (key);
create index alert_groups_due on alert_groups (due) where due;
create index alert_groups_unposted on alert_groups (unposted) where unposted;

create table patrol_problems (place text, key text, recorded_at text, document text, primary key (place, key));
create table delegations (id text primary key,
    incident text not null references incidents (id) on delete cascade, document text);

create table config_versions (place text, namespace text, name text, first_seen text,
    last_seen text, recorded_at text, data text, primary key (place, namespace, name, first_seen));

commit;
