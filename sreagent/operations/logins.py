"""Lets kubectl and Helm act with a person's bearer token, which reaches neither the disk nor an argv."""

import json
import os
from pathlib import Path

from sreagent.paths import write_private
from sreagent.sources.kubectl import Context
from sreagent.store.audit import digest

_VARIABLE = "SREAGENT_CREDENTIAL"
_USER = "sreagent-person"
_API = "client.authentication.k8s.io/v1"


def token_login(home: Path, context: Context, token: str) -> dict[str, str]:
    """Variables under which the context keeps its cluster and changes its user."""
    plugin = {"apiVersion": _API, "command": "printenv", "args": [_VARIABLE], "interactiveMode": "Never"}
    overlay = json.dumps(
        {
            "apiVersion": "v1",
            "kind": "Config",
            "contexts": [{"name": context.name, "context": {"cluster": context.cluster, "user": _USER}}],
            "users": [{"name": _USER, "user": {"exec": plugin}}],
        }
    )
    path = home / "logins" / f"{digest(overlay)[-16:]}.json"
    if not path.exists():
        write_private(path, overlay)
    # Of several kubeconfig files, the first to define a name wins.
    own = os.environ.get("KUBECONFIG") or str(Path.home() / ".kube" / "config")
    credential = {"apiVersion": _API, "kind": "ExecCredential", "status": {"token": token}}
    return {"KUBECONFIG": os.pathsep.join([str(path), own]), _VARIABLE: json.dumps(credential)}
