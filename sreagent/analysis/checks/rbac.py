"""A call that the API server refuses, set against the Roles of the ServiceAccount that made it."""

import re
from collections.abc import Iterator

from sreagent.analysis.api import (
    Finding,
    KubeObject,
    View,
    Workload,
    blame,
    by_name,
    check,
    dig,
    inventory,
    listing,
    minutes,
    name_of,
)
from sreagent.analysis.logs.errors.anomalies import anomalies_of
from sreagent.analysis.logs.errors.weights import Anomaly
from sreagent.analysis.logs.reading.workloads import namespace_logs
from sreagent.analysis.network.call_graph import dependents
from sreagent.contracts.record import record

# Programs log the API server's sentence as it is, or inside JSON with its quotes escaped.
_REFUSED = re.compile(
    r"(?:(?P<name>[\w.:-]+) is forbidden: )?User system:serviceaccount:(?P<home>[\w-]+):(?P<account>[\w.-]+) "
    r"cannot (?P<verb>\w+) resource (?P<resource>[\w/.-]+) in API group (?P<group>[\w.-]*) "
    r"(?:in the namespace (?P<namespace>[\w-]+)|at the cluster scope)"
)
_QUOTES = re.compile(r"""\\*["']|\\u0022|&quot;""")


@record
class _Call:
    home: str
    account: str
    verb: str
    resource: str
    group: str
    # Empty at the cluster scope.
    namespace: str
    name: str

    def __str__(self) -> str:
        where = f"in {self.namespace}" if self.namespace else "across the cluster"
        return f"{self.verb} {self.resource}{f'.{self.group}' if self.group else ''} {where}"


@check("api-permissions")
def api_permissions(view: View, namespace: str) -> Iterator[Finding]:
    namespace_logs(view, namespace)
    for workload in inventory(view, namespace).workloads:
        for hit in anomalies_of(view, workload):
            line = hit.message.text
            match = _REFUSED.search(_QUOTES.sub("", line)) if "serviceaccount" in line else None
            if match and (found := _finding(view, workload, _Call(**match.groupdict("")), hit)):
                yield found
                break


def _finding(view: View, workload: Workload, call: _Call, hit: Anomaly) -> Finding | None:
    """None if the call is allowed by now, or the Roles cannot be read."""
    local = by_name(view, "rolebindings", call.namespace) if call.namespace else {}
    wide = by_name(view.branch() if call.namespace else view, "clusterrolebindings")
    if local is None or (wide is None and not call.namespace):
        return None
    bindings = [item for item in (*local.values(), *(wide or {}).values()) if _binds(item, call)]
    roles = {name_of(item): _role_of(view, item, call) for item in bindings}
    if any(_allows(rule, call) for role in roles.values() for rule in dig(role, "rules", default=[])):
        return None
    own = [item for item in bindings if _names(item, call.account, call.home)]
    role = next((dig(item, "roleRef", "name") for item in own if dig(item, "roleRef", "kind") == "Role"), "")
    lately = view.now - hit.message.last <= minutes(view, "log_ongoing_minutes")
    ongoing = hit.log.failing or workload.subject in view.target.focus or (lately and hit.count > 1)
    return blame(
        workload,
        "rbac-permission-missing",
        f"{workload.name} may not {call}: {_why(view, call, own, roles, list(local.values()))}.",
        proof=[hit.proof, *(_rules_line(roles[name_of(item)]) for item in own[:2])],
        since=hit.since,
        # A refusal that is not repeated may be a program finding out what it may do.
        direct=ongoing,
        explains=dependents(view, workload.subject) if ongoing else (),
        facts={
            "service_account": call.account,
            "verb": call.verb,
            "resource": call.resource + (f".{call.group}" if call.group else ""),
            "role": role,
            "in_namespace": call.namespace,
        },
    )


def _why(
    view: View,
    call: _Call,
    own: list[KubeObject],
    roles: dict[str, KubeObject | None],
    local: list[KubeObject],
) -> str:
    account = f"its ServiceAccount {call.account}"
    for binding in own:
        if roles[name_of(binding)] == {}:
            return (
                f"the binding {name_of(binding)} gives {account} the {_reference(binding)}, which "
                "does not exist"
            )
    if own:
        return f"{account} has the {listing(map(_reference, own))}, which does not allow that"
    for binding in local:
        for subject in dig(binding, "subjects", default=[]):
            if subject.get("name") == call.account:
                return (
                    f"the RoleBinding {name_of(binding)} is for {call.account} in "
                    f"{subject.get('namespace')}, not in {call.home}"
                )
        if any(_allows(rule, call) for rule in dig(_role_of(view, binding, call), "rules", default=[])):
            others = [
                each["name"]
                for each in dig(binding, "subjects", default=[])
                if each["kind"] == "ServiceAccount"
            ]
            if others and call.account == "default":
                return (
                    f"it runs as the ServiceAccount default, and the {_reference(binding)} is bound "
                    f"to {listing(others)}"
                )
    at_home = (by_name(view.branch(), "rolebindings", call.home) or {}).values()
    if call.namespace != call.home and any(_names(item, call.account, call.home) for item in at_home):
        return f"{account} has only a RoleBinding in {call.home}, which gives no rights outside it"
    return f"no {'' if call.namespace else 'Cluster'}RoleBinding names {account}"


def _names(binding: KubeObject, account: str, home: str) -> bool:
    default = dig(binding, "metadata", "namespace")
    return any(
        (subject["kind"], subject["name"], subject.get("namespace") or default)
        == ("ServiceAccount", account, home)
        or subject["name"] == f"system:serviceaccount:{home}:{account}"
        for subject in dig(binding, "subjects", default=[])
    )


def _binds(binding: KubeObject, call: _Call) -> bool:
    groups = {"system:authenticated", "system:serviceaccounts", f"system:serviceaccounts:{call.home}"}
    subjects = dig(binding, "subjects", default=[])
    return _names(binding, call.account, call.home) or any(each["name"] in groups for each in subjects)


def _role_of(view: View, binding: KubeObject, call: _Call) -> KubeObject | None:
    """Empty if it does not exist; None if that cannot be seen."""
    wide = dig(binding, "roleRef", "kind") == "ClusterRole"
    roles = by_name(view.branch(), "clusterroles") if wide else by_name(view, "roles", call.namespace)
    return None if roles is None else roles.get(dig(binding, "roleRef", "name"), {})


def _allows(rule: KubeObject, call: _Call) -> bool:
    wanted = {"verbs": call.verb, "apiGroups": call.group, "resources": call.resource}
    named = not rule.get("resourceNames") or call.name in rule["resourceNames"]
    return named and all({value, "*"} & set(rule.get(key) or []) for key, value in wanted.items())


def _reference(binding: KubeObject) -> str:
    return f"{dig(binding, 'roleRef', 'kind')} {dig(binding, 'roleRef', 'name')}"


def _rules_line(role: KubeObject | None) -> str:
    rules = [
        f"{', '.join(rule.get('verbs') or [])} on {', '.join(rule['resources'])}"
        + (f" in API group {', '.join(rule['apiGroups'])}" if any(rule.get("apiGroups") or []) else "")
        for rule in dig(role, "rules", default=[])
        if rule.get("resources")
    ]
    return f"{role.get('kind')} {name_of(role)} allows {'; '.join(rules) or 'nothing'}" if role else ""
