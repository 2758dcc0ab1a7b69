"""Small running systems, with logs and series, for the checks that reason from signals."""

from datetime import timedelta

from sreagent.analysis.registry import all_checks, run_check
from sreagent.contracts.alert import Alert
from sreagent.contracts.clock import rfc3339
from sreagent.contracts.finding import Stance
from sreagent.contracts.reading import Series
from sreagent.contracts.target import Subject
from tests.support.views import NOW, view_with

FIRED = NOW - timedelta(minutes=10)
PAGE = Alert("SomethingIsWrong", starts_at=FIRED)


def ago(minutes):
    return rfc3339(NOW - timedelta(minutes=minutes))


def shop(name):
    return Subject.workload("shop", name)


def thing(kind, name, namespace="shop", metadata=None, **parts):
    own = {"name": name, "namespace": namespace, "creationTimestamp": ago(5000)}
    return {"kind": kind, "metadata": own | (metadata or {}), **parts}


def pod(name, spec, *, ready=True, node="n1", ip="", revision="x", age=5000, namespace="shop"):
    status = {"name": "main", "ready": ready, "restartCount": 0 if ready else 4}
    if ready:
        status["state"] = {"running": {"startedAt": ago(age)}}
    else:
        status["state"] = {"waiting": {"reason": "CrashLoopBackOff"}}
        status["lastState"] = {"terminated": {"exitCode": 1, "startedAt": ago(3), "finishedAt": ago(1)}}
    metadata = {
        "labels": {"app": name, "pod-template-hash": revision},
        "creationTimestamp": ago(age),
        "ownerReferences": [{"kind": "ReplicaSet", "name": f"{name}-{revision}", "controller": True}],
    }
    condition = {
        "type": "Ready",
        "status": str(ready),
        "lastTransitionTime": ago(age if ready else min(age, 12)),
    }
    return thing(
        "Pod",
        name if revision == "x" else f"{name}-{revision}",
        namespace,
        metadata,
        spec=spec | {"nodeName": node},
        status={
            "phase": "Running",
            "podIP": ip,
            "startTime": ago(age),
            "conditions": [condition],
            "containerStatuses": [status],
        },
    )


def app(name, *, port=8080, env=None, image="app:1", container=None, spec=None, cluster_ip="", **state):
    """A Deployment, its one pod of the same name, and a Service unless the port is None."""
    namespace = state.get("namespace", "shop")
    variables = [{"name": key, "value": value} for key, value in (env or {}).items()]
    main = {"name": "main", "image": image, "env": variables, "ports": [{"containerPort": port or 8080}]}
    spec = {"containers": [main | (container or {})], **(spec or {})}
    template = {"metadata": {"labels": {"app": name}}, "spec": spec}
    objects = [thing("Deployment", name, namespace, spec={"template": template}), pod(name, spec, **state)]
    if port:
        ports = [{"name": "main", "port": port}]
        service = {"selector": {"app": name}, "ports": ports, "clusterIP": cluster_ip}
        objects.append(thing("Service", name, namespace, spec=service))
    return objects


def from_secret(name):
    return {"envFrom": [{"secretRef": {"name": name}}]}


def log(*messages, minutes_ago=1, times=5):
    return "".join(f"{ago(minutes_ago)} {message}\n" for _ in range(times) for message in messages)


def curve(value_at, **labels):
    """One point a minute for the last hour; `value_at` gets the minutes that are left until now."""
    points = ((NOW.timestamp() - 60 * left, float(value_at(left))) for left in range(60, -1, -1))
    return Series(labels, tuple(points))


def step(before, after, **labels):
    """It moves a little before the page fires."""
    return curve(lambda left: after if left <= 13 else before, **labels)


def per_service(**levels):
    return [step(*pair, namespace="shop", service=name) for name, pair in levels.items()]


def run(check, *objects, alert=PAGE, **data):
    flat = [item for group in objects for item in (group if isinstance(group, list) else [group])]
    return run_check(all_checks()[check], view_with(*flat, alert=alert, **data))


def causes(result):
    return sorted({(each.cause, each.subject.name) for each in result.findings if each.stance is Stance.FOR})


def stated(result, stance=Stance.FOR):
    return [finding for finding in result.findings if finding.stance is stance]
