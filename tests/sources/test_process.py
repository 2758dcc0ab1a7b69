import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from lab.programs import wait_for
from sreagent.sources import process
from sreagent.sources.process import Ending

# Leaves a grandchild behind, and writes both process ids to the file $0.
FAMILY = 'sleep 300 & echo $$ $! > "$0.new"; mv "$0.new" "$0"; wait'


def run(*argv, timeout=60, **options):
    return process.run(argv, environment=process.login_environment(), timeout=timeout, **options)


def all_gone(path):
    def alive(pid):
        try:
            os.kill(int(pid), 0)
            return ") Z " not in Path(f"/proc/{pid}/stat").read_text()
        except ProcessLookupError:
            return False
        except FileNotFoundError:
            return True

    return wait_for(lambda: not any(map(alive, path.read_text().split())))


def test_arguments_are_never_shell_syntax():
    words = ["$(echo x)", "a; b", "*", "", "'"]
    assert run("printf", "%s|", *words).stdout == "".join(f"{word}|" for word in words)


def test_status_and_both_outputs_come_back():
    result = run("sh", "-c", "printf 'out\\377'; echo err >&2; exit 3")
    assert (result.ok, result.status, result.stdout, result.stderr) == (False, 3, "out\ufffd", "err")


def test_large_input_does_not_deadlock_and_may_go_unread():
    text = "数据" * 500_000
    assert run("cat", stdin=text).stdout == text
    assert run("true", stdin=text).ok


def test_a_missing_program_is_a_result():
    result = run("no-such-program")
    assert (result.ending, result.stderr) == (Ending.NOT_INSTALLED, "no-such-program is not on PATH")


def test_only_allowed_variables_pass_and_never_a_models(monkeypatch):
    passed = {"AWS_PROFILE", "KUBECONFIG", "VAULT_ADDR"}
    held_back = {"ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN", "AWS_BEARER_TOKEN_BEDROCK", "SLACK_TOKEN"}
    for name in passed | held_back:
        monkeypatch.setenv(name, "planted")
    environment = process.login_environment(["VAULT_*", "ANTHROPIC_API_KEY"])
    lines = process.run(["env"], environment=environment, timeout=60).stdout.splitlines()
    assert {line.split("=")[0] for line in lines if line.endswith("=planted")} == passed


def test_a_child_has_a_session_of_its_own_and_so_no_terminal():
    assert run(sys.executable, "-c", "import os; print(os.getsid(0) == os.getpid())").stdout == "True\n"


def test_a_time_out_ends_the_whole_tree(tmp_path):
    result = run("sh", "-c", FAMILY, str(tmp_path / "pids"), timeout=1.5)
    assert (result.ending, result.stderr) == (Ending.TIMED_OUT, "no answer within 1.5 s")
    assert all_gone(tmp_path / "pids")


def test_endless_output_is_cut():
    result = run("yes", max_bytes=1000)
    assert (result.ending, result.stdout) == (Ending.TOO_MUCH_OUTPUT, "y\n" * 500)


def test_a_child_outlives_the_thread_that_started_it():
    with ThreadPoolExecutor(1) as pool:
        child = pool.submit(subprocess.Popen, [*process.die_with_parent(), "sleep", "0.8"]).result()
    assert child.wait() == 0


@pytest.mark.parametrize(
    "start",
    [
        "process.run(['sh', '-c', family, path], environment=process.login_environment(), timeout=300)",
        "subprocess.run([*process.die_with_parent(), 'sh', '-c', lone, path])",
    ],
)
def test_children_die_with_a_parent_that_is_killed(tmp_path, start):
    script = (
        "import subprocess, sys, threading; from sreagent.sources import process;"
        f"family, lone, path = sys.argv[1:]; threading.Thread(target=lambda: {start}).start()"
    )
    lone, pids = 'echo $$ > "$0.new"; mv "$0.new" "$0"; exec sleep 300', tmp_path / "pids"
    with subprocess.Popen([sys.executable, "-c", script, FAMILY, lone, pids]) as parent:
        started = wait_for(pids.exists)
        parent.send_signal(signal.SIGKILL)
        assert started and all_gone(pids)
