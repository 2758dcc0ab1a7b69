"""Each configured source, tried with a real query: Mimir and Grafana's proxy serve no health page."""

from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from typing import Any

from sreagent.config import MONITORING, TRACE_SERVERS, Config
from sreagent.contracts.clock import utc_now
from sreagent.contracts.errors import SreagentError
from sreagent.contracts.reading import Completeness, Reading, missing
from sreagent.contracts.target import Window
from sreagent.setup.doctor.result import DoctorResult, Health
from sreagent.sources.errors import SourceError
from sreagent.sources.live import LiveSource, just_now
from sreagent.sources.request_metrics import REQUEST_SIGNALS, RequestMetric
from sreagent.sources.signals import Signals, default_signals

_WITHOUT = {
    "prometheus": "metrics are a gap",
    "alertmanager": "no lookup by name, other alerts or silences",
    "loki": "only the logs that pods still have",
    "traces": "no Jaeger or Tempo, so the call graph and timings come from metrics",
    "slack": "links to messages cannot be triaged",
}
_FIXES = {
    Completeness.FORBIDDEN: "check its token and headers in config.yaml, or the login's rights",
    Completeness.TIMEOUT: "check the VPN or port-forward, or raise its timeout_seconds",
}
_NO_CADVISOR = "scrape the kubelets' /metrics/cadvisor, or give the PromQL under `signals` in config.yaml"


def examine_monitoring(config: Config, contexts: list[str]) -> list[DoctorResult]:
    notes, probes = [], []
    for key in MONITORING:
        users = _distinct_users(config, key, contexts or ["unnamed"])
        probes += [(key, context, f"{key} for {context}" if len(users) > 1 else key) for context in users]
        notes += [] if users or key in TRACE_SERVERS else [_off(key)]
    notes += [] if any(key in TRACE_SERVERS for key, *_ in probes) else [_off("traces")]
    with ThreadPoolExecutor(8) as pool:
        probed = pool.map(lambda probe: _probe(config, *probe), probes)
        return [*(note for found in probed for note in found), *notes, _slack(config)]


def _probe(config: Config, key: str, context: str, title: str) -> list[DoctorResult]:
    source = LiveSource(config, context)
    try:
        if key == "prometheus":
            return [*_prometheus(source, title, config.cluster_label)]
        if key in TRACE_SERVERS:
            return [_traces(source, title, key)]
        return [_loki(source, title) if key == "loki" else _alertmanager(source, title)]
    except SourceError as error:
        return [_failure(title, missing(error.completeness, str(error)))]


def _distinct_users(config: Config, key: str, contexts: list[str]) -> list[str]:
    """One context for each way in which the source is used."""
    ways: dict[str, str] = {}
    for context in contexts:
        if endpoint := config.endpoint(key, context):
            cluster = config.cluster(context)
            place = endpoint.service and (cluster.server or context)
            ways.setdefault(repr((endpoint, cluster.matchers, place)), context)
    return [*ways.values()]


def _off(key: str) -> DoctorResult:
    return DoctorResult(key, Health.OFF, f"not in config.yaml: {_WITHOUT[key]}")


def _failure(title: str, found: Reading[Any]) -> DoctorResult:
    fix = _FIXES.get(found.completeness, "check its entry in config.yaml, and the VPN or port-forward")
    return DoctorResult(title, Health.FAIL, found.reason, fix)


