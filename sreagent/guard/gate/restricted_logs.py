"""Keeps a restricted application's logs from the agent whose shell the gate guards."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from sreagent.guard.gate.arguments import Call
from sreagent.guard.gate.holes import is_known
from sreagent.guard.gate.ruling import Unsafe

_RAW_LOG = re.compile(r"/namespaces/([^/]+)/pods/[^/]+/log\b")
# These can print log lines too, and the gate cannot tell whose.
_OF_ANY_NAMESPACE = re.compile(
    r"logcli .*query|(argocd|aws|gcloud|az) .*\blog(s|ging|-analytics)?\b.*"
    r"|sreagent( (triage|show|ask|review|postmortem|knowledge (show|drafts)))?"
)


def doubt_about_logs(calls: Sequence[Call], home: Path) -> str:
    """Why the person must be asked; empty if not. Raises Unsafe for a pod's log that may be restricted."""
    calls = [call for call in calls if call.values("--help") != [""] and call.values("--version") != [""]]
    of_pods = [named for named in map(_namespaces_of_logs, calls) if named is not None]
    of_any = [call for call in calls if _may_print_logs(call)]
    if not (of_pods or of_any) or not (restricted := _restricted(home)):
        return ""
    listed = ", ".join(restricted[:10])
    for named in of_pods:
        if hit := sorted(set(named).intersection(restricted)):
            raise Unsafe(f"the application in {hit[0]} is restricted, so no model gets its logs")
        if not named or not all(name and is_known(name) for name in named):
            raise Unsafe(f"no model gets the logs of {listed}, so -n must name the namespace in full")
    return f"`{of_any[0].title}` could show the model restricted logs, those of {listed}" if of_any else ""


def _namespaces_of_logs(call: Call) -> list[str] | None:
    """None if it reads no pod's log; empty if it does not say where."""
    if call.title not in ("kubectl logs", "stern"):
        paths = call.values("--raw") if call.program == "kubectl" else []
        return [found[1] for found in map(_RAW_LOG.search, paths) if found] or None
    named = [] if call.has("--all-namespaces") else call.values("--namespace")
    return [name.strip() for value in named for name in value.split(",")]


def _may_print_logs(call: Call) -> bool:
    asks_loki = call.program == "curl" and any("/loki/" in word for word in call.operands)
    return asks_loki or bool(_OF_ANY_NAMESPACE.fullmatch(call.title))


def _restricted(home: Path) -> list[str]:
    # Loading it takes longer than the rest of the gate, and a laptop has none.
    if not os.path.lexists(home / "catalog.yaml"):
        return []
    from sreagent.contracts.situation import restricted_in
    from sreagent.policy.catalog import load_catalog

    catalog = load_catalog(home)
    return restricted_in(catalog.sensitivities) if catalog else []
