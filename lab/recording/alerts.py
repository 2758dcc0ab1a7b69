"""The alerts that page for a scenario. Each rule first checks that it would really fire."""

import hashlib
import json
from collections.abc import Callable
from urllib.parse import quote

from lab.api import Object
from lab.kubelet.world import stamp
from lab.recording.application import NAMESPACE
from lab.recording.stage import Stage

_NEVER = "0001-01-01T00:00:00Z"


def alert(name: str, description: str, since: float, /, expression: str = "", **labels: str) -> Object:
    """An alert as Alertmanager's webhook lists it."""
    labels = {"alertname": name, "severity": "warning", **labels}
    source = {"generatorURL": f"https://prometheus.example.com/graph?g0.expr={quote(expression)}&g0.tab=1"}
    return {
        "status": "firing",
        "labels": labels,
        "annotations": {"description": description},
        "startsAt": stamp(since),
        "endsAt": _NEVER,
        "fingerprint": hashlib.sha256(json.dumps(labels, sort_keys=True).encode()).hexdigest()[:16],
    } | (source if expression else {})


def resolved(stage: Stage, fired: Object) -> Object:
    return fired | {"status": "resolved", "endsAt": stamp(stage.now - 60)}


def webhook(fired: Object) -> Object:
    return {
        "version": "4",
        "status": fired["status"],
        "receiver": "on-call",
        "groupLabels": {"alertname": fired["labels"]["alertname"]},
        "commonLabels": fired["labels"],
        "commonAnnotations": fired["annotations"],
        "externalURL": "https://alertmanager.example.com",
        "alerts": [fired],
    }


def as_listed(fired: Object) -> Object:
    """The same alert as Alertmanager's API lists it."""
    return fired | {"status": {"state": "active", "silencedBy": [], "inhibitedBy": []}}


def kube(stage: Stage, name: str, description: str, **labels: str) -> Object:
    """One of kube-prometheus's alerts on object state, which fired a few minutes ago."""
    return alert(name, description, stage.now - 180, job="kube-state-metrics", **labels)


def _require(holds: object, what: str) -> None:
    if not holds:
        raise RuntimeError(f"the scenario does not make its alert fire: {what}")


def _pod(stage: Stage, app: str, test: Callable[[Object], object], what: str) -> str:
    names = [pod["metadata"]["name"] for pod in stage.pods(app) if test(pod["status"])]
    _require(names, f"no pod of {app} {what}")
    return str(names[0])


def crash_looping(stage: Stage, app: str, container: str = "") -> Object:
    container = container or app

    def restarts(status: Object) -> bool:
        statuses = status.get("containerStatuses", [])
        return any(each["name"] == container and each["restartCount"] > 2 for each in statuses)

    pod = _pod(stage, app, restarts, "keeps restarting")
    text = f'Pod {NAMESPACE}/{pod} ({container}) is in waiting state (reason: "CrashLoopBackOff").'
    labels = {"namespace": NAMESPACE, "pod": pod, "container": container, "reason": "CrashLoopBackOff"}
    return kube(stage, "KubePodCrashLooping", text, **labels)


def pod_not_ready(stage: Stage, app: str) -> Object:
    pod = _pod(stage, app, lambda status: status["phase"] == "Pending", "is pending")
    text = f"Pod {NAMESPACE}/{pod} has been in a non-ready state for longer than 15 minutes."
    return kube(stage, "KubePodNotReady", text, namespace=NAMESPACE, pod=pod)


def replicas_mismatch(stage: Stage, name: str, kind: str = "Deployment") -> Object:
    item = stage.api.get(f"{kind.lower()}s", name, NAMESPACE)
    _require(item["status"].get("availableReplicas", 0) < item["spec"]["replicas"], f"{name} is available")
    text = f"{kind} {NAMESPACE}/{name} has not matched the expected number of replicas."
    return kube(stage, f"Kube{kind}ReplicasMismatch", text, namespace=NAMESPACE, **{kind.lower(): name})


def rollout_stuck(stage: Stage, name: str) -> Object:
    conditions = stage.api.get("deployments", name, NAMESPACE)["status"]["conditions"]
    _require(any(each["reason"] == "ProgressDeadlineExceeded" for each in conditions), f"{name} progresses")
    text = f"Rollout of deployment {NAMESPACE}/{name} is not progressing."
    return kube(stage, "KubeDeploymentRolloutStuck", text, namespace=NAMESPACE, deployment=name)


def node_not_ready(stage: Stage, node: str) -> Object:
    conditions = stage.api.get("nodes", node)["status"]["conditions"]
    _require(all(each["status"] != "True" for each in conditions), f"{node} is ready")
    return kube(stage, "KubeNodeNotReady", f"{node} has been unready for some minutes.", node=node)


def threshold(stage: Stage, name: str, text: str, signal: str, rule: str, **labels: str) -> Object:
    """`rule` is a comparison such as `> 300`. The alert starts with the second sample that meets it."""
    labels = {"namespace": NAMESPACE, **labels}
    sign, limit = 1 if rule[0] == ">" else -1, float(rule[1:])
    broken: list[int] = []
    for at, value in stage.monitor.points(signal, **labels):
        broken = [*broken, at] if sign * value > sign * limit else []
    _require(len(broken) > 1, f"{signal} is not {rule}")
    selector = ",".join(f'{key}="{value}"' for key, value in labels.items())
    return alert(name, text, broken[1], f"{signal}{{{selector}}} {rule}", **labels)


def errors(stage: Stage, service: str = "portal") -> Object:
    text = f"More than 5% of the requests to {service} fail."
    return threshold(stage, "HighErrorRate", text, "service:success_ratio", "< 0.95", service=service)


def slow(stage: Stage, service: str = "portal") -> Object:
    text = f"The 95th percentile latency of {service} is above 250 ms."
    return threshold(stage, "HighLatency", text, "service:latency_p95_ms", "> 250", service=service)


def vague(stage: Stage, fired: Object | None = None) -> Object:
    """A page that names only the namespace, in place of a more exact one if that is given."""
    text = "The synthetic hire journey is failing."
    page = alert("JourneyCheckFailing", text, stage.now - 300, namespace=NAMESPACE, severity="critical")
    return page | ({"startsAt": fired["startsAt"]} if fired else {})
