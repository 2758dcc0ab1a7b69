"""Claims that get no volume, and volumes that do not mount."""

import re
from collections.abc import Iterator

from sreagent.analysis.api import (
    Finding,
    KubeObject,
    MissingData,
    Stance,
    Subject,
    View,
    blame,
    by_name,
    check,
    dig,
    inventory,
    name_of,
    need,
    proof_lines,
    quote,
)
from sreagent.analysis.kube.events import after, last_message, message_of, with_reason
from sreagent.analysis.kube.pending import scheduler_message
from sreagent.analysis.kube.pods import claim_names, created_at, node_of
from sreagent.analysis.kube.problems import Suspect, diagnose_each, lately, seconds_since, suspects
from sreagent.analysis.kube.quotas import unless_refused
from sreagent.analysis.kube.volumes import TAKEN, WRONG_CLASS, class_of, closest_volume
from sreagent.analysis.scope.words import is_asked_about, is_open_question
from sreagent.contracts.record import record

_STATIC = "kubernetes.io/no-provisioner"
_NO_PLUGIN = "no volume plugin matched"
_SELECTED_NODE = "volume.kubernetes.io/selected-node"
# What provisioners and the volume controller say when a claim asks for what they cannot give.
_REFUSALS = {
    r"access ?mode|volume capabilit|multi.?node": "claim-access-mode-unmatched",
    r"selector is not supported": "claim-selector-unmatched",
    r"OutOfRange|too small": "claim-capacity-unmatched",
    r"(size|capacity).{0,40}(exceeds|too large|greater than)": "claim-capacity-unmatched",
    rf"storageclass.* not found|{_NO_PLUGIN}": WRONG_CLASS,
}
_MISSING_CONFIG = re.compile(r'(secret|configmap|serviceaccounts) "[^"]+" not found|non-existent \w+ key')


@record
class _Reason:
    cause: str
    # Completes "X waits for its claim C, which".
    why: str
    direct: bool = True
    volume: str = ""


@check("volume-claims")
def volume_claims(view: View, namespace: str) -> Iterator[Finding]:
    yield from diagnose_each(view, namespace, _unusable_claims)
    yield from _unused_claims(view, namespace)
    if any(map(_awaited_claims, suspects(view, namespace))):
        lists = by_name(view, "persistentvolumeclaims", namespace), by_name(view, "persistentvolumes")
        if None in lists:
            raise MissingData


def _awaited_claims(suspect: Suspect) -> list[str]:
    return claim_names(suspect.pod) if suspect.unstarted or not node_of(suspect.pod) else []


def _unusable_claims(view: View, suspect: Suspect) -> Iterator[Finding]:
    workload = suspect.workload
    for name in _awaited_claims(suspect):
        claims = by_name(view, "persistentvolumeclaims", workload.namespace)
        claim, message = dig(claims, name, default={}), scheduler_message(suspect)
        events = inventory(view, workload.namespace).events_about("PersistentVolumeClaim", claim)
        if claim:
            reason = _why_unbound(view, claim, events, suspect.overdue)
        elif claims is not None or f'persistentvolumeclaim "{name}" not found' in message:
            reason = _Reason("claim-missing", f"does not exist in {workload.namespace}", claims is not None)
        else:
            reason = None
        if reason:
            found = blame(
                workload,
                reason.cause,
                f"{workload.name} waits for its claim {name}, which {reason.why}.",
                proof=[*map(message_of, events[-1:]), message],
                since=suspect.since,
                direct=reason.direct,
                facts={"claim": name, "volume": reason.volume, "storage_class": class_of(claim)},
            )
            yield from [found] if claim else unless_refused(view, found, "claim")


def _unused_claims(view: View, namespace: str) -> Iterator[Finding]:
    """A claim that no pod waits for harms nothing, and answers only a page about it."""
    index = inventory(view, namespace)
    used = {name for workload in index.workloads for pod in workload.pods for name in claim_names(pod)}
    for claim in view.branch().objects("persistentvolumeclaims", namespace) or []:
        name = name_of(claim)
        asked = is_asked_about(view, name, r"\bpvcs?\b|volume ?claim") or is_open_question(view)
        if name in used or dig(claim, "status", "phase") != "Pending" or not asked:
            continue
        events = index.events_about("PersistentVolumeClaim", claim)
        overdue = seconds_since(view, created_at(claim)) > view.thresholds["start_grace_seconds"]
        if not with_reason(events, "WaitForFirstConsumer") and (
            reason := _why_unbound(view, claim, events, overdue)
        ):
            yield Finding(
                Subject.workload(namespace, name),
                Stance.FOR,
                f"No volume is bound to the claim {name}, which {reason.why}.",
                reason.cause,
                proof=proof_lines(map(message_of, events[-1:])),
                since=created_at(claim),
                facts={"kind": "PersistentVolumeClaim", "claim": name, "storage_class": class_of(claim)},
            )


