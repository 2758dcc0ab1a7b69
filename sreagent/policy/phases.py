"""What each phase opens. The symptom is seen before anyone asks what changed."""

import posixpath
import re
from collections.abc import Mapping

from sreagent.contracts.session import Phase

_OPEN_IN = {
    Phase.INVESTIGATE: {Phase.INVESTIGATE},
    Phase.DECIDE: {Phase.INVESTIGATE, Phase.DECIDE},
    Phase.OPERATE: set(Phase),
}
HOW_TO_OPEN = {
    Phase.DECIDE: "phase B opens once a symptom or a hypothesis is verified",
    Phase.OPERATE: "phase C opens once a person runs `sreagent confirm`",
}
# Series that tell of rollouts, and the two ways to name a series without spelling it.
_HISTORY_IN_QUERY = re.compile(
    r"kube_replicaset_|kube_\w+_annotations|argocd_app_sync|__name__|(?<![\w:\s])\s*\{|^\s*\{"
)


def is_open(needed: Phase, current: Phase) -> bool:
    return needed in _OPEN_IN[current]


def knowledge_phase(relative_path: str) -> Phase:
    """The phase that opens a file or folder of a knowledge tree."""
    # Case is ignored because some file systems ignore it.
    parts = posixpath.normpath(relative_path).lower().split("/")
    if parts[0] in ("", ".."):
        return Phase.OPERATE
    if parts[0] == "runbooks":
        return Phase.DECIDE if len(parts) <= 2 or parts[-1] == "readme.md" else Phase.OPERATE
    return Phase.DECIDE if parts[0] == "cases" else Phase.INVESTIGATE


def call_phase(action_id: str, registered: Phase, parameters: Mapping[str, object]) -> Phase:
    """The phase that opens one call, which its parameters can put later than its action's."""
    if action_id == "knowledge.read":
        return knowledge_phase(str(parameters.get("path", "")))
    if action_id == "k8s.list" and str(parameters.get("kind", "")).startswith("controllerrevision"):
        return Phase.DECIDE
    if action_id == "metrics.query" and _HISTORY_IN_QUERY.search(str(parameters.get("expression", ""))):
        return Phase.DECIDE
    return registered
