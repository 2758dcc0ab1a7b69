import json
from contextlib import closing

import pytest

from sreagent.paths import bundled
from sreagent.store.database import Database
from sreagent.store.revocations import EVERYTHING, Revocations
from tests.support.hooks import INCIDENT, hook_json, lock_refusal, run_hook, set_phase


@pytest.fixture
def open_in(home, tmp_path, monkeypatch):
    """The phases in which a call passes, with the knowledge folder as the working directory."""
    for name in ("cases/one.md", "runbooks/oom/README.md", "runbooks/oom/fix.sh", "patterns/oom.md"):
        (home / "knowledge" / name).parent.mkdir(parents=True, exist_ok=True)
        (home / "knowledge" / name).write_text("text\n")
    (tmp_path / "shortcut").symlink_to(home / "knowledge" / "cases")

    def phases(tool, **tool_input):
        monkeypatch.delenv("SREAGENT_INCIDENT", raising=False)
        assert lock_refusal(tool, home / "knowledge", **tool_input) == ""
        monkeypatch.setenv("SREAGENT_INCIDENT", INCIDENT)
        passed = ""
        for phase in "ABC":
            set_phase(home, phase, snapshot=tmp_path / "recording")
            passed += "" if lock_refusal(tool, home / "knowledge", **tool_input) else phase
        return passed

    return phases


@pytest.mark.parametrize(
    ("path", "phases"),
    [
        ("patterns/oom.md", "ABC"),
        ("cases/one.md", "BC"),
        ("CASES/one.md", "BC"),
        ("patterns/../cases/one.md", "BC"),
        ("../../shortcut/one.md", "BC"),
        ("../../shortcut/../runbooks/oom/fix.sh", "C"),
        ("runbooks/oom/README.md", "BC"),
        ("runbooks/oom/fix.sh", "C"),
        (bundled("knowledge/causes/kubernetes.yaml"), "ABC"),
        (bundled("knowledge/cases/any.md"), "BC"),
        (bundled("knowledge/runbooks/oom/commands.yaml"), "C"),
        (bundled("evals/any/label.json"), "BC"),
        ("../config.yaml", "ABC"),
        (f"../incidents/{INCIDENT}/plan.md", "ABC"),
        ("../incidents/inc-older/report.md", "BC"),
        ("../state.db", "C"),
        ("../state.db-wal", "C"),
        ("../packs/shop/1/knowledge/cases/one.md", "C"),
        ("../drafts/cases/one.md", "C"),
        ("../cache/knowledge.db", "C"),
        ("../shared/state.db", "C"),
        ("../../recording/shop/deployments.json", "BC"),
        ("../../dump/shop/replicasets.json", "BC"),
        ("../../repo/.git/logs/HEAD", "BC"),
        ("../../repo/cases/one.md", "ABC"),
    ],
    ids=lambda value: "/".join(str(value).split("/")[-3:]),
)
def test_which_phases_open_a_file(open_in, path, phases):
    assert open_in("Read", file_path=str(path)) == phases
    assert open_in("mcp__files__read_file", path=str(path)) == phases


@pytest.mark.parametrize(
    ("tool", "tool_input", "phases"),
    [
        ("Grep", {"pattern": "x"}, "C"),
        ("Grep", {"pattern": "x", "glob": "*.md"}, "BC"),
        ("Grep", {"pattern": "x", "path": "patterns"}, "ABC"),
        ("Grep", {"pattern": "x", "path": "../../shortcut"}, "BC"),
        ("Glob", {"pattern": "cases/*"}, "BC"),
        ("Glob", {"pattern": "**/*.sh"}, "C"),
        ("Glob", {"pattern": "{cases,patterns}/*.md"}, "BC"),
        ("Glob", {"pattern": "../cases/*.md", "path": "patterns"}, "BC"),
        ("Glob", {"pattern": "patterns/*.md"}, "ABC"),
        ("mcp__sre__k8s_list", {"kind": "pods"}, "ABC"),
        ("mcp__sre__k8s_list", {"kind": "controllerrevisions"}, "BC"),
        ("mcp__sre__k8s_history", {}, "BC"),
        ("mcp__sre__knowledge_read", {"path": "patterns/../cases/one.md"}, "BC"),
        ("mcp__sre__knowledge_read", {"path": "runbooks/oom/fix.sh"}, "C"),
        ("mcp__forge__listCommits", {}, "BC"),
        ("mcp__cd__get-deploy-history", {}, "BC"),
        ("mcp__kube__resources_list", {"kind": "ReplicaSet"}, "BC"),
        ("mcp__kube__resources_list", {"kind": "Pod"}, "ABC"),
        ("mcp__chat__conversations_history", {}, "ABC"),
        ("mcp__files__search_files", {"path": "."}, "C"),
    ],
    ids=str,
)
def test_which_phases_open_a_call(open_in, tool, tool_input, phases):
    assert open_in(tool, **tool_input) == phases


