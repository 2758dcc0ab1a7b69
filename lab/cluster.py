"""The lab as its users see it: a cluster, its contexts, and ways to set things up and wait for them."""

import itertools
import json
import os
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Self, TypeVar

from lab.api import Object
from lab.control_plane import PROGRAMS, ControlPlane
from lab.credentials import CONTEXTS, GROUPS
from lab.kubelet.agent import Kubelet
from lab.kubelet.nodes import WORKERS
from lab.manifests import binding, resource
from lab.programs import Servers, find, scratch_folder, search_path, wait_for

T = TypeVar("T")

WRITES = ("create", "update", "patch", "delete", "deletecollection")


class Cluster:
    """What the stand-in `Lab` and the real `Node` share. Use either as a context manager."""

    nodes: Sequence[str]

    def __init__(self, plane: ControlPlane) -> None:
        self.plane, self.api, self.server = plane, plane.api, plane.server
        self.kubeconfig = plane.credentials.write_kubeconfig(
            plane.folder / "kubeconfig", plane.server, CONTEXTS
        )
        self._numbers = itertools.count(1)

    def _start(self) -> None:
        raise NotImplementedError

    def __enter__(self) -> Self:
        try:
            self._start()
            rules = [{"apiGroups": ["*"], "resources": ["*"], "verbs": ["get", "list", "watch"]}]
            self.api.create(resource("rbac.authorization.k8s.io/v1", "ClusterRole", "read-all", rules=rules))
            self.api.create(binding("ClusterRoleBinding", "reader", "read-all"))
            self.wait(self._controllers_work, "the controller manager", timeout=180)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *error: object) -> None:
        self.plane.close()

    def _controllers_work(self) -> bool:
        self.plane.servers.check()
        untainted = [node for node in self.api.items("nodes") if not node["spec"].get("taints")]
        return len(untainted) >= len(self.nodes) and bool(self.api.get("clusterroles", "view").get("rules"))

    def wait(self, condition: Callable[[], T | None], what: str = "", timeout: float = 60) -> T:
        """A time-out says how things stood, since the cluster is gone by the time anyone reads it."""
        try:
            return wait_for(condition, what, timeout)
        except TimeoutError as error:
            error.add_note(self.plane.servers.last_words())
            error.add_note(self.kubectl("get", "nodes,deployments,replicasets,pods,events", "-A", "-o=wide"))
            raise

    @property
    def env(self) -> dict[str, str]:
        """A whole environment for the product. Of the caller's, only PATH and SREAGENT_HOME get in."""
        return {
            "PATH": os.pathsep.join([str(Path(sys.executable).parent), search_path()]),
            "HOME": str(self.plane.folder),
            "KUBECONFIG": str(self.kubeconfig),
            "SREAGENT_HOME": os.environ.get("SREAGENT_HOME") or str(self.plane.folder / "sreagent"),
            "LANG": "C.UTF-8",
        }

    def sreagent(
        self, *arguments: object, stdin: str = "", env: dict[str, str] | None = None
    ) -> subprocess.CompletedProcess[str]:
        argv = [sys.executable, "-m", "sreagent", *map(str, arguments)]
        return subprocess.run(argv, input=stdin, env=self.env | (env or {}), capture_output=True, text=True)

    def kubectl(self, *arguments: str, context: str = "", stdin: str = "") -> str:
        """The output, or an exception with the error. With no context, the audit log leaves it out."""
        config = self.kubeconfig if context else self.plane.kubeconfig
        argv = [find("kubectl"), f"--kubeconfig={config}", f"--context={context or 'lab'}", *arguments]
        done = subprocess.run(argv, input=stdin, env=self.env, capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(f"kubectl {' '.join(arguments)}: {done.stderr.strip()}")
        return done.stdout

    def namespace(self, prefix: str = "test", confined: bool = False) -> str:
        """A fresh namespace. With `confined`, the user of that name may view it."""
        name = f"{prefix}-{next(self._numbers)}"
        self.create_namespace(name)
        if confined:
            self.api.create(binding("RoleBinding", "confined", "view"), name)
            self.wait(lambda: self._may_list_pods("confined", name), f"the RoleBinding in {name} to hold")
        return name

    def _may_list_pods(self, user: str, namespace: str) -> bool:
        asked = {"verb": "list", "resource": "pods", "namespace": namespace}
        spec = {"user": user, "groups": [GROUPS[user]], "resourceAttributes": asked}
        review = resource("authorization.k8s.io/v1", "SubjectAccessReview", "", spec=spec)
        return bool(self.api.create(review)["status"]["allowed"])

    def create_namespace(self, name: str) -> None:
        self.api.create(resource("v1", "Namespace", name))
        self.wait(lambda: self.api.items("serviceaccounts", name), f"the service account of {name}")

    def create(self, namespace: str, *items: Object) -> None:
        """Quicker than `apply`. The namespace is empty for cluster-scoped objects."""
        for item in items:
            self.api.create(item, namespace)

    def apply(self, namespace: str, *manifests: Object | str) -> None:
        """`kubectl apply` of objects or YAML texts."""
        text = "".join(f"---\n{each if isinstance(each, str) else json.dumps(each)}\n" for each in manifests)
        self.kubectl("apply", "--validate=false", f"--namespace={namespace}", "-f", "-", stdin=text)

    def set_container(self, namespace: str, name: str, plural: str = "deployments", **fields: Any) -> None:
        """Changes fields of the container that has its workload's name, which starts a rollout."""
        template = {"spec": {"containers": [{"name": name, **fields}]}}
        self.api.patch(plural, name, namespace, {"spec": {"template": template}})
        self.wait_observed(namespace, name, plural)

    def pods(self, namespace: str, app: str = "") -> list[Object]:
        found = self.api.items("pods", namespace)
        return [pod for pod in found if not app or pod["metadata"].get("labels", {}).get("app") == app]

    def wait_ready(
        self, namespace: str, name: str, plural: str = "deployments", timeout: float = 60
    ) -> Object:
        """Until every replica is of the latest template and ready."""

        def rolled_out() -> Object | None:
            item: Object = self.api.get(plural, name, namespace)
            status = item["status"]
            counts = {status.get(key, 0) for key in ("replicas", "updatedReplicas", "readyReplicas")}
            seen = status.get("observedGeneration") == item["metadata"]["generation"]
            return item if seen and counts == {item["spec"]["replicas"]} else None

        return self.wait(rolled_out, f"{namespace}/{name} to be ready", timeout)

    def wait_observed(self, namespace: str, name: str, plural: str = "deployments") -> None:
        """Until its controller has acted on the latest spec."""

        def observed() -> bool:
            item = self.api.get(plural, name, namespace)
            return bool(item["status"].get("observedGeneration") == item["metadata"]["generation"])

        self.wait(observed, f"the controller to see {namespace}/{name}")

    def wait_reason(self, namespace: str, reason: str, app: str = "") -> Object:
        """The first pod whose status gives this reason, such as OOMKilled or Unschedulable."""
        wanted = json.dumps({"reason": reason})[1:-1]
        return self.wait(
            lambda: next(
                (pod for pod in self.pods(namespace, app) if wanted in json.dumps(pod["status"])), None
            ),
            f"a pod with {reason} in {namespace}",
        )

    def wait_event(self, namespace: str, reason: str) -> Object:
        return self.wait(
            lambda: next((e for e in self.api.items("events", namespace) if e["reason"] == reason), None),
            f"a {reason} event in {namespace}",
        )

    def audit(self, namespace: str | None = None, writes: bool = False) -> list[Object]:
        """The audit events. `writes` keeps the changes that took effect: no dry run, no refusal."""
        events = [json.loads(line) for line in self.plane.audit_log.read_text().split("\n")[:-1]]
        if namespace is not None:
            events = [
                event for event in events if event.get("objectRef", {}).get("namespace", "") == namespace
            ]
        return [event for event in events if not writes or _took_effect(event)]


class Lab(Cluster):
    """A cluster with the stand-in kubelet: several nodes, no root, and no container that really runs.

    A new pod lives its first `head_start` seconds at once, so a crash loop is there as soon as the pod is.
    """

    nodes = WORKERS

    def __init__(self, head_start: float = 370, node_grace_seconds: int = 120) -> None:
        for name in PROGRAMS:
            find(name)
        super().__init__(plane := ControlPlane(Servers(scratch_folder()), node_grace_seconds))
        self.kubelet = Kubelet(plane.client(), plane.credentials, head_start, beat=node_grace_seconds / 6)
        self.images = self.kubelet.world.images

    def _start(self) -> None:
        self.plane.start()
        self.kubelet.start()

    def __exit__(self, *error: object) -> None:
        self.kubelet.close()
        super().__exit__()


def _took_effect(event: Object) -> bool:
    review = event.get("objectRef", {}).get("resource", "").endswith("reviews")
    dry_run = "dryRun=" in event["requestURI"] or "dryRun" in event.get("requestObject", ())
    return event["verb"] in WRITES and event["responseStatus"]["code"] < 300 and not dry_run and not review
