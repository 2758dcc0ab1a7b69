"""Clients that dial where nothing answers: a name with no Service, or a port that the Service lacks."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from ipaddress import ip_address

from sreagent.analysis.api import (
    Finding,
    MissingData,
    Output,
    Stance,
    View,
    Workload,
    blame,
    by_name,
    check,
    dig,
    facts,
    inventory,
    listing,
    minutes,
    observed,
    strength,
)
from sreagent.analysis.kube.pods import created_at
from sreagent.analysis.kube.ports import declared_ports
from sreagent.analysis.kube.quotas import unless_refused
from sreagent.analysis.logs.errors.database_clients import logged_addresses, servers
from sreagent.analysis.logs.reading.hosts import callees_in, dialled, mentions
from sreagent.analysis.logs.reading.workloads import LogMatch, began, optional_logs, persistent
from sreagent.analysis.network.addresses import Address, addresses, destination, service_at
from sreagent.analysis.network.call_graph import call_graph, dependents, in_scope, reachable
from sreagent.analysis.network.configured_calls import configured_graph
from sreagent.analysis.network.names import dropped_service, meant_service, stem
from sreagent.analysis.network.services import BackedService, services
from sreagent.analysis.network.settings import Setting, settings
from sreagent.contracts.clock import short_time
from sreagent.contracts.log_pattern import Engine, ErrorKind

_WRONG_ADDRESS, _NO_SERVICE = "dependency-wrong-address", "service-missing"
_LOOPBACK = re.compile(r"(?:\w+://)?(localhost|127\.0\.0\.1):(\d+)/?")


@check("addresses")
def wrong_addresses(view: View, namespace: str) -> Output:
    if not services(view, namespace).seen:
        raise MissingData
    for client in inventory(view, namespace).workloads:
        if client.pods:
            yield from _of_client(view, client)
            yield from list(_outside(view, client)) or _diverted(view, client)
            yield from _in_no_namespace(view, client)
            yield from _looked_up_once(view, client)


def _of_client(view: View, client: Workload) -> Iterator[Finding]:
    namespace = client.namespace
    hits = optional_logs(view, namespace).of(client, ErrorKind.UNREACHABLE, ErrorKind.LOOKUP_FAILED)
    aliases = dig(client.template, "spec", "hostAliases", default=[])
    done = {name for alias in aliases for name in alias.get("hostnames") or []}
    for address in (*addresses(view, namespace)[client.name], *logged_addresses(view, client, hits)):
        where = destination(view, namespace, address.host)
        if where is None or where.namespace not in in_scope(view) or {address.host, where.service} & done:
            continue
        backed = service_at(view, where)
        if backed and not backed.refuses(address.port):
            continue
        told = [hit for hit in hits if _is_about(hit, address, backed)]
        if address.embedded and (not told or not persistent(view, told) or _relayed(view, client, address)):
            continue
        found = (
            _wrong_port(view, client, address, backed, told)
            if backed
            else _no_service(view, client, address, where.service, where.namespace, told)
        )
        if found:
            done.add(where.service)
            yield from unless_refused(view, found, "Service") if found.cause == _NO_SERVICE else [found]
            yield from _symptom(client, address, told)


def _outside(view: View, client: Workload) -> Iterator[Finding]:
    """An address that fails and is no Service's, such as an old pod IP, in a setting named for a Service."""
    own = [address for address in addresses(view, client.namespace)[client.name] if not address.embedded]
    hits = optional_logs(view, client.namespace).of(client, ErrorKind.UNREACHABLE, ErrorKind.LOOKUP_FAILED)
    for address in own if hits else ():
        told = [hit for hit in hits if mentions(hit.line, address.host)]
        failing = persistent(view, told) and destination(view, client.namespace, address.host) is None
        if failing and (meant := meant_service(view, client, address, address.host, client.namespace)):
            why = f" and gets no answer; the right Service is {meant}."
            yield _misaddressed(view, client, address, why, meant, told)


