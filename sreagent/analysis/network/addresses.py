"""The addresses in a workload's configuration, and the Service that each one means."""

import functools
import re
from collections.abc import Iterator

from sreagent.analysis.network.services import BackedService, services
from sreagent.analysis.network.settings import Setting, Settings, settings
from sreagent.analysis.view import MissingData, View
from sreagent.contracts.record import record

# A larger file is data, such as a dashboard or a bundle of certificates.
MAX_FILE_CHARACTERS = 100_000

_HOST = r"[a-z0-9](?:[a-z0-9.-]{0,250}[a-z0-9])?"
_ADDRESS = re.compile(
    rf"(?<![\w.+/@$-])(?:(?P<scheme>[a-z][a-z0-9+]{{0,20}}):///?(?:[^\s/@]{{0,200}}@)?(?P<url_host>{_HOST})"
    rf"(?::(?P<url_port>\d{{1,5}}))?|(?P<host>{_HOST}):(?P<port>\d{{2,5}}))(?![\w.$:-])"
)
_HOST_SETTING = re.compile(r"(.*?)(?:host(?:name)?|addr(?:ess)?|server|endpoint)s?", re.IGNORECASE)
# What the process binds to or tells others about itself, and what it is told to leave alone.
_NOT_A_CALL = re.compile(r"listen|bind|advertis|no_proxy|image|allowed|origin|version|tag$", re.IGNORECASE)
_LOCAL = re.compile(r"localhost|127\..*|0\.0\.0\.0|\d+|true|false|none|null")
_NOT_NETWORK = {"file", "unix", "s3", "gs", "sqlite", "classpath", "spiffe", "oci", "docker"}
_DEFAULT_PORTS = {
    "http": 80,
    "https": 443,
    "postgres": 5432,
    "postgresql": 5432,
    "mysql": 3306,
    "redis": 6379,
}


@record
class Address:
    host: str
    port: int | None
    scheme: str
    setting: Setting
    # Where the port has a setting of its own.
    port_setting: Setting | None = None
    # Found inside a file or a script, where it may be a comment or an unused default.
    embedded: bool = False

    def __str__(self) -> str:
        return f"{self.host}:{self.port}" if self.port else self.host


@record
class Destination:
    """A Service's name and namespace, whether or not it exists."""

    service: str
    namespace: str


def addresses(view: View, namespace: str) -> dict[str, list[Address]]:
    """By workload name."""
    return view.derived(_build, namespace)


def destination(view: View, namespace: str, host: str) -> Destination | None:
    """The Service that a pod in the namespace means by the host. None if the host is outside the cluster."""
    local = services(view, namespace)
    if host in local.by_address:
        return Destination(local.by_address[host].name, namespace)
    labels = host.rstrip(".").split(".")
    if "svc" in labels[2:]:
        end = labels.index("svc", 2)
        return Destination(labels[end - 2], labels[end - 1])
    if len(labels) == 1 or (len(labels) == 2 and labels[1] in local.by_name and labels[1] != namespace):
        return Destination(labels[-1], namespace)
    if len(labels) <= 3 and (labels[-1] == namespace or labels[-1] in view.derived(_namespaces)):
        return Destination(labels[-2], labels[-1])
    return None


def service_at(view: View, where: Destination | None) -> BackedService | None:
    """None also when the namespace is outside the investigation or could not be read."""
    if where is None or where.namespace not in view.target.own_and_related:
        return None
    try:
        return services(view, where.namespace).by_name.get(where.service)
    except MissingData:
        return None


def _namespaces(view: View) -> frozenset[str]:
    # Whoever may not list them loses only the short form `name.namespace`, which is no gap worth showing.
    return frozenset(view.branch().namespaces() or ())


def _build(view: View, namespace: str) -> dict[str, list[Address]]:
    scan = functools.cache(_scan)
    found = {}
    for name, own in settings(view, namespace).items():
        found[name] = [address for setting in own.values for address in _in_value(setting, own)]
        for file in own.files:
            if len(file.value) <= MAX_FILE_CHARACTERS and ":" in file.value:
                for host, port, scheme, text in scan(own.expand(file.value)):
                    setting = Setting(file.name, text, file.source)
                    found[name].append(Address(host, port, scheme, setting, embedded=True))
    return found


def _in_value(setting: Setting, own: Settings) -> Iterator[Address]:
    if not setting.value or _NOT_A_CALL.search(setting.name):
        return
    value = own.expand(setting.value)[:MAX_FILE_CHARACTERS]
    named = _HOST_SETTING.fullmatch(setting.name)
    if named and re.fullmatch(_HOST, value) and not _LOCAL.fullmatch(value):
        wanted = f"{named[1]}port".lower()
        port = next((item for item in own.values if item.name.lower() == wanted), None)
        number = int(port.value) if port and port.value.isdecimal() else None
        yield Address(value, number, "", setting, port if number else None)
    elif ":" in value:
        for host, number, scheme, _ in _scan(value):
            yield Address(host, number, scheme, setting, embedded=setting.name in ("argument", "-c"))


def _scan(text: str) -> list[tuple[str, int | None, str, str]]:
    """Host, port, scheme and the matched text, for each URL and each `host:port`."""
    found = []
    for match in _ADDRESS.finditer(text):
        host, scheme = match["url_host"] or match["host"], match["scheme"] or ""
        port = int(match["url_port"] or match["port"] or 0) or _DEFAULT_PORTS.get(scheme)
        if not _LOCAL.fullmatch(host) and scheme not in _NOT_NETWORK:
            found.append((host, port, scheme, match[0]))
    return list(dict.fromkeys(found))
