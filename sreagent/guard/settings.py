"""The two profiles of the bundled settings.json.

In a triage nothing is pre-approved, so a call runs only if phase-lock.sh says `allow`, and a host that
drops its hooks can call nothing. Installed, no hook says `allow`, so the person's own prompt stays.
"""

import json
import shlex
import sys
from pathlib import Path
from typing import Any

from sreagent import paths
from sreagent.guard.hook import TRIAGE

Settings = dict[str, Any]


def triage_settings(state: Path | None = None) -> Settings:
    """`state` holds state.db and the audit log. The host's environment must set SREAGENT_INCIDENT."""
    settings = _profile(shlex.quote(str(state or paths.home())), TRIAGE)
    settings["permissions"]["allow"] = []
    return settings


def installed_settings() -> Settings:
    # An editor that starts Claude Code may not have the shell's environment.
    return _profile(f"${{SREAGENT_HOME:-{shlex.quote(str(paths.home()))}}}")


def _profile(home: str, *arguments: str) -> Settings:
    settings: Settings = json.loads(paths.bundled("settings.json").read_bytes())
    environment = f"SREAGENT_PYTHON={shlex.quote(sys.executable)} SREAGENT_HOME={home}"
    for groups in settings["hooks"].values():
        for hook in (hook for group in groups for hook in group["hooks"]):
            script = paths.bundled("hooks", Path(hook["command"]).name)
            # A host too old to know `onFailure` still blocks when the script is gone.
            hook["command"] = f"{environment} /bin/sh {shlex.join([str(script), *arguments])} || exit 2"
    return settings