def _looked_up_once(view: View, client: Workload) -> Iterator[Finding]:
    """A Service that is created anew gets another address, and a client such as nginx keeps the old one."""
    namespace = client.namespace
    hits = optional_logs(view, namespace).of(client, ErrorKind.UNREACHABLE)
    for address in addresses(view, namespace)[client.name] if hits else ():
        backed = service_at(view, destination(view, namespace, address.host))
        created = created_at(backed.service) if backed and not backed.headless else None
        if not (backed and created):
            continue
        told = {
            hit: host
            for hit in hits
            if (hit.log.run.started or created) < created
            and abs(hit.first - created) <= minutes(view, "change_lag_minutes")
            and not callees_in(view, client, hit.line).inside
            for host, port in dialled(hit.line)
            if port in backed.ports and _is_private(host)
        }
        if told and persistent(view, [*told]):
            summary = (
                f"{client.name} still dials {next(iter(told.values()))} and gets no answer. Service "
                f"{backed.name} was created anew at {short_time(created, view.now)} with the address "
                f"{dig(backed.service, 'spec', 'clusterIP')}. A restart looks it up again."
            )
            yield _blame(view, client, address.setting, "dependency-stale-address", summary, [*told])
            return


def _is_private(host: str) -> bool:
    try:
        return ip_address(host).is_private and not ip_address(host).is_loopback
    except ValueError:
        return False


def _diverted(view: View, client: Workload) -> Iterator[Finding]:
    """A setting named for a Service that the client is recorded calling, which now points somewhere else."""
    if client.subject not in configured_graph(view):
        return
    own = [address for address in addresses(view, client.namespace)[client.name] if not address.embedded]
    for setting in (
        settings(view, client.namespace)[client.name].values if len(client.containers) == 1 else ()
    ):
        if match := _LOOPBACK.fullmatch(setting.value):
            own.append(Address(match[1], int(match[2]), "", setting))
    for address in own:
        outside = address.host == "localhost" or destination(view, client.namespace, address.host) is None
        meant = dropped_service(view, client, address) if outside else ""
        if meant and stem(address.setting.name) and stem(meant).startswith(stem(address.setting.name)):
            why = f", but its recorded calls go to Service {meant}."
            yield _misaddressed(view, client, address, why, meant, direct=False)


def _in_no_namespace(view: View, client: Workload) -> Iterator[Finding]:
    """The name of a Service in a nearby namespace, under a namespace that does not exist."""
    local = services(view, client.namespace).by_name
    for address in addresses(view, client.namespace)[client.name]:
        name = address.host.partition(".")[0]
        where = destination(view, client.namespace, address.host)
        if address.embedded or name not in local or where is None or where.namespace in in_scope(view):
            continue
        known = by_name(view.branch(), "namespaces")
        if known is None or where.namespace not in known:
            there = "no such namespace exists" if known else f"no namespace {where.namespace} can be seen"
            why = f", but {there}; {client.namespace} has {name}."
            yield _misaddressed(view, client, address, why, name, direct=known is not None)


def _relayed(view: View, client: Workload, address: Address) -> bool:
    """A caller logs the errors that its callees hand back, with their addresses in them."""
    for callee in reachable(call_graph(view), [client.subject]) - {client.subject}:
        if callee.namespace == client.namespace:
            configured = addresses(view, callee.namespace).get(callee.name, ())
            said = optional_logs(view, callee.namespace).hits.get(callee.name, ())
            if any(str(address) in (str(other), other.host) for other in configured) or any(
                mentions(hit.line, str(address)) for hit in said
            ):
                return True
    return False


def _is_about(hit: LogMatch, address: Address, backed: BackedService | None) -> bool:
    if backed is None:
        return mentions(hit.line, address.host)
    hosts = (address.host, dig(backed.service, "spec", "clusterIP"))
    return any(host in hosts and port == address.port for host, port in dialled(hit.line))


def _symptom(client: Workload, address: Address, told: list[LogMatch]) -> Iterator[Finding]:
    if told:
        summary = f"{client.name} logs that it cannot reach {address}."
        yield observed(client, Stance.SYMPTOM, summary, told[0].proof, since=began(told))


def _dials(client: Workload, address: Address, setting: Setting) -> str:
    origin = f" ({setting.name} in {setting.source})" if setting.name else ""
    return f"{client.name} dials {address}{origin}"


