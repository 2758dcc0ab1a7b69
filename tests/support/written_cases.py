"""Turns a few lines of YAML, as changes to the healthy shop, into a case that a triage can replay."""

import json
import random
import re
from collections import defaultdict
from urllib.parse import quote

from sreagent.contracts.clock import parse_duration
from sreagent.contracts.documents import read_yaml
from tests.support.objects import ago, condition, event, exited, running, waiting
from tests.support.otlp import sent_by, span
from tests.support.shared import CHECKOUT
from tests.support.views import NOW, plural

SHOP = read_yaml(CHECKOUT / "evals/healthy-shop.yaml")
_OF_THE_CLUSTER = "namespaces nodes persistentvolumes storageclasses ingressclasses clusterroles "
_OF_THE_CLUSTER += "clusterrolebindings"
_OF_A_NAMESPACE = "pods events deployments replicasets statefulsets controllerrevisions daemonsets jobs "
_OF_A_NAMESPACE += "cronjobs services endpointslices ingresses networkpolicies configmaps secrets roles "
_OF_A_NAMESPACE += "rolebindings serviceaccounts persistentvolumeclaims resourcequotas limitranges "
_OF_A_NAMESPACE += "horizontalpodautoscalers poddisruptionbudgets"
_FIELDS = {
    "case": "expect says alert words expr workloads objects series calls",
    "workload": "kind namespace port service labels container spec node released replicas refused pods "
    "usual log",
    "pod": "old node age unscheduled waiting exited ready events metadata status",
}
_OLD, _NEW = "7c9d5b6f48", "5f6b8d9c74"
_LONG_AGO = "-9d"


def merged(base, patch):
    """As a merge patch, in which null deletes. Conditions are merged by their type."""
    if not (isinstance(base, dict) and isinstance(patch, dict)):
        return patch
    both = base | {key: merged(base.get(key), value) for key, value in patch.items()}
    if base.get("conditions") and patch.get("conditions"):
        by_type = {one["type"]: one for one in (*base["conditions"], *patch["conditions"])}
        both["conditions"] = [*by_type.values()]
    return {key: value for key, value in both.items() if value is not None}


def write_case(folder, written):
    _refuse_unknown(written, "case")
    objects, files = {}, {"traces.json": _traces(written["calls"])} if "calls" in written else {}
    for name, workload in (SHOP["workloads"] | written.get("workloads", {})).items():
        if workload is not None:
            _refuse_unknown(workload, "workload")
            Workload(name, SHOP["workloads"].get(name, {}) | workload, objects, files).add()
    objects = merged(objects | SHOP["objects"], written.get("objects", {}))
    files |= _lists(objects) | {"snapshot.json": {"format": 1, "context": "prod-1", "captured_at": ago(0)}}
    if "series" in written:
        result = [_series(*one) for one in (SHOP["series"] | written["series"]).items()]
        files["metrics.json"] = {"status": "success", "data": {"resultType": "matrix", "result": result}}
    for name, content in {**files, "../alert.json": _alert(written, objects)}.items():
        (path := folder / "snapshot" / name).parent.mkdir(parents=True, exist_ok=True)
        text = content if isinstance(content, str) else json.dumps(content)
        path.write_text(re.sub(r'"(-\d+[smhd])"', lambda found: f'"{ago(_seconds(found[1]))}"', text))
    return folder


