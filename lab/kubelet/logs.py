"""The kubelet's log endpoint, which the API server calls for `kubectl logs`."""

import ssl
import threading
from collections.abc import Callable
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from lab.kubelet.world import World

Reply = tuple[int, str]

_WAITING = {"ErrImagePull": "image can't be pulled", "ImagePullBackOff": "trying and failing to pull image"}


def read(world: World, url: str) -> Reply:
    parts = urlsplit(url)
    if not parts.path.startswith("/containerLogs/"):
        return 404, "this kubelet runs no containers and serves only logs"
    namespace, pod_name, name = parts.path.split("/")[2:]
    options = dict(parse_qsl(parts.query))
    pods = [pod for pod in world.pods.values() if (pod.namespace, pod.name) == (namespace, pod_name)]
    container = next((each for pod in pods for each in pod.containers if each.name == name), None)
    if container is None:
        return 404, f'pod "{pod_name}" does not exist'
    which = f'container "{name}" in pod "{pod_name}"'
    previous = options.get("previous") == "true"
    process = container.previous if previous else container.process
    if process:
        return 200, _render(list(process.log), options, world.now())
    if previous:
        return 400, f"previous terminated {which} not found"
    reason = container.state["waiting"]["reason"]
    return 400, f"{which} is waiting to start: {_WAITING.get(reason, reason)}"


def _render(log: list[tuple[float, str]], options: dict[str, str], now: float) -> str:
    since = now - float(options.get("sinceSeconds", now))
    if "sinceTime" in options:
        since = datetime.fromisoformat(options["sinceTime"]).timestamp()
    tail = int(options.get("tailLines", len(log)))
    prefix = "%Y-%m-%dT%H:%M:%S.%f000Z " if options.get("timestamps") == "true" else ""
    kept = [(at, line) for at, line in log[max(len(log) - tail, 0) :] if at >= since]
    text = "".join(f"{datetime.fromtimestamp(at, UTC).strftime(prefix)}{line}\n" for at, line in kept)
    return text[: int(options.get("limitBytes", len(text)))]


def serve(tls: ssl.SSLContext, answer: Callable[[str], Reply]) -> ThreadingHTTPServer:
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            status, text = answer(self.path)
            body = text.encode()
            self.send_response(status)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        do_POST = do_GET

        def log_message(self, format: str, *args: object) -> None:
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 128

    server = Server(("127.0.0.1", 0), Handler)
    server.socket = tls.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
    threading.Thread(target=server.serve_forever, args=(0.2,), daemon=True).start()
    return server