def _blame(
    view: View,
    client: Workload,
    setting: Setting,
    cause: str,
    summary: str,
    told: list[LogMatch],
    **more: object,
) -> Finding:
    return Finding(
        client.subject,
        Stance.FOR,
        summary,
        cause,
        proof=(*([str(setting)] if setting.name else []), *(hit.proof for hit in told[:1])),
        since=began(told) if told else None,
        explains=dependents(view, client.subject),
        facts=facts(client, container=setting.container, setting=setting.name, source=setting.source, **more),
    )


def _misaddressed(
    view: View,
    client: Workload,
    address: Address,
    why: str,
    meant: str,
    told: Iterable[LogMatch] = (),
    *,
    direct: bool = True,
) -> Finding:
    """`why` completes "The client dials the address"."""
    setting = address.setting
    summary = _dials(client, address, setting) + why
    found = _blame(view, client, setting, _WRONG_ADDRESS, summary, [*told], address=address, expected=meant)
    return replace(found, strength=strength(direct))


def _wrong_port(
    view: View, client: Workload, address: Address, backed: BackedService, told: list[LogMatch]
) -> Finding:
    agreeing = view.derived(_dialling, client.namespace).get((address.host, address.port), ())
    served = {port["containerPort"] for each in backed.workloads for port in declared_ports(each.template)}
    if len(agreeing) > 1 and address.port in served:
        return _moved_port(view, backed, address, agreeing)
    setting = address.port_setting or address.setting
    engines = {
        servers(view)[each.subject].engine for each in backed.workloads if each.subject in servers(view)
    }
    # A cache that is given as one `host:port` is an address like any other.
    database = engines - {Engine.REDIS} or (engines and (address.port_setting or not setting.name))
    summary = (
        f"{_dials(client, address, setting)}, but Service {backed.name} serves port {listing(backed.ports)}."
    )
    cause = "database-wrong-port" if database else _WRONG_ADDRESS
    expected = f"{address.host}:{backed.ports[0]}"
    return _blame(view, client, setting, cause, summary, told, address=address, expected=expected)


def _dialling(view: View, namespace: str) -> dict[tuple[str, int | None], list[str]]:
    found = defaultdict(list)
    for name, configured in addresses(view, namespace).items():
        for key in {(address.host, address.port) for address in configured if not address.embedded}:
            found[key].append(name)
    return found


def _moved_port(view: View, backed: BackedService, address: Address, clients: Iterable[str]) -> Finding:
    """Where several clients and the pods agree on a port, it is the Service that is wrong."""
    callee = backed.workloads[0]
    return blame(
        callee,
        "service-wrong-target-port",
        f"The Service {backed.name} offers port {listing(backed.ports)}, but {listing(clients)} dial "
        f"{address.port}, which its pods serve.",
        proof=[str(address.setting)],
        explains=dependents(view, callee.subject),
        facts={"service": backed.name},
    )


def _no_service(
    view: View, client: Workload, address: Address, name: str, namespace: str, told: list[LogMatch]
) -> Finding | None:
    """Charts leave addresses of optional parts behind, so one that dangles needs more to speak against it."""
    try:
        there = services(view, namespace)
    except MissingData:
        return None
    if not there.seen or (not told and dig(client.template, "spec", "dnsConfig", "searches")):
        return None
    if name in there.workloads and not there.fronts[name]:
        callee = there.workloads[name]
        return Finding(
            callee.subject,
            Stance.FOR,
            f"{_dials(client, address, address.setting)}, but {callee.kind} {name} has no Service.",
            _NO_SERVICE,
            strength(bool(told)),
            tuple(hit.proof for hit in told[:1]),
            explains=(client.subject, *dependents(view, client.subject)),
            facts=facts(callee, service=name),
        )
    meant = meant_service(view, client, address, name, namespace) or dropped_service(view, client, address)
    if not meant and not (told and persistent(view, told)):
        return None
    why = f", but {namespace} has no Service {name}" + (f"; it has {meant}." if meant else ".")
    return _misaddressed(view, client, address, why, meant, told)
