"""Evaluates NetworkPolicies as the API does: any policy isolates a pod, and any rule admits traffic."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from ipaddress import ip_address, ip_network

from sreagent.analysis.kube.inventory import dig, labels_of, name_of
from sreagent.analysis.kube.ports import declared_ports, protocol_of, resolve
from sreagent.analysis.kube.selectors import selects
from sreagent.contracts.reading import KubeObject
from sreagent.contracts.record import record

NAME_LABEL = "kubernetes.io/metadata.name"
DNS_PORT = 53


@record
class End:
    """One end of a connection."""

    pod: KubeObject
    namespace: str
    # None if they could not be read; then only a selector on the name can be judged.
    namespace_labels: Mapping[str, str] | None


class Policies:
    """A namespace's policies, indexed by one label that each requires, so that a pod is tried against few."""

    def __init__(self, policies: Iterable[KubeObject]) -> None:
        self._by_label: dict[object, list[KubeObject]] = defaultdict(list)
        for policy in policies:
            required = dig(policy, "spec", "podSelector", "matchLabels", default={})
            self._by_label[next(iter(required.items()), None)].append(policy)

    def isolating(self, pod: KubeObject, direction: str) -> list[KubeObject]:
        """`direction` is `ingress` or `egress`. A pod on the host's network is beyond policies."""
        labels = labels_of(pod)
        return [
            policy
            for label in (None, *labels.items())
            for policy in self._by_label.get(label, ())
            if direction.title() in _types(policy)
            and selects(dig(policy, "spec", "podSelector", default={}), labels)
            and not dig(pod, "spec", "hostNetwork")
        ]


def rules_of(policies: Iterable[KubeObject], direction: str) -> list[KubeObject]:
    return [rule or {} for policy in policies for rule in dig(policy, "spec", direction, default=[])]


def admits(policies: list[KubeObject], direction: str, own: End, peer: End, ports: set[int]) -> bool:
    """`ports` are those that the callee may be dialled on. If none is known, any will do."""
    server = own.pod if direction == "ingress" else peer.pod
    return any(
        _covers_port(rule, server, ports, "TCP")
        and (not peers or any(_covers_peer(entry, own.namespace, peer) for entry in peers))
        for rule in rules_of(policies, direction)
        for peers in [rule.get("from" if direction == "ingress" else "to")]
    )


def admits_dns(policies: list[KubeObject]) -> bool:
    """Where the resolver runs differs between clusters, so any rule that could lead out to it counts."""
    return any(
        _covers_port(rule, {}, {DNS_PORT}, "UDP")
        and (
            not rule.get("to") or any("namespaceSelector" in peer or "ipBlock" in peer for peer in rule["to"])
        )
        for rule in rules_of(policies, "egress")
    )


def names(policies: Iterable[KubeObject]) -> list[str]:
    return [name_of(policy) for policy in policies]


def _types(policy: KubeObject) -> list[str]:
    implied = ["Ingress", "Egress"] if dig(policy, "spec", "egress") else ["Ingress"]
    return list(dig(policy, "spec", "policyTypes") or implied)


def _covers_port(rule: KubeObject, server: KubeObject, ports: set[int], protocol: str) -> bool:
    if not rule.get("ports") or not ports:
        return True
    for entry in rule["ports"]:
        if protocol_of(entry) != protocol:
            continue
        if entry.get("port") is None or (not server and not str(entry["port"]).isdecimal()):
            return True
        first = resolve(entry["port"], declared_ports(server))
        if first and any(first <= port <= (entry.get("endPort") or first) for port in ports):
            return True
    return False


def _covers_peer(entry: KubeObject, namespace: str, peer: End) -> bool:
    if block := entry.get("ipBlock"):
        return _in_block(block, dig(peer.pod, "status", "podIP"))
    selector = entry.get("namespaceSelector")
    if selector is None:
        in_namespace = peer.namespace == namespace
    else:
        keys = {
            *dig(selector, "matchLabels", default={}),
            *(e["key"] for e in selector.get("matchExpressions") or []),
        }
        unknowable = peer.namespace_labels is None and keys - {NAME_LABEL}
        labels = {**(peer.namespace_labels or {}), NAME_LABEL: peer.namespace}
        in_namespace = bool(unknowable) or selects(selector, labels)
    return in_namespace and selects(entry.get("podSelector") or {}, labels_of(peer.pod))


def _in_block(block: KubeObject, address: str | None) -> bool:
    try:
        inside = [
            ip_address(address or "") in ip_network(cidr, strict=False)
            for cidr in (block["cidr"], *(block.get("except") or []))
        ]
    except ValueError:
        return True
    return inside[0] and not any(inside[1:])