class Workload:
    """Adds what the controllers and the kubelet would make of it."""

    def __init__(self, name, written, objects, files):
        self.name, self.written, self.objects, self.files = name, written, objects, files
        self.namespace, self.port = written.get("namespace", "shop"), written.get("port", 8080)
        self.kind, self.labels = written.get("kind", "Deployment"), written.get("labels", {"app": name})
        self.released = written.get("released")

    def add(self):
        pods = [self._pod(*one) for one in enumerate(self.written.get("pods", [{}]))]
        wanted = self.written.get("replicas", max(1, sum(_NEW in _revision(pod) for pod in pods)))
        for number, digest in enumerate((_OLD, _NEW) if self.released else (_NEW,), 1):
            own = [pod for pod in pods if digest in _revision(pod)]
            self._history(number, digest, own, wanted if digest == _NEW else len(own))
        updated = sum(_NEW in _revision(pod) for pod in pods)
        status = _counts(pods) | {"observedGeneration": number, "updatedReplicas": updated}
        if self.kind == "StatefulSet":
            current = _OLD if self.released else _NEW
            status |= {"currentRevision": f"{self.name}-{current}", "updateRevision": f"{self.name}-{_NEW}"}
        if refusal := self.written.get("refused"):
            status["conditions"] = [condition("ReplicaFailure", "True", "FailedCreate", refusal)]
            self._event(f"{self.name}-{_NEW}", "FailedCreate", f"Error creating: {refusal}", "ReplicaSet")
        spec = {
            "replicas": wanted,
            "selector": {"matchLabels": self.labels},
            "template": self._template(_NEW),
        }
        metadata = {"generation": number, "annotations": {"deployment.kubernetes.io/revision": str(number)}}
        self._put(self.kind, self.name, metadata, spec=spec, status=status)
        self._service(pods)

    def _put(self, kind, name, metadata, /, **fields):
        place = "" if self.namespace == "shop" else f"{self.namespace}/"
        made = self.objects[f"{kind}/{place}{name}"] = {"metadata": {"name": name, **metadata}, **fields}
        return made

    def _template(self, digest):
        healthy = SHOP["workloads"].get(self.name, {})
        written = healthy if digest == _OLD else self.written
        container = {
            "name": self.name,
            "image": f"registry.example.com/shop/{self.name}:1.8.0",
            "ports": [{"containerPort": self.port, "protocol": "TCP"}],
            "resources": {"requests": {"cpu": "250m", "memory": "512Mi"}, "limits": {"memory": "512Mi"}},
            "readinessProbe": {"httpGet": {"path": "/ready", "port": self.port}, "periodSeconds": 10},
        }
        container = merged(container, healthy.get("container", {}))
        spec = {"containers": [merged(container, written.get("container", {}))], "dnsPolicy": "ClusterFirst"}
        spec |= {"restartPolicy": "Always", "schedulerName": "default-scheduler"}
        return {"metadata": {"labels": self.labels}, "spec": merged(spec, written.get("spec", {}))}

    def _history(self, number, digest, pods, wanted):
        name, template = f"{self.name}-{digest}", self._template(digest)
        metadata = _owned_by(self.kind, self.name) | {"labels": self.labels}
        metadata["creationTimestamp"] = self.released if number > 1 else _LONG_AGO
        if self.kind == "StatefulSet":
            self._put(
                "ControllerRevision", name, metadata, revision=number, data={"spec": {"template": template}}
            )
        else:
            metadata["annotations"] = {"deployment.kubernetes.io/revision": str(number)}
            metadata["labels"] = self.labels | {"pod-template-hash": digest}
            spec = {"replicas": wanted, "template": template}
            self._put("ReplicaSet", name, metadata, spec=spec, status=_counts(pods))

    def _pod(self, number, written):
        _refuse_unknown(written, "pod")
        digest = _OLD if written.get("old") else _NEW
        recent = self.released or ("-14m" if written.keys() & {"unscheduled", "waiting"} else _LONG_AGO)
        born = written.get("age", _LONG_AGO if digest == _OLD else recent)
        revision = f"{self.name}-{digest}"
        if self.kind == "StatefulSet":
            name, metadata = f"{self.name}-{number}", _owned_by(self.kind, self.name)
            metadata["labels"] = self.labels | {"controller-revision-hash": revision}
        else:
            name, metadata = f"{revision}-x{'bcdf'[number]}7kq", _owned_by("ReplicaSet", revision)
            metadata["labels"] = self.labels | {"pod-template-hash": digest}
        spec, events = self._template(digest)["spec"], written.get("events", {})
        if "unscheduled" not in written:
            spec["nodeName"] = written.get("node", self.written.get("node", "node-a"))
            status = self._status(name, written, spec, _seconds(born))
        elif why := written["unscheduled"]:
            refused = condition("PodScheduled", "False", "Unschedulable", why, _seconds(born))
            status, events = (
                {"phase": "Pending", "conditions": [refused]},
                {"FailedScheduling": why, **events},
            )
        else:
            status = {"phase": "Pending"}
        for reason, message in events.items():
            self._event(name, reason, message, "Pod", _seconds(born))
        metadata = merged(metadata | {"creationTimestamp": born}, written.get("metadata", {}))
        return self._put("Pod", name, metadata, spec=spec, status=merged(status, written.get("status", {})))

    def _status(self, name, written, spec, age):
        state, log = running(ready=written.get("ready", True), age=age), f"{self.namespace}/{name}/logs"
        if "waiting" in written:
            state = waiting(*written["waiting"].split(": ", 1))
        elif "exited" in written:
            ending = dict(written["exited"])
            lines = "".join(f"{ago(41)} {line}\n" for line in ending.pop("log", ()))
            self.files[f"{log}.txt"] = self.files[f"{log}.previous.txt"] = lines
            back_off = f"back-off 2m40s restarting failed container={self.name} pod={name}"
            state = waiting("CrashLoopBackOff", back_off, restarts=6, last=exited(age=40, **ending))
        else:
            usual = {"say": self.written.get("usual", "ok"), "from": f"-{min(age, 2400):.0f}s", "every": 40}
            self.files[f"{log}.txt"] = _log(
                [usual, *([] if written.get("old") else self.written.get("log", []))]
            )
        since = age if state["ready"] else min(age, 840)
        ready = [condition(kind, str(state["ready"]), age=since) for kind in ("ContainersReady", "Ready")]
        return {
            "phase": "Pending" if "waiting" in written else "Running",
            "conditions": [condition("PodScheduled", "True", age=age), *ready],
            "podIP": f"10.244.1.{len(self.objects) + 2}",
            "startTime": ago(age),
            "containerStatuses": [{"name": self.name, "image": spec["containers"][0]["image"], **state}],
        }

    def _event(self, about, reason, message, kind, age=840):
        made = event(about, reason, message, kind=kind, first=min(age, 840))
        del made["metadata"]
        self._put("Event", f"{about}.{reason}", {"creationTimestamp": made["firstTimestamp"]}, **made)

    def _service(self, pods):
        name, port = self.written.get("service", self.name), {"port": self.port, "protocol": "TCP"}
        spec = {"type": "ClusterIP", "clusterIP": f"10.96.0.{len(self.objects)}", "selector": self.labels}
        spec["ports"] = [port | {"targetPort": self.port}]
        self._put("Service", name, {"labels": self.labels}, spec=spec, status={"loadBalancer": {}})
        endpoints = [
            {
                "addresses": [pod["status"]["podIP"]],
                "conditions": {"ready": _is_ready(pod)},
                "targetRef": {"kind": "Pod", "name": pod["metadata"]["name"]},
            }
            for pod in pods
            if "podIP" in pod["status"]
        ]
        labels = {"kubernetes.io/service-name": name}
        self._put("EndpointSlice", name, {"labels": labels}, endpoints=endpoints, ports=[port])


