"""Plain questions that the incident's objects answer with no model: how many, how big, which, where, when."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime
from functools import partial
from typing import Any

import msgspec

from sreagent.analysis.findings import count, listing
from sreagent.analysis.kube.containers import containers_of
from sreagent.analysis.kube.events import message_of
from sreagent.analysis.kube.inventory import Workload, dig, event_time, inventory, name_of
from sreagent.analysis.kube.jobs import BATCH_KINDS
from sreagent.analysis.kube.pods import claim_names, is_live, is_ready, node_of
from sreagent.analysis.kube.problems import wanted_replicas
from sreagent.analysis.logs.reading.runs import logs_of, pods_with_logs
from sreagent.analysis.network.call_graph import call_graph, callers
from sreagent.analysis.view import MissingData, View
from sreagent.contracts.clock import short_duration, short_time
from sreagent.contracts.evidence import EvidenceKind
from sreagent.contracts.reading import Completeness, Reading
from sreagent.contracts.text import one_line
from sreagent.harness.excerpts import readable
from sreagent.harness.investigation import Investigation
from sreagent.library.knowledge.words import is_filler

_MOST_LINES = 12
_LAST_LINES = 8
_WHEN = re.compile(r"(?i)\b(?:since when|when did|how long (?:has|have|did))\b|什么时候|多久")
_ASKS_FOR_A_FACT = re.compile(
    r"(?i)\b(?:how (?:many|much|big|large|often)|what|which|where|who|is|are|show|list|any)\b|多少|多大|哪"
)
_ASKS_FOR_MORE = re.compile(
    r"(?i)\b(?:why|should|could|would|mean|means|if|fix|before|earlier|was|were|safe|can|about|using|usage)\b|为什么"
)
# "Which pods run as root?" picks some by a condition, and a list of all would pass for the answer.
_PICKS = re.compile(r"(?i)\b(?:which|what|how many) (?:pod|container|workload|deployment|service)s\b(.*)")
_LACKS = re.compile(r"(?i)\b(?:no|without|lack|missing)(?: an?| any)? (cpu|memory) (limit|request)s?\b")
# Where a question names a workload: "does web have", "of web?", "is web running".
_NAMES = re.compile(
    r"\b(?:does|is|has) ([a-z][a-z0-9-]+) (?:have|run|running|use|call|restarted|ready|up)\b"
    r"|\b(?:of|for|from|calls) ([a-z][a-z0-9-]+)\W*$"
)
_NO_NAME = re.compile(
    "them|each|all|everything|today|still|(?:pod|container|service|deployment|workload|app)s?"
)
_NO_CONDITION = re.compile(
    "run|runs|running|ready|up|now|exist|wants?|restart(?:s|ed)|set|namespace|it|we|my|our"
)

Answer = Callable[[View, list[Workload]], Iterator[str]]


def plain_answer(run: Investigation, question: str) -> str:
    """Empty if it is not such a question."""
    if _WHEN.search(question):
        return "\n".join(_onsets(run))
    answers = [answer for words, answer in _ANSWERS if re.search(words, question, re.IGNORECASE)]
    if not (answers and _ASKS_FOR_A_FACT.search(question)) or _ASKS_FOR_MORE.search(question):
        return ""
    recalled: list[datetime] = []
    read = partial(_read_or_recall, run, recalled)
    view = View(run.view.page, run.view.target, run.view.thresholds, run.view.causes, read)
    workloads, picks, lacks = _meant(run, view, question), _PICKS.search(question), _LACKS.search(question)
    if picks and _has_condition(view, workloads, _LACKS.sub(" ", picks[1])):
        return ""
    if workloads and (name := _unknown_name(view, question)):
        where = listing(view.target.own_and_related)
        return f"No workload {name} was seen in {where}. To look elsewhere, ask with -n and no incident."
    answer = partial(_lacking, lacks[1].lower(), lacks[2].lower()) if lacks else answers[0]
    lines = list(answer(view, workloads))
    more = [f"and {len(lines) - _MOST_LINES} more; name a workload"] if lines[_MOST_LINES:] else []
    if recalled:
        more.append(
            f"That is as of {short_time(min(recalled), view.now)}; the cluster cannot be read from here."
        )
    unseen = [f"Not seen: {gap}" for gap in view.trail.gaps][:2]
    return "\n".join([*lines[:_MOST_LINES], *more] if lines else unseen or [_none(view, workloads)])


def _none(view: View, workloads: list[Workload]) -> str:
    return f"None was found for {listing([one.name for one in workloads] or view.target.own_and_related)}."


def _unknown_name(view: View, question: str) -> str:
    """An answer about the incident's own workload would pass for one about the workload that was named."""
    workloads = _all_workloads(view)
    known = {name for one in workloads for name in (one.name, *map(name_of, one.pods))}
    if known & _words(question):
        return ""
    ordinary = (_NO_NAME.pattern, _NO_CONDITION.pattern, *(words for words, _ in _ANSWERS), "memory|cpu")
    for name in map("".join, _NAMES.findall(question.lower())):
        plain = is_filler(name) or any(re.fullmatch(words, name) for words in ordinary)
        if not (plain or name in view.target.own_and_related):
            return name
    return ""


