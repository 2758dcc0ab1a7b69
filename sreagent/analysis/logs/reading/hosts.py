"""The hosts and services that a log line names."""

import re
from functools import lru_cache

from sreagent.analysis.kube.inventory import Workload, dig
from sreagent.analysis.logs.reading.lines import REMEMBERED_LINES
from sreagent.analysis.network.addresses import Destination, destination
from sreagent.analysis.network.services import services
from sreagent.analysis.view import View
from sreagent.contracts.record import record

_NAME = r"([a-z0-9][a-z0-9.-]{0,250})"
_LOOKED_UP = re.compile(
    rf"(?:lookup|unknownhostexception:|enotfound|eai_again|resolve host:?|host name|server host|server on"
    rf"|resolution failed for|failed to resolve|not found in upstream|connecting to|bad address)"
    rf" (?!failed\b)\\?['\"]?{_NAME}"
)
_DIALLED = re.compile(rf"(?<![\w.-]){_NAME}(?:\\?['\"]?(?: \([\d.]+\))?,? port[ =]|:)(\d{{2,5}})(?![\w:]*\d)")
_URL = re.compile(rf"://(?:[^\s/@]{{0,200}}@)?{_NAME}")
# Java's packages start with these words, and host names end with them.
_DOMAIN = re.compile(
    r"(?<![\w.@/-])((?:[a-z0-9-]{1,63}\.){1,8}(?:com|net|org|io|dev|cloud|ai|co|internal|example|local"
    r"|svc))(?!\.?[\w-])"
)
# Where a request came from, and where to read more, are no calls.
_NO_CALL = re.compile(
    r"\b(?:referr?er|origin|client|remote_?addr\w*|caller|source|requests? from|see|visit|this error at"
    r"|docs?)"
    r"\W{1,4}\S+|http/[\d.]+\" \d+ \S+ \"[^\"]*\"(?: \"[^\"]*\")?"
)
_CALLED = re.compile(
    r"\b(?:upstream|downstream|backend|dependency|target|peer|host|callee|calling|call(?! to)|reach"
    r"|circuit ?breaker(?: for)?"
    r"|contact|query|(?:calls?|requests?|connect\w*|rpc|send|publish|write) to|(?:response|reply|answer"
    r"|error|\d\d\d) from|fetch\w*(?: [\w-]+){0,3} from|waiting (?:for"
    r"|on))(?: service)?\W{1,3}([a-z][a-z0-9-]*)|(?<![\w/.-])([a-z][a-z0-9-]*)['\"]?:? (?:(?:service|api"
    r"|call|request) )?(?:is |did |has )?(?:returned|responded|answered|replied|timed out|timeout"
    r"|unavailable|unreachable|not respond|down\b|call failed|request failed|took)"
    r"|(?<![\w/.-])([a-z][a-z0-9]*-[a-z0-9-]+)(?![\w/])"
)
# Above this, a port is the client's end of a connection.
_FIRST_CLIENT_PORT = 32768


@record
class Callees:
    inside: tuple[Destination, ...]
    outside: tuple[str, ...]


def looked_up(line: str) -> str:
    """The name that a failed look-up asked for, if the line says."""
    match = _LOOKED_UP.search(line.lower())
    return match[1].rstrip(".") if match else ""


def dialled(line: str) -> list[tuple[str, int]]:
    """Whatever reads as a host and a port. The caller keeps those that mean something in the cluster."""
    return [(host, int(port)) for host, port in _DIALLED.findall(line.lower())]


def mentions(line: str, name: str) -> bool:
    """As a whole name: `cart` is not in `cart-db`."""
    return bool(re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", line))


def callees_in(view: View, workload: Workload, line: str) -> Callees:
    """What the line says that the workload called: by address or, as in "stock returned 503", by name."""
    addresses, urls, domains, names = _mentioned(line)
    known, namespace = services(view, workload.namespace), workload.namespace
    pods = view.derived(_by_pod_address, namespace)
    ported = [host for host, port in addresses if port < _FIRST_CLIENT_PORT or host not in pods]
    inside, outside = [], []
    for host in dict.fromkeys(host.rstrip(".") for host in (*urls, *ported, *domains) if host):
        where = Destination(pods[host], namespace) if host in pods else destination(view, namespace, host)
        if where and (where.namespace != namespace or _exists(view, where)):
            inside.append(where)
        elif where is None and _DOMAIN.fullmatch(host):
            outside.append(host)
    inside += [
        Destination(name, namespace)
        for word in names
        for name in (word, f"{word}-service", f"{word}service", word.removesuffix("-service"))
        if name in known.by_name or name in known.workloads
    ]
    others = (
        one
        for one in inside
        if one.namespace != namespace or all(each is not workload for each in known.behind(one.service))
    )
    return Callees(tuple(dict.fromkeys(others)), tuple(outside))


@lru_cache(maxsize=REMEMBERED_LINES)
def _mentioned(line: str) -> tuple[list[tuple[str, int]], list[str], list[str], list[str]]:
    """Hosts with ports, hosts of URLs, other host names, and words that may name a service."""
    text = _NO_CALL.sub(" ", line.lower())
    names = ["".join(groups) for groups in _CALLED.findall(text)]
    return dialled(text), _URL.findall(text), [*_DOMAIN.findall(text), looked_up(text)], names


def _exists(view: View, where: Destination) -> bool:
    known = services(view, where.namespace)
    return where.service in known.by_name or where.service in known.workloads


def _by_pod_address(view: View, namespace: str) -> dict[str, str]:
    return {
        address: workload.name
        for workload in services(view, namespace).workloads.values()
        for pod in workload.pods
        if (address := dig(pod, "status", "podIP")) and not dig(pod, "spec", "hostNetwork")
    }
