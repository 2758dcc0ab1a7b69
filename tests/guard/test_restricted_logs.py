"""In the user's own Claude Code, the gate reads the catalog for a command that can print logs."""

import json

import pytest

from sreagent.guard import hook
from sreagent.guard.gate import hook as gate

CATALOG = "apps: {pay: {namespaces: [pay], sensitivity: %s}, shop: {namespaces: [shop]}}"
BLOCKED = [
    "kubectl logs -n pay ledger-0",
    "kubectl -n shop logs ledger-0 --namespace=pay | tail",
    "kubectl logs ledger-0",
    "kubectl logs -n '' ledger-0",
    "for n in shop pay; do kubectl logs -n $n ledger-0; done",
    'kubectl logs -n "$(kubectl get ns -o jsonpath={.items[0].metadata.name})" ledger-0',
    "kubectl get pods -n pay -o name | xargs -n1 kubectl logs -n pay",
    "kubectl get --raw /api/v1/namespaces/pay/pods/ledger-0/log?tailLines=5",
    "stern ledger -n shop,pay",
    "stern ledger -n shop -A",
]
ASKED = [
    "sreagent triage alert.json -o json",
    "sreagent -p 'why is ledger down?'",
    "sreagent show --all",
    "logcli query '{app=\"ledger\"}'",
    "curl -s 'http://loki:3100/loki/api/v1/query_range?query=x'",
    "argocd app logs ledger",
    "aws logs tail /eks/prod",
    "gcloud logging read severity=ERROR",
]
PASSED = [
    "kubectl logs -n shop web-0",
    "stern web -n shop",
    "kubectl get pods -n pay",
    "kubectl logs --help",
    "sreagent --version",
    "git log",
]


@pytest.fixture
def decision(tmp_path, capsys):
    def decide(command):
        call = {"tool_name": "Bash", "tool_input": {"command": command}, "cwd": str(tmp_path)}
        status = hook.run(gate.decide, json.dumps(call).encode())
        said = "".join(capsys.readouterr())
        if status == hook.BLOCKED:
            return "blocked" if "no model gets" in said else said
        return "asked" if "restricted logs" in said else "passed"

    return decide


@pytest.mark.parametrize(
    ("commands", "outcome"), [(BLOCKED, "blocked"), (ASKED, "asked"), (PASSED, "passed")]
)
def test_only_a_restricted_application_changes_what_passes(home, decision, commands, outcome):
    assert set(map(decision, commands)) == {"passed"}
    for level, expected in (("sensitive", "passed"), ("restricted", outcome)):
        (home / "catalog.yaml").write_text(CATALOG % level)
        assert {one: decision(one) for one in commands} == dict.fromkeys(commands, expected)


@pytest.mark.parametrize("damage", ["misspelt", "a dead link"])
def test_a_broken_catalog_blocks_logs_and_nothing_else(home, decision, damage):
    if damage == "misspelt":
        (home / "catalog.yaml").write_text(CATALOG % "restriced")
    else:
        (home / "catalog.yaml").symlink_to(home / "gone")
    assert "catalog.yaml" in decision("kubectl logs -n shop web-0")
    assert decision("kubectl get pods -n shop") == "passed"
