"""A client that alone cannot connect to a healthy database, with the address hidden in a Secret."""

from sreagent.analysis.api import (
    Finding,
    Gap,
    Output,
    Stance,
    Strength,
    View,
    Workload,
    check,
    facts,
    listing,
    observed,
)
from sreagent.analysis.logs.errors.database_clients import (
    complaining_clients,
    engine_at,
    locate,
    logged_addresses,
    servers,
)
from sreagent.analysis.logs.reading.hosts import dialled
from sreagent.analysis.logs.reading.workloads import LogMatch, began, namespace_logs, persistent
from sreagent.analysis.network.addresses import addresses, destination, service_at
from sreagent.analysis.network.call_graph import dependents
from sreagent.analysis.network.databases import engine_named
from sreagent.analysis.network.settings import secrets_of, where_to_look
from sreagent.contracts.log_pattern import Engine, ErrorKind


@check("database-port")
def database_port(view: View, namespace: str) -> Output:
    cut_off = []
    for client, hits in complaining_clients(view, namespace, ErrorKind.UNREACHABLE):
        engine, about = _about_a_database(view, client, hits)
        unresolved = namespace_logs(view, namespace).of(client, ErrorKind.LOOKUP_FAILED)
        if engine and persistent(view, about) and not unresolved:
            cut_off.append((client, engine, about))
    for client, engine, hits in cut_off:
        # A ready client that loses a connection now and then is not counted with one that cannot start.
        alone = sum(other is engine and said[0].failing >= hits[0].failing for _, other, said in cut_off) == 1
        yield from _unreached(view, client, engine, hits, alone)


def _about_a_database(
    view: View, client: Workload, hits: list[LogMatch]
) -> tuple[Engine | None, list[LogMatch]]:
    """Some drivers report a bare refusal. It counts if the client dies of it and has a database's Secret."""
    if worded := [hit for hit in hits if hit.message.engine]:
        return worded[0].message.engine, worded
    if any(dialled(hit.line) for hit in hits):
        return None, []
    engine = next(filter(None, map(engine_named, secrets_of(view, client))), None)
    return engine, [hit for hit in hits if hit.failing and "refused" in hit.line.lower()]


def _unreached(view: View, client: Workload, engine: Engine, hits: list[LogMatch], alone: bool) -> Output:
    located = locate(view, client, engine, [hit.line for hit in hits])
    if not located.candidates:
        where = located.outside or "an address that is not visible"
        yield Gap(f"the {engine} server of {client.name}", f"it is at {where}, outside the namespaces read")
    named = listing(found.workload.name for found in located.candidates) or located.outside
    summary = f"{client.name} cannot connect to {engine}{f' at {named}' if named else ''}."
    yield observed(client, Stance.SYMPTOM, summary, hits[0].proof, since=began(hits))
    healthy = bool(located.candidates) and all(found.healthy for found in located.candidates)
    if not alone or not healthy or _port_is_known(view, client, engine, hits):
        return
    secrets = secrets_of(view, client)
    yield Finding(
        client.subject,
        Stance.FOR,
        f"Only {client.name} cannot connect to {engine}: the name resolves and {named} is ready, "
        f"which points to a wrong port{where_to_look(secrets)}.",
        "database-wrong-port",
        Strength.CORROBORATING,
        tuple(hit.proof for hit in hits[:2]),
        began(hits),
        dependents(view, client.subject),
        facts(client, engine=engine, database=named, secret=",".join(secrets)),
    )


def _port_is_known(view: View, client: Workload, engine: Engine, hits: list[LogMatch]) -> bool:
    """Then the `addresses` check judges it, and there is nothing to infer."""
    configured = [item for item in addresses(view, client.namespace)[client.name] if not item.embedded]
    for address in (*configured, *logged_addresses(view, client, hits)):
        backed = service_at(view, destination(view, client.namespace, address.host))
        if backed is None:
            known = address.port is not None and engine_at(address) is engine
        else:
            behind = (servers(view).get(each.subject) for each in backed.workloads)
            judged = address.port in backed.ports or backed.refuses(address.port)
            known = judged and any(found and found.engine is engine for found in behind)
        if known:
            return True
    return False
