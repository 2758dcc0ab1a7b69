"""A06: an executor that is killed, or whose reply is lost, never makes its change twice."""

import signal

import pytest

from lab.manifests import quota
from sreagent.contracts.errors import Refused
from sreagent.contracts.operation import State
from sreagent.sources.process import Ending, Result
from tests.support.operations import on_write, states

pytestmark = pytest.mark.lab

LOST = Result(Ending.TIMED_OUT, stderr="no answer within 30 s")


def killed(engineer, operation, when, state):
    with engineer.executor(operation, when, state) as process:
        assert process.wait() == -signal.SIGKILL
    return engineer.now(operation)


@pytest.mark.parametrize(
    ("when", "state", "left_as"),
    [
        ("before", "APPROVED", "PENDING_APPROVAL"),
        ("after", "APPROVED", "APPROVED"),
        ("before", "EXECUTING", "APPROVED"),
        ("after", "EXECUTING", "EXECUTING"),
        ("before", "VERIFYING", "EXECUTING"),
        ("after", "VERIFYING", "VERIFYING"),
        ("before", "SUCCEEDED", "VERIFYING"),
        ("after", "SUCCEEDED", "SUCCEEDED"),
    ],
)
def test_killed_on_the_way_to_success(ana, when, state, left_as):
    ana.web()
    operation = ana.propose("scale web replicas=2")

    assert killed(ana, operation, when, state).state == left_as
    done = ana.approve(operation)

    if (when, state) == ("after", "EXECUTING"):
        assert done.state is State.FAILED and ana.changes() == []
        done = ana.approve(operation)
        assert done.attempt == 2
    assert done.state is State.SUCCEEDED and ana.changes() == [[2]]


@pytest.mark.parametrize("when", ["before", "after"])
@pytest.mark.parametrize("state", ["COMPENSATING", "COMPENSATED"])
def test_killed_on_the_way_back(ana, lab, when, state):
    ana.web()
    lab.create(ana.namespace, quota("pods", {"pods": "1"}))
    lab.wait(lambda: lab.api.get("resourcequotas", "pods", ana.namespace)["status"])
    operation = ana.propose("scale web replicas=2")

    killed(ana, operation, when, state)

    assert ana.act("verify", operation).state is State.COMPENSATED and ana.changes() == [[2], [1]]


@pytest.mark.parametrize(("state", "changes"), [("FAILED", []), ("MANUAL", [[2]])])
@pytest.mark.parametrize("when", ["before", "after"])
def test_killed_again_while_it_reconciles(ana, when, state, changes):
    ana.web()
    operation = ana.propose("scale web replicas=2")
    killed(ana, operation, "after", "VERIFYING" if changes else "EXECUTING")
    if changes:
        ana.edit(replicas=3)

    killed(ana, operation, when, state)

    assert ana.act("verify", operation).state == state and ana.changes() == changes


@pytest.mark.parametrize(
    ("when", "state", "end", "calls"),
    [
        ("after", "AUTHORIZED", "DONE", 1),
        ("after", "RUNNING", "FAILED", 0),
        ("before", "VERIFYING", "DONE", 1),
        ("before", "DONE", "DONE", 1),
    ],
)
def test_a_killed_diagnostic_is_not_run_again(ana, container, when, state, end, calls):
    ana.web()
    operation = ana.propose(f"process-list {ana.pod()} seconds={2 if end == 'FAILED' else 30}")

    killed(ana, operation, when, state)

    assert ana.approve(operation).state == end and len(container.calls) == calls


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
