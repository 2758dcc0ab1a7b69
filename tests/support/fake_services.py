"""Loopback stand-ins for what cannot run in a test. Loki and Slack follow their API documents."""

import json
import re
import threading
from collections import defaultdict
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: Message
    body: bytes


@dataclass
class Reply:
    # Text, an iterator of bytes, or anything else to be sent as JSON.
    body: object = ""
    status: int = 200
    headers: dict = field(default_factory=dict)


class LoopbackServer(ThreadingHTTPServer):
    # With the default of 5, one of several parallel clients waits a second or is reset.
    request_queue_size = 128


@contextmanager
def serving(answer, tls=None):
    """Serves `answer(request) -> Reply`. The server has `url` and the `requests` that it got."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            address = urlsplit(self.path)
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            request = Request(self.command, address.path, dict(parse_qsl(address.query)), self.headers, body)
            server.requests.append(request)
            with suppress(OSError):
                self.send(answer(request))

        do_POST = do_GET

        def send(self, reply):
            self.send_response(reply.status)
            for header in reply.headers.items():
                self.send_header(*header)
            self.end_headers()
            body = json.dumps(reply.body) if isinstance(reply.body, dict | list) else reply.body
            for chunk in [body.encode()] if isinstance(body, str) else body:
                self.wfile.write(chunk)

        def log_message(self, *_):
            pass

    with LoopbackServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.requests, server.url = [], f"http{'s' if tls else ''}://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


_STRING = r'"(?:[^"\\]|\\.)*"'
_MATCHER = rf"\s*(\w+)\s*(=~|=)\s*({_STRING})\s*"


@dataclass
class FakeLoki:
    """labels, and query_range for stream selectors with `=` and `=~`, and `|=` filters."""

    # Nanoseconds, labels and line.
    entries: list
    tenant: str = ""
    max_entries: int = 5000

    def __call__(self, request):
        if request.path == "/loki/api/v1/labels":
            return Reply(
                {
                    "status": "success",
                    "data": sorted({name for _, labels, _ in self.entries for name in labels}),
                }
            )
        if request.path != "/loki/api/v1/query_range":
            return Reply("404 page not found", 404)
        tenant = request.headers.get("X-Scope-OrgID", "")
        if self.tenant and not tenant:
            return Reply("no org id\n", 401)
        query, limit = request.query["query"], int(request.query.get("limit", 100))
        if limit > self.max_entries:
            excess = f"limit > max_entries_limit ({limit} > {self.max_entries})"
            return Reply(f"max entries limit per query exceeded, {excess}", 400)
        if not re.fullmatch(rf"\{{{_MATCHER}(,{_MATCHER})*\}}(\s*\|=\s*{_STRING})*", query):
            return Reply("parse error at line 1, col 1: syntax error", 400)
        start, end = int(request.query["start"]), int(request.query["end"])
        found = [
            entry for entry in self.entries if start <= entry[0] < end and self._matches(query, *entry[1:])
        ]
        found.sort(key=lambda entry: entry[0], reverse=request.query.get("direction") != "forward")
        streams = defaultdict(list)
        for moment, labels, line in found[:limit] if tenant == self.tenant else []:
            streams[json.dumps(labels)].append([str(moment), line])
        result = [{"stream": json.loads(labels), "values": values} for labels, values in streams.items()]
        return Reply({"status": "success", "data": {"resultType": "streams", "result": result, "stats": {}}})

    def _matches(self, query, labels, line):
        return all(
            re.fullmatch(
                json.loads(value) if operator == "=~" else re.escape(json.loads(value)), labels.get(name, "")
            )
            for name, operator, value in re.findall(_MATCHER, query)
        ) and all(json.loads(text) in line for text in re.findall(rf"\|=\s*({_STRING})", query))


@dataclass
class FakeSlack:
    """One channel with one thread, whose first message is its root."""

    messages: list
    token: str = "xoxb-test-token"
    channel: str = "C0ALERTS"
    # Slack gives apps from outside its marketplace no more than this.
    page_size: int = 15
    may_post: bool = True
    posted: list = field(default_factory=list)

    @property
    def permalink(self):
        return f"https://example.slack.com/archives/{self.channel}/p{self.messages[0]['ts'].replace('.', '')}"

    def __call__(self, request):
        arguments = request.query | (json.loads(request.body) if request.body else {})
        if "Authorization" not in request.headers:
            return self._error("not_authed")
        if request.headers["Authorization"] != f"Bearer {self.token}":
            return self._error("invalid_auth")
        if request.path == "/auth.test":
            return Reply({"ok": True, "user": "sreagent", "team": "Example"})
        if arguments.get("channel") != self.channel:
            return self._error("channel_not_found")
        if request.path == "/conversations.replies":
            return self._replies(arguments)
        if request.path != "/chat.postMessage":
            return self._error("unknown_method")
        if not self.may_post:
            return self._error("missing_scope", needed="chat:write", provided="channels:history")
        self.posted.append(arguments)
        return Reply({"ok": True, "channel": self.channel, "ts": "1900000000.000100"})

    def _replies(self, arguments):
        if arguments["ts"] != self.messages[0]["ts"]:
            return self._error("thread_not_found")
        start = int(arguments.get("cursor", 1))
        end = start + min(int(arguments.get("limit", 1000)), self.page_size)
        more = end < len(self.messages)
        # Every page repeats the root.
        page = {"ok": True, "messages": [self.messages[0], *self.messages[start:end]], "has_more": more}
        return Reply(page | ({"response_metadata": {"next_cursor": str(end)}} if more else {}))

    def _error(self, error, **more):
        return Reply({"ok": False, "error": error, **more})
