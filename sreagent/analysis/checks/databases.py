"""A database that turns its clients away: for their login, for lack of connections, or for writing."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from sreagent.analysis.api import (
    Finding,
    Gap,
    Output,
    Stance,
    Strength,
    Subject,
    View,
    Workload,
    check,
    dig,
    facts,
    inventory,
    listing,
    minutes,
    name_of,
    observed,
    strength,
)
from sreagent.analysis.logs.errors.database_clients import Located, complaining_clients, locate, servers
from sreagent.analysis.logs.reading.runs import has_failing_pod
from sreagent.analysis.logs.reading.workloads import LogMatch, began, optional_logs, persistent
from sreagent.analysis.network.call_graph import callers, dependents, reachable
from sreagent.analysis.network.databases import DatabaseServer, databases
from sreagent.analysis.network.services import workload_of
from sreagent.analysis.network.settings import secrets_of, settings, where_to_look
from sreagent.contracts.clock import parse_time
from sreagent.contracts.log_pattern import Engine, ErrorKind
from sreagent.contracts.record import record

_USER = re.compile(r"(?:for user|role) \\?['\"]([^'\"\\]{1,64})")
_BY_RULE = re.compile(r"pg_hba\.conf|is not allowed to connect to this|running in protected mode")
_CLIENT_ADDRESS = re.compile(r"\d{1,3}(?:\.\d{1,3}){3}")
_READ_ONLY_SETTING = re.compile(
    r"^[ \t]*-{0,2}(?:mysql_)?(?:super|innodb|(?:default_)?transaction)?[-_]?read[-_]only"
    r"[ \t]*(?:=[ \t]*'?(?:1|on|true|yes)'?)?[ \t]*$",
    re.IGNORECASE | re.MULTILINE,
)
_REPLICA = re.compile(r"replica|slave|follower|secondary|standby|read|-ro\b")
# What shows the state of a server that the cluster does not hold.
_ASK = {
    Engine.MYSQL: "mysql -e 'SELECT @@read_only, @@max_connections; SHOW PROCESSLIST'",
    Engine.POSTGRESQL: "psql -c 'SELECT pg_is_in_recovery(), count(*) FROM pg_stat_activity'",
    Engine.REDIS: "redis-cli INFO replication clients",
    Engine.MONGODB: "mongosh --eval 'db.hello()'",
}


@record
class _Refusal:
    """Something that a database does to all its clients, so that it is the database's fault."""

    error_kind: ErrorKind
    cause: str
    does: str


@dataclass(frozen=True, eq=False)
class _Login:
    """A client whose login is refused, by its own log or by the server's."""

    client: Workload
    located: Located
    hits: list[LogMatch]
    confirmed: list[LogMatch]

    @property
    def newest(self) -> LogMatch:
        return (self.hits or self.confirmed)[0]

    @property
    def since(self) -> datetime:
        return began(self.hits or self.confirmed)


_EXHAUSTED = _Refusal(
    ErrorKind.NO_CONNECTION_LEFT, "database-connections-exhausted", "has no connection left"
)
_READ_ONLY = _Refusal(ErrorKind.READ_ONLY, "database-read-only", "refuses writes")


@check("database-login")
def database_login(view: View, namespace: str) -> Output:
    on_servers = _refused_by_servers(view, namespace)
    own = {
        client.name: hits for client, hits in complaining_clients(view, namespace, ErrorKind.LOGIN_REFUSED)
    }
    refused: dict[Subject | None, list[_Login]] = defaultdict(list)
    for client in inventory(view, namespace).workloads:
        hits, confirmed = own.get(client.name, []), on_servers.get(client.name, [])
        if not hits and not (confirmed and (has_failing_pod(view, client) or persistent(view, confirmed))):
            continue
        located = (
            Located((servers(view)[confirmed[0].log.workload.subject],), certain=True)
            if confirmed
            else locate(view, client, _engine(hits[0]), [hit.line for hit in hits])
        )
        server = located.database.workload.subject if located.database else None
        refused[server].append(_Login(client, located, hits, confirmed))
    for server, logins in refused.items():
        ruled_out = [login for login in logins if _BY_RULE.search(login.newest.line)]
        together = ruled_out if _is_servers_rule(view, ruled_out) else _refused_at_once(view, logins)
        if server and together:
            yield _refuses_clients(view, servers(view)[server], together)
        yield from (_login_refused(view, one) for one in logins if not (server and one in together))


def _is_servers_rule(view: View, logins: list[_Login]) -> bool:
    """A lone client that is refused from its start may itself be what has changed, as its TLS setting."""
    return len(logins) > 1 or any(
        not hit.failing
        and (hit.log.run.started or hit.first) < login.since - minutes(view, "change_lag_minutes")
        for login in logins
        for hit in login.hits[:1]
    )


