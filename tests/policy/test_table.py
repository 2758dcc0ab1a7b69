from dataclasses import replace

import pytest

from sreagent.contracts.errors import Refused, SreagentError
from sreagent.contracts.session import Environment, Phase
from sreagent.contracts.situation import Load, LoadLevel, Situation
from sreagent.gateway import authority
from sreagent.policy.phases import knowledge_phase
from sreagent.policy.registry import Caller, CapabilityClass, load_registry, registry_entries
from sreagent.policy.table import Policy


@pytest.fixture
def policy(home):
    return Policy(home, Environment.PROD)


def test_every_registered_action_has_a_policy_and_only_people_get_more_than_reads(policy):
    for action in map(authority.checked_action, load_registry()):
        needed = policy.approvers_needed(action, "", Situation(load=Load(LoadLevel.NORMAL)))
        assert (needed == 0) == (action.capability is CapabilityClass.READ)
        assert needed == 0 or action.callers == {Caller.PERSON}


@pytest.mark.parametrize(
    "change", [{"output_form": "raw"}, {"sensitivity": "restricted"}, {"resource_impact": "high"}]
)
def test_no_match_means_deny(policy, change):
    with pytest.raises(Refused, match="no policy allows"):
        policy.approvers_needed(replace(load_registry()["k8s.logs"], **change), "shop", Situation())


@pytest.mark.parametrize(
    "change", [{"capability": "L2", "recovery": "none"}, {"sensitivity": "low"}, {"input": {}}]
)
def test_a_wrongly_registered_action_stops_the_gateway(monkeypatch, change):
    entry = next(entry for entry in registry_entries() if entry["id"] == "k8s.list")
    monkeypatch.setattr(authority, "registry_entries", lambda: [entry | change])
    with pytest.raises(SreagentError, match=r"k8s\.list is wrongly registered"):
        authority.checked_action.__wrapped__("k8s.list")


def test_capability_classes_cannot_be_ordered():
    with pytest.raises(TypeError):
        assert CapabilityClass.READ < CapabilityClass.DIAGNOSTIC


@pytest.mark.parametrize(
    ("path", "phase"),
    [
        ("patterns/oom.md", Phase.INVESTIGATE),
        ("cases/one.md", Phase.DECIDE),
        ("patterns/../Cases/one.md", Phase.DECIDE),
        ("runbooks/oom/README.md", Phase.DECIDE),
        ("runbooks/oom/commands.yaml", Phase.OPERATE),
        ("runbooks/fix.sh", Phase.OPERATE),
        ("../knowledge/cases/one.md", Phase.OPERATE),
        ("/etc/passwd", Phase.OPERATE),
    ],
)
def test_knowledge_opens_by_phase(path, phase):
    assert knowledge_phase(path) is phase
