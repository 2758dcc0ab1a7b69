import os
import subprocess
import sys
from pathlib import Path

import pytest
import typer.main
from typer.testing import CliRunner

from sreagent.cli.app import build_app
from sreagent.cli.help import SECTIONS


def test_every_command_is_in_one_section_with_a_whole_summary_on_one_line():
    app = build_app()
    commands = typer.main.get_command(app).commands
    lines = CliRunner().invoke(app, ["--help-all"], terminal_width=78).stdout.splitlines()

    assert sorted(name for names in SECTIONS.values() for name in names) == sorted(commands)
    rows = [line.split(maxsplit=1) for line in lines]
    assert [name for name, command in commands.items() if [name, command.short_help] not in rows] == []
    assert not any(line.endswith("...") for line in lines[1:])


def test_plain_help_shows_the_ten_commands_of_an_on_call_night():
    app = build_app()
    said = CliRunner().invoke(app, ["--help"]).stdout
    listed = {line.split()[0] for line in said.splitlines() if line.startswith("  ")}
    shown = listed & set(typer.main.get_command(app).commands)
    assert len(shown) == 10 and {"triage", "verify", "postmortem"} <= shown and "--help-all" in said


@pytest.mark.parametrize(("typed", "offered"), [("postm", "postmortem"), ("triage --host c", "claude")])
def test_bash_completes_commands_and_values(typed, offered):
    script = f"""
        eval "$(sreagent --show-completion bash)"
        COMP_WORDS=(sreagent {typed}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
        _sreagent_completion sreagent; echo "${{COMPREPLY[@]}}"
    """
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    done = subprocess.run(["bash", "-c", script], env=environment, capture_output=True, text=True)
    assert done.stdout.split() == [offered], done.stderr
