"""ResourceQuotas that keep a needed pod, claim or Service from being created."""

import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime

from sreagent.analysis.api import (
    Finding,
    MissingData,
    Stance,
    Subject,
    View,
    Workload,
    by_name,
    check,
    count,
    dig,
    inventory,
    listing,
    name_of,
    proof_lines,
    strength,
)
from sreagent.analysis.kube.events import last_message
from sreagent.analysis.kube.jobs import BATCH_KINDS
from sreagent.analysis.kube.pods import claim_names, created_at, node_of
from sreagent.analysis.kube.ports import declared_ports, is_auxiliary
from sreagent.analysis.kube.problems import lacks_pods, lately, refusal, refused_since, suspects
from sreagent.analysis.kube.quantity import GIBIBYTE, parse_quantity, show_quantity
from sreagent.analysis.kube.quotas import QuotaLimit, claim_charge, covers, limits_of, pod_charge
from sreagent.analysis.network.call_graph import callers
from sreagent.analysis.network.services import services
from sreagent.analysis.scope.complaint import only_suspects
from sreagent.contracts.record import record

_EXCEEDED = re.compile(r"exceeded quota: ([^,]+), requested: (\S+), used: (\S+), limited: ([^\s\]]*\w)")
_CLAIM_RESOURCE = re.compile(r"requests\.storage|volumeclaims")


@record
class _Blocked:
    """One thing that one line of a quota refuses."""

    limit: QuotaLimit
    workload: Workload
    # Completes "The quota ..., so".
    effect: str
    direct: bool = True
    event: str = ""
    since: datetime | None = None
    # Others that suffer from the missing object.
    sufferers: frozenset[Subject] = frozenset()
    wanted: str = ""


@check("quotas")
def quotas(view: View, namespace: str) -> Iterator[Finding]:
    listed = view.objects("resourcequotas", namespace)
    limits = [limit for quota in listed or [] for limit in limits_of(quota)]
    by_cause = defaultdict(list)
    for workload in inventory(view, namespace).workloads:
        if lacks_pods(view, workload):
            for blocked in _blocked_pods(view, workload, limits, quotas_seen=listed is not None):
                by_cause[blocked.limit.cause].append(blocked)
    for blocked in (*_blocked_claims(view, namespace, limits), *_blocked_services(view, namespace, limits)):
        by_cause[blocked.limit.cause].append(blocked)
    for group in by_cause.values():
        yield _finding(view, namespace, group)
    if listed is None:
        raise MissingData
    yield from _fullness(view, namespace, [limit for limit in limits if limit.cause not in by_cause])


def _blocked_pods(
    view: View, workload: Workload, limits: list[QuotaLimit], quotas_seen: bool
) -> Iterator[_Blocked]:
    event = refusal(view, workload)
    event = event if "quota" in event else ""
    since = refused_since(workload)
    charge = pod_charge(workload.template)
    if exceeded := _EXCEEDED.search(event):
        # The API server's figures include the defaults of a LimitRange and injected sidecars.
        name, (asked, used, hard) = exceeded[1], map(_pairs, exceeded.groups()[1:])
        charge = {resource: parse_quantity(text) for resource, text in asked.items()}
        reported = [
            QuotaLimit({"metadata": {"name": name}}, key, hard[key], used.get(key, "0")) for key in hard
        ]
        limits = [limit for limit in limits if name_of(limit.quota) == name] if quotas_seen else reported
    elif "must specify" in event:
        # The quota has room, and the admission check names the pod's omission.
        return
    else:
        limits = [limit for limit in limits if covers(limit.quota, workload.template)]
        charge |= _next_claim_charge(view, workload)
    for limit in limits:
        if limit.refuses(amount := charge.get(limit.resource, 0)):
            wanted = show_quantity(limit.resource, amount)
            thing = "claim" if _CLAIM_RESOURCE.search(limit.resource) else "pod"
            effect = f"{workload.name} cannot create its next {thing}, which needs {wanted}"
            effect += ": more than the whole quota" * (amount > limit.hard)
            effect = effect.partition(", which")[0] if limit.resource.endswith(("pods", "claims")) else effect
            yield _Blocked(limit, workload, effect, quotas_seen, event, since, wanted=wanted)


def _next_claim_charge(view: View, workload: Workload) -> dict[str, float]:
    """A StatefulSet creates a pod's claims first, unless they are left from an earlier pod."""
    pods = {name_of(pod) for pod in workload.pods}
    names = (f"{workload.name}-{ordinal}" for ordinal in range(len(pods) + 1))
    pod = next(name for name in names if name not in pods)
    for template in dig(workload.controller, "spec", "volumeClaimTemplates", default=[]):
        claims = by_name(view, "persistentvolumeclaims", workload.namespace)
        if claims is not None and f"{name_of(template)}-{pod}" not in claims:
            return claim_charge(template.get("spec", {}))
    return {}


