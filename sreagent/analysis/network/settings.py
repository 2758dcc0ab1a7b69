"""What a workload is configured with: its environment, its arguments and the files that it mounts."""

import re
from collections.abc import Iterator
from dataclasses import field

from sreagent.analysis.findings import listing
from sreagent.analysis.kube.inventory import Workload, dig, inventory, name_of
from sreagent.analysis.view import View
from sreagent.contracts.reading import KubeObject
from sreagent.contracts.record import record

# `$(NAME)` is Kubernetes' own; `${NAME:default}` and `${NAME:-default}` are the applications'.
_VARIABLE = re.compile(r"\$\((\w+)\)|\$\{([\w.-]+)(?::-?([^{}]*))?\}")
_FLAG = re.compile(r"(--?[\w.-]+)=(.*)", re.DOTALL)


@record
class Setting:
    name: str
    value: str
    # `env`, `args` or `ConfigMap NAME`
    source: str
    container: str = ""

    def __str__(self) -> str:
        return f"{self.source}: {self.name}={self.value}"


@record
class Settings:
    values: list[Setting] = field(default_factory=list)
    files: list[Setting] = field(default_factory=list)
    # The Secrets that feed the environment. Their values are never seen.
    secrets: list[str] = field(default_factory=list)
    config_maps: list[str] = field(default_factory=list)

    def expand(self, text: str) -> str:
        """A variable that is not set here, and has no default, stays as it is."""
        if "$" not in text:
            return text
        known = {setting.name: setting.value for setting in self.values}
        return _VARIABLE.sub(lambda match: known.get(match[1] or match[2]) or match[3] or match[0], text)


def settings(view: View, namespace: str) -> dict[str, Settings]:
    """By workload name."""
    return view.derived(_build, namespace)


def _build(view: View, namespace: str) -> dict[str, Settings]:
    maps = {name_of(item): item.get("data") or {} for item in view.objects("configmaps", namespace) or []}
    return {workload.name: _of(workload, maps) for workload in inventory(view, namespace).workloads}


def _of(workload: Workload, maps: dict[str, dict[str, str]]) -> Settings:
    found = Settings()
    for container in (*workload.containers, *dig(workload.template, "spec", "initContainers", default=[])):
        found.values.extend(_environment(container, maps, found).values())
        found.values.extend(_arguments(container))
    for volume in dig(workload.template, "spec", "volumes", default=[]):
        for source in (volume, *dig(volume, "projected", "sources", default=[])):
            if name := dig(source, "configMap", "name"):
                found.config_maps.append(name)
                files = maps.get(name, {}).items()
                found.files.extend(Setting(key, text, f"ConfigMap {name}") for key, text in files)
    return found


def _environment(
    container: KubeObject, maps: dict[str, dict[str, str]], found: Settings
) -> dict[str, Setting]:
    """A later definition replaces an earlier one, and `env` comes after `envFrom`."""
    owner = container["name"]
    variables = {}
    for entry in container.get("envFrom") or []:
        if secret := dig(entry, "secretRef", "name"):
            found.secrets.append(secret)
        elif source := dig(entry, "configMapRef", "name"):
            found.config_maps.append(source)
            for key, value in maps.get(source, {}).items():
                name = entry.get("prefix", "") + key
                variables[name] = Setting(name, value, f"ConfigMap {source}", owner)
    for entry in container.get("env") or []:
        name = entry["name"]
        variables[name] = Setting(name, str(entry.get("value") or ""), "env", owner)
        if secret := dig(entry, "valueFrom", "secretKeyRef", "name"):
            found.secrets.append(secret)
        elif reference := dig(entry, "valueFrom", "configMapKeyRef"):
            source = reference.get("name", "")
            found.config_maps.append(source)
            value = maps.get(source, {}).get(reference["key"], "")
            variables[name] = Setting(name, value, f"ConfigMap {source}", owner)
    return variables


def _arguments(container: KubeObject) -> Iterator[Setting]:
    words = [str(word) for key in ("command", "args") for word in container.get(key) or []]
    for before, word in zip(["", *words], words, strict=False):
        if flag := _FLAG.fullmatch(word):
            yield Setting(flag[1], flag[2], "args", container["name"])
        else:
            name = before if before.startswith("-") and "=" not in before else "argument"
            yield Setting(name, word, "args", container["name"])


def secrets_of(view: View, workload: Workload) -> list[str]:
    return list(dict.fromkeys(settings(view, workload.namespace)[workload.name].secrets))


def where_to_look(secrets: list[str]) -> str:
    return f"; its environment comes from Secret {listing(secrets)}" if secrets else ""
