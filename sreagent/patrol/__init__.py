"""`sreagent patrol`: a triage's checks with no alert, one namespace at a time, and what has changed."""

import hashlib
import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from datetime import timedelta
from pathlib import Path

from sreagent.analysis.scope.target import PODLESS_NAMESPACES
from sreagent.app.alert_input import take_in
from sreagent.app.triage import with_cluster
from sreagent.contracts.alert import Page
from sreagent.contracts.clock import parse_duration, utc_now
from sreagent.contracts.errors import UsageError
from sreagent.contracts.incident import Event
from sreagent.contracts.patrol import PatrolReport
from sreagent.contracts.reading import Completeness, Gap
from sreagent.contracts.session import HostName
from sreagent.harness.gaps import condense
from sreagent.harness.investigation import Investigation, Listener
from sreagent.harness.runner import RunSetup, open_incident, running
from sreagent.patrol.changes import compare, leads_of
from sreagent.patrol.sweep import Sweep, summarize
from sreagent.policy.identity import system_identity
from sreagent.report.publish import investigate
from sreagent.sources.kubectl import checked_name
from sreagent.store.config_versions import place_of
from sreagent.store.database import Database
from sreagent.store.incidents import Incidents
from sreagent.store.locks import alone
from sreagent.store.packs import Releases
from sreagent.store.patrols import PatrolMemory
from sreagent.workspace import Workspace


@dataclass(frozen=True)
class PatrolRequest:
    context: str = ""
    # Empty for the whole cluster.
    namespaces: tuple[str, ...] = ()
    snapshot: Path | None = None
    since: str = ""


def patrol(
    workspace: Workspace,
    request: PatrolRequest,
    listener: Listener = lambda _: None,
    packs: Releases | None = None,
) -> PatrolReport:
    """`packs` stands in for the workspace's own, on a worker that gets them with its job."""
    page, setup = _prepared(workspace, request)
    namespaces = tuple(dict.fromkeys(checked_name(name, "namespace") for name in request.namespaces))
    place = place_of(setup.context, snapshot=bool(setup.snapshot))
    memory = PatrolMemory(workspace.db, place)
    gaps: list[Gap] = []
    sweeps: dict[str, Sweep] = {}
    with _scratch(workspace, place) as scratch:
        earlier = memory.recall(utc_now() - timedelta(days=workspace.config.retention_days))
        if whole := not namespaces:
            with _temporary_incident(scratch, page, setup, sweep=False) as run:
                namespaces, gaps = _all_namespaces(run)
        for number, name in enumerate(namespaces, start=1):
            listener(Event(utc_now(), "patrol", f"Looking at {name} ({number} of {len(namespaces)})"))
            _copy_production_packs(packs or workspace.releases, scratch.releases)
            volumes = any(old.found_in == name and "volume-space" in old.checks for old in earlier)
            try:
                with _temporary_incident(scratch, page, replace(setup, namespace=name), sweep=True) as run:
                    sweeps[name] = summarize(run, name, volumes)
            except UsageError as error:
                # One that was deleted since the listing must not cost the others their patrol.
                if not whole:
                    raise
                gaps.append(Gap(f"namespace {name}", str(error)))
        changes = compare(earlier, sweeps, absent_is_deleted=whole and not (gaps or setup.snapshot))
        judged = {problem.key for problems in vars(changes).values() for problem in problems}
        every_gap = {*gaps, *(gap for sweep in sweeps.values() for gap in sweep.gaps)}
        report = PatrolReport(
            setup.context,
            setup.snapshot.captured_at if setup.snapshot else utc_now(),
            namespaces,
            tuple(changes.new),
            tuple(changes.still),
            tuple(changes.gone),
            (*changes.unseen, *(old for old in earlier if whole and old.key not in judged)),
            tuple(condense(sorted(every_gap, key=str), names=4)),
            hindered=bool(gaps)
            or any(sweep.hindered for sweep in sweeps.values())
            or not any(sweep.saw_workloads for sweep in sweeps.values()),
            leads=leads_of(sweeps),
        )
        workspace.audit.append(
            "patrol.finished", by=system_identity(), context=setup.context, result=report.headline
        )
        memory.revise([*changes.gone, *changes.absorbed], [*changes.new, *changes.still])
    return report


def _prepared(workspace: Workspace, request: PatrolRequest) -> tuple[Page, RunSetup]:
    intake = take_in(workspace.config, None, request.snapshot)
    since = parse_duration(request.since) if request.since else None
    setup = RunSetup(request.context, HostName.RULES, snapshot=intake.snapshot, since=since)
    return intake.page, with_cluster(workspace.config, intake.page, setup)


@contextmanager
def _scratch(workspace: Workspace, place: str) -> Iterator[Workspace]:
    """Incidents go to a store that is thrown away. Policy, revocations and the audit log stay the user's."""
    folder = workspace.state / "patrols" / hashlib.sha256(place.encode()).hexdigest()[:16]
    with alone(folder.with_suffix(".lock"), f"another patrol of {place.partition(' ')[2]} is still running"):
        # A patrol that was killed leaves its store behind.
        shutil.rmtree(folder, ignore_errors=True)
        try:
            with closing(Database(folder)) as db:
                yield replace(workspace, db=db, incidents=Incidents(db))
        finally:
            shutil.rmtree(folder, ignore_errors=True)


def _copy_production_packs(packs: Releases, scratch: Releases) -> None:
    """Those in production at this moment. No person judges a patrol, so it adds to no track record."""
    for release in scratch.all():
        scratch.remove(release)
    for release in packs.in_production():
        source, copy = (side.folder(release.name, release.digest) for side in (packs, scratch))
        if source.exists() and not copy.exists():
            shutil.copytree(source, copy, symlinks=True)
        scratch.move(release, release.stage)


@contextmanager
def _temporary_incident(
    scratch: Workspace, page: Page, setup: RunSetup, sweep: bool
) -> Iterator[Investigation]:
    incident = open_incident(scratch, page, setup)
    if sweep:
        investigate(scratch, incident.id)
    with running(scratch, incident.id, lambda _: None) as run:
        yield run
    scratch.incidents.delete(incident.id)


def _all_namespaces(run: Investigation) -> tuple[tuple[str, ...], list[Gap]]:
    view = run.view.branch()
    names, gaps = view.namespaces() or [], list(view.trail.gaps)
    if any(gap.why.startswith(Completeness.FORBIDDEN) for gap in gaps):
        raise UsageError(f"you may not list the namespaces of {view.target.context}; name yours with -n")
    return tuple(name for name in sorted(names) if name not in PODLESS_NAMESPACES), gaps
