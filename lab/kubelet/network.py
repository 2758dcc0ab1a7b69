"""What becomes of a call from one simulated pod to an address, given the cluster's Services and policies."""

from dataclasses import dataclass, replace
from enum import StrEnum
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from lab.api import Object
from lab.kubelet.probes import port_number

if TYPE_CHECKING:
    from lab.kubelet.pod import Pod
    from lab.kubelet.process import Process


class Trouble(StrEnum):
    NO_HOST = "no host"
    REFUSED = "refused"
    TIMEOUT = "timeout"
    SERVER_ERROR = "server error"
    LOGIN = "login"
    READ_ONLY = "read only"
    NO_SLOT = "no slot"


@dataclass(frozen=True)
class Call:
    url: str
    host: str
    port: int
    # The Service's address, or the name server's if the look-up failed.
    ip: str = "10.96.0.10"
    server: "Process | None" = None
    trouble: Trouble | None = None


def call(client: "Process", url: str) -> Call:
    pod, parts = client.pod, urlsplit(url.removeprefix("jdbc:"))
    attempt = Call(url, parts.hostname or "", parts.port or 80)
    if pod.spec["dnsPolicy"] in ("Default", "None"):
        servers = pod.spec.get("dnsConfig", {}).get("nameservers", ["10.0.0.2"])
        return replace(attempt, ip=servers[0], trouble=Trouble.NO_HOST)
    name, namespace, *_ = [*attempt.host.split("."), pod.namespace]
    service = pod.world.objects["services"].get((namespace, name))
    if service is None:
        return replace(attempt, trouble=Trouble.NO_HOST)
    attempt = replace(attempt, ip=service["spec"]["clusterIP"])
    server = _connect(pod, service, attempt.port)
    if isinstance(server, Trouble):
        return replace(attempt, trouble=server)
    return replace(attempt, server=server, trouble=_answer(server, client))


def _connect(client: "Pod", service: Object, port: int) -> "Process | Trouble":
    world = client.world
    mapping = next((p for p in service["spec"]["ports"] if (p["port"], p["protocol"]) == (port, "TCP")), None)
    if mapping is None or (client.node, "kube-proxy") in world.weather.stopped_units:
        return Trouble.TIMEOUT
    selector = {"matchLabels": service["spec"].get("selector", {})}
    pods = [pod for pod in world.serving(service["metadata"]["namespace"]) if _selects(selector, pod)]
    if not pods:
        return Trouble.REFUSED
    pod = max(pods, key=lambda each: each.admitted)
    if not _admitted(pod, client):
        return Trouble.TIMEOUT
    target = port_number(mapping["targetPort"], pod.spec["containers"])
    processes = (container.process for container in pod.mains)
    return next((each for each in processes if each and target in each.listening), Trouble.REFUSED)


def _selects(selector: Object, pod: "Pod") -> bool:
    return bool(selector.get("matchLabels", {}).items() <= pod.labels.items())


def _admitted(server: "Pod", client: "Pod") -> bool:
    """Ingress rules whose peers are pod selectors; other kinds of peer let everyone in."""
    policies = [
        policy["spec"]
        for (namespace, _), policy in server.world.objects["networkpolicies"].items()
        if namespace == server.namespace and _selects(policy["spec"]["podSelector"], server)
    ]
    peers = [peer for each in policies for rule in each.get("ingress", []) for peer in rule.get("from", [{}])]
    return not policies or any(_selects(peer.get("podSelector", {}), client) for peer in peers)


def _answer(server: "Process", client: "Process") -> Trouble | None:
    if server.image.dialect != "postgres":
        return Trouble.SERVER_ERROR if server.failing() else None
    settings = dict(each.split("=", 1) for each in server.spec.get("args", []) if "=" in each)
    pools = sum(int(each.env.get("DB_POOL_SIZE", 0)) for each in server.pod.world.processes())
    if pools > int(settings.get("max_connections", 100)):
        return Trouble.NO_SLOT
    if client.env.get("DB_PASSWORD") != server.env.get("POSTGRES_PASSWORD"):
        return Trouble.LOGIN
    read_only = settings.get("default_transaction_read_only") == "on"
    return Trouble.READ_ONLY if read_only and client.image.writes else None
