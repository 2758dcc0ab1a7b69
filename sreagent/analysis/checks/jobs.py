"""Jobs that failed or never end, and CronJobs that start no runs."""

import re
from collections.abc import Iterator
from datetime import timedelta

from sreagent.analysis.api import (
    Finding,
    KubeObject,
    Stance,
    Subject,
    View,
    Workload,
    blame,
    check,
    count,
    dig,
    inventory,
    listing,
    minutes,
    name_of,
    need,
    proof_lines,
    quote,
)
from sreagent.analysis.kube.containers import Container, containers_of
from sreagent.analysis.kube.events import after, last_message
from sreagent.analysis.kube.jobs import BATCH_KINDS, failed_run, is_running, names_no_date, pods_of
from sreagent.analysis.kube.pods import changed_at, condition, created_at, is_true
from sreagent.analysis.kube.problems import current_failure, lately, seconds_since
from sreagent.analysis.logs.errors.feeders import is_missed, starved_by
from sreagent.analysis.logs.quiet.faults import is_unexplained
from sreagent.analysis.logs.reading.crash import log_lines, telling_line
from sreagent.analysis.scope.complaint import only_reports
from sreagent.analysis.scope.page_words import is_hinted_at, page_words, stems_of
from sreagent.analysis.scope.words import is_asked_about, is_in_plain_words
from sreagent.contracts.clock import parse_time, short_duration, short_time

_SCHEDULE_FAULTS = (
    "UnparseableSchedule",
    "InvalidSchedule",
    "UnknownTimeZone",
    "FailedNeedsStart",
    "FailedCreate",
)
_SIDECAR = re.compile(r"proxy|sidecar|envoy|linkerd|vault-agent|fluent|filebeat|otel-?col|pgbouncer|daprd")
# A run that takes this many times as long as any kept one is no longer just slow.
_TIMES_USUAL = 3
# Kubernetes warns that with a shorter one, a CronJob may not be scheduled.
_SHORTEST_DEADLINE_SECONDS = 10
_NOT_RUN = (
    r"(?:not|n't|never|stopped|no longer)\b.{0,20}\b(?:r[au]n|start|happen|fir[ei]|trigger|schedul)"
    r"|\bmiss(?:ed|ing)|\bskipp"
)


@check("jobs")
def jobs(view: View, namespace: str) -> Iterator[Finding]:
    for workload in inventory(view, namespace).workloads:
        if workload.kind not in BATCH_KINDS:
            continue
        if job := current_failure(view, workload):
            yield _failed(view, workload, job)
        elif held := _held_by_sidecar(view, workload):
            yield held
            continue
        elif workload.subject in view.target.focus:
            yield from _standing(view, workload)
        if workload.kind == "CronJob" and (why := _why_idle(view, workload)):
            schedule = dig(workload.controller, "spec", "schedule")
            last = dig(workload.controller, "status", "lastScheduleTime", default="never")
            summary = f"The CronJob {workload.name} starts no runs: {why}."
            proof, starved = f"schedule: {schedule}, last run: {last}", starved_by(view, workload.subject)
            hung = [job for job, _ in filter(None, [_overlong(view, workload)])]
            yield blame(
                workload,
                "cronjob-not-running",
                summary,
                proof=[proof, *(line for job in hung for line in _last_line(view, workload, job))],
                explains=starved or (view.target.focus if _is_meant(view, workload) else ()),
                facts={
                    "suspended": workload.name * _is_suspended(workload),
                    "job": "".join(map(name_of, hung)),
                },
            )
    need(view.objects("jobs", namespace))
    if not view.target.focus and only_reports(view, r"fail.*job|job.*fail"):
        yield from _made_good(view, namespace)


def _made_good(view: View, namespace: str) -> Iterator[Finding]:
    """For a page that names no Job: one run did fail, and its CronJob has succeeded since."""
    batch = [one for one in inventory(view, namespace).workloads if one.kind in BATCH_KINDS]
    failed = [(one, job) for one in batch for job in one.jobs if is_true(job, "Failed")]
    if len(failed) != 1 or any(failed_run(one) or _overlong(view, one) for one in batch):
        return
    workload, job = failed[0]
    at = changed_at(condition(job, "Failed"))
    later = (changed_at(condition(one, "Complete")) for one in workload.jobs if is_true(one, "Complete"))
    if at and (runs := sum(done > at for done in later if done)):
        summary = (
            f"The Job {name_of(job)} failed at {short_time(at, view.now)}, "
            f"and {count(runs, 'later run')} of {workload.name} succeeded."
        )
        facts = {"kind": "Namespace", "about": "job"}
        yield Finding(Subject.of_namespace(namespace), Stance.HEALTHY, summary, facts=facts)


