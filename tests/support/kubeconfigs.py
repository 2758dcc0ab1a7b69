"""A kubeconfig made on the spot, for the real kubectl."""

import json

from lab.programs import search_path
from tests.support.lab import require_program


def use_kubeconfig(folder, monkeypatch, servers, current=""):
    """`servers` maps each context to its API server."""
    require_program("kubectl")
    kubeconfig = {
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": current,
        "clusters": [{"name": name, "cluster": {"server": server}} for name, server in servers.items()],
        "contexts": [{"name": name, "context": {"cluster": name}} for name in servers],
    }
    (folder / "kubeconfig").write_text(json.dumps(kubeconfig))
    monkeypatch.setenv("KUBECONFIG", str(folder / "kubeconfig"))
    monkeypatch.setenv("PATH", search_path())
