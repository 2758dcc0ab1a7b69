"""The scheduler's filters, evaluated for one pod against every node."""

import json
import re
from collections.abc import Callable, Iterator

from sreagent.analysis.kube.inventory import dig, labels_of, name_of
from sreagent.analysis.kube.neighbours import Neighbours, Occupancy
from sreagent.analysis.kube.node_filters import Filter, Obstacle, fixed_obstacles, is_closed_to, node_terms
from sreagent.analysis.kube.pods import resources_of
from sreagent.analysis.kube.quantity import exceeds, parse_quantity, show_quantity
from sreagent.contracts.reading import KubeObject
from sreagent.contracts.record import record

_CONTROL_PLANE = re.compile(r"control-?plane|master")


@record
class Placement:
    fitting: list[str]
    # What stops each other node: only its first failing filter, and for resources each one that is short.
    obstacles: list[Obstacle]

    @property
    def decisive(self) -> list[Obstacle]:
        """The obstacles on the nodes that came closest, if no node fits."""
        last = max((obstacle.filter for obstacle in self.obstacles), default=None)
        return [] if self.fitting else [obstacle for obstacle in self.obstacles if obstacle.filter is last]


def is_control_plane(node: KubeObject) -> bool:
    roles = (
        f"{key}={value}"
        for key, value in labels_of(node).items()
        if "kubernetes.io/role" in key or "node-role" in key
    )
    return any(map(_CONTROL_PLANE.search, roles))


def place(
    pod: KubeObject,
    nodes: list[KubeObject],
    volume_terms: dict[str, list[KubeObject]],
    occupancy: Callable[[], Occupancy],
) -> Placement:
    """`occupancy` takes a list of every pod, so it is called only when the nodes alone do not decide."""
    obstacles, passed = [], []
    for node in _candidates(pod, nodes):
        obstacle = next(fixed_obstacles(pod, node, volume_terms), None)
        obstacles += [obstacle] if obstacle else []
        passed += [] if obstacle else [node]
    requests = resources_of(pod, "requests") | {"pods": 1}
    too_small = [list(_shortages(requests, node, {})) for node in passed]
    if all(too_small):
        return Placement([], obstacles + [obstacle for some in too_small for obstacle in some])
    neighbours = Neighbours(pod, nodes, occupancy())
    fitting = []
    for node in passed:
        found = list(_shortages(requests, node, neighbours.occupancy.requested.get(name_of(node), {})))
        found = found or list(neighbours.obstacles(node))[:1]
        obstacles += found
        fitting += [] if found else [name_of(node)]
    return Placement(fitting, obstacles)


def _candidates(pod: KubeObject, nodes: list[KubeObject]) -> list[KubeObject]:
    """A control plane that is closed to ordinary pods is how the cluster was built, not an obstacle."""
    wishes = json.dumps([dig(pod, "spec", "nodeSelector"), node_terms(pod)])

    def reserved(node: KubeObject) -> bool:
        asked_for = _CONTROL_PLANE.search(wishes) or f'"{name_of(node)}"' in wishes
        return is_control_plane(node) and not asked_for and is_closed_to(pod, node)

    return [node for node in nodes if not reserved(node)] or nodes


def _shortages(requests: dict[str, float], node: KubeObject, taken: dict[str, float]) -> Iterator[Obstacle]:
    allocatable = dig(node, "status", "allocatable", default={})
    for resource, amount in requests.items():
        # Only an extended resource, whose name has a domain, is absent from a node that has none.
        if not amount or (resource not in allocatable and "/" not in resource):
            continue
        total = parse_quantity(allocatable.get(resource))
        free = max(total - taken.get(resource, 0), 0)
        if exceeds(amount, free):
            room = f"{show_quantity(resource, free)} free of " if taken else "only "
            detail = f"has {room}{show_quantity(resource, total)} {resource}"
            yield Obstacle(Filter.RESOURCES, name_of(node), resource, detail, amount / max(free, 1e-3))
