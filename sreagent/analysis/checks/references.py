"""ServiceAccounts, Secrets and ConfigMaps that a pod needs and that do not exist."""

import re
from collections.abc import Iterator

from sreagent.analysis.api import (
    Finding,
    KubeObject,
    MissingData,
    View,
    Workload,
    blame,
    by_name,
    check,
    dig,
    inventory,
)
from sreagent.analysis.kube.containers import Container
from sreagent.analysis.kube.events import last_message, message_of, with_reason
from sreagent.analysis.kube.problems import (
    Suspect,
    diagnose_each,
    lacks_pods,
    refusal,
    refused_since,
    suspects,
)
from sreagent.contracts.record import record

_SECRET, _CONFIG_MAP = "Secret", "ConfigMap"
# For each kind: its field in env, in envFrom and in a volume.
_FIELDS = {
    _SECRET: ("secretKeyRef", "secretRef", "secret"),
    _CONFIG_MAP: ("configMapKeyRef", "configMapRef", "configMap"),
}


@record
class _Reference:
    kind: str
    name: str
    key: str
    used_for: str
    container: str = ""

    def reported_in(self, message: str) -> bool:
        if not self.key:
            return f'{self.kind.lower()} "{self.name}" not found' in message
        key = re.escape(self.key)
        return bool(re.search(rf"find key {key} in {self.kind} |non-existent \w+ key: {key}(\s|$)", message))


@check("service-accounts")
def service_accounts(view: View, namespace: str) -> Iterator[Finding]:
    """Events about an account that was created a moment after its pods are common, so the list decides."""
    stalled = {
        suspect.workload.name: last_message(suspect.events, "FailedMount")
        for suspect in suspects(view, namespace)
        if suspect.unstarted
    }
    unseen = False
    for workload in inventory(view, namespace).workloads:
        if not lacks_pods(view, workload) and not stalled.get(workload.name):
            continue
        spec = dig(workload.template, "spec", default={})
        name = spec.get("serviceAccountName") or spec.get("serviceAccount") or "default"
        messages = (refusal(view, workload), stalled.get(workload.name, ""))
        event = next(
            (text for text in messages if re.search(f'accounts? "{re.escape(name)}" not found', text)), ""
        )
        accounts = by_name(view, "serviceaccounts", namespace)
        unseen = unseen or accounts is None
        if event if accounts is None else name not in accounts and (event or name != "default"):
            yield _missing_account(workload, name, event, direct=accounts is not None)
    if unseen:
        raise MissingData


def _missing_account(workload: Workload, name: str, event: str, direct: bool) -> Finding:
    return blame(
        workload,
        "service-account-missing",
        f"{workload.name} gets no new pods: there is no ServiceAccount {name} in {workload.namespace}.",
        proof=[f"serviceAccountName: {name}", event],
        since=refused_since(workload),
        direct=direct,
        facts={"service_account": name},
    )


@check("config-references")
def config_references(view: View, namespace: str) -> Iterator[Finding]:
    return diagnose_each(view, namespace, _missing_config)


def _missing_config(view: View, suspect: Suspect) -> Iterator[Finding]:
    """Only references that hold the pod up now: a running container has already read its own."""
    waiting = [item for item in suspect.containers if item.waiting == "CreateContainerConfigError"]
    references = [reference for container in waiting for reference in _in_environment(container)]
    if suspect.unstarted:
        references += _in_volumes(suspect.pod)
    messages = [item.waiting_message for item in waiting]
    messages += map(message_of, reversed(with_reason(suspect.events, "Failed", "FailedMount")))
    for reference in references:
        event = next(filter(reference.reported_in, messages), "")
        existing = by_name(view, f"{reference.kind.lower()}s", suspect.workload.namespace)
        if _is_absent(reference, existing, event):
            yield _missing_reference(suspect, reference, event, direct=existing is not None)


def _is_absent(reference: _Reference, existing: dict[str, KubeObject] | None, event: str) -> bool:
    if existing is None:
        return bool(event)
    if (found := existing.get(reference.name)) is None:
        # The token volume's own ConfigMap is in every namespace, whether or not it was listed.
        return not reference.key and (reference.name != "kube-root-ca.crt" or bool(event))
    keys = dig(found, "data", default={}).keys() | dig(found, "binaryData", default={}).keys()
    return bool(reference.key) and reference.key not in keys and bool(keys or event)


def _missing_reference(suspect: Suspect, reference: _Reference, event: str, direct: bool) -> Finding:
    workload = suspect.workload
    problem = f"has no key {reference.key}" if reference.key else f"does not exist in {workload.namespace}"
    return blame(
        workload,
        f"{reference.kind.lower()}-missing",
        f"{workload.name} cannot start: the {reference.kind} {reference.name}, "
        f"which it needs for {reference.used_for}, {problem}.",
        proof=[event or f"{reference.used_for}: {reference.kind} {reference.name} {reference.key}"],
        since=suspect.since,
        direct=direct,
        facts={
            reference.kind.lower(): reference.name,
            "key": reference.key,
            "container": reference.container,
        },
    )


def _in_environment(container: Container) -> Iterator[_Reference]:
    for kind, (one_key, whole, _) in _FIELDS.items():
        for entry in dig(container.spec, "envFrom", default=[]):
            yield from _required(kind, entry.get(whole), "its environment", container.name)
        for entry in dig(container.spec, "env", default=[]):
            source = dig(entry, "valueFrom", one_key)
            yield from _required(kind, source, f"the variable {entry.get('name')}", container.name)


def _in_volumes(pod: KubeObject) -> Iterator[_Reference]:
    for volume in dig(pod, "spec", "volumes", default=[]):
        for source in (volume, *dig(volume, "projected", "sources", default=[])):
            for kind, (_, _, field) in _FIELDS.items():
                yield from _required(kind, source.get(field), f"the volume {volume.get('name')}", "")


def _required(kind: str, source: KubeObject | None, used_for: str, container: str) -> Iterator[_Reference]:
    """The object itself, and then each key."""
    if source and not source.get("optional"):
        name = source.get("name") or source.get("secretName", "")
        keys = [source.get("key"), *(item.get("key") for item in dig(source, "items", default=[]))]
        for key in ("", *filter(None, keys)):
            yield _Reference(kind, name, key, used_for, container)
