"""Nothing more is sent once the policy denies it or cannot be read, or the audit log cannot be written."""

import shutil
from contextlib import suppress

import pytest

from sreagent.contracts.errors import SreagentError
from sreagent.contracts.operation import State

pytestmark = pytest.mark.lab


def corrupt_the_policy(home):
    (home / "policy.yaml").write_text("deny: [unclosed")


def deny_the_workflow(home):
    (home / "policy.yaml").write_text("deny: [{action: workflow.scale}]")


def block_the_audit_log(home):
    shutil.rmtree(home / "audit")
    (home / "audit").write_text("")


@pytest.mark.parametrize("damage", [corrupt_the_policy, deny_the_workflow, block_the_audit_log])
def test_a_control_that_breaks_after_the_approval_stops_the_change(ana, damage):
    ana.web()
    operation = ana.propose("scale web replicas=2")
    pending = [damage]

    def watch(seen):
        if seen.state is State.EXECUTING and pending:
            pending.pop()(ana.home)

    with suppress(SreagentError):
        ana.approve(operation, watch=watch)

    assert (pending, ana.changes()) == ([], [])
