"""Writes a namespace of the real node as a snapshot. It runs none of the product's checks."""

import json
import re
import time
from datetime import datetime
from pathlib import Path

from lab.api import ApiError, Object, path_of
from lab.kubelet.world import stamp
from lab.node.cluster import Node
from lab.telemetry import Telemetry

CONTEXT = "prod-1"
# The shop was installed minutes ago, which would make every Deployment a suspect. It is dated back this far.
AGE_SECONDS = 6 * 86400 + 7 * 3600
LOG_BYTES = 150_000

_WRITTEN_BY_PEOPLE = """deployments statefulsets daemonsets cronjobs services ingresses networkpolicies
    configmaps secrets resourcequotas limitranges horizontalpodautoscalers poddisruptionbudgets roles
    rolebindings"""
_WRITTEN_BY_CONTROLLERS = """pods events replicasets controllerrevisions jobs endpointslices serviceaccounts
    persistentvolumeclaims"""
_TIME = re.compile(r'(?<!HeartbeatTime":")\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ')


def write_json(path: Path, data: object, indent: int | None = None) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(data, indent=indent, separators=None if indent else (",", ":")) + "\n")


class Capture:
    """`settled` is when the installation was over. Logs and events from before it are left out."""

    def __init__(
        self, node: Node, namespace: str, settled: int, folder: Path, log_bytes: int = LOG_BYTES
    ) -> None:
        self._log_bytes = log_bytes
        self._node, self._namespace, self._settled, self._folder = node, namespace, settled, folder

    def write(self, page: Object | None = None) -> None:
        """The monitoring is recorded too if it sent a `page`."""
        for plural in ("nodes", "persistentvolumes", "storageclasses", "namespaces"):
            self._write_list(plural, "")
        for plural in f"{_WRITTEN_BY_PEOPLE} {_WRITTEN_BY_CONTROLLERS}".split():
            listed = self._write_list(plural, self._namespace)
            for pod in listed if plural == "pods" else ():
                self._write_logs(pod, "logs.txt", "")
                self._write_logs(pod, "logs.previous.txt", "&previous=true")
        now = int(time.time()) + 1
        if page:
            # A rate needs a minute of samples.
            telemetry = Telemetry(self._node.monitoring, self._namespace, self._settled + 45, now)
            write_json(self._folder / "alerts.json", telemetry.alerts())
            write_json(self._folder / "metrics.json", telemetry.metrics())
            write_json(self._folder / "queries.json", telemetry.queries(page))
            write_json(self._folder / "traces.json", telemetry.traces())
        manifest = {"format": 1, "context": CONTEXT, "captured_at": stamp(now), "gaps": []}
        write_json(self._folder / "snapshot.json", manifest, indent=1)

    def _belongs(self, item: Object) -> bool:
        """Other cases are being recorded on the same node."""
        match item["kind"]:
            case "Namespace":
                return bool(item["metadata"]["name"] == self._namespace)
            case "PersistentVolume":
                return bool(item["spec"]["claimRef"]["namespace"] == self._namespace)
            case "Event":
                return bool((item["lastTimestamp"] or item["eventTime"]) >= stamp(self._settled))
        return bool(item["metadata"]["name"] != "kube-root-ca.crt")

    def _write_list(self, plural: str, namespace: str) -> list[Object]:
        listed = self._node.api.get(plural, "", namespace)
        kind = {"apiVersion": listed["apiVersion"], "kind": listed["kind"].removesuffix("List")}
        items = list(filter(self._belongs, (kind | item for item in listed["items"])))
        for item in items:
            if plural not in _WRITTEN_BY_PEOPLE.split():
                item["metadata"].pop("managedFields", None)
            if plural == "secrets":
                item["data"] = dict.fromkeys(item["data"], "")
            if plural == "nodes":
                item["status"]["nodeInfo"] |= dict.fromkeys(("machineID", "systemUUID", "bootID"), "")
                item["status"].pop("images", None)
        text = json.dumps({"apiVersion": "v1", "kind": "List", "items": items}, separators=(",", ":"))
        write_json(self._folder / namespace / f"{plural}.json", json.loads(_TIME.sub(self._dated_back, text)))
        return items

    def _dated_back(self, found: re.Match[str]) -> str:
        moment = datetime.fromisoformat(found[0]).timestamp()
        return stamp(moment - AGE_SECONDS) if moment < self._settled else found[0]

    def _write_logs(self, pod: Object, file: str, options: str) -> None:
        name, sections = pod["metadata"]["name"], []
        path = (
            f"{path_of('pods', name, self._namespace)}/log?timestamps=true&sinceTime={stamp(self._settled)}"
        )
        for container in (*pod["spec"].get("initContainers", []), *pod["spec"]["containers"]):
            try:
                log = self._node.api.request("GET", f"{path}&container={container['name']}{options}")
            except ApiError:
                continue  # It has not run, or has not run twice.
            kept = log[-self._log_bytes :].partition("\n")[2] if len(log) > self._log_bytes else log
            title = f"logs for container {container['name']} of pod {self._namespace}/{name} ====\n"
            sections.append(f"==== START {title}{kept}==== END {title}")
        if sections:
            (folder := self._folder / self._namespace / name).mkdir(exist_ok=True)
            (folder / file).write_text("".join(sections))
