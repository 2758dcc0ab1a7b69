"""Clients that dial where nothing answers: a name with no Service, or a port that the Service lacks."""

from collections.abc import Iterator
from difflib import SequenceMatcher

from sreagent.analysis.dependencies import call_graph, dependents, in_scope, reachable
from sreagent.analysis.inventory import Workload, dig, inventory
from sreagent.analysis.kube.wording import listing, strength
from sreagent.analysis.network.addresses import Address, addresses, destination, service_at
from sreagent.analysis.network.names import stem
from sreagent.analysis.network.services import Backed, services
from sreagent.analysis.network.settings import Setting
from sreagent.analysis.registry import Output, check
from sreagent.analysis.signals.clients import logged_addresses, servers
from sreagent.analysis.signals.complaints import Hit, any_complaints, began, persistent
from sreagent.analysis.signals.phrases import facts, observed
from sreagent.analysis.signals.wordings import Engine, Trouble, dialled, mentions
from sreagent.analysis.view import Unseen, View
from sreagent.contracts.finding import Finding, Stance

# How alike two names must be for one to pass as a typing error of the other.
TYPO_LIKENESS = 0.85


@check("addresses")
def wrong_addresses(view: View, namespace: str) -> Output:
    if not services(view, namespace).seen:
        raise Unseen
    for client in inventory(view, namespace).workloads:
        if client.pods:
            yield from _of_client(view, client)
            yield from _outside(view, client)


def _of_client(view: View, client: Workload) -> Iterator[Finding]:
    namespace = client.namespace
    hits = any_complaints(view, namespace).of(client, Trouble.UNREACHABLE, Trouble.LOOKUP_FAILED)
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
            yield found
            yield from _symptom(client, address, told)


def _outside(view: View, client: Workload) -> Iterator[Finding]:
    """An address that fails and is no Service's, such as an old pod IP, in a setting named for a Service."""
    own = [address for address in addresses(view, client.namespace)[client.name] if not address.embedded]
    hits = any_complaints(view, client.namespace).of(client, Trouble.UNREACHABLE, Trouble.LOOKUP_FAILED)
    for address in own if hits else ():
        told = [hit for hit in hits if mentions(hit.line, address.host)]
        failing = persistent(view, told) and destination(view, client.namespace, address.host) is None
        if failing and (meant := _meant(view, client, address, address.host, client.namespace)):
            summary = f"{_dials(client, address, address.setting)} in vain; the Service for that is {meant}."
            cause = "dependency-wrong-address"
            yield _blame(view, client, address.setting, cause, summary, told, address=address, expected=meant)


def _relayed(view: View, client: Workload, address: Address) -> bool:
    """A caller logs the errors that its callees hand back, with their addresses in them."""
    for callee in reachable(call_graph(view), [client.subject]) - {client.subject}:
        if callee.namespace == client.namespace:
            configured = addresses(view, callee.namespace).get(callee.name, ())
            said = any_complaints(view, callee.namespace).hits.get(callee.name, ())
            if any(str(address) in (str(other), other.host) for other in configured) or any(
                mentions(hit.line, str(address)) for hit in said
            ):
                return True
    return False


def _is_about(hit: Hit, address: Address, backed: Backed | None) -> bool:
    if backed is None:
        return mentions(hit.line, address.host)
    hosts = (address.host, dig(backed.service, "spec", "clusterIP"))
    return any(host in hosts and port == address.port for host, port in dialled(hit.line))


def _symptom(client: Workload, address: Address, told: list[Hit]) -> Iterator[Finding]:
    if told:
        summary = f"{client.name} logs that it cannot reach {address}."
        yield observed(client, Stance.SYMPTOM, summary, told[0].proof, since=began(told))


def _dials(client: Workload, address: Address, setting: Setting) -> str:
    origin = f" ({setting.name} in {setting.source})" if setting.name else ""
    return f"{client.name} dials {address}{origin}"


def _blame(
    view: View, client: Workload, setting: Setting, cause: str, summary: str, told: list[Hit], **more: object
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


def _wrong_port(view: View, client: Workload, address: Address, backed: Backed, told: list[Hit]) -> Finding:
    setting = address.port_setting or address.setting
    engines = {
        servers(view)[each.subject].engine for each in backed.workloads if each.subject in servers(view)
    }
    # A cache that is given as one `host:port` is an address like any other.
    database = engines - {Engine.REDIS} or (engines and (address.port_setting or not setting.name))
    summary = (
        f"{_dials(client, address, setting)}, but Service {backed.name} serves port {listing(backed.ports)}."
    )
    cause = "database-wrong-port" if database else "dependency-wrong-address"
    expected = f"{address.host}:{backed.ports[0]}"
    return _blame(view, client, setting, cause, summary, told, address=address, expected=expected)


def _no_service(
    view: View, client: Workload, address: Address, name: str, namespace: str, told: list[Hit]
) -> Finding | None:
    """Charts leave addresses of optional parts behind, so one that dangles needs more to speak against it."""
    try:
        there = services(view, namespace)
    except Unseen:
        return None
    if not there.seen or (not told and dig(client.template, "spec", "dnsConfig", "searches")):
        return None
    dials = _dials(client, address, address.setting)
    if name in there.workloads and not there.fronts[name]:
        callee = there.workloads[name]
        return Finding(
            callee.subject,
            Stance.FOR,
            f"{dials}, but {callee.kind} {name} has no Service.",
            "service-missing",
            strength(bool(told)),
            tuple(hit.proof for hit in told[:1]),
            explains=(client.subject, *dependents(view, client.subject)),
            facts=facts(callee, service=name),
        )
    meant = _meant(view, client, address, name, namespace)
    if not meant and not (told and persistent(view, told)):
        return None
    summary = f"{dials}, but {namespace} has no Service {name}" + (f"; it has {meant}." if meant else ".")
    cause = "dependency-wrong-address"
    return _blame(view, client, address.setting, cause, summary, told, address=address, expected=meant)


def _meant(view: View, client: Workload, address: Address, name: str, namespace: str) -> str:
    """The Service that the address is a garbled form of, unless the client has another address for it."""
    own = addresses(view, client.namespace)[client.name]
    taken = {where.service for other in own if (where := destination(view, client.namespace, other.host))}
    called = call_graph(view).get(client.subject, frozenset())
    scores = {}
    for other, likeness in view.derived(_lookalikes, namespace, name, stem(address.setting.name)).items():
        backed = services(view, namespace).by_name[other]
        if other not in taken and not any(each is client for each in backed.workloads):
            recorded = any(each.subject in called for each in backed.workloads)
            scores[other] = likeness + recorded + (address.port in backed.ports)
    return max((other for other in scores if scores[other] >= 2), key=scores.__getitem__, default="")


def _lookalikes(view: View, namespace: str, name: str, setting: str) -> dict[str, int]:
    """A typo, or a setting named for the Service, counts two; one name inside the other counts one."""
    found = {}
    alike = SequenceMatcher(None, b=name)
    for other, other_stem in view.derived(_stems, namespace).items():
        alike.set_seq1(other)
        typo = all(
            ratio() >= TYPO_LIKENESS for ratio in (alike.real_quick_ratio, alike.quick_ratio, alike.ratio)
        )
        inside = f"-{other}-" in f"-{name}-" or name in other
        if likeness := 2 * (typo or bool(setting and setting == other_stem)) + inside:
            found[other] = likeness
    return found


def _stems(view: View, namespace: str) -> dict[str, str]:
    return {name: stem(name) for name in services(view, namespace).by_name}
