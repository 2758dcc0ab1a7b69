"""Runs the shell hooks as the host does, and gives them an incident to guard."""

import json
import os
import subprocess
from contextlib import closing
from dataclasses import replace

from typer.testing import CliRunner

from sreagent.cli.commands import guard
from sreagent.contracts.alert import Alert, Page
from sreagent.contracts.clock import utc_now
from sreagent.contracts.errors import Refused
from sreagent.contracts.incident import Incident
from sreagent.contracts.session import Environment, HostName, Phase
from sreagent.contracts.target import Target, Window
from sreagent.guard import phase_lock
from sreagent.guard.hook import parse_call
from sreagent.paths import bundled
from sreagent.store.database import Database
from sreagent.store.incidents import Incidents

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


def lock_refusal(tool, cwd=".", **tool_input):
    """Why the installed phase lock refuses the call, asked in this process. Empty if it passes."""
    try:
        assert phase_lock.decide(parse_call(hook_json(tool, cwd, **tool_input).encode())) is None
    except Refused as refusal:
        return str(refusal)
    return ""


def run_command(*arguments):
    """`sreagent install`, `audit` or `revoke`, in this process."""
    return CliRunner().invoke(guard.app, [str(word) for word in arguments], catch_exceptions=False)


def set_phase(home, phase, snapshot=""):
    now = utc_now()
    page, target = Page((Alert("Down"),), "text"), Target("dev-1", Window(now, now))
    incident = Incident(INCIDENT, now, page, target, HostName.CLAUDE, Environment.DEV, str(snapshot))
    with closing(Database(home)) as db:
        db.query("delete from incidents")
        Incidents(db).add(replace(incident, phase=Phase(phase)))
