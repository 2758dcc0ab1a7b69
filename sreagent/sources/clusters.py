"""Which cluster an alert is about. The shell's current context may well be another, so doubt is refused."""

from sreagent.config import Config
from sreagent.contracts.alert import Page
from sreagent.contracts.errors import UsageError
from sreagent.sources.kubectl import Kubeconfig, read_kubeconfig


def choose_context(config: Config, page: Page, requested: str) -> str:
    kubeconfig = read_kubeconfig(config.pass_env)
    labels = page.label_values(config.cluster_label)
    if requested:
        kubeconfig.context(requested)
        for label in labels:
            _check_agreement(config, kubeconfig, label, requested)
        return requested
    chosen = {_context_of(config, kubeconfig, label) for label in labels}
    if len(chosen) > 1:
        raise UsageError(
            f"the alerts come from several clusters ({', '.join(labels)}); triage each on its own"
        )
    if not chosen and not kubeconfig.current:
        raise UsageError(f"the kubeconfig has no current context; pass --context ({_few(kubeconfig)})")
    return kubeconfig.context(chosen.pop() if chosen else kubeconfig.current).name


def _claimants(config: Config, kubeconfig: Kubeconfig, label: str) -> list[str]:
    mapped = [
        name
        for name, cluster in config.clusters.items()
        if label in cluster.labels or cluster.matchers.get(config.cluster_label) == label
    ]
    return mapped or [name for name in kubeconfig.contexts if name == label]


def _is_other_cluster(config: Config, context: str) -> bool:
    """For a label that no context claims: whether the config says that this context has another."""
    cluster = config.cluster(context)
    return bool(cluster.labels) or config.cluster_label in cluster.matchers


def _context_of(config: Config, kubeconfig: Kubeconfig, label: str) -> str:
    claimants = _claimants(config, kubeconfig, label)
    if len(claimants) > 1:
        raise UsageError(
            f"the alert's cluster {label!r} fits several contexts ({', '.join(claimants)}); pass --context"
        )
    if claimants:
        return claimants[0]
    only, *others = kubeconfig.contexts
    if others or _is_other_cluster(config, only):
        raise UsageError(
            f"the alert's cluster {label!r} matches no context; pass --context ({_few(kubeconfig)}), "
            "or add it to that context's `labels` in config.yaml"
        )
    return only


def _check_agreement(config: Config, kubeconfig: Kubeconfig, label: str, requested: str) -> None:
    """Another login to the same API server is the same cluster."""
    claimants = _claimants(config, kubeconfig, label)
    servers = {kubeconfig.contexts[name].server for name in claimants if name in kubeconfig.contexts}
    if claimants and kubeconfig.contexts[requested].server not in servers:
        raise UsageError(
            f"the alert is about cluster {label!r}, which is the context {claimants[0]}, not {requested}; "
            f"leave out --context, or add {label!r} to the `labels` of {requested} in config.yaml"
        )


def _few(kubeconfig: Kubeconfig) -> str:
    names = sorted(kubeconfig.contexts)
    return ", ".join(names[:6]) + (", …" if len(names) > 6 else "")
