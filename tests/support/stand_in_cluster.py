"""An API server for clusters too large to run: discovery, paged lists, selectors, metadata and logs.

Its objects are as large as real ones. `app0` in the first namespace runs out of memory; the rest is healthy.
"""

import functools
import itertools
import json
import re
from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from tests.support.fake_services import Reply

HEADERS = {"Content-Type": "application/json"}
KINDS = {
    "v1": "Pod Service Endpoints Event ConfigMap Secret ServiceAccount PersistentVolumeClaim ResourceQuota "
    "LimitRange Node Namespace PersistentVolume",
    "apps/v1": "Deployment ReplicaSet StatefulSet DaemonSet ControllerRevision",
    "batch/v1": "Job CronJob",
    "autoscaling/v2": "HorizontalPodAutoscaler",
    "policy/v1": "PodDisruptionBudget",
    "networking.k8s.io/v1": "Ingress NetworkPolicy",
    "discovery.k8s.io/v1": "EndpointSlice",
    "coordination.k8s.io/v1": "Lease",
    "storage.k8s.io/v1": "StorageClass",
}
CLUSTER_WIDE = ("Node", "Namespace", "PersistentVolume", "StorageClass")
PODS_PER_NODE = 30
LOG_LINES = 300

_LIST = re.compile(r"/(?:api/v1|apis/[^/]+/[^/]+)(?:/namespaces/([^/]+))?/([a-z0-9]+)")
_POD = re.compile(r"/api/v1/namespaces/([^/]+)/pods/([^/]+)(/log)?")


def ago(minutes):
    return f"{datetime.now(UTC) - timedelta(minutes=minutes):%Y-%m-%dT%H:%M:%SZ}"


def refusal(code, message):
    status = {"kind": "Status", "apiVersion": "v1", "status": "Failure", "message": message, "code": code}
    return Reply(status, code, dict(HEADERS))


def plural(kind):
    return re.sub(
        r"ys$", "ies", kind.lower() + ("" if kind == "Endpoints" else "es" * (kind[-1] == "s") or "s")
    )


@dataclass(frozen=True, slots=True)
class Stored:
    """A template and its blanks, so that 30,000 pods take little memory."""

    template: str
    blanks: dict

    def text(self, metadata_only):
        return (_metadata(self.template) if metadata_only else self.template) % self.blanks

    def has(self, selector):
        key, sign, value = re.fullmatch(r"(.+?)(!=|==|=)(.*)", selector).groups()
        blank = {"metadata.name": "name", "spec.nodeName": "node", "status.phase": "phase"}.get(key, key)
        return (self.blanks.get(blank, "") == value) != (sign == "!=")


@functools.cache
def _metadata(template):
    return json.dumps({"kind": "PartialObjectMetadata", "metadata": json.loads(template)["metadata"]})


def _template(owner=None, notes=None, age=6000, labels=None, namespaced=True, **parts):
    written = {"f:spec": {f"f:field{n}": {".": {}, "f:name": {}} for n in range(40)}}
    metadata = {"name": "%(name)s", "uid": "%(ns)s-%(name)s", "resourceVersion": "7", "generation": 1}
    metadata |= {"namespace": "%(ns)s"} if namespaced else {}
    metadata |= {"creationTimestamp": ago(age), "labels": labels or {}, "annotations": notes or {}}
    metadata |= (
        {"ownerReferences": [{"kind": owner[0], "name": owner[1], "controller": True}]} if owner else {}
    )
    metadata["managedFields"] = [
        {"manager": "kube", "operation": "Update", "time": ago(age), "fieldsV1": written}
    ]
    return json.dumps({"metadata": metadata, **parts}, separators=(",", ":"))


def _pod_spec():
    settings = [{"name": f"SETTING_{n}", "value": f"%(app)s-{n}"} for n in range(20)]
    probe = {"httpGet": {"path": "/healthz", "port": 8080, "scheme": "HTTP"}, "periodSeconds": 10}
    container = {
        "name": "%(app)s",
        "image": "registry.example/%(app)s:1.4.2",
        "env": [{"name": "BACKEND_URL", "value": "http://%(callee)s:8080"}, *settings],
        "ports": [{"containerPort": 8080, "protocol": "TCP"}],
        "resources": {"limits": {"memory": "64Mi"}, "requests": {"cpu": "50m", "memory": "64Mi"}},
        "readinessProbe": probe,
        "livenessProbe": probe,
    }
    waits = [
        {"key": f"node.kubernetes.io/{key}", "operator": "Exists", "effect": "NoExecute"}
        for key in ("not-ready", "unreachable")
    ]
    return {"containers": [container], "tolerations": waits, "dnsPolicy": "ClusterFirst"}


