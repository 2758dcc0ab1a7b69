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
# A team's own runbooks mix prose and commands, so each waits for phase C as a whole.
IMPORTED = "runbooks/imported"
_HISTORY_SERIES = re.compile(r"kube_replicaset_|kube_\w+_annotations|argocd_app_sync|__name__")
_QUOTED = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|`[^`]*`""")
# A selector with no name before it matches every series, those about rollouts too.
_NAMELESS = re.compile(
    r"(?:^|[^\w:\s]|\b(?:and|or|unless|bool|atan2|group_left|group_right))\s*\{", re.IGNORECASE
)


def is_open(needed: Phase, current: Phase) -> bool:
    return needed in _OPEN_IN[current]


def is_imported(relative_path: str) -> bool:
    return posixpath.normpath(relative_path).lower().startswith(f"{IMPORTED}/")


def knowledge_phase(relative_path: str) -> Phase:
    """The phase that opens a file or folder of a knowledge tree."""
    # Case is ignored because some file systems ignore it.
    parts = posixpath.normpath(relative_path).lower().split("/")
    if parts[0] in ("", ".."):
        return Phase.OPERATE
    if is_imported(relative_path):
        return Phase.OPERATE
    if parts[0] == "runbooks":
        is_folder = len(parts) <= 2 and "." not in parts[-1]
        return Phase.DECIDE if is_folder or parts[-1] == "readme.md" else Phase.OPERATE
    return Phase.DECIDE if parts[0] == "cases" else Phase.INVESTIGATE


def call_phase(action_id: str, registered: Phase, parameters: Mapping[str, object]) -> Phase:
    """The phase that opens one call, which its parameters can put later than its action's."""
    if action_id == "knowledge.read":
        return knowledge_phase(str(parameters.get("path", "")))
    if action_id == "k8s.list" and str(parameters.get("kind", "")).startswith("controllerrevision"):
        return Phase.DECIDE
    if action_id.startswith("metrics."):
        query = str(parameters.get("expression") or parameters.get("name") or "")
        if _HISTORY_SERIES.search(query) or _NAMELESS.search(_QUOTED.sub("", query)):
            return Phase.DECIDE
    return registered
