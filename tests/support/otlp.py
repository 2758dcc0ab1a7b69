"""Spans as OpenTelemetry writes them in JSON, and a stand-in for Tempo that serves them."""

import json
import re
from base64 import b64encode
from zlib import crc32

from tests.support.fake_services import Reply


def attributes(pairs):
    forms = {bool: "boolValue", int: "intValue", str: "stringValue"}
    return [
        {"key": key, "value": {forms[type(value)]: str(value) if type(value) is int else value}}
        for key, value in pairs.items()
    ]


def span(trace, number, start, seconds=0.125, *, parent=0, name="GET /cart", tags=None, **rest):
    return {
        "traceId": f"{trace:032x}",
        "spanId": f"{number:016x}",
        "parentSpanId": f"{parent:016x}" if parent else "",
        "name": name,
        "startTimeUnixNano": str(round(start * 10**6) * 1000),
        "endTimeUnixNano": str(round((start + seconds) * 10**6) * 1000),
        "attributes": attributes(tags or {}),
        **rest,
    }


def sent_by(service, *spans, namespace="shop", resource=None):
    about = {"service.name": service} | ({"k8s.namespace.name": namespace} if namespace else {})
    return {
        "resource": {"attributes": attributes(about | (resource or {}))},
        "scopeSpans": [{"scope": {"name": "test"}, "spans": list(spans)}],
    }


def plain(pairs):
    return {pair["key"]: str(*pair["value"].values()) for pair in pairs}


def as_zipkin(group):
    """As OpenTelemetry's Zipkin exporter translates them."""
    resource = plain(group["resource"]["attributes"])
    for one in group["scopeSpans"][0]["spans"]:
        start, end = int(one["startTimeUnixNano"]) // 1000, int(one["endTimeUnixNano"]) // 1000
        status = {"error": one["status"]["message"], "otel.status_code": "ERROR"} if "status" in one else {}
        yield {
            "traceId": one["traceId"],
            "id": one["spanId"],
            **({"parentId": one["parentSpanId"]} if one["parentSpanId"] else {}),
            "name": one["name"],
            "kind": {2: "SERVER", 3: "CLIENT"}[one["kind"]],
            "timestamp": start,
            "duration": end - start,
            "localEndpoint": {"serviceName": resource["service.name"]},
            "tags": resource | plain(one["attributes"]) | status,
        }


class FakeTempo:
    """Tempo's search and trace lookup, after its API documents and its request parser."""

    def __init__(self, *groups):
        self.spans = [(group, one) for group in groups for one in group["scopeSpans"][0]["spans"]]

    def __call__(self, request):
        if "end" in request.query and int(request.query["end"]) <= int(request.query["start"]):
            return Reply("http parameter start must be before end", 400)
        if request.path == "/api/search/tag/service.name/values":
            return Reply({"tagValues": sorted({_service(group) for group, _ in self.spans})})
        if request.path == "/api/search":
            return self._search(request.query)
        wanted = request.path.removeprefix("/api/traces/").zfill(32)
        batches = [
            {"resource": group["resource"], "scopeSpans": [{"spans": [_as_protobuf_json(one)]}]}
            for group, one in self.spans
            if one["traceId"] == wanted
        ]
        return Reply({"batches": batches}) if batches else Reply("", 404)

    def _search(self, query):
        form = r'\{ resource.service.name = (".*")( && status = error)?(?: && duration > (\d+)us)? \}'
        if not (asked := re.fullmatch(form, query["q"])):
            return Reply("invalid TraceQL query: parse error", 400)
        found = set()
        for group, one in self.spans:
            start, end = int(one["startTimeUnixNano"]), int(one["endTimeUnixNano"])
            if (
                _service(group) == json.loads(asked[1])
                and int(query["start"]) <= start / 10**9 <= int(query["end"])
                and (not asked[2] or "status" in one)
                and end - start > 1000 * int(asked[3] or 0)
            ):
                found.add(one["traceId"].lstrip("0"))
        # It stops at the first that it finds, which are not the newest. An empty list is left out.
        first = sorted(found, key=lambda name: crc32(name.encode()))[: int(query["limit"])]
        return Reply({"metrics": {}} | ({"traces": [{"traceID": name} for name in first]} if first else {}))


def _service(group):
    return plain(group["resource"]["attributes"])["service.name"]


def _as_protobuf_json(one):
    """Ids are in base64, enums go by name, and what is empty is left out."""
    ids = {key: b64encode(bytes.fromhex(one[key])).decode() for key in ("traceId", "spanId", "parentSpanId")}
    status = {"status": one["status"] | {"code": "STATUS_CODE_ERROR"}} if "status" in one else {"status": {}}
    whole = one | ids | status | {"kind": {2: "SPAN_KIND_SERVER", 3: "SPAN_KIND_CLIENT"}[one["kind"]]}
    return {key: value for key, value in whole.items() if value not in ("", [])}