COMMANDS = {
    "ABC": [
        "kubectl get pods,deploy -A -o wide | grep -v Running",
        "kubectl describe pod rs-history-0 && kubectl logs deploy/web --previous",
        "kubectl get pod/web-0 -o yaml",
        "kubectl get pods -o name | xargs kubectl logs",
        "kubectl get events --field-selector type=Warning",
        "kubectl events --for pod/web-0",
        "kubectl rollout status deploy/web",
        "git status",
        "curl -s 'localhost:9090/api/v1/query?query=up'",
        "aws ec2 describe-instances",
        "echo 'git log' | wc -l",
        "cat patterns/*.md",
    ],
    "BC": [
        "kubectl rollout history deploy/web",
        "kubectl -n shop 'rollout' his\\tory deploy/web",
        "kubectl rollout undo deploy/web --dry-run=server",
        "kubectl get rs",
        "kubectl get pods,ReplicaSets.v1.apps",
        "kubectl get pod/a controllerrevision/b",
        "kubectl get all",
        "kubectl get deploy web -ojson",
        "kubectl get deploy --template '{{.}}'",
        "kubectl describe sts/db",
        "kubectl get deploy -o name | xargs kubectl describe",
        "kubectl get events",
        "kubectl get ev --field-selector type=Warning --field-selector type=Normal",
        "kubectl events --types=Warning --types=Normal",
        "kubectl get --raw /apis/apps/v1/replicasets",
        "k=rs; timeout 5 kubectl get $k",
        "helm history web",
        "helm list -A",
        'echo "$(git -C . log -3)"',
        "git show HEAD",
        "aws cloudtrail lookup-events",
        "gcloud run revisions list",
        "promtool query instant http://127.0.0.1:9090 kube_replicaset_created",
        "curl 'localhost:9090/api/v1/query?query=%6Bube_replicaset_created'",
        "curl -G localhost:9090/api/v1/query --data-urlencode query=kube_replicaset_created",
        "kubectl cluster-info dump",
        "sreagent review",
        "sreagent show",
        "cd cases && cat one.md",
        "cat c*/*.md",
        "wc -l < ../../shortcut/one.md",
        "cat runbooks/oom/README.md",
    ],
    "C": [
        "cat runbooks/oom/fix.sh",
        "grep -r text .",
        "head ../state.db",
        "sreagent knowledge show runbooks/oom/fix.sh",
        "sh -c 'git log'",
    ],
}


@pytest.mark.parametrize(
    ("command", "phases"), [(c, phases) for phases in COMMANDS for c in COMMANDS[phases]]
)
def test_which_phases_open_a_command(open_in, command, phases):
    assert open_in("Bash", command=command) == phases


def test_editing_the_plan_unlocks_nothing(home, open_in):
    plan = home / "incidents" / INCIDENT / "plan.md"
    plan.parent.mkdir(parents=True)
    plan.write_text("phase: C\n")
    assert open_in("Read", file_path="runbooks/oom/fix.sh") == "C"


def test_state_linked_to_another_disk_is_locked_there_too(home, tmp_path, open_in):
    (home / "drafts").symlink_to(tmp_path / "disk")
    assert open_in("Read", file_path=str(tmp_path / "disk/cases/one.md")) == "C"


def test_knowledge_linked_to_a_team_checkout_is_locked_there_too(home, tmp_path, monkeypatch):
    (home / "knowledge").mkdir()
    (home / "knowledge" / "cases").symlink_to(tmp_path / "postmortems")
    set_phase(home, "A")
    monkeypatch.setenv("SREAGENT_INCIDENT", INCIDENT)
    assert "locked in phase A" in lock_refusal("Read", tmp_path, file_path="postmortems/one.md")


@pytest.mark.parametrize(
    ("scope", "refused"),
    [
        (EVERYTHING, [True, True, True]),
        (INCIDENT, [True, True, False]),
        ("k8s.list", [True, False, False]),
        ("inc-other", [False, False, False]),
    ],
)
def test_a_revocation_holds_from_the_next_call(home, monkeypatch, scope, refused):
    set_phase(home, "C")
    with closing(Database(home)) as db:
        Revocations(db).add(scope, "dana", "")
    outside = lock_refusal("Read", file_path="notes.md")
    monkeypatch.setenv("SREAGENT_INCIDENT", INCIDENT)
    reasons = [lock_refusal("mcp__sre__k8s_list"), lock_refusal("mcp__sre__k8s_logs"), outside]
    assert [f"dana revoked {scope}" in reason for reason in reasons] == refused


@pytest.mark.parametrize(
    ("tool", "status", "decision"),
    [
        ("mcp__sre__k8s_list", 0, "allow"),
        ("StructuredOutput", 0, None),
        ("mcp__sre__k8s_history", 2, None),
        ("mcp__sre__k8s_namespaces", 2, None),
        ("mcp__sre__invented", 2, None),
        ("mcp__other__k8s_list", 2, None),
        ("Read", 2, None),
        ("Bash", 2, None),
    ],
)
def test_a_triage_allows_only_registered_tools_that_are_open(home, tool, status, decision):
    set_phase(home, "A")
    call = hook_json(tool, file_path="notes.md", command="ls")
    result = run_hook("phase-lock.sh", call, "--triage", SREAGENT_INCIDENT=INCIDENT)
    printed = json.loads(result.stdout)["hookSpecificOutput"]["permissionDecision"] if result.stdout else None
    assert (result.returncode, printed) == (status, decision)


def test_a_triage_without_its_incident_allows_nothing():
    result = run_hook("phase-lock.sh", hook_json("mcp__sre__k8s_list"), "--triage")
    assert (result.returncode, result.stdout) == (2, "")
