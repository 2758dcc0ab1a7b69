"""Phase B: the rollout or config change that lines up with the onset, or that a recent one does not."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import pairwise

from sreagent.analysis.api import (
    Finding,
    KubeObject,
    MissingData,
    Output,
    Phase,
    Stance,
    Subject,
    View,
    Workload,
    check,
    cluster_check,
    count,
    facts,
    inventory,
    listing,
    minutes,
    name_of,
    need,
    onset,
    proof_lines,
    strength,
)
from sreagent.analysis.changes.config import SHOWN_DIFFERENCES, Edit, edits_of, has_reached
from sreagent.analysis.changes.diff import differences
from sreagent.analysis.changes.releases import helm_release
from sreagent.analysis.changes.rollouts import Rollout, rollouts
from sreagent.analysis.changes.timeline import timeline
from sreagent.analysis.kube import problems
from sreagent.analysis.kube.pods import created_at, is_ready
from sreagent.analysis.logs.anomalies import anomalies_of, unusual_errors
from sreagent.analysis.logs.database_clients import calling, locate
from sreagent.analysis.logs.hosts import mentions
from sreagent.analysis.logs.lines import Level
from sreagent.analysis.logs.origins import consumers, is_broker
from sreagent.analysis.logs.weights import Anomaly, Weight
from sreagent.analysis.metrics.signals import failures_of
from sreagent.analysis.network.call_graph import call_graph, callers, dependents, reachable
from sreagent.analysis.network.configured_calls import subjects_at
from sreagent.analysis.network.services import workload_of
from sreagent.analysis.origins.slowdown import origins
from sreagent.contracts.change import ChangeKind
from sreagent.contracts.clock import parse_time, rfc3339, short_duration, short_time
from sreagent.contracts.record import record

MAX_CHANGES = 15
MAX_BYSTANDERS = 3
# Clocks differ, and a sample stands for the interval before it.
CLOCK_SLACK = timedelta(seconds=30)

_CONFIG_PATH = re.compile(r"checksum|config-?hash|configMap(Ref|KeyRef)?\.name|envFrom", re.IGNORECASE)
_WHAT_IS_CONSUMED = re.compile(r"queue|topic|stream|subscription|consumer|broker", re.IGNORECASE)
_LONG_WORD = re.compile(r"[a-z]{4,}")
_REFUSED_LOGIN = re.compile(
    r"(?i)authenticat|unauthori[sz]ed|access denied|wrongpass|\b401\b"
    r"|invalid.{0,20}(password|token|key|credential)"
)
_BOOKKEEPING = re.compile(r"^metadata\.(labels|annotations)")


@record
class Onset:
    # The end of the sentence "... before NAME".
    what: str
    # When the problem began by its own evidence; None if only the alert dates it.
    at: datetime | None
    # The pods that are unhealthy, if it shows in pods.
    pods: tuple[KubeObject, ...] = ()
    # A caller's log line, if it shows only there.
    proof: tuple[str, ...] = ()
    # Its errors or latency are back down.
    ended: bool = False
    # What it affects, besides its callers.
    explains: tuple[Subject, ...] = ()


def onset_of(view: View, workload: Workload) -> Onset | None:
    """None if nothing ties the workload to the problem."""
    unhealthy = [each for each in problems.suspects(view, workload.namespace) if each.workload is workload]
    unhealthy = [each for each in unhealthy if each.overdue or not each.containers[0].running]
    if unhealthy:
        since = min(filter(None, (each.since for each in unhealthy)), default=None)
        return Onset("its pods began to fail", since, tuple(each.pod for each in unhealthy))
    failures = failures_of(view, workload)
    if failures and failures.level >= view.thresholds["failed_request_share"]:
        return Onset("its requests began to fail", failures.since, ended=failures.has_ended)
    with suppress(MissingData):
        for origin in origins(view):
            if origin.subject == workload.subject and origin.suspect.delays and not origin.doubt:
                rise = origin.suspect.first_rise
                return Onset("it slowed down", rise.since, ended=rise.has_ended)
    if errors := unusual_errors(view, workload):
        return Onset("it began to log errors", min(error.since for error in errors))
    if problems.lacks_pods(view, workload):
        return Onset("it lost pods", None)
    focus = set(view.target.focus)
    if workload.subject in focus or not focus.isdisjoint(callers(view).get(workload.subject, ())):
        return Onset("the alert fired", None)
    return None


def _onset_at_callers(view: View, rollout: Rollout) -> Onset | None:
    """A server may log nothing as it turns away, just after its rollout, callers that it served before."""
    workload, soon = rollout.workload, rollout.at + minutes(view, "change_lag_minutes")
    lines = [
        line
        for caller in calling(view, workload)
        for line in unusual_errors(view, caller)
        if (created_at(line.log.pod) or view.now) < rollout.at - CLOCK_SLACK
        and rollout.at - CLOCK_SLACK <= line.since <= soon
        and _is_refusal(view, line, workload)
    ]
    first = min(lines, key=lambda line: line.since, default=None)
    return Onset("its callers began to fail", first.since, proof=(first.proof,)) if first else None


def _onset_of_backlog(view: View, rollout: Rollout) -> Onset | None:
    """A consumer that reads from the wrong place logs no error. Its release must have changed that place."""
    workload = rollout.workload
    if workload.subject not in consumers(view):
        return None
    called = (workload_of(view, one) for one in call_graph(view).get(workload.subject, ()))
    brokers = [one.name for one in called if is_broker(one)]
    moved = any(
        _WHAT_IS_CONSUMED.search(each.path) or any(mentions(str(each), name) for name in brokers)
        for each in rollout.changed
        if "env" in each.path or "args" in each.path
    )
    return Onset("the alert fired", None, explains=view.target.focus) if moved else None


def _decisive_line(view: View, workload: Workload, since: datetime) -> str:
    """A sentence with the error that came with a change, if there is one."""
    crashes = (one for one in anomalies_of(view, workload) if one.log.failing and one.weight >= Weight.FAIR)
    for line in (*unusual_errors(view, workload), *crashes):
        if line.message.level >= Level.ERROR and line.since >= since - CLOCK_SLACK:
            return f" Since then it logs “{line.message.excerpt}”."
    return ""


def _is_refusal(view: View, line: Anomaly, callee: Workload) -> bool:
    """By the server that a database's wording leads to, or else by the address in the line."""
    if engine := line.message.engine:
        server = locate(view, line.log.workload, engine, [line.message.text]).database
        return bool(line.message.kind and server and server.workload.subject == callee.subject)
    return any(callee.subject in subjects_at(view, where) for where in line.callees.inside)


