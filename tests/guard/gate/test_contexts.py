import os

import pytest
import yaml

from sreagent.config import Cluster, Config
from sreagent.contracts.session import Environment
from sreagent.guard.gate import Kind
from tests.support.gate import INTENT, kubeconfig

CHANGE = INTENT + "kubectl --context dev-1 delete pod x"
RECORDED = Config(clusters={"dev-1": Cluster(env=Environment.DEV, server="https://dev.example")})


@pytest.mark.parametrize(
    ("files", "kind"),
    [
        ([kubeconfig("https://dev.example/")], Kind.DEV_CHANGE),
        ([kubeconfig("https://prod.example")], Kind.BLOCKED),
        ([kubeconfig("https://dev.example"), kubeconfig("https://prod.example")], Kind.DEV_CHANGE),
        ([kubeconfig("https://prod.example"), kubeconfig("https://dev.example")], Kind.BLOCKED),
        (["", kubeconfig("https://dev.example")], Kind.DEV_CHANGE),
        ([yaml.safe_dump({"contexts": None})], Kind.BLOCKED),
        (["contexts: [1"], Kind.BLOCKED),
        (["contexts: [1]"], Kind.BLOCKED),
    ],
)
def test_a_dev_context_must_point_at_the_recorded_server(rule, tmp_path, monkeypatch, files, kind):
    paths = [tmp_path / str(number) for number in range(len(files))]
    for path, text in zip(paths, files, strict=True):
        path.write_text(text)
    monkeypatch.setenv("KUBECONFIG", os.pathsep.join(map(str, paths)))
    assert rule(CHANGE, RECORDED).kind is kind
    assert rule("kubectl --context dev-1 get pods", RECORDED).kind is Kind.READ


def test_with_no_config_every_context_is_production(rule):
    assert rule(CHANGE, Config()).kind is Kind.BLOCKED


def test_a_variable_that_programs_inherit_cannot_be_reassigned(rule, monkeypatch):
    command = "LOGIN_HELPER=./mine; kubectl get pods"
    assert rule(command).kind is Kind.READ
    monkeypatch.setenv("LOGIN_HELPER", "/usr/bin/helper")
    assert rule(command).kind is Kind.BLOCKED


def test_a_glob_is_judged_by_the_names_it_matches(rule, project):
    (project / "drop").mkdir()
    assert rule("cd drop && sort *.log").kind is Kind.READ
    (project / "drop/-oout.log").touch()
    assert rule("cd drop && sort *.log").reason == "the option -o of sort is not known to be safe"
