"""The host runs the tool when a hook ends with any status but 2, so every breakage must end with 2."""

import json
import re
import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pytest

from sreagent.contracts.errors import SreagentError
from sreagent.guard import audit_pre, hook, phase_lock, review_plan, session
from sreagent.paths import bundled
from tests.support.hooks import INCIDENT, hook_json, run_hook, set_phase

HOOKS = ["phase-lock.sh", "audit-pre.sh"]
PRE_TOOL_USE = {
    Path(entry["command"]).name: entry
    for group in json.loads(bundled("settings.json").read_bytes())["hooks"]["PreToolUse"]
    for entry in group["hooks"]
}
READ = hook_json("Read", file_path="notes.md")
# A call that gives every hook something to do.
APPROVE = hook_json("Bash", command="sreagent approve op-1")


def assert_blocked(result, reason):
    assert (result.returncode, result.stdout) == (2, "")
    assert reason in result.stderr
    assert "Traceback" not in result.stderr


def program(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return str(path)


@pytest.mark.parametrize("name", HOOKS)
def test_a_working_hook_passes_in_silence(name):
    result = run_hook(name, READ, SREAGENT_PYTHON=sys.executable)
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")


@pytest.mark.parametrize("name", PRE_TOOL_USE)
class TestEveryPreToolUseHook:
    def test_a_corrupt_config(self, name, home):
        (home / "config.yaml").write_text("clusters: [unclosed")
        assert_blocked(run_hook(name, APPROVE), "not valid YAML")

    def test_its_own_deadline_comes_before_the_hosts(self, name, tmp_path):
        shutil.copy(bundled("hooks", name), tmp_path)
        program(tmp_path / "run-guard.sh", 'echo "deadline $1" >&2; exit 137')
        result = run_hook(name, READ, hooks=tmp_path)
        assert_blocked(result, "deadline")
        assert int(re.sub(r"\D", "", result.stderr)) < PRE_TOOL_USE[name]["timeout"]

    def test_no_python(self, name):
        assert_blocked(run_hook(name, READ, SREAGENT_PYTHON="/nowhere/python"), "no Python")

    def test_no_python_beside_the_hooks_or_on_the_path(self, name, tmp_path):
        hooks = shutil.copytree(bundled("hooks"), tmp_path / "hooks")
        assert_blocked(run_hook(name, READ, hooks=hooks, PATH=str(tmp_path)), "no Python")

    def test_no_launcher(self, name, tmp_path):
        shutil.copy(bundled("hooks", name), tmp_path)
        assert_blocked(run_hook(name, READ, hooks=tmp_path), "run-guard.sh")

    def test_truncated_json(self, name):
        assert_blocked(run_hook(name, READ[:-9]), "not JSON")


@pytest.mark.parametrize("body", ["exit 0", "exit 1", "exit 127", "kill -SEGV $$", "kill -KILL $$"])
def test_a_python_that_ends_without_deciding(tmp_path, body):
    python = program(tmp_path / "python", body)
    assert_blocked(run_hook("phase-lock.sh", READ, SREAGENT_PYTHON=python), "sreagent: blocked")


def test_a_python_without_the_package(tmp_path):
    python = program(tmp_path / "python", f'exec "{sys.executable}" -S "$@"')
    assert_blocked(run_hook("phase-lock.sh", READ, SREAGENT_PYTHON=python), "No module named 'sreagent'")


def test_a_hang_ends_at_the_deadline(tmp_path):
    python = program(tmp_path / "python", "exec sleep 600")
    assert_blocked(run_hook("run-guard.sh", READ, "0.1", "any", SREAGENT_PYTHON=python), "within 0.1 seconds")


def test_a_module_that_does_not_import():
    assert_blocked(run_hook("run-guard.sh", READ, "30", "sreagent.absent"), "ModuleNotFoundError")


@pytest.mark.parametrize(
    "data",
    [b"", b"\xff\xfe\xfd", b"[]", b"null", b"{}", b'{"tool_name": "Read", "tool_input": 1}', b"[" * 100_000],
    ids=lambda data: repr(data[:20]),
)
def test_input_that_is_not_a_call(data, capsys):
    assert hook.run(lambda call: None, data) == hook.BLOCKED
    assert capsys.readouterr().err.startswith("sreagent: blocked")


def test_oversized_input():
    with pytest.raises(SreagentError, match="over 32 MB"):
        hook.parse_call(b" " * (hook.MAX_INPUT_BYTES + 1))


@pytest.mark.parametrize("tool_input", [{}, {"file_path": 7}, {"file_path": "a\0b"}])
def test_a_file_tool_without_a_usable_path(tool_input):
    assert_blocked(run_hook("phase-lock.sh", hook_json("Read", **tool_input)), "sreagent: blocked")


# The gate never opens the database.
@pytest.mark.parametrize("name", sorted(PRE_TOOL_USE.keys() - {"k8s-gate.sh"}))
def test_a_corrupt_database(home, name):
    (home / "state.db").write_text("not a database, but long enough to have a header" * 9)
    assert_blocked(run_hook(name, APPROVE), "not a database")


@pytest.mark.parametrize("module", [phase_lock, audit_pre, review_plan])
def test_a_locked_database(home, monkeypatch, capsys, module):
    set_phase(home, "C")
    monkeypatch.setattr(session, "BUSY_SECONDS", 0.05)
    with closing(sqlite3.connect(home / "state.db")) as holder:
        holder.executescript("pragma locking_mode = exclusive; begin exclusive")
        assert hook.run(module.decide, READ.encode()) == hook.BLOCKED
    assert "database is locked" in capsys.readouterr().err


def test_an_incident_that_the_store_does_not_know(home):
    assert_blocked(run_hook("phase-lock.sh", READ, SREAGENT_INCIDENT=INCIDENT), "state.db cannot be read")
    assert not (home / "state.db").exists()
    set_phase(home, "C")
    assert_blocked(run_hook("phase-lock.sh", READ, SREAGENT_INCIDENT="inc-other"), "no such incident")


def test_an_unwritable_audit_log(home):
    (home / "audit").write_text("")
    assert_blocked(run_hook("audit-pre.sh", READ), "cannot write the audit log")


def test_neither_the_working_directory_nor_pythonpath_supplies_modules(tmp_path):
    (tmp_path / "json.py").write_text(f"import os; os._exit({hook.PASSED})")
    call = hook_json("Read", file_path="~/.ssh/id_rsa")
    assert_blocked(run_hook("phase-lock.sh", call, cwd=tmp_path, PYTHONPATH=str(tmp_path)), "credentials")


@pytest.mark.parametrize(
    ("hooks", "python"),
    [
        ("a checkout/hooks", "a checkout/.venv/bin/python"),
        ("an env/lib/python3.13/site-packages/sreagent/data/hooks", "an env/bin/python3"),
    ],
)
def test_the_python_beside_the_hooks_is_found(tmp_path, hooks, python):
    folder = Path(shutil.copytree(bundled("hooks"), tmp_path / hooks))
    (folder.parents[1] / "paths.py").touch()
    program(tmp_path / python, f"echo found; exit {hook.PASSED}")
    result = run_hook("phase-lock.sh", READ, hooks=folder, PATH="")
    assert (result.returncode, result.stdout) == (0, "found\n")
