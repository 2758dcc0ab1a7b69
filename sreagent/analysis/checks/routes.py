"""Routes that lead to no Service, to no port, or to another Service than the one that they are for.

Nothing states which Service a route is for. It is read from the route's name and path, and trusted only as
far as the gateway's other routes follow the same convention.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace

from sreagent.analysis.api import (
    Finding,
    MissingData,
    Output,
    Stance,
    Subject,
    View,
    check,
    dig,
    listing,
    proof_lines,
    strength,
)
from sreagent.analysis.kube.containers import containers_of
from sreagent.analysis.logs.reading.crash import last_matching, log_lines
from sreagent.analysis.network.addresses import service_at
from sreagent.analysis.network.call_graph import dependents, in_scope
from sreagent.analysis.network.names import misspelt_service, stem
from sreagent.analysis.network.routes import HttpRoute, gateway_api_objects, gateway_api_routes, routes
from sreagent.analysis.network.services import BackedService, Services, services
from sreagent.contracts.record import record

_VERSION = re.compile(r"v\d\w*")


@record
class _Hints:
    """Which Services a route's name and path speak of."""

    route: HttpRoute
    by_name: list[BackedService]
    by_path: list[BackedService]

    @property
    def owners(self) -> list[BackedService]:
        return self.by_name or self.by_path

    @property
    def conforms(self) -> bool:
        return any(owner.name == self.route.backend.service for owner in (*self.by_name, *self.by_path))


@check("routes")
def misroutes(view: View, namespace: str) -> Output:
    local = services(view, namespace)
    if not local.seen:
        raise MissingData
    by_stem = _by_stem(local)
    readings = [_read(route, by_stem) for route in routes(view, namespace)]
    routed = {reading.route.backend.service for reading in readings}
    conforming = Counter(reading.route.backend.service for reading in readings if reading.conforms)
    conventional = conforming.total() >= view.thresholds["route_convention_share"] * sum(
        bool(reading.owners) for reading in readings
    )
    for reading in readings:
        route, backend = reading.route, service_at(view, reading.route.backend)
        if backend is None:
            yield from _dangling(view, reading)
        elif not _has_port(backend, route.port):
            problem = f"port {route.port} of Service {backend.name}, which serves {listing(backend.ports)}"
            yield _finding(view, route, backend, problem, direct=True)
        elif reading.owners and not reading.conforms and conventional and backend.name in conforming:
            owner, twice = reading.owners[0], reading.by_name == reading.by_path
            if twice or not routed.intersection(each.name for each in reading.owners):
                alone = "" if owner.name in routed else f", and no route leads to {owner.name}"
                settled = conforming.total() >= view.thresholds["route_convention_routes"]
                problem = f"{backend.name} instead of {owner.name}{alone}"
                line = _unknown_path(view, backend, route.path)
                found = _finding(view, route, owner, problem, direct=settled or bool(line))
                yield replace(found, proof=(*found.proof, *proof_lines([line])))
    yield from _not_accepted(view, namespace)


def _unknown_path(view: View, backend: BackedService, path: str) -> str:
    """The log line in which the backend answers the route's requests with 404."""
    pattern = re.compile(rf"^(?=.*\b404\b).*{re.escape(path.rstrip('/*'))}")
    lines = (
        last_matching(log_lines(view.branch(), workload, container), pattern)
        for workload in backend.workloads[:1]
        for pod in workload.pods[:1]
        for container in containers_of(pod)
    )
    return next(filter(None, lines), "")


def _by_stem(local: Services) -> dict[str, list[BackedService]]:
    """A Service also goes by its name without the prefix that most of them share."""
    prefixes = Counter(name.partition("-")[0] for name in local.by_name if "-" in name)
    shared = [f"{prefix}-" for prefix, count in prefixes.items() if count > max(1, len(local.by_name) / 2)]
    found = defaultdict(list)
    for name, backed in local.by_name.items():
        for key in {stem(name), *(stem(name.removeprefix(prefix)) for prefix in shared)} - {""}:
            found[key].append(backed)
    return dict(found)


