"""Phase B: the rollout that lines up with the onset, or why a recent one does not."""

import re
from collections.abc import Iterator
from dataclasses import replace

from sreagent.analysis.api import (
    Finding,
    Output,
    Phase,
    Stance,
    View,
    Workload,
    check,
    count,
    facts,
    inventory,
    listing,
    minutes,
    name_of,
    strength,
)
from sreagent.analysis.changes.config import SHOWN_DIFFERENCES
from sreagent.analysis.changes.diff import differences
from sreagent.analysis.changes.facts import change_facts, helm_facts
from sreagent.analysis.changes.onsets import (
    CLOCK_SLACK,
    Onset,
    decisive_line,
    is_recent,
    lines_up,
    moment_of,
    onset_of,
    timing,
)
from sreagent.analysis.changes.rollouts import Rollout, rollouts
from sreagent.analysis.kube.pods import created_at, is_ready
from sreagent.analysis.logs.errors.anomalies import new_warnings, unusual_errors
from sreagent.analysis.logs.errors.course import MINUTE, Trend
from sreagent.analysis.logs.errors.database_clients import calling, locate
from sreagent.analysis.logs.errors.origins import consumers, is_broker
from sreagent.analysis.logs.errors.suspects import is_about_the_platform
from sreagent.analysis.logs.errors.weights import Anomaly
from sreagent.analysis.logs.quiet.odd_settings import MEETING_PLACE, peer_left_behind
from sreagent.analysis.logs.reading.hosts import mentions
from sreagent.analysis.logs.wording import says
from sreagent.analysis.network.call_graph import call_graph, dependents, reachable
from sreagent.analysis.network.configured_calls import subjects_at
from sreagent.analysis.network.services import workload_of
from sreagent.analysis.scope.complaint import states_a_problem
from sreagent.contracts.change import ChangeKind
from sreagent.contracts.clock import short_duration

MAX_BYSTANDERS = 3
_CONFIG_PATH = re.compile(r"checksum|config-?hash|configMap(Ref|KeyRef)?\.name|envFrom", re.IGNORECASE)
_WHAT_IS_CONSUMED = re.compile(r"queue|topic|stream|subscription|consumer|broker", re.IGNORECASE)
_WRONG_SHAPE = re.compile(
    r"(?:key|type|attribute|nomethod|index|value|decod\w+|pars\w+|validation) ?(?:error|exception)"
    r"|(?:null|nil) ?pointer|undefined|unmarshal|deseriali[sz]|(?:not|to) (?:parse|decode)|numberformat"
    r"|(?:unexpected|unknown|unrecogni[sz]ed|missing)(?: required)? (?:field|property|key|character|enum)"
    r"|unexpected token|classcast"
)
_BOOKKEEPING = re.compile(r"^metadata\.(labels|annotations)")


@check("recent-rollouts", Phase.DECIDE)
def recent_rollouts(view: View, namespace: str) -> Output:
    bystanders = []
    for rollout in sorted(rollouts(view, namespace), key=lambda each: each.at, reverse=True):
        named = rollout.workload.subject in view.target.focus
        if rollout.at > view.now or (not named and not is_recent(view, rollout.at)):
            continue
        problem = onset_of(view, rollout.workload)
        if not (problem and (problem.at or problem.pods)):
            if parted := _parted_from_a_peer(view, rollout):
                yield parted
                continue
            problem = _onset_at_callers(view, rollout) or problem or _onset_of_backlog(view, rollout)
        finding = _judge_rollout(view, rollout, problem)
        if problem:
            yield finding
        else:
            bystanders.append(finding)
    yield from bystanders[:MAX_BYSTANDERS]


def _onset_at_callers(view: View, rollout: Rollout) -> Onset | None:
    """A server may log nothing as its rollout breaks callers that it served before."""
    workload, soon = rollout.workload, rollout.at + minutes(view, "change_lag_minutes")
    lines = [
        line
        for caller in calling(view, workload)
        for line in (*unusual_errors(view, caller), *new_warnings(view, caller))
        if (created_at(line.log.pod) or view.now) < rollout.at - CLOCK_SLACK
        and rollout.at - CLOCK_SLACK <= line.since <= soon
        and (_is_refusal(view, line, workload) or _misreads_an_answer(line, rollout))
    ]
    first = min(lines, key=lambda line: line.since, default=None)
    return Onset("its callers began to fail", first.since, proof=(first.proof,)) if first else None


def _is_refusal(view: View, line: Anomaly, callee: Workload) -> bool:
    """By the server that a database's wording leads to, or else by the address in the line."""
    if engine := line.message.engine:
        server = locate(view, line.log.workload, engine, [line.message.text]).database
        return bool(line.message.kind and server and server.workload.subject == callee.subject)
    return any(callee.subject in subjects_at(view, where) for where in line.callees.inside)


def _misreads_an_answer(line: Anomaly, rollout: Rollout) -> bool:
    """An unchanged program finds data in a shape that it does not expect, as soon as its callee changes."""
    elsewhere = line.callees.outside or line.callees.inside or line.message.engine
    at_once = line.course.trend is Trend.NEW and rollout.at <= line.since <= rollout.at + MINUTE
    return at_once and not elsewhere and says(line.message, _WRONG_SHAPE)


def _parted_from_a_peer(view: View, rollout: Rollout) -> Finding | None:
    """It moved to another queue or bucket alone. Neither side logs an error, and the work is not done."""
    workload, problem = rollout.workload, Onset("the alert fired", None)
    timely = lines_up(view, rollout.at, problem) or not view.page.began
    if not (timely and states_a_problem(view)) or is_about_the_platform(view):
        return None
    for each in rollout.changed:
        if MEETING_PLACE.search(each.path) and (
            left := peer_left_behind(view, workload, each.before, each.after)
        ):
            finding = _judge_rollout(view, rollout, problem)
            summary = f"{rollout.event} {timing(view, rollout.at, problem)}, changing {each.brief}. {left}"
            affected = (*dependents(view, workload.subject), *view.target.focus)
            return replace(
                finding,
                stance=Stance.FOR,
                cause="bad-rollout",
                summary=summary,
                strength=strength(True),
                explains=tuple(one for one in affected if one != workload.subject),
            )
    return None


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
    release = helm_facts(view, workload, rollout.at)
    event = f"{rollout.event} {timing(view, rollout.at, problem)}"
    known = (
        facts(
            workload,
            revision=rollout.revision,
            previous_revision=rollout.previous_revision,
        )
        | change_facts(ChangeKind.ROLLOUT, f"{workload.kind}/{workload.name}", rollout.at)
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
        + decisive_line(view, workload, rollout.at),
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
    if not compared and not lines_up(view, rollout.at, problem):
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
        and (problem.slight or not found.slight)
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
