"""Custom resources that report a failure, read by the conventions that most operators follow."""

import re
from collections.abc import Iterator

from sreagent.analysis.api import (
    Finding,
    KubeObject,
    Stance,
    Subject,
    View,
    check,
    dig,
    inventory,
    name_of,
    need,
    proof_lines,
    quote,
)
from sreagent.analysis.kube.pods import changed_at
from sreagent.analysis.kube.problems import seconds_since

_SHOULD_BE_TRUE = re.compile(
    r"Ready|Available|Healthy|Synced|Reconciled|Programmed|Accepted|Succeeded|Released"
)
_SHOULD_BE_FALSE = re.compile(r"Degraded|Stalled|InvalidSpec|(?!No[A-Z])\w*(Failed|Failure|Error)")
_AT_REST = re.compile(r"suspend|paus|disabled|hibernat|complete|cancel|stopped", re.IGNORECASE)
_OUTRIGHT = re.compile(r"fail|error|invalid|denied|expired|not ?found", re.IGNORECASE)
_FAILED_STATES = ("Degraded", "Failed", "Error")
_MIDWAY = ("Paused", "Suspended", "Progressing", "Waiting", "WaitingPromotion")


@check("custom-resources")
def custom_resources(view: View, namespace: str) -> Iterator[Finding]:
    kinds = need(view.custom_kinds(namespace))
    for kind, items in zip(kinds, view.each(lambda kind: view.objects(kind, namespace), kinds), strict=True):
        for item in items or []:
            resting = dig(item, "spec", "suspend") is True or dig(item, "metadata", "deletionTimestamp")
            if not resting and (entry := _failure(view, item)):
                yield _finding(view, namespace, kind, item, entry)
            elif dig(item, "status", "phase") == "Paused":
                why = dig(item, "status", "message")
                summary = f"The {item.get('kind')} {name_of(item)} is paused" + (f" ({why})." if why else ".")
                subject = Subject.workload(namespace, name_of(item))
                yield Finding(subject, Stance.CONTEXT, summary, facts={"kind": str(item.get("kind"))})


def _failure(view: View, item: KubeObject) -> KubeObject | None:
    """Nothing about a custom resource's shape can be taken for granted."""
    conditions = dig(item, "status", "conditions")
    entries = (
        [entry for entry in conditions if isinstance(entry, dict)] if isinstance(conditions, list) else []
    )
    for entry in entries:
        if _is_failing(view, entry, _is_midway(item, entries)):
            return entry
    for holder in (dig(item, "status", "health"), item.get("status")):
        for field in ("status", "phase", "state"):
            if (state := dig(holder, field)) in _FAILED_STATES:
                return {"type": field, "status": state, "message": dig(holder, "message")}
    return None


def _is_midway(item: KubeObject, conditions: list[KubeObject]) -> bool:
    """A canary is "not healthy" from its first step to its last, however long it pauses on purpose."""
    states = (dig(item, "status", "phase"), dig(item, "status", "health", "status"))
    return (
        dig(item, "spec", "paused") is True
        or any(state in _MIDWAY for state in states)
        or any(
            entry.get("type") in ("Paused", "Suspended") and entry.get("status") == "True"
            for entry in conditions
        )
    )


def _is_failing(view: View, entry: KubeObject, midway: bool) -> bool:
    kind, reason = str(entry.get("type")), str(entry.get("reason", ""))
    if _SHOULD_BE_FALSE.fullmatch(kind):
        # Argo CD lists a condition only while it holds, and gives it no status.
        return str(entry.get("status", True)) == "True"
    if not _SHOULD_BE_TRUE.fullmatch(kind) or str(entry.get("status")) != "False" or _AT_REST.search(reason):
        return False
    lasting = seconds_since(view, changed_at(entry)) > 60 * view.thresholds["settled_minutes"]
    return (lasting and not midway) or bool(_OUTRIGHT.search(reason))


def _finding(view: View, namespace: str, plural: str, item: KubeObject, entry: KubeObject) -> Finding:
    kind, name = item.get("kind") or plural, name_of(item)
    state = f"{entry.get('type')}={entry.get('status', True)}" + (
        f" ({entry['reason']})" if entry.get("reason") else ""
    )
    message = str(entry.get("message") or "")
    return Finding(
        Subject.workload(namespace, name),
        Stance.FOR,
        f"The {kind} {name} reports {state}" + (f": {quote(message)}" if message else "."),
        "custom-resource-failing",
        proof=proof_lines([f"{state} {message}"]),
        since=changed_at(entry),
        explains=tuple(_users_of_its_secret(view, namespace, item)),
        facts={"kind": kind, "resource": plural},
    )


def _users_of_its_secret(view: View, namespace: str, item: KubeObject) -> Iterator[Subject]:
    """A Certificate or an ExternalSecret exists to write a Secret."""
    secret = dig(item, "spec", "secretName") or dig(item, "spec", "target", "name")
    if not secret and str(item.get("kind")).endswith("Secret"):
        secret = name_of(item)
    for workload in inventory(view, namespace).workloads if secret else []:
        names = [
            dig(volume, "secret", "secretName")
            for volume in dig(workload.template, "spec", "volumes", default=[])
        ]
        for container in workload.containers:
            names += [dig(entry, "secretRef", "name") for entry in dig(container, "envFrom", default=[])]
            names += [
                dig(entry, "valueFrom", "secretKeyRef", "name") for entry in dig(container, "env", default=[])
            ]
        if secret in names:
            yield workload.subject
