"""Probes that kill a working container, or keep it out of service."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import field

from sreagent.analysis.api import (
    Finding,
    KubeObject,
    View,
    blame,
    check,
    count,
    dig,
    labels_of,
    listing,
    quote,
)
from sreagent.analysis.kube.events import first_seen
from sreagent.analysis.kube.pods import created_at, lasting_containers
from sreagent.analysis.kube.ports import (
    PORT_IN_USE,
    configured_ports,
    declared_ports,
    logged_ports,
    resolve,
    shared_port,
)
from sreagent.analysis.kube.probes import Probe, probes_of
from sreagent.analysis.kube.problems import Suspect, diagnose_each, is_looping, lately, seconds_since
from sreagent.analysis.kube.routing import target_of
from sreagent.analysis.logs.reading.crash import last_matching, log_lines, telling_line
from sreagent.contracts.record import record

# Replies that no server of the probe's own protocol gives.
_FOREIGN_REPLY = re.compile(
    r"malformed HTTP|HTTP response to HTTPS client|does not look like a TLS handshake"
    r"|HTTP request to an HTTPS|error reading server preface|frame too large"
    r"|does not implement the grpc health protocol|unexpected HTTP status code received from server"
)
# What a server of another protocol may do, and a broken one too.
_BRUSH_OFF = re.compile(r"EOF|connection reset|statuscode: (400|415|426|505)|failed to connect service")
_NO_LISTENER = re.compile(
    r"connection refused|failed to connect service|i/o timeout|while waiting for connection"
)
_ANSWERED = re.compile(r"statuscode: |health rpc did not complete|service unhealthy")
_PROTOCOL_NAMES = {
    "gRPC": re.compile(r"grpc(?!-?web)|h2c"),
    "HTTPS": re.compile(r"https|tls"),
    "HTTP": re.compile(r"http|^web$"),
    "its own protocol": re.compile(r"redis|mysql|postgres|mongo|amqp|memcache|kafka"),
}


@record
class _Defect:
    # Completes the cause id.
    name: str
    # Completes "Its liveness probe".
    why: str
    direct: bool
    proof: tuple[str, ...] = ()
    facts: dict[str, str] = field(default_factory=dict)


@record
class _Case:
    """One failing probe, and the container's other probes that pass."""

    view: View
    suspect: Suspect
    probe: Probe
    passing: list[Probe]

    @property
    def log(self) -> list[str]:
        return log_lines(self.view, self.suspect.workload, self.probe.container)

    @property
    def service_ports(self) -> list[KubeObject]:
        labels = labels_of(self.suspect.pod).items()
        return [
            port
            for service in self.view.branch().objects("services", self.suspect.workload.namespace) or []
            if (selector := dig(service, "spec", "selector")) and selector.items() <= labels
            for port in dig(service, "spec", "ports", default=[])
        ]

    def resolved(self, port: KubeObject) -> int | None:
        return resolve(target_of(port), declared_ports(self.suspect.pod))


@check("probes")
def probes(view: View, namespace: str) -> Iterator[Finding]:
    return diagnose_each(view, namespace, _failing_probes)


def _failing_probes(view: View, suspect: Suspect) -> Iterator[Finding]:
    for container in suspect.containers:
        all_probes = probes_of(container, suspect.events)
        failing = [probe for probe in all_probes if _is_failing(view, probe)]
        found = []
        for probe in failing:
            others = [other for other in all_probes if other not in failing and _passes(other)]
            case = _Case(view, suspect, probe, others)
            defect = None if _has_rival(case) else _wrong_port(case) or _wrong_protocol(case)
            defect = defect or _too_early(case) or _just_failing(case)
            if defect and (defect.direct or suspect.overdue):
                found.append(_finding(case, defect))
        if not any("-wrong-" in finding.cause for finding in found):
            found += _never_ready(view, suspect, [probe for probe in all_probes if probe not in failing])
        yield from found


