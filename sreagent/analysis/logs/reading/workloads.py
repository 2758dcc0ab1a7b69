"""What each workload of a namespace says in its logs.

The logs are read once for all the checks, from a bounded number of pods: what the alert names, the failing
ones, and then along the calls, including those that the logs themselves reveal.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import field
from datetime import datetime
from functools import cached_property, partial
from itertools import takewhile

from sreagent.analysis.findings import listing
from sreagent.analysis.kube.inventory import Workload, inventory, name_of
from sreagent.analysis.kube.pods import changed_at, condition
from sreagent.analysis.logs.errors.course import course_of
from sreagent.analysis.logs.reading.hosts import callees_in
from sreagent.analysis.logs.reading.lines import Level
from sreagent.analysis.logs.reading.runs import (
    Log,
    gone_logs,
    is_failing,
    logs_of,
    lost_pods,
    patterns_for,
    pods_with_logs,
)
from sreagent.analysis.logs.reading.scan import LogMessage, Scan
from sreagent.analysis.network.addresses import Destination
from sreagent.analysis.network.configured_calls import (
    Call,
    configured_calls,
    distances,
    graph_of,
    reversed_graph,
)
from sreagent.analysis.network.databases import databases
from sreagent.analysis.view import MissingData, View, minutes, onset
from sreagent.contracts.log_pattern import ErrorKind
from sreagent.contracts.reading import OFF_THE_PATH, Gap, KubeObject
from sreagent.contracts.record import record
from sreagent.contracts.target import Scope, Subject

# When not all pods can be read, this many are read before the next are chosen.
PODS_PER_ROUND = 20
WORKLOADS_FROM_LOKI = 3
# Of one log, only so many messages are searched for the services that they name.
MESSAGES_FOR_CALLS = 60
_FAR = 1000


@record
class LogMatch:
    """An error, or a line with a known meaning, that was logged since the cut."""

    log: Log
    message: LogMessage
    # Its first entry since the cut.
    start: int
    # The pod is failing, or it was said again lately. A hiccup at start-up is neither.
    ongoing: bool

    @property
    def failing(self) -> bool:
        return self.log.failing

    @property
    def line(self) -> str:
        return self.message.text

    @property
    def first(self) -> datetime:
        return self.message.scan.time(self.start)

    @cached_property
    def count(self) -> int:
        return self.message.count_from(self.start)

    @property
    def proof(self) -> str:
        return f"{name_of(self.log.pod)}: {self.message.excerpt}"


@record
class NamespaceLogs:
    cut: datetime
    # Both by workload name; the hits are newest first.
    scans: dict[str, list[tuple[Log, Scan]]] = field(default_factory=dict)
    hits: dict[str, list[LogMatch]] = field(default_factory=dict)
    calls: list[Call] = field(default_factory=list)

    def of(self, workload: Workload, *kinds: ErrorKind) -> list[LogMatch]:
        """Only the ongoing ones."""
        return [hit for hit in self.hits.get(workload.name, ()) if hit.ongoing and hit.message.kind in kinds]

    def about(self, *kinds: ErrorKind) -> Iterator[tuple[Workload, list[LogMatch]]]:
        for hits in self.hits.values():
            if found := self.of(hits[0].log.workload, *kinds):
                yield hits[0].log.workload, found


def namespace_logs(view: View, namespace: str) -> NamespaceLogs:
    """Raises MissingData if there are logs to read and none could be."""
    return view.derived(_gather, namespace)


def optional_logs(view: View, namespace: str) -> NamespaceLogs:
    """For a check that logs only corroborate."""
    try:
        return namespace_logs(view, namespace)
    except MissingData:
        return NamespaceLogs(view.now)


def began(hits: Iterable[LogMatch]) -> datetime:
    return min(hit.first for hit in hits)


def persistent(view: View, hits: list[LogMatch]) -> bool:
    """Still being said, as against a burst that has passed."""
    repeats = sum(hit.count for hit in hits)
    just_now = any(view.now - hit.message.last <= minutes(view, "log_current_minutes") for hit in hits)
    if any(hit.failing for hit in hits):
        return True
    courses = (course_of(hit.message, view.now, minutes(view, "log_ongoing_minutes")) for hit in hits)
    repeated = just_now and repeats >= view.thresholds["log_repeats"]
    return repeated and not all(course.ended for course in courses)


def _gather(view: View, namespace: str) -> NamespaceLogs:
    cut = max(onset(view) - minutes(view, "log_lookback_minutes"), view.target.window.start)
    cut = max(cut, view.target.recovered_at or cut)
    reader = _Reader(view, namespace, cut)
    reader.read_pods()
    reader.read_gone_pods()
    reader.note_gaps()
    hits = {name: _hits(view, found, cut) for name, found in reader.scans.items()}
    return NamespaceLogs(
        cut, dict(reader.scans), {name: found for name, found in hits.items() if found}, list(reader.calls)
    )


class _Reader:
    def __init__(self, view: View, namespace: str, cut: datetime) -> None:
        self._view, self._namespace, self._cut = view, namespace, cut
        self._workloads = inventory(view, namespace).workloads
        self._focus = view.target.focus_of(Scope.WORKLOAD)
        self._servers = {database.workload.name for database in databases(view, namespace)}
        self._pods = {workload.name: pods_with_logs(view, workload) for workload in self._workloads}
        # The failing ones come first.
        failing = (takewhile(partial(is_failing, view), pods) for pods in self._pods.values())
        self._failing = {name_of(pod) for pods in failing for pod in pods}
        scope = view.target.own_and_related
        # The namespaces before it are read first, since their logs may lead into this one.
        earlier = scope[: scope.index(namespace)] if namespace in view.target.related_namespaces else ()
        aside = view.branch()
        self._known_calls = configured_calls(aside)
        self._known_calls += [call for name in earlier for call in optional_logs(aside, name).calls]
        self._read: set[str] = set()
        self._unread: list[tuple[Log, str]] = []
        self.scans: dict[str, list[tuple[Log, Scan]]] = defaultdict(list)
        self.calls: dict[Call, None] = {}

    def read_pods(self) -> None:
        limits = self._view.thresholds
        while (room := int(limits["log_pods_per_namespace"]) - len(self._read)) and (
            waiting := self._waiting()
        ):
            batch = waiting if len(waiting) <= room else waiting[: min(room, PODS_PER_ROUND)]
            logs = [
                (log, not log.failing and place >= limits["log_pods_read_whole"])
                for place, (workload, pod) in enumerate(batch, len(self._read))
                for log in logs_of(self._view, workload, pod, self._cut)
            ]
            self._read.update(name_of(pod) for _, pod in batch)
            for (log, _), (text, aside) in zip(logs, self._view.each(self._fetch, logs), strict=True):
                self._view.trail.evidence.update(aside.trail.evidence)
                if text is None:
                    self._unread.append((log, next((gap.why for gap in aside.trail.gaps), "not read")))
                else:
                    # What is left is a log that was cut short.
                    self._view.trail.gaps.update(aside.trail.gaps)
                    self._keep(log, Scan(text, log.run, patterns_for(self._view, log.workload)))

    def read_gone_pods(self) -> None:
        near = self._distances()[0]
        lost = [
            workload
            for workload in self._workloads
            if (workload.subject in near or not self._focus) and lost_pods(self._view, workload, self._cut)
        ]
        lost.sort(key=lambda workload: near.get(workload.subject, _FAR))
        for workload in lost[:WORKLOADS_FROM_LOKI]:
            for log, scan in gone_logs(self._view, workload):
                self._keep(log, scan)

    def note_gaps(self) -> None:
        gaps, namespace = self._view.trail.gaps, self._namespace
        left_out = {name for name, pods in self._pods.items() if pods and name_of(pods[0]) not in self._read}
        if left_out:
            why = f"only {len(self._read)} pods are read, the failing and those nearest to the alert first"
            on_path = {subject.name for subject in self._distances()[0] if subject.namespace == namespace}
            if self._focus and not left_out & on_path:
                why = f"{OFF_THE_PATH}: {why}"
            gaps[Gap(f"logs of {listing(sorted(left_out))} in {namespace}", why)] = None
        unread = [(log, why) for log, why in self._unread if log.workload.name not in self.scans]
        if unread:
            log, why = min(unread, key=lambda each: each[0].workload.name)
            what = f"logs of {listing(sorted(log.workload.name for log, _ in unread))} in {namespace}"
            gaps[Gap(what, why, f"kubectl logs -n {namespace} {name_of(log.pod)} --all-containers")] = None
        if unread and not self.scans:
            raise MissingData

    def _distances(self) -> tuple[dict[Subject, int], dict[Subject, int]]:
        """From what the alert names to its callees, and to its callers."""
        graph = graph_of(self._view.branch(), [*self._known_calls, *self.calls] if self._focus else [])
        return distances(graph, self._focus), distances(reversed_graph(graph), self._focus)

    def _waiting(self) -> list[tuple[Workload, KubeObject]]:
        """The pods still to read, in order. Every workload's first pod comes before any other's second."""
        limits, (callees, callers) = self._view.thresholds, self._distances()
        named = {callee.service for _, callee in self.calls}
        ranked = []
        for workload in self._workloads:
            subject, server = workload.subject, workload.name in self._servers
            on_path = subject in callees or not self._focus
            limit = limits["log_pods_on_path" if on_path or server else "log_pods_per_workload"]
            for place, pod in enumerate(self._pods[workload.name][: int(limit)]):
                if name_of(pod) not in self._read:
                    order = (
                        subject not in self._focus,
                        place,
                        min(callees.get(subject, _FAR), 2 if name_of(pod) in self._failing else _FAR),
                        workload.name not in named,
                        callers.get(subject, _FAR),
                        not server,
                    )
                    ranked.append((order, workload, pod))
        return [(workload, pod) for _, workload, pod in sorted(ranked, key=lambda entry: entry[0])]

    def _fetch(self, wanted: tuple[Log, bool]) -> tuple[str | None, View]:
        (log, recent), aside = wanted, self._view.branch()
        where = (self._namespace, name_of(log.pod), log.container)
        return aside.logs(*where, previous=log.previous, recent=recent), aside

    def _keep(self, log: Log, scan: Scan) -> None:
        workload = log.workload
        self.scans[workload.name].append((log, scan))
        if workload.name in self._servers:
            return
        caller = Destination(workload.name, self._namespace)
        for message in sorted(scan.messages, key=lambda message: -message.level)[:MESSAGES_FOR_CALLS]:
            if message.level > Level.INFO or "://" in message.statements[0]:
                callees = callees_in(self._view, workload, message.text).inside
                self.calls |= dict.fromkeys((caller, callee) for callee in callees)


def _hits(view: View, scans: list[tuple[Log, Scan]], cut: datetime) -> list[LogMatch]:
    hits = [
        LogMatch(log, message, message.first_since(cut), log.failing or _goes_on(view, log, message))
        for log, scan in scans
        for message in scan.messages
        if (message.level >= Level.ERROR or message.kind) and message.last >= cut
    ]
    return sorted(hits, key=lambda hit: hit.message.last, reverse=True)


def _goes_on(view: View, log: Log, message: LogMessage) -> bool:
    """An error from before the pod turned ready is over. A database's refusal stands if it is the
    last that the pod has heard: a client with no traffic learns nothing new.
    """
    lately = view.now - minutes(view, "log_ongoing_minutes")
    if message.engine and message.kind is not ErrorKind.UNREACHABLE:
        lately = min(lately, message.scan.ends - minutes(view, "log_current_minutes"))
    return not log.previous and message.last >= max(lately, changed_at(condition(log.pod, "Ready")) or lately)


def scans_of(view: View, workload: Workload) -> list[tuple[Log, Scan]]:
    return optional_logs(view, workload.namespace).scans.get(workload.name, [])
