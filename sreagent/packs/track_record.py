"""Runs the shadow releases, records how every pack did, and switches off one that keeps doing badly."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from sreagent.analysis.ranking import judge
from sreagent.contracts.clock import utc_now
from sreagent.contracts.conclusion import Judgement
from sreagent.contracts.errors import UsageError
from sreagent.contracts.evidence import Evidence
from sreagent.contracts.finding import CheckResult
from sreagent.contracts.pack import SERVING, PackRun, Release, Stage
from sreagent.contracts.reading import Completeness
from sreagent.harness.fork import run_forks
from sreagent.harness.investigation import Investigation
from sreagent.library.resolver import resolve
from sreagent.packs.releases import open_pack
from sreagent.packs.runner import PackRunner

# It is switched off once this many of its latest runs failed, or of its latest causes were overruled.
STRIKES = 3
LATEST = 5


def record_runs(run: Investigation, loaded: Mapping[str, PackRunner], broken: Mapping[str, str]) -> None:
    """For a run that reached its end. One that was cut short says nothing about a pack."""
    judgement = run.judgement or run.weigh()
    for name, digest in run.incident.packs.items():
        if name in broken:
            _record(run, digest, failure=broken[name])
        elif name in loaded and any(check in loaded[name].pack.query_files for check in run.results):
            _record_work(run, loaded[name], judgement, run.findings)
    _run_shadows(run)


def record_confirmation(run: Investigation) -> None:
    confirmation = run.incident.confirmation
    for earlier in run.workspace.releases.runs_in(run.incident.id):
        if confirmation and earlier.cause:
            upheld = (earlier.cause, earlier.subject) == (confirmation.cause, confirmation.subject)
            if upheld != earlier.upheld:
                run.workspace.releases.record(replace(earlier, upheld=upheld))
                switch_off_if_due(run, earlier.digest)


def _run_shadows(run: Investigation) -> None:
    """After the conclusion is reached, and into no store of findings, so that nothing can cite them."""
    checks: dict[str, PackRunner] = {}
    for digest in run.incident.shadow_packs.values():
        release = run.workspace.releases.get(digest)
        if release is None or release.stage not in SERVING:
            continue
        try:
            shadow = PackRunner(run, release, open_pack(run.workspace, digest))
        except UsageError as error:
            _record(run, digest, failure=str(error))
            continue
        library = run.workspace.library.narrowed([shadow.pack], run.incident.environment)
        chosen = resolve(run.incident.page, run.incident.target, library).skills
        named = (step.check for name in chosen for step in library.skills[name].steps)
        checks |= {name: shadow for name in named if name in shadow.pack.query_files}
    results = run_forks(
        {name: partial(one.run_check, name) for name, one in checks.items()}, run.grant.seconds_left
    )
    for shadow in dict.fromkeys(checks.values()):
        own = [
            one for name, one in results.items() if checks[name] is shadow and isinstance(one, CheckResult)
        ]
        found = [run.of_finding(result, finding) for result in own for finding in result.findings]
        findings = [one for one in run.findings if not _is_from(one, shadow.release)]
        findings += [replace(one, id=f"shadow-{number}") for number, one in enumerate(found)]
        _record_work(run, shadow, judge(run.view.branch(), findings), findings)


def _record_work(
    run: Investigation, pack: PackRunner, judgement: Judgement, findings: list[Evidence]
) -> None:
    own = {found.id for found in findings if _is_from(found, pack.release)}
    first = judgement.leading_cause
    led = (
        {"cause": first.cause, "subject": first.subject} if first and own.intersection(first.evidence) else {}
    )
    _record(run, pack.release.digest, measured=pack.measured, failure=_own_failure(run, pack), **led)


def _own_failure(run: Investigation, pack: PackRunner) -> str:
    """A source that failed for the built-in checks too is no pack's fault."""
    shared = {gap.why for name, result in run.results.items() if "/" not in name for gap in result.gaps}
    slow = any(why.startswith(Completeness.TIMEOUT) for why in shared)
    own = (gap.why for gap in pack.failures if gap.why not in shared)
    return next((why for why in own if not (slow and why.startswith(Completeness.TIMEOUT))), "")


def _is_from(found: Evidence, release: Release) -> bool:
    return found.origin.startswith(f"{release.name}/")


def _record(run: Investigation, digest: str, **outcome: object) -> None:
    if release := run.workspace.releases.get(digest):
        done = PackRun(run.incident.id, digest, release.stage, utc_now())
        run.workspace.releases.record(replace(done, **outcome))  # type: ignore[arg-type]
        switch_off_if_due(run, digest)


def switch_off_if_due(run: Investigation, digest: str) -> None:
    releases = run.workspace.releases
    release, runs = releases.get(digest), sorted(releases.runs(digest), key=lambda one: one.at, reverse=True)
    failures = [one.failure for one in runs[:LATEST] if one.failure]
    overruled = [one.upheld for one in runs if one.upheld is not None][:LATEST].count(False)
    if release is None or release.stage not in SERVING or max(len(failures), overruled) < STRIKES:
        return
    why = f"people overruled it {overruled} times"
    if len(failures) >= STRIKES:
        why = f"it failed {len(failures)} times, last with: {failures[0]}"
    back = releases.withdraw(release, Stage.OFF, why)
    run.workspace.audit.append("pack.switched_off", pack=release.name, digest=digest, reason=why)
    instead = f" Version {back.version} is back in production." if back else ""
    # What a shadow does stays out of the report.
    kind = "shadow" if release.stage is Stage.SHADOW else "notice"
    run.tell(kind, f"Pack {release} of {release.owner} is switched off: {why}.{instead}")
