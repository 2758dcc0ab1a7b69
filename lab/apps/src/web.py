"""What the Python programs share. LOG_FORMAT is json, logfmt, glog, access or plain."""

import contextlib
import json
import os
import signal
import sys
import time
import traceback
import urllib.request
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

env = os.environ
STYLE = env.get("LOG_FORMAT", "plain")
signal.signal(signal.SIGTERM, lambda *_: os._exit(0))


def log(level, message, **fields):
    now = datetime.now(UTC)
    pairs = "".join(f" {k}={json.dumps(v) if ' ' in str(v) else v}" for k, v in fields.items())
    if STYLE == "json":
        line = json.dumps({"time": f"{now:%FT%TZ}", "severity": level.upper(), "message": message, **fields})
    elif STYLE == "logfmt":
        line = f"ts={now:%FT%TZ} level={level} msg={json.dumps(message)}{pairs}"
    elif STYLE == "glog":
        line = f"{level[0].upper()}{now:%m%d %T.%f} 1 main.py:{sys._getframe(1).f_lineno}] {message}{pairs}"
    else:
        line = f"{now:%F %T} [{level.upper()}] {message}{pairs}"
    sys.stdout.write(line + "\n")


def report(message, error):
    if STYLE in ("plain", "access"):
        log(
            "error", f"{message}\n{''.join(traceback.format_exception(error, limit=3, chain=False)).rstrip()}"
        )
    else:
        log("error", message, error=f"{type(error).__name__}: {error}".strip())


def call(url, timeout=5, data=None, headers=None, **options):
    request = urllib.request.Request(url, data, headers or {})
    with urllib.request.urlopen(request, timeout=timeout, **options) as answer:
        return answer.read().decode()


def connect():
    import psycopg2

    return psycopg2.connect(connect_timeout=5)


def sql(query, *values):
    with contextlib.closing(connect()) as connection, connection, connection.cursor() as cursor:
        cursor.execute(query, values)
        return cursor.fetchall() if cursor.description else cursor.rowcount


def redis():
    from redis import Redis

    return Redis.from_url(env["REDIS_URL"], decode_responses=True, socket_timeout=5)


def every(seconds, work, failure):
    while True:
        try:
            work()
        except Exception as error:
            report(failure, error)
        time.sleep(seconds)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        began = time.monotonic()
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        try:
            result = 200 if self.path == "/healthz" else self.server.view(self.path)
        except Exception as error:
            report(f"{self.command} {self.path} failed", error)
            result = 500
        status, body = (result, b"") if isinstance(result, int) else (200, json.dumps(result).encode())
        with contextlib.suppress(OSError):
            self.send_response_only(status)
            self.end_headers()
            self.wfile.write(body)
        took = round((time.monotonic() - began) * 1000)
        if self.path == "/healthz":
            return
        if STYLE == "access":
            self.log_message('"%s" %d %d %.3f', self.requestline, status, len(body), took / 1000)
        else:
            log("info", "request", method=self.command, path=self.path, status=status, duration_ms=took)

    do_POST = do_PUT = do_GET


def serve(view, tls=None):
    """`view` takes the path, and returns a status or something to send as JSON."""
    server = ThreadingHTTPServer(("", port := int(env.get("PORT", 8080))), Handler)
    server.view = view
    if tls:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
    log("info", f"listening on :{port}")
    server.serve_forever(60)
