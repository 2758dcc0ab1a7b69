"""Turns a played scenario into a case folder."""

import json
import shutil
import tempfile
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

from lab.api import Object
from lab.cluster import Lab
from lab.kubelet.nodes import NODES
from lab.manifests import resource
from lab.recording import alerts
from lab.recording.application import NAMESPACE, NAMESPACES
from lab.recording.planting import plant_secrets
from lab.recording.scenario import Scenario
from lab.recording.stage import Stage
from lab.recording.timeline import Timeline

CONTEXT = "prod-1"

_FIRST_DAY = datetime(2025, 9, 1, tzinfo=UTC).timestamp()
_MACHINE_WRITTEN = ("pods", "events", "endpointslices", "replicasets", "nodes")
_NODE_ADDRESSES = {name: f"10.0.1.{number}" for number, name in enumerate(NODES, 11)}


def _certificate_kind() -> Object:
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    spec = {
        "group": "cert-manager.io",
        "scope": "Namespaced",
        "names": {"kind": "Certificate", "plural": "certificates"},
        "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
    }
    return resource(
        "apiextensions.k8s.io/v1", "CustomResourceDefinition", "certificates.cert-manager.io", spec=spec
    )


class Recorder:
    def __init__(self, lab: Lab, real_since: float) -> None:
        self._lab, self._real_since = lab, real_since

    def record(self, scenario: Scenario, folder: Path) -> None:
        """Replaces `folder`, and only once the whole case is made."""
        # The hour of a case must say nothing about its label.
        start = _FIRST_DAY + zlib.crc32(scenario.name.encode()) % (30 * 86400)
        stage = Stage(self._lab, Timeline(start, self._real_since), scenario.name)
        stage.clear()
        stage.open()
        page = scenario.play(stage)
        stage.expire_events()
        with tempfile.TemporaryDirectory() as scratch:
            draft = Path(scratch, "case")
            self._snapshot(page, draft)
            _add_telemetry(stage, page, draft / "snapshot")
            _drop_dead_weight(draft / "snapshot")
            _write(draft / "alert.json", alerts.webhook(page), indent=1)
            if "secrets" in scenario.label:
                plant_secrets(draft)
            _write(draft / "label.json", scenario.label, indent=1)
            for path in draft.rglob("*.*"):
                path.write_text(stage.timeline.rewrite(_trimmed(path)))
            shutil.rmtree(folder, ignore_errors=True)
            shutil.copytree(draft, folder)

    def _snapshot(self, page: Object, draft: Path) -> None:
        alert_file = draft.with_name("alert.json")
        _write(alert_file, alerts.webhook(page))
        arguments = ("--context", CONTEXT, "-n", NAMESPACE, "--alert", alert_file)
        done = self._lab.sreagent(
            "snapshot", draft, *arguments, env={"SREAGENT_HOME": str(draft.with_name("home"))}
        )
        if done.returncode:
            raise RuntimeError(f"sreagent snapshot failed: {done.stderr.strip()}")


@contextmanager
def recorder() -> Iterator[Recorder]:
    real_since = time.time() - 1
    with Lab(head_start=0, node_grace_seconds=15) as lab:
        lab.create("", _certificate_kind())
        for namespace in NAMESPACES:
            lab.create_namespace(namespace)
            lab.api.patch("serviceaccounts", "default", namespace, {"automountServiceAccountToken": False})
        yield Recorder(lab, real_since)


def _write(path: Path, data: object, indent: int | None = None) -> None:
    path.write_text(json.dumps(data, indent=indent, separators=None if indent else (",", ":")) + "\n")


def _trimmed(path: Path) -> str:
    """Without the bookkeeping on what only controllers write, and without the recording machine's name."""
    if path.stem not in _MACHINE_WRITTEN:
        return path.read_text()
    listed = json.loads(path.read_text())
    for item in listed["items"]:
        for key in ("managedFields", "resourceVersion"):
            item["metadata"].pop(key, None)
        item.pop("reportingInstance", None)
        _move_off_loopback(item)
    return json.dumps(listed, separators=(",", ":")) + "\n"


def _move_off_loopback(item: Object) -> None:
    """In the lab all nodes share one address, which a reader of the case would take for a fault."""
    status = item.get("status", {})
    if "hostIP" in status:
        address = _NODE_ADDRESSES[item["spec"]["nodeName"]]
        status |= {"hostIP": address, "hostIPs": [{"ip": address}]}
    elif "daemonEndpoints" in status:
        status["daemonEndpoints"]["kubeletEndpoint"]["Port"] = 10250
        for each in status["addresses"]:
            if each["type"] == "InternalIP":
                each["address"] = _NODE_ADDRESSES[item["metadata"]["name"]]


def _drop_dead_weight(snapshot: Path) -> None:
    """Endpoints repeat the EndpointSlices, and a custom kind with no objects need not be installed."""
    unused = [path for path in snapshot.glob("*/*.*.json") if not json.loads(path.read_text())["items"]]
    for path in (*snapshot.glob("*/endpoints.json"), *unused):
        path.unlink()


def _add_telemetry(stage: Stage, page: Object, snapshot: Path) -> None:
    telemetry = stage.telemetry
    watchdog = alerts.alert("Watchdog", "Always firing.", stage.now - 9 * 86400, severity="none")
    firing = [*([page] if telemetry.page_still_fires else []), watchdog, *telemetry.other_alerts]
    _write(snapshot / "metrics.json", stage.monitor.response())
    _write(snapshot / "topology.json", telemetry.topology)
    _write(snapshot / "alerts.json", [alerts.as_listed(each) for each in firing])
    for pattern in telemetry.lost:
        for path in snapshot.glob(pattern):
            path.unlink()
    manifest = json.loads((snapshot / "snapshot.json").read_text())
    # It was measured on the real clock, and the page's time is on the simulated one.
    del manifest["window_seconds"]
    _write(
        snapshot / "snapshot.json",
        manifest | {"gaps": [*manifest["gaps"], *telemetry.lost.values()]},
        indent=1,
    )
