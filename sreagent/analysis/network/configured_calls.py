"""Who calls whom by the recorded topology and by the addresses that workloads are configured with."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress

from sreagent.analysis.metrics.served import served_names
from sreagent.analysis.network.addresses import Destination, addresses, destination, service_at
from sreagent.analysis.network.services import workloads_named
from sreagent.analysis.view import MissingData, View
from sreagent.contracts.target import Subject

Graph = Mapping[Subject, frozenset[Subject]]
# A workload or Service, and where it calls.
Call = tuple[Destination, Destination]


def configured_graph(view: View) -> Graph:
    """Caller to callees. A namespace that cannot be read adds only what the topology says."""
    return view.derived(_graph, view.target.own_and_related)


def configured_calls(view: View) -> list[Call]:
    return [call for namespace in view.target.own_and_related for call in view.derived(_calls, namespace)]


def graph_of(view: View, calls: Iterable[Call]) -> Graph:
    edges = defaultdict(set)
    for caller, callee in calls:
        for subject in subjects_at(view, caller):
            called = answering(view, callee)
            edges[subject].update(subjects_at(view, callee) if subject in called else called)
    return {caller: frozenset(callees - {caller}) for caller, callees in edges.items() if callees - {caller}}


def reversed_graph(graph: Graph) -> Graph:
    edges = defaultdict(set)
    for caller, callees in graph.items():
        for callee in callees:
            edges[callee].add(caller)
    return {callee: frozenset(found) for callee, found in edges.items()}


def distances(graph: Graph, start: Iterable[Subject]) -> dict[Subject, int]:
    """How many calls away from the start everything is that can be reached, the nearest first."""
    found = dict.fromkeys(start, 0)
    pending = list(found)
    for subject in pending:
        fresh = sorted(other for other in graph.get(subject, ()) if other not in found)
        found |= dict.fromkeys(fresh, found[subject] + 1)
        pending += fresh
    return found


def subjects_at(view: View, where: Destination) -> list[Subject]:
    if where.namespace in view.target.own_and_related:
        return [found.subject for found in workloads_named(view, where.namespace, where.service)]
    return [Subject.workload(where.namespace, where.service)]


def answering(view: View, where: Destination) -> list[Subject]:
    """Whatever may answer a call: a canary behind the same Service as well as the workload of that name."""
    backed = service_at(view, where)
    others = (each.subject for each in (backed.workloads if backed else ()) if not each.jobs)
    return list(dict.fromkeys([*subjects_at(view, where), *others]))


def _graph(view: View, _namespaces: tuple[str, ...]) -> Graph:
    return graph_of(view, configured_calls(view))


def _calls(view: View, namespace: str) -> list[Call]:
    calls = list(_recorded_calls(view, namespace))
    with suppress(MissingData):
        for caller, configured in addresses(view, namespace).items():
            hosts = dict.fromkeys(address.host for address in configured)
            calls += [(caller, where) for host in hosts if (where := destination(view, namespace, host))]
    return [(Destination(caller, namespace), where) for caller, where in calls]


def _recorded_calls(view: View, namespace: str) -> Iterator[tuple[str, Destination]]:
    # Few clusters have a topology, and the addresses stand in for it, so its absence is no gap.
    aside = view.branch()
    topology = aside.topology() or {}
    view.trail.evidence.update(aside.trail.evidence)
    for caller, callees in topology.get(namespace, {}).items():
        for callee in callees:
            name, _, elsewhere = callee.partition(".")
            if elsewhere and callee in served_names(view, namespace):
                name, elsewhere = callee, ""
            yield caller, Destination(name, elsewhere.partition(".")[0] or namespace)
