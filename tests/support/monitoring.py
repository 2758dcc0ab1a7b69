"""The real Prometheus, VictoriaMetrics, Alertmanager and Jaeger on loopback, each as a context manager."""

import json
import subprocess
import tempfile
import time
from collections import defaultdict
from contextlib import closing, contextmanager
from pathlib import Path

import httpx2

from lab.manifests import resource
from lab.programs import Servers, free_ports
from sreagent.contracts.reading import Reading
from sreagent.sources.live import LiveSource
from tests.support.lab import require_program
from tests.support.otlp import as_zipkin
from tests.support.views import MemorySource

SCRAPE_SECONDS = 30


def series(name, value, /, **labels):
    """`value` is a number, or a function of the seconds since the history began."""
    return name, labels, value if callable(value) else lambda _: value


def counter(name, per_second, /, **labels):
    return series(name, lambda seconds: per_second * seconds, **labels)


def scraped(history, when):
    """The same series, with samples only at the seconds for which `when` is true."""
    return [
        (name, labels, lambda seconds, value=value: value(seconds) if when(seconds) else None)
        for name, labels, value in history
    ]


@contextmanager
def prometheus(history, window):
    with _servers() as (servers, address):
        (servers.folder / "history").write_text(_exposition(history, window, 1) + "# EOF\n")
        (servers.folder / "prometheus.yml").write_text("{}")
        load = [require_program("promtool"), "tsdb", "create-blocks-from", "openmetrics", "history", "data"]
        subprocess.run(load, cwd=servers.folder, check=True, capture_output=True)
        flags = {"config.file": "prometheus.yml", "storage.tsdb.path": "data", "web.listen-address": address}
        yield _started(servers, "prometheus", flags, address, "/-/ready")


@contextmanager
def prometheus_written_to(request):
    """`request` is a remote write, the only way to give it native histograms from the past."""
    with _servers() as (servers, address):
        (servers.folder / "prometheus.yml").write_text("{}")
        flags = {"config.file": "prometheus.yml", "storage.tsdb.path": "data", "web.listen-address": address}
        flags["enable-feature"] = "native-histograms,remote-write-receiver"
        url = _started(servers, "prometheus", flags, address, "/-/ready")
        _ask("POST", f"{url}/api/v1/write", content=request)
        yield url


@contextmanager
def victoria_metrics(history, window):
    with _servers() as (servers, address):
        flags = {"httpListenAddr": address, "storageDataPath": "data", "search.latencyOffset": "0s"}
        url = _started(servers, "victoria-metrics", flags, address, "/health")
        _ask("POST", f"{url}/api/v1/import/prometheus", content=_exposition(history, window, 1000))

        def searchable():
            _ask("GET", f"{url}/internal/force_flush")
            return _ask("GET", f"{url}/api/v1/series/count").json()["data"][0] >= len(history)

        _wait(servers, searchable)
        _ask("GET", f"{url}/internal/force_flush")
        yield url


@contextmanager
def alertmanager(alerts=(), silences=()):
    """Alerts and silences are in the form that the v2 API takes."""
    with _servers() as (servers, address):
        (servers.folder / "routes.yml").write_text("{route: {receiver: nobody}, receivers: [{name: nobody}]}")
        flags = {
            "config.file": "routes.yml",
            "storage.path": "data",
            "web.listen-address": address,
            "cluster.listen-address": "",
        }
        url = _started(servers, "prometheus-alertmanager", flags, address, "/-/ready")
        for silence in silences:
            _ask("POST", f"{url}/api/v2/silences", json=silence)
        _ask("POST", f"{url}/api/v2/alerts", json=list(alerts))
        yield url