@functools.cache
def _templates(replicas, broken):
    labels, ready = {"app": "%(app)s"}, 0 if broken else replicas
    hashed, revision = labels | {"pod-template-hash": "5d4f8c"}, {"deployment.kubernetes.io/revision": "1"}
    template = {"metadata": {"labels": labels}, "spec": _pod_spec()}
    spec = {"replicas": replicas, "selector": {"matchLabels": labels}, "template": template}
    counts = {"replicas": replicas, "updatedReplicas": replicas, "readyReplicas": ready}
    counts |= {"availableReplicas": ready, "observedGeneration": 1}
    container = {"name": "%(app)s", "ready": not broken, "restartCount": 5 * broken}
    container["state"] = (
        {"waiting": {"reason": "CrashLoopBackOff"}} if broken else {"running": {"startedAt": ago(6000)}}
    )
    killed = {"reason": "OOMKilled", "exitCode": 137, "startedAt": ago(3), "finishedAt": ago(2)}
    container["lastState"] = {"terminated": killed} if broken else {}
    conditions = [
        {
            "type": name,
            "status": str(not (broken and "Ready" in name)),
            "lastTransitionTime": ago(10 if broken else 6000),
        }
        for name in ("PodScheduled", "Initialized", "ContainersReady", "Ready")
    ]
    status = {
        "phase": "Running",
        "podIP": "%(ip)s",
        "conditions": conditions,
        "containerStatuses": [container],
    }
    ports = [{"port": 8080, "targetPort": 8080, "protocol": "TCP"}]
    addresses = [{"ip": f"10.9.0.{n}"} for n in range(replicas)]
    subset = {"notReadyAddresses" if broken else "addresses": addresses, "ports": [{"port": 8080}]}
    on_node = _pod_spec() | {"nodeName": "%(node)s"}
    return {
        "deployments": _template(notes=revision, labels=labels, spec=spec, status=counts),
        "replicasets": _template(
            ("Deployment", "%(app)s"), revision, labels=hashed, spec=spec, status=counts
        ),
        "pods": _template(("ReplicaSet", "%(app)s-5d4f8c"), labels=hashed, spec=on_node, status=status),
        "services": _template(labels=labels, spec={"selector": labels, "ports": ports, "type": "ClusterIP"}),
        "endpoints": _template(labels=labels, subsets=[subset]),
        "configmaps": _template(data={"app.properties": "mode=fast\n" * 40}),
    }


def _node():
    room = {"cpu": "16", "memory": "64Gi", "pods": "110"}
    ready = {"type": "Ready", "status": "True", "lastHeartbeatTime": ago(0), "lastTransitionTime": ago(9000)}
    images = [{"names": [f"registry.example/app{n}@sha256:{n:064}"], "sizeBytes": 10**8} for n in range(50)]
    status = {"capacity": room, "allocatable": room, "conditions": [ready], "images": images}
    return _template(namespaced=False, labels={"kubernetes.io/hostname": "%(name)s"}, spec={}, status=status)


@functools.cache
def _log():
    return [
        f"{ago((LOG_LINES - n) / 10)} INFO served GET /api/items/{n * 7919} status=200 took={n % 90}ms\n"
        for n in range(LOG_LINES)
    ]


