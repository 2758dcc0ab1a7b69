"""The `lab` fixture: a real control plane for each test file, so that none meets another's leftovers."""

import os

import pytest

from lab.cluster import Lab
from lab.control_plane import PROGRAMS
from lab.programs import MissingProgram, find


def require_program(name):
    """The program's path. Without it the test fails in CI and is skipped elsewhere."""
    try:
        return find(name)
    except MissingProgram as error:
        if os.environ.get("CI") == "true":
            pytest.fail(str(error), pytrace=False)
        pytest.skip(str(error))


@pytest.fixture(scope="module")
def lab():
    for name in PROGRAMS:
        require_program(name)
    with Lab() as running:
        yield running


@pytest.fixture
def lab_env(lab, home, monkeypatch):
    """Points this process at the lab, for tests that call the product's functions directly."""
    for name, value in lab.env.items():
        monkeypatch.setenv(name, value)
    return lab.env