def _read(route: HttpRoute, by_stem: dict[str, list[BackedService]]) -> _Hints:
    parts = (part for part in route.path.split("/") if not _VERSION.fullmatch(part))
    first = next(filter(None, map(stem, parts)), "")
    named = by_stem.get(stem(route.name)) or by_stem.get(stem(route.name.removesuffix("route")), [])
    return _Hints(route, named, by_stem.get(first, []))


def _has_port(backend: BackedService, port: int | str | None) -> bool:
    if isinstance(port, str):
        return any(each.get("name") == port for each in dig(backend.service, "spec", "ports", default=[]))
    return not backend.refuses(port)


def _dangling(view: View, reading: _Hints) -> Iterator[Finding]:
    """A gateway's file often lists parts that are not deployed, so there only an owned route counts."""
    route, where = reading.route, reading.route.backend
    if where.namespace not in in_scope(view) or not services(view, where.namespace).seen:
        return
    owner = reading.owners[0] if reading.owners else None
    if owner or not route.gateway:
        near = misspelt_service(view, where.service, where.namespace)
        owner = services(view, where.namespace).by_name.get(near, owner)
        problem = f"Service {where.service}, which does not exist" + (f"; {owner.name} does" if owner else "")
        yield _finding(view, route, owner, problem, direct=True)


def _route_facts(route: HttpRoute) -> dict[str, str]:
    kind, _, name = route.origin.partition(" ")
    known = {"route": route.origin, "route_object": f"{kind.lower()}/{name.partition(' ')[0]}"}
    return known | ({"httproute": name} if kind == "HTTPRoute" else {})


def _subject(route: HttpRoute, owner: BackedService | None) -> tuple[Subject, str]:
    if owner and owner.workloads:
        return owner.workloads[0].subject, owner.workloads[0].kind
    return Subject.workload(
        route.backend.namespace, owner.name if owner else route.backend.service
    ), "Service"


def _finding(
    view: View, route: HttpRoute, owner: BackedService | None, problem: str, direct: bool
) -> Finding:
    subject, kind = _subject(route, owner)
    gateway = route.gateway
    sender = f"{gateway.name} ({route.origin})" if gateway else route.origin
    return Finding(
        subject,
        Stance.FOR,
        f"{sender} sends {route.path} to {problem}.",
        "gateway-misroute",
        strength(direct),
        (str(route),),
        explains=(gateway.subject, *dependents(view, gateway.subject)) if gateway else (),
        facts={
            "kind": kind,
            **_route_facts(route),
            "path": route.path,
            "backend": route.backend.service,
            **({"expected": owner.name} if owner else {}),
        },
    )


def _not_accepted(view: View, namespace: str) -> Iterator[Finding]:
    for kind, item in gateway_api_objects(view, namespace):
        route = next(gateway_api_routes(kind, item, namespace), None)
        refusals = [
            (dig(parent, "parentRef", "name"), condition)
            for parent in dig(item, "status", "parents", default=[])
            for condition in parent.get("conditions") or []
            if condition["type"] in ("Accepted", "ResolvedRefs")
            and condition["status"] == "False"
            # A missing backend is worked out from the Services themselves.
            and condition.get("reason") != "BackendNotFound"
        ]
        if route and refusals:
            gateway, condition = refusals[0]
            subject, subject_kind = _subject(route, service_at(view, route.backend))
            yield Finding(
                subject,
                Stance.FOR,
                f"Gateway {gateway} does not serve {route.origin}: {condition.get('reason')}.",
                "route-not-accepted",
                proof=(f"{condition['type']}=False: {condition.get('message', '')}",),
                facts={"kind": subject_kind, **_route_facts(route), "gateway": str(gateway)},
            )