def _has_condition(view: View, workloads: list[Workload], text: str) -> bool:
    names = {*view.target.own_and_related, *(one.name for one in workloads)}
    return any(
        not (word in names or is_filler(word) or _NO_CONDITION.fullmatch(word)) for word in _words(text)
    )


def _words(text: str) -> set[str]:
    return set(re.findall(r"[a-z0-9](?:[a-z0-9.-]*[a-z0-9])?", text.lower()))


def _read_or_recall(
    run: Investigation, recalled: list[datetime], action: str, parameters: dict[str, Any]
) -> Reading[Any]:
    """A laptop may have no login to a shared incident's cluster. Then the stored objects answer."""
    reading = run.view.read(action, parameters)
    if reading.value is not None or action != "k8s.list" or reading.completeness is Completeness.DENIED:
        return reading
    for stored in reversed(run.locker.all(EvidenceKind.READING)):
        if (stored.origin, stored.query) == (action, parameters) and (
            payload := run.locker.payload(stored.id)
        ):
            recalled.append(stored.observed_at)
            return Reading(msgspec.json.decode(payload))
    return reading


def _all_workloads(view: View) -> list[Workload]:
    workloads: list[Workload] = []
    for namespace in view.target.own_and_related:
        with suppress(MissingData):
            workloads += inventory(view, namespace).workloads
    return workloads


def _meant(run: Investigation, view: View, question: str) -> list[Workload]:
    """Those that the question names, or else those that the incident is about, or else all."""
    workloads, words = _all_workloads(view), _words(question)
    about = {*(one.subject for one in run.incident.candidates[:1]), *view.target.focus}
    named = [one for one in workloads if words.intersection([one.name, *map(name_of, one.pods)])]
    return named or [one for one in workloads if one.subject in about] or workloads


def _onsets(run: Investigation) -> Iterator[str]:
    now, conclusion = run.view.now, run.incident.conclusion
    moments = [(alert.starts_at, f"{alert.name or 'The alert'} began") for alert in run.incident.page.alerts]
    if conclusion:
        judgement = conclusion.judgement
        cited = (
            *(one for first in judgement.candidates[:1] for one in first.evidence),
            *judgement.observations,
        )
        for found in (run.evidence[one] for one in cited if one in run.evidence):
            moments.append((found.finding.since if found.finding else None, f"[{found.id}] {found.summary}"))
    for at, text in sorted({(at, text) for at, text in moments if at})[:_MOST_LINES]:
        yield f"{short_time(at, now)} ({short_duration(now - at)} ago)  {text}"


def _replicas(view: View, workloads: list[Workload]) -> Iterator[str]:
    for workload in workloads:
        live = [pod for pod in workload.pods if is_live(pod)]
        wants = (
            "has"
            if workload.kind in BATCH_KINDS
            else f"wants {count(wanted_replicas(workload), 'replica')} and has"
        )
        line = f"{workload.subject} {wants} {count(len(live), 'pod')}, {sum(map(is_ready, live))} ready."
        for scaler in view.branch().objects("horizontalpodautoscalers", workload.namespace) or []:
            spec = dig(scaler, "spec", default={})
            if dig(spec, "scaleTargetRef", "name") == workload.name:
                line += f" Its autoscaler allows {spec.get('minReplicas', 1)} to {spec.get('maxReplicas')}."
        yield line


def _volumes(view: View, workloads: list[Workload]) -> Iterator[str]:
    mounted = {(one.namespace, name) for one in workloads for pod in one.pods for name in claim_names(pod)}
    for namespace in view.target.own_and_related:
        for claim in view.objects("persistentvolumeclaims", namespace) or []:
            if mounted and (namespace, name_of(claim)) not in mounted:
                continue
            asked = dig(claim, "spec", "resources", "requests", "storage")
            size = dig(claim, "status", "capacity", "storage")
            state = f"is {size}" if size else f"is {dig(claim, 'status', 'phase', default='not bound')}"
            request = f" and asks for {asked}" if asked != size else ""
            usage = _usage(view, namespace, name_of(claim))
            yield f"The volume {namespace}/{name_of(claim)} {state}{request}{usage}."


def _usage(view: View, namespace: str, claim: str) -> str:
    for series in view.branch().signal("volume:used_ratio", namespace) or []:
        if series.points and series.labels.get("persistentvolumeclaim") == claim:
            return f", {series.points[-1][1]:.0%} used"
    return ""


def _images(_: View, workloads: list[Workload]) -> Iterator[str]:
    for workload in workloads:
        for container in workload.containers:
            yield f"{workload.subject}, container {container.get('name')}: {container.get('image')}"


def _resources(_: View, workloads: list[Workload]) -> Iterator[str]:
    for workload in workloads:
        for container in workload.containers:
            sides = []
            for side in ("requests", "limits"):
                amounts = dig(container, "resources", side, default={})
                stated = ", ".join(f"{name} {amount}" for name, amount in amounts.items())
                sides.append(f"{side} {stated}" if stated else f"no {side}")
            yield f"{workload.subject}, container {container.get('name')}: {'; '.join(sides)}"


