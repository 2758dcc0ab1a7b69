"""Close reads for an agent, in pages: one object as YAML, a workload's log lines, the change timeline."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

import yaml

from sreagent.analysis.changes import timeline
from sreagent.analysis.kube.containers import containers_of
from sreagent.analysis.kube.inventory import name_of
from sreagent.analysis.kube.pods import is_ready
from sreagent.analysis.logs.reading.lines import Level
from sreagent.analysis.logs.reading.scan import ContainerRun, LogMessage, Scan
from sreagent.analysis.logs.reading.templates import weight_of
from sreagent.analysis.logs.reading.times import time_of
from sreagent.analysis.view import onset
from sreagent.contracts.clock import parse_duration, rfc3339
from sreagent.contracts.documents import suggestion
from sreagent.contracts.errors import Refused, UsageError
from sreagent.contracts.reading import KubeObject, Reading
from sreagent.contracts.session import Phase
from sreagent.contracts.text import one_line
from sreagent.contracts.tokens import clip_tokens
from sreagent.gateway.grant import Grant
from sreagent.harness.excerpts import field_at, matching, moment_of, readable, with_short_stamp, without_noise
from sreagent.harness.hosts.claude.quotes import is_problem
from sreagent.harness.hosts.claude.readings import Digest, fetch, paged
from sreagent.harness.hosts.claude.subjects import owner_of, owners_in, subjects_named
from sreagent.harness.investigation import Investigation

_PODS = 3
_NEW_WITHIN = timedelta(minutes=3)
_ADDRESS = re.compile(r"\b\d+\.\d+\.\d+\.\d+\b")
_ORDINARY_CHARACTERS = 110


class _Dumper(yaml.SafeDumper):
    def represent_str(self, data: str) -> yaml.ScalarNode:
        """A file inside a ConfigMap keeps its lines, which YAML allows only without tabs and end spaces."""
        if "\n" not in data:
            return super().represent_str(data)
        text = "\n".join(line.expandtabs().rstrip() for line in data.splitlines())
        return self.represent_scalar("tag:yaml.org,2002:str", f"{text}\n", style="|")


_Dumper.add_representer(str, _Dumper.represent_str)


def get_object(run: Investigation, parameters: Mapping[str, Any], grant: Grant, room: int) -> Digest:
    which = {name: parameters[name] for name in ("kind", "namespace", "name") if name in parameters}
    action = "k8s.list" if run.incident.phase is Phase.INVESTIGATE else "k8s.history"
    reading = fetch(run, action, which, grant)
    items = [item for item in reading.value or [] if name_of(item) == which["name"]]
    if len(items) != 1:
        raise Refused("name the namespace" if items else f"there is no such object among {which['kind']}")
    value = field_at(without_noise(items[0]), parameters.get("path", ""))
    if value is None:
        raise Refused("it has no such field; leave out the end of the path to see what it has")
    if not isinstance(value, str):
        value = yaml.dump(value, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=10_000)
    text = paged("k8s.get", parameters, [], value.removesuffix("...\n").splitlines(), room)
    return Digest(text, subjects_named(run.view, which, items, which["name"]), [reading.evidence_id])


def read_logs(run: Investigation, parameters: Mapping[str, Any], grant: Grant, room: int) -> Digest:
    namespace, name = parameters["namespace"], parameters["workload"]
    listed = fetch(run, "k8s.list", {"kind": "pods", "namespace": namespace}, grant).value or []
    pods = [pod for pod in listed if name in (name_of(pod), owner_of(run.view, namespace, name_of(pod)).name)]
    if not pods:
        owners = sorted({owner_of(run.view, namespace, name_of(pod)).name for pod in listed[:200]})
        others = f"; {suggestion(name, owners)}" if owners else ""
        raise Refused(f"{namespace} has no pod of a workload {name}{others}")
    logs = dict(_logs_of(run, parameters, sorted(pods, key=is_ready)[:_PODS], grant))
    if not logs:
        raise Refused("none of its containers has such a log")
    texts = [reading.value or "" for reading in logs.values()]
    # Pod names would take a fifth of the page.
    notes = [f"{_PODS} of {len(pods)} pods"] if len(pods) > _PODS else []
    if any(weight_of(line) > 1 for text in texts for line in text.splitlines()):
        notes.append("older lines are samples of each kind")
    if not any(map(str.strip, texts)):
        lines: list[str] = []
        notes.append("the log is empty")
    elif parameters.keys().isdisjoint({"words", "since", "until"}):
        lines = _kinds(run, texts)
        notes.append("the latest line of each kind")
    else:
        found, lines = _matches(run, parameters, texts)
        notes.append(f"{found} lines match, newest first")
        if not found and len(parameters.get("words", [])) > 1:
            notes.append("a line must hold every word, so write a|b for either")
    text = paged("logs.read", parameters, notes, [_with_owners(run, line) for line in lines], room)
    subject = owner_of(run.view, namespace, name_of(pods[0]))
    return Digest(text, [subject] if lines else [], [reading.evidence_id for reading in logs.values()])


def list_changes(run: Investigation, parameters: Mapping[str, Any], room: int) -> str:
    run.run_checks([timeline.CHECK])
    lines, told = [], run.disclosure
    for found in map(told.evidence, reversed(timeline.stored_changes(run.findings))):
        proof = found.finding.proof if found.finding else ()
        lines += [f"{found.id} {found.summary}", *(f"  > {line}" for line in proof)]
    gaps = told.gaps(run.results[timeline.CHECK].gaps if timeline.CHECK in run.results else ())
    lines += [f"gap: {clip_tokens(str(gap), 60)}" for gap in gaps[:3]]
    return paged(
        "changes.list",
        parameters,
        ["newest first"],
        lines or ["No change was seen on the alert's path."],
        room,
    )


def _logs_of(
    run: Investigation, parameters: Mapping[str, Any], pods: list[KubeObject], grant: Grant
) -> Iterator[tuple[str, Reading[str]]]:
    """One container with no log must not cost the others theirs."""
    refusal, any_read = None, False
    for pod in pods:
        for container in containers_of(pod):
            wanted = parameters.get("container", container.name) == container.name
            if not wanted or (parameters.get("previous") and not container.restarts):
                continue
            which = {"namespace": parameters["namespace"], "pod": name_of(pod), "container": container.name}
            try:
                reading = fetch(
                    run, "k8s.logs", which | {"previous": bool(parameters.get("previous"))}, grant
                )
            except Refused as error:
                refusal = error
                continue
            any_read = True
            yield f"{name_of(pod)}/{container.name}", reading
    if refusal and not any_read:
        raise refusal


def _with_owners(run: Investigation, line: str) -> str:
    """A server logs a client's address, which says nothing until it is matched to a pod."""
    owners = owners_in(run.view, " ".join(_ADDRESS.findall(line))) if _ADDRESS.search(line) else {}
    return line + "".join(f" [{address} is {owner.name}]" for address, owner in owners.items())


