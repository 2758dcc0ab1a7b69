import json
import shlex

import pytest

from sreagent.contracts.alert import Alert, Page
from sreagent.contracts.errors import UsageError
from sreagent.contracts.session import Phase
from sreagent.library.knowledge.runbooks import runbooks_for
from sreagent.policy.phases import knowledge_phase
from tests.knowledge.conftest import write
from tests.support.cli import run

THEIRS = {
    "README.md": b"# Our runbooks\n\nKubePodCrashLooping, OrderLag and Disk are here.\n",
    "pods/Crash Loop.MD": b"\xef\xbb\xbf---\r\nAlertName: KubePodCrashLooping\r\n---\r\n# Restarts\r\n",
    "pods/memory.markdown": b"When a pod is OOMKilled\n=======\n\n    kubectl delete pod x\n",
    "db/README.md": "# 订单积压处理\n\n```\nkubectl scale deploy/orders --replicas=9\n```\n".encode(),
    "db/slow-queries.md": b"---\nnot: [yaml\n---\nNo title.\n",
}
INTO = "runbooks/imported/team"


@pytest.fixture
def theirs(tmp_path):
    for path, data in (THEIRS | {".git/HEAD.md": b"x", "db/graph.png": b"\x89PNG"}).items():
        write(tmp_path / "team" / path, data)
    return tmp_path / "team"


def imported(*arguments, status=0):
    return json.loads(run("knowledge", "import", *arguments, "-o", "json", status=status))


def stored(home):
    folder = home / "knowledge" / INTO
    return {str(file.relative_to(folder)): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def test_files_are_kept_as_they_are_and_importing_twice_changes_nothing(home, theirs):
    first, second = imported(theirs), imported(theirs)

    assert stored(home) == THEIRS
    assert first["added"] == second["unchanged"] and len(first["added"]) == 5 and not second["added"]
    assert first["not_markdown"] == [str(theirs / "db/graph.png")]
    assert all(knowledge_phase(path) is Phase.OPERATE for path in first["added"])
    listed = json.loads(run("knowledge", "list", "imported", "-o", "json"))
    titles = {"Our runbooks", "Restarts", "When a pod is OOMKilled", "订单积压处理", "slow-queries"}
    assert {entry["title"] for entry in listed} == titles


def test_a_clash_imports_nothing_until_it_is_settled(home, theirs):
    imported(theirs)
    write(theirs / "README.md", "newer")
    write(theirs / "another.md", "new")

    with pytest.raises(UsageError, match=r"another text for .*README\.md; nothing was imported"):
        imported(theirs)
    assert stored(home) == THEIRS
    assert len(imported(theirs, "--name", "第二组")["added"]) == 6 and stored(home) == THEIRS
    assert imported(theirs, "--replace")["replaced"] == [f"{INTO}/README.md"]
    assert stored(home) == THEIRS | {"README.md": b"newer", "another.md": b"new"}


def test_bad_input_is_named(home, theirs, tmp_path):
    mistakes = {
        "would get one name": [theirs / "README.md", theirs / "db/README.md", "--name", "x"],
        "--name takes": [theirs, "--name", "../../patterns"],
        "no file or folder": [tmp_path / "absent"],
        "no Markdown file": [theirs / "db/graph.png"],
        "larger than 1 MB": [write(tmp_path / "big.md", "x" * 1_000_001)],
    }
    for message, arguments in mistakes.items():
        with pytest.raises(UsageError, match=message):
            imported(*arguments)
    assert not (home / "knowledge").exists()


def test_a_file_in_another_encoding_is_reported_and_the_rest_go_in(home, theirs):
    write(theirs / "old.md", "磁盘".encode("gbk"))
    assert "old.md is not UTF-8" in imported(theirs, status=2)["refused"][0]
    assert stored(home) == THEIRS


@pytest.mark.parametrize(
    ("alert", "cause", "expected"),
    [
        (Alert("KubePodCrashLooping"), "", ["pods/Crash Loop.MD"]),
        (Alert("订单积压"), "", ["db/README.md"]),
        (Alert("Other"), "oom-killed", ["pods/memory.markdown"]),
        (Alert("Other", annotations={"runbook_url": "/db/slow-queries.md#a"}), "", ["db/slow-queries.md"]),
        (Alert("OrderLag"), "", ["README.md"]),
        (Alert('Kube" OR "our'), "", []),
        (Alert("!!"), "", []),
        (Alert(""), "", []),
    ],
)
def test_they_are_found_for_their_alert_or_cause(workspace, theirs, alert, cause, expected):
    imported(theirs)
    shipped = ["runbooks/oom/README.md"] if cause else []
    found = runbooks_for(workspace.library, Page((alert,), "file"), cause)
    assert found == [*(f"{INTO}/{path}" for path in expected), *shipped]


def test_a_triage_names_the_teams_runbook_in_a_command_that_works(theirs, case):
    imported(theirs)
    line = next(line for line in run("triage", case).splitlines() if line.startswith("Runbook"))
    assert run(*shlex.split(line)[2:]).endswith("# Restarts\n")