def _never_ready(view: View, suspect: Suspect, probes: list[Probe]) -> Iterator[Finding]:
    """A readiness probe at a port that is known not to be served is wrong, restarts or none."""
    for probe in probes:
        if probe.kind == "readiness" and probe.failures and not probe.container.ready:
            case = _Case(view, suspect, probe, [])
            defect = None if _has_rival(case) else _wrong_port(case)
            if defect and (defect.direct or (suspect.overdue and configured_ports(probe.container.spec))):
                yield _finding(case, defect)


def _is_failing(view: View, probe: Probe) -> bool:
    container = probe.container
    if probe.port is None and probe.protocol and probe.kind == "startup":
        # The kubelet discards a probe that it cannot run, so the container stays unstarted for ever.
        return container.running
    if probe.kind != "readiness":
        recovered = container.ready and seconds_since(view, container.running_since) > 2 * (
            probe.patience + probe.period
        )
        just_killed = not recovered and (container.exited_at or view.now) >= lately(view)
        return (just_killed or is_looping(view, container)) and probe.ended_last_run
    started = container.status.get("started", not container.spec.get("startupProbe") or bool(probe.failures))
    waited = seconds_since(view, container.running_since) > probe.patience + probe.period
    return (
        container.running and not container.ready and started and waited and not is_looping(view, container)
    )


def _has_rival(case: _Case) -> bool:
    """With two containers after one port, the probe may be talking to the wrong one."""
    several = len(lasting_containers(case.suspect.pod)) > 1
    return several and bool(shared_port(case.suspect.pod) or last_matching(case.log, PORT_IN_USE))


def _passes(probe: Probe) -> bool:
    """Any probe fails during a start, so its effect counts and not only its events."""
    if probe.kind == "readiness":
        return probe.container.ready or not probe.failures
    return not probe.container.restarts or not probe.failures


def _wrong_port(case: _Case) -> _Defect | None:
    probe, container = case.probe, case.probe.container
    declared = {port["containerPort"] for port in declared_ports(case.suspect.pod)}
    if not probe.protocol:
        return None
    if probe.port is None:
        if _NO_LISTENER.search(probe.last_failure) or _ANSWERED.search(probe.last_failure):
            return None
        why = f"names the port {probe.port_as_written}, which the container does not declare"
        return _Defect("wrong-port", why, True, facts=_wanted(declared))
    working = {other.port for other in case.passing if other.port}
    configured = configured_ports(container.spec)
    if (
        probe.port in working | configured
        or probe.failure_like(_ANSWERED)
        or probe.failure_like(_FOREIGN_REPLY)
    ):
        return None
    logged = logged_ports(case.log)
    routed = {port for entry in case.service_ports if (port := case.resolved(entry))}
    if probe.port in logged:
        return None
    if probe.port in declared | routed:
        # The declaration may share the mistake. It takes two witnesses to overrule it.
        witnesses = Counter([*logged, *configured, *routed, *working])
        served = {port for port in logged.keys() | working | (configured - declared) if witnesses[port] > 1}
        direct = False
    else:
        served = set(logged) or working or configured or declared or routed
        direct = bool(logged or working)
    if not served or (probe.failures and not probe.failure_like(_NO_LISTENER) and not direct):
        return None
    why = f"aims at port {probe.port}, but the container serves {listing(sorted(served))}"
    lines = tuple(logged[port] for port in sorted(served) if port in logged)
    return _Defect("wrong-port", why, direct, lines[:1], _wanted(served))


def _wrong_protocol(case: _Case) -> _Defect | None:
    probe = case.probe
    if probe.protocol in ("", "TCP"):
        return None
    spoken, witnessed = _spoken_protocol(case)
    foreign = probe.failure_like(_FOREIGN_REPLY)
    differs = spoken not in ("", probe.protocol)
    if not foreign and not (
        differs and (probe.failure_like(_BRUSH_OFF) or (witnessed and not probe.failures))
    ):
        return None
    answer = f"which speaks {spoken}" if differs else "which answers in another protocol"
    why = f"speaks {probe.protocol} to port {probe.port}, {answer}"
    direct = bool(foreign) or (witnessed and bool(probe.failures))
    return _Defect("wrong-protocol", why, direct, (foreign,), {"wanted": spoken if differs else ""})


