"""From a name in an alert to the workloads behind it, within one namespace."""

from collections.abc import Callable, Iterator

from sreagent.analysis.kube.inventory import (
    Inventory,
    Workload,
    controller_of,
    dig,
    inventory,
    labels_of,
    name_of,
    owner_names,
)
from sreagent.analysis.network.names import stem
from sreagent.analysis.network.settings import settings
from sreagent.analysis.scope.labels import Clue
from sreagent.analysis.view import MissingData, View
from sreagent.contracts.reading import KubeObject
from sreagent.contracts.record import record

APP_LABELS = ("app", "app.kubernetes.io/name", "k8s-app")


@record
class _Namespace:
    view: View
    index: Inventory

    def get(self, kind: str, name: str) -> KubeObject:
        items = self.view.objects(kind, self.index.namespace) or []
        return next((item for item in items if name_of(item) == name), {})

    def where(self, wanted: Callable[[Workload], object]) -> list[str]:
        return [workload.name for workload in self.index.workloads if wanted(workload)]

    def workload(self, name: str) -> list[str]:
        return self.where(lambda workload: workload.name == name)

    def owner(self, generated: str) -> list[str]:
        return next(filter(None, map(self.workload, owner_names(generated))), [])

    def pod(self, name: str) -> list[str]:
        """A pod that is gone has left its controller's name in its own."""
        known = self.index.by_pod.get(name)
        return [known.name] if known else self.owner(name) or self.workload(name)

    def job(self, name: str) -> list[str]:
        owner = controller_of(self.get("jobs", name))
        return [owner[1]] if owner and owner[0] == "CronJob" else self.workload(name) or self.owner(name)

    def autoscaler(self, name: str) -> list[str]:
        scaled = dig(self.get("horizontalpodautoscalers", name), "spec", "scaleTargetRef", "name")
        return [scaled] if scaled else self.workload(name)

    def claim(self, name: str) -> list[str]:
        return self.where(lambda workload: _uses_claim(workload, name))

    def volume(self, name: str) -> list[str]:
        volumes = self.view.objects("persistentvolumes") or []
        bound = next((dig(item, "spec", "claimRef") for item in volumes if name_of(item) == name), None)
        return self.claim(dig(bound, "name")) if dig(bound, "namespace") == self.index.namespace else []

    def budget(self, name: str) -> list[str]:
        selector = dig(self.get("poddisruptionbudgets", name), "spec", "selector", "matchLabels")
        return self._selected(selector) or self.workload(name)

    def service(self, name: str) -> list[str]:
        """A Service whose selector is the fault selects nothing, so its name counts too."""
        return self._selected(dig(self.get("services", name), "spec", "selector")) or self.app(name)

    def ingress(self, name: str) -> list[str]:
        return [
            found for service in _backends(self.get("ingresses", name)) for found in self.service(service)
        ]

    def app(self, name: str) -> list[str]:
        return self.workload(name) or self.where(
            lambda workload: name in map(labels_of(workload.template).get, APP_LABELS)
        )

    def container(self, name: str) -> list[str]:
        """A sidecar's name points at no workload in particular."""
        found = self.where(lambda workload: any(item["name"] == name for item in workload.containers))
        return found if len(found) == 1 else []

    def word(self, name: str) -> list[str]:
        found = self.workload(name) or self.pod(name) or self.service(name) or self.claim(name)
        # Each of these costs a read, and few objects but workloads are named by an everyday word.
        return found or (self.autoscaler(name) or self.ingress(name) if "-" in name else [])

    def likeness(self, name: str) -> list[str]:
        return self.where(lambda workload: stem(workload.name) == name)

    def work(self, name: str) -> list[str]:
        """Its producers are configured with a topic too, so a workload that is named for it goes first."""
        configured = [
            workload
            for workload, own in settings(self.view, self.index.namespace).items()
            if any(name in setting.value.lower().split(",") for setting in own.values)
        ]
        named = self.likeness(stem(name.removesuffix("group")))
        return [workload for workload in configured if workload in named] or configured or named

    def _selected(self, selector: dict[str, str] | None) -> list[str]:
        wanted = (selector or {}).items()
        return self.where(
            lambda workload: (
                wanted
                and any(wanted <= labels_of(pod).items() for pod in (workload.template, *workload.pods))
            )
        )


_FOLLOWERS: dict[str, Callable[[_Namespace, str], list[str]]] = {
    "workload": _Namespace.workload,
    "jobs": _Namespace.job,
    "replicasets": _Namespace.owner,
    "horizontalpodautoscalers": _Namespace.autoscaler,
    "persistentvolumeclaims": _Namespace.claim,
    "persistentvolumes": _Namespace.volume,
    "poddisruptionbudgets": _Namespace.budget,
    "pods": _Namespace.pod,
    "services": _Namespace.service,
    "ingresses": _Namespace.ingress,
    "app": _Namespace.app,
    "container": _Namespace.container,
    "word": _Namespace.word,
    "likeness": _Namespace.likeness,
    "work": _Namespace.work,
}


def workloads_behind(view: View, namespace: str, clue: Clue) -> list[str]:
    """The names of the controllers that the clue leads to; none if it leads nowhere here."""
    try:
        index = inventory(view, namespace)
    except MissingData:
        return []
    return _FOLLOWERS[clue.kind](_Namespace(view, index), clue.name)


def _uses_claim(workload: Workload, claim: str) -> bool:
    pods = (workload.template, *workload.pods)
    volumes = (volume for pod in pods for volume in dig(pod, "spec", "volumes", default=[]))
    templates = dig(workload.controller, "spec", "volumeClaimTemplates", default=[])
    return any(dig(volume, "persistentVolumeClaim", "claimName") == claim for volume in volumes) or any(
        f"{name_of(template)}-{workload.name}" == claim.rpartition("-")[0] for template in templates
    )


def _backends(ingress: KubeObject) -> Iterator[str]:
    rules = dig(ingress, "spec", "rules", default=[])
    backends = [path.get("backend") for rule in rules for path in dig(rule, "http", "paths", default=[])]
    for backend in (*backends, dig(ingress, "spec", "defaultBackend")):
        if name := dig(backend, "service", "name"):
            yield name
