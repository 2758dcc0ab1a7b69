"""The tables of docs/limits.md. Each number is read from the code that enforces it."""

from datetime import timedelta
from typing import Any

from sreagent.analysis.scope.target import MAX_NAMESPACES
from sreagent.app import confirm, grants, incidents, promotion, teach
from sreagent.contracts import documents
from sreagent.external import peers
from sreagent.guard import hook, protected
from sreagent.harness import fork, runner
from sreagent.library import resolver, skill_rules
from sreagent.library.knowledge import tree
from sreagent.operations import approval, kube, leases
from sreagent.packs import files, queries, release_gate
from sreagent.packs import runner as pack_runner
from sreagent.packs.pack import PackLimits
from sreagent.paths import bundled
from sreagent.policy.registry import load_registry
from sreagent.server import job_packs, temporal, workflow
from sreagent.sources import (
    alertmanager,
    api_server,
    archives,
    helm,
    kubectl_output,
    kubernetes,
    loki,
    prometheus,
    promql,
    snapshot,
)
from sreagent.sources.intake import fields, reader
from sreagent.sources.traces import sampling, spans
from sreagent.store import config_versions
from tools.tables import table

Rows = dict[str, str | float]


def _size(count: int) -> str:
    for unit, factor in (("GiB", 2**30), ("MiB", 2**20), ("KiB", 2**10)):
        if count % factor == 0:
            return f"{count // factor} {unit}"
    return f"{count / 10**6:g} MB"


def _time(span: timedelta | float) -> str:
    seconds = span.total_seconds() if isinstance(span, timedelta) else span
    for unit, factor in (("h", 3600), ("min", 60)):
        if seconds % factor == 0:
            return f"{seconds / factor:g} {unit}"
    return f"{seconds:g} s"


def _shown(value: str | float) -> str:
    return value if isinstance(value, str) else f"{value:,}".removesuffix(".0")


def _thresholds() -> dict[str, Any]:
    paths = bundled("knowledge", "thresholds").glob("*.yaml")
    return {name: value for path in paths for name, value in documents.read_yaml(path).items()}


def _input() -> Rows:
    return {
        "An alert in JSON, or a webhook": _size(reader.MAX_PAGE_BYTES),
        "An alert in YAML or text": _size(reader.MAX_TEXT_CHARACTERS),
        "Alerts in one incident or webhook": reader.MAX_ALERTS,
        "Labels, or annotations, of one alert": fields.MAX_LABELS,
        "Characters in a cause of your own": confirm.CAUSE_CHARACTERS,
        "Characters in a note": incidents.NOTE_CHARACTERS,
        "Files in a dump": archives.MAX_FILES,
        "An archive, unpacked": _size(archives.MAX_UNPACKED_BYTES),
        "A JSON file of objects": _size(kubectl_output.MAX_JSON_BYTES),
        "A YAML file of objects": _size(kubectl_output.MAX_YAML_BYTES),
        "A snapshot's `traces.json`": _size(snapshot.MAX_TRACES_BYTES),
        "Nesting in a YAML document, or in one item of a long list": f"{documents.MAX_YAML_DEPTH} levels",
        "Values in that document or item": documents.MAX_YAML_VALUES,
        "Its growth through YAML aliases": f"{documents.MAX_YAML_GROWTH} times",
    }


def _triage() -> Rows:
    thresholds = _thresholds()
    whole_logs = thresholds["log_pods_read_whole"]
    return {
        "Namespaces in scope": MAX_NAMESPACES,
        "Time read without `--since`": _time(runner.LONGEST_DEFAULT_WINDOW),
        "Pods' logs per namespace, most relevant first": thresholds["log_pods_per_namespace"],
        "Pods' logs per workload related to the alert": thresholds["log_pods_on_path"],
        "Pods' logs per other workload": thresholds["log_pods_per_workload"],
        "Whole logs, besides failing pods'; others cover only the incident's window": whole_logs,
        "Saved versions of a ConfigMap": config_versions.VERSIONS_KEPT,
        "Characters in a saved ConfigMap": config_versions.MAX_CHARACTERS,
        "Skills run from each pack, and from your own": resolver.MOST_ADDED_SKILLS,
        "A tool's result, for a model or an MCP client": f"{fork.SUMMARY_TOKENS} tokens",
        "An outside tool's or agent's HTTP answer": _size(peers.MAX_BODY_BYTES),
        "A grant to read another namespace": _time(grants.LONGEST_GRANT),
    }


