"""What each Service's selector really selects."""

from sreagent.analysis.kube.inventory import Workload, dig, labels_of, name_of
from sreagent.analysis.kube.pods import is_live, is_ready
from sreagent.analysis.metrics.exporters import probes
from sreagent.analysis.network.services import services
from sreagent.analysis.view import MissingData, View
from sreagent.contracts.reading import KubeObject
from sreagent.contracts.record import record


@record
class Selection:
    service: KubeObject
    # Those whose pods, or whose template, it selects.
    workloads: list[Workload]

    @property
    def name(self) -> str:
        return name_of(self.service)

    @property
    def selector(self) -> dict[str, str]:
        return dict(self.service["spec"]["selector"])

    @property
    def ports(self) -> list[KubeObject]:
        return list(dig(self.service, "spec", "ports", default=[]))

    @property
    def headless(self) -> bool:
        return bool(dig(self.service, "spec", "clusterIP") == "None")

    def selects(self, pod: KubeObject) -> bool:
        return self.selector.items() <= labels_of(pod).items()

    def pod_of(self, workload: Workload) -> KubeObject | None:
        """One of the workload's pods that it selects: a ready one if there is any."""
        pods = [pod for pod in workload.pods if is_live(pod) and self.selects(pod)]
        return next(filter(is_ready, pods), pods[0] if pods else None)


def routes(view: View, namespace: str) -> list[Selection]:
    """The Services that have a selector. Raises MissingData if they cannot be listed."""
    return view.derived(_routes, namespace)


def target_of(port: KubeObject) -> object:
    return port.get("targetPort") or port.get("port")


def reachability(view: View, route: Selection, port: int | None = None) -> bool | None:
    """Whether any blackbox probe gets through to the Service now; None if there is no probe."""
    results = probes(view, dig(route.service, "metadata", "namespace", default="")).get(route.name, [])
    found = [probe.succeeded for probe in results if port is None or probe.port in ("", str(port))]
    return any(found) if found else None


def is_published(view: View, route: Selection, port: KubeObject) -> bool:
    """Whether the cluster's own controller has found a pod's port for this port of the Service."""
    namespace = dig(route.service, "metadata", "namespace", default="")
    return (route.name, port.get("name") or "") in view.derived(_published, namespace)


def _published(view: View, namespace: str) -> set[tuple[str, str]]:
    slices = view.branch().objects("endpointslices", namespace)
    if slices:
        groups = [(labels_of(item).get("kubernetes.io/service-name", ""), item) for item in slices]
    else:
        listed = view.objects("endpoints", namespace) or []
        groups = [(name_of(item), subset) for item in listed for subset in item.get("subsets") or []]
    return {
        (service, port.get("name") or "") for service, group in groups for port in group.get("ports") or []
    }


def _routes(view: View, namespace: str) -> list[Selection]:
    known = services(view, namespace)
    if not known.seen:
        raise MissingData
    found = []
    for backed in known.by_name.values():
        spec = dig(backed.service, "spec", default={})
        if spec.get("selector") and spec.get("type") != "ExternalName":
            route = Selection(backed.service, [])
            route.workloads.extend(
                workload
                for workload in backed.workloads
                if route.selects(workload.template) or route.pod_of(workload)
            )
            found.append(route)
    return found