def _failed(view: View, workload: Workload, job: KubeObject) -> Finding:
    failure = condition(job, "Failed") or condition(job, "FailureTarget")
    pods = sorted(pods_of(workload, job), key=lambda pod: created_at(pod) or view.now)
    container = next((item for pod in reversed(pods) for item in containers_of(pod) if item.exit_code), None)
    lines = log_lines(view, workload, container) if container else []
    line, timed_out = telling_line(lines), failure.get("reason") == "DeadlineExceeded"
    if timed_out:
        how = f"ran past its deadline of {dig(job, 'spec', 'activeDeadlineSeconds')}s"
    else:
        how = f"failed with exit code {container.exit_code}" if container else "failed"
    return blame(
        workload,
        "job-failed",
        f"The Job {name_of(job)} {how}" + (f"; its log says {quote(line)}" if line else "."),
        proof=[
            *([line] if line else lines[-1:]),
            f"{failure.get('reason', 'Failed')}: {failure.get('message', '')}",
        ],
        since=changed_at(failure),
        direct=bool(line) or timed_out,
        facts={"job": name_of(job)} | (container.facts if container else {}),
    )


def _containers(workload: Workload, job: KubeObject) -> list[Container]:
    """Those of its running pods that have to end before it does."""
    pods = (pod for pod in pods_of(workload, job) if dig(pod, "status", "phase") == "Running")
    return [item for pod in pods for item in containers_of(pod) if item.spec in pod["spec"]["containers"]]


def _held_by_sidecar(view: View, workload: Workload) -> Finding | None:
    """Containers may also share the work, so what is left must be known as a sidecar."""
    for job in filter(is_running, workload.jobs):
        containers = _containers(workload, job)
        left = [item for item in containers if not item.terminated or item.exit_code]
        done = [item for item in containers if item not in left]
        ended = max((item.exited_at or view.now for item in done), default=view.now)
        sidecars = all(
            item.running and _SIDECAR.search(f"{item.name} {item.spec.get('image')}") for item in left
        )
        if left and sidecars and (view.now - ended).total_seconds() > _patience(view, workload):
            finished, waiting = (listing(item.name for item in some) for some in (done, left))
            return blame(
                workload,
                "job-held-by-sidecar",
                f"The Job {name_of(job)} cannot complete: {finished} succeeded at "
                f"{short_time(ended, view.now)}, but the sidecar {waiting} still runs.",
                proof=[f"{name_of(left[0].pod)}: {finished} exited with code 0; {waiting} is running"],
                since=ended,
                explains=starved_by(view, workload.subject),
                facts={"job": name_of(job)},
            )
    return None


def _patience(view: View, workload: Workload) -> float:
    """In seconds. Someone who asks about this very Job is not kept waiting as long."""
    asked = workload.subject in view.target.focus and is_in_plain_words(view)
    return view.thresholds["start_grace_seconds"] if asked else 60 * view.thresholds["job_linger_minutes"]


def _last_line(view: View, workload: Workload, job: KubeObject) -> list[str]:
    running = [item for item in _containers(workload, job) if item.running][:1]
    lines = (line for item in running for line in log_lines(view.branch(), workload, item)[-1:])
    return [f"its last log line: {line}" for line in lines]


