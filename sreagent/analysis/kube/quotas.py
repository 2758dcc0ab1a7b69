"""What a ResourceQuota charges for a pod or a claim, and what it has left."""

import re
from collections.abc import Iterator
from dataclasses import replace

from sreagent.analysis.kube.inventory import by_name, dig, name_of
from sreagent.analysis.kube.pods import resources_of
from sreagent.analysis.kube.quantity import exceeds, parse_quantity
from sreagent.analysis.kube.selectors import holds
from sreagent.analysis.view import View
from sreagent.contracts.finding import Finding, Stance, Strength
from sreagent.contracts.reading import KubeObject
from sreagent.contracts.record import record

_CAUSES = {
    "quota-cpu-exceeded": re.compile(r"(requests\.|limits\.)?cpu"),
    "quota-memory-exceeded": re.compile(r"(requests\.|limits\.)?memory"),
    "quota-pods-exceeded": re.compile(r"(count/)?pods"),
    "quota-services-exceeded": re.compile(r"(count/)?services(\.nodeports|\.loadbalancers)?"),
    "quota-storage-exceeded": re.compile(r".*(storage|persistentvolumeclaims)"),
}


@record
class QuotaLimit:
    """One line of one quota."""

    quota: KubeObject
    resource: str
    hard_text: str
    used_text: str

    @property
    def hard(self) -> float:
        return parse_quantity(self.hard_text)

    @property
    def used(self) -> float:
        return parse_quantity(self.used_text)

    @property
    def left(self) -> float:
        return self.hard - self.used

    @property
    def cause(self) -> str:
        return cause_of(self.resource)

    def refuses(self, amount: float) -> bool:
        return amount > 0 and exceeds(amount, self.left)

    def __str__(self) -> str:
        if self.left < 0:
            allowed = f"{self.hard_text} {self.resource}"
            return f"{name_of(self.quota)} allows {allowed} and has {self.used_text} in use"
        return f"{name_of(self.quota)} has {self.used_text} of {self.hard_text} {self.resource} in use"


def cause_of(resource: str) -> str:
    return next((cause for cause, names in _CAUSES.items() if names.fullmatch(resource)), "quota-exceeded")


def limits_of(quota: KubeObject) -> list[QuotaLimit]:
    hard = dig(quota, "status", "hard") or dig(quota, "spec", "hard", default={})
    used = dig(quota, "status", "used", default={})
    return [
        QuotaLimit(quota, resource, str(text), str(used.get(resource, 0))) for resource, text in hard.items()
    ]


def pod_charge(pod: KubeObject) -> dict[str, float]:
    charge = {"pods": 1.0, "count/pods": 1.0}
    for resource, amount in resources_of(pod, "requests").items():
        charge[resource] = charge[f"requests.{resource}"] = amount
    return charge | {f"limits.{resource}": amount for resource, amount in resources_of(pod, "limits").items()}


def claim_charge(spec: KubeObject) -> dict[str, float]:
    size = parse_quantity(dig(spec, "resources", "requests", "storage"))
    charge = {"persistentvolumeclaims": 1.0, "requests.storage": size}
    prefix = f"{spec.get('storageClassName')}.storageclass.storage.k8s.io/"
    return (
        charge
        | {prefix + key: amount for key, amount in charge.items()}
        | {"count/persistentvolumeclaims": 1}
    )


def covers(quota: KubeObject, pod: KubeObject) -> bool:
    """Whether the pod falls within the quota's scopes."""
    best_effort = not resources_of(pod, "requests").keys() & {"cpu", "memory"}
    terminating = dig(pod, "spec", "activeDeadlineSeconds") is not None
    scopes = {
        "BestEffort" if best_effort else "NotBestEffort": "",
        "Terminating" if terminating else "NotTerminating": "",
    }
    if priority := dig(pod, "spec", "priorityClassName"):
        scopes["PriorityClass"] = priority
    expressions = dig(quota, "spec", "scopeSelector", "matchExpressions", default=[])
    return all(scope in scopes for scope in dig(quota, "spec", "scopes", default=[])) and all(
        holds({**expression, "key": expression.get("scopeName")}, scopes) for expression in expressions
    )


def unless_refused(view: View, absence: Finding, thing: str) -> Iterator[Finding]:
    """What a quota refused leaves no trace, so with the quotas hidden its absence is only a lead."""
    namespace = absence.subject.namespace
    if by_name(view, "resourcequotas", namespace) is not None:
        yield absence
        return
    lead = replace(absence, strength=Strength.CORROBORATING)
    doubt = f"The quotas of {namespace} cannot be read, and one of them may have refused the {thing}."
    yield lead
    yield replace(lead, stance=Stance.AGAINST, summary=doubt, proof=(), explains=())
