"""A node whose network loses packets or delays them, seen in its TCP retransmissions and in who is slow.

Loss forces a steady stream of retransmissions and costs each request a fraction of a second. Delay causes a
few, until TCP has learnt the new round trip, and slows everything that crosses the node.
"""

import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime

from sreagent.analysis.api import (
    Finding,
    MissingData,
    Output,
    Stance,
    Subject,
    View,
    cluster_check,
    inventory,
    listing,
    proof_lines,
    strength,
)
from sreagent.analysis.findings import millis
from sreagent.analysis.kube.nodes import residents
from sreagent.analysis.kube.pods import node_of
from sreagent.analysis.metrics.latency import measured_latencies
from sreagent.analysis.metrics.rise import Rise, rise_of
from sreagent.analysis.metrics.series import spark
from sreagent.analysis.metrics.signals import growth_of, merged, node_named, optional, optional_series
from sreagent.analysis.network.call_graph import call_graph
from sreagent.analysis.origins.slow_doubts import SHARED_SLOWDOWN
from sreagent.analysis.origins.slow_suspects import Suspect
from sreagent.analysis.origins.slowdown import origins
from sreagent.analysis.scope.other_alerts import cofiring, slow_by_alerts
from sreagent.contracts.finding import Spark
from sreagent.contracts.record import record
from sreagent.contracts.target import Scope

SIGNAL = "node:tcp_retransmits_per_second"
RATIO_SIGNAL = "node:tcp_retransmit_ratio"

_RETRANSMISSION = re.compile(r"retrans|packet.?(loss|drop)|(receive|transmit).?err", re.IGNORECASE)


@record
class _Retransmitting:
    node: str
    per_second: float
    proof: str
    since: datetime | None
    spark: Spark | None = None
    # It is known that more traffic does not account for them.
    beyond_traffic: bool = False


@record
class _Slowness:
    slow: frozenset[Subject] = frozenset()
    # Those of them whose slowness no callee accounts for.
    origins: tuple[Subject, ...] = ()
    added_ms: float = 0.0
    measured: bool = False
    steady: frozenset[Subject] = frozenset()


@cluster_check("node-network")
def node_network(view: View) -> Output:
    noisy = _measured(view)
    if noisy is None:
        noisy = _alerted(view)
    slowness = _slow_by_series(view) or _slow_by_alerts(view)
    worst = max(noisy or (), key=lambda found: found.per_second, default=None)
    if worst and _involves(view, worst, slowness):
        yield _finding(view, worst.node, worst, slowness)
    elif node := _common_node(view, slowness):
        yield _finding(view, node, None, slowness)
    elif worst:
        summary = f"Node {worst.node} retransmits more TCP segments than before."
        yield Finding(
            Subject.node(worst.node), Stance.CONTEXT, summary, proof=(worst.proof,), facts={"kind": "Node"}
        )
    elif noisy is None:
        raise MissingData


def _measured(view: View) -> list[_Retransmitting] | None:
    series, limits = view.signal(SIGNAL), view.thresholds
    found = []
    for item in series or ():
        rise, node = rise_of(view, item.points), node_named(view, item)
        if not (rise and rise.is_clear(limits["retransmits_added"]) and rise.by(limits["retransmit_ratio"])):
            continue
        beyond_traffic = _beyond_traffic(view, node, rise)
        if beyond_traffic is not False:
            proof = f'{SIGNAL}{{node="{node}"}} {rise.baseline:.3g} -> {rise.level:.3g}'
            drawn = spark(f"{node} TCP retransmissions a second", item.points)
            found.append(_Retransmitting(node, rise.level, proof, rise.since, drawn, bool(beyond_traffic)))
    return found if series else None


def _beyond_traffic(view: View, node: str, rise: Rise) -> bool | None:
    """Whether a larger share of its segments is sent again. None if its traffic is not measured."""
    ratio = view.thresholds["retransmit_ratio"]
    for item in optional_series(view, RATIO_SIGNAL):
        if node_named(view, item) == node and (share := rise_of(view, item.points)):
            return share.is_clear() and share.by(ratio)
    growth = _traffic_growth(view, residents(view, node))
    return None if growth is None else rise.by(ratio * growth)


def _traffic_growth(view: View, subjects: Iterable[Subject]) -> float | None:
    """Requests come first, since packets that are sent again count as packets."""
    for signal in ("requests_per_second", "packets_sent_per_second"):
        rates = (optional(view, subject.namespace, signal).get(subject.name) for subject in subjects)
        if measured := list(filter(None, rates)):
            return growth_of(view, merged(measured, sum))
    return None


def _alerted(view: View) -> list[_Retransmitting] | None:
    """Without the series, another alert's word for it is taken, with the rate if it states one."""
    with suppress(MissingData):
        return [
            _Retransmitting(
                item.subject.name,
                item.largest({"": 1, "retrans": 1, "retransmits": 1, "retransmissions": 1}),
                proof_lines([item.text])[0],
                item.alert.starts_at,
            )
            for item in cofiring(view)
            if item.subject.scope is Scope.NODE and _RETRANSMISSION.search(item.text)
        ] or None
    return None


