"""The volumes of the container that wrote a log, to tell which one a line is about."""

import re

from sreagent.analysis.kube.inventory import dig
from sreagent.analysis.logs.reading.runs import Log
from sreagent.contracts.reading import KubeObject
from sreagent.contracts.record import record

_FROM_THE_API = ("configMap", "secret", "projected", "downwardAPI")


@record
class Mount:
    container: KubeObject
    volume: KubeObject
    path: str
    read_only: bool

    @property
    def source(self) -> str:
        return next((key for key in self.volume if key != "name"), "emptyDir")

    @property
    def keeps_data(self) -> bool:
        return self.source not in (*_FROM_THE_API, "emptyDir")


def mounts_of(log: Log) -> list[Mount]:
    spec = dig(log.pod, "spec", default={})
    volumes = {volume["name"]: volume for volume in spec.get("volumes") or []}
    return [
        Mount(container, volumes[mount["name"]], mount["mountPath"].rstrip("/"), bool(mount.get("readOnly")))
        for container in (*dig(spec, "containers", default=[]), *dig(spec, "initContainers", default=[]))
        if container["name"] == log.container
        for mount in container.get("volumeMounts") or []
        if mount["name"] in volumes
    ]


def named_in(line: str, mounts: list[Mount]) -> Mount | None:
    """The innermost mount that holds a path in the line."""
    holding = (mount for mount in mounts if re.search(rf"(?<![\w/.]){re.escape(mount.path)}(?![\w.-])", line))
    return max(holding, key=lambda mount: len(mount.path), default=None)