def _sources() -> Rows:
    return {
        "Requests to the API server at once": api_server.MAX_IN_FLIGHT,
        "Requests per second": api_server.REQUESTS_PER_SECOND,
        "Requests in a burst, before that rate applies": api_server.BURST_REQUESTS,
        "A 429's `Retry-After`, for which all reads wait": _time(api_server.MAX_RETRY_AFTER_SECONDS),
        "One Kubernetes list": (
            f"{kubernetes.MAX_ITEMS:,} objects in pages of {kubernetes.PAGE_ITEMS}, "
            f"{_size(kubernetes.MAX_LIST_BYTES)}, {_time(kubernetes.MAX_LIST_SECONDS)}"
        ),
        "Pods in a search of the whole cluster": kubernetes.MAX_OUTLINES,
        "Reading one log": _time(kubernetes.LOG_SCAN_SECONDS),
        "Helm revisions": helm.MAX_REVISIONS,
        "A Prometheus answer": f"{prometheus.MAX_SERIES:,} series of {prometheus.MAX_POINTS} points",
        "Alerts from Alertmanager": alertmanager.MAX_ALERTS,
        "A Loki answer": f"{loki.MAX_LINES:,} lines, {_size(loki.MAX_BYTES)}",
        "Traces per namespace": f"{sampling.MAX_SERVICES} services, {spans.MAX_SPANS:,} spans",
        "Attributes kept of a span": f"{spans.MAX_ATTRIBUTES}, of {spans.MAX_CHARACTERS} characters each",
        "An alert's or a model's PromQL": (
            f"{promql.MAX_CHARACTERS:,} characters, {promql.MAX_SELECTORS} selectors, "
            f"{promql.MAX_OPERATORS} operators, {promql.MAX_SUBQUERY_STEPS:,} subquery steps, "
            f"{promql.MAX_LOOKBACK.days} days back"
        ),
    }


def _operations() -> Rows:
    change, diagnostic = (load_registry()[name] for name in ("workflow.restart", "diagnostic.thread_dump"))
    return {
        "A proposal expires after": _time(approval.PROPOSAL_LIFE),
        "An approval expires after": _time(change.limits["approval_minutes"] * 60),
        "Attempts, if a change had no effect": change.limits["attempts"],
        "A goal must hold for": _time(change.limits["steady_seconds"]),
        "Waiting with no progress": _time(change.limits["patience_seconds"]),
        "One kubectl or Helm command": _time(kube.WRITE_SECONDS),
        "A lock that is not renewed expires after": _time(leases.LEASE_SECONDS),
        "A diagnostic": (
            f"{_time(diagnostic.input['properties']['seconds']['maximum'])}, "
            f"{_size(diagnostic.limits['bytes'])}, {diagnostic.limits['runs_per_pod_hour']} per pod per hour"
        ),
    }


def _knowledge() -> Rows:
    return {
        "An imported runbook": _size(tree.LARGEST_FILE),
        "Past incidents that `teach` tries a pattern on": teach.INCIDENTS_SEARCHED,
        "Eval cases replayed for a log pattern": promotion.LOG_CASES_REPLAYED,
        "A skill": f"{skill_rules.MAX_BODY_TOKENS:,} tokens",
        "A pack": f"{_size(files.MAX_PACK_BYTES)}, {files.MAX_FILES:,} files",
        "A pack's file": f"{_size(files.MAX_FILE_BYTES)}; {_size(files.MAX_RECORDING_BYTES)} under `evals`",
        "A query's `over`": _time(queries.LONGEST_WINDOW),
        "A pack's `limits.calls`": (
            f"{PackLimits.calls} by default, at most {release_gate.MAX_CALLS}, "
            f"{pack_runner.CALLS_AT_ONCE} at once"
        ),
        "A pack's `limits.seconds`": f"{PackLimits.seconds} by default, at most {release_gate.MAX_SECONDS}",
    }


def _hooks_and_workers() -> Rows:
    return {
        "A hook's input": _size(hook.MAX_INPUT_BYTES),
        "Files in a folder that Grep may search": protected.MAX_FOLDER_ENTRIES,
        "Packs sent with a worker's job, compressed": _size(job_packs.MAX_JOB_PACK_BYTES),
        "A worker's result, compressed; the least cited data is dropped": _size(temporal.MAX_PAYLOAD_BYTES),
        "A silent worker's job moves on after": _time(workflow.HEARTBEAT_TIMEOUT),
        "Attempts at one job": workflow.ATTEMPTS,
    }


def sections() -> str:
    topics = {
        "Input": _input(),
        "A triage": _triage(),
        "Sources": _sources(),
        "Operations": _operations(),
        "Knowledge and packs": _knowledge(),
        "Hooks and workers": _hooks_and_workers(),
    }
    return "\n".join(
        f"## {title}\n\n" + table(("What", "Limit"), ((what, _shown(most)) for what, most in rows.items()))
        for title, rows in topics.items()
    )
