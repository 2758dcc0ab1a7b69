"""Which ports a pod serves. `containerPort` is only a statement of intent, so other witnesses count too."""

import re
from collections import defaultdict
from collections.abc import Iterable

from sreagent.analysis.kube.inventory import dig
from sreagent.analysis.kube.pods import command_line, lasting_containers
from sreagent.contracts.reading import KubeObject

PROBES = ("startupProbe", "livenessProbe", "readinessProbe")
PORT_IN_USE = re.compile(
    r"address (already )?in use|EADDRINUSE|AddressInUse|port \d* ?(is|was) already in use"
    r"|failed to bind to address|no address added out of|java\.net\.BindException(?!: (permission|cannot))",
    re.IGNORECASE,
)
_HANDLERS = {"httpGet": "HTTP", "grpc": "gRPC", "tcpSocket": "TCP"}

_AUXILIARY = re.compile(
    r"metric|prom|health|admin|debug|pprof|jmx|probe|status|monitor|manage|telemetry|export"
)
_PORT_VARIABLE = re.compile(r"((APP|HTTP|HTTPS|GRPC|SERVER|LISTEN|BIND)_)?PORT|(LISTEN|BIND)(_ADDR(ESS)?)?")
_LISTEN_ARGUMENT = re.compile(
    r"(?:(?<![\w-])-(?:[a-z]{0,3}l[a-z]{0,3}|p)|--?[\w.-]{0,30}(?:listen|bind)[\w.-]{0,30}|--(?:http-|server\.)?port"
    r"|http\.server|LISTEN:|\blisten)[ =(]{0,3}(?:0\.0\.0\.0|\[::\])?:?(\d{2,5})\b(?!\.)"
)
_BARE_NUMBER = re.compile(r"(?<![\w.])(?<!\w:)(?<!sleep )(?<!localhost )(?<!127.0.0.1 )(\d{2,5})(?![\w.])")
_LISTEN_LINE = re.compile(
    r"(?:listen(?:ing|s)?\b|serving\b|(?:started|running|starting)(?: \w+){0,3} (?:on|at)\b|bound to)"
    r".{0,60}?(?:ports?(?:\(s\))?\W{1,3}|[\w\]*\"' ]:|on )(?<!\d\d:\d\d:)(\d{2,5})\b(?![.:]\d)",
    re.IGNORECASE,
)


def declared_ports(pod: KubeObject) -> list[KubeObject]:
    return [port for container in lasting_containers(pod) for port in dig(container, "ports", default=[])]


def protocol_of(port: KubeObject) -> str:
    return str(port.get("protocol") or "TCP")


def is_auxiliary(port: KubeObject) -> bool:
    return bool(_AUXILIARY.search(port.get("name") or ""))


def resolve(reference: object, ports: Iterable[KubeObject]) -> int | None:
    """A port given by number or by name; None for a name that is not declared."""
    if str(reference).isdecimal():
        return int(str(reference))
    return next((port.get("containerPort") for port in ports if port.get("name") == reference), None)


def probe_target(probe: KubeObject | None) -> tuple[str, object]:
    """The protocol and the port, as written. Both are empty for a probe that runs a command."""
    for field, protocol in _HANDLERS.items():
        if handler := dig(probe, field):
            return "HTTPS" if handler.get("scheme") == "HTTPS" else protocol, handler.get("port", "")
    return "", ""


def probed_ports(container: KubeObject, *probes: str) -> set[int]:
    references = (probe_target(container.get(probe))[1] for probe in probes)
    return {port for reference in references if (port := resolve(reference, container.get("ports") or []))}


def configured_ports(container: KubeObject) -> set[int]:
    """Ports that its environment or command line tells it to listen on."""
    words = command_line(container)
    values = [
        str(variable.get("value")).rpartition(":")[2]
        for variable in dig(container, "env", default=[])
        if _PORT_VARIABLE.fullmatch(variable.get("name", ""))
    ]
    return {int(value) for value in (*values, *_LISTEN_ARGUMENT.findall(words)) if value.isdecimal()}


def mentioned_ports(container: KubeObject) -> set[int]:
    """Numbers that may be ports to listen on: in its command with no host before them, or in NGINX_PORT."""
    words = command_line(container)
    own = f"{container.get('image', '').rpartition('/')[2].partition(':')[0]}_port"
    values = (
        str(item.get("value")) for item in container.get("env") or [] if item.get("name", "").lower() == own
    )
    return {int(number) for number in _BARE_NUMBER.findall(" ".join([words, *values]))}


def logged_ports(lines: Iterable[str]) -> dict[int, str]:
    """Each port that the log says it listens on, with the line."""
    return {int(match[1]): line for line in lines if (match := _LISTEN_LINE.search(line))}


def shared_port(pod: KubeObject) -> tuple[int, list[str], bool] | None:
    """A port that several containers want, their names, and whether they all declare it."""
    for declared_only in (True, False):
        wanted = defaultdict(list)
        for container in lasting_containers(pod):
            ports = {(port.get("containerPort"), protocol_of(port)) for port in container.get("ports") or []}
            if not declared_only:
                ports |= {(port, "TCP") for port in configured_ports(container)}
            for port in ports:
                wanted[port].append(container["name"])
        for (number, _), names in wanted.items():
            if len(names) > 1:
                return number, names, declared_only
    return None
