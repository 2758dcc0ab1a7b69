"""What a probe meets on a port, in the kubelet's words."""

from lab.api import Object

# The first bytes that a gRPC server sends, as Go's HTTP/1 client quotes them.
_SETTINGS_FRAME = r"\x00\x00\x06\x04\x00\x00\x00\x00\x00\x00\x05\x00\x00@\x00"


def port_number(port: int | str, containers: list[Object]) -> int:
    """A port given by name is looked up among the declared ones; 0 if there is none."""
    declared = {each.get("name"): each["containerPort"] for c in containers for each in c.get("ports", [])}
    return port if isinstance(port, int) else declared.get(port, 0)


def failure(
    probe: Object, container: Object, ip: str, listening: dict[int, str], paths: tuple[str, ...]
) -> str:
    """Empty if the probe passes. A command is taken to pass."""
    handler = probe.get("httpGet") or probe.get("tcpSocket") or probe.get("grpc")
    if handler is None:
        return ""
    port = port_number(handler["port"], [container])
    address, served = f"{ip}:{port}", listening.get(port)
    if "grpc" in probe:
        timeout = f'timeout: failed to connect service "{address}" within {probe["timeoutSeconds"]}s'
        return "" if served == "grpc" else f"{timeout}: context deadline exceeded"
    refused = "" if served else f"dial tcp {address}: connect: connection refused"
    if "tcpSocket" in probe:
        return refused
    get = f'Get "{handler["scheme"].lower()}://{address}{handler["path"]}"'
    if problem := refused or _http_mismatch(handler["scheme"], served):
        return f"{get}: {problem}"
    return "" if handler["path"] in paths else "HTTP probe failed with statuscode: 404"


def _http_mismatch(scheme: str, served: str | None) -> str:
    if scheme == "HTTPS":
        plain = "http: server gave HTTP response to HTTPS client"
        return plain if served == "http" else "tls: first record does not look like a TLS handshake"
    if served == "grpc":
        return f'net/http: HTTP/1.x transport connection broken: malformed HTTP response "{_SETTINGS_FRAME}"'
    return "" if served == "http" else "EOF"