def moment_of(view: View, found: Onset | None) -> datetime:
    return (found.at if found else None) or onset(view)


@check("recent-rollouts", Phase.DECIDE)
def recent_rollouts(view: View, namespace: str) -> Output:
    bystanders = []
    for rollout in sorted(rollouts(view, namespace), key=lambda each: each.at, reverse=True):
        named = rollout.workload.subject in view.target.focus
        if rollout.at > view.now or (not named and not _is_recent(view, rollout.at)):
            continue
        problem = onset_of(view, rollout.workload)
        if not (problem and (problem.at or problem.pods)):
            problem = _onset_at_callers(view, rollout) or problem or _onset_of_backlog(view, rollout)
        finding = _judge_rollout(view, rollout, problem)
        if problem:
            yield finding
        else:
            bystanders.append(finding)
    yield from bystanders[:MAX_BYSTANDERS]


@check("recent-config", Phase.DECIDE)
def recent_config(view: View, namespace: str) -> Output:
    for workload in inventory(view, namespace).workloads:
        for edit in edits_of(view, workload):
            if _is_recent(view, edit.at) and (problem := onset_of(view, workload)):
                yield _judge_edit(view, workload, edit, problem)
    need(view.history("configmaps", namespace))


@cluster_check("what-changed", Phase.DECIDE)
def what_changed(view: View) -> Output:
    """Suspects only. The two checks above decide whether one is the cause."""
    nearest = sorted(timeline(view), key=lambda change: abs(change.at - onset(view)))[:MAX_CHANGES]
    for change in sorted(nearest, key=lambda change: change.at):
        summary = f"{change.text} {_timing(view, change.at, None)}."
        known = _change_facts(change.kind, change.changed, change.at)
        yield Finding(
            change.subject, Stance.CONTEXT, summary, proof=change.diff, since=change.at, facts=known
        )


def _change_facts(kind: ChangeKind, changed: str, at: datetime) -> dict[str, str]:
    return {"change": kind.value, "changed": changed, "changed_at": rfc3339(at)}


def _is_recent(view: View, at: datetime) -> bool:
    return onset(view) - at <= timedelta(hours=view.thresholds["change_recent_hours"])


def _lines_up(view: View, at: datetime, problem: Onset | None) -> bool:
    lead = moment_of(view, problem) - at
    return -minutes(view, "change_lag_minutes") <= lead <= minutes(view, "change_lead_minutes")


