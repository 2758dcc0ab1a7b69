"""Kubernetes objects much as kubectl lists them, one line each, the unhealthy first."""

import json
import re
from collections.abc import Iterator
from itertools import islice

from sreagent.analysis.changes.rollouts import REVISION
from sreagent.analysis.kube.containers import containers_of
from sreagent.analysis.kube.events import message_of, occurrences
from sreagent.analysis.kube.inventory import dig, event_time, labels_of, name_of
from sreagent.analysis.kube.pods import is_ready, node_of
from sreagent.analysis.kube.selectors import holds, show_labels
from sreagent.contracts.clock import rfc3339
from sreagent.contracts.errors import Refused
from sreagent.contracts.reading import KubeObject
from sreagent.contracts.text import one_line
from sreagent.harness.excerpts import field_at, value_lines

# More than anyone will page through.
_LINES = 2000
_LINE_CHARACTERS = 240
_BAD_WHEN_TRUE = ("Pressure", "Unavailable", "Failure", "Failed", "Stalled", "Degraded", "Limited")
_BAD_WHEN_FALSE = ("Ready", "Available", "Progressing", "Accepted", "Synced", "Healthy", "Active", "Refs")


def selected(items: list[KubeObject], selector: str) -> list[KubeObject]:
    """`app=web,tier!=db,canary,!legacy`, as kubectl takes it."""
    for term in filter(None, (term.strip() for term in selector.split(","))):
        match = re.fullmatch(r"(!?)([\w./-]+) ?(?:(==?|!=) ?([\w.-]*))?", term)
        if match is None:
            raise Refused(f"{term!r} is not key=value, key!=value, key or !key")
        absent, key, sign, value = match.groups()
        operator = {"!=": "NotIn", None: "DoesNotExist" if absent else "Exists"}.get(sign, "In")
        wanted = {"key": key, "operator": operator, "values": [value]}
        items = [item for item in items if holds(wanted, labels_of(item))]
    return items


def in_columns(items: list[KubeObject], paths: list[str]) -> tuple[str, list[str]]:
    def cell(value: object) -> str:
        text = (
            value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, separators=(",", ":"))
        )
        return "<none>" if value is None else one_line(text, 1000)

    several = len({dig(item, "metadata", "namespace") for item in items}) > 1
    # A misspelled path must not read as "none of them has a limit".
    unset = [path for path in paths if items and all(field_at(item, path) is None for item in items)]
    doubt = f"; none has {', '.join(unset)}, so check that path with k8s_get" if unset else ""
    return f"{len(items)} found{doubt}", [
        f"{dig(item, 'metadata', 'namespace')}/" * several
        + " | ".join([name_of(item), *(cell(field_at(item, path)) for path in paths)])
        for item in items
    ]


def describe_objects(items: list[KubeObject]) -> tuple[str, list[str]]:
    """A count, and the lines. A single object also shows its fields."""
    rows = [_row(item) for item in sorted(items, key=_age, reverse=True)]
    rows.sort(key=lambda row: not row[0])
    lines = list(dict.fromkeys(one_line(line, _LINE_CHARACTERS) for _, line in rows[:_LINES]))
    if len(items) == 1 and "involvedObject" not in items[0]:
        lines += (one_line(line, _LINE_CHARACTERS) for line in islice(_fields(items[0]), _LINES))
    # Not every kind shows its health, so a count of none would claim too much.
    unhealthy = sum(bad for bad, _ in rows)
    return f"{len(items)} found" + (f", {unhealthy} unhealthy" if unhealthy else ""), lines


def _age(item: KubeObject) -> str:
    moment = event_time(item)
    return rfc3339(moment) if moment else ""


def _row(item: KubeObject) -> tuple[bool, str]:
    if about := item.get("involvedObject"):
        what = f"{item.get('reason')} x{occurrences([item])} {about.get('kind')}/{about.get('name')}"
        return item.get("type") == "Warning", f"{_age(item)} {what}: {message_of(item)}"
    describers = {"Pod": _pod, "Endpoints": _endpoints, "EndpointSlice": _endpoint_slice}
    unhealthy, words = describers.get(item.get("kind", ""), _other)(item)
    return unhealthy, " ".join(filter(None, [name_of(item), *words]))