def _spoken_protocol(case: _Case) -> tuple[str, bool]:
    """What the probed port speaks, and whether a passing probe shows it or only a port's name says so."""
    port = case.probe.port
    for other in case.passing:
        if other.port == port and other.protocol not in ("", "TCP"):
            return other.protocol, True
    entries = [entry for entry in declared_ports(case.suspect.pod) if entry["containerPort"] == port]
    entries += [entry for entry in case.service_ports if case.resolved(entry) == port]
    names = (entry.get(key) or "" for entry in entries for key in ("appProtocol", "name"))
    spoken = (
        protocol for name in names for protocol, pattern in _PROTOCOL_NAMES.items() if pattern.search(name)
    )
    return next(spoken, ""), False


def _too_early(case: _Case) -> _Defect | None:
    """Every run ends at the probe's first chance, from the pod's first run on."""
    probe, limits = case.probe, case.view.thresholds
    container, run = probe.container, probe.container.last_run_seconds
    guarded = probe.kind == "liveness" and container.spec.get("startupProbe")
    if probe.kind == "readiness" or guarded or not is_looping(case.view, container):
        return None
    grace = dig(case.suspect.pod, "spec", "terminationGracePeriodSeconds", default=30)
    latest_kill = (
        probe.patience + probe.period + probe.threshold * probe.spec.get("timeoutSeconds", 1) + grace
    )
    hasty = probe.patience <= limits["probe_hasty_seconds"]
    began, born = first_seen(probe.failures), created_at(case.suspect.pod)
    ran_well = (
        began and born and (began - born).total_seconds() > latest_kill + 60 * limits["settled_minutes"]
    )
    if probe.patience > limits["probe_generous_seconds"] or (
        not hasty and (ran_well or (run or 0) > latest_kill)
    ):
        return None
    silent = probe.failure_like(_NO_LISTENER)
    if re.search(r"statuscode: 4", probe.last_failure) or not (hasty or silent):
        return None
    why = f"gives the container only {max(probe.patience, 1)}s to start"
    return _Defect("too-early", why, hasty and bool(probe.failures) and not ran_well, (silent,))


def _just_failing(case: _Case) -> _Defect | None:
    failure = case.probe.last_failure
    line = telling_line(case.log)
    output = failure.partition(": ")[2]
    why = f"fails with {quote(output)}" if output else "fails"
    # Events expire. Only its probe can keep a running container unready.
    if not failure and case.probe.kind != "readiness":
        return None
    command = dig(case.probe.spec, "exec", "command")
    if command:
        why = f"runs {quote(' '.join(command))}, which {why}"
    # An answer, a command's own failure or a log line says something about the cause; silence says nothing.
    told = bool(line or command or case.probe.failure_like(_ANSWERED))
    asked = case.suspect.workload.subject in case.view.target.focus
    return _Defect("failing", why, told or asked, (line,)) if case.suspect.overdue else None


def _wanted(ports: set[int]) -> dict[str, str]:
    return {"wanted": str(min(ports))} if len(ports) == 1 else {}


def _finding(case: _Case, defect: _Defect) -> Finding:
    """A startup probe kills as a liveness probe does, and shares its causes."""
    probe, workload = case.probe, case.suspect.workload
    family = "readiness" if probe.kind == "readiness" else "liveness"
    restarts = probe.container.restarts
    effect = (
        f"has been restarted {count(restarts, 'time')}"
        if family == "liveness" and restarts
        else "is not ready"
    )
    failure = (
        probe.last_failure
        if defect.name not in ("wrong-protocol", "too-early") or not any(defect.proof)
        else ""
    )
    return blame(
        workload,
        f"{family}-probe-{defect.name}",
        f"{workload.name} {effect} because its {probe.kind} probe {defect.why}.",
        proof=[str(probe), failure, *defect.proof],
        since=first_seen(probe.failures) or case.suspect.since,
        direct=defect.direct,
        facts=probe.container.facts | {"probe": probe.field, "port": probe.port_as_written} | defect.facts,
    )
