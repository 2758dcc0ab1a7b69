"""Pods that cannot look up names which exist: through their own DNS settings, or the cluster's DNS."""

from sreagent.analysis.api import (
    Finding,
    Gap,
    KubeObject,
    Output,
    Stance,
    Strength,
    Subject,
    View,
    Workload,
    blame,
    check,
    count,
    dig,
    facts,
    inventory,
    labels_of,
    listing,
    minutes,
    name_of,
    strength,
)
from sreagent.analysis.kube.containers import containers_of
from sreagent.analysis.kube.exits import exit_line
from sreagent.analysis.kube.inventory import pod_controller
from sreagent.analysis.kube.pods import created_at, is_live, is_ready
from sreagent.analysis.logs.reading.crash import log_lines, telling_line
from sreagent.analysis.logs.reading.hosts import looked_up
from sreagent.analysis.logs.reading.runs import has_failing_pod, is_failing
from sreagent.analysis.logs.reading.workloads import (
    LogMatch,
    began,
    namespace_logs,
    optional_logs,
    persistent,
)
from sreagent.analysis.network.addresses import addresses, destination, service_at
from sreagent.analysis.network.call_graph import call_graph, dependents
from sreagent.analysis.network.settings import secrets_of
from sreagent.contracts.log_pattern import ErrorKind

DNS_NAMESPACE = "kube-system"
# Where a node-local cache listens.
LINK_LOCAL = "169.254."


@check("dns")
def dns(view: View, namespace: str) -> Output:
    logs = optional_logs(view, namespace)
    unexplained, failing = [], []
    for workload in inventory(view, namespace).workloads:
        hits = logs.of(workload, ErrorKind.LOOKUP_FAILED)
        existing = [hit for hit in hits if _existed(view, hit)]
        setting = _own_resolver(view, workload) if workload.pods else ""
        if setting and (hits or _uses_cluster_names(view, workload)):
            yield _misconfigured(view, workload, setting, existing or hits)
        elif hits and persistent(view, hits):
            failing.append(hits)
            unexplained += [existing] if existing and persistent(view, existing) else []
    if outage := _outage(view, namespace, failing):
        yield from outage
    elif len(unexplained) >= view.thresholds["dns_cluster_wide_workloads"]:
        yield from _cluster_wide(view, unexplained)
    else:
        yield from (_unexplained(view, hits) for hits in unexplained)
    # Without logs, correct settings rule nothing out.
    namespace_logs(view, namespace)


def _existed(view: View, hit: LogMatch) -> bool:
    """Resolvers cache a missing name for a while, and a headless Service has records only for ready pods."""
    host = looked_up(hit.line)
    backed = service_at(view, destination(view, hit.log.workload.namespace, host)) if host else None
    if backed is None or dig(backed.service, "spec", "type") == "ExternalName":
        return False
    created = created_at(backed.service)
    if created and hit.message.last < created + minutes(view, "log_current_minutes"):
        return False
    pods = [pod for workload in backed.workloads for pod in workload.pods]
    return not backed.headless or (bool(pods) and all(map(is_ready, pods)))


def _uses_cluster_names(view: View, workload: Workload) -> bool:
    """A Secret may hold such a name, unseen, which counts once the pods fail."""
    hosts = (address.host for address in addresses(view, workload.namespace)[workload.name])
    failing, own = has_failing_pod(view, workload), dig(workload.template, "spec", "dnsPolicy") == "None"
    if own and (workload.subject in call_graph(view) or (failing and secrets_of(view, workload))):
        return True
    return failing and any(service_at(view, destination(view, workload.namespace, host)) for host in hosts)


def _own_resolver(view: View, workload: Workload) -> str:
    """The setting that takes the pods' look-ups away from the cluster's DNS, if there is one."""
    spec = dig(workload.template, "spec", default={})
    policy = spec.get("dnsPolicy") or "ClusterFirst"
    if policy == "Default":
        return "dnsPolicy: Default, which uses the node's resolver"
    if policy == "ClusterFirst" and spec.get("hostNetwork"):
        return "hostNetwork without dnsPolicy: ClusterFirstWithHostNet, which uses the node's resolver"
    if policy != "None":
        return ""
    own = dig(spec, "dnsConfig", "nameservers", default=[])
    known = {dig(item, "spec", "clusterIP") for item in view.objects("services", DNS_NAMESPACE) or []}
    if not any(server in known or server.startswith(LINK_LOCAL) for server in own):
        return f"dnsPolicy: None with nameserver {listing(own)}"
    return "" if dig(spec, "dnsConfig", "searches") else "dnsPolicy: None with no search domains"


