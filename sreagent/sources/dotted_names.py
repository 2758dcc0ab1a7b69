"""OpenTelemetry's own spelling, which Prometheus 3 can keep. Queries are built with underscores first."""

import re

from sreagent.contracts.reading import Series
from sreagent.sources.selectors import STRING

_NAMES = """
    http.server.request.duration http.server.duration rpc.server.call.duration rpc.server.duration
    traces.span.metrics.calls traces.span.metrics.duration
    k8s.namespace.name k8s.deployment.name k8s.statefulset.name k8s.pod.name service.name
    http.route http.target http.response.status_code http.status_code error.type
    rpc.service rpc.method rpc.grpc.status_code rpc.response.status_code
    span.kind span.name status.code otel.status_code
"""
_DOTTED = {name.replace(".", "_"): name for name in _NAMES.split()}
# A unit and a type follow with underscores in either spelling.
_SUFFIXES = "(?:_(?:seconds|milliseconds|total|count|sum|bucket))*"
_KNOWN = re.compile(rf"(?<![\w.])(?:{'|'.join(_DOTTED)})(?={_SUFFIXES}\b)")


def dotted(text: str) -> str:
    return _KNOWN.sub(lambda name: _DOTTED[name[0]], text)


def dotted_query(query: str) -> str:
    """A name with dots must be quoted, and a metric's goes inside the braces."""

    def respelt(token: re.Match[str]) -> str:
        name = token["name"]
        if not name or dotted(name) == name:
            return dotted(token[0])
        return f'{{__name__="{dotted(name)}", ' if token["brace"] else f'"{dotted(name)}"'

    return re.sub(rf"{STRING}|(?P<name>\w+)(?P<brace>\{{)?", respelt, query)


def without_dots(series: Series) -> Series:
    labels = {
        name.replace(".", "_"): value.replace(".", "_") if name == "__name__" else value
        for name, value in series.labels.items()
    }
    return Series(labels, series.points)
