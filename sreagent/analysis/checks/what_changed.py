"""Phase B: the changes nearest to the onset, as suspects."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime

from sreagent.analysis.api import (
    Finding,
    MissingData,
    Output,
    Phase,
    Stance,
    View,
    Workload,
    blame,
    cluster_check,
    dig,
    inventory,
    minutes,
    name_of,
    onset,
)
from sreagent.analysis.changes.config import edits_of
from sreagent.analysis.changes.facts import change_facts
from sreagent.analysis.changes.onsets import timing
from sreagent.analysis.changes.rollouts import Rollout, rollouts
from sreagent.analysis.changes.timeline import Change, timeline
from sreagent.analysis.kube.containers import containers_of
from sreagent.analysis.kube.pods import is_ready
from sreagent.analysis.logs.errors.weights import MESSAGES_JUDGED
from sreagent.analysis.logs.harmless.false_alarms import works_as_usual
from sreagent.analysis.logs.quiet.faults import is_unexplained
from sreagent.analysis.logs.reading.workloads import scans_of
from sreagent.analysis.scope.complaint import only_saw_pods_change, only_says
from sreagent.analysis.scope.page_words import is_hinted_at, page_words, stems_of
from sreagent.analysis.scope.topics import Topic, topic_of
from sreagent.analysis.scope.words import is_in_plain_words
from sreagent.contracts.change import ChangeKind
from sreagent.contracts.target import Scope, Subject

MAX_CHANGES = 15

_PODS_WENT = r"\bpods?\b.*\b(?:killed|terminat|delet|disappear|vanish|gone|shut down)"
_OF_LOGGING = re.compile(r"(?i)log|trac|debug|otel|metric|version|release")
_WORD_VALUE = re.compile(r"""(?m)(?:^|[=:] ?)["']?([a-z][\w-]{2,})["']?,?$""")
_COMMON_VALUES = {"true", "false", "info", "debug", "warn", "error", "json", "prod", "production", "http"}
_SIZES = re.compile(r"was scaled from (\d+) to (\d+)$")


@cluster_check("what-changed", Phase.DECIDE)
def what_changed(view: View) -> Output:
    """Where there are errors, `recent-rollouts` and `recent-config` decide whether one is the cause."""
    nearest = sorted(timeline(view), key=lambda change: abs(change.at - onset(view)))[:MAX_CHANGES]
    for change in sorted(nearest, key=lambda change: change.at):
        summary = f"{change.text} {timing(view, change.at, None)}."
        known = change_facts(change.kind, change.changed, change.at)
        yield Finding(
            change.subject, Stance.CONTEXT, summary, proof=change.diff, since=change.at, facts=known
        )
    yield from _completed(view)
    with suppress(MissingData):
        yield from _only_change(view.branch())


def _only_change(view: View) -> Iterator[Finding]:
    """With no error to date the problem: the one workload that does the work in question and has changed."""
    if not is_unexplained(view):
        return
    recent = view.now - minutes(view, "change_lead_minutes")
    found = [
        finding
        for namespace in view.target.namespaces
        for rollout in rollouts(view, namespace)
        if recent <= rollout.at <= view.now and not rollout.rollback
        if (finding := _as_the_cause(view, rollout, recent))
    ]
    if len(found) == 1:
        yield found[0]


def _as_the_cause(view: View, rollout: Rollout, recent: datetime) -> Finding | None:
    """A new setting counts if the workload's log repeats it, which shows that it affects the work."""
    workload, stems = rollout.workload, page_words(view).stems
    scans = scans_of(view, workload)
    lines = [one for log, scan in scans if not log.gone for one in scan.messages[:MESSAGES_JUDGED]]
    meant = workload.subject in view.target.focus or is_hinted_at(view, workload.name)
    if not (meant or any(stems & stems_of(one.text[:400]) for one in lines)):
        return None
    settings = [one for one in rollout.changed if ".env[" in one.path and not _OF_LOGGING.search(one.path)]
    changes = [(f"{rollout.event}, changing {one.brief},", rollout.at, str(one.after)) for one in settings]
    maps = {name_of(one): one for one in view.history("configmaps", workload.namespace) or []}
    for edit in edits_of(view, workload):
        if edit.kind == "ConfigMap" and recent <= edit.at <= rollout.at and edit.name in maps:
            values = [one.after for one in edit.changed] or (maps[edit.name].get("data") or {}).values()
            event = f"ConfigMap {edit.name}, which {workload.name} reads, was edited{edit.by}"
            changes.append((event, edit.at, "\n".join(map(str, values))))
    for event, at, text in changes:
        values = set(_WORD_VALUE.findall(text.lower())) - _COMMON_VALUES
        repeating = (one for one in lines if values & set(re.findall(r"[\w-]+", one.text[:400].lower())))
        if line := max(repeating, key=lambda one: one.total, default=None):
            return blame(
                workload,
                "bad-config-change",
                f"{event} {timing(view, at, None)}. Since then {workload.name} logs “{line.excerpt}”.",
                proof=[line.excerpt],
                since=at,
                explains=[one for one in view.target.focus if one != workload.subject],
            )
    return None


def _completed(view: View) -> Iterator[Finding]:
    """For someone who only saw pods come or go: the latest change did that, and it went well."""
    went = only_says(view, _PODS_WENT) and is_in_plain_words(view)
    if not (went or only_saw_pods_change(view)):
        return
    whole = [] if view.target.focus else map(Subject.of_namespace, view.target.namespaces)
    for subject in (*view.target.focus_of(Scope.WORKLOAD), *whole):
        workloads = inventory(view, subject.namespace).workloads
        meant = [one for one in workloads if one.subject == subject or not view.target.focus]
        subjects = {one.subject for one in meant}
        own = [one for one in timeline(view) if one.subject in subjects or one.kind is ChangeKind.NODE]
        if not own or view.now - own[-1].at > minutes(view, "change_lead_minutes"):
            continue
        change = own[-1]
        changed = next((one for one in meant if one.subject == change.subject), None)
        outcome = changed and all(map(_is_steady, meant)) and _outcome(view, changed, change)
        if outcome:
            summary = f"{change.text} {timing(view, change.at, None)}, {outcome}, and none has restarted."
            for topic in sorted({Topic.OTHER, *map(topic_of, view.page.alerts)}):
                yield Finding(subject, Stance.HEALTHY, summary, facts={"about": topic.value})


def _is_steady(workload: Workload) -> bool:
    pods = workload.pods
    complete = len(pods) == dig(workload.controller, "spec", "replicas", default=len(pods))
    restarts = any(one.restarts for pod in pods for one in containers_of(pod))
    return complete and all(map(is_ready, pods)) and not restarts


def _outcome(view: View, workload: Workload, change: Change) -> str:
    """Empty unless it went well. Where the page asks more than why pods went, the log must show that."""
    went, works = only_says(view, _PODS_WENT), works_as_usual(view, workload, change.at)
    if sizes := _SIZES.search(change.text):
        before, after = map(int, sizes.groups())
        if 0 < after == len(workload.pods) < before and (went or works):
            return "which ended the extra pods. The others are ready"
        if before < after == len(workload.pods) and works and not went:
            return "which added pods. All are ready"
    elif change.kind is ChangeKind.ROLLOUT and change.diff and works:
        return "which replaced its pods. The new ones are ready and log ordinary work"
    return ""