def _misconfigured(view: View, workload: Workload, setting: str, hits: list[LogMatch]) -> Finding:
    host = looked_up(hits[0].line) if hits else ""
    effect = (
        f"cannot look up {host or 'names'}" if hits else "may be unable to look up the names that it needs"
    )
    return Finding(
        workload.subject,
        Stance.FOR,
        f"{workload.name} {effect}: its pods have {setting}.",
        "pod-dns-broken",
        strength(bool(host and destination(view, workload.namespace, host))),
        (setting, *(hit.proof for hit in hits[:1])),
        began(hits) if hits else None,
        dependents(view, workload.subject) if hits or has_failing_pod(view, workload) else (),
        facts(workload, host=host),
    )


def _unexplained(view: View, hits: list[LogMatch]) -> Finding:
    workload, host = hits[0].log.workload, looked_up(hits[0].line)
    return Finding(
        workload.subject,
        Stance.FOR,
        f"{workload.name} cannot look up {host}, although that Service exists.",
        "pod-dns-broken",
        Strength.CORROBORATING,
        (hits[0].proof,),
        began(hits),
        dependents(view, workload.subject),
        facts(workload, host=host),
    )


def _resolver_pods(view: View) -> list[KubeObject]:
    return [pod for pod in view.objects("pods", DNS_NAMESPACE) or [] if _is_resolver(pod) and is_live(pod)]


def _is_resolver(item: KubeObject) -> bool:
    return labels_of(item).get("k8s-app") in ("kube-dns", "coredns")


def _outage(view: View, namespace: str, failing: list[list[LogMatch]]) -> list[Finding]:
    """No DNS pod serves. That is the cause for whoever fails a look-up or calls others by name."""
    aside = view if failing else view.branch()
    pods = _resolver_pods(aside)
    if not all(is_failing(view, pod) for pod in pods):
        return []
    if pods:
        kind, name = pod_controller(pods[0])
        server = Workload(kind, name, DNS_NAMESPACE, {}, pods)
        state, proof = _how_it_fails(view, server)
    else:
        stopped = (
            item for item in view.branch().objects("deployments", DNS_NAMESPACE) or [] if _is_resolver(item)
        )
        deployment = next((item for item in stopped if dig(item, "spec", "replicas") == 0), None)
        if deployment is None:
            return []
        server = Workload("Deployment", name_of(deployment), DNS_NAMESPACE, deployment)
        state, proof = "is scaled to zero", ["replicas: 0"]
    seen = [hits[0].log.workload for hits in failing]
    callers = [each for each in inventory(view, namespace).workloads if each.subject in call_graph(view)]
    affected = tuple(dict.fromkeys(each.subject for each in (*seen, *callers)))
    if not affected:
        return []
    effect = f", so {listing(each.name for each in seen)} cannot look up names" if seen else ""
    summary = f"The cluster's DNS is down: {server.name} {state}{effect}."
    proof += [hits[0].proof for hits in failing[:2]]
    since = began(hit for hits in failing for hit in hits) if failing else None
    return [blame(server, "cluster-dns-down", summary, proof=proof, since=since, explains=affected)]


def _how_it_fails(view: View, server: Workload) -> tuple[str, list[str]]:
    state = f"has 0 of {count(len(server.pods), 'pod')} ready"
    for container in containers_of(server.pods[0]):
        if container.last_exit:
            line = telling_line(log_lines(view, server, container))
            return f"{state} and keeps crashing", [line, exit_line(container)]
        if container.stuck:
            return f"{state} ({container.waiting})", [container.waiting_message]
    return state, []


def _cluster_wide(view: View, failing: list[list[LogMatch]]) -> Output:
    workloads = [hits[0].log.workload for hits in failing]
    resolvers = _resolver_pods(view)
    ready = sum(map(is_ready, resolvers))
    state = f"; {ready} of {len(resolvers)} DNS pods are ready" if resolvers else ""
    command = f"kubectl logs -n {DNS_NAMESPACE} -l k8s-app=kube-dns"
    yield Gap("logs of the cluster's DNS", f"{DNS_NAMESPACE} is not part of this triage", command)
    yield Finding(
        Subject.of_namespace(DNS_NAMESPACE),
        Stance.FOR,
        f"{listing(workload.name for workload in workloads)} all fail to look up Services that exist{state}.",
        "cluster-dns-failing",
        Strength.CORROBORATING,
        tuple(hits[0].proof for hits in failing[:3]),
        began(hit for hits in failing for hit in hits),
        tuple(workload.subject for workload in workloads),
        {"kind": "Namespace"},
    )
