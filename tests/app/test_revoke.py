import json

import pytest

from sreagent.app.revoke import lift, revoke, standing
from sreagent.contracts.errors import SreagentError, UsageError
from sreagent.policy.identity import system_identity
from sreagent.store.audit import AuditLog
from tests.support.hooks import INCIDENT, lock_refusal, run_command, set_phase


@pytest.mark.parametrize("scope", ["all", INCIDENT, "k8s.logs"])
def test_the_next_call_is_refused_until_it_is_lifted(home, monkeypatch, scope):
    set_phase(home, "A")
    monkeypatch.setenv("SREAGENT_INCIDENT", INCIDENT)
    assert (
        f"Revoked {scope}" in run_command("revoke", scope, "--reason", "leaked password=planted-one").stdout
    )
    assert f"revoked {scope}" in lock_refusal("mcp__sre__k8s_logs")
    [listed] = json.loads(run_command("revoke", "--list", "-o", "json").stdout)
    assert (listed["scope"], listed["by"]) == (scope, system_identity())
    assert "leaked password=[REDACTED]" in run_command("revoke", "--list").stdout
    run_command("revoke", "--lift", scope)
    assert lock_refusal("mcp__sre__k8s_logs") == ""
    assert [(record.event, record.fields["reason"]) for record in AuditLog(home).records()] == [
        ("revocation.added", "leaked password=[REDACTED]"),
        ("revocation.lifted", ""),
    ]


@pytest.mark.parametrize(
    ("scope", "error"), [("k8s.log", "did you mean 'k8s.logs'"), ("inc-0", "no incident")]
)
def test_a_misspelt_scope_is_an_error(home, scope, error):
    with pytest.raises(UsageError, match=error):
        revoke(home, scope)
    assert standing(home) == []


def test_a_workflow_is_revoked_and_lifted_by_the_name_that_propose_takes(home):
    assert "Revoked workflow.set_image," in run_command("revoke", "set-image").output
    assert [revocation.scope for revocation in standing(home)] == ["workflow.set_image"]
    lift(home, "set-image")
    assert standing(home) == []


def test_the_bare_command_does_not_look_like_a_stop():
    assert run_command("revoke").exit_code == 2


def test_only_what_is_revoked_can_be_lifted(home):
    with pytest.raises(UsageError, match="is not revoked"):
        lift(home, "all")


def test_with_config_and_audit_broken_a_stop_holds_and_a_lift_does_not(home):
    (home / "config.yaml").write_text("clusters: [unclosed")
    (home / "audit").write_text("")
    with pytest.raises(SreagentError, match="all is revoked, but not on record"):
        revoke(home, "all")
    with pytest.raises(SreagentError, match="cannot write the audit log"):
        lift(home, "all")
    assert [revocation.scope for revocation in standing(home)] == ["all"]