def _prometheus(source: LiveSource, title: str, cluster_label: str) -> Iterator[DoctorResult]:
    now = just_now()
    clusters = source.query(f"count by ({cluster_label}) (up)", now)
    if clusters.value is None:
        yield _failure(title, clusters)
        return
    if clusters.completeness is Completeness.PARTIAL:
        yield DoctorResult(
            title, Health.WARN, f"answers in part: {clusters.reason}", "look at the stores behind it"
        )
        return
    # Where only some targets have the label, it means a database's cluster or the like.
    if len(clusters.value) > 1 and all(series.labels for series in clusters.value):
        detail = f"mixes the series of {len(clusters.value)} clusters"
        yield DoctorResult(
            title, Health.WARN, detail, f"add `matchers: {{{cluster_label}: NAME}}` to the context"
        )
    signals = source.signals()
    found = {
        name: source.signal(name, "", now)
        for name in dict.fromkeys([*default_signals(), *signals.configured])
    }
    for name, one in found.items():
        if one.value is None and one.completeness is not Completeness.NOT_RECORDED:
            yield DoctorResult(
                title, Health.FAIL, f"{name}: {one.reason}", "correct it under `signals` in config.yaml"
            )
            return
    absent = [name for name, one in found.items() if not one.value]
    if len(absent) == len(found) and not clusters.value:
        yield DoctorResult(
            title, Health.WARN, "answers, but has no series", "check the cluster's `matchers` and the headers"
        )
    elif "service:cpu_cores" in absent:
        yield DoctorResult(
            title, Health.WARN, f"answers, but has no series for {', '.join(absent)}", _NO_CADVISOR
        )
    else:
        scrape = signals.scrape_seconds("container_cpu_usage_seconds_total", now)
        detail = "answers, with CPU and memory from cAdvisor" + (f" every {scrape} s" if scrape else "")
        yield DoctorResult(title, Health.OK, detail + (f"; not there: {', '.join(absent)}" if absent else ""))
    yield _request_metrics(signals, f"request metrics in {title}", now)


def _request_metrics(signals: Signals, title: str, now: Window) -> DoctorResult:
    families: dict[str, list[RequestMetric]] = defaultdict(list)
    for metric in signals.request_metrics("", now).value or []:
        families[metric.family.name].append(metric)
    chosen = [f"{name} from config.yaml" for name in REQUEST_SIGNALS if name in signals.configured]
    for family, metrics in families.items():
        first = metrics[0]
        labels = dict.fromkeys(
            label for one in metrics for label in (one.scheme.namespace, one.name_label) if label
        )
        scrape = None if first.native else signals.scrape_seconds(first.selector(""), now)
        facts = [
            f"{first.stored_name} by {', '.join(labels)}",
            f"every {scrape} s" if scrape else "",
            ""
            if any(signals.gives(one, "service:latency_p90_ms", now) for one in metrics)
            else "no percentiles",
        ]
        chosen.append(f"{family} ({'; '.join(filter(None, facts))})")
    if not chosen:
        detail = "none that is recognised, so request rates, failures and latency are gaps"
        return DoctorResult(title, Health.WARN, detail, "give their PromQL under `signals` in config.yaml")
    return DoctorResult(title, Health.OK, ", ".join(chosen))


def _alertmanager(source: LiveSource, title: str) -> DoctorResult:
    alerts = source.alerts()
    if alerts.value is None:
        return _failure(title, alerts)
    if alerts.completeness is Completeness.PARTIAL:
        return DoctorResult(title, Health.WARN, f"some alerts are left out: {alerts.reason}")
    return DoctorResult(title, Health.OK, f"answers, {len(alerts.value)} firing")


def _loki(source: LiveSource, title: str) -> DoctorResult:
    now = utc_now()
    lines = source.search_logs('{namespace=~".+"}', Window(now - timedelta(minutes=5), now), 1)
    if lines.value is None:
        return _failure(title, lines)
    if not lines.value:
        detail = "answers, but has no line with a namespace label from the last 5 minutes"
        return DoctorResult(
            title, Health.WARN, detail, "check X-Scope-OrgID in its headers, and the cluster's `matchers`"
        )
    return DoctorResult(title, Health.OK, "answers, with recent lines")


def _traces(source: LiveSource, title: str, key: str) -> DoctorResult:
    now = utc_now()
    services = source.trace_server(key).services(Window(now - timedelta(hours=1), now))
    if not services:
        return DoctorResult(title, Health.WARN, "answers, but no service has sent it a trace")
    return DoctorResult(title, Health.OK, f"answers, with traces of {len(services)} services")


def _slack(config: Config) -> DoctorResult:
    if config.slack is None:
        return _off("slack")
    from sreagent.sources.slack import whoami

    try:
        return DoctorResult("slack", Health.OK, f"answers, as {whoami(config)}")
    except SreagentError as error:
        return DoctorResult("slack", Health.FAIL, str(error), _FIXES[Completeness.FORBIDDEN])