def _slow_by_series(view: View) -> _Slowness | None:
    measured = measured_latencies(view)
    if not measured:
        return None
    slow = frozenset(subject for subject, latency in measured.items() if latency.slowed)
    found = _unexplained(view)
    most = max((origin.added for origin in found), default=0.0)
    roots = tuple(
        each.subject for each in found if each.added >= view.thresholds["second_origin_share"] * most
    )
    return _Slowness(slow, roots, most, measured=True, steady=frozenset(measured.keys() - slow))


def _unexplained(view: View) -> list[Suspect]:
    """Slow workloads that have no slow callee, and no sign of a fault of their own."""
    found = (
        each
        for origin in origins(view)
        if origin.doubt in ("", SHARED_SLOWDOWN)
        for each in origin.suspect.waiting or [origin.suspect]
    )
    least = view.thresholds["network_delay_added_ms"]
    return [each for each in found if each.added >= least and not each.strains and not each.own_time]


def _slow_by_alerts(view: View) -> _Slowness:
    with suppress(MissingData):
        slow = slow_by_alerts(view)
        added = max((item.milliseconds for item in slow.values()), default=0.0)
        return _Slowness(frozenset(slow), tuple(sorted(slow)), added)
    return _Slowness()


def _touches(view: View, subject: Subject, node: str) -> bool:
    return not residents(view, node).isdisjoint({subject, *call_graph(view).get(subject, ())})


def _involves(view: View, noisy: _Retransmitting, slowness: _Slowness) -> bool:
    """One slow workload makes its node retransmit a little too, and is then the simpler explanation."""
    node = noisy.node
    if Subject.node(node) in view.target.focus:
        return True
    affected = set(slowness.origins)
    if not slowness.measured:
        with suppress(MissingData):
            affected |= {item.subject for item in cofiring(view) if item.subject.scope is Scope.WORKLOAD}
    heavy = noisy.per_second >= view.thresholds["retransmits_beyond_delay"]
    return sum(_touches(view, subject, node) for subject in affected) > (0 if heavy else 1)


def _common_node(view: View, slowness: _Slowness) -> str:
    """The only node of several unrelated slow workloads, if those elsewhere are not slow by themselves."""
    surge = (_traffic_growth(view, slowness.origins) or 1) >= view.thresholds["traffic_surge_ratio"]
    if surge or not slowness.measured:
        return ""
    if len(slowness.origins) >= view.thresholds["node_delay_origins"]:
        return _only_home(view, slowness.origins)
    # A small node has few workloads to show it, so two will do if it spares none.
    every = tuple(each.subject for each in _unexplained(view))
    node = _only_home(view, every) if len(every) > 1 else ""
    return "" if residents(view, node) & slowness.steady else node


def _only_home(view: View, subjects: tuple[Subject, ...]) -> str:
    homes: Counter[str] = Counter()
    elsewhere = set()
    for namespace in {subject.namespace for subject in subjects}:
        for workload in inventory(view, namespace).workloads:
            nodes = set(map(node_of, workload.pods))
            homes.update(nodes if workload.subject in subjects else ())
            elsewhere |= nodes
    shared = [node for node, number in homes.items() if number == len(subjects)]
    return shared[0] if len(shared) == 1 and len(elsewhere) > 1 else ""


def _finding(view: View, node: str, noisy: _Retransmitting | None, slowness: _Slowness) -> Finding:
    limits = view.thresholds
    lossy = noisy is not None and (
        noisy.per_second >= limits["retransmits_of_loss"] or slowness.added_ms < limits["node_delay_added_ms"]
    )
    rate = f" {noisy.per_second:.2g} TCP segments a second" if noisy and noisy.per_second else " TCP segments"
    fault = "packet loss" if lossy else "delay"
    signs = [f"retransmits{rate}"] if noisy else []
    if slowness.origins:
        slowed = (*slowness.origins, *sorted(slowness.slow & residents(view, node)))
        by = f" by up to {millis(slowness.added_ms)}" if slowness.added_ms else ""
        signs.append(f"carries the traffic of {listing(each.name for each in slowed)}, slowed{by}")
    return Finding(
        Subject.node(node),
        Stance.FOR,
        f"Node {node} {' and '.join(signs)}, which points to {fault} on its network.",
        "node-packet-loss" if lossy else "node-network-delay",
        strength(bool(lossy and noisy and noisy.beyond_traffic)),
        (noisy.proof,) if noisy else (),
        noisy.since if noisy else None,
        tuple(sorted(slowness.slow or residents(view, node))),
        {"kind": "Node"},
        noisy.spark if noisy else None,
    )
