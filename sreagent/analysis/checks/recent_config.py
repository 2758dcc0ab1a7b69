"""Phase B: the edit to a ConfigMap or Secret that lines up with the onset, or why a recent one does not."""

import re
from collections.abc import Iterator

from sreagent.analysis.api import (
    Finding,
    Output,
    Phase,
    Stance,
    View,
    Workload,
    blame,
    by_name,
    check,
    count,
    dig,
    facts,
    inventory,
    need,
    proof_lines,
    strength,
)
from sreagent.analysis.changes.config import Edit, edits_of, has_reached, references, started_since
from sreagent.analysis.changes.facts import change_facts, helm_facts
from sreagent.analysis.changes.onsets import (
    Onset,
    decisive_line,
    is_recent,
    lines_up,
    onset_of,
    timing,
)
from sreagent.analysis.kube.pods import created_at, is_ready
from sreagent.analysis.logs.errors.anomalies import unusual_errors
from sreagent.analysis.network.call_graph import dependents
from sreagent.analysis.scope.words import is_asked_about
from sreagent.contracts.change import ChangeKind
from sreagent.contracts.clock import short_time

_LONG_WORD = re.compile(r"[a-z]{4,}")
_REFUSED_LOGIN = re.compile(
    r"(?i)authenticat|unauthori[sz]ed|access denied|wrongpass|\b401\b"
    r"|invalid.{0,20}(password|token|key|credential)"
)
# How a person says that an edit has had no effect.
_NO_EFFECT = re.compile(
    r"(?i)\b(?:old|previous|stale|outdated) (?!pod|revision|replica)|\bno effect"
    r"|\bignor\w+ (?:the |my |our )?(?:new|change)"
    r"|(?:\bnot|n't|never)\b.{0,20}\b(?:pick\w* (?:it )?up|tak\w+ effect|applied|reload)"
)
_A_SETTING = r"config|setting|secret|variable|\b(?:changed|edited|rotated)\b"


@check("recent-config", Phase.DECIDE)
def recent_config(view: View, namespace: str) -> Output:
    for workload in inventory(view, namespace).workloads:
        if unread := next(_without_effect(view, workload), None):
            yield unread
            continue
        for edit in edits_of(view, workload):
            if is_recent(view, edit.at) and (problem := onset_of(view, workload)):
                yield _judge_edit(view, workload, edit, problem)
    need(view.history("configmaps", namespace))


def _without_effect(view: View, workload: Workload) -> Iterator[Finding]:
    """No error need follow. If the person speaks of a setting, the edit may be old or in a mounted file."""
    words = " ".join(alert.summary for alert in view.page.alerts if not alert.name)
    of_a_setting = bool(words) and is_asked_about(view, "", _A_SETTING)
    meant = workload.subject in view.target.focus or (of_a_setting and not view.target.focus)
    if not (meant and (_NO_EFFECT.search(words) or (of_a_setting and "ignor" in words.lower()))):
        return
    yield from _overridden(view, workload)
    for edit in sorted(edits_of(view, workload), key=lambda edit: edit.at, reverse=True):
        if (edit.kind, edit.name, True) in references(workload.template):
            likely = of_a_setting and is_recent(view, edit.at)
            why = "A subPath mount, or a program that reads its files only at start, needs a restart."
        else:
            likely = of_a_setting or is_recent(view, edit.at)
            why = "Variables and subPath mounts change only on a restart."
        if likely and any(map(is_ready, workload.pods)) and not started_since(workload, edit):
            yield blame(
                workload,
                f"{edit.kind.lower()}-stale",
                f"{edit.kind} {edit.name} was edited{edit.by} at {short_time(edit.at, view.now)}, after "
                f"the pods of {workload.name} started. {why}",
                proof=edit.proof,
                since=edit.at,
                explains=dependents(view, workload.subject),
                facts={edit.kind.lower(): edit.name},
            )


def _overridden(view: View, workload: Workload) -> Iterator[Finding]:
    """Overriding a shared default is common, so the page must name the variable."""
    for container in workload.containers:
        own = {entry["name"]: entry["value"] for entry in container.get("env") or [] if "value" in entry}
        for source in container.get("envFrom") or []:
            name = dig(source, "configMapRef", "name")
            data = dig(by_name(view, "configmaps", workload.namespace), name, "data") if name else None
            for key, value in (data or {}).items():
                key = source.get("prefix", "") + key
                spoken = re.escape(key.lower()).replace("_", "[_ ]")
                if own.get(key, value) != value and is_asked_about(view, "", rf"\b{spoken}\b"):
                    yield blame(
                        workload,
                        "configmap-overridden",
                        f"{workload.name} sets {key} in its own env, which overrides the value in "
                        f"ConfigMap {name}.",
                        proof=[f"container {container['name']}: {key} is under both env and envFrom"],
                        facts={"configmap": name, "key": key, "container": container["name"]},
                    )


def _judge_edit(view: View, workload: Workload, edit: Edit, problem: Onset) -> Finding:
    """The environment is read at start, so an old edit takes hold when a pod is next created."""
    first_pod = min(filter(None, map(created_at, problem.pods)), default=None)
    delayed = first_pod is not None and first_pod >= edit.at and any(map(is_ready, workload.pods))
    secret = edit.kind == "Secret"
    event = f"{edit.kind} {edit.name}, which {workload.name} reads, was edited{edit.by} "
    event += timing(view, edit.at, problem)
    if edit.changed:
        more = f" and {count(len(edit.changed) - 1, 'other setting')}" if len(edit.changed) > 1 else ""
        event += f", changing {edit.changed[0]}{more}"
    known = facts(workload, **{"secret" if secret else "configmap": edit.name}) | helm_facts(
        view, workload, edit.at
    )
    known |= change_facts(
        ChangeKind.SECRET if secret else ChangeKind.CONFIG, f"{edit.kind}/{edit.name}", edit.at
    )
    errors = [error.message.text for error in unusual_errors(view, workload)]
    tie = next((line for line in errors if _is_about(line, edit)), "")
    reached, cause = has_reached(workload, edit), "bad-config-change"
    if not delayed and not lines_up(view, edit.at, problem):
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
        f"{event}.{decisive_line(view, workload, edit.at)}",
        cause,
        strength(bool(tie and edit.changed)),
        proof_lines([*edit.proof, tie]),
        edit.at,
        dependents(view, workload.subject),
        known | ({} if reached else {"stale": "yes"}),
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