def _refuse_unknown(written, part):
    assert not (unknown := written.keys() - _FIELDS[part].split()), f"a {part} has no field {unknown}"


def _seconds(past):
    return 0 if past == "now" else parse_duration(past.lstrip("-")).total_seconds()


def _owned_by(kind, name):
    return {"ownerReferences": [{"apiVersion": "apps/v1", "kind": kind, "name": name, "controller": True}]}


def _revision(pod):
    return " ".join(pod["metadata"]["labels"].values())


def _is_ready(pod):
    return any(
        one["type"] == "Ready" and one["status"] == "True" for one in pod["status"].get("conditions", ())
    )


def _counts(pods):
    ready = sum(map(_is_ready, pods))
    return {"replicas": len(pods), "readyReplicas": ready, "availableReplicas": ready}


def _log(entries):
    lines = []
    for entry in ({"say": one} if isinstance(one, str) else one for one in entries):
        first, last = _seconds(entry.get("from", "-12m")), _seconds(entry.get("until", "now"))
        for age in range(int(first), int(last), -entry.get("every", 15)):
            lines += [(age, line.replace("{n}", str(4000 + age))) for line in entry["say"].splitlines()]
    return "".join(f"{ago(age)} {line}\n" for age, line in sorted(lines, key=lambda one: -one[0]))


