"""Names that resemble each other, and which Service a mistyped address was meant for."""

import re
from difflib import SequenceMatcher

from sreagent.analysis.kube.inventory import Workload
from sreagent.analysis.network.addresses import Address, addresses, destination
from sreagent.analysis.network.configured_calls import configured_graph
from sreagent.analysis.network.services import services
from sreagent.analysis.view import View

_FILLER = frozenset(
    [
        "service",
        "services",
        "svc",
        "srv",
        "api",
        "app",
        "server",
        "backend",
        "http",
        "https",
        "grpc",
        "addr",
        "address",
        "host",
        "hostname",
        "url",
        "uri",
        "endpoint",
        "port",
        "target",
    ]
)
_FILLER_ENDING = re.compile(r"(?<=.)(?:service|svc|server|api)$")
# How alike two names must be for one to pass as a typing error of the other.
TYPO_LIKENESS = 0.85


def words(name: str) -> list[str]:
    return re.findall(r"[a-z0-9]+", name.lower())


def stem(name: str) -> str:
    """`ORDER_HISTORY_SERVICE_ADDR`, `order-history-svc` and `orderhistoryservice` have the same one."""
    joined = "".join(word for word in words(name) if word not in _FILLER)
    return _FILLER_ENDING.sub("", joined).removesuffix("s")


def dropped_service(view: View, client: Workload, address: Address) -> str:
    """The one Service on this port that the client is recorded calling, and no longer has an address for."""
    known, taken = services(view, client.namespace), _addressed(view, client)
    called = (
        each.name
        for each in configured_graph(view).get(client.subject, ())
        if each.namespace == client.namespace
    )
    fronts = (known.fronts.get(name, []) for name in called)
    found = [
        backed.name
        for some in fronts
        if taken.isdisjoint(backed.name for backed in some)
        for backed in some
        if address.port in backed.ports
    ]
    return found[0] if len(found) == 1 else ""


def _addressed(view: View, client: Workload) -> set[str]:
    own = addresses(view, client.namespace)[client.name]
    return {where.service for other in own if (where := destination(view, client.namespace, other.host))}


def meant_service(view: View, client: Workload, address: Address, name: str, namespace: str) -> str:
    """The Service that the address is a garbled form of, unless the client has another address for it."""
    taken = _addressed(view, client)
    called = configured_graph(view).get(client.subject, frozenset())
    scores = {}
    for other, likeness in view.derived(_lookalikes, namespace, name, stem(address.setting.name)).items():
        backed = services(view, namespace).by_name[other]
        if other not in taken and not any(each is client for each in backed.workloads):
            recorded = any(each.subject in called for each in backed.workloads)
            scores[other] = likeness + recorded + (address.port in backed.ports)
    return max((other for other in scores if scores[other] >= 2), key=scores.__getitem__, default="")


def misspelt_service(view: View, name: str, namespace: str) -> str:
    """The one Service that the name is a near miss of."""
    alike = view.derived(_lookalikes, namespace, name, stem(name))
    found = [other for other, likeness in alike.items() if likeness >= 2]
    return found[0] if len(found) == 1 else ""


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
