"""What names have in common, once the words that every name has are taken out."""

import re

_FILLER = frozenset(
    [
        "service",
        "services",
        "svc",
        "srv",
        "api",
        "app",
        "server",
        "backend",
        "http",
        "https",
        "grpc",
        "addr",
        "address",
        "host",
        "hostname",
        "url",
        "uri",
        "endpoint",
        "port",
        "target",
    ]
)
_FILLER_ENDING = re.compile(r"(?<=.)(?:service|svc|server|api)$")


def words(name: str) -> list[str]:
    return re.findall(r"[a-z0-9]+", name.lower())


def stem(name: str) -> str:
    """`ORDER_HISTORY_SERVICE_ADDR`, `order-history-svc` and `orderhistoryservice` have the same one."""
    joined = "".join(word for word in words(name) if word not in _FILLER)
    return _FILLER_ENDING.sub("", joined).removesuffix("s")
