"""The state machines under any order of commands, crashes, lost replies and other writers."""

import os
import signal
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from sreagent.app import operations
from sreagent.contracts.errors import Refused
from sreagent.contracts.operation import State
from sreagent.contracts.session import Environment
from sreagent.operations.journal import Journal, Overruled
from sreagent.operations.kube import Kube
from sreagent.operations.machines import CHANGE, DIAGNOSTIC
from tests.support.crashes import command_process
from tests.support.memory_cluster import MemoryCluster
from tests.support.operations import stored

# Written out apart from the product's tables. A person can also take over from any state that has a row.
CHANGES = """
    PENDING_APPROVAL APPROVED REJECTED
    APPROVED PENDING_APPROVAL EXECUTING
    EXECUTING VERIFYING
    VERIFYING SUCCEEDED FAILED COMPENSATING
    FAILED APPROVED
    COMPENSATING COMPENSATED
    COMPENSATED
"""
DIAGNOSTICS = """
    PENDING_APPROVAL AUTHORIZED REJECTED
    AUTHORIZED PENDING_APPROVAL RUNNING REJECTED
    RUNNING VERIFYING
    VERIFYING DONE FAILED STOPPED
    FAILED AUTHORIZED
"""


def edges(table):
    rows = [line.split() for line in table.strip().splitlines()]
    return {(source, target) for source, *targets in rows for target in (*targets, "MANUAL")}


class Crash(BaseException):
    pass


@pytest.fixture
def paper(workspace, monkeypatch):
    """A fresh cluster, and a proposal to uncordon its node."""

    def begin():
        cluster = MemoryCluster()
        kube = Kube(cluster, cluster, "https://paper.example", Environment.DEV, "default")
        monkeypatch.setattr(Kube, "open", lambda *_: kube)
        workspace.db.query("delete from operations")
        return cluster, operations.propose(
            workspace, operations.Proposal("uncordon", "n", context="dev-1")
        ).id

    monkeypatch.setattr("os.fsync", lambda _descriptor: None)
    return begin


@pytest.mark.parametrize(("machine", "table"), [(CHANGE, CHANGES), (DIAGNOSTIC, DIAGNOSTICS)])
def test_the_journal_makes_exactly_the_moves_of_the_table(workspace, paper, machine, table):
    _, operation_id = paper()
    journal, made = operations.context_for(workspace, operations.LOCAL).journal, set()
    for source in State:
        for target in State:
            placed = {"state": source, "diagnostic": machine is DIAGNOSTIC, "history": ()}
            journal.store.update(operation_id, lambda old, placed=placed: replace(old, **placed))
            with suppress(Overruled):
                made.add((source, journal.move(operation_id, target, "").state))
    assert made == edges(table)


@pytest.mark.parametrize(
    ("diagnostic", "table"), [(False, CHANGES), (True, DIAGNOSTICS)], ids=["change", "exec"]
)
def test_a_persons_move_that_is_killed_is_made_whole_or_not_at_all(workspace, diagnostic, table):
    verbs = {State.MANUAL: "takeover", State.REJECTED: "reject"}
    # Rejecting an approved change is two moves in one transaction.
    moves = edges(table) | (set() if diagnostic else {("APPROVED", "REJECTED")})
    for source, target in sorted(move for move in moves if move[1] in verbs):
        name = stored(workspace, State(source), id=f"op-{source}-{target}".lower(), diagnostic=diagnostic)
        for when, left_as in (("before", source), ("after", target)):
            with command_process(when, target, [verbs[target], name], dict(os.environ)) as process:
                assert process.wait() == -signal.SIGKILL
            assert operations.pick(workspace, name).state == left_as
    assert workspace.audit.verify().faults == ()


NETWORKS = st.sampled_from(["sound", "loses the reply", "delays the request"])
MOVES_UNTIL_CRASH = st.integers(0, 7)


class Life(RuleBasedStateMachine):
    def __init__(self, workspace, paper, fuse, reached):
        super().__init__()
        self.workspace, self.fuse, self.reached = workspace, fuse, reached
        self.cluster, self.id = paper()
        self.digest, self.approved = self.operation.review.digest, False

    @property
    def operation(self):
        return operations.pick(self.workspace, self.id)

    def attempt(self, command, moves, *arguments):
        self.fuse[:] = [True, *[False] * moves]
        with suppress(Crash, Refused):
            command(self.workspace, self.id, *arguments)
        self.fuse.clear()

    @rule(network=NETWORKS, moves=MOVES_UNTIL_CRASH, fails=st.booleans(), looks=st.booleans())
    def approve(self, network, moves, fails, looks):
        self.cluster.network, self.cluster.fails_when_opened = network, fails
        if looks:
            self.attempt(operations.preview, 9)
            self.digest = self.operation.review.digest
        self.approved = True
        self.attempt(operations.approve, moves, self.digest)

    @rule(
        command=st.sampled_from(
            [*[operations.verify] * 4, operations.stop, operations.takeover, operations.reject]
        ),
        moves=MOVES_UNTIL_CRASH,
    )
    def intervene(self, command, moves):
        self.attempt(command, moves)

    @rule(outsider=st.booleans())
    def time_passes(self, outsider):
        while self.cluster.in_flight:
            self.cluster.write(self.cluster.in_flight.pop())
        if outsider:
            self.cluster.node["spec"]["podCIDR"] = f"10.0.{self.cluster.version}.0/24"
            self.cluster.touch(self.cluster.node)

    @invariant()
    def is_truthful(self):
        operation, applied = self.operation, self.cluster.applied
        self.reached[operation.state] += 1
        path = [step.state for step in operation.history]
        assert {(a, b) for a, b in pairwise(path) if a is not b} <= edges(CHANGES)
        assert applied in ([], ["remove"], ["remove", "add"]) and (self.approved or not applied)
        assert operation.attempt <= 3
        truth = {
            State.PENDING_APPROVAL: [],
            State.APPROVED: [],
            State.REJECTED: [],
            State.FAILED: [],
            State.SUCCEEDED: ["remove"],
            State.COMPENSATED: ["remove", "add"],
        }
        assert applied == truth.get(operation.state, applied)

    def teardown(self):
        self.cluster.network = "sound"
        self.attempt(operations.stop, 9)
        self.time_passes(outsider=False)
        self.is_truthful()
        assert not self.operation.is_open


def test_whatever_happens_a_change_is_made_at_most_once_and_its_state_is_true(workspace, paper, monkeypatch):
    reached, fuse, move = Counter(), [], Journal.move

    def moving(journal, *arguments, **fields):
        if fuse and fuse.pop():
            raise Crash
        return move(journal, *arguments, **fields)

    monkeypatch.setattr(Journal, "move", moving)
    run_state_machine_as_test(
        lambda: Life(workspace, paper, fuse, reached),
        settings=settings(max_examples=150, stateful_step_count=8),
    )

    assert set(reached) == {State(name) for edge in edges(CHANGES) for name in edge}