def _refused_at_once(view: View, logins: list[_Login]) -> list[_Login]:
    """All of a server's clients, if no Secret of theirs can be what they have in common."""
    database = logins[0].located.database
    clients = {login.client.subject for login in logins}
    if len(logins) < 2 or not database or not all(login.located.certain for login in logins):
        return []
    others = callers(view).get(database.workload.subject, frozenset()) - clients
    running = (workload_of(view, one) for one in others)
    shared = set.intersection(*(set(secrets_of(view, login.client)) for login in logins))
    starts = [login.since for login in logins]
    at_once = max(starts) - min(starts) <= minutes(view, "change_lag_minutes")
    return logins if at_once and not shared and not any(one.pods and not one.jobs for one in running) else []


def _refuses_clients(view: View, database: DatabaseServer, logins: list[_Login]) -> Finding:
    server, first = database.workload, logins[0]
    hit = next((login.confirmed for login in logins if login.confirmed), first.hits)[0]
    by_rule = _BY_RULE.search(hit.line)
    names = listing(login.client.name for login in logins)
    how = f"{names} by its own access rules" if by_rule else f"all its clients ({names}) since the same time"
    clients = {login.client.subject for login in logins}
    return Finding(
        server.subject,
        Stance.FOR,
        f"{database.engine} at {server.name} refuses {how}: “{hit.message.excerpt}”.",
        "database-refuses-clients",
        strength(bool(by_rule) and len(logins) > 1),
        tuple(hit.proof for login in logins[:2] for hit in (login.confirmed or login.hits)[:1]),
        min(login.since for login in logins),
        tuple(sorted(clients | reachable(callers(view), clients))),
        facts(server, engine=database.engine, client=first.client.name),
    )


def _login_refused(view: View, login: _Login) -> Finding:
    client, newest, server = login.client, login.newest, _name(login.located)
    engine, user, secrets = _engine(newest), _USER.search(newest.line), secrets_of(view, client)
    # No password has been checked yet, so the Secret is the wrong place to look.
    by_rule = _BY_RULE.search(newest.line)
    why = (
        "; its access rules do not allow this address, user or TLS setting"
        if by_rule
        else where_to_look(secrets)
    )
    return Finding(
        client.subject,
        Stance.FOR,
        f"{engine}{f' at {server}' if server else ''} refuses the login of {client.name}"
        f"{f' as user {user[1]}' if user else ''}{why}.",
        "database-auth-failed",
        strength(bool(login.hits and (login.confirmed or newest.failing)) and not by_rule),
        tuple(hit.proof for hit in (*login.hits[:1], *login.confirmed[:1])),
        login.since,
        dependents(view, client.subject),
        facts(client, engine=engine, database=server, user=user and user[1], secret=",".join(secrets)),
    )


@check("database-connections")
def database_connections(view: View, namespace: str) -> Output:
    return _refusals(view, namespace, _EXHAUSTED)


@check("database-writes")
def database_writes(view: View, namespace: str) -> Output:
    for database in databases(view, namespace):
        yield from _set_read_only(view, database)
    yield from _refusals(view, namespace, _READ_ONLY)


def _engine(hit: LogMatch) -> Engine:
    assert hit.message.engine, "every wording of a database's refusal names its engine"
    return hit.message.engine


def _name(located: Located) -> str:
    return located.database.workload.name if located.database else located.outside


def _server_hits(view: View, database: DatabaseServer, error_kind: ErrorKind) -> list[LogMatch]:
    return optional_logs(view, database.workload.namespace).of(database.workload, error_kind)


def _refused_by_servers(view: View, namespace: str) -> dict[str, list[LogMatch]]:
    """By client. A server names the address that it refused, which an earlier pod may have held."""
    index = inventory(view, namespace)
    pods = {dig(pod, "status", "podIP"): pod for workload in index.workloads for pod in workload.pods}
    found = defaultdict(list)
    for database in servers(view).values():
        for hit in _server_hits(view, database, ErrorKind.LOGIN_REFUSED):
            for pod in filter(None, map(pods.get, _CLIENT_ADDRESS.findall(hit.line))):
                started = parse_time(dig(pod, "status", "startTime")) or hit.message.last
                client = index.by_pod[name_of(pod)]
                if started <= hit.message.last and client.subject not in servers(view):
                    found[client.name].append(hit)
    return found


