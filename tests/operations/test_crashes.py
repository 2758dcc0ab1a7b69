"""A06: an executor that is killed, or whose reply is lost, never makes its change twice."""

import signal

import pytest

from lab import images
from sreagent.contracts.errors import Refused
from sreagent.contracts.operation import State
from sreagent.sources.process import Ending, Result
from tests.support.operations import on_write, states

pytestmark = pytest.mark.lab

LOST = Result(Ending.TIMED_OUT, stderr="no answer within 30 s")


def kill_at_each(engineer, operation, kills, effects, verb="approve"):
    """Each executor is killed, and the next must make do with what it left."""
    for when, state, left_as, so_far in kills:
        with engineer.executor(operation, when, state, verb) as process:
            assert process.wait() == -signal.SIGKILL, (when, state)
        assert (engineer.now(operation).state, effects()) == (left_as, so_far), (when, state)


def waited(engineer, operation):
    return "waited out" in [step.note for step in engineer.now(operation).history]


def test_killed_at_every_transition_on_the_way_to_success(ana):
    ana.web()
    operation = ana.propose("scale web replicas=2")
    kills = [
        ("before", "APPROVED", "PENDING_APPROVAL", []),
        ("after", "APPROVED", "APPROVED", []),
        ("before", "EXECUTING", "APPROVED", []),
        ("after", "EXECUTING", "EXECUTING", []),
        ("before", "FAILED", "VERIFYING", []),
        ("after", "FAILED", "FAILED", []),
        ("before", "APPROVED", "FAILED", []),
        ("after", "APPROVED", "APPROVED", []),
        ("before", "VERIFYING", "EXECUTING", [[2]]),
        ("after", "VERIFYING", "VERIFYING", [[2]]),
        ("before", "SUCCEEDED", "VERIFYING", [[2]]),
        ("after", "SUCCEEDED", "SUCCEEDED", [[2]]),
    ]

    kill_at_each(ana, operation, kills, ana.changes)

    assert ana.approve(operation).attempt == 2 and ana.changes() == [[2]]
    # The last executor's Lease is still there, and must not be in this home's way.
    assert ana.leases() and ana.do("scale web replicas=1").state is State.SUCCEEDED


def test_killed_at_every_transition_on_the_way_back(ana):
    ana.web()
    ana.limit_pods(1)
    kills = [
        ("before", "COMPENSATING", "VERIFYING", [[2]]),
        ("after", "COMPENSATING", "COMPENSATING", [[2]]),
        ("before", "COMPENSATED", "COMPENSATING", [[2], [1]]),
        ("after", "COMPENSATED", "COMPENSATED", [[2], [1]]),
    ]
    kill_at_each(ana, ana.propose("scale web replicas=2"), kills, ana.changes)


def test_killed_while_someone_else_changes_the_target(ana):
    ana.web()
    operation = ana.propose("scale web replicas=2")
    kill_at_each(ana, operation, [("after", "VERIFYING", "VERIFYING", [[2]])], ana.changes)
    ana.edit(replicas=3)

    kills = [("before", "MANUAL", "VERIFYING", [[2]]), ("after", "MANUAL", "MANUAL", [[2]])]
    kill_at_each(ana, operation, kills, ana.changes)

    assert "replicas: 2 -> 3" in ana.now(operation).outcome


def test_a_killed_diagnostic_is_not_run_again(ana, container):
    ana.web()
    kills = [
        ("after", "AUTHORIZED", "AUTHORIZED", 0),
        ("after", "RUNNING", "RUNNING", 0),
        ("after", "FAILED", "FAILED", 0),
        ("before", "VERIFYING", "RUNNING", 1),
        ("before", "DONE", "VERIFYING", 1),
        ("after", "DONE", "DONE", 1),
    ]
    kill_at_each(ana, ana.propose(f"process-list {ana.pod()}"), kills, lambda: len(container.calls))


def test_a_diagnostic_whose_stop_is_killed_still_ends_as_stopped(ana, container):
    ana.web()
    operation, calls = ana.propose(f"process-list {ana.pod()}"), lambda: container.calls
    kill_at_each(ana, operation, [("after", "RUNNING", "RUNNING", [])], calls)

    kills = [("before", "STOPPED", "VERIFYING", []), ("after", "STOPPED", "STOPPED", [])]
    kill_at_each(ana, operation, kills, calls, "stop")

    assert waited(ana, operation)


