"""Short ways to write the objects that tests and scenarios need."""

from typing import Any

from lab.api import Object
from lab.images import WEB


def resource(api_version: str, kind: str, name: str, **body: Any) -> Object:
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name}, **body}


def http_probe(port: int = 8080, path: str = "/healthz", **timing: int) -> Object:
    return {"httpGet": {"path": path, "port": port}, **timing}


def container(
    name: str, image: str = WEB, port: int | None = 8080, memory: str = "128Mi", **fields: Any
) -> Object:
    resources = {"requests": {"cpu": "50m", "memory": memory}, "limits": {"memory": memory}}
    ports = {"ports": [{"containerPort": port}]} if port else {}
    return {"name": name, "image": image, "resources": resources, **ports, **fields}


def _template(name: str, first: Object, pod: Object | None) -> Object:
    return {"metadata": {"labels": {"app": name}}, "spec": {"containers": [first], **(pod or {})}}


def deployment(
    name: str, image: str = WEB, replicas: int = 1, pod: Object | None = None, **fields: Any
) -> Object:
    """Its one container has the same name. `fields` go to `container`, and `pod` into the pod's spec."""
    template = _template(name, container(name, image, **fields), pod)
    spec = {"replicas": replicas, "selector": {"matchLabels": {"app": name}}, "template": template}
    item = resource("apps/v1", "Deployment", name, spec=spec)
    item["metadata"]["labels"] = {"app": name}
    return item


def statefulset(
    name: str, image: str = WEB, replicas: int = 1, pod: Object | None = None, **fields: Any
) -> Object:
    item = deployment(name, image, replicas, pod, **fields)
    return item | {"kind": "StatefulSet", "spec": item["spec"] | {"serviceName": name}}


def job(name: str, image: str, retries: int = 0, **fields: Any) -> Object:
    template = _template(name, container(name, image, port=None, **fields), {"restartPolicy": "Never"})
    return resource("batch/v1", "Job", name, spec={"backoffLimit": retries, "template": template})


def service(name: str, port: int = 8080, target_port: int | None = None) -> Object:
    ports = [{"port": port, "targetPort": target_port or port}]
    return resource("v1", "Service", name, spec={"selector": {"app": name}, "ports": ports})


def quota(name: str, hard: dict[str, str]) -> Object:
    return resource("v1", "ResourceQuota", name, spec={"hard": hard})


def binding(kind: str, user: str, cluster_role: str) -> Object:
    """`kind` is RoleBinding or ClusterRoleBinding."""
    group = "rbac.authorization.k8s.io"
    return resource(
        f"{group}/v1",
        kind,
        f"{user}-{cluster_role}",
        subjects=[{"apiGroup": group, "kind": "User", "name": user}],
        roleRef={"apiGroup": group, "kind": "ClusterRole", "name": cluster_role},
    )