def _blocked_claims(view: View, namespace: str, limits: list[QuotaLimit]) -> Iterator[_Blocked]:
    """A claim that was refused leaves no trace, not even of its size: only the pod that waits for it."""
    limits = [limit for limit in limits if _CLAIM_RESOURCE.search(limit.resource)]
    claims = by_name(view, "persistentvolumeclaims", namespace) if limits else None
    if claims is None:
        return
    sizes = [dig(claim, "spec", "resources", "requests", "storage") for claim in claims.values()]
    free = (
        item for item in view.branch().objects("persistentvolumes") or [] if not dig(item, "spec", "claimRef")
    )
    sizes += [dig(volume, "spec", "capacity", "storage") for volume in free]
    usual = max([view.thresholds["usual_claim_gibibytes"] * GIBIBYTE, *map(parse_quantity, sizes)])
    for suspect in suspects(view, namespace):
        absent = [name for name in claim_names(suspect.pod) if name not in claims]
        if node_of(suspect.pod) or not absent:
            continue
        event = last_message(suspect.events, "FailedBinding") or last_message(
            suspect.events, "FailedScheduling"
        )
        for limit in limits:
            certain = limit.left <= 0 or f"exceeded quota: {name_of(limit.quota)}," in event
            # A quota that came in with the problem is suspect however much it has left.
            new = (created_at(limit.quota) or lately(view)) > lately(view)
            if certain or (limit.resource.endswith("storage") and (limit.left < usual or new)):
                verb = "cannot be created" if certain else "was probably refused"
                effect = f"the claim {absent[0]} that {suspect.workload.name} waits for {verb}"
                yield _Blocked(limit, suspect.workload, effect, certain, event, suspect.since)


def _blocked_services(view: View, namespace: str, limits: list[QuotaLimit]) -> Iterator[_Blocked]:
    """A refused Service leaves no trace either: only a workload that serves a port behind no Service."""
    full = [limit for limit in limits if limit.cause == "quota-services-exceeded" and limit.refuses(1)]
    # A limit of zero on node ports or load balancers is a ban that ordinary Services never meet.
    full = [limit for limit in full if limit.hard or limit.resource.endswith("services")]
    if not full or not (known := services(view, namespace)).seen:
        return
    served = {workload.name for backed in known.by_name.values() for workload in backed.workloads}
    for workload in known.workloads.values():
        called_by = callers(view).get(workload.subject, frozenset())
        ports = [port for port in declared_ports(workload.template) if not is_auxiliary(port)]
        if workload.name in served or workload.kind in BATCH_KINDS or not (ports or called_by):
            continue
        effect = f"no Service can be created for {workload.name}, which has none"
        effect += f" and is called by {listing(sorted(item.name for item in called_by))}" if called_by else ""
        needed = bool(called_by) or not any(port.get("hostPort") for port in ports)
        yield _Blocked(full[0], workload, effect, needed, sufferers=called_by)


def _finding(view: View, namespace: str, group: list[_Blocked]) -> Finding:
    first = min(
        group, key=lambda blocked: (blocked.workload.subject not in view.target.focus, not blocked.direct)
    )
    limit, victims = first.limit, dict.fromkeys(blocked.workload.subject for blocked in group)
    more = f" It also blocks {count(len(victims) - 1, 'other workload')}." if len(victims) > 1 else ""
    return Finding(
        Subject.of_namespace(namespace),
        Stance.FOR,
        f"The quota {limit}, so {first.effect}.{more}",
        limit.cause,
        strength(first.direct),
        proof_lines([_line(limit), first.event]),
        first.since,
        (*victims, *sorted({other for blocked in group for other in blocked.sufferers} - victims.keys())),
        _facts(limit)
        | {"workload": first.workload.name}
        | ({"wanted": first.wanted} if first.wanted else {}),
    )


def _fullness(view: View, namespace: str, limits: list[QuotaLimit]) -> Iterator[Finding]:
    """Quotas that block nothing that can be seen. One is the answer only to an alert about it."""
    subject, named = Subject.of_namespace(namespace), view.page.label_values("resourcequota")
    resources = view.page.label_values("resource")
    tight = [
        limit
        for limit in limits
        if limit.used and limit.used >= limit.hard * view.thresholds["quota_tight_ratio"]
    ]
    asked = only_suspects(view, r"failing|broken|blocked|affected|problem", r"quota.*(?:100 ?%|full|used up)")
    workloads = inventory(view, namespace).workloads
    harmless = asked and not suspects(view, namespace) and not any(lacks_pods(view, one) for one in workloads)
    for limit in tight:
        proof, facts = (_line(limit),), _facts(limit)
        if harmless:
            summary = f"The quota {limit}, so it will refuse more. Every workload has the pods that it wants."
            yield Finding(subject, Stance.HEALTHY, summary, proof=proof, facts=facts | {"about": "quota"})
        elif name_of(limit.quota) in named and (not resources or limit.resource in resources):
            summary = f"The quota {limit}; nothing that it has refused can be seen yet."
            yield Finding(subject, Stance.FOR, summary, limit.cause, proof=proof, facts=facts)
        elif limit.left <= 0 and limit.cause in ("quota-services-exceeded", "quota-storage-exceeded"):
            summary = f"The quota {limit}, and whatever it refused would have left no event."
            yield Finding(subject, Stance.FOR, summary, limit.cause, strength(False), proof, facts=facts)
        else:
            yield Finding(subject, Stance.CONTEXT, f"The quota {limit}.", proof=proof, facts=facts)
    if limits and not tight:
        fullest = max(limits, key=lambda limit: limit.used / limit.hard if limit.hard else 0)
        summary = f"The quotas in {namespace} have room: at the fullest, {fullest}."
        yield Finding(subject, Stance.HEALTHY, summary, facts={"kind": "ResourceQuota", "about": "quota"})


def _pairs(text: str) -> dict[str, str]:
    return {key: value for key, _, value in (pair.partition("=") for pair in text.split(","))}


def _line(limit: QuotaLimit) -> str:
    figures = f"used {limit.used_text}, hard {limit.hard_text}"
    return f"ResourceQuota {name_of(limit.quota)}: {limit.resource} {figures}"


def _facts(limit: QuotaLimit) -> dict[str, str]:
    names = {"kind": "ResourceQuota", "quota": name_of(limit.quota), "resource": limit.resource}
    return names | {"hard": limit.hard_text, "used": limit.used_text}
