"""The whole command line, in this process."""

from typer.testing import CliRunner

from sreagent.cli import terminal
from sreagent.cli.app import build_app


def run(*arguments, status=0, typed=None):
    terminal.console.cache_clear()
    result = CliRunner().invoke(build_app(), list(map(str, arguments)), typed, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.stdout
