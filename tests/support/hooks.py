"""Runs the shell hooks as the host does, and gives them an incident to guard."""

import json
import os
import subprocess
from contextlib import closing

from sreagent.paths import bundled
from sreagent.store.database import Database

INCIDENT = "inc-hooks"


def hook_json(tool, cwd=".", extra=None, **tool_input):
    call = {"hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": tool_input, "cwd": str(cwd)}
    return json.dumps(call | (extra or {}))


def run_hook(name, stdin, *arguments, hooks=None, cwd=None, **environment):
    return subprocess.run(
        [(hooks or bundled("hooks")) / name, *arguments],
        input=stdin,
        env=os.environ | environment,
        cwd=cwd,
        capture_output=True,
        text=True,
        check=False,
    )


def set_phase(home, phase, snapshot=""):
    """Stores only what the hooks read of an incident."""
    with closing(Database(home)) as db:
        row = (INCIDENT, "2999-01-01T00:00:00Z", phase, json.dumps({"snapshot": str(snapshot)}))
        db.query("replace into incidents values (?, ?, ?, ?)", row)