def _timing(view: View, at: datetime, problem: Onset | None) -> str:
    lead = moment_of(view, problem) - at
    what = problem.what if problem and problem.at else "the alert fired"
    if not view.page.began and not (problem and problem.at):
        return f"at {short_time(at, view.now)}, {short_duration(lead)} ago"
    if abs(lead) < timedelta(minutes=1):
        return f"at {short_time(at, view.now)}, just as {what}"
    side = "before" if lead >= timedelta(0) else "after"
    return f"at {short_time(at, view.now)}, {short_duration(lead)} {side} {what}"


def _judge_rollout(view: View, rollout: Rollout, problem: Onset | None) -> Finding:
    workload = rollout.workload
    changed = sorted(rollout.changed, key=lambda each: bool(_BOOKKEEPING.match(each.path)))
    telling = [
        each for each in changed if _CONFIG_PATH.search(each.path) or not _BOOKKEEPING.match(each.path)
    ]
    new = {name_of(pod) for pod in rollout.pods}
    unhealthy = {name_of(pod) for pod in problem.pods} if problem else set()
    only_new = bool(unhealthy) and unhealthy <= new
    # Old pods that still work beside failing new ones are a controlled experiment, however long ago it began.
    compared = only_new and any(is_ready(pod) for pod in workload.pods if name_of(pod) not in new)
    release = _helm_revision(view, workload, rollout.at)
    event = f"{rollout.event} {_timing(view, rollout.at, problem)}"
    known = (
        facts(
            workload,
            revision=rollout.revision,
            previous_revision=rollout.previous_revision,
        )
        | _change_facts(ChangeKind.ROLLOUT, f"{workload.kind}/{workload.name}", rollout.at)
        | release
    )
    proof = tuple(map(str, changed[:SHOWN_DIFFERENCES]))
    if "chart" in release:
        proof += ("Helm release {release}, revision {release_revision}: {chart}".format_map(release),)
    if doubt := _doubt(view, rollout, problem, compared, bool(telling), bool(unhealthy - new)):
        return Finding(
            workload.subject, Stance.CONTEXT, f"{event}; {doubt}.", proof=proof, since=rollout.at, facts=known
        )
    more = f" and {count(len(telling) - 1, 'other field')}" if len(telling) > 1 else ""
    config = all(_CONFIG_PATH.search(each.path) for each in telling)
    return Finding(
        workload.subject,
        Stance.FOR,
        f"{event}, changing {telling[0].brief}{more}"
        + ("; the old pods are still ready." if compared else ".")
        + _decisive_line(view, workload, rollout.at),
        "bad-config-change" if config else "bad-rollout",
        strength(only_new or bool(problem and problem.at and not unhealthy)),
        (
            *proof,
            *(_config_differences(view, rollout) if config else ()),
            *(problem.proof if problem else ()),
        ),
        rollout.at,
        (*dependents(view, workload.subject), *(problem.explains if problem else ())),
        known,
    )


def _doubt(
    view: View, rollout: Rollout, problem: Onset | None, compared: bool, real: bool, old_too: bool
) -> str:
    if not compared and not _lines_up(view, rollout.at, problem):
        return "the timing does not match"
    if problem is None:
        return "it looks healthy itself"
    if rollout.rollback and not (problem.at or problem.pods):
        return "it has been healthy since"
    if rollout.rollback and problem.at and not problem.pods and problem.at < rollout.at - CLOCK_SLACK:
        return "it may be someone's fix"
    if not real:
        return "it was a restart, and changed nothing that the pods run with"
    if earlier := _same_errors_before(view, rollout):
        return earlier
    if not problem.pods and (downstream := _failing_callees(view, rollout, problem)):
        return f"its pods are healthy, and the problem also shows downstream, at {listing(downstream)}"
    return "pods of the old revision fail too" if old_too else ""


def _failing_callees(view: View, rollout: Rollout, problem: Onset) -> list[str]:
    """A release can make a callee's requests fail, but then it does so at once."""
    workload = rollout.workload
    called = reachable(call_graph(view), [workload.subject]) - {workload.subject}
    at_once = abs(moment_of(view, problem) - rollout.at) <= minutes(view, "change_lag_minutes")
    onsets = (
        (callee, onset_of(view, callee))
        for callee in inventory(view, workload.namespace).workloads
        if callee.subject in called
    )
    return [
        callee.name
        for callee, found in onsets
        if found
        and (problem.ended or not found.ended or unusual_errors(view, callee))
        and (
            not any(map(is_ready, callee.pods))
            if found.pods
            else found.at and (not at_once or found.at < rollout.at - CLOCK_SLACK)
        )
    ]