def _kinds(run: Investigation, texts: list[str]) -> list[str]:
    """The gravest first, and among those the ones that came with the alert, then the most frequent."""
    scans = (Scan(text, ContainerRun(None, run.view.now), run.view.log_patterns) for text in texts)
    messages = [one for scan in scans for one in scan.messages]

    def gravity(one: LogMessage) -> Level:
        # A database reports a lock wait or a slow query at its ordinary level.
        if one.pattern and not one.pattern.noise:
            return Level.ERROR
        return max(min(one.level, Level.ERROR), Level.WARNING if is_problem(run, one.text) else Level.INFO)

    def order(one: LogMessage) -> tuple[object, ...]:
        began = one.scan.time(one.entries[0])
        return gravity(one), began >= onset(run.view) - _NEW_WITHIN, one.total, began

    messages.sort(key=order, reverse=True)

    def clock(moment: datetime) -> str:
        return f"{moment:%H:%M:%S}" if run.view.now - moment < timedelta(hours=23) else rfc3339(moment)

    def row(one: LogMessage) -> str:
        text = one.excerpt if gravity(one) > Level.INFO else one_line(one.excerpt, _ORDINARY_CHARACTERS)
        first = f", first at {clock(one.scan.time(one.entries[0]))}" * one.scan.timed
        return (
            f"{clock(one.last)} " * one.scan.timed + text + f" [{one.total} alike{first}]" * (one.total > 1)
        )

    return list(map(row, messages))


def _matches(run: Investigation, parameters: Mapping[str, Any], texts: list[str]) -> tuple[int, list[str]]:
    """How many lines match, and those lines. With its neighbours, a match reads downwards."""
    in_time, around = _time_filter(run, parameters), parameters.get("around", 0)
    blocks, count = [], 0
    for text in texts:
        lines = text.splitlines()
        hits, times, shown_from = set(matching(lines, parameters.get("words", []))), _times(lines), len(lines)
        for at in reversed(range(len(lines))):
            if lines[at] not in hits or not in_time(times[at]):
                continue
            count += 1
            if at < shown_from:
                near = range(max(0, at - around), min(shown_from, at + around + 1))
                block = [_shown(lines[each], parameters.get("words", [])) for each in near]
                blocks.append((times[at] or run.view.now, [*block, *["--"] * bool(around)]))
                shown_from = near.start
    blocks.sort(key=lambda block: block[0], reverse=True)
    return count, [line for _, block in blocks for line in block]


def _shown(line: str, words: list[str]) -> str:
    """The short form leaves out ids, and one of those may be what was searched for."""
    short = readable(line)
    return with_short_stamp(line) if matching([line], words) and not matching([short], words) else short


def _times(lines: list[str]) -> list[datetime | None]:
    """A line with no time has that of the line before it."""
    times: list[datetime | None] = [None]
    for line in lines:
        found = time_of(line)
        times.append(found[0] if found else times[-1])
    return times[1:]


def _time_filter(run: Investigation, parameters: Mapping[str, Any]) -> Callable[[datetime | None], bool]:
    since, until = (
        _moment(run, parameters[name]) if name in parameters else None for name in ("since", "until")
    )
    return lambda at: at is None or (since or at) <= at <= (until or at)


def _moment(run: Investigation, text: str) -> datetime:
    if moment := moment_of(text, run.view.now):
        return moment
    with suppress(UsageError):
        return run.view.now - parse_duration(text.removeprefix("-").removesuffix("ago"))
    raise Refused(f"{text!r} is not a time; write 03:12:00 (UTC), 2030-01-31T03:12:00Z or 10m")