def _lists(objects):
    """Every usual kind is listed, so that an object that is not there is known to be missing."""
    lists = defaultdict(list, {kind: [] for kind in _OF_THE_CLUSTER.split()})
    lists |= {f"{place}/{kind}": [] for place in ("shop", "kube-system") for kind in _OF_A_NAMESPACE.split()}
    for key, fields in objects.items():
        kind, *place, name = key.split("/")
        namespace = "" if plural(kind) in _OF_THE_CLUSTER.split() else next(iter(place), "shop")
        metadata = {"name": name, "namespace": namespace or None, "creationTimestamp": _LONG_AGO}
        group = fields.get("apiVersion", "").rpartition("/")[0]
        path = "/".join(filter(None, [namespace, plural(kind)])) + f".{group}" * ("." in group)
        lists[path].append(merged({"kind": kind, "metadata": metadata}, {"metadata": {}} | fields))
    return {f"{path}.json": {"kind": "List", "items": items} for path, items in lists.items()}


def _labelled(text):
    name, *pairs = text.split()
    return name, dict(pair.split("=") for pair in pairs)


def _series(key, written):
    name, labels = _labelled(key)
    written = written if isinstance(written, dict) else {"was": written, "is": written}
    first, last = _seconds(written.get("since", "-12m")), _seconds(written.get("until", "now"))
    noise, values = random.Random(key), []
    for age in range(4200, -1, -60):
        value = written["is" if last <= age <= first else "was"]
        value *= 1 if value == 1 or "ratio" in name else noise.uniform(0.98, 1.02)
        values.append([NOW.timestamp() - age, str(value)])
    place = {} if name.startswith("node") or "job" in labels else {"namespace": "shop"}
    return {"metric": {"__name__": name, **place, **labels}, "values": values}


def _traces(calls):
    """A request each half minute, with the time that the caller waited and the time that the callee took."""
    outer, inner, served = [], [], calls["served_ms"] / 1000
    for age in range(2400, 0, -30):
        start, waited = NOW.timestamp() - age, calls["waited_ms"]["is" if age <= 720 else "was"] / 1000
        outer += [span(age, 1, start, waited + 0.01, kind=2), span(age, 2, start, waited, parent=1, kind=3)]
        inner += [span(age, 3, start + (waited - served) / 2, served, parent=2, kind=2)]
    return {"resourceSpans": [sent_by(calls["from"], *outer), sent_by(calls["to"], *inner)]}


def _alert(written, objects):
    name, labels = _labelled(written.get("alert", "ManualPage"))
    if "pod" in labels:
        labels["pod"] = [key for key in objects if key.startswith(f"Pod/{labels['pod']}")][-1][len("Pod/") :]
    place = {} if "node" in labels else {"namespace": "shop"}
    alert = {
        "status": "firing",
        "labels": {key: value for key, value in {"alertname": name, **place, **labels}.items() if value},
        "annotations": {"summary": written["words"]} if "words" in written else {},
        "startsAt": "-6m",
        "generatorURL": f"https://prometheus.example.com/graph?g0.expr={quote(written.get('expr', ''))}",
    }
    return {"version": "4", "status": "firing", "alerts": [alert]}
