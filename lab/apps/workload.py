"""A workload in a few lines, and the Kubernetes objects that it stands for."""

from dataclasses import dataclass, field
from pathlib import Path

from lab.api import Object
from lab.manifests import resource, service

PASSWORD = "made-up-1"

_SOURCES = Path(__file__).parent / "src"
# The image, the command, and the lines that each program starts with.
_LANGUAGES = {
    "python": (
        "python:3.11-slim",
        "python3 /srv/main.py",
        "import json, os, random, time\nfrom web import *\n",
    ),
    "node": ("node:18-slim", "node /srv/main.js", "const {log, serve, call, env} = require('./web');\n"),
    "java": ("eclipse-temurin:17", "java -XX:TieredStopAtLevel=1 -Xmx96m /srv/Main.java", ""),
    "sh": ("busybox:1.36", "sh -eu /srv/main.sh", ""),
}
_OWNER = f"CREATE ROLE app LOGIN PASSWORD '{PASSWORD}'; ALTER DATABASE app OWNER TO app; SET ROLE app;\n"


@dataclass(frozen=True)
class Workload:
    # A language, nginx, postgres or redis; and its program, site, schema or arguments.
    runs: str
    code: str = ""
    env: dict[str, str] = field(default_factory=dict)
    # The PostgreSQL workload that it logs in to.
    database: str = ""
    # Files in /etc/app, and the size of a volume at /data.
    config: dict[str, str] = field(default_factory=dict)
    disk: str = ""
    # A worker has no port. With a schedule it is a CronJob.
    worker: bool = False
    schedule: str = ""
    # Fields that replace those of the container and of the pod's spec.
    container: Object = field(default_factory=dict)
    pod: Object = field(default_factory=dict)

    @property
    def port(self) -> int:
        return 0 if self.worker or self.schedule else {"postgres": 5432, "redis": 6379}.get(self.runs, 8080)

    @property
    def is_store(self) -> bool:
        return self.runs in ("postgres", "redis")


class Manifest:
    def __init__(self, name: str, workload: Workload) -> None:
        self._name, self._workload = name, workload
        self._mounts: list[Object] = []
        self._volumes: list[Object] = []
        self.items: list[Object] = []
        container = self._program() | self._surroundings() | workload.container
        pod = {
            "containers": [container | {"volumeMounts": self._mounts}],
            "volumes": self._volumes,
            "enableServiceLinks": False,
            "automountServiceAccountToken": False,
            "terminationGracePeriodSeconds": 5,
        }
        self.items.append(self._controller(pod | workload.pod))
        for item in self.items:
            item["metadata"]["labels"] = {"app": name}

    def _mount(self, volume: str, path: str, **source: Object) -> None:
        self._mounts.append({"name": volume, "mountPath": path})
        self._volumes.append({"name": volume, **source})

    def _secret(self, suffix: str, data: dict[str, str]) -> str:
        self.items.append(resource("v1", "Secret", name := f"{self._name}-{suffix}", stringData=data))
        return name

    def _config(self, path: str, files: dict[str, str]) -> None:
        self.items.append(resource("v1", "ConfigMap", name := f"{self._name}-config", data=files))
        self._mount("config", path, configMap={"name": name})

    def _program(self) -> Object:
        runs, code = self._workload.runs, self._workload.code
        if runs == "nginx":
            self._config("/etc/nginx/conf.d", {"site.conf": f"server {{\nlisten 8080;\n{code}\n}}\n"})
            return {"image": "nginx:1.22"}
        if runs == "redis":
            return {"image": "redis:7.0", "args": ["--protected-mode", "no", *code.split()]}
        if runs == "postgres":
            schema = self._secret("init", {"init.sql": _OWNER + code})
            self._mount("init", "/docker-entrypoint-initdb.d", secret={"secretName": schema})
            return {"image": "postgres:15", "args": ["-c", "shared_buffers=16MB"]}
        # A Secret's values are not recorded, so the source is out of sight, as it is in an image.
        image, command, preamble = _LANGUAGES[runs]
        main = Path(command.split()[-1])
        files = {path.name: path.read_text() for path in _SOURCES.glob(f"web{main.suffix}")}
        self._mount(
            "app", "/srv", secret={"secretName": self._secret("app", files | {main.name: preamble + code})}
        )
        return {"image": image, "command": command.split()}

    def _surroundings(self) -> Object:
        workload, env = self._workload, dict(self._workload.env)
        resources = {"requests": {"cpu": "10m", "memory": "32Mi"}, "limits": {"memory": "256Mi"}}
        fields: Object = {"name": self._name, "resources": resources}
        if workload.runs == "postgres":
            env |= {"POSTGRES_DB": "app", "PGDATA": "/data/pg"}
            fields["envFrom"] = [
                {"secretRef": {"name": self._secret("login", {"POSTGRES_PASSWORD": PASSWORD})}}
            ]
        if workload.database:
            env |= {"PGHOST": workload.database, "PGUSER": "app", "PGAPPNAME": self._name}
            fields["envFrom"] = [{"secretRef": {"name": self._secret("login", {"PGPASSWORD": PASSWORD})}}]
        if workload.config:
            self._config("/etc/app", workload.config)
        if workload.disk:
            spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": workload.disk}}}
            self.items.append(resource("v1", "PersistentVolumeClaim", self._name, spec=spec))
            self._mount("data", "/data", persistentVolumeClaim={"claimName": self._name})
        if port := workload.port:
            self.items.append(service(self._name, port))
            fields["ports"] = [{"containerPort": port}]
            fields["readinessProbe"] = {"tcpSocket": {"port": port}, "periodSeconds": 5, "timeoutSeconds": 3}
        return fields | {"env": [{"name": key, "value": value} for key, value in env.items()]}

    def _controller(self, pod: Object) -> Object:
        name, labels = self._name, {"app": self._name}
        template = {"metadata": {"labels": labels}, "spec": pod}
        if schedule := self._workload.schedule:
            pod["restartPolicy"] = "Never"
            job = {"spec": {"backoffLimit": 0, "template": template}}
            spec = {"schedule": schedule, "failedJobsHistoryLimit": 3, "jobTemplate": job}
            return resource("batch/v1", "CronJob", name, spec=spec)
        spec = {"replicas": 1, "selector": {"matchLabels": labels}, "template": template}
        if self._workload.is_store:
            return resource("apps/v1", "StatefulSet", name, spec=spec | {"serviceName": name})
        return resource("apps/v1", "Deployment", name, spec=spec | {"strategy": {"type": "Recreate"}})
