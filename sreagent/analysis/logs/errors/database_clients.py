"""Joins a client's complaint to the database that it is about, which a Secret often hides."""

from collections.abc import Iterator
from contextlib import suppress

from sreagent.analysis.kube.inventory import Workload, dig
from sreagent.analysis.logs.reading.hosts import dialled, looked_up, mentions
from sreagent.analysis.logs.reading.workloads import LogMatch, namespace_logs, optional_logs
from sreagent.analysis.network.addresses import Address, addresses, destination, service_at
from sreagent.analysis.network.call_graph import call_graph, callers, in_scope, reachable
from sreagent.analysis.network.databases import PORTS, DatabaseServer, databases, engine_named, named_alike
from sreagent.analysis.network.services import services
from sreagent.analysis.network.settings import Setting, settings
from sreagent.analysis.view import MissingData, View
from sreagent.contracts.log_pattern import Engine, ErrorKind
from sreagent.contracts.record import record
from sreagent.contracts.target import Subject

HITS_SEARCHED = 20


@record
class Located:
    # One where it could be told, else every database of the engine.
    candidates: tuple[DatabaseServer, ...] = ()
    # An address or the topology says so, as opposed to a name or the lack of any other.
    certain: bool = False
    # The host of a database outside the cluster.
    outside: str = ""

    @property
    def database(self) -> DatabaseServer | None:
        return self.candidates[0] if len(self.candidates) == 1 else None


def servers(view: View) -> dict[Subject, DatabaseServer]:
    return view.derived(_servers, in_scope(view))


def complaining_clients(
    view: View, namespace: str, kind: ErrorKind
) -> Iterator[tuple[Workload, list[LogMatch]]]:
    """Without the servers, which log their own agents' failures, and callers that only pass an error on."""
    found = {
        client.subject: (client, hits)
        for client, hits in namespace_logs(view, namespace).about(kind)
        if client.subject not in servers(view)
    }
    wordings = {
        subject: {hit.message.engine for hit in hits} - {None} for subject, (_, hits) in found.items()
    }
    for subject, (client, hits) in found.items():
        callees = reachable(call_graph(view), [subject]) - {subject} if wordings[subject] else set()
        if hits[0].failing or not any(wordings[subject] <= wordings.get(callee, set()) for callee in callees):
            yield client, hits


def calling(view: View, callee: Workload) -> Iterator[Workload]:
    """Its direct callers, as far as they can be read."""
    for caller in sorted(callers(view).get(callee.subject, ())):
        with suppress(MissingData):
            if client := services(view, caller.namespace).workloads.get(caller.name):
                yield client


def failed_calls(view: View, caller: Workload, callee: Workload) -> list[LogMatch]:
    """The caller's log lines about not reaching a Service of the callee."""
    fronts = services(view, callee.namespace).fronts[callee.name]
    hosts = [host for each in fronts for host in (each.name, dig(each.service, "spec", "clusterIP")) if host]
    hits = optional_logs(view, caller.namespace).of(caller, ErrorKind.UNREACHABLE)
    return [hit for hit in hits if any(mentions(hit.line, host) for host in hosts)]


def engine_at(address: Address) -> Engine | None:
    return engine_named(address.scheme) or PORTS.get(address.port or 0) or engine_named(address.setting.name)


def locate(view: View, client: Workload, engine: Engine, lines: list[str]) -> Located:
    namespace = client.namespace
    known = {subject: found for subject, found in servers(view).items() if found.engine is engine}
    logged = [
        host for line in lines[:HITS_SEARCHED] for host in (looked_up(line), *dict(dialled(line))) if host
    ]
    named = [service_at(view, destination(view, namespace, host)) for host in logged]
    in_logs = {workload.subject for backed in named if backed for workload in backed.workloads}
    for subjects in (in_logs, call_graph(view).get(client.subject, frozenset())):
        if found := tuple(known[subject] for subject in sorted(subjects) if subject in known):
            return Located(found, certain=len(found) == 1)
    for address in addresses(view, namespace).get(client.name, ()):
        if engine_at(address) is engine and not destination(view, namespace, address.host):
            return Located(outside=address.host, certain=True)
    nearby = [found for found in known.values() if found.workload.namespace == namespace] or [*known.values()]
    secrets = settings(view, namespace)[client.name].secrets
    return Located(tuple(named_alike(client, secrets, nearby) or nearby))


def logged_addresses(view: View, client: Workload, hits: list[LogMatch]) -> Iterator[Address]:
    """A log gives away an address that a Secret hides. A bare word counts only if a look-up asked for it."""
    source = Setting("", "", "log")
    for hit in hits[:HITS_SEARCHED]:
        if hit.message.kind is ErrorKind.LOOKUP_FAILED and (host := looked_up(hit.line)):
            yield Address(host, None, "", source, embedded=True)
        elif hit.message.kind is ErrorKind.UNREACHABLE:
            for host, port in dialled(hit.line):
                if service_at(view, destination(view, client.namespace, host)):
                    yield Address(host, port, "", source, embedded=True)


def _servers(view: View, namespaces: tuple[str, ...]) -> dict[Subject, DatabaseServer]:
    found: dict[Subject, DatabaseServer] = {}
    for namespace in namespaces:
        with suppress(MissingData):
            found |= {database.workload.subject: database for database in databases(view, namespace)}
    return found
