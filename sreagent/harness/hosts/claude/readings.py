"""An agent's reads: the data stays in the store, and a summary of it becomes evidence that can be cited."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import msgspec

from sreagent.analysis.kube.inventory import dig
from sreagent.analysis.logs.reading.summary import describe_logs
from sreagent.analysis.metrics.alert_rules import parse_rule
from sreagent.analysis.metrics.series import describe_series, label_text, moment, number, shape_of
from sreagent.contracts.errors import Refused
from sreagent.contracts.evidence import Evidence
from sreagent.contracts.reading import Completeness, Gap, Reading, Series
from sreagent.contracts.target import Subject
from sreagent.contracts.text import one_line
from sreagent.contracts.tokens import count_tokens
from sreagent.gateway.grant import Grant
from sreagent.gateway.restricted import LOG_READS, without_restricted_logs
from sreagent.harness.excerpts import matching, page, readable, value_lines, with_short_stamp
from sreagent.harness.fork import SUMMARY_TOKENS
from sreagent.harness.hosts.claude.objects import describe_objects, in_columns, selected
from sreagent.harness.hosts.claude.spans import describe_spans
from sreagent.harness.hosts.claude.subjects import subjects_named
from sreagent.harness.investigation import Investigation
from sreagent.policy.external_actions import read_external_actions
from sreagent.policy.redaction import redact_text
from sreagent.policy.registry import load_registry
from sreagent.sources.dumps import plural_of

# Left for the evidence id in front of a summary.
ID_TOKENS = 10
_LINE_CHARACTERS = 300
_TOKENS_PER_LINE = 50
_SAMPLES, _SAMPLED_SERIES = 20, 12
_GOES_ON = re.compile(r"\[goes on at line (\d+) of \d+\]$")
# The agent can put these right, so they are no gap.
_OWN_MISTAKE = re.compile("bad parameters|is locked in phase|is not an action")
_OPTIONAL = ("container", "name", "path", "since", "until")


@dataclass(frozen=True)
class Digest:
    text: str
    subjects: list[Subject]
    based_on: list[str]


def respelled(action: str, parameters: dict[str, Any]) -> dict[str, Any]:
    """`Deployment` and `deployment/web` mean one thing, so they need not cost a turn."""
    parameters = {name: value for name, value in parameters.items() if value != "" or name not in _OPTIONAL}
    kind, workload = parameters.get("kind"), parameters.get("workload")
    if action.startswith("k8s.") and isinstance(kind, str) and kind.endswith((".apps", ".batch")):
        parameters["kind"] = kind = kind.partition(".")[0]
    if action.startswith("k8s.") and isinstance(kind, str) and re.fullmatch("[A-Z][A-Za-z]+", kind):
        return parameters | {"kind": kind.lower() if re.search("[^s]s$", kind) else plural_of(kind)}
    if action == "logs.read" and isinstance(workload, str):
        return parameters | {"workload": workload.rpartition("/")[2]}
    return parameters


def fetch(run: Investigation, action: str, parameters: Mapping[str, Any], grant: Grant) -> Reading[Any]:
    """Raises Refused when nothing came back. That is no evidence of anything, and a gap in the report."""
    reading = run.gateway.read(action, parameters, grant)
    if action == "metrics.query" and reading.completeness is Completeness.NOT_REPLAYABLE:
        # A recording has an alert's measure as the parser spells it.
        rule = parse_rule(parameters["expression"])
        if rule and not (rule.comparison or rule.conditional):
            reading = run.gateway.read(action, {**parameters, "expression": rule.measured}, grant)
    if reading.value is not None:
        return reading
    if not parameters.get("kind", "s").partition(".")[0].endswith("s"):
        raise Refused(f"{_lack(reading)}; write the kind as a plural")
    refused = refusal(run, action, parameters, _lack(reading))
    if action == "metrics.query" and run.incident.snapshot:
        raise Refused(f"{refused}; a recording has the alert's own query and the signals of metrics_signal")
    raise refused


def refusal(run: Investigation, action: str, parameters: Mapping[str, Any], why: str) -> Refused:
    if _OWN_MISTAKE.search(why):
        return Refused(why.removeprefix(f"{Completeness.DENIED}: "))
    run.gaps.append(Gap(redact_text(_asked(action, parameters), run.secrets), why))
    return Refused(why)


def paged(action: str, parameters: Mapping[str, Any], notes: list[str], lines: list[str], room: int) -> str:
    """One line that says what was asked, then as much of the answer as fits."""
    heading = one_line("; ".join(filter(None, [_asked(action, parameters), *notes])), 400)
    body = page(lines, int(parameters.get("line", 1)), room - ID_TOKENS - count_tokens(heading))
    return f"{heading}\n{body}".rstrip()


def read(run: Investigation, action: str, parameters: Mapping[str, Any], grant: Grant, room: int) -> Digest:
    reading = fetch(run, action, parameters, grant)
    count, lines = _described(run, action, parameters, reading.value, room)
    notes = [count, "" if reading.completeness is Completeness.COMPLETE else _lack(reading)]
    text = paged(action, parameters, notes, lines, room)
    subjects = subjects_named(run.view, parameters, reading.value, text.partition("\n")[2])
    return Digest(text, subjects, [reading.evidence_id])


def reopen(run: Investigation, parameters: Mapping[str, Any], room: int) -> str:
    source = _stored(run, parameters["evidence"])
    if not (source.finding or "line" in parameters) and count_tokens(source.summary) <= room - ID_TOKENS:
        return f"{source.id} {source.summary}"
    # Its line numbers are those of the read, and not of this excerpt.
    lines = _GOES_ON.sub(r"[for more, repeat that read with line=\1]", source.summary).splitlines()
    if finding := source.finding:
        lines += finding.proof
        if drawn := finding.spark:
            span = f"{drawn.start:%H:%M:%S} to {drawn.end:%H:%M:%S}"
            lines.append(f"{drawn.label}, {span}: {' '.join(map(number, drawn.values))}")
    return f"{source.id} {page(lines, int(parameters.get('line', 1)), room - ID_TOKENS)}"


def excerpt(run: Investigation, parameters: Mapping[str, Any], grant: Grant, room: int) -> Digest:
    source, words = _stored(run, parameters["evidence"]), parameters["words"]
    lines, count, behind = [], 0, []
    for reading, value in _readings_behind(run, source, grant):
        if found := list(dict.fromkeys(matching(_raw_lines(reading, value), words))):
            count += len(found)
            # A log ends with what matters.
            found = found[::-1] if isinstance(value, str) else found
            lines += [f"In {one_line(reading.summary, 160)}:", *(_around(line, words) for line in found)]
            behind.append((reading, value))
    if not lines:
        raise Refused(f"no line behind {source.id} holds all of those words")
    text = paged("evidence.excerpt", parameters, [f"{count} lines"], lines, room)
    body = text.partition("\n")[2]
    shown = [
        (reading, value)
        for reading, value in behind
        if any(_around(line, words)[:200] in body for line in matching(_raw_lines(reading, value), words))
    ]
    subjects = (
        one for reading, value in shown for one in subjects_named(run.view, reading.query, value, body)
    )
    return Digest(text, list(dict.fromkeys(subjects)), [reading.id for reading, _ in shown])


def _stored(run: Investigation, evidence_id: str) -> Evidence:
    if evidence_id not in run.evidence:
        raise Refused(f"there is no evidence {evidence_id}")
    return run.disclosure.evidence(run.evidence[evidence_id])


def _asked(action: str, parameters: Mapping[str, Any]) -> str:
    return one_line(" ".join([action, *(f"{name}={value}" for name, value in parameters.items())]), 160)


def _lack(reading: Reading[Any]) -> str:
    return ": ".join(filter(None, [reading.completeness, reading.reason]))


def _around(line: str, words: list[str]) -> str:
    """A long line keeps its start, which says where it is from, and the match."""
    line = with_short_stamp(line)
    at = line.casefold().find(words[0].casefold()) - _LINE_CHARACTERS // 3
    return one_line(f"{line[:60]} … {line[at:]}" if at > 60 else line, _LINE_CHARACTERS + 60)


def _readings_behind(run: Investigation, source: Evidence, grant: Grant) -> Iterator[tuple[Evidence, Any]]:
    """Those about its own objects first. What a check may read and an agent may not is left out."""
    restricted = run.gateway.authority.restricted
    readings = [found for found in map(run.locker.get, source.based_on) if found]
    readings.sort(key=lambda found: not any(subject.name in found.summary for subject in source.subjects))
    if source.finding and source.finding.spark:
        readings.sort(key=lambda found: not found.origin.startswith("metrics."))
    for reading in readings:
        payload = run.locker.payload(reading.id)
        if payload and _may_see(run, reading, grant):
            value = without_restricted_logs(reading.origin, msgspec.json.decode(payload), restricted)
            if isinstance(value, list):
                value = [item for item in value if grant.covers(_namespace(item))]
            yield reading, value


def _may_see(run: Investigation, reading: Evidence, grant: Grant) -> bool:
    """As if the agent made that read itself, now."""
    origin, namespace = reading.origin, reading.query.get("namespace", "")
    action = load_registry().get(origin) or read_external_actions(run.workspace.home).actions.get(origin)
    if action is None:
        return False
    restricted = run.gateway.authority.restricted
    # Only a pod's log is sure to be from the one namespace that its read names.
    elsewhere = origin == "k8s.logs" and namespace not in restricted
    if restricted and (origin in LOG_READS or origin not in load_registry()) and not elsewhere:
        return False
    denied = run.gateway.authority.policy.denies(action, namespace)
    revoked = run.workspace.revocations.covering(action.id)
    return grant.caller in action.callers and grant.covers(namespace) and not (denied or revoked)


def _namespace(item: Any) -> str:
    return str(dig(item, "metadata", "namespace") or dig(item, "labels", "namespace", default=""))


def _described(
    run: Investigation, action: str, parameters: Mapping[str, Any], value: Any, room: int
) -> tuple[str, list[str]]:
    if action in ("k8s.list", "k8s.history"):
        items, columns = selected(value, parameters.get("selector", "")), parameters.get("columns")
        return in_columns(items, columns) if columns else describe_objects(items)
    if action == "traces.sample":
        return describe_spans(value, parameters.get("workload", ""))
    count, text = _as_text(run, action, value, room)
    return count, text.splitlines()


def _as_text(run: Investigation, action: str, value: Any, room: int) -> tuple[str, str]:
    if action == "metrics.names":
        return f"{len(value)} found", "\n".join(value)
    if action == "metrics.labels":
        return f"{len(value)} series", _labels(value)
    if action.startswith("metrics."):
        return "", "\n".join([describe_series(value), *_samples(value)])
    if action == "k8s.logs":
        return "the log is empty" * (not value.strip()), _log(value, run.incident.page.began, room)
    if action == "logs.search":
        lines = sorted(line for stream in value for line in stream.text.splitlines())
        sources = one_line("; ".join(label_text(stream.labels) for stream in value[:3]), _LINE_CHARACTERS)
        return (
            f"{len(value)} streams",
            f"{sources}\n{_log(chr(10).join(lines), run.incident.page.began, room)}",
        )
    if action == "alerts.firing":
        rows = (f"{alert.name} {label_text(alert.labels)} since {alert.starts_at}" for alert in value)
    elif isinstance(value, list):
        rows = (", ".join(value_lines(msgspec.to_builtins(item))) for item in value[::-1])
    else:
        rows = (line for line in value_lines(value))
    lines = [one_line(row, _LINE_CHARACTERS) for row in rows]
    return f"{len(lines)} found", "\n".join(lines)


def _samples(found: list[Series], every_label: bool = False) -> Iterator[str]:
    """The latest numbers, movers first: a shape in words cannot say whether it is over."""
    found = sorted((one for one in found if len(one.points) > 1), key=lambda one: -shape_of(one).movement)
    for series in found if every_label else found[:_SAMPLED_SERIES]:
        own = {
            name: text
            for name, text in series.labels.items()
            if every_label or any(one.labels.get(name) != text for one in found)
        }
        points = series.points[-_SAMPLES:]
        span = f"{moment(points[0][0]):%H:%M:%S} to {moment(points[-1][0]):%H:%M:%S}"
        yield f"{label_text(own) or 'Samples'}, {span}: {' '.join(number(value) for _, value in points)}"


def _raw_lines(reading: Evidence, value: Any) -> list[str]:
    if reading.origin in ("metrics.query", "metrics.signal"):
        with suppress(msgspec.ValidationError):
            return list(_samples(msgspec.convert(value, list[Series]), every_label=True))
    return list(value_lines(value))


def _labels(found: list[Series]) -> str:
    lines = []
    for label in sorted({label for series in found for label in series.labels} - {"__name__"}):
        values = sorted({series.labels[label] for series in found if label in series.labels})
        lines.append(one_line(f"{label} ({len(values)}): {', '.join(values[:12])}", _LINE_CHARACTERS))
    return "\n".join(lines)


def _log(text: str, onset: datetime | None, room: int) -> str:
    """A fork has room for real lines after the templates."""
    described = describe_logs(text, onset)
    if room <= SUMMARY_TOKENS:
        return described
    latest = text.splitlines()[: -room // _TOKENS_PER_LINE : -1]
    return "\n".join(
        [
            described,
            "Latest lines, newest first:",
            *(one_line(readable(line), _LINE_CHARACTERS) for line in latest),
        ]
    )
