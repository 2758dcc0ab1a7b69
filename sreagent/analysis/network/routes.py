"""Routes, in one shape: from Ingresses, the Gateway API, Istio and the config files of gateways."""

import re
from collections.abc import Iterator
from typing import Any

import yaml

from sreagent.analysis.kube.inventory import Workload, dig, inventory, name_of
from sreagent.analysis.network.addresses import MAX_FILE_CHARACTERS, Destination, destination
from sreagent.analysis.network.settings import Setting, Settings, settings
from sreagent.analysis.view import View
from sreagent.contracts.documents import bounded_yaml
from sreagent.contracts.reading import KubeObject
from sreagent.contracts.record import record

GATEWAY_API_KINDS = {
    "httproutes.gateway.networking.k8s.io": "HTTPRoute",
    "grpcroutes.gateway.networking.k8s.io": "GRPCRoute",
}
VIRTUAL_SERVICES = "virtualservices.networking.istio.io"

_URL = re.compile(r"\w+://([a-z0-9.-]+)(?::(\d{1,5}))?(?:/|$)")
_NGINX_LOCATION = re.compile(
    r"^\s*location\s+(?:[=~^*]+\s*)?(\S+)\s*\{[^{}]*?^\s*proxy_pass\s+([^;\s]+)", re.MULTILINE
)
_SPRING_ROUTES = (("routes",), ("server", "webflux", "routes"), ("mvc", "routes"))


@record
class HttpRoute:
    # `Ingress NAME`, `ConfigMap NAME` and so on: the object to fix.
    origin: str
    path: str
    backend: Destination
    port: int | str | None = None
    name: str = ""
    # The workload that serves the route, for one in a config file.
    gateway: Workload | None = None

    def __str__(self) -> str:
        name = f"route {self.name}, " if self.name else ""
        port = f":{self.port}" if self.port else ""
        return f"{self.origin}: {name}{self.path} -> {self.backend.service}{port}"


def routes(view: View, namespace: str) -> list[HttpRoute]:
    found = [
        route
        for item in view.objects("ingresses", namespace) or []
        for route in ingress_routes(item, namespace)
    ]
    for kind, item in gateway_api_objects(view, namespace):
        found += gateway_api_routes(kind, item, namespace)
    if VIRTUAL_SERVICES in (view.custom_kinds(namespace) or ()):
        for item in view.objects(VIRTUAL_SERVICES, namespace) or []:
            found += _virtual_service(view, item, namespace)
    own = settings(view, namespace)
    for workload in inventory(view, namespace).workloads:
        for file in own[workload.name].files if workload.pods else ():
            found += _in_file(view, workload, file, own[workload.name])
    return found


def gateway_api_objects(view: View, namespace: str) -> Iterator[tuple[str, KubeObject]]:
    for plural, kind in GATEWAY_API_KINDS.items():
        if plural in (view.custom_kinds(namespace) or ()):
            yield from ((kind, item) for item in view.objects(plural, namespace) or [])


def gateway_api_routes(kind: str, item: KubeObject, namespace: str) -> Iterator[HttpRoute]:
    for rule in dig(item, "spec", "rules", default=[]):
        paths = [dig(match, "path", "value", default="/") for match in rule.get("matches") or [{}]]
        for backend in rule.get("backendRefs") or []:
            if backend.get("kind", "Service") == "Service" and backend.get("weight") != 0:
                where = Destination(backend["name"], backend.get("namespace") or namespace)
                yield HttpRoute(
                    f"{kind} {name_of(item)}", paths[0], where, backend.get("port"), rule.get("name", "")
                )


def ingress_routes(item: KubeObject, namespace: str) -> Iterator[HttpRoute]:
    rules = dig(item, "spec", "rules", default=[])
    paths = [path for rule in rules for path in dig(rule, "http", "paths", default=[])]
    for path in (*paths, {"backend": dig(item, "spec", "defaultBackend")}):
        service = dig(path, "backend", "service", default={})
        port = dig(service, "port", "number") or dig(service, "port", "name")
        # The AWS controller's way of naming an action that an annotation holds.
        if service and port != "use-annotation":
            where = Destination(service["name"], namespace)
            yield HttpRoute(f"Ingress {name_of(item)}", path.get("path") or "/", where, port)


def _virtual_service(view: View, item: KubeObject, namespace: str) -> Iterator[HttpRoute]:
    for rule in dig(item, "spec", "http", default=[]):
        uris = [text for match in rule.get("match") or [] for text in (match.get("uri") or {}).values()]
        for target in rule.get("route") or []:
            if where := destination(view, namespace, dig(target, "destination", "host", default="")):
                port = dig(target, "destination", "port", "number")
                origin = f"VirtualService {name_of(item)}"
                yield HttpRoute(origin, uris[0] if uris else "/", where, port, rule.get("name", ""))


def _in_file(view: View, gateway: Workload, file: Setting, own: Settings) -> Iterator[HttpRoute]:
    if len(file.value) > MAX_FILE_CHARACTERS:
        return
    entries = list(_spring(file.value)) if "predicates" in file.value else []
    if "proxy_pass" in file.value:
        upstreams = set(re.findall(r"upstream\s+(\S+)", file.value))
        passes = _NGINX_LOCATION.findall(file.value)
        entries += [("", path, url) for path, url in passes if not upstreams.intersection(url.split("/"))]
    for name, path, url in entries:
        match = _URL.match(own.expand(url).lower())
        if match and match[1] != "localhost" and (where := destination(view, gateway.namespace, match[1])):
            yield HttpRoute(file.source, path, where, int(match[2]) if match[2] else None, name, gateway)


def _spring(text: str) -> Iterator[tuple[str, str, str]]:
    """Id, path and URI of each route of a Spring Cloud Gateway."""
    try:
        loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
        documents: list[Any] = list(yaml.load_all(bounded_yaml(text), loader))
    except yaml.YAMLError:
        return
    lists = (dig(each, "spring", "cloud", "gateway", *keys) for each in documents for keys in _SPRING_ROUTES)
    for route in (route for found in lists if isinstance(found, list) for route in found):
        name, uri, predicates = (dig(route, key, default="") for key in ("id", "uri", "predicates"))
        paths = [
            item.removeprefix("Path=") for item in predicates if isinstance(item, str) and "Path=" in item
        ]
        if paths and isinstance(uri, str) and isinstance(name, str):
            yield name, paths[0], uri