def _why_unbound(view: View, claim: KubeObject, events: list[KubeObject], overdue: bool) -> _Reason | None:
    phase, named = dig(claim, "status", "phase"), dig(claim, "spec", "volumeName")
    if dig(claim, "metadata", "deletionTimestamp"):
        return _Reason("claim-missing", "is being deleted")
    if phase == "Lost":
        return _Reason("claim-unbound", f"has lost its volume {named}", volume=named)
    if phase == "Bound":
        return None
    classes = by_name(view, "storageclasses") if class_of(claim) else {}
    storage_class = dig(classes, class_of(claim), default={})
    dynamic = storage_class.get("provisioner", _STATIC) != _STATIC and not named
    if classes is None or (dynamic and not dig(claim, "spec", "selector")):
        return _why_not_provisioned(claim, storage_class, events, overdue)
    volumes = by_name(view, "persistentvolumes")
    if volumes is not None:
        return _why_no_match(claim, list(volumes.values()), bool(storage_class))
    # The volumes are hidden from whoever is confined to a namespace.
    mismatch = last_message(events, "VolumeMismatch", "ProvisioningFailed")
    # A class with no provisioner says so of every claim that no volume suits, whatever the mismatch.
    if not mismatch or (storage_class.get("provisioner") == _STATIC and _NO_PLUGIN in mismatch):
        return None
    return _Reason(_refusal_cause(mismatch), f"gets no volume: {quote(mismatch)}", False)


def _refusal_cause(message: str) -> str:
    found = (cause for pattern, cause in _REFUSALS.items() if re.search(pattern, message, re.IGNORECASE))
    return next(found, "claim-unbound")


def _why_not_provisioned(
    claim: KubeObject, storage_class: KubeObject, events: list[KubeObject], overdue: bool
) -> _Reason | None:
    if failure := last_message(events, "ProvisioningFailed"):
        return _Reason(_refusal_cause(failure), f"cannot be provisioned: {quote(failure)}", False)
    # Such a claim is not provisioned before the pod has a node, so its waiting is an effect.
    in_turn = storage_class.get("volumeBindingMode") != "WaitForFirstConsumer" or dig(
        claim, "metadata", "annotations", _SELECTED_NODE
    )
    if storage_class and in_turn and overdue and not with_reason(events, "Provisioning"):
        provisioner = storage_class["provisioner"]
        why = f"the provisioner {provisioner} of its storage class {class_of(claim)} has not provisioned"
        return _Reason(WRONG_CLASS, why, False)
    return None


def _why_no_match(claim: KubeObject, volumes: list[KubeObject], class_exists: bool) -> _Reason | None:
    named, wanted_class = dig(claim, "spec", "volumeName"), class_of(claim)
    volume, mismatches = closest_volume(claim, volumes) or ({}, [])
    if volume and not mismatches:
        return None
    if named and not volume:
        return _Reason("claim-unbound", f"names the volume {named}, and there is none of that name")
    if not volume or (mismatches[0].cause == WRONG_CLASS and not named):
        if not wanted_class:
            return _Reason(WRONG_CLASS, "has no storage class, and no volume without one exists")
        state = "has no provisioner for it" if class_exists else "does not exist"
        return _Reason(
            WRONG_CLASS,
            f"asks for the storage class {wanted_class}; that class {state}, and no volume has it",
        )
    first = mismatches[0]
    has = " and ".join(mismatch.has for mismatch in mismatches)
    role = "one that would suit it" if first.cause == TAKEN else "closest volume"
    return _Reason(
        first.cause, f"{first.wants}; the {role}, {name_of(volume)}, {has}", volume=name_of(volume)
    )


@check("volume-states")
def volume_states(view: View, namespace: str) -> Iterator[Finding]:
    """A volume that could not be reclaimed harms no pod, so it answers only an alert about it."""
    named = view.page.label_values("persistentvolume")
    for volume in need(view.objects("persistentvolumes")) if named else []:
        name, home = name_of(volume), dig(volume, "spec", "claimRef", "namespace", default=namespace)
        if name in named and home == namespace and dig(volume, "status", "phase") == "Failed":
            message = dig(volume, "status", "message", default="no reason is given")
            yield Finding(
                Subject.of_namespace(namespace),
                Stance.FOR,
                f"The volume {name} was released and cannot be reclaimed: {quote(message)}",
                "volume-reclaim-failed",
                proof=proof_lines([message]),
                facts={"kind": "PersistentVolume", "volume": name},
            )


@check("volume-mounts")
def volume_mounts(view: View, namespace: str) -> Iterator[Finding]:
    return diagnose_each(view, namespace, _failed_mounts)


def _failed_mounts(view: View, suspect: Suspect) -> Iterator[Finding]:
    if not suspect.unstarted or not suspect.overdue:
        return
    events = with_reason(
        after(suspect.events, lately(view)), "FailedAttachVolume", "FailedMount", "FailedMapVolume"
    )
    messages = [message_of(event) for event in reversed(events)]
    if not messages or any(map(_MISSING_CONFIG.search, messages)):
        return
    # The kubelet's periodic time-out names the volumes and not the reason.
    message = next((text for text in messages if "timed out waiting" not in text), messages[0])
    yield blame(
        suspect.workload,
        "volume-mount-failed",
        f"{suspect.workload.name} cannot get a volume mounted on {node_of(suspect.pod)}: {quote(message)}",
        proof=[message],
        since=suspect.since,
        direct=False,
        facts={"pod": name_of(suspect.pod), "node": node_of(suspect.pod)},
    )
