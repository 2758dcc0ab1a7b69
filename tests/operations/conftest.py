import os

import pytest

from tests.support.crashes import read_directly, shorten_waits
from tests.support.operations import Container, Engineer


@pytest.fixture
def ana(lab, lab_env, home, monkeypatch, request):
    shorten_waits(monkeypatch.setattr, monkeypatch.setitem)
    if not getattr(request.module, "READS_WITH_KUBECTL", False):
        read_directly(lab.api, monkeypatch.setattr)
    engineer = Engineer(lab, home, lab.namespace("ops"))
    yield engineer
    # Left running, its pods would be in the way of a later drain.
    for plural in ("deployments", "statefulsets", "daemonsets", "poddisruptionbudgets", "leases"):
        lab.api.delete(plural, "", engineer.namespace)


@pytest.fixture
def ben(ana, tmp_path):
    """The same cluster and namespace, from another laptop."""
    return Engineer(ana.lab, tmp_path / "ben", ana.namespace)


@pytest.fixture
def container(ana, tmp_path, monkeypatch):
    stand_in = Container(tmp_path / "container")
    monkeypatch.setenv("PATH", f"{stand_in.folder}{os.pathsep}{os.environ['PATH']}")
    return stand_in
