"""One pack at work in one run, with an identity, a source, a clock and a call limit of its own."""

import threading
import time
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

from sreagent.analysis.registry import Check, run_check
from sreagent.analysis.view import View
from sreagent.contracts.errors import UsageError
from sreagent.contracts.finding import CheckResult
from sreagent.contracts.pack import Measurement, Release
from sreagent.contracts.reading import Completeness, Gap, Reading, missing
from sreagent.contracts.text import one_line
from sreagent.gateway.grant import Grant, PackIdentity
from sreagent.gateway.reads import Gateway, Meter
from sreagent.harness.fork import run_forks
from sreagent.harness.investigation import Investigation
from sreagent.harness.namespace_access import live_source
from sreagent.packs.pack import Pack
from sreagent.packs.queries import LONGEST_WINDOW
from sreagent.packs.query_check import QueryCheck
from sreagent.packs.releases import namespaces_of
from sreagent.policy.registry import Caller

CALLS_AT_ONCE = 3
# Of the incident's time, the most that one pack can use up.
_TIME_SHARE = 0.1
_OUT_OF_TIME = "the pack used up its time"
# How a gap's reason starts when the pack may be to blame.
_FAILURES = (
    *(Completeness.TIMEOUT, Completeness.FAILED, "it failed"),
    *(f"{Completeness.DENIED}: {why}" for why in ("the limit", "the query", "the deadline")),
)


class PackRunner:
    def __init__(self, run: Investigation, release: Release, pack: Pack) -> None:
        self.release = release
        self.pack = pack
        self.measured: dict[str, Measurement] = {}
        # What went wrong in this run that is the pack's own doing, or may be.
        self.failures: list[Gap] = []
        self._run = run
        self._meter = Meter(pack.manifest.limits.calls)
        self._places = threading.Semaphore(CALLS_AT_ONCE)
        self._start = threading.Lock()
        self._seconds_left = min(pack.manifest.limits.seconds, run.budget.limits.seconds * _TIME_SHARE)
        self._working = 0
        self._deadline = 0.0
        self._view: View | None = None

    @property
    def hints(self) -> list[tuple[str, str, tuple[str, ...]]]:
        own = namespaces_of(self.release, self._run.incident.target.namespaces, self._run.catalog)
        return [
            (namespace, caller, callees)
            for topology in self.pack.topology
            for namespace in own
            for caller, callees in topology.get(namespace, {}).items()
        ]

    def check(self, name: str) -> Check | None:
        """None if the pack has no such query, or it cannot be read."""
        try:
            query = self.pack.query(name)
        except (KeyError, UsageError):
            return None
        return QueryCheck(
            name, query, self._run.incident.target.namespaces, self.measured.__setitem__
        ).as_check()

    def run_check(self, name: str) -> CheckResult:
        view, seconds = self._begin()
        try:
            outcome = run_forks({name: partial(self._measure, name, view)}, seconds)[name]
        finally:
            self._end()
        if isinstance(outcome, Gap):
            outcome = CheckResult(name, (), (outcome,), conclusive=False)
        if outcome.gaps and not self._seconds_left:
            outcome = replace(outcome, gaps=(Gap(name, f"{Completeness.TIMEOUT}: {_OUT_OF_TIME}"),))
        self.failures += [gap for gap in outcome.gaps if gap.why.startswith(_FAILURES)]
        return replace(outcome, gaps=tuple(_named(gap, name) for gap in outcome.gaps))

    def _measure(self, name: str, view: View) -> CheckResult:
        check = self.check(name)
        if check is None:
            raise LookupError("its query cannot be read")
        wanted = self.pack.query(name).namespace
        namespaces = tuple(one for one in self._namespaces if wanted in ("", one))
        target = replace(view.target, namespaces=namespaces, related_namespaces=())
        result = run_check(check, replace(view, target=target))
        return replace(result, conclusive=result.conclusive and bool(namespaces))

    def _begin(self) -> tuple[View, float]:
        """Its clock runs only while one of its checks does."""
        with self._start:
            if not self._working:
                self._deadline = time.monotonic() + self._seconds_left
            self._working += 1
            if self._view is None:
                shared = self._run.view
                read = partial(self._read, self._gateway())
                self._view = View(
                    shared.page,
                    shared.target,
                    {**self.pack.thresholds, **shared.thresholds},
                    shared.causes,
                    read,
                )
            return self._view, self._deadline - time.monotonic()

    def _end(self) -> None:
        with self._start:
            self._working -= 1
            self._seconds_left = max(0.0, self._deadline - time.monotonic())

    def _read(self, gateway: Gateway, action: str, parameters: Mapping[str, Any]) -> Reading[Any]:
        grant = replace(self._grant, deadline=min(self._grant.deadline, self._deadline))
        with self._places:
            if not grant.seconds_left:
                return missing(Completeness.TIMEOUT, _OUT_OF_TIME)
            return gateway.read(action, parameters, grant)

    def _gateway(self) -> Gateway:
        run, window = self._run, self._run.gateway.window
        source = run.gateway.source
        if source.name == "live":
            context = run.incident.target.context
            login = (
                run.catalog.identity(self._namespaces[0], context) if run.catalog and self._namespaces else ""
            )
            source = live_source(run.workspace, run.incident, login)
        window = replace(window, start=max(window.start, window.end - LONGEST_WINDOW))
        return Gateway(run.gateway.authority, source, window, run.locker, self._meter, secrets=run.secrets)

    @cached_property
    def _grant(self) -> Grant:
        name = f"pack:{self.release.name}@{self.release.version}"
        identity = PackIdentity(name, frozenset(self.pack.manifest.actions), self._withdrawn)
        return replace(
            self._run.grant.child(Caller.CHECK, namespaces=frozenset(self._namespaces)), pack=identity
        )

    @cached_property
    def _namespaces(self) -> tuple[str, ...]:
        target = self._run.incident.target
        return namespaces_of(self.release, target.own_and_related, self._run.catalog)

    def _withdrawn(self) -> str:
        why = self._run.workspace.releases.why_withdrawn(self.release.digest)
        return why and f"pack {self.release} may call nothing, as {why}"


def _named(gap: Gap, check: str) -> Gap:
    """A person knows a pack's query by its name, and not by its text."""
    return replace(gap, what=f"check {check}", why=one_line(gap.why, 300))
