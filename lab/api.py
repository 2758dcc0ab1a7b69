"""A small client for the lab's own use: a request takes a millisecond, where kubectl takes a process."""

import http.client
import json
import ssl
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Object = dict[str, Any]

# What a request raises while the API server is starting, or once it is gone.
UNREACHABLE = (OSError, http.client.HTTPException)

_GROUPS = {
    "apps/v1": "deployments replicasets statefulsets daemonsets controllerrevisions",
    "batch/v1": "jobs cronjobs",
    "autoscaling/v2": "horizontalpodautoscalers",
    "policy/v1": "poddisruptionbudgets",
    "coordination.k8s.io/v1": "leases",
    "discovery.k8s.io/v1": "endpointslices",
    "networking.k8s.io/v1": "ingresses networkpolicies",
    "storage.k8s.io/v1": "storageclasses",
    "cert-manager.io/v1": "certificates",
    "rbac.authorization.k8s.io/v1": "roles rolebindings clusterroles clusterrolebindings",
    "admissionregistration.k8s.io/v1": "validatingwebhookconfigurations",
}
_VERSION_OF = {plural: version for version, plurals in _GROUPS.items() for plural in plurals.split()}


class ApiError(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(f"{status}: {message}")
        self.status = status


def path_of(plural: str, name: str = "", namespace: str = "", version: str = "") -> str:
    version = version or _VERSION_OF.get(plural, "v1")
    parts = [
        "api" if version == "v1" else "apis",
        version,
        namespace and f"namespaces/{namespace}",
        plural,
        name,
    ]
    return "/" + "/".join(part for part in parts if part)


def plural_of(kind: str) -> str:
    word = kind.lower()
    return word + "es" if word.endswith("s") else word[:-1] + "ies" if word.endswith("cy") else word + "s"


class Api:
    def __init__(self, port: int, certificate: Path, token: str) -> None:
        self._port = port
        self._tls = ssl.create_default_context(cafile=certificate)
        self._headers = {"Authorization": f"Bearer {token}", "User-Agent": "lab"}
        self._connection = self._connect()
        self._lock = threading.Lock()

    def _connect(self, timeout: float | None = 60) -> http.client.HTTPSConnection:
        return http.client.HTTPSConnection("127.0.0.1", self._port, context=self._tls, timeout=timeout)

    def _exchange(self, method: str, path: str, body: str | None, media: str) -> tuple[int, bytes]:
        try:
            self._connection.request(method, path, body, {**self._headers, "Content-Type": media})
            response = self._connection.getresponse()
            return response.status, response.read()
        except BaseException:
            self._connection.close()
            raise

    def request(self, method: str, path: str, body: object = None, media: str = "application/json") -> Any:
        text = None if body is None else json.dumps(body)
        with self._lock:
            try:
                status, answer = self._exchange(method, path, text, media)
            except (ConnectionError, ssl.SSLEOFError):
                # The server closes a connection that has been idle for long.
                status, answer = self._exchange(method, path, text, media)
        if status >= 400:
            raise ApiError(status, answer.decode())
        return json.loads(answer) if answer.startswith(b"{") else answer.decode()

    def get(self, plural: str, name: str, namespace: str = "") -> Any:
        return self.request("GET", path_of(plural, name, namespace))

    def items(self, plural: str, namespace: str = "") -> list[Object]:
        return list(self.get(plural, "", namespace)["items"])

    def create(self, item: Object, namespace: str = "") -> Any:
        namespace = item["metadata"].get("namespace", namespace)
        return self.request("POST", path_of(plural_of(item["kind"]), "", namespace, item["apiVersion"]), item)

    def patch(self, plural: str, name: str, namespace: str, change: Object) -> Any:
        """A strategic merge patch. `name` may end in a subresource, as in `web/status`."""
        media = "application/strategic-merge-patch+json"
        return self.request("PATCH", path_of(plural, name, namespace), change, media)

    def delete(self, plural: str, name: str = "", namespace: str = "", **options: object) -> None:
        """With no name, deletes the whole collection."""
        self.request("DELETE", path_of(plural, name, namespace), options or None)

    def watch(self, plural: str) -> Iterator[tuple[str, Object]]:
        """Every object as ADDED, then each change, until the server goes away."""
        # Without a version, the server waits for its cache to catch up with etcd. With etcd 3.4 that
        # takes a write of this very kind, so the watch of a quiet kind would time out again and again.
        path = f"{path_of(plural)}?watch=1&resourceVersion=0&timeoutSeconds=604800"
        connection = self._connect(timeout=None)
        try:
            connection.request("GET", path, None, self._headers)
            for line in connection.getresponse():
                change = json.loads(line)
                yield change["type"], change["object"]
        finally:
            connection.close()

    def close(self) -> None:
        with self._lock:
            self._connection.close()