@contextmanager
def jaeger(*groups):
    """`groups` are OTLP's resource spans. They are sent in Zipkin's form, as Jaeger 1.31 reads no OTLP."""
    with _servers() as (servers, address):
        ports = (f"127.0.0.1:{port}" for port in free_ports(9))
        listeners = (
            *("collector.zipkin.host-port", "admin.http.host-port", "query.grpc-server.host-port"),
            *("collector.grpc-server.host-port", "collector.http-server.host-port", "http-server.host-port"),
            *(
                f"processor.{name}.server-host-port"
                for name in ("jaeger-binary", "jaeger-compact", "zipkin-compact")
            ),
        )
        flags = {"query.http-server.host-port": address, "collector.num-workers": 1}
        flags |= dict(zip(listeners, ports, strict=True))
        url = _started(servers, "jaeger-all-in-one", flags, address, "/api/services")
        spans = [span for group in groups for span in as_zipkin(group)]
        _ask("POST", f"http://{flags['collector.zipkin.host-port']}/api/v2/spans", json=spans)
        # One worker saves them in order.
        _wait(servers, lambda: _ask("GET", f"{url}/api/traces/{spans[-1]['traceId']}"))
        yield url


@contextmanager
def _servers():
    with closing(Servers(Path(tempfile.mkdtemp(prefix="sreagent-monitoring-")))) as servers:
        yield servers, f"127.0.0.1:{free_ports(1)[0]}"


def _started(servers, program, flags, address, health):
    require_program(program)
    servers.start(program, flags)
    _wait(servers, lambda: _ask("GET", f"http://{address}{health}"))
    return f"http://{address}"


def _ask(method, url, **content):
    return httpx2.request(method, url, trust_env=False, verify=False, **content).raise_for_status()


def _wait(servers, condition):
    for _ in range(600):
        servers.check()
        try:
            if condition():
                return
        except httpx2.HTTPError:
            pass
        time.sleep(0.1)
    raise TimeoutError(f"{', '.join(servers.running)} did not get ready")


def _exposition(history, window, ticks_per_second):
    start, end = int(window.start.timestamp()), int(window.end.timestamp())
    families = defaultdict(list)
    for name, labels, value in history:
        pairs = ",".join(f"{key}={json.dumps(text, ensure_ascii=False)}" for key, text in labels.items())
        families[name] += (
            f"{name}{{{pairs}}} {value(moment - start)} {moment * ticks_per_second}\n"
            for moment in range(start, end + 1, SCRAPE_SECONDS)
            if value(moment - start) is not None
        )
    return "".join(line for lines in families.values() for line in lines)


def live_source(config, *objects, namespaces=("shop", "staging")):
    """A live source whose cluster is the objects given."""

    class OverObjects(LiveSource):
        def objects(self, kind, namespace):
            return MemorySource(objects).objects(kind, namespace)

        def namespaces(self):
            return Reading(list(namespaces))

    return OverObjects(config, "here")


def pod_of(workload, name="", kind="ReplicaSet", **labels):
    owner = f"{workload}-5d8f7c9b6" if kind == "ReplicaSet" else workload
    metadata = {"name": name or f"{owner}-x2x7k", "namespace": "shop", "labels": labels}
    return {"kind": "Pod", "metadata": metadata | {"ownerReferences": [{"kind": kind, "name": owner}]}}


def expose_monitoring(node):
    """Services for a node's servers. The API server proxies only to pods, so one shares its network."""
    node.create_namespace("monitoring")
    container = {"name": "idle", "image": "busybox:1", "command": ["sleep", "infinity"]}
    template = {
        "metadata": {"labels": {"role": "servers"}},
        "spec": {"hostNetwork": True, "containers": [container]},
    }
    spec = {"selector": {"matchLabels": {"role": "servers"}}, "template": template}
    node.create("monitoring", resource("apps/v1", "Deployment", "servers", spec=spec))
    for name, port in (("prometheus-k8s", 9090), ("alertmanager-main", 9093), ("jaeger-query", 16686)):
        spec = {"selector": {"role": "servers"}, "ports": [{"port": port}]}
        node.create("monitoring", resource("v1", "Service", name, spec=spec))
    node.wait_ready("monitoring", "servers")
