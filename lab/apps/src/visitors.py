"""`visitors.py PAUSE "METHOD HOST:PORT/PATH [BYTES]" ...`: sends them in turn. A # becomes a number."""

import contextlib
import http.client
import itertools
import random
import sys
import threading
import time

AGENTS = (
    "Mozilla/5.0 (X11; Linux x86_64) Firefox/133.0",
    "okhttp/4.12.0",
    "Mozilla/5.0 (iPhone) Safari/604.1",
)


def send(method: str, url: str, size: str = "0") -> None:
    host, _, path = url.replace("#", str(random.randint(1000, 9999))).partition("/")
    connection = http.client.HTTPConnection(host, timeout=20)
    with contextlib.suppress(OSError, http.client.HTTPException), contextlib.closing(connection):
        connection.request(method, f"/{path}", b"x" * int(size), {"User-Agent": random.choice(AGENTS)})
        connection.getresponse().read()


for visit in itertools.cycle(sys.argv[2:]):
    threading.Thread(target=send, args=visit.split()).start()
    time.sleep(float(sys.argv[1]) * random.uniform(0.7, 1.3))