def _standing(view: View, workload: Workload) -> Iterator[Finding]:
    """For a Job that the alert names and that has not failed."""
    facts = {"kind": workload.kind, "about": "job"}
    if overlong := _overlong(view, workload):
        job, ran = overlong
        summary = f"The Job {name_of(job)} is still running after {ran}."
        proof = proof_lines(_last_line(view, workload, job))
        yield Finding(
            workload.subject, Stance.SYMPTOM, summary, proof=proof, since=created_at(job), facts=facts
        )
        return
    # A run that succeeded does not show that the next one was started.
    if workload.kind == "CronJob" and _is_said_not_to_run(view, workload):
        return
    done = [job for job in workload.jobs if is_true(job, "Complete")]
    if last := max(done, key=lambda job: created_at(job) or view.now, default=None):
        retried = " on a retry" if dig(last, "status", "failed") else ""
        which = ", the latest to finish," if workload.kind == "CronJob" else ""
        summary = f"The Job {name_of(last)}{which} succeeded{retried}."
        yield Finding(workload.subject, Stance.HEALTHY, summary, facts=facts)


def _overlong(view: View, workload: Workload) -> tuple[KubeObject, str] | None:
    """By the clock or, if it makes the CronJob skip runs, against its earlier runs."""
    limit = 3600 * view.thresholds["long_job_hours"]
    events = inventory(view, workload.namespace).events_about("CronJob", workload.controller)
    if workload.subject in view.target.focus and last_message(events, "JobAlreadyActive"):
        floor = 0 if _is_said_not_to_run(view, workload) else 60 * view.thresholds["job_linger_minutes"]
        usual = max(map(_seconds_taken, workload.jobs), default=0)
        limit = min(limit, max(_TIMES_USUAL * usual, floor))
    for job in filter(is_running, workload.jobs):
        seconds = seconds_since(view, created_at(job) or view.now)
        if seconds > limit:
            return job, short_duration(timedelta(seconds=seconds))
    return None


def _seconds_taken(job: KubeObject) -> float:
    began, ended = created_at(job), parse_time(dig(job, "status", "completionTime"))
    return (ended - began).total_seconds() if began and ended else 0


def _is_suspended(workload: Workload) -> bool:
    return bool(dig(workload.controller, "spec", "suspend"))


def _why_idle(view: View, workload: Workload) -> str:
    """A suspension or an impossible date may be meant to stop it, so that is a fault only if it is missed."""
    spec, named = dig(workload.controller, "spec", default={}), workload.subject in view.target.focus
    said = _is_said_not_to_run(view, workload)
    if _is_suspended(workload) or names_no_date(spec.get("schedule", "")):
        missed = starved_by(view, workload.subject) or is_missed(view, workload) or _is_meant(view, workload)
        if not (named or said or missed):
            return ""
        if _is_suspended(workload):
            return "it is suspended"
        return f"its schedule {quote(spec['schedule'])} names a date that never comes"
    events = after(
        inventory(view, workload.namespace).events_about("CronJob", workload.controller), lately(view)
    )
    if message := last_message(events, *_SCHEDULE_FAULTS):
        return quote(message)
    overlong = _overlong(view, workload) if spec.get("concurrencyPolicy") == "Forbid" else None
    if overlong and (named or last_message(events, "JobAlreadyActive")):
        job, ran = overlong
        return f"its run {name_of(job)} is still going after {ran}, and concurrencyPolicy is Forbid"
    deadline = spec.get("startingDeadlineSeconds", _SHORTEST_DEADLINE_SECONDS)
    if said and deadline < _SHORTEST_DEADLINE_SECONDS:
        return f"its startingDeadlineSeconds of {deadline} is too short to start one in time"
    return ""


def _is_meant(view: View, workload: Workload) -> bool:
    """Nothing else explains the complaint, and that has a word of its name, or it ran until lately."""
    last = parse_time(dig(workload.controller, "status", "lastScheduleTime"))
    just_stopped = last is not None and view.now - last <= minutes(view, "change_lead_minutes")
    if not (_is_suspended(workload) and (just_stopped or is_hinted_at(view, workload.name))):
        return False
    return not page_words(view).about_slowness and is_unexplained(view.branch())


def _is_said_not_to_run(view: View, workload: Workload) -> bool:
    """One word of its name will do: "no backup last night" and "the backup didn't run" mean db-backup."""
    named, words = workload.subject in view.target.focus, stems_of(workload.name)
    if not named:
        words &= page_words(view).stems
    lacking = any(is_asked_about(view, "", rf"\bno (?:\w+ )?{word}") for word in words)
    not_run = bool(named or words) and is_asked_about(view, "", _NOT_RUN)
    return is_in_plain_words(view) and (lacking or not_run)