def test_killed_while_an_approval_lapses(ana):
    ana.web()
    operation = ana.approve(ana.propose("scale web replicas=2", "prod-1"))
    ana.edit(minReadySeconds=1)
    kills = [
        ("before", "PENDING_APPROVAL", "APPROVED", []),
        ("after", "PENDING_APPROVAL", "PENDING_APPROVAL", []),
    ]
    kill_at_each(ana, operation, kills, ana.changes)

    assert ana.now(operation).approvals == ()


def test_a_killed_helm_rollback_is_made_once(ana):
    ana.release(images.WEB, images.WEB_NEXT)
    operation = ana.propose("helm-rollback shop")
    kill_at_each(ana, operation, [("after", "EXECUTING", "EXECUTING", 2)], ana.revisions)
    assert ana.act("verify", operation).state is State.FAILED and waited(ana, operation)
    kill_at_each(ana, operation, [("before", "VERIFYING", "EXECUTING", 3)], ana.revisions)

    assert ana.act("verify", operation).state is State.SUCCEEDED and ana.revisions() == 3


def test_a_killed_helm_rollback_that_fails_is_taken_back_once(ana):
    ana.release(images.WEB_CRASHING, images.WEB)
    operation = ana.propose("helm-rollback shop")
    kills = [("after", "COMPENSATING", "COMPENSATING", 3), ("before", "COMPENSATED", "COMPENSATING", 4)]
    kill_at_each(ana, operation, kills, ana.revisions)

    assert ana.act("verify", operation).state is State.COMPENSATED and ana.revisions() == 4


def test_a_helm_rollback_that_is_taken_over_keeps_its_lock_and_is_not_called_harmless(ana):
    ana.release(images.WEB, images.WEB_NEXT)
    operation = ana.propose("helm-rollback shop")
    with ana.paused(operation):
        assert "may yet take effect" in ana.act("takeover", operation).outcome
    assert ana.leases()


@pytest.mark.parametrize(("when", "told"), [("after", "went through"), ("before", "may have been made")])
def test_a_change_that_someone_undid_is_not_offered_again_as_never_made(ana, when, told):
    ana.web()
    operation = ana.propose("scale web replicas=2")
    with ana.executor(operation, when, "VERIFYING") as process:
        process.wait()
    ana.lab.kubectl("-n", ana.namespace, "scale", "deployment/web", "--replicas=1")

    done = ana.approve(operation)

    assert done.state is State.MANUAL and told in done.outcome and ana.changes() == [[2]]
    assert ana.act("verify", done).note.endswith("is as it was before the change")


def test_a_request_that_is_sent_twice_on_its_way_is_not_called_failed(ana, monkeypatch):
    ana.web()
    on_write(monkeypatch, lambda send: send() and send())
    assert ana.do("scale web replicas=2").state is State.SUCCEEDED and ana.changes() == [[2]]


def test_a_lost_reply_is_verified_and_not_retried(ana, monkeypatch):
    ana.web()
    on_write(monkeypatch, lambda send: send() and LOST)

    done = ana.do("scale web replicas=2")

    assert (done.state, done.attempt, ana.changes()) == (State.SUCCEEDED, 1, [[2]])


def test_a_request_that_was_declared_failed_cannot_land_late_and_retries_are_limited(ana, monkeypatch):
    ana.web()
    delayed = []
    on_write(monkeypatch, lambda send: delayed.append(send) or LOST)
    operation = ana.propose("scale web replicas=2")

    for attempt in (1, 2, 3):
        failed = ana.approve(operation)
        assert (failed.state, failed.attempt, len(delayed)) == (State.FAILED, attempt, attempt)
        assert "(Conflict)" in delayed[-1]().stderr
    with pytest.raises(Refused, match="tried 3 times"):
        ana.approve(operation)

    assert states(ana.now(operation))[-2:] == ["FAILED", "MANUAL"] and ana.changes() == []