def _refusals(view: View, namespace: str, refusal: _Refusal) -> Output:
    logged = {
        subject: hits
        for subject, database in servers(view).items()
        if (hits := _server_hits(view, database, refusal.error_kind))
    }
    turned_away: dict[Subject, list[tuple[Located, list[LogMatch]]]] = defaultdict(list)
    for client, hits in complaining_clients(view, namespace, refusal.error_kind):
        engine = _engine(hits[0])
        located = locate(view, client, engine, [hit.line for hit in hits])
        admitting = [subject for subject in logged if servers(view)[subject].engine is engine]
        if len(admitting) == 1 and not located.certain:
            located = Located((servers(view)[admitting[0]],), certain=True)
        subjects = [database.workload.subject for database in located.candidates]
        for subject in subjects or [
            Subject.workload(namespace, located.outside or f"{engine}-database".lower())
        ]:
            turned_away[subject].append((located, hits))
    for subject, clients in turned_away.items():
        if subject in servers(view) and _cannot_save(view, servers(view)[subject]):
            continue
        yield from _turning_away(view, refusal, subject, clients, logged.get(subject, []))
    for subject, hits in logged.items():
        if subject.namespace == namespace:
            yield from _own_account(view, refusal, servers(view)[subject], hits, subject in turned_away)


def _cannot_save(view: View, database: DatabaseServer) -> bool:
    """Then its volume is the cause, and other checks say so."""
    error_kinds = (ErrorKind.DISK_FULL, ErrorKind.NO_PERMISSION)
    return any(persistent(view, _server_hits(view, database, error_kind)) for error_kind in error_kinds)


def _turning_away(
    view: View,
    refusal: _Refusal,
    subject: Subject,
    clients: list[tuple[Located, list[LogMatch]]],
    own: list[LogMatch],
) -> Output:
    newest = [hits[0] for _, hits in clients]
    affected = [hit.log.workload for hit in newest]
    engine, database = _engine(newest[0]), servers(view).get(subject)
    certain = any(located.certain for located, _ in clients)
    single = any(located.database for located, _ in clients)
    names = listing(client.name for client in affected)
    if database:
        summary = f"{engine} at {subject.name} {refusal.does} for {names}"
        if not certain:
            which = "the likeliest" if single else "one possible"
            summary += f" (the address is not visible; this is {which} server)"
    else:
        where = f"at {subject.name}" if certain else "at an address that is not visible"
        summary = f"The {engine} server {where}, outside what can be seen here, {refusal.does} for {names}"
        yield Gap(f"the {engine} server of {names}", "it does not run in the namespaces read", _ASK[engine])
    explained = {client.subject for client in affected}
    explained |= reachable(callers(view), explained)
    yield Finding(
        subject,
        Stance.FOR,
        f"{summary}: “{newest[0].message.excerpt}”",
        refusal.cause,
        strength(certain or (single and len(clients) > 1)),
        tuple(hit.proof for hit in (*own[:1], *newest[:2])),
        began(hit for _, hits in clients for hit in hits),
        tuple(sorted(explained)),
        facts(database.workload, engine=engine, client=affected[0].name)
        if database
        else {"kind": "External", "engine": engine.value},
    )
    for hit in newest:
        client = hit.log.workload
        if not has_failing_pod(view, client):
            summary = f"{client.name} is up, but logs that its {engine} server {refusal.does}."
            yield observed(client, Stance.SYMPTOM, summary, hit.proof)


def _own_account(
    view: View, refusal: _Refusal, database: DatabaseServer, hits: list[LogMatch], confirmed: bool
) -> Output:
    server, count = database.workload, sum(hit.count for hit in hits)
    # A replica is meant to refuse writes, and one refusal is a blip.
    if confirmed or (refusal is _EXHAUSTED and persistent(view, hits)):
        yield Finding(
            server.subject,
            Stance.FOR,
            f"{database.engine} at {server.name} has logged {count} times that it {refusal.does}.",
            refusal.cause,
            proof=(hits[0].proof,),
            since=began(hits),
            explains=dependents(view, server.subject),
            facts=facts(server, engine=database.engine, pod=name_of(hits[0].log.pod)),
        )


def _set_read_only(view: View, database: DatabaseServer) -> Iterator[Finding]:
    """Replicas are read-only by design, and a replicated set shares one config that a manager overrides."""
    server = database.workload
    own = settings(view, server.namespace)[server.name]
    texts = [(item, text) for item in own.values for text in (item.value, f"{item.name}={item.value}")]
    texts += [(file, file.value) for file in own.files if not _REPLICA.search(file.name)]
    found = [
        f"{item.source}: {match[0].strip()}"
        for item, text in texts
        if (match := _READ_ONLY_SETTING.search(text))
    ]
    used = server.subject in callers(view)
    if found and used and len(server.pods) == 1 and not _REPLICA.search(server.name):
        yield Finding(
            server.subject,
            Stance.FOR,
            f"{server.name} is a single {database.engine} server, and is configured to be read-only.",
            _READ_ONLY.cause,
            Strength.CORROBORATING,
            (found[0],),
            explains=dependents(view, server.subject),
            facts=facts(server, engine=database.engine),
        )
