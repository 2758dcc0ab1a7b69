"""Who calls whom: by the topology, by the workloads' settings, by traces, and by what their logs say."""

from collections.abc import Iterable

from sreagent.analysis.logs.reading.workloads import optional_logs
from sreagent.analysis.network.addresses import Destination
from sreagent.analysis.network.configured_calls import (
    Call,
    Graph,
    configured_calls,
    configured_graph,
    distances,
    graph_of,
    reversed_graph,
    subjects_at,
)
from sreagent.analysis.traces.visits import traced_calls
from sreagent.analysis.view import View
from sreagent.contracts.target import Scope, Subject


def in_scope(view: View) -> tuple[str, ...]:
    return view.target.own_and_related


def call_graph(view: View) -> Graph:
    """Caller to callees. A namespace that cannot be read adds no edges."""
    return view.derived(_callees, in_scope(view))


def callers(view: View) -> Graph:
    """Callee to callers."""
    return view.derived(_callers, in_scope(view))


def reachable(graph: Graph, start: Iterable[Subject]) -> set[Subject]:
    """Everything one or more edges away."""
    seen: set[Subject] = set()
    pending = list(start)
    while pending:
        fresh = graph.get(pending.pop(), frozenset()) - seen
        seen |= fresh
        pending += fresh
    return seen


def dependents(view: View, subject: Subject) -> tuple[Subject, ...]:
    """Whatever calls the subject, directly or through others."""
    return tuple(sorted(reachable(callers(view), [subject]) - {subject}))


def called_namespaces(view: View) -> tuple[str, ...]:
    """The other namespaces that the alert's own call, directly or through the related ones.

    Those on a path from what the alert names come first, the nearest before the rest.
    """
    own, graph = view.target.namespaces, call_graph(view)
    near = distances(graph, view.target.focus_of(Scope.WORKLOAD))
    direct = sorted(callee.namespace for caller, callee in _all_calls(view) if caller.namespace in own)
    further = distances(graph, () if near else sorted(caller for caller in graph if caller.namespace in own))
    found = dict.fromkeys([*(one.namespace for one in near), *direct, *(one.namespace for one in further)])
    called = [name for name in found if name not in own]
    aside = view.branch()
    known = aside.namespaces() if called else None
    return tuple(name for name in called if not known or aside.trail.gaps or name in known)


def _all_calls(view: View) -> list[Call]:
    """A server's log names its clients too, so a log never reverses a call that is known."""
    graph = configured_graph(view)
    # The checks that judge logs report what could not be read.
    logged = (call for namespace in in_scope(view) for call in optional_logs(view.branch(), namespace).calls)
    traced = [
        (Destination(caller.name, caller.namespace), Destination(callee.name, callee.namespace))
        for caller, callee in sorted(traced_calls(view))
    ]
    return (
        configured_calls(view)
        + traced
        + [
            (caller, callee)
            for caller, callee in logged
            if all(
                graph.get(one, frozenset()).isdisjoint(subjects_at(view, caller))
                for one in subjects_at(view, callee)
            )
        ]
    )


def _callees(view: View, _namespaces: tuple[str, ...]) -> Graph:
    return graph_of(view, _all_calls(view))


def _callers(view: View, _namespaces: tuple[str, ...]) -> Graph:
    return reversed_graph(call_graph(view))
