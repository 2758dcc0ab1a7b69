"""Restart, roll back and scale."""

import re
from dataclasses import replace

from sreagent.analysis.findings import count
from sreagent.analysis.kube.events import message_of
from sreagent.analysis.kube.inventory import name_of
from sreagent.analysis.kube.pods import is_live, is_ready
from sreagent.contracts.clock import rfc3339
from sreagent.contracts.errors import Refused
from sreagent.contracts.operation import Ref
from sreagent.operations.edits import edits
from sreagent.operations.kube import COPIED, Command, Kube, annotation, command_on, copying, ref_of, uid_of
from sreagent.operations.plan import ChangePlan, Request
from sreagent.operations.steps import FIELD_MANAGER, Delete
from sreagent.operations.workflows.workload import LiveRevision, LiveWorkload, plan_edit

_RESTARTED_AT = "kubectl.kubernetes.io/restartedAt"


def restart(kube: Kube, request: Request) -> ChangePlan:
    workload = LiveWorkload.read(kube, request.target)
    if not workload.live_pods:
        raise Refused(f"{request.target} has no pods to restart")
    wanted = workload.draft()
    wanted["template"]["metadata"].setdefault("annotations", {})[_RESTARTED_AT] = rfc3339(request.at)
    plan = plan_edit(kube, workload, wanted, f"Restart {request.target}")
    warning = "Unless the pods hold stale config, a restart only buys time. The old pods' logs are lost."
    # A restart leaves all that Git declares as it is.
    return replace(plan, objections=(*plan.objections, warning), declared={})


def scale(kube: Kube, request: Request) -> ChangePlan:
    workload = LiveWorkload.read(kube, request.target)
    present, given = workload.item["spec"]["replicas"], request.parameters["replicas"]
    if given == "previous" and present:
        raise Refused(f"{request.target} is not at zero; it has {count(present, 'replica')}")
    known = _replicas_before_zero(kube, workload) if given == "previous" else int(given)
    replicas = 1 if known is None else known
    # `kubectl scale` would slip past admission policies on the workload, so the spec is patched.
    wanted = workload.draft() | {"replicas": replicas}
    plan = plan_edit(kube, workload, wanted, f"Scale {request.target} from {present} to {replicas}")
    moved = f"{'adds' if replicas > present else 'removes'} {count(abs(replicas - present), 'pod')}"
    warnings = [] if replicas else ["With no replicas it serves nothing."]
    if known is None:
        warnings.append("How many replicas it had is not known, and one may not carry the load.")
    if replicas > present and not all(map(is_ready, workload.live_pods)):
        warnings.append("Some of its pods are not ready, and new ones may fail too.")
    return replace(
        plan,
        goal=f"exactly {count(replicas, 'pod')}, all ready",
        touches=(moved, *plan.touches),
        filled={"replicas": replicas},
        objections=(*plan.objections, *warnings),
    )


def rollback(kube: Kube, request: Request) -> ChangePlan:
    workload = LiveWorkload.read(kube, request.target)
    revision = _chosen(workload, int(request.parameters.get("revision", 0)))
    # `rollout undo` would also bring back the old annotations, a former holder's stamp among them.
    wanted = workload.draft() | {"template": revision.template}
    plan = plan_edit(kube, workload, wanted, f"Roll {request.target} back to revision {revision.number}")
    replaced = [pod for pod in workload.live_pods if pod not in revision.pods]
    # A StatefulSet waits for a broken pod to become ready before it would replace it.
    stuck = [
        Delete.of(ref_of(pod), pod)
        for pod in replaced
        if request.target.kind == "StatefulSet" and not is_ready(pod)
    ]
    unproven = (
        []
        if is_serving(revision)
        else [f"No pod of revision {revision.number} is running, so it is untested."]
    )
    return replace(
        plan,
        steps=(*plan.steps, *stuck),
        touches=(workload.turnover(replaced), *plan.touches[1:]),
        filled={"revision": revision.number},
        by_hand=(
            command_on(request.target, "rollout undo", f"--to-revision={revision.number}"),
            *(command_on(step.ref, "delete") for step in stuck),
        ),
        objections=(
            *plan.objections,
            *unproven,
            "It does not undo migrations, or changes to ConfigMaps and Secrets.",
        ),
        piped=_copy_template(ref_of(revision.record), request.target),
    )


def _copy_template(record: Ref, workload: Ref) -> Command:
    field, generated = (
        (".spec.template", "metadata/labels/pod-template-hash")
        if record.kind == "ReplicaSet"
        else (".data.spec.template", "$patch")
    )
    patch = [
        {"op": "replace", "path": "/spec/template", "value": COPIED},
        {"op": "remove", "path": f"/spec/template/{generated}"},
    ]
    options = ("--type=json", "--patch-file=/dev/stdin", f"--field-manager={FIELD_MANAGER}")
    return copying(command_on(workload, "patch", *options), patch, record, field)


def last_good(workload: LiveWorkload) -> LiveRevision | None:
    """The one that still serves while a rollout is stuck, or else the last that differs."""
    template = workload.item["spec"]["template"]
    earlier = [one for one in workload.revisions if not differs_only_by_restart(one, template)]
    return next(reversed([one for one in earlier if is_serving(one)] or earlier), None)


def is_serving(revision: LiveRevision) -> bool:
    return any(is_live(pod) and is_ready(pod) for pod in revision.pods)


def differs_only_by_restart(revision: LiveRevision, template: object) -> bool:
    return all(
        _RESTARTED_AT in edit.path
        or (edit.path == ("metadata", "annotations") and set(edit.old or edit.new) == {_RESTARTED_AT})
        for edit in edits(revision.template, template)
    )


def _replicas_before_zero(kube: Kube, workload: LiveWorkload) -> int | None:
    """From its controller's events, which last an hour, or else from the manifest that was last applied."""
    about = f"--field-selector=involvedObject.uid={uid_of(workload.item)}"
    events = sorted(kube.items("events", workload.ref.namespace, about), key=name_of)
    said = "\n".join(map(message_of, events))
    newest = re.escape(name_of(workload.revisions[-1].record)) if workload.revisions else ""
    if found := re.findall(rf"set {newest} (?:from (\d+) to 0|to 0 from (\d+))$", said, re.MULTILINE):
        return int("".join(found[-1]))
    if ordinals := set(re.findall(r"delete Pod (\S+) in StatefulSet", said, re.IGNORECASE)):
        return len(ordinals)
    applied = annotation(workload.item, "kubectl.kubernetes.io/last-applied-configuration")
    declared = re.search(r'"replicas":([1-9]\d*)', applied)
    return int(declared[1]) if declared else None


def _chosen(workload: LiveWorkload, number: int) -> LiveRevision:
    numbered = {one.number: one for one in workload.revisions}
    if revision := numbered.get(number) if number else last_good(workload):
        return revision
    if number:
        raise Refused(f"{workload.ref} has no revision {number}, only {', '.join(map(str, numbered))}")
    raise Refused(f"{workload.ref} has no earlier revision to go back to")
