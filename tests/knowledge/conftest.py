import pytest
from typer.testing import CliRunner

from sreagent.cli import terminal
from sreagent.cli.app import build_app
from sreagent.desk.confirm import confirm
from tests.support.cases import triaged


def run(*arguments, status=0, typed=None):
    terminal.console.cache_clear()
    result = CliRunner().invoke(build_app(), list(map(str, arguments)), typed, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.stdout


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


@pytest.fixture
def triage(workspace):
    return lambda case: triaged(workspace, case)


@pytest.fixture
def confirmed(workspace, triage):
    return lambda case, cause="", name="": confirm(
        workspace, triage(case).incident, cause, name, lambda _: None
    )
