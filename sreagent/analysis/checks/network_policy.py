"""A NetworkPolicy that blocks a call which a workload is known to make, or its name look-ups."""

from collections.abc import Iterator

from sreagent.analysis.api import (
    Finding,
    KubeObject,
    MissingData,
    Output,
    Stance,
    Subject,
    View,
    Workload,
    by_name,
    check,
    dig,
    facts,
    inventory,
    labels_of,
    listing,
    minutes,
    need,
    observed,
    strength,
)
from sreagent.analysis.kube.pods import created_at, is_ready
from sreagent.analysis.kube.ports import declared_ports, resolve
from sreagent.analysis.kube.problems import lately
from sreagent.analysis.logs.errors.database_clients import failed_calls
from sreagent.analysis.logs.reading.workloads import LogMatch, optional_logs
from sreagent.analysis.metrics.exporters import probes
from sreagent.analysis.metrics.series import Points
from sreagent.analysis.metrics.signals import optional
from sreagent.analysis.network.call_graph import call_graph, callers, dependents, in_scope
from sreagent.analysis.network.policies import End, Policies, admits, admits_dns, names, rules_of
from sreagent.analysis.network.services import BackedService, services
from sreagent.contracts.log_pattern import ErrorKind


@check("network-policy")
def network_policy(view: View, namespace: str) -> Output:
    listed = need(by_name(view, "networkpolicies", namespace))
    policies = Policies(listed.values())
    workloads = [each for each in inventory(view, namespace).workloads if each.pods] if listed else []
    if _is_unenforced(view, namespace, workloads, policies):
        summary = (
            f"NetworkPolicy {listing(listed)} seems not to be enforced: "
            "traffic reaches a workload that it closes to everyone."
        )
        yield Finding(Subject.of_namespace(namespace), Stance.CONTEXT, summary, facts={"kind": "Namespace"})
        return
    for workload in workloads:
        yield from _inbound(view, workload, policies.isolating(workload.pods[0], "ingress"))
        yield from _outbound(view, workload, policies.isolating(workload.pods[0], "egress"))


def _is_unenforced(view: View, namespace: str, workloads: list[Workload], policies: Policies) -> bool:
    """The API server takes policies even where the network plugin ignores them."""
    for workload in workloads:
        closing = policies.isolating(workload.pods[0], "ingress")
        if closing and not rules_of(closing, "ingress"):
            results = [
                each
                for backed in _fronts(view, workload)
                for each in probes(view, namespace).get(backed.name, ())
            ]
            rates = optional(view, namespace, "requests_per_second").get(workload.name, ())
            if _is_served(view, rates) or (results and all(probe.succeeded for probe in results)):
                return True
    return False


def _is_served(view: View, rates: Points) -> bool:
    """A rate's window remembers earlier requests for a while, so a trickle does not count."""
    since = (view.now - minutes(view, "log_current_minutes")).timestamp()
    peak = max((rate for _, rate in rates), default=0)
    return any(rate > peak * view.thresholds["traffic_left_share"] for at, rate in rates[-2:] if at >= since)


def _fronts(view: View, workload: Workload) -> list[BackedService]:
    return services(view, workload.namespace).fronts[workload.name]


def _ports(view: View, callee: Workload) -> set[int]:
    """A policy judges the pod's port, after the Service has mapped its own to it."""
    declared = declared_ports(callee.pods[0])
    mapped = (
        port for backed in _fronts(view, callee) for port in dig(backed.service, "spec", "ports", default=[])
    )
    return {found for port in mapped if (found := resolve(port.get("targetPort") or port["port"], declared))}


def _running(view: View, subjects: frozenset[Subject]) -> Iterator[Workload]:
    for subject in sorted(subjects):
        try:
            known = services(view, subject.namespace).workloads if subject.namespace in in_scope(view) else {}
        except MissingData:
            continue
        if subject.name in known and known[subject.name].pods:
            yield known[subject.name]


def _end(view: View, workload: Workload) -> End:
    namespace = (by_name(view.branch(), "namespaces") or {}).get(workload.namespace)
    return End(workload.pods[0], workload.namespace, labels_of(namespace) if namespace else None)


def _inbound(view: View, callee: Workload, policies: list[KubeObject]) -> Iterator[Finding]:
    # With no ready pod there is nothing to reach, whatever the policy says.
    if not policies or not any(map(is_ready, callee.pods)):
        return
    own, ports = _end(view, callee), _ports(view, callee)
    calling = _running(view, callers(view).get(callee.subject, frozenset()))
    if shut_out := [
        each for each in calling if not admits(policies, "ingress", own, _end(view, each), ports)
    ]:
        port = f" on port {listing(sorted(ports))}" if ports else ""
        problem = f"lets no traffic from {listing(each.name for each in shut_out)} reach {callee.name}{port}"
        hits = [hit for each in shut_out for hit in failed_calls(view, each, callee)]
        yield from _findings(view, callee, policies, problem, hits, "ingress")


def _outbound(view: View, caller: Workload, policies: list[KubeObject]) -> Iterator[Finding]:
    if not policies:
        return
    own = _end(view, caller)
    called = list(_running(view, call_graph(view).get(caller.subject, frozenset())))
    lookups = optional_logs(view, caller.namespace).of(caller, ErrorKind.LOOKUP_FAILED)
    if (called or lookups) and not admits_dns(policies):
        problem = f"lets {caller.name} send no DNS queries (UDP port 53)"
        yield from _findings(view, caller, policies, problem, lookups, "egress")
    elif barred := [
        each for each in called if not admits(policies, "egress", own, _end(view, each), _ports(view, each))
    ]:
        problem = f"lets {caller.name} send nothing to {listing(each.name for each in barred)}"
        hits = [hit for each in barred for hit in failed_calls(view, caller, each)]
        yield from _findings(view, caller, policies, problem, hits, "egress")


def _is_recent(view: View, policies: list[KubeObject]) -> bool:
    return any((created_at(policy) or view.now) >= lately(view) for policy in policies)


def _is_unreachable(view: View, workload: Workload) -> bool:
    results = probes(view, workload.namespace)
    return any(
        not probe.succeeded for each in _fronts(view, workload) for probe in results.get(each.name, ())
    )


def _findings(
    view: View,
    workload: Workload,
    policies: list[KubeObject],
    problem: str,
    hits: list[LogMatch],
    direction: str,
) -> Iterator[Finding]:
    rules = len(rules_of(policies, direction))
    yield Finding(
        workload.subject,
        Stance.FOR,
        f"NetworkPolicy {listing(names(policies))} {problem}.",
        "network-policy-blocking",
        # Whether the network plugin enforces a policy shows only in its effect.
        strength(bool(hits) or _is_recent(view, policies) or _is_unreachable(view, workload)),
        proof=(
            f"selects the pods of {workload.name}; {direction} rules: {rules}",
            *(hit.proof for hit in hits[:1]),
        ),
        explains=dependents(view, workload.subject),
        facts=facts(
            workload, policy=",".join(names(policies)), policy_to_edit=names(policies)[0], direction=direction
        ),
    )
    for hit in hits[:1]:
        client = hit.log.workload
        yield observed(client, Stance.SYMPTOM, f"{client.name} logs that its connections fail.", hit.proof)
