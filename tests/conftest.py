import os

import pytest
from hypothesis import settings

pytest_plugins = ["tests.support.cases", "tests.support.claude_host", "tests.support.lab"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=100)
settings.load_profile("seeded")

FOREIGN_VARIABLES = ("ANTHROPIC", "CLAUDE", "SREAGENT_INCIDENT", "KUBECONFIG", "AWS_", "GOOGLE_", "AZURE_")


@pytest.fixture(scope="session", autouse=True)
def clean_environment(tmp_path_factory):
    """No test may reach the developer's model login, cloud account or cluster."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(FOREIGN_VARIABLES)]:
            patch.delenv(name)
        patch.setenv("HOME", str(tmp_path_factory.mktemp("user")))
        yield


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """An empty SREAGENT_HOME."""
    path = tmp_path / "sreagent-home"
    path.mkdir(mode=0o700)
    monkeypatch.setenv("SREAGENT_HOME", str(path))
    return path
