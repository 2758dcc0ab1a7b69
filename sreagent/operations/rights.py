"""Asks the cluster, in one request, which of the rights that a plan needs the login lacks."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from sreagent.operations.kube import GROUPS, Command, Kube, compact
from sreagent.operations.plan import ChangePlan
from sreagent.operations.steps import Create, Delete, Exec, Patch
from sreagent.sources.kubectl import error_of


class Right(NamedTuple):
    verb: str
    resource: str
    namespace: str
    group: str = ""
    subresource: str = ""
    name: str = ""


def missing_rights(kube: Kube, plan: ChangePlan, with_lock: bool) -> list[str]:
    """Such as `patch deployments.apps in shop`."""
    rights = list(dict.fromkeys(_needed(plan, with_lock)))
    reviews = [
        {
            "apiVersion": "authorization.k8s.io/v1",
            "kind": "SelfSubjectAccessReview",
            "spec": {"resourceAttributes": right._asdict()},
        }
        for right in rights
    ]
    argv = ("create", "--validate=false", "-f", "-", "-o", "jsonpath={.status.allowed} ")
    result = kube.run(Command(argv, compact({"apiVersion": "v1", "kind": "List", "items": reviews})))
    if not result.ok:
        raise error_of(result)
    verbs = defaultdict(list)
    for right, allowed in zip(rights, result.stdout.split(), strict=True):
        if allowed != "true":
            resource = ".".join(filter(None, [right.resource, right.group]))
            where = f" in {right.namespace}" if right.namespace else ""
            verbs["/".join(filter(None, [resource, right.subresource])) + where].append(right.verb)
    return [f"{', '.join(lacking)} {what}" for what, lacking in verbs.items()]


def _needed(plan: ChangePlan, with_lock: bool) -> Iterator[Right]:
    for step in plan.steps:
        ref = step.ref
        on_it = Right("", f"{ref.kind.lower()}s", ref.namespace, GROUPS.get(ref.kind, ""), name=ref.name)
        if isinstance(step, Patch):
            yield on_it._replace(verb="patch")
        elif isinstance(step, Delete) and step.evict:
            yield Right("create", "pods", ref.namespace, subresource="eviction")
        elif isinstance(step, Delete):
            yield on_it._replace(verb="delete")
        elif isinstance(step, Create):
            yield on_it._replace(verb="create", name="")
        elif isinstance(step, Exec):
            yield on_it._replace(verb="create", subresource="exec")
        else:
            yield from (Right(verb, "secrets", ref.namespace) for verb in ("create", "update"))
    for namespace in plan.domain.namespaces if with_lock else ():
        for verb in ("get", "list", "create", "patch", "delete"):
            yield Right(verb, "leases", namespace, GROUPS["Lease"])
