"""kubectl and each context: whether it answers, what it may read, and whether it could write."""

import shutil
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from sreagent.config import Config
from sreagent.contracts.documents import suggestion
from sreagent.contracts.errors import SreagentError, UsageError
from sreagent.contracts.session import Environment
from sreagent.operations.parameters import actions, plain_name
from sreagent.setup.doctor.result import DoctorResult, Health
from sreagent.sources.kubectl import Kubeconfig, Kubectl, error_of, read_kubeconfig

PROBE_SECONDS = 8

_READS = ("list pods", "list events", "list deployments.apps", "get pods --subresource=log", "list nodes")
_WRITES = ("patch deployments.apps", "delete pods", "create pods")


def examine_clusters(config: Config, only: str) -> tuple[list[str], list[DoctorResult]]:
    """The contexts whose monitoring is worth trying, and the notes."""
    try:
        kubeconfig = read_kubeconfig(config.pass_env)
    except UsageError as lack:
        cause, _, fix = str(lack).partition("; ")
        status = Health.FAIL if config.clusters or only else Health.WARN
        return [only] if only else [*config.clusters], [DoctorResult("kubectl", status, cause, fix)]
    names = [kubeconfig.context(only).name] if only else [*kubeconfig.contexts]
    notes = [
        DoctorResult(
            "kubectl",
            Health.OK,
            f"{shutil.which('kubectl')}, current context {kubeconfig.current or 'unset'}",
        )
    ]
    if not shutil.which("helm"):
        notes.append(DoctorResult("helm", Health.OFF, "not on PATH, so no release can be rolled back"))
    with ThreadPoolExecutor(16) as pool:
        for found in pool.map(lambda name: [*_examine(config, kubeconfig, name, only)], names):
            notes += found
    return names, [*notes, *_strays(config, kubeconfig)]


def _strays(config: Config, kubeconfig: Kubeconfig) -> Iterator[DoctorResult]:
    for context, cluster in config.clusters.items():
        for name in filter(None, (context, cluster.change_context)):
            if name not in kubeconfig.contexts:
                fix = suggestion(name, kubeconfig.contexts)
                yield DoctorResult(
                    f"context {name}", Health.WARN, "in config.yaml but not in the kubeconfig", fix
                )
        for workflow in cluster.workflows:
            if plain_name(workflow) not in actions():
                detail = f"`workflows` names {workflow!r}, which is none"
                yield DoctorResult(f"context {context}", Health.WARN, detail, suggestion(workflow, actions()))


def _examine(config: Config, kubeconfig: Kubeconfig, name: str, only: str) -> Iterator[DoctorResult]:
    title, server = f"context {name}", kubeconfig.contexts[name].server
    environment = config.environment(name, server)
    try:
        kubectl = Kubectl(kubeconfig.context(name).name, config.pass_env)
        everywhere = _may(kubectl, "list pods --all-namespaces")
        denied = [read for read in _READS if not _may(kubectl, read)]
        write = next((write for write in _WRITES if _may(kubectl, write)), "")
    except SreagentError as error:
        matters = name in (only, kubeconfig.current, *config.clusters)
        fix = "check the VPN and the login; a login plugin's own variables go in `pass_env`"
        yield DoctorResult(title, Health.FAIL if matters else Health.WARN, str(error), fix)
        return
    yield DoctorResult(title, Health.OK, f"{environment}, {server}, as {_user(kubectl)}")
    if environment is not config.cluster(name).env:
        detail = f"it was recorded at {config.cluster(name).server}, so it now counts as production"
        yield DoctorResult(
            title, Health.WARN, detail, f"if it is the same cluster, set its `server` to {server}"
        )
    if denied:
        where = "" if everywhere else f" in {kubeconfig.contexts[name].namespace or 'default'}"
        fix = "a triage works without, and names each gap; the `view` role and `list nodes` close them"
        yield DoctorResult(title, Health.WARN, f"may not {', '.join(denied)}{where}", fix)
    if write and environment is not Environment.DEV:
        fix = "triage with a read-only context, and name this one as its `change_context`"
        yield DoctorResult(title, Health.WARN, f"the login that reads could also write ({write})", fix)


def _may(kubectl: Kubectl, action: str) -> bool:
    result = kubectl.run(["auth", "can-i", *action.split()], timeout=PROBE_SECONDS)
    if not result.stdout.startswith(("yes", "no")):
        raise error_of(result)
    return result.stdout.startswith("yes")


def _user(kubectl: Kubectl) -> str:
    try:
        return kubectl.whoami(PROBE_SECONDS)
    except SreagentError:
        # Before Kubernetes 1.28 the cluster has no way to say.
        return "an unnamed user"
