"""What every trace format shares: where a span ran, whether it failed, and how much of it is kept."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import islice

from sreagent.contracts.record import record
from sreagent.contracts.span import Span
from sreagent.contracts.target import Window
from sreagent.sources.workloads import Workloads

MAX_SPANS = 50_000
MAX_ATTRIBUTES = 32
MAX_CHARACTERS = 500

_CONTROLLERS = ("k8s.deployment.name", "k8s.statefulset.name", "k8s.daemonset.name", "k8s.cronjob.name")
_OF_THE_PROCESS = ("k8s.pod.name", "k8s.node.name", "host.name", "service.version")
_HTTP_STATUS = ("http.response.status_code", "http.status_code")


@record
class SpanOrigin:
    service: str
    namespace: str
    attributes: dict[str, str]


def origin_of(resource: Mapping[str, str]) -> SpanOrigin:
    """From the attributes of the process that sent the span."""
    names = (resource.get(key) for key in (*_CONTROLLERS, "service.name"))
    # Jaeger's own clients say `hostname`.
    known = {"host.name": resource.get("hostname", ""), **resource}
    return SpanOrigin(
        clipped(next(filter(None, names), "unknown_service")),
        clipped(resource.get("k8s.namespace.name", "")),
        {key: clipped(known[key]) for key in _OF_THE_PROCESS if known.get(key)},
    )


def kept_attributes(own: Mapping[str, str], origin: SpanOrigin) -> dict[str, str]:
    if not own:
        return origin.attributes
    kept = {clipped(key): clipped(value) for key, value in islice(own.items(), MAX_ATTRIBUTES)}
    return kept | origin.attributes


def says_failed(attributes: Mapping[str, str]) -> bool:
    """For instrumentation that sets no status."""
    return attributes.get("error") == "true" or any(
        attributes.get(key, "").startswith("5") for key in _HTTP_STATUS
    )


def error_text(message: str, exception: Mapping[str, str]) -> str:
    raised = ": ".join(filter(None, [exception.get("exception.type"), exception.get("exception.message")]))
    return clipped(message if len(message) >= len(raised) else raised)


def clipped(text: str) -> str:
    """Cut between words: redaction would not recognise half a secret."""
    return text if len(text) <= MAX_CHARACTERS else text[:MAX_CHARACTERS].rpartition(" ")[0] + "…"


def traces_through(workloads: Workloads, spans: Iterable[Span], window: Window) -> list[Span]:
    """The traces through the workloads' namespace, oldest first. Too many are thinned evenly."""
    traces: dict[str, dict[str, Span]] = defaultdict(dict)
    for span in spans:
        traces[span.trace_id].setdefault(span.span_id, placed(span, workloads))
    first, last = window.start.timestamp(), window.end.timestamp()
    wanted = [
        sorted(trace.values(), key=lambda span: span.start)
        for trace in traces.values()
        if any(span.namespace == workloads.namespace and first <= span.end <= last for span in trace.values())
    ]
    wanted.sort(key=lambda trace: trace[0].start)
    every = math.ceil(sum(map(len, wanted)) / MAX_SPANS) or 1
    return [span for trace in wanted[::every] for span in trace][:MAX_SPANS]


def placed(span: Span, workloads: Workloads) -> Span:
    """Without a Collector that adds Kubernetes attributes, a span knows only its service and host name."""
    namespace = workloads.namespace
    if span.namespace not in ("", namespace) or (span.namespace and span.service in workloads.names):
        return span
    pod = span.attributes.get("k8s.pod.name") or span.attributes.get("host.name", "")
    workload = workloads.of_pod(pod) or workloads.named(span.service)
    return replace(span, service=workload, namespace=namespace) if workload else span
