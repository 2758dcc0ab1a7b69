"""A client that alone cannot connect to a healthy database, with the address hidden in a Secret."""

from sreagent.analysis.dependencies import dependents
from sreagent.analysis.inventory import Workload
from sreagent.analysis.kube.wording import listing
from sreagent.analysis.network.addresses import addresses, destination, service_at
from sreagent.analysis.registry import Output, check
from sreagent.analysis.signals.clients import locate, logged_addresses, servers
from sreagent.analysis.signals.complaints import Hit, began, complaints, persistent
from sreagent.analysis.signals.phrases import facts, observed, secrets_of, where_to_look
from sreagent.analysis.signals.wordings import Trouble
from sreagent.analysis.view import View
from sreagent.contracts.finding import Finding, Stance, Strength
from sreagent.contracts.reading import Gap


@check("database-port")
def database_port(view: View, namespace: str) -> Output:
    for client, hits in complaints(view, namespace).about(Trouble.UNREACHABLE):
        hits = [hit for hit in hits if hit.complaint.engine]
        unresolved = complaints(view, namespace).of(client, Trouble.LOOKUP_FAILED)
        if hits and not unresolved and client.subject not in servers(view) and persistent(view, hits):
            yield from _unreached_database(view, client, hits)


def _unreached_database(view: View, client: Workload, hits: list[Hit]) -> Output:
    engine = hits[0].complaint.engine
    assert engine
    located = locate(view, client, engine, hits)
    if not located.candidates:
        where = located.outside or "an address that is not visible"
        yield Gap(f"the {engine} server of {client.name}", f"it is at {where}, outside the namespaces read")
    named = listing(found.workload.name for found in located.candidates) or located.outside
    summary = f"{client.name} cannot connect to {engine}{f' at {named}' if named else ''}."
    yield observed(client, Stance.SYMPTOM, summary, hits[0].proof)
    if not located.candidates or _port_is_known(view, client, hits):
        return
    others = [
        other
        for other, theirs in complaints(view, client.namespace).about(Trouble.UNREACHABLE)
        if other is not client and any(hit.complaint.engine is engine for hit in theirs)
    ]
    if others or not all(found.healthy for found in located.candidates):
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


def _port_is_known(view: View, client: Workload, hits: list[Hit]) -> bool:
    """Then the `addresses` check judges it, and there is nothing to infer."""
    configured = [item for item in addresses(view, client.namespace)[client.name] if not item.embedded]
    for address in (*configured, *logged_addresses(view, client, hits)):
        backed = service_at(view, destination(view, client.namespace, address.host))
        behind = [servers(view).get(each.subject) for each in backed.workloads] if backed else []
        same_engine = any(found and found.engine is hits[0].complaint.engine for found in behind)
        if same_engine and backed and (address.port in backed.ports or backed.refuses(address.port)):
            return True
    return False
