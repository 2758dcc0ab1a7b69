"""A namespace's Services, joined to the workloads behind them."""

from collections import defaultdict

from sreagent.analysis.kube.inventory import (
    Workload,
    by_name,
    dig,
    inventory,
    labels_of,
    name_of,
    owner_names,
)
from sreagent.analysis.metrics.served import served_names
from sreagent.analysis.view import MissingData, View
from sreagent.contracts.reading import KubeObject
from sreagent.contracts.record import record
from sreagent.contracts.target import Subject


@record
class BackedService:
    """A Service and what stands behind it."""

    service: KubeObject
    workloads: tuple[Workload, ...]

    @property
    def name(self) -> str:
        return name_of(self.service)

    @property
    def headless(self) -> bool:
        return bool(dig(self.service, "spec", "clusterIP") == "None")

    @property
    def ports(self) -> list[int]:
        return sorted({port["port"] for port in dig(self.service, "spec", "ports", default=[])})

    def refuses(self, port: int | None) -> bool:
        """A headless or external name resolves past the Service, so its port list binds nobody."""
        direct = self.headless or dig(self.service, "spec", "type") == "ExternalName"
        return port is not None and not direct and bool(self.ports) and port not in self.ports


@record
class Services:
    # False when the Services could not all be listed, so that none can be called missing.
    seen: bool
    by_name: dict[str, BackedService]
    by_address: dict[str, BackedService]
    workloads: dict[str, Workload]
    by_pod: dict[str, Workload]
    # The Services in front of each workload, by its name.
    fronts: dict[str, list[BackedService]]

    def behind(self, name: str) -> tuple[Workload, ...]:
        """The workloads that a name in a topology, a series or an alert stands for."""
        if name in self.workloads:
            return (self.workloads[name],)
        if name in self.by_name:
            return self.by_name[name].workloads
        if name in self.by_pod:
            return (self.by_pod[name],)
        return tuple(self.workloads[owner] for owner in owner_names(name) if owner in self.workloads)[:1]


def services(view: View, namespace: str) -> Services:
    """Raises MissingData if the pods cannot be listed."""
    return view.derived(_build, namespace)


def workloads_named(view: View, namespace: str, name: str) -> tuple[Workload, ...]:
    """What a name in a series or a span stands for. Where no pods can be listed, it is taken at its word."""
    try:
        found = services(view, namespace).behind(name)
    except MissingData:
        return (_unlisted(namespace, name),) if name else ()
    return found or ((_unlisted(namespace, name),) if runs_outside(view, namespace, name) else ())


def runs_outside(view: View, namespace: str, name: str) -> bool:
    """Such as a managed database or a function: its requests are measured, and no pod serves them."""
    candidates = view.branch().derived(_without_pods, namespace, view.target.focus)
    return name in candidates and name in served_names(view, namespace)


def _without_pods(view: View, namespace: str, focus: tuple[Subject, ...]) -> set[str]:
    """A series alone may be a workload under another name, so the alert, a call or a Service must name it."""
    try:
        known = services(view, namespace)
    except MissingData:
        return set()
    calls = (view.topology() or {}).get(namespace, {})
    paged = (subject.name for subject in focus if subject.namespace == namespace)
    named = {*paged, *known.by_name, *calls, *(callee for callees in calls.values() for callee in callees)}
    selecting = {name for name, backed in known.by_name.items() if dig(backed.service, "spec", "selector")}
    return {name for name in named - selecting if not known.behind(name)}


def workload_of(view: View, subject: Subject) -> Workload:
    listed = subject.namespace in view.target.own_and_related
    found = workloads_named(view, subject.namespace, subject.name) if listed else ()
    return next(
        (each for each in found if each.subject == subject), _unlisted(subject.namespace, subject.name)
    )


def _unlisted(namespace: str, name: str) -> Workload:
    return Workload("Service", name, namespace, {})


def _build(view: View, namespace: str) -> Services:
    index = inventory(view, namespace)
    listed = view.objects("services", namespace)
    whole = by_name(view, "services", namespace) is not None
    workloads = {workload.name: workload for workload in index.workloads}
    carriers: dict[tuple[str, str], set[str]] = defaultdict(set)
    for workload in index.workloads:
        for pod in (workload.template, *workload.pods):
            for label in labels_of(pod).items():
                carriers[label].add(workload.name)
    named = {}
    fronts: dict[str, list[BackedService]] = {name: [] for name in workloads}
    for service in listed or []:
        selector = dig(service, "spec", "selector", default={})
        matches = sorted((carriers[label] for label in selector.items()), key=len)
        # A Service whose selector is broken still stands for the workload of its name.
        names = (set.intersection(*matches) if matches else None) or {name_of(service)}
        behind = tuple(workloads[name] for name in sorted(names) if name in workloads)
        named[name_of(service)] = BackedService(service, behind)
        for workload in behind:
            fronts[workload.name].append(named[name_of(service)])
    by_address = {dig(backed.service, "spec", "clusterIP"): backed for backed in named.values()}
    return Services(whole, named, by_address, workloads, index.by_pod, fronts)
