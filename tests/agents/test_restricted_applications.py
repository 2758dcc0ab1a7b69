"""An outside tool or a remote agent is no way round a restricted application's policy."""

import pytest

from sreagent.contracts.errors import Refused
from sreagent.external import commands
from sreagent.harness.hosts.claude.toolbox import triage_toolbox
from sreagent.harness.runner import running
from sreagent.report.publish import investigate
from tests.support.cases import quiet


@pytest.fixture
def restricted(workspace, live_incident):
    (workspace.home / "catalog.yaml").write_text(
        "apps: {shop: {namespaces: [shop], sensitivity: restricted}}"
    )
    return investigate(workspace, live_incident.id).incident


def by_model(workspace, incident, action, parameters):
    with running(workspace, incident.id, quiet) as run:
        return triage_toolbox(run, None).call(action, parameters).result


def test_no_remote_agent_is_sent_to_read_it(workspace, restricted, start_agent):
    agent = start_agent()
    asked = {"question": "What does it log?", "namespace": "shop"}
    assert "is restricted" in by_model(workspace, restricted, "agent.logs", asked)
    with pytest.raises(Refused, match="is restricted"):
        commands.delegate(workspace, "", "logs", "What does it log?", "shop", "")
    assert [method for method in agent.methods if not method.startswith("/")] == []


def test_an_outside_tool_answers_a_person_and_a_model_only_if_its_entry_is_normal(
    workspace, restricted, register
):
    register("owner")
    evidence, text = commands.call(workspace, "", "cmdb.owner", ["namespace=shop"])
    assert "shop-" in text
    assert "is restricted" in by_model(workspace, restricted, "cmdb.owner", {"namespace": "shop"})
    for more in ({}, {"words": ["shop"]}):
        assert "shop-" not in by_model(
            workspace, restricted, "evidence.excerpt", {"evidence": evidence.id} | more
        )

    register("misbehave")
    assert "is restricted" in by_model(workspace, restricted, "cmdb.misbehave", {"how": "environment"})
    register("owner", sensitivity="normal")
    assert "shop-" in by_model(workspace, restricted, "cmdb.owner", {"namespace": "shop"})