def _lacking(resource: str, side: str, _: View, workloads: list[Workload]) -> Iterator[str]:
    containers = [(workload, container) for workload in workloads for container in workload.containers]
    lacking = [
        f"{workload.subject}, container {container.get('name')}: no {resource} {side}"
        for workload, container in containers
        if dig(container, "resources", f"{side}s", resource) is None
    ]
    yield from lacking
    if containers and not lacking:
        yield f"None: every container of {listing(one.name for one in workloads)} has a {resource} {side}."


def _restarts(_: View, workloads: list[Workload]) -> Iterator[str]:
    for pod in (pod for workload in workloads for pod in workload.pods):
        containers = containers_of(pod)
        reasons = listing(
            filter(None, (item.last_exit.get("reason") for item in containers if item.restarts))
        )
        restarts = count(sum(item.restarts for item in containers), "restart")
        yield f"{name_of(pod)}: {restarts}" + (f", the last after {reasons}" if reasons else "")


def _nodes(_: View, workloads: list[Workload]) -> Iterator[str]:
    for workload in workloads:
        places = Counter(node_of(pod) or "no node" for pod in workload.pods if is_live(pod))
        where = ", ".join(f"{count(pods, 'pod')} on {node}" for node, pods in places.items())
        yield f"{workload.subject}: {where or 'no pods'}"


def _last_lines(view: View, workloads: list[Workload]) -> Iterator[str]:
    """Of each workload's worst pod."""
    for workload in workloads:
        for pod in pods_with_logs(view, workload)[:1]:
            for log in list(logs_of(view, workload, pod, view.target.window.start))[:1]:
                text = view.logs(workload.namespace, name_of(pod), log.container, previous=log.previous)
                room = min(_LAST_LINES, max(_MOST_LINES // len(workloads) - 1, 2))
                if lines := (text or "").splitlines()[-room:]:
                    yield f"The last lines of {name_of(pod)}, container {log.container}:"
                    yield from (f"  {one_line(readable(line), 240)}" for line in lines)


def _events(view: View, workloads: list[Workload]) -> Iterator[str]:
    """Warnings first, then the newest."""
    for workload in workloads:
        names = {workload.name, *map(name_of, workload.pods)}
        events = [
            (event.get("type") == "Warning", event_time(event) or view.now, event)
            for event in view.objects("events", workload.namespace) or []
            if dig(event, "involvedObject", "name") in names
        ]
        for _, at, event in sorted(events, key=lambda one: one[:2], reverse=True)[: _LAST_LINES // 2]:
            about = f"{event.get('reason')} {dig(event, 'involvedObject', 'name')}"
            yield f"{short_time(at, view.now)}  {about}: {one_line(message_of(event), 200)}"


def _environment(_: View, workloads: list[Workload]) -> Iterator[str]:
    for workload in workloads:
        for container in workload.containers:
            names = [str(entry.get("name")) for entry in container.get("env") or []]
            for source in container.get("envFrom") or []:
                for key, kind in (("configMapRef", "ConfigMap"), ("secretRef", "Secret")):
                    names += [f"all of {kind} {dig(source, key, 'name')}"] if key in source else []
            stated = one_line(", ".join(names), 400) or "no variables"
            yield f"{workload.subject}, container {container.get('name')}: {stated}"


def _calls(view: View, workloads: list[Workload]) -> Iterator[str]:
    for workload in workloads:
        inward, outward = (
            listing(sorted(one.name for one in graph(view).get(workload.subject, ()))) or "none known"
            for graph in (callers, call_graph)
        )
        yield f"{workload.subject}. Callers: {inward}. It calls: {outward}."


# The first that fits answers.
_ANSWERS: tuple[tuple[str, Answer], ...] = (
    (
        r"^\W*(?:show|what)\b(?: (?:me|the|its|last|latest|recent|do|does|are|is|in))* (?:\S+ )?logs?"
        r"(?: say| (?:of|for|from) \S+)?\W*$",
        _last_lines,
    ),
    (r"\bevents?\b", _events),
    (r"\b(?:env|environment variables?)\b", _environment),
    (r"\b(?:who|what)\b.*\b(?:calls?|talks? to|depends? on)\b|\b(?:callers|dependencies)\b", _calls),
    (r"\b(?:volumes?|pvcs?|disks?|storage)\b|磁盘|存储", _volumes),
    (r"\brestart(?:s|ed)?\b|重启", _restarts),
    (r"\b(?:images?|versions?|tags?)\b|镜像|版本", _images),
    (r"\b(?:cpu|memory) (?:limit|request)|\b(?:limits?|resources)\b|限制", _resources),
    (r"\b(?:which|what) nodes?\b|\bwhere\b.*\brun|节点", _nodes),
    (r"\b(?:replicas?|pods|instances|autoscaler|hpa)\b|\bis \S+ (?:ready|running|up)\W*$|副本", _replicas),
)
