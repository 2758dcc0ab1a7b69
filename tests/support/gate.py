"""Commands for the gate to rule on, and the folder that they speak of."""

from pathlib import Path

from sreagent.config import Cluster, Config
from sreagent.contracts.session import Environment

INTENT = "# INTENT: try it out\n"
CONFIG = Config(
    clusters={
        "dev-1": Cluster(env=Environment.DEV),
        "staging-1": Cluster(env=Environment.STAGING),
        "prod-1": Cluster(env=Environment.PROD),
    }
)
CONFIG_YAML = "clusters:\n  dev-1: {env: dev}\n  prod-1: {env: prod}\n"

_FILES = {
    "project/app.log": "ERROR\n",
    "project/.env": "TOKEN=planted\n",
    "project/.env.example": "TOKEN=\n",
    "project/secrets": "",
    "project/secret.yaml": "apiVersion: v1\nkind: Secret\nmetadata: {name: db}\n",
    "project/manifests/web.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: web}\n",
    "project/manifests/role.yaml": "kind: ClusterRole\nmetadata: {name: a}\n",
    "user/.kube/config": "",
}


def commands(name):
    lines = (
        (Path(__file__).parents[1] / "guard/gate/commands" / f"{name}.txt").read_text("utf-8").splitlines()
    )
    return [line.replace("⏎", "\n") for line in lines if not line.startswith("##")]


def lay_out(root):
    """A project and a user's home under `root`, with credentials in both."""
    for name, text in _FILES.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    (root / "project/innocent.txt").symlink_to(".env")
    return root / "project"


def kubeconfig(server):
    return (
        "contexts: [{name: dev-1, context: {cluster: one}}]\n"
        f"clusters: [{{name: one, cluster: {{server: '{server}'}}}}]\n"
    )
