"""Turns a query template into a check: measure, compare with the threshold, name the cause."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import takewhile

from sreagent.analysis.kube.inventory import dig, name_of, pod_controller
from sreagent.analysis.logs.reading.templates import weight_of
from sreagent.analysis.logs.reading.times import time_of
from sreagent.analysis.registry import Check
from sreagent.analysis.view import MissingData, View, need
from sreagent.contracts.clock import parse_duration
from sreagent.contracts.finding import Finding, Stance, Strength
from sreagent.contracts.pack import Measurement
from sreagent.contracts.reading import Completeness, Gap, KubeObject, Series
from sreagent.contracts.session import Phase
from sreagent.contracts.target import Subject
from sreagent.contracts.text import one_line
from sreagent.packs.queries import QueryTemplate, fill
from sreagent.policy.phases import call_phase

_MOST_ALERTS = 5
_MOST_PODS = 5
_PROOF_LINES = 3
# How far from either end of `over` a series may start or stop, and still count as there throughout.
_SAMPLING_SECONDS = 90
_LINE_CHARACTERS = 2000


@dataclass(frozen=True)
class _Seen:
    value: float
    proof: tuple[str, ...]
    since: datetime | None


@dataclass(frozen=True)
class QueryCheck:
    name: str
    query: QueryTemplate
    # The namespaces that the alert is about. Its labels say nothing of a dependency.
    paged: tuple[str, ...]
    on_measured: Callable[[str, Measurement], None]

    def as_check(self) -> Check:
        asked = {"expression": self.query.promql}
        return Check(self.name, self._run, True, call_phase(self.query.actions[0], Phase.INVESTIGATE, asked))

    def _run(self, view: View, namespace: str) -> Iterator[Finding]:
        query, threshold = self.query, self.query.threshold(view.thresholds)
        for values in self._value_sets(view, namespace):
            subject = Subject.workload(namespace, fill(query.workload, values))
            seen = (
                self._metric(view, values, threshold) if query.promql else self._logs(view, values, subject)
            )
            self.on_measured(self.name, Measurement(seen.value, threshold))
            past = self._is_past(seen.value, threshold)
            # What was only partly read may show too much, but never too little.
            if view.trail.gaps and not (past and (query.above or query.promql)):
                raise MissingData
            if past:
                yield self._finding(subject, seen, threshold)

    def _value_sets(self, view: View, namespace: str) -> list[dict[str, str]]:
        labels = [alert.labels for alert in view.page.alerts] if namespace in self.paged else []
        found, lack = {}, ""
        for one in labels or [{}]:
            try:
                values = self.query.values(namespace, one)
                found[tuple(values.values())] = values
            except ValueError as error:
                lack = str(error)
        if not found:
            raise self._unseen(view, lack)
        return list(found.values())[:_MOST_ALERTS]

    def _metric(self, view: View, values: Mapping[str, str], threshold: float) -> _Seen:
        """The value that the worst series has kept to throughout, so that one spike is no cause."""
        expression, start = self.query.expression(values), self._start(view).timestamp()
        mildest, worst = (min, max) if self.query.above else (max, min)
        held = [
            (mildest(recent), series)
            for series in need(view.query(expression))
            if (recent := [value for at, value in series.points if at >= start])
        ]
        if not held:
            raise self._unseen(view, f"the query has no sample in the last {self.query.over}")
        end = view.now.timestamp()
        shown = [pair for pair in held if self._is_past(pair[0], threshold) and _spans(pair[1], start, end)]
        value, series = worst(shown or held, key=lambda pair: pair[0])
        if self._is_past(value, threshold) and not shown:
            raise self._unseen(
                view, f"it is past its threshold, but was seen for less than {self.query.over}"
            )
        labels = ", ".join(f"{name}={text}" for name, text in series.labels.items())
        proof = (one_line(expression, 300), one_line(f"{{{labels}}} {series.points[-1][1]:g}", 300))
        return _Seen(value, proof, self._onset(series, threshold))

    def _onset(self, series: Series, threshold: float) -> datetime | None:
        past = list(takewhile(lambda point: self._is_past(point[1], threshold), reversed(series.points)))
        return datetime.fromtimestamp(past[-1][0], UTC) if 0 < len(past) < len(series.points) else None

    def _logs(self, view: View, values: Mapping[str, str], subject: Subject) -> _Seen:
        if self.query.logql:
            texts, pieces = [one.text for one in need(view.search_logs(self.query.expression(values)))], []
        else:
            texts, pieces = self._pod_logs(view, subject), self.query.pieces(values)
        start = self._start(view)
        lines = [line for text in texts for line in _lines_since(start, text) if _holds(line, pieces)]
        return _Seen(
            sum(map(weight_of, lines)), tuple(one_line(line, 300) for line in lines[-_PROOF_LINES:]), None
        )

    def _pod_logs(self, view: View, subject: Subject) -> list[str]:
        listed = need(view.objects("pods", subject.namespace))
        pods = [pod for pod in listed if pod_controller(pod)[1] == subject.name][:_MOST_PODS]
        if not pods:
            raise self._unseen(view, f"{subject} has no pod")
        texts = (
            view.logs(subject.namespace, name_of(pod), container, previous=previous)
            for pod in pods
            for container, previous in _runs_of(pod)
        )
        # While a container waits to restart, its log and its previous log are the same.
        return list(dict.fromkeys(filter(None, texts)))

    def _finding(self, subject: Subject, seen: _Seen, threshold: float) -> Finding:
        query = self.query
        side, bound = ("above", "at least") if query.above else ("below", "at most")
        amount = f"has been {bound} {seen.value:g} for" if query.promql else f"is {seen.value:g} in the last"
        what = one_line(query.measures, 200).rstrip(".")
        summary = f"{subject.name}: {what} {amount} {query.over}, {side} {threshold:g} (check {self.name})."
        strength = Strength.DIRECT if query.promql else Strength.CORROBORATING
        return Finding(subject, Stance.FOR, summary, query.cause, strength, seen.proof, seen.since)

    def _is_past(self, value: float, threshold: float) -> bool:
        return value > threshold if self.query.above else value < threshold

    def _start(self, view: View) -> datetime:
        return view.now - parse_duration(self.query.over)

    def _unseen(self, view: View, why: str) -> MissingData:
        view.trail.gaps[Gap(f"check {self.name}", f"{Completeness.NOT_RECORDED}: {why}")] = None
        return MissingData()


def _spans(series: Series, start: float, end: float) -> bool:
    slack = max(_SAMPLING_SECONDS, (end - start) / 10)
    return series.points[0][0] <= start + slack and series.points[-1][0] >= end - slack


def _runs_of(pod: KubeObject) -> Iterator[tuple[str, bool]]:
    statuses = {one["name"]: one for one in dig(pod, "status", "containerStatuses", default=[])}
    for container in dig(pod, "spec", "containers", default=[]):
        yield container["name"], False
        if dig(statuses, container["name"], "restartCount"):
            yield container["name"], True


def _lines_since(start: datetime, text: str) -> Iterator[str]:
    """A line with no time of its own has that of the line before."""
    recent = True
    for line in text.splitlines():
        moment, zoned = time_of(line) or (start, False)
        if zoned:
            recent = moment >= start
        if recent:
            yield line[:_LINE_CHARACTERS]


def _holds(line: str, pieces: Sequence[str]) -> bool:
    """No regular expression: a pack's could keep the interpreter busy past any deadline."""
    rest = line.casefold()
    for piece in pieces:
        _, found, rest = rest.partition(piece)
        if not found:
            return False
    return True
