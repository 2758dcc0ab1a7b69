"""Signs of failure, and of health, in request metrics and probes. None of them names a cause."""

import re
from collections.abc import Iterator
from contextlib import suppress

from sreagent.analysis.api import (
    Finding,
    MissingData,
    Output,
    Stance,
    Subject,
    View,
    Workload,
    check,
    listing,
    need,
    observed,
)
from sreagent.analysis.findings import millis, percent
from sreagent.analysis.metrics.exporters import probes
from sreagent.analysis.metrics.latency import Latency, latencies
from sreagent.analysis.metrics.rise import Rise
from sreagent.analysis.metrics.series import Points, spark
from sreagent.analysis.metrics.signals import (
    by_workload,
    failures_of,
    fall_of,
    has_collapsed,
    is_fresh,
    optional,
)
from sreagent.analysis.network.services import services, workloads_named
from sreagent.analysis.origins.failures import has_risen
from sreagent.analysis.origins.paths import is_over
from sreagent.contracts.alert import NO_ALERT

# Good requests refute an alert about requests. They say nothing of a queue's lag or a stale backup.
_ABOUT_REQUESTS = re.compile(
    r"latenc|slow|error|5xx|availab|timeout|success|request|response|apdex|burn|\bslo\b", re.IGNORECASE
)
# A failed synthetic probe is refuted only while real requests succeed.
_SYNTHETIC = re.compile(r"synthetic|smoke.?test", re.IGNORECASE)


@check("request-errors")
def request_errors(view: View, namespace: str) -> Output:
    yield from _failed_probes(view, namespace)
    success = need(by_workload(view, namespace, "success_ratio") or None)
    traffic = optional(view, namespace, "requests_per_second")
    measured: dict[Subject, Latency] = {}
    with suppress(MissingData):
        measured = latencies(view, namespace)
    healthy, degraded = [], any(latency.slowed for latency in measured.values())
    names = sorted({*success, *traffic})
    for workload in (each for name in names for each in workloads_named(view, namespace, name)):
        requests = traffic.get(workload.name, ())
        failures = failures_of(view, workload)
        if found := _failing(view, workload, failures) or _lost_traffic(view, workload, requests):
            degraded = True
            yield found
        elif (
            failures and (latency := measured.get(workload.subject)) and _is_healthy(view, failures, latency)
        ):
            healthy.append(_healthy(workload, failures, latency))
    rates = (points[-1][1] for points in traffic.values())
    busy = max(rates, default=0) >= view.thresholds["busy_requests_per_second"]
    texts = (f"{alert.name} {alert.summary}" for alert in view.page.alerts if alert.summary != NO_ALERT)
    if not all(_ABOUT_REQUESTS.search(text) or (busy and _SYNTHETIC.search(text)) for text in texts):
        return
    yield from (finding for finding in healthy if finding.subject in view.target.focus)
    if healthy and not degraded:
        summary = (
            f"Latency and success rate are steady at {listing(finding.subject.name for finding in healthy)}."
        )
        yield Finding(Subject.of_namespace(namespace), Stance.HEALTHY, summary, facts={"kind": "Namespace"})


def _failed_probes(view: View, namespace: str) -> Iterator[Finding]:
    for service, results in probes(view, namespace).items():
        if any(probe.succeeded for probe in results):
            continue
        known, summary = services(view, namespace), f"Service {service} does not answer probes"
        for workload in known.behind(service):
            yield observed(workload, Stance.SYMPTOM, f"{summary}.", results[0].proof)
        # Its workload may have been deleted, and then every pod that is left looks healthy.
        if service in known.by_name and not known.behind(service):
            yield Finding(
                Subject.workload(namespace, service),
                Stance.SYMPTOM,
                f"{summary}, and no workload is behind it.",
                proof=(results[0].proof,),
                facts={"kind": "Service"},
            )


def _failing(view: View, workload: Workload, failures: Rise | None) -> Finding | None:
    if failures is None or not (
        has_risen(view, failures) or failures.level >= view.thresholds["failed_request_share"]
    ):
        return None
    earlier = percent(failures.baseline)
    before = (
        f"from {earlier}" if failures.level > failures.baseline else f"no more than the earlier {earlier}"
    )
    fail = "failed" if failures.is_clear() and failures.has_ended else "fail"
    summary = f"{percent(failures.level)} of requests to {workload.name} {fail}, {before}."
    drawn = spark(f"{workload.name} share of failed requests", failures.points)
    stance = Stance.CONTEXT if is_over(view, failures) else Stance.SYMPTOM
    return observed(workload, stance, summary, since=failures.since, spark=drawn)


def _lost_traffic(view: View, workload: Workload, requests: Points) -> Finding | None:
    """No traffic means no errors and no latency, which must not pass for health."""
    fall = fall_of(view, requests)
    if fall is None or -fall.baseline < view.thresholds["busy_requests_per_second"]:
        return None
    if not has_collapsed(view, fall):
        return None
    summary = f"Requests to {workload.name} fell from {-fall.baseline:.3g} to {abs(fall.level):.3g} a second."
    drawn = spark(f"{workload.name} requests a second", requests)
    return observed(workload, Stance.SYMPTOM, summary, since=fall.since, spark=drawn)


def _is_healthy(view: View, failures: Rise, latency: Latency) -> bool:
    """Steady is not enough: a fault older than the window is steady too."""
    limits, telling = view.thresholds, latency.telling[1]
    steady = not any(
        rise.by(limits["healthy_latency_ratio"])
        or rise.peak >= limits["healthy_latency_peak_ratio"] * rise.baseline
        for rise in latency.measured.values()
    )
    return (
        not latency.slowed
        and is_fresh(view, telling.points)
        and steady
        and failures.peak <= limits["healthy_failed_share"]
        and telling.level <= limits["healthy_latency_ms"]
    )


def _healthy(workload: Workload, failures: Rise, latency: Latency) -> Finding:
    name, rise = latency.telling
    summary = (
        f"{workload.name} answers at least {1 - failures.peak:.1%} of its requests, "
        f"with {name} latency steady near {millis(rise.baseline)}."
    )
    return observed(workload, Stance.HEALTHY, summary, spark=latency.spark(workload.name))
