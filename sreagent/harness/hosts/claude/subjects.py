"""Which objects a summary is evidence about: those of the reading that it really names."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from sreagent.analysis.kube.inventory import (
    Workload,
    controller_of,
    dig,
    inventory,
    labels_of,
    name_of,
    pod_controller,
)
from sreagent.analysis.kube.pods import is_live
from sreagent.analysis.view import MissingData, View
from sreagent.contracts.span import Span
from sreagent.contracts.target import Subject
from sreagent.harness.investigation import Investigation

_OF_THE_NAMESPACE = ("Namespace", "ResourceQuota", "LimitRange", "NetworkPolicy")
_OWNED = ("Pod", "ReplicaSet", "ControllerRevision", "Job")
_USED_BY_PODS = ("Secret", "ConfigMap", "PersistentVolumeClaim", "ServiceAccount")
_WORKLOAD_LABELS = ("service", "workload", "deployment", "statefulset", "daemonset", "destination_workload")
_KIND = re.compile(r"(workload|deploy|deployment|sts|statefulset|daemonset|cronjob|job|pod|svc|service)s?")


def words_in(text: str) -> set[str]:
    return set(re.findall(r"\w(?:[\w.-]*\w)?", text))


def subject_of(run: Investigation, text: str, cited: Sequence[str]) -> Subject:
    """`namespace/name`, `node NAME` or `namespace NAME`. kubectl's spellings and a pod's name will do."""
    *before, name = re.findall(r"[^\s/`]+", text.lower()) or [""]
    namespaces = run.incident.target.own_and_related
    if address := _address_inside(run, text):
        return address
    before = [word for word in before if word in namespaces or not _KIND.fullmatch(word)]
    if before in (["node"], ["namespace"]) and not ("/" in text and before[0] in namespaces):
        return Subject.node(name) if before == ["node"] else Subject.of_namespace(name)
    seen = {subject for one in cited if one in run.evidence for subject in run.evidence[one].subjects}
    known = {*(one for one in seen if one.name == name), *owners_in(run.view, name).values()}
    meant = [one for one in known if before in ([], [one.namespace])]
    if len(meant) == 1:
        return meant[0]
    return Subject.workload("/".join(before or (namespaces if len(namespaces) == 1 else ())), name)


def host_in(text: str) -> str:
    """Of a URL or of `external/HOST`, with its port."""
    found = re.search(r"://(?:[^/]*@)?([\w.:-]+)", text) or re.search(r"([\w.:-]+)\W*$", text)
    return found[1] if found else ""


def caller_of_outside(
    run: Investigation, text: str, outside: str, quoted: Sequence[Subject]
) -> Subject | None:
    """A host that is given as the object belongs in `outside`, and the object is the one that calls it."""
    host = host_in(text).lower()
    name = host.partition(":")[0]
    known = {one.name for found in run.evidence.values() for one in found.subjects}
    if name in known or _address_inside(run, text) or owners_in(run.view, name) or len(quoted) != 1:
        return None
    # A file's name has one dot, and a node's may have several.
    is_a_host = host == outside.lower() or (name.count(".") > 1 and not text.lower().startswith("node"))
    return quoted[0] if host and is_a_host else None


def _address_inside(run: Investigation, text: str) -> Subject | None:
    found = re.fullmatch(r"([\w-]+)\.([\w-]+)(\.svc[\w.]*)?(?::\d+)?", host_in(text).lower())
    read = {one.namespace for evidence in run.evidence.values() for one in evidence.subjects}
    if found and (found[3] or found[2] in {*run.incident.target.own_and_related, *read}):
        return Subject.workload(found[2], found[1])
    return None


def subjects_named(view: View, query: Mapping[str, Any], value: Any, shown: str) -> list[Subject]:
    """`shown` is the part of the reading that is being kept as evidence."""
    namespace = query.get("namespace", "")
    if "pod" in query:
        return [owner_of(view, namespace, query["pod"])] if value else []
    if "release" in query:
        return [Subject.workload(namespace, query["release"])] if value else []
    words = words_in(shown)
    items = value if isinstance(value, list) else []
    return list(dict.fromkeys(one for item in items for one in _of_item(view, query, item, words)))


def _of_item(view: View, query: Mapping[str, Any], item: Any, words: set[str]) -> Iterator[Subject]:
    if isinstance(item, Span):
        if item.service in words:
            yield Subject.workload(item.namespace or query["namespace"], item.service)
        return
    if labels := getattr(item, "labels", None) or dig(item, "labels"):
        yield from _of_labels(
            view, query, {name: text for name, text in labels.items() if text in words}, labels
        )
        return
    namespace = dig(item, "metadata", "namespace") or query.get("namespace", "")
    if about := dig(item, "involvedObject"):
        item = {"kind": about.get("kind"), "metadata": {"name": about.get("name")}}
    if name_of(item) in words:
        yield from _of_object(view, namespace, dig(item, "kind", default=""), item)


def _of_labels(
    view: View, query: Mapping[str, Any], named: Mapping[str, str], labels: Mapping[str, str]
) -> Iterator[Subject]:
    alone = view.target.namespaces[0] if len(view.target.namespaces) == 1 else ""
    namespace = labels.get("namespace") or query.get("namespace") or alone
    if "node" in named:
        yield Subject.node(named["node"])
    if namespace and "pod" in named:
        yield owner_of(view, namespace, named["pod"])
    elif namespace:
        yield from (Subject.workload(namespace, named[label]) for label in _WORKLOAD_LABELS if label in named)


def _of_object(view: View, namespace: str, kind: str, item: Any) -> Iterator[Subject]:
    name = name_of(item)
    if kind == "Node":
        yield Subject.node(name)
    elif kind in _OF_THE_NAMESPACE:
        yield Subject.of_namespace(namespace or name)
    elif kind == "Pod" and controller_of(item):
        yield owner_of(view, namespace, name, pod_controller(item)[1])
    elif kind in _OWNED:
        yield owner_of(view, namespace, name, (controller_of(item) or ("", ""))[1])
    elif kind == "EndpointSlice":
        yield Subject.workload(namespace, labels_of(item).get("kubernetes.io/service-name", name))
    elif kind in _USED_BY_PODS:
        yield from (one.subject for one in _workloads(view, namespace) if _refers_to(one, name))
    elif namespace:
        yield Subject.workload(namespace, name)
        if kind == "Service" and (selector := dig(item, "spec", "selector")):
            served = (
                one
                for one in _workloads(view, namespace)
                if selector.items() <= labels_of(one.template).items()
            )
            yield from (workload.subject for workload in served)


def owner_of(view: View, namespace: str, name: str, stated: str = "") -> Subject:
    """The workload that has this pod or Job or, for one that is gone, the one that it is named after."""
    workloads = _workloads(view, namespace)
    owners = [one.name for one in workloads if name in map(name_of, (*one.pods, *one.jobs))]
    namesakes = sorted(
        (one.name for one in workloads if name.startswith(f"{one.name}-")), key=len, reverse=True
    )
    return Subject.workload(namespace, next(filter(None, [*owners, stated, *namesakes, name])))


def owners_in(view: View, text: str) -> dict[str, Subject]:
    """The workload behind each pod's name or address in the text. An ended pod's address is reused."""
    words = words_in(text)
    owners: dict[str, Subject] = {}
    for namespace in view.target.own_and_related:
        for workload in _workloads(view, namespace):
            for pod in workload.pods:
                is_own = is_live(pod) and not dig(pod, "spec", "hostNetwork")
                names = {name_of(pod), dig(pod, "status", "podIP") if is_own else ""}
                owners |= dict.fromkeys(sorted(names & words), workload.subject)
    return owners


def _refers_to(workload: Workload, name: str) -> bool:
    """A pod's spec has a dozen ways to name such an object, each as a whole value."""
    return any(repr(name) in repr(pod.get("spec")) for pod in (workload.template, *workload.pods))


def _workloads(view: View, namespace: str) -> list[Workload]:
    try:
        return inventory(view.branch(), namespace).workloads
    except MissingData:
        return []
