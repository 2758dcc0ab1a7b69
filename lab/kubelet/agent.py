"""The kubelets of all nodes as one loop: take in changes, run what is due, report it."""

import itertools
import ssl
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from http.server import ThreadingHTTPServer

from lab.api import UNREACHABLE, Api, ApiError, Object
from lab.credentials import Credentials
from lab.kubelet import logs, nodes
from lab.kubelet.pod import Pod
from lab.kubelet.world import WATCHED, World, stamp
from lab.manifests import resource

_LEASES = "kube-node-lease"


@contextmanager
def _unless_gone() -> Iterator[None]:
    """The object, or its namespace, may have been deleted or replaced a moment ago."""
    try:
        yield
    except ApiError as error:
        if error.status not in (403, 404, 409) and "metadata.uid" not in str(error):
            raise


class Kubelet:
    def __init__(self, api: Api, credentials: Credentials, head_start: float, beat: float) -> None:
        self.world = World(api)
        self._api, self._head_start, self._beat = api, head_start, beat
        self._tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self._tls.load_cert_chain(credentials.certificate, credentials.key)
        # The nodes whose kubelet is running.
        self._servers: dict[str, ThreadingHTTPServer] = {}
        self._addresses = itertools.count(2)
        self._lock = threading.RLock()
        self._wake = threading.Event()
        self._closed = threading.Event()

    def start(self) -> None:
        for name in nodes.NODES:
            self.register(name)
        for plural in WATCHED:
            threading.Thread(target=self._watch, args=(plural,), daemon=True).start()
        threading.Thread(target=self._loop, daemon=True).start()
        threading.Thread(target=self._renew_leases, daemon=True).start()

    def close(self) -> None:
        self._closed.set()
        self._wake.set()
        for name in list(self._servers):
            self.stop(name)

    def register(self, node: str) -> None:
        """Starts a node's kubelet, and creates the Node or makes it healthy again."""
        if node not in self._servers:
            self._servers[node] = logs.serve(self._tls, self._read_logs)
        item = nodes.node(node, self._servers[node].server_port, self.world.now())
        try:
            self._api.create(item)
        except ApiError:
            self._api.patch("nodes", f"{node}/status", "", {"status": item["status"]})
        with _unless_gone():
            self._api.create(resource("coordination.k8s.io/v1", "Lease", node, spec=_lease(node)), _LEASES)
        self._wake.set()

    def stop(self, node: str) -> None:
        """The node falls silent, and the real node controller notices."""
        with self._lock:
            server = self._servers.pop(node)
        server.shutdown()
        server.server_close()

    def sync(self) -> float:
        with self._lock:
            items = {item["metadata"]["uid"]: item for item in self.world.objects["pods"].values()}
            for uid in self.world.pods.keys() - items.keys():
                self.world.end_tasks(self.world.pods.pop(uid))
            own = {uid: item for uid, item in items.items() if item["spec"].get("nodeName") in self._servers}
            for uid, item in own.items():
                self._take_in(uid, item)
            pause = self.world.run_due()
            for uid in own:
                with _unless_gone():
                    self._publish(self.world.pods[uid])
            return pause

    def _take_in(self, uid: str, item: Object) -> None:
        if uid not in self.world.pods:
            number = next(self._addresses)
            pod = Pod(self.world, item, f"10.244.{number // 250}.{number % 250 + 2}", self._head_start)
            self.world.pods[uid] = pod
            self.world.spawn(pod, pod.life())
        self.world.pods[uid].item = item
        if "deletionTimestamp" in item["metadata"]:
            self.world.pods[uid].stop()

    def _publish(self, pod: Pod) -> None:
        # Events go first, so that whoever waits for a status finds them there.
        with _unless_gone():
            self._publish_events(pod)
        status = pod.status()
        if status != pod.sent_status:
            change = {"metadata": {"uid": pod.uid}, "status": status}
            self._api.patch("pods", f"{pod.name}/status", pod.namespace, change)
            pod.sent_status = status
        if pod.item["metadata"].get("deletionGracePeriodSeconds"):
            self._api.delete(
                "pods", pod.name, pod.namespace, gracePeriodSeconds=0, preconditions={"uid": pod.uid}
            )

    def _publish_events(self, pod: Pod) -> None:
        for (kind, reason, message, field_path), event in pod.events.items():
            if event.count == event.sent_count:
                continue
            repeat = {"count": event.count, "lastTimestamp": stamp(event.last)}
            known, event.sent_count = event.sent_count, event.count
            if known:
                with suppress(ApiError):
                    self._api.patch("events", event.name, pod.namespace, repeat)
                    continue
            about = {
                "apiVersion": "v1",
                "kind": "Pod",
                "name": pod.name,
                "namespace": pod.namespace,
                "uid": pod.uid,
            }
            body = {
                "involvedObject": about | {"fieldPath": field_path},
                "type": kind,
                "reason": reason,
                "message": message,
                "firstTimestamp": stamp(event.first),
                "source": {"component": "kubelet", "host": pod.node},
                "reportingComponent": "kubelet",
                "reportingInstance": pod.node,
            }
            self._api.create(resource("v1", "Event", event.name, **body, **repeat), pod.namespace)

    def _read_logs(self, url: str) -> logs.Reply:
        with self._lock:
            return logs.read(self.world, url)

    @contextmanager
    def _until_closed(self) -> Iterator[None]:
        try:
            yield
        except (ApiError, ValueError, *UNREACHABLE):
            if not self._closed.is_set():
                raise

    def _watch(self, plural: str) -> None:
        with self._until_closed():
            while not self._closed.is_set():
                # The server ends a watch that falls behind, and the next one starts with every object.
                with self._lock:
                    for key in self.world.objects[plural].keys() - set(map(_key, self._api.items(plural))):
                        del self.world.objects[plural][key]
                for change, item in self._api.watch(plural):
                    self._note(plural, change, item)

    def _note(self, plural: str, change: str, item: Object) -> None:
        with self._lock:
            if change == "DELETED":
                self.world.objects[plural].pop(_key(item), None)
            elif change != "ERROR":
                self.world.objects[plural][_key(item)] = item
                if plural in ("secrets", "configmaps"):
                    self.world.wake_retries(item["metadata"]["namespace"])
        self._wake.set()

    def _loop(self) -> None:
        with self._until_closed():
            while not self._closed.is_set():
                self._wake.clear()
                self._wake.wait(self.sync())

    def _renew_leases(self) -> None:
        with self._until_closed():
            while not self._closed.wait(self._beat):
                for node in list(self._servers):
                    with _unless_gone():
                        self._api.patch("leases", node, _LEASES, {"spec": _lease(node)})


def _key(item: Object) -> tuple[str, str]:
    return item["metadata"]["namespace"], item["metadata"]["name"]


def _lease(node: str) -> Object:
    now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
    return {"holderIdentity": node, "leaseDurationSeconds": 40, "renewTime": now}