def _pod(pod: KubeObject) -> tuple[bool, list[str]]:
    containers, phase = containers_of(pod), dig(pod, "status", "phase", default="")
    lasting = [one for one in containers if not one.init]
    state = next((one.waiting for one in containers if one.stuck), dig(pod, "status", "reason") or phase)
    words = [f"{sum(one.ready for one in lasting)}/{len(lasting)}", state]
    if restarted := [one for one in containers if one.restarts]:
        last = restarted[0].last_exit
        words.append(f"restarts={sum(one.restarts for one in restarted)}")
        words.append(f"last={last.get('reason')}({last.get('exitCode')})" if last else "")
    words += [f"on {node_of(pod) or 'no node'}", f"[{','.join(one.name for one in containers)}]"]
    return phase != "Succeeded" and (bool(restarted) or not is_ready(pod)), words


def _endpoints(item: KubeObject) -> tuple[bool, list[str]]:
    ready, unready = (
        sum(len(subset.get(group) or []) for subset in item.get("subsets") or [])
        for group in ("addresses", "notReadyAddresses")
    )
    return not ready or bool(unready), [f"{ready}/{ready + unready} addresses ready"]


def _endpoint_slice(item: KubeObject) -> tuple[bool, list[str]]:
    endpoints = item.get("endpoints") or []
    # An endpoint that does not say counts as ready.
    ready = [one for one in endpoints if dig(one, "conditions", "ready") is not False]
    addresses = [address for one in ready for address in one.get("addresses") or []]
    ports = ",".join(str(port.get("port")) for port in item.get("ports") or [])
    words = [f"{len(ready)}/{len(endpoints)} addresses ready", *addresses[:3], ports and f"port {ports}"]
    return not ready or len(ready) < len(endpoints), words


def _other(item: KubeObject) -> tuple[bool, list[str]]:
    wanted = dig(item, "spec", "replicas", default=dig(item, "status", "desiredNumberScheduled"))
    ready = dig(item, "status", "readyReplicas") or dig(item, "status", "numberReady", default=0)
    phase = str(dig(item, "status", "phase", default=""))
    bad = [entry for entry in dig(item, "status", "conditions", default=[]) if _is_bad(entry)]
    cordoned = bool(dig(item, "spec", "unschedulable"))
    words = [phase, "cordoned" if cordoned else "", "" if wanted is None else f"{ready}/{wanted} ready"]
    words += (f"{entry.get('type')}={entry.get('status')}({entry.get('reason', '')})" for entry in bad)
    if revision := dig(item, "metadata", "annotations", REVISION) or item.get("revision"):
        words.append(f"revision {revision} made {_age(item)}")
    containers = dig(item, "spec", "template", "spec", "containers", default=[])
    words += (str(container.get("image", "")).rpartition("/")[2] for container in containers)
    if item.get("kind") == "Service":
        words.append(dig(item, "spec", "clusterIP", default=""))
        words += (
            f"{port.get('port')}->{port.get('targetPort')}" for port in dig(item, "spec", "ports", default=[])
        )
        words.append(f"selects {show_labels(dig(item, 'spec', 'selector', default={})) or 'nothing'}")
    if item.get("kind") in ("Secret", "ConfigMap"):
        words.append(f"keys {','.join(item.get('data') or {})}")
    short = isinstance(wanted, int) and isinstance(ready, int) and ready < wanted
    return bool(bad) or short or cordoned or phase in ("Pending", "Failed", "Lost"), words


def _is_bad(condition: KubeObject) -> bool:
    kind, is_true = str(dig(condition, "type")), dig(condition, "status") == "True"
    return kind.endswith(_BAD_WHEN_TRUE if is_true else _BAD_WHEN_FALSE)


def _fields(item: KubeObject) -> Iterator[str]:
    """The containers first, without the long path that leads to them; the metadata last."""
    spec = dict(item.get("spec") or {})
    pod = dict(dig(spec.pop("template", None), "spec", default={}))
    for container in (pod or spec).pop("containers", []):
        yield from value_lines(container)
    rest = {name: value for name, value in item.items() if name not in ("kind", "spec", "metadata")}
    for part in ({"spec": spec | pod}, rest, {"metadata": item.get("metadata")}):
        yield from value_lines(part)
