"""One cluster as an operation sees it: unredacted, and with separate logins for reading and changing."""

import json
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from sreagent.analysis.kube.inventory import dig
from sreagent.config import Config
from sreagent.contracts.errors import Refused
from sreagent.contracts.operation import Person, Ref
from sreagent.contracts.reading import KubeObject
from sreagent.contracts.session import Environment
from sreagent.operations.logins import token_login
from sreagent.sources import process
from sreagent.sources.errors import SourceError
from sreagent.sources.kubectl import Kubectl, checked_name, error_of, read_kubeconfig
from sreagent.sources.process import Result

WRITE_SECONDS = 30
COPIED = "\0"

# Each kind that an operation may address, and its API group.
GROUPS = {
    **dict.fromkeys(("Pod", "Service", "Node", "PersistentVolume", "PersistentVolumeClaim"), ""),
    **dict.fromkeys(("Deployment", "StatefulSet", "DaemonSet"), "apps"),
    **dict.fromkeys(("Job", "CronJob"), "batch"),
    "ConfigMap": "",
    "HorizontalPodAutoscaler": "autoscaling",
    "Lease": "coordination.k8s.io",
}
# The version that kubectl prefers, where it is not v1.
_VERSIONS = {"autoscaling": "v2"}
# Answers after which a request is known to have had no effect. A time-out or a 500 is not among them.
_DEFINITE = ("(Conflict)", "(Forbidden)", "(NotFound)", "(BadRequest)", "(TooManyRequests)", " is invalid")


@dataclass(frozen=True)
class Command:
    """One write."""

    argv: tuple[str, ...]
    stdin: str = ""
    program: str = "kubectl"
    # A read with kubectl, whose output is the input.
    piped_from: tuple[str, ...] = ()


@dataclass(frozen=True)
class Kube:
    reader: Kubectl
    writer: Kubectl
    server: str
    environment: Environment
    default_namespace: str

    @classmethod
    def open(cls, config: Config, context: str, person: Person, home: Path) -> "Kube":
        """The environment is decided here, by where the kubeconfig points at this moment."""
        kubeconfig = read_kubeconfig(config.pass_env)
        reading = kubeconfig.context(context)
        changing = kubeconfig.context(person.context or config.cluster(context).change_context or context)
        if changing.server.rstrip("/") != reading.server.rstrip("/"):
            raise Refused(f"the contexts {context} and {changing.name} lead to different API servers")
        login = token_login(home, changing, person.token) if person.token else {}
        return cls(
            Kubectl(reading.name, config.pass_env),
            Kubectl(changing.name, config.pass_env, login),
            reading.server,
            config.environment(context, reading.server),
            reading.namespace or "default",
        )

    def get(self, ref: Ref) -> KubeObject | None:
        result = self.reader.run(["get", "--raw", api_path(ref)])
        return None if says(result, "NotFound") else dict(answer(result))

    def require(self, ref: Ref) -> KubeObject:
        if (found := self.get(ref)) is None:
            raise Refused(f"there is no {ref} on {self.reader.context}")
        return found

    def items(self, kinds: str, namespace: str, *selectors: str) -> list[KubeObject]:
        """An empty namespace means all of them."""
        where = ["-n", checked_name(namespace, "namespace")] if namespace else ["-A"]
        return list(answer(self.reader.run(["get", kinds, *where, *selectors, "-o", "json"]))["items"])

    def annotate(self, ref: Ref, annotations: Mapping[str, str]) -> Result:
        """Under a field manager of its own, so that it never looks like a write to the spec."""
        command = patch_command(ref, "merge", {"metadata": {"annotations": annotations}})
        return self.run(command, "--field-manager=sreagent-lock", "-o", "json")

    def run(self, command: Command, *more: str) -> Result:
        if command.program == "helm":
            return self.helm(*command.argv)
        stdin = command.stdin
        if command.piped_from:
            if not (read := self.writer.run(command.piped_from)).ok:
                return read
            stdin = read.stdout
        return self.writer.run([*command.argv, *more], stdin=stdin, timeout=WRITE_SECONDS)

    def helm(self, *argv: str) -> Result:
        """Helm keeps its releases in Secrets, which a login for reading seldom sees."""
        return process.run(self._helm_argv(argv), environment=self.writer.environment, timeout=WRITE_SECONDS)

    def show(self, command: Command) -> str:
        if command.program == "helm":
            return shlex.join(self._helm_argv(command.argv))
        if command.piped_from:
            return f"{self.writer.command(command.piped_from)} | {self.writer.command(command.argv)}"
        # Some shells' echo would expand the backslashes in JSON.
        feed = f"printf %s {shlex.quote(command.stdin)} | " if command.stdin else ""
        return feed + self.writer.command(command.argv)

    def _helm_argv(self, argv: Sequence[str]) -> list[str]:
        return ["helm", "--kube-context", self.writer.context, *argv]


def api_path(ref: Ref) -> str:
    return f"{collection_path(ref.kind, ref.namespace)}/{checked_name(ref.name)}"


def collection_path(kind: str, namespace: str) -> str:
    where = f"/namespaces/{checked_name(namespace, 'namespace')}" if namespace else ""
    group = GROUPS[kind]
    root = f"apis/{group}/{_VERSIONS.get(group, 'v1')}" if group else "api/v1"
    return f"/{root}{where}/{kind.lower()}s"


def command_on(ref: Ref, verb: str, *more: str) -> Command:
    where = ("-n", ref.namespace) if ref.namespace else ()
    return Command((*where, *verb.split(), f"{ref.kind.lower()}/{checked_name(ref.name)}", *more))


def patch_command(ref: Ref, kind: str, patch: object, *more: str) -> Command:
    return command_on(ref, "patch", f"--type={kind}", "-p", compact(patch), *more)


def copying(command: Command, body: object, source: Ref, field: str) -> Command:
    """Feeds the command `body`, in which `COPIED` stands for that field of the source, which is not shown."""
    template = compact(body).replace("{", '{"{"}').replace(compact(COPIED), f"{{{field}}}")
    return replace(command, piped_from=command_on(source, "get", "-o", f"jsonpath={template}").argv)


def delete_command(ref: Ref, options: KubeObject) -> Command:
    """`kubectl delete` has no flag for preconditions."""
    return Command(("delete", "--raw", api_path(ref), "-f", "-"), compact(options))


def compact(data: object) -> str:
    return json.dumps(data, separators=(",", ":"))


def answer(result: Result) -> Any:
    if not result.ok:
        raise error_of(result)
    try:
        return json.loads(result.stdout)
    except ValueError:
        raise SourceError("the cluster's answer is not JSON") from None


def says(result: Result, reason: str) -> bool:
    return not result.ok and f"({reason})" in result.stderr


def was_rejected(result: Result) -> bool:
    return not result.ok and any(word in result.stderr for word in (*_DEFINITE, "denied the request"))


def ref_of(item: KubeObject) -> Ref:
    return Ref(item["kind"], item["metadata"]["name"], item["metadata"].get("namespace", ""))


def uid_of(item: KubeObject) -> str:
    return str(item["metadata"]["uid"])


def version_of(item: KubeObject) -> str:
    return str(item["metadata"]["resourceVersion"])


def annotation(item: KubeObject | None, name: str) -> str:
    return str(dig(item, "metadata", "annotations", name, default=""))


def is_terminating(item: KubeObject) -> bool:
    return bool(dig(item, "metadata", "deletionTimestamp"))
