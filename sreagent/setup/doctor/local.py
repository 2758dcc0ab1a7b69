"""What lives on this machine: the config, the state, the hooks and the model's login."""

import json
import os
import shlex
import shutil
import sqlite3
import sys
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from sreagent.config import CONFIG_FILE, Config, load_config
from sreagent.contracts.errors import HostUnavailable, SreagentError
from sreagent.contracts.session import Environment, HostName
from sreagent.contracts.text import one_line
from sreagent.guard.gate.loading import load_rulebook
from sreagent.library.checked import last_checked, unchecked_paths
from sreagent.paths import bundled
from sreagent.policy.catalog import load_catalog
from sreagent.policy.external_actions import read_external_actions
from sreagent.policy.table import Policy
from sreagent.setup.doctor.result import DoctorResult, Health
from sreagent.sources import process
from sreagent.store.database import Database

HOOK_SECONDS = 20
_ROOM_BYTES = 2**20

# A hook, a command that it is asked about and never runs, and the status that it must end with.
_TRIALS = (
    ("k8s-gate.sh", "kubectl get pods", 0),
    ("k8s-gate.sh", "kubectl delete namespace shop", 2),
    ("phase-lock.sh", "kubectl get pods", 0),
)
_RULE_FILES: dict[str, Callable[[Path], object]] = {
    "catalog.yaml": load_catalog,
    "policy.yaml": lambda home: Policy(home, Environment.PROD),
    "gate.yaml": load_rulebook,
    "actions.yaml": read_external_actions,
}


def examine_config(home: Path) -> tuple[Config | None, DoctorResult]:
    path = home / CONFIG_FILE
    try:
        config = load_config(home)
    except (SreagentError, OSError) as error:
        return None, DoctorResult(
            "config", Health.FAIL, str(error), "correct it; until then the hooks block everything"
        )
    if path.exists():
        return config, DoctorResult("config", Health.OK, str(path))
    return config, DoctorResult(
        "config", Health.OFF, "none, so every cluster counts as production", "run `sreagent init`"
    )


def examine_rule_files(home: Path) -> list[DoctorResult]:
    """Each fails closed, so it is better found broken now than during an incident."""
    notes = []
    for name, read in _RULE_FILES.items():
        if not os.path.lexists(home / name):
            continue
        try:
            read(home)
            notes.append(DoctorResult(name, Health.OK, "readable"))
        except (SreagentError, OSError) as error:
            notes.append(
                DoctorResult(
                    name, Health.FAIL, str(error), "correct it; until then what it governs is refused"
                )
            )
    return notes


def examine_knowledge(home: Path) -> list[DoctorResult]:
    """Nothing is said to someone who has no skill, table or catalog of their own."""
    try:
        unchecked = unchecked_paths(home)
    except SreagentError as error:
        return [DoctorResult("knowledge", Health.WARN, str(error), "correct or delete the file")]
    if unchecked:
        detail = f"changed since the evals last passed: {one_line(', '.join(unchecked), 200)}"
        return [DoctorResult("knowledge", Health.WARN, detail, "run `sreagent knowledge check`")]
    return [DoctorResult("knowledge", Health.OK, "unchanged since its last check")] * bool(last_checked(home))


def _is_full(home: Path) -> bool:
    return home.exists() and shutil.disk_usage(home).free < _ROOM_BYTES


def examine_state(home: Path) -> DoctorResult:
    try:
        with closing(Database(home)) as database, database.transaction():
            verdict = database.query("pragma quick_check(1)")[0][0]
    except (SreagentError, OSError, sqlite3.Error) as error:
        verdict = str(error)
    if verdict != "ok":
        # The file is sound when the disk is full, and moving it aside would lose every incident.
        damaged = "move a damaged file aside, or set SREAGENT_HOME to a writable folder"
        return DoctorResult(
            "state", Health.FAIL, verdict, "free some space there" if _is_full(home) else damaged
        )
    if home.stat().st_mode & 0o077:
        return DoctorResult(
            "state", Health.WARN, f"other users can enter {home}", f"run `chmod 700 {shlex.quote(str(home))}`"
        )
    return DoctorResult("state", Health.OK, f"{home} is private and writable")


def examine_hooks(home: Path) -> DoctorResult:
    environment = process.login_environment() | {
        "SREAGENT_HOME": str(home),
        "SREAGENT_PYTHON": sys.executable,
    }
    for script, command, expected in _TRIALS:
        call = {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": command}}
        argv = ["/bin/sh", str(bundled("hooks", script))]
        result = process.run(argv, environment=environment, timeout=HOOK_SECONDS, stdin=json.dumps(call))
        if result.status != expected:
            why = result.stderr.partition("\n")[0] or f"status {result.status}"
            fix = "correct the file that it names, if any; or else reinstall sreagent"
            return DoctorResult("hooks", Health.FAIL, f"{script} misjudges `{command}`: {why}", fix)
    return DoctorResult("hooks", Health.OK, "they pass a read and block a deletion")


def examine_model(config: Config) -> DoctorResult:
    """Only whether a login is there: trying it would cost money and send data."""
    if config.host is HostName.RULES:
        return DoctorResult("model", Health.OFF, "the host is rules, which needs none and sends nothing")
    from sreagent.harness.hosts.claude.launch import require_login

    try:
        require_login(config)
    except HostUnavailable as lack:
        return DoctorResult(
            "model", Health.FAIL, f"{lack}, so triages finish on rules", "set it, or choose `host: rules`"
        )
    return DoctorResult("model", Health.OK, "a login is set; it was not tried")