def _same_errors_before(view: View, rollout: Rollout) -> str:
    """An error that began just before the release, here or in another workload, did not come with it."""
    workload = rollout.workload
    own = {_wording(hit.message.text) for hit in unusual_errors(view, workload)[:1]}
    for other in inventory(view, workload.namespace).workloads if own else ():
        alike = [hit for hit in unusual_errors(view, other) if _wording(hit.message.text) in own]
        if alike and (began := min(hit.since for hit in alike)) < rollout.at - CLOCK_SLACK:
            who = "it" if other is workload else other.name
            return f"{who} logged the same error {short_duration(rollout.at - began)} before that"
    return ""


def _wording(line: str) -> str:
    return re.sub(r"\S*\d\S*", "", line)


def _config_differences(view: View, rollout: Rollout) -> Iterator[str]:
    """A generated ConfigMap gets a new name with each change, so both versions can be compared."""
    maps = {name_of(item): item for item in view.history("configmaps", rollout.workload.namespace) or []}
    for change in rollout.changed:
        before, after = (
            maps.get(name) if isinstance(name, str) else None for name in (change.before, change.after)
        )
        if before and after:
            found = differences(before.get("data"), after.get("data"), f"ConfigMap {change.after}")
            yield from list(map(str, found))[:SHOWN_DIFFERENCES]


def _helm_revision(view: View, workload: Workload, at: datetime) -> dict[str, str]:
    """The Helm revision that made the change: under Helm, it is the release that is rolled back."""
    release = helm_release(workload)
    if not release or not _is_recent(view, at):
        return {}
    history = sorted(view.helm_history(workload.namespace, release) or [], key=lambda each: each.revision)
    near = minutes(view, "helm_match_minutes")
    for before, entry in reversed(list(pairwise(history))):
        if (updated := parse_time(entry.updated)) and abs(updated - at) <= near:
            return {
                "release": release,
                "release_revision": str(entry.revision),
                "previous_release_revision": str(before.revision),
                "chart": entry.chart if entry.chart == before.chart else f"{before.chart} -> {entry.chart}",
            }
    return {"release": release}


def _judge_edit(view: View, workload: Workload, edit: Edit, problem: Onset) -> Finding:
    """The environment is read at start, so an old edit takes hold when a pod is next created."""
    first_pod = min(filter(None, map(created_at, problem.pods)), default=None)
    delayed = first_pod is not None and first_pod >= edit.at and any(map(is_ready, workload.pods))
    secret = edit.kind == "Secret"
    event = f"{edit.kind} {edit.name}, which {workload.name} reads, was edited{edit.by} "
    event += _timing(view, edit.at, problem)
    if edit.changed:
        more = f" and {count(len(edit.changed) - 1, 'other setting')}" if len(edit.changed) > 1 else ""
        event += f", changing {edit.changed[0]}{more}"
    known = facts(workload, **{"secret" if secret else "configmap": edit.name}) | _helm_revision(
        view, workload, edit.at
    )
    known |= _change_facts(
        ChangeKind.SECRET if secret else ChangeKind.CONFIG, f"{edit.kind}/{edit.name}", edit.at
    )
    errors = [error.message.text for error in unusual_errors(view, workload)]
    tie = next((line for line in errors if _is_about(line, edit)), "")
    reached, cause = has_reached(workload, edit), "bad-config-change"
    if not delayed and not _lines_up(view, edit.at, problem):
        doubt = "the timing does not match"
    elif not reached and secret and tie:
        doubt, cause = "", "secret-stale"
        event += "; its pods started before that and still use the old value, which is now refused"
    elif not reached:
        doubt = "its pods started before that, and still run with the old values"
    elif not (tie or problem.at) or (secret and not (tie or problem.pods)):
        doubt = "nothing links that to this incident"
    else:
        doubt = ""
    if doubt:
        return Finding(
            workload.subject,
            Stance.CONTEXT,
            f"{event}; {doubt}.",
            proof=edit.proof,
            since=edit.at,
            facts=known,
        )
    return Finding(
        workload.subject,
        Stance.FOR,
        f"{event}.{_decisive_line(view, workload, edit.at)}",
        cause,
        strength(bool(tie and edit.changed)),
        proof_lines([*edit.proof, tie]),
        edit.at,
        dependents(view, workload.subject),
        known,
    )


def _is_about(line: str, edit: Edit) -> bool:
    """Whether an error names a word of what was changed or, after a Secret's edit, a refused login."""
    if edit.kind == "Secret":
        return bool(_REFUSED_LOGIN.search(line))
    changed = (
        f"{each.path if '.' not in each.path else ''} {each.before} {each.after}" for each in edit.changed
    )
    words = set(_LONG_WORD.findall(" ".join(changed).lower())) - {"none", "true", "false", "http", "https"}
    return any(word in line.lower() for word in words)
