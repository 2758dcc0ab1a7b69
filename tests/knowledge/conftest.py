import pytest

from sreagent.app import promotion
from sreagent.app.confirm import confirm
from tests.support.cases import triaged
from tests.support.evals import labelled_case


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


@pytest.fixture
def one_eval(home, tmp_path, monkeypatch):
    """The team's own eval case alone, since replaying all that ship would take a minute."""
    monkeypatch.setattr(promotion, "bundled", tmp_path.joinpath)
    labelled_case(home / "evals/ours")
