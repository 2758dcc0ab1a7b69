"""The live Source: one cluster and its monitoring. Nothing is contacted until it is read."""

from sreagent.config import Config
from sreagent.contracts.alert import Alert
from sreagent.contracts.reading import (
    Completeness,
    HelmRevision,
    KubeObject,
    LogStream,
    Reading,
    Series,
    Silence,
    missing,
)
from sreagent.contracts.target import Window
from sreagent.sources.kubectl import Kubectl
from sreagent.sources.kubernetes import Kubernetes
from sreagent.sources.trouble import reported


class LiveSource:
    name = "live"
    known_gaps: tuple[str, ...] = ()

    def __init__(self, config: Config, context: str) -> None:
        self._kubernetes = Kubernetes(Kubectl(context, config.pass_env))

    @reported
    def namespaces(self) -> Reading[list[str]]:
        listed = self._kubernetes.objects("namespaces", "")
        names = [item["metadata"]["name"] for item in listed.value or []]
        return Reading(names, listed.completeness, listed.reason)

    @reported
    def objects(self, kind: str, namespace: str) -> Reading[list[KubeObject]]:
        return self._kubernetes.objects(kind, namespace)

    @reported
    def custom_kinds(self, namespace: str) -> Reading[list[str]]:
        return self._kubernetes.custom_kinds()

    @reported
    def logs(self, namespace: str, pod: str, container: str, previous: bool, lines: int) -> Reading[str]:
        return self._kubernetes.logs(namespace, pod, container, previous, lines)

    @reported
    def helm_history(self, namespace: str, release: str) -> Reading[list[HelmRevision]]:
        return self._kubernetes.helm_history(namespace, release)

    def search_logs(self, expression: str, window: Window, lines: int) -> Reading[list[LogStream]]:
        return missing(Completeness.NOT_CONFIGURED)

    def signal(self, name: str, namespace: str, window: Window) -> Reading[list[Series]]:
        return missing(Completeness.NOT_CONFIGURED)

    def query(self, expression: str, window: Window) -> Reading[list[Series]]:
        return missing(Completeness.NOT_CONFIGURED)

    def alerts(self) -> Reading[list[Alert]]:
        return missing(Completeness.NOT_CONFIGURED)

    def silences(self) -> Reading[list[Silence]]:
        return missing(Completeness.NOT_CONFIGURED)

    def topology(self) -> Reading[dict[str, dict[str, list[str]]]]:
        return missing(Completeness.NOT_CONFIGURED)
