"""One run on one incident: what a host works with. All that it learns goes straight to the store."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from sreagent.analysis.kube.inventory import name_of
from sreagent.analysis.ranking import judge
from sreagent.analysis.registry import Check, all_checks, run_check
from sreagent.analysis.view import View
from sreagent.contracts.clock import utc_now
from sreagent.contracts.conclusion import Judgement
from sreagent.contracts.evidence import Evidence, EvidenceKind
from sreagent.contracts.finding import CheckResult, Finding, Stance
from sreagent.contracts.incident import Event, Incident, IncidentState
from sreagent.contracts.reading import Gap, Reading
from sreagent.contracts.session import Phase
from sreagent.contracts.source import Source
from sreagent.contracts.target import Subject
from sreagent.gateway.grant import Grant
from sreagent.gateway.reads import Gateway, Meter
from sreagent.gateway.remask import remask
from sreagent.gateway.scrub import scrub
from sreagent.harness.budget import Budget
from sreagent.harness.citations import citation_faults
from sreagent.harness.disclosure import Disclosure
from sreagent.harness.fork import run_forks, summarize_check
from sreagent.harness.namespace_access import NamespaceAccess
from sreagent.harness.plugins import KnownCalls, Plugin, plugin_classes
from sreagent.harness.spec import (
    Hypothesis,
    HypothesisState,
    Plan,
    hypothesis_tree,
    render_plan,
    skipped_checks,
)
from sreagent.library.loader import Addition
from sreagent.paths import write_private
from sreagent.policy.catalog import load_catalog
from sreagent.policy.phases import is_open
from sreagent.policy.redaction import with_strings
from sreagent.policy.registry import Caller
from sreagent.store.config_versions import place_of
from sreagent.workspace import Workspace

T = TypeVar("T")
Listener = Callable[[Event], None]


class Investigation:
    def __init__(self, workspace: Workspace, incident: Incident, source: Source, listener: Listener) -> None:
        self.workspace = workspace
        self.incident = incident
        self.locker = workspace.locker(incident.id)
        limits = workspace.config.limits
        self.budget = Budget(limits, Meter(limits.calls))
        self.grant = Grant(Caller.CHECK, deadline=self.budget.deadline)
        authority = workspace.authority(incident.id, incident.environment)
        self.secrets = workspace.secrets(incident.id)
        # How many secrets were known when the store was last masked again. A run that was killed never did.
        killed = incident.state is IncidentState.INVESTIGATING and incident.skills
        self._remasked_at = -1 if killed else 0
        self.gateway = Gateway(
            authority, source, incident.target.window, self.locker, self.budget.meter, secrets=self.secrets
        )
        self.catalog = load_catalog(workspace.home)
        self.fence: NamespaceAccess | None = None
        self._disclosures: dict[tuple[str, ...], Disclosure] = {}
        self.connect()
        self.results: dict[str, CheckResult] = {}
        self.evidence: dict[str, Evidence] = {}
        self._load_results()
        self.judgement: Judgement | None = None
        # Gaps that belong to no check, such as a model's fork that failed.
        self.gaps: list[Gap] = []
        self._listener = listener
        self._has_shown_a_finding = False
        self._plan_file = workspace.incidents.folder(incident.id) / "plan.md"
        written = self._plan_file.read_text("utf-8-sig", "replace") if self._plan_file.exists() else ""
        self._skipped = skipped_checks(written)
        # Why no conclusion of the model counts any more, such as that it may have read a withdrawn pack.
        self.model_dismissed = ""
        self.use_additions([])
        self.plugins: list[Plugin] = [plugin(self) for plugin in plugin_classes()]

    def connect(self) -> None:
        """A fresh view, with the catalog's fence round the incident's namespaces."""
        if self.catalog:
            self.fence = NamespaceAccess(self.workspace, self.incident, self.catalog)
            self.grant = replace(self.grant, fence=self.fence)
            self.gateway = replace(self.gateway, owner_source=self.fence.owner_source)
        library = self.workspace.library
        self.view = View(
            self.incident.page.as_meant,
            self.incident.target,
            library.thresholds,
            library.causes,
            self._read,
            config_versions=partial(self.workspace.config_versions.of, self._place),
            log_patterns=library.log_patterns,
            is_recorded=self.gateway.source.name == "snapshot",
        )

    def use_additions(self, additions: Iterable[Addition]) -> None:
        """Narrow the library to these, and to what the incident may see."""
        # The grant is looked up late, since `connect` replaces it.
        library = self.workspace.library.narrowed(
            additions, self.incident.environment, lambda namespace: self.grant.covers(namespace)
        )
        self.workspace = replace(self.workspace, library=library)

    def retire(self, checks: list[str]) -> None:
        """Their findings stay in the store, but nothing weighs or cites them any more."""
        ids = [found.id for found in self.findings if found.origin in checks]
        with self.workspace.db.transaction():
            self.locker.forget_checks(checks)
            self.update(retired=(*self.incident.retired, *ids))
        self.results = {name: result for name, result in self.results.items() if name not in checks}
        self.evidence = {one: found for one, found in self.evidence.items() if one not in ids}
        self.judgement = None

    def check(self, name: str) -> Check | None:
        added = (plugin.check(name) for plugin in self.plugins)
        return next(filter(None, added), all_checks().get(name))

    @property
    def known_calls(self) -> list[KnownCalls]:
        return [calls for plugin in self.plugins for calls in plugin.calls()]

    @property
    def disclosure(self) -> Disclosure:
        """Whatever a model is told of the evidence goes through this."""
        if not self.gateway.authority.restricted:
            return Disclosure()
        # New evidence may come from a namespace that a grant has just opened.
        if (known := tuple(self.evidence)) not in self._disclosures:
            self._disclosures[known] = Disclosure.of(self.workspace, self.incident, self.grant.run_id)
        return self._disclosures[known]

    @property
    def findings(self) -> list[Evidence]:
        return [found for found in self.evidence.values() if found.finding]

    @property
    def plan(self) -> Plan:
        known = self.workspace.library.skills
        skills = [known[name] for name in self.incident.skills if name in known]
        tree = hypothesis_tree(skills, self.results, self.findings, self._skipped)
        return Plan(self.incident, tree, self.judgement)

    def _load_results(self) -> None:
        self.results = self.locker.checks()
        stored = self.locker.all(EvidenceKind.DERIVED)
        self.evidence = {found.id: found for found in stored if found.id not in self.incident.retired}

    def remask(self) -> None:
        """A secret that a read has just given away may stand, unrecognised, in what was read before."""
        count, workspace = self.secrets.count, self.workspace
        if count == self._remasked_at or not self.secrets:
            return
        self._remasked_at = count
        self.judgement = self.masked(self.judgement)
        if remask(workspace.db, workspace.audit, self.incident.id, self.secrets):
            self._load_results()
            self.update()
            self.view = replace(self.view, page=self.incident.page.as_meant)

    def masked(self, value: T) -> T:
        """For what was made from readings, which may be older than the latest known secret."""
        return with_strings(value, self.secrets.mask_with_cuts) if self.secrets else value

    def save_plan(self) -> None:
        write_private(self._plan_file, render_plan(self.plan, self.evidence))

    def update(self, **changes: Any) -> None:
        self.incident = self.workspace.incidents.update(self.incident.id, lambda old: replace(old, **changes))
        self.view = replace(self.view, target=self.incident.target)

    def tell(self, kind: str, text: str) -> None:
        event = Event(utc_now(), kind, scrub(text, self.secrets))
        self.workspace.incidents.add_event(self.incident.id, event)
        self._listener(event)

    def can_run(self, check: str) -> bool:
        """An unknown check counts as runnable, so that it ends as a gap instead of staying open."""
        known = self.check(check)
        return known is None or is_open(known.phase, self.incident.phase)

    def testable(self) -> list[Hypothesis]:
        return [item for item in self.plan.with_standing(HypothesisState.OPEN) if self.can_run(item.check)]

    def run_checks(self, names: Iterable[str]) -> None:
        """Fork each named check that has no result yet. Results are stored in the order asked for."""
        fresh = [name for name in names if name not in self.results]
        tasks = {name: partial(self._run_check, name) for name in fresh}
        seconds = min(self.budget.limits.fork_seconds, self.grant.seconds_left)
        outcomes = run_forks(tasks, seconds, self._show_first_finding, in_turn=self.view.is_recorded)
        self.remask()
        for name, outcome in outcomes.items():
            if isinstance(outcome, Gap):
                self.tell("fork", f"check {outcome}")
                outcome = CheckResult(name, (), (replace(outcome, what=f"check {name}"),), conclusive=False)
            # What a check saw while the run was being cut off settles nothing; `resume` repeats it.
            if not (outcome.gaps and self._cut_off()):
                self._store(outcome)

    def keep(self, result: CheckResult) -> None:
        """Store a result that was reached outside this run."""
        self._store(scrub(result))

    def summary_of(self, check: str) -> str:
        """For a model."""
        result, told = self.results[check], self.disclosure
        findings = [told.evidence(found) for found in self.findings if found.origin == check]
        return summarize_check(replace(result, gaps=tuple(told.gaps(result.gaps))), findings)

    def note(
        self, origin: str, summary: str, subjects: Iterable[Subject], based_on: Iterable[str]
    ) -> Evidence:
        """Store what a query or a model's fork made of some readings, so that it can be cited."""
        summary = self.masked(scrub(summary, self.secrets))
        stored = self.locker.add(self._derived(origin, summary, tuple(subjects), tuple(based_on)))
        self.evidence[stored.id] = stored
        return stored

    def weigh(self) -> Judgement:
        """What the checks' findings add up to, with confidence computed from them."""
        return judge(self.view.branch(), self.findings)

    def open_phase_b(self, why: str) -> None:
        if self.incident.phase is Phase.INVESTIGATE:
            self.update(phase=Phase.DECIDE)
            self.workspace.audit.append("phase.opened", incident=self.incident.id, phase=Phase.DECIDE)
            self.tell("phase", f"Phase B: {why}")

    def submit(self, judgement: Judgement) -> list[str]:
        """Take a host's conclusion, or return why it is sent back."""
        faults = citation_faults(judgement, self.evidence.get)
        if not faults:
            self.judgement = self.masked(scrub(judgement))
        return faults

    def stop_reason(self) -> str:
        if revoked := self.workspace.revocations.covering(self.incident.id):
            return f"{revoked.by} revoked this run"
        if self.workspace.incidents.get(self.incident.id).state is IncidentState.CLOSED:
            return "the incident was closed"
        if self.incident.state is IncidentState.INVESTIGATING:
            for plugin in self.plugins:
                plugin.before_step()
        return self.model_dismissed or self.budget.ended()

    @property
    def _place(self) -> str:
        return place_of(self.incident.target.context, snapshot=bool(self.incident.snapshot))

    def _read(self, action: str, parameters: dict[str, Any]) -> Reading[Any]:
        reading = self.gateway.read(action, parameters, self.grant)
        if action == "k8s.list" and parameters["kind"] == "configmaps" and parameters["namespace"]:
            maps = {name_of(item): item.get("data") or {} for item in reading.value or []}
            # With --at, a live cluster still shows its objects as they are now.
            at = self.view.now if self.incident.snapshot else utc_now()
            self.workspace.config_versions.record(self._place, parameters["namespace"], maps, at)
        if action != "topology.get" or not self.known_calls:
            return reading
        topology = {namespace: dict(calls) for namespace, calls in (reading.value or {}).items()}
        for namespace, caller, callees in self.known_calls:
            calls = topology.setdefault(namespace, {})
            calls[caller] = [*calls.get(caller, ()), *callees]
        return replace(reading, value=topology)

    def _show_first_finding(self, result: CheckResult) -> None:
        """While slower checks still read. It is no verdict, and no part of the incident's history."""
        focus = self.incident.target.focus
        for finding in result.findings:
            is_problem = finding.stance in (Stance.FOR, Stance.SYMPTOM)
            if is_problem and not self._has_shown_a_finding and (not focus or finding.subject in focus):
                self._has_shown_a_finding = True
                self._listener(Event(utc_now(), "finding", scrub(finding.summary, self.secrets)))

    def _cut_off(self) -> bool:
        meter = self.budget.meter
        revoked = self.workspace.revocations.covering(self.incident.id)
        return bool(revoked) or self.budget.out_of_time or meter.calls >= meter.call_limit

    def _run_check(self, name: str) -> CheckResult:
        for plugin in self.plugins:
            if result := plugin.run_check(name):
                return result
        if name not in all_checks():
            raise LookupError("a skill names it, but there is no such check")
        return run_check(all_checks()[name], self.view)

    def _store(self, result: CheckResult) -> None:
        result = self.masked(result)
        findings = [self.of_finding(result, finding) for finding in result.findings]
        stored = self.locker.add_check(result, findings)
        self.results[result.check] = result
        self.evidence.update({found.id: found for found in stored})
        summary = summarize_check(result, stored)
        self.budget.count_summary(summary)
        self.tell("check", summary.partition("\n")[0])

    def of_finding(self, result: CheckResult, finding: Finding) -> Evidence:
        pod = finding.facts.get("pod", "")
        evidence = self._derived(result.check, finding.summary, (finding.subject,), result.based_on, pod)
        return replace(evidence, finding=finding)

    def _derived(
        self,
        origin: str,
        summary: str,
        subjects: tuple[Subject, ...],
        based_on: tuple[str, ...],
        pod: str = "",
    ) -> Evidence:
        names = [(subject.namespace, name) for subject in subjects for name in (subject.name, pod) if name]
        return Evidence(
            EvidenceKind.DERIVED,
            origin=origin,
            summary=summary,
            phase=self.incident.phase,
            observed_at=self.view.now,
            collected_at=utc_now(),
            run_id=self.grant.run_id,
            subjects=subjects,
            based_on=based_on,
            objects=self.gateway.seen.named(names, based_on),
        )
