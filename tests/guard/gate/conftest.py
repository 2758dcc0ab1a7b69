import pytest

from sreagent.guard.gate import judge
from tests.support.gate import CONFIG, lay_out


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    root = tmp_path_factory.mktemp("gate")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(root / "user"))
        yield lay_out(root)


@pytest.fixture(scope="module")
def rule(project):
    return lambda command, config=CONFIG: judge(command, config, project)
