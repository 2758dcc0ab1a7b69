"""What the pack commands print."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import msgspec

from sreagent.cli import terminal
from sreagent.cli.options import Format
from sreagent.contracts.clock import rfc3339
from sreagent.contracts.pack import PackRun, Release, Stage
from sreagent.packs.stages import PackStatus
from sreagent.policy.redaction import redact_text

if TYPE_CHECKING:
    from sreagent.packs.release_gate import GateResult

_RUNS_SHOWN = 5
_FAULTS_SHOWN = 20


def show_verdicts(verdicts: Sequence["GateResult"], output: Format) -> None:
    faults = {verdict.rule: [*map(redact_text, verdict.faults)] for verdict in verdicts}
    count = sum(map(len, faults.values()))
    if output is not Format.TEXT:
        rules = [{"rule": rule, "faults": found} for rule, found in faults.items()]
        terminal.print_json({"passed": not count, "rules": rules})
        return
    for rule, found in faults.items():
        terminal.say(f"{'FAIL' if found else 'ok  '}  {rule}", "red" if found else "")
        for fault in found[:_FAULTS_SHOWN]:
            terminal.say(fault, indent=6, label="- ")
        if found[_FAULTS_SHOWN:]:
            terminal.say(f"and {len(found) - _FAULTS_SHOWN} more", indent=8)
    terminal.say(f"It fails the gate, with {count} to fix." if count else "It passes the gate.", "bold")


def show_moved(release: Release, *, pinned: bool = False) -> None:
    where = ", ".join(release.namespaces)
    meaning = {
        Stage.SHADOW: f"in shadow. It runs in triages of {where}, and what it finds stays out of the result",
        Stage.CANARY: f"a canary, in {release.percent}% of the incidents of {where}",
        Stage.PRODUCTION: f"in production, in every incident of {where}",
    }
    terminal.say(f"{release} is {meaning.get(release.stage, release.stage)}.")
    if pinned:
        _show_origin(release)
    if release.stage in (Stage.SHADOW, Stage.CANARY):
        terminal.say("See how it does, and then move it on:")
        terminal.say_command(f"sreagent pack show {release.name}\nsreagent pack promote {release.name}")


def show_withdrawn(done: str, releases: Sequence[Release], serving: Release | None) -> None:
    name, versions = releases[0].name, ", ".join(release.version for release in releases)
    now = f"Version {serving.version} is in production." if serving else "No version of it is in production."
    terminal.say(f"{done} {name} {versions}. {now}")


def show_list(statuses: Sequence[PackStatus], output: Format) -> None:
    if output is not Format.TEXT:
        terminal.print_json([_as_json(one) for one in statuses])
    elif statuses:
        rows = (
            (
                one.release.name,
                one.release.version,
                _stage(one.release),
                one.release.digest[:12],
                _record(one.runs),
            )
            for one in statuses
        )
        terminal.table(("PACK", "VERSION", "STAGE", "DIGEST", "RECORD"), rows)
    else:
        terminal.say("No pack is installed. `sreagent pack new DIR` starts one.")


def show_statuses(statuses: Sequence[PackStatus], output: Format) -> None:
    if output is not Format.TEXT:
        terminal.print_json([_as_json(one) for one in statuses])
        return
    for one in statuses:
        release = one.release
        terminal.heading(f"{release}: {_stage(release)}" + (f" ({release.note})" if release.note else ""))
        _field("Owner", f"{release.owner}, for {', '.join(release.namespaces)}")
        _field("Added", f"{rfc3339(release.added_at)} by {release.added_by}")
        _show_origin(release)
        _field("Record", _record(one.runs))
        for run in one.runs[:_RUNS_SHOWN]:
            terminal.say(_outcome(run), indent=2, label=f"{run.incident}  ")
            for check, seen in run.measured.items():
                terminal.say(f"{check}: {seen.value:g} (threshold {seen.threshold:g})", "dim", indent=4)


def _show_origin(release: Release) -> None:
    origin = release.origin
    _field("Digest", release.digest)
    _field("From", origin.source)
    if origin.commit:
        _field("Commit", origin.commit + (f", signed by {origin.signer}" if origin.signer else ""))


def _field(label: str, words: str) -> None:
    terminal.say(words, indent=2, label=f"{label:<8}")


def _stage(release: Release) -> str:
    return f"canary {release.percent}%" if release.stage is Stage.CANARY else release.stage


def _counts(runs: Sequence[PackRun]) -> dict[str, int]:
    return {
        "failed": sum(bool(run.failure) for run in runs),
        "led": sum(bool(run.cause) for run in runs),
        "upheld": sum(run.upheld is True for run in runs),
        "overruled": sum(run.upheld is False for run in runs),
    }


def _record(runs: Sequence[PackRun]) -> str:
    counts = (f"{count} {what}" for what, count in _counts(runs).items() if count)
    return ", ".join([f"{len(runs)} run{'s' * (len(runs) != 1)}", *counts])


def _outcome(run: PackRun) -> str:
    if not run.cause:
        return f"failed: {run.failure}" if run.failure else "did not lead the diagnosis"
    word = {True: "; a person upheld it", False: "; a person overruled it", None: ""}[run.upheld]
    return f"{'would have said' if run.stage is Stage.SHADOW else 'said'} {run.cause} on {run.subject}{word}"


def _as_json(standing: PackStatus) -> dict[str, Any]:
    record = {"runs": len(standing.runs), **_counts(standing.runs), "latest": standing.runs[:_RUNS_SHOWN]}
    return {**msgspec.to_builtins(standing.release), "record": record}