class StandInCluster:
    def __init__(self, aggregated=True, custom_kinds=0):
        self.aggregated = aggregated
        self.kinds = KINDS | {f"group{n}.example.com/v1": f"Thing{n}" for n in range(custom_kinds)}
        self.objects = defaultdict(lambda: defaultdict(list))

    @classmethod
    def of(cls, namespaces, workloads, replicas, **options):
        # The times in them count from now, however long ago the first cluster was made.
        _templates.cache_clear()
        _log.cache_clear()
        cluster, pods = cls(**options), itertools.count()
        nodes = max(1, len(namespaces) * workloads * replicas // PODS_PER_NODE)
        for plural_name, template, names in (
            ("nodes", _node(), [f"node-{n}" for n in range(nodes)]),
            ("namespaces", _template(namespaced=False), [*namespaces, "kube-system"]),
        ):
            cluster.objects[plural_name][""] = [Stored(template, {"name": name, "ns": ""}) for name in names]
        for place, namespace in enumerate(namespaces):
            for number in range(workloads):
                app = f"app{place * workloads + number}"
                # Each calls one that is nearer to the first, so that the calls form a tree.
                callee = f"app{place * workloads + max(number - 1, 0) // 3}"
                blanks = {"ns": namespace, "app": app, "name": app, "callee": callee}
                for kind, template in _templates(replicas, app == "app0").items():
                    copies = [{"name": f"{app}-5d4f8c"} if kind == "replicasets" else {}]
                    if kind == "pods":
                        copies = [
                            {"name": f"{app}-5d4f8c-{n:05}", "node": f"node-{n % nodes}", "phase": "Running"}
                            | {"ip": f"10.1.{n // 250}.{n % 250}"}
                            for n in itertools.islice(pods, replicas)
                        ]
                    cluster.objects[kind][namespace] += [Stored(template, blanks | one) for one in copies]
        return cluster

    def __call__(self, request):
        path = request.path
        if path == "/version":
            return Reply({"major": "1", "minor": "34", "gitVersion": "v1.34.0"}, headers=HEADERS)
        if path in ("/api", "/apis"):
            return self._groups(path, self.aggregated and "apidiscovery" in request.headers.get("Accept", ""))
        if (version := path.split("/", 2)[-1]) in self.kinds:
            listed = {
                "kind": "APIResourceList",
                "groupVersion": version,
                "resources": self._resources(version),
            }
            return Reply(listed, headers=HEADERS)
        if pod := _POD.fullmatch(path):
            return self._pod(*pod.groups(), request.query)
        if listing := _LIST.fullmatch(path):
            return self._list(*listing.groups(), request)
        return refusal(404, "the server could not find the requested resource")

    def _resources(self, version):
        return [
            {"name": plural(kind), "singularName": kind.lower(), "kind": kind, "verbs": ["get", "list"]}
            | {"namespaced": kind not in CLUSTER_WIDE}
            for kind in self.kinds[version].split()
        ]

    def _groups(self, path, aggregated):
        names = [
            (*name.rpartition("/")[::2], name) for name in self.kinds if (name == "v1") == (path == "/api")
        ]
        if not aggregated:
            groups = [(group, {"groupVersion": name, "version": version}) for group, version, name in names]
            listed = [{"name": group, "versions": [one], "preferredVersion": one} for group, one in groups]
            return Reply({"versions": ["v1"]} if path == "/api" else {"groups": listed}, headers=HEADERS)
        items = []
        for group, version, name in names:
            resources = [
                {"resource": one["name"], "singularResource": one["singularName"], "verbs": one["verbs"]}
                | {"responseKind": {"group": group, "version": version, "kind": one["kind"]}}
                | {"scope": "Namespaced" if one["namespaced"] else "Cluster"}
                for one in self._resources(name)
            ]
            items.append(
                {"metadata": {"name": group}, "versions": [{"version": version, "resources": resources}]}
            )
        media = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList"
        answer = {"kind": "APIGroupDiscoveryList", "apiVersion": "apidiscovery.k8s.io/v2", "items": items}
        return Reply(answer, headers={"Content-Type": media})

    def _pod(self, namespace, name, log, query):
        pod = next((one for one in self.objects["pods"][namespace] if one.blanks["name"] == name), None)
        if pod is None:
            return refusal(404, f'pods "{name}" not found')
        if not log:
            return Reply('{"kind":"Pod","apiVersion":"v1",' + pod.text(False)[1:], headers=HEADERS)
        lines = [line for line in _log() if line >= query.get("sinceTime", "")]
        return Reply(
            "".join(lines[-int(query.get("tailLines", LOG_LINES)) :]), headers={"Content-Type": "text/plain"}
        )

    def _list(self, namespace, kind, request):
        query, held = request.query, self.objects[kind]
        found = held.get(namespace, []) if namespace else [one for some in [*held.values()] for one in some]
        for selector in f"{query.get('fieldSelector', '')},{query.get('labelSelector', '')}".split(","):
            found = [one for one in found if one.has(selector)] if selector else found
        # The API server's cache knows no pages.
        limit = int(query.get("limit", 0)) if query.get("resourceVersion") != "0" else 0
        start = int(query.get("continue", 0))
        end = start + limit if limit else len(found)
        position = {"continue": str(end), "remainingItemCount": len(found) - end} if end < len(found) else {}
        metadata_only = "as=PartialObjectMetadataList" in request.headers.get("Accept", "")
        items = ",".join(one.text(metadata_only) for one in found[start:end])
        version, name = next(
            (v, k) for v, kinds in self.kinds.items() for k in kinds.split() if plural(k) == kind
        )
        start_of_list = json.dumps({"kind": f"{name}List", "apiVersion": version, "metadata": position})[:-1]
        return Reply(f'{start_of_list},"items":[{items}]}}', headers=HEADERS)
